"""Word attributions for any model of the zoo: from scores alone, or from gradients."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple, get_args

import numpy as np

from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.preprocessing.language import reads_english
from hatezoo.recipe import split_outputs
from hatezoo.scoring.alignment import Passage, passages, word_spans
from hatezoo.scoring.explanation import Explanation, Method, Word
from hatezoo.scoring.scorer import BATCH_SIZE, Scorer

# Equal inputs in different rows of a batch can differ in score by this fraction.
_ROUNDING_NOISE = 1e-5

# A word's phrases, as the words before and after it, and each one's share of its weight. Occlusion
# has the rest. These were chosen on the rationales of HateXplain's validation split.
_PHRASE_SHARES = {(0, 0): 2 / 6, (1, 0): 1 / 6, (0, 1): 1 / 6, (2, 2): 1 / 6}

Place = tuple[int, int]
"""The index of a passage, and of a part within it."""


class _WindowScores(NamedTuple):
    """For each window: P(label), 1 - P(label) computed precisely, and a key to sort by."""

    probability: np.ndarray
    complement: np.ndarray
    harmless: np.ndarray
    """Lowest for the window that decides the post's score."""


def explain(
    scorer: Scorer, text: str, *, method: Method = "phrases", label: Any = None
) -> Explanation:
    """Give each word of `text` a weight: its effect on the probability of a class or attribute.

    The default `label` is the likeliest class that is not benign. A long post is scored by its most
    harmful window, so each word gets its weight from the most harmful window that contains it.
    """
    if not isinstance(text, str):
        raise HatezooError(f"Explain one post at a time: give a string, not {type(text).__name__}.")
    if method not in get_args(Method):
        raise unknown_choice("method", method, get_args(Method))
    scores = scorer.score(text)
    target = _target(scorer, scores.probabilities[0], label)

    english = reads_english(scorer.config)
    spans = word_spans(text, english=english)
    weights = np.zeros(len(spans))
    if pieces := passages(scorer.featurizer, text, english=english):
        whole = _score_windows(scorer, (piece.text for piece in pieces), target)
        chosen = _passage_for_each_word(pieces, whole.harmless)
        places = list(chosen.values())
        if method == "gradient":
            from hatezoo.scoring.gradients import saliency

            norms = saliency(scorer, pieces, target)
            weights[list(chosen)] = [norms[piece][part] for piece, part in places]
        else:
            shorter = (pieces[piece].without(part) for piece, part in places)
            rows = np.array([piece for piece, _ in places])
            after = _score_windows(scorer, shorter, target)
            found = _drops(whole.probability[rows], whole.complement[rows], after)
            if method == "phrases":
                gains = _phrase_gains(scorer, pieces, places, target)
                for piece in np.unique(rows):
                    own = rows == piece
                    found[own] = with_phrases(found[own], gains[own], whole.probability[piece])
            weights[list(chosen)] = found

    return Explanation(
        text=text,
        prediction=scorer.predictions(scores.probabilities)[0],
        label=[*scorer.classes, *scorer.attributes][target],
        probability=float(
            np.hstack([scores.probabilities[0], *scores.attributes.values()])[target]
        ),
        method=method,
        words=tuple(Word(*span, w) for span, w in zip(spans, weights.tolist(), strict=True)),
    )


def phrases_of(word: int) -> list[slice]:
    """The phrases in which the word at this index is scored."""
    return [slice(max(word - before, 0), word + after + 1) for before, after in _PHRASE_SHARES]


def with_phrases(drops: np.ndarray, gains: np.ndarray, score: float) -> np.ndarray:
    """The weights of a text's words, which show an insult even where another would be enough.

    Args:
        drops: For each word, how far the text's `score` falls without it.
        gains: For each word and each of its phrases, how far that scores above an empty text. They
            are scaled down to `score`, so that a word which is harmless in its context stays light.
        score: The whole text's.
    """
    if (peak := np.abs(gains).max()) > abs(score):
        gains = gains * (abs(score) / peak)
    shares = np.array(list(_PHRASE_SHARES.values()))
    return gains @ shares + drops * (1 - shares.sum())


def _phrase_gains(
    scorer: Scorer, pieces: Sequence[Passage], places: Sequence[Place], target: int
) -> np.ndarray:
    row_of = {"": 0}  # Neighbours share phrases, and each is scored once.
    rows = [
        row_of.setdefault("".join(pieces[piece].parts[phrase]).rstrip(), len(row_of))
        for piece, part in places
        for phrase in phrases_of(part)
    ]
    scores = _score_windows(scorer, row_of, target)
    empty = _WindowScores(*(column[:1] for column in scores))
    return _drops(scores.probability, scores.complement, empty)[rows].reshape(len(places), -1)


def _target(scorer: Scorer, probabilities: np.ndarray, label: Any) -> int:
    """The output column of `label`. The classes come first, then the attributes."""
    if label is None:
        others = (index for index in range(len(scorer.classes)) if index != scorer.benign)
        return max(others, key=lambda index: probabilities[index])
    names = [*scorer.classes, *scorer.attributes]
    if not any(np.array_equal(label, known) for known in names):
        kind = "class or attribute" if scorer.attributes else "class"
        raise HatezooError(f"Unknown {kind} {label!r}. Choose from: {names}.")
    return names.index(label)


def _score_windows(scorer: Scorer, cleaned: Iterable[str], target: int) -> _WindowScores:
    texts, outputs = iter(cleaned), []
    while batch := list(islice(texts, BATCH_SIZE)):
        outputs.append(scorer.network(scorer.featurizer.encode(batch)))
    classes, attributes = split_outputs(np.concatenate(outputs), scorer.config)
    probability = np.hstack([classes, attributes])[:, target]
    if scorer.benign is None or target >= len(scorer.classes):
        return _WindowScores(probability, 1 - probability, -probability)
    complement = np.delete(classes, target, axis=1).sum(axis=1)
    return _WindowScores(probability, complement, classes[:, scorer.benign])


def _passage_for_each_word(pieces: Sequence[Passage], harmless: np.ndarray) -> dict[int, Place]:
    """For each word that survives cleaning, its place in the most harmful passage that has it."""
    chosen: dict[int, Place] = {}
    for piece in np.argsort(harmless, kind="stable").tolist():
        for part, word in enumerate(pieces[piece].words):
            chosen.setdefault(word, (piece, part))
    return chosen


def _drops(probability: np.ndarray, complement: np.ndarray, after: _WindowScores) -> np.ndarray:
    """How far each probability is above that of `after`."""
    # A probability near 1 loses float precision, so there the change in its complement is used.
    is_low = probability < complement
    drops = np.where(is_low, probability - after.probability, after.complement - complement)
    noise = _ROUNDING_NOISE * np.minimum(probability, complement)
    return np.where(np.abs(drops) > noise, drops, 0.0)
