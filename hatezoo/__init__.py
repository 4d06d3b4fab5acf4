"""Hate-speech detectors from the literature."""

from typing import TYPE_CHECKING

from hatezoo.errors import HatezooError
from hatezoo.keras_names import register_layers as _register_layers
from hatezoo.lazy import lazy_exports
from hatezoo.version import __version__

if TYPE_CHECKING:
    from hatezoo.classifier import HateClassifier, load
    from hatezoo.experiments.comparison import compare
    from hatezoo.registry import register

__all__ = ["HateClassifier", "HatezooError", "__version__", "compare", "load", "register"]

__getattr__ = lazy_exports(
    __name__,
    {
        "HateClassifier": "classifier",
        "compare": "experiments.comparison",
        "load": "classifier",
        "register": "registry",
    },
)

_register_layers()
