import tracemalloc

import numpy as np
import pytest

import mmdkit

METHODS = [mmdkit.test, mmdkit.fuse, mmdkit.agg, mmdkit.mmd, mmdkit.xmmd]


def bits(result):
    return result.statistic, result.pvalue, result.null_distribution.tobytes()


@pytest.mark.parametrize("method", METHODS)
def test_every_type_and_layout_gives_the_result_of_the_same_numbers(method):
    rng = np.random.default_rng(0)
    x, y = rng.integers(0, 100, (40, 6)), rng.integers(0, 120, (30, 6))
    expected = bits(method(x.astype(float), y.astype(float)))
    types = ["u1", "i1", "u2", ">i2", "i4", "u8", "f2", "f4", ">f8", np.longdouble]
    layouts = [
        np.asfortranarray(x),
        np.repeat(x, 2, 1)[:, ::2],
        x.reshape(40, 2, 3),
        x.tolist(),
        x.astype(object),
        np.ma.array(x),
    ]
    unaligned = np.frombuffer(b"\0" + x.astype(float).tobytes(), float, offset=1).reshape(x.shape)
    for other in [*(x.astype(kind) for kind in types), *layouts, unaligned]:
        assert bits(method(other, y)) == expected
    assert bits(method(x > 50, y > 50)) == bits(method(1.0 * (x > 50), 1.0 * (y > 50)))
    assert bits(method(x[:, 0], list(y[:, 0]))) == bits(method(x[:, :1], y[:, :1]))


@pytest.mark.parametrize("kind", ["f8", "f4", "u1", "?"])
def test_row_major_arrays_are_not_copied(kind):
    x = np.random.default_rng(0).integers(0, 2, (100, 20_000)).astype(kind)
    tracemalloc.start()
    mmdkit.mmd(x[:50], x[50:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


@pytest.mark.parametrize("method", METHODS[:4])
def test_the_level_holds_and_plain_cases_have_their_p_values(method):
    rng = np.random.default_rng(0)
    runs = [method(*rng.normal(size=(2, 20, 2)), permutations=99, seed=k) for k in range(400)]
    # A Binomial(400, 0.05) exceeds 44 with a probability under 1e-6.
    assert sum(run.reject for run in runs) <= 44
    assert method(rng.normal(size=20), rng.normal(100, size=20), permutations=99).pvalue == 0.01
    assert method([0] * 10, [0] * 9 + [1]).pvalue == 1


def test_the_statistic_is_that_of_a_double_loop(samples):
    x, y = samples

    def mean(a, b):
        values = np.exp(-np.abs(a[:, None] - b).sum(2) / 2)
        return (values.sum() - len(a)) / (len(a) * (len(a) - 1)) if a is b else values.mean()

    result = mmdkit.mmd(x, y, kernel="laplace", bandwidth=2, exact=True)
    assert result.statistic == pytest.approx(mean(x, x) + mean(y, y) - 2 * mean(x, y), rel=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_bad_samples_are_named(method, samples):
    x, y = samples
    holed = y.copy()
    holed[4, 2] = np.nan
    for other, error, message in [
        (holed, ValueError, r"second sample \(y\) holds NaN at row 4, column 2"),
        (y[:1], ValueError, r"has 1 row"),
        (y[:0], ValueError, r"has 0 row"),
        (y[:, :0], ValueError, r"0 columns|0 row"),
        (y[:, :2], ValueError, r"3 column.* has 2"),
        ([[1, 2, 3], [4, 5]], ValueError, r"row 1 of y has 2 values"),
        (y + 1j, TypeError, r"y is complex"),
        (None, TypeError, r"y is of the type NoneType"),
        ("file.csv", FileNotFoundError, r"cannot read file.csv"),
    ]:
        with pytest.raises(error, match=message):
            method(x, other)
    with pytest.raises(ValueError, match="shape"):
        method(np.zeros((9, 3, 4, 4)), np.zeros((9, 4, 4, 3)))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"alpha": float("nan")}, ValueError, "alpha is NaN"),
        ({"alpha": 1e-4}, ValueError, "at least 1/2001"),
        ({"alpha": "0.05"}, TypeError, "alpha is '0.05'"),
        ({"permutations": 10**9}, ValueError, "the limit is 10000000"),
        ({"permutations": -1}, ValueError, "permutations is -1"),
        ({"permutations": 99.5}, TypeError, "whole number"),
        ({"seed": 2**64}, ValueError, "seed is"),
        ({"threads": 0}, ValueError, "threads is 0"),
        ({"bandwidth": 0}, ValueError, "bandwidth is 0"),
        ({"kernel": "rbf"}, ValueError, "gaussian"),
        ({"client": "localhost"}, TypeError, "distributed.Client"),
    ],
)
def test_bad_settings_are_named(samples, options, error, message):
    with pytest.raises(error, match=message):
        mmdkit.mmd(*samples, **options)


def test_large_samples_move_to_the_sketch_and_say_so():
    x, y = np.random.default_rng(0).normal(size=(2, 10_001, 1))
    result = mmdkit.test(x, y + 0.1, permutations=99)
    assert result.reject and result.to_dict()["design"] == "sketch" and "sketch" in str(result)
    assert mmdkit.test(x, y, permutations=19, complete=True).to_dict()["design"] == "complete"


def test_choosing_columns_does_not_change_how_an_array_is_read():
    rng = np.random.default_rng(0)
    x, y = (np.column_stack([np.arange(k, k + 30), rng.normal(size=(30, 2))]) for k in (0, 30))
    expected = tuple(mmdkit.test(x[:, :2], y[:, :2]))
    y[7, 2] = np.nan
    assert tuple(mmdkit.test(x, y, ignore=np.int64(2))) == expected
    assert tuple(mmdkit.test(x[:, :2], y, ignore=2)) == expected
    with pytest.raises(ValueError, match=r'\(y\): row 7 .*, column "2": NaN'):
        mmdkit.test(x, y, ignore=[1])
