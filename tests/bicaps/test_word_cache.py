"""The cache of a function of one word."""

from hatezoo.bicaps.tuned import pieces
from hatezoo.bicaps.tuned.pieces import WordCache


def test_each_word_is_computed_once():
    asked = []
    cache = WordCache(lambda word: asked.append(word) or word.upper())
    assert list(cache.map(["a", "b", "a"])) == ["A", "B", "A"]
    assert asked == ["a", "b"]


def test_its_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(pieces, "_MOST_WORDS", 3)
    cache = WordCache(len)
    assert list(cache.map([*"abcde", "x" * 1000])) == [1, 1, 1, 1, 1, 1000]
    assert list(cache) == ["d", "e"]
