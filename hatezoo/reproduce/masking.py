"""Keeping slurs and profanity out of the word lists that are committed."""

from collections.abc import Collection

from hatezoo.data.lexicons import load_hate_lexicon
from hatezoo.errors import UnavailableError

NO_LIST = "Not run: the Surge list of words to mask could not be downloaded."


def offensive_words() -> list[str]:
    """The words to mask, or none if their list cannot be had."""
    try:
        return sorted(load_hate_lexicon("surge").entries)
    except UnavailableError:
        return []


def masked(word: str, offensive: Collection[str]) -> str:
    """An offensive word, or its plural, with stars for all but its outer letters."""
    if not any(word.removesuffix(ending) in offensive for ending in ("", "s", "es")):
        return word
    kept = word[-1] if len(word) > 3 else ""
    return word[0].ljust(len(word) - len(kept), "*") + kept


def word_list(words: str) -> str:
    """Words with spaces between them, some of them masked, as Markdown."""
    return words.replace(" ", ", ").replace("*", r"\*")
