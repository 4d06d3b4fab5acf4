import numpy as np
import pytest

from hatezoo.errors import HatezooError
from hatezoo.reports.scores import evaluate_model, match_labels


class KeywordModel:
    """Flags the word "fool", with a score that only its own threshold turns into a flag."""

    classes = ("rude", "fine")
    benign = 1

    def probabilities(self, texts):
        return np.array([[0.4, 0.6] if "fool" in text else [0.1, 0.9] for text in texts])

    def decide(self, probabilities):
        return np.where(probabilities[:, 0] > 0.3, 0, 1)


def test_the_report_follows_the_models_own_decisions():
    texts = ["you fool", "go away", "hello", "good day"] * 300
    report = evaluate_model(KeywordModel(), texts, ["Rude", " rude", "fine", "FINE."] * 300)
    lines = [" ".join(line.split()) for line in str(report).splitlines()]

    assert report.metrics.confusion == [[300, 300], [0, 600]]
    assert "rude 1.000 0.500 0.667 0.750 600" in lines
    assert lines[-3:] == ["true \\ predicted rude fine", "rude 300 300", "fine 0 600"]


def test_labels_match_classes_however_they_are_spelled():
    assert match_labels(["1.0", "false", "True"], [0, 1]).tolist() == [1, 0, 1]
    assert match_labels(["hate", "Hate"], ["Hate", "hate"]).tolist() == [1, 0]
    with pytest.raises(HatezooError, match="'spam' is not one of the model's classes: a, b"):
        match_labels(["a", "spam"], ["a", "b"])
