"""A function, or any model with `encode`, as what embeds texts or images."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Embed = Callable[[str | None, Any], Vectors | None]


class Encoder(Protocol):
    """As in sentence-transformers."""

    def encode(self, inputs: Any, /) -> Any: ...


Model = Callable[[Any], Any] | Encoder
Models = Model | Mapping[str, Model]


def _function(model: Any) -> Callable[[Any], Any]:
    # A string has an `encode` too.
    function = None if isinstance(model, str) else getattr(model, "encode", model)
    if function is None or not callable(function):
        raise TypeError(f"embed is {model!r}, but it must be a function or a model with encode")
    return lambda inputs: function(inputs)


def _opened(path: Any) -> Any:
    with importlib.import_module("PIL.Image").open(path) as image:
        return image.convert("RGB")


def _vectors(found: Any) -> Vectors:
    if hasattr(found, "detach"):
        found = found.detach().cpu().float().numpy()
    elif hasattr(found, "toarray"):
        found = found.toarray()
    try:
        values = np.asarray(found, np.float32)
    except (TypeError, ValueError):
        values = np.empty(0, np.float32)
    if values.ndim == 0 or values.size == 0:
        kind = type(found).__name__
        raise TypeError(
            f"embed returned a {kind}, but it must give a row of numbers for each input"
        )
    return np.ascontiguousarray(values.reshape(len(values), -1))


def embedding(models: Models) -> Embed:
    """`models` is one for all texts and images, or one for each named column."""
    each = models.items() if isinstance(models, Mapping) else [(None, models)]
    functions = {None if name is None else _key(name): _function(model) for name, model in each}

    def embed(column: str | None, inputs: Any) -> Vectors | None:
        function = functions.get(None) or functions.get(_key(column or "image"))
        if function is None:
            return None
        are_files = column is None and isinstance(inputs, list)
        return _vectors(function([_opened(path) for path in inputs] if are_files else inputs))

    return embed


def _key(name: object) -> str:
    return str(name).strip().lower()
