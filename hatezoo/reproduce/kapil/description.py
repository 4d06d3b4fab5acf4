"""What a corpus holds: each class's commonest words (Table 1), and repeats that cross folds."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from hatezoo.preprocessing.steps.wordlists import STOP_WORDS
from hatezoo.reproduce.folds import crossing_repeats
from hatezoo.reproduce.jobs import Advance, Outcome, Row
from hatezoo.reproduce.masking import masked
from hatezoo.reproduce.posts import Posts
from hatezoo.reproduce.sharing import Shared

_WORDS_SHOWN = 12


def describe(shared: Shared[Posts], offensive: Collection[str], advance: Advance) -> Outcome:
    """Without a list of `offensive` words to mask, no words are recorded."""
    posts = shared.value
    scores: Row = {}
    for kind, texts in [("repeats", posts.texts), ("cleaned_repeats", posts.cleaned)]:
        for test, count in crossing_repeats(texts, posts.splits).items():
            scores[f"{test}_{kind}"] = count
    for test in dict.fromkeys(test for split in posts.splits for test in split.tests):
        scores[f"{test}_posts"] = sum(len(split.tests.get(test, ())) for split in posts.splits)
    if offensive:
        first = posts.splits[0]
        pool = np.concatenate([first.seen, *first.tests.values()])
        scores["frequent_words"] = "; ".join(
            " ".join(masked(word, offensive) for word in frequent_words(posts.at(rows)))
            for rows in (pool[posts.labels[pool] == label] for label in range(len(posts.classes)))
        )
    return Outcome(scores)


def frequent_words(cleaned: Iterable[str]) -> list[str]:
    """The commonest words of three letters or more, less the stop words."""
    counts = Counter(word for post in cleaned for word in post.split())
    words = [word for word in counts.keys() - STOP_WORDS if len(word) > 2 and word.isalpha()]
    return sorted(words, key=lambda word: (-counts[word], word))[:_WORDS_SHOWN]
