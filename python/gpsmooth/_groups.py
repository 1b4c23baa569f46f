"""One fit for each group of a pandas or Dask data frame."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from gpsmooth import _convert
from gpsmooth._fitting import fit_columns


def _row(rows: Any, x: list[str], y: str, err: str | None, others: list[str], tables: dict[str, Any]) -> dict[str, Any]:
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


def _rows(frame: Any, by: str, row: Any, threads: int) -> list[dict[str, Any]]:
    from concurrent.futures import ThreadPoolExecutor

    def labelled(group: tuple[Any, Any]) -> dict[str, Any]:
        return {by: group[0], **row(group[1])}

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
    by: str,
    x: str | Sequence[str] | None = None,
    y: str | None = None,
    err: str | None = None,
    *,
    columns: Sequence[str] = (),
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
    """
    import pandas as pd

    rest = [name for name in frame.columns if name not in (by, err, *columns)]
    if x is None and y is None and len(rest) == 2:
        x, y = rest
    if x is None or y is None:
        raise ValueError(f"say which columns to fit, with x and y. The frame has {', '.join(map(str, frame.columns))}")
    inputs = [x] if isinstance(x, str) else list(x)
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
    if all(each["error"] for each in rows):
        raise ValueError(f"no group could be fitted. {rows[0]['error'] if rows else 'The frame is empty'}")
    order = pd.Series([each[by] for each in rows]).sort_values().index
    table = pd.DataFrame([rows[k] for k in order])
    return table[[*(name for name in table.columns if name not in ("warnings", "error")), "warnings", "error"]]
