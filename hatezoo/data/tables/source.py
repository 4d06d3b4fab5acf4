"""The content of a file or a pipe, decompressed and decoded, in chunks as it arrives."""

import codecs
import gzip
import io
import os
import queue
import re
import stat
import sys
import tempfile
import threading
import time
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, TypeVar

from backports import zstd
from charset_normalizer import from_bytes

from hatezoo.errors import HatezooError, warn
from hatezoo.files import PathLike, os_errors, user_path
from hatezoo.recipe import MAX_POST_LENGTH

T = TypeVar("T")

CHUNK_SIZE = 1 << 16
COMPRESSED_SUFFIXES = (".gz", ".zst")
MAX_ROW_LENGTH = 20 * MAX_POST_LENGTH  # JSON takes 12 characters for an emoji.
NAME_THE_ENCODING = (
    "Save the file as UTF-8, or name its encoding with --encoding "
    "(Excel's is cp1252 in western Europe and the Americas)."
)

# Almost any bytes are valid Windows-1252. Its two neighbours show when that is only one reading.
_CODE_PAGES = ["cp1252", "cp1250", "cp1257"]
_ENCODINGS = ["utf_8", "utf_16", "utf_32", *_CODE_PAGES]
_SAMPLE_CHUNKS, _HEAD_LENGTH, _PAUSE_SECONDS = 64, 1 << 16, 0.1
_GZIP, _ZSTD = b"\x1f\x8b\x08", b"\x28\xb5\x2f"
_ZSTD_OPTIONS: Any = {zstd.DecompressionParameter.window_log_max: 31}  # as Reddit's dumps need
_WHOLE_LINE = re.compile(r"\S[ \t]*[\r\n]")
_UNDECODABLE = "\udc80"  # marks bad bytes, so that the rows before them are still counted
codecs.register_error("hatezoo.mark", lambda error: (_UNDECODABLE, error.end))


class UnreadableError(Exception):
    """A fault in the input. `Table`, which counts the rows, reports it with its row number."""


def format_suffix(path: PathLike) -> str:
    """The extension that tells the format: `.csv` for `Posts.CSV.gz`."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSED_SUFFIXES else name.suffix


class Lookahead(Iterator[T]):
    """An iterator whose next items can be looked at without consuming them."""

    def __init__(self, items: Iterable[T]) -> None:
        self._items, self.peeked = iter(items), deque[T]()
        self._error: Exception | None = None

    def peek(self) -> Iterator[T]:
        """The next items. An error after the first is raised only when reading reaches it."""
        yield from list(self.peeked)
        try:
            for item in self._items:
                self.peeked.append(item)
                yield item
        except Exception as error:
            if not self.peeked:
                raise
            self._error = error

    def __next__(self) -> T:
        if self._error and not self.peeked:
            raise self._error
        return self.peeked.popleft() if self.peeked else next(self._items)


class InputFile:
    """An open file, or standard input for `-`. It is closed with `resources`.

    `left_out` names what the readers have found in it besides its rows.
    """

    row_count: int | None = None  # set by the readers of workbooks and Parquet
    schema: Any = None  # set by the reader of Parquet

    def __init__(self, path: PathLike, name: str, resources: ExitStack) -> None:
        self.name, self.suffix, self.resources = name, format_suffix(path), resources
        self.left_out: set[str] = set()
        self._file, self._size, self.is_pipe = _open(path, resources), 0, True
        with suppress(io.UnsupportedOperation):
            status = os.fstat(self._file.fileno())  # On Windows, a pipe says that it is seekable.
            self._size, self.is_pipe = status.st_size, not stat.S_ISREG(status.st_mode)
        stored = Lookahead(iter(lambda: self._file.read(CHUNK_SIZE), b""))
        self._is_compressed = next(stored.peek(), b"").startswith((_GZIP, _ZSTD))
        self.chunks = Lookahead(_decompress(stored)) if self._is_compressed else stored

    def decode(self, encoding: str | None) -> None:
        """Set the `text` chunks, and the `head`: the first 64 KB, or a line or more of a pipe."""
        encoding = self._only_encoding() if encoding is None else encoding
        self.text, self.head = Lookahead(_decode(self.chunks, encoding)), ""
        for chunk in self.text.peek():
            self.head += chunk
            if len(self.head) >= _HEAD_LENGTH or (self.is_pipe and _WHOLE_LINE.search(self.head)):
                break
        if not codecs.lookup(encoding).name.startswith(("utf", "ascii")):
            self.left_out.add("its encoding")

    def fraction_read(self, rows_read: int) -> float | None:
        if self.row_count:
            return min(1.0, rows_read / self.row_count)
        if self.is_pipe or not self._size:
            return None
        unread = sum(map(len, self.chunks.peeked))
        return min(1.0, max(0.0, self._file.tell() - unread) / self._size)

    def seekable_file(self) -> IO[bytes]:
        """The whole content, for formats that keep their index at the end."""
        file = self._file
        if self.is_pipe or self._is_compressed:
            file = self.resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            file.writelines(self.chunks)
        file.seek(0)
        return file

    def _only_encoding(self) -> str:
        """The one reading of the first bytes. Else UTF-8, which stops at the row that is not."""
        sample = b"".join(islice(self.chunks.peek(), 1 if self.is_pipe else _SAMPLE_CHUNKS))
        if len(sample) % CHUNK_SIZE == 0:  # It may stop inside a character.
            ends = (end for end in range(len(sample), 0, -4) if sample[end - 2 : end].isascii())
            sample = sample[: next(ends, None)]
        # No threshold: posts are untidy in any encoding.
        fits = from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
        )
        if [{*fit.could_be_from_charset} for fit in fits] == [{*_CODE_PAGES}]:
            warn(f"{self.name} is not UTF-8: reading it as cp1252 (see --encoding).")
            return "cp1252"
        return next((fit.encoding for fit in fits if fit.bom), "utf-8")


def split_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Lines with their ends (LF, CRLF or CR). A line too long for a row comes in pieces."""
    rest = ""
    for chunk in chunks:
        lines = io.StringIO(rest + chunk, newline="").readlines()
        # A final CR waits too: its LF may be in the next chunk.
        is_partial = lines and not lines[-1].endswith("\n") and len(lines[-1]) <= MAX_ROW_LENGTH
        rest = lines.pop() if is_partial else ""
        yield from lines
    if rest:
        yield rest


def as_they_arrive(items: Iterator[T], size: int) -> Iterator[list[T]]:
    """Batches of `size`, cut short when the items pause."""
    arrivals: queue.Queue[T | Exception] = queue.Queue(maxsize=size)

    def receive() -> None:
        try:
            while True:
                arrivals.put(next(items))
        except Exception as ending:  # StopIteration too
            arrivals.put(ending)

    threading.Thread(target=receive, daemon=True).start()
    while True:
        batch: list[Any] = [arrivals.get()]
        deadline = time.monotonic() + _PAUSE_SECONDS
        with suppress(queue.Empty):
            while len(batch) < size and not isinstance(batch[-1], Exception):
                batch.append(arrivals.get(timeout=max(0.0, deadline - time.monotonic())))
        ending = batch.pop() if isinstance(batch[-1], Exception) else None
        if batch:
            yield batch
        if isinstance(ending, StopIteration):
            return
        if ending:
            raise ending


def _decode(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    try:
        "a".encode(encoding)
        for number, chunk in enumerate(codecs.iterdecode(chunks, encoding, "hatezoo.mark")):
            text, fault, _ = chunk.partition(_UNDECODABLE)
            if text:
                yield text if number else text.removeprefix("\ufeff")
            if fault:
                raise UnicodeError
    except LookupError as error:
        raise HatezooError(f"Unknown encoding {encoding!r}. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        raise UnreadableError(f"it is not valid {encoding}. {NAME_THE_ENCODING}") from error


def _open(path: PathLike, resources: ExitStack) -> IO[bytes]:
    # Unbuffered, because a buffered read waits for a pipe to fill the buffer.
    if path == "-":
        if sys.stdin is None:
            raise HatezooError("Standard input is closed. Name a file instead of -.")
        return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    with os_errors("read", path):
        return resources.enter_context(user_path(path).open("rb", buffering=0))


def _decompress(chunks: Lookahead[bytes]) -> Iterator[bytes]:
    pending = io.BytesIO()

    def read(size: int) -> bytes:
        nonlocal pending
        return pending.read(size) or (pending := io.BytesIO(next(chunks, b""))).read(size)

    stored: Any = SimpleNamespace(read=read)
    is_gzip = next(chunks.peek()).startswith(_GZIP)
    try:
        with gzip.open(stored) if is_gzip else zstd.open(stored, options=_ZSTD_OPTIONS) as file:
            yield from iter(lambda: file.read1(CHUNK_SIZE), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        fault = "cut short" if isinstance(error, EOFError) else "damaged"
        raise UnreadableError(f"the compressed data is {fault}. Copy the file again.") from error
