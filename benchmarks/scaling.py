"""How mmdkit's time and memory grow, and what the default test costs beside MMD-FUSE."""

import statistics

from harness import Job, Shape, duration, header, row, rust


def megabytes(amount: float | None) -> str:
    return f"{amount:.0f} MB" if amount else ""


def per_pair() -> None:
    """The cases take turns, so that a change in the machine's load reaches them all."""
    cases = [(Shape(2000, 2000, 10), 10), (Shape(1000, 3000, 10), 10), (Shape(2000, 2000, 10), 100)]
    cases += [(Shape(25000, 25000, 10), 10), (Shape(10000, 40000, 10), 10)]
    rounds = [
        [rust(shape, {"job": "fuse", "bandwidths": count}) for shape, count in cases]
        for _ in range(3)
    ]
    header("m + n × d", "Kernels", "Time", "Per pair", "Against the first", "Peak memory")
    costs = []
    for (shape, count), runs in zip(cases, zip(*rounds, strict=True), strict=True):
        seconds, rows = statistics.median(run["median"] for run in runs), shape.m + shape.n
        costs.append(2e9 * seconds / (rows * (rows - 1)))
        memory = megabytes(max(run["megabytes"] or 0 for run in runs))
        relative = f"{costs[-1] / costs[0]:.2f}×"
        row(shape, 2 * count, duration(seconds), f"{costs[-1]:.1f} ns", relative, memory)


def default_test() -> None:
    """The jobs take turns, as in `per_pair`."""
    header("m + n × d", "MMD-FUSE", "`auto`", "Ratio", "With its explanation", "Ratio")
    jobs = [{"job": name} for name in ("fuse", "auto", "explained")]
    for shape in [Shape(rows, rows, width) for width in (10, 50, 784) for rows in (100, 500, 5000)]:
        rounds = [[rust(shape, job, 0.4)["median"] for job in jobs] for _ in range(3)]
        fuse, *ours = (statistics.median(times) for times in zip(*rounds, strict=True))
        cells = [cell for seconds in ours for cell in (duration(seconds), f"{seconds / fuse:.1f}×")]
        row(shape, duration(fuse), *cells)


def linear_time() -> None:
    header("Job", "m + n × d", "Time", "Per row", "Peak memory")
    band: Job = {"job": "fuse", "band": 200}
    xss: Job = {"job": "xss", "regressor": "knn", "paper": False}
    cases = [("MMD-FUSE, `Band(200)`", band, Shape(n, 3 * n, 10)) for n in (2500, 25000, 250000)]
    cases += [("xssMMD, k-NN", xss, Shape(n, n, 10)) for n in (10000, 100000, 1000000)]
    for title, job, shape in cases:
        run = rust(shape, job)
        per_row = f"{1e6 * run['median'] / (shape.m + shape.n):.2g} µs"
        row(title, shape, duration(run["median"]), per_row, megabytes(run["megabytes"]))


if __name__ == "__main__":
    default_test()
    per_pair()
    linear_time()
