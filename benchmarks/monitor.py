"""The monitor beside alibi-detect's MMDDriftOnline, on the same rows in one run.

Run it in an environment that has mmdkit, alibi-detect, torch and a scikit-learn before 1.6.
It prints a Markdown table.
"""

import argparse
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

import mmdkit

REFERENCE, COLUMNS, RUN_LENGTH, WINDOW = 1000, 20, 1000, 25


def seconds(work: Callable[[], Any], runs: int = 5) -> float:
    """The median of so many runs."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=10_000, help="those of alibi-detect")
    simulations = parser.parse_args().simulations
    rng, peer = np.random.default_rng(0), import_module("alibi_detect.cd").MMDDriftOnline
    reference = rng.normal(size=(REFERENCE, COLUMNS))

    def ours() -> mmdkit.Monitor:
        """The threshold is set at the first check, so that is part of the set-up."""
        monitor = mmdkit.Monitor(reference, RUN_LENGTH, every=1)
        monitor.update(reference[0])
        return monitor

    start = time.perf_counter()
    options = {"backend": "pytorch", "device": "cpu", "verbose": False}
    detector = peer(reference, RUN_LENGTH, WINDOW, n_bootstraps=simulations, **options)
    set_up = time.perf_counter() - start

    def by_row(take: Callable[[Any], Any], count: int, shift: float = 0) -> float:
        rows = rng.normal(shift, size=(5, count, COLUMNS))
        runs = iter(rows)
        return seconds(lambda: [take(row) for row in next(runs)]) / count

    monitor, tables = ours(), iter(rng.normal(size=(5, 100_000, COLUMNS)))
    theirs = by_row(detector.predict, 2000)
    lines = {
        "set-up": (seconds(ours), set_up),
        "a row in bulk": (seconds(lambda: monitor.update(next(tables))) / 100_000, theirs),
        "a single row": (by_row(monitor.update, 2000), theirs),
        "a single row, during drift": (by_row(monitor.update, 2000, 0.3), theirs),
    }
    print("| | mmdkit, ms | alibi-detect, ms | Ratio |\n|---|---|---|---|")
    for name, (own, other) in lines.items():
        print(f"| {name} | {1000 * own:.3g} | {1000 * other:.3g} | {other / own:.0f}× |")


if __name__ == "__main__":
    main()
