"""Saving a scorer to one file, and loading it. `docs/saved-models.md` describes the format."""

import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, get_args

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from hatezoo.data.seen import SeenPosts
from hatezoo.errors import HatezooError, unknown_choice, warn
from hatezoo.files import PathLike, check_output
from hatezoo.recipe import Config
from hatezoo.registry import PRESETS, get_recipe
from hatezoo.scoring.runtimes import KerasNetwork, OnnxNetwork
from hatezoo.scoring.scorer import Scorer
from hatezoo.storage.archive import damaged, is_saved_model, read_archive, to_json, write_archive
from hatezoo.version import __version__

Runtime = Literal["onnx", "keras"]

FEATURIZER = "featurizer.json"
GRAPH = "model.onnx"
SEEN = "seen.json"
_PROBE_POSTS = ["What a lovely morning!", "Nobody wants you people here, so go away."]
_LABEL_TYPES = (str, int, float, bool)


def save_scorer(scorer: Scorer, path: PathLike, compress: bool = False) -> None:
    """Write everything that scoring needs. Only a saved model is replaced, and only on success."""
    check_output(path, "a saved model", is_saved_model)
    manifest = describe(scorer)
    files = {
        FEATURIZER: to_json(scorer.featurizer.state()),
        SEEN: to_json([run.state() for run in scorer.seen]),
    }
    try:
        network = _checked_onnx(scorer)
    except Exception as error:  # Whatever went wrong, the training must not be lost.
        reason = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        warn(
            f"The network could not be converted to ONNX ({reason}). It is saved without that, "
            "so scoring with it will need TensorFlow."
        )
        weights, external = scorer.network.weights, None
    else:
        files[GRAPH], weights, external = network.graph, network.weights, network.external
        del network  # Its session holds another copy of the weights.
    manifest |= {"weights": list(weights), "external_weights": external}
    files |= {_weight_file(name): _to_npy(values) for name, values in weights.items()}
    write_archive(path, manifest, files, compress)


def as_onnx(scorer: Scorer) -> OnnxNetwork:
    """The scorer's network in ONNX. One that runs in Keras is converted, which needs TensorFlow."""
    network, writer = scorer.network, scorer.recipe.graph_module
    if isinstance(network, OnnxNetwork):
        return network
    from hatezoo.storage.conversion import convert

    graph = import_module(writer).build_graph(scorer.config, network.weights) if writer else None
    return convert(network, graph)


def _checked_onnx(scorer: Scorer) -> OnnxNetwork:
    """The network in ONNX. A conversion can succeed and still give a graph that does not run."""
    network = as_onnx(scorer)
    if network is not scorer.network:
        inputs = scorer.featurizer.transform(_PROBE_POSTS)
        if not np.allclose(network(inputs), scorer.network(inputs), atol=1e-2, equal_nan=True):
            raise ValueError("the converted network gives other scores")
    return network


def load_scorer(path: PathLike, runtime: Runtime = "onnx") -> Scorer:
    """Read a saved model, or else a preset. Only the `keras` runtime imports TensorFlow.

    A model that could not be converted to ONNX runs in Keras, with a warning.
    """
    if runtime not in get_args(Runtime):
        raise unknown_choice("runtime", runtime, get_args(Runtime))
    if isinstance(path, str) and path in PRESETS and not Path(path).is_file():
        path = PRESETS[path]
    elif isinstance(path, str) and path.isalpha() and not os.path.lexists(path):
        raise HatezooError(f"{path} is not a file. {unknown_choice('preset', path, PRESETS)}")
    manifest, files = read_archive(path)
    if runtime == "onnx" and manifest.get("external_weights", []) is None:
        warn(f"{path} has no ONNX graph, so it scores with TensorFlow, which is slower.")
        runtime = "keras"
    try:
        scorer = _restore(manifest, files, runtime)
        # A smoke test, so that an inconsistent file fails now and not in the middle of scoring.
        if not np.isfinite(scorer.probabilities(["."])).all():
            raise ValueError("the scores are not numbers")
    except HatezooError as error:
        raise HatezooError(f"Cannot load {path}: {error}") from error
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # ONNX Runtime's errors have no narrower base class.
        raise damaged(path, f"its parts do not make a model ({type(error).__name__})") from error
    return scorer


def describe(scorer: Scorer) -> dict[str, Any]:
    """What a model is and what its outputs mean, as JSON data."""
    for label in scorer.classes:
        if type(label) not in _LABEL_TYPES:
            raise HatezooError(
                f"The label {label!r} cannot be saved. Train on strings, numbers or booleans."
            )
    return {
        "hatezoo_version": __version__,
        "model": scorer.recipe.name,
        "config": without_folders(scorer.config),
        "classes": scorer.classes,
        "benign": scorer.benign,
        "threshold": scorer.threshold,
        "label_thresholds": scorer.label_thresholds,
        "attributes": scorer.attributes,
        "emptied_is_blank": scorer.emptied_is_blank,
        "scores": scorer.scores,
        "provenance": scorer.provenance,
    }


def without_folders(config: Config) -> dict[str, Any]:
    """The settings, with each path reduced to its file name."""
    return {
        # Windows paths split at both kinds of slash.
        name: PureWindowsPath(value).name if isinstance(value, str) else value
        for name, value in config.to_dict().items()
    }


def _restore(manifest: Mapping[str, Any], files: Mapping[str, bytes], runtime: Runtime) -> Scorer:
    try:
        recipe = get_recipe(manifest["model"])
        config = recipe.config.updated(manifest["config"])
    except HatezooError as error:
        raise HatezooError(
            f"it may need a newer hatezoo, or the package that adds its model. {error}"
        ) from error
    if GRAPH in files:
        check_external_data(files[GRAPH], manifest["external_weights"] or [])
    weights = {name: _from_npy(files[_weight_file(name)]) for name in manifest["weights"]}
    scorer = Scorer(
        recipe=recipe,
        config=config,
        featurizer=recipe.featurizer.from_state(config, json.loads(files[FEATURIZER])),
        network=(
            OnnxNetwork(files[GRAPH], weights, manifest["external_weights"])
            if runtime == "onnx"
            else KerasNetwork.build(recipe, config, weights)
        ),
        classes=manifest["classes"],
        benign=manifest["benign"],
        threshold=manifest["threshold"],
        # Older versions lack these.
        label_thresholds=manifest.get("label_thresholds", []),
        attributes=manifest.get("attributes", []),
        emptied_is_blank=bool(manifest.get("emptied_is_blank", False)),
        scores=dict(manifest["scores"]),
        provenance=dict(manifest["provenance"]),
        seen=[SeenPosts.from_state(run) for run in json.loads(files.get(SEEN, b"[]"))],
    )
    if not _is_consistent(scorer):
        raise ValueError("the classes, attributes or thresholds are wrong")
    return scorer


def _is_consistent(scorer: Scorer) -> bool:
    config, classes, attributes = scorer.config, scorer.classes, scorer.attributes
    if config.multi_label:
        can_predict = scorer.benign is None and len(scorer.label_thresholds) == len(classes)
    elif scorer.benign is None:
        can_predict = scorer.threshold is None
    else:
        can_predict = type(scorer.benign) is int and 0 <= scorer.benign < len(classes)
    return (
        can_predict
        and isinstance(classes, list)
        and len(set(classes)) == len(classes) == config.num_classes
        and isinstance(attributes, list)
        and len(set(attributes)) == len(attributes) == config.num_attributes
        and all(0 <= cut <= 1 for cut in [scorer.threshold or 0, *scorer.label_thresholds])
    )


def _to_npy(values: np.ndarray) -> bytes:
    """The content of a `.npy` file, in row-major order."""
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(values, order="C"), allow_pickle=False)
    return buffer.getvalue()


def _from_npy(content: bytes) -> np.ndarray:
    """An array that views `content`. Unlike `np.load`, it never allocates what a header claims."""
    buffer = io.BytesIO(content)
    np.lib.format.read_magic(buffer)
    shape, column_major, dtype = np.lib.format.read_array_header_1_0(buffer)
    if column_major or dtype.kind not in "fiub":
        raise ValueError("a weight is not a plain array of numbers")
    return np.frombuffer(content, dtype, offset=buffer.tell()).reshape(shape)


def _weight_file(name: str) -> str:
    return f"weights/{name}.npy"


# External data
#
# A graph may name files, which ONNX Runtime before 1.24 would read. Importing `onnx` takes longer
# than loading a model, so the graph is read as plain protobuf fields.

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
