"""The plausibility of explanations (against human rationales) and their faithfulness (deletion).

Words are weighted for the hate score by `explain`'s default method. That needs only scores, so a
scoring function is measured in the same way as a model of the zoo.
"""

from collections.abc import Container, Sequence

import numpy as np

from hatezoo.audit.model import AuditedModel
from hatezoo.audit.posts import AuditContext, NotRunError, Results, fixed_permutation
from hatezoo.evaluation.ranking import average_precision, token_f1
from hatezoo.scoring.explaining import phrases_of, with_phrases

TOP_WORDS = 5
DELETED_WORDS = 3
MAX_WORDS = 100
"""Longer posts are skipped, since occlusion takes time quadratic in a post's length."""

_RANDOM_DRAWS = 5
# Equal inputs in different rows of a batch differ in their last digits.
_DECIMALS = 6


def word_weights(model: AuditedModel, posts: Sequence[list[str]]) -> list[np.ndarray]:
    """For each post, given as words, the weight of each of them."""
    whole = model([" ".join(words) for words in posts]).scores
    shorter = [_without(words, [at]) for words in posts for at in range(len(words))]
    ends = np.cumsum([len(words) for words in posts])
    after = np.split(model(shorter).scores, ends[:-1])
    phrases = [
        " ".join(words[phrase])
        for words in posts
        for at in range(len(words))
        for phrase in phrases_of(at)
    ]
    rises = model(phrases).scores - model([""]).scores
    gains = np.split(rises.reshape(ends[-1], -1), ends[:-1])
    return [
        np.round(with_phrases(score - rest, own, score), _DECIMALS)
        for score, rest, own in zip(whole, after, gains, strict=True)
    ]


def rationales(context: AuditContext) -> Results:
    """Agreement with HateXplain's annotators on hateful posts, against a random baseline."""
    posts = context.test_posts("hatexplain")
    masks = [np.array(list(marks)) == "1" for marks in posts.columns["rationale"]]
    is_hate = posts.is_hate
    usable = [
        row
        for row in fixed_permutation(len(masks)).tolist()
        if is_hate[row]
        and masks[row].any()
        and len(posts.texts[row].split()) == len(masks[row]) <= MAX_WORDS
    ]
    if not (rows := usable[: context.max_posts // 10]):
        raise NotRunError("No hateful test post has a rationale.")
    weights = word_weights(context.model, [posts.texts[row].split() for row in rows])
    rng = np.random.RandomState(0)

    def agreement(all_weights: list[np.ndarray]) -> Results:
        pairs = [(masks[row], one) for row, one in zip(rows, all_weights, strict=True)]
        f1 = [token_f1(marked, _top_words(one, TOP_WORDS, rng)) for marked, one in pairs]
        auprc = [average_precision(marked, one) or 0.0 for marked, one in pairs]
        return {"token_f1": float(np.mean(f1)), "auprc": float(np.mean(auprc))}

    chance = agreement([rng.random_sample(len(one)) for one in weights])
    return {"tested_on": context.describe(posts.take(rows)), **agreement(weights), "random": chance}


def deletion(context: AuditContext) -> Results:
    """The mean score of flagged posts without their top words, and with those alone."""
    posts = context.posts.sample(context.max_posts)
    model = context.model_for(posts)
    is_hate_score = model is context.model
    flagged = model.predicts_hate(posts.texts) if is_hate_score else model(posts.texts).flagged
    usable = [
        row
        for row, text in enumerate(posts.texts)
        if flagged[row] and DELETED_WORDS < len(text.split()) <= MAX_WORDS
    ]
    if not usable:
        raise NotRunError(f"The model flags no post of {DELETED_WORDS + 1} to {MAX_WORDS} words.")
    posts = posts.take(usable[: context.max_posts // 10])
    split = [text.split() for text in posts.texts]
    rng = np.random.RandomState(0)
    versions: dict[str, list[str]] = {"without_top": [], "without_random": [], "top_alone": []}
    for words, weights in zip(split, word_weights(model, split), strict=True):
        top = _top_words(weights, DELETED_WORDS, rng)
        versions["without_top"].append(_without(words, top))
        versions["top_alone"].append(" ".join(words[at] for at in sorted(top)))
        for _ in range(_RANDOM_DRAWS):
            drawn = rng.choice(len(words), DELETED_WORDS, replace=False).tolist()
            versions["without_random"].append(_without(words, drawn))

    def outcome(texts: list[str]) -> Results:
        scores, still_flagged = model(texts)
        return {"mean_score": float(scores.mean()), "flagged": float(still_flagged.mean())}

    return {
        "tested_on": context.describe(posts),
        "whole": outcome(posts.texts),
        **{name: outcome(texts) for name, texts in versions.items()},
    }


def _top_words(weights: np.ndarray, count: int, rng: np.random.RandomState) -> list[int]:
    """The indices of the largest weights. Ties are broken at random, not by position."""
    return np.lexsort((rng.random_sample(len(weights)), -weights))[:count].tolist()


def _without(words: Sequence[str], deleted: Container[int]) -> str:
    return " ".join(word for at, word in enumerate(words) if at not in deleted)
