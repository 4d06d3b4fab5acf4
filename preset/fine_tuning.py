"""Fine-tuning the teacher and labelling posts with it. Finished steps are cached on disk."""

import hashlib
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from hatezoo.console import note
from hatezoo.files import atomic_path
from preset.counterfactuals import MENTIONS, Composer
from preset.examples import Example, label_matrix
from preset.labels import ATTRIBUTES, CLASSES
from preset.plan import Plan
from preset.teacher import Teacher

_LEARNING_RATE = 1.6e-4
_COMMENT_REPEATS = 2
_LABELLED_AT_ONCE = 20_000
_MOST_CHARACTERS = 350
_RARE = [len(CLASSES) + ATTRIBUTES.index(name) for name in ("threat", "sexually_explicit")]


class FineTunedTeacher:
    """Trains the teacher when it is first needed, and keeps its weights and labels in `folder`.

    It learns from a sample of the corpora, shuffled with the model-written posts. A later stage on
    those alone would make it forget the corpora.
    """

    def __init__(
        self, plan: Plan, corpora: Sequence[Example], comments: Sequence[Example], folder: Path
    ) -> None:
        self._plan, self._folder = plan, folder
        composer, count = Composer(corpora, random.Random(plan.seed)), plan.teacher_counterfactuals
        self._examples = sample_corpora(corpora, plan.teacher_posts, plan.seed)
        self._examples += composer.compose(count) + composer.compose(count // 6, MENTIONS)
        self._examples += [*comments] * _COMMENT_REPEATS
        examples = list(map(astuple, self._examples))
        self._key = _digest(plan.teacher, plan.seed, _LEARNING_RATE, examples)

    def label(self, posts: Sequence[str]) -> np.ndarray:
        """A row for each post: the classes' probabilities, then the attributes'."""
        parts = []
        for start in range(0, len(posts), _LABELLED_AT_ONCE):
            some = posts[start : start + _LABELLED_AT_ONCE]
            parts += self._cached(f"labels-{_digest(self._key, some)}", partial(self._label, some))
            note(f"  The teacher has labelled {start + len(some):,} of {len(posts):,} posts.")
        return np.concatenate(parts)

    def _label(self, posts: Sequence[str]) -> list[np.ndarray]:
        return [self._teacher.label(posts)]

    @cached_property
    def _teacher(self) -> Teacher:
        teacher = Teacher(self._plan.teacher, self._plan.seed)

        def train() -> list[np.ndarray]:
            note(f"Training the teacher on {len(self._examples):,} posts.")
            teacher.train(self._examples, _LEARNING_RATE)
            return teacher.model.get_weights()

        teacher.model.set_weights(self._cached(f"teacher-{self._key}", train))
        return teacher

    def _cached(self, name: str, compute: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
        path = self._folder / f"{name}.npz"
        if not path.exists():
            arrays = compute()
            with atomic_path(path) as unfinished, unfinished.open("wb") as file:
                np.savez(file, *arrays)
        with np.load(path, allow_pickle=False) as stored:
            return list(stored.values())


def sample_corpora(examples: Sequence[Example], sizes: dict[str, int], seed: int) -> list[Example]:
    """Up to `sizes` posts of each corpus. Short ones cost less, and abusive ones are preferred."""
    rng, sample = np.random.default_rng(seed), []
    for name, size in sizes.items():
        own = [one for one in examples if one.source == name and len(one.text) <= _MOST_CHARACTERS]
        if own:
            labels = label_matrix(own)
            is_abusive = labels[:, CLASSES.index("neither")] == 0
            weights = 1.0 + is_abusive + 4 * (labels[:, _RARE] == 1).any(axis=1)
            rows = rng.choice(len(own), min(size, len(own)), False, weights / weights.sum())
            sample += [own[row] for row in rows]
    return sample


def _digest(*data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]
