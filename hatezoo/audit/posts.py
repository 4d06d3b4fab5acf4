"""The labelled posts that an audit tests on, and sampling from them."""

import hashlib
import json
import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from hatezoo.audit.model import hate_classes_of
from hatezoo.data.corpora import CORPORA, load_corpus
from hatezoo.data.labels import class_index, sounds_benign
from hatezoo.data.posts import as_posts, encode_labels, find_benign
from hatezoo.data.splits import letters_key
from hatezoo.errors import HatezooError, HatezooWarning, unknown_choice

USER_POSTS = "your posts"

_TEST_SPLITS = {"test", "fb", "sm"}
_BUCKETS = 5


@dataclass(frozen=True)
class LabelledSet:
    """Posts, and which of them are hateful.

    Attributes:
        splits: The official splits that they are from. Empty if the corpus has none.
        hate_labels: The labels that count as hate.
        digest: The SHA-256 of the whole corpus or file, to compare with a model's provenance.
        is_harmful: A mask of the posts that are hateful or otherwise harmful, such as offensive.
    """

    name: str
    texts: list[str] = field(repr=False)
    is_hate: np.ndarray = field(repr=False)
    splits: tuple[str, ...] = ()
    hate_labels: tuple[str, ...] = ("hate",)
    digest: str | None = None
    is_harmful: np.ndarray | None = field(default=None, repr=False)

    def take(self, rows: Iterable[int]) -> Self:
        """The subset with these row indices."""
        kept = list(rows)
        texts = [self.texts[row] for row in kept]
        is_harmful = None if self.is_harmful is None else self.is_harmful[kept]
        return replace(self, texts=texts, is_hate=self.is_hate[kept], is_harmful=is_harmful)

    def sample(self, limit: int) -> Self:
        """A random sample of up to `limit` posts."""
        return self.take(fixed_permutation(len(self.texts))[:limit])

    def balanced_sample(self, limit: int) -> Self:
        """Up to `limit` posts, half of them hateful, for metrics that ignore the class balance."""
        order = fixed_permutation(len(self.texts))
        hateful, others = order[self.is_hate[order]], order[~self.is_hate[order]]
        return self.take([*hateful[: limit // 2], *others[: limit // 2]])


def fixed_permutation(size: int) -> np.ndarray:
    """A fixed permutation: the same for every model and every NumPy release."""
    return np.random.RandomState(0).permutation(size)


def split_corpus(name: str) -> tuple[LabelledSet, LabelledSet]:
    """A corpus's training and test posts: the official ones, or else an 80/20 split.

    A corpus that is only for the audit is all test posts.
    """
    corpus, info = load_corpus(name), CORPORA[name]
    hate = hate_classes_of(info.classes, info.benign)
    is_hate, is_harmful = np.isin(corpus.labels, hate), np.array(corpus.labels) != info.benign
    whole = LabelledSet(
        name, corpus.texts, is_hate, (), tuple(hate), _digest(corpus.texts), is_harmful
    )
    if info.audit_only:
        return whole.take([]), whole
    official = np.array(corpus.splits or [], dtype=str)
    if tested := sorted(_TEST_SPLITS.intersection(corpus.splits or ())):
        train = replace(whole.take(np.flatnonzero(official == "train")), splits=("train",))
        test = replace(whole.take(np.flatnonzero(np.isin(official, tested))), splits=tuple(tested))
        return train, test
    # Split by a hash of the text, so that duplicates stay together, even across corpora.
    bucket = np.array([zlib.crc32(letters_key(text).encode()) for text in corpus.texts]) % _BUCKETS
    return whole.take(np.flatnonzero(bucket != 0)), whole.take(np.flatnonzero(bucket == 0))


def user_posts(texts: Any, labels: Any, benign_label: Any = None) -> LabelledSet:
    """A user's own labelled posts. The hate and benign labels are found by name."""
    posts = as_posts(texts)
    if not posts:
        raise HatezooError("There are no posts to audit on. Supply labelled posts.")
    try:
        classes, targets = encode_labels(labels, len(posts))
    except HatezooError as error:
        raise HatezooError(str(error).replace("Training needs", "An audit needs")) from error
    benign = _benign_index(classes, targets, benign_label)
    hate = hate_classes_of(classes, classes[benign])
    is_hate = np.isin(targets, [classes.index(label) for label in hate])
    return LabelledSet(
        USER_POSTS, posts, is_hate, (), tuple(map(str, hate)), _digest(posts), targets != benign
    )


def _benign_index(classes: list[Any], targets: np.ndarray, named: Any) -> int:
    if named is not None:
        if (index := class_index(named, classes)) is None:
            raise unknown_choice("label", named, classes)
        return index
    index = find_benign(classes, targets)
    if not sounds_benign(classes[index]):
        message = (
            f"Taking the most frequent label, {str(classes[index])[:60]!r}, as harmless. "
            "To choose it yourself, use --benign-label, or benign_label in Python."
        )
        warnings.warn(message, HatezooWarning, stacklevel=5)
    return index


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()
