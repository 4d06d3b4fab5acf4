"""Streaming readers of vector files: text, word2vec's binary form, and fastText's `.bin` models.

A file may be plain, gzipped or in a zip, and its format is recognised from its content.

Rows are handled as bytes: GloVe-Twitter has U+0085 as a word, which `str` takes for white space.
A fastText model's character n-grams give a vector to any word (Bojanowski, Grave, Joulin and
Mikolov, "Enriching Word Vectors with Subword Information", 2017).
"""

import codecs
import gzip
import io
import os
import re
import struct
import unicodedata
import zipfile
import zlib
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hatezoo.data.cache import file_digests
from hatezoo.errors import HatezooError

Floats = NDArray[np.float32]


class FoundVectors(NamedTuple):
    """The vectors of those words that a source knows."""

    dimension: int
    vectors: dict[str, Floats]


class VectorFileError(Exception):
    """A fault inside a vector file. The message continues a sentence that names the file."""


_BUFFER_BYTES = 1 << 16
_HEAD_BYTES = 1 << 18


@dataclass(frozen=True)
class VectorFile:
    """A file, and for a zip archive the member to read."""

    path: Path
    member: str = ""

    @classmethod
    def at(cls, path: Path, prefer: Collection[str] = ()) -> "VectorFile | None":
        """The file at `path`, which may be `archive.zip/member`; None if there is none.

        Of several vector files in an archive, one whose `stem` is in `prefer` is taken.
        """
        # Path's own is_file raises for a long name.
        holder = next((part for part in (path, *path.parents) if os.path.isfile(part)), None)  # noqa: PTH113
        if holder is None:
            return None
        with _reporting_errors(holder.name):
            with holder.open("rb") as file:
                zipped = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
            if zipped:
                asked = path.relative_to(holder).as_posix() if holder != path else ""
                found = cls(holder.absolute(), _choose_member(holder, asked, prefer))
            elif holder == path:
                found = cls(path.absolute())
            else:
                return None
            with found._open() as stream:
                _reader_for(stream)
        return found

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name or self.path.name

    def fingerprint(self) -> str:
        return f"{content_digest(self.path)}/{self.member}".rstrip("/")

    def read(self, words: Sequence[str]) -> FoundVectors:
        """Pass once through the file, keeping only the vectors of `words`."""
        label = f"{self.name} in {self.path.name}" if self.member else self.name
        with _reporting_errors(label), self._open() as stream:
            return _reader_for(stream)(stream, words)

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(self.path.open("rb", buffering=_BUFFER_BYTES))
            if self.member:
                archive = stack.enter_context(zipfile.ZipFile(stream))
                member: Any = stack.enter_context(archive.open(self.member))
                stream = io.BufferedReader(member, _BUFFER_BYTES)  # Splits lines in C.
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            yield stream


def stem(file_name: str) -> str:
    """A file's name in lower case, without the endings that say how it is stored."""
    name = PurePosixPath(file_name).name.lower()
    for ending in (".zip", ".gz", ".txt", ".vec", ".bin"):
        name = name.removesuffix(ending)
    return name


def content_digest(path: Path) -> str:
    """A short digest of a file's content. A large file is read again only once it has changed."""
    status = path.stat()
    if status.st_size < _HEAD_BYTES:
        return file_digests(path)["sha256"][:16]
    return _remembered_digest(path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=32)
def _remembered_digest(path: Path, version: tuple[int, ...]) -> str:
    return file_digests(path)["sha256"][:16]


def _reader_for(stream: IO[bytes]) -> Callable[[IO[bytes], Sequence[str]], FoundVectors]:
    head = b""
    with suppress(EOFError):  # The reader will say where a cut gzip ends.
        while len(head) < _HEAD_BYTES and (more := stream.read(512)):
            head += more
    stream.seek(0)
    if is_fasttext(head):
        return read_fasttext
    if is_binary(head):
        return read_binary
    if is_text(head):
        return read_text
    raise VectorFileError("does not have a word and its numbers on line 1")


def _choose_member(path: Path, asked: str, prefer: Collection[str]) -> str:
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if _may_hold_vectors(name)]
    if not members:
        raise VectorFileError("holds no vector file")
    if asked:
        chosen = [name for name in members if name == asked]
    else:
        chosen = [name for name in members if stem(name) in prefer] or members
    # fastText ships each model as .bin and .vec, and the first has all that the second has.
    if len({stem(name) for name in chosen}) == 1:
        chosen = [name for name in chosen if name.endswith(".bin")] or chosen
    if len(chosen) != 1:
        raise HatezooError(
            f"{path.name} holds {', '.join(members)}. Name one, as in {path}/{members[0]}."
        )
    return chosen[0]


def _may_hold_vectors(member: str) -> bool:
    name = member.rpartition("/")[2].lower()
    is_note = name.startswith((".", "readme", "license", "licence")) or name.endswith(".md")
    return bool(name) and not is_note


@contextmanager
def _reporting_errors(name: str) -> Iterator[None]:
    advice = "Supply a whole GloVe, word2vec, fastText or Paragram file."
    try:
        yield
    except VectorFileError as error:
        raise HatezooError(f"{name} {error}. {advice}") from error
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise HatezooError(f"{name} is cut short or damaged. {advice}") from error
    except RuntimeError as error:  # What zipfile raises for a password or an unknown method.
        raise HatezooError(f"Cannot unpack {name}. Unpack it first, and name the file.") from error
    except OSError as error:
        raise HatezooError(f"Cannot read {name}: {error.strerror or error}.") from error


def decode(token: bytes) -> str:
    """Invalid UTF-8 is escaped, not dropped, so that it never collides with a real word."""
    return token.decode("utf-8", "surrogateescape")


def _folded(word: str) -> str:
    """In lower case, with accents composed: a file may hold `é` as one character or as two."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFC", word).lower()


def best_spellings(words: Sequence[str], spellings: Iterable[str]) -> dict[str, str]:
    """For each word, its exact spelling, else lower case, else the first (commonest) case."""
    exact = dict.fromkeys(spellings)
    folded: dict[str, str] = {}
    for spelling in exact:
        if spelling == spelling.lower() or _folded(spelling) not in folded:
            folded[_folded(spelling)] = spelling
    return {
        word: word if word in exact else folded[_folded(word)]
        for word in words
        if _folded(word) in folded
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

    wanted = set(map(_folded, words))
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
            if _folded(word) in wanted and word not in kept:
                kept[word] = _parse_values(row, dimension, number)
    except EOFError as error:
        raise VectorFileError(f"is cut short after line {number}") from error
    if rows < promised:
        raise VectorFileError(f"is cut short after line {number}: it promises {promised:,} words")
    return _vectors_for(words, kept, dimension)


def read_binary(stream: IO[bytes], words: Sequence[str]) -> FoundVectors:
    """Read word2vec's binary form, with or without a newline after each vector."""
    count, dimension = map(int, stream.readline().removeprefix(codecs.BOM_UTF8).split())
    wanted = set(map(_folded, words))
    kept: dict[str, Floats] = {}
    end = stream.tell() + count * (1 + 4 * dimension)
    for number, (token, values) in enumerate(records(stream, count, b" ", 4 * dimension), start=1):
        end += len(token)
        word = decode(token.lstrip(b"\n"))
        if _folded(word) in wanted and word not in kept:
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

    wanted = set(map(_folded, words))
    own_rows: dict[str, int] = {}
    end = stream.tell() + entries * (1 + _ENTRY_BYTES)
    for row, (token, _) in enumerate(records(stream, entries, b"\0", _ENTRY_BYTES)):
        end += len(token)
        if row < known and _folded(decode(token)) in wanted:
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
