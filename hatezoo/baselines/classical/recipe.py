"""The classical models' settings, TF-IDF features, fitting and entries in the zoo.

BiCapsHate's paper gives no settings, so all are ours. The features equal scikit-learn's, which is
imported only to fit. Only the arrays that it learnt are kept, so nothing is pickled.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.errors import HatezooError
from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.encoding import padded, window_spans
from hatezoo.preprocessing.language import (
    PLAIN_TEXT,
    WORDS_ONLY,
    clean_training_posts,
    reads_english,
)
from hatezoo.preprocessing.vocabulary import NO_WORD, document_frequencies, warn_of_no_shared_words
from hatezoo.recipe import DECIDED, Config, Featurizer, Fitted, Inputs, Recipe
from hatezoo.words import WORD, rejoin


@dataclass(frozen=True, kw_only=True)
class ClassicalConfig(Config):
    """A `learner` over TF-IDF. It ignores the epochs, batch size and optimiser."""

    learner: Literal["logistic", "naive-bayes", "tree", "forest"] = "logistic"
    reads: Literal["ngrams", "words"] = "ngrams"
    """Word 1-2-grams and character 2-5-grams of the raw post, or BiCapsHate's cleaned words."""
    min_count: int = 1
    """The minimum document frequency: a term in fewer training posts is dropped."""
    max_length: int = 100
    """A longer post is scored in windows of this many words. Training reads it whole."""
    regularisation: float = 1.0
    """The inverse of logistic regression's C, or naive Bayes's smoothing."""
    trees: int = 100
    """The number of trees in a random forest."""

    # Set during training.
    num_terms: int = field(default=1, metadata=DECIDED)
    num_nodes: int = field(default=1, metadata=DECIDED)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.regularisation == 0:
            raise HatezooError("regularisation must be above 0.")
        if self.num_attributes:
            raise HatezooError("A classical model has no attributes. Train a network instead.")
        if self.multi_label and self.learner != "logistic":
            raise HatezooError(
                f"The learner {self.learner} takes one label a post. "
                "For several, train tfidf or a network."
            )

    @property
    def num_trees(self) -> int:
        """How many trees vote: none in a linear model."""
        return {"tree": 1, "forest": self.trees}.get(self.learner, 0)


_ENGLISH_WORD = re.compile(r"\b\w\w+\b")  # As scikit-learn has it.


def word_ngrams(post: str, word: Any = _ENGLISH_WORD) -> list[str]:
    """The unigrams and bigrams of what the pattern `word` finds."""
    words = word.findall(post)
    return [*words, *map(" ".join, pairwise(words))]


def character_ngrams(post: str) -> Iterator[str]:
    """Character 2- to 5-grams within each space-padded word, as scikit-learn's `char_wb`."""
    for word in post.split():
        spaced = f" {word} "
        for size in range(2, 6):
            yield from (spaced[at : at + size] for at in range(len(spaced) - size + 1))


def _analysers(config: ClassicalConfig) -> list[Callable[[str], Any]]:
    if config.reads == "words":
        return [str.split]
    if reads_english(config):
        return [word_ngrams, character_ngrams]
    # Character n-grams run across the characters that cleaning has separated.
    return [lambda post: word_ngrams(post, WORD), lambda post: character_ngrams(rejoin(post))]


class TfidfFeaturizer(Featurizer):
    """Sublinear TF-IDF. Each analyser has its own block of terms, which is L2-normalised.

    Args:
        posts: The number of training posts.
        blocks: For each analyser, the document frequency of each term.
    """

    def __init__(
        self, config: ClassicalConfig, pipeline: Pipeline, posts: int, blocks: list[dict[str, int]]
    ) -> None:
        self.config, self.pipeline, self.posts, self.blocks = config, pipeline, posts, blocks
        self._ids: list[dict[str, int]] = []
        self.num_terms = 0
        for block in blocks:
            self._ids.append({term: at for at, term in enumerate(block, self.num_terms + 1)})
            self.num_terms += len(block)
        counts = np.array([posts, *(count for block in blocks for count in block.values())])
        self._idf = np.log((1 + posts) / (1 + counts)) + 1

    @classmethod
    def fit(
        cls,
        config: ClassicalConfig,
        texts: Sequence[str],
        seed: int,
        originals: Sequence[str] | None = None,
    ) -> Fitted:
        """If another model has cleaned `texts`, the raw `originals` say which are repeats."""
        pipelines = (
            (cleaning_pipeline(), WORDS_ONLY)
            if config.reads == "words"
            else (Pipeline([steps.lowercase]), PLAIN_TEXT)
        )
        config, pipeline, cleaned = clean_training_posts(config, texts, *pipelines)
        blocks = []
        for analyse in _analysers(config):
            counts = document_frequencies(originals or texts, cleaned, analyse, config.min_posts)
            blocks.append({term: n for term, n in sorted(counts.items()) if n >= config.min_count})
        if not any(blocks):
            if not config.min_posts or config.min_count > config.min_posts:
                raise HatezooError("No terms are left in the training posts. Lower min_count.")
            warn_of_no_shared_words(config.min_posts)
            blocks[0] = {NO_WORD: 0}
        featurizer = cls(config, pipeline, len(texts), blocks)
        return Fitted(featurizer, config.updated({"num_terms": featurizer.num_terms}))

    @classmethod
    def from_state(cls, config: ClassicalConfig, state: Mapping[str, Any]) -> Self:
        blocks = [dict(zip(one["terms"], one["counts"], strict=True)) for one in state["blocks"]]
        return cls(config, Pipeline.from_config(state["cleaning"]), state["posts"], blocks)

    def state(self) -> dict[str, Any]:
        blocks = [{"terms": list(block), "counts": list(block.values())} for block in self.blocks]
        return {"cleaning": self.pipeline.to_config(), "posts": self.posts, "blocks": blocks}

    def clean(self, text: str) -> str:
        return self.pipeline(text)

    def windows(self, cleaned: str) -> list[str]:
        words = cleaned.split()
        spans = window_spans(len(words), self.config.max_length)
        return [" ".join(words[start:stop]) for start, stop in spans]

    def vector(self, cleaned: str) -> tuple[np.ndarray, np.ndarray]:
        """The ids of a post's terms, which start at 1, and their values."""
        all_terms, all_values = [], []
        for analyse, ids in zip(_analysers(self.config), self._ids, strict=True):
            counts = Counter(filter(None, map(ids.get, analyse(cleaned))))
            terms = np.fromiter(counts, np.int32, len(counts))
            values = (1 + np.log(list(counts.values()))) * self._idf[terms]
            all_terms.append(terms)
            all_values.append(values / (np.linalg.norm(values) or 1))
        return np.concatenate(all_terms), np.concatenate(all_values)

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        vectors = [self.vector(post) for post in cleaned]
        return {
            "terms": padded([terms for terms, _ in vectors]),
            "values": padded([values for _, values in vectors], dtype=np.float32),
        }


Weights = dict[str, np.ndarray]


def solve(
    fitted: Fitted, texts: Sequence[str], targets: np.ndarray, weights: np.ndarray, seed: int
) -> Fitted:
    """Train the estimator, and return `fitted` with its parameters as the network's weights."""
    config = cast(ClassicalConfig, fitted.config)
    matrix = term_matrix(cast(TfidfFeaturizer, fitted.featurizer), texts)
    if config.multi_label:
        return replace(fitted, tables=_one_vs_rest(config, matrix, targets, weights, seed))
    _check_classes(targets, weights, config.num_classes)
    learner = new_estimator(config, seed).fit(matrix, targets, sample_weight=weights)
    if not config.num_trees:
        return replace(fitted, tables=_linear_weights(learner))
    tables = _tree_weights([one.tree_ for one in getattr(learner, "estimators_", [learner])])
    config = config.updated({"num_nodes": len(tables["terms"])})
    return replace(fitted, config=config, tables=tables)


def tfidf_probabilities(
    train_texts: Sequence[str],
    train_labels: ArrayLike,
    test_texts: Sequence[str],
    num_classes: int,
    *,
    balanced: bool = True,
    solver: str = "lbfgs",
) -> np.ndarray:
    """Fit the model `tfidf` and score whole posts with it, without TensorFlow.

    Labels are integers below `num_classes`. The result has a row for each of `test_texts` and a
    column for each class, which is 0 for a class that training never saw. `balanced` weighs the
    classes equally, and `solver` is scikit-learn's.
    """
    from threadpoolctl import threadpool_limits

    config = ClassicalConfig()
    featurizer = cast(TfidfFeaturizer, TfidfFeaturizer.fit(config, train_texts, 0).featurizer)
    learner = new_estimator(config, 0)
    learner.set_params(class_weight="balanced" if balanced else None, solver=solver)
    with threadpool_limits(1):  # On a sparse matrix, further threads mostly wait.
        learner.fit(term_matrix(featurizer, train_texts), train_labels)
    probabilities = np.zeros((len(test_texts), num_classes))
    probabilities[:, learner.classes_] = learner.predict_proba(term_matrix(featurizer, test_texts))
    return probabilities


def term_matrix(featurizer: TfidfFeaturizer, texts: Sequence[str]) -> Any:
    """A sparse row for each post. A term's column is its id minus one."""
    from scipy.sparse import csr_matrix

    terms, values = zip(*(featurizer.vector(featurizer.clean(text)) for text in texts), strict=True)
    starts = np.cumsum([0, *map(len, terms)])
    parts = np.concatenate(values), np.concatenate(terms) - 1, starts
    return csr_matrix(parts, shape=(len(texts), featurizer.num_terms))


def new_estimator(config: ClassicalConfig, seed: int) -> Any:
    """The estimator that `config` describes; other settings are scikit-learn's defaults."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.tree import DecisionTreeClassifier

    return {
        "logistic": LogisticRegression(C=1 / config.regularisation, max_iter=1000),
        "naive-bayes": MultinomialNB(alpha=config.regularisation),
        "tree": DecisionTreeClassifier(random_state=seed),
        "forest": RandomForestClassifier(config.trees, random_state=seed),
    }[config.learner]


def _check_classes(targets: np.ndarray, weights: np.ndarray, num_classes: int) -> None:
    if np.bincount(targets, weights, num_classes).min() <= 0:
        raise HatezooError("This model needs training posts of every class, with weights above 0.")


def _one_vs_rest(
    config: ClassicalConfig, matrix: Any, targets: np.ndarray, weights: np.ndarray, seed: int
) -> Weights:
    """A logistic regression for each column of `targets`, fitted on the rows that are not NaN."""
    weights = np.broadcast_to(weights.reshape(len(targets), -1), targets.shape)
    learners = []
    for column, column_weights in zip(targets.T, weights.T, strict=True):
        known = np.flatnonzero(~np.isnan(column))
        labels, known_weights = column[known].astype(int), column_weights[known]
        _check_classes(labels, known_weights, 2)
        learners.append(new_estimator(config, seed).fit(matrix[known], labels, known_weights))
    kernel = np.vstack([learner.coef_ for learner in learners])
    bias = np.concatenate([learner.intercept_ for learner in learners])
    return {"kernel": np.pad(kernel.T, [(1, 0), (0, 0)]), "bias": bias}


def _linear_weights(learner: Any) -> Weights:
    if hasattr(learner, "feature_log_prob_"):
        # Centring does not change the softmax, and keeps more float32 precision.
        kernel = learner.feature_log_prob_ - learner.feature_log_prob_.mean(axis=0)
        bias = learner.class_log_prior_
    else:
        kernel, bias = learner.coef_, learner.intercept_
    if len(kernel) == 1:  # A sigmoid is a softmax whose first logit is zero.
        kernel, bias = np.vstack([np.zeros_like(kernel), kernel]), np.append(0, bias)
    return {"kernel": np.pad(kernel.T, [(1, 0), (0, 0)]), "bias": bias}


def _tree_weights(trees: Sequence[Any]) -> Weights:
    """All trees' nodes, concatenated, in the form that `Forest` describes."""
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.stack([tree.children_left, tree.children_right], axis=1)
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    thresholds = np.concatenate([tree.threshold for tree in trees])
    rounded = thresholds.astype(np.float32)
    return {
        "roots": roots,
        "terms": np.concatenate([np.maximum(tree.feature + 1, 0) for tree in trees]),
        # Rounding down to float32 keeps every comparison with a float32 value the same.
        "thresholds": np.where(rounded > thresholds, np.nextafter(rounded, -np.inf), rounded),
        "children": np.concatenate(children).ravel(),
        "shares": np.concatenate([tree.value[:, 0] for tree in trees]),
    }


def _recipe(name: str, summary: str, **settings: Any) -> Recipe:
    config = ClassicalConfig.of(settings)
    return Recipe(
        name=name,
        summary=summary,
        config=config,
        featurizer=TfidfFeaturizer,
        model_module="hatezoo.baselines.classical.model",
        solve=solve,
        supports_multi_label=config.learner == "logistic",
    )


RECIPES = [
    _recipe("tfidf", "The TF-IDF baseline: logistic regression on word and character n-grams"),
    _recipe("naive-bayes", "Naive Bayes on words", learner="naive-bayes", reads="words"),
    _recipe("decision-tree", "A decision tree on words", learner="tree", reads="words"),
    _recipe("random-forest", "A random forest on words", learner="forest", reads="words"),
]
