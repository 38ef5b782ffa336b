"""Turns what the caller passes as a sample into a path, an array, columns or an Arrow stream."""

import importlib
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._columns import Array, Block, Numbers, Unread, as_array, block, library, matrix
from ._options import Settings


class Table(NamedTuple):
    """Unless the columns `are_named`, they are matched by position."""

    blocks: list[Block]
    are_named: bool


class Stream(NamedTuple):
    """A table that offers Arrow's C stream."""

    stream: Any


Data = str | list[str] | Numbers | Table | Stream


def _is_column(data: Any) -> bool:
    """Whether it is one column of a table, in which NaN is a missing cell."""
    is_table = hasattr(type(data), "schema") or hasattr(type(data), "columns")
    return library(data) in ("pandas", "polars", "pyarrow") and not is_table


def _of_columns(columns: Sequence[tuple[Any, Any]], sample: str, settings: Settings) -> Table:
    names = [str(name) for name, _ in columns]
    wanted = _native.wanted(names, settings)
    read = {
        place: block(name, column, sample)
        for place, (name, (_, column)) in enumerate(zip(names, columns, strict=True))
        if wanted[place]
    }
    rows = len(columns[min(read, default=0)][1]) if columns else 0
    return Table(
        [read.get(k) or Block(name, Unread(None, rows)) for k, name in enumerate(names)], True
    )


def _of_query(data: Any, sample: str, settings: Settings) -> Table | Stream | None:
    """Computes a lazy table with nulls in place of the columns that are not wanted."""

    def wanted(names: Sequence[str]) -> list[tuple[str, bool]]:
        return list(zip(names, _native.wanted(names, settings), strict=True))

    if library(data) == "polars" and hasattr(data, "collect"):
        null = importlib.import_module("polars").lit(None)
        unread = [
            null.alias(name) for name, kept in wanted(data.collect_schema().names()) if not kept
        ]
        return _table(data.with_columns(unread).collect(), sample, settings)
    if library(data) == "pyarrow" and hasattr(data, "scanner"):
        compute = importlib.import_module("pyarrow.compute")
        null = compute.scalar(False)
        columns = {
            name: compute.field(name) if kept else null for name, kept in wanted(data.schema.names)
        }
        return Stream(data.to_table(columns=columns).replace_schema_metadata(data.schema.metadata))
    if library(data).lstrip("_") == "duckdb" and hasattr(data, "project"):
        unread = [
            '"' + name.replace('"', '""') + '"' for name, kept in wanted(data.columns) if not kept
        ]
        nulls = ", ".join(f"NULL AS {name}" for name in unread)
        return Stream(data.project(f"* REPLACE ({nulls})") if unread else data)
    return None


def _table(data: Any, sample: str, settings: Settings) -> Table | Stream | None:
    """The columns of a table, if it is one."""
    if isinstance(data, np.ndarray):
        names = data.dtype.names
        return (
            _of_columns([(name, data[name]) for name in names], sample, settings) if names else None
        )
    if _is_column(data):
        return None
    # A pandas table has an attribute for each of its columns, so its type is asked.
    kind = type(data)
    if isinstance(data, Mapping) or (hasattr(kind, "columns") and hasattr(kind, "items")):
        return _of_columns(list(data.items()), sample, settings)
    if hasattr(kind, "get_columns"):
        return _of_columns(
            [(column.name, column) for column in data.get_columns()], sample, settings
        )
    query = _of_query(data, sample, settings)
    if query is None and hasattr(kind, "collect"):
        raise TypeError("a lazy table must be collected before it is tested")
    return Stream(data) if query is None and hasattr(kind, "__arrow_c_stream__") else query


def _array(data: Any, sample: str) -> Array:
    values = as_array(data)
    if values.ndim == 0 or values.dtype.kind == "c":
        found = "complex numbers" if values.ndim else f"of the type {type(data).__name__}"
        raise TypeError(
            f"{sample} is {found}, but it must be a dense array of real numbers, "
            "a list, a table or a path"
        )
    if values.dtype.kind == "O" and values.ndim == 1 and isinstance(data, list | tuple):
        lengths = [len(row) for row in data if isinstance(row, list | tuple | np.ndarray)]
        if len(set(lengths)) > 1:
            row = next(k for k, length in enumerate(lengths) if length != lengths[0])
            raise ValueError(
                f"row {row} of {sample} has {lengths[row]} values, but row 0 has {lengths[0]}"
            )
    return values


def _is_file(item: Any) -> bool:
    """Whether an item of a list is a part of the sample, and not a cell."""
    is_name = isinstance(item, str) and ("." in item or os.sep in item)
    return isinstance(item, os.PathLike) or (is_name and os.path.isfile(item))


def convert(data: Any, sample: str, settings: Settings) -> Data:
    """`sample` is what messages call it."""
    if isinstance(data, str | os.PathLike):
        return os.path.expanduser(os.fsdecode(data))
    if isinstance(data, list | tuple) and data and all(map(_is_file, data)):
        return [os.fsdecode(path) for path in data]
    if _is_column(data):
        name = getattr(data, "name", None)
        return Table([block(str(name or 0), data, sample)], are_named=bool(name))
    table = _table(data, sample, settings)
    if table is not None:
        return table
    values = _array(data, sample)
    if values.dtype.kind in "biuf":
        return matrix(values)
    columns = values.reshape(len(values), int(np.prod(values.shape[1:]))).T
    return Table([block(str(k), column, sample) for k, column in enumerate(columns)], False)


def pair(x: Any, y: Any, settings: Settings) -> list[Data]:
    """A single column takes the name of the one that it is compared with, whatever its own."""
    both = [convert(x, "x", settings), convert(y, "y", settings)]
    for side, data in [(1, y), (0, x)]:
        own, other = both[side], both[1 - side]
        has_names = other.are_named if isinstance(other, Table) else not isinstance(other, Numbers)
        if _is_column(data) and isinstance(own, Table) and has_names:
            both[side] = own._replace(are_named=False)
    return both
