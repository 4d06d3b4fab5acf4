"""Narrowing the trained student's embeddings, for a smaller file and a faster network."""

from collections.abc import Sequence

import keras
import numpy as np

from hatezoo.bicaps.tuned.model import build_model
from hatezoo.bicaps.tuned.recipe import TunedConfig

_LSTMS = ("lstm_fwd", "lstm_bwd")
# Multiples of this compress to about a third, and move a gate's input by under 0.01.
_EMBEDDING_STEP = 1 / 32


def compress(model: keras.Model, config: TunedConfig, piece_counts: np.ndarray) -> keras.Model:
    """A copy of `model` whose embeddings have only the `embedding_dim` columns of `config`."""
    embeddings, kernels = low_rank(
        model.get_layer("embedding").get_weights()[0],
        [model.get_layer(name).get_weights()[0] for name in _LSTMS],
        # Frequent pieces matter most, but rare ones must keep their meaning too.
        np.sqrt(piece_counts + 1.0),
        config.embedding_dim,
    )
    rounded = np.round(embeddings / _EMBEDDING_STEP) * _EMBEDDING_STEP + 0.0  # No -0.0.
    replaced = {"embedding": rounded, **dict(zip(_LSTMS, kernels, strict=True))}
    narrow = build_model(config)
    for layer in narrow.layers:
        if layer.weights:
            first, *others = model.get_layer(layer.name).get_weights()
            layer.set_weights([replaced.get(layer.name, first), *others])
    return narrow


def low_rank(
    embeddings: np.ndarray, kernels: Sequence[np.ndarray], weights: np.ndarray, rank: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Embeddings and kernels of width `rank` whose products are closest to the given ones'.

    It is a truncated SVD, in which each embedding's squared error is multiplied by its weight.
    """
    products = embeddings @ np.hstack(kernels)
    _, directions = np.linalg.eigh((products.T * weights) @ products)
    kept = directions[:, -rank:]
    return products @ kept, np.hsplit(kept.T, len(kernels))
