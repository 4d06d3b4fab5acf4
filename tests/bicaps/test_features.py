"""Lexicon terms, scaling and saved state."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.bicaps.features import FEATURE_NAMES, AuxiliaryFeatures, TermScores, cleaned_entries
from hatezoo.data.lexicons import AFFECT_COLUMNS, HATE_COLUMNS, Lexicon
from hatezoo.errors import HatezooError

HATE = Lexicon(
    name="invented",
    stand_in=True,
    entries={
        "grub": (1, 0, 20, 0, 0, 0, 0, 0, 0, 1),
        "son of a grub": (1, 1, 70, 1, 0, 0, 0, 0, 0, 0),
    },
)
AFFECT = Lexicon(name="moods", stand_in=False, entries={"sun": (8, 5, 6), "rain": (4, 3, 2)})
TRAINING = ["sun", "sun sun good rain", "rain grub", "son grub"]


def fit(posts=TRAINING):
    return AuxiliaryFeatures.fit(
        posts, hate_lexicon=HATE, affect_lexicon=AFFECT, clean=cleaning_pipeline()
    )


def column(rows, name):
    return rows[:, FEATURE_NAMES.index(name)].tolist()


def test_names_follow_the_lexicons_columns():
    assert len(set(FEATURE_NAMES)) == 26
    assert FEATURE_NAMES[8:11] == AFFECT_COLUMNS
    assert FEATURE_NAMES[16:] == HATE_COLUMNS


def test_scores_are_summed_and_a_phrase_counts_once():
    row = fit().raw([cleaning_pipeline()("Grub! Son of a GRUB, grubby sun, rain and sun")])[0]
    assert row[8:11].tolist() == [20, 13, 14]
    assert row[16:].tolist() == [2, 1, 90, 1, 0, 0, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("term", "spelling"),
    [
        ("son of a grub", "son grub"),
        ("grrrub", "grrub"),
        ("m0ron", "mron"),
        ("gr0b", None),
        ("5lime", None),
        ("f'ed", None),
        ("$nail", None),
        ("c.a.t.", None),
        ("push off", None),
        ("the", None),
        ("", None),
    ],
)
def test_terms_that_cleaning_disfigures_are_left_out(term, spelling):
    entries = cleaned_entries({term: (1,)}, cleaning_pipeline())
    assert entries == ({spelling: [1]} if spelling else {})


@pytest.mark.parametrize("term", ["push off", "mud-grub", "grub's nest"])
def test_terms_match_when_stop_words_are_kept(term):
    clean = cleaning_pipeline(keep_stop_words=True)
    scores = TermScores(cleaned_entries({term: (1,)}, clean), width=1)
    assert scores.total(clean(f"Oh, {term}!").split()) == [1]
    assert scores.total(["push", "grub"]) == [0]


def test_a_term_keeps_its_own_scores_when_another_is_cleaned_into_it():
    entries = {"a mud grub": (1,), "mud grub": (2,), "the mud grub": (3,)}
    assert cleaned_entries(entries, cleaning_pipeline()) == {"mud grub": [2]}


@given(st.sets(st.text("abc", min_size=1, max_size=3)), st.text("abc", max_size=20))
def test_the_longest_term_is_taken_from_the_left(terms, post):
    """Each letter stands for a word."""
    found, rest = [], post
    while rest:
        term = max(filter(rest.startswith, terms), key=len, default="")
        found += [term] if term else []
        rest = rest[len(term) or 1 :]
    scores = TermScores({" ".join(term): (1, len(term)) for term in terms}, width=2)
    assert scores.total(list(post)) == [len(found), len("".join(found))]


def test_features_9_to_26_are_scaled_by_the_training_range():
    features = fit()
    scaled = features.transform(TRAINING)
    assert scaled.dtype == np.float32
    assert column(scaled, "valence") == pytest.approx([0.4, 1, 0.2, 0])
    assert column(scaled, "offensiveness") == pytest.approx([0, 0, 2 / 7, 1])
    assert column(features.transform(["rain rain rain"]), "valence") == pytest.approx([0.6])


def test_the_first_eight_features_are_not_scaled():
    features = fit(["good good", "bad"])
    posts = ["good good", "awful cat dog house"]
    np.testing.assert_allclose(features.transform(posts)[:, :8], features.raw(posts)[:, :8])


def test_extremes_stay_within_the_training_range():
    scaled = fit().transform(["good sun grub " * 7000, "ab" * 5000, ""])
    assert np.abs(scaled).max() == 1
    assert scaled[:, 8:].min() == 0
    assert column(scaled, "positive_words") == [1, 0, 0]


def test_a_feature_that_never_varied_stays_zero():
    assert column(fit(["sun", "rain"]).transform(["grub"]), "hate") == [0]


def test_no_posts():
    assert fit().transform([]).shape == (0, 26)
    with pytest.raises(HatezooError, match="no posts"):
        fit([])


def test_state_is_plain_json_and_rebuilds_the_features():
    features = fit()
    state = json.loads(json.dumps(features.state(), allow_nan=False))
    restored = AuxiliaryFeatures.from_state(state)
    posts = [*TRAINING, "unseen blorptastic son grub", ""]

    assert restored.state() == features.state() == state
    assert (state["tagger"], state["versions"]["textstat"]) == ("pattern", "0.7.13")
    assert (state["hate_lexicon"]["name"], state["hate_lexicon"]["stand_in"]) == ("invented", True)
    np.testing.assert_array_equal(restored.transform(posts), features.transform(posts))
