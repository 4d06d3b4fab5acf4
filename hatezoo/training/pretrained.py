"""The trained model that adaptation starts from, and the edits that give its graph a new head.

They make the network of `adapted/model.py` in ONNX, without TensorFlow.
"""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper
from scipy.special import expit, softmax

from hatezoo.adapted.recipe import RECIPE as ADAPTED
from hatezoo.adapted.recipe import AdaptedConfig
from hatezoo.bicaps.tuned.recipe import RECIPE as TUNED
from hatezoo.errors import HatezooError
from hatezoo.scoring.runtimes import OnnxNetwork, Weights
from hatezoo.storage.saved import as_onnx, load_scorer


class Pretrained:
    """A preset or a saved tuned BiCapsHate.

    Attributes:
        names: Its harmful classes, then its attributes.
        kernel: From the pooled vector to a logit for each of `names`, with `bias`. A class's logit
            is its log-odds against the benign class.
        num_harmful: How many of `names` are classes.
    """

    def __init__(self, source: Any) -> None:
        if not isinstance(source, str | os.PathLike):
            raise HatezooError(
                "pretrained must be a preset's name or the path of a saved model, "
                f"not a {type(source).__name__}."
            )
        self.scorer = scorer = load_scorer(source)
        if scorer.recipe is ADAPTED:
            raise HatezooError(
                f"{source} was itself trained from another model. Start from that one, "
                "with the old and the new posts together."
            )
        if scorer.recipe is not TUNED:
            raise HatezooError(
                f"{source} is a {scorer.recipe.name} model. Training can start only from a preset "
                f"or a saved {TUNED.name} model."
            )
        scorer.require_benign(f"Training from {source}")
        self.encoder = encoder_of(as_onnx(scorer))
        self.weights = scorer.network.weights

        layers = [self._dense("probability")]
        harmful = [at for at in range(len(scorer.classes)) if at != scorer.benign]
        if scorer.benign is not None:
            layers = [layers[0][:, harmful] - layers[0][:, [scorer.benign]]]
        if scorer.attributes:
            layers.append(self._dense("attributes"))
        self.kernel, (self.bias,) = np.vsplit(np.hstack(layers), [-1])
        self.names = [*(scorer.classes[at] for at in harmful), *scorer.attributes]
        self.num_harmful = len(harmful)

    def pool(self, windows: list[str]) -> np.ndarray:
        """The pooled vector of each cleaned window."""
        pooled = np.empty((len(windows), len(self.kernel)))
        for rows, vectors in replace(self.scorer, network=self.encoder).run(enumerate(windows)):
            pooled[rows] = vectors
        return pooled

    def outputs(self, pooled: np.ndarray) -> np.ndarray:
        """The unchanged model's outputs for these pooled vectors."""
        logits = pooled @ self.weights["probability/kernel"] + self.weights["probability/bias"]
        classes = expit(logits) if self.scorer.multi_label else softmax(logits, axis=1)
        attributes = expit(pooled @ self.kernel + self.bias)[:, self.num_harmful :]
        return np.hstack([classes, attributes])

    def _dense(self, layer: str) -> np.ndarray:
        """A layer's kernel, with its bias as a last row."""
        parts = [self.weights[f"{layer}/kernel"], self.weights[f"{layer}/bias"]]
        return np.vstack(parts, dtype=np.float64)


def encoder_of(network: OnnxNetwork) -> OnnxNetwork:
    """A tuned BiCapsHate up to the pooled vector that its output layers read."""
    model = onnx.load_from_string(network.graph)
    source = {name: node for node in model.graph.node for name in node.output}
    node = source[model.graph.output[0].name]
    while node.op_type not in ("MatMul", "Gemm"):  # Back to the classes' dense layer.
        node = next(source[name] for name in node.input if name in source)
    pooled = _matrix(node.input[0], TensorProto.FLOAT, "pooled_width")
    model.graph.value_info.append(pooled)
    inputs = [item.name for item in model.graph.input]
    encoder = onnx.utils.Extractor(model).extract_model(inputs, [pooled.name])

    constants = {constant.name for constant in encoder.graph.initializer}
    external = [name for name in network.external if name in constants]
    weights = {
        name: values
        for name, values in network.weights.items()
        if not name.startswith(("probability/", "attributes/"))
    }
    return OnnxNetwork(encoder.SerializeToString(), weights, external)


def with_head(encoder: OnnxNetwork, config: AdaptedConfig, head: Weights) -> OnnxNetwork:
    """The encoder, followed by output layers that have the weights `head`."""
    model = onnx.load_from_string(encoder.graph)
    graph = model.graph
    pooled = graph.output.pop().name

    def add(operation: str, *inputs: str, **settings: Any) -> str:
        name = f"head/{operation}_{len(graph.node)}"
        graph.node.append(helper.make_node(operation, inputs, [name], name, **settings))
        return name

    def integers(*values: int) -> str:
        return add("Constant", value_ints=values)

    rows = add("Gather", "tfidf/kernel", "terms")
    parts = add("Mul", rows, add("Unsqueeze", "values", integers(2)))
    from_terms = add("Add", add("ReduceSum", parts, integers(1), keepdims=0), "tfidf/bias")
    logits = add("Add", from_terms, add("MatMul", pooled, "logits/kernel"))
    floors = add("Gemm", pooled, "floors/kernel", "floors/bias")
    floors = add("Reshape", floors, integers(0, config.num_classes, config.num_pretrained_logits))
    logits = add("Max", logits, add("ReduceMax", floors, axes=[2], keepdims=0))
    outputs = [add("Sigmoid" if config.multi_label else "Softmax", logits)]
    if config.num_attributes:
        outputs.append(add("Sigmoid", add("Gemm", pooled, "attributes/kernel", "attributes/bias")))
    graph.node.append(helper.make_node("Concat", outputs, ["outputs"], axis=1))

    graph.input.append(_matrix("terms", TensorProto.INT32, "terms_width"))
    graph.input.append(_matrix("values", TensorProto.FLOAT, "terms_width"))
    columns = config.num_classes + config.num_attributes
    graph.output.append(_matrix("outputs", TensorProto.FLOAT, columns))
    for name, values in head.items():  # External initializers, supplied from memory.
        constant = graph.initializer.add(name=name, data_type=TensorProto.FLOAT, dims=values.shape)
        constant.data_location = TensorProto.EXTERNAL
        constant.external_data.add(key="location", value=name)
    weights = encoder.weights | head
    return OnnxNetwork(model.SerializeToString(), weights, [*encoder.external, *head])


def _matrix(name: str, kind: int, columns: int | str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, ["batch", columns])
