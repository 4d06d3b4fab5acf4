"""The two corpora that Cao, Lee and Hoang (2020) make out of others: FOUNTA and COMBINED."""

import re
from collections.abc import Iterable

from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.errors import UnavailableError

COMBINED_PARTS = ("wz-ls", "davidson", "founta")
COMBINED_CLASSES = ("normal", "inappropriate")

_RETWEET = re.compile(r'[\s"]*RT @\w')


def without_retweets(corpus: Corpus) -> Corpus:
    """Drop the posts that begin with `RT @name`. Applied to `founta`, this gives FOUNTA."""
    return corpus.take(row for row, text in enumerate(corpus.texts) if not _RETWEET.match(text))


def combined(corpora: Iterable[Corpus]) -> Corpus:
    """COMBINED: WZ-LS, Davidson and FOUNTA as `normal` or `inappropriate`, without spam.

    Args:
        corpora: The three of `COMBINED_PARTS`, in any order. Founta's retweets are dropped here.

    Raises:
        UnavailableError: One of them is missing. Without it, the result would not be COMBINED.
    """
    by_name = {corpus.name: corpus for corpus in corpora}
    normal, inappropriate = COMBINED_CLASSES
    texts, labels = [], []
    for name in COMBINED_PARTS:
        info = CORPORA[name]
        if name not in by_name:
            raise UnavailableError(f"COMBINED needs the {name} corpus. {info.how_to_obtain}")
        part = without_retweets(by_name[name]) if name == "founta" else by_name[name]
        for text, label in zip(part.texts, part.labels, strict=True):
            if label != "spam":
                texts.append(text)
                labels.append(normal if label == info.benign else inappropriate)
    return Corpus("combined", texts, labels, benign=normal)
