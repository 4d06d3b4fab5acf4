"""The student's embeddings while it trains: computed for each piece, and stored only afterwards.

Most pieces are rare or absent in the training posts, so a table could not learn them. Here a
piece's vector is a function of what the pretrained models know of it and of its character n-grams,
as in fastText, plus a part of its own.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from hatezoo.bicaps.tuned.pieces import INSIDE
from hatezoo.preprocessing.encoding import padded
from hatezoo.words import separate

Tensor = Any

_HIDDEN = 192
_MOST_NGRAMS = 12
_OWN_DROPOUT = 0.25
_ROW_LEARNING_RATE = 0.05
# Adagrad's start. It keeps a piece that one post has from moving as far as a frequent one.
_FIRST_GRADIENT = 3e-4


def character_ngrams(piece: str) -> list[str]:
    """Runs of four characters, or fewer in the scripts where a character says more."""
    word = piece.removeprefix(INSIDE)
    if " " in separate(word + word) or word >= "\uac00":  # Chinese and Korean.
        return [*word, *(word[at : at + 2] for at in range(len(word) - 1))]
    size = 3 if "\u0600" <= word < "\u0900" else 4  # Arabic leaves out its vowels.
    marked = f"{word}>" if piece != word else f"<{word}>"
    return [marked[:7], *(marked[at : at + size] for at in range(len(marked) - size + 1))]


def ngram_ids(pieces: Sequence[str]) -> np.ndarray:
    """A padded row for each piece, of the n-grams that it shares with another."""
    ngrams = [list(dict.fromkeys(character_ngrams(piece))) for piece in pieces]
    counts = Counter(ngram for some in ngrams for ngram in some)
    ids = {ngram: at for at, ngram in enumerate((one for one in counts if counts[one] > 1), 1)}
    return padded([[ids[one] for one in some if one in ids] for some in ngrams], _MOST_NGRAMS)


class ComposedEmbedding(layers.Layer):
    """Takes the place of an `Embedding`.

    Args:
        features: A row for each of `pieces`, which is not trained.
    """

    def __init__(self, pieces: Sequence[str], features: np.ndarray, dim: int) -> None:
        super().__init__()
        ngrams = ngram_ids(pieces)
        # As variables, since TensorFlow would copy constants into its graph.
        self._features, self._ngrams = (tf.Variable(one, False) for one in (features, ngrams))
        self.linear, self.output_layer = (layers.Dense(dim, use_bias=False) for _ in range(2))
        self.hidden = layers.Dense(_HIDDEN, "relu")
        self.own = self.add_weight((len(pieces), dim), "zeros")
        self.shared = self.add_weight((int(ngrams.max()) + 1, dim), "zeros")
        self.dropout = layers.Dropout(_OWN_DROPOUT, noise_shape=(None, 1))
        self._vectors(tf.zeros(1, tf.int32))
        self.built = True

    def call(self, pieces: Tensor, training: bool = False) -> Tensor:
        distinct, places = tf.unique(ops.reshape(pieces, (-1,)))
        return tf.gather(self._vectors(distinct, training), ops.reshape(places, ops.shape(pieces)))

    def compute_output_shape(self, shape: Any) -> tuple[int, ...]:
        return (*shape, self.own.shape[1])

    def table(self) -> np.ndarray:
        """Every piece's vector."""
        parts = np.array_split(np.arange(self.own.shape[0], dtype=np.int32), 16)
        return np.vstack([self._vectors(part).numpy() for part in parts])

    def _vectors(self, ids: Tensor, training: bool = False) -> Tensor:
        features, ngrams = tf.gather(self._features, ids), tf.gather(self._ngrams, ids)
        known = self.linear(features) + self.output_layer(self.hidden(features))
        places = tf.where(ngrams > 0)
        distinct, at = tf.unique(tf.gather_nd(ngrams, places))
        rows = tf.gather(self.shared.value, distinct)
        spelling = tf.sparse.segment_sqrt_n(rows, at, places[:, 0], tf.size(ids))
        own = self.dropout(tf.gather(self.own.value, ids), training=training)
        return known / 3 + spelling + own


class SparseAdam(keras.optimizers.Adam):
    """Adam, except that a table gets Adagrad, on only the distinct rows that a batch reads.

    Keras's optimisers pass over a whole table at each step, which would be most of the time.
    """

    def _clip_gradients(self, gradients: list[Tensor]) -> list[Tensor]:
        """Keras's own clipping would make every gradient dense."""
        return tf.clip_by_global_norm(gradients, self.global_clipnorm)[0]

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        if not isinstance(gradient, tf.IndexedSlices):
            super().update_step(gradient, variable, learning_rate)
            return
        rows, values = gradient.indices, gradient.values
        totals = self._velocities[self._get_variable_index(variable)].value
        totals.scatter_add(tf.IndexedSlices(values**2, rows))
        steps = values * tf.math.rsqrt(tf.gather(totals, rows) + _FIRST_GRADIENT**2)
        variable.scatter_sub(tf.IndexedSlices(_ROW_LEARNING_RATE * steps, rows))
