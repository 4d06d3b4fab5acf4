"""A network's weights under names that are the same in every process, and as `.npy` files."""

import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hatezoo.errors import HatezooError

if TYPE_CHECKING:
    import keras

Weights = dict[str, np.ndarray]


def get_weights(model: "keras.Model") -> Weights:
    """A copy of each weight, named `layer/weight`."""
    return {name: np.array(variable.numpy()) for name, variable in _variables(model).items()}


def set_weights(model: "keras.Model", weights: Mapping[str, np.ndarray]) -> None:
    """Assign what `get_weights` returned for a network of the same config."""
    variables = _variables(model)
    wanted = {(name, tuple(variable.shape)) for name, variable in variables.items()}
    if mismatches := wanted ^ {(name, values.shape) for name, values in weights.items()}:
        raise HatezooError(f"The weight {min(mismatches)[0]} does not fit the network's config.")
    for name, variable in variables.items():
        variable.assign(weights[name])


def to_npy(values: np.ndarray) -> bytes:
    """The content of a `.npy` file, in row-major order."""
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(values, order="C"), allow_pickle=False)
    return buffer.getvalue()


def from_npy(content: bytes) -> np.ndarray:
    """An array that views `content`. Unlike `np.load`, it never allocates what a header claims."""
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    shape, column_major, dtype = np.lib.format.read_array_header_1_0(buffer)
    if column_major or dtype.kind not in "fiub":
        raise ValueError("a weight is not a plain array of numbers")
    return np.frombuffer(content, dtype, offset=buffer.tell()).reshape(shape)


def _variables(model: "keras.Model") -> dict[str, Any]:
    layers = [layer for layer in model.layers if layer.weights]
    return {
        f"{layer_name}/{name}": variable
        for layer_name, layer in _by_stable_name(layers).items()
        for name, variable in _by_stable_name(layer.weights).items()
    }


def _by_stable_name(items: Sequence[Any]) -> dict[str, Any]:
    """Keras numbers unnamed layers across the whole process; count within `items` instead."""
    seen: Counter[str] = Counter()
    named = {}
    for item in sorted(items, key=lambda item: _stem_and_number(item)[1]):
        stem, _ = _stem_and_number(item)
        seen[stem] += 1
        named[stem if seen[stem] == 1 else f"{stem}.{seen[stem]}"] = item
    return named


def _stem_and_number(item: Any) -> tuple[str, int]:
    match = re.fullmatch(r"(.+)_(\d+)", item.name)
    if match and match[1].replace("_", "") == type(item).__name__.lower().replace("_", ""):
        return match[1], int(match[2])
    return item.name, 0
