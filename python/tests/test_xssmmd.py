import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mmdkit


@pytest.fixture
def files(root):
    return [root / f"examples/assays-{month}.csv" for month in ("may", "june")]


@pytest.fixture
def parts(files):
    parts = []
    for path in files:
        table = pd.read_csv(path)
        table = table.iloc[np.argsort(table.assay.isna().to_numpy(), kind="stable")]
        parts += [table[["assay"]].dropna(), table.drop(columns="assay")]
    return parts


@pytest.mark.parametrize("regressor", ["knn", "forest", "kernel", "ridge"])
def test_it_gives_the_bits_of_the_command(mmd, files, parts, regressor):
    options = ["--responses", "assay", "--regressor", regressor, "--json"]
    expected = json.loads(subprocess.check_output([mmd, "test", *files, *options]))
    found = mmdkit.xssmmd(*parts, regressor=regressor).to_dict()
    assert all(found[key] == expected[key] for key in ("statistic", "p_value", "unlabelled"))


def test_two_tables_and_the_published_forms(files, parts):
    tables = [pd.read_csv(path) for path in files]
    for paper in [False, True]:
        found = mmdkit.xssmmd(*tables, responses="assay", paper=paper)
        assert tuple(found) == tuple(mmdkit.xssmmd(*parts, paper=paper))
        assert found.to_dict()["permutations"] == (0 if paper else 2000)
    assert mmdkit.xmmd(parts[0], parts[2], paper=True).to_dict()["permutations"] == 0
    for samples, responses in [(tables, None), (parts, "assay"), (parts[:3], None)]:
        with pytest.raises(TypeError, match="two tables and responses"):
            mmdkit.xssmmd(*samples, responses=responses)


def test_any_estimator_serves_and_is_left_unfitted(parts):
    forest = RandomForestRegressor(10)
    for model in [forest, make_pipeline(StandardScaler(), KNeighborsRegressor())]:
        result = mmdkit.xssmmd(*parts, regressor=model)
        assert result.reject and result.to_dict()["variance_ratio"] < 0.5
        assert tuple(result) == tuple(mmdkit.xssmmd(*parts, regressor=model))
    assert not hasattr(forest, "estimators_") and forest.random_state is None


def test_faults_of_a_model_are_raised(parts):
    class Model:
        def __init__(self, predict):
            self.predict = predict

        def fit(self, rows, targets):
            pass

    for model, error, message in [
        (Model(lambda rows: 1 / 0), ZeroDivisionError, "division"),
        (Model(lambda rows: [0.0]), ValueError, "regressor"),
        (Model(lambda rows: np.full(len(rows), np.nan)), ValueError, "regressor"),
        (KNeighborsRegressor, TypeError, "an instance"),
        ("svm", ValueError, "knn, forest"),
    ]:
        with pytest.raises(error, match=message):
            mmdkit.xssmmd(*parts, regressor=model)
    with pytest.raises(ValueError, match="covariates"):
        mmdkit.xssmmd(parts[0], parts[1][:10], *parts[2:])


def test_a_model_may_run_a_test_itself(parts, samples):
    class Nested(KNeighborsRegressor):
        def fit(self, rows, targets):
            mmdkit.mmd(*samples)
            return super().fit(rows, targets)

    assert mmdkit.xssmmd(*parts, regressor=Nested()).reject


def test_responses_are_matched_by_name_with_their_lists_spread_out():
    x, y = np.random.default_rng(0).normal(size=(2, 40, 3))
    first, second = {"e": list(x[:, :2]), "k": x[:, 2]}, {"K": y[:, 2], "e": list(y[:, :2])}
    assert tuple(mmdkit.xssmmd(first, x, second, y)) == tuple(mmdkit.xssmmd(x, x, y, y))
