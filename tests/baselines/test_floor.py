import numpy as np

from hatezoo.baselines.floor import floor_probabilities

TEXTS = ["lovely day", "lovely cake", "lovely tune", "lovely walk", "rotten fool"]


def test_character_grams_and_class_weights_find_the_rare_class():
    probabilities = floor_probabilities(TEXTS, [0, 0, 0, 0, 1], ["rottenness", "loveliest"], 2)
    assert probabilities.argmax(axis=1).tolist() == [1, 0]


def test_a_class_that_training_lacks_keeps_its_column():
    probabilities = floor_probabilities(TEXTS, [0, 0, 0, 0, 2], ["rotten fool"], 3)
    assert probabilities[0, 1] == 0
    assert probabilities.argmax() == 2
    np.testing.assert_allclose(probabilities.sum(), 1)
