"""Power against time on large samples: the default test beside goodpoints' Compress Then Test.

It redraws `docs/power-time.svg`.
"""

import math
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from compare import ROOT
from goodpoints.ctt import ctt
from harness import Array, duration, header, row, seconds
from scipy.spatial.distance import pdist

import mmdkit

SIZES = [16_384, 262_144]
LEVELS = [f"CTT, g = {g}" for g in range(4)]
OURS = {"mmdkit, B = 199": 199, "mmdkit, default": 2000}

#: Directions of a mean shift in 10 columns. CTT is blind to rotations, so one run serves them all.
SHIFTS = {"Every mean up": [1] * 10, "Means up and down": [1, -1] * 5, "One mean": [1] + [0] * 9}
MIXTURE = "Mixture"

#: Each cell gets about this many seconds of repetitions.
BUDGET = 45


class Cell(NamedTuple):
    seconds: float
    power: float
    repetitions: int


def draw(scenario: str, n: int, seed: int) -> tuple[Array, Array]:
    """Every change shrinks as 1/√n, which keeps the power of a full test the same."""
    rng = np.random.default_rng([n, seed])
    if scenario == MIXTURE:
        corners, noise = rng.integers(0, 2, (2, n, 2)), rng.normal(size=(2, n, 2))
        noise[1, corners[1].sum(1) == 0] *= 1 + 11 / math.sqrt(n)
        x, y = 40 * corners - 20 + noise
        return x, y
    direction = np.array(SHIFTS[scenario]) / np.linalg.norm(SHIFTS[scenario])
    x, y = rng.normal(size=(2, n, 10))
    return x, y + math.sqrt(32 / n) * direction


def prepare(method: str, scenario: str, n: int, seed: int, threads: int | None) -> Any:
    """A function that says whether the test rejects. CTT is handed its bandwidth."""
    x, y = draw(scenario, n, seed)
    if method in OURS:
        options: dict[str, Any] = {"permutations": OURS[method], "seed": seed, "threads": threads}
        return lambda: mmdkit.test(x, y, explain=False, **options).reject
    median, level = np.median(pdist(np.vstack([x[:256], y[:256]]))), LEVELS.index(method)
    return lambda: ctt(x, y, g=level, lam=median, null_seed=seed, statistic_seed=seed).rejects


def rejects(method: str, scenario: str, n: int, seed: int) -> float:
    return float(prepare(method, scenario, n, seed, 1)())


def measure(pool: ProcessPoolExecutor, method: str, scenario: str, n: int) -> Cell:
    """It is timed alone, and then repeated on all cores."""
    taken = seconds(prepare(method, scenario, n, 0, None), 0.5)
    share = 0.2 if method in OURS or scenario == MIXTURE else 1
    least = 100 if method in OURS else 6 if scenario == MIXTURE else 20
    repetitions = min(max(2 * round(share * BUDGET / taken), least), 400)
    verdicts = pool.map(partial(rejects, method, scenario, n), range(repetitions))
    return Cell(taken, sum(verdicts) / repetitions, repetitions)


def plot(cells: dict[tuple[int, str, str], Cell]) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "mmdkit"})
    figure, grid = plt.subplots(
        2, 4, figsize=(11, 5.5), sharex="row", sharey=True, layout="constrained"
    )
    for n, panels in zip(SIZES, grid, strict=True):
        for scenario, panel in zip([*SHIFTS, MIXTURE], panels, strict=True):
            for label, methods, colour in [
                ("mmdkit, B = 199 and 2,000", [*OURS], "#0072b2"),
                ("CTT, g = 0 to 3", LEVELS, "#d55e00"),
            ]:
                taken, power, count = np.array([cells[n, scenario, method] for method in methods]).T
                # Wilson's interval, one standard error wide on each side.
                centre, radius = (
                    (power * count + 0.5) / (count + 1),
                    np.sqrt(count * power * (1 - power) + 0.25) / (count + 1),
                )
                panel.vlines(taken, centre - radius, centre + radius, color=colour)
                panel.plot(taken, power, "o-", color=colour, label=label, markersize=4)
            panel.axhline(0.05, color="grey", linewidth=0.7)
            panel.set(
                title=f"{scenario}, n = {n:,}", xscale="log", ylim=(-0.02, 1.02), xlabel="seconds"
            )
            panel.title.set_size(10)
        panels[0].set_ylabel("power")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(ROOT / "docs/power-time.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    cells: dict[tuple[int, str, str], Cell] = {}
    header("Rows a side", "Test", "Time (mixture)", *SHIFTS, MIXTURE, "Repetitions (mixture)")
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for n, method in [(n, method) for n in SIZES for method in [*OURS, *LEVELS]]:
            found: list[Cell] = []
            for scenario in [*SHIFTS, MIXTURE]:
                is_known = found and method in LEVELS and scenario in SHIFTS
                found.append(found[0] if is_known else measure(pool, method, scenario, n))
                cells[n, scenario, method] = found[-1]
            times = f"{duration(found[0].seconds)} ({duration(found[-1].seconds)})"
            counts = f"{min(cell.repetitions for cell in found[:-1])} ({found[-1].repetitions})"
            row(f"{n:,}", method, times, *(f"{cell.power:.2f}" for cell in found), counts)
    plot(cells)


if __name__ == "__main__":
    main()
