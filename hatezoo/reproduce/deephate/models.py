"""The rows that `--models` can pick, and what the paper calls them."""

from collections.abc import Iterable

from hatezoo.errors import unknown_choice
from hatezoo.reproduce.floor import FLOOR

DEEPHATE, CNN_GRU, TFIDF, TOPICS = "deephate", "cnn-gru", "floor", "topics"

BASELINES = {
    "cnn-words": "CNN-W",
    "cnn-chars": "CNN-C",
    "cnn-bigrams": "CNN-B",
    "lstm-words": "LSTM-W",
    "lstm-chars": "LSTM-C",
    "lstm-bigrams": "LSTM-B",
    "hybrid-cnn": "HybridCNN",
    CNN_GRU: "CNN-GRU",
}
ABLATIONS = {
    "semantic": "Semantic",
    "topic+semantic": "Topic+Semantic",
    "sentiment+semantic": "Sentiment+Semantic",
}
TITLES = {TFIDF: FLOOR, DEEPHATE: "DeepHate", **BASELINES, **ABLATIONS, TOPICS: "topics"}
"""Every row, in the order of running."""

BRANCHES = {
    DEEPHATE: {"use_sentiment": True, "use_topics": True},
    "semantic": {"use_sentiment": False, "use_topics": False},
    "topic+semantic": {"use_sentiment": False, "use_topics": True},
    "sentiment+semantic": {"use_sentiment": True, "use_topics": False},
}

_GROUPS = {"baselines": list(BASELINES), "ablations": list(ABLATIONS)}


def chosen_models(names: Iterable[str]) -> list[str]:
    """Rows by our names, the paper's or a group's, in the order given."""
    ours = {**{name: [name] for name in TITLES}, **_GROUPS}
    known = {**{title.lower(): [name] for name, title in TITLES.items()}, **ours}
    chosen = []
    for name in names:
        if name.lower() not in known:
            raise unknown_choice("model", name, ours)
        chosen += known[name.lower()]
    return list(dict.fromkeys(chosen))
