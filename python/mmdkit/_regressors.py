"""Any object with `fit` and `predict` as the regressor of xssMMD."""

import copy
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
FitPredict = Callable[[Floats, Floats, Floats, int], Floats]


class Regressor(Protocol):
    """As in scikit-learn."""

    def fit(self, X: Any, y: Any, /) -> Any: ...

    def predict(self, X: Any, /) -> Any: ...


def _fresh(model: Any, seed: int) -> Any:
    """An unfitted copy, in which any `random_state` that was left open is fixed by the seed."""
    clone = getattr(model, "__sklearn_clone__", None)
    model = clone() if clone else copy.deepcopy(model)
    if hasattr(model, "get_params") and hasattr(model, "set_params"):
        states = {
            name: value
            for name, value in model.get_params().items()
            if name.rpartition("__")[2] == "random_state"
        }
        model.set_params(**{name: seed % 2**31 for name, value in states.items() if value is None})
    return model


def fit_predict(model: Regressor) -> FitPredict:
    """The caller's model is never fitted itself."""
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise TypeError(
            f"regressor is {model!r}, but it must be a name, or an instance with fit and predict"
        )

    def run(training: Floats, targets: Floats, queries: Floats, seed: int) -> Floats:
        own = _fresh(model, seed)
        own.fit(training, targets)
        return np.array(own.predict(queries), np.float64).ravel()

    return run
