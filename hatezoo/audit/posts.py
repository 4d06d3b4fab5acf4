"""The labelled posts that an audit tests on, and bounded samples of them."""

import hashlib
import html
import json
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from hatezoo.audit.subject import hate_among
from hatezoo.data.corpora import CORPORA, load_corpus
from hatezoo.errors import HatezooError
from hatezoo.zoo.inputs import as_posts, encode_labels, find_benign

OWN = "your posts"

_TEST_SPLITS = {"test", "fb", "sm"}
_ONE_IN = 5
_MARKUP = re.compile(r"https?://\S+|@\w+|<\w+>|\brt\b")
_NOT_A_LETTER = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Posts:
    """Posts, and which of them are hateful.

    Attributes:
        splits: The official splits that they are from. Empty if the corpus has none.
        hate_labels: The labels that count as hate.
        digest: Identifies the whole corpus or file, as a model's record of training does.
    """

    name: str
    texts: list[str] = field(repr=False)
    is_hate: np.ndarray = field(repr=False)
    splits: tuple[str, ...] = ()
    hate_labels: tuple[str, ...] = ("hate",)
    digest: str | None = None

    def take(self, rows: Iterable[int]) -> Self:
        """These rows alone."""
        kept = list(rows)
        return replace(self, texts=[self.texts[row] for row in kept], is_hate=self.is_hate[kept])

    def sample(self, most: int) -> Self:
        """Up to `most` posts, at the corpus's own rate of hate."""
        return self.take(shuffled(len(self.texts))[:most])

    def sample_evenly(self, most: int) -> Self:
        """Up to half of `most` from each side, for the metrics that ignore the rate of hate."""
        order = shuffled(len(self.texts))
        hateful, others = order[self.is_hate[order]], order[~self.is_hate[order]]
        return self.take([*hateful[: most // 2], *others[: most // 2]])


def shuffled(size: int) -> np.ndarray:
    """Row numbers in an order that is the same for every model and every NumPy release."""
    return np.random.RandomState(0).permutation(size)


def repeat_key(text: str) -> str:
    """What is left of a post without its links, mentions, case, spacing and punctuation."""
    return _NOT_A_LETTER.sub("", _MARKUP.sub("", html.unescape(text).casefold()))


def split_corpus(name: str) -> tuple[Posts, Posts]:
    """A corpus's training and test posts: the official ones, or else four fifths and a fifth."""
    corpus, info = load_corpus(name), CORPORA[name]
    hate = hate_among(info.classes, info.benign)
    is_hate = np.isin(corpus.labels, hate)
    whole = Posts(name, corpus.texts, is_hate, (), tuple(hate), _digest(corpus.texts))
    official = np.array(corpus.splits or [], dtype=str)
    if tested := sorted(_TEST_SPLITS.intersection(corpus.splits or ())):
        train = replace(whole.take(np.flatnonzero(official == "train")), splits=("train",))
        test = replace(whole.take(np.flatnonzero(np.isin(official, tested))), splits=tuple(tested))
        return train, test
    # By content, so that repeats fall on one side, even those that two corpora share.
    fifths = np.array([zlib.crc32(repeat_key(text).encode()) for text in corpus.texts]) % _ONE_IN
    return whole.take(np.flatnonzero(fifths != 0)), whole.take(np.flatnonzero(fifths == 0))


def own_posts(texts: Any, labels: Any) -> Posts:
    """A user's posts. Labels are read as a model's classes are."""
    posts = as_posts(texts)
    if not posts:
        raise HatezooError("There are no posts to audit on. Supply labelled posts.")
    try:
        classes, targets = encode_labels(labels, len(posts))
    except HatezooError as error:
        raise HatezooError(str(error).replace("Training needs", "An audit needs")) from error
    hate = hate_among(classes, classes[find_benign(classes, targets)])
    is_hate = np.isin(targets, [classes.index(label) for label in hate])
    return Posts(OWN, posts, is_hate, (), tuple(map(str, hate)), _digest(posts))


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()
