import json
import subprocess
import sys

import numpy as np
import pytest

from hatezoo import HatezooError
from hatezoo.deephate import recipe
from hatezoo.deephate.recipe import (
    DeepHateConfig,
    DeepHateFeaturizer,
    choose_sources,
    requested_vectors,
)
from hatezoo.errors import StandInWarning, UnavailableError
from hatezoo.preprocessing.vectors import sources, stand_ins
from hatezoo.preprocessing.vectors.files import VectorFile

# VADER finds all of these neutral, so no classifier is trained.
POSTS = ["Oak, elm and ash"] * 6 + ["cod eel pike"] * 5 + ["one oak"]


def fit(posts=POSTS, **settings):
    config = DeepHateConfig.of({"vectors": "random", "num_topics": 2} | settings)
    return DeepHateFeaturizer.fit(config, posts, seed=0)


@pytest.fixture
def files(tmp_path):
    for name, row in {"a.vec": "1 2", "b.vec": "3 4", "wide.vec": "5 6 7"}.items():
        (tmp_path / name).write_text(f"oak {row}\nyew {row}\n")
    return tmp_path


@pytest.fixture
def nothing_published(monkeypatch, tmp_path):
    def unavailable(*_, **__):
        raise UnavailableError("MiniLM is not here.")

    monkeypatch.setenv("HATEZOO_OFFLINE", "1")
    monkeypatch.setenv("HATEZOO_CACHE", str(tmp_path))
    monkeypatch.delenv("HATEZOO_DATA", raising=False)
    monkeypatch.setattr(stand_ins, "hub_file", unavailable)
    monkeypatch.setattr(sources, "_failed", set())


def test_the_first_tokens_are_kept_and_padded_at_the_front():
    fitted = fit(max_length=3)
    words = fitted.featurizer.words.vocabulary.words
    assert words == ["oak", "and", "ash", "elm", "cod", "eel", "pike"]
    tokens = fitted.featurizer.transform(["One oak!", "cod eel pike oak", "@user"])["tokens"]
    assert tokens.tolist() == [[0, 1, 2], [6, 7, 8], [0, 0, 0]]
    assert (fitted.config.vocab_size, fitted.config.embedding_dim) == (9, 300)
    assert fitted.featurizer.windows("oak elm ash cod") == ["oak elm ash", "elm ash cod"]


def test_a_restored_featurizer_gives_the_same_inputs():
    fitted = fit()
    state = json.loads(json.dumps(fitted.featurizer.state()))
    inputs = DeepHateFeaturizer.from_state(fitted.config, state).transform(POSTS)
    np.testing.assert_equal(inputs, fitted.featurizer.transform(POSTS))
    assert inputs["topics"].dtype == np.float32
    assert inputs["topics"][0].argmax() != inputs["topics"][6].argmax()
    assert inputs["topics"][-1].tolist() == [0.5, 0.5]


def test_a_tiny_training_set_keeps_every_word_and_has_uniform_topics():
    fitted = fit(["one oak", "two elms", ""])
    inputs = fitted.featurizer.transform(["one oak two elms"])
    assert inputs["tokens"][0, -4:].tolist() == [4, 3, 5, 2]
    assert inputs["topics"].tolist() == [[0.5, 0.5]]
    np.testing.assert_array_equal(fitted.tables["sentiment"], fitted.tables["embeddings"][0])
    with pytest.raises(HatezooError, match="No words are left"):
        fit(["@user", "#tag"])


def test_the_sentiment_table_starts_from_glove_and_learns_the_raw_posts_labels(files, monkeypatch):
    def train(tokens, labels, start, *, epochs, seed):
        assert (labels.tolist(), epochs) == ([2, 0, 1], 2)
        return start + 10

    monkeypatch.setattr(recipe, "fit_sentiment_embeddings", train)
    vectors = f"glove={files}/a.vec,wiki={files}/b.vec,paragram={files}/b.vec"
    posts = ["oak :)", "oak oak oak oak oak oak :(", "oak"]
    fitted = fit(posts, vectors=vectors, sentiment_rule="compound", sentiment_epochs=2)
    assert fitted.tables["sentiment"][2].tolist() == [11, 12]


def test_ablations_reuse_or_leave_out_the_side_branches():
    full = fit()
    pipeline, topics = full.featurizer.pipeline, full.featurizer.topics
    shared = (pipeline, list(map(pipeline, POSTS)), choose_sources("random"), 0)
    earlier = {"sentiment_table": full.tables["sentiment"], "topics": topics}
    again = DeepHateFeaturizer.fit_cleaned(full.config, *shared, **earlier)
    assert again.featurizer.topics is topics
    assert again.tables["sentiment"] is full.tables["sentiment"]

    config = full.config.updated({"use_sentiment": False, "use_topics": False})
    plain = DeepHateFeaturizer.fit_cleaned(config, *shared, **earlier)
    restored = DeepHateFeaturizer.from_state(config, plain.featurizer.state())
    assert list(plain.tables) == ["embeddings"]
    assert list(plain.featurizer.transform(POSTS)) == list(restored.transform(POSTS)) == ["tokens"]


def test_one_file_serves_all_three_tables_and_is_read_once(files, monkeypatch):
    reads, read = [], VectorFile.read
    monkeypatch.setattr(VectorFile, "read", lambda *args: reads.append(1) or read(*args))
    fitted = fit(vectors=files / "a.vec")
    assert fitted.tables["embeddings"][:, 2].tolist() == [[1, 2]] * 3
    assert len(reads) == 1
    assert {role: used["stands_in_for"] for role, used in fitted.resources.items()} == {
        "glove_vectors": "glove-6b-300",
        "wiki_vectors": "fasttext-wiki-news-300",
        "paragram_vectors": "paragram-300-sl999",
    }


def test_each_table_may_have_its_own_source_of_any_width(files):
    vectors = f"paragram={files}/wide.vec, GloVe={files}/a.vec,wiki={files}/b.vec"
    fitted = fit(vectors=vectors, oov="zeros")
    tables = fitted.tables["embeddings"]
    assert tables[:, 2].tolist() == [[1, 2, 0], [3, 4, 0], [5, 6, 7]]
    assert not np.delete(tables, 2, axis=1).any()
    assert [used["name"] for used in fitted.resources.values()] == ["a.vec", "b.vec", "wide.vec"]


def test_auto_replaces_only_what_is_missing_and_a_named_source_never(nothing_published, tmp_path):
    (tmp_path / "vectors").mkdir()
    (tmp_path / "vectors" / "paragram_300_sl999.txt").write_text("oak 1 2\nelm 3 4\n")
    with pytest.warns(StandInWarning):
        chosen = choose_sources("auto")
    assert {table: (source.name, source.stands_in_for) for table, source in chosen.items()} == {
        "glove": ("trained", "glove-6b-300"),
        "wiki": ("trained", "fasttext-wiki-news-300"),
        "paragram": ("paragram-300-sl999", None),
    }
    with pytest.raises(UnavailableError):
        choose_sources("wiki=glove-6b-300")


def test_a_path_may_hold_commas_and_equals_signs():
    assert set(requested_vectors("runs/n=2,x.vec").values()) == {"runs/n=2,x.vec"}
    assert requested_vectors("wiki=a,b.vec") == {
        "glove": "auto",
        "wiki": "a,b.vec",
        "paragram": "auto",
    }


@pytest.mark.parametrize(
    ("option", "message"),
    [("glov=a", "Did you mean 'glove'"), ("wiki=", "one source"), ("wiki=a,wiki=b", "one source")],
)
def test_a_bad_list_of_sources_is_explained(option, message):
    with pytest.raises(HatezooError, match=message):
        requested_vectors(option)


def test_the_recipe_imports_nothing_heavy():
    heavy = {"keras", "tensorflow", "sklearn", "scipy", "pandas", "vaderSentiment"}
    code = f"import sys, hatezoo.deephate.recipe; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
