"""Each family against Hugging Face's own implementation, as scripts/record_encoders.py ran it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache
from hypothesis import given
from hypothesis import strategies as st

from hatezoo import HateClassifier, load
from hatezoo.baselines.transformers.checkpoint import CHECKPOINTS, WEIGHTS, Checkpoint
from hatezoo.baselines.transformers.model import build_model
from hatezoo.baselines.transformers.recipe import BertConfig, BertFeaturizer
from hatezoo.errors import HatezooWarning

FOLDER = Path(__file__).parents[1] / "reference" / "encoders"
RECORDED = dict(np.load(FOLDER / "outputs.npz"))
POSTS = RECORDED["posts"].tolist()
NAMES = ["distilbert", "roberta", "xlm-roberta", "multilingual-minilm"]
# Looked up on import, before the tests get an empty cache.
DOWNLOADED = {name: try_to_load_from_cache(CHECKPOINTS[name], WEIGHTS) for name in NAMES}


def fitted_on(folder, texts=(), **settings):
    return BertFeaturizer.fit(BertConfig(checkpoint=folder, **settings), texts, 0)


def recorded_ids(key):
    return [ids[1:-1] for ids in json.loads(RECORDED[f"{key} ids"].item())]


def unpadded(featurizer, posts):
    return [row[row != 0].tolist() for row in featurizer.encode(posts)["pieces"]]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("size", ["tiny", "real"])
def test_ids_and_states_are_those_of_hugging_face(size, name):
    if size == "real" and not isinstance(DOWNLOADED[name], str):
        pytest.skip(f"{name} is not in Hugging Face's cache")
    fitted = fitted_on(FOLDER / name if size == "tiny" else Path(DOWNLOADED[name]).parent)
    assert unpadded(fitted.featurizer, POSTS) == recorded_ids(f"{size} {name}")

    # A pooler that only scales can be undone, which leaves the last layer's state.
    width, scale = fitted.config.hidden_dim, 0.02
    pooler = {"pooler_kernel": scale * np.eye(width), "pooler_bias": np.zeros(width)}
    model = build_model(fitted.config, **fitted.tables | pooler)
    pieces = fitted.featurizer.encode(POSTS)["pieces"]
    pooled = model.get_layer("encoder")([model.get_layer("embedding")(pieces), pieces != 0])
    states = np.arctanh(np.asarray(pooled, dtype=float)) / scale
    np.testing.assert_allclose(states, RECORDED[f"{size} {name} states"], atol=1e-4, rtol=0)


def test_a_roberta_without_tokenizer_json_is_read_from_its_merges(tmp_path):
    folder = shutil.copytree(FOLDER / "roberta", tmp_path / "older")
    Checkpoint.open(str(folder)).tokenizer.model.save(str(folder))
    (folder / "tokenizer.json").unlink()
    assert unpadded(fitted_on(folder).featurizer, POSTS) == recorded_ids("tiny roberta")


@pytest.fixture(scope="module", params=["roberta", "xlm-roberta"])
def featurizer(request):
    return fitted_on(FOLDER / request.param, max_length=12).featurizer


@given(st.lists(st.sampled_from(["<s>", "lovely", " ", "天气", "दिल", "🙄", "año"]), max_size=30))
def test_typed_marks_and_long_posts_hide_nothing(featurizer, parts):
    windows = featurizer.windows(featurizer.clean("".join(parts) + "!"))
    pieces = featurizer.encode(windows)["pieces"]
    assert (np.diff((pieces != 0).astype(int)) <= 0).all()
    last = pieces[-1][pieces[-1] != 0][-1]
    assert featurizer.tokenizer.id_to_token(last).endswith("!")


def test_a_multilingual_table_is_frozen():
    small = {"hidden_dim": 2, "intermediate_dim": 2, "num_layers": 1, "num_heads": 1}
    models = [build_model(small | {"vocab_size": size}) for size in (50_265, 250_002)]
    assert [model.get_layer("embedding").trainable for model in models] == [True, False]


def test_an_encoder_says_when_it_cannot_read_the_script():
    with pytest.warns(HatezooWarning, match="cannot read 100%.*multilingual-minilm"):
        fitted_on(FOLDER / "distilbert", ["좋은 아침", "안녕"])


def test_a_sentencepiece_model_learns_saves_and_loads(tmp_path):
    texts, labels = (
        ["Доброе утро", "今天天气很好", "you silly man", "сосед"],
        ["ok", "ok", "x", "x"],
    )
    settings = {"learning_rate": 0.02, "epochs": 20, "dropout": 0.0, "validation_fraction": 0}
    trained = HateClassifier("xlm-roberta", checkpoint=FOLDER / "xlm-roberta", **settings)
    trained.fit(texts * 8, labels * 8).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.predict(texts).tolist() == labels
    np.testing.assert_allclose(loaded.predict_proba(POSTS), trained.predict_proba(POSTS), atol=1e-4)
