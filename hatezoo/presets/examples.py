"""The posts that the preset learns from, and what each one's label says about it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hatezoo.bicaps.tuned.featurizer import MARKUP
from hatezoo.data import load_corpus

CLASSES = ["hate", "neither", "offensive"]

Allowed = tuple[bool, bool, bool]
"""Which of `CLASSES` a post may belong to."""

HATE, NEITHER, OFFENSIVE = (True, False, False), (False, True, False), (False, False, True)
NOT_HATE, UNKNOWN = (False, True, True), (True, True, True)

_THREE_CLASSES = {"hate": HATE, "offensive": OFFENSIVE, "neither": NEITHER, "normal": NEITHER}
_TWO_CLASSES = {"hate": HATE, "normal": NOT_HATE}
CORPORA = {
    "davidson": _THREE_CLASSES,
    "hatexplain": _THREE_CLASSES,
    "fox-news": _TWO_CLASSES,
    "dynahate": _TWO_CLASSES,
    "measuring-hate-speech": _TWO_CLASSES,
}
THREE_CLASS_CORPORA = [name for name, labels in CORPORA.items() if labels is _THREE_CLASSES]
WRITTEN = "written"
"""The source of a post that no corpus has."""

VALIDATION_SHARES = {"davidson": 0.06, "fox-news": 0.2}  # These two have no official splits.
_LINK = re.compile(r"\bURL\b")
_NOT_A_LETTER = re.compile(r"[^a-z]+")


@dataclass(frozen=True)
class Example:
    """A post, the classes that it may belong to, and where it comes from."""

    text: str
    allowed: Allowed
    source: str = WRITTEN


def load_examples(corpora: Iterable[str], seed: int) -> tuple[list[Example], list[Example]]:
    """Training and validation posts. None repeats another, or a post of any test split."""
    parts: dict[str, list[Example]] = {"test": [], "validation": [], "train": []}
    for name in corpora:
        for part, example in _split(name, seed):
            parts[part].append(example)
    seen: set[str] = set()
    _, validation, train = (list(_unseen(examples, seen)) for examples in parts.values())
    return train, validation


def _split(name: str, seed: int) -> Iterator[tuple[str, Example]]:
    corpus = load_corpus(name)
    draws = np.random.RandomState(seed).random_sample(len(corpus.texts))
    splits = corpus.splits or ["val" if x < VALIDATION_SHARES[name] else "train" for x in draws]
    for text, label, split in zip(corpus.texts, corpus.labels, splits, strict=True):
        part = split if split in ("train", "test") else "validation"
        yield part, Example(_LINK.sub(" ", text), CORPORA[name][label], name)


def _unseen(examples: Iterable[Example], seen: set[str]) -> Iterator[Example]:
    """Posts that differ only in markup, case, spacing or punctuation are repeats."""
    for example in examples:
        key = _NOT_A_LETTER.sub("", MARKUP(example.text).lower())
        if key and key not in seen:
            seen.add(key)
            yield example
