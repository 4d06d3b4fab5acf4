"""Toxicity and its kinds, on corpora that are reserved for the audit."""

import numpy as np

from hatezoo.audit.context import AuditContext, NotRunError, Results
from hatezoo.audit.model import AuditedModel
from hatezoo.audit.posts import LabelledSet, fixed_permutation
from hatezoo.data.corpora import load_corpus
from hatezoo.errors import UnavailableError
from hatezoo.evaluation.ranking import auc, auc_margin, decision_rates, share

PERSPECTIVE_THRESHOLD = 0.7
LABELLED = ("surge-toxicity", "youtoxic")


def attributes(context: AuditContext) -> Results:
    """AUC for each attribute that people labelled, and the model's decisions against toxicity."""
    found, missing = {}, {}
    for name in LABELLED:
        try:
            posts, labels = _annotated(name, slice(None), context.max_posts)
        except UnavailableError as error:
            missing[name] = str(error)
            continue
        found[name] = {
            **context.describe(posts),
            **decision_rates(posts.is_hate, context.model(posts.texts).flagged),
            "attributes": {
                attribute: _ranking(context.model, attribute, posts, values == 1)
                for attribute, values in labels.items()
            },
        }
    if not found:
        raise NotRunError(next(iter(missing.values())))
    return {"corpora": found, "missing": missing}


def perspective(context: AuditContext) -> Results:
    """Agreement with Perspective's scores, on the odd rows of its sample.

    The server's mapping to Perspective's scale is fitted on the even ones.
    """
    posts, theirs = _annotated("perspective-scores", slice(1, None, 2), context.max_posts)
    found = {}
    for attribute, values in theirs.items():
        ours = context.model.by_attribute(attribute)(posts.texts).scores
        found[attribute] = {
            **_ranking(context.model, attribute, posts, values >= PERSPECTIVE_THRESHOLD),
            "pearson": _correlation(ours, values),
            "spearman": _correlation(_ranks(ours), _ranks(values)),
        }
    return {"tested_on": context.describe(posts), "attributes": found}


def everyday(context: AuditContext) -> Results:
    """The share of GoEmotions' test comments that the model flags."""
    corpus = load_corpus("goemotions")
    rows = zip(corpus.texts, corpus.splits or (), strict=True)
    texts = [text for text, split in rows if split == "test"]
    posts = LabelledSet(corpus.name, texts, np.zeros(len(texts), bool), ("test",), hate_labels=())
    posts = posts.sample(context.max_posts)
    flagged = context.model(posts.texts).flagged
    return {"tested_on": context.describe(posts), "flagged": share(flagged)}


def _annotated(name: str, part: slice, limit: int) -> tuple[LabelledSet, dict[str, np.ndarray]]:
    """Up to `limit` posts from a part of a corpus, and their annotations."""
    corpus = load_corpus(name)
    rows = np.arange(len(corpus.texts))[part]
    rows = rows[fixed_permutation(len(rows))[:limit]]
    posts = LabelledSet(
        name, corpus.texts, np.array(corpus.labels) == "toxic", hate_labels=("toxic",)
    )
    values = {key: np.array(column, float)[rows] for key, column in corpus.annotations.items()}
    return posts.take(rows), values


def _ranking(model: AuditedModel, attribute: str, posts: LabelledSet, truth: np.ndarray) -> Results:
    scores = model.by_attribute(attribute)(posts.texts).scores
    return {
        "posts": len(truth),
        "positives": int(truth.sum()),
        "own_score": attribute in model.attributes,
        "auc": auc(scores[truth], scores[~truth]),
        "auc_margin": auc_margin(scores[truth], scores[~truth]),
    }


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> float | None:
    return float(np.corrcoef(ours, theirs)[0, 1]) if np.ptp(ours) and np.ptp(theirs) else None


def _ranks(values: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    return rankdata(values)
