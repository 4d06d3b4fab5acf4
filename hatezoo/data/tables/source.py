"""The bytes of a file or a pipe, decompressed, in pieces as they arrive."""

import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO

from hatezoo.errors import HatezooError
from hatezoo.files import PathLike, user_path

CHUNK_SIZE = 1 << 16
_GZIP_SIGNATURE = b"\x1f\x8b"


class UnreadableError(Exception):
    """A fault found below the level of rows. Whoever counts the rows says where it is."""

    def at(self, name: str, row: int) -> HatezooError:
        return row_error(name, row, str(self))


def row_error(name: str, row: int, problem: str) -> HatezooError:
    return HatezooError(f"{name}, row {row}: {problem}")


def display_name(path: PathLike) -> str:
    return "Standard input" if path == "-" else os.fspath(path)


def format_suffix(path: PathLike) -> str:
    """The extension that tells the format: `.csv` for `Posts.CSV.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


class Source:
    """An open file, or standard input for `-`. It is closed with `resources`."""

    def __init__(self, path: PathLike, resources: ExitStack) -> None:
        self.name = display_name(path)
        self.suffix = format_suffix(path)
        self.resources = resources
        self._file = self._open(path)
        self.is_pipe = not self._file.seekable()
        self._size = 0 if self.is_pipe else _bytes_left(self._file)
        self._bytes_read = 0

        self.start, self.chunks = _peek(self._read())
        self._compressed = self.start.startswith(_GZIP_SIGNATURE)
        if self._compressed:
            self.start, self.chunks = _peek(_decompress(self.chunks))

    def fraction_read(self) -> float | None:
        return min(1.0, self._bytes_read / self._size) if self._size else None

    def seekable_file(self) -> IO[bytes]:
        """The whole content, for formats that keep their index at the end."""
        if not (self.is_pipe or self._compressed):
            self._file.seek(0)
            return self._file
        copy = self.resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.writelines(self.chunks)
        copy.seek(0)
        return copy

    def _open(self, path: PathLike) -> IO[bytes]:
        # Unbuffered, because a buffered read waits for a pipe to fill the buffer.
        if path == "-":
            if sys.stdin is None:
                raise HatezooError("Standard input is closed. Name a file instead of -.")
            return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        location = user_path(path)
        try:
            return self.resources.enter_context(location.open("rb", buffering=0))
        except OSError as error:
            raise HatezooError(f"Cannot read {path}: {error.strerror}. Check the path.") from error

    def _read(self) -> Iterator[bytes]:
        while chunk := self._file.read(CHUNK_SIZE):
            self._bytes_read += len(chunk)
            yield chunk


def _bytes_left(file: IO[bytes]) -> int:
    position = file.tell()
    end = file.seek(0, os.SEEK_END)
    file.seek(position)
    return end - position


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Enough bytes to recognise a signature, and the chunks with those bytes put back."""
    start = b""
    for chunk in chunks:
        start += chunk
        if len(start) >= 8 or start.endswith(b"\n"):
            break
    return start, chain([start], chunks)


def _decompress(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Inflate gzip members a bounded piece at a time; `GzipFile` would wait on a slow pipe."""
    member = zlib.decompressobj(wbits=31)
    try:
        for pending in chunks:
            while pending:
                if member.eof:
                    if not pending.strip(b"\0"):  # padding after the last member
                        break
                    member = zlib.decompressobj(wbits=31)
                yield member.decompress(pending, CHUNK_SIZE)
                pending = member.unused_data if member.eof else member.unconsumed_tail
    except zlib.error as error:
        raise UnreadableError("the gzip data is damaged. Copy the file again.") from error
    if not member.eof:
        raise UnreadableError("the gzip data is cut short. Copy the file again.")
