"""Lets `keras.saving.load_model` find our layers after a plain `import hatezoo`.

Keras knows a custom layer only once its module is imported, and that would import TensorFlow for
everyone. So an import hook waits for Keras to be imported, and then registers a placeholder for
each layer, which imports the real one on first use.
"""

import sys
import warnings
from dataclasses import dataclass
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

LAYER_MODULES = {
    "AttentionLayer": "hatezoo.bicaps.layers",
    "BertEncoder": "hatezoo.baselines.transformers.model",
    "CLSTMAttention": "hatezoo.deephate.layers",
    "CapsuleLayer": "hatezoo.bicaps.layers",
    "CharOneHot27": "hatezoo.kapil.layers",
    "ClassAccuracy": "hatezoo.layers.head",
    "ClassAndAttributeLoss": "hatezoo.layers.head",
    "ClassCrossentropy": "hatezoo.layers.head",
    "FastDropout": "hatezoo.layers.dropout",
    "FastLSTM": "hatezoo.layers.lstm",
    "Forest": "hatezoo.baselines.classical.model",
    "FusedAdam": "hatezoo.layers.optimizers",
    "FusedAdamax": "hatezoo.layers.optimizers",
    "GateFusion": "hatezoo.deephate.layers",
    "LearnedMix": "hatezoo.deephate.layers",
    "MaskedBinaryCrossentropy": "hatezoo.layers.head",
    "PortableGRU": "hatezoo.layers.gru",
    "SparseLinear": "hatezoo.baselines.classical.model",
    "SummedSigmoidLoss": "hatezoo.deephate.model",
    "TorchLinear": "hatezoo.deephate.layers",
    "TrimPadding": "hatezoo.bicaps.tuned.model",
    "TrimmedConv1D": "hatezoo.kapil.layers",
    "TrimmedMaxPooling1D": "hatezoo.kapil.layers",
}
# Exports of version 0.1 tell their readers to import one of these before loading. They are gone,
# and importing `hatezoo` does their job, so each name stands for an empty module.
_MODULES_THAT_EXPORTS_NAME = (
    "baselines.bert",
    "baselines.bert.model",
    "baselines.compared",
    "baselines.compared.model",
    "baselines.model",
    "baselines.networks.from_scratch",
    "baselines.networks.on_word_vectors",
    "zoo",
    "zoo.adaptation",
    "zoo.adaptation.model",
)
# Given a dict, Keras wraps a model's only input in a list, and then warns about its own list.
_FALSE_WARNING = (
    r"The structure of `inputs` .*\nExpected: (tokens|pieces)\nReceived: inputs=\['[^']*'\]$"
)


@dataclass(frozen=True)
class _LazyLayer:
    name: str

    def from_config(self, config: dict[str, Any]) -> Any:
        return getattr(import_module(LAYER_MODULES[self.name]), self.name).from_config(config)


def _register(keras: ModuleType) -> None:
    warnings.filterwarnings("ignore", _FALSE_WARNING, UserWarning, r"keras\.")
    for name in LAYER_MODULES:
        keras.saving.get_custom_objects().setdefault(f"hatezoo>{name}", _LazyLayer(name))


class _RegisteringLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _register(module)


class _KerasFinder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "keras" else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _RegisteringLoader(spec.loader.name, spec.loader.path)
            return spec
        return None


def register_layers() -> None:
    """Register the names now if Keras is loaded, or else as soon as it is."""
    for name in _MODULES_THAT_EXPORTS_NAME:
        sys.modules.setdefault(f"hatezoo.{name}", ModuleType(f"hatezoo.{name}"))
    if "keras" in sys.modules:
        _register(sys.modules["keras"])
    else:
        sys.meta_path.insert(0, _KerasFinder())
