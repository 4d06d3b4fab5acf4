"""What the sections of one audit share: the model, and the test sets, each loaded once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from hatezoo.audit.annotated import HateXplain, load_hatexplain
from hatezoo.audit.model import AuditedModel, is_named_hate
from hatezoo.audit.overlap import TrainingData
from hatezoo.audit.posts import LabelledSet, split_corpus
from hatezoo.errors import UnavailableError

Results = dict[str, Any]
"""One section's results, as JSON data."""

REAL_CORPORA = (
    "davidson",
    "founta",
    "fox-news",
    "kaggle",
    "hatexplain",
    "waseem",
    "wz-ls",
    "trac",
    "dynahate",
    "measuring-hate-speech",
)


class NotRunError(Exception):
    """A section does not apply to this model or these posts. The message says why."""


@dataclass
class AuditContext:
    """The model being audited, and the data to audit it on.

    Attributes:
        on: The test set, or a corpus's name, for the sections that accept any labelled posts.
        max_posts: The most posts that a section samples from one corpus.
        always_hate_score: Always use the hate score, because the user chose its classes.
    """

    model: AuditedModel
    training: TrainingData
    on: str | LabelledSet
    max_posts: int
    always_hate_score: bool = False
    _read: dict[str, tuple[LabelledSet, LabelledSet] | UnavailableError] = field(
        default_factory=dict
    )

    def split(self, corpus: str) -> tuple[LabelledSet, LabelledSet]:
        """A corpus's training and test posts. A download that failed is not tried again."""
        if corpus not in self._read:
            try:
                self._read[corpus] = split_corpus(corpus)
            except UnavailableError as error:
                self._read[corpus] = error
        if isinstance(found := self._read[corpus], UnavailableError):
            raise found
        return found

    @property
    def posts(self) -> LabelledSet:
        """The test set that `on` names."""
        return self.split(self.on)[1] if isinstance(self.on, str) else self.on

    @cached_property
    def hatexplain(self) -> HateXplain:
        """HateXplain's test split, with its annotations."""
        self.split("hatexplain")
        return load_hatexplain()

    def model_for(self, posts: LabelledSet) -> AuditedModel:
        """The model with its hate score, or with 1 - P(benign) for labels such as `removed`."""
        is_about_hate = self.always_hate_score or any(map(is_named_hate, posts.hate_labels))
        return self.model if is_about_hate else self.model.by_harm()

    def should_flag(self, posts: LabelledSet) -> np.ndarray:
        """A mask of the posts that the model ought to flag."""
        if self.model.flags_any_harm and posts.is_harmful is not None:
            return posts.is_harmful
        return posts.is_hate

    def describe(self, posts: LabelledSet) -> Results:
        """A description of a test set for the report. It includes no post's text."""
        return {
            "corpus": posts.name,
            "splits": list(posts.splits),
            "posts": len(posts.texts),
            "hateful": int(posts.is_hate.sum()),
            "hate_labels": list(posts.hate_labels),
            "overlap": self.training.overlap(posts),
        }
