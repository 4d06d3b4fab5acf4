"""Bytes to text and text to lines, without holding more than one row of either."""

import codecs
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from hatezoo.data.tables.source import CHUNK_SIZE, Source, UnreadableError
from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.recipe import MAX_POST_LENGTH

# JSON spells an emoji in 12 characters, and a row has other columns too.
MAX_ROW_LENGTH = 20 * MAX_POST_LENGTH
TOO_LONG = (
    f"it is too long: a post may have up to {MAX_POST_LENGTH:,} characters. Split or remove it."
)

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
# Accents, punctuation, emoji and other scripts in UTF-8; as Windows-1252 they are nonsense.
_SURELY_UTF8 = re.compile(
    rb"\xc3[\x80-\xbf]|\xe2[\x80-\xbf]{2}|\xf0\x9f|(?:[\xc2-\xf4][\x80-\xbf]{1,3}){2}"
)
_NAME_THE_ENCODING = "Save the file as UTF-8, or name its encoding with --encoding."


class Text:
    """A source's text in `chunks`, and a `head` from which to guess its layout.

    The head is what has arrived by the end of the first line that is not blank: the first 64 KB
    of a file, and perhaps that line alone of a slow pipe.
    """

    def __init__(self, source: Source, encoding: str | None) -> None:
        self.name = source.name
        encoding = _announced_encoding(source.start) if encoding is None else _known(encoding)
        chunks = _decode(source.chunks, encoding) if encoding else _decode_by_guess(source)
        self.head = ""
        for chunk in chunks:
            self.head = (self.head + chunk).removeprefix("\ufeff")
            if len(self.head) >= CHUNK_SIZE or re.search("[\r\n]", self.head.lstrip()):
                break
        self.chunks: Iterator[str] = chain([self.head], chunks)


def split_lines(chunks: Iterable[str]) -> Iterator[str]:
    """Lines with their ends, which are LF, CRLF and CR only."""
    rest = ""
    for chunk in chunks:
        lines = io.StringIO(rest + chunk, newline="").readlines()
        # A final CR waits too: its LF may be in the next chunk.
        rest = lines.pop() if lines and not lines[-1].endswith("\n") else ""
        yield from lines
        if len(rest) > MAX_ROW_LENGTH:
            raise UnreadableError(TOO_LONG)
    if rest:
        yield rest


def _known(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, UnicodeError) as error:
        raise HatezooError(
            f"Unknown encoding {encoding!r}. Name one such as utf-8, utf-16 or cp1252."
        ) from error
    return encoding


def _announced_encoding(start: bytes) -> str | None:
    """The encoding given away by a byte-order mark, or by the zero bytes of UTF-16."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[0:512:2].count(0), start[1:512:2].count(0)
    if max(even, odd) > max(len(start[:512]) / 8, 4 * min(even, odd), 1):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _decode(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for chunk in chunks:
            state = decoder.getstate()
            try:
                yield decoder.decode(chunk)
            except UnicodeError:
                # Hand over all that comes before the fault, so that the right row is named.
                decoder.setstate(state)
                sound: list[str] = []
                with suppress(UnicodeError):
                    sound.extend(decoder.decode(bytes([byte])) for byte in chunk)
                yield "".join(sound)
                raise
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        label = encoding.removesuffix("-sig")
        raise UnreadableError(f"it is not valid {label}. {_NAME_THE_ENCODING}") from error


def _decode_by_guess(source: Source) -> Iterator[str]:
    """ASCII for as long as it lasts; then the first other bytes choose UTF-8 or Windows-1252."""
    pending = b""
    for chunk in source.chunks:
        pending += chunk
        try:
            text, used = codecs.utf_8_decode(pending)
        except UnicodeDecodeError:
            is_utf8 = _SURELY_UTF8.search(pending) is not None
            break
        if is_utf8 := not text.isascii():
            break
        yield text
        pending = pending[used:]
    else:
        is_utf8 = not pending

    rest = chain([pending], source.chunks)
    if is_utf8:
        yield from _decode(rest, "utf-8")
    else:
        message = f"{source.name} is not UTF-8: reading it as Windows-1252 (see --encoding)."
        warnings.warn(message, HatezooWarning, stacklevel=1)
        yield from _decode(_refuse_utf8(rest), "windows-1252")


def _refuse_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        if found := _SURELY_UTF8.search(chunk):
            yield chunk[: found.start()]
            raise UnreadableError(f"it is UTF-8, but earlier rows are not. {_NAME_THE_ENCODING}")
        yield chunk
