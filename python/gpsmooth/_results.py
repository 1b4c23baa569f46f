"""What a fit or a run gives back."""

from collections.abc import Mapping
from functools import cached_property
from os import PathLike
from typing import Any

from gpsmooth import _convert, _native, _warnings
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

    def _points(self, x: Any, columns: Mapping[str, Any] | None) -> list[Column]:
        given = _convert.inputs(x)
        if not _convert.is_named(x):
            names = self._native.inputs()
            if len(given) != len(names):
                raise ValueError(f"each point has {len(given)} coordinates, and the fit has {len(names)} inputs")
            given = [(name, cells) for name, (_, cells) in zip(names, given, strict=True)]
        if not given:
            raise ValueError("the points have no columns")
        return given + _convert.beside(columns, given[0])

    def predict(self, x: Any, *, columns: Mapping[str, Any] | None = None) -> Curve:
        """The posterior at new points, given as `fit` takes its x. The columns of a table are matched by name.

        Their covariates and groups may be further columns of that table, or in `columns`, as one value or one each.
        Without them, a covariate is at its mean and the function is what the groups share.
        """
        curve, warnings = self._native.predict(self._points(x, columns))
        _warnings.show(warnings)
        return Curve(curve)

    def draw(self, x: Any, count: int = 1, *, columns: Mapping[str, Any] | None = None, seed: int = 0) -> Array:
        """Joint draws of the hyperparameters and the function: a row for each draw and a column for each point.

        The same fit, points and seed give the same draws. Any others give independent ones.
        """
        draws, warnings = self._native.draw(self._points(x, columns), count, seed)
        _warnings.show(warnings)
        return draws.T

    def plot(self, ax: Any = None) -> Any:
        """Draws the data with the curve and its band, or a map for two inputs. Returns the matplotlib axes."""
        from gpsmooth._plot import Shown, plot

        columns, count, log_x = self._native.data()
        shown = [Shown(*column) for column in columns]

        def predict(points: Any) -> Curve:
            """Without warnings, since these points are not the user's."""
            return Curve(self._native.predict(self._points(points, None))[0])

        return plot(predict, shown[:count], shown[count:], log_x, ax)


def wrap(native: _native.Results) -> Results:
    return Posterior(native) if native.can_predict() else Results(native)


def _unpickle(files: list[tuple[str, bytes]]) -> Results:
    return wrap(_native.unpack(files))
