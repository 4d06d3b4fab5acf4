"""What labels are taken to mean, by `encode_posts`."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_matrix

from hatezoo.data.labels import label_key, match_labels, read_label_table
from hatezoo.data.posts import encode_posts
from hatezoo.errors import HatezooError

PRESET = SimpleNamespace(classes=["hate", "neither", "offensive"], benign=1)


def encoded(labels, column=None, **options):
    labels = labels if column is None else pd.Series(labels, name=column)
    return encode_posts(["a post"] * len(labels), labels, **options)


@pytest.mark.parametrize(
    "name",
    [
        *("Normal", "none", "neither", "OK", "good", "published", "NAG", "NOT", "noHate"),
        *("not hate", "non-toxic", "nontoxic", "not_sexist", "No hate speech", "unflagged"),
    ],
)
def test_the_harmless_class_is_found_by_name_however_rare(name):
    assert encoded(["hate"] * 3 + [name] + ["spam"] * 2).benign_label == name


@pytest.mark.parametrize(
    ("harmless", "harmful"),
    [("ok", "not ok"), ("safe", "unsafe"), ("approved", "not approved"), ("ok", "nothing good")],
)
def test_a_negated_harmless_name_is_harmful(harmless, harmful):
    assert encoded([harmful, harmless]).benign_label == harmless


@pytest.mark.parametrize(
    "classes",
    [
        *([1, 2], [-1, 1], [0, 1, 2], [0, 2], ["yes", "no", "maybe"], ["accept", "reject"]),
        *(["positive", "negative"], ["positive", "neutral", "negative"], ["ok", "fine", "rude"]),
        *(["ok", "rude", "unsure"], ["ok", "rude", "skip"]),
        *(["left", "gone"], ["odio", "no odio"], ["sí", "no"], ["норма", "брань"], ["removed"]),
        *(["hate", "hate-free"], ["funny", "not funny"], ["ok", "0", "rude"], ["F", "N", "T"]),
    ],
)
def test_other_names_settle_nothing_whichever_is_commonest(classes):
    for commonest in classes:
        data = encoded([*classes, commonest, commonest])
        assert data.benign is None
        with pytest.raises(HatezooError, match=r"Cannot tell.*--benign-label"):
            data.require_benign()
        assert encoded(classes, benign_label=commonest).benign_label == commonest


@pytest.mark.parametrize("pair", [(0, 1), (False, True), ("no", "yes"), ("f", "t"), (0.0, 1.0)])
@pytest.mark.parametrize(
    ("columns", "harmless"),
    [
        ((None, "label", "Class", "target", "y_train", "column_2", 3), 0),
        (("toxic", "removed", "is_abusive", "isHateSpeech", "not_ok", "label_sexist"), 0),
        (("approved", "is_ok", "Published", "not_toxic", "nonhate", "should keep"), 1),
        (("verdict", "aprobado", "hate_free", "abuse_checked", "toxic_or_ok", "score"), None),
    ],
)
def test_the_columns_name_says_what_yes_and_no_mean(pair, columns, harmless):
    for column in columns:
        expected = None if harmless is None else pair[harmless]
        assert encoded(pair, column).benign_label == expected, column


def test_a_table_of_one_column_has_a_name_too():
    assert encoded(pd.DataFrame({"approved": [0, 1]})).benign_label == 1
    assert encoded(["none", "all"], "approved").benign is None


def test_a_models_classes_keep_their_meaning_unless_the_column_says_otherwise():
    assert encoded(["Hate", "neither"], model=PRESET).is_harmful.tolist() == [1, 0]
    assert encoded(["ok", "spam", "removed"], model=PRESET).is_harmful.tolist() == [0, 1, 1]
    one_is_harmless = SimpleNamespace(classes=[0, 1], benign=1)
    harmless = [encoded([0, 1], name, model=one_is_harmless).benign for name in ("label", "toxic")]
    assert harmless == [1, 0]


def test_a_named_harmless_label_must_occur_in_some_spelling():
    assert encoded(["0", "1.0", "spam"], benign_label=1).is_harmful.tolist() == [1, 0, 1]
    with pytest.raises(HatezooError, match="Did you mean 'approved'"):
        encoded(["approved", "removed"], benign_label="aproved")


def test_spellings_are_one_class():
    data = encoded(["yes", 1, "TRUE", "yes", "No", 0, "0.0", "No"])
    assert (data.classes, data.targets.tolist()) == (["No", "yes"], [1] * 4 + [0] * 4)
    assert encoded([["ok"], ["rude"], "['ok']", "ok"]).counts.tolist() == [3, 1]
    assert {label_key(x) for x in (1, "1.0", " 1 ", True, "TRUE", "１", "Yes")} == {"1"}
    assert {label_key(x) for x in ("Not  Hate", "not hate ")} == {"not hate"}
    assert {label_key(x) for x in (None, float("nan"), " ")} == {""}
    assert label_key("-1") == "-1"


def test_labels_match_classes_however_they_are_spelled():
    assert match_labels(["1.0", "false", "True"], [0, 1]).tolist() == [1, 0, 1]
    assert match_labels(["hate", "Hate"], ["Hate", "hate"]).tolist() == [1, 0]
    with pytest.raises(HatezooError, match="'spam' is not one of the model's classes: a, b"):
        match_labels(["a", "spam"], ["a", "b"])


def test_fractions_are_soft_labels_of_two_classes():
    data = encoded([0, "0.25", 0.5, 1], "approved")
    assert (data.classes, data.benign, data.targets.tolist()) == ([0, 1], 1, [0, 0, 1, 1])
    assert "fractions, divided at 0.5" in data.meaning
    rows, pairs = data.for_loss()
    assert rows.tolist() == [0, 1, 1, 2, 2, 3]
    assert pairs.targets.tolist() == [0, 0, 1, 0, 1, 1]
    assert pairs.sample_weights.tolist() == [1, 0.75, 0.25, 0.5, 0.5, 1]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1.5, 4], "position 1 is 1.5: these are ratings"),
        ([-0.3, 0.2], "ratings"),
        (["0,6", "0", "1"], "written as 0.6"),
        (["60%", "0%"], "written as 0.6"),
        ([0.2, 0.7, "unsure"], "Make every label a number"),
        *((["ok", "rude", f"rude{mark}spam"], "list of labels") for mark in ("#", "|", "; ", ",")),
        *((["spam", "rude", f"rude{mark}spam"], "list of labels") for mark in (" ", "/", " + ")),
        *(
            (["ok", cell], "list of labels")
            for cell in ("[]", "['a', 'b']", '{"rude": 1}', "[a, b]")
        ),
        (["0,1", "1,1"], "list of labels"),
        ([["insult"], ["insult", "threat"]], "MultiLabelBinarizer"),
    ],
)
def test_a_column_that_is_no_set_of_classes_is_refused(labels, message):
    with pytest.raises(HatezooError, match=message):
        encoded(labels)


@pytest.mark.parametrize(
    "classes",
    [
        ["hate", "not hate", "hate/threatening"],
        ["[removed]", "[deleted]", "ok"],
        ["1. threats, plans to harm", "2. derogation", "none"],
        ["insult, mild", "insult, severe"],
    ],
)
def test_punctuation_in_a_name_is_no_list(classes):
    assert encoded(classes).classes == sorted(classes)


@given(st.lists(st.sampled_from(["ok", "OK ", "Rude", "rude.", "spam"]), min_size=1), st.randoms())
def test_the_order_of_the_rows_decides_nothing(labels, random):
    one, other = encoded(labels), encoded(random.sample(labels, len(labels)))
    assert (one.classes, one.benign) == (other.classes, other.benign)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (np.array([[1, 0], [np.nan, 1]]), [0, 1]),
        ([[True, False], [None, True]], [0, 1]),
        ({"b": ["1.0", " "], "a": ["no", "TRUE"]}, ["b", "a"]),
        (pd.DataFrame({"b": pd.array([1, None], "Int64"), "a": [False, True]}, [7, 3]), ["b", "a"]),
    ],
)
def test_tables_of_any_kind_are_read(labels, names):
    data = encode_posts(["a", "b"], labels)
    assert (data.classes, data.shares) == (names, None)
    np.testing.assert_array_equal(data.targets, [[1, 0], [np.nan, 1]])


def test_a_sparse_matrix_is_a_table_and_one_column_is_not():
    assert read_label_table(csr_matrix(np.eye(2)), 2)[1].tolist() == [[1, 0], [0, 1]]
    for column in ([0, 1], ["ab", "cd"], np.ones((2, 1)), pd.Series([0, 1]), iter([0, 1])):
        assert read_label_table(column, 2) is None


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[0, -1], [1, 0]], "1 at position 0 is '-1'"),
        ({"a": [0, 1], "b": [0]}, "2 posts and 1 labels in 'b'"),
        (pd.DataFrame(np.eye(2), columns=["a", "a"]), "a name of its own"),
        ({"hate": [0, 1], "neither": [1, 0]}, "'neither' sounds harmless"),
    ],
)
def test_bad_tables(labels, message):
    with pytest.raises(HatezooError, match=message):
        encode_posts(["a", "b"], labels).require_benign().check_learnable()


@pytest.mark.parametrize("joined", ["rude#spam", "rude|spam"])
def test_joined_labels_are_refused_though_no_part_occurs_alone(joined):
    with pytest.raises(HatezooError, match="a list of labels"):
        encoded(["ok", joined])
    assert encoded(["ok", "#spam"]).classes == ["#spam", "ok"]
