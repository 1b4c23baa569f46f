"""A posterior on matplotlib axes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import NDArray

from gpsmooth._convert import Array

MOST_DOTS = 20_000
MICROSECONDS_A_DAY = 86_400e6


class Shown(NamedTuple):
    """A column of the data. Its title is its name with any unit that it was converted to."""

    name: str
    title: str
    values: Array
    is_date: bool

    def natural(self, values: Array) -> NDArray[Any]:
        """Values of this column as the user gave them: numbers or dates."""
        return (values * MICROSECONDS_A_DAY).round().astype("datetime64[us]") if self.is_date else values


def _label(column: Shown) -> str:
    """matplotlib would read text between dollar signs as a formula."""
    return column.title.replace("$", r"\$")


def plot(
    predict: Callable[[Any], Mapping[str, Array]], inputs: list[Shown], outputs: list[Shown], log_x: bool, ax: Any
) -> Any:
    if len(inputs) > 2:
        raise ValueError(f"plot() shows one or two inputs, and this fit has {len(inputs)}. The saved report has slices")
    ax, (x, y) = ax or plt.gca(), (inputs[0], outputs[0])
    count = int(np.clip(2 * len(y.values), 400, 20_000)) if len(inputs) == 1 else 60
    spaced = np.geomspace if log_x else np.linspace
    axes = [column.natural(spaced(column.values.min(), column.values.max(), count)) for column in inputs]
    curve = predict({column.name: grid.ravel() for column, grid in zip(inputs, np.meshgrid(*axes), strict=True)})
    prefix, shown = "response_" if "response_mean" in curve else "", slice(None, None, len(y.values) // MOST_DOTS + 1)
    if len(inputs) == 2:
        ax.figure.colorbar(ax.pcolormesh(*axes, curve[f"{prefix}mean"].reshape(count, count)), ax=ax, label=_label(y))
        ax.plot(*(column.natural(column.values[shown]) for column in inputs), "k.", markersize=2)
    else:
        bars = outputs[1].values[shown] if len(outputs) > 1 else None
        ax.errorbar(x.natural(x.values[shown]), y.values[shown], bars, fmt=".", color="0.25", elinewidth=0.5, zorder=1)
        (line,) = ax.plot(axes[0], curve[f"{prefix}mean"], label="mean", zorder=3)
        band = curve[f"{prefix}q025"], curve[f"{prefix}q975"]
        ax.fill_between(axes[0], *band, color=line.get_color(), alpha=0.3, linewidth=0, label="95% band", zorder=2)
    ax.set(xlabel=_label(x), ylabel=_label(inputs[1] if len(inputs) == 2 else y))
    if log_x:
        ax.set(xscale="log", yscale="log" if len(inputs) == 2 else "linear")
    return ax
