"""Beside the usual ways to get a posterior from the peers."""

import time
from typing import Any

import emcee
import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import tinygp
import tomllib
from numpyro import distributions
from numpyro.diagnostics import effective_sample_size

import command
from command import Array
from peers import series
from peers.timing import compare


def with_emcee() -> None:
    x, y = series.simulate(1000)
    centre = np.log([1, 1, series.NOISE])

    def log_density(logs: Array) -> float:
        return series.matern_likelihood(x, y, logs) - 0.5 * float(np.sum((logs / 3) ** 2))

    # The walkers start at the truth and their burn-in is not counted, which favours emcee.
    sampler = emcee.EnsembleSampler(16, 3, log_density)
    state = sampler.run_mcmc(centre + 0.02 * np.random.default_rng(0).normal(size=(16, 3)), 200)
    sampler.reset()
    start = time.perf_counter()
    sampler.run_mcmc(state, 4000)
    theirs = (time.perf_counter() - start) * 1000 / (16 * 4000 / sampler.get_autocorr_time(quiet=True).max())
    ours = command.fastest(10, "fit", command.write_table(x=x, y=y), "--kernel", "matern32").computing
    compare("matern32 posterior, n = 1,000", ours, {"celerite2 and emcee, 1,000 effective draws": theirs})


def draw(name: str, prior: dict[str, Any]) -> Any:
    """The default priors that the run wrote out. Their lower cuts hold no posterior mass here."""
    if prior["prior"] == "log-normal":
        return numpyro.sample(name, distributions.LogNormal(prior["mu"], prior["sigma"]))
    return numpyro.sample(
        name, distributions.FoldedDistribution(distributions.StudentT(prior["nu"], 0, prior["sigma"]))
    )


def co2() -> None:
    ours = command.run("run", str(command.ROOT / "configs/co2.toml"))
    config = tomllib.loads((command.OUT / "config.toml").read_text())
    x, y = np.loadtxt(config["data"]["file"], delimiter=",", skiprows=1).T

    def free(name: str) -> Any:
        prior = config
        for key in name.split("."):
            prior = prior[key]
        return draw(name, prior)

    def model() -> None:
        kernels, level = tinygp.kernels, config["mean"]["level"]
        shapes = {
            "trend": kernels.ExpSquared(free("kernel.trend.scale")),
            "season": kernels.ExpSineSquared(1.0, gamma=2 / free("kernel.season.width") ** 2)
            * kernels.ExpSquared(free("kernel.season.times.scale")),
            "irregular": kernels.RationalQuadratic(
                free("kernel.irregular.scale"), alpha=free("kernel.irregular.alpha")
            ),
            "weather": kernels.ExpSquared(free("kernel.weather.scale")),
        }
        kernel = kernels.Constant(level["sigma"] ** 2)
        for name, shape in shapes.items():
            kernel += free(f"kernel.{name}.amplitude") ** 2 * shape
        process = tinygp.GaussianProcess(kernel, x - x[0], diag=free("likelihood.noise") ** 2, mean=level["mu"])
        numpyro.sample("y", process.numpyro_dist(), obs=y)

    # The chain starts at our mode, so it is spared the search that our time includes.
    mode = {name: jnp.asarray(value) for name, value in ours.summary["modes"][0]["at"].items()}
    nuts = numpyro.infer.NUTS(model, init_strategy=numpyro.infer.init_to_value(values=mode))
    chain = numpyro.infer.MCMC(nuts, num_warmup=100, num_samples=100, progress_bar=False)
    chain.warmup(jax.random.key(0))
    jax.block_until_ready(chain.post_warmup_state)
    start = time.perf_counter()
    chain.run(jax.random.key(1))
    size = min(effective_sample_size(np.log(draws)) for draws in chain.get_samples(group_by_chain=True).values())
    theirs = (time.perf_counter() - start) / size
    per_draw = ours.summary["seconds"]["inference"] / ours.summary["diagnostics"]["effective_sample_size"]
    compare("CO2, 11 hyperparameters, an effective draw", per_draw, {"tinygp and NumPyro, after warm-up": theirs})
