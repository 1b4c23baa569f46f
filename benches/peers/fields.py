"""Random fields with a known truth."""

import numpy as np

from command import Array


def simulate(side: int, nu: float, scale: float, random: np.random.Generator) -> Array:
    """A Matérn field of amplitude 1 on the unit square, cut from a torus twice as wide."""
    waves = 2 * np.pi * scale * np.fft.fftfreq(2 * side, 1 / side)
    squares = waves[:, None] ** 2 + waves[None, :] ** 2
    power = np.exp(-squares / 2) if np.isinf(nu) else (2 * nu + squares) ** (-nu - 1)
    white = np.fft.rfft2(random.normal(size=power.shape))
    return np.fft.irfft2(np.sqrt(power[:, : side + 1] / power.mean()) * white)[:side, :side]
