"""What the libraries say about one word, worked out once however many posts use it."""

from functools import lru_cache
from typing import NamedTuple

from hatezoo.bicaps.features import libraries

CACHED_WORDS = 2**16
LONGEST_CACHED_WORD = 40
DIFFICULT_SYLLABLES = 3


class WordFacts(NamedTuple):
    polarity: float
    tag: str
    syllables: int
    difficult: bool


def word_facts(word: str) -> WordFacts:
    """TextBlob's polarity and tag, and textstat's syllables and difficulty, for `word` alone."""
    return _look_up(word) if len(word) > LONGEST_CACHED_WORD else _recall(word)


def forget_words() -> None:
    """Empty the cache, so that a measurement starts cold."""
    _recall.cache_clear()


def _look_up(word: str) -> WordFacts:
    pattern = libraries.pattern()
    polarity = pattern.sentiment([word])[0] if word in pattern.sentiment else 0.0
    [[_, tag]] = pattern.parser.find_tags([word], lexicon=libraries.word_tags())
    syllables = _syllables(word)
    difficult = syllables >= DIFFICULT_SYLLABLES and word not in libraries.easy_words()
    return WordFacts(polarity, tag, syllables, difficult)


_recall = lru_cache(maxsize=CACHED_WORDS)(_look_up)


def _syllables(word: str) -> int:
    phones = libraries.pronunciations().get(word)
    if phones is not None:
        return sum(map(phones.count, "012"))  # Vowels, and only vowels, carry a stress digit.
    hyphenator = libraries.hyphenator()
    breaks = hyphenator.positions(word)
    hyphenator.hd.cache.pop(word, None)  # Pyphen would keep every word for good.
    return len(breaks) + 1
