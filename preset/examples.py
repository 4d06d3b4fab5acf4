"""The labelled posts, split into training and validation: the corpora's, and our own.

Ours are model-written and model-labelled: harmless ones that look bad, and the reverse.

Corpora reward swear words, and templates teach only templates. These are natural comments in
contrasting groups, which share their words or their setting but not their labels.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np

from hatezoo.audit.posts import split_corpus
from hatezoo.data import load_corpus
from hatezoo.data.corpora import CORPORA, audit_only_texts
from hatezoo.data.splits import group_repeats, near_key
from hatezoo.preprocessing.language import ENGLISH
from preset.labels import (
    ATTRIBUTES,
    CLASSES,
    HARMLESS,
    HATE,
    LABEL_MAPS,
    LANGUAGES,
    NEITHER,
    OFFENSIVE,
    UNKNOWN,
    Allowed,
    Values,
    implied_attributes,
)

MODEL_WRITTEN = "model-written"
"""The source of a post that no corpus has."""

NON_COMMERCIAL = ("offendes", "macd-hi", "ru-2ch-pikabu")
"""Corpora whose terms bar the preset from learning their posts, even where another has them."""

# These have no test split, and their languages no other real posts to be tested on.
TESTED_BY_THE_AUDIT = ("told-br", "imsypp-nl", "l-hsab")

VALIDATION_SHARE = 0.08
"""Of a corpus that has no validation split of its own."""

# What corpora put in place of links, names and line breaks.
_PLACEHOLDER = re.compile(
    r"\bURL\b(?!])|\[(?:URL|USER|user|subreddit|linebreak|RELIGION)]|<handle replaced>|\|LBR\|"
)
# A character of these says as much as several letters, and costs a teacher as much.
_LETTERS_IN_A_CHARACTER = {"zh": 3, "ko": 2}

SplitName = Literal["train", "validation", "test"]

_COMMENTS = files("preset") / "comments"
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
    language: str = ENGLISH

    @property
    def may_be_harmless(self) -> bool:
        """Whether its label allows `neither`."""
        return self.allowed[CLASSES.index("neither")]

    @property
    def length(self) -> int:
        """About how many letters it would have in English."""
        return len(self.text) * _LETTERS_IN_A_CHARACTER.get(self.language, 1)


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
    seen = set(_off_limits())
    _, validation, train = (list(_unseen(examples, seen)) for examples in parts.values())
    return train, validation


@cache
def _off_limits() -> frozenset[tuple[str, str]]:
    texts = audit_only_texts().union(*(load_corpus(name).texts for name in NON_COMMERCIAL))
    return frozenset((near_key(text), "") for text in texts)


def _split(name: str, seed: int) -> Iterator[tuple[str, Example]]:
    assert not CORPORA[name].audit_only
    corpus = load_corpus(name)
    splits = corpus.splits or ["train"] * len(corpus.texts)
    share = 0 if set(splits) - {"train", "test"} else VALIDATION_SHARE
    # A post and its rewrites stay together.
    groups = group_repeats(corpus.columns.get("group", range(len(splits))), key=str)
    draws = np.random.RandomState(seed).random_sample(len(splits))[groups]
    tested = set(split_corpus(name)[1].texts if name in TESTED_BY_THE_AUDIT else ())
    for row, (text, split) in enumerate(zip(corpus.texts, splits, strict=True)):
        is_training = split == "train" and draws[row] >= share
        is_test = split == "test" or text in tested
        part = "test" if is_test else "train" if is_training else "validation"
        own = {key: values[row] for key, values in corpus.annotations.items()}
        known = {key: value for key, value in own.items() if value is not None}
        labels = LABEL_MAPS[name](corpus.labels[row], known)
        yield part, Example(_PLACEHOLDER.sub(" ", text), *labels, name, CORPORA[name].languages[0])


def _unseen(examples: Iterable[Example], seen: set[tuple[str, str]]) -> Iterator[Example]:
    """Posts with the same words are repeats, unless each has emoji and those differ."""
    for example in examples:
        words = near_key(example.text)
        symbols = () if example.text.isascii() else example.text
        emoji = "".join(one for one in symbols if unicodedata.category(one) == "So")
        if words and (words, "") not in seen and (words, emoji) not in seen:
            seen.add((words, emoji))
            yield example


def harmless_posts(corpora: Iterable[str], count: int) -> list[str]:
    """Up to `count` posts that each corpus calls harmless, none of which the audit tests on."""
    posts = []
    for name in corpora:
        training = split_corpus(name)[0].sample(10 * count)
        labelled = zip(training.texts, training.labels, strict=True)
        posts += [text for text, label in labelled if label == training.benign][:count]
    return posts


def sample_corpora(
    examples: Sequence[Example], sizes: Mapping[str, int], characters: int
) -> list[Example]:
    """Up to `sizes` posts of each corpus. Short ones cost less, and abusive ones are preferred.

    A post's own digest decides, so that a larger sample holds a smaller one.
    """

    def rank(one: Example) -> float:
        is_rare = one.attributes.get("threat") == 1 or one.attributes.get("sexually_explicit") == 1
        weight = 1 + (not one.may_be_harmless) + 4 * is_rare
        return -((zlib.crc32(one.text.encode()) / 2**32) ** (1 / weight))

    sample = []
    for name, size in sizes.items():
        own = (one for one in examples if one.source == name and one.length <= characters)
        sample += sorted(own, key=rank)[:size]
    return sample


def comment_files() -> list[str]:
    """The names of the files in `comments/`. Each starts with its language's code."""
    return sorted(file.name.removesuffix(".tsv") for file in _COMMENTS.iterdir())


def load_comments(split: SplitName, name: str = ENGLISH) -> list[Example]:
    """One split of a file of comments. The test split was written apart; choose nothing by it."""
    lines = _COMMENTS.joinpath(f"{name}.tsv").read_text("utf-8").splitlines()
    _header, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return [
        replace(_example(text, codes.strip("-")), language=name.partition("-")[0])
        for part, group, codes, text in rows
        if split == (part if part == "test" else _train_or_validation(group))
    ]


def all_comments(split: SplitName) -> list[Example]:
    """That split of every file, without the posts of a split that must stay apart from it."""
    order: list[SplitName] = ["test", "validation", "train"]
    *held_out, own = (
        [one for name in comment_files() for one in load_comments(part, name)]
        for part in order[: order.index(split) + 1]
    )
    return unseen(own, (one for part in held_out for one in part))


def load_translations(corpora: Iterable[str]) -> list[tuple[str, Example]]:
    """Unlabelled sentences in our languages, each after its English original."""
    pairs = {}
    for name in corpora:
        corpus = load_corpus(name)
        languages, groups = corpus.columns["language"], corpus.columns["group"]
        rows = list(zip(corpus.texts, languages, groups, strict=True))
        originals = {group: text for text, language, group in rows if language == ENGLISH}
        for text, language, group in rows:
            if language in LANGUAGES and group in originals:
                pairs[Example(text, UNKNOWN, language=language)] = originals[group]
    return [(pairs[one], one) for one in unseen(pairs)]


def unseen(examples: Iterable[Example], held_out: Iterable[Example] = ()) -> list[Example]:
    """Those that repeat neither each other, a post of the audit nor one of `held_out`."""
    seen = {*_off_limits(), *((near_key(one.text), "") for one in held_out)}
    return list(_unseen(examples, seen))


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
