import keras
import numpy as np
import pytest
import tensorflow as tf

from hatezoo import HatezooError
from hatezoo.deephate import sentiment
from hatezoo.deephate.sentiment import (
    SENTIMENTS,
    fit_sentiment_embeddings,
    label_sentiments,
    sentiment_shares,
)
from hatezoo.deephate.sentiment_classifier import train_classifier

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

START = np.random.default_rng(0).uniform(-0.25, 0.25, (12, 8)).astype(np.float32)
START[0] = 0


@pytest.fixture(scope="module")
def posts():
    """Tokens 1, 2 and 3 give the label away, 4 to 10 say nothing, and 11 never occurs."""
    random = np.random.default_rng(0)
    labels = random.integers(3, size=300)
    tokens = np.zeros((300, 6), dtype=np.int32)
    for row, label in zip(tokens, labels, strict=True):
        words = random.permutation([label + 1, *random.integers(4, 11, random.integers(4))])
        row[-len(words) :] = words
    return tokens, labels


@pytest.fixture(scope="module")
def trained(posts):
    return train_classifier(*posts, START, 3, epochs=25, seed=5)


@pytest.mark.parametrize(
    ("text", "largest", "compound"),
    [
        ("wonderful!", "positive", "positive"),
        ("awful, horrible soup", "negative", "negative"),
        ("the soup that they served on the train last night was bad", "neutral", "negative"),
        ("the train leaves at six", "neutral", "neutral"),
        (":)", "positive", "positive"),
        ("", "neutral", "neutral"),
    ],
)
def test_both_rules(text, largest, compound):
    assert SENTIMENTS[label_sentiments([text])[0]] == largest
    assert SENTIMENTS[label_sentiments([text], "compound")[0]] == compound


def test_an_unknown_rule_lists_the_rules():
    with pytest.raises(HatezooError, match="largest, compound"):
        label_sentiments(["hello"], "mean")


def test_vader_never_sees_a_flood(monkeypatch):
    vader, seen = sentiment._vader(), []
    score = vader.polarity_scores
    monkeypatch.setattr(vader, "polarity_scores", lambda text: seen.append(text) or score(text))
    labels = label_sentiments(["😍" * 5000, "bad " * 20_000, "so 😍 " * 20], "compound")
    assert [SENTIMENTS[label] for label in labels] == ["positive", "negative", "positive"]
    assert len(seen[0]) < 100
    assert seen[1:] == ["bad " * 500, "so 😍 " * 20]


def test_shares_name_every_sentiment():
    shares = sentiment_shares(np.array([1, 0, 1, 1]))
    assert shares == {"negative": 0.25, "neutral": 0.75, "positive": 0.0}


def test_the_classifier_learns_through_the_rows_of_its_words(trained, posts):
    tokens, labels = posts
    assert np.mean(trained(tf.constant(tokens)).numpy().argmax(axis=1) == labels) > 0.95
    moved = np.linalg.norm(trained.embeddings.numpy() - START, axis=1)
    assert moved[0] == moved[11] == 0
    assert moved[1:4].min() > moved[4:11].max()


def test_it_computes_what_stock_layers_do_without_the_padding(trained):
    stock = keras.layers.Bidirectional(keras.layers.LSTM(100, return_sequences=True))
    stock.build((None, None, 8))
    stock.set_weights([weight for lstm in trained.lstms for weight in lstm.get_weights()])
    states = stock(trained.embeddings.numpy()[None, [4, 1, 4]]).numpy()
    expected = trained.logits(trained.hidden(states.max(axis=1)))
    logits = trained(tf.constant([[0, 0, 4, 1, 4], [5, 6, 7, 2, 4]]))
    np.testing.assert_allclose(logits[:1], expected, atol=1e-4)


def test_the_seed_fixes_the_table_and_empty_posts_are_left_out(trained, posts):
    tokens, labels = np.pad(posts[0], [(0, 9), (0, 0)]), np.pad(posts[1], (0, 9))
    table = fit_sentiment_embeddings(tokens, labels, START, epochs=25, seed=5)
    np.testing.assert_allclose(table, trained.embeddings.numpy(), atol=1e-4)


def test_a_single_sentiment_leaves_the_table_as_it_was(posts):
    table = fit_sentiment_embeddings(posts[0], np.ones(300, dtype=int), START, epochs=8, seed=0)
    np.testing.assert_array_equal(table, START)
    assert not np.shares_memory(table, START)
