import json
from pathlib import Path

import pytest

from hatezoo.data import Corpus
from hatezoo.storage.saved import save_scorer


def test_accuracy_matches_the_models_predictions(hatezoo, model_path, scorer):
    texts = ["what a lovely day", "you are a fool", "go away", "thank you"]
    labels = scorer.decide(scorer.probabilities(texts))
    labels[0] = (labels[0] + 1) % len(scorer.classes)
    rows = (f"{t}, {str(scorer.classes[i]).upper()}\n" for t, i in zip(texts, labels, strict=True))
    Path("posts.csv").write_text("text,label\n" + "".join(rows))

    result = hatezoo(
        "evaluate", "posts.csv", "--model", model_path, "--format", "json", "--plot", "c.svg"
    )
    report = json.loads(result.out)

    assert (report["accuracy"], report["support"]) == (0.75, 4)
    assert report["intervals"]["accuracy"] == [0.25, 1]  # binomial quantiles of 4 draws at 0.75
    assert b"<svg" in Path("c.svg").read_bytes()


@pytest.mark.parametrize(
    ("option", "splits", "posts_per_class"), [((), ["fb", "sm"], 3), (("--split=sm",), ["sm"], 1)]
)
def test_official_test_splits(hatezoo, model_path, split_corpus, option, splits, posts_per_class):
    result = hatezoo("evaluate", split_corpus, "--model", model_path, "--format=json", *option)
    report = json.loads(result.out)

    assert report["data"]["splits"] == splits
    assert {scores["support"] for scores in report["per_class"].values()} == {posts_per_class}


def test_scoring_the_training_posts_draws_a_warning(hatezoo, fits, split_corpus):
    hatezoo("train", split_corpus, "--out", "m")

    assert hatezoo("evaluate", split_corpus, "--model", "m").err == ""
    result = hatezoo("evaluate", split_corpus, "--model", "m", "--split", "train")
    assert result.err.startswith("warning: The model was trained on these posts")


@pytest.mark.parametrize(
    ("name", "splits", "options", "is_seen"),
    [
        ("davidson", None, [], True),
        ("dynahate", ["train", "test"], ["--split=train"], True),
        ("dynahate", ["train", "test"], [], False),
        ("kaggle", None, [], False),
    ],
)
def test_testing_the_preset_on_its_training_corpora_warns(
    hatezoo, monkeypatch, name, splits, options, is_seen
):
    corpus = Corpus(name, ["a post", "another"], ["hate", "hate"], splits, benign="none")
    monkeypatch.setattr("hatezoo.data.corpora.load_corpus", lambda name: corpus)
    result = hatezoo("evaluate", name, *options)

    assert result.out.startswith("default on ")
    assert ("was trained on these posts" in result.err) == is_seen


def test_cross_validation_never_trains_on_a_test_split(hatezoo, fits, split_corpus):
    result = hatezoo("evaluate", split_corpus, "--model", "bicaps", "--folds", 2)

    assert "fold s.d." in result.out
    assert len(fits) == 2
    assert set(fits[0].texts).isdisjoint(fits[1].texts)
    assert {text.split()[0] for fit in fits for text in fit.texts} == {"train"}


def test_cross_validation_takes_a_saved_models_settings(hatezoo, fits, split_corpus, scorer):
    files = {"vectors": "mine.vec", "hate_lexicon": "auto", "affect_lexicon": "auto"}
    scorer.provenance["settings"] |= files
    save_scorer(scorer, "m")
    command = ("evaluate", split_corpus, "--model", "m", "--folds", 2)

    assert "--set vectors=PATH" in hatezoo(*command).err
    hatezoo(*command, "--set", "vectors=here/mine.vec")
    expected = scorer.provenance["settings"] | {"vectors": "here/mine.vec"}
    assert {name: fits[0].config.to_dict()[name] for name in expected} == expected
    assert fits[0].options.seed == scorer.provenance["options"]["seed"]


def test_a_corpus_may_have_another_word_for_harmless(hatezoo, scorer, monkeypatch, model_path):
    corpus = Corpus("waseem", ["hello", "good day"], ["none", "none"], benign="none")
    monkeypatch.setattr("hatezoo.data.corpora.load_corpus", lambda name: corpus)
    result = hatezoo("evaluate", "waseem", "--model", model_path, "--format", "json")

    assert json.loads(result.out)["per_class"][str(scorer.classes[scorer.benign])]["support"] == 2
    assert "Counting waseem's 'none'" in result.err
