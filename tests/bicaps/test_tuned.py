"""The tuned variant: its cleaning, word pieces and network."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatezoo import HateClassifier, HatezooError
from hatezoo.bicaps import BiCapsConfig, TunedConfig, build_model
from hatezoo.bicaps.tuned.graph import build_graph
from hatezoo.bicaps.tuned.pieces import CHARACTERS, PADDING, WordPieces
from hatezoo.bicaps.tuned.recipe import TunedFeaturizer
from hatezoo.bicaps.tuned.spelling import LONGEST_TOKEN, Speller
from hatezoo.preprocessing.encoding import padded
from hatezoo.scoring.runtimes import OnnxNetwork, get_weights

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

COMMON = ["you", "a", "are", "an", "the", "idiot", "silly", "goose", "spray", "cool", "fool"]
SPELL = Speller({*COMMON, "spay", "col"}, COMMON)
SMALL = {"subwords": "characters", "subword_dim": 8, "vectors": None, "lstm_units": 6}


@pytest.mark.parametrize(
    "disguised",
    [
        *("i d i o t", "I.D.I.O.T", "i-d-i-o-t", "1d10t", "id!ot", "id*ot", "i***t", "idoit"),
        *(
            "idot",
            "idiooooot",
            "id\u200bi\u00adot",
            "іdіоt",
            "ＩＤＩＯＴ",
            "ïdíót",
            "𝐢𝐝𝐢𝐨𝐭",
            "ⓘⓓⓘⓞⓣ",
        ),
    ],
)
def test_a_disguise_comes_off(disguised):
    assert SPELL(f"you {disguised}!") == "you idiot !"


@pytest.mark.parametrize(
    ("post", "read"),
    [
        ("youidiot", "you idiot"),
        ("y o u a r e a f o o l", "you are a fool"),
        ("5i11y", "silly"),
        ("coooool", "cool"),
        ("#SillyGoose #thefool", "# silly goose # the fool"),
        ("you 🖕", "you hand middle finger"),
        ("you👍🏽👍🏽 ♥", "you thumbs up thumbs up heart suit"),
        ("spay the zyxt", "spay the zyxt"),
        ("4th, 80s, $100 or 1 2 3 4", "4 th , 80 s , $ 100 or 1 2 3 4"),
        ("Don’t?!!!", "don ' t ? !"),
        ("你好 you", "you"),
    ],
)
def test_what_is_read(post, read):
    assert SPELL(post) == read


@given(st.text(st.sampled_from("ai1*@$# .-_!'оé\u200b\n😂\ud800") | st.characters(), max_size=80))
def test_any_text_becomes_tokens_that_can_be_spelt(text):
    pieces, tokens = WordPieces([PADDING, *CHARACTERS]), SPELL(text).split()
    assert all(len(pieces.spell(token)) == len(token) <= LONGEST_TOKEN for token in tokens)


_FEW_LETTERS = st.text("abc", min_size=4, max_size=6).filter(lambda w: not re.search(r"(.)\1\1", w))


@given(st.lists(_FEW_LETTERS, max_size=60, unique=True), _FEW_LETTERS)
def test_a_slip_becomes_the_most_frequent_word_that_it_can_be(common, typed):
    def typings(word):
        swapped = (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in range(len(word) - 1))
        return {*swapped, *(word[:n] + word[n + 1 :] for n in range(1, len(word) - 1))}

    fitting = [word for word in common if typed in typings(word) and typed not in common]
    assert Speller(set(common), common)(typed) == [*fitting, typed][0]


def test_floods_are_cut_down_or_cut_up():
    assert SPELL("😂" * 5000) == "face tears joy"
    assert SPELL("#" + "xq" * 3000).replace(" ", "") == "#" + "xq" * 3000


def test_the_longest_piece_that_fits_is_taken():
    pieces = WordPieces([PADDING, "un", "unk", "##ind", "##kind", "##ly", "kind"])
    assert pieces.sequence("unkindly kind ~") == [2, 3, 5, 6]
    assert pieces.count("unkindly kind ~") == 4
    assert padded([[1, 2, 3], [], [4]], 2).tolist() == [[1, 2], [0, 0], [4, 0]]


def test_posts_are_encoded_as_padded_rows():
    pieces = WordPieces([PADDING, "a", "b", "##b"])
    assert pieces.encode(["a ab a", "", "b"], 3).tolist() == [[1, 1, 3], [0, 0, 0], [2, 0, 0]]
    assert pieces.encode([""], 3).tolist() == [[0]]
    assert pieces.encode([], 3).shape == (0, 1)


def test_new_models_overlap_windows_by_a_sentence_and_older_ones_by_half():
    fitted = TunedFeaturizer.fit(TunedConfig.of(SMALL), ["a goose"], seed=0)
    state, post = fitted.featurizer.state(), " ".join("a" * 256)

    def sizes():
        featurizer = TunedFeaturizer.from_state(fitted.config, state)
        return [len(window.split()) for window in featurizer.windows(post)]

    assert sizes() == [101, 101, 102]  # 256 words, and twice 24 that are shared.
    del state["overlap"]
    assert sizes() == [128, 128, 128]


@given(
    st.lists(st.integers(1, 5), min_size=1, max_size=26),
    st.integers(5, 12),
    st.sampled_from([None, 2, 24]),
)
def test_windows_fit_and_leave_no_word_out(sizes, length, overlap):
    pieces = WordPieces([PADDING, *CHARACTERS])
    words = [chr(ord("a") + at) * size for at, size in enumerate(sizes)]
    windows = pieces.windows(" ".join(words), length, overlap)
    assert all(len(pieces.sequence(window)) <= length for window in windows)
    assert all(window in " ".join(words) for window in windows)
    assert {word for window in windows for word in window.split()} == set(words)


def test_frequent_words_become_pieces_with_their_own_vectors(tmp_path):
    (tmp_path / "own.vec").write_text("goose 1 2\nswan 3 4\n")
    config = TunedConfig.of(SMALL | {"vectors": tmp_path / "own.vec", "min_count": 2})
    fitted = TunedFeaturizer.fit(config, ["a goose", "Goose!", "a swan"], seed=0)
    ids, table = fitted.featurizer.pieces.ids, fitted.tables["embeddings"]
    assert list(ids)[len(CHARACTERS) + 1 :] == ["goose"]
    letters = sum(table[ids[piece], :8] for piece in ("g", "##o", "##o", "##s", "##e"))
    np.testing.assert_allclose(table[ids["goose"]], [*letters / 5**0.5, 1, 2], rtol=1e-5)


def test_without_minilm_the_error_names_the_way_out():
    with pytest.raises(HatezooError, match="subwords=characters"):
        TunedFeaturizer.fit(TunedConfig(), ["a goose"], seed=0)


def test_neither_padding_nor_neighbours_change_a_score():
    model = build_model({"variant": "tuned", "vocab_size": 9, "embedding_dim": 4, "lstm_units": 3})
    rng = np.random.default_rng(0)
    model.set_weights([rng.normal(0, 0.5, weight.shape) for weight in model.get_weights()])
    alone = model(np.array([[3, 1, 4]])).numpy()
    together = model(np.array([[3, 1, 4, 0, 0, 0], [5, 8, 2, 6, 5, 0], [4, 1, 3, 0, 0, 0]])).numpy()
    np.testing.assert_allclose(together[:1], alone, atol=1e-6)
    assert abs(together[2, 0] - together[0, 0]) > 1e-5


@pytest.mark.parametrize(
    "settings",
    [{"routings": 3, "num_attributes": 2}, {"routings": 1, "multi_label": True}],
)
def test_the_onnx_graph_computes_what_keras_does(settings):
    cfg = TunedConfig(vocab_size=9, embedding_dim=4, lstm_units=3, num_classes=3, **settings)
    model, rng = build_model(cfg), np.random.default_rng(0)
    model.set_weights([rng.normal(size=weight.shape) for weight in model.get_weights()])
    weights = get_weights(model)
    network = OnnxNetwork(build_graph(cfg, weights).SerializeToString(), weights, [])
    pieces = np.array([[3, 1, 4, 0, 0], [5, 8, 2, 6, 5], [0, 0, 0, 0, 0]], np.int32)
    expected = model(pieces).numpy()
    np.testing.assert_allclose(network({"pieces": pieces}), expected, atol=1e-5)
    np.testing.assert_allclose(network({"pieces": pieces[:1, :3]}), expected[:1], atol=1e-5)
    np.testing.assert_allclose(network({"pieces": pieces[2:, :1]}), expected[2:], atol=1e-5)


def test_it_is_a_variant_of_bicaps_and_learns():
    animals, rude = ["cat", "dog", "hen", "cow", "fox", "owl"], {"vile": "rude", "kind": "ok"}
    rows = [(f"{a} and {b} are {w}", rude[w]) for a in animals for b in animals for w in rude]
    settings = SMALL | {"input_dropout": 0.0, "learning_rate": 0.03, "batch_size": 8, "epochs": 12}
    classifier = HateClassifier("bicaps", variant="tuned", validation_fraction=0.2, **settings)
    classifier.fit(*zip(*rows, strict=True))
    assert classifier.scorer_.recipe.name == "bicaps-tuned"
    assert classifier.predict(["hen and cat are v1le", "owl are KIND"]).tolist() == ["rude", "ok"]
    with pytest.raises(HatezooError, match="TunedConfig"):
        BiCapsConfig(variant="tuned")
