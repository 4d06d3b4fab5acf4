from hypothesis import given
from hypothesis import strategies as st

from hatezoo.preprocessing import Vocabulary
from hatezoo.preprocessing.encoding import WordEncoder, window_spans


def test_windows_overlap_by_half_and_end_with_the_post():
    assert window_spans(9, 4) == [(0, 4), (2, 6), (4, 8), (5, 9)]
    assert window_spans(0, 4) == [(0, 0)]


def test_dropped_words_take_up_no_room():
    encoder = WordEncoder(Vocabulary(["a", "b"]), 2, "front", "front")
    assert encoder.windows("x a x x b x") == ["x a x x b x"]
    assert encoder.windows("x a x b a x") == ["x a x b", "b a x"]


@given(st.lists(st.sampled_from("abcxy"), max_size=30), st.integers(1, 6), st.booleans())
def test_every_word_is_in_a_window_that_fits(words, length, keep_unknown):
    numbered = [f"{word}{position}" for position, word in enumerate(words)]
    known = [word for word in numbered if word < "x"]
    encoder = WordEncoder(Vocabulary([*known, "z"], keep_unknown), length, "end", "end")
    windows = [window.split() for window in encoder.windows(" ".join(numbered))]
    assert {word for window in windows for word in window} == set(numbered)
    assert all(sum(keep_unknown or w in known for w in window) <= length for window in windows)
