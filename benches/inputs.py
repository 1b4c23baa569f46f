"""Coverage of the default model with several inputs, some of them irrelevant, under rival priors for the scales."""

import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np

import command
from command import Array

# Each takes the relevant inputs, which lie between 0 and 1.
FUNCTIONS: list[Callable[[Array], Array]] = [
    lambda x: np.sin(5 * x + np.arange(x.shape[1])).sum(axis=1),
    lambda x: np.exp(-12 * ((x - 0.45) ** 2).mean(axis=1)),
    lambda x: np.abs(x.mean(axis=1) - 0.45) + 0.3 * x[:, 0],
    lambda x: np.sin(4 * x[:, 0] * x[:, -1]) + 0.5 * x.sum(axis=1),
]
# The number of inputs, and how many of them are relevant.
DESIGNS = [(2, 2), (2, 1), (5, 5), (5, 2), (10, 6), (10, 3)]
# A factor on the one-input rule's median, as a power of the number of inputs, and the sigma.
RIVALS = {"narrow": (0.0, 1.0), "plain": (0.0, 1.5), "longer": (0.5, 1.5), "longer and wide": (0.5, 2.0)}
TESTS = 200


def trial(seed: int, design: tuple[int, int], case: tuple[int, float, int], prior: str) -> tuple[float, float, float]:
    """The coverage, the error over the function's spread, and the mean log density of the truth."""
    (inputs, relevant), (function, noise, rows_an_input) = design, case
    random, count = np.random.default_rng([seed, *design, function, rows_an_input]), rows_an_input * inputs
    x = random.random((count + TESTS, inputs))
    truth = FUNCTIONS[function](x[:, :relevant])
    truth /= truth.std()
    names = [f"x{k}" for k in range(inputs)]
    points = Path(command.SCRATCH.name) / "points.csv"
    np.savetxt(points, x[count:], delimiter=",", header=",".join(names), comments="")
    y = truth[:count] + noise * random.normal(size=count)
    table = command.write_table(**dict(zip(names, x[:count].T, strict=True)), y=y)
    settings = [f"predict.file={points}", "predict.draws=0"]
    if prior != "default":
        power, sigma = RIVALS[prior]
        median = 2 * count ** (-0.5 / inputs) * inputs**power
        settings.append(f"kernel.scale={{prior='log-normal', mu={np.log(median)}, sigma={sigma}}}")
    command.run("fit", table, *(word for name in names for word in ("--x", name)), "--y", "y", settings=settings)
    curve, truth = command.curve(), truth[count:]
    error = curve["mean"] - truth
    density = -0.5 * (error / curve["sd"]) ** 2 - np.log(curve["sd"] * np.sqrt(2 * np.pi))
    return np.mean((curve["q025"] < truth) & (truth < curve["q975"])), np.sqrt(np.mean(error**2)), density.mean()


print("| prior | inputs | coverage | fits under 70% | RMSE | log density |\n|---|--:|--:|--:|--:|--:|")
for prior, inputs in product(sys.argv[1:] or ["default", *RIVALS], (2, 5, 10)):
    designs = [design for design in DESIGNS if design[0] == inputs]
    cases = list(product(range(len(FUNCTIONS)), (0.15, 0.5), (6, 15)))
    seeds = range(4 if inputs == 2 else 1)
    found = np.array([trial(*each, prior) for each in product(seeds, designs, cases)])
    (coverage, error, density), poor = found.mean(axis=0), np.mean(found[:, 0] < 0.7)
    print(f"| {prior} | {inputs} | {coverage:.1%} | {poor:.0%} | {error:.3f} | {density:.3f} |", flush=True)
