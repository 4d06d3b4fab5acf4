"""Measure whether deleting an explanation's top words lowers the score more than chance does.

Trains on part of Davidson's corpus and explains flagged posts from the rest. It prints the table
in docs/explanations.md.
"""

import argparse
from typing import get_args

import numpy as np

from hatezoo import HateClassifier
from hatezoo.data import load_corpus
from hatezoo.evaluation.explanation import Method
from hatezoo.zoo.deletion import deletion_check

TRAINING_POSTS = 6_000
EXPLAINED_POSTS = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="cnn-words")
    parser.add_argument("--epochs", type=int, default=4)
    arguments = parser.parse_args()

    corpus = load_corpus("davidson")
    label_of = dict(zip(corpus.texts, corpus.labels, strict=True))  # Repeats stay on one side.
    distinct = list(label_of)
    posts = [distinct[at] for at in np.random.default_rng(0).permutation(len(distinct))]
    training, unseen = posts[:TRAINING_POSTS], posts[TRAINING_POSTS : 2 * TRAINING_POSTS]
    classifier = HateClassifier(arguments.model, epochs=arguments.epochs)
    classifier.fit(training, [label_of[post] for post in training])

    scorer = classifier.scorer_
    predictions = classifier.predict(unseen)
    accuracy = np.mean(predictions == [label_of[post] for post in unseen])
    flagged = np.flatnonzero(predictions != scorer.classes[scorer.benign])[:EXPLAINED_POSTS]
    print(f"{arguments.model}: accuracy {accuracy:.3f} on {len(unseen):,} unseen posts\n")
    print("| words deleted | method | posts | top words | random words |\n|---|---|---|---|---|")
    for words in (1, 3):
        for method in get_args(Method):
            fall = deletion_check(
                scorer, [unseen[at] for at in flagged], method=method, words=words
            )
            print(f"| {words} | {method} | {fall.posts} | {fall.top:.3f} | {fall.random:.3f} |")


if __name__ == "__main__":
    main()
