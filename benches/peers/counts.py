"""Counts in one input beside the Gaussian fit, and on an image beside NIFTy.re."""

import logging
import time

import jax
import nifty.re as jft
import numpy as np

import command
from command import Array
from peers.fields import simulate
from peers.timing import compare, duration, note


def series() -> None:
    random = np.random.default_rng(0)
    x = np.sort(random.random(100_000))
    table = command.write_table(x=x, y=random.poisson(np.exp(1 + np.sin(30 * x) * np.exp(-2 * x))).astype(float))
    gaussian, poisson = (
        command.fastest(5, "fit", table, "--kernel", "matern32", "--likelihood", name)
        for name in ("gaussian", "poisson")
    )
    ratios = (
        f"{poisson.wall / gaussian.wall:.1f}× the Gaussian run, {poisson.computing / gaussian.computing:.1f}× computing"
    )
    note("100,000 Poisson counts, matern32", f"{duration(poisson.wall)}: {ratios}")


def scores(truth: Array, mean: Array, sd: Array) -> str:
    return f"RMSE {np.sqrt(np.mean((mean - truth) ** 2)):.4f}, coverage {np.mean(np.abs(mean - truth) < 1.96 * sd):.1%}"


def ours(side: int, memory: bool = False) -> tuple[Array, Array, command.Run]:
    random = np.random.default_rng(side)
    truth = 1 + simulate(side, 1.5, 0.1, random)
    counts, (a, b) = random.poisson(np.exp(truth)), np.divmod(np.arange(side * side, dtype=float), side)
    table = command.write_table(a=a, b=b, y=counts.ravel().astype(float))
    axis = f"{{range=[0,{side - 1}],points={side}}}"
    settings = [f"field.grid=[{axis},{axis}]", "likelihood.type=poisson", "inference.method=mgvi"]
    run = command.run("fit", table, "--x", "a", "--x", "b", "--y", "y", settings=settings, memory=memory)
    curve = command.curve()
    found = scores(truth.ravel(), curve["mean"], curve["sd"])
    note(f"MGVI, {side} × {side}", f"{duration(run.wall)}, {found}" + (f", {run.megabytes:.0f} MB" if memory else ""))
    return truth, counts.astype(float), run


def with_nifty(counts: Array, padded: int, iterations: int) -> tuple[Array, Array]:
    """Four mirrored pairs, and the slope of a Matérn-3/2 spectrum."""
    side = len(counts)
    maker = jft.CorrelatedFieldMaker("")
    maker.set_amplitude_total_offset(offset_mean=np.log(counts.mean()), offset_std=(1.0, 0.1))
    maker.add_fluctuations_matern(
        (padded, padded),
        distances=1 / side,
        scale=(1.0, 1.0),
        cutoff=(3.0, 3.0),
        loglogslope=(-5.0, 0.01),
        renormalize_amplitude=True,
    )
    field = maker.finalize()
    rate = jft.Model(lambda x: jax.numpy.exp(field(x)[:side, :side]), init=field.init)
    likelihood, size = jft.Poissonian(counts.astype(int)).amend(rate), padded * padded
    start, key = jax.random.split(jax.random.PRNGKey(0))
    samples, _ = jft.optimize_kl(
        likelihood,
        0.1 * jft.Vector(likelihood.init(start)),
        key=key,
        n_total_iterations=iterations,
        n_samples=4,
        sample_mode="linear_resample",
        draw_linear_kwargs={"cg_name": None, "cg_kwargs": {"absdelta": 1e-5 * size, "maxiter": 100}},
        kl_kwargs={"minimize_kwargs": {"name": None, "xtol": 1e-4, "maxiter": 10, "cg_kwargs": {"name": None}}},
    )
    fields = np.array([field(sample)[:side, :side] for sample in samples])
    return fields.mean(axis=0), fields.std(axis=0)


def image() -> None:
    """The peer's quick run sets the time to beat, and its long one the error."""
    jax.config.update("jax_enable_x64", True)
    jft.logger.setLevel(logging.ERROR)
    (truth, counts, run), times = ours(256), {}
    for padded, iterations in [(256, 6), (320, 30)]:
        start, name = time.perf_counter(), f"NIFTy.re, {iterations} iterations on {padded} × {padded}"
        found = scores(truth, *with_nifty(counts, padded, iterations))
        times[name] = time.perf_counter() - start
        note(name, f"{duration(times[name])}, {found}")
    compare("Poisson image, 256 × 256, whole run", run.wall, times)


def megapixel() -> None:
    ours(1024, memory=True)
