import numpy as np
import pytest

from hatezoo.training.fitting import choose_threshold, hold_out


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def test_holds_out_a_share_of_every_class():
    targets = np.repeat([0, 1, 2], [150, 50, 2])
    posts = [str(row) for row in range(202)]
    held = hold_out(posts, targets, 0.1, seed=0)
    assert np.bincount(targets[held]).tolist() == [15, 5, 1]
    assert (held != hold_out(posts, targets, 0.1, seed=1)).any()
    assert not hold_out(posts, targets, 0, seed=0).any()


def test_duplicates_stay_in_the_same_split():
    held = hold_out([str(row) for row in range(100)] * 2, np.arange(200) % 2, 0.2, seed=0)
    assert held.sum() == 40
    assert (held[:100] == held[100:]).all()


def test_retweets_stay_with_their_post():
    posts = [f"Post number {row}!" for row in range(100)]
    retweets = [f"RT @fan{at}: {post.lower()} https://t.co/{at}" for at, post in enumerate(posts)]
    held = hold_out(posts + retweets, np.arange(200) % 2, 0.2, seed=0)
    assert held.sum() == 40
    assert (held[:100] == held[100:]).all()


def test_too_few_rows_are_all_trained_on():
    assert not hold_out(list("abcdefghijkl"), np.arange(12) % 2, 0.1, seed=0).any()


def test_threshold_falls_in_the_middle_of_a_gap():
    odds = np.repeat([-4.0, -1.0], 20)
    assert choose_threshold(odds > -2, sigmoid(odds)) == pytest.approx(sigmoid(-2.5), abs=0.005)


def test_threshold_respects_sample_weights():
    odds, is_harmful = np.repeat([-4.0, 0, 0, 4], 10), np.arange(40) >= 20
    low, high = (
        choose_threshold(is_harmful, sigmoid(odds), np.repeat(weights, 10))
        for weights in ([9, 1, 9, 9], [9, 9, 1, 9])
    )
    assert low < 0.5 < high


def test_threshold_is_the_default_with_too_few_rows():
    assert choose_threshold(np.arange(50) > 46, np.linspace(0, 0.2, 50)) == 0.5
    assert choose_threshold(np.arange(50) > 24, np.full(50, 0.9)) == 0.5


def test_smoothing_gives_a_better_threshold_on_few_rows():
    """Two equal normal classes are best split halfway between their means, at 0."""
    is_harmful = np.arange(40) < 20
    smoothed, exact = [], []
    for seed in range(40):
        odds = np.random.default_rng(seed).normal(np.where(is_harmful, 1, -1))
        threshold = choose_threshold(is_harmful, sigmoid(odds))
        smoothed.append(np.log(threshold / (1 - threshold)))
        exact.append(odds[((odds >= odds[:, None]) == is_harmful).sum(axis=1).argmax()])
    assert np.abs(smoothed).mean() < 0.8 * np.abs(exact).mean()
