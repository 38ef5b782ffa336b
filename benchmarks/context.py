"""`given` beside alibi-detect's ContextMMDDrift, on the same samples in one run.

Run it in an environment that has mmdkit, alibi-detect, torch and a scikit-learn before 1.6.
It prints a Markdown table.
"""

import argparse
import time
from collections.abc import Callable
from importlib import import_module

import numpy as np
from numpy.typing import NDArray

import mmdkit

Array = NDArray[np.float64]
COLUMNS = 4
#: What is added to the current rows, by their context, and to which columns.
CHANGES: dict[str, tuple[Callable[[Array], Array], int]] = {
    "none": (lambda context: 0 * context, 1),
    "one column moves": (lambda context: 0.35 + 0 * context, 1),
    "all columns move": (lambda context: 0.18 + 0 * context, COLUMNS),
    "one moves in part of the context": (lambda context: np.where(context > 0.5, 0.9, 0.0), 1),
}


def draw(
    rng: np.random.Generator, rows: int, side: int, kind: str, change: str
) -> tuple[Array, Array]:
    """Columns that follow a context, whose mix differs between the samples."""
    if kind == "number":
        context = rng.normal(0.5 * side, 1, rows)
    else:
        context = rng.choice([-1.0, 0.0, 1.0], rows, p=[[0.5, 0.3, 0.2], [0.2, 0.4, 0.4]][side])
    values = context[:, None] + rng.normal(size=(rows, COLUMNS))
    shift, columns = CHANGES[change]
    values[:, :columns] += side * shift(context)[:, None]
    return values, context[:, None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--permutations", type=int, default=1000)
    parser.add_argument("--contexts", nargs="+", default=["category", "number"])
    parser.add_argument("--runs", type=int, default=100)
    arguments = parser.parse_args()
    count = arguments.permutations
    peer = import_module("alibi_detect.cd").ContextMMDDrift
    print("| Context | Change | mmdkit | alibi-detect | ms | alibi-detect, ms | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for kind in arguments.contexts:
        for change in CHANGES:
            rng, results = np.random.default_rng(0), []
            for _ in range(arguments.runs):
                (x, c), (y, d) = (draw(rng, arguments.rows, k, kind, change) for k in (0, 1))
                tables = np.hstack([c, x]), np.hstack([d, y])
                start = time.perf_counter()
                ours = mmdkit.test(*tables, given=0, permutations=count, explain=False).reject
                middle = time.perf_counter()
                theirs = peer(x, c, backend="pytorch", n_permutations=count, device="cpu")
                theirs = theirs.predict(y, d)["data"]["is_drift"]
                results.append([ours, theirs, middle - start, time.perf_counter() - middle])
            rates, times = np.mean(results, axis=0)[:2], 1000 * np.median(results, axis=0)[2:]
            cells = [f"{rate:.2f}" for rate in rates] + [f"{ms:.1f}" for ms in times]
            print(
                f"| {kind} | {change} | {' | '.join(cells)} | {times[1] / times[0]:.0f}× |",
                flush=True,
            )


if __name__ == "__main__":
    main()
