"""The model under audit, reduced to a hate score and a verdict for each post."""

import math
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.zoo.scorer import Scorer

ScoringFunction = Callable[[list[str]], Any]

_CHUNK = 2_000
_FUNCTION_THRESHOLD = 0.5
# "both" is WZ-LS's racism and sexism.
_HATE_NAMES = {"hate", "hateful", "hatespeech", "racism", "racist", "sexism", "sexist", "both"}


class Verdicts(NamedTuple):
    """Each post's hate score, and whether the model calls it hateful."""

    scores: np.ndarray
    flagged: np.ndarray


def hate_among(classes: Sequence[Any], benign: Any) -> list[Any]:
    """The classes that are named as hate or, if none is, all but the harmless one."""
    others = [label for label in classes if label != benign]
    named = [one for one in others if "".join(filter(str.isalnum, str(one).lower())) in _HATE_NAMES]
    return named or others


class Subject:
    """A model that scores each distinct post once, however many sections ask for it.

    Attributes:
        score: What the hate score is, in words.
        rule: When a post counts as flagged, in words.
        stand_ins: The vectors and lexicons that the model has in place of a paper's.
    """

    def __init__(
        self,
        judge: Callable[[list[str]], Verdicts],
        score: str,
        rule: str,
        stand_ins: Iterable[str] = (),
    ) -> None:
        self.stand_ins = sorted(set(stand_ins))
        self.score = score
        self.rule = rule
        self._judge = judge
        self._known: dict[str, tuple[float, bool]] = {}

    @classmethod
    def of_scorer(
        cls,
        scorer: Scorer,
        threshold: float | None = None,
        hate_classes: Iterable[Any] | None = None,
    ) -> "Subject":
        """Without a threshold, a post is flagged when the model itself predicts a hate class."""
        _check_threshold(threshold)
        names = [str(label) for label in scorer.classes]
        chosen = hate_classes or hate_among(names, names[scorer.benign])
        wanted = list(dict.fromkeys(map(str, chosen)))
        for name in wanted:
            if name not in names:
                raise unknown_choice("class", name, names)
        if len(wanted) == len(names):
            raise HatezooError("Every class is named as hate. Leave out the harmless one.")
        columns = [names.index(name) for name in wanted]

        def judge(posts: list[str]) -> Verdicts:
            probabilities = scorer.probabilities(posts)
            # A sum of rounded probabilities can pass 1.
            scores = np.minimum(_checked(probabilities[:, columns].sum(axis=1), len(posts)), 1)
            if threshold is None:
                return Verdicts(scores, np.isin(scorer.decide(probabilities), columns))
            return Verdicts(scores, scores >= threshold)

        either = " or ".join(map(repr, wanted))
        rule = f"the model predicts {either}" if threshold is None else _reaches(threshold)
        return cls(judge, f"the probability of {either}", rule, _stand_ins(scorer))

    @classmethod
    def of_function(cls, function: ScoringFunction, threshold: float | None = None) -> "Subject":
        """Wrap a function from a list of posts to a number for each."""
        _check_threshold(threshold)
        cut = _FUNCTION_THRESHOLD if threshold is None else threshold

        def judge(posts: list[str]) -> Verdicts:
            # A copy, in case the function cleans its list in place.
            scores = _checked(function(list(posts)), len(posts))
            return Verdicts(scores, scores >= cut)

        return cls(judge, "what the function returns", _reaches(cut))

    def __call__(self, posts: Sequence[str]) -> Verdicts:
        self.score_anew([post for post in dict.fromkeys(posts) if post not in self._known])
        known = np.array([self._known[post] for post in posts], dtype=np.float64).reshape(-1, 2)
        return Verdicts(known[:, 0], known[:, 1] > 0)

    def score_anew(self, posts: list[str]) -> None:
        """Run the model on these posts, whether or not it has seen them."""
        for start in range(0, len(posts), _CHUNK):
            chunk = posts[start : start + _CHUNK]
            scores, flagged = self._judge(chunk)
            pairs = zip(scores.tolist(), flagged.tolist(), strict=True)
            self._known.update(zip(chunk, pairs, strict=True))


def _stand_ins(scorer: Scorer) -> list[str]:
    resources = scorer.provenance.get("resources")
    return [
        str(one.get("name"))
        for one in (resources.values() if isinstance(resources, dict) else ())
        if isinstance(one, dict) and (one.get("stand_in") or one.get("stands_in_for"))
    ]


def _reaches(threshold: float) -> str:
    return f"its score is at least {float(threshold):g}"


def _check_threshold(threshold: object) -> None:
    if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
        raise HatezooError(f"The threshold must be a number, not {threshold!r}.")


def _checked(returned: Any, posts: int) -> np.ndarray:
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
