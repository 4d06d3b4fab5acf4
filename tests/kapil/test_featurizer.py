import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatezoo.errors import HatezooError
from hatezoo.kapil import KapilConfig
from hatezoo.kapil.recipe import KapilFeaturizer, character_codes

TEXTS = ["Good dog, good cat!", "a good dog"]


def fit(texts=TEXTS, **settings):
    return KapilFeaturizer.fit(KapilConfig(vectors="random", **settings), texts, seed=0)


def test_rare_words_are_unknown_and_long_posts_lose_their_end():
    fitted = fit(max_length=4)
    inputs = fitted.featurizer.transform(["Dog? Cat!", "good good good dog dog", ""])
    assert inputs["tokens"].tolist() == [[3, 1, 0, 0], [2, 2, 2, 3], [0, 0, 0, 0]]
    assert inputs["characters"][0, :8].tolist() == [100, 111, 103, 32, 99, 97, 116, 0]
    assert fitted.tables["embeddings"].shape == (4, 100)
    assert fitted.resources["vectors"]["stands_in_for"] == "glove-twitter-100"


def test_each_model_gets_only_its_own_inputs():
    assert list(fit(use_characters=False).featurizer.transform(TEXTS)) == ["tokens"]
    assert list(fit(word_network="none").featurizer.transform(TEXTS)) == ["characters"]


def test_posts_that_repeat_no_word_still_give_a_vocabulary():
    assert fit(["one", "two"]).featurizer.words.vocabulary.words == ["one", "two"]


def test_character_codes():
    codes = character_codes(["é😀\ud800", "x" * 300])
    assert codes[0, :4].tolist() == [0xE9, 0x1F600, 0xD800, 0]
    assert codes[1].tolist() == [120] * 256
    assert character_codes([]).shape == (0, 256)


def test_a_spelling_file_travels_with_the_model(tmp_path):
    path = tmp_path / "slang.csv"
    path.write_text("\ufeffdoggo,dog\r\n\r\nbrb\tbe right back\r\n", encoding="utf-8")
    fitted = fit(spellings=path)
    state = json.loads(json.dumps(fitted.featurizer.state()))
    path.unlink()
    restored = KapilFeaturizer.from_state(fitted.config, state)
    assert restored.clean("BRB doggo, thx") == "be right back dog thanks"
    np.testing.assert_equal(restored.transform(TEXTS), fitted.featurizer.transform(TEXTS))


def test_a_bad_spelling_file_names_its_line(tmp_path):
    (tmp_path / "slang.csv").write_text("doggo,dog\nbrb\n")
    with pytest.raises(HatezooError, match=r"slang\.csv, line 2"):
        fit(spellings=tmp_path / "slang.csv")


def test_windows_overlap_by_half():
    featurizer = fit(max_length=4).featurizer
    assert featurizer.windows("a b c d e f g") == ["a b c d", "c d e f", "e f g"]
    assert featurizer.windows("") == [""]
    first, second, third = "a" * 127, "b" * 128, "c" * 127
    assert featurizer.windows(f"{first} {second} {third}") == [
        f"{first} {second}",
        f"{second} {third}",
    ]


FEATURIZER = fit(max_length=7).featurizer


@given(st.lists(st.integers(1, 12) | st.integers(1, 700), min_size=1, max_size=60))
def test_windows_fit_both_inputs_and_cover_every_character(lengths):
    distinct = map(chr, range(0x10000, 0x20000))
    post = " ".join("".join(next(distinct) for _ in range(length)) for length in lengths)
    windows = FEATURIZER.windows(post)
    assert all(len(window) <= 256 and len(window.split()) <= 7 for window in windows)
    assert all(window in post for window in windows)
    assert set(" ".join(windows)) | {" "} == set(post) | {" "}
