"""Streaming readers of word2vec's binary form and its text form, which GloVe and others share.

Rows are handled as bytes: GloVe-Twitter has U+0085 as a word, which `str` takes for white space.
"""

import codecs
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class FoundVectors(NamedTuple):
    """The vectors of those words that a source knows."""

    dimension: int
    vectors: dict[str, Floats]


class VectorFileError(Exception):
    """A fault inside a vector file. The message continues a sentence that names the file."""


def decode(token: bytes) -> str:
    """Invalid UTF-8 is escaped, not dropped, so that it never collides with a real word."""
    return token.decode("utf-8", "surrogateescape")


def case_folded(word: str) -> str:
    """In lower case, with accents composed: a file may hold `é` as one character or as two."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word).lower()


def best_spellings(words: Sequence[str], spellings: Iterable[str]) -> dict[str, str]:
    """For each word, its exact spelling, else lower case, else the first (commonest) case."""
    exact = dict.fromkeys(spellings)
    folded: dict[str, str] = {}
    for spelling in exact:
        if spelling == spelling.lower() or case_folded(spelling) not in folded:
            folded[case_folded(spelling)] = spelling
    return {
        word: word if word in exact else folded[case_folded(word)]
        for word in words
        if case_folded(word) in folded
    }


_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?(\d{1,12})[ \t]+([1-9]\d{0,4})[ \t\r]*\n")
_NOT_TEXT = re.compile(rb"[^\t\n\r -~]")
_BLOCK_BYTES = 1 << 20


def is_binary(head: bytes) -> bool:
    """Whether a file that starts with `head` is word2vec's binary form."""
    header = _HEADER.match(head)
    if not header:
        return False
    dimension, rows = int(header[2]), head[header.end() :]
    if _count_values(rows.lstrip(b"\r\n").partition(b"\n")[0]) >= min(dimension, 2):
        return False
    return bool(_NOT_TEXT.search(rows.partition(b" ")[2]))


def is_text(head: bytes) -> bool:
    """Whether a file that starts with `head` begins with a header, or a word and numbers."""
    return _count_values(head.partition(b"\n")[0]) > 0


def read_text(stream: IO[bytes], words: Sequence[str]) -> FoundVectors:
    """Read GloVe, Paragram, word2vec text or fastText `.vec`. Only wanted rows are parsed."""
    first = stream.readline().removeprefix(codecs.BOM_UTF8)
    if header := _HEADER.fullmatch(first):
        promised, dimension = int(header[1]), int(header[2])
        lines = enumerate(stream, start=2)
    else:
        promised, dimension = 0, _count_values(first)
        lines = enumerate(chain([first], stream), start=1)

    wanted = set(map(case_folded, words))
    kept: dict[str, Floats] = {}
    number, rows = 1, 0
    try:
        for number, line in lines:
            row = line.rstrip()
            if not row:
                continue
            rows += 1
            if row.count(b" ") == dimension:
                word = decode(row[: row.index(b" ")])
            else:
                word = decode(_irregular_word(row, dimension, number))
            if case_folded(word) in wanted and word not in kept:
                kept[word] = _parse_values(row, dimension, number)
    except EOFError as error:
        raise VectorFileError(f"is cut short after line {number}") from error
    if rows < promised:
        raise VectorFileError(f"is cut short after line {number}: it promises {promised:,} words")
    return _vectors_for(words, kept, dimension)


def read_binary(stream: IO[bytes], words: Sequence[str]) -> FoundVectors:
    """Read word2vec's binary form, with or without a newline after each vector."""
    count, dimension = map(int, stream.readline().removeprefix(codecs.BOM_UTF8).split())
    wanted = set(map(case_folded, words))
    kept: dict[str, Floats] = {}
    end = stream.tell() + count * (1 + 4 * dimension)
    for number, (token, values) in enumerate(records(stream, count, b" ", 4 * dimension), start=1):
        end += len(token)
        word = decode(token.lstrip(b"\n"))
        if case_folded(word) in wanted and word not in kept:
            kept[word] = np.frombuffer(values, dtype="<f4")
            if not np.isfinite(kept[word]).all():
                raise VectorFileError(f"has a value that is not a finite number in word {number}")
    # Rows have no markers of their own, so a wrong dimension shows only in what is left over.
    stream.read(_BLOCK_BYTES)
    if stream.tell() > end + len(b"\r\n"):
        raise VectorFileError(
            f"holds more than the {count:,} words of {dimension} values on line 1"
        )
    return _vectors_for(words, kept, dimension)


def records(stream: IO[bytes], count: int, end: bytes, width: int) -> Iterator[tuple[bytes, bytes]]:
    """Yield `count` pairs of a token closed by the byte `end` and the `width` bytes after it.

    The stream is read in blocks, and so is left somewhere past the last pair.
    """
    block, start = b"", 0
    for number in range(1, count + 1):
        split = block.find(end, start)
        while split < 0 or split + width >= len(block):
            if split < 0 and len(block) - start > _BLOCK_BYTES:
                raise VectorFileError(f"is damaged at word {number} of {count}")
            try:
                more = stream.read(_BLOCK_BYTES)
            except EOFError:
                more = b""
            if not more:
                raise VectorFileError(f"is cut short at word {number} of {count}")
            block, start = block[start:] + more, 0
            split = block.find(end)
        yield block[start:split], block[split + 1 : split + 1 + width]
        start = split + 1 + width


def _vectors_for(words: Sequence[str], kept: dict[str, Floats], dimension: int) -> FoundVectors:
    spellings = best_spellings(words, kept)
    return FoundVectors(dimension, {word: kept[spelling] for word, spelling in spellings.items()})


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _count_values(row: bytes) -> int:
    """How many numbers end a row. The first field is the word, even if it is a number."""
    return sum(1 for _ in takewhile(_is_number, reversed(row.split()[1:])))


def _irregular_word(row: bytes, dimension: int, number: int) -> bytes:
    """The word of a row that has tabs, runs of spaces, or spaces inside the word."""
    fields = row.split()
    values = _count_values(row)
    if row[:1].isspace() and len(fields) == dimension and _is_number(fields[0]):
        return b" "
    # In "route 66 0.1 0.2" the whole number belongs to the word.
    numbered = (
        values > dimension and fields[-dimension - 1].isdigit() and b"." in fields[-dimension]
    )
    if values != dimension and not (numbered and values == dimension + 1):
        raise VectorFileError(
            f"has {values} values on line {number}, where {dimension} are expected"
        )
    return b" ".join(fields[:-dimension])


def _parse_values(row: bytes, dimension: int, number: int) -> Floats:
    try:
        with np.errstate(over="ignore"):
            vector = np.array(row.split()[-dimension:], dtype=np.float32)
        if len(vector) == dimension and np.isfinite(vector).all():
            return vector
    except ValueError:
        pass
    raise VectorFileError(f"does not have {dimension} finite numbers on line {number}")
