"""Beside the packages that factorise a dense covariance."""

import warnings
from functools import partial
from typing import Any

import george
import jax
import numpy as np
import tinygp
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

import command
from command import Array
from peers.timing import best_time, compare

SCALES = np.array([0.5, 0.7, 0.9])


def peer_likelihoods(x: Array, y: Array) -> dict[str, float]:
    fitted = GaussianProcessRegressor(Matern(SCALES, nu=2.5), alpha=0.01, optimizer=None).fit(x, y)
    process = george.GP(george.kernels.Matern52Kernel(SCALES**2, ndim=3))

    def with_george() -> Any:
        process.compute(x, 0.1)
        return process.log_likelihood(y)

    @jax.jit
    def with_tinygp(scales: Any) -> Any:
        kernel = tinygp.kernels.Matern52(distance=tinygp.kernels.distance.L2Distance())
        return tinygp.GaussianProcess(kernel, x / scales, diag=0.01).log_probability(y)

    return {
        "scikit-learn": best_time(lambda: fitted.log_marginal_likelihood(np.log(SCALES), clone_kernel=False), 40),
        "george": best_time(with_george, 40),
        "tinygp": best_time(lambda: with_tinygp(SCALES).block_until_ready(), 40),
    }


def likelihood() -> None:
    """Every setting of the grid has other scales, so no two share a factorisation."""
    for count, points in [(100, 20), (1000, 6)]:
        random = np.random.default_rng(count)
        x = random.random((count, 3))
        y = np.sin(4 * x).sum(axis=1) + 0.1 * random.normal(size=count)
        table = command.write_table(a=x[:, 0], b=x[:, 1], c=x[:, 2], y=y)
        settings = ["kernel.amplitude=1", "likelihood.noise=0.1", "mean.level=0", "predict.draws=0"]
        settings += [f"inference.grid.kernel.scale.{name}={{range=[0.3,1.2],points={points}}}" for name in "abc"]
        columns = ["--x", "a", "--x", "b", "--x", "c", "--y", "y"]
        ours = command.fastest(5, "fit", table, *columns, "--kernel", "matern52", settings=settings)
        compare(f"dense Matérn-5/2 likelihood, 3 inputs, n = {count:,}", ours.per_likelihood, peer_likelihoods(x, y))


def point_estimate(x: Array, y: Array) -> Any:
    regressor = GaussianProcessRegressor(ConstantKernel() * RBF() + WhiteKernel(), normalize_y=True)
    with warnings.catch_warnings(action="ignore"):
        return regressor.fit(x[:, None], y).predict(np.linspace(0, 1, 200)[:, None], return_std=True)


def default_model() -> None:
    for count in [100, 500, 2000]:
        random = np.random.default_rng(count)
        x = random.random(count)
        y = np.sin(30 * x) * np.exp(-3 * x) + 0.1 * random.normal(size=count)
        theirs = best_time(partial(point_estimate, x, y), 7 if count < 2000 else 2)
        ours = command.fastest(10, "fit", command.write_table(x=x, y=y)).computing
        compare(f"default model, fit and predict, n = {count:,}", ours, {"scikit-learn, point estimate": theirs})
