"""What the preset is taught: posts, each with the probabilities that it should give them."""

import hashlib
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from hatezoo.bicaps.tuned.featurizer import TunedFeaturizer
from hatezoo.console import note
from hatezoo.files import atomic_path
from hatezoo.presets.counterfactuals import MENTIONS, Composer
from hatezoo.presets.examples import CLASSES, NEITHER, OFFENSIVE, Example, load_examples
from hatezoo.presets.plan import Plan
from hatezoo.presets.teacher import Teacher
from hatezoo.presets.variations import Varier

_LABELLED_AT_ONCE = 20_000


@dataclass(frozen=True)
class Lesson:
    """Cleaned posts, and a row of probabilities for each."""

    posts: list[str]
    targets: np.ndarray


class Lessons:
    """Trains the teacher and has it label posts. Finished work is kept in `folder`, and reused."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self._plan, self._folder = plan, folder
        training, self.validation = load_examples(plan.corpora, plan.seed)
        composer = Composer(training, random.Random(plan.seed))
        written = composer.compose(plan.written_for_teacher * plan.teacher_epochs)
        self.fitted = TunedFeaturizer.fit(
            plan.student, [e.text for e in training + written], plan.seed
        )
        self.training, self._written = self.cleaned(training), self.cleaned(written)
        self._teacher_key = _digest(
            [plan.teacher, plan.teacher_epochs, plan.seed],
            [(one.text, one.allowed) for one in self.training + self._written],
        )

    def cleaned(self, examples: Sequence[Example]) -> list[Example]:
        """The examples as the networks read them."""
        return [replace(one, text=self.fitted.featurizer.clean(one.text)) for one in examples]

    def from_corpora(self) -> Lesson:
        """Part of the way from the teacher's view of each post to what its label allows."""
        posts = [one.text for one in self.training]
        views = self.teachers_view(posts)
        bounded = within(views, [one.allowed for one in self.training])
        return Lesson(posts, views + self._plan.trust_in_labels * (bounded - views))

    def from_counterfactuals(self) -> Lesson:
        """Their labels are certain. Where one leaves two classes open, the teacher chooses."""
        composer = Composer(self.training, random.Random(self._plan.seed + 1))
        statements = composer.compose(self._plan.written_for_student)
        examples = self.cleaned(statements + composer.compose(self._plan.mentions, MENTIONS))
        examples += [Example("", NEITHER)] * (len(examples) // 200)  # As a lone link is cleaned.
        targets = np.array([one.allowed for one in examples], np.float32)
        open_rows = np.flatnonzero(targets.sum(axis=1) > 1)
        views = self.teachers_view([examples[row].text for row in open_rows])
        targets[open_rows] = within(views, targets[open_rows])
        return Lesson([one.text for one in examples], 0.94 * targets + 0.06 / len(CLASSES))

    def from_variations(self) -> Lesson:
        """Variations of the corpora's posts, wholly as the teacher sees them."""
        featurizer = self.fitted.featurizer
        assert isinstance(featurizer, TunedFeaturizer)
        rare = [word for word in featurizer.pieces.pieces if word.isalpha() and len(word) > 2]
        words = list(dict.fromkeys(featurizer.speller.common + rare))
        vectors = self.fitted.tables["embeddings"][[featurizer.pieces.ids[w] for w in words]]
        # Davidson's many offensive tweets are much alike.
        posts = [one.text for at, one in enumerate(self.training) if at % 3 == 0 or not _glut(one)]
        varied = Varier(posts, words, vectors, random.Random(self._plan.seed)).vary(
            self._plan.variations
        )
        return Lesson(varied, self.teachers_view(varied))

    def teachers_view(self, posts: Sequence[str]) -> np.ndarray:
        """The teacher's probabilities for cleaned posts."""
        parts = []
        for start in range(0, len(posts), _LABELLED_AT_ONCE):
            some = posts[start : start + _LABELLED_AT_ONCE]
            name = f"labels-{_digest(self._teacher_key, some)}"
            parts += self._kept(name, partial(self._labelled, some))
            note(f"  The teacher has labelled {start + len(some):,} of {len(posts):,} posts.")
        return np.concatenate(parts)

    def _labelled(self, posts: Sequence[str]) -> list[np.ndarray]:
        return [self._teacher.label(posts)]

    @cached_property
    def _teacher(self) -> Teacher:
        teacher, count = Teacher(self._plan.teacher, self._plan.seed), self._plan.teacher_epochs

        def trained() -> list[np.ndarray]:
            note("Training the teacher.")
            glut = list(filter(_glut, self.training))
            rest = [one for one in self.training if not _glut(one)]
            teacher.train([rest + glut[n % 2 :: 2] + self._written[n::count] for n in range(count)])
            return teacher.model.get_weights()

        teacher.model.set_weights(self._kept(f"teacher-{self._teacher_key}", trained))
        return teacher

    def _kept(self, name: str, make: Callable[[], list[np.ndarray]]) -> list[np.ndarray]:
        path = self._folder / f"{name}.npz"
        if not path.exists():
            arrays = make()
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(path) as unfinished, unfinished.open("wb") as file:
                np.savez(file, *arrays)
        with np.load(path, allow_pickle=False) as stored:
            return list(stored.values())


def within(probabilities: np.ndarray, allowed: object) -> np.ndarray:
    """The probabilities, given that each row's class is one of those allowed."""
    kept = (probabilities + 1e-9) * np.asarray(allowed)
    return kept / kept.sum(axis=1, keepdims=True)


def _glut(example: Example) -> bool:
    return example.source == "davidson" and example.allowed == OFFENSIVE


def _digest(*data: object) -> str:
    return hashlib.sha256(json.dumps(data).encode()).hexdigest()[:16]
