"""The network of `model.py` in ONNX, made by editing the pretrained model's graph."""

from typing import Any

import onnx
from onnx import TensorProto, helper

from hatezoo.adapted.recipe import AdaptedConfig
from hatezoo.scoring.runtimes import OnnxNetwork
from hatezoo.scoring.weights import Weights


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
