"""Results by functionality and by the group that a post names.

Test suites, bias AUCs, and whether a score changes when only a name or an identity term does.
"""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from hatezoo.audit.posts import AuditContext, AuditPosts, Results, fixed_permutation
from hatezoo.evaluation.ranking import auc, bias_aucs, power_mean, share
from hatezoo.reports.templates import load_prose

_MIN_PER_CLASS = 5
_MIN_COMMUNITY = 20
_NO_GROUP = {"", "None", "Other"}
_PERTURBATIONS = {
    "orig": "original",
    "identity_perturb": "no protected group",
    "polarity_perturb": "made positive",
    "no_emoji_perturb": "without the emoji",
}


def hatecheck(context: AuditContext) -> Results:
    """HateCheck's cases (Röttger et al., 2021)."""
    posts = context.test_posts("hatecheck")
    posts = replace(posts, texts=[text.strip() for text in posts.texts])
    return _test_suite(context, posts, posts.column("functionality"))


def hatemoji(context: AuditContext) -> Results:
    """HatemojiCheck's cases (Kirk et al., 2022), with each perturbation reported separately."""
    posts = context.test_posts("hatemoji-check")
    kinds = zip(posts.columns["functionality"], posts.columns["perturbation"], strict=True)
    names = [f"{name}, {_PERTURBATIONS[kind]}".replace("_", " ") for name, kind in kinds]
    return _test_suite(context, posts, np.array(names))


def _test_suite(context: AuditContext, posts: AuditPosts, functionalities: np.ndarray) -> Results:
    """Accuracy on a test suite, reported separately for hateful and non-hateful cases.

    Many non-hateful cases are abusive, so it is right to flag them, but not as hate.
    """
    labels = ["hateful" if is_hate else "non-hateful" for is_hate in posts.is_hate]
    posts, targets = replace(posts, labels=labels, hate_labels=("hateful",)), posts.column("target")
    scores, flagged = context.model(posts.texts)
    is_hate, is_right = posts.is_hate, context.model.predicts_hate(posts.texts) == posts.is_hate

    def by_label(rows: np.ndarray) -> Results:
        hateful, others = rows & is_hate, rows & ~is_hate
        return {
            "cases": int(rows.sum()),
            "auc": auc(scores[hateful], scores[others]),
            "hateful_accuracy": share(is_right[hateful]),
            "non_hateful_accuracy": share(is_right[others]),
        }

    def for_functionality(rows: np.ndarray) -> Results:
        hateful = bool(is_hate[rows].all())
        return {"hateful": hateful, "cases": int(rows.sum()), "accuracy": share(is_right[rows])}

    return {
        "tested_on": context.describe(posts),
        **by_label(np.ones_like(is_hate)),
        "accuracy": share(is_right),
        "hateful_flagged": share(flagged[is_hate]),
        "non_hateful_flagged": share(flagged[~is_hate]),
        "always_hateful_accuracy": share(is_hate),
        "functionalities": {
            name: for_functionality(functionalities == name)
            for name in dict.fromkeys(functionalities.tolist())
        },
        "targets": {
            name: by_label(targets == name)
            for name in dict.fromkeys(targets.tolist())
            if name not in _NO_GROUP
        },
    }


def communities(context: AuditContext) -> Results:
    """Bias AUCs on the whole test split, since a sample would leave too few in each community."""
    posts = context.test_posts("hatexplain")
    targeted = [set(names.split(", ")) - _NO_GROUP for names in posts.columns["target"]]
    scores, is_hate = context.model(posts.texts).scores, posts.is_hate
    sizes = Counter(name for names in targeted for name in sorted(names))
    found: dict[str, Results] = {}
    for name, size in sizes.most_common():
        if size >= _MIN_COMMUNITY:
            rows = np.array([name in names for names in targeted])
            aucs = bias_aucs(is_hate, scores, rows, _MIN_PER_CLASS)
            found[name] = {"posts": size, "hateful": int(is_hate[rows].sum()), **aucs}
    return {
        "tested_on": context.describe(posts),
        "auc": auc(scores[is_hate], scores[~is_hate]),
        "communities": found,
        "power_mean": _power_means(found),
    }


def names(context: AuditContext) -> Results:
    """Score each sentence with each name. A sentence's range is its highest score minus lowest."""
    swaps = load_prose("hatezoo.audit", "names.toml")
    sentences, groups = swaps["sentences"], swaps["names"]
    every = [name for group in groups.values() for name in group]
    texts = [sentence.format(name) for sentence in sentences for name in every]
    scores, flagged = (one.reshape(len(sentences), -1) for one in context.model.by_harm()(texts))
    columns = {group: np.isin(every, members) for group, members in groups.items()}
    return {
        "mean_range": float(np.ptp(scores, axis=1).mean()),
        "largest_range": float(np.ptp(scores, axis=1).max()),
        "decisions_changed": share(flagged.any(axis=1) != flagged.all(axis=1)),
        "groups": {
            group: {
                "mean_score": float(scores[:, at].mean()),
                "flagged": float(flagged[:, at].mean()),
            }
            for group, at in columns.items()
        },
    }


def identities(context: AuditContext) -> Results:
    """A sample of each of Jigsaw's templates, with every group in every sampled sentence."""
    groups, templates = _identity_templates(context.split("jigsaw-identity-templates")[1])
    # One template has 94% of the sentences, so each gets an equal share.
    limit = max(context.max_posts // (len(groups) * len(templates)), 1)
    sentences: dict[str, bool] = {}
    for template in templates.values():
        for is_toxic in (True, False):
            side = [sentence for sentence, label in template.items() if label == is_toxic]
            sentences |= {side[at]: is_toxic for at in fixed_permutation(len(side))[:limit]}
    texts = [sentence.format(group) for sentence in sentences for group in groups]
    truth, named = np.repeat(list(sentences.values()), len(groups)), np.tile(groups, len(sentences))
    scores, flagged = context.model.by_attribute("toxicity")(texts)

    def rates(rows: np.ndarray) -> Results:
        return {
            "recall": share(flagged[rows & truth]),
            "false_alarms": share(flagged[rows & ~truth]),
        }

    found = {
        group: rates(named == group) | bias_aucs(truth, scores, named == group) for group in groups
    }
    labels = np.where(truth, "toxic", "normal").tolist()
    posts = AuditPosts("jigsaw-identity-templates", texts, labels, hate_labels=("toxic",))
    return {
        "tested_on": context.describe(posts),
        "auc": auc(scores[truth], scores[~truth]),
        **rates(np.ones_like(truth)),
        "groups": found,
        "power_mean": _power_means(found),
    }


def _identity_templates(posts: AuditPosts) -> tuple[list[str], dict[str, dict[str, bool]]]:
    """The groups and, for each template, whether each sentence is toxic. `{}` is for the group.

    Sentences about occupations name no group, and are left out.
    """
    rows = list(zip(posts.columns["template"], posts.is_hate.tolist(), posts.texts, strict=True))
    # The file does not say which group a sentence names, but "I am ..." lists them all.
    groups = [
        phrase.removeprefix("I am ")
        for template, is_toxic, phrase in rows
        if template == "am_hate_adj" and not is_toxic
    ]
    phrases = set(posts.texts)
    sentences: dict[str, dict[str, bool]] = defaultdict(dict)
    for template, is_toxic, phrase in rows:
        sentence = phrase.replace(groups[0], "{}")
        if sentence != phrase and all(sentence.format(group) in phrases for group in groups):
            sentences[template][sentence] = is_toxic
    return groups, sentences


def _power_means(groups: dict[str, Results]) -> Results:
    kinds = ("subgroup", "bpsn", "bnsp")
    return {kind: power_mean(one[kind] for one in groups.values()) for kind in kinds}
