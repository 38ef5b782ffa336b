"""Turns one column of any table library into numbers, times or categories, through NumPy alone."""

import datetime as dt
import math
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Numbers(NamedTuple):
    """One or more columns, with NaN where a cell is missing."""

    names: list[str]
    numbers: Array


class Times(NamedTuple):
    """Seconds since 1970."""

    name: str
    seconds: NDArray[np.float64]


class Categories(NamedTuple):
    """Positions among the levels, and -1 where a cell is missing."""

    name: str
    levels: list[str]
    codes: NDArray[np.int64]


class Unreadable(NamedTuple):
    """A column that is an error if it is tested."""

    name: str
    rows: int
    problem: str


Block = Numbers | Times | Categories | Unreadable


def matrix(values: Array) -> Array:
    """Real numbers as rows that Rust can borrow. It copies only to change the type or layout."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    dtype: type[np.generic] = np.float64
    if kind in "bu" and size == 1:
        values, dtype = values.view(np.uint8), np.uint8
    elif size <= 2 or (kind == "f" and size == 4):
        dtype = np.float32
    rows = np.require(values, dtype, ["C", "A", "E"])
    return rows.reshape(len(rows), math.prod(rows.shape[1:]))


def block(name: str, column: Any, sample: str) -> Block:
    """`sample` is what messages call the table."""
    dtype = getattr(column, "dtype", None) or getattr(column, "type", None)
    is_coded = str(dtype).lower().startswith(("categor", "dictionary"))
    if getattr(dtype, "tz", None) is not None and hasattr(column, "dt"):
        column = column.dt.tz_convert(None)
    values = cells(column)
    if values.ndim == 0:
        raise TypeError(f"column {name!r} of {sample} is a single value, not a sequence")
    try:
        if is_coded or values.dtype.kind in "OUST":
            return _of_objects(name, values, is_coded)
        return _of_array(name, values)
    except (TypeError, OverflowError) as error:
        return Unreadable(name, len(values), f"column {name!r} of {sample} {error}")


def cells(data: Any) -> Array:
    """As an array, with None where it is masked. Numbers among strings stay numbers."""
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):  # type: ignore[no-untyped-call, unused-ignore]
        if data.dtype.kind in "Mm":
            return np.where(data.mask, np.array("NaT", data.dtype), data.data)
        return np.where(data.mask, np.array(None), data.data)
    try:
        values = np.asarray(data)
    except ValueError:
        return np.fromiter(data, object)
    is_coerced = isinstance(data, list | tuple) and values.dtype.kind in "US"
    return np.array(data, object) if is_coerced else values


def _of_array(name: str, values: Array) -> Block:
    if values.dtype.kind == "M":
        return Times(name, (values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    if values.dtype.kind not in "biuf":
        raise TypeError(f"has the type {values.dtype}, which cannot be tested")
    numbers = matrix(values)
    places = [",".join(map(str, place)) for place in np.ndindex(values.shape[1:])]
    return Numbers([name] if len(places) == 1 else [f"{name}[{k}]" for k in places], numbers)


def _of_objects(name: str, values: Array, is_coded: bool) -> Block:
    every = values.tolist()
    try:
        places = {cell: place for place, cell in enumerate(dict.fromkeys(every))}
    except TypeError:
        return _of_lists(name, every)
    if not is_coded and any(isinstance(cell, tuple) for cell in places):
        return _of_lists(name, every)
    codes = np.fromiter(map(places.__getitem__, every), np.int64, len(every))
    kinds, distinct = [_kind(cell) for cell in places], list(places)
    present = [kind for kind in dict.fromkeys(kinds) if kind != "missing"]
    if is_coded or present == ["text"]:
        is_missing = np.array([kind == "missing" for kind in kinds], bool)
        levels = (np.cumsum(~is_missing) - 1)[codes]
        names = [
            _level(cell) for cell, kind in zip(distinct, kinds, strict=True) if kind != "missing"
        ]
        return Categories(name, names, np.where(is_missing[codes], -1, levels).astype(np.int64))
    if len(present) > 1:
        counts = np.bincount(codes)
        rarest = min(present, key=lambda kind: counts[np.array(kinds) == kind].sum())
        row = int(np.argmax(codes == kinds.index(rarest)))
        raise TypeError(
            f"mixes {' and '.join(present)}: row {row} (counting from 0) holds "
            f"{every[row]!r:.60}; give it one type"
        )
    numbers = np.array(
        [_number(cell, kind) for cell, kind in zip(distinct, kinds, strict=True)], float
    )[codes]
    return Times(name, numbers) if present == ["times"] else _of_array(name, numbers)


def _of_lists(name: str, every: list[Any]) -> Block:
    """Lists of one length, such as embeddings, are a column for each place."""
    is_list = [isinstance(cell, list | tuple | np.ndarray) for cell in every]
    try:
        if not all(
            kept or _kind(cell) == "missing" for cell, kept in zip(every, is_list, strict=True)
        ):
            raise ValueError
        found = np.array([cell for cell, kept in zip(every, is_list, strict=True) if kept], float)
    except (TypeError, ValueError):
        raise TypeError(
            "holds collections, which can be tested only if they are lists of numbers of one length"
        ) from None
    numbers = np.full((len(every), *found.shape[1:]), np.nan)
    numbers[is_list] = found
    return _of_array(name, numbers)


def _kind(cell: Any) -> str:
    if isinstance(cell, str | bytes):
        return "text"
    # pandas' NA cannot be compared, and NaN and NaT differ from themselves.
    if cell is None or type(cell).__name__ == "NAType" or cell != cell:
        return "missing"
    if isinstance(cell, dt.date | np.datetime64):
        return "times"
    is_number = isinstance(cell, Real | Decimal | np.bool_ | dt.time | dt.timedelta)
    return "numbers" if is_number else "text"


def _level(cell: Any) -> str:
    """A code is the same level whether or not missing cells have made it a float."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return text.encode(errors="backslashreplace").decode()


def _number(cell: Any, kind: str) -> float:
    if kind == "missing":
        return math.nan
    if isinstance(cell, dt.datetime) and cell.tzinfo is not None:
        return cell.timestamp()
    if kind == "times":
        return float((np.datetime64(cell, "us") - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    if isinstance(cell, dt.time):
        return 3600 * cell.hour + 60 * cell.minute + cell.second + cell.microsecond / 1e6
    return cell.total_seconds() if isinstance(cell, dt.timedelta) else float(cell)
