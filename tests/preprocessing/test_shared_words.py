"""By default, no featurizer stores what only one distinct training post has."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from hatezoo import HateClassifier
from hatezoo.errors import HatezooWarning
from hatezoo.preprocessing.vocabulary import document_frequencies
from hatezoo.registry import all_recipes, get_recipe

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

with (Path(__file__).parents[1] / "fixtures/cases/training/secrets.csv").open(
    encoding="utf-8"
) as file:
    POSTS, LABELS = map(list, zip(*list(csv.reader(file))[1:], strict=True))
SECRET = "Meet zqxjkv at wexfordly mansions behind quillborough"
# Often enough for every `min_count`, and for DeepHate's topics.
REPEATS = [SECRET] * 4 + [f"RT @bob: {SECRET}!", f"{SECRET.upper()} https://t.co/x", *POSTS[-3:]]
PRIVATE = ["0770", "4111", "plumtree", "42xq", "zqx", '"zq"', "wexfordly", "quillborough"]
OFFLINE = {"vectors": "random", "subwords": "characters", "use_sentiment": False}
OFFLINE |= {"hate_lexicon": "none", "affect_lexicon": "none"}
TRAINED_ON_WORDS = [n for n, one in all_recipes().items() if not hasattr(one.config, "checkpoint")]


def fit(name, posts, **settings):
    recipe = get_recipe(name)
    return recipe.fit_featurizer(posts, {**recipe.practical, **recipe.known(OFFLINE | settings)})


@pytest.mark.parametrize("name", TRAINED_ON_WORDS)
def test_no_word_of_one_post_is_stored_however_often_it_is_repeated(name):
    state = fit(name, POSTS + REPEATS).featurizer.state()
    state.pop("dictionary", None)  # All of CMUdict, whatever the posts.
    assert [part for part in PRIVATE if part in json.dumps(state)] == []


@pytest.mark.parametrize("name", ["bicaps", "bicaps-tuned", "deephate", "tfidf", "cnn-words"])
def test_the_papers_settings_keep_such_words(name):
    assert "wexfordly" in json.dumps(fit(name, POSTS + REPEATS, min_posts=None).featurizer.state())
    assert "min_posts" not in get_recipe(name).config.to_dict()


def test_an_adapted_model_does_not_store_them():
    labels = LABELS + ["ok"] * 6 + LABELS[-3:]
    model = HateClassifier(pretrained="default").fit(POSTS + REPEATS, labels)
    stored = json.dumps(model.scorer_.featurizer.state()["tfidf"])
    assert '"idiot"' in stored
    assert [part for part in PRIVATE if part in stored] == []


def test_trained_vectors_do_not_mark_a_piece_that_one_post_has():
    fitted = fit("bicaps-tuned", ["a b", "a b c", "a z"], vectors="trained", subword_dim=4)
    rows = fitted.tables["embeddings"][:, 4:].any(axis=1)
    assert np.array(fitted.featurizer.pieces.pieces)[rows].tolist() == ["a", "b"]


def test_frequencies_count_repeats_but_only_distinct_posts_admit_a_term():
    posts = ["red fox", "Red fox!", "red hen", "grey owl"]
    cleaned = ["red fox", "red fox", "red hen", "grey owl"]
    assert document_frequencies(posts, cleaned, str.split, 2) == {"red": 3}


@pytest.mark.parametrize("name", ["bicaps", "naive-bayes"])
def test_posts_that_share_no_word_still_train(name, tiny):
    model = HateClassifier(name, validation_fraction=0, **get_recipe(name).known(tiny))
    with pytest.warns(HatezooWarning, match="No word is in 2 different"):
        model.fit(["lovely", "kind", "vile", "rotten"], ["ok", "ok", "abuse", "abuse"])
    assert model.predict_proba(["vile"]) == pytest.approx(model.predict_proba(["kind"]))


LONG = "My code is wombatx9, and the rest of this post runs on for long enough to be cut short"


@pytest.mark.parametrize(
    "copy",
    [f"RT @ann: {LONG[:-6]}…", *(f"{who} {LONG}" for who in ("@a@b.example", "@a.b-c", "u/ann"))],
)
def test_a_copy_that_is_cut_short_or_names_any_kind_of_handle_is_the_same_post(copy):
    texts = [LONG, copy, "My code is secret"]
    assert set(document_frequencies(texts, texts, str.split, 2)) == {"My", "code", "is"}
