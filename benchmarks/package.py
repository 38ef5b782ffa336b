"""Times the Python package: its growth with the rows, and a local Dask cluster."""

import json
import resource
import statistics
import subprocess
import sys
from functools import partial

import numpy as np
from harness import Shape, duration, header, row, seconds

import mmdkit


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
        growth()
        cluster()
