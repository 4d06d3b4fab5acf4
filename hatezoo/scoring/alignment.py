"""Tracing what a model reads back to the words of the original post.

Only `Featurizer.clean` and `Featurizer.windows` are consulted, so this serves every model.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from hatezoo.recipe import Featurizer
from hatezoo.words import TOKEN, separate

MAX_PASSAGE_WORDS = 256
"""Words that a model skips take up no room in its window, which can therefore hold a whole post.
Weighing a passage takes time in the square of its length, so such a window is cut."""

_WORD = re.compile(r"\S+")
# Not a word of any language, and nothing that a cleaning step would change.
_DIVIDER = "qzjxqvkz"
_LOOK_AHEAD = 16


@dataclass(frozen=True)
class Passage:
    """A part of a cleaned post that the network reads in one pass.

    Attributes:
        words: The indices of the original post's words that it comes from.
        parts: What each of them was cleaned to, with the space that follows.
    """

    words: tuple[int, ...]
    parts: tuple[str, ...]

    @property
    def text(self) -> str:
        """The whole passage."""
        return "".join(self.parts)

    def without(self, part: int) -> str:
        """The passage with one word left out."""
        return "".join(self.parts[:part] + self.parts[part + 1 :]).rstrip()


def word_spans(text: str, *, english: bool = True) -> list[tuple[int, int]]:
    """Where each word starts and ends. An English model's are the runs between spaces."""
    return [word.span() for word in (_WORD if english else TOKEN).finditer(text)]


def passages(featurizer: Featurizer, text: str, *, english: bool = True) -> list[Passage]:
    """The windows in which a model reads a post. There are none if cleaning leaves nothing."""
    cleaned = featurizer.clean(text)
    tokens = separate(cleaned).split()  # A Chinese word has a source for each character.
    if not (tokens and text.strip()):
        return []
    words = [text[start:stop] for start, stop in word_spans(text, english=english)]
    sources = token_sources(featurizer.clean, words, tokens)
    # Windows may cut through a token or change the spacing, so count the other characters.
    letters = "".join(tokens)
    letter_sources = [word for token, word in zip(tokens, sources, strict=True) for _ in token]

    found: list[Passage] = []
    covered = 0
    for window in featurizer.windows(cleaned):
        wanted = "".join(window.split())
        # In a post that repeats itself, the last place that leaves no gap is sure to reach the end.
        start = letters.rindex(wanted, 0, covered + len(wanted))
        covered = max(covered, start + len(wanted))
        found += _split_window(window, letter_sources[start : start + len(wanted)])
    return found


def token_sources(
    clean: Callable[[str], str], words: Sequence[str], tokens: Sequence[str]
) -> list[int]:
    """For each of the `tokens` of a cleaned post, the index in `words` of its source word.

    Words nearly always clean alone as they do together. Where they do not, as in `don ’ t`, the
    tokens up to the next agreement are shared out among the words in question.
    """
    apart = _clean_each_word(clean, words)
    expected = [token for piece in apart for token in piece]
    origins = [word for word, piece in enumerate(apart) for _ in piece]

    sources: list[int] = []
    at = 0
    while (done := len(sources)) < len(tokens):
        used = made = 1
        if expected[at : at + 1] != [tokens[done]]:
            ahead = expected[at : at + _LOOK_AHEAD], tokens[done : done + _LOOK_AHEAD]
            used, made, _ = SequenceMatcher(None, *ahead).get_matching_blocks()[0]
        candidates = origins[at : at + used] or sources[-1:] or [0]
        sources += [candidates[step * len(candidates) // made] for step in range(made)]
        at += used
    return sources


def _clean_each_word(clean: Callable[[str], str], words: Sequence[str]) -> list[list[str]]:
    """Each word's tokens. One call keeps the limits that cleaning sets on its work for a post."""
    pieces = clean(f" {_DIVIDER} ".join(words)).split(_DIVIDER)
    if len(pieces) != len(words):
        pieces = [clean(word) for word in words]
    return [separate(piece).split() for piece in pieces]


def _split_window(window: str, letter_sources: Sequence[int]) -> Iterator[Passage]:
    """A window as passages, given the source of each of its characters other than spaces."""
    offsets = [at for at, character in enumerate(window) if not character.isspace()]
    runs = groupby(zip(letter_sources, offsets, strict=True), key=lambda pair: pair[0])
    firsts = [next(run) for _, run in runs]
    words = tuple(word for word, _ in firsts)
    edges = [0, *(offset for _, offset in firsts[1:]), len(window)]
    parts = tuple(window[edges[at] : edges[at + 1]] for at in range(len(words)))
    for first in range(0, len(words), MAX_PASSAGE_WORDS):
        piece = slice(first, first + MAX_PASSAGE_WORDS)
        yield Passage(words[piece], parts[piece])
