"""Choosing a source of word vectors, and filling an embedding matrix from it."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from hatezoo.data.cache import is_offline
from hatezoo.errors import HatezooError, StandInWarning, UnavailableError, unknown_choice
from hatezoo.files import PathLike, user_path
from hatezoo.preprocessing.language import ENGLISH, MIXED
from hatezoo.preprocessing.vectors.catalogue import PUBLISHED, published
from hatezoo.preprocessing.vectors.files import VectorFile, stem
from hatezoo.preprocessing.vectors.stand_ins import MiniLM, Random, TokenLists, Trained
from hatezoo.preprocessing.vectors.word2vec import Floats

NAMES = (*PUBLISHED, "minilm", "multilingual-minilm", "trained", "random")
_DIMENSION = 300  # Of the vectors for a mixture of languages, which stand in for no others.
_OOV_RULES = ("uniform", "zeros")

# What "auto" has failed to download in this process.
_failed: set[str] = set()


@dataclass(frozen=True, eq=False)
class WordVectors:
    """A float32 row for each word, and the share of the words that the source had a vector for."""

    matrix: Floats
    coverage: float


@dataclass(frozen=True)
class VectorSource:
    """Word vectors that are here and ready to read. `choose_vectors` makes one.

    Attributes:
        name: A source's name or a file's base name, never a full path.
        stands_in_for: The paper's vectors, when these are not they.
    """

    name: str
    stands_in_for: str | None
    _provider: VectorFile | MiniLM | Trained | Random = field(repr=False)

    @property
    def fingerprint(self) -> str:
        """Changes when the content does. The first time, it costs a pass through the file."""
        return self._provider.fingerprint()

    def embed(
        self, words: Sequence[str], *, posts: TokenLists = (), seed: int = 0, oov: str = "uniform"
    ) -> WordVectors:
        """Look up `words`. Only "trained" uses `posts`, the tokenised training texts."""
        words, provider = _checked(words, oov), self._provider
        if isinstance(provider, Trained):
            dimension, found = provider.learn(words, posts, seed)
        else:
            dimension, found = provider.read(words)
        matrix = np.zeros((len(words), dimension), dtype=np.float32)
        for row, word in enumerate(words):
            if word in found:
                matrix[row] = found[word]
            elif oov == "uniform" or isinstance(provider, Random):
                matrix[row] = _uniform(word, dimension, seed)
        return WordVectors(matrix, sum(word in found for word in words) / max(len(words), 1))

    def record(self, coverage: float) -> dict[str, Any]:
        """What a model's provenance says of these vectors."""
        named = {"name": self.name, "stands_in_for": self.stands_in_for}
        return named | {"coverage": round(coverage, 4)}


def load_vectors(
    source: PathLike, words: Sequence[str], seed: int = 0, oov: str = "uniform"
) -> Floats:
    """A float32 matrix with a row for each of `words`, streamed from `source`.

    Args:
        source: A name such as "glove-twitter-100", or the path of a GloVe, word2vec, fastText
            or Paragram file: plain, gzipped or zipped.
        words: The words to keep. A cased file serves lower-cased words; an exact match wins.
        seed: Fixes the rows of missing words.
        oov: A missing word's row is "uniform" in [-0.25, 0.25], or "zeros".
    """
    words = _checked(words, oov)
    chosen = _choose(source, "glove-twitter-100", strict=False, has_posts=False)
    return chosen.embed(words, seed=seed, oov=oov).matrix


def choose_vectors(
    requested: PathLike, *, default: str, strict: bool = False, language: str | None = None
) -> VectorSource:
    """Find the vectors that a user asked for, downloading them if need be.

    Args:
        requested: A name or a path, which is never swapped; or "auto", which takes `default`,
            else "minilm", else "trained", and warns of a stand-in.
        default: The name of the paper's vectors. Stand-ins take its dimension.
        strict: "auto" raises `UnavailableError` rather than use a stand-in.
        language: Outside English, fastText's vectors of that language take the place of `default`,
            and "multilingual-minilm" that of "minilm". A mixture takes the latter at once.
    """
    if default not in PUBLISHED:
        raise unknown_choice("default vectors", default, PUBLISHED)
    if language not in (None, ENGLISH):
        default = "multilingual-minilm" if language == MIXED else f"fasttext-{language}-300"
    return _choose(requested, default, strict)


def _choose(
    requested: PathLike, default: str, strict: bool, has_posts: bool = True
) -> VectorSource:
    if requested == "auto":
        return _best_available(default, strict, has_posts)
    if isinstance(requested, str) and (requested in NAMES or published(requested)):
        return _named(requested, default)
    return _user_file(os.fspath(requested), default)


def _best_available(default: str, strict: bool, has_posts: bool) -> VectorSource:
    try:
        return _try_once(default, default)
    except UnavailableError as error:
        if strict:
            raise
        problem = str(error)
    try:
        minilm = "minilm" if default in PUBLISHED else "multilingual-minilm"
        source, description = _try_once(minilm, default), "built from MiniLM's token table"
    except UnavailableError:
        if not has_posts:
            raise UnavailableError(problem) from None
        source, description = _named("trained", default), "learnt from the training texts"
    warnings.warn(
        f"Using the stand-in {source.name!r}, word vectors {description}. {problem}",
        StandInWarning,
        stacklevel=4,
    )
    return source


def _try_once(name: str, default: str) -> VectorSource:
    """Look on disk every time, but wait for a failing download only once."""
    if published(name) and is_offline():
        return _named(name, default)
    try:
        return _named(name, default, download=name not in _failed)
    except UnavailableError:
        _failed.add(name)
        raise


def _named(name: str, default: str, *, download: bool = True) -> VectorSource:
    dimension = wanted.dimension if (wanted := published(default)) else _DIMENSION
    source = partial(VectorSource, name, None if name == default else default)
    if vectors := published(name):
        return source(vectors.fetch(download=download))
    if name in ("minilm", "multilingual-minilm"):
        return source(MiniLM.fetch(dimension, download=download, multilingual=name != "minilm"))
    return source(Trained(dimension) if name == "trained" else Random(dimension))


def _user_file(requested: str, default: str) -> VectorSource:
    path = user_path(requested)
    stems = wanted.stems if (wanted := published(default)) else set()
    file = VectorFile.at(path, prefer=stems)
    if file is not None:
        stands_in_for = None if stem(file.name) in stems else default
        return VectorSource(path.name, stands_in_for, file)
    if requested and os.path.exists(path):  # noqa: PTH110 (Path's raises for a long name)
        raise HatezooError(f"{requested} is not an ordinary file. Name a vector file.")
    if path.suffix or len(path.parts) > 1:
        raise HatezooError(f"There is no vector file {requested}. Check the path.")
    raise HatezooError(f"{unknown_choice('word vectors', requested, NAMES)} Or name a file.")


def _checked(words: Sequence[str], oov: str) -> list[str]:
    if oov not in _OOV_RULES:
        raise unknown_choice("oov", oov, _OOV_RULES)
    listed = list(words)
    if isinstance(words, str) or not all(isinstance(word, str) for word in listed):
        raise HatezooError("words must be a list of strings, such as ['cat', 'dog'].")
    return listed


def _uniform(word: str, dimension: int, seed: int) -> np.ndarray:
    """Drawn from the word and the seed alone, so it is the same in every vocabulary."""
    stream = hashlib.shake_128(f"{seed} {word}".encode("utf-8", "surrogatepass"))
    return np.frombuffer(stream.digest(4 * dimension), dtype="<u4") / 2**33 - 0.25
