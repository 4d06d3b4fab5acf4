"""What a word is, in any script. Cleaning, TF-IDF, duplicates, windows and explanations agree.

A word is a run of letters and digits with their combining marks, such as Hindi's vowel signs. In a
script that is written without spaces, each character with its marks counts as a word.
"""

import regex

_SCRIPTS_WITHOUT_SPACES = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")

_UNSPACED = "[ー" + "".join(rf"\p{{{script}}}" for script in _SCRIPTS_WITHOUT_SPACES) + "]"
_CHARACTER = rf"{_UNSPACED}\p{{M}}*+"
_WORD = rf"{_CHARACTER}|[\p{{L}}\p{{N}}][[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]*+"

WORD = regex.compile(_WORD, regex.V1)
WORD_OR_EMOJI = regex.compile(rf"{_WORD}|\p{{So}}", regex.V1)
TOKEN = regex.compile(rf"{_CHARACTER}|[\S--{_UNSPACED}]++", regex.V1)
"""A word with any punctuation that touches it: what `str.split` gives, for every script."""

_SPACE_BETWEEN_CHARACTERS = regex.compile(rf"({_CHARACTER}) (?={_UNSPACED})")
# Marks that no script owns are accents, optional vowels, or styles of emoji.
_NOT_SPELLING = regex.compile(r"[^\p{L}\p{N}[\p{M}--\p{Script=Inherited}]]+", regex.V1)


def separate(text: str) -> str:
    """Put spaces around the characters of scripts that have none, so that `str.split` works."""
    return text if text.isascii() else " ".join(TOKEN.findall(text))


def rejoin(text: str) -> str:
    """Take out the spaces that `separate` put between such characters."""
    return _SPACE_BETWEEN_CHARACTERS.sub(r"\1", text)


def letters(text: str) -> str:
    """The letters and digits of `text`, with the marks that tell words apart."""
    return _NOT_SPELLING.sub("", text)
