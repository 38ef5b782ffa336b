from collections.abc import Callable, Sequence
from os import PathLike
from typing import TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._dask import Session
from ._embedding import Embed
from ._options import Settings
from ._regressors import FitPredict
from ._samples import Data

__version__: str

@final
class Found:
    def core(self) -> tuple[float, float, bool, NDArray[np.float64]]: ...
    def json(self) -> str: ...
    def summary(self) -> str: ...
    def html(self) -> str: ...

#: A check's number, rows, label and evidence, and any alarm and findings as JSON.
_Checked: TypeAlias = tuple[int, int, str, float, str | None]

@final
class Watch:
    def __new__(
        cls,
        reference: Data,
        settings: Settings,
        schedule: tuple[str | None, float],
        embed: Embed | None,
        show: Callable[[int, int], None],
    ) -> Watch: ...
    @staticmethod
    def load(
        path: str, settings: Settings, embed: Embed | None, show: Callable[[int, int], None]
    ) -> Watch: ...
    def update(self, rows: Data) -> list[_Checked]: ...
    def flush(self) -> _Checked | None: ...
    def save(self, path: str) -> None: ...
    def width(self) -> int: ...
    def json(self) -> str: ...
    def summary(self) -> str: ...
    def html(self) -> str: ...

@final
class Share:
    def __new__(cls, data: bytes) -> Share: ...
    def run(self, task: NDArray[np.uint64]) -> NDArray[np.uint64]: ...

def add(results: Sequence[NDArray[np.uint64]]) -> NDArray[np.uint64]: ...
def save(page: str, path: str | PathLike[str]) -> None: ...
def wanted(names: Sequence[str], settings: Settings) -> list[bool]: ...
def test(
    samples: Sequence[Data],
    covariates: Sequence[Data] | None,
    settings: Settings,
    show: Callable[[int, int], None],
    regressor: tuple[str, FitPredict] | None,
    embed: Embed | None,
    cluster: tuple[Session, int] | None,
) -> Found: ...
