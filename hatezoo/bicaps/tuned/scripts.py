"""The preset's speller, which reads six scripts. As in `spelling.py`, no rule may change."""

import math
import re
import unicodedata
from collections.abc import Sequence, Set
from typing import Any

import regex

from hatezoo.bicaps.tuned.pieces import WordCache
from hatezoo.bicaps.tuned.spelling import LONGEST_TOKEN, SpellerV2, plain_word, reveal_letters
from hatezoo.preprocessing.steps import drop_symbols, fold_to_ascii, normalize_unicode
from hatezoo.words import rejoin

_HAN = "\u3400-\u9fff"
_ACCENTED = "àáâãäçèéêëìíîïñòóôõöùúûüğış"
_READABLE = re.compile(
    rf"[a-z{_ACCENTED}]+|[а-я]+|[\u0621-\u06d3]+|[\u0900-\u0963]+|[{_HAN}]+"
    r"|[\uac00-\ud7a3\u1100-\u11ff]+"
)
_NOT_AN_ACCENT = re.compile(f"[^{_ACCENTED}{_ACCENTED.upper()}]+")
_UNREADABLE = "\0"

_ALIKE = str.maketrans(
    {
        **dict(zip("ёأإآٱىةیکँ", "е" + "اااايهيك" + "ं", strict=True)),
        # Arabic's optional vowels, and Devanagari's optional dot.
        **dict.fromkeys(map(chr, [*range(0x64B, 0x653), 0x670, 0x93C])),
        **{"ß": "ss", "œ": "oe"},
    }
)
_TO_CYRILLIC = str.maketrans("aeopcxykmtbhnuri036@4ієї", "аеорсхукмтвнпигиозбачиеи")
_TURNED = dict(zip("ɐqɔpǝɟƃɥᴉɾʞɯudbɹʇnʌʍʎ", "abcdefghijkmnpqrtuvwy", strict=True))
_IS_TURNED = re.compile("[ɐɔǝɟƃɥᴉɾʞɯɹʇʌʍʎ]")
_CYRILLIC, _LATIN = re.compile("[а-я]"), regex.compile(r"\p{Latin}")

# A run of Han characters, or of other letters and the signs that may stand for them.
_RUN = regex.compile(
    rf"([{_HAN}]+|[[\p{{L}}\d@$]--[{_HAN}]](?:[[\p{{L}}\p{{M}}\d@$]--[{_HAN}]]|\*+(?=\p{{L}}))*+)",
    regex.V1,
)
_MENTION = re.compile(rf"@(?<!\w@)((?:[^\W{_HAN}]+|[\u0900-\u0963])++)(?:@\w+)*(?:['’]s\b)?")
_SPACED = re.compile(rf"(?<!\w)[^\W_{_HAN}]([ .\-_/])(?:[^\W_{_HAN}]\1){{2,}}[^\W_{_HAN}](?!\w)")
_OTHER_LETTER = re.compile(r"[^\W\0-\x7f]|[\u0300-\u036f]")
_HAS_HAN = re.compile(f"[{_HAN}]")
_REPEATS = re.compile(r"(.)\1\1+")
_PUNCTUATION = str.maketrans("。、،؟؛।॥¿¡«»「」", '.,,?;..  """"')

_FREQUENT = 12_000  # These words start in the cache, which is quicker than a miss for each.
_LONGEST_HAN_WORD = 6
_SHORTEST_DISGUISE = 4
# Beyond this surprisal, in nats a letter, a word that splits into English ones is likelier foreign.
_MOST_SURPRISAL = 2.4


def unify_letters(text: str) -> str:
    """Lower case, with one spelling for the letters that writers use for each other."""
    return normalize_unicode(text).lower().translate(_ALIKE)


def is_readable(word: str) -> bool:
    """Whether a word from `unify_letters` is all in one of the scripts that the preset reads."""
    return bool(_READABLE.fullmatch(word))


class MultilingualSpeller(SpellerV2):
    """A `SpellerV2` that keeps accents, Cyrillic, Arabic, Devanagari, Chinese and Korean.

    Words in other scripts are dropped, and a post that has no other words is emptied. It drops
    `RT`, `#` and mentions itself, so as to keep `@idiot`.

    Args:
        rude: The words that are read even behind an `@`, a stray letter or a `v` for a `u`.
    """

    version = 3

    def __init__(
        self,
        known: Set[str] = frozenset(),
        common: Sequence[str] = (),
        vocabulary: Set[str] = frozenset(),
        rude: Set[str] = frozenset(),
    ) -> None:
        super().__init__(known, common, vocabulary)
        self.rude = rude
        self._cached_words = WordCache(self._plain_word)
        frequent = (word for word in common[:_FREQUENT] if word in vocabulary and word != "rt")
        self._cached_tokens.update((word, word) for word in frequent if word.isalpha())

    def __call__(self, text: str) -> str:
        if "@" in text:
            text = _MENTION.sub(self._mention, text)
        cleaned = super().__call__(text)
        if _UNREADABLE not in cleaned:
            return cleaned
        has_words = any(map(str.isalpha, super().__call__(drop_symbols(text))))
        return " ".join(cleaned.replace(_UNREADABLE, "").split()) if has_words else ""

    def state(self) -> dict[str, Any]:
        return super().state() | {"rude": sorted(self.rude)}

    def _mention(self, mention: re.Match[str]) -> str:
        name = mention[1].lower()
        if not name.isascii():  # `rude` is in ASCII, and few handles are in anything else.
            return f" {name}" if unify_letters(name) in self.ranks else " "
        return f" {name}" if name in self.rude else f" a{name}" if f"a{name}" in self.rude else " "

    def _reveal_letters(self, text: str) -> str:
        return text  # It would drop every accent, so `_plain_word` does it.

    def _plain_text(self, text: str) -> str:
        if _OTHER_LETTER.search(text):
            text = _SPACED.sub(self._join_spaced_word, rejoin(text))
        plain = self._cached_words
        return " ".join([w if w.isascii() and w.isprintable() else plain[w] for w in text.split()])

    def _join_spaced_word(self, spaced: re.Match[str]) -> str:
        word = spaced[0][::2]
        is_word = not word.isascii() and self._plain_word(word).strip().lower() in self.ranks
        return word if is_word else spaced[0]

    def _plain_word(self, word: str) -> str:
        """What stands for English is brought to ASCII. Other words are set apart by spaces."""
        if not _OTHER_LETTER.search(word):
            return plain_word(reveal_letters(word.translate(_PUNCTUATION)))
        # Symbols are left for `plain_word` to name, where NFKC would make letters of "™".
        visible = (one for one in word if unicodedata.category(one) not in ("Cf", "Cc", "Cs"))
        word = unicodedata.normalize("NFC", "".join(visible)).translate(_PUNCTUATION)
        parts = _RUN.split(_NOT_AN_ACCENT.sub(lambda run: reveal_letters(run[0]), word))
        # Spaces pad a part, since `plain_word` strips those that it puts around an emoji's name.
        return "".join(
            self._read(part) if at % 2 else part if part.isascii() else f" {plain_word(part)} "
            for at, part in enumerate(parts)
        )

    def _read(self, typed: str) -> str:
        if typed.isascii():
            return typed
        word = unify_letters(typed)
        if word.isascii():
            return normalize_unicode(typed) if len(word) == len(typed) else word
        if word in self._vocabulary:
            return f" {word} "
        if _HAS_HAN.match(word):
            return f" {' '.join(self._han_words(word))} "
        if _IS_TURNED.search(word):
            turned = "".join(_TURNED.get(letter, letter) for letter in reversed(word))
            if turned in self.known:
                return turned
        latin = plain_word(normalize_unicode(typed))
        is_foreign = "ı" in word or (len(word) < _SHORTEST_DISGUISE and not _LATIN.search(word))
        if not is_foreign and latin.lower() in self.ranks:
            return latin
        cyrillic, count = word.translate(_TO_CYRILLIC), len(_CYRILLIC.findall(word))
        if 2 * count >= len(word) or (count and cyrillic in self.ranks):
            word = cyrillic
        elif _LATIN.search(word):
            word = "".join(one if one in _ACCENTED else plain_word(one) for one in word)
            if word.isascii():
                return latin
        return f" {self._foreign_word(word)} "

    def _foreign_word(self, word: str) -> str:
        guesses = [word, _REPEATS.sub(r"\1", word), _REPEATS.sub(r"\1\1", word)]
        if "*" in word:
            guesses += self._leetspeak_matches(word)[:1]
        word = next((guess for guess in guesses if guess in self._vocabulary), guesses[2])
        parts = _READABLE.findall(word.replace("*", ""))
        if not parts:
            return fold_to_ascii(word) or _UNREADABLE if any(map(str.isalpha, word)) else "0"
        return " ".join(re.findall(rf"\S{{1,{LONGEST_TOKEN}}}", " ".join(parts)))

    def _han_words(self, run: str) -> list[str]:
        """The longest word of the vocabulary that starts at each place, or else one character."""
        words, start = [], 0
        while start < len(run):
            starts = (run[start : start + size] for size in range(_LONGEST_HAN_WORD, 1, -1))
            words.append(next((one for one in starts if one in self._vocabulary), run[start]))
            start += len(words[-1])
        return words

    def _tokens(self, word: str) -> str:
        if word == _UNREADABLE or not word.isascii():
            return word
        if word.isalpha() and (lower := word.lower()) in self._vocabulary:  # Most words.
            return "" if lower == "rt" else lower
        tokens = super()._tokens(word)
        if "#" in tokens or "rt" in tokens:
            return " ".join(token for token in tokens.split() if token not in ("#", "rt"))
        return tokens

    def _respell(self, word: str) -> list[str]:
        if word not in self.known:
            # A short word is too often an innocent one, of some language, with a letter less.
            trimmed = [word[1:], word[:-1]] if len(word) > 5 else []
            for guess in (word.replace("v", "u"), *trimmed):
                if guess in self.rude:
                    return [guess]
        return super()._respell(word)

    def _split_into_words(self, letters: str) -> list[str]:
        words = super()._split_into_words(letters)
        surprisal = sum(math.log(10 * (self.ranks.get(word, 0) + 1)) for word in words)
        return words if surprisal <= _MOST_SURPRISAL * len(letters) else [letters]
