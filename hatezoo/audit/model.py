"""A common wrapper for the model being audited, whether a classifier or a scoring function."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.scoring.scorer import Scorer

ScoringFunction = Callable[[list[str]], Any]

_CHUNK = 2_000
_FUNCTION_THRESHOLD = 0.5
# "both" is WZ-LS's racism and sexism.
_HATE_NAMES = {"hate", "hateful", "hatespeech", "racism", "racist", "sexism", "sexist", "both"}
# The columns of a post's cached row. The attributes' columns come last.
_HATE, _HARM, _FLAGGED, _PREDICTS_HATE, _FIRST_ATTRIBUTE = range(5)


class Predictions(NamedTuple):
    """Each post's score, and whether the model flags it."""

    scores: np.ndarray
    flagged: np.ndarray


def is_named_hate(label: Any) -> bool:
    """Whether a class's name says that it is hate, racism or sexism."""
    return "".join(filter(str.isalnum, str(label).lower())) in _HATE_NAMES


def hate_classes_of(classes: Sequence[Any], benign: Any) -> list[Any]:
    """The classes that are named as hate or, if none is, all but the harmless one."""
    others = [label for label in classes if label != benign]
    return list(filter(is_named_hate, others)) or others


@dataclass(frozen=True)
class AuditedModel:
    """A model with a cache, so that each distinct post is scored once in the whole audit.

    Calling it gives hate scores. A function's one score also serves for harm and every attribute.

    Attributes:
        predict: Gives the columns of the cache for a list of posts.
        score: What the hate score is, in words.
        rule: When a post counts as flagged, in words.
        stand_ins: The vectors and lexicons that the model uses in place of its paper's.
        attributes: The names of the model's attributes.
        flags_any_harm: Whether it is meant to flag offensive posts as well as hateful ones.
        languages: Those that it knows, if it says.
    """

    predict: Callable[[list[str]], Sequence[np.ndarray]]
    score: str
    rule: str
    stand_ins: Sequence[str] = ()
    attributes: Sequence[str] = ()
    flags_any_harm: bool = False
    languages: Sequence[str] = ()
    _column: int = _HATE
    _cache: dict[str, list[float]] = field(default_factory=dict)
    """Shared with the copies that `by_harm` and `by_attribute` make."""

    @classmethod
    def from_scorer(
        cls,
        scorer: Scorer,
        threshold: float | None = None,
        hate_classes: Iterable[Any] | None = None,
    ) -> Self:
        """Wrap a trained model. It flags as `hatezoo predict` does, at `threshold` or its own."""
        scorer.require_benign("An audit")
        if threshold is not None:
            scorer = replace(scorer, threshold=float(threshold))
        names, benign = [str(label) for label in scorer.classes], str(scorer.benign_label)
        wanted = list(dict.fromkeys(map(str, hate_classes or hate_classes_of(names, benign))))
        for name in wanted:
            if name not in names:
                raise unknown_choice("class", name, names)
        if len(wanted) == len(names) and not scorer.multi_label:
            raise HatezooError("Every class is named as hate. Leave out the harmless one.")
        columns = [names.index(name) for name in wanted]
        labels = names if scorer.multi_label else []

        def predict(posts: list[str]) -> list[np.ndarray]:
            scores = scorer.score(posts)
            probabilities, decided = scores.probabilities, scorer.decide(scores.probabilities)
            if scorer.multi_label:
                hate = probabilities[:, columns].max(axis=1)
                predicts_hate = decided[:, columns].max(axis=1)
            else:
                hate = probabilities[:, columns].sum(axis=1)
                predicts_hate = np.isin(decided, columns)
            # A sum of rounded probabilities can exceed 1.
            hate, harm = np.minimum(
                [_validated_scores(hate, len(posts)), scorer.harm(probabilities)], 1
            )
            attributes = [*scores.attributes.values(), *probabilities.T[: len(labels)]]
            return [hate, harm, scorer.flagged(probabilities), predicts_hate, *attributes]

        score = f"the probability of {' or '.join(map(repr, wanted))}"
        attributes = [*scorer.attributes, *labels]
        stand_ins = sorted(scorer.stand_ins)
        return cls(predict, score, _rule(scorer), stand_ins, attributes, True, scorer.languages)

    @classmethod
    def from_function(cls, function: ScoringFunction, threshold: float | None = None) -> Self:
        """Wrap a function from a list of posts to a number for each."""
        cutoff = _FUNCTION_THRESHOLD if threshold is None else float(threshold)

        def predict(posts: list[str]) -> list[np.ndarray]:
            # A copy, in case the function cleans its list in place.
            scores = _validated_scores(function(list(posts)), len(posts))
            return [scores, scores, scores >= cutoff, scores >= cutoff]

        return cls(predict, "what the function returns", f"its score is at least {cutoff:g}")

    def __call__(self, posts: Sequence[str]) -> Predictions:
        rows = self._rows(posts)
        return Predictions(rows[:, self._column], rows[:, _FLAGGED] > 0)

    def by_harm(self) -> Self:
        """The same model with 1 - P(benign) as its score, to which the threshold applies."""
        return replace(self, _column=_HARM)

    def by_attribute(self, name: str) -> Self:
        """The same model with this attribute as its score or, if it has none, the closest score."""
        if name in self.attributes:
            return replace(self, _column=_FIRST_ATTRIBUTE + self.attributes.index(name))
        return replace(self, _column=_HATE if name == "identity_attack" else _HARM)

    def predicts_hate(self, posts: Sequence[str]) -> np.ndarray:
        """Whether each post is flagged, and as hate rather than as another class."""
        return self._rows(posts)[:, _PREDICTS_HATE] > 0

    def score_uncached(self, posts: list[str]) -> None:
        """Run the model on these posts, even those that are cached."""
        for start in range(0, len(posts), _CHUNK):
            chunk = posts[start : start + _CHUNK]
            rows = np.column_stack(self.predict(chunk)).tolist()
            self._cache.update(zip(chunk, rows, strict=True))

    def _rows(self, posts: Sequence[str]) -> np.ndarray:
        self.score_uncached([post for post in dict.fromkeys(posts) if post not in self._cache])
        rows = np.array([self._cache[post] for post in posts], dtype=np.float64)
        return rows.reshape(-1, _FIRST_ATTRIBUTE + len(self.attributes))


def _rule(scorer: Scorer) -> str:
    if scorer.multi_label:
        cutoff = "its threshold" if scorer.threshold is None else f"{scorer.threshold:.3g}"
        return f"any label's probability reaches {cutoff}"
    if scorer.threshold is None:
        return f"its likeliest class is not {str(scorer.benign_label)!r}"
    return f"1 - P({scorer.benign_label}) is at least {scorer.threshold:.3g}"


def _validated_scores(returned: Any, posts: int) -> np.ndarray:
    advice = "It must give one number for each post, higher for hate."
    try:
        scores = np.asarray(returned, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise HatezooError(f"The model's scores are not numbers. {advice}") from error
    if scores.shape not in ((posts,), (posts, 1)):
        found = "None" if returned is None else f"the shape {scores.shape}"
        raise HatezooError(f"The model returned {found} for {posts:,} posts. {advice}")
    if not np.isfinite(scores).all():
        raise HatezooError(f"Some of the model's scores are missing or infinite. {advice}")
    return scores.reshape(posts)
