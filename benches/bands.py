"""How much of the true curve the 95% band holds: the default model beside scikit-learn's point estimates."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel

import command
from command import Array

FINE = np.linspace(0, 1, 2001)
TESTED = np.linspace(0, 1, 200)
SIZES = [12, 30, 100]
NOISES = [0.15, 0.5]


def true_curves(random: np.random.Generator) -> list[Array]:
    x = FINE
    return [
        np.sin(30 * x) * np.exp(-3 * x),
        np.sin(4 * np.pi * x),
        x,
        np.exp(3 * x),
        np.exp(-0.5 * ((x - 0.5) / 0.08) ** 2),
        20 * x**11 * (1 - x) ** 6 * 1e4 + 10 * x**3 * (1 - x) ** 10 * 1e3,
        1 / (1 + np.exp(-20 * (x - 0.5))),
        np.abs(x - 0.4),
        np.sin(6 * np.pi * x**2),
        np.cumsum(random.normal(size=len(x))),
    ]


def with_gpsmooth(x: Array, y: Array) -> tuple[Array, Array, Array]:
    settings = [f"predict.grid={{range=[0,1],points={len(TESTED)}}}", "predict.draws=0"]
    command.run("fit", command.write_table(x=x, y=y), settings=settings)
    curve = command.curve()
    return curve["mean"], curve["q025"], curve["q975"]


def with_scikit_learn(kernel: Any, restarts: int, x: Array, y: Array) -> tuple[Array, Array, Array]:
    kernel = ConstantKernel() * kernel + WhiteKernel()
    regressor = GaussianProcessRegressor(kernel, normalize_y=True, n_restarts_optimizer=restarts, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        mean, sd = regressor.fit(x[:, None], y).predict(TESTED[:, None], return_std=True)
    # Its standard deviation includes the noise, which is no part of the curve.
    half = 1.96 * np.sqrt(np.maximum(sd**2 - regressor.kernel_.k2.noise_level * y.var(), 0))
    return mean, mean - half, mean + half


METHODS: dict[str, Callable[[Array, Array], tuple[Array, Array, Array]]] = {
    "gpsmooth, default model": with_gpsmooth,
    "scikit-learn, RBF + white noise": partial(with_scikit_learn, RBF(), 0),
    "scikit-learn, Matérn-5/2 + white noise, 3 restarts": partial(with_scikit_learn, Matern(nu=2.5), 3),
}


def study(method: Callable[[Array, Array], tuple[Array, Array, Array]], count: int, repeats: int) -> Array:
    """A row for each fit: the share of the curve inside the band, and the error of the mean."""
    random, rows = np.random.default_rng(count), []
    for _ in range(repeats):
        for curve in true_curves(random):
            for noise in NOISES:
                x, truth = random.random(count), np.interp(TESTED, FINE, curve) / curve.std()
                mean, low, high = method(x, np.interp(x, FINE, curve) / curve.std() + noise * random.normal(size=count))
                rows.append([np.mean((low <= truth) & (truth <= high)), np.sqrt(np.mean((mean - truth) ** 2))])
    return np.array(rows)


def main(repeats: int) -> None:
    print(f"Each cell is for n = {' / '.join(map(str, SIZES))}, from {20 * repeats} fits each.\n")
    print(
        "| | true curve inside the 95% band | fits that hold under 70% of it | error of the mean |\n|---|---|---|---|"
    )
    results = {name: [study(method, count, repeats) for count in SIZES] for name, method in METHODS.items()}
    for name, sizes in results.items():
        ratios = [
            np.exp(np.mean(np.log(own[:, 1] / ours[:, 1])))
            for own, ours in zip(sizes, next(iter(results.values())), strict=True)
        ]
        cells = [
            [f"{rows[:, 0].mean():.1%}" for rows in sizes],
            [f"{np.mean(rows[:, 0] < 0.7):.1%}" for rows in sizes],
            [f"{ratio:.2f}" for ratio in ratios],
        ]
        print(f"| {name} | {' | '.join(' / '.join(cell) for cell in cells)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
