"""The labelled posts, and the two teachers that learn from them or complete their labels."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hatezoo.preprocessing.language import ENGLISH
from preset.counterfactuals import MENTIONS, Composer
from preset.encoders import LabelCache
from preset.examples import (
    Example,
    comment_files,
    label_matrix,
    load_comments,
    sample_corpora,
    unseen,
)
from preset.labels import ATTRIBUTES, CLASSES
from preset.plan import Plan
from preset.teacher import Teacher
from preset.toxic_bert import completed_labels, toxic_bert
from preset.training import targets_of

_TRUST_BESIDE_TOXIC_BERT = 0.5


class Teachers:
    """Both teachers. toxic-bert completes the labels of some English posts, for the other too.

    The other learns from a sample of the corpora, shuffled with model-written posts. A later stage
    on those alone would make it forget the corpora.
    """

    def __init__(self, plan: Plan, corpora: Sequence[Example], cache: Path) -> None:
        sample = sample_corpora(corpora, plan.toxic_bert_posts, plan.sample_characters)
        folder = cache / Path(plan.toxic_bert).name
        self.toxic_bert = LabelCache(folder, lambda: toxic_bert(plan.toxic_bert))
        posts = [one.text for one in sample]
        rows = completed_labels(label_matrix(sample), self.toxic_bert(posts))
        self._completed = dict(zip(posts, rows, strict=True))

        examples = sample_corpora(corpora, plan.teacher_posts, plan.sample_characters)
        english = [one for one in corpora if one.language == ENGLISH]
        composer, count = Composer(english, random.Random(plan.seed)), plan.teacher_counterfactuals
        examples += composer.compose(count) + composer.compose(count // 6, MENTIONS)
        held_out = load_comments("test") + load_comments("validation")
        for name in comment_files():
            comments = unseen(load_comments("train", name), held_out)
            if name == ENGLISH:  # The file is in order of subject.
                random.Random(plan.seed).shuffle(comments)
            examples += comments[: plan.teacher_comments.get(name, 0)]
        targets = targets_of(examples)
        for row, one in enumerate(examples):
            if one.text in self._completed:
                targets["teacher"][row] = self._completed[one.text]
                targets["trust"][row] = _TRUST_BESIDE_TOXIC_BERT
        self.main = Teacher(plan.teacher, [one.text for one in examples], targets, plan.seed, cache)

    def label(self, posts: Sequence[str]) -> np.ndarray:
        """The main teacher's probabilities, averaged with toxic-bert's where it saw the post."""
        rows = self.main.label(posts).reshape(-1, len(CLASSES + ATTRIBUTES))
        for row, post in zip(rows, posts, strict=True):
            if post in self._completed:
                row[:] = np.nanmean([row, self._completed[post]], axis=0)
        return rows
