"""The teacher: a transformer that is too slow to ship, fine-tuned to label the student's posts.

Finished steps are cached on disk.
"""

import hashlib
import json
import random
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property, partial
from pathlib import Path

import keras
import numpy as np
from keras import layers, ops

from hatezoo.baselines.transformers.checkpoint import Checkpoint
from hatezoo.baselines.transformers.model import build_model
from hatezoo.baselines.transformers.recipe import BertConfig
from hatezoo.bicaps.tuned.pieces import WordPieces
from hatezoo.bicaps.tuned.recipe import MARKUP
from hatezoo.bicaps.tuned.spelling import SpellerV2
from hatezoo.console import note
from hatezoo.files import atomic_path
from hatezoo.preprocessing.encoding import padded
from hatezoo.scoring.runtimes import KerasNetwork, OnnxNetwork
from hatezoo.storage.conversion import to_onnx
from preset.counterfactuals import MENTIONS, Composer
from preset.examples import Example, label_matrix
from preset.labels import ATTRIBUTES, CLASSES
from preset.plan import Plan
from preset.training import Tensor, targets_of, train

_MAX_LENGTH = 128
_BATCH_SIZE, _LABELLING_BATCH_SIZE = 48, 24
# The two lowest layers stay as pretrained, which saves a quarter of the training time.
_FROZEN = re.compile(r"start|end|positions|input_norm_\w+|\w+_[01]_(kernel|bias)")

_LEARNING_RATE = 1.6e-4
_COMMENT_REPEATS = 2
_LABELLED_AT_ONCE = 20_000
_MOST_CHARACTERS = 350
_RARE = [len(CLASSES) + ATTRIBUTES.index(name) for name in ("threat", "sexually_explicit")]


class Teacher:
    """A BERT checkpoint with a softmax over `CLASSES` and a sigmoid for each of `ATTRIBUTES`."""

    def __init__(self, checkpoint: str, seed: int) -> None:
        found = Checkpoint.open(checkpoint)
        self._length = min(_MAX_LENGTH, found.max_length)
        keras.utils.set_random_seed(seed)
        # Posts are seen once or twice, so dropout and trainable embeddings would only cost time.
        config = BertConfig.of({"max_length": self._length, "dropout": 0.0, **found.sizes})
        bert = build_model(config, **found.weights(self._length))
        bert.get_layer("embedding").trainable = False
        for weight in bert.get_layer("encoder").weights:
            weight.trainable = not _FROZEN.fullmatch(weight.name)

        outputs = len(CLASSES) + len(ATTRIBUTES)
        start = keras.initializers.RandomNormal(stddev=0.02)
        logits = layers.Dense(outputs, kernel_initializer=start)(bert.get_layer("encoder").output)
        self.model = keras.Model(bert.input, _probabilities(logits))
        self._pieces, self._speller, self._seed = WordPieces(found.pieces), SpellerV2(), seed
        self._quantized: OnnxNetwork | None = None

    def train(self, examples: Sequence[Example], learning_rate: float) -> None:
        """One epoch of maximising the likelihood of whatever is known of each post."""
        train(
            self.model,
            self._encode([example.text for example in examples]),
            targets_of(examples),
            batch_size=_BATCH_SIZE,
            learning_rate=learning_rate,
            seed=self._seed,
        )
        self._quantized = None

    def label(self, posts: Sequence[str]) -> np.ndarray:
        """A row for each post: the classes' probabilities, then the attributes'."""
        network = self._quantized = self._quantized or _quantize(self.model)
        sequences = self._encode(posts)
        order = np.argsort(list(map(len, sequences)), kind="stable")
        batches = np.split(order, range(_LABELLING_BATCH_SIZE, len(order), _LABELLING_BATCH_SIZE))
        inputs = (padded([sequences[row] for row in rows], self._length) for rows in batches)
        return np.concatenate([network({"pieces": one}) for one in inputs])[np.argsort(order)]

    def _encode(self, posts: Sequence[str]) -> list[list[int]]:
        cleaned = (self._speller(MARKUP(post)).lower() for post in posts)
        return [self._pieces.sequence(post)[: self._length] for post in cleaned]


def _probabilities(logits: Tensor) -> Tensor:
    classes, attributes = logits[:, : len(CLASSES)], logits[:, len(CLASSES) :]
    return ops.concatenate([ops.softmax(classes), ops.sigmoid(attributes)], axis=-1)


def _quantize(model: keras.Model) -> OnnxNetwork:
    """The model with 8-bit matrix products, which labels up to twice as fast."""
    from onnxruntime.quantization import quantize_dynamic

    network = KerasNetwork(model)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "teacher.onnx"
        graph = to_onnx(network.forward, network.signature)
        quantize_dynamic(graph, path, op_types_to_quantize=["MatMul"], per_channel=True)
        return OnnxNetwork(path.read_bytes(), {}, [])


class FineTunedTeacher:
    """Trains the teacher when it is first needed, and keeps its weights and labels in `folder`.

    It learns from a sample of the corpora, shuffled with the model-written posts. A later stage on
    those alone would make it forget the corpora.
    """

    def __init__(
        self, plan: Plan, corpora: Sequence[Example], comments: Sequence[Example], folder: Path
    ) -> None:
        self._plan, self._folder = plan, folder
        composer, count = Composer(corpora, random.Random(plan.seed)), plan.teacher_counterfactuals
        self._examples = sample_corpora(corpora, plan.teacher_posts, plan.seed)
        self._examples += composer.compose(count) + composer.compose(count // 6, MENTIONS)
        self._examples += [*comments] * _COMMENT_REPEATS
        examples = list(map(astuple, self._examples))
        self._key = _digest(plan.teacher, plan.seed, _LEARNING_RATE, examples)

    def label(self, posts: Sequence[str]) -> np.ndarray:
        """A row for each post: the classes' probabilities, then the attributes'."""
        parts = []
        for start in range(0, len(posts), _LABELLED_AT_ONCE):
            some = posts[start : start + _LABELLED_AT_ONCE]
            parts += self._cached(f"labels-{_digest(self._key, some)}", partial(self._label, some))
            note(f"  The teacher has labelled {start + len(some):,} of {len(posts):,} posts.")
        return np.concatenate(parts)

    def _label(self, posts: Sequence[str]) -> list[np.ndarray]:
        return [self._teacher.label(posts)]

    @cached_property
    def _teacher(self) -> Teacher:
        teacher = Teacher(self._plan.teacher, self._plan.seed)

        def train() -> list[np.ndarray]:
            note(f"Training the teacher on {len(self._examples):,} posts.")
            teacher.train(self._examples, _LEARNING_RATE)
            return teacher.model.get_weights()

        teacher.model.set_weights(self._cached(f"teacher-{self._key}", train))
        return teacher

    def _cached(self, name: str, compute: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
        path = self._folder / f"{name}.npz"
        if not path.exists():
            arrays = compute()
            with atomic_path(path) as unfinished, unfinished.open("wb") as file:
                np.savez(file, *arrays)
        with np.load(path, allow_pickle=False) as stored:
            return list(stored.values())


def sample_corpora(examples: Sequence[Example], sizes: dict[str, int], seed: int) -> list[Example]:
    """Up to `sizes` posts of each corpus. Short ones cost less, and abusive ones are preferred."""
    rng, sample = np.random.default_rng(seed), []
    for name, size in sizes.items():
        own = [one for one in examples if one.source == name and len(one.text) <= _MOST_CHARACTERS]
        if own:
            labels = label_matrix(own)
            is_abusive = labels[:, CLASSES.index("neither")] == 0
            weights = 1.0 + is_abusive + 4 * (labels[:, _RARE] == 1).any(axis=1)
            rows = rng.choice(len(own), min(size, len(own)), False, weights / weights.sum())
            sample += [own[row] for row in rows]
    return sample


def _digest(*data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]
