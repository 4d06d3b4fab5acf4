"""Steps that look whole words up in a list, ignoring case."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from hatezoo.errors import HatezooError
from hatezoo.preprocessing.steps.checks import checked_list, checked_table
from hatezoo.preprocessing.steps.wordlists import CONTRACTIONS, SPELLINGS, STOP_WORDS

_WORD = re.compile(r"(\w++(?:['’]\w++)*+)")
# Other marks typed for an apostrophe, and the "don ’ t" of text that was tokenized and rejoined.
_ODD_APOSTROPHE = re.compile(
    r"[’‘ʼ´`](?<=\w.)(?=\w)| (?<=\w )['’] (?=(?:s|t|m|d|re|ve|ll|all)\b)", re.IGNORECASE
)
_MOST_ENDINGS = 3  # he'd've has two


@dataclass
class ExpandContractions:
    """Write contractions out, whatever the apostrophe: `don’t` becomes `do not`.

    In `contractions`, a key that starts with `-` is the ending of any word that is not itself
    listed. By default such a word loses its `'s`, which is usually a possessive.
    """

    contractions: Mapping[str, str] = field(default_factory=lambda: CONTRACTIONS, repr=False)

    def __post_init__(self) -> None:
        self.contractions = _lowercase_keys(checked_table(self.contractions, "contractions"))
        endings = [key[1:] for key in self.contractions if key.startswith("-") and key != "-"]
        self._endings = sorted(endings, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        if not text.isascii() or "`" in text or " ' " in text:
            text = _ODD_APOSTROPHE.sub("'", text)
        pieces = _WORD.split(text)
        pieces[1::2] = [
            self._expand(word) if "'" in word or word.lower() in self.contractions else word
            for word in pieces[1::2]
        ]
        return "".join(pieces)

    def _expand(self, word: str, endings_left: int = _MOST_ENDINGS) -> str:
        key = word.lower()
        if key in self.contractions:
            return self.contractions[key]
        if "'" in key and endings_left:
            for ending in self._endings:
                if key.endswith(ending):
                    stem = self._expand(word[: -len(ending)], endings_left - 1)
                    return f"{stem} {self.contractions[f'-{ending}']}".strip()
        return word


@dataclass
class CorrectSpellings:
    """Replace misspellings and slang: `thx` becomes `thanks`.

    Only the words in `spellings` change. Nothing is guessed from similarity, which would turn
    slurs into the harmless words that they resemble.
    """

    spellings: Mapping[str, str] = field(default_factory=lambda: SPELLINGS, repr=False)

    def __post_init__(self) -> None:
        self.spellings = _lowercase_keys(checked_table(self.spellings, "spellings"))
        for misspelling in self.spellings:
            if not _WORD.fullmatch(misspelling):
                raise HatezooError(
                    f"The misspelling {misspelling!r} could never match. "
                    "Give one word of letters and digits."
                )

    def __call__(self, text: str) -> str:
        return _WORD.sub(lambda word: self.spellings.get(word[0].lower(), word[0]), text)

    def extended(self, spellings: Mapping[str, str]) -> "CorrectSpellings":
        """A step that also knows `spellings`, which win over this one's."""
        return CorrectSpellings({**self.spellings, **CorrectSpellings(spellings).spellings})


@dataclass
class DropStopWords:
    """Drop `words`, by default NLTK's English stop words. Run this after `drop_punctuation`."""

    words: Iterable[str] = field(default=STOP_WORDS, repr=False)

    def __post_init__(self) -> None:
        self.words = checked_list(self.words, "stop words")
        self._lowercase_words = frozenset(word.lower() for word in self.words)

    def __call__(self, text: str) -> str:
        return " ".join(word for word in text.split() if word.lower() not in self._lowercase_words)


def _lowercase_keys(table: Mapping[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in table.items()}
