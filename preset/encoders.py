"""Running a pretrained encoder over many posts, quickly, and never twice over the same one."""

import hashlib
import json
import re
import tempfile
import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keras
import numpy as np

from hatezoo.baselines.transformers.checkpoint import Checkpoint
from hatezoo.baselines.transformers.model import build_model
from hatezoo.baselines.transformers.recipe import BertFeaturizer
from hatezoo.bicaps.tuned.recipe import MARKUP
from hatezoo.console import note
from hatezoo.files import atomic_path
from hatezoo.parallel import usable_cores
from hatezoo.preprocessing.encoding import padded
from hatezoo.scoring.runtimes import KerasNetwork, OnnxNetwork
from hatezoo.storage.conversion import to_onnx

Labeller = Callable[[Sequence[str]], np.ndarray]
"""From posts to a row of numbers for each."""

_MAX_LENGTH = 96
_BATCH_SIZE = 24
_LABELLED_AT_ONCE = 5_000
_RUN = re.compile(r"(.)\1{3,}")


class Encoder:
    """A checkpoint's tokenizer, and its network as far as the pooled output."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._length = min(_MAX_LENGTH, checkpoint.max_length)
        # Posts are seen once, so dropout and trainable embeddings would only cost time.
        config = {"max_length": self._length, "dropout": 0.0, **checkpoint.sizes}
        bert = build_model(config, **checkpoint.weights(self._length))
        bert.get_layer("embedding").trainable = False
        self.model = keras.Model(bert.input, bert.get_layer("encoder").output)
        self._featurizer = BertFeaturizer(MARKUP, checkpoint.tokenizer, self._length)

    def sequences(self, posts: Sequence[str]) -> list[list[int]]:
        """Each post's ids. Lower case and short runs of a letter take fewer pieces."""
        cleaned = (unicodedata.normalize("NFKC", self._featurizer.clean(post)) for post in posts)
        short = (" ".join(_RUN.sub(r"\1\1\1", post.lower()).split()) for post in cleaned)
        rows = (self._featurizer.encode([post])["pieces"][0] for post in short)
        return [row[row > 0].tolist() for row in rows]

    def labeller(self, model: keras.Model) -> Labeller:
        """A model on this encoder's input, with 8-bit matrix products, which are twice as fast."""
        from onnxruntime.quantization import quantize_dynamic

        live = KerasNetwork(model)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "teacher.onnx"
            graph = to_onnx(live.forward, live.signature, live.variables)
            # Without the reduced range, sums overflow on processors that lack VNNI.
            quantize_dynamic(graph, path, ["MatMul"], per_channel=True, reduce_range=True)
            network = OnnxNetwork(path.read_bytes(), {}, [])
        network.threads = 1  # A batch for each core is faster than a share of one.

        def label(posts: Sequence[str]) -> np.ndarray:
            sequences = self.sequences(posts)
            order = np.argsort(list(map(len, sequences)), kind="stable")
            batches = np.split(order, range(_BATCH_SIZE, len(order), _BATCH_SIZE))
            inputs = [
                {"pieces": padded([sequences[row] for row in rows], self._length)}
                for rows in batches
            ]
            with ThreadPoolExecutor(usable_cores()) as pool:
                return np.concatenate([*pool.map(network, inputs)])[np.argsort(order)]

        return label


class LabelCache:
    """Keeps in `folder` what a labeller gave for each post, so that a stopped build resumes.

    Args:
        make: Makes the labeller, which is slow, when a post first needs it.
    """

    def __init__(self, folder: Path, make: Callable[[], Labeller]) -> None:
        self._folder, self._make = folder, make
        self._labeller: Labeller | None = None
        self._rows: dict[str, np.ndarray] = {}
        for path in sorted(folder.glob("labels-*.npz")):
            with np.load(path, allow_pickle=False) as stored:
                self._rows.update(zip(stored["keys"].tolist(), stored["rows"], strict=True))

    def __call__(self, posts: Sequence[str]) -> np.ndarray:
        new = [post for post in dict.fromkeys(posts) if digest(post) not in self._rows]
        for start in range(0, len(new), _LABELLED_AT_ONCE):
            some = new[start : start + _LABELLED_AT_ONCE]
            self._labeller = self._labeller or self._make()
            keys, rows = list(map(digest, some)), self._labeller(some)
            path = self._folder / f"labels-{digest(keys)}.npz"
            with atomic_path(path) as unfinished, unfinished.open("wb") as file:
                np.savez(file, keys=keys, rows=rows)
            self._rows.update(zip(keys, rows, strict=True))
            note(f"  {self._folder.name}: labelled {start + len(some):,} of {len(new):,} posts.")
        return np.array([self._rows[digest(post)] for post in posts])


def digest(*data: object) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]
