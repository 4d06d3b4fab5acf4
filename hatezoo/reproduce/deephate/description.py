"""What a corpus holds: its classes (Table 1), its sentiments (Figure 2) and its topics."""

import json
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from hatezoo.deephate.sentiment import label_sentiments, sentiment_shares
from hatezoo.deephate.topics import search_topics
from hatezoo.errors import HatezooError
from hatezoo.reproduce.deephate.branches import fold_topics
from hatezoo.reproduce.folds import CV, crossing_repeats
from hatezoo.reproduce.jobs import Advance, Outcome, Row
from hatezoo.reproduce.masking import masked
from hatezoo.reproduce.posts import Posts
from hatezoo.reproduce.sharing import Shared

RULES = ("largest", "compound")
_WORDS_SHOWN = 8


def describe(shared: Shared[Posts], advance: Advance) -> Outcome:
    """Count the classes, VADER's labels by each rule, and the repeats that cross folds."""
    posts = shared.value
    counts = np.bincount(posts.labels, minlength=len(posts.classes)).tolist()
    scores: Row = {
        "class_counts": json.dumps(dict(zip(posts.classes, counts, strict=True))),
        "cv_posts": sum(len(split.tests[CV]) for split in posts.splits),
        "cv_cleaned_repeats": crossing_repeats(posts.cleaned, posts.splits)[CV],
    }
    for rule in RULES:
        shares = sentiment_shares(label_sentiments(posts.texts, rule))
        scores |= {f"{rule}_{sentiment}": share for sentiment, share in shares.items()}
    return Outcome(scores)


def study_topics(
    shared: Shared[Posts], num_topics: int, seed: int, offensive: Collection[str], advance: Advance
) -> Outcome:
    """Section 3.3 on the first fold: each number of topics' likelihood, and the topics in use.

    Without a list of `offensive` words to mask, no words are recorded.
    """
    posts = shared.value
    training = posts.at(posts.splits[0].seen)
    topics = fold_topics(training, num_topics, seed)
    unseen = topics.transform(posts.at(posts.splits[0].tests[CV]))
    raised = (unseen > unseen.min(axis=1, keepdims=True)).sum(axis=1)
    scores: Row = {"no_topic": (raised == 0).mean(), "one_topic": (raised == 1).mean()}
    with suppress(HatezooError):  # A tiny corpus has no post to measure a likelihood on.
        likelihoods = search_topics(training, seed)
        scores["likelihoods"] = json.dumps({k: round(value, 4) for k, value in likelihoods.items()})
    if offensive:
        scores["topic_words"] = "; ".join(
            " ".join(masked(word, offensive) for word in words)
            for words in topics.top_words(_WORDS_SHOWN)
        )
    return Outcome(scores)
