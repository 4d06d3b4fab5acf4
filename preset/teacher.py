"""The main teacher: a multilingual transformer that labels posts, but is too slow to ship."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import keras
import numpy as np
from keras import layers, ops

from hatezoo.baselines.transformers.checkpoint import Checkpoint
from hatezoo.console import note
from hatezoo.files import atomic_path
from preset.encoders import Encoder, LabelCache, digest
from preset.labels import ATTRIBUTES, CLASSES
from preset.training import train

_BATCH_SIZE, _LEARNING_RATE = 48, 1.3e-4
# The four lowest layers stay as pretrained, which saves a quarter of the training time.
_FROZEN = re.compile(r"start|end|positions|input_norm_\w+|\w+_[0-3]_(kernel|bias)")


class Teacher:
    """A checkpoint with a softmax over `CLASSES` and a sigmoid for each of `ATTRIBUTES`.

    It trains for one epoch when it is first needed, and keeps its weights and labels in `cache`.

    Args:
        targets: A `TARGET` record for each of `posts`.

    Attributes:
        label: Gives a row for each post: the classes' probabilities, then the attributes'.
        embed: Gives the pooled vector of each post, which those are computed from.
    """

    def __init__(
        self, checkpoint: str, posts: Sequence[str], targets: np.ndarray, seed: int, cache: Path
    ) -> None:
        self._name, self._posts, self._targets, self._seed = checkpoint, posts, targets, seed
        key = digest(checkpoint, seed, _LEARNING_RATE, posts, targets.tobytes().hex())
        self._folder = cache / f"teacher-{key}"
        self.label = LabelCache(self._folder, lambda: self._encoder.labeller(self.model))
        self.embed = LabelCache(
            self._folder / "vectors", lambda: self._encoder.labeller(self._pooled())
        )

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """What it starts from."""
        return Checkpoint.open(self._name)

    @cached_property
    def model(self) -> keras.Model:
        """The trained network."""
        keras.utils.set_random_seed(self._seed)
        encoder = self._encoder.model
        for weight in encoder.get_layer("encoder").weights:
            weight.trainable = not _FROZEN.fullmatch(weight.name)
        start = keras.initializers.RandomNormal(stddev=0.02)
        logits = layers.Dense(len(CLASSES + ATTRIBUTES), kernel_initializer=start)(encoder.output)
        classes, attributes = logits[:, : len(CLASSES)], logits[:, len(CLASSES) :]
        outputs = ops.concatenate([ops.softmax(classes), ops.sigmoid(attributes)], axis=-1)
        model = keras.Model(encoder.input, outputs)

        path = self._folder / "weights.npz"
        if not path.exists():
            note(f"Training the teacher on {len(self._posts):,} posts.")
            train(
                model,
                self._encoder.sequences(self._posts),
                self._targets,
                batch_size=_BATCH_SIZE,
                learning_rate=_LEARNING_RATE,
                seed=self._seed,
            )
            with atomic_path(path) as unfinished, unfinished.open("wb") as file:
                np.savez(file, *(weight.numpy() for weight in model.trainable_weights))
        with np.load(path, allow_pickle=False) as stored:
            for weight, values in zip(model.trainable_weights, stored.values(), strict=True):
                weight.assign(values)
        return model

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.checkpoint)

    def _pooled(self) -> keras.Model:
        return keras.Model(self.model.input, self.model.get_layer("encoder").output)
