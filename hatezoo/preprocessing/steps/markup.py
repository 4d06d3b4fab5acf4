"""Steps for links, mentions, formatting and hashtags."""

import re
from functools import cache, lru_cache
from typing import Any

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
