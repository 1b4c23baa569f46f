"""Whole tables: reading a large one, and fitting many series in one."""

import multiprocessing
import os
import time
from functools import partial

import numpy as np
import pandas as pd

import command
from command import Array
from peers import series
from peers.timing import best_time, compare

GROUPS, POINTS = 10_000, 200
# The peer's time is measured on this many of the series, and scaled up.
SAMPLED = 1000


def reading() -> None:
    x, y = series.simulate(1_000_000)
    table = command.write_table(x=x, y=y)
    settings = ["kernel.scale=1", "kernel.amplitude=1", "likelihood.noise=1", "predict.at=0", "predict.draws=0"]
    ours = min(
        command.run("fit", table, "--kernel", "matern12", settings=settings).summary["seconds"]["read"]
        for _ in range(3)
    )
    compare("reading a CSV of 1,000,000 rows", ours, {"pandas": best_time(partial(pd.read_csv, table), 3)})


def point_estimate(x: Array, y: Array) -> None:
    series.maximum_likelihood(x, y, 1)


def batch() -> None:
    x, y = (values.reshape(GROUPS, POINTS) for values in series.simulate(GROUPS * POINTS))
    x = x - x[:, :1]
    table = command.write_table(star=np.repeat(np.arange(GROUPS, dtype=float), POINTS), x=x.ravel(), y=y.ravel())
    ours = command.run("fit", table, "--by", "star", "--kernel", "matern32").wall
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with multiprocessing.get_context("spawn").Pool() as pool:
        pool.starmap(point_estimate, zip(x[:200], y[:200], strict=True))
        start = time.perf_counter()
        pool.starmap(point_estimate, zip(x[:SAMPLED], y[:SAMPLED], strict=True))
        theirs = (time.perf_counter() - start) * GROUPS / SAMPLED
    compare("10,000 series of 200 points, the whole command", ours, {"celerite2 point estimates, every core": theirs})
