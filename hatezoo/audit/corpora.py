"""Results on other corpora: hate, toxicity and its kinds, and everyday comments."""

from collections.abc import Callable, Iterable

import numpy as np

from hatezoo.audit.model import AuditedModel
from hatezoo.audit.posts import AuditContext, AuditPosts, NotRunError, Results
from hatezoo.data.splits import letters_key
from hatezoo.errors import UnavailableError
from hatezoo.evaluation.ranking import auc, auc_margin, decision_rates, share

Trainer = Callable[[AuditPosts], AuditedModel]

_HATE_CORPORA = (
    *("davidson", "founta", "fox-news", "kaggle", "hatexplain", "waseem", "wz-ls", "trac"),
    *("dynahate", "measuring-hate-speech"),
)
_TOXICITY_CORPORA = ("surge-toxicity", "youtoxic")
_PERSPECTIVE_THRESHOLD = 0.7


def corpora(context: AuditContext) -> Results:
    """The audited model's results on every available corpus."""
    tests, missing = available(_HATE_CORPORA, context.test_posts)
    found = {}
    for name, whole in tests.items():
        posts = whole.balanced_sample(context.max_posts)
        (scores, flagged), is_hate = context.model_for(posts)(posts.texts), posts.is_hate
        found[name] = {
            **context.describe(posts),
            **_auc_with_margin(is_hate, scores),
            "recall": share(flagged[is_hate]),
            "false_alarms": share(flagged[~context.should_flag(posts)]),
        }
    return {"corpora": found, "missing": missing}


def matrix(context: AuditContext, recipe: str, train: Trainer, limit: int) -> Results:
    """Train a new model on each corpus, and report its AUC on the test posts of every corpus."""
    tests, missing = available(
        _HATE_CORPORA, lambda name: context.split(name)[1].balanced_sample(context.max_posts)
    )
    # Corpora borrow from each other, and official splits can share duplicates.
    tested = {letters_key(text) for posts in tests.values() for text in posts.texts}
    rows = {}
    stand_ins: set[str] = set()
    for name in tests:
        pool = context.split(name)[0]
        kept = (row for row, text in enumerate(pool.texts) if letters_key(text) not in tested)
        posts = pool.take(kept).balanced_sample(limit)
        model, aucs = train(posts), {}
        for other, test in tests.items():
            scores = model(test.texts).scores
            aucs[other] = auc(scores[test.is_hate], scores[~test.is_hate])
        rows[name] = {"training_posts": len(posts.texts), "auc": aucs}
        stand_ins.update(model.stand_ins)
    return {"recipe": recipe, "stand_ins": sorted(stand_ins), "rows": rows, "missing": missing}


def attributes(context: AuditContext) -> Results:
    """AUC for each attribute that people labelled, and the model's decisions against toxicity."""
    tests, missing = available(_TOXICITY_CORPORA, context.test_posts)
    found = {}
    for name, whole in tests.items():
        posts = whole.sample(context.max_posts)
        found[name] = {
            **context.describe(posts),
            **decision_rates(posts.is_hate, context.model(posts.texts).flagged),
            "attributes": {
                attribute: _ranking(context.model, attribute, posts, np.array(values) == 1)
                for attribute, values in posts.annotations.items()
            },
        }
    return {"corpora": found, "missing": missing}


def perspective(context: AuditContext) -> Results:
    """Agreement with Perspective's scores, on the odd rows of its sample.

    The server's mapping to Perspective's scale is fitted on the even ones.
    """
    from scipy.stats import rankdata

    whole = context.split("perspective-scores")[1]
    odd = whole.take(range(1, len(whole.texts), 2))
    posts = context.training.without_seen(odd).sample(context.max_posts)
    found = {}
    for attribute, values in posts.annotations.items():
        ours, theirs = context.model.by_attribute(attribute)(posts.texts).scores, np.array(values)
        found[attribute] = {
            **_ranking(context.model, attribute, posts, theirs >= _PERSPECTIVE_THRESHOLD),
            "pearson": _correlation(ours, theirs),
            "spearman": _correlation(rankdata(ours), rankdata(theirs)),
        }
    return {"tested_on": context.describe(posts), "attributes": found}


def everyday(context: AuditContext) -> Results:
    """The share of GoEmotions' test comments that the model flags."""
    posts = context.test_posts("goemotions").sample(context.max_posts)
    flagged = context.model(posts.texts).flagged
    return {"tested_on": context.describe(posts), "flagged": share(flagged)}


def available(
    names: Iterable[str], load: Callable[[str], AuditPosts]
) -> tuple[dict[str, AuditPosts], dict[str, str]]:
    """The posts of each corpus that can be used, and the reason for each that cannot."""
    tests, missing = {}, {}
    for name in names:
        try:
            tests[name] = load(name)
        except UnavailableError as error:
            missing[name] = str(error)
    if not tests:
        raise NotRunError(f"No corpus is available. {next(iter(missing.values()))}")
    return tests, missing


def _ranking(model: AuditedModel, attribute: str, posts: AuditPosts, truth: np.ndarray) -> Results:
    return {
        "posts": len(truth),
        "positives": int(truth.sum()),
        "own_score": attribute in model.attributes,
        **_auc_with_margin(truth, model.by_attribute(attribute)(posts.texts).scores),
    }


def _auc_with_margin(truth: np.ndarray, scores: np.ndarray) -> Results:
    sides = scores[truth], scores[~truth]
    return {"auc": auc(*sides), "auc_margin": auc_margin(*sides)}


def _correlation(ours: np.ndarray, theirs: np.ndarray) -> float | None:
    return float(np.corrcoef(ours, theirs)[0, 1]) if np.ptp(ours) and np.ptp(theirs) else None
