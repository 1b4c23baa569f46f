"""Fields in two inputs, beside GPBoost."""

import os
import time
from pathlib import Path

import gpboost
import numpy as np
from scipy.stats import norm

import command
from command import Array
from peers.fields import simulate
from peers.timing import best_time, compare, duration, note

COLUMNS = ["--x", "a", "--x", "b", "--y", "y"]


def scattered(count: int, nu: float, scale: float, noise: float) -> tuple[Array, Array, str]:
    """A field on a fine grid, seen at random pixels."""
    random, side = np.random.default_rng(count), 3000
    field = simulate(side, nu, scale, random)
    pixels = random.choice(side * side, count, replace=False)
    x = np.column_stack(np.divmod(pixels, side)) / side
    y = field.ravel()[pixels] + noise * random.normal(size=count)
    return x, y, command.write_table(a=x[:, 0], b=x[:, 1], y=y)


def likelihood() -> None:
    """Two grids differ only in their number of settings, so the time to set up drops out."""
    x, y, table = scattered(100_000, 1.5, 0.05, 0.1)
    peer = gpboost.GPModel(gp_coords=x, cov_function="matern", cov_fct_shape=1.5, gp_approx="vecchia", num_neighbors=20)
    theirs = best_time(lambda: peer.neg_log_likelihood(np.array([0.01, 1, 0.05]), y), 4)

    def seconds(points: int) -> float:
        settings = ["kernel.amplitude=1", "likelihood.noise=0.1", "kernel.isotropic=true", "inference.neighbours=20"]
        settings += [f"inference.grid.kernel.scale={{range=[0.04,0.06],points={points}}}", "predict.at=[[0,0]]"]
        run = command.fastest(2, "fit", table, *COLUMNS, "--kernel", "matern32", settings=settings)
        return float(run.summary["seconds"]["inference"])

    ours = (seconds(250) - seconds(50)) / 200
    compare("Vecchia likelihood, 20 neighbours, n = 100,000", ours, {"GPBoost": theirs})


def scores(y: Array, mean: Array, sd: Array) -> str:
    z = (y - mean) / sd
    crps = np.mean(sd * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5))
    return f"RMSE {np.sqrt(np.mean((y - mean) ** 2)):.3f}, CRPS {crps:.3f}, coverage {np.mean(np.abs(z) < 1.96):.1%}"


def satellite() -> None:
    """The contest of Heaton et al. (2019). SATELLITE names the folder of satellite-train.csv and satellite-test.csv."""
    if "SATELLITE" not in os.environ:
        note("satellite temperatures", "skipped: set SATELLITE")
        return
    files = [Path(os.environ["SATELLITE"]).resolve() / f"satellite-{part}.csv" for part in ("train", "test")]
    train, test = (np.loadtxt(file, delimiter=",", skiprows=1) for file in files)
    models = {
        "matern12": ["kernel.type=matern12"],
        "default": [],
        "no rivals": ["rivals=false"],
    }
    walls = {}
    for name, settings in models.items():
        columns = ["--x", "1", "--x", "2", "--y", "3"]
        run = command.run("fit", str(files[0]), *columns, settings=[*settings, f"predict.file={files[1]}"])
        curve, walls[name] = command.curve(), run.wall
        found = scores(test[:, 2], curve["mean"], curve["obs_sd"])
        note(f"satellite, {name}", f"{duration(run.wall)}, log evidence {run.summary['log_evidence']:.0f}, {found}")
    start, level = time.perf_counter(), train[:, 2].mean()
    kind = {"cov_function": "matern_ard", "cov_fct_shape": 0.5, "gp_approx": "vecchia", "num_neighbors": 20}
    peer = gpboost.GPModel(gp_coords=train[:, :2], **kind).fit(train[:, 2] - level)
    peer.set_prediction_data(num_neighbors_pred=150)
    predicted = peer.predict(gp_coords_pred=test[:, :2], predict_var=True)
    theirs = time.perf_counter() - start
    note("satellite, GPBoost", scores(test[:, 2], predicted["mu"] + level, np.sqrt(predicted["var"])))
    for name in ("matern12", "default"):
        compare(f"satellite, {name}, whole run", walls[name], {"GPBoost, point estimate": theirs})


def million() -> None:
    for count in (100_000, 1_000_000):
        run = command.run("fit", scattered(count, 1.5, 0.05, 0.1)[2], *COLUMNS, memory=True)
        note(f"map, default model, n = {count:,}", f"{duration(run.wall)}, {run.megabytes:.0f} MB")


def against_dense() -> None:
    """The dense solver is given only the kernels that have any weight, to save hours."""
    for nu, scale, noise in [(0.5, 0.2, 0.05), (0.5, 0.2, 0.7), (np.inf, 0.1, 0.03), (np.inf, 0.1, 0.7)]:
        table = scattered(5000, nu, scale, noise)[2]
        ours = command.run("fit", table, *COLUMNS)
        kernels = [name for name, probability in ours.summary["kernels"].items() if probability > 1e-3]
        settings = [f"kernel.type={kernels}", "inference.solver=dense", "predict.draws=0"]
        exact = command.run("fit", table, *COLUMNS, settings=settings).summary["hyperparameters"]
        found = ours.summary["hyperparameters"]
        shift = max(
            2 * abs(found[name]["median"] - own["median"]) / (own["q84"] - own["q16"]) for name, own in exact.items()
        )
        note(f"n = 5,000, nu {nu}, noise {noise}", f"{duration(ours.wall)}, medians within {shift:.2f} sd of dense")
