"""A WordPiece tokenizer, whose vocabulary can spell every word."""

import math
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from string import ascii_lowercase, digits, punctuation
from typing import TypeVar

import numpy as np

from hatezoo.preprocessing.encoding import window_spans

Result = TypeVar("Result")

_MOST_WORDS = 2**16
_LONGEST_WORD = 60


class WordCache(dict[str, Result]):
    """The results of `function`, each computed when it is first looked up.

    A hit is a plain dict lookup, which is quicker than a call through `lru_cache`. To bound its
    memory, the cache leaves out very long words, and empties itself when it is full.
    """

    def __init__(self, function: Callable[[str], Result]) -> None:
        self._function = function

    def map(self, words: Iterable[str]) -> Iterator[Result]:
        """The result for each word."""
        return map(self.__getitem__, words)

    def __missing__(self, word: str) -> Result:
        result = self._function(word)
        if len(self) >= _MOST_WORDS:
            self.clear()
        if len(word) <= _LONGEST_WORD:
            self[word] = result
        return result


PADDING = "[PAD]"
INSIDE = "##"
"""Marks a piece that continues a word."""

CHARACTERS = [
    *(ascii_lowercase + digits + punctuation),
    *(INSIDE + character for character in ascii_lowercase + digits),
]

_ID_BYTES = 4


class WordPieces:
    """Spells cleaned posts in `pieces`, always taking the longest that fits, as BERT does.

    A token with a capital is a name. Its initial is a piece alone, so that the name does not
    share a piece with a word that it happens to begin with.
    """

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = list(pieces)
        self.ids = {piece: at for at, piece in enumerate(pieces)}
        # Ids are cached as bytes, which join into an array without a Python loop.
        self._packed = WordCache(lambda token: array("i", self.spell(token)).tobytes())

    def spell(self, token: str) -> tuple[int, ...]:
        """The ids of one token."""
        if token in self.ids:
            return (self.ids[token],)
        ids: list[int] = []
        start = 0
        if token[:1].isupper():
            token = token.lower()
            ids, start = list(self.spell(token[0])), 1
        while start < len(token):
            mark = INSIDE if start else ""
            for end in range(len(token), start, -1):
                if (found := self.ids.get(mark + token[start:end])) is not None:
                    ids.append(found)
                    break
            start = end  # A character that is no piece is skipped.
        return tuple(ids)

    def sequence(self, cleaned: str) -> list[int]:
        """The ids of a whole post."""
        return array("i", self._bytes(cleaned)).tolist()

    def count(self, cleaned: str) -> int:
        """How many pieces spell a post."""
        return len(self._bytes(cleaned)) // _ID_BYTES

    def encode(self, cleaned: Sequence[str], length: int) -> np.ndarray:
        """The same as `padded` gives for each post's `sequence`."""
        rows = list(map(self._bytes, cleaned))
        size = min(max([_ID_BYTES, *map(len, rows)]), length * _ID_BYTES)
        joined = bytearray().join([row[:size].ljust(size, b"\0") for row in rows])
        return np.frombuffer(joined, np.int32).reshape(-1, size // _ID_BYTES)

    def windows(self, cleaned: str, length: int, overlap: int | None = None) -> list[str]:
        """Runs of whole tokens that cover a post, and each fit in `length` pieces.

        Neighbours share about `overlap` pieces. With None, they share half of a window.
        """
        if len(cleaned) <= length:  # No piece is shorter than a character.
            return [cleaned]
        tokens = cleaned.split()
        sizes = [size // _ID_BYTES for size in map(len, self._packed.map(tokens))]
        if sum(sizes) <= length:
            return [cleaned]
        # Room is left for the rest of a token that a span would cut.
        size = max(length - max(sizes) + 1, 1)
        starts = list(accumulate(sizes[:-1], initial=0))
        total = starts[-1] + 1
        spans = window_spans(total, size) if overlap is None else _even_spans(total, size, overlap)
        runs = (tokens[bisect_left(starts, at) : bisect_left(starts, end)] for at, end in spans)
        return [" ".join(run) for run in runs if run]

    def _bytes(self, cleaned: str) -> bytes:
        return b"".join(self._packed.map(cleaned.split()))


def _even_spans(total: int, size: int, overlap: int) -> list[tuple[int, int]]:
    """The fewest spans of at most `size` that cover `total` items, all about equally long."""
    overlap = min(overlap, size // 2)
    count = max(math.ceil((total - overlap) / (size - overlap)), 1)
    edges = [(total - overlap) * number // count for number in range(count + 1)]
    return [(start, stop + overlap) for start, stop in pairwise(edges)]
