"""Reading a comment as Perspective's replies describe it: its languages and its sentences."""

import re
import unicodedata
from typing import NamedTuple

import pycld2

ENGLISH = "en"

_SENTENCE_GAP = re.compile(r"(?:(?<=[.!?…])|(?<=[.!?…][\"'”’)]))\s+|\n")


class Span(NamedTuple):
    """A piece of a comment. Its offsets count UTF-16 units, as Perspective's do."""

    begin: int
    end: int
    text: str


def is_english(code: str) -> bool:
    """Whether an ISO 639 or BCP 47 code, such as `en-GB`, names English."""
    return code.lower().replace("_", "-").partition("-")[0] == ENGLISH


def detect_languages(text: str) -> list[str]:
    """The languages of a comment, the main one first; none if they cannot be told.

    Doubt counts for English, since a refused comment is one that goes unmoderated.
    """
    # CLD2 rejects control characters, and does not read styled letters such as 𝐭𝐡𝐞𝐬𝐞.
    plain = "".join(c if c.isprintable() else " " for c in unicodedata.normalize("NFKC", text))
    *_, guesses = pycld2.detect(plain, isPlainText=True, bestEffort=True, hintLanguage=ENGLISH)
    if found := [code for _, code, *_ in guesses if code != "un" and not code.startswith("xx")]:
        return found
    latin = [unicodedata.name(c, "").startswith("LATIN") for c in plain if c.isalpha()]
    return [ENGLISH] if 2 * sum(latin) >= len(latin) else []


def whole(text: str) -> Span:
    """The comment as one span."""
    return Span(0, _units(text), text)


def sentences(text: str) -> list[Span]:
    """The comment's sentences and lines, without the spaces between them."""
    spans, read, end = [], 0, 0
    for sentence in filter(None, map(str.strip, _SENTENCE_GAP.split(text))):
        start = text.index(sentence, read)
        begin = end + _units(text[read:start])
        read, end = start + len(sentence), begin + _units(sentence)
        spans.append(Span(begin, end, sentence))
    return spans


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
