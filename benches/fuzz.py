"""Fits random awkward tables under random configs, and lists the runs that crash, give a NaN or take long.

benches/run fuzz [RUNS] [FIRST SEED]
"""

import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np

import command
from command import Array

# No table here has over 300 rows, and a budget is about ten seconds for each kernel.
PATIENCE_SECONDS = 60
LISTED = 8
KERNELS = [
    *("matern12", "matern32", "matern52", "matern", "squared-exponential", "rational-quadratic", "spherical"),
    *("periodic", "cosine", "oscillator", "brownian", "spline", "gibbs", "two-scale", "trend-and-season"),
]
EXTRAS = [
    "data.log_x=true",
    "data.log_y=true",
    "likelihood.noise=0",
    "mean.level=0",
    "kernel.amplitude=1e6",
    "kernel.times.type=periodic",
    "kernel.second.type=matern12",
    "kernel.second.type=periodic",
    "inference.method=importance",
    "inference.solver=dense",
    "predict.derivative=true",
    "predict.maximum=true",
    "predict.integral=[0.1, 2]",
    *(f"rivals.{name}=true" for name in ("noise", "outliers", "skew", "zoom", "line", "trend", "seasons", "jumps")),
]


def inputs(random: np.random.Generator, rows: int) -> Array:
    even = np.arange(1.0, rows + 1)
    layouts: list[Array] = [
        even,
        random.uniform(0.01, 10, rows),
        np.exp(random.uniform(-12, 12, rows)),
        np.append(even[:-1], 1e24),
        np.ceil(even / max(rows // 3, 1)),
        random.uniform(0, 1e-3, rows) + 1e5 * random.integers(0, 3, rows),
        random.integers(1, 3000, rows) + random.normal(0, 0.05, rows),
    ]
    return layouts[random.integers(len(layouts))]


def values(random: np.random.Generator, rows: int, likelihood: str) -> Array:
    wave, noise = np.sin(9 * np.arange(rows) / rows), random.normal(size=rows)
    shapes: list[Callable[[], Array]] = [
        lambda: 3 + wave + 0.2 * noise,
        lambda: 3 + wave,
        lambda: noise,
        lambda: np.round(wave + 0.3 * noise),
        lambda: (wave > 0).astype(np.float64),
        lambda: np.where(noise > 0.5, np.exp(noise), 0),
        lambda: wave + 0.1 * random.standard_cauchy(rows),
        lambda: np.exp(8 * wave + noise),
        lambda: 1e9 + 1e-3 * (wave + noise),
    ]
    y = shapes[random.integers(len(shapes))]()
    if likelihood == "bernoulli":
        return (y > np.median(y)).astype(np.float64)
    return np.round(np.abs(y)).astype(np.float64) if likelihood in ("poisson", "negative-binomial") else y


def arguments(seed: int) -> list[str]:
    random = np.random.default_rng(seed)
    rows = int(random.choice([2, 3, 5, 12, 24, 60, 300]))
    likelihood = str(random.choice(["gaussian"] * 5 + ["student-t", "poisson", "negative-binomial", "bernoulli"]))
    x = inputs(random, rows)
    table = command.write_table(x=x, y=values(random, rows, likelihood)[np.argsort(np.argsort(x))])
    words = ["fit", table] + ([] if likelihood == "gaussian" else ["--likelihood", likelihood])
    extras = [str(extra) for extra in random.choice(EXTRAS, random.integers(0, 3), replace=False)]
    if random.random() < 0.5 or any(".type" in extra for extra in extras):
        words += ["--kernel", str(random.choice(KERNELS))]
    return words + [word for extra in extras for word in ("--set", extra)]


def attempt(words: list[str]) -> str:
    """What went wrong, or nothing. A refusal of bad input is right."""
    try:
        run = subprocess.run(
            [command.EXECUTABLE, *words, "--out", command.OUT, "--quiet"],
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return "no end"
    if run.returncode not in (0, 2):
        return f"exit status {run.returncode}: {run.stderr.strip()[:200]}"
    if run.returncode == 0 and not all(np.isfinite(command.curve()[name]).all() for name in ("mean", "q025", "q975")):
        return "the curve is not finite"
    return ""


def main(runs: int = 300, first: int = 0) -> int:
    times, faults = [], 0
    for seed in range(first, first + runs):
        words, start = arguments(seed), time.perf_counter()
        fault = attempt(words)
        times.append((time.perf_counter() - start, seed, " ".join(words[2:])))
        if fault:
            faults += 1
            print(f"seed {seed}, {times[-1][2]}: {fault}", flush=True)
    times.sort(reverse=True)
    print(f"{faults} faults in {runs} runs. The median took {times[runs // 2][0]:.2f} s, and the slowest:")
    for seconds, seed, settings in times[:LISTED]:
        print(f"{seconds:6.1f} s  seed {seed}, {settings}")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
