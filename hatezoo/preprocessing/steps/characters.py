"""Steps that repair, simplify or drop characters."""

import html
import re
import string
import unicodedata
from functools import lru_cache
from html.entities import html5

from hatezoo.words import WORD_OR_EMOJI, separate

# Stricter than html.unescape, which reads "this&nothing" as "this¬hing" and raises on a very
# long number. Scraped text is often escaped more than once, hence the repeated "amp;".
_ENTITY = re.compile(r"&(?:amp;)*+(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]{2,31};)?")
# ftfy can take quadratic time, so it gets about 1,000 characters at once, cut at a space if any.
_PASSAGE = re.compile(r".{1,1000}\Z|.{500,1000} |.{1000}", re.DOTALL)
# ftfy is slow, and changes nothing where only quotes, dashes, ellipses and emoji are not ASCII.
_MAY_BE_MOJIBAKE = re.compile(r"[^\x00-\x7f‘’“”–—…\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_NOT_PRINTABLE_ASCII = re.compile(r"[^ -~]")
_BEFORE_CHINESE = re.compile(r"[\u3400-\u9fff](?<=[!-~].)")
_DIGITS = re.compile(r"\d")
_ELONGATION = re.compile(r"([^\d\s])\1\1+")

_LETTER = r"[^\W\d_]"
_MARKS_INSIDE_WORD = re.compile(
    rf"['’*](?<={_LETTER}.)\**+(?={_LETTER})"  # o'clock, st*pid
    rf"|\.(?<=\b{_LETTER}\.)(?={_LETTER}\b)"  # u.s.a
)
_ASCII_PUNCTUATION_TO_SPACE = str.maketrans(string.punctuation, " " * len(string.punctuation))
_WITHOUT_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)

# What Unicode's decompositions do not reduce to ASCII.
_ASCII_SPELLINGS = {
    **dict(zip("‘’ʼ´“”øØłŁđĐı", "''''\"\"oOlLdDi", strict=True)),
    **{"ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE"},
}
# Letters that are drawn like Latin ones. Saved models depend on this table.
LOOK_ALIKES = {
    **dict(zip("авеёкмнорстухьіїјѕԁԛԝһӏгп", "abeekmhopctyxbiijsdqwhlrn", strict=True)),
    **dict(zip("АВЕЁКМНОРСТУХІЇЈЅԚԜӀ", "ABEEKMHOPCTYXIIJSQWI", strict=True)),
    **dict(zip("αβεηικνορτυχωγϲ", "abenikvoptuxwyc", strict=True)),
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX", strict=True)),
    **dict(zip("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢɑɡɩօս", "abcdefghijklmnoprstuvwyzagiou", strict=True)),
}
# Unicode classes these as marks, like accents, but they only style the emoji before them.
_EMOJI_MARKS = "\ufe0e\ufe0f\u20e3"
# Invisible characters, and Arabic's stretching stroke.
_NOT_SPELLING = re.compile("[\u00ad\u0640\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_CACHED_CHARACTERS = 8192


def fix_mojibake(text: str) -> str:
    """Repair text that was decoded with the wrong encoding: `cafÃ©` becomes `café`."""
    if text.isascii() or not _MAY_BE_MOJIBAKE.search(text):
        return text
    import ftfy

    return "".join(map(ftfy.fix_encoding, _PASSAGE.findall(text)))


def unescape_html(text: str) -> str:
    """Decode HTML entities: `&lt;` and `&amp;lt;` become `<`."""
    return _ENTITY.sub(lambda found: _decode_entity(found[1] or ""), text) if "&" in text else text


def fold_to_ascii(text: str) -> str:
    """Strip accents and letter styles, and drop whatever else is not ASCII."""
    return text if text.isascii() else _NON_ASCII.sub(lambda found: _as_ascii(found[0]), text)


def normalize_unicode(text: str) -> str:
    """Spell equal letters alike in every script (NFKC), and delete invisible characters."""
    if text.isascii():
        return text
    # In lower case, Turkish "İ" would keep its dot as a mark.
    return unicodedata.normalize("NFKC", _NOT_SPELLING.sub("", text)).replace("İ", "I")


def separate_characters(text: str) -> str:
    """Put spaces around each character of a script that has none, such as Chinese or Thai."""
    return separate(text)


def separate_scripts(text: str) -> str:
    """Put a space between ASCII and the Chinese after it, which a link would take along."""
    return text if text.isascii() else _BEFORE_CHINESE.sub(r" \g<0>", text)


def keep_words(text: str) -> str:
    """Keep the words, numbers and emoji of every script, joined by single spaces."""
    return " ".join(WORD_OR_EMOJI.findall(text))


def lowercase(text: str) -> str:
    """Lower the case of every letter."""
    return text.lower()


def drop_digits(text: str) -> str:
    """Delete digits, leaving no space, so that a word spelled with one stays one word."""
    return _DIGITS.sub("", text)


def drop_punctuation(text: str) -> str:
    """Turn punctuation into spaces, but keep `o'clock`, `st*pid` and `u.s.a` one word each."""
    text = _MARKS_INSIDE_WORD.sub("", text).translate(_ASCII_PUNCTUATION_TO_SPACE)
    return text if text.isascii() else _NON_ASCII.sub(_blank_punctuation, text)


def delete_punctuation(text: str) -> str:
    """Delete punctuation, leaving no space: `don't` becomes `dont`, and `yes/no` `yesno`."""
    text = text.translate(_WITHOUT_ASCII_PUNCTUATION)
    return text if text.isascii() else _NON_ASCII.sub(_unless_punctuation, text)


def drop_single_letters(text: str) -> str:
    """Drop words of one letter. A lone digit or emoji stays."""
    return " ".join(word for word in text.split() if len(word) > 1 or not word.isalpha())


def drop_symbols(text: str) -> str:
    """Turn emoji, non-ASCII symbols and control characters into spaces; delete invisible ones."""
    return _NOT_PRINTABLE_ASCII.sub(lambda found: _unless_symbol(found[0]), text)


def squeeze_elongations(text: str) -> str:
    """Shorten a run of one character to two: `cooool` becomes `cool`.

    Numbers stay, and so does a word that is one letter three times, which is an acronym.
    """
    return _ELONGATION.sub(_squeeze, text)


def collapse_whitespace(text: str) -> str:
    """Leave one space between words, and none at either end."""
    return " ".join(text.split())


@lru_cache(maxsize=_CACHED_CHARACTERS)
def _decode_entity(entity: str) -> str:
    if entity.startswith("#"):
        return html.unescape(f"&{entity}")
    return html5.get(entity, f"&{entity}")


@lru_cache(maxsize=_CACHED_CHARACTERS)
def _as_ascii(character: str) -> str:
    if character in _ASCII_SPELLINGS:
        return _ASCII_SPELLINGS[character]
    category = unicodedata.category(character)
    if category[0] == "S":  # Decomposing would turn "™" into letters.
        return " "
    plain = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode("ascii")
    belongs_to_word = category[0] in "LM" or category == "Cf"
    return plain or ("" if belongs_to_word else " ")


def _unless_punctuation(found: re.Match[str]) -> str:
    return "" if unicodedata.category(found[0])[0] == "P" else found[0]


def _blank_punctuation(found: re.Match[str]) -> str:
    return _unless_punctuation(found) or " "


@lru_cache(maxsize=_CACHED_CHARACTERS)
def _unless_symbol(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" or character in _EMOJI_MARKS:
        return ""
    return " " if category[0] in "SC" else character


def _squeeze(run: re.Match[str]) -> str:
    start, end = run.span()
    neighbours = run.string[max(start - 1, 0) : start] + run.string[end : end + 1]
    is_acronym = end - start == 3 and run[1].isalpha() and not any(map(str.isalpha, neighbours))
    return run[0] if is_acronym else run[1] * 2
