"""Test posts with more than a label: HateCheck's cases, and HateXplain's targets and rationales.

HateCheck is read here, and not among the corpora, so that nothing can be trained on it by name.
"""

import json
from collections import Counter
from typing import NamedTuple

import numpy as np

from hatezoo.audit.posts import Posts
from hatezoo.data import catalogue
from hatezoo.data.cache import fetch
from hatezoo.data.records import read_columns, read_text

_NO_COMMUNITY = {"None", "Other"}


class HateCheck(NamedTuple):
    """The cases. A target is empty where no protected group is named."""

    posts: Posts
    functionalities: np.ndarray
    targets: np.ndarray


class HateXplain(NamedTuple):
    """The test split.

    Attributes:
        communities: Those that most of a post's annotators name as its target.
        rationales: For each token, whether at least half of the post's rationales mark it.
    """

    posts: Posts
    communities: list[set[str]]
    rationales: list[np.ndarray]


def load_hatecheck() -> HateCheck:
    """Read HateCheck, downloading it first if need be."""
    columns = ("test_case", "label_gold", "functionality", "target_ident")
    rows = read_columns(fetch(catalogue.HATECHECK), *columns)
    texts, labels, functionalities, targets = zip(*rows, strict=True)
    cases = [text.strip() for text in texts]
    posts = Posts("hatecheck", cases, np.array(labels) == "hateful", hate_labels=("hateful",))
    return HateCheck(posts, np.array(functionalities), np.array(targets))


def load_hatexplain() -> HateXplain:
    """Read the test posts that have a majority label, in the order of `load_corpus`."""
    records = json.loads(read_text(fetch(catalogue.HATEXPLAIN_POSTS)))
    keys = json.loads(read_text(fetch(catalogue.HATEXPLAIN_SPLITS)))["test"]
    texts, is_hate, communities, rationales = [], [], [], []
    for post in (records[key] for key in sorted(keys)):
        annotators, tokens = post["annotators"], post["post_tokens"]
        [(label, votes)] = Counter(one["label"] for one in annotators).most_common(1)
        if 2 * votes <= len(annotators):
            continue
        named = Counter(target for one in annotators for target in set(one["target"]))
        agreed = {target for target, count in named.items() if 2 * count > len(annotators)}
        # A mask of another length cannot be laid over the tokens.
        masks = [mask for mask in post["rationales"] if len(mask) == len(tokens)]
        texts.append(" ".join(tokens))
        is_hate.append(label == "hatespeech")
        communities.append(agreed - _NO_COMMUNITY)
        rationales.append(np.mean(masks or [[0] * len(tokens)], axis=0) >= 0.5)
    posts = Posts("hatexplain", texts, np.array(is_hate), ("test",))
    return HateXplain(posts, communities, rationales)
