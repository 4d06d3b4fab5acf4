import numpy as np
import pandas as pd
import pytest

from hatezoo import HatezooError
from hatezoo.data.posts import as_posts, encode_labels, find_benign, label_array
from hatezoo.recipe import MAX_POST_LENGTH


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["fine", None], "position 1 is missing"),
        (pd.Series(["fine", "good", None]), "position 2 is missing"),
        ([pd.NA], "position 0 is missing"),
        ([7], "position 0 is of type int"),
        ([b"bytes"], "of type bytes"),
        (["a" * MAX_POST_LENGTH, "a" * (MAX_POST_LENGTH + 1)], "position 1 has 100,001 characters"),
        (None, "must be a list or a Series, not NoneType"),
        ({"a", "b"}, "not set"),
        (pd.DataFrame({"id": ["1"], "text": ["hi"]}), r"shape \(1, 2\)"),
    ],
)
def test_bad_posts(texts, message):
    with pytest.raises(HatezooError, match=message):
        as_posts(texts)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1, 1, 1, 1], "Every post has the label 1"),
        (["a", "a", "b", "a"], "'b' has only one row, at position 2"),
        ([0, 1, np.nan, 1], "position 2 is missing"),
        (["a", " ", "b", "b"], "position 1 is missing"),
        (pd.Series([0, 1, 1, None], dtype="Int64"), "position 3 is missing"),
        ([0, 1, 1], "4 posts and 3 labels"),
        ([[0, 1]] * 4, "several values"),
        (np.eye(4), r"shape \(4, 4\)"),
        (None, "labels must be a list"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(HatezooError, match=message):
        encode_labels(labels, 4)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (np.array([10, 2, 10, 2], dtype=np.int8), [2, 10]),
        (pd.Series(["b", "a", "b", "a"], dtype="category"), ["a", "b"]),
        (np.array([True, False, True, False]), [False, True]),
        ([1.5, 0.0, 1.5, 0.0], [0.0, 1.5]),
        ([1, "ok", 1, "ok"], ["ok", 1]),
    ],
)
def test_labels_keep_their_type(labels, classes):
    found, targets = encode_labels(labels, 4)
    assert repr(label_array(found).tolist()) == repr(found) == repr(classes)
    assert targets.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    "name", ["Normal", "none", "neither", 0, 0.0, False, "No", "OK", "not hate", "non-toxic", "NAG"]
)
def test_benign_class_is_found_by_name(name):
    assert find_benign(["hate", name, "spam"], np.array([0, 0, 0, 1, 2, 2])) == 1


def test_benign_class_is_otherwise_the_most_frequent():
    assert find_benign(["x", "y", "z"], np.array([0, 1, 2, 2])) == 2
