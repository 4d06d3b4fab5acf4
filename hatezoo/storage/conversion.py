"""From a Keras network to an ONNX graph."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np
import onnx
import onnx.inliner
import tensorflow as tf
import tf2onnx

from hatezoo.errors import HatezooError
from hatezoo.layers.onnx_export import FUNCTIONS, PLACEHOLDER, exporting
from hatezoo.scoring.runtimes import KerasNetwork, OnnxNetwork, Weights

OPSET = 17
OUTPUT = "outputs"

_SMALLEST_EXTERNAL = 1024  # Bytes. Below this, a second copy costs less than the bookkeeping.
_LARGE_VARIABLE = 500_000  # Numbers: an embedding matrix, or a transformer's kernel.


def to_onnx(
    forward: Callable[..., tf.Tensor],
    signature: Sequence[Any],
    variables: Mapping[str, keras.Variable] | None = None,
    self_contained: bool = True,
) -> onnx.ModelProto:
    """A graph of `forward`, with the signature's inputs and the output `OUTPUT`.

    tf2onnx holds many copies of every constant. So the large ones among the model's
    `variables` go through it as inputs, and get their values afterwards; or, unless the graph is
    to be `self_contained`, only their names, as external data.
    """
    named = {
        k: one for k, one in (variables or {}).items() if np.prod(one.shape) >= _LARGE_VARIABLE
    }
    large = list(named.values())
    specs = [tf.TensorSpec(one.shape, one.dtype, f"variable_{at}") for at, one in enumerate(large)]
    count, signature = len(signature), [*signature, *specs]

    def traced(*tensors: tf.Tensor) -> dict[str, tf.Tensor]:
        with keras.StatelessScope(list(zip(large, tensors[count:], strict=True))):
            return {OUTPUT: forward(*tensors[:count])}

    # Else tf2onnx copies the graph before each optimising pass, which is most of its time.
    os.environ.setdefault("TF2ONNX_CATCH_ERRORS", "false")
    function = tf.function(traced, autograph=False)
    with exporting():
        operations = function.get_concrete_function(*signature).graph.get_operations()
        states = [out for item in operations if item.type == PLACEHOLDER for out in item.outputs]
        model, _ = tf2onnx.convert.from_function(
            function,
            signature,
            OPSET,
            custom_op_handlers={PLACEHOLDER: (_fill_placeholder, [])},
            shape_override={tensor.name: tensor.shape.as_list() for tensor in states},
        )
    model.functions.extend(map(onnx.parser.parse_function, FUNCTIONS))
    model = onnx.inliner.inline_local_functions(model)
    # tf2onnx passes an operation that it does not know through as it is.
    if unknown := {node.op_type for node in model.graph.node if not onnx.defs.has(node.op_type)}:
        raise HatezooError(f"ONNX has no {', '.join(sorted(unknown))}. Build on other operations.")
    del model.graph.input[count:]
    _rename_inputs(model.graph, {spec.name: name for spec, name in zip(specs, named, strict=True)})
    for name, variable in named.items():
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(variable.dtype))
        constant = model.graph.initializer.add(name=name, dims=variable.shape, data_type=kind)
        if self_contained:
            constant.raw_data = variable.numpy().tobytes()
        else:
            constant.data_location = onnx.TensorProto.EXTERNAL
            constant.external_data.add(key="location", value=name)
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_param = "batch"
    return model


def convert(network: KerasNetwork, graph: onnx.ModelProto | None = None) -> OnnxNetwork:
    """The network with its present weights, in ONNX. It is traced unless a `graph` is given."""
    if graph is None:
        graph = to_onnx(network.forward, network.signature, network.variables, self_contained=False)
    weights = network.weights
    external = leave_out(graph, weights)
    return OnnxNetwork(graph.SerializeToString(), weights, external)


def leave_out(model: onnx.ModelProto, weights: Weights) -> list[str]:
    """Take out of the graph the constants that repeat one of `weights`, and return those names."""
    renamed: dict[str, str] = {}
    for constant in model.graph.initializer:
        if constant.external_data:
            renamed[constant.name] = constant.name
            continue
        values = onnx.numpy_helper.to_array(constant)
        if values.nbytes < _SMALLEST_EXTERNAL:
            continue
        for name, weight in weights.items():
            is_free = name not in renamed.values() and weight.dtype == values.dtype
            if is_free and np.array_equal(weight, values):
                renamed[constant.name] = constant.name = name
                onnx.external_data_helper.set_external_data(constant, location=name)
                constant.ClearField("raw_data")
                break
    _rename_inputs(model.graph, renamed)
    return list(renamed.values())


def _rename_inputs(graph: onnx.GraphProto, renamed: dict[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rename_inputs(attribute.g, renamed)


def _fill_placeholder(_graph: Any, node: Any, *_: Any) -> None:
    node.type, attributes = json.loads(node.get_attr_str("token"))
    node.attr.clear()
    for name, value in attributes.items():
        node.set_attr(name, value)
