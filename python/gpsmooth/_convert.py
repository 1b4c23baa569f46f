"""Arrays of any kind as typed cells, and keyword arguments as a config's tables.

Nothing here decides what a cell means. The command's own reader does that, by the column's role.
"""

import datetime
import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# A name, and numbers, or ticks with their nanoseconds and whether they are UTC, or a list of single cells.
Column = tuple[str, Array | tuple[NDArray[np.int64], int, bool] | list[Any]]

# Larger whole numbers would merge as floats.
LARGEST_EXACT = 2**53
NANOSECONDS = {"us": 1000, "ns": 1}
EPOCH = datetime.datetime(1970, 1, 1)


def _ticks(times: NDArray[Any]) -> tuple[NDArray[np.int64], int]:
    """Dates or durations as whole numbers, with the nanoseconds in each. Microseconds reach over all of history."""
    unit = "ns" if np.datetime_data(times.dtype)[0] in ("ns", "ps", "fs", "as") else "us"
    return times.astype(f"{times.dtype.kind}8[{unit}]").view(np.int64), NANOSECONDS[unit]


def _nanoseconds(span: datetime.timedelta, source: Any) -> int:
    """pandas keeps nanoseconds beside the standard library's microseconds."""
    extra: int = getattr(source, "nanosecond", getattr(source, "nanoseconds", 0))
    return ((span.days * 86_400 + span.seconds) * 10**6 + span.microseconds) * 1000 + extra


def _cell(value: Any, name: str) -> Any:
    if value is None or isinstance(value, (str, bool, int, float)):
        return value
    if isinstance(value, (np.datetime64, np.timedelta64)):
        ticks, each = _ticks(np.array([value]))
        return None if np.isnat(value) else (int(ticks[0]) * each, False if value.dtype.kind == "M" else None)
    if isinstance(value, np.generic):
        return _cell(float(value) if isinstance(value, np.floating) else value.item(), name)
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if isinstance(value, datetime.datetime):
        is_zoned = value.utcoffset() is not None
        utc = value.astimezone(datetime.timezone.utc) if is_zoned else value
        return _nanoseconds(datetime.datetime.combine(utc.date(), utc.time()) - EPOCH, value), is_zoned
    if isinstance(value, datetime.date):
        return _nanoseconds(value - EPOCH.date(), None), False
    if isinstance(value, datetime.timedelta):
        return _nanoseconds(value, value), None
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, complex):
        raise ValueError(f"`{name}` holds complex numbers")
    if isinstance(value, numbers.Number):
        number = float(value)  # type: ignore[arg-type]
        return int(value) if number.is_integer() else number  # type: ignore[call-overload]
    return str(value)


def _array(values: Any) -> NDArray[Any]:
    """Keeps what NumPy's own conversion would round or turn into text."""
    array = np.asarray(values)
    if isinstance(values, np.ndarray):
        return array
    is_rounded = array.dtype.kind == "f" and (np.abs(array) >= LARGEST_EXACT).any()
    if not (is_rounded or array.dtype.kind == "U"):
        return array
    return np.array(values.to_list() if hasattr(values, "to_list") else values, dtype=object)


def column(values: Any, fallback: str) -> Column:
    """Masked entries become missing ones."""
    own = getattr(values, "name", None)
    name = fallback if own is None or own == "" else str(own)
    zone = getattr(getattr(values, "dtype", None), "tz", None)
    is_zoned = (zone or getattr(getattr(values, "dtype", None), "time_zone", None)) is not None
    array = _array(values if zone is None else getattr(values, "dt", values).tz_convert(None))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"`{name}` must have one dimension, and has the shape {array.shape}")
    kind = array.dtype.kind
    mask = np.ma.getmaskarray(values).ravel() if hasattr(values, "filled") else None
    if kind == "M":
        ticks, each = _ticks(array if mask is None else np.where(mask, np.datetime64("NaT"), array))
        return name, (ticks, each, is_zoned)
    if kind == "f" or kind in "iu" and not (np.abs(array.astype(np.float64)) >= LARGEST_EXACT).any():
        floats = np.require(array, np.float64, "A")
        return name, floats if mask is None else np.where(mask, np.nan, floats)
    cells = [_cell(value, name) for value in (array if kind == "m" else array.tolist())]
    return name, cells if mask is None else [None if hidden else cell for cell, hidden in zip(cells, mask, strict=True)]


def is_named(x: Any) -> bool:
    return isinstance(x, Mapping) or hasattr(x, "columns")


def named(table: Any) -> list[Column]:
    """The columns of a data frame, or of a mapping from names to columns."""
    return [(str(name), column(table[name], str(name))[1]) for name in getattr(table, "columns", table)]


def inputs(x: Any) -> list[Column]:
    """One column, a table with a column for each input, or a mapping from names to columns."""
    if is_named(x):
        return named(x)
    if np.ndim(x) == 2 and np.shape(x)[1] != 1:
        return [column(values, f"x{k}") for k, values in enumerate(np.asanyarray(x).T, 1)]
    return [column([x] if np.ndim(x) == 0 else x, "x")]


def repeated(values: Any, count: int) -> Any:
    """One value may stand for a whole column."""
    return [values] * count if isinstance(values, str) or not hasattr(values, "__len__") else values


def length(column: Column) -> int:
    cells = column[1]
    return len(cells[0] if isinstance(cells, tuple) else cells)


def beside(columns: Mapping[str, Any] | None, first: Column) -> list[Column]:
    """Further columns, as long as the first."""
    if columns is None:
        return []
    return named({name: repeated(columns[name], length(first)) for name in getattr(columns, "columns", columns)})


def plain(value: Any) -> Any:
    """A value in the types that TOML has. None leaves a key out."""
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items() if inner is not None}
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, np.datetime64):
        return str(value)
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return f"{np.timedelta64(value) / np.timedelta64(1, 'D')} days"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    return [plain(inner) for inner in value] if np.iterable(value) and not isinstance(value, str) else value


def tables(given: Mapping[str, Any]) -> dict[str, Any]:
    """A kernel or a likelihood may be given by its type alone."""
    config: dict[str, Any] = plain(given)
    for name in ("kernel", "likelihood"):
        if isinstance(config.get(name), (str, list)):
            config[name] = {"type": config[name]}
    return config
