import datetime as dt
import json
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mmdkit


@pytest.fixture
def orders(root):
    return [root / "examples" / f"orders-{month}.csv" for month in ("march", "may")]


def test_python_and_the_command_agree_and_share_a_state(orders, mmd, tmp_path):
    command = [mmd, "monitor", *orders, "--every", "1d", "--json"]
    expected = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for read in (pd.read_csv, pl.read_csv):
        monitor = mmdkit.Monitor(read(orders[0]), every=dt.timedelta(days=1))
        checks = monitor.update(read(orders[1])) + monitor.flush()
        assert monitor.to_dict()["alarms"] == expected["alarms"]
    first = next(check for check in checks if check.alarm)
    assert (len(checks), first.label, first.features[0].name) == (30, "2026-05-08", "rating")
    monitor.save(tmp_path / "state")
    command = [mmd, "monitor", "--state", tmp_path / "state", "--json"]
    stored = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert stored["alarms"] == mmdkit.Monitor.load(tmp_path / "state").to_dict()["alarms"]
    assert stored["alarms"] == expected["alarms"]


def test_single_rows_in_any_form_give_the_checks_of_a_whole_table():
    rng = np.random.default_rng(0)
    reference, rows = rng.normal(size=(300, 3)), rng.normal(1, size=(40, 3))
    frame = pd.DataFrame(reference, columns=list("abc"))
    expected = mmdkit.Monitor(frame, 100, every=2).update(rows)
    assert [check.rows for check in expected] == list(range(2, 41, 2))
    assert any(check.alarm and check.features for check in expected)
    forms = [np.array, list, lambda row: row[None], lambda row: pd.Series(row, list("abc"))]
    for form in [*forms, lambda row: dict(zip("abc", row, strict=True))]:
        monitor = mmdkit.Monitor(frame, 100, every=2)
        assert [check for row in rows for check in monitor.update(form(row))] == expected


def test_a_finding_fails_a_check_without_an_alarm(orders):
    reference, may = map(pd.read_csv, orders)
    [check] = mmdkit.Monitor(reference).update(may[:100].assign(extra=1))
    assert check.failed and not check.alarm
    assert [(one["kind"], one["column"]) for one in check.findings] == [("new column", "extra")]


def test_codes_that_a_file_of_text_holds_as_digits_may_come_as_strings(tmp_path):
    rng = np.random.default_rng(0)
    reference, batch = (pd.DataFrame({"zip": rng.choice(["01234", "98765"], 300)}) for _ in "ab")
    reference.to_csv(tmp_path / "reference.csv", index=False)
    batch.to_csv(tmp_path / "batch.csv", index=False)
    for first, second in [(tmp_path / "reference.csv", batch), (reference, tmp_path / "batch.csv")]:
        assert not mmdkit.Monitor(first).update(second)[0].failed


def test_an_embedding_is_used_and_must_be_given_again(tmp_path):
    def table(count, start):
        return {"note": [f"this is note number {start + k} of many more" for k in range(count)]}

    def embed(texts):
        numbers = [int(text.split()[4]) for text in texts]
        rows = [np.random.default_rng(number).normal(size=8) for number in numbers]
        return np.array(rows) + 0.5 * (np.array(numbers)[:, None] >= 5000)

    monitor = mmdkit.Monitor(table(500, 1000), embed=embed, independent=True)
    monitor.save(tmp_path / "state")
    with pytest.raises(ValueError, match="started with embed="):
        mmdkit.Monitor.load(tmp_path / "state")
    with pytest.raises(ZeroDivisionError):
        mmdkit.Monitor.load(tmp_path / "state", embed=lambda texts: 1 / 0)
    [check] = mmdkit.Monitor.load(tmp_path / "state", embed=embed).update(table(100, 5000))
    assert [one.name for one in check.features] == ["note"]


def test_errors_name_their_cause(samples, tmp_path):
    with pytest.raises(ValueError, match="run_length= is 1"):
        mmdkit.Monitor(samples[0], run_length=1)
    with pytest.raises(ValueError, match="every=: "):
        mmdkit.Monitor(samples[0], every="often")
    with pytest.raises(TypeError, match="no argument 'method'"):
        mmdkit.Monitor(samples[0], method="fuse")
    with pytest.raises(FileNotFoundError):
        mmdkit.Monitor.load(tmp_path / "none")
