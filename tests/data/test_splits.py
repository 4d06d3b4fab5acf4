from collections import Counter

import numpy as np

from hatezoo.data.splits import balance, first_occurrences, holdout, stratified_folds


def test_the_first_of_each_repeat_is_kept():
    assert first_occurrences(["b", "a", "b", "c", "a"]).tolist() == [0, 1, 3]


def test_balancing_keeps_the_smallest_class_whole_and_follows_the_seed():
    labels = np.array(["calm"] * 40 + ["rude"] * 5 + ["odd"] * 9)
    rows = balance(labels, seed=1).tolist()
    assert Counter(labels[rows]) == {"calm": 5, "rude": 5, "odd": 5}
    assert rows == sorted(set(rows)) == balance(labels, seed=1).tolist()
    assert rows != balance(labels, seed=2).tolist()


def test_the_holdout_is_the_head_of_a_seeded_permutation():
    train, test = holdout(11, 0.2, seed=42)
    order = np.random.RandomState(42).permutation(11).tolist()
    assert (test.tolist(), train.tolist()) == (order[:3], order[3:])


def test_folds_test_each_row_once_in_the_same_shares():
    labels = np.array([0] * 20 + [1] * 5)
    folds = stratified_folds(labels, 5, seed=0)
    assert sorted(row for _, test in folds for row in test) == list(range(25))
    for train, test in folds:
        assert Counter(labels[test]) == {0: 4, 1: 1}
        assert sorted([*train, *test]) == list(range(25))
