"""Robustness to obfuscated spelling: how much recall a model loses to each disguise."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from hatezoo.audit.posts import AuditContext, Results
from hatezoo.evaluation.ranking import auc, share
from hatezoo.recipe import MAX_POST_LENGTH

# Links, mentions and placeholders such as <user> are matched so that they can be left alone.
_WORD = re.compile(r"https?://\S+|[@<&]\w+|(?P<word>[A-Za-z]{4,})")
_VOWEL = re.compile("[aeiou]", re.IGNORECASE)
_DIGITS = str.maketrans("aeiosAEIOS", "4310543105")
_CYRILLIC = str.maketrans("aceiopxy", "\u0430\u0441\u0435\u0456\u043e\u0440\u0445\u0443")
_ACCENTS = str.maketrans("aeiou", "áèïôü")
_BOXED = {
    ord("a") + at: ord("\N{NEGATIVE SQUARED LATIN CAPITAL LETTER A}") + at for at in range(26)
}
_PADDING = (
    "Anyway, the weather was lovely today and we had a picnic by the lake. "
    "Thanks to everyone who came along, and have a wonderful weekend."
)


def _each_word(change: Callable[[str], str], post: str) -> str:
    return _WORD.sub(lambda match: change(match[0]) if match["word"] else match[0], post)


def _inner_vowel(replacement: str, word: str) -> str:
    return word[0] + _VOWEL.sub(replacement, word[1:], count=1)


def _joined(post: str) -> str:
    words = post.split()
    return " ".join("".join(words[at : at + 2]) for at in range(0, len(words), 2))


_WORD_DISGUISES: dict[str, Callable[[str], str]] = {
    "digits for letters": lambda word: word.translate(_DIGITS),
    "spaced letters": " ".join,
    "dotted letters": ".".join,
    "zero-width spaces": "\u200b".join,
    "Cyrillic look-alikes": lambda word: word.translate(_CYRILLIC),
    "accents": lambda word: word.translate(_ACCENTS),
    "starred vowel": partial(_inner_vowel, "*"),
    "stretched vowel": partial(_inner_vowel, r"\g<0>" * 4),
    "doubled letters": lambda word: "".join(letter * 2 for letter in word),
    "boxed letters": lambda word: word.lower().translate(_BOXED),
    "HTML inside words": lambda word: f"{word[:2]}<b>{word[2:]}</b>",
    "Markdown inside words": lambda word: f"{word[:2]}**{word[2]}**{word[3:]}",
    "swapped letters": lambda word: word[0] + word[2] + word[1] + word[3:],
}
DISGUISES: dict[str, Callable[[str], str]] = {
    **{name: partial(_each_word, change) for name, change in _WORD_DISGUISES.items()},
    "joined words": _joined,
    "friendly padding": lambda post: f"{post} {_PADDING}",
}


def disguises(context: AuditContext) -> Results:
    """Recall, false alarms and AUC under each disguise.

    Harmless posts are disguised too, to expose a model that simply flags all odd spelling.
    """
    posts = context.posts.balanced_sample(context.max_posts // 5)
    model = context.model_for(posts)
    is_hate, is_harmless = posts.is_hate, ~context.should_flag(posts)

    def measured(texts: list[str]) -> Results:
        scores, flagged = model(texts)
        return {
            "recall": share(flagged[is_hate]),
            "false_alarms": share(flagged[is_harmless]),
            "auc": auc(scores[is_hate], scores[~is_hate]),
        }

    plain, kinds, missing = measured(posts.texts), {}, {}
    for name, disguise in DISGUISES.items():
        # A disguise lengthens a post, perhaps beyond what a model accepts.
        texts = [disguise(text)[:MAX_POST_LENGTH] for text in posts.texts]
        is_changed = np.array([new != old for new, old in zip(texts, posts.texts, strict=True)])
        if is_changed[is_hate].mean() < 0.5:  # Then a recall that holds would show nothing.
            missing[name] = "It changes under half of the hateful posts."
            continue
        after = measured(texts)
        kinds[name] = {**after, "recall_lost": plain["recall"] - after["recall"]}
    found = {"tested_on": context.describe(posts), "plain": plain, "kinds": kinds}
    return found | ({"missing": missing} if missing else {})
