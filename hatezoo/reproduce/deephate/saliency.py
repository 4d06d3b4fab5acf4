"""Section 5.4 on one fold's model: examples for Figures 3 to 5, and the deletion check."""

import json
from dataclasses import asdict

import numpy as np

from hatezoo.data.splits import Rows
from hatezoo.evaluation.explanation import Explanation, Method, Word
from hatezoo.reproduce.folds import Arrays
from hatezoo.reproduce.jobs import Row
from hatezoo.reproduce.posts import Posts
from hatezoo.zoo.deletion import deletion_check
from hatezoo.zoo.explaining import explain
from hatezoo.zoo.scorer import Scorer

METHODS: tuple[Method, ...] = ("gradient", "occlusion")
CHECKED_POSTS = 50
EXAMPLES = "saliency_examples"
"""The array that holds the explained posts, as JSON. It is never committed."""

_EXAMPLES_OF_A_CLASS = 3
_FEWEST_WORDS = 4


def study(scorer: Scorer, posts: Posts, rows: Rows, probabilities: np.ndarray, seed: int) -> Arrays:
    """Explain some of the test `rows`, to which the scorer's network gave `probabilities`."""
    is_long = np.array([len(post.split()) >= _FEWEST_WORDS for post in posts.at(rows)])
    rows, probabilities = rows[is_long], probabilities[is_long]

    examples = []
    for label, name in enumerate(posts.classes):
        surest_first = rows[np.argsort(-probabilities[:, label], kind="stable")]
        own = surest_first[posts.labels[surest_first] == label]
        for text in posts.raw(own[:_EXAMPLES_OF_A_CLASS]) if label != scorer.benign else ():
            examples.append(asdict(explain(scorer, text, method="gradient", label=name)))
    results = {EXAMPLES: np.array(json.dumps(examples))}

    flagged = rows[probabilities.argmax(axis=1) != scorer.benign]
    sample = posts.raw(np.random.default_rng(seed).permutation(flagged)[:CHECKED_POSTS])
    for method in METHODS if sample else ():
        check = deletion_check(scorer, sample, method=method, seed=seed)
        results[f"deletion_{method}"] = np.array([check.posts, check.top, check.random])
    return results


def deletion_columns(result: Arrays) -> Row:
    """The figures of `study`'s deletion checks. There are none if the model flagged no post."""
    return {
        f"deletion_{method}_{figure}": value
        for method in METHODS
        if f"deletion_{method}" in result
        for figure, value in zip(
            ("posts", "top", "random"), result[f"deletion_{method}"], strict=True
        )
    }


def stored_examples(arrays: Arrays) -> list[Explanation]:
    """The explanations that `study` made."""
    return [
        Explanation(**{**example, "words": tuple(Word(*word) for word in example["words"])})
        for example in json.loads(arrays[EXAMPLES].item())
    ]
