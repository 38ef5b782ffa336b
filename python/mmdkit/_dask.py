"""Hands the engine's tasks to Dask, which schedules them, moves their data and reruns lost ones."""

import importlib
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

Words = NDArray[np.uint64]

#: The results that one task adds up.
FAN_IN = 8


def _aligned(words: Words) -> Words:
    """An array that came over the network may start at any byte."""
    return np.require(words, requirements=["C", "A"])


def _share(data: bytes) -> _native.Share:
    return _native.Share(data)


def _count(share: _native.Share, task: Words) -> Words:
    return share.run(_aligned(task))


def _add(*results: Words) -> Words:
    return _native.add([_aligned(result) for result in results])


class Job:
    """One pass over the pairs. The workers add up its results, so only their sum comes back."""

    def __init__(self, client: Any, share: Any, tasks: list[Words]) -> None:
        as_completed = importlib.import_module("distributed").as_completed
        level = leaves = client.map(_count, [share] * len(tasks), tasks, pure=False)
        self.finished = as_completed(level, loop=client.loop, raise_errors=False)
        while len(level) > 1:
            parts = [level[k : k + FAN_IN] for k in range(0, len(level), FAN_IN)]
            level = [client.submit(_add, *part, pure=False) for part in parts]
        self.futures = [*leaves, level[0]]

    def wait_for_one(self) -> None:
        future = next(self.finished)
        if future.status in ("error", "cancelled"):
            future.result()

    def total(self) -> Words:
        total: Words = _aligned(self.futures[-1].result())
        self.cancel()
        return total

    def cancel(self) -> None:
        for future in self.futures:
            future.release()
        self.futures = []


class Session:
    """What one test keeps on the cluster."""

    def __init__(self, client: Any) -> None:
        if not hasattr(client, "nthreads") or getattr(client, "asynchronous", False):
            raise TypeError(
                f"client is {client!r}, but it must be a synchronous distributed.Client"
            )
        if client.status != "running":
            raise ValueError(f"the client is {client.status}, but it must be running")
        self.client = client
        self.cores = max(sum(client.nthreads().values()), 1)
        self.shares: dict[int, Any] = {}
        self.jobs: list[Job] = []

    def __contains__(self, key: int) -> bool:
        return key in self.shares

    def send(self, key: int, data: bytes) -> None:
        # Scattered data would die with its workers. As a task, the scheduler keeps it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            self.shares[key] = self.client.submit(_share, data, pure=False)

    def start(self, key: int, tasks: list[Words]) -> Job:
        self.jobs.append(Job(self.client, self.shares[key], tasks))
        return self.jobs[-1]

    def close(self) -> None:
        """Frees the cluster, even of tasks that have not run."""
        for job in self.jobs:
            job.cancel()
        for share in self.shares.values():
            share.release()
