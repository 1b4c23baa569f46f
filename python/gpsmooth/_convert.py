"""Arrays of any kind as columns of floats, and keyword arguments as a config's tables."""

import datetime
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
MICROSECONDS_A_DAY = 86_400e6


class Column(NamedTuple):
    name: str
    values: Array
    is_date: bool

    def natural(self, values: Array) -> NDArray[Any]:
        """Values of this column as the user gave them: numbers or dates."""
        return (values * MICROSECONDS_A_DAY).round().astype("datetime64[us]") if self.is_date else values


def _utc(moment: Any) -> Any:
    if moment is None or moment != moment:
        return np.datetime64("NaT")
    return moment.astimezone(datetime.timezone.utc).replace(tzinfo=None) if getattr(moment, "tzinfo", None) else moment


def column(values: Any, fallback: str) -> Column:
    """Masked and missing entries become NaN, and dates become days since 1970."""
    name = str(getattr(values, "name", None) or fallback)
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"`{name}` must have one dimension, and has the shape {array.shape}")
    if array.dtype == object and any(isinstance(value, datetime.date) for value in array):
        array = np.array([_utc(value) for value in array], dtype="datetime64[us]")
    elif array.dtype == object and hasattr(values, "isna"):
        array = np.where(np.asarray(values.isna()).ravel(), np.nan, array)
    is_date = array.dtype.kind == "M"
    if is_date or array.dtype.kind == "m":
        ticks = array.astype("datetime64[us]" if is_date else "timedelta64[us]")
        floats = np.where(np.isnat(ticks), np.nan, ticks.astype(np.int64) / MICROSECONDS_A_DAY)
    elif array.dtype.kind == "c":
        raise ValueError(f"`{name}` holds complex numbers")
    else:
        try:
            floats = np.require(array, np.float64, "A")
        except (TypeError, ValueError) as error:
            raise ValueError(f"`{name}` holds something other than numbers or dates: {error}") from None
    if hasattr(values, "filled"):
        floats = np.where(np.ma.getmaskarray(values).ravel(), np.nan, floats)
    return Column(name, floats, is_date)


def inputs(x: Any) -> list[Column]:
    """One column, a table with a column for each input, or a mapping from names to columns."""
    if isinstance(x, Mapping) or hasattr(x, "columns"):
        return [column(x[name], "")._replace(name=str(name)) for name in getattr(x, "columns", x)]
    if np.ndim(x) == 2 and np.shape(x)[1] != 1:
        return [column(values, f"x{k}") for k, values in enumerate(np.asanyarray(x).T, 1)]
    return [column([x] if np.ndim(x) == 0 else x, "x")]


def labelled(values: Any, name: str) -> Column:
    """A covariate as it is, or text labels as numbers that tell them apart."""
    if not any(isinstance(value, str) for value in values):
        return column(values, name)._replace(name=name)
    codes: dict[str, int] = {}
    return column([codes.setdefault(str(value), len(codes)) for value in values], name)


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
