"""The labelled posts, split into training and validation: the corpora's, and our own.

Ours are model-written and model-labelled: harmless ones that look bad, and the reverse.

Corpora reward swear words, and templates teach only templates. These are natural comments in
contrasting groups, which share their words or their setting but not their labels.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Literal

import numpy as np

from hatezoo.data import load_corpus
from hatezoo.data.corpora import CORPORA, audit_only_texts
from hatezoo.data.splits import near_key
from preset.labels import (
    ATTRIBUTES,
    CLASSES,
    HARMLESS,
    HATE,
    LABEL_MAPS,
    NEITHER,
    OFFENSIVE,
    Allowed,
    Values,
    implied_attributes,
)

MODEL_WRITTEN = "model-written"
"""The source of a post that no corpus has."""

VALIDATION_SHARE = 0.08
"""Of a corpus that has no validation split of its own."""

# What corpora put in place of links, names and line breaks.
_PLACEHOLDER = re.compile(r"\bURL\b(?!])|\[(?:URL|USER|user|subreddit|linebreak|RELIGION)]")

SplitName = Literal["train", "validation", "test"]

_CODES = {
    "h": "identity_attack",
    "i": "insult",
    "p": "profanity",
    "s": "sexually_explicit",
    "t": "threat",
}


@dataclass(frozen=True)
class Example:
    """A post, the classes that it may belong to, and those of its attributes that are known."""

    text: str
    allowed: Allowed
    attributes: Values = field(default_factory=dict, hash=False)
    source: str = MODEL_WRITTEN


def label_matrix(examples: Sequence[Example]) -> np.ndarray:
    """A row for each example: 1 for each allowed class, then its attributes, NaN if unknown."""
    rows = []
    for example in examples:
        known = {**implied_attributes(example.allowed), **example.attributes}
        rows.append([*example.allowed, *(known.get(name, np.nan) for name in ATTRIBUTES)])
    return np.array(rows, np.float32).reshape(-1, len(CLASSES) + len(ATTRIBUTES))


def load_examples(corpora: Iterable[str], seed: int) -> tuple[list[Example], list[Example]]:
    """Training and validation posts. None repeats another, a test post or a post of the audit."""
    parts: dict[str, list[Example]] = {"test": [], "validation": [], "train": []}
    for name in corpora:
        for part, example in _split(name, seed):
            parts[part].append(example)
    seen = {(near_key(text), "") for text in audit_only_texts()}
    _, validation, train = (list(_unseen(examples, seen)) for examples in parts.values())
    return train, validation


def _split(name: str, seed: int) -> Iterator[tuple[str, Example]]:
    assert not CORPORA[name].audit_only
    corpus = load_corpus(name)
    splits = corpus.splits or ["train"] * len(corpus.texts)
    share = 0 if set(splits) - {"train", "test"} else VALIDATION_SHARE
    draws = np.random.RandomState(seed).random_sample(len(splits))
    for row, (text, split) in enumerate(zip(corpus.texts, splits, strict=True)):
        is_training = split == "train" and draws[row] >= share
        part = "test" if split == "test" else "train" if is_training else "validation"
        own = {key: values[row] for key, values in corpus.annotations.items()}
        known = {key: value for key, value in own.items() if value is not None}
        labels = LABEL_MAPS[name](corpus.labels[row], known)
        yield part, Example(_PLACEHOLDER.sub(" ", text), *labels, source=name)


def _unseen(examples: Iterable[Example], seen: set[tuple[str, str]]) -> Iterator[Example]:
    """Posts with the same words are repeats, unless each has emoji and those differ."""
    for example in examples:
        words = near_key(example.text)
        symbols = () if example.text.isascii() else example.text
        emoji = "".join(one for one in symbols if unicodedata.category(one) == "So")
        if words and (words, "") not in seen and (words, emoji) not in seen:
            seen.add((words, emoji))
            yield example


def load_comments(split: SplitName) -> list[Example]:
    """One split of `comments.tsv`. The test split was written apart; choose nothing by it."""
    lines = files("preset").joinpath("comments.tsv").read_text("utf-8").splitlines()
    _header, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [
        _example(text, codes.strip("-"))
        for part, group, codes, text in rows
        if split == (part if part == "test" else _train_or_validation(group))
    ]


def _train_or_validation(group: str) -> SplitName:
    return "validation" if zlib.crc32(group.encode()) / 2**32 < VALIDATION_SHARE else "train"


def _example(text: str, codes: str) -> Example:
    attributes = {**HARMLESS, **{_CODES[code]: 1 for code in codes}}
    if codes == "p":  # Friendly swearing is no abuse, but Jigsaw's raters often call it toxic.
        del attributes["toxicity"]
    if not codes.strip("p"):
        return Example(text, NEITHER, attributes)
    del attributes["severe_toxicity"]
    if "i" not in codes:  # A threat or a slight on a group may well insult too.
        del attributes["insult"]
    return Example(text, HATE if "h" in codes else OFFENSIVE, attributes | {"toxicity": 1})
