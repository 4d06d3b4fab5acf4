import numpy as np

from hatezoo.data.posts import encode_posts
from hatezoo.training.evaluation import evaluate_model


class KeywordModel:
    """Flags the word "fool", with a score that only its own threshold turns into a flag."""

    classes = ("rude", "fine")
    benign = 1
    multi_label = False

    def probabilities(self, texts):
        return np.array([[0.4, 0.6] if "fool" in text else [0.1, 0.9] for text in texts])

    def decide(self, probabilities):
        return np.where(probabilities[:, 0] > 0.3, 0, 1)


def test_the_report_follows_the_models_own_decisions():
    texts = ["you fool", "go away", "hello", "good day"] * 300
    data = encode_posts(texts, ["Rude", " rude", "fine", "FINE."] * 300)
    report = evaluate_model(KeywordModel(), data)
    lines = [" ".join(line.split()) for line in str(report).splitlines()]

    assert report.metrics.confusion == [[300, 300], [0, 600]]
    assert "rude 1.000 0.500 0.667 0.750 600" in lines
    assert lines[-3:] == ["true \\ predicted rude fine", "rude 300 300", "fine 0 600"]
