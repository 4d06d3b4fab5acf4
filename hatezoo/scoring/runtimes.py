"""The two ways to run a trained network, ONNX Runtime and Keras, and the weights that they share.

A weight has the same name in every process.
"""

import ctypes
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.parallel import thread_limit
from hatezoo.recipe import Config, Inputs, Recipe
from hatezoo.trainer import require_tensorflow_backend

if TYPE_CHECKING:
    import keras
    import onnxruntime

Weights = dict[str, np.ndarray]

_MOST_BYTES_TO_COPY = 50_000_000


class OnnxNetwork:
    """A frozen network: an ONNX graph, and the weights that it was made from.

    Args:
        graph: The serialised graph.
        weights: All of the Keras model's weights.
        external: Those that the graph leaves out. It calls them by the same names.

    Attributes:
        threads: How many the network may use, if set before its first call. 0 is one a core.
    """

    def __init__(self, graph: bytes, weights: Weights, external: list[str]) -> None:
        self.graph = graph
        self.weights = weights
        self.external = external
        self.threads = 0

    def __call__(self, inputs: Inputs) -> np.ndarray:
        feed = {spec.name: inputs[spec.name] for spec in self._session.get_inputs()}
        return self._session.run(None, feed)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.graph, self.weights, self.external)

    def for_two_callers(self) -> "OnnxNetwork":
        """The network for two threads that call at once.

        On two cores they are quickest with one each. That takes a second session, and so a second
        copy of the weights, which a transformer goes without.
        """
        has_two_cores = not self.threads and (thread_limit() or os.cpu_count()) == 2
        is_small = sum(one.nbytes for one in self.weights.values()) <= _MOST_BYTES_TO_COPY
        return self._on_one_core if has_two_cores and is_small else self

    @cached_property
    def _on_one_core(self) -> "OnnxNetwork":
        network = OnnxNetwork(self.graph, self.weights, self.external)
        network.threads = 1
        return network

    @cached_property
    def _session(self) -> "onnxruntime.InferenceSession":
        # Its official builds report usage over the network unless told otherwise before they start.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.intra_op_num_threads = self.threads or thread_limit()
        # Idle threads would otherwise spin while Python prepares the next batch.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A graph can name files to read weights from. There are none in this "folder".
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        options.add_session_config_entry("session.load_model_format", "ONNX")  # As was checked.
        arrays = [onnxruntime.OrtValue.ortvalue_from_numpy(self.weights[n]) for n in self.external]
        if arrays:
            options.add_external_initializers(self.external, arrays)
        for name, array in zip(self.external, arrays, strict=True):
            options.add_initializer(name, array)  # Else the session would copy it.
        _STARTED.add(self)
        session = onnxruntime.InferenceSession(
            self.graph, options, providers=["CPUExecutionProvider"], enable_fallback=False
        )
        session.shared_weights = arrays  # They must last as long as it does.
        return session


_STARTED: WeakSet[OnnxNetwork] = WeakSet()


def _abandon_sessions() -> None:
    """After a fork, make each network start a session of its own.

    A child has none of its parent's threads. Freeing an inherited session would wait for them
    forever, so it gets a reference that is never dropped, even at exit.
    """
    for network in _STARTED:
        if session := vars(network).pop("_session", None):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(after_in_child=_abandon_sessions)


@contextmanager
def float32_layers() -> Iterator[None]:
    """Layers made in this block compute in float32, whatever Keras's global policy is.

    Under mixed precision a network would give other scores than its saved file, and a graph that
    ONNX Runtime cannot run.
    """
    if "keras" not in sys.modules:  # Then no policy has been set.
        yield
        return
    import keras

    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(policy)


class KerasNetwork:
    """A live Keras model, traced once for every batch size. Changes to its weights take effect."""

    def __init__(self, model: "keras.Model") -> None:
        require_tensorflow_backend()
        self.model = model

    @classmethod
    def build(cls, recipe: Recipe, config: Config, weights: Weights) -> "KerasNetwork":
        """The recipe's network, holding `weights`."""
        with float32_layers():
            model = recipe.build_model(config)
        set_weights(model, weights)
        return cls(model)

    @property
    def weights(self) -> Weights:
        """The weights as they are now."""
        return get_weights(self.model)

    @property
    def variables(self) -> dict[str, Any]:
        """The live variables, named as in `weights`."""
        return _variables(self.model)

    @property
    def signature(self) -> list[Any]:
        """A named `tf.TensorSpec` for each argument of `forward`."""
        import tensorflow as tf

        return [tf.TensorSpec(item.shape, item.dtype, item.name) for item in self.model.inputs]

    def forward(self, *tensors: Any) -> Any:
        """The model's outputs, without dropout."""
        named = {item.name: x for item, x in zip(self.model.inputs, tensors, strict=True)}
        return self.model(self.arrange(named), training=False)

    def arrange(self, inputs: Mapping[str, Any]) -> Any:
        """Named inputs in the list, dict or single tensor that the model takes."""
        import keras

        return keras.tree.map_structure(lambda item: inputs[item.name], self.model.input)

    def __call__(self, inputs: Inputs) -> np.ndarray:
        return self._traced(*(inputs[item.name] for item in self.model.inputs)).numpy()

    @cached_property
    def _traced(self) -> Callable[..., Any]:
        import tensorflow as tf

        return tf.function(self.forward, input_signature=self.signature, autograph=False)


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
