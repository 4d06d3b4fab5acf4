"""Handing a model to other programs: the network in a standard format, and how to feed it."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.files import PathLike, check_output, os_errors, user_path
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.scoring.scorer import Scorer
from hatezoo.storage.archive import to_json
from hatezoo.storage.saved import FEATURIZER, describe

Format = Literal["keras", "savedmodel", "onnx"]

NETWORK_FILES = {"keras": "model.keras", "savedmodel": "saved_model", "onnx": "model.onnx"}
DESCRIPTION = "export.json"
EXAMPLES = "examples.json"

_JSON_FILES = (DESCRIPTION, EXAMPLES, FEATURIZER)
_EXAMPLE_POSTS = (
    "",
    "What a lovely morning!",
    "RT @someone: You're SOOO wrong &amp; rude :( #NotAgain https://example.com",
    "Those 2 people don't belong in our café 😠",
)


def export(scorer: Scorer, format: Format, folder: PathLike) -> Path:
    """Write the network and its description into `folder`, and return the network's path.

    The folder appears whole or not at all. It must be new, empty, or an earlier export.
    """
    if format not in NETWORK_FILES:
        raise unknown_choice("export format", format, NETWORK_FILES)
    description = {"export_format": format, "network": NETWORK_FILES[format], **describe(scorer)}
    with os_errors("write", folder), _atomic_folder(folder) as partial:
        network = scorer.as_keras()
        write = {"keras": _write_keras, "savedmodel": _write_savedmodel, "onnx": _write_onnx}
        write[format](network, partial / NETWORK_FILES[format])
        description |= _interface(scorer, network)
        if format == "keras":
            module = scorer.recipe.model_module  # Importing hatezoo registers all of our layers.
            is_ours = module.startswith("hatezoo.")
            description["import_before_loading"] = "hatezoo" if is_ours else module
        (partial / DESCRIPTION).write_bytes(to_json(description, indent=2))
        (partial / FEATURIZER).write_bytes(to_json(scorer.featurizer.state()))
        (partial / EXAMPLES).write_bytes(to_json(_examples(scorer)))
    return user_path(folder) / NETWORK_FILES[format]


def _write_keras(network: KerasNetwork, path: Path) -> None:
    model = network.model
    if not model.optimizer.built:  # Keras warns when it loads one that was not.
        model.optimizer.build(model.trainable_variables)
    model.save(path)


def _write_savedmodel(network: KerasNetwork, path: Path) -> None:
    import tensorflow as tf

    from hatezoo.layers.lstm import lstm_implementation

    module = tf.Module()
    module.weights = [variable.value for variable in network.model.variables]
    module.serve = tf.function(
        lambda *tensors: {"outputs": network.forward(*tensors)},
        input_signature=network.signature,
        autograph=False,
    )
    with lstm_implementation(None):
        tf.saved_model.save(module, os.fspath(path), signatures=module.serve)


def _write_onnx(network: KerasNetwork, path: Path) -> None:
    from hatezoo.storage.conversion import to_onnx

    graph = to_onnx(network.forward, network.signature, network.variables)
    path.write_bytes(graph.SerializeToString())


def _interface(scorer: Scorer, network: KerasNetwork) -> dict[str, Any]:
    """The inputs' and output's shapes, and what each output column stands for."""
    columns = network.model.output_shape[-1]
    return {
        "inputs": [
            {"name": item.name, "dtype": item.dtype, "shape": list(item.shape)}
            for item in network.model.inputs
        ],
        "output": {
            "name": "outputs",
            "shape": [None, columns],
            "columns": [*scorer.classes, *scorer.attributes][-columns:],
        },
    }


def _examples(scorer: Scorer) -> list[dict[str, Any]]:
    """Posts at each stage, against which another program can check its own preparation."""
    cleaned = [scorer.featurizer.clean(post) for post in _EXAMPLE_POSTS]
    inputs = scorer.featurizer.encode(cleaned)
    outputs = scorer.network(inputs)
    return [
        {
            "text": post,
            "cleaned": cleaned[row],
            "inputs": {name: values[row].tolist() for name, values in inputs.items()},
            "outputs": outputs[row].tolist(),
        }
        for row, post in enumerate(_EXAMPLE_POSTS)
    ]


@contextmanager
def _atomic_folder(folder: PathLike) -> Iterator[Path]:
    """Yield a hidden folder that takes the place of `folder` once the block has succeeded."""
    target = user_path(folder).resolve()
    stem = f".{target.name[:100]}.{secrets.token_hex(4)}"
    partial, earlier = target.parent / f"{stem}.partial", target.parent / f"{stem}.earlier"
    try:
        _check_replaceable(target, folder)
        partial.mkdir(parents=True)
        yield partial
        _check_replaceable(target, folder)
        if target.exists():
            target.rename(earlier)
        try:
            partial.rename(target)
        except BaseException:
            if earlier.exists():
                earlier.rename(target)
            raise
        shutil.rmtree(earlier, ignore_errors=True)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _check_replaceable(target: Path, shown: PathLike) -> None:
    if not target.exists():
        return
    if not target.is_dir() or target == Path.cwd():
        kind = "the current folder" if target.is_dir() else "a file"
        raise HatezooError(f"{shown} is {kind}. Name a new folder to export into.")
    # The whole folder is replaced, so it may hold nothing but an export.
    if any(path.name not in {*_JSON_FILES, *NETWORK_FILES.values()} for path in target.iterdir()):
        raise HatezooError(f"{shown} holds other files. Name a new or empty folder.")
    check_output(shown, "an export", _is_export, holds=["*"])


def _is_export(folder: Path) -> bool:
    network = NETWORK_FILES[json.loads((folder / DESCRIPTION).read_bytes())["export_format"]]
    return {path.name for path in folder.iterdir()} <= {*_JSON_FILES, network}
