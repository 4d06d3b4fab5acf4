"""Steps that drop hashtags or split them into words."""

import re
from functools import cache, lru_cache
from typing import Any

# A "#" inside a word is a disguised letter, and after "&" it starts an HTML entity.
_HASHTAGS = re.compile(r"#(?<![\w&]#)\w+(?:[#'’]\w+)*")
_WRITTEN_BOUNDARY = re.compile(
    r"[#_]"
    r"|(?<=[a-z])(?=[A-Z])"  # camel|Case
    r"|(?<=[A-Z])(?=[A-Z][a-z]{2})"  # NASA|Launch, but not DVDs
    r"|(?<=[A-Za-z])(?=[0-9])|(?<=[0-9])(?=[A-Za-z]{3})"  # top|10|films, but not 4th
)

# wordsegment takes over a millisecond a letter on long input, and recurses as deep as it is long.
# The limits count letters, not time, so that a post is cleaned alike on every machine.
_LONGEST_RUN = 60
_LETTERS_PER_POST = 300


def drop_hashtags(text: str) -> str:
    """Drop each hashtag whole."""
    return _HASHTAGS.sub(" ", text)


def split_hashtags(text: str) -> str:
    """Replace each hashtag with its words in lower case: `#MondayBlues` becomes `monday blues`.

    Capitals, digits and underscores divide a hashtag first, and wordsegment divides what is left,
    for runs of up to 60 letters and up to 300 letters in a post.
    """
    letters_left = _LETTERS_PER_POST

    def split(hashtags: re.Match[str]) -> str:
        nonlocal letters_left
        words = []
        for run in filter(None, _WRITTEN_BOUNDARY.split(hashtags[0])):
            run = run.lower()
            # wordsegment would delete anything but ASCII letters and digits.
            if run.isascii() and run.isalpha() and len(run) <= min(_LONGEST_RUN, letters_left):
                letters_left -= len(run)
                run = _segment(run)
            words.append(run)
        return " ".join(words)

    return _HASHTAGS.sub(split, text)


@lru_cache(maxsize=50_000)
def _segment(letters: str) -> str:
    return " ".join(_segmenter().segment(letters))


@cache
def _segmenter() -> Any:
    from wordsegment import Segmenter

    segmenter = Segmenter()
    segmenter.load()
    return segmenter
