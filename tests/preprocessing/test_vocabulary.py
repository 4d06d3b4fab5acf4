import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatezoo.errors import HatezooError
from hatezoo.preprocessing import Vocabulary

POSTS = [["dog", "cat", "dog"], ["emu", "cat", "dog"], ["ant"]]


def test_most_frequent_first_then_alphabetical():
    assert Vocabulary.fit(iter(POSTS)).words == ["dog", "cat", "ant", "emu"]
    assert Vocabulary.fit(POSTS, max_words=3).words == ["dog", "cat", "ant"]
    assert Vocabulary.fit(POSTS, min_count=2).words == ["dog", "cat"]


@given(st.lists(st.lists(st.text("abc", max_size=2))))
def test_order_of_posts_does_not_matter(posts):
    assert Vocabulary.fit(posts).words == Vocabulary.fit(reversed(posts)).words


def test_unknown_words_are_dropped_before_truncating():
    vocabulary = Vocabulary(["dog", "cat"])
    assert (vocabulary.first_id, vocabulary.size) == (1, 3)
    assert "cat" in vocabulary and "yak" not in vocabulary
    assert vocabulary.encode([["cat", "dog", "yak"]], 2).tolist() == [[2, 1]]


def test_unknown_words_can_share_id_1():
    vocabulary = Vocabulary.fit(POSTS, max_words=2, keep_unknown=True)
    assert (vocabulary.first_id, vocabulary.size) == (2, 4)
    assert vocabulary.encode([["cat", "dog", "yak"]], 4).tolist() == [[0, 3, 2, 1]]


@pytest.mark.parametrize(("pad", "short"), [("front", [0, 2]), ("end", [2, 0])])
@pytest.mark.parametrize(("truncate", "long"), [("front", [2, 3]), ("end", [1, 2])])
def test_padding_and_truncation(pad, short, truncate, long):
    posts = [["b"], ["a", "b", "c"], []]
    encoded = Vocabulary(["a", "b", "c"]).encode(posts, 2, pad=pad, truncate=truncate)
    assert encoded.tolist() == [short, long, [0, 0]]
    assert encoded.dtype == np.int32


def test_no_posts():
    assert Vocabulary.fit([]).encode([], 5).shape == (0, 5)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Vocabulary.fit(["a post"]), "split"),
        (lambda: Vocabulary.fit(POSTS, max_words=-1), "at least 1"),
        (lambda: Vocabulary(["a", "b", "b"]), "repeats 'b'"),
        (lambda: Vocabulary(["a"]).encode(["a post"], 2), "split"),
        (lambda: Vocabulary(["a"]).encode(POSTS, 0), "at least 1"),
        (lambda: Vocabulary(["a"]).encode(POSTS, 2, pad="post"), "front, end"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(HatezooError, match=message):
        mistake()
