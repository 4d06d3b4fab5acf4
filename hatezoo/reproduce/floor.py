"""The TF-IDF floor on a paper's folds."""

import numpy as np

from hatezoo.reproduce.folds import Arrays, Split, pooled_outcome, run_splits
from hatezoo.reproduce.jobs import Advance, Outcome
from hatezoo.reproduce.posts import Posts
from hatezoo.reproduce.sharing import Shared

FLOOR = "TF-IDF floor"


class Floor:
    """`baselines.floor`, counting a corpus's n-grams once for all splits.

    A split keeps only the n-grams of its own training rows, and weighs them by those rows alone.
    It has class weights only if it is `balanced`.
    """

    def __init__(self, posts: Posts, balanced: bool = False) -> None:
        from sklearn.feature_extraction.text import CountVectorizer

        words = CountVectorizer(ngram_range=(1, 2))
        characters = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5))
        self.counts = [counter.fit_transform(posts.texts) for counter in (words, characters)]
        self.labels = posts.labels
        self.class_weight = "balanced" if balanced else None

    def __call__(self, split: Split) -> Arrays:
        from scipy.sparse import hstack
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        seen, blocks = split.seen, []
        for counts in self.counts:
            known = counts[:, np.flatnonzero(counts[seen].getnnz(axis=0))]
            blocks.append(TfidfTransformer(sublinear_tf=True).fit(known[seen]).transform(known))
        features = hstack(blocks, format="csr")
        # Newton's method takes a third of L-BFGS's time here, and further threads mostly wait.
        with threadpool_limits(1):
            model = LogisticRegression(solver="newton-cg", class_weight=self.class_weight)
            model.fit(features[seen], self.labels[seen])
        return {test: model.predict_proba(features[rows]) for test, rows in split.tests.items()}


def run_floor(shared: Shared[Posts], balanced: bool, key: str, advance: Advance) -> Outcome:
    """The floor's scores on one corpus."""
    posts = shared.value
    results = run_splits(key, posts.splits, Floor(posts, balanced), advance)
    return pooled_outcome(posts.splits, results, posts.labels, posts.classes)
