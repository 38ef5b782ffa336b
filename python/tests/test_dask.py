import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster

import mmdkit
from mmdkit import _dask


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def bits(result):
    return result.to_dict(), result.null_distribution.tobytes()


def draw(m, n):
    rng = np.random.default_rng(0)
    return rng.normal(size=(m, 4)), rng.normal(0.05, size=(n, 4))


@pytest.mark.parametrize(
    ("method", "spaces"), [(mmdkit.test, 2), (mmdkit.fuse, 1), (mmdkit.agg, 1), (mmdkit.mmd, 1)]
)
def test_the_bits_are_those_of_one_machine_and_the_data_is_sent_once(
    client, method, spaces, monkeypatch
):
    sent, send = [], _dask.Session.send
    monkeypatch.setattr(_dask.Session, "send", lambda *arguments: sent.append(send(*arguments)))
    x, y = draw(900, 700)
    assert bits(method(x, y, client=client)) == bits(method(x, y))
    assert len(sent) == spaces


@pytest.mark.parametrize("method", [mmdkit.test, mmdkit.fuse])
@pytest.mark.parametrize(("option", "scheme"), [("group", "groups"), ("time", "blocks")])
def test_groups_and_blocks_give_the_bits_of_one_machine(client, method, option, scheme):
    x, y = (
        {"key": first + np.sqrt(np.arange(len(rows))).astype(int), "a": rows[:, 0], "b": rows[:, 1]}
        for first, rows in zip([0, 100], draw(900, 700), strict=True)
    )
    there = method(x, y, client=client, **{option: "key"})
    assert there.to_dict()["resampling"]["scheme"] == scheme
    assert bits(there) == bits(method(x, y, **{option: "key"}))


@pytest.mark.parametrize("victims", [1, 2])
def test_killing_workers_in_mid_run_changes_nothing(client, victims, monkeypatch):
    client.wait_for_workers(2)
    doomed, wait = list(client.run(os.getpid).values())[:victims], _dask.Job.wait_for_one

    def wait_and_kill(job):
        wait(job)
        while doomed:
            os.kill(doomed.pop(), signal.SIGKILL)

    monkeypatch.setattr(_dask.Job, "wait_for_one", wait_and_kill)
    x, y = draw(5000, 4000)
    assert bits(mmdkit.fuse(x, y, client=client)) == bits(mmdkit.fuse(x, y))
    assert not doomed


def test_an_error_on_a_worker_is_raised(client, monkeypatch):
    start = _dask.Session.start
    monkeypatch.setattr(
        _dask.Session,
        "start",
        lambda session, key, tasks: start(session, key, [task[:9] for task in tasks]),
    )
    with pytest.raises(RuntimeError, match="cut short"):
        mmdkit.fuse(*draw(500, 500), client=client)
    with pytest.raises(ValueError, match="exact"):
        mmdkit.fuse(*draw(50, 50), client=client, exact=True)
