"""What a fit or a run gives back."""

from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from gpsmooth import _convert, _native
from gpsmooth._convert import Array, Column


class Curve(dict[str, Array]):
    """The columns of `curve.csv`, as keys and as attributes: `mean`, `sd`, `q025`, `q975`, `obs_sd` and the rest."""

    def __getattr__(self, name: str) -> Array:
        if name not in self:
            raise AttributeError(f"a curve has no `{name}`. It has {', '.join(self)}")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Results:
    """The results of any run: a fit, a batch, a sweep or a lesson."""

    def __init__(self, native: _native.Results) -> None:
        self._native = native

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The contents of `summary.json`."""
        import json

        return dict(json.loads(self._native.summary()))

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes the folder that the command would write."""
        self._native.save(folder)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._native.files(),)

    def _repr_html_(self) -> str:
        import html

        page = html.escape(dict(self._native.files())["report.html"].decode())
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 720px; border: 0"></iframe>'


class Posterior(Results):
    """The posterior of a function and its hyperparameters."""

    def __repr__(self) -> str:
        return f"<gpsmooth.Posterior: {self.summary['finding']}>"

    @cached_property
    def _data(self) -> tuple[list[Column], list[Column], bool]:
        """The inputs, then y with any error bars, and whether the inputs are logged."""
        columns, count, log_x = self._native.data()
        return [Column(*each) for each in columns[:count]], [Column(*each) for each in columns[count:]], log_x

    def _points(self, x: Any) -> Array:
        given, fitted = _convert.inputs(x), self._data[0]
        by_name = {column.name: column for column in given}
        if all(column.name in by_name for column in fitted):
            given = [by_name[column.name] for column in fitted]
        for new, old in zip(given, fitted, strict=False):
            if new.is_date != old.is_date:
                raise ValueError(
                    f"`{old.name}` was fitted as {'dates' if old.is_date else 'numbers'}, so give the same"
                )
        return np.column_stack([column.values for column in given])

    def predict(self, x: Any) -> Curve:
        """The posterior at new points, given as `fit` takes its x."""
        return Curve(self._native.predict(self._points(x)))

    def draw(self, x: Any, count: int = 1, *, seed: int = 0) -> Array:
        """Joint draws of the hyperparameters and the function: a row for each draw and a column for each point."""
        return self._native.draw(self._points(x), count, seed).T

    def plot(self, ax: Any = None) -> Any:
        """Draws the data with the curve and its band, or a map for two inputs. Returns the matplotlib axes."""
        from gpsmooth._plot import plot

        return plot(self.predict, *self._data, ax)


def wrap(native: _native.Results) -> Results:
    return Posterior(native) if native.can_predict() else Results(native)


def _unpickle(files: list[tuple[str, bytes]]) -> Results:
    return wrap(_native.unpack(files))
