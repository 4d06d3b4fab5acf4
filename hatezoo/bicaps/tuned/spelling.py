"""Normalising disguised spellings: `1d10t`, `i d i o t`, `id*ot`, `idoit`, `youidiot`.

A post's characters are first brought to ASCII without losing what they say. A saved model records
whether it was trained with `Speller` or with `SpellerV2`, so no rule here may change.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

from hatezoo.bicaps.tuned.pieces import WordCache
from hatezoo.preprocessing.steps import LOOK_ALIKES, STOP_WORDS, fold_to_ascii

_NOT_PLAIN = re.compile(r"[^ -~]")
_REPEATED_SYMBOL = re.compile(r"([^\x00-\x7f\w])\1+")
# In a symbol's name, "black" and "white" mean filled and hollow.
_FILLERS = {"black", "white", "heavy", "sign", "symbol", "with", "of", "reversed", "extended"}
_UNKNOWN_LETTER = "\0"
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_LETTER_NAME = re.compile(
    r"(?:LATIN (CAPITAL|SMALL) LETTER|LATIN LETTER SMALL CAPITAL|INDICATOR SYMBOL LETTER)"
    r" ([A-Z])(?: WITH .*)?\Z"
)
_BLANK_NAME = re.compile(r"HANGUL (?:\w+ )?FILLER|BRAILLE PATTERN BLANK|NULL NOTEHEAD")


def reveal_letters(text: str) -> str:
    """Turn boxed, circled and regional letters into plain ones, by their names in Unicode.

    A filler, which is drawn blank but counts as a letter or a symbol, becomes `_`.
    """
    return _NON_ASCII.sub(lambda found: _plain_letter(found[0]), text)


@lru_cache(maxsize=8192)
def _plain_letter(character: str) -> str:
    name = unicodedata.name(character, "")
    if not (letter := _LETTER_NAME.search(name)) or name.startswith(("TAG", "COMBINING")):
        return "_" if _BLANK_NAME.search(name) else character
    return letter[2] if letter[1] == "CAPITAL" and character.isalpha() else letter[2].lower()


def plain_text(text: str) -> str:
    """`plain_word` of each word, with single spaces between them."""
    words = text.split()
    if (joined := " ".join(words)).isascii() and joined.isprintable():
        return joined
    return " ".join([w if w.isascii() and w.isprintable() else plain_word(w) for w in words])


def plain_word(word: str) -> str:
    """Name emoji, undo look-alike letters, accents and styles, and delete what is invisible.

    A letter of another script becomes `*`, and a word that is mostly such letters is dropped.
    """
    if word.isascii() and word.isprintable():
        return word
    word = _NOT_PLAIN.sub(lambda found: _plain(found[0]), _REPEATED_SYMBOL.sub(r"\1", word))
    parts = (part for part in word.split() if 3 * part.count(_UNKNOWN_LETTER) < len(part))
    return " ".join(parts).replace(_UNKNOWN_LETTER, "*")


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category == "So":
        styled = unicodedata.normalize("NFKC", character)
        if len(styled) == 1 and styled.isascii():  # A letter in a circle or a square.
            return styled
        name = unicodedata.name(character, "").lower()
        if name.startswith(("regional", "replacement", "box", "braille")):
            return " "
        return f" {' '.join(word for word in name.split() if word not in _FILLERS)} "
    if category == "Cc":
        return ""
    if category[0] != "L":
        return fold_to_ascii(character)
    base = unicodedata.normalize("NFD", character)[0]
    return LOOK_ALIKES.get(base) or fold_to_ascii(character) or _UNKNOWN_LETTER


LONGEST_TOKEN = 40

_SPACED_LETTERS = re.compile(
    r"(?<![\w'*@$])[A-Za-z0-9@$]([ .\-_/])(?:[A-Za-z0-9@$]\1)+[A-Za-z0-9@$](?![\w*@$]|'\w)"
)
# A part of the above that is much quicker to look for.
_SPACED_HINT = re.compile(r"([ .\-_/])[A-Za-z0-9@$]\1[A-Za-z0-9@$](?![\w*@$])")
_HASHTAG = re.compile(r"#\w+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_TOKEN = re.compile(r"([a-z0-9$@](?:[a-z0-9$@*]|!(?=[a-z]))*)|([^\s_])\2*")
_LETTERS_OR_ONE_MARK = re.compile(r"[a-z]+|[0-9]+|(\S)\1*")
_QUANTITY = re.compile(r"[$@]?\d+(?:st|nd|rd|th|[ap]m|[a-z])?")
_RUN = re.compile(r"([a-z])\1\1+")
_LEET = [str.maketrans("0345789@$!1", "oeastbgasi" + one) for one in "il"]
_LONGEST_WORD = 20
_SHORT_WORD_RANK = 150


class Speller:
    """Splits a post into lower-case tokens, and corrects those that are not words.

    Args:
        known: The words that are left as they are.
        common: The words that a disguise may stand for, the most frequent first.
    """

    version = 1

    def __init__(self, known: Set[str] = frozenset(), common: Sequence[str] = ()) -> None:
        self.common = list(common)
        self.known = known
        self.ranks = {word: rank for rank, word in enumerate(common)}
        self._by_shape, self._by_ends = defaultdict(list), defaultdict(list)
        for word in common:
            self._by_shape[word[0], len(word)].append(word)
            self._by_ends[word[0], word[-1], len(word)].append(word)
        self._cached_tokens = WordCache(self._tokens)
        self._cached_runs = WordCache(self._run_tokens)

    def __call__(self, text: str) -> str:
        if not (text.isascii() and text.isprintable()):
            text = self._plain_text(text)
        if _SPACED_HINT.search(text):
            text = _SPACED_LETTERS.sub(self._join_spaced_letters, text)
        return " ".join(filter(None, self._cached_tokens.map(text.split())))

    def state(self) -> dict[str, Any]:
        """What a saved model records of it, besides the words that it knows."""
        return {"spelling": self.version, "common": self.common}

    def _plain_text(self, text: str) -> str:
        return plain_text(text)

    def _join_spaced_letters(self, spaced: re.Match[str]) -> str:
        word = spaced[0][::2]
        is_word = len(word) > 3 or word.lower() in self.ranks
        return word if is_word and any(map(str.isalpha, word)) else spaced[0]

    def _tokens(self, word: str) -> str:
        if word.isalpha() and len(word) <= LONGEST_TOKEN:  # Most words need none of the rest.
            return self._cached_runs[word.lower()]
        if "#" in word:
            word = _HASHTAG.sub(lambda tag: _CAMEL_HUMP.sub(" ", tag[0]), word)
        runs = _TOKEN.findall(word.lower())
        return " ".join([self._cached_runs[run] if run else mark for run, mark in runs])

    def _run_tokens(self, run: str) -> str:
        """The tokens for a run of letters, digits and the signs that may stand for letters."""
        return " ".join(
            token[start : start + LONGEST_TOKEN]
            for token in self._corrected(run)
            for start in range(0, len(token), LONGEST_TOKEN)
        )

    def _corrected(self, word: str) -> list[str]:
        if word.isalpha():
            return self._respell(word)
        if not _QUANTITY.fullmatch(word) and (readings := self._leetspeak_matches(word)):
            return [min(readings, key=self.ranks.__getitem__)]
        tokens: list[str] = []
        for part in _LETTERS_OR_ONE_MARK.finditer(word):
            tokens += self._respell(part[0]) if part[0].isalpha() else [part[1] or part[0]]
        return tokens

    def _leetspeak_matches(self, word: str) -> list[str]:
        """The common words that fit, if digits and signs are letters and a star is any letter."""
        if not 3 <= len(word) <= _LONGEST_WORD or not any(map(str.isalpha, word)):
            return []
        readings = [word.translate(table) for table in _LEET]
        if "*" not in word:
            return [reading for reading in readings if reading in self.ranks]
        return [
            candidate
            for candidate in self._by_shape.get((readings[0][0], len(word)), ())
            if all(ours in ("*", its) for ours, its in zip(readings[0], candidate, strict=True))
        ]

    def _respell(self, word: str) -> list[str]:
        if word in self.known:
            return [word]
        guesses = [_RUN.sub(r"\1\1", word), _RUN.sub(r"\1", word)] if _RUN.search(word) else [word]
        shorter = guesses[0]
        if shorter not in self.known and 4 <= len(shorter) <= _LONGEST_WORD:
            guesses += self._typo_candidates(shorter)
        if found := [guess for guess in guesses if guess in self.ranks]:
            return [min(found, key=self.ranks.__getitem__)]
        return [shorter] if shorter in self.known else self._split_into_words(shorter)

    def _typo_candidates(self, word: str) -> Iterator[str]:
        """What `word` may be with two neighbours swapped, or with an inner letter left out."""
        for at in range(1, len(word)):
            yield word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :]
        for longer in self._by_ends.get((word[0], word[-1], len(word) + 1), ()):
            at = 1
            while at < len(word) and word[at] == longer[at]:
                at += 1
            if word[at:] == longer[at + 1 :]:
                yield longer

    def _split_into_words(self, letters: str) -> list[str]:
        """The likeliest common words that spell `letters`, or else the letters as they are."""
        best: dict[int, tuple[float, int]] = {0: (0.0, 0)}
        for start in range(len(letters)):
            if start not in best:
                continue
            for end in range(start + 1, min(start + _LONGEST_WORD, len(letters)) + 1):
                rank = self.ranks.get(part := letters[start:end])
                if rank is None or (len(part) < 3 and not _is_short_word(part, rank)):
                    continue
                # By Zipf's law, a word's chance falls with its rank.
                option = best[start][0] + math.log(10 * (rank + 1)), start
                best[end] = min(option, best.get(end, option))
        words, end = [], len(letters)
        while end and end in best:
            words.append(letters[best[end][1] : end])
            end = best[end][1]
        # Nearly anything can be spelt with very short words.
        return words[::-1] if words and len(letters) >= 2.5 * len(words) else [letters]


class NoSpeller(Speller):
    """For languages other than English. It only cuts tokens that are too long to be words."""

    version = 0

    def __call__(self, text: str) -> str:
        return " ".join(re.findall(rf"\S{{1,{LONGEST_TOKEN}}}", text))


def _is_short_word(part: str, rank: int) -> bool:
    return rank < _SHORT_WORD_RANK and (len(part) == 2 or part in "ai")


_REGIONAL_RUN = re.compile("[\U0001f1e6-\U0001f1ff]{2,}")
_SHOUTING = re.compile(r"[A-Z]{3}")
_PLAIN_WORD = re.compile(r"""(["'(])?([a-z]++)(?:(')([st]))?(?:([.,!?:;)"'])\5*+)?""")
_MARKED_WORD = re.compile(
    r"(?<![\w$@*~|`^])[*_~|`^]*+[A-Za-z]++(?:[*_~|`^]++[A-Za-z]*+)++(?![\w$@])"
)
_MARKS = re.compile(r"[*_~|`^]+")
_NAME_OR_CODE = re.compile(
    r"(?<![\w$@*#])(?<![A-Za-z]!)"
    rf"([A-Z][a-z]{{3,{LONGEST_TOKEN - 1}}}|[A-Z]{{1,3}}[1-9]\d{{1,9}}[a-z]?|[A-Z]{{1,2}}\d)"
    r"(?![\w$@*]|![a-z])"
)
_LETTERS_OR_DIGITS = re.compile(r"[a-z]+|\d+")
_DOUBLE = re.compile(r"(.)\1+")
_UNLIKE_A_NAME = re.compile(r"^(.)\1|ii|uu|(.)\2\2")
_SUFFIX = re.compile(r"(?:e?s|ed|ers?|ing?|y|ish|ly|ness|ous)\Z")
# When an elongated word fits two words, each letter more is worth this factor of frequency.
_LOG_WORTH_OF_A_LETTER = 3
_EVERYDAY_RANK = 1000


class SpellerV2(Speller):
    """A `Speller` that also reads boxed letters, `wo**r**d` and `wwoorrdd`.

    A code such as `A55` is not read as a word. A capitalised word that is not in `vocabulary`
    is taken for a name: it is not respelt, and it keeps its capital for `WordPieces` to see.

    Args:
        vocabulary: The words among `known` that the model has a piece for.
    """

    version = 2

    def __init__(
        self,
        known: Set[str] = frozenset(),
        common: Sequence[str] = (),
        vocabulary: Set[str] = frozenset(),
    ) -> None:
        super().__init__(known, common)
        self._vocabulary = vocabulary

    def __call__(self, text: str) -> str:
        if not text.isascii():
            text = self._reveal_letters(_REGIONAL_RUN.sub(self._regional_letters, text))
        if text.isupper() and _SHOUTING.search(text):  # Here capitals do not mark a code.
            text = text.lower()
        return super().__call__(text)

    def _reveal_letters(self, text: str) -> str:
        return reveal_letters(text)

    def _regional_letters(self, run: re.Match[str]) -> str:
        """Regional letters are shown in pairs, as flags. Keep only those that spell words."""
        letters = reveal_letters(run[0])
        is_one_flag = letters == letters[:2] * (len(letters) // 2)
        if len(letters) % 2 or (
            not is_one_flag and self._split_into_words(letters)[0] in self.ranks
        ):
            return letters
        return " "

    def _join_spaced_letters(self, spaced: re.Match[str]) -> str:
        return super()._join_spaced_letters(spaced).lower()

    def _tokens(self, word: str) -> str:
        lower = word.lower()
        plain = _PLAIN_WORD.fullmatch(lower)
        if plain and plain[2] in self._vocabulary:  # Most words need none of the rest.
            return " ".join(filter(None, plain.groups()))
        if _MARKS.search(word):
            word = _MARKED_WORD.sub(self._strip_marks, word)
        if word == lower:
            return super()._tokens(word)
        read = [
            self._name_or_code(part) if at % 2 else Speller._tokens(self, part)
            for at, part in enumerate(_NAME_OR_CODE.split(word))
            if part
        ]
        return " ".join(filter(None, read))

    def _strip_marks(self, marked: re.Match[str]) -> str:
        """Marks among letters may be formatting, may stand for letters, or may divide words."""
        word = marked[0].lower()
        parts, marks = [part for part in _MARKS.split(word) if part], _MARKS.findall(word)
        if len(parts) == 1:
            is_censored = "*" in word and not word.startswith("*")
            return marked[0] if is_censored else _MARKS.sub("", marked[0])
        joined = "".join(parts)
        is_paired = marks[::2] == marks[1::2]
        if "*" in word and not (is_paired and joined in self.ranks):
            if self._leetspeak_matches(word.lstrip("*")):
                return marked[0]
        elif joined in self.ranks:
            return joined
        if joined not in self.ranks and all(map(self._is_word, parts)):
            return marked[0]
        is_readable = joined in self.known or self._respell(joined)[0] in self.ranks
        return joined if is_readable and len(joined) > 3 else marked[0]

    def _is_word(self, part: str) -> bool:
        if len(part) < 3:
            return part in STOP_WORDS
        return part in (self.ranks if len(part) == 3 else self.known)

    def _name_or_code(self, typed: str) -> str:
        word = typed.lower()
        if word in self._vocabulary and word.isalpha():
            return word
        if not word.isalpha():
            return " ".join(_LETTERS_OR_DIGITS.findall(word))
        respelt = self._respell(word)
        if respelt == [word]:
            return word if _SUFFIX.sub("", word) in self.ranks else typed
        return " ".join(respelt) if self._is_disguise(word, respelt) else typed

    def _is_disguise(self, word: str, respelt: list[str]) -> bool:
        """Whether a capitalised word is too unlike a name to be one, given how it is respelt."""
        if len(respelt) > 1:
            ends = (respelt[0], respelt[-1])
            return any(len(part) > 2 and part in STOP_WORDS for part in ends) or all(
                len(part) > 4 or (len(part) == 4 and self.ranks[part] < _EVERYDAY_RANK)
                for part in respelt
            )
        extra_letters = len(word) - len(respelt[0])
        if extra_letters == 0:  # Two neighbours were swapped.
            return len(word) > 4
        return extra_letters > 1 or (extra_letters == 1 and bool(_UNLIKE_A_NAME.search(word)))

    def _leetspeak_matches(self, word: str) -> list[str]:
        # `f***` fits too many words for the most frequent to be the one meant.
        return (
            []
            if word.endswith("*") and len(word.rstrip("*")) < 3
            else super()._leetspeak_matches(word)
        )

    def _respell(self, word: str) -> list[str]:
        if len(word) > 3 and word not in self.known and _DOUBLE.search(word):
            if word[::2] == word[1::2] and len(set(word)) > 1:
                return self._respell(word[::2])
            if shorter := self._without_repeats(word):
                return [shorter]
        return super()._respell(word)

    def _without_repeats(self, word: str) -> str | None:
        """The likeliest common word that becomes `word` when some of its letters are repeated."""
        single, typed = _DOUBLE.sub(r"\1", word), _run_lengths(word)
        fitting = [
            candidate
            for candidate in self._with_double_letters.get(single, ())
            if all(its <= ours for its, ours in zip(_run_lengths(candidate), typed, strict=True))
        ]
        if single in self.ranks:
            fitting.append(single)
        return min(
            fitting,
            key=lambda one: math.log(self.ranks[one] + 1) - _LOG_WORTH_OF_A_LETTER * len(one),
            default=None,
        )

    @cached_property
    def _with_double_letters(self) -> dict[str, list[str]]:
        """The common words that have a double letter, by their spelling without it."""
        words = defaultdict(list)
        for word in filter(_DOUBLE.search, filter(str.isascii, self.common)):
            words["".join([letter for letter, _ in groupby(word)])].append(word)
        return words


def _run_lengths(word: str) -> list[int]:
    return [len(list(run)) for _, run in groupby(word)]
