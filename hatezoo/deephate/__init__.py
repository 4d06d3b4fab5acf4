"""DeepHate (Cao, Lee and Hoang, 2020)."""

from typing import TYPE_CHECKING

from hatezoo.deephate.recipe import DeepHateConfig, fit_featurizer
from hatezoo.lazy import lazy_exports

if TYPE_CHECKING:
    from hatezoo.deephate.layers import CLSTMAttention, GateFusion
    from hatezoo.deephate.model import build_model

__all__ = ["CLSTMAttention", "DeepHateConfig", "GateFusion", "build_model", "fit_featurizer"]

__getattr__ = lazy_exports(
    __name__,
    {"CLSTMAttention": "layers", "GateFusion": "layers", "build_model": "model"},
)
