"""Turns what the caller passes into two arrays or two tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._columns import Array, Block, Numbers, block, cells, matrix
from ._run import Settings


def _unnested(columns: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Each field of a Polars or Arrow struct is a column."""
    found = []
    for name, column in columns:
        if str(getattr(column, "dtype", "")).startswith("Struct"):
            found += _unnested((f"{name}.{field.name}", field) for field in column.struct.unnest())
        elif str(getattr(column, "type", "")).startswith("struct"):
            names = [f"{name}.{field.name}" for field in column.type]
            found += _unnested(zip(names, column.flatten(), strict=True))
        else:
            found.append((name, column))
    return found


def _named(data: Any) -> list[tuple[str, Any]] | None:
    """The columns of a table, if it is one."""
    if isinstance(data, np.ndarray):
        return [(name, data[name]) for name in data.dtype.names] if data.dtype.names else None
    if isinstance(data, Mapping):
        return [(str(name), column) for name, column in data.items()]
    # A pandas table has an attribute for each of its columns.
    kind = type(data)
    if hasattr(kind, "collect"):
        raise TypeError("a lazy table must be collected before it is tested")
    if hasattr(kind, "column_names") and hasattr(kind, "columns"):
        return _unnested(zip(data.column_names, data.columns, strict=True))
    if hasattr(kind, "get_columns"):
        return _unnested((column.name, column) for column in data.get_columns())
    if hasattr(data, "columns") and hasattr(data, "items"):
        return [(str(name), column) for name, column in data.items()]
    return None


def _array(data: Any, sample: str) -> Array:
    values = cells(data)
    if _is_series(data) and len(values) and isinstance(values[0], list | tuple | np.ndarray):
        lists = block(sample, data, sample)
        values = lists.numbers if isinstance(lists, Numbers) else values
    if values.ndim == 0 or values.dtype.kind == "c":
        found = "complex numbers" if values.ndim else f"of the type {type(data).__name__}"
        raise TypeError(
            f"{sample} is {found}, but it must be a dense array of real numbers, a list or a table"
        )
    if values.dtype.kind == "O" and values.ndim == 1 and isinstance(data, list | tuple):
        lengths = [len(row) for row in data if isinstance(row, list | tuple | np.ndarray)]
        if len(set(lengths)) > 1:
            row = next(k for k, length in enumerate(lengths) if length != lengths[0])
            raise ValueError(
                f"row {row} of {sample} has {lengths[row]} values, but row 0 has {lengths[0]}"
            )
    return values


def _is_series(data: Any) -> bool:
    """A column of a table, in which NaN is a missing cell."""
    return type(data).__module__.partition(".")[0] in ("pandas", "polars", "pyarrow")


def _chosen(arrays: list[Array], chosen: Settings) -> tuple[list[list[Block]], Settings]:
    """Arrays as tables of numbered columns. None labels the rows, and NaN is still an error."""
    names = [[str(place) for place in range(array.shape[1])] for array in arrays]
    chosen = chosen._replace(columns=chosen.columns or max(names, key=len))
    tested = set(map(str.strip, chosen.columns)) - set(map(str.strip, chosen.ignore))
    for array, sample in zip(arrays, "xy", strict=True):
        for column in np.flatnonzero(np.isnan(array).any(0)):
            if str(column) in tested:
                row = np.isnan(array[:, column]).argmax()
                raise ValueError(f"{sample} has NaN at row {row}, column {column}")
    return [[Numbers(*both)] for both in zip(names, arrays, strict=True)], chosen


def pair(x: Any, y: Any, chosen: Settings) -> tuple[list[Array] | list[list[Block]], Settings]:
    """Plain arrays stay arrays, unless some columns are `chosen` or the other is a table."""
    given, samples = [x, y], ["x", "y"]
    named = [_named(data) for data in given]
    arrays = {k: _array(given[k], samples[k]) for k in (0, 1) if named[k] is None}
    is_plain = {
        k: array.dtype.kind in "biuf" and (array.ndim > 1 or not _is_series(given[k]))
        for k, array in arrays.items()
    }
    if (
        len(arrays) == 2
        and min(arrays[0].ndim, arrays[1].ndim) > 2
        and arrays[0].shape[1:] != arrays[1].shape[1:]
    ):
        # Channels first against channels last would pass for a table of the right width.
        raise ValueError(
            f"each row has the shape {arrays[0].shape[1:]} in x but {arrays[1].shape[1:]} in y"
        )
    if list(is_plain.values()) == [True, True]:
        both = [matrix(arrays[0]), matrix(arrays[1])]
        return _chosen(both, chosen) if chosen.columns or chosen.ignore else (both, chosen)

    names = next(([name for name, _ in columns] for columns in named if columns is not None), None)
    tables: list[list[Block]] = []
    for k, columns in enumerate(named):
        if columns is None:
            flat = arrays[k].reshape(len(arrays[k]), int(np.prod(arrays[k].shape[1:])))
            if names is None:
                name = getattr(given[k], "name", None) if _is_series(given[k]) else None
                names = (
                    [str(name)]
                    if name and flat.shape[1] == 1
                    else [str(place) for place in range(flat.shape[1])]
                )
            if len(names) != flat.shape[1]:
                raise ValueError(
                    f"{samples[k]} has {flat.shape[1]} column(s) and {samples[1 - k]} has "
                    f"{len(names)}, but they need the same number"
                )
            if is_plain[k]:
                tables.append([Numbers(names, matrix(flat))])
                continue
            columns = list(zip(names, [given[k]] if _is_series(given[k]) else flat.T, strict=True))
        tables.append([block(name, column, samples[k]) for name, column in columns])
    return tables, chosen


def numbers(
    data: Any, sample: str, like: list[str] | None = None
) -> tuple[Array, list[str] | None]:
    """All its columns as one array, in the order of `like`, and their names if it has any."""
    columns = _named(data)
    if columns is None:
        values = _array(data, sample)
        if values.dtype.kind not in "biuf":
            raise TypeError(
                f"{sample} has the type {values.dtype}, but it must hold complete numbers"
            )
        return matrix(values), None
    blocks = []
    for name, column in columns:
        found = block(name, column, sample)
        if not isinstance(found, Numbers):
            raise TypeError(f"column {name!r} of {sample} must hold numbers")
        blocks.append(found)
    if not blocks:
        raise ValueError(f"{sample} has 0 columns, but at least 1 is needed")
    values = np.hstack([found.numbers for found in blocks])
    names = [name for found in blocks for name in found.names]
    if like is None or like == names:
        return matrix(values), names
    ours, theirs = ([" ".join(name.lower().split()) for name in some] for some in (names, like))
    if sorted(ours) != sorted(theirs) or len(set(ours)) < len(ours):
        raise ValueError(f"{sample} has the columns {names}, but it needs {like}")
    places = {name: place for place, name in enumerate(ours)}
    return matrix(values[:, [places[name] for name in theirs]]), like
