"""BiCapsHate (Kamal, Anwar, Sejwal and Fazil, 2023)."""

from typing import TYPE_CHECKING

from hatezoo.bicaps.recipe import BiCapsConfig, fit_featurizer
from hatezoo.bicaps.tuned.recipe import TunedConfig
from hatezoo.lazy import lazy_exports

if TYPE_CHECKING:
    from hatezoo.bicaps.layers import AttentionLayer, CapsuleLayer
    from hatezoo.bicaps.model import build_model

__all__ = [
    "AttentionLayer",
    "BiCapsConfig",
    "CapsuleLayer",
    "TunedConfig",
    "build_model",
    "fit_featurizer",
]

__getattr__ = lazy_exports(
    __name__,
    {"AttentionLayer": "layers", "CapsuleLayer": "layers", "build_model": "model"},
)
