"""gpsmooth beside its fastest peers, on the same data in the same run."""

import jax

jax.config.update("jax_enable_x64", True)
