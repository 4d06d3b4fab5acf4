"""The `tuned` network: BiCapsHate's two directions, capsules and attention, over word pieces."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import ops
from numpy.typing import ArrayLike

from hatezoo.bicaps.layers import AttentionLayer, CapsuleLayer, Tensor
from hatezoo.bicaps.tuned.recipe import TunedConfig
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.head import output_head
from hatezoo.layers.lstm import FastLSTM
from hatezoo.layers.training import compile_classifier


@keras.saving.register_keras_serializable("hatezoo")
class TrimPadding(keras.layers.Layer):
    """Drops the columns that are padding in every post of a batch, but leaves at least one.

    Input shapes: `(batch, steps, features)`, and ids `(batch, steps)` that end in zeros.
    Output shapes: `(batch, longest, features)`, and `(batch, longest)`, which is false at padding.
    """

    def call(self, inputs: list[Tensor]) -> list[Tensor]:
        sequences, present = inputs[0], ops.not_equal(inputs[1], 0)
        longest = ops.maximum(ops.max(ops.sum(ops.cast(present, "int32"), axis=1)), 1)
        return [sequences[:, :longest], present[:, :longest]]

    def compute_output_spec(self, inputs: list[Tensor]) -> list[keras.KerasTensor]:
        batch, _, features = inputs[0].shape
        return [
            keras.KerasTensor((batch, None, features)),
            keras.KerasTensor((batch, None), "bool"),
        ]


def build_model(
    cfg: TunedConfig | Mapping[str, Any] | None = None, embeddings: ArrayLike | None = None
) -> keras.Model:
    """A compiled model from `pieces`, padded at the end with zeros, to a probability per class."""
    cfg = TunedConfig.of(cfg)
    pieces = keras.Input((None,), dtype="int32", name="pieces")
    output = output_head(pooled(cfg, pieces, embeddings), cfg)
    model = keras.Model(pieces, output, name="bicaps_tuned")
    return compile_classifier(model, cfg, averaging=cfg.averaging)


def pooled(cfg: TunedConfig, pieces: Tensor, embeddings: ArrayLike | None = None) -> Tensor:
    """The encoder: from word pieces to the one vector a post that the output layers read."""
    shape = (cfg.vocab_size, cfg.embedding_dim)
    table = word_embedding(embeddings, shape, trainable=cfg.train_embeddings, masking=False)
    words, present = TrimPadding(name="trim")([table(pieces), pieces])
    words = FastDropout(cfg.input_dropout, name="input_dropout")(words)

    forwards, backwards = (
        FastLSTM(
            cfg.lstm_units,
            return_sequences=True,
            zero_output_for_mask=True,
            go_backwards=direction == "bwd",
            name=f"lstm_{direction}",
        )(words, mask=present)
        for direction in ("fwd", "bwd")
    )
    # Padding leaves zeros here, which add nothing to a capsule.
    states = ops.concatenate([forwards, ops.flip(backwards, axis=1)], axis=-1)
    capsules = CapsuleLayer(cfg.num_capsules, cfg.capsule_dim, cfg.routings, name="capsules")(
        states
    )
    # A capsule sums over the post, which dilutes one harmful phrase. Max pooling keeps it.
    peaks = ops.relu(ops.max(states, axis=1))
    summary = ops.concatenate([AttentionLayer(name="attention")(capsules), peaks], axis=-1)
    return FastDropout(cfg.dropout, name="dropout")(summary)
