from dataclasses import replace

import numpy as np
import pytest

from hatezoo.errors import HatezooError
from hatezoo.scoring.scorer import BATCH_SIZE


@pytest.mark.parametrize("place", [0, 301, 600])
def test_a_long_post_scores_as_its_least_benign_window(loaded, place):
    words = ["kind"] * 600
    words.insert(place, "vile")
    scorer, post = loaded.scorer_, " ".join(words)
    pieces = scorer.probabilities(scorer.featurizer.windows(post))
    whole = scorer.probabilities(["kind", post, ""])
    np.testing.assert_allclose(whole[1], pieces[pieces[:, 1].argmin()], atol=1e-6)
    np.testing.assert_allclose(whole[[0, 2]], scorer.probabilities(["kind", ""]), atol=1e-6)
    assert whole[1, 0] > pieces[:, 0].min() + 1e-5


def test_only_a_blank_post_is_certainly_benign(loaded):
    blank = ["", " \n", "@user", "RT @user: https://a.example/b?c=d", "..."]
    assert loaded.predict_proba(blank).tolist() == [[0, 1]] * len(blank)
    # The model's cleaning empties these too, but they say something.
    unread = ["أنت غبي", "@user तुम मूर्ख हो", "https://a.example 你是白痴", "🖕"]
    assert loaded.predict_proba(unread).min() > 0


def test_with_no_harmless_class_a_long_post_gets_the_mean_of_its_windows(loaded):
    scorer = replace(loaded.scorer_, benign=None, threshold=None)
    post = "that cook is vile that cook is kind"
    scores = scorer.probabilities([post, ""])
    pieces = scorer.probabilities(scorer.featurizer.windows(post))
    np.testing.assert_allclose(scores[0], pieces.mean(axis=0), atol=1e-6)
    assert scores[1].sum() == pytest.approx(1) and scores[1].max() < 1
    assert scorer.decide(scores).tolist() == scores.argmax(axis=1).tolist()
    for use, argument in (
        (scorer.harm, scores),
        (scorer.flagged, scores),
        (scorer.set_threshold, 0.3),
    ):
        with pytest.raises(HatezooError, match=r"needs a harmless class.*--benign-label"):
            use(argument)


def test_batches_are_bounded(loaded):
    sizes = []

    def network(inputs):
        sizes.append(len(inputs["tokens"]))
        return loaded.scorer_.network(inputs)

    scores = replace(loaded.scorer_, network=network).probabilities(["cat " * 2000] + ["dog"] * 300)
    assert max(sizes) <= BATCH_SIZE and sum(sizes) == 999 + 300
    np.testing.assert_allclose(scores.sum(axis=1), 1)


def test_many_posts_score_as_they_do_a_few_at_a_time(loaded):
    words = np.random.default_rng(0).choice(["kind", "vile", "cat", "dog", ""], (5000, 3))
    posts = list(map(" ".join, words))
    few = [loaded.predict_proba(posts[start : start + 500]) for start in range(0, 5000, 500)]
    np.testing.assert_allclose(loaded.predict_proba(posts), np.concatenate(few), atol=1e-6)


def test_keras_is_traced_once_for_all_batch_sizes(trained):
    for size in (1, 2, 7):
        trained.predict_proba(["cat"] * size)
    assert trained.scorer_.network._traced.experimental_get_tracing_count() == 1


@pytest.mark.parametrize(
    ("threshold", "expected"), [(None, [1, 1, 0]), (0.5, [1, 2, 0]), (0.125, [0, 2, 0])]
)
def test_decide(loaded, threshold, expected):
    scorer = replace(loaded.scorer_, classes=["hate", "ok", "rude"], benign=1, threshold=threshold)
    probabilities = np.array([[0.125, 0.875, 0], [0.25, 0.4, 0.35], [0.7, 0.1, 0.2]])
    assert scorer.decide(probabilities).tolist() == expected
    assert probabilities[0, 1] == 0.875


@pytest.mark.parametrize(("cores", "threads"), [(1, 0), (2, 1), (8, 0)])
def test_two_callers_get_a_core_each_only_where_there_are_two(loaded, monkeypatch, cores, threads):
    monkeypatch.setattr("hatezoo.scoring.runtimes.thread_limit", lambda: cores)
    assert loaded.scorer_.network.for_two_callers().threads == threads
