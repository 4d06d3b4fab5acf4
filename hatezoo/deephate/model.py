"""The DeepHate network (Figure 1).

Cao, Lee and Hoang (2020). DeepHate: Hate Speech Detection via Multi-Faceted Text Representations.
"""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import layers, ops
from numpy.typing import ArrayLike

from hatezoo.deephate.layers import CLSTMAttention, GateFusion, LearnedMix, Tensor, TorchLinear
from hatezoo.deephate.recipe import SEMANTIC_EMBEDDINGS, DeepHateConfig
from hatezoo.errors import HatezooError
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.head import class_targets, output_head
from hatezoo.layers.optimizers import FusedAdamax
from hatezoo.layers.training import compile_classifier, new_optimizer


def build_model(
    cfg: DeepHateConfig | Mapping[str, Any] | None = None,
    embeddings: ArrayLike | None = None,
    sentiment: ArrayLike | None = None,
) -> keras.Model:
    """Build and compile DeepHate.

    Args:
        cfg: A config, or a dict of changes to the authors' settings.
        embeddings: One embedding matrix for all three semantic encoders, or a stack of three:
            GloVe, wiki-news and Paragram. Each has a row per token id, row 0 for padding, and its
            shape overrules `vocab_size` and `embedding_dim`. The default is random.
        sentiment: The frozen sentiment embeddings, of the same shape. The default is random.

    Returns:
        A model from `tokens` `(batch, max_length)`, padded at the front, and with `use_topics` from
        `topics` `(batch, num_topics)`, to a probability per class. In `original` each is a sigmoid
        of its own, so they do not sum to 1. It trains on integer or soft labels.
    """
    cfg = DeepHateConfig.of(cfg)
    is_original = cfg.variant == "original"
    matrices, shape = _embedding_matrices(cfg, embeddings, sentiment)
    tokens = keras.Input((cfg.max_length,), dtype="int32", name="tokens")
    inputs = [tokens]

    def encode(name: str, *, trainable: bool) -> Tensor:
        embedding = word_embedding(
            matrices[name], shape, trainable=trainable, masking=True, name=f"{name}_table"
        )
        return CLSTMAttention(
            filters=cfg.filters or (150 if is_original else 50),
            units=cfg.lstm_units,
            attention_dim=cfg.attention_dim,
            variant=cfg.variant,
            input_dropout=cfg.embedding_dropout,
            attention_dropout=cfg.dropout if is_original else 0.0,
            name=name,
        )(embedding(tokens))

    semantic = LearnedMix(name="semantic")([encode(n, trainable=True) for n in SEMANTIC_EMBEDDINGS])

    sides = []
    if cfg.use_sentiment:
        sides.append(encode("sentiment", trainable=False))
    if cfg.use_topics:
        inputs.append(keras.Input((cfg.num_topics,), name="topics"))
        topic = TorchLinear(semantic.shape[-1], normalised=is_original, name="topic")(inputs[-1])
        sides.append(layers.Dropout(cfg.dropout, name="topic_dropout")(topic))

    joint = semantic
    if sides:
        fusion = GateFusion(cfg.variant, cfg.gate_dim, cfg.gate_dropout, name="joint")
        joint = fusion([semantic, *sides])

    if is_original:
        joint = TorchLinear(cfg.head_dim, normalised=True, name="head")(joint)
        joint = layers.Dropout(cfg.dropout, name="head_dropout")(layers.ReLU(name="relu")(joint))

    def dense(units: int, activation: str, name: str) -> Callable[[Tensor], Tensor]:
        logits = TorchLinear(units, normalised=is_original, name="logits")
        return lambda inputs: layers.Activation(activation, name=name)(logits(inputs))

    activation = "sigmoid" if is_original else "softmax"
    output = output_head(joint, cfg, activation=activation, dense=dense)
    return compile_variant(keras.Model(inputs, output, name="deephate"), cfg)


def _embedding_matrices(
    cfg: DeepHateConfig, embeddings: ArrayLike | None, sentiment: ArrayLike | None
) -> tuple[dict[str, Any], tuple[int, int]]:
    """Each encoder's embedding matrix, or None for a random one, and the shape that they share."""
    semantic: list[Any] = [embeddings] * len(SEMANTIC_EMBEDDINGS)
    if embeddings is not None and np.ndim(embeddings) == 3:
        semantic = list(np.asarray(embeddings))
    if len(semantic) != len(SEMANTIC_EMBEDDINGS):
        raise HatezooError(f"embeddings must be one matrix or a stack of 3, not {len(semantic)}.")
    matrices = dict(zip(SEMANTIC_EMBEDDINGS, semantic, strict=True))
    if cfg.use_sentiment:
        matrices["sentiment"] = sentiment
    shapes: set[Any] = {np.shape(one) for one in matrices.values() if one is not None}
    if len(shapes) > 1 or any(len(shape) != 2 for shape in shapes):
        raise HatezooError(
            f"The embeddings must be matrices of one shape, a row per token id, "
            f"not {' and '.join(map(str, sorted(shapes)))}."
        )
    return matrices, shapes.pop() if shapes else (cfg.vocab_size, cfg.embedding_dim)


TORCH_EPSILON = 1e-8


def compile_variant(model: keras.Model, cfg: DeepHateConfig) -> keras.Model:
    """Compile. An optimiser or a rate in `cfg` overrules the variant's own."""
    is_original = cfg.variant == "original"
    own = "adamax" if is_original else "adam"
    name = own if cfg.optimizer == "auto" else cfg.optimizer
    kind = FusedAdamax if name == "adamax" else None
    options = {"epsilon": TORCH_EPSILON} if name in ("adam", "adamax") else {}
    optimizer = new_optimizer(name, cfg.learning_rate, kind, **options)
    loss = SummedSigmoidLoss() if is_original else None
    return compile_classifier(model, cfg, optimizer=optimizer, class_loss=loss)


@keras.saving.register_keras_serializable("hatezoo")
class SummedSigmoidLoss(keras.losses.Loss):
    """The cross-entropy of each class's own sigmoid, summed over classes."""

    def call(self, y_true: Tensor, y_pred: Tensor) -> Tensor:
        targets = class_targets(y_true, y_pred.shape[-1])
        return ops.sum(ops.binary_crossentropy(targets, y_pred), axis=-1)
