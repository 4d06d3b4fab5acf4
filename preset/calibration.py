"""Fitting the preset's probabilities to natural rates, and its threshold to a false-alarm rate."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import keras
import numpy as np
from scipy.optimize import minimize
from scipy.special import logit, softmax

from hatezoo.scoring.scorer import Scorer
from hatezoo.storage.saved import as_onnx
from hatezoo.training.pretrained import encoder_of
from preset.examples import MODEL_WRITTEN, Example, label_matrix
from preset.labels import ATTRIBUTES, CLASSES

NATURAL_RATES = {
    # Among all 159,571 Wikipedia comments of Jigsaw's training file.
    "toxicity": 0.096,
    "severe_toxicity": 0.010,
    "identity_attack": 0.0088,
    "insult": 0.049,
    "profanity": 0.053,
    "threat": 0.0030,
    # Wikipedia's lack this label, so it is the rate in the whole of Civil Comments.
    "sexually_explicit": 0.0026,
}
_RATE_THE_ATTRIBUTES = ("wikipedia-toxic", "civil-comments")
_NOT_RESAMPLED = ("cad", "gab-hate-corpus")
# The rarer attributes have too few positives to fit more than a factor and an offset, and
# `toxicity` would be narrowed to Wikipedia's sense of it.
_MIXED = ("insult",)
_COMMENT_WEIGHT = 2.0
_MIXING_PENALTY = 10.0


class Calibration(NamedTuple):
    """A linear map to new logits, from the old ones and from the attributes' logits.

    The attributes know things that the classes' partial labels leave open, such as that swearing
    at somebody is abuse.
    """

    factor: float
    mixing: np.ndarray
    offsets: np.ndarray

    def __call__(self, logits: np.ndarray, attributes: np.ndarray) -> np.ndarray:
        return self.factor * logits + attributes @ self.mixing + self.offsets

    def folded(self, own: list[np.ndarray], attributes: list[np.ndarray]) -> list[np.ndarray]:
        """The kernel and bias of one dense layer that gives the new logits, from those of two."""
        return [self(own[0], attributes[0]) - self.offsets, self(own[1], attributes[1])]


def calibrate(scorer: Scorer, model: keras.Model, validation: Sequence[Example]) -> None:
    """Fold the calibration into the output layers of `model`."""
    used = (MODEL_WRITTEN, *_RATE_THE_ATTRIBUTES, *_NOT_RESAMPLED)
    validation = [one for one in validation if one.source in used]
    texts, labels = [one.text for one in validation], label_matrix(validation)
    sources, scores = np.array([one.source for one in validation]), _in_onnx(scorer).score(texts)
    attributes = logit(np.clip(np.column_stack([*scores.attributes.values()]), 1e-7, 1 - 1e-7))
    class_layer, attribute_layer = model.get_layer("probability"), model.get_layer("attributes")
    kernel, bias = attribute_layer.get_weights()

    logits = np.log(scores.probabilities + 1e-12)
    # Toxicity alone is mixed in. With `profanity`, swearing would count in a post's favour.
    toxicity = attributes * [name == "toxicity" for name in ATTRIBUTES]
    fitted = fit_calibration(logits, toxicity, *_class_targets(labels, sources))
    class_layer.set_weights(fitted.folded(class_layer.get_weights(), [kernel, bias]))

    columns = []
    for name, truth in zip(ATTRIBUTES, labels[:, len(CLASSES) :].T, strict=True):
        rows = np.isin(sources, _RATE_THE_ATTRIBUTES) & np.isin(truth, (0, 1))
        # Two classes: the attribute is absent, with a logit of 0, or present.
        pick = np.outer([other == name for other in ATTRIBUTES], [0, 1])
        fitted = fit_calibration(
            attributes[rows] @ pick,
            attributes[rows] * (name in _MIXED),
            np.column_stack([1 - truth[rows], truth[rows]]),
            natural_weights(truth[rows], NATURAL_RATES[name]),
        )
        pair = fitted.folded([kernel @ pick, bias @ pick], [kernel, bias])
        columns.append([weights @ [-1, 1] for weights in pair])
    attribute_layer.set_weights([np.stack(one, axis=-1) for one in zip(*columns, strict=True)])


def choose_threshold(scorer: Scorer, harmless: Sequence[str], false_alarms: float) -> float:
    """The threshold that flags this share of the posts."""
    harm = scorer.harm(_in_onnx(scorer).probabilities(harmless))
    return round(float(np.quantile(harm, 1 - false_alarms)), 3)


def doubt_unread_posts(
    scorer: Scorer, model: keras.Model, posts: Sequence[str], harm: float
) -> None:
    """Give a post with nothing to read this probability of harm, and leave the others' as they are.

    Its pooled vector is zero, so its logits are the output layer's bias. The change of bias is
    taken back along the direction in which the pooled vectors of `posts` are all about 1.
    """
    windows = enumerate(window for post in posts for window in scorer.windows(post) if window)
    encoder = replace(scorer, network=encoder_of(as_onnx(scorer)))
    pooled = np.vstack([vectors for _, vectors in encoder.run(windows)], dtype=np.float64)
    constant = np.linalg.lstsq(pooled, np.ones(len(pooled)), rcond=1e-4)[0]
    kernel, bias = model.get_layer("probability").get_weights()
    wanted = np.log([1 - harm if name == "neither" else harm / 2 for name in CLASSES])
    change = wanted - bias - (wanted - bias).mean()
    model.get_layer("probability").set_weights([kernel - np.outer(constant, change), bias + change])


def natural_weights(is_positive: np.ndarray, rate: float) -> np.ndarray:
    """Weights that average 1, and under which a share `rate` of the posts is positive."""
    share = is_positive.mean()
    return np.where(is_positive, rate, 1 - rate) / np.where(is_positive, share, 1 - share)


def fit_calibration(
    logits: np.ndarray, attributes: np.ndarray, allowed: np.ndarray, weights: np.ndarray
) -> Calibration:
    """The map under which the allowed classes are likeliest, with an L2 penalty on its mixing."""
    classes, rows = logits.shape[1], weights > 0
    logits, attributes, allowed, weights = (a[rows] for a in (logits, attributes, allowed, weights))

    def unpacked(values: np.ndarray) -> Calibration:
        offsets, mixing = np.split(values[1:], [classes])
        return Calibration(float(values[0]), mixing.reshape(-1, classes), offsets)

    def loss(values: np.ndarray) -> float:
        calibration = unpacked(values)
        likelihood = (softmax(calibration(logits, attributes), axis=1) * allowed).sum(axis=1)
        return _MIXING_PENALTY * (calibration.mixing**2).sum() - weights @ np.log(
            likelihood + 1e-12
        )

    start = np.array([1.0, *np.zeros(classes * (1 + attributes.shape[1]))])
    return unpacked(minimize(loss, start, method="L-BFGS-B").x)


def _class_targets(labels: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each post's allowed classes and its weight. Resampled corpora weigh nothing."""
    allowed = labels[:, : len(CLASSES)].copy()
    is_wikipedia = sources == "wikipedia-toxic"
    is_toxic = labels[:, len(CLASSES) + ATTRIBUTES.index("toxicity")] == 1
    allowed[is_wikipedia & is_toxic, CLASSES.index("neither")] = 0
    weights = np.isin(sources, _NOT_RESAMPLED) + _COMMENT_WEIGHT * (sources == MODEL_WRITTEN)
    weights[is_wikipedia] = natural_weights(is_toxic[is_wikipedia], NATURAL_RATES["toxicity"])
    return allowed, weights


def _in_onnx(scorer: Scorer) -> Scorer:
    """A copy with the present weights, which scores several times faster than Keras."""
    return replace(scorer, network=as_onnx(scorer))
