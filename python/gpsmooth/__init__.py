"""Bayesian smoothing: the function, its smoothness and honest bands.

>>> posterior = gpsmooth.fit(x, y)
>>> curve = posterior.predict(new_x)
>>> curve.mean, curve.q025, curve.q975
"""

from gpsmooth._fitting import fit, load, run
from gpsmooth._groups import fit_groups
from gpsmooth._results import Curve, Posterior, Results
from gpsmooth._warnings import FitWarning

__all__ = ["Curve", "FitWarning", "Posterior", "Results", "fit", "fit_groups", "load", "run"]
