"""The second teacher: Unitary's toxic-bert, which knows English alone and is used as it is."""

import json
from collections.abc import Sequence

import keras
import numpy as np
from safetensors import safe_open

from hatezoo.baselines.transformers.checkpoint import Checkpoint
from hatezoo.errors import UnavailableError
from preset.encoders import Encoder, Labeller
from preset.labels import ATTRIBUTES, CLASSES

LABELS = {
    "toxic": "toxicity",
    "severe_toxic": "severe_toxicity",
    "identity_hate": "identity_attack",
    "insult": "insult",
    "obscene": "profanity",
    "threat": "threat",
}
"""Its labels, in the order of a labeller's columns, and the attribute that each is."""

_SWEARING_DISCOUNT = 0.85
_DOUBT_IN_HARMLESS_LABELS = 0.1
_TOXICITY_OF_ABUSE = 0.8


def classifier(checkpoint: Checkpoint, labels: Sequence[str]) -> list[np.ndarray]:
    """The kernel and bias from a multi-label checkpoint's pooled output to these labels' logits."""
    described = json.loads(checkpoint.weights_file.with_name("config.json").read_bytes())
    rows = {name: int(row) for row, name in described.get("id2label", {}).items()}
    with safe_open(checkpoint.weights_file, "numpy") as stored:
        names, parts = stored.keys(), ("classifier.weight", "classifier.bias")
        if not (set(labels) <= rows.keys() and set(parts) <= set(names)):
            raise UnavailableError(f"{checkpoint.name} has no classifier for {', '.join(labels)}.")
        return [stored.get_tensor(part)[[rows[label] for label in labels]].T for part in parts]


def toxic_bert(name: str) -> Labeller:
    """The probability of each of `LABELS`."""
    checkpoint = Checkpoint.open(name)
    encoder, head = Encoder(checkpoint), keras.layers.Dense(len(LABELS), "sigmoid")
    model = keras.Model(encoder.model.input, head(encoder.model.output))
    head.set_weights(classifier(checkpoint, list(LABELS)))
    return encoder.labeller(model)


def completed_labels(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Rows of `label_matrix`, with toxic-bert's `scores` deciding what the labels leave open.

    It misses polite hate and calls friendly swearing toxic. So a label of abuse stands, and
    toxicity that swearing explains counts for little among the classes.
    """
    toxic, _, identity, insult, profane, threat = scores.T
    rude = toxic * (1 - _SWEARING_DISCOUNT * profane)
    harm = np.clip(1 - (1 - rude) * (1 - insult) * (1 - threat) * (1 - identity), 1e-3, 1 - 1e-3)
    hate_share = np.clip(1.5 * identity / harm, 0.02, 0.98)
    by_class = {
        "hate": harm * hate_share,
        "neither": 1 - harm,
        "offensive": harm - harm * hate_share,
    }
    allowed, attributes = np.hsplit(labels.copy(), [len(CLASSES)])
    may_be_harmless = allowed[:, CLASSES.index("neither")] == 1
    allowed[may_be_harmless] = np.maximum(allowed[may_be_harmless], _DOUBT_IN_HARMLESS_LABELS)
    classes = np.column_stack([by_class[name] for name in CLASSES]) * allowed

    guesses = dict(zip(LABELS.values(), scores.T, strict=True))
    guesses["toxicity"] = np.maximum(toxic, _TOXICITY_OF_ABUSE * ~may_be_harmless)
    for name, guess in guesses.items():
        known = attributes[:, ATTRIBUTES.index(name)]
        known[:] = np.where(np.isnan(known), guess, known)
    return np.hstack([classes / classes.sum(axis=1, keepdims=True), attributes])
