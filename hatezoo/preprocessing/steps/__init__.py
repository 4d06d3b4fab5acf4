"""Cleaning steps. Each maps a string to a string, in time linear in its length.

Functions are steps as they are. Classes hold a word list, and their instances are steps.
The default lists are in `english.toml`.

Saved models refer to steps by the names below, and `Pipeline.from_config` accepts no others.
So a released step keeps its name and its behaviour: to change either, add a new step.
"""

from hatezoo.preprocessing.steps.characters import LOOK_ALIKES as LOOK_ALIKES
from hatezoo.preprocessing.steps.characters import (
    collapse_whitespace,
    delete_punctuation,
    drop_digits,
    drop_punctuation,
    drop_single_letters,
    drop_symbols,
    fix_mojibake,
    fold_to_ascii,
    keep_words,
    lowercase,
    normalize_unicode,
    separate_characters,
    separate_scripts,
    squeeze_elongations,
    unescape_html,
)
from hatezoo.preprocessing.steps.markup import (
    drop_corpus_marks,
    drop_hashtags,
    drop_links,
    drop_markdown,
    drop_mentions,
    drop_placeholders,
    drop_retweet_marks,
    drop_tags,
    drop_urls,
    split_hashtags,
)
from hatezoo.preprocessing.steps.words import CONTRACTIONS as CONTRACTIONS
from hatezoo.preprocessing.steps.words import EMOJI as EMOJI
from hatezoo.preprocessing.steps.words import EMOTICONS as EMOTICONS
from hatezoo.preprocessing.steps.words import SPELLINGS as SPELLINGS
from hatezoo.preprocessing.steps.words import STOP_WORDS as STOP_WORDS
from hatezoo.preprocessing.steps.words import (
    CorrectSpellings,
    DropEmoticons,
    DropStopWords,
    ExpandContractions,
    NameEmotions,
    ReplaceCharacters,
)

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
    "separate_scripts",
    "split_hashtags",
    "squeeze_elongations",
    "unescape_html",
]
