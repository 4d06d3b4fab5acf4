from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatezoo.bicaps.cleaning import cleaning_pipeline as bicaps_cleaning
from hatezoo.kapil.cleaning import cleaning_pipeline as kapil_cleaning
from hatezoo.preprocessing.encoding import window_spans
from hatezoo.scoring.alignment import MAX_PASSAGE_WORDS, passages, word_spans


@dataclass
class Reader:
    """The two methods of a featurizer that alignment uses, with windows of `size` characters."""

    clean: object
    size: int = 100_000

    def windows(self, cleaned):
        return [cleaned[start:stop] for start, stop in window_spans(len(cleaned), self.size)]


def traced(clean, post):
    [passage] = passages(Reader(clean), post)
    words = post.split()
    return [
        (words[at], part.strip()) for at, part in zip(passage.words, passage.parts, strict=True)
    ]


def test_words_that_are_dropped_split_and_rewritten():
    post = "RT @cook: I can't stand #MondayBlues http://x.co well,thx 😡 sooooo"
    assert traced(kapil_cleaning(), post) == [
        ("I", "i"),
        ("can't", kapil_cleaning()("can't")),
        ("stand", "stand"),
        ("#MondayBlues", "monday blues"),
        ("well,thx", "well thanks"),
        ("😡", "anger"),
        ("sooooo", "soo"),
    ]


def test_a_dropped_word_does_not_take_its_twins_place():
    [passage] = passages(Reader(bicaps_cleaning()), "#cook @cook the cook, www.cook.org COOK")
    assert passage.words == (3, 5)


def test_words_that_are_merged():
    found = traced(kapil_cleaning(), "we don ’ t do it and he ’ s late")
    assert found == [
        *[("we", "we"), ("don", "do"), ("t", "not"), ("do", "do"), ("it", "it")],
        *[("and", "and"), ("he", "he"), ("s", "is"), ("late", "late")],
    ]


def test_a_cleaner_that_keeps_only_the_words_it_knows():
    def clean(text):
        return " ".join(word for word in text.split() if word in ("cat", "dog"))

    assert passages(Reader(clean), "a cat or dog")[0].words == (1, 3)


@pytest.mark.parametrize("post", ["", " \n", "@user http://x.co"])
def test_nothing_is_left(post):
    assert passages(Reader(bicaps_cleaning()), post) == []


def test_a_crowded_window_is_cut():
    found = passages(Reader(str.lower), "ab " * (2 * MAX_PASSAGE_WORDS + 1))
    assert [len(passage.words) for passage in found] == [MAX_PASSAGE_WORDS, MAX_PASSAGE_WORDS, 1]


@given(st.lists(st.text("ab", min_size=1, max_size=4), min_size=1, max_size=40), st.integers(1, 12))
def test_windows_reach_every_word_of_a_repetitive_post(words, size):
    found = passages(Reader(str.lower, size), " ".join(words))
    assert {word for passage in found for word in passage.words} == set(range(len(words)))
    for passage in found:
        for word, part in zip(passage.words, passage.parts, strict=True):
            assert part.replace(" ", "") in words[word]


PIECES = [*"ab #@'’.\n\xa0\u200b😡", "don", " ’ t", "qzjxqvkz", "&amp;", "&nbsp;", "Ã\xa0", ":)"]


@pytest.mark.parametrize("clean", [bicaps_cleaning(), kapil_cleaning()], ids=["bicaps", "kapil"])
@given(post=st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_all_that_is_read_is_traced_in_order(clean, post):
    found = passages(Reader(clean), post)
    words = [word for passage in found for word in passage.words]

    assert [post[start:end] for start, end in word_spans(post)] == post.split()
    assert "".join(passage.text for passage in found) == clean(post)
    assert words == sorted(set(words) & set(range(len(post.split()))))
