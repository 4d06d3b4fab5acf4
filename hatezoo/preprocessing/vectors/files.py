"""Opening a vector file, which may be plain, gzipped or in a zip.

Its format is recognised from its content.
"""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

from hatezoo.data.cache import file_digests
from hatezoo.errors import HatezooError
from hatezoo.preprocessing.vectors.fasttext import is_fasttext, read_fasttext
from hatezoo.preprocessing.vectors.word2vec import (
    FoundVectors,
    VectorFileError,
    is_binary,
    is_text,
    read_binary,
    read_text,
)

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
