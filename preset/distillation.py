"""What the student learns from: posts, each with the probabilities that it should give them."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hatezoo.bicaps.tuned.recipe import TunedConfig, TunedFeaturizer
from preset.counterfactuals import MENTIONS, Composer, Varier
from preset.examples import Example, load_comments, load_examples
from preset.labels import ATTRIBUTES, CLASSES, HARMLESS, NEITHER, NOT_HATE, UNKNOWN
from preset.plan import Plan
from preset.teacher import FineTunedTeacher
from preset.training import targets_of

_TRUST_IN_OUR_LABELS = 0.75
_MOST_CHARACTERS = 520
_TOXIC = [
    len(CLASSES) + ATTRIBUTES.index(name) for name in ("toxicity", "identity_attack", "threat")
]


@dataclass(frozen=True)
class SoftLabels:
    """Cleaned posts, and a `TARGET` record for each.

    Attributes:
        repeats: How many times an epoch holds each post.
    """

    posts: list[str]
    targets: np.ndarray
    repeats: int = 1


class Distillation:
    """Fits the student's featurizer, and has the teacher label the student's training posts."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self._plan = plan
        corpora, self.validation = load_examples(plan.corpora, plan.seed)
        self.comments = load_comments("train")
        self.teacher = FineTunedTeacher(plan, corpora, self.comments, folder)
        self.corpora = [one for row, one in enumerate(corpora) if self._is_useful(row, one)]

        composer = Composer(corpora, random.Random(plan.seed + 1))
        self.counterfactuals = composer.compose(plan.counterfactuals)
        self.counterfactuals += composer.compose(plan.counterfactuals // 4, MENTIONS)
        examples = self.corpora + self.comments * plan.comment_repeats + self.counterfactuals
        self.fitted = TunedFeaturizer.fit(plan.student, [e.text for e in examples], plan.seed)
        assert isinstance(self.fitted.featurizer, TunedFeaturizer)
        assert isinstance(self.fitted.config, TunedConfig)
        self.featurizer, self.config = self.fitted.featurizer, self.fitted.config

    def soft_labels(self) -> dict[str, SoftLabels]:
        """Every part of the student's training data, by name."""
        plan = self._plan
        short = [one for one in self.corpora if len(one.text) <= plan.teacher_characters]
        long = [one for one in self.corpora if len(one.text) > plan.teacher_characters]
        corpora = self._taught(short, plan.trust_in_labels)
        comments = self._taught(self.comments, _TRUST_IN_OUR_LABELS, plan.comment_repeats)
        blank = targets_of([Example("", NEITHER, HARMLESS)])  # As a lone link is cleaned.
        return {
            "short_posts": corpora,
            "long_posts": SoftLabels(self._cleaned(long), targets_of(long)),
            "comments": comments,
            "counterfactuals": self._taught(self.counterfactuals, _TRUST_IN_OUR_LABELS),
            "variations": self._variations(corpora.posts, comments.posts),
            "blank": SoftLabels([""], blank, repeats=200),
        }

    def piece_counts(self) -> np.ndarray:
        """How often each word piece occurs in the comments and in a tenth of the corpora."""
        posts = self._cleaned(self.corpora[::10] + self.comments)
        ids = [piece for post in posts for piece in self.featurizer.pieces.sequence(post)]
        return np.bincount(ids, minlength=self.config.vocab_size)

    def _taught(self, examples: Sequence[Example], trust: float, repeats: int = 1) -> SoftLabels:
        probabilities = widen_toxicity(self.teacher.label([one.text for one in examples]))
        targets = targets_of(examples, probabilities, trust)
        return SoftLabels(self._cleaned(examples), targets, repeats)

    def _cleaned(self, examples: Sequence[Example]) -> list[str]:
        return [self.featurizer.clean(one.text) for one in examples]

    def _is_useful(self, row: int, example: Example) -> bool:
        """Time goes with length, and Davidson's many offensive tweets are much alike."""
        if example.source == "davidson" and example.allowed == NOT_HATE and row % 4:
            return False
        has_label = example.allowed != UNKNOWN or example.attributes
        return len(example.text) <= (
            _MOST_CHARACTERS if has_label else self._plan.teacher_characters
        )

    def _variations(self, posts: list[str], comments: list[str]) -> SoftLabels:
        """Changed copies of the posts, which have no label but the teacher's."""
        pieces = self.featurizer.pieces
        rare = [word for word in pieces.pieces if word.isalpha() and len(word) > 2]
        words = list(dict.fromkeys(self.featurizer.speller.common + rare))
        vectors = self.fitted.tables["embeddings"][[pieces.ids[word] for word in words]]
        varier = Varier(words, vectors, random.Random(self._plan.seed))
        varied = varier.vary(posts, self._plan.variations)
        varied += varier.vary(comments, self._plan.comment_variations)
        unlabelled = [Example(post, UNKNOWN) for post in varied]
        probabilities = widen_toxicity(self.teacher.label(varied))
        return SoftLabels(varied, targets_of(unlabelled, probabilities, trust=0))


def widen_toxicity(probabilities: np.ndarray) -> np.ndarray:
    """Count an identity attack or a threat as toxic too, however politely it is worded."""
    widened = probabilities.copy()
    widened[:, _TOXIC[0]] = 1 - (1 - probabilities[:, _TOXIC]).prod(axis=1)
    return widened
