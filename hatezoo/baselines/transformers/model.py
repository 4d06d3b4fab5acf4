"""An encoder of BERT's kind, with a new classifier on its pooled output.

Devlin, Chang, Lee and Toutanova (2019). BERT: Pre-training of Deep Bidirectional Transformers for
Language Understanding.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from hatezoo.baselines.transformers.recipe import BertConfig
from hatezoo.errors import HatezooError
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.head import Tensor, output_head
from hatezoo.layers.optimizers import FusedAdam
from hatezoo.layers.training import compile_classifier, new_optimizer

# A multilingual table is most of its model. With its gradient and Adam's two moments it would not
# fit in 8 GB, so it stays frozen.
_MOST_TRAINED_PIECES = 100_000
_ROWS_MULTIPLE = 16


def build_model(
    cfg: BertConfig | Mapping[str, Any] | None = None,
    embeddings: np.ndarray | None = None,
    **pretrained: np.ndarray,
) -> keras.Model:
    """A compiled model from `pieces`, padded at the end, to a probability per class.

    The weights are those of `Checkpoint.weights`. Any that are not given start at random.
    """
    cfg = BertConfig.of(cfg)
    pieces = keras.Input((None,), dtype="int32", name="pieces")
    shape = (cfg.vocab_size, cfg.hidden_dim)
    trainable = cfg.vocab_size <= _MOST_TRAINED_PIECES
    embedded = word_embedding(embeddings, shape, trainable=trainable, masking=False)(pieces)
    sizes = cfg.num_layers, cfg.num_heads, cfg.intermediate_dim, cfg.max_length
    encoder = BertEncoder(*sizes, cfg.dropout, cfg.norm_epsilon, name="encoder")
    pooled = FastDropout(cfg.dropout, name="dropout")(encoder([embedded, ops.not_equal(pieces, 0)]))
    start = keras.initializers.RandomNormal(stddev=0.02)
    output = output_head(pooled, cfg, dense=partial(layers.Dense, kernel_initializer=start))
    model = keras.Model(pieces, output, name="bert")

    weights = {weight.name: weight for weight in encoder.weights}
    for name, values in pretrained.items():
        if values.shape != tuple(weights[name].shape):
            raise HatezooError(f"The checkpoint's {name} does not fit its config. Fetch it again.")
        weights[name].assign(values)
    kind = FusedAdam if cfg.optimizer == "adam" else None
    optimizer = new_optimizer(cfg.optimizer, cfg.learning_rate, kind)
    return compile_classifier(model, cfg, optimizer=optimizer)


class LinearSchedule(keras.callbacks.Callback):
    """Linear warm-up over a share of `fit`'s steps, then linear decay to 0.

    At a constant rate, the last few batches would decide how often a rare class is predicted. The
    rate is scaled for one step at a time, so other callbacks can still read and set it.
    """

    def __init__(self, warmup: float) -> None:
        super().__init__()
        self.warmup = warmup

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        # At the middle of the step, so that neither the first nor the last has a rate of 0.
        done = (self._epoch + (batch + 0.5) / self.params["steps"]) / self.params["epochs"]
        factor = done / self.warmup if done < self.warmup else (1 - done) / (1 - self.warmup)
        self._peak = float(self.model.optimizer.learning_rate)
        self.model.optimizer.learning_rate = self._peak * factor

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.model.optimizer.learning_rate = self._peak


@keras.saving.register_keras_serializable("hatezoo")
class BertEncoder(keras.layers.Layer):
    """From a post's embedded pieces to BERT's pooled output.

    It adds [CLS] and [SEP] itself. Except in the attention, all posts' tokens are packed as rows of
    one matrix, so a batch costs its total length rather than its size times its longest post.

    Input shapes: `(batch, steps, hidden)`, and `(batch, steps)`, which is false at the padding
    that ends each post. `steps` is at most `max_length`.
    Output shape: `(batch, hidden)`.
    """

    def __init__(
        self,
        num_layers: int,
        num_heads: int,
        intermediate_dim: int,
        max_length: int,
        dropout: float = 0.1,
        epsilon: float = 1e-12,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.num_layers = num_layers
        self.num_heads = num_heads
        self.intermediate_dim = intermediate_dim
        self.max_length = max_length
        self.epsilon = epsilon
        self.drop = FastDropout(dropout)
        self.supports_jit = False  # The packed shapes depend on the data.

    def build(self, input_shape: Any) -> None:
        self.hidden_dim = hidden = input_shape[0][-1]
        wide, normal = self.intermediate_dim, keras.initializers.RandomNormal(stddev=0.02)
        self.start = self.add_weight((hidden,), normal, name="start")
        self.end = self.add_weight((hidden,), normal, name="end")
        self.positions = self.add_weight((self.max_length + 2, hidden), normal, name="positions")
        square = ("query", "key", "value", "attended")
        in_a_layer = {
            **dict.fromkeys(square, (hidden, hidden)),
            "attended_norm": (hidden,),
            "widened": (hidden, wide),
            "narrowed": (wide, hidden),
            "narrowed_norm": (hidden,),
        }
        shapes = {"input_norm": (hidden,), "pooler": (hidden, hidden)} | {
            f"{part}_{layer}": shape
            for layer in range(self.num_layers)
            for part, shape in in_a_layer.items()
        }
        self.kernels, self.biases = {}, {}
        for part, shape in shapes.items():
            start = normal if len(shape) == 2 else "ones"
            self.kernels[part] = self.add_weight(shape, start, name=f"{part}_kernel")
            self.biases[part] = self.add_weight(shape[-1:], "zeros", name=f"{part}_bias")

    def call(self, inputs: list[Tensor], training: bool = False) -> Tensor:
        tokens, mask = self._with_special_tokens(*inputs)
        is_kept = ops.reshape(ops.cast(mask, "int32"), (-1,))
        # Each position's row among the packed pieces. Padding repeats a row, and is masked.
        rows = ops.reshape(ops.cumsum(is_kept) - 1, ops.shape(mask))
        kept = ops.reshape(ops.nonzero(is_kept), (-1,))
        if training:  # oneDNN keeps a kernel for every shape, so add unused rows to have few.
            kept = ops.pad(kept, [(0, -ops.size(kept) % _ROWS_MULTIPLE)])
        attention_mask_bias = (ops.cast(mask, self.compute_dtype)[:, None, None, :] - 1) * 1e9

        states = self.drop(self._norm("input_norm", self._packed(tokens, kept)), training=training)
        for layer in range(self.num_layers):
            attended = self._attend(layer, states, rows, attention_mask_bias, training)
            if layer < self.num_layers - 1:
                context = self._packed(attended, kept)
            else:  # Only [CLS] is pooled, so the other positions can stop here.
                context = ops.reshape(attended[:, 0], (-1, self.hidden_dim))
                states = ops.take(states, rows[:, 0], axis=0)
            states = self._add_and_norm(f"attended_{layer}", context, states, training)
            wide = self._dense(f"widened_{layer}", states)
            wide = 0.5 * wide * (1 + ops.erf(wide * math.sqrt(0.5)))
            states = self._add_and_norm(f"narrowed_{layer}", wide, states, training)
        return ops.tanh(self._dense("pooler", states))

    def _with_special_tokens(self, embedded: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Add [CLS], [SEP] and position embeddings, and trim the batch to its longest post."""
        lengths = ops.sum(ops.cast(mask, "int32"), axis=1, keepdims=True)
        steps = ops.arange(ops.max(lengths) + 2, dtype="int32")
        places = steps[None, :, None]
        shifted = ops.take(ops.pad(embedded, [(0, 0), (1, 1), (0, 0)]), steps, axis=1)
        tokens = ops.where(places == lengths[..., None] + 1, self.end, shifted)
        tokens = ops.where(places == 0, self.start, tokens)
        return tokens + ops.take(self.positions, steps, axis=0), steps[None, :] < lengths + 2

    def _attend(
        self, layer: int, states: Tensor, rows: Tensor, attention_mask_bias: Tensor, training: bool
    ) -> Tensor:
        size = self.hidden_dim // self.num_heads

        def by_head(part: str) -> Tensor:
            heads = ops.reshape(self._dense(f"{part}_{layer}", states), (-1, self.num_heads, size))
            return ops.transpose(ops.take(heads, rows, axis=0), (0, 2, 1, 3))

        scores = ops.matmul(by_head("query"), ops.transpose(by_head("key"), (0, 1, 3, 2)))
        attention = self.drop(
            ops.softmax(scores / math.sqrt(size) + attention_mask_bias), training=training
        )
        return ops.transpose(ops.matmul(attention, by_head("value")), (0, 2, 1, 3))

    def _packed(self, padded: Tensor, kept: Tensor) -> Tensor:
        return ops.take(ops.reshape(padded, (-1, self.hidden_dim)), kept, axis=0)

    def _add_and_norm(self, part: str, inputs: Tensor, states: Tensor, training: bool) -> Tensor:
        """A dense layer, dropout, the residual connection and layer normalisation."""
        change = self.drop(self._dense(part, inputs), training=training)
        return self._norm(part.replace("_", "_norm_"), states + change)

    def _dense(self, part: str, inputs: Tensor) -> Tensor:
        return ops.matmul(inputs, self.kernels[part]) + self.biases[part]

    def _norm(self, part: str, inputs: Tensor) -> Tensor:
        centred = inputs - ops.mean(inputs, axis=-1, keepdims=True)
        scale = ops.rsqrt(ops.mean(ops.square(centred), axis=-1, keepdims=True) + self.epsilon)
        return centred * scale * self.kernels[part] + self.biases[part]

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, int]:
        return (input_shape[0][0], input_shape[0][-1])
