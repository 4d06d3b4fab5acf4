"""Steps that hold a word list: contractions, spellings, stop words and emoticons."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hatezoo.errors import HatezooError

_LISTS = tomllib.loads(Path(__file__).with_name("english.toml").read_text(encoding="utf-8"))


def _by_form(table: str) -> dict[str, str]:
    return {form: meaning for meaning, forms in _LISTS[table].items() for form in forms.split()}


STOP_WORDS = tuple(_LISTS["stop_words"].split())
CONTRACTIONS, SPELLINGS = _by_form("contractions"), _by_form("spellings")
EMOTICONS, EMOJI = _by_form("emoticons"), _by_form("emoji")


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
        self.contractions = _lowercase_keys(_checked_table(self.contractions, "contractions"))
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
        self.spellings = _lowercase_keys(_checked_table(self.spellings, "spellings"))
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
class ReplaceCharacters:
    """Replace each key of `characters` with its value, inside words too. Longer keys go first."""

    characters: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.characters = _checked_table(self.characters, "characters")
        self._longest_first = sorted(self.characters.items(), key=lambda pair: -len(pair[0]))

    def __call__(self, text: str) -> str:
        for typed, meant in self._longest_first:
            text = text.replace(typed, meant)
        return text


@dataclass
class DropStopWords:
    """Drop `words`, by default NLTK's English stop words. Run this after `drop_punctuation`."""

    words: Iterable[str] = field(default=STOP_WORDS, repr=False)

    def __post_init__(self) -> None:
        self.words = _checked_list(self.words, "stop words")
        self._lowercase_words = frozenset(word.lower() for word in self.words)

    def __call__(self, text: str) -> str:
        return " ".join(word for word in text.split() if word.lower() not in self._lowercase_words)


def _lowercase_keys(table: Mapping[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in table.items()}


@dataclass
class NameEmotions:
    """Replace emoticons and emoji with `happy`, `sad`, `disgust` or `anger`.

    `emotions` maps each to its word, and any other is left alone. Run this after `drop_urls`,
    and before `lowercase` and `drop_punctuation`.
    """

    emotions: Mapping[str, str] = field(default_factory=lambda: EMOTICONS | EMOJI, repr=False)

    def __post_init__(self) -> None:
        self.emotions = _checked_table(self.emotions, "emotions")
        emoji = {key for key in self.emotions if len(key) == 1 and not key.isascii()}
        self._emoji_words = {ord(key): f" {self.emotions[key]} " for key in emoji}
        self._emoticon = _any_emoticon(self.emotions.keys() - emoji)

    def __call__(self, text: str) -> str:
        text = self._emoticon.sub(lambda found: f" {self.emotions[found[1]]} ", text)
        return text if text.isascii() else text.translate(self._emoji_words)


@dataclass
class DropEmoticons:
    """Drop emoticons, so that `:D` and `:-P` leave no letter behind."""

    emoticons: Iterable[str] = field(default_factory=lambda: list(EMOTICONS), repr=False)

    def __post_init__(self) -> None:
        self.emoticons = _checked_list(self.emoticons, "emoticons")
        self._emoticon = _any_emoticon(self.emoticons)

    def __call__(self, text: str) -> str:
        return self._emoticon.sub(" ", text)


def _any_emoticon(emoticons: Iterable[str]) -> re.Pattern[str]:
    """Match an emoticon (group 1) and repeats of its last character, unless it runs into a word."""
    patterns = []
    for emoticon in sorted(emoticons, key=lambda emoticon: (-len(emoticon), emoticon)):
        # Looking behind after the first character lets `re` skip ahead to possible starts.
        not_in_word = r"(?<!\w.)" if emoticon[0].isalnum() else ""
        patterns.append(re.escape(emoticon[0]) + not_in_word + re.escape(emoticon[1:]))
    # Unbounded repeats would make a long run of "^" quadratic.
    return re.compile(rf"({'|'.join(patterns) or '(?!)'})(?<=(.))\2{{0,10}}(?![^\W_])")


def _checked_list(entries: Iterable[str], name: str) -> list[str]:
    """`entries` sorted and without repeats, if they are all non-empty strings."""
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        raise HatezooError(f"The {name} must be a list of strings, not {type(entries).__name__}.")
    entries = list(entries)
    for entry in entries:
        if not (isinstance(entry, str) and entry):
            raise HatezooError(f"The {name} must be non-empty strings. Remove {entry!r}.")
    return sorted(set(entries))


def _checked_table(table: Mapping[str, str], name: str) -> dict[str, str]:
    """A copy of `table`, if it maps non-empty strings to strings."""
    if not isinstance(table, Mapping):
        raise HatezooError(f"The {name} must be a dict of strings, not {type(table).__name__}.")
    for key, value in table.items():
        if not (isinstance(key, str) and key and isinstance(value, str)):
            raise HatezooError(
                f"The {name} must map non-empty strings to strings. Remove {key!r}: {value!r}."
            )
    return dict(table)
