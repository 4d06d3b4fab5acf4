"""Which of Perspective's attributes a model can score, going by the names of its outputs."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from hatezoo.adapted.recipe import AdaptedConfig
from hatezoo.scoring.scorer import Scorer, Scores

SCALE_KEY = "perspective_scale"
"""In a model's provenance: for each attribute, pairs of its scores and Perspective's."""

USUAL_THRESHOLD = 0.7
"""Where Perspective's clients flag a comment, unless told otherwise."""

# What a model may call each attribute, in lower case and without spaces or underscores.
_SYNONYMS = {
    "TOXICITY": ("toxicity", "toxic"),
    "SEVERE_TOXICITY": ("severetoxicity", "severetoxic"),
    "IDENTITY_ATTACK": ("identityattack", "identityhate", "hatespeech", "hate", "hateful"),
    "INSULT": ("insult",),
    "PROFANITY": ("profanity", "obscene"),
    "THREAT": ("threat",),
    "SEXUALLY_EXPLICIT": ("sexuallyexplicit", "sexualexplicit"),
}
PERSPECTIVE_NAMES = {
    *_SYNONYMS,
    *("ATTACK_ON_AUTHOR", "ATTACK_ON_COMMENTER", "FLIRTATION", "INCOHERENT", "INFLAMMATORY"),
    *("LIKELY_TO_REJECT", "OBSCENE", "SPAM", "TOXICITY_FAST", "UNSUBSTANTIAL"),
}

_HATE_CLASSES = {"hate", "hateful", "hatespeech", "identityattack", "racism", "sexism"}
_OFFENCE_CLASSES = {"offensive", "offensivelanguage", "abusive", "toxic", "toxicity"}
_TINY = 1e-30
_SUFFIXES = re.compile(r"(_EXPERIMENTAL)?(@[0-9]{1,3})?\Z")


def plain_name(requested: str) -> str:
    """`THREAT` for `THREAT`, `THREAT_EXPERIMENTAL`, `THREAT@2` and `THREAT_EXPERIMENTAL@2`."""
    return _SUFFIXES.sub("", requested, count=1)


class Attributes:
    """Perspective's attributes, each read from a model's attribute, or else from its classes.

    An adapted model's TOXICITY is its own probability of harm: its attributes are the pretrained
    model's, which know nothing of what it has learnt.

    Attributes:
        names: Those that the model can score.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._attributes = _matches(scorer.attributes)
        scales = scorer.provenance.get(SCALE_KEY, {})
        self._scales = {name: tuple(np.transpose(knots).copy()) for name, knots in scales.items()}
        if scorer.multi_label:
            self._columns = {name: [at] for name, at in _matches(scorer.classes).items()}
        else:
            self._columns = class_columns(scorer.classes, scorer.benign)
        self._own = (
            {"TOXICITY"} if isinstance(scorer.config, AdaptedConfig) and scorer.can_flag else set()
        )
        scored = {*self._own, *self._attributes, *self._columns}
        self.names = [name for name in _SYNONYMS if name in scored]

    def values(self, requested: str, scores: Scores) -> np.ndarray:
        """Each post's score for an attribute, under any of its spellings."""
        name = plain_name(requested)
        if name in self._own:
            return _scaled_harm(self._scorer, scores.probabilities)
        if name not in self._attributes:
            return scores.probabilities[:, self._columns[name]].sum(axis=1)
        own = self._scorer.attributes[self._attributes[name]]
        if own in self._scales:
            return np.interp(scores.attributes[own], *self._scales[own])
        return scores.attributes[own]


def _scaled_harm(scorer: Scorer, probabilities: np.ndarray) -> np.ndarray:
    """Each post's probability of harm, stretched so that the threshold is `USUAL_THRESHOLD`."""
    harm = probabilities if scorer.multi_label else scorer.harm(probabilities)[:, None]
    threshold: Any = scorer.threshold
    if threshold is None and scorer.multi_label:
        threshold = np.array(scorer.label_thresholds)
    elif threshold is None:
        # The likeliest class wins. At this harm, the likeliest harmful one would tie with benign.
        likeliest = np.delete(probabilities, scorer.benign or 0, axis=1).max(axis=1, keepdims=True)
        threshold = np.maximum(harm, _TINY) / np.maximum(harm + likeliest, 2 * _TINY)
    below = USUAL_THRESHOLD * harm / np.maximum(threshold, _TINY)
    above = 1 - (1 - USUAL_THRESHOLD) * (1 - harm) / np.maximum(1 - threshold, _TINY)
    return np.where(harm < threshold, below, above).max(axis=1).clip(0, 1)


def class_columns(classes: Sequence[Any], benign: int | None) -> dict[str, list[int]]:
    """For each attribute that the classes can give, those whose probabilities add up to it."""
    names = list(map(_normalised, classes))
    # The WZ-LS corpus has a class for posts that are racist and sexist.
    hateful = _HATE_CLASSES | {"both"} if {"racism", "sexism"} <= set(names) else _HATE_CLASSES
    hate = [at for at, name in enumerate(names) if name in hateful and at != benign]
    offence = [at for at, name in enumerate(names) if name in _OFFENCE_CLASSES and at != benign]

    columns = {}
    # A model that knows only hate learned to call mere offence benign, so it has no TOXICITY.
    if offence:
        columns["TOXICITY"] = hate + offence
    if hate:
        columns["IDENTITY_ATTACK"] = hate
    return columns


def _matches(labels: Sequence[Any]) -> dict[str, int]:
    """For each attribute that one of some independent labels is named after, that label's index."""
    names = list(map(_normalised, labels))
    return {
        attribute: found[0]
        for attribute, synonyms in _SYNONYMS.items()
        if (found := [names.index(synonym) for synonym in synonyms if synonym in names])
    }


def _normalised(label: Any) -> str:
    return "".join(filter(str.isalnum, str(label).casefold()))
