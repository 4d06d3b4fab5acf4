import numpy as np
import pandas as pd
import pytest

from hatezoo import HatezooError
from hatezoo.data.labels import LabelColumn
from hatezoo.data.posts import Corpus, as_posts, encode_posts, label_array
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
        ([{0, 1}] * 4, "several values"),
        (np.ones((4, 2, 2)), r"shape \(4, 2, 2\)"),
        (None, "labels must be a list"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises(HatezooError, match=message):
        encode_posts(list("abcd"), labels).check_learnable()


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (np.array([10, 2, 10, 2], dtype=np.int8), [2, 10]),
        (pd.Series(["b", "a", "b", "a"], dtype="category"), ["a", "b"]),
        (np.array([True, False, True, False]), [False, True]),
        ([2.0, 0.0, 2.0, 0.0], [0.0, 2.0]),
        ([1, "ok", 1, "ok"], ["ok", 1]),
    ],
)
def test_labels_keep_their_type(labels, classes):
    data = encode_posts(list("abcd"), labels)
    assert repr(label_array(data.classes).tolist()) == repr(data.classes) == repr(classes)
    assert data.targets.tolist() == [1, 0, 1, 0]


def test_a_subset_of_a_corpus_keeps_its_columns_in_line():
    labels = LabelColumn(["1", "0", "1"], "approved", "a.csv", [2, 3, 5])
    part = Corpus("a.csv", list("xyz"), labels, columns={"author": list("ABC")}).take([2, 1])
    assert (part.texts, part.labels.rows, part.splits) == (["z", "y"], [5, 3], None)
    assert (part.columns, part.encode().benign_label) == ({"author": ["C", "B"]}, "1")


@pytest.mark.parametrize("blank", ["NA", "#N/A", "nan", "NULL", "\\N", "?"])
def test_a_mark_for_no_label_is_never_a_harmful_class(blank):
    with pytest.raises(HatezooError, match=r"position 2 .* would count as harmful"):
        encode_posts(list("abc"), ["ok", "rude", blank])
    with pytest.raises(HatezooError, match="would count as harmful"):
        encode_posts(list("abc"), ["0", "1", blank], benign_label=0)
    assert encode_posts(list("abc"), ["spam", "rude", blank], blank).benign_label == blank
