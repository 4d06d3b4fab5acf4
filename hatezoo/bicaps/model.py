"""The BiCapsHate network (Figure 2).

Kamal, Anwar, Sejwal and Fazil (2023). BiCapsHate: Attention to the Linguistic Context of Hate
via Bidirectional Capsules and Hatebase.
"""

from collections.abc import Mapping
from typing import Any

import keras
from keras import layers, ops
from numpy.typing import ArrayLike

from hatezoo.bicaps.layers import AttentionLayer, CapsuleLayer, Tensor
from hatezoo.bicaps.recipe import BiCapsConfig
from hatezoo.bicaps.tuned import model as tuned
from hatezoo.bicaps.tuned.recipe import TunedConfig, is_tuned
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.head import output_head
from hatezoo.layers.lstm import FastLSTM, keras2_hard_sigmoid
from hatezoo.layers.training import compile_classifier


def build_model(
    cfg: BiCapsConfig | TunedConfig | Mapping[str, Any] | None = None,
    embeddings: ArrayLike | None = None,
) -> keras.Model:
    """Build and compile BiCapsHate.

    Args:
        cfg: A config, or a dict of changes to the authors' settings.
        embeddings: The embedding matrix, a row per token id, row 0 for padding. Its shape overrules
            `vocab_size` and `embedding_dim`. The default is random embeddings.

    Returns:
        A model from `tokens` `(batch, max_length)` and `features` `(batch, 26)` to probabilities:
        one for two classes, else one per class. It trains on integer or soft labels. The variant
        `tuned` reads word `pieces` instead, and always has an output per class.
    """
    if is_tuned(cfg):
        return tuned.build_model(TunedConfig.of(cfg), embeddings)
    cfg = BiCapsConfig.of(cfg)
    tokens = keras.Input((cfg.max_length,), dtype="int32", name="tokens")
    shape = (cfg.vocab_size, cfg.embedding_dim)
    words = word_embedding(embeddings, shape, trainable=cfg.train_embeddings, masking=cfg.masking)(
        tokens
    )

    directions = [_encode_direction(cfg, words, tokens, direction) for direction in ("fwd", "bwd")]
    joined = layers.Concatenate(name="directions")(directions)
    if cfg.use_attention:
        is_over_words = cfg.masking and not cfg.use_capsules
        masked = {"mask": ops.not_equal(tokens, 0)} if is_over_words else {}
        summary = AttentionLayer(name="attention")(joined, **masked)
    else:
        summary = layers.Flatten(name="flatten")(joined)

    inputs = [tokens]
    if cfg.use_features:
        features = keras.Input((cfg.num_features,), name="features")
        inputs.append(features)
        parts = [summary, features] if cfg.variant == "original" else [features, summary]
        summary = layers.Concatenate(name="with_features")(parts)

    if cfg.num_classes == 2 and cfg.output_activation == "sigmoid":
        output = output_head(summary, cfg, units=1, activation="sigmoid")
    else:
        output = output_head(summary, cfg)
    return compile_classifier(keras.Model(inputs, output, name="bicaps"), cfg)


def _encode_direction(cfg: BiCapsConfig, words: Tensor, tokens: Tensor, direction: str) -> Tensor:
    """One direction: its LSTM stack, dropout and capsules."""
    is_original = cfg.variant == "original"
    depth = cfg.lstm_layers or (1 if is_original else 2)
    states = words
    for level in range(depth if cfg.use_bilstm else 0):
        # A backward LSTM's states stay in reversed order, so the next level reads them forwards.
        states = FastLSTM(
            cfg.lstm_units,
            recurrent_activation=keras2_hard_sigmoid if is_original else "sigmoid",
            return_sequences=True,
            go_backwards=direction == "bwd" and level == 0,
            name=f"lstm_{direction}" + (f"_{level + 1}" if level else ""),
        )(states, tokens=None if level else tokens)
    states = FastDropout(cfg.dropout, name=f"dropout_{direction}")(states)
    if not cfg.use_capsules:
        # Capsules ignore the order of the steps. Without them, each word's two states must meet.
        return ops.flip(states, axis=1) if cfg.use_bilstm and direction == "bwd" else states
    return CapsuleLayer(
        cfg.num_capsules, cfg.capsule_dim, cfg.routings, cfg.variant, name=f"caps_{direction}"
    )(states)
