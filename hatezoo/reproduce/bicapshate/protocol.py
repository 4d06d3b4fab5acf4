"""Which posts the paper trains and validates on."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.data.splits import Rows, balance, first_occurrences, holdout
from hatezoo.errors import HatezooError

BALANCED, IMBALANCED, MULTI_CLASS = TASKS = ("balanced", "imbalanced", "multi-class")

SPLIT_SEED = 42
TEST_SHARE = 0.2
# The paper does not mention it, but the authors' crawler drops shorter posts, and Table II's
# counts come out only with it.
FEWEST_WORDS = 4


@dataclass(frozen=True)
class Dataset:
    """A corpus as the paper uses it."""

    name: str
    corpus: str
    hate: str = "hate"
    max_length: int = 20

    @property
    def tasks(self) -> tuple[str, ...]:
        """A corpus of two classes has no multi-class task."""
        return TASKS if len(CORPORA[self.corpus].classes) > 2 else (BALANCED, IMBALANCED)

    def classes(self, task: str) -> tuple[str, ...]:
        """A binary task is the harmless class against hate, and leaves any others out."""
        info = CORPORA[self.corpus]
        return info.classes if task == MULTI_CLASS else (info.benign, self.hate)


DATASETS = (
    Dataset("DS-1", "davidson"),
    Dataset("DS-2", "founta", hate="hateful"),
    Dataset("DS-3", "fox-news", max_length=65),
    Dataset("DS-4", "kaggle"),
    Dataset("DS-5", "hatexplain"),
)
SAMPLE = Dataset("sample", "sample")


@dataclass(frozen=True)
class Split:
    """A task's posts. `train` and `test` are row numbers of the corpus."""

    train: Rows
    test: Rows
    labels: dict[int, int]
    """Each row's index among the task's classes."""
    cleaned: dict[int, str]
    counts: dict[str, int]
    """How many posts each step left, for Table II."""


def split_corpus(corpus: Corpus, dataset: Dataset, task: str) -> Split:
    """Drop other classes, short posts and repeats; balance if the task says so; split 80:20.

    The authors' cleaning decides, whatever the model's, so all settings meet the same posts.
    """
    classes, clean = dataset.classes(task), cleaning_pipeline()
    labels = {at: classes.index(name) for at, name in enumerate(corpus.labels) if name in classes}
    cleaned = {row: clean(corpus.texts[row]) for row in labels}
    rows = np.array([row for row in labels if len(cleaned[row].split()) >= FEWEST_WORDS], np.intp)
    rows = rows[first_occurrences(cleaned[row] for row in rows)]

    raw, kept = Counter(corpus.labels), Counter(corpus.labels[row] for row in rows)
    scarcest = min(classes, key=kept.__getitem__)
    if kept[scarcest] < 5:
        raise HatezooError(
            f"{corpus.name} has {kept[scarcest]} {scarcest!r} posts after cleaning, too few to "
            "split. Supply the whole corpus."
        )
    if task == BALANCED:
        rows = rows[balance([labels[row] for row in rows], SPLIT_SEED)]
    train, test = holdout(len(rows), TEST_SHARE, SPLIT_SEED)

    counts = {"posts": len(rows), "train_posts": len(train), "test_posts": len(test)}
    if task != MULTI_CLASS:
        benign, hate = classes
        counts.update(raw_hate=raw[hate], raw_benign=raw[benign])
        counts.update(cleaned_hate=kept[hate], cleaned_benign=kept[benign])
    return Split(rows[train], rows[test], labels, cleaned, counts)
