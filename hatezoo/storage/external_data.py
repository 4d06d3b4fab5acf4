"""Refusing an ONNX graph that names files, which ONNX Runtime before 1.24 would read.

Importing `onnx` takes longer than loading a model, so the graph is read as plain protobuf fields.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from hatezoo.errors import HatezooError

# From onnx.proto: each message's fields, by number, through which a tensor can be reached.
_CHILDREN = {
    "Model": {7: "Graph", 20: "TrainingInfo", 25: "Function"},
    "TrainingInfo": {1: "Graph", 2: "Graph"},
    "Function": {7: "Node", 11: "Attribute"},
    "Graph": {1: "Node", 5: "Tensor", 15: "SparseTensor"},
    "Node": {5: "Attribute"},
    "Attribute": {
        **dict.fromkeys([5, 10], "Tensor"),
        **dict.fromkeys([6, 11], "Graph"),
        **dict.fromkeys([22, 23], "SparseTensor"),
    },
    "SparseTensor": {1: "Tensor", 2: "Tensor"},
}
_MAIN_INITIALIZER = (7, 5)
_NAME, _EXTERNAL_DATA, _DATA_LOCATION = 8, 13, 14  # Fields of a tensor.
_KEY, _VALUE = 1, 2  # Fields of an entry of its external data.

Fields = list[tuple[int, Any]]


def check_external_data(graph: bytes, listed: Sequence[str]) -> None:
    """Allow only external tensors that are supplied from memory: each of `listed`, once."""
    unused = {name.encode() for name in listed}
    for route, fields in _tensors(graph, "Model", ()):
        entries = [data for number, data in fields if number == _EXTERNAL_DATA]
        if not (entries or any(data for number, data in fields if number == _DATA_LOCATION)):
            continue
        name = dict(fields).get(_NAME, b"")
        only_its_name = [[(_KEY, b"location"), (_VALUE, name)]]
        is_supplied = route == _MAIN_INITIALIZER and name in unused
        if not (is_supplied and list(map(_fields, entries)) == only_its_name):
            raise HatezooError(
                "its graph names external data that its manifest does not list. Do not use it."
            )
        unused.remove(name)


def _tensors(
    message: bytes, kind: str, route: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], Fields]]:
    """Every tensor within a message: the numbers of the fields that lead to it, and its own."""
    if kind == "Tensor":
        yield route, _fields(message)
        return
    for number, data in _fields(message):
        if number in _CHILDREN[kind]:
            yield from _tensors(data, _CHILDREN[kind][number], (*route, number))


def _fields(message: bytes) -> Fields:
    parsed = Empty.FromString(message)
    return [(field.field_number, field.data) for field in UnknownFieldSet(parsed)]
