"""A streaming reader of fastText's `.bin` models.

Their character n-grams give a vector to any word (Bojanowski, Grave, Joulin and Mikolov, "Enriching
Word Vectors with Subword Information", 2017).
"""

import struct
from array import array
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np

from hatezoo.preprocessing.vectors.word2vec import (
    Floats,
    FoundVectors,
    VectorFileError,
    best_spellings,
    case_folded,
    decode,
    records,
)

_MAGIC = struct.pack("<i", 793712314)
_SETTINGS = "<i20x5i12x"  # The training options that do not affect a vector are skipped.
_ENTRY_BYTES = 9  # After each word of the dictionary come its count and its kind.
_END_OF_SENTENCE = "</s>"


class _Settings(NamedTuple):
    dimension: int
    loss: int
    model: int
    buckets: int
    shortest: int
    longest: int


def is_fasttext(head: bytes) -> bool:
    """Whether a file that starts with `head` is a model. Early ones have no magic number."""
    if head.startswith(_MAGIC):
        return True
    if len(head) < struct.calcsize(_SETTINGS):
        return False
    settings = _Settings(*struct.unpack_from(_SETTINGS, head))
    return 0 < settings.dimension < 2**16 and 1 <= settings.loss <= 4 and 1 <= settings.model <= 3


def read_fasttext(stream: IO[bytes], words: Sequence[str]) -> FoundVectors:
    """Average each word's own row, if it has one, with its n-grams' rows."""
    versioned = stream.read(4) == _MAGIC
    stream.seek(8 if versioned else 0)
    settings = _Settings(*_unpack(stream, _SETTINGS))
    entries, known = _unpack(stream, "<2i12x")
    pruned = versioned and _unpack(stream, "<q")[0] >= 0

    wanted = set(map(case_folded, words))
    own_rows: dict[str, int] = {}
    end = stream.tell() + entries * (1 + _ENTRY_BYTES)
    for row, (token, _) in enumerate(records(stream, entries, b"\0", _ENTRY_BYTES)):
        end += len(token)
        if row < known and case_folded(decode(token)) in wanted:
            own_rows[decode(token)] = row
    stream.seek(end)
    if pruned or (versioned and _unpack(stream, "<?")[0]):
        raise VectorFileError("is a quantised fastText model, which cannot be read")
    height, width = _unpack(stream, "<2q")
    fits = (height, width) == (known + settings.buckets, settings.dimension)
    if not fits or not 0 < width < 2**16 or settings.buckets < 0:
        raise VectorFileError(f"has a {height} x {width} table that does not fit its header")

    spellings = best_spellings(words, own_rows)
    distinct = list(dict.fromkeys(words))
    rows, owners = array("q"), array("q")
    for owner, word in enumerate(distinct):
        spelling = spellings.get(word, word)
        parts = [known + bucket for bucket in _buckets(spelling, settings)]
        if spelling in own_rows:
            parts.append(own_rows[spelling])
        rows.extend(parts)
        owners.extend([owner] * len(parts))

    sums = _add_rows(stream, rows, owners, np.zeros((len(distinct), width), np.float32), height)
    counts = np.bincount(owners, minlength=len(distinct)).tolist()
    averaged = zip(distinct, sums, counts, strict=True)
    return FoundVectors(width, {word: total / count for word, total, count in averaged if count})


def _add_rows(
    stream: IO[bytes], rows: Sequence[int], owners: Sequence[int], sums: Floats, height: int
) -> Floats:
    """Add each of the table's `rows` to its owner's sum, in file order: a zip is unpacked once."""
    start, width = stream.tell(), sums.shape[1]
    previous, vector = -1, np.zeros(width, dtype=np.float32)
    for position in np.argsort(rows):
        if rows[position] != previous:
            previous = rows[position]
            vector = _read_row(stream, start, previous, width)
        sums[owners[position]] += vector
    if previous < height - 1:
        _read_row(stream, start, height - 1, width)  # A cut file fails whichever words are asked.
    if not np.isfinite(sums).all():
        raise VectorFileError("has a value that is not a finite number")
    return sums


def _buckets(word: str, settings: _Settings) -> Iterator[int]:
    """The bucket of each character n-gram of `<word>`: FNV-1a, over signed bytes."""
    if settings.buckets == 0 or word == _END_OF_SENTENCE:
        return
    letters = [letter.encode("utf-8", "replace") for letter in f"<{word}>"]
    for start in range(len(letters)):
        state = 2166136261
        for length, letter in enumerate(letters[start : start + settings.longest], start=1):
            for byte in letter:
                state = (state ^ (byte if byte < 128 else byte - 256)) * 16777619 & 0xFFFFFFFF
            lone_bracket = length == 1 and start in (0, len(letters) - 1)
            if length >= settings.shortest and not lone_bracket:
                yield state % settings.buckets


def _read_row(stream: IO[bytes], start: int, row: int, width: int) -> Floats:
    stream.seek(start + 4 * width * row)
    values = stream.read(4 * width)
    if len(values) < 4 * width:
        raise VectorFileError(f"is cut short before row {row + 1} of its table")
    return np.frombuffer(values, dtype="<f4")


def _unpack(stream: IO[bytes], layout: str) -> tuple[int, ...]:
    try:
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))
    except struct.error as error:
        raise VectorFileError("is cut short in its header") from error
