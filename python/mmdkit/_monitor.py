"""Checks over time, against one reference."""

from __future__ import annotations

import datetime as dt
import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native, _samples
from ._columns import LISTS, library
from ._embedding import Models, embedding
from ._methods import test
from ._options import MonitorOptions, Settings, real, settings
from ._result import Feature, feature, framed

if TYPE_CHECKING:
    from typing_extensions import Unpack

FilePath = str | os.PathLike[str]


class Check(NamedTuple):
    """What one check found."""

    #: Its number, from 1.
    check: int
    #: All rows seen up to its end.
    rows: int
    #: The name of its file, the start of its period, or else its rows.
    label: str
    #: Chance would give its evidence about once in 10 to the power of this many checks.
    evidence: float
    #: Its alarm and its findings as JSON, if it has either. The properties read it.
    details: str | None

    def _part(self, place: int) -> Any:
        return None if self.details is None else json.loads(self.details)[place]

    @property
    def alarm(self) -> bool:
        """Whether the evidence reached the threshold."""
        return self._part(0) is not None

    @property
    def features(self) -> list[Feature]:
        """The columns that the alarm names, the clearest first."""
        return [feature(row) for row in (self._part(0) or {}).get("features", [])]

    @property
    def since(self) -> dict[str, Any] | None:
        """The `check`, `rows` and `label` at which the alarm's change is estimated to begin."""
        return dict(self._part(0) or {}).get("since")

    @property
    def findings(self) -> list[dict[str, Any]]:
        """What is wrong with its rows and needs no test: a `kind`, `column` and `message`."""
        return list(self._part(1) or [])

    @property
    def failed(self) -> bool:
        """Whether it has an alarm or a finding."""
        return self.details is not None

    def __repr__(self) -> str:
        found = f"features={[one.name for one in self.features]}, findings={len(self.findings)}"
        return f"Check({self.check}, {self.label!r}, rows={self.rows}, alarm={self.alarm}, {found})"


def _settings(options: Mapping[str, Any], embed: Models | None) -> Settings:
    for name in options.keys() - MonitorOptions.__annotations__.keys():
        raise TypeError(f"a monitor takes no argument {name!r}")
    return settings({**(test.__kwdefaults__ or {}), **options, "embed": embed})


def _show_nothing(done: int, total: int) -> None:
    """A monitor has no steps to show."""


class Monitor:
    """Checks rows against a reference as they come, within a budget of false alarms.

    It looks back over windows of many lengths, so that a gross change is caught at once and a
    slight one adds up. It prints as a summary, and shows as a timeline in a notebook.

    Args:
        reference: Anything that `test` takes as a sample. It fixes the columns' types and roles.
        run_length: The mean number of checks between false alarms.
        every: Make a check after so many rows, or after a length of time: a `timedelta`, or text
            such as "15min", "6h", "1d", "2w" or "1mo". By default each update is one check.
        embed: As in `test`.
        options: Those arguments of `test` that choose and read columns, and `tolerance`, `alpha`,
            `seed` and `threads`.
    """

    def __init__(
        self,
        reference: Any,
        run_length: float = 1000,
        every: int | str | dt.timedelta | None = None,
        *,
        embed: Models | None = None,
        **options: Unpack[MonitorOptions],
    ) -> None:
        self._settings = _settings(options, embed)
        if isinstance(every, dt.timedelta):
            every = f"{every.total_seconds():.15g}s"
        schedule = (None if every is None else str(every), real("run_length", run_length))
        rows = _samples.convert(reference, "the reference", self._settings)
        model = None if embed is None else embedding(embed)
        self._watch = _native.Watch(rows, self._settings, schedule, model, _show_nothing)
        self._width = self._watch.width()

    @classmethod
    def load(
        cls, path: FilePath, *, embed: Models | None = None, **options: Unpack[MonitorOptions]
    ) -> Monitor:
        """Opens a state that `save` or `mmd monitor --state` wrote.

        The state holds the options. Only `embed`, if it was given, must be given again.
        """
        monitor = cls.__new__(cls)
        monitor._settings = _settings(options, embed)
        model = None if embed is None else embedding(embed)
        path = os.path.expanduser(path)
        monitor._watch = _native.Watch.load(path, monitor._settings, model, _show_nothing)
        monitor._width = monitor._watch.width()
        return monitor

    def update(self, rows: Any) -> list[Check]:
        """Takes more rows, and returns the checks that they complete.

        They may be anything that `test` takes as a sample, or one row as a flat array, a dict or a
        pandas series. A folder is a batch for each of its partitions or files. A batch that was
        passed before is skipped.
        """
        data = _samples.convert(self._as_table(rows), "the batch", self._settings)
        return list(map(Check._make, self._watch.update(data)))

    def _as_table(self, rows: Any) -> Any:
        """Makes a table of one row, and leaves anything else as it is."""
        if isinstance(rows, np.ndarray):
            return rows[None] if rows.shape == (self._width,) and not rows.dtype.names else rows
        if isinstance(rows, list | tuple):
            is_row = len(rows) == self._width and not isinstance(rows[0], (*LISTS, os.PathLike))
            return [rows] if is_row and self._width > 1 else rows
        if library(rows) == "pandas" and rows.ndim == 1 and self._width > 1:
            rows = rows.to_dict()
        if isinstance(rows, Mapping) and any(
            cell is None or isinstance(cell, str) or not hasattr(cell, "__len__")
            for cell in rows.values()
        ):
            return {name: [cell] for name, cell in rows.items()}
        return rows

    def flush(self) -> list[Check]:
        """With checks by time, checks the open period, although more of its rows might come."""
        found = self._watch.flush()
        return [] if found is None else [Check._make(found)]

    def save(self, path: FilePath) -> None:
        """Writes the reference and the history to one file, whole or not at all."""
        self._watch.save(os.path.expanduser(path))

    def to_dict(self) -> dict[str, Any]:
        """All that it has found, under the names of `mmd monitor --json`."""
        fields: dict[str, Any] = json.loads(self._watch.json())
        return fields

    def to_html(self) -> str:
        """The timeline, as one self-contained page."""
        return self._watch.html()

    def __str__(self) -> str:
        return self._watch.summary().rstrip()

    def _repr_html_(self) -> str:
        return framed(self.to_html())

    def __reduce__(self) -> str:
        raise TypeError("a monitor is stored with save and Monitor.load, and not with pickle")


Check.__module__ = Monitor.__module__ = "mmdkit"
