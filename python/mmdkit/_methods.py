"""The tests."""

from typing import Any, Literal

from . import _native, _samples
from ._dask import Session
from ._regressors import Regressor, fit_predict
from ._result import Result
from ._run import Names, Settings, progress_line, settings

Kernel = Literal["gaussian", "laplace"]


def _two_sample(
    method: str, x: Any, y: Any, chosen: Settings, progress: bool | None, client: Any = None
) -> Result:
    if client is not None and chosen.exact:
        raise ValueError("the exact engine does not run on a cluster; leave out exact or client")
    samples, chosen = _samples.pair(x, y, chosen)
    session = None if client is None else Session(client)
    try:
        with progress_line(progress) as show:
            cluster = None if session is None else (session, session.cores)
            return Result(_native.two_sample(method, samples, chosen, show, cluster))
    finally:
        if session is not None:
            session.close()


def test(
    x: Any,
    y: Any,
    *,
    alpha: float = 0.05,
    permutations: int = 2000,
    seed: int = 0,
    columns: Names = None,
    ignore: Names = None,
    explain: bool = True,
    complete: bool = False,
    exact: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Result:
    """Tests whether `x` and `y` come from the same distribution, and says where they differ.

    Columns may hold numbers in any units, categories and missing cells. If nothing has changed, the
    test rejects with probability at most `alpha`.

    Args:
        x: The reference, with one observation a row: an array, a list, a dict of columns, or a
            pandas, Polars or Arrow table. NaN is missing in a table, and an error in an array.
        y: The current sample. Columns are matched by name if both have names.
        alpha: The level. It must be at least 1 / (permutations + 1).
        permutations: The number of random relabelings.
        seed: The same data and seed give the same result.
        columns: Test only these. By default, all but counters, identifiers and timestamps.
        ignore: Leave these out.
        explain: Whether to find `Result.features` and the columns' charts.
        complete: Compare every pair of rows even above 20,000 rows, which takes quadratic time.
        exact: Compute kernel values exactly instead of binning distances, which is much slower.
        threads: All cores by default. It never changes the result.
        progress: Whether a long run shows progress. By default, on a terminal or in a notebook.
        client: A `distributed.Client`, on which the complete test then runs.

    Raises:
        ValueError: If the samples or a setting are not valid.
        TypeError: If something is of a type that cannot be used.
    """
    chosen = settings(alpha, permutations, seed, exact, threads, columns, ignore, explain, complete)
    return _two_sample("auto", x, y, chosen, progress, client)


# Otherwise pytest would run it as a test of any module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


def fuse(
    x: Any,
    y: Any,
    *,
    alpha: float = 0.05,
    permutations: int = 2000,
    seed: int = 0,
    columns: Names = None,
    ignore: Names = None,
    explain: bool = False,
    exact: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Result:
    """MMD-FUSE: a soft maximum over 10 Laplace and 10 Gaussian kernels.

    It needs complete numbers on comparable scales. The arguments are those of `test`.
    """
    chosen = settings(alpha, permutations, seed, exact, threads, columns, ignore, explain)
    return _two_sample("fuse", x, y, chosen, progress, client)


def agg(
    x: Any,
    y: Any,
    *,
    alpha: float = 0.05,
    permutations: int = 2000,
    seed: int = 0,
    columns: Names = None,
    ignore: Names = None,
    explain: bool = False,
    exact: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Result:
    """MMDAgg: a test for each of 20 kernels, and one p-value for all.

    It needs complete numbers on comparable scales. The arguments are those of `test`.
    """
    chosen = settings(alpha, permutations, seed, exact, threads, columns, ignore, explain)
    return _two_sample("agg", x, y, chosen, progress, client)


def mmd(
    x: Any,
    y: Any,
    *,
    kernel: Kernel = "gaussian",
    bandwidth: float | None = None,
    alpha: float = 0.05,
    permutations: int = 2000,
    seed: int = 0,
    columns: Names = None,
    ignore: Names = None,
    explain: bool = False,
    exact: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Result:
    """The permutation test of one kernel, whose statistic is the unbiased MMD².

    The kernel is exp(-r²/(2h²)) on L2 or exp(-r/h) on L1, with h the `bandwidth`, which is the
    median distance by default. The other arguments are those of `test`.
    """
    chosen = settings(
        alpha,
        permutations,
        seed,
        exact,
        threads,
        columns,
        ignore,
        explain,
        False,
        kernel,
        bandwidth,
    )
    return _two_sample("mmd", x, y, chosen, progress, client)


def xmmd(
    x: Any,
    y: Any,
    *,
    kernel: Kernel = "gaussian",
    bandwidth: float | None = None,
    alpha: float = 0.05,
    permutations: int = 2000,
    seed: int = 0,
    columns: Names = None,
    ignore: Names = None,
    explain: bool = False,
    exact: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
) -> Result:
    """xMMD: one half of the rows finds a difference, and the other half tests it.

    On large samples the p-value is a normal tail, unless `exact`. The arguments are those of `mmd`.
    """
    chosen = settings(
        alpha,
        permutations,
        seed,
        exact,
        threads,
        columns,
        ignore,
        explain,
        False,
        kernel,
        bandwidth,
    )
    return _two_sample("xmmd", x, y, chosen, progress)


def xssmmd(
    x: Any,
    v: Any,
    y: Any,
    w: Any,
    *,
    regressor: Literal["knn", "forest", "kernel", "ridge"] | Regressor = "knn",
    kernel: Kernel = "gaussian",
    bandwidth: float | None = None,
    alpha: float = 0.05,
    permutations: int = 2000,
    seed: int = 0,
    exact: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
) -> Result:
    """xssMMD: xMMD on the responses `x` and `y`, helped by rows that have only covariates.

    The level is approximate, and needs the labelled rows to be a random subset of their sample.

    Args:
        x: The first sample's responses, which are complete numbers.
        v: The covariates of the rows of `x`, in the same order, and then any unlabelled rows.
        y: The second sample's responses.
        w: Its covariates, which need not be the same as those of `v`.
        regressor: A name, or any object with `fit` and `predict`. Copies of it are fitted.

    The other arguments are those of `xmmd`.
    """
    chosen = settings(alpha, permutations, seed, exact, threads, kernel=kernel, bandwidth=bandwidth)
    name, function = (
        (regressor, None)
        if isinstance(regressor, str)
        else (type(regressor).__name__, fit_predict(regressor))
    )
    first, responses = _samples.numbers(x, "x")
    second, _ = _samples.numbers(y, "y", like=responses)
    covariates = [_samples.numbers(v, "v"), _samples.numbers(w, "w")]
    names = [own or [str(k) for k in range(array.shape[1])] for array, own in covariates]
    arrays = [first, covariates[0][0], second, covariates[1][0]]
    with progress_line(progress) as show:
        return Result(_native.semi_supervised(arrays, names, name, function, chosen, show))
