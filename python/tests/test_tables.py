import datetime as dt
import json
import subprocess
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import mmdkit


def fields(found):
    return {
        key: value for key, value in found.items() if key not in ("seconds", "notes", "typical")
    }


def command(mmd, *arguments):
    return fields(json.loads(subprocess.check_output([mmd, "test", *arguments, "--json"])))


@pytest.fixture
def orders(root):
    return [root / f"examples/orders-{month}.csv" for month in ("march", "april")]


@pytest.mark.parametrize(
    "read",
    [
        pd.read_csv,
        lambda path: pd.read_csv(path, parse_dates=["date"], dtype={"channel": "category"}),
        lambda path: pd.read_csv(path).convert_dtypes(),
        lambda path: pd.read_csv(path, dtype_backend="pyarrow"),
        lambda path: pd.read_csv(path).astype(object),
        lambda path: pd.read_csv(path).to_dict("list"),
        lambda path: pd.read_csv(path).to_records(index=False),
        pl.read_csv,
        lambda path: pl.read_csv(path, try_parse_dates=True).cast({"region": pl.Categorical}),
        lambda path: pl.read_csv(path).to_arrow(),
        lambda path: pa.RecordBatch.from_pandas(pd.read_csv(path, dtype={"region": "category"})),
    ],
)
def test_every_kind_of_table_gives_the_bits_of_the_command(mmd, orders, read):
    result = mmdkit.test(*map(read, orders), seed=3)
    assert fields(result.to_dict()) == command(mmd, *orders, "--seed", "3")
    assert '"order_id" (identifier), "date" (timestamp) were left out' in str(result)


@pytest.mark.parametrize("method", ["auto", "fuse", "agg", "median", "xmmd"])
def test_every_method_gives_the_bits_of_the_command(mmd, tmp_path, method):
    function = getattr(mmdkit, {"auto": "test", "median": "mmd"}.get(method, method))
    for rows in [70, 12_000] if method == "auto" else [70]:
        x, y = np.random.default_rng(0).normal(size=(2, rows, 3))
        for name, sample in [("x", x), ("y", y[5:])]:
            np.save(tmp_path / name, sample)
        expected = command(
            mmd, tmp_path / "x.npy", tmp_path / "y.npy", "--method", method, "--seed", "7"
        )
        found = function(x, y[5:], seed=7).to_dict()
        assert all(found[key] == expected[key] for key in ("statistic", "p_value", "kernels"))


def test_columns_go_by_name_and_can_be_chosen(samples):
    x, y = (pd.DataFrame(sample, columns=["a", "b", "c"]) for sample in samples)
    shuffled = pl.from_pandas(y[["c", "a", "b"]].rename(columns={"a": " A"}))
    assert (
        tuple(mmdkit.fuse(x, shuffled))
        == tuple(mmdkit.fuse(*samples))
        == tuple(mmdkit.fuse(x, samples[1]))
    )
    two = tuple(mmdkit.test(x[["a", "c"]], y[["a", "c"]]))
    assert tuple(mmdkit.test(x, y.assign(b=[{}] * 45), ignore="b")) == two
    assert tuple(mmdkit.test(*samples, columns=[0, 2])) == two
    assert [
        feature.name for feature in mmdkit.fuse(x, y, columns=["c"], explain=True).features
    ] == ["c"]


def test_other_cells_are_the_numbers_that_they_stand_for():
    k = np.arange(40) ** 2 % 37
    start = dt.datetime(2024, 1, 1, tzinfo=dt.timezone.utc)
    times = [start + dt.timedelta(seconds=int(s)) for s in k]
    zoned = pd.Series(times).dt.tz_convert("Asia/Tokyo")
    gaps = np.ma.array(k, mask=k > 30)
    for plain, others in [
        (
            k,
            [
                pd.to_timedelta(k, "s"),
                pl.Series([dt.time(0, 0, s) for s in k]),
                [Decimal(int(s)) for s in k],
            ],
        ),
        (
            times,
            [
                zoned,
                pl.Series(times),
                pa.array(times),
                zoned.astype("timestamp[ns, tz=UTC][pyarrow]"),
            ],
        ),
        (
            gaps.astype(float).filled(np.nan),
            [gaps, gaps.tolist(), pd.array(gaps.tolist(), "Int64")],
        ),
        (
            np.c_[k, k % 5],
            [
                pl.Series(np.c_[k, k % 5]),
                pd.Series(list(np.c_[k, k % 5])),
                pa.array(np.c_[k, k % 5].tolist()),
            ],
        ),
        (pd.Categorical(k % 4), [pd.Categorical(k % 4.0), (k % 4).astype(str)]),
    ]:
        for other in others:
            result = mmdkit.test({"v": plain}, {"v": other})
            assert {feature.distance for feature in result.features} == {0}


def test_single_columns_may_have_words_and_gaps():
    assert "new level: c" in mmdkit.test(list("ab" * 30), list("abc" * 20)).features[0].effect
    result = mmdkit.test(pd.Series([1.0, 2.0] * 30, name="v"), pd.Series([1.0, None] * 30))
    assert result.features[0][::4] == ("v", "missing 0% → 50%; share of 2: 50% → 0%")


def test_faults_name_their_column():
    x = {"a": [1.0, 2.0, 3.0], "b": [1.0, 5.0, 2.0]}
    for method, b, error, message in [
        (
            mmdkit.test,
            [1.5, "oops", 2.5],
            TypeError,
            r'\(y\): row 1 .* "b": "oops" is not a number',
        ),
        (mmdkit.test, ["p", "q", "r"], ValueError, '"b" holds numbers in the first'),
        (mmdkit.test, [[1], {"k": 2}, [4]], TypeError, "only if all are lists"),
        (mmdkit.fuse, [1, np.inf, 2], ValueError, 'row 1 .* "b": inf cannot'),
        (mmdkit.test, [1, 2], ValueError, '"b" has 2 row'),
        (mmdkit.fuse, [1, None, 2], ValueError, 'row 1 .* "b": the value is missing'),
    ]:
        with pytest.raises(error, match=message):
            method(x, {**x, "b": b})
    with pytest.raises(ValueError, match='"b" is not in the second'):
        mmdkit.test(x, {"a": x["a"]})


def test_lists_and_structs_keep_their_names(samples):
    x, y = samples
    tuples = [pd.DataFrame({"e": list(map(tuple, rows)), "collect": rows[:, 0]}) for rows in (x, y)]
    expected = tuple(mmdkit.test({"e": x}, {"e": y}))
    assert tuple(mmdkit.test(*tuples, columns="e")) == expected
    assert tuple(mmdkit.fuse(tuples[0]["e"], y)) == tuple(mmdkit.fuse(x, y))
    one, other = [{"u": v, "w": v + 9} for v in x[:, 0]], [{"w": v + 9, "u": v} for v in x[:, 0]]
    features = mmdkit.test(pl.DataFrame({"s": one}), pa.table({"s": other})).features
    assert {(feature.name, feature.distance) for feature in features} == {("s.u", 0), ("s.w", 0)}
    with pytest.raises(ValueError, match="is not in"):
        mmdkit.test({"image": np.zeros((9, 2, 3))}, {"image": np.zeros((9, 3, 2))})
