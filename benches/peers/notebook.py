"""The experiment of configs/smoothing.toml, by the method of Benjamin Dodge's notebook, in JAX."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import command
from peers.timing import best_time, compare


def smoothing() -> None:
    x, y, err = np.loadtxt(command.ROOT / "configs/data/damped-sine.csv", delimiter=",", skiprows=1).T
    nodes, log_scales = jnp.linspace(0, 1, 100), jnp.linspace(-7, -1, 500)
    log_prior = -0.5 * (log_scales + 4) ** 2

    def root(log_scale: Any) -> Any:
        scaled = (nodes[:, None] - nodes) / jnp.exp(log_scale)
        return jnp.linalg.cholesky(jnp.exp(-0.5 * scaled**2) + 1e-14 * jnp.eye(100))

    def response(log_scale: Any) -> Any:
        return jax.jacobian(lambda white: jnp.interp(x, nodes, root(log_scale) @ white))(jnp.zeros(100))

    def log_likelihood(log_scale: Any) -> Any:
        matrix = response(log_scale)
        covariance = matrix @ matrix.T + jnp.diag(err**2)
        return -0.5 * (y @ jnp.linalg.solve(covariance, y) + jnp.linalg.slogdet(covariance)[1])

    def conditional(log_scale: Any) -> tuple[Any, Any, Any]:
        weighted = response(log_scale) / err[:, None]
        precision = jnp.eye(100) + weighted.T @ weighted
        return weighted, precision, jnp.linalg.solve(precision, weighted.T @ (y / err))

    def best_fit(log_scale: Any) -> tuple[Any, Any]:
        weighted, _, mean = conditional(log_scale)
        return -0.5 * (jnp.sum((y / err - weighted @ mean) ** 2) + mean @ mean), root(log_scale) @ mean

    def draw(log_scale: Any, noise: Any) -> Any:
        _, precision, mean = conditional(log_scale)
        return root(log_scale) @ (mean + jnp.linalg.solve(jnp.linalg.cholesky(precision).T, noise))

    def experiment() -> Any:
        weights = jnp.exp(jax.vmap(log_likelihood)(log_scales) + log_prior)
        chosen = jax.random.choice(jax.random.key(0), log_scales, (8,), p=weights)
        draws = jax.vmap(draw)(chosen, jax.random.normal(jax.random.key(1), (8, 100)))
        fits, fields = jax.vmap(best_fit)(log_scales)
        return jax.block_until_ready((draws, fields[jnp.argmax(fits + log_prior)]))

    theirs = best_time(experiment, 4)
    ours = command.fastest(20, "run", str(command.ROOT / "configs/smoothing.toml")).computing
    compare("`smoothing`: inference and prediction", ours, {"the notebook's method, JAX": theirs})
