"""Thirteen word and character models (Kapil, Ekbal and Das, 2019)."""

from typing import TYPE_CHECKING

from hatezoo.kapil.recipe import KapilConfig, fit_featurizer
from hatezoo.lazy import lazy_exports

if TYPE_CHECKING:
    from hatezoo.kapil.layers import CharOneHot27
    from hatezoo.kapil.model import build_model

__all__ = ["CharOneHot27", "KapilConfig", "build_model", "fit_featurizer"]

__getattr__ = lazy_exports(__name__, {"CharOneHot27": "layers", "build_model": "model"})
