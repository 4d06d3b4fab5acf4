"""The TF-IDF floor: the linear model that a neural one has to beat to be worth its cost."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def floor_probabilities(
    train_texts: Sequence[str], train_labels: ArrayLike, test_texts: Sequence[str], num_classes: int
) -> np.ndarray:
    """Fit class-weighted logistic regression on word 1-2-grams and character 2-5-grams.

    Labels are integers below `num_classes`. The result has a row for each of `test_texts` and a
    column for each class, which is 0 for a class that training never saw.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    classifier = LogisticRegression(class_weight="balanced", max_iter=1000)
    model = make_pipeline(make_union(words, characters), classifier).fit(train_texts, train_labels)
    probabilities = np.zeros((len(test_texts), num_classes))
    probabilities[:, classifier.classes_] = model.predict_proba(test_texts)
    return probabilities
