import numpy as np
import pytest

from hatezoo.errors import HatezooError
from hatezoo.kapil import CharOneHot27, KapilConfig, build_model
from hatezoo.kapil.recipe import RECIPES, character_codes
from hatezoo.registry import get_recipe
from hatezoo.scoring.runtimes import get_weights

SMALL = {"vocab_size": 9, "embedding_dim": 4, "lstm_units": 3, "word_filters": 2, "char_filters": 5}
POSTS = [[3, 1, 4, 1, 5, 8], [2, 7], []]


def padded(width):
    return np.array([post + [0] * (width - len(post)) for post in POSTS], dtype="int32")


def random_model(**settings):
    model = build_model({**SMALL, **settings})
    rng = np.random.default_rng(0)
    model.set_weights([rng.normal(0, 0.5, weight.shape) for weight in model.get_weights()])
    return model


def weights(model, name):
    return model.get_layer(name).get_weights()


def classify(model, summaries):
    kernel, bias = weights(model, "probability")
    powers = np.exp(np.array(summaries) @ kernel + bias)
    return powers / powers.sum(axis=1, keepdims=True)


def convolve(rows, kernel, bias, stride=1):
    starts = range(0, len(rows) - len(kernel) + 1, stride)
    sums = [np.einsum("ij,ijk", rows[at : at + len(kernel)], kernel) + bias for at in starts]
    return np.maximum(np.reshape(sums, (-1, len(bias))), 0)


def lstm_states(rows, kernel, recurrent, bias):
    h = c = np.zeros(len(recurrent))
    states = []
    for row in rows:
        i, f, g, o = np.split(row @ kernel + h @ recurrent + bias, 4)
        c = c / (1 + np.exp(-f)) + np.tanh(g) / (1 + np.exp(-i))
        h = np.tanh(c) / (1 + np.exp(-o))
        states.append(h)
    return np.reshape(states, (-1, len(h))), h


def test_one_hot_has_letters_then_the_rest_and_nothing_for_padding():
    codes = [[ord(character) for character in "azAZ `{@[é😀\0"]]
    expected = np.zeros((1, 12, 27))
    expected[0, range(11), [0, 25, 0, 25, 26, 26, 26, 26, 26, 26, 26]] = 1
    np.testing.assert_array_equal(CharOneHot27()(np.array(codes)), expected)


def test_char_cnn_matches_numpy():
    model = random_model(word_network="none")
    names = ["one_hot", "char_conv_1", "char_pool_1", "char_conv_2", "char_pool_2"]
    assert [model.get_layer(name).output.shape[1] for name in names] == [256, 64, 21, 9, 3]
    assert {"char_conv_1/kernel", "char_conv_2/kernel"} < set(get_weights(model))  # As in files.

    text = "the quick brown fox 42 " * 9
    rows = np.zeros((256, 27))
    rows[range(len(text)), [ord(c) - 97 if c.isalpha() else 26 for c in text]] = 1
    for name, stride in [("char_conv_1", 4), ("char_conv_2", 2)]:
        rows = convolve(rows, *weights(model, name), stride)
        rows = rows[: len(rows) // 3 * 3].reshape(-1, 3, 5).max(axis=1)
    kernel, bias = weights(model, "char_summary")
    assert bias.shape == (64,)
    expected = classify(model, [np.maximum(rows.ravel() @ kernel + bias, 0)])
    np.testing.assert_allclose(model({"characters": character_codes([text])}), expected, atol=1e-5)


@pytest.mark.parametrize("width", [6, 11])
def test_word_cnn_matches_numpy_whatever_the_padding(width):
    model = random_model(word_network="cnn", use_characters=False)
    (table,) = weights(model, "embedding")

    def peaks(post, size):
        rows = np.vstack([np.zeros((size - 1, 4)), table[post]])
        return convolve(rows, *weights(model, f"conv_{size}")).max(axis=0, initial=0)

    summaries = [np.concatenate([peaks(post, size) for size in (3, 4, 5)]) for post in POSTS]
    scores = model({"tokens": padded(width)})
    np.testing.assert_allclose(scores, classify(model, summaries), atol=1e-5)


def test_lstm_stops_at_the_last_word():
    model = random_model(word_network="lstm", use_characters=False, num_classes=2)
    (table,) = weights(model, "embedding")
    summaries = [lstm_states(table[post], *weights(model, "lstm_1"))[1] for post in POSTS]
    scores = model({"tokens": padded(9)})
    assert scores.shape == (3, 2)
    np.testing.assert_allclose(scores, classify(model, summaries), atol=1e-5)


def test_each_bilstm_layer_reads_the_embeddings_and_all_layers_below():
    model = random_model(use_characters=False, lstm_layers=3)
    (table,) = weights(model, "embedding")
    summaries = []
    for post in POSTS:
        rows = table[post]
        for level in (1, 2, 3):
            both = weights(model, f"bilstm_{level}")
            forward, last = lstm_states(rows, *both[:3])
            backward, first = lstm_states(rows[::-1], *both[3:])
            rows = np.hstack([rows, forward, backward[::-1]])
        summaries.append(np.concatenate([last, first]))
    np.testing.assert_allclose(model({"tokens": padded(8)}), classify(model, summaries), atol=1e-5)


def test_the_default_is_model_12_with_the_stated_sizes():
    model = build_model()
    assert KapilConfig() == get_recipe("kapil-bilstm-glove-charcnn").config
    assert [tensor.name for tensor in model.inputs] == ["tokens", "characters"]
    assert weights(model, "embedding")[0].shape[1] == 100
    assert weights(model, "probability")[0].shape == (100 + 100 + 64, 3)


def test_the_thirteen_names_follow_table_3():
    assert [recipe.name.removeprefix("kapil-") for recipe in RECIPES] == [
        *("cnn-word2vec", "lstm-word2vec", "bilstm-word2vec"),
        *("cnn-glove", "lstm-glove", "bilstm-glove"),
        *("cnn-fasttext", "lstm-fasttext", "bilstm-fasttext"),
        *("charcnn", "lstm-glove-charcnn", "bilstm-glove-charcnn", "bilstm-fasttext-charcnn"),
    ]


def test_a_model_must_read_something():
    with pytest.raises(HatezooError, match="read nothing"):
        KapilConfig(word_network="none", use_characters=False)


def test_a_lone_post_as_wide_as_the_filters_ignores_its_padding():
    model = random_model(word_network="cnn", use_characters=False, word_filters=6)
    np.testing.assert_allclose(model([padded(6)[1:2]]), model([padded(6)])[1:2], atol=1e-6)
