"""One fit for each group of a pandas or Dask data frame."""

import os
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any

from gpsmooth import _convert, _warnings
from gpsmooth._fitting import fit_columns

NOTES = ("warnings", "error")


def _row(
    rows: Any, x: list[Hashable], y: Hashable, err: Hashable, others: list[Hashable], tables: dict[str, Any]
) -> dict[str, Any]:
    try:
        bars = None if err is None else rows[err]
        native = fit_columns(
            {name: rows[name] for name in x},
            rows[y],
            bars,
            {name: rows[name] for name in others},
            tables,
            1,
            is_brief=True,
        )
        numbers, warnings = native.row()
    except (ValueError, RuntimeError) as error:
        return {"warnings": "", "error": str(error)}
    return {**dict(numbers), "warnings": warnings, "error": ""}


def _rows(frame: Any, by: Hashable, row: Any, threads: int) -> list[tuple[Any, dict[str, Any]]]:
    from concurrent.futures import ThreadPoolExecutor

    def labelled(group: tuple[Any, Any]) -> tuple[Any, dict[str, Any]]:
        return group[1][by].iloc[0], row(group[1])

    groups = frame.groupby(by, sort=False, dropna=False, observed=True)
    if threads == 1:
        return [labelled(group) for group in groups]
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(labelled, groups))
    finally:
        pool.shutdown(cancel_futures=True)


def fit_groups(
    frame: Any,
    by: Hashable,
    x: Hashable | Sequence[Hashable] = None,
    y: Hashable = None,
    err: Hashable = None,
    *,
    columns: Sequence[Hashable] = (),
    threads: int = 0,
    **tables: Any,
) -> Any:
    """Fits each value of the column `by` on its own, and returns a pandas frame like `summary.csv`, sorted by group.

    x, y, err: the names of columns. A frame with just two other columns needs none of them.
    columns: the names of the covariates, groups, exposures and trials that `tables` refer to.
    threads: for a pandas frame, how many groups to fit at once, or 0 for one on each core.
        A Dask frame runs on Dask's own scheduler, with one thread for each task.
    tables: as for `fit`.

    A group that cannot be fitted has the reason in `error`. If none can be, this raises ValueError.
    A `FitWarning` says how many groups have warnings or errors.
    """
    import pandas as pd

    rest = [name for name in frame.columns if name not in (by, err, *columns)]
    if x is None and y is None and len(rest) == 2:
        x, y = rest
    if x is None or y is None:
        raise ValueError(f"say which columns to fit, with x and y. The frame has {', '.join(map(str, frame.columns))}")
    inputs: list[Any] = [x] if isinstance(x, str) or not isinstance(x, Iterable) else list(x)
    used = list(dict.fromkeys([by, *inputs, y, *([] if err is None else [err]), *columns]))
    if missing := [name for name in used if name not in frame.columns]:
        raise ValueError(f"there is no column `{missing[0]}`. The frame has {', '.join(map(str, frame.columns))}")
    row = partial(_row, x=inputs, y=y, err=err, others=list(columns), tables=_convert.tables(tables))
    if hasattr(frame, "to_delayed"):
        import dask

        # A shuffle by tasks is one that Dask can redo piecemeal when a worker dies.
        parts = frame[used].shuffle(by, shuffle_method="tasks").to_delayed()
        rows = [
            each for part in dask.compute(*(dask.delayed(_rows)(part, by, row, 1) for part in parts)) for each in part
        ]
    else:
        rows = _rows(frame[used], by, row, threads or os.cpu_count() or 1)
    if all(row["error"] for _, row in rows):
        raise ValueError(f"no group could be fitted. {rows[0][1]['error'] if rows else 'The frame is empty'}")
    keys = pd.Series([key for key, _ in rows], dtype=object).astype(_key_type(frame[by].dtype)).sort_values()
    table = pd.DataFrame([rows[k][1] for k in keys.index])
    table = table[[*(name for name in table.columns if name not in NOTES), *NOTES]]
    label = f"{by} (input)" if by in table.columns else by
    table.insert(0, label, keys.reset_index(drop=True))
    _warnings.show(_notes(table, label))
    return table


def _key_type(dtype: Any) -> Any:
    """Dask may not know all of a column's categories."""
    return object if dtype == "category" else dtype


def _notes(table: Any, label: Hashable) -> list[str]:
    noted = {name: table[table[name] != ""] for name in NOTES}
    return [
        f"{len(rows)} of {len(table)} groups have something in `{name}`. "
        f"The first, {rows[label].iloc[0]}: {rows[name].iloc[0]}"
        for name, rows in noted.items()
        if len(rows)
    ]
