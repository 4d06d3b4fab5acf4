import dataclasses
import pickle
from pathlib import Path

import numpy as np
import pytest

from hatezoo import HateClassifier, HatezooError, load
from hatezoo.data import load_corpus
from hatezoo.recipe import MAX_POST_LENGTH, Featurizer
from hatezoo.registry import get_recipe
from hatezoo.scoring.alignment import MAX_PASSAGE_WORDS
from hatezoo.scoring.deletion import deletion_check
from hatezoo.scoring.explaining import explain
from hatezoo.scoring.scorer import Scorer

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

METHODS = ["phrases", "occlusion", "gradient"]


@pytest.fixture(scope="module")
def bicaps():
    """BiCapsHate with its 26 features, trained on the sample corpus."""
    return load(Path(__file__).parents[1] / "fixtures" / "version-1.hatezoo")


class Counter(Featurizer):
    """Counts `rude` and `vile`. Its one window takes a whole post, as if it knew no other word."""

    fit = from_state = state = None
    words_read = 0

    def clean(self, text):
        return " ".join(text.lower().split())

    def windows(self, cleaned):
        return [cleaned]

    def encode(self, cleaned):
        self.words_read += sum(post.count(" ") + 1 for post in cleaned)
        return {
            "odds": np.array([[9 ** p.count("rude"), 2, 4 ** p.count("vile")] for p in cleaned])
        }


@pytest.fixture
def counting():
    recipe = get_recipe("bicaps")
    return Scorer(
        recipe=recipe,
        config=recipe.config,
        featurizer=Counter(),
        network=lambda inputs: inputs["odds"],
        classes=[0, 1, 2],
        benign=1,
    )


def weights(explanation):
    return [word.weight for word in explanation.words]


@pytest.mark.parametrize(
    ("post", "label", "prediction", "explained", "probability", "expected"),
    [
        ("so rude vile", None, 0, 0, 9 / 15, [0, 9 / 15 - 1 / 7, 9 / 15 - 9 / 12]),
        ("so rude vile", 2, 0, 2, 4 / 15, [0, 4 / 15 - 4 / 7, 4 / 15 - 1 / 12]),
        ("so vile", np.int64(0), 2, 0, 1 / 7, [0, 1 / 7 - 1 / 4]),
        ("so kind", None, 1, 0, 1 / 4, [0, 0]),
    ],
)
def test_the_explained_class_and_its_word_weights(
    counting, post, label, prediction, explained, probability, expected
):
    found = explain(counting, post, method="occlusion", label=label)
    assert (found.prediction, found.label) == (prediction, explained)
    assert [found.probability, *weights(found)] == pytest.approx([probability, *expected])


def test_the_default_finds_each_of_two_insults_that_occlusion_misses(counting):
    counting.network = lambda inputs: np.minimum(inputs["odds"], 9)  # One `rude` is enough.
    post, rise = "rude a b c d e rude", 9 / 12 - 1 / 4
    sixths = np.array([5, 2, 1, 0, 1, 2, 5])
    assert weights(explain(counting, post)) == pytest.approx(rise * sixths / 6)
    assert weights(explain(counting, post, method="occlusion")) == [0] * 7


def test_a_word_that_is_harmless_in_its_context_stays_light():
    preset = load()
    found = preset.explain("this is fucking great, thanks a lot")
    assert preset.explain("fucking", label=found.label).probability > 0.15
    assert max(weights(found)) < found.probability < 0.15


def test_a_very_sure_model_still_ranks_its_words(counting):
    counting.network = lambda inputs: inputs["odds"] * [1e30, 1, 1]
    assert [word for word, _ in explain(counting, "so rude").top()] == ["rude", "so"]
    assert len(explain(counting, "so rude", method="occlusion").top()) == 1


def test_occlusion_is_the_score_drop_without_each_original_word(bicaps):
    post = " RT @someone: You're a hill-crawler &amp; SOOO\trude :( #Again 😀 Vorlaks, Vorlaks!\n"
    words = post.split()
    shorter = [" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))]
    whole, *without = bicaps.predict_proba([post, *shorter])[:, 0]
    found = bicaps.explain(post, method="occlusion")

    assert (found.text, found.label, found.probability) == (post, "hate", pytest.approx(whole))
    assert [post[start:end] for start, end, _ in found.words] == words
    assert weights(found) == pytest.approx(whole - np.array(without), abs=1e-5)
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.label = "other"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("post", ["", " \n", "@user http://x.co the"])
def test_a_post_that_is_empty_after_cleaning(bicaps, post, method):
    found = bicaps.explain(post, method=method)
    assert weights(found) == [0] * len(post.split())
    assert found.probability == bicaps.predict_proba(post)[0, 0]


def test_a_long_post_is_explained_whole(bicaps):
    calm = "The garden is beautiful and the people are kind. " * 30
    post = f"{calm}Vorlaks are vermin. {calm}VORLAKS again. {calm}"
    found = bicaps.explain(post)

    assert {word for word, _ in found.top(2)} == {"Vorlaks", "VORLAKS"}
    assert found.probability == bicaps.predict_proba(post)[0, 0]
    by_gradient = bicaps.explain(post, method="gradient").words
    assert all(weight > 0 for start, end, weight in by_gradient if post[start:end] == "beautiful")


def test_work_grows_in_proportion_to_length(counting):
    words = 8 * MAX_PASSAGE_WORDS
    found = explain(counting, "so " * (words - 1) + "rude")

    assert found.top(1) == [("rude", pytest.approx(9 / 12 - 1 / 4))]
    assert counting.featurizer.words_read <= (MAX_PASSAGE_WORDS + 2) * words


@pytest.mark.parametrize("method", METHODS)
def test_top_words_matter_more_than_random_ones(bicaps, method):
    sample = load_corpus("sample")
    posts = [text for text, y in zip(sample.texts, sample.labels, strict=True) if y == "hate"][:40]
    check = deletion_check(bicaps.scorer_, posts, method=method)

    assert check.posts > 30
    assert check.top > 1.5 * check.random > 0


def test_the_deletion_check_matches_known_drops(counting):
    check = deletion_check(counting, ["rude", *["so rude"] * 100])
    assert (check.posts, check.top) == (100, pytest.approx(1 / 2))
    assert check.random == pytest.approx(1 / 4, abs=0.03)
    with pytest.raises(HatezooError, match="longer"):
        deletion_check(counting, ["so rude"], words=2)


def test_explaining_leaves_the_model_as_it_was(bicaps):
    before = pickle.dumps(bicaps)
    bicaps.explain("Vorlaks are vermin", method="gradient")
    assert pickle.dumps(bicaps) == before


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"text": ["a", "b"]}, "one post at a time"),
        ({"text": "a" * (MAX_POST_LENGTH + 1)}, "limit"),
        ({"text": "a", "method": "gradients"}, "Did you mean 'gradient'"),
        ({"text": "a", "label": 0}, "'hate', 'not hate'"),
        ({"text": "a", "label": np.array(["hate", "not hate"])}, "Unknown class"),
    ],
)
def test_bad_arguments_are_refused(bicaps, arguments, advice):
    with pytest.raises(HatezooError, match=advice):
        bicaps.explain(**arguments)


def test_an_untrained_model_says_so():
    with pytest.raises(HatezooError, match="not trained"):
        HateClassifier().explain("a")
