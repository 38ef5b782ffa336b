"""Times the Python package: its overhead, its growth with the rows, and a local Dask cluster.

`compare.py --only python` runs it in an environment that has the package.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from compare import FUSE, Bench, Shape, duration, header, row

import mmdkit


def seconds(job: Callable[[], object], least: float = 1.0) -> float:
    times: list[float] = []
    while sum(times) < least:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def overhead() -> None:
    """Rust and Python take turns on the same data."""
    header("MMD-FUSE, m + n × d", "Rust", "Python", "Added")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), int(os.environ["RAYON_NUM_THREADS"]))
        for shape in [Shape(100, 100, 10), Shape(500, 500, 10)]:
            x, y = (np.fromfile(path).reshape(-1, 10) for path in bench.files(shape, ".bin"))
            job = partial(mmdkit.fuse, x, y)
            rounds = [
                (bench.mmdkit(shape, FUSE, 0.3)["median"], seconds(job, 0.3)) for _ in range(15)
            ]
            rust, python = (statistics.median(times) for times in zip(*rounds, strict=True))
            row(shape, duration(rust), duration(python), f"{python / rust - 1:+.0%}")


def one_run(m: int, n: int) -> None:
    """The first call of a process, on data with drift, so that all of the explanation is made."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(m, 10)), rng.normal(0.1, size=(n, 10))
    taken = seconds(partial(mmdkit.test, x, y), 1e-9)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([taken, peak / 1e6 if sys.platform == "darwin" else peak / 976.6]))


def growth() -> None:
    header("`mmdkit.test`, m + n × d", "Time", "Per row", "Peak memory")
    sizes = [(10_001, 10_001), (100_000, 100_000), (1_000_000, 1_000_000), (200, 100_000)]
    commands = [[sys.executable, __file__, str(m), str(n)] for m, n in sizes]
    rounds = [
        [json.loads(subprocess.check_output(command)) for command in commands] for _ in range(5)
    ]
    for (m, n), runs in zip(sizes, zip(*rounds, strict=True), strict=True):
        taken, peak = (statistics.median(values) for values in zip(*runs, strict=True))
        row(Shape(m, n, 10), duration(taken), f"{1e6 * taken / (m + n):.2f} µs", f"{peak:.0f} MB")


def cluster() -> None:
    from distributed import Client

    header("On Dask, m + n × d", "One worker", "Two workers", "Ratio", "Two threads, no Dask")
    options = {"threads_per_worker": 1, "dashboard_address": None}
    with Client(n_workers=1, **options) as one, Client(n_workers=2, **options) as two:
        for name, shape in [
            ("fuse", Shape(20_000, 20_000, 10)),
            ("test", Shape(15_000, 15_000, 10)),
        ]:
            x, y = np.random.default_rng(0).normal(size=(2, shape.m, shape.columns))
            job = partial(
                getattr(mmdkit, name), x, y, **({"complete": True} if name == "test" else {})
            )
            rounds = [
                [seconds(partial(job, client=client)) for client in (one, two, None)]
                for _ in range(3)
            ]
            slow, quick, local = (statistics.median(times) for times in zip(*rounds, strict=True))
            row(
                f"`{name}`, {shape}",
                duration(slow),
                duration(quick),
                f"{slow / quick:.2f}×",
                duration(local),
            )


if __name__ == "__main__":
    if sys.argv[1:]:
        one_run(*map(int, sys.argv[1:]))
    else:
        overhead()
        growth()
        cluster()
