"""The manual's three lines, from raw posts to `model.fit`, and the papers' citations."""

import re
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest

from hatezoo import HatezooError, bicaps, deephate, kapil
from hatezoo.cli.commands import models
from hatezoo.registry import RECIPES

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

PAIRS = [(who, word) for who in ("cook", "pilot", "singer") for word in ("kind", "rotten")] * 3
TEXTS = [f"That {who} is {word}" for who, word in PAIRS]
LABELS = np.array([word == "rotten" for _, word in PAIRS], int)
SMALL = {"vectors": "random", "lstm_units": 8, "max_length": 5, "learning_rate": 0.02}


@pytest.mark.filterwarnings("error::UserWarning:keras")
@pytest.mark.parametrize(
    ("paper", "cfg"),
    [
        (bicaps, SMALL | {"hate_lexicon": "none", "affect_lexicon": "none"}),
        (
            deephate,
            deephate.DeepHateConfig(**SMALL, use_sentiment=False, embedding_dim=8, num_topics=2),
        ),
        (kapil, SMALL | {"num_classes": 2}),
    ],
    ids=["bicaps", "deephate", "kapil"],
)
def test_three_lines_train_each_paper(paper, cfg):
    keras.utils.set_random_seed(0)
    fitted = paper.fit_featurizer(pd.Series(TEXTS, index=range(5, 23)), cfg)
    model = paper.build_model(fitted.config, **fitted.tables)
    inputs, labels = fitted.transform(TEXTS * 10), np.tile(LABELS, 10)
    losses = model.fit(inputs, labels, batch_size=18, epochs=3, verbose=0).history["loss"]
    assert min(losses) < losses[0] / 2


def test_the_tuned_variant_is_chosen_as_for_build_model():
    cfg = {"variant": "tuned", "subwords": "characters", "vectors": None}
    fitted = bicaps.fit_featurizer(TEXTS, cfg)
    assert isinstance(fitted.config, bicaps.TunedConfig)
    assert list(fitted.transform(TEXTS)) == ["pieces"]


def test_without_settings_they_are_those_of_build_model(monkeypatch):
    monkeypatch.setattr(RECIPES["kapil-charcnn"].featurizer, "fit", lambda config, *_: config)
    assert kapil.fit_featurizer(TEXTS) == kapil.KapilConfig()


@pytest.mark.parametrize("texts", ["one post", pd.DataFrame({"text": TEXTS}), ["a", float("nan")]])
def test_what_is_not_a_column_of_posts_is_refused(texts):
    with pytest.raises(HatezooError, match=r"column of posts|Post 1 is nan"):
        kapil.fit_featurizer(texts)


def test_the_command_prints_bibtex(capsys):
    models("deephate")
    entry = capsys.readouterr().out.partition("@inproceedings{cao2020deephate,")[2]
    assert "author = {Cao, Rui and Lee, Roy Ka-Wei and Hoang, Tuan-Anh}," in entry
    assert entry.endswith("doi = {10.1145/3394231.3397890},\n}\n")


@pytest.mark.parametrize("name", ["bicaps", "deephate", "kapil-charcnn"])
@pytest.mark.parametrize("page", ["CITATION.cff", "docs/comparing.md"])
def test_a_paper_has_the_same_title_everywhere(name, page):
    title = re.search(r" title = (.*),", RECIPES[name].citation)[1]
    text = " ".join((Path(__file__).parents[1] / page).read_text("utf-8").split())
    assert re.sub("[{}]", "", title) in text
