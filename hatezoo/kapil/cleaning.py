"""Kapil et al.'s text cleaning (section 3.2)."""

from collections.abc import Mapping

from hatezoo.preprocessing import Pipeline, steps


def cleaning_pipeline(spellings: Mapping[str, str] | None = None) -> Pipeline:
    """Reduce a post to lower-case words joined by single spaces.

    `spellings` adds to the dictionary of misspellings and slang, and overrides it. The paper does
    not say what becomes of links, mentions, `RT` and elongations: we drop or shorten them.
    """
    return Pipeline(
        [
            steps.fix_mojibake,
            steps.unescape_html,
            steps.drop_urls,
            steps.drop_retweet_marks,
            steps.drop_mentions,
            steps.drop_placeholders,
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
