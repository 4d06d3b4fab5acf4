"""Cleaning steps. Each maps a string to a string, in time linear in its length.

Functions are steps as they are. Classes hold a word list, and their instances are steps.
The default lists are in `english.toml`.

Saved models refer to steps by the names below, and `Pipeline.from_config` accepts no others.
So a released step keeps its name and its behaviour: to change either, add a new step.
"""

import html
import re
import string
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from html.entities import html5
from pathlib import Path
from typing import Any

from hatezoo.errors import HatezooError
from hatezoo.words import WORD_OR_EMOJI, separate

__all__ = [
    "CorrectSpellings",
    "DropEmoticons",
    "DropStopWords",
    "ExpandContractions",
    "NameEmotions",
    "ReplaceCharacters",
    "collapse_whitespace",
    "delete_punctuation",
    "drop_corpus_marks",
    "drop_digits",
    "drop_hashtags",
    "drop_links",
    "drop_markdown",
    "drop_mentions",
    "drop_placeholders",
    "drop_punctuation",
    "drop_retweet_marks",
    "drop_single_letters",
    "drop_symbols",
    "drop_tags",
    "drop_urls",
    "fix_mojibake",
    "fold_to_ascii",
    "keep_words",
    "lowercase",
    "normalize_unicode",
    "separate_characters",
    "split_hashtags",
    "squeeze_elongations",
    "unescape_html",
]


# Characters: repairing, simplifying and dropping them

# Stricter than html.unescape, which reads "this&nothing" as "this¬hing" and raises on a very
# long number. Scraped text is often escaped more than once, hence the repeated "amp;".
_ENTITY = re.compile(r"&(?:amp;)*+(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z0-9]{2,31};)?")
# ftfy can take quadratic time, so it gets about 1,000 characters at once, cut at a space if any.
_PASSAGE = re.compile(r".{1,1000}\Z|.{500,1000} |.{1000}", re.DOTALL)
# ftfy is slow, and changes nothing where only quotes, dashes, ellipses and emoji are not ASCII.
_MAY_BE_MOJIBAKE = re.compile(r"[^\x00-\x7f‘’“”–—…\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_NOT_PRINTABLE_ASCII = re.compile(r"[^ -~]")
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


# Markup: links, mentions, formatting and hashtags

_URL = re.compile(
    r"(?=[hwpt])"  # Only for speed: most positions fail here.
    r"(?:(?:https?:/|\bwww\.(?=\w)|\bpic\.twitter\.com/|\bt\.co/)[\w!-~]*"
    r"|\bht(?:t(?:ps?:?)?)?…)",  # Twitter cuts long retweets short, often inside the link.
    re.IGNORECASE,
)
_MENTION = re.compile(r"@(?<!\w@)\w+(?:@\w+)*(?:['’]s\b)?")
_RETWEET_MARK = re.compile(r"[Rr](?<![\w'’*#@].)[Tt]\b")
_PLACEHOLDER = re.compile(
    r"<(?:user|url|email|phone|number|percent|money|date|time|censored"
    r"|happy|sad|laugh|wink|annoyed|kiss|tong|surprise|angel)>"
)


def drop_urls(text: str) -> str:
    """Drop links, even those that were cut short."""
    return _URL.sub(" ", text)


def drop_mentions(text: str) -> str:
    """Drop `@name`. An `@` inside a word is not a mention."""
    return _MENTION.sub(" ", text) if "@" in text else text


def drop_retweet_marks(text: str) -> str:
    """Drop `RT`, in either case, where it is a whole word."""
    return _RETWEET_MARK.sub(" ", text)


def drop_placeholders(text: str) -> str:
    """Drop `<user>`, `<number>` and the other tags that HateXplain puts in place of text."""
    return _PLACEHOLDER.sub(" ", text) if "<" in text else text


_LINK = re.compile(
    r"""(?=[hwpt])(?:
        (?:https?:/|\bwww\.(?=\w)|\bpic\.twitter\.com/|\bt\.co/)
        (?: [\w/?\#&=%+:-] | \.(?!\.)
          | (?<=/)[@~] | (?<=_)\([\w%,.-]*\)    # /@name, /Mercury_(planet)
          | [,;!'@](?=\d|[\w.-]*[/=])           # Only where the address plainly goes on.
        )*+
      | \bht(?:t(?:ps?:?)?)?…                   # Twitter cuts long retweets short.
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_WORD_AFTER_LINK = re.compile(
    r"(?:[.?#&:]|--)(?!(?:com|org|net|edu|gov|info|s?html?|php|aspx?|jpe?g|png|gifv?|pdf)\b)"
    r"([a-z]{3,}+)[.?:]*\Z",
    re.IGNORECASE,
)

_ATTRIBUTE = r"""\s++[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]*+)"""
_HTML_TAG = re.compile(rf"<(/?)([a-z][a-z0-9-]*+)((?:{_ATTRIBUTE})*+\s*+/?)>", re.IGNORECASE)
_BBCODE_TAG = re.compile(r"\[(/?)([a-z]++)(=[^\s\[\]]*+\s*+)?\]", re.IGNORECASE)
_CLOSING_TAG = re.compile(r"[<\[]/([a-z][a-z0-9-]*+)", re.IGNORECASE)
_CAPTION = re.compile(r"""\s(?:alt|title)=(["'])(.*?)\1""", re.IGNORECASE)
_COMMENT_IN_WORD = re.compile(r"<!--(?<=\w....)[^<>]*+(?<=--)>(?=\w)")
_BREAKING_TAG = re.compile(r"br|hr|p|div|li|[ou]l|t[dhr]|h[1-6]|pre|img|(?:block)?quote")
_OFTEN_UNCLOSED = frozenset({"br", "hr", "p", "li", "wbr", "b", "i", "u", "em", "strong", "span"})

_MARKDOWN_SIGN = re.compile(r"[\]|~`*_<]")
_MARKDOWN = re.compile(
    r"""\[([^\[\]]*+)\]\(\s*+(?:"[^"()]*+")?\)    # A link whose address has been dropped.
      | \|\|([^|]++)\|\| | >!([^<>]+)!<           # Spoilers.
      | ~~([^~]++)~~ | __([^_]++)__ | `([^`\s]++)`
      | \*(?<![\w*]\*)\*{0,2}+([^*\s][^*]*+)(?<!\s)\*{1,3}+(?!\w)
    """,
    re.VERBOSE,
)
_DEEPEST_NESTING = 3
_CORPUS_MARK = re.compile(r"\[(?:linebreak|user|subreddit|url|name|religion)\]", re.IGNORECASE)


def drop_links(text: str) -> str:
    """Drop links, but not a word that touches one: `https://example.com/a,hello` keeps `hello`."""
    if "/" not in text and "…" not in text and "www." not in text.lower():
        return text
    return _LINK.sub(_word_after_link, text)


def drop_tags(text: str) -> str:
    """Drop HTML and BBCode tags: `wo<b>rd</b>` becomes `word`. A lone `<word>` is text."""
    if "<" not in text and "[/" not in text:
        return text
    closed = {name.lower() for name in _CLOSING_TAG.findall(text)}

    def rendered(tag: re.Match[str]) -> str:
        name, attributes = tag[2].lower(), tag[3] or ""
        is_html = tag[0].startswith("<")
        if name not in closed and not (is_html and (attributes.strip() or name in _OFTEN_UNCLOSED)):
            return tag[0]
        captions = "".join(f" {caption} " for _, caption in _CAPTION.findall(attributes))
        return captions or (" " if _BREAKING_TAG.fullmatch(name) else "")

    return _BBCODE_TAG.sub(rendered, _HTML_TAG.sub(rendered, _COMMENT_IN_WORD.sub("", text)))


def drop_markdown(text: str) -> str:
    """Drop Markdown's paired marks and spoiler marks: `wo||rd||` becomes `word`.

    Stars inside a word stay, since they may stand for letters. Apply `drop_links` first.
    """
    for _ in range(_DEEPEST_NESTING):
        if not _MARKDOWN_SIGN.search(text):
            break
        text, found = _MARKDOWN.subn(lambda marked: marked[marked.lastindex or 0], text)
        if not found:
            break
    return text


def drop_corpus_marks(text: str) -> str:
    """Drop `[URL]`, `[linebreak]` and the other marks that corpora put in square brackets."""
    return _CORPUS_MARK.sub(" ", text) if "[" in text else text


def _word_after_link(link: re.Match[str]) -> str:
    word = _WORD_AFTER_LINK.search(link[0])
    return f" {word[1]}" if word else " "


# A "#" inside a word is a disguised letter, and after "&" it starts an HTML entity.
_HASHTAGS = re.compile(r"#(?<![\w&]#)\w+(?:[#'’]\w+)*")
_WRITTEN_BOUNDARY = re.compile(
    r"[#_]"
    r"|(?<=[a-z])(?=[A-Z])"  # camel|Case
    r"|(?<=[A-Z])(?=[A-Z][a-z]{2})"  # NASA|Launch, but not DVDs
    r"|(?<=[A-Za-z])(?=[0-9])|(?<=[0-9])(?=[A-Za-z]{3})"  # top|10|films, but not 4th
)

# wordsegment takes over a millisecond a letter on long input, and recurses as deep as it is long.
# The limits count letters, not time, so that a post is cleaned alike on every machine.
_LONGEST_RUN = 60
_LETTERS_PER_POST = 300


def drop_hashtags(text: str) -> str:
    """Drop each hashtag whole."""
    return _HASHTAGS.sub(" ", text)


def split_hashtags(text: str) -> str:
    """Replace each hashtag with its words in lower case: `#MondayBlues` becomes `monday blues`.

    Capitals, digits and underscores divide a hashtag first, and wordsegment divides what is left,
    for runs of up to 60 letters and up to 300 letters in a post.
    """
    letters_left = _LETTERS_PER_POST

    def split(hashtags: re.Match[str]) -> str:
        nonlocal letters_left
        words = []
        for run in filter(None, _WRITTEN_BOUNDARY.split(hashtags[0])):
            run = run.lower()
            # wordsegment would delete anything but ASCII letters and digits.
            if run.isascii() and run.isalpha() and len(run) <= min(_LONGEST_RUN, letters_left):
                letters_left -= len(run)
                run = _segment(run)
            words.append(run)
        return " ".join(words)

    return _HASHTAGS.sub(split, text)


@lru_cache(maxsize=50_000)
def _segment(letters: str) -> str:
    return " ".join(_segmenter().segment(letters))


@cache
def _segmenter() -> Any:
    from wordsegment import Segmenter

    segmenter = Segmenter()
    segmenter.load()
    return segmenter


# Word lists: contractions, spellings, stop words and emoticons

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
