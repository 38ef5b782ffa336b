"""Times mmdkit beside its PyPI peers, on the same data and threads, and prints the ratios.

Run it with plain Python 3.11 or later. It builds the release binaries and installs each peer in a
virtual environment under `target/`. It takes about forty minutes, and a few more the first time.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from array import array
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")

# alibi-detect needs an older NumPy, which would slow the others down.
ENVIRONMENTS = {
    "numpy": ["kerneltests==0.0.1", "goodpoints==0.6.3", "scipy", "scikit-learn"],
    "package": ["goodpoints==0.6.3", "scipy", "matplotlib", "dask[distributed]"],
    "torch": ["alibi-detect==0.13.0", "torch<=2.15", "numpy<2"],
}

PARTS = ["auto", "scaling", "python", "power"]

Job = dict[str, Any]
FUSE: Job = {"job": "fuse", "bandwidths": 10}
AGG: Job = {"job": "agg", "permutations": 4000}
XSS: Job = {"job": "xss", "labelled": 300}
AGG_COMMAND = ["--method", "agg", "--permutations", "4000"]


@dataclass(frozen=True)
class Shape:
    """Two standard normal samples."""

    m: int
    n: int
    columns: int

    def __str__(self) -> str:
        return f"{self.m:,} + {self.n:,} × {self.columns:,}"


@dataclass(frozen=True)
class Case:
    """A function of `peers.py` and our nearest equivalent."""

    title: str
    peer: str
    job: Job
    shapes: list[Shape]
    environment: str = "numpy"
    command: list[str] = field(default_factory=list)


def square(*sizes: tuple[int, int]) -> list[Shape]:
    return [Shape(rows, rows, columns) for rows, columns in sizes]


CASES = [
    Case(
        "MMD-FUSE, kerneltests",
        "kerneltests_fuse",
        FUSE,
        [*square((100, 10), (500, 10), (2000, 10), (500, 784)), Shape(150, 850, 37)],
        command=["--method", "fuse"],
    ),
    Case(
        "MMDAgg, kerneltests (wild bootstrap)",
        "kerneltests_agg",
        AGG,
        square((100, 10), (500, 10), (2000, 10), (500, 784)),
        command=AGG_COMMAND,
    ),
    Case(
        "MMDAgg, kerneltests (permutations)",
        "kerneltests_agg_permutations",
        AGG,
        [*square((500, 10), (2000, 10)), Shape(150, 850, 37)],
    ),
    Case(
        "MMDAggInc, kerneltests",
        "kerneltests_agginc",
        {"job": "agginc", "width": 200},
        square((500, 10), (10000, 10)),
    ),
    Case(
        "Median test, alibi-detect",
        "alibi_detect",
        {"job": "median", "permutations": 100},
        square((100, 10), (2000, 10), (500, 784)),
        environment="torch",
        command=["--method", "median", "--permutations", "100"],
    ),
    Case(
        "Median test, goodpoints CTT",
        "goodpoints_ctt",
        {"job": "median", "permutations": 39},
        square((1024, 10), (16384, 10)),
        command=["--method", "median", "--permutations", "39"],
    ),
    Case(
        "xssMMD with k-NN and 300 labelled rows, scikit-learn",
        "scikit_learn_xss",
        {**XSS, "forest": False},
        square((3300, 10), (100300, 10), (3300, 200)),
    ),
    Case(
        "xssMMD with a forest and 300 labelled rows, scikit-learn",
        "scikit_learn_xss",
        {**XSS, "forest": True},
        square((3300, 10), (100300, 10), (3300, 200)),
    ),
    Case("L1 distances, SciPy", "cityblock", {"job": "cityblock"}, square((2000, 10), (1000, 784))),
    Case(
        "Gram matrix, NumPy",
        "gram",
        {"job": "gram", "bandwidth": 5},
        square((2000, 10), (1000, 784)),
    ),
    Case("MMD², NumPy", "estimate", {"job": "estimate", "bandwidth": 5}, square((2000, 10))),
    Case("Witness, NumPy", "witness", {"job": "witness", "bandwidth": 5}, square((2000, 10))),
    Case(
        "Spectral null, NumPy", "spectrum", {"job": "spectrum", "bandwidth": 5}, square((500, 10))
    ),
]


class Bench:
    """Generated data, and the ways to time something on it."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.folder = folder
        # Settings that pin OpenBLAS to an old processor would slow the peers unfairly.
        pinned = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}
        self.environment = {name: value for name, value in os.environ.items() if name not in pinned}
        for library in ["RAYON", "OMP", "OPENBLAS", "MKL"]:
            self.environment[f"{library}_NUM_THREADS"] = str(threads)

    def files(self, shape: Shape, suffix: str) -> list[str]:
        """Both samples, as raw doubles (`.bin`) or as text (`.csv`)."""
        paths = []
        for seed, rows in enumerate([shape.m, shape.n]):
            path = self.folder / f"{seed}-{rows}-{shape.columns}"
            if not path.with_suffix(suffix).exists():
                draw = random.Random(seed)
                table = [
                    [round(draw.gauss(), 6) for _ in range(shape.columns)] for _ in range(rows)
                ]
                path.with_suffix(".bin").write_bytes(b"".join(array("d", row) for row in table))
                path.with_suffix(".csv").write_text(
                    "\n".join(",".join(map(str, row)) for row in table)
                )
            paths.append(str(path.with_suffix(suffix)))
        return paths

    def output(self, command: list[str]) -> Any:
        return json.loads(subprocess.check_output(command, env=self.environment))

    def request(self, program: list[str], shape: Shape, job: Job, seconds: float) -> Any:
        x, y = self.files(shape, ".bin")
        request = {"x": x, "y": y, "columns": shape.columns, "seconds": seconds, **job}
        answer = self.output([*program, json.dumps(request)])
        return {**answer, "median": statistics.median(answer["times"])}

    def mmdkit(self, shape: Shape, job: Job, seconds: float = 3) -> Any:
        return self.request([str(TARGET / "release/benchmarks")], shape, job, seconds)

    def side_by_side(self, case: Case, shape: Shape) -> tuple[float, float]:
        """The peer's time and ours. They take turns, so that a change in load reaches both."""
        program = [python(case.environment), "-Wignore", str(ROOT / "benchmarks/peers.py")]
        theirs: list[float] = []
        ours: list[float] = []
        while len(theirs) < 5 and sum(theirs) < 10:
            theirs.append(self.request(program, shape, {**case.job, "job": case.peer}, 1)["median"])
            ours.append(self.mmdkit(shape, case.job, 1)["median"])
        return statistics.median(theirs), statistics.median(ours)

    def command_line(self, shape: Shape, options: list[str]) -> float:
        """The whole process, from its start, with the reading of two CSV files."""
        command = [
            str(TARGET / "release/mmd"),
            "test",
            *self.files(shape, ".csv"),
            "--json",
            *options,
        ]
        times: list[float] = []
        while sum(times) < 2:
            start = time.perf_counter()
            self.output(command)
            times.append(time.perf_counter() - start)
        return statistics.median(times)


def python(name: str) -> str:
    """The interpreter of an environment, which is installed on first use."""
    folder = TARGET / "peers" / name
    interpreter, stamp, wanted = folder / "bin/python", folder / "installed", ENVIRONMENTS[name]
    if not stamp.exists() or stamp.read_text().split() != wanted:
        print(f"Installing {', '.join(wanted)}", file=sys.stderr)
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([interpreter, "-m", "pip", "install", "--quiet", *wanted], check=True)
        stamp.write_text(" ".join(wanted))
    return str(interpreter)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def megabytes(amount: float | None) -> str:
    return f"{amount:.0f} MB" if amount else ""


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def against_peers(bench: Bench, cases: list[Case]) -> None:
    header("Job, peer", "m + n × d", "Peer", "mmdkit", "Ratio", "`mmd test` on CSV")
    for case in cases:
        for shape in case.shapes:
            theirs, ours = bench.side_by_side(case, shape)
            ratio = f"{theirs / ours:.0f}×" if theirs > 10 * ours else f"{theirs / ours:.2g}×"
            command = duration(bench.command_line(shape, case.command)) if case.command else ""
            row(case.title, shape, duration(theirs), duration(ours), ratio, command)


def scaling(bench: Bench) -> None:
    """The cases take turns, so that a change in the machine's load reaches them all."""
    cases = [(Shape(2000, 2000, 10), 10), (Shape(1000, 3000, 10), 10), (Shape(2000, 2000, 10), 100)]
    cases += [(Shape(25000, 25000, 10), 10), (Shape(10000, 40000, 10), 10)]
    rounds = [
        [bench.mmdkit(shape, {**FUSE, "bandwidths": count}) for shape, count in cases]
        for _ in range(3)
    ]
    header("m + n × d", "Kernels", "Time", "Per pair", "Against the first", "Peak memory")
    per_pair = []
    for (shape, count), runs in zip(cases, zip(*rounds, strict=True), strict=True):
        seconds, rows = statistics.median(run["median"] for run in runs), shape.m + shape.n
        per_pair.append(2e9 * seconds / (rows * (rows - 1)))
        memory = megabytes(max(run["megabytes"] or 0 for run in runs))
        relative = f"{per_pair[-1] / per_pair[0]:.2f}×"
        row(shape, 2 * count, duration(seconds), f"{per_pair[-1]:.1f} ns", relative, memory)


def default_test(bench: Bench) -> None:
    """The jobs take turns, as in `scaling`."""
    header("m + n × d", "MMD-FUSE", "`auto`", "Ratio", "With its explanation", "Ratio")
    jobs = [FUSE, {"job": "auto", "explained": False}, {"job": "auto", "explained": True}]
    for shape in square(*[(rows, width) for width in (10, 50, 784) for rows in (100, 500, 5000)]):
        rounds = [[bench.mmdkit(shape, job, 0.4)["median"] for job in jobs] for _ in range(3)]
        fuse, *ours = (statistics.median(times) for times in zip(*rounds, strict=True))
        cells = [cell for seconds in ours for cell in (duration(seconds), f"{seconds / fuse:.1f}×")]
        row(shape, duration(fuse), *cells)


def linear_time(bench: Bench) -> None:
    header("Job", "m + n × d", "Time", "Per row", "Peak memory")
    band, xss = {**FUSE, "band": 200}, {**XSS, "forest": False}
    cases = [("MMD-FUSE, `Band(200)`", band, Shape(n, 3 * n, 10)) for n in (2500, 25000, 250000)]
    cases += [("xssMMD, k-NN", xss, Shape(n, n, 10)) for n in (10000, 100000, 1000000)]
    for title, job, shape in cases:
        run = bench.mmdkit(shape, job)
        per_row = f"{1e6 * run['median'] / (shape.m + shape.n):.2g} µs"
        row(title, shape, duration(run["median"]), per_row, megabytes(run["megabytes"]))


def with_package(bench: Bench, script: str) -> None:
    """Runs a script beside this one, with the Python package built from this checkout."""
    interpreter = python("package")
    subprocess.run([interpreter, "-m", "pip", "install", "--quiet", ROOT], check=True)
    subprocess.run([interpreter, ROOT / "benchmarks" / script], env=bench.environment, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2, help="for both sides (default: 2)")
    parser.add_argument(
        "--only", default="", help=f"a job or a peer, such as MMDAgg, or one of {', '.join(PARTS)}"
    )
    arguments = parser.parse_args()
    cases = [case for case in CASES if arguments.only.lower() in case.title.lower()]
    if not cases and arguments.only not in PARTS:
        parser.error(f"no job or peer is called {arguments.only!r}")

    subprocess.run(["cargo", "build", "--release", "--workspace"], cwd=ROOT, check=True)
    for case in cases:
        python(case.environment)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.threads)
        instructions = bench.mmdkit(Shape(10, 10, 1), FUSE, 0.01)["instructions"]
        print(f"Median times on {arguments.threads} thread(s), with {instructions} instructions.")
        if cases:
            against_peers(bench, cases)
        if arguments.only in ("", "auto"):
            default_test(bench)
        if arguments.only in ("", "scaling"):
            scaling(bench)
            linear_time(bench)
        if arguments.only in ("", "python"):
            with_package(bench, "package.py")
        if arguments.only in ("", "power"):
            with_package(bench, "power.py")


if __name__ == "__main__":
    main()
