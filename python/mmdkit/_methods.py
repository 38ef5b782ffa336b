"""The tests."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal

from . import _native, _samples
from ._dask import Session
from ._embedding import Models, embedding
from ._options import Kernel, Marks, Names, Options, settings
from ._progress import progress_line
from ._regressors import Regressor, fit_predict
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["auto", "fuse", "agg", "median", "mmd", "xmmd", "xss", "xssmmd"]
AnyRegressor = Literal["knn", "forest", "kernel", "ridge"] | Regressor


def _run(given: Mapping[str, Any], covariates: tuple[Any, Any] | None = None) -> Result:
    """`given` holds every argument of `test`."""
    chosen, model, client = settings(given), given["regressor"], given["client"]
    is_own = model is not None and not isinstance(model, str)
    regressor = (type(model).__name__, fit_predict(model)) if is_own else None
    embed = None if given["embed"] is None else embedding(given["embed"])
    samples = _samples.pair(given["x"], given["y"], chosen)
    apart = None
    if covariates is not None:
        every = chosen._replace(columns=[], ignore=[])
        apart = [_samples.convert(covariates[k], "vw"[k], every) for k in (0, 1)]
    session = None if client is None else Session(client)
    try:
        with progress_line(given["progress"]) as show:
            cluster = None if session is None else (session, session.cores)
            return Result(_native.test(samples, apart, chosen, show, regressor, embed, cluster))
    finally:
        if session is not None:
            session.close()


def test(
    x: Any,
    y: Any,
    *,
    method: Method | None = None,
    alpha: float = 0.05,
    tolerance: float | None = None,
    permutations: int = 2000,
    seed: int = 0,
    columns: Names = None,
    include: Names = None,
    ignore: Names = None,
    categorical: Names = None,
    text: Names = None,
    embed: Models | None = None,
    given: Names = None,
    counts: str | int | None = None,
    sample_weight: str | int | None = None,
    group: str | int | None = None,
    time: str | int | None = None,
    independent: bool = False,
    missing: Marks = None,
    sheet: Names = None,
    delimiter: Names = None,
    decimal: Names = None,
    header: bool | Iterable[bool] | None = None,
    kernel: Kernel | None = None,
    bandwidth: float | None = None,
    responses: Names = None,
    regressor: AnyRegressor | None = None,
    explain: bool | None = None,
    complete: bool = False,
    paper: bool = False,
    exact: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
    client: Any = None,
) -> Result:
    """Tests whether `x` and `y` come from the same distribution, and says where they differ.

    Columns may hold numbers in any units, categories, text, lists, vectors and missing cells, and a
    sample may be images. If nothing has changed, the test rejects with probability at most `alpha`.
    Where rows depend on each other, as in a time series or with several rows for each user, it
    finds that out and allows for it. Each argument but `embed`, `progress` and `client` is the
    option of `mmd test` that has its name.

    Args:
        x: The reference, with one observation a row: a pandas, Polars, Arrow or DuckDB table, a
            dict of columns, an array, a list, or the path of a file, folder or glob. NaN is missing
            in a table, and an error in an array.
        y: The current sample. Columns are matched by name if both have names.
        method: The test to run. By default it is "auto", or "xss" if there are `responses`.
        alpha: The level. It must be at least 1 / (permutations + 1).
        tolerance: A distance, from 0 to 1, below which a change does not matter. It gives
            `Result.verdict`, and `reject` is then true only for drift beyond it.
        permutations: The number of random relabelings.
        seed: The same data and seed give the same result.
        columns: Test only these. By default, all but the values of identifiers and timestamps.
        include: Test these as well as the default ones.
        ignore: Leave these out.
        categorical: Test these as categories, although they hold numbers.
        text: Test these as free text, although they look like categories or identifiers.
        embed: A function, or a model with `encode`, that gives a vector for each of some texts or
            images. A dict gives a model for each column of text that it names.
        given: Test the other columns at equal values of these, so that their mix is no drift.
        counts: The column that says how many equal rows each row stands for.
        sample_weight: The column of sampling weights.
        group: Move the rows that share a value of this column together, such as one user's.
        time: Put the rows in the order of this column, and move blocks of them.
        independent: Move single rows, even if they look dependent.
        missing: More cells that stand for a missing value, such as "-" or -999.
        sheet: The sheet of a workbook. This and the next three may hold a value for each file.
        delimiter: The character between the cells of a text file.
        decimal: The decimal mark of a text file, "." or ",".
        header: Whether the first row of a text file or sheet names the columns.
        kernel: For "median", "xmmd" and "xss", either "gaussian" (the default) or "laplace".
        bandwidth: That kernel's bandwidth. By default the median distance; "xss" fuses several.
        responses: For "xss", the columns to test. The others are covariates.
        regressor: For "xss", a name, or any object with `fit` and `predict`. The default is "knn".
        explain: Whether to find `Result.features` and their charts. By default only "auto" does.
        complete: Compare every pair of rows even above 20,000 rows, which takes quadratic time.
        paper: For "xmmd" and "xss", run the test as it was published.
        exact: Compute kernel values exactly instead of binning distances, which is much slower.
        threads: All cores by default. It never changes the result.
        progress: Whether a long run shows progress. By default, on a terminal or in a notebook.
        client: A `distributed.Client`, on which the complete test then runs.

    Raises:
        ValueError: If the samples or a setting are not valid.
        TypeError: If something is of a type that cannot be used.
        OSError: If a file cannot be opened.
    """
    return _run(locals())


# Otherwise pytest would run it as a test of any module that imports it.
test.__test__ = False  # type: ignore[attr-defined]


def fuse(x: Any, y: Any, **options: Unpack[Options]) -> Result:
    """MMD-FUSE: a soft maximum over 10 Laplace and 10 Gaussian kernels.

    It needs complete numbers on comparable scales. The arguments are those of `test`.
    """
    return test(x, y, method="fuse", **options)


def agg(x: Any, y: Any, **options: Unpack[Options]) -> Result:
    """MMDAgg: a test for each of 20 kernels, and one p-value for all.

    It needs complete numbers on comparable scales. The arguments are those of `test`.
    """
    return test(x, y, method="agg", **options)


def mmd(
    x: Any,
    y: Any,
    *,
    kernel: Kernel = "gaussian",
    bandwidth: float | None = None,
    **options: Unpack[Options],
) -> Result:
    """The permutation test of one kernel, whose statistic is the unbiased MMD².

    The kernel is exp(-r²/(2h²)) on L2 or exp(-r/h) on L1, with h the `bandwidth`, which is the
    median distance by default. The other arguments are those of `test`.
    """
    return test(x, y, method="median", kernel=kernel, bandwidth=bandwidth, **options)


def xmmd(
    x: Any,
    y: Any,
    *,
    kernel: Kernel = "gaussian",
    bandwidth: float | None = None,
    paper: bool = False,
    **options: Unpack[Options],
) -> Result:
    """xMMD: one half of the rows finds a difference, and the other half tests it.

    On large samples the p-value is a normal tail, unless `exact`. `paper` selects the published
    form. The other arguments are those of `mmd`.
    """
    return test(x, y, method="xmmd", kernel=kernel, bandwidth=bandwidth, paper=paper, **options)


def xssmmd(
    x: Any,
    v: Any,
    y: Any = None,
    w: Any = None,
    *,
    responses: Names = None,
    regressor: AnyRegressor = "knn",
    kernel: Kernel = "gaussian",
    bandwidth: float | None = None,
    paper: bool = False,
    **options: Unpack[Options],
) -> Result:
    """xssMMD: a test of responses that are known for only some rows, helped by covariates.

    Call it as `xssmmd(reference, current, responses="name")` on two tables whose unlabelled rows
    lack the responses, or as `xssmmd(x, v, y, w)`. The chance of a label may depend on the
    covariates, but not on the response beyond them.

    Args:
        x: The first sample's responses, which are complete numbers.
        v: The covariates of the rows of `x`, in the same order, and then any unlabelled rows.
        y: The second sample's responses.
        w: Its covariates, which need not be the same as those of `v`.
        responses: The columns to test, if two tables are given. The others are covariates.
        regressor: A name, or any object with `fit` and `predict`. Copies of it are fitted.
        bandwidth: The bandwidth of a single kernel. By default several are fused.

    The other arguments are those of `xmmd`.
    """
    for name in options.keys() - Options.__optional_keys__:
        raise TypeError(f"xssmmd() got an unexpected keyword argument {name!r}")
    if not (y is None) == (w is None) == (responses is not None):
        raise TypeError("xssmmd() takes either x, v, y and w, or two tables and responses")
    own = {"regressor": regressor, "kernel": kernel, "bandwidth": bandwidth, "paper": paper}
    given = {**(test.__kwdefaults__ or {}), **options, **own, "x": x}
    if responses is not None:
        return _run({**given, "y": v, "method": "xss", "responses": responses})
    return _run({**given, "y": y}, (v, w))
