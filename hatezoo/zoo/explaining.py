"""Weighing the words of a post, for any model of the zoo. Occlusion needs no TensorFlow."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, get_args

import numpy as np

from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.evaluation.alignment import Passage, passages, word_spans
from hatezoo.evaluation.explanation import Explanation, Method, Word
from hatezoo.zoo.scorer import BATCH_SIZE, Scorer
from hatezoo.zoo.training import class_probabilities

# Equal inputs in different rows of a batch can score this far apart, in proportion.
_ROUNDING_NOISE = 1e-5

Place = tuple[int, int]
"""The index of a passage, and of a part within it."""


def explain(
    scorer: Scorer, text: str, *, method: Method = "occlusion", label: Any = None
) -> Explanation:
    """Weigh each word of `text` in its probability of `label`.

    The default `label` is the likeliest class that is not benign. Each word of a long post is
    weighed in the least benign window that holds it, since that is how the post is scored.
    """
    if not isinstance(text, str):
        raise HatezooError(f"Explain one post at a time: give a string, not {type(text).__name__}.")
    if method not in get_args(Method):
        raise unknown_choice("method", method, get_args(Method))
    probabilities = scorer.probabilities(text)
    target = _target(scorer, probabilities[0], label)

    spans = word_spans(text)
    weights = np.zeros(len(spans))
    if pieces := passages(scorer.featurizer, text):
        scores = _scores(scorer, (piece.text for piece in pieces))
        homes = _homes(pieces, scores[:, scorer.benign])
        places = list(homes.values())
        if method == "occlusion":
            without = _scores(scorer, (pieces[piece].without(part) for piece, part in places))
            weights[list(homes)] = _falls(scores[[piece for piece, _ in places]], without, target)
        else:
            from hatezoo.zoo.gradients import saliency

            norms = saliency(scorer, pieces, target)
            weights[list(homes)] = [norms[piece][part] for piece, part in places]

    return Explanation(
        text=text,
        prediction=scorer.classes[scorer.decide(probabilities)[0]],
        label=scorer.classes[target],
        probability=float(probabilities[0, target]),
        method=method,
        words=tuple(Word(*span, w) for span, w in zip(spans, weights.tolist(), strict=True)),
    )


def _target(scorer: Scorer, probabilities: np.ndarray, label: Any) -> int:
    if label is None:
        others = (index for index in range(len(scorer.classes)) if index != scorer.benign)
        return max(others, key=lambda index: probabilities[index])
    if not any(np.array_equal(label, known) for known in scorer.classes):
        raise HatezooError(f"Unknown class {label!r}. Choose from: {scorer.classes}.")
    return scorer.classes.index(label)


def _scores(scorer: Scorer, cleaned: Iterable[str]) -> np.ndarray:
    """The class probabilities of cleaned texts that each fit one window."""
    texts, rows = iter(cleaned), []
    while batch := list(islice(texts, BATCH_SIZE)):
        rows.append(class_probabilities(scorer.network(scorer.featurizer.encode(batch))))
    return np.concatenate(rows)


def _homes(pieces: Sequence[Passage], benign: np.ndarray) -> dict[int, Place]:
    """Where to weigh each word that survives cleaning: in the least benign passage that has it."""
    homes: dict[int, Place] = {}
    for piece in np.argsort(benign, kind="stable").tolist():
        for part, word in enumerate(pieces[piece].words):
            homes.setdefault(word, (piece, part))
    return homes


def _falls(before: np.ndarray, after: np.ndarray, target: int) -> np.ndarray:
    """How far each row's probability of the class `target` falls."""
    own, own_after = before[:, target], after[:, target]
    rest, rest_after = (np.delete(rows, target, axis=1).sum(axis=1) for rows in (before, after))
    # Close to 1 a probability has few digits left, while the other classes' keep theirs.
    falls = np.where(own < rest, own - own_after, rest_after - rest)
    return np.where(np.abs(falls) > _ROUNDING_NOISE * np.minimum(own, rest), falls, 0.0)
