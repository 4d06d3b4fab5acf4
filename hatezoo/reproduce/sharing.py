"""Work that many jobs need, done once: cleaning a corpus, reading a file of word vectors."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from hatezoo.preprocessing.vectors import VectorSource, WordVectors

T = TypeVar("T")


class Shared(Generic[T]):
    """A value that is made when the first job needs it, and then travels to each job's process."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make

    @cached_property
    def value(self) -> T:
        return self._make()

    def __getstate__(self) -> dict[str, T]:
        return {"value": self.value}


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Wait until no other process is in such a block for this folder, if the system has locks."""
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have none.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@dataclass(frozen=True)
class _Preloaded(VectorSource):
    rows: Mapping[str, int] = field(repr=False)
    vectors: WordVectors = field(repr=False)

    def embed(self, words: Sequence[str], **_: object) -> WordVectors:
        matrix = self.vectors.matrix[[self.rows[word] for word in words]]
        return WordVectors(matrix, self.vectors.coverage)


def preload(
    source: VectorSource, cleaned: Iterable[str], seed: int, oov: str = "uniform"
) -> VectorSource:
    """`source`, read once for all the words of a corpus, whose coverage it then reports.

    This leaks nothing between folds: a word's row depends on that word and the seed alone. Vectors
    that are learnt from the posts do not have that property, so they are left to each fold.
    """
    if source.name == "trained":
        return source
    words = sorted({word for post in cleaned for word in post.split()})
    rows = {word: row for row, word in enumerate(words)}
    return _Preloaded(**vars(source), rows=rows, vectors=source.embed(words, seed=seed, oov=oov))
