"""Language detection. A post that is hard to tell counts as English."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import islice, pairwise
from typing import Any

from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.steps.characters import LOOK_ALIKES
from hatezoo.preprocessing.steps.words import STOP_WORDS

ENGLISH = "en"

_WITHOUT_MARKUP = Pipeline(
    [
        steps.fix_mojibake,
        steps.unescape_html,
        steps.drop_links,
        steps.drop_tags,
        steps.drop_mentions,
        steps.drop_hashtags,
    ]
)
_CHARACTERS_READ = 1000
_WORD = re.compile(r"[^\W\d_\u115f\u1160]+")  # The two exceptions are drawn blank.
_TO_LATIN = str.maketrans(LOOK_ALIKES)
_ALSO_IN_OTHER_LANGUAGES = {"am", "an", "as", "do", "in", "ma", "me", "no", "on", "re", "so", "ve"}
_ENGLISH_WORDS = {word for word in STOP_WORDS if len(word) > 1} - _ALSO_IN_OTHER_LANGUAGES
_ENGLISH_SHARE = 0.15
_FEWEST_LATIN_WORDS = 3
_SHORTEST_TELLING_WORD = 3
_MOST_CHANCE_OF_ENGLISH = 0.002
_LEAST_CHANCE_OF_OTHER = 0.5
_NO_LANGUAGE = "zxx"


def detect_language(text: str) -> str:
    """A post's ISO 639 code. Short posts, slang and English in look-alike letters are `en`."""
    words = _doubtful_words(text)
    if not words:
        return ENGLISH
    ranking = _identifier().rank(words)
    language, chance = ranking[0]
    is_sure = chance >= _LEAST_CHANCE_OF_OTHER or not is_latin(words)
    if is_sure and language != _NO_LANGUAGE and dict(ranking)[ENGLISH] <= _MOST_CHANCE_OF_ENGLISH:
        return str(language)
    return ENGLISH


def detect_languages(text: str, expected: Sequence[str]) -> list[str]:
    """A post's main language, and then one of the `expected` if some of its words may be in that.

    A post that is hard to tell, such as "EZ EZ EZ", is in the first that is expected.
    """
    if (main := detect_language(text)) in expected:
        return [main]
    words = _WORD.findall(_WITHOUT_MARKUP(text).lower())
    telling = {word for word in words if len(word) >= _SHORTEST_TELLING_WORD}
    in_latin = is_latin(text[:_CHARACTERS_READ])
    if main == ENGLISH or (in_latin and len(telling) < _FEWEST_LATIN_WORDS):
        return [expected[0]]
    if not in_latin and any(map(is_latin, telling)):
        return [main, expected[0]]
    pairs = (_identifier().classify(f" {one} {other} ")[0] for one, other in pairwise(words))
    return [main, *islice((code for code in pairs if code in expected), 1)]


def may_be_foreign(text: str) -> bool:
    """False for a post that `detect_language` takes for English without the language model."""
    return bool(_doubtful_words(text))


def is_english(text: str) -> bool:
    """False only for a post that is plainly in another language."""
    return detect_language(text) == ENGLISH


def many_are_not_english(texts: Sequence[str], share: float = 0.2) -> bool:
    """Whether at least `share` of `texts` are plainly in another language.

    The language model takes most of a second to load, and English texts seldom need it here.
    """
    doubtful, enough = list(filter(_doubtful_words, texts)), max(share * len(texts), 1)
    return len(doubtful) >= enough and sum(not is_english(text) for text in doubtful) >= enough


def _doubtful_words(text: str) -> str:
    """The words of a post, or nothing if they look English or are too few to tell."""
    plain = unicodedata.normalize("NFKC", _WITHOUT_MARKUP(text[:_CHARACTERS_READ]))
    typed = _WORD.findall(plain)
    latin = [word.translate(_TO_LATIN).lower() for word in typed]
    if not ("".join(latin).isascii() or is_latin("".join(typed))):
        # All of it, since the vowel signs of many scripts are not letters to `_WORD`.
        return plain.encode(errors="ignore").decode()
    looks_english = sum(word in _ENGLISH_WORDS for word in latin) >= _ENGLISH_SHARE * len(latin)
    return "" if looks_english or len(latin) < _FEWEST_LATIN_WORDS else " ".join(latin)


def is_latin(text: str) -> bool:
    """Whether most letters are."""
    if text.isascii():
        return True
    latin = [unicodedata.name(one, "").startswith("LATIN") for one in text if one.isalpha()]
    return 2 * sum(latin) > len(latin)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
