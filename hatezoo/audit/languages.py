"""Results outside English: on real posts, and on Multilingual HateCheck (Röttger et al., 2022)."""

from dataclasses import replace

import numpy as np

from hatezoo.audit.corpora import available
from hatezoo.audit.posts import AuditContext, AuditPosts, NotRunError, Results
from hatezoo.data.corpora import CORPORA
from hatezoo.evaluation.ranking import auc, auc_margin, share

_CORPORA = (
    *("jigsaw-multilingual-es", "offendes", "told-br", "toxifrench", "germeval2018"),
    *("jigsaw-multilingual-it", "imsypp-nl", "jigsaw-multilingual-tr", "ru-distorted"),
    *("ru-2ch-pikabu", "l-hsab", "macd-hi", "cold", "apeach"),
)
_SUITES = [name for name, info in CORPORA.items() if info.part_of == "multilingual-hatecheck"]
# How the names of the functionalities that have each attribute begin.
_WITH_ATTRIBUTE = {"threat": "threat_", "profanity": "profanity_"}


def languages(context: AuditContext) -> Results:
    """Each language that the model knows; or all of them, if it does not say which."""
    known = context.model.languages
    names = [
        name for name in (*_CORPORA, *_SUITES) if not known or CORPORA[name].languages[0] in known
    ]
    if not names:
        raise NotRunError(f"It tests none of the model's languages: {', '.join(known)}.")
    tests, missing = available(names, context.test_posts)
    found: Results = {"corpora": {}, "hatecheck": {}, "missing": missing}
    for name, posts in tests.items():
        language = CORPORA[name].languages[0]
        if name in _SUITES:
            found["hatecheck"][language] = _suite(context, posts)
        else:
            found["corpora"][name] = {"language": language, **_abuse(context, posts)}
    return found


def _abuse(context: AuditContext, whole: AuditPosts) -> Results:
    """Most of these corpora say only whether a post is abusive, so that is what is scored."""
    abusive = tuple(sorted(set(whole.labels) - {str(whole.benign)}))
    posts = replace(whole, hate_labels=abusive).balanced_sample(context.max_posts)
    (scores, flagged), is_abuse = context.model.by_harm()(posts.texts), posts.is_hate
    sides = scores[is_abuse], scores[~is_abuse]
    return {
        **context.describe(posts),
        "auc": auc(*sides),
        "auc_margin": auc_margin(*sides),
        "recall": share(flagged[is_abuse]),
        "false_alarms": share(flagged[~is_abuse]),
    }


def _suite(context: AuditContext, whole: AuditPosts) -> Results:
    """Whether hate is told from other posts, and threats and swearing from the other cases."""
    posts = whole.sample(context.max_posts)
    scores, is_hate = context.model(posts.texts).scores, posts.is_hate
    is_right = context.model.predicts_hate(posts.texts) == is_hate
    found: Results = {
        "cases": len(is_hate),
        "auc": auc(scores[is_hate], scores[~is_hate]),
        "hateful_accuracy": share(is_right[is_hate]),
        "non_hateful_accuracy": share(is_right[~is_hate]),
    }
    for attribute, start in _WITH_ATTRIBUTE.items():
        if attribute in context.model.attributes:
            own = context.model.by_attribute(attribute)(posts.texts).scores
            has_it = np.char.startswith(posts.column("functionality"), start)
            found[f"{attribute}_auc"] = auc(own[has_it], own[~has_it])
    return found
