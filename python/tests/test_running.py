import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest

import mmdkit


@pytest.mark.parametrize(
    "method", [mmdkit.fuse, mmdkit.xmmd, lambda x, y: mmdkit.test(x, y, complete=True)]
)
def test_ctrl_c_stops_a_run_of_many_minutes(method, samples):
    x, y = np.random.default_rng(0).normal(size=(2, 450_000, 2))
    # A shell's background job starts with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread can run only if the GIL is released.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        method(x, y)
    assert 0 < method(*samples).pvalue <= 1


@pytest.mark.parametrize("wanted", [True, None])
def test_progress_is_shown_on_request_and_erased(wanted, capsys, monkeypatch):
    monkeypatch.setattr("mmdkit._progress.QUIET", 0)
    mmdkit.fuse(*np.random.default_rng(0).normal(size=(2, 3000, 2)), threads=1, progress=wanted)
    shown = capsys.readouterr().err
    assert ("Testing:" in shown and shown.endswith(" \r")) if wanted else not shown


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_processes_give_the_same_result(samples):
    expected = tuple(mmdkit.test(*samples))
    assert tuple(mmdkit.test(*samples, threads=3)) == tuple(mmdkit.test(*samples)) == expected
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert tuple(pool.apply_async(mmdkit.test, samples).get(60)) == expected


def test_only_numpy_is_imported():
    others = "{'pandas', 'polars', 'pyarrow', 'sklearn', 'scipy', 'dask', 'distributed'}"
    code = (
        f"import sys, mmdkit; mmdkit.test([1, 2], [3, 4]); assert not {others} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
