"""Vectors for when a paper's own cannot be had: from MiniLM's embeddings, or trained here."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from hatezoo.data.hub import hub_file
from hatezoo.errors import HatezooError
from hatezoo.preprocessing.vectors.files import content_digest
from hatezoo.preprocessing.vectors.word2vec import Floats, FoundVectors

TokenLists = Sequence[Sequence[str]]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# The papers' learning rates and initialisers suit values of about GloVe's size.
STANDARD_DEVIATION = 0.45
# The multilingual pieces say less about a word, so training must be able to move them further.
_MULTILINGUAL_DEVIATION = 0.15

_MOST_ROWS_FOR_PCA = 40_000  # All of MiniLM's, and a seventh of the multilingual model's.
_NO_MEANING = ("[UNK]", "<unk>", "▁")


@dataclass(frozen=True)
class MiniLM:
    """Word vectors from the embedding matrix of a small transformer, which is never run."""

    tokenizer: Path
    weights: Path
    dimension: int
    deviation: float = STANDARD_DEVIATION

    @classmethod
    def fetch(
        cls, dimension: int, *, download: bool = True, multilingual: bool = False
    ) -> "MiniLM":
        model = MULTILINGUAL_MINILM if multilingual else MINILM
        tokenizer, weights = (
            hub_file(model, name, "name a vector file", download)
            for name in ("tokenizer.json", "model.safetensors")
        )
        deviation = _MULTILINGUAL_DEVIATION if multilingual else STANDARD_DEVIATION
        return cls(tokenizer, weights, dimension, deviation)

    def fingerprint(self) -> str:
        return f"{content_digest(self.weights)}-{self.dimension}"

    def ascii_pieces(self) -> tuple[list[str], Floats]:
        """The word pieces that plain text can have, and their rows."""
        ids = json.loads(self.tokenizer.read_bytes())["model"]["vocab"]
        pieces = [p for p in ids if p.isascii() and not (len(p) > 1 and p.startswith("["))]
        table = _pca_embeddings(self.weights, self.dimension, self.deviation)
        return pieces, table[[ids[p] for p in pieces]]

    def read(self, words: Sequence[str]) -> FoundVectors:
        """Add up each word's pieces, over the root of their number so that the scale holds."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.tokenizer))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        unknown = set(map(tokenizer.token_to_id, _NO_MEANING))
        table = _pca_embeddings(self.weights, self.dimension, self.deviation)
        vectors = {}
        for word in words:
            text = word.encode("utf-8", "ignore").decode("utf-8")
            pieces = tokenizer.encode(text, add_special_tokens=False).ids
            if pieces := [piece for piece in pieces if piece not in unknown]:
                vectors[word] = table[pieces].sum(axis=0) / len(pieces) ** 0.5
        return FoundVectors(self.dimension, vectors)


@dataclass(frozen=True)
class Trained:
    """Skip-gram vectors learnt from the training posts."""

    dimension: int

    def fingerprint(self) -> str:
        return f"trained-{self.dimension}"

    def learn(self, words: Sequence[str], posts: TokenLists, seed: int) -> FoundVectors:
        """A single worker makes the result the same in every process."""
        if len(posts) == 0:
            raise HatezooError("'trained' vectors need posts to learn from. Name another source.")
        sentences = [list(post) for post in posts if len(post)]
        if not sentences:
            return FoundVectors(self.dimension, {})
        from gensim.models import Word2Vec

        learnt = Word2Vec(
            sentences,
            vector_size=self.dimension,
            sg=1,
            min_count=1,
            epochs=10,
            workers=1,
            seed=seed,
        ).wv
        table = learnt.vectors - learnt.vectors.mean(axis=0)
        table = (table * (STANDARD_DEVIATION / (table.std() or 1.0))).astype(np.float32)
        rows = learnt.key_to_index
        return FoundVectors(
            self.dimension, {word: table[rows[word]] for word in words if word in rows}
        )


@dataclass(frozen=True)
class Random:
    """No vectors at all, so that every row is drawn at random."""

    dimension: int

    def fingerprint(self) -> str:
        return f"random-{self.dimension}"

    def read(self, words: Sequence[str]) -> FoundVectors:
        return FoundVectors(self.dimension, {})


@lru_cache(maxsize=1)
def _pca_embeddings(weights: Path, dimension: int, deviation: float) -> Floats:
    from safetensors import safe_open

    with safe_open(weights, framework="numpy") as tensors:
        table = tensors.get_tensor("embeddings.word_embeddings.weight")
    step = len(table) // _MOST_ROWS_FOR_PCA + 1
    sample = table[::step].astype(np.float64)
    mean = sample.mean(axis=0)
    sample -= mean
    axes = np.linalg.eigh(sample.T @ sample)[1][:, ::-1][:, :dimension]
    # An axis's sign is arbitrary, and differs between linear algebra libraries.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(dimension)])
    scale = deviation / ((sample @ axes).std() or 1.0)
    parts = np.array_split(table, step)  # The whole of it in float64 would take gigabytes.
    return np.vstack([((part - mean) @ axes * scale).astype(np.float32) for part in parts])
