import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hatezoo.baselines.networks.recipe import FROM_SCRATCH as RECIPES
from hatezoo.baselines.networks.recipe import BaselineConfig, BaselineFeaturizer
from hatezoo.errors import HatezooError

POSTS = ["@ann AA ab!", "aa http://example.com"]


def fit(texts=POSTS, **changes):
    return BaselineFeaturizer.fit(BaselineConfig(min_count=1, **changes), texts, seed=0)


@pytest.mark.parametrize(
    ("reads", "expected"),
    [
        # From id 2, by frequency and then alphabetically: aa ab; a b ␣; ␣a aa ab a␣.
        ("words", {"tokens": [[3, 1], [0, 0]]}),
        ("chars", {"characters": [[2, 3, 4, 2, 1], [0] * 5]}),
        ("bigrams", {"characters": [[2, 4, 1, 2, 1], [0] * 5]}),
        ("words+chars", {"tokens": [[3, 1], [0, 0]], "characters": [[2, 3, 4, 2, 1], [0] * 5]}),
    ],
)
def test_token_ids_are_the_same_after_saving(reads, expected):
    fitted = fit(reads=reads)
    state = json.loads(json.dumps(fitted.featurizer.state()))
    for featurizer in (fitted.featurizer, BaselineFeaturizer.from_state(fitted.config, state)):
        inputs = featurizer.transform(["Ab, az #tag", "@ann"])
        assert {name: ids.tolist() for name, ids in inputs.items()} == expected
        assert all(ids.tolist() == [[0]] for ids in featurizer.transform([""]).values())


def test_character_ids_stay_within_the_vocabulary_size():
    featurizer = fit(reads="chars", char_vocab_size=3).featurizer
    assert featurizer.encode(["ab a"])["characters"].tolist() == [[2, 1, 1, 2]]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.permutations("abcdefghijklmnopqrstuvwxyz" + " " * 8))
def test_windows_cover_a_post_and_fit_both_inputs(characters):
    post = " ".join("".join(characters).split())
    windows = fit(reads="words+chars", max_length=3, max_characters=8).featurizer.windows(post)
    assert all(len(window) <= 8 and len(window.split()) <= 3 for window in windows)
    assert set("".join(windows)) | {" "} == set(characters)


def test_embeddings_are_random_unless_vectors_are_named(tmp_path):
    assert (fit().tables, fit().config.vocab_size) == ({}, 4)
    path = tmp_path / "own.vec"
    path.write_text("ab 1 2\naa 3 4\n", encoding="utf-8")
    fitted = fit(vectors=path)
    np.testing.assert_array_equal(fitted.tables["embeddings"], [[0, 0], [0, 0], [3, 4], [1, 2]])
    assert fitted.config.embedding_dim == 2
    assert fitted.resources["vectors"] == {"name": "own.vec", "stands_in_for": None, "coverage": 1}


def test_mistakes_are_explained():
    with pytest.raises(HatezooError, match="No words are left"):
        fit(["@ann", "!"], reads="chars")
    with pytest.raises(HatezooError, match="char_vocab_size must be at least 3"):
        BaselineConfig(char_vocab_size=2)


def test_each_recipe_name_matches_its_config():
    models = {recipe.name: (recipe.config.network, recipe.config.reads) for recipe in RECIPES}
    assert models.pop("hybrid-cnn") == ("cnn", "words+chars")
    assert models.pop("cnn-gru") == ("cnn-gru", "words")
    assert list(models) == ["-".join(model) for model in models.values()]
    assert len(models) == 6


def test_the_recipes_do_not_import_keras():
    code = "import sys, hatezoo.baselines.networks.recipe; sys.exit('keras' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
