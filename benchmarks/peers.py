"""Times one peer for `compare.py`, which passes a request as JSON and reads the seconds.

Each peer is imported when it is used, since no one environment holds them all.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Array = Any
Request = dict[str, Any]


def kerneltests_fuse(x: Array, y: Array, _: Request) -> object:
    import kt

    return kt.two_sample(x, y, method="mmdfuse")


def kerneltests_agg(x: Array, y: Array, _: Request) -> object:
    import kt

    return kt.two_sample(x, y, method="mmdagg")


def kerneltests_agg_permutations(x: Array, y: Array, _: Request) -> object:
    import kt

    return kt.two_sample(x, y, method="mmdagg", permutations_same_sample_size=True)


def kerneltests_agginc(x: Array, y: Array, request: Request) -> object:
    import kt

    return kt.two_sample(x, y, method="mmdagginc", R=min(request["width"], len(x) - 1))


def alibi_detect(x: Array, y: Array, request: Request) -> object:
    from alibi_detect.cd import MMDDrift

    # Single precision is its usual input, and its quickest.
    options = {"backend": "pytorch", "device": "cpu", "n_permutations": request["permutations"]}
    return MMDDrift(x.astype(np.float32), **options).predict(y.astype(np.float32))


def goodpoints_ctt(x: Array, y: Array, request: Request) -> object:
    from goodpoints.ctt import ctt

    # It is handed the bandwidth, and compresses the samples before it tests them.
    return ctt(x, y, g=2, B=request["permutations"], lam=np.sqrt(2 * x.shape[1]))


def scikit_learn_xss(v: Array, w: Array, request: Request) -> object:
    """The published xssMMD, on the sum of the covariates of the first rows."""
    from scipy.spatial.distance import pdist
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.neighbors import KNeighborsRegressor

    labelled = min(request["labelled"], len(v) // 2)
    half = labelled // 2
    x, y = (rows[:labelled].sum(1, keepdims=True) for rows in (v, w))
    kernel = {"bandwidth": np.median(pdist(np.vstack([x[half:], y[half:]])))}
    model = RandomForestRegressor() if request["forest"] else KNeighborsRegressor()

    def estimate(own: Array, rows: Array) -> tuple[float, float]:
        f = gram(x[half:], own[:half], kernel).mean(0) - gram(y[half:], own[:half], kernel).mean(0)
        folds, unlabelled = np.array_split(np.arange(half), 2), np.array_split(rows[labelled:], 2)
        residuals, predictions = [], []
        for fold, other, extra in zip(folds, folds[::-1], unlabelled, strict=True):
            g = model.fit(rows[other], f[other]).predict(np.vstack([rows[fold], extra]))
            residuals.append(f[fold] - g[: len(fold)])
            predictions.append(g)
        r, g = np.concatenate(residuals), np.concatenate(predictions)
        return r.mean() + g.mean(), (r**2).mean() / len(r) + g.var() / len(g)

    (mean_x, variance_x), (mean_y, variance_y) = estimate(x, v), estimate(y, w)
    return (mean_x - mean_y) / np.sqrt(variance_x + variance_y)


def cityblock(x: Array, y: Array, _: Request) -> object:
    from scipy.spatial.distance import cdist

    return cdist(x, y, "cityblock")


def gram(x: Array, y: Array, request: Request) -> Array:
    """The dot-product form, in place: the quickest way in NumPy, though it loses near pairs."""
    values = x @ y.T
    values -= 0.5 * np.einsum("ij,ij->i", x, x)[:, None]
    values -= 0.5 * np.einsum("ij,ij->i", y, y)
    values /= request["bandwidth"] ** 2
    return np.exp(values, out=values)


def estimate(x: Array, y: Array, request: Request) -> object:
    m, n = len(x), len(y)
    within_x = (gram(x, x, request).sum() - m) / (m * (m - 1))
    within_y = (gram(y, y, request).sum() - n) / (n * (n - 1))
    return within_x + within_y - 2 * gram(x, y, request).mean()


def witness(x: Array, y: Array, request: Request) -> object:
    return gram(x, x, request).mean(0) - gram(y, x, request).mean(0)


def spectrum(x: Array, y: Array, request: Request) -> object:
    pooled = np.vstack([x, y])
    values = gram(pooled, pooled, request)
    means = values.mean(0)
    return np.linalg.eigvalsh(values - means - means[:, None] + means.mean())


def main() -> None:
    request = json.loads(sys.argv[1])
    x, y = (np.fromfile(request[name]).reshape(-1, request["columns"]) for name in "xy")
    job: Callable[[Array, Array, Request], object] = globals()[request["job"]]
    # Imports and one-time set-up are not counted.
    job(x[:64], y[:64], request)
    times: list[float] = []
    while sum(times) < request["seconds"]:
        start = time.perf_counter()
        job(x, y, request)
        times.append(time.perf_counter() - start)
    print(json.dumps({"times": times}))


if __name__ == "__main__":
    main()
