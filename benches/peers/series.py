"""Beside the packages with a linear-time likelihood."""

from collections.abc import Callable
from functools import partial
from typing import Any

import celerite2
import jax
import numpy as np
import scipy.optimize
import tinygp
from celerite2 import terms
from tinygp.kernels import quasisep

import command
from command import Array
from peers.timing import best_time, compare, duration, note

NOISE = 0.3


def simulate(count: int) -> tuple[Array, Array]:
    """A Matérn-3/2 process of scale 1 at uneven times, 20 to a scale, with noise."""
    random = np.random.default_rng(count)
    x = np.cumsum(random.exponential(0.05, count))
    process = celerite2.GaussianProcess(terms.Matern32Term(sigma=1, rho=1), t=x, yerr=NOISE)
    return x, process.dot_tril(random.normal(size=count))


def celerite_likelihood(term: Any, x: Array, y: Array, noise: float = NOISE) -> float:
    process = celerite2.GaussianProcess(term)
    try:
        process.compute(x, yerr=noise, check_sorted=False)
    except celerite2.driver.LinAlgError:
        return -1e3 * len(x)
    return float(process.log_likelihood(y))


def matern_likelihood(x: Array, y: Array, logs: Array) -> float:
    amplitude, scale, noise = np.exp(logs)
    return celerite_likelihood(terms.Matern32Term(sigma=amplitude, rho=scale), x, y, noise)


def tinygp_time(kernel: Callable[[Any], Any], x: Array, y: Array) -> float:
    @jax.jit
    def evaluate(length: Any, x: Any, y: Any) -> Any:
        return tinygp.GaussianProcess(kernel(length), x, diag=NOISE**2, assume_sorted=True).log_probability(y)

    times, values = jax.device_put((x, y))
    return best_time(lambda: evaluate(1.0, times, values).block_until_ready())


def likelihood() -> None:
    x, y = simulate(100_000)
    table = command.write_table(x=x, y=y)
    kernels: list[tuple[str, str, list[str], Any, Callable[[Any], Any]]] = [
        ("matern32", "scale", [], terms.Matern32Term(sigma=1, rho=1), quasisep.Matern32),
        ("matern12", "scale", [], terms.RealTerm(a=1, c=1), quasisep.Exp),
        (
            "oscillator",
            "period",
            ["kernel.quality=2"],
            terms.SHOTerm(sigma=1, rho=1, Q=2),
            partial(quasisep.SHO, quality=2.0),
        ),
    ]
    for name, length, fixed, term, kernel in kernels:
        settings = [*fixed, "kernel.amplitude=1", f"likelihood.noise={NOISE}", "mean.level=0", "predict.draws=0"]
        settings += [f"inference.grid.kernel.{length}={{range=[0.5,2],points=1024}}"]
        ours = command.fastest(3, "fit", table, "--kernel", name, "--threads", "1", settings=settings)
        peers = {"celerite2": best_time(partial(celerite_likelihood, term, x, y)), "tinygp": tinygp_time(kernel, x, y)}
        per_point = {peer: seconds / len(x) for peer, seconds in peers.items()}
        compare(f"{name} likelihood, n = 100,000, one thread, a point", ours.per_likelihood / len(x), per_point)


def maximum_likelihood(x: Array, y: Array, scale: float) -> Array:
    start = np.log([y.std(), 2 * scale, y.std() / 2])
    # Dividing by n keeps the optimiser's first step sensible, which saves it many evaluations.
    found = scipy.optimize.minimize(lambda logs: -matern_likelihood(x, y, logs) / len(x), start, method="L-BFGS-B")
    return np.asarray(np.exp(found.x))


def beside_celerite(name: str, x: Array, y: Array, scale: float) -> tuple[command.Run, command.Run]:
    table = command.write_table(x=x, y=y)
    peers = {"celerite2, maximum likelihood": best_time(partial(maximum_likelihood, x, y, scale), 1)}
    one = command.fastest(3, "fit", table, "--kernel", "matern32", memory=True)
    default = command.fastest(3, "fit", table, memory=True)
    compare(f"matern32, posterior and bands, n = 1,000,000, {name}", one.computing, peers)
    compare("default model, the same data", default.computing, peers)
    return one, default


def million() -> None:
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(0, 10, 1_000_000))
    beside_celerite("damped sine", x, np.sin(3 * x) * np.exp(-0.3 * x) + 0.1 * random.normal(size=len(x)), 1)
    one, default = beside_celerite("Matérn process", *simulate(1_000_000), 1)
    note("matern32: the rest of the command", duration(one.wall - one.computing))
    note("peak memory: matern32, default model", f"{one.megabytes:.0f} MB, {default.megabytes:.0f} MB")
    x, y = simulate(10_000_000)
    ten = command.fastest(2, "fit", command.write_table(x=x, y=y), "--kernel", "matern32", memory=True)
    note(
        "matern32, ten times the rows: time, memory",
        f"{ten.wall / one.wall:.1f}×, {ten.megabytes / one.megabytes:.1f}×",
    )
