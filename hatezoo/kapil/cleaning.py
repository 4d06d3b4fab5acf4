"""Kapil et al.'s text cleaning (section 3.2)."""

import re
from collections.abc import Mapping

from hatezoo.errors import HatezooError
from hatezoo.files import read_text, user_path
from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.pipeline import FIRST_STEPS


def cleaning_pipeline(spellings: Mapping[str, str] | None = None) -> Pipeline:
    """Reduce a post to lower-case words joined by single spaces.

    `spellings` adds to the dictionary of misspellings and slang, and overrides it. The paper does
    not say what becomes of links, mentions, `RT` and elongations: we drop or shorten them.
    """
    return Pipeline(
        [
            *FIRST_STEPS,
            steps.split_hashtags,
            steps.NameEmotions(),
            steps.ExpandContractions(),
            steps.drop_punctuation,
            steps.drop_symbols,
            steps.CorrectSpellings().extended({} if spellings is None else spellings),
            steps.lowercase,
            steps.squeeze_elongations,
            steps.collapse_whitespace,
        ]
    )


def read_spellings(path: str | None) -> dict[str, str]:
    """A user's dictionary: on each line a word, then a comma or a tab, then its correction."""
    if path is None:
        return {}
    spellings = {}
    for number, line in enumerate(read_text(user_path(path)).splitlines(), start=1):
        if not line.strip():
            continue
        fields = [field.strip() for field in re.split("[,\t]", line.strip())]
        if len(fields) != 2 or not all(fields):
            raise HatezooError(
                f"{path}, line {number}: expected a word and its correction. "
                "Write it as: brb,be right back"
            )
        spellings[fields[0]] = fields[1]
    return spellings
