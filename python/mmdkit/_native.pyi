from collections.abc import Callable, Sequence
from os import PathLike
from typing import final

import numpy as np
from numpy.typing import NDArray

from ._columns import Array, Block
from ._dask import Session
from ._regressors import FitPredict
from ._run import Settings

__version__: str

@final
class Found:
    def core(self) -> tuple[float, float, bool, NDArray[np.float64]]: ...
    def json(self) -> str: ...
    def summary(self) -> str: ...
    def html(self) -> str: ...

@final
class Share:
    def __new__(cls, data: bytes) -> Share: ...
    def run(self, task: NDArray[np.uint64]) -> NDArray[np.uint64]: ...

def add(results: Sequence[NDArray[np.uint64]]) -> NDArray[np.uint64]: ...
def save(page: str, path: str | PathLike[str]) -> None: ...
def two_sample(
    method: str,
    samples: Sequence[Array | list[Block]],
    settings: Settings,
    show: Callable[[int, int], None],
    cluster: tuple[Session, int] | None,
) -> Found: ...
def semi_supervised(
    arrays: Sequence[Array],
    names: Sequence[list[str]],
    regressor: str,
    function: FitPredict | None,
    settings: Settings,
    show: Callable[[int, int], None],
) -> Found: ...
