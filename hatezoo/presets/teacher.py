"""The teacher: a transformer that is too slow to ship, fine-tuned to label posts for the preset."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from hatezoo.baselines.bert.checkpoint import Checkpoint
from hatezoo.baselines.bert.config import BertConfig
from hatezoo.baselines.bert.model import build_model
from hatezoo.bicaps.tuned.pieces import WordPieces
from hatezoo.presets.descent import Schedule, Tensor, descend, predict
from hatezoo.presets.examples import CLASSES, CORPORA, WRITTEN, Example

_MAX_LENGTH = 110
_SCHEDULE = Schedule(batch_size=48, rate=1.5e-4)
_SOURCES = [WRITTEN, *CORPORA]
# The leanings must move much further than a pretrained weight does, at the same rate.
_LEANING_SCALE = 30.0


class Teacher:
    """A BERT checkpoint with a classifier for `CLASSES`. It reads posts that are already clean."""

    def __init__(self, checkpoint: str, seed: int) -> None:
        found = Checkpoint.open(checkpoint)
        settings = {"num_classes": len(CLASSES), "max_length": _MAX_LENGTH, **found.sizes}
        keras.utils.set_random_seed(seed)
        self.model = build_model(BertConfig.of(settings), **found.weights(_MAX_LENGTH))
        self._pieces, self._seed = WordPieces(found.pieces), seed

    def train(self, epochs: Sequence[Sequence[Example]]) -> None:
        """Maximise the probability of the classes that each post's label allows.

        Corpora draw the line of hate in different places. Each gets a leaning, which is added to
        the logits in training only, so that the network gains less from telling corpora apart.
        """
        leanings = keras.Variable(np.zeros((len(_SOURCES), len(CLASSES)), np.float32))

        def loss(probabilities: Tensor, targets: Tensor) -> Tensor:
            allowed, source = targets[:, : len(CLASSES)], targets[:, len(CLASSES) :]
            leaning = source @ (leanings - tf.reduce_mean(leanings, axis=0)) * _LEANING_SCALE
            shifted = tf.nn.softmax(tf.math.log(probabilities + 1e-9) + leaning)
            return -tf.reduce_mean(tf.math.log(tf.reduce_sum(shifted * allowed, axis=1) + 1e-9))

        data = [
            (self._encode([one.text for one in examples]), np.array(list(map(_target, examples))))
            for examples in epochs
        ]
        with _bfloat16_if_native():
            descend(self.model, data, loss, _SCHEDULE, self._seed, extra_weights=[leanings])

    def label(self, cleaned: Sequence[str]) -> np.ndarray:
        """A row of probabilities for each post."""
        with _bfloat16_if_native():
            return predict(self.model, self._encode(cleaned))

    def _encode(self, cleaned: Sequence[str]) -> list[list[int]]:
        return [self._pieces.sequence(post)[:_MAX_LENGTH] for post in cleaned]


def _target(example: Example) -> list[bool]:
    return [*example.allowed, *(example.source == source for source in _SOURCES)]


@contextmanager
def _bfloat16_if_native() -> Iterator[None]:
    """Multiply matrices in 16 bits, on a processor that is faster for it."""
    described = Path("/proc/cpuinfo")
    is_native = described.exists() and "avx512_bf16" in described.read_text()
    option = "auto_mixed_precision_onednn_bfloat16"
    tf.config.optimizer.set_experimental_options({option: is_native})
    try:
        yield
    finally:
        tf.config.optimizer.set_experimental_options({option: False})
