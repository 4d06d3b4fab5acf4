"""Model-written, model-labelled comments: harmless ones that look bad, and the reverse.

Corpora reward swear words, and templates teach only templates. These are natural comments in
contrasting groups, which share their words or their setting but not their labels.
"""

import zlib
from importlib.resources import files
from typing import Literal

from preset.examples import VALIDATION_SHARE, Example
from preset.labels import HARMLESS, HATE, NEITHER, OFFENSIVE

SplitName = Literal["train", "validation", "test"]

_CODES = {
    "h": "identity_attack",
    "i": "insult",
    "p": "profanity",
    "s": "sexually_explicit",
    "t": "threat",
}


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
