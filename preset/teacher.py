"""The teacher: a transformer that is too slow to ship, fine-tuned to label posts for the preset."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
from keras import layers, ops

from hatezoo.baselines.transformers.checkpoint import Checkpoint
from hatezoo.baselines.transformers.model import build_model
from hatezoo.baselines.transformers.recipe import BertConfig
from hatezoo.bicaps.tuned.pieces import WordPieces, padded
from hatezoo.bicaps.tuned.recipe import MARKUP
from hatezoo.bicaps.tuned.spelling import SpellerV2
from hatezoo.scoring.runtimes import KerasNetwork, OnnxNetwork
from hatezoo.storage.conversion import to_onnx
from preset.examples import Example
from preset.labels import ATTRIBUTES, CLASSES
from preset.targets import targets_of
from preset.training import Tensor, train

_MAX_LENGTH = 128
_BATCH_SIZE, _LABELLING_BATCH_SIZE = 48, 24
# The two lowest layers stay as pretrained, which saves a quarter of the training time.
_FROZEN = re.compile(r"start|end|positions|input_norm_\w+|\w+_[01]_(kernel|bias)")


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
