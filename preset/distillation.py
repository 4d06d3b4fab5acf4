"""What the student learns from: posts, each with the probabilities that it should give them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np

from hatezoo.bicaps.tuned.recipe import MARKUP
from hatezoo.bicaps.tuned.spelling import SpellerV2
from hatezoo.preprocessing.language import ENGLISH, is_latin
from preset.counterfactuals import MENTIONS, Composer, Varier
from preset.examples import Example, all_comments, load_examples, load_translations
from preset.labels import ATTRIBUTES, CLASSES, NEITHER, NOT_HATE, UNKNOWN
from preset.phrases import compose_phrases
from preset.plan import Plan
from preset.teaching import Teachers
from preset.training import targets_of
from preset.vocabulary import Vocabulary, english_pieces

_TRUST_IN_OUR_LABELS = 0.85
_MOST_CHARACTERS = 520
_LONGEST_CARRIER = 110
_UNREAD = [0.2, 0.6, 0.2, 0.4] + [0.05] * (len(ATTRIBUTES) - 1)
_TOXIC = [
    len(CLASSES) + ATTRIBUTES.index(name) for name in ("toxicity", "identity_attack", "threat")
]


@dataclass(frozen=True)
class SoftLabels:
    """Posts, and a `TARGET` record for each.

    Attributes:
        repeats: How many times an epoch holds each post, on average.
    """

    examples: Sequence[Example]
    targets: np.ndarray
    repeats: float = 1


class Distillation:
    """Chooses the student's vocabulary, and has the teachers label its training posts."""

    def __init__(self, plan: Plan, cache: Path) -> None:
        self._plan = plan
        self.training, self.validation = load_examples(plan.corpora, plan.seed)
        self.teachers = Teachers(plan, self.training, cache)
        self.corpora = [one for row, one in enumerate(self.training) if self._is_useful(row, one)]
        self.comments = all_comments("train")
        self.translations = load_translations(plan.translations)

    def vocabulary(self) -> Vocabulary:
        """From every post that is not composed."""
        translated = [one for _, one in self.translations]
        return Vocabulary(self._plan, self.training + self.comments * 2 + translated, self.teachers)

    def corpus_labels(self) -> dict[str, SoftLabels]:
        """The corpora's part of the training data, by name."""
        plan = self._plan
        short = [one for one in self.corpora if one.length <= plan.teacher_characters]
        long = [one for one in self.corpora if one.length > plan.teacher_characters]
        # The teachers know English best, and a translation says what its original does.
        originals = self._label([original for original, _ in self.translations])
        translated = [one for _, one in self.translations]
        return {
            "translations": SoftLabels(translated, targets_of(translated, originals, 0), 0.4),
            "short_posts": self._taught(short, plan.trust_in_labels),
            "long_posts": SoftLabels(long, targets_of(long), repeats=0.45),
        }

    def written_labels(self) -> dict[str, SoftLabels]:
        """The model-written comments, and the English posts that are composed or varied."""
        plan, trust = self._plan, _TRUST_IN_OUR_LABELS
        composer = Composer(_english(self.training), random.Random(plan.seed + 1))
        composed = composer.compose(plan.counterfactuals)
        composed += composer.compose(plan.counterfactuals // 4, MENTIONS)
        foreign = [one for one in self.comments if one.language != ENGLISH]
        unread = [Example("", UNKNOWN)]
        return {
            "english_comments": self._taught(_english(self.comments), trust, plan.english_repeats),
            "other_comments": self._taught(foreign, trust, plan.comment_repeats),
            "counterfactuals": self._taught(composed, trust),
            "variations": self._variations(),
            "unread": SoftLabels(unread, targets_of(unread, np.array(_UNREAD), 0), repeats=500),
        }

    def phrase_labels(self, ambiguous: set[str]) -> SoftLabels:
        """Posts with each language's phrases, of which the teacher knows few."""
        posts = [one for one in self.corpora if _may_carry(one)]
        neither = self._label([one.text for one in posts])[:, CLASSES.index("neither")]
        carriers = defaultdict(list)
        for one in [*compress(posts, neither > 0.8), *filter(_may_carry, self.comments)]:
            is_romanised = one.language == "hi" and is_latin(one.text)
            carriers[one.language + "-latn" * is_romanised].append(one.text)
        examples = list(compose_phrases(carriers, ambiguous, random.Random(self._plan.seed)))
        return SoftLabels(examples, targets_of(examples), repeats=0.6)

    def _taught(self, examples: Sequence[Example], trust: float, repeats: float = 1) -> SoftLabels:
        probabilities = self._label([one.text for one in examples])
        return SoftLabels(examples, targets_of(examples, probabilities, trust), repeats)

    def _label(self, posts: Sequence[str]) -> np.ndarray:
        return widen_toxicity(self.teachers.label(posts))

    def _is_useful(self, row: int, example: Example) -> bool:
        """Time goes with length, and Davidson's many offensive tweets are much alike."""
        if example.source == "davidson" and example.allowed == NOT_HATE and row % 4:
            return False
        has_label = example.allowed != UNKNOWN or example.attributes
        return example.length <= (_MOST_CHARACTERS if has_label else self._plan.teacher_characters)

    def _variations(self) -> SoftLabels:
        """Changed copies of English posts, which have no label but the teacher's."""
        plan, speller = self._plan, SpellerV2()
        pieces, table = english_pieces()
        rows = [at for at, piece in enumerate(pieces) if piece.isalpha() and len(piece) > 2]
        varier = Varier([pieces[at] for at in rows], table[rows], random.Random(plan.seed))
        varied = []
        for examples, count in (
            (self.corpora, plan.variations),
            (self.comments, plan.comment_variations),
        ):
            short = (one for one in _english(examples) if one.length <= _LONGEST_CARRIER)
            varied += varier.vary([speller(MARKUP(one.text)).lower() for one in short], count)
        return self._taught([Example(post, UNKNOWN) for post in varied], trust=0)


def _may_carry(example: Example) -> bool:
    is_clean = example.allowed == NEITHER and not example.attributes.get("profanity")
    return is_clean and example.length <= _LONGEST_CARRIER


def _english(examples: Sequence[Example]) -> list[Example]:
    return [one for one in examples if one.language == ENGLISH]


def widen_toxicity(probabilities: np.ndarray) -> np.ndarray:
    """Count an identity attack or a threat as toxic too, however politely it is worded."""
    widened = probabilities.copy()
    widened[:, _TOXIC[0]] = 1 - (1 - probabilities[:, _TOXIC]).prod(axis=1)
    return widened
