"""An adapted model in Keras, for exports and gradients. `training/head.py` explains its head."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import layers, ops

from hatezoo.adapted.recipe import AdaptedConfig
from hatezoo.baselines.classical.model import SparseLinear
from hatezoo.bicaps.tuned.model import pooled
from hatezoo.layers.training import compile_classifier


def build_model(cfg: AdaptedConfig | Mapping[str, Any] | None = None) -> keras.Model:
    """A compiled model from `pieces`, `terms` and `values` to the classes, then the attributes."""
    cfg = AdaptedConfig.of(cfg)
    pieces = keras.Input((None,), dtype="int32", name="pieces")
    terms = keras.Input((None,), dtype="int32", name="terms")
    values = keras.Input((None,), name="values")
    encoded = pooled(cfg, pieces)

    from_terms = SparseLinear(cfg.num_terms, cfg.num_classes, "linear", name="tfidf")
    from_encoded = layers.Dense(cfg.num_classes, use_bias=False, name="logits")
    logits = from_terms([terms, values]) + from_encoded(encoded)
    floors = layers.Dense(cfg.num_classes * cfg.num_pretrained_logits, name="floors")(encoded)
    floors = layers.Reshape((cfg.num_classes, cfg.num_pretrained_logits))(floors)
    logits = ops.maximum(logits, ops.max(floors, axis=-1))

    outputs = layers.Activation("sigmoid" if cfg.multi_label else "softmax")(logits)
    if cfg.num_attributes:
        attributes = layers.Dense(cfg.num_attributes, "sigmoid", name="attributes")(encoded)
        outputs = layers.Concatenate(name="outputs")([outputs, attributes])
    model = keras.Model([pieces, terms, values], outputs, name="bicaps_adapted")
    return compile_classifier(model, cfg)
