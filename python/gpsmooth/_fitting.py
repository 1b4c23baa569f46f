"""The ways to get a posterior: from arrays, from a config, and from a folder."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from gpsmooth import _convert, _native, _warnings
from gpsmooth._results import Posterior, Results, wrap


def fit_columns(
    x: Any, y: Any, err: Any, columns: Any, tables: dict[str, Any], threads: int, is_brief: bool = False
) -> _native.Results:
    values = _convert.column(y, "y")
    bars = None if err is None else _convert.column(_convert.repeated(err, _convert.length(values)), "err")
    return _native.fit((_convert.inputs(x), values, bars, _convert.beside(columns, values)), tables, threads, is_brief)


def fit(
    x: Any,
    y: Any,
    err: Any = None,
    *,
    columns: Mapping[str, Any] | None = None,
    threads: int = 0,
    check: bool = True,
    **tables: Any,
) -> Posterior:
    """Infers the function and its smoothness.

    x: numbers or dates, or a table with a column for each input.
    y: the observed values. Rows with a missing value are skipped.
    err: error bars as standard deviations, for each row or one for all.
    columns: covariates, groups, exposures and trials, under the names that the config gives them.
    threads: how many to use, or 0 for one on each core.
    check: whether to examine the fit and its residuals now, and issue a `FitWarning` for each thing to beware of.
        Without it the fit returns sooner, and `summary["warnings"]` has them.
    tables: the tables of a config, such as `kernel={"type": "oscillator"}` or `data={"log_y": True}`.
        `kernel="matern32"` and `likelihood="poisson"` are short for their types.

    Bad data or a bad config raises ValueError.
    """
    native = fit_columns(x, y, err, columns, _convert.tables(tables), threads)
    _warnings.show(native.warnings() if check else [])
    return Posterior(native)


def run(config: str | PathLike[str], *, threads: int = 0, **tables: Any) -> Results:
    """Runs a config file, with the keys of `tables` in place of its own. A single fit gives a `Posterior`."""
    results = wrap(_native.run(config, _convert.tables(tables), threads))
    _warnings.show(results.summary.get("warnings", []))
    return results


def load(folder: str | PathLike[str]) -> Results:
    """Opens a folder that `save` or the command wrote. A single fit gives a `Posterior`."""
    return wrap(_native.load(folder))
