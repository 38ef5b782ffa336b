"""Hands one column of any library to Rust in the type that it has. Rust decides what it means."""

import datetime as dt
import json
import math
import re
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]

#: A double holds every whole number below this exactly.
EXACT_BELOW = 2**53

#: Objects of these types are values, and any other is text.
VALUES = (Real, Decimal, np.bool_, dt.date, dt.time, dt.timedelta, np.datetime64, np.timedelta64)

LISTS = (list, tuple, set, frozenset, np.ndarray)


class Numbers(NamedTuple):
    """Rows of numbers that had this shape before they were flattened."""

    numbers: Array
    shape: tuple[int, ...]


class Integers(NamedTuple):
    """Whole numbers that a double would round."""

    integers: NDArray[np.int64]


class Measures(NamedTuple):
    """Seconds, or 0 and 1, with NaN where a cell is missing."""

    measure: Literal["times", "durations", "truths"]
    values: Floats


class Texts(NamedTuple):
    """Strings, or else objects of any types that are spelt out as in a CSV file."""

    texts: list[str | None]
    are_strings: bool


class Arrow(NamedTuple):
    """An object that offers Arrow's C interface."""

    arrow: Any
    rows: int


class Unread(NamedTuple):
    """A column that is not wanted, or that is an error if it is tested."""

    problem: str | None
    rows: int


Cells = Numbers | Integers | Measures | Texts | Arrow | Unread


class Block(NamedTuple):
    """One column. With `codes`, the cells are a dictionary's entries, and -1 is a missing cell."""

    name: str
    cells: Cells
    codes: NDArray[np.int64] | None = None
    is_categorical: bool = False


def library(data: Any) -> str:
    return type(data).__module__.partition(".")[0]


def matrix(values: Array) -> Numbers:
    """Real numbers as rows that Rust can borrow. It copies only to change the type or layout."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    dtype: type[np.generic] = np.float64
    if kind in "bu" and size == 1:
        values, dtype = values.view(np.uint8), np.uint8
    elif size <= 2 or (kind == "f" and size == 4):
        dtype = np.float32
    rows = np.require(values, dtype, ["C", "A", "E"])
    return Numbers(rows.reshape(len(rows), math.prod(rows.shape[1:])), rows.shape[1:])


def as_array(data: Any) -> Array:
    """An array with None where cells are masked. Numbers among strings stay numbers."""
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):  # type: ignore[no-untyped-call, unused-ignore]
        if data.dtype.kind in "Mm":
            return np.where(data.mask, np.array("NaT", data.dtype), data.data)
        return np.where(data.mask, np.array(None), data.data)
    try:
        values = np.asarray(data)
    except ValueError:
        return np.fromiter(data, object)
    is_coerced = isinstance(data, list | tuple) and (
        values.dtype.kind in "US" or (values.dtype.kind == "f" and _is_long(values))
    )
    return np.array(data, object) if is_coerced else values


def block(name: str, column: Any, sample: str) -> Block:
    """`sample` is what messages call the table."""
    if library(column) == "pandas":
        return _of_pandas(name, column)
    if library(column) == "polars" and str(column.dtype) in ("Int128", "UInt128", "Object", "Null"):
        column = column.to_list()
    if hasattr(column, "__arrow_c_stream__") or hasattr(column, "__arrow_c_array__"):
        return Block(name, Arrow(column, len(column)))
    values = as_array(column)
    if values.ndim == 0:
        raise TypeError(f"column {name!r} of {sample} is a single value, not a sequence")
    return _of_array(name, values)


def _of_pandas(name: str, column: Any) -> Block:
    """Only a column that is already stored as Arrow needs PyArrow."""
    cells, dtype = getattr(column, "array", column), column.dtype
    if str(dtype) == "category":
        entries = _of_pandas(name, cells.categories)
        codes = cells.codes.astype(np.int64)
        if entries.codes is not None:
            codes = np.append(entries.codes, -1)[codes]
        return Block(name, entries.cells, codes, is_categorical=True)
    if hasattr(dtype, "pyarrow_dtype") or str(getattr(dtype, "storage", "")).startswith("pyarrow"):
        return Block(name, Arrow(cells.__arrow_array__(), len(cells)))
    if getattr(dtype, "tz", None) is not None:
        cells = cells.tz_convert(None)
    elif dtype.kind in "biuf" and not isinstance(dtype, np.dtype):
        values = cells.to_numpy(np.float64, na_value=np.nan)
        if dtype.kind == "b":
            return Block(name, Measures("truths", values))
        cells = cells.astype(object) if dtype.kind != "f" and _is_long(values) else values
    return _of_array(name, np.asarray(cells))


def _is_long(values: Array) -> bool:
    return bool(((values >= EXACT_BELOW) | (values <= -EXACT_BELOW)).any())


def _of_array(name: str, values: Array) -> Block:
    kind, is_flat = values.dtype.kind, values.ndim == 1
    if kind in "OUST":
        return _of_objects(name, values.tolist())
    if kind == "M" and is_flat:
        since = values.astype("M8[us]") - np.datetime64(0, "us")
        return Block(name, Measures("times", since / np.timedelta64(1, "s")))
    if kind == "m":
        values = values / np.timedelta64(1, "s")
        return Block(name, Measures("durations", values) if is_flat else matrix(values))
    if kind not in "biuf":
        return Block(
            name, Unread(f"its type is {values.dtype}, which cannot be tested", len(values))
        )
    if kind == "b" and is_flat:
        return Block(name, Measures("truths", values.astype(np.float64)))
    if kind in "iu" and is_flat and values.itemsize == 8 and _is_long(values.astype(np.float64)):
        if kind == "u":
            return _of_objects(name, values.tolist())
        return Block(name, Integers(np.require(values, np.int64, ["C", "A", "E"])))
    return Block(name, matrix(values))


def _of_objects(name: str, every: list[Any]) -> Block:
    try:
        places = {cell: place for place, cell in enumerate(dict.fromkeys(every))}
    except TypeError:
        return _of_lists(name, every)
    if any(isinstance(cell, tuple | frozenset) for cell in places):
        return _of_lists(name, every)
    codes = np.fromiter(map(places.__getitem__, every), np.int64, len(every))
    texts = [_spelt(cell) for cell in places]
    values = (cell for cell, text in zip(places, texts, strict=True) if text is not None)
    are_strings = all(isinstance(cell, str) or not isinstance(cell, VALUES) for cell in values)
    return Block(name, Texts(texts, are_strings), codes)


def _of_lists(name: str, every: list[Any]) -> Block:
    is_list = [isinstance(cell, LISTS) for cell in every]
    others = (cell for cell, kept in zip(every, is_list, strict=True) if not kept)
    if any(_spelt(cell) for cell in others):
        problem = "collections can be tested only if all are lists, tuples, sets or arrays"
        return Block(name, Unread(problem, len(every)))
    # An empty list is missing, as it is in Arrow.
    is_list = [kept and len(cell) > 0 for cell, kept in zip(every, is_list, strict=True)]
    try:
        found = np.array([cell for cell, kept in zip(every, is_list, strict=True) if kept], float)
    except (TypeError, ValueError):
        cells = zip(every, is_list, strict=True)
        texts = [json.dumps(_items(cell)) if kept else None for cell, kept in cells]
        return Block(name, Texts(texts, are_strings=True))
    numbers = np.full((len(every), *found.shape[1:]), np.nan)
    numbers[is_list] = found
    return Block(name, matrix(numbers))


def _items(cell: Any) -> Any:
    """A list's items as text. Those of a set are sorted, since their order changes between runs."""
    if not isinstance(cell, LISTS):
        return _spelt(cell)
    items = [_items(item) for item in cell]
    return sorted(items, key=str) if isinstance(cell, set | frozenset) else items


def _spelt(cell: Any) -> str | None:
    """The cell as text that Rust can take, or None if it is missing."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if not isinstance(cell, str):
        # pandas' NA cannot be compared, and NaN and NaT differ from themselves.
        if cell is None or type(cell).__name__ == "NAType" or cell != cell:
            return None
        if isinstance(cell, np.timedelta64):
            cell = cell.astype("m8[us]").item()
        elif isinstance(cell, Real) and not isinstance(cell, int | float | np.generic):
            cell = float(cell)
        elif type(cell).__name__ == "Interval":
            # Its ends become floats when another cell is missing.
            cell = re.sub(r"\.0\b", "", str(cell))
    text = str(cell)
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
