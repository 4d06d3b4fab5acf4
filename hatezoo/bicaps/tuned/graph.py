"""The network of `model.py`, written as an ONNX graph for scoring.

It computes the same numbers as a graph traced from Keras, with a quarter of the nodes. Both
directions are one LSTM node, and routing never forms each step's predictions.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from hatezoo.bicaps.tuned.recipe import TunedConfig

Weights = Mapping[str, np.ndarray]

_OPSET, _IR_VERSION = 17, 8
_SQUASH_EPSILON = np.float32(1e-7)


class _Graph:
    """Collects nodes. Calling it adds one, and returns the name of its output."""

    def __init__(self) -> None:
        self.proto = onnx.GraphProto(name="bicaps_tuned")

    def __call__(self, operation: str, *inputs: Any, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        name = f"{operation}_{len(self.proto.node)}"
        self.proto.node.append(helper.make_node(operation, names, [name], name, **attributes))
        return name

    def _constant(self, values: Any) -> str:
        name = f"constant_{len(self.proto.initializer)}"
        self.proto.initializer.append(numpy_helper.from_array(np.asarray(values), name))
        return name


def build_graph(cfg: TunedConfig, weights: Weights) -> onnx.ModelProto:
    """A self-contained graph from `pieces`, padded at the end with zeros, to `outputs`."""
    op = _Graph()
    states = _bilstm(op, weights)
    capsules = _capsules(op, states, cfg, weights["capsules/kernel"])
    peaks = op("Relu", op("ReduceMax", states, axes=[1], keepdims=0))
    pooled = op("Concat", _attention(op, capsules, weights), peaks, axis=1)

    def dense(layer: str) -> str:
        return op("Gemm", pooled, weights[f"{layer}/kernel"], weights[f"{layer}/bias"])

    outputs = [op("Sigmoid" if cfg.multi_label else "Softmax", dense("probability"))]
    if cfg.num_attributes:
        outputs.append(op("Sigmoid", dense("attributes")))

    graph, describe = op.proto, helper.make_tensor_value_info
    graph.node.append(helper.make_node("Concat", outputs, ["outputs"], axis=1))
    graph.input.append(describe("pieces", TensorProto.INT32, ["batch", "steps"]))
    columns = cfg.num_classes + cfg.num_attributes
    graph.output.append(describe("outputs", TensorProto.FLOAT, ["batch", columns]))
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)


def _bilstm(op: _Graph, weights: Weights) -> str:
    """Both directions' states, of shape `(batch, steps, 2 * units)`. Padding leaves zeros."""

    def stacked(name: str) -> np.ndarray:
        # Keras orders the gates input, forget, cell, output; ONNX input, output, forget, cell.
        gates = [np.split(weights[f"lstm_{way}/{name}"].T, 4) for way in ("fwd", "bwd")]
        return np.stack([np.concatenate([i, o, f, c]) for i, f, c, o in gates])

    kernel, recurrent, bias = map(stacked, ("kernel", "recurrent_kernel", "bias"))
    units = recurrent.shape[-1]
    words = op("Gather", weights["embedding/embeddings"], op("Transpose", "pieces"))
    lengths = op("ReduceSum", op("Sign", "pieces"), [1], keepdims=0)
    biases = np.hstack([bias, np.zeros_like(bias)])
    inputs = (words, kernel, recurrent, biases, lengths)
    states = op("LSTM", *inputs, hidden_size=units, direction="bidirectional")
    return op("Reshape", op("Transpose", states, perm=[2, 0, 1, 3]), [0, 0, 2 * units])


def _capsules(op: _Graph, states: str, cfg: TunedConfig, kernel: np.ndarray) -> str:
    """`CapsuleLayer`, giving the shape `(num_capsules, batch, capsule_dim)`.

    Predictions are linear in the states. So the states are summed first and multiplied by the
    kernel once a post, instead of once a step.
    """
    kernel = kernel.reshape(-1, cfg.num_capsules, cfg.capsule_dim).transpose(1, 0, 2)
    total = op("ReduceSum", states, [1], keepdims=0)
    capsules = _squash(op, op("MatMul", total, kernel / cfg.num_capsules))
    summed = None
    for _ in range(cfg.routings - 1):
        # Agreements add up over the iterations, so each step agrees with the capsules' sum.
        summed = op("Add", summed, capsules) if summed else capsules
        queries = op("Transpose", op("MatMul", summed, kernel.transpose(0, 2, 1)), perm=[1, 0, 2])
        couplings = op("Softmax", op("MatMul", states, _transposed(op, queries)))
        mixed = op("MatMul", _transposed(op, couplings), states)
        capsules = _squash(op, op("MatMul", op("Transpose", mixed, perm=[1, 0, 2]), kernel))
    return capsules


def _transposed(op: _Graph, matrices: str) -> str:
    """ONNX Runtime folds this into the product that follows."""
    return op("Transpose", matrices, perm=[0, 2, 1])


def _squash(op: _Graph, capsules: str) -> str:
    squared = op("ReduceSumSquare", capsules, axes=[2])
    length = op("Sqrt", op("Add", squared, _SQUASH_EPSILON))
    divisor = op("Mul", op("Add", squared, np.float32(1)), length)
    return op("Mul", capsules, op("Div", squared, divisor))


def _attention(op: _Graph, capsules: str, weights: Weights) -> str:
    """`AttentionLayer` over the first axis."""
    scores = op("MatMul", capsules, weights["attention/kernel"])
    scores = op("Tanh", op("Add", scores, weights["attention/bias"][:, None]))
    return op("ReduceSum", op("Mul", capsules, op("Softmax", scores, axis=0)), [0], keepdims=0)
