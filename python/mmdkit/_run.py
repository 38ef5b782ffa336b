"""Checks the types of the settings, and shows progress."""

import operator
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, NamedTuple

Names = str | int | Iterable[str | int] | None

#: The seconds before any progress is shown.
QUIET = 1.0


class Settings(NamedTuple):
    """What Rust reads. It checks the ranges that depend on the test."""

    alpha: float
    permutations: int
    seed: int
    exact: bool
    threads: int
    columns: list[str]
    ignore: list[str]
    complete: bool
    explain: bool
    kernel: str
    bandwidth: float | None


def _whole(name: str, value: Any, least: int = 0, most: int = 2**64 - 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but it must be a whole number") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}, but it must be from {least} to {most}")
    return number


def _real(name: str, value: Any) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"{name} is {value!r}, but it must be a number")
    return float(value)


def _names(names: Names) -> list[str]:
    if names is None:
        return []
    return (
        [str(names)] if isinstance(names, str | int | Integral) else [str(name) for name in names]
    )


def settings(
    alpha: float,
    permutations: int,
    seed: int,
    exact: bool,
    threads: int | None,
    columns: Names = None,
    ignore: Names = None,
    explain: bool = False,
    complete: bool = False,
    kernel: str = "gaussian",
    bandwidth: float | None = None,
) -> Settings:
    only = _names(columns)
    if columns is not None and not only:
        raise ValueError("columns is empty, so no column is left to test")
    return Settings(
        alpha=_real("alpha", alpha),
        permutations=_whole("permutations", permutations),
        seed=_whole("seed", seed),
        exact=bool(exact),
        threads=0 if threads is None else _whole("threads", threads, 1, 1024),
        columns=only,
        ignore=_names(ignore),
        complete=bool(complete),
        explain=bool(explain),
        kernel=str(kernel),
        bandwidth=None if bandwidth is None else _real("bandwidth", bandwidth),
    )


@contextmanager
def progress_line(wanted: bool | None) -> Iterator[Callable[[int, int], None]]:
    """A line on standard error, erased at the end. By default, only where someone watches."""
    start, shown = time.monotonic(), ""

    def show(done: int, total: int) -> None:
        nonlocal shown
        elapsed = time.monotonic() - start
        if elapsed < QUIET or not total or wanted is False or sys.stderr is None:
            return
        line = f"Testing: {100 * done // total:3}% after {elapsed:.0f} s"
        if line != shown and (wanted or sys.stderr.isatty() or "ipykernel" in sys.modules):
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            shown = line

    try:
        yield show
    finally:
        if shown:
            print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)
