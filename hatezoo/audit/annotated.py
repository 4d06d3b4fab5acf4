"""Loading test sets that have extra annotations: test suites, templates and rationales."""

import json
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from hatezoo.audit.posts import LabelledSet
from hatezoo.data.cache import fetch
from hatezoo.data.catalogue import CORPORA
from hatezoo.data.records import read_columns, read_text

_NO_COMMUNITY = {"None", "Other"}
_HATEMOJI_SETS = {
    "orig": "original",
    "identity_perturb": "no protected group",
    "polarity_perturb": "made positive",
    "no_emoji_perturb": "without the emoji",
}


class HateCheck(NamedTuple):
    """A functional test suite's cases. A target is empty where no protected group is named."""

    posts: LabelledSet
    functionalities: np.ndarray
    targets: np.ndarray


class IdentityTemplates(NamedTuple):
    """Jigsaw's identity-term templates.

    Attributes:
        sentences: For each template, whether each sentence is toxic. `{}` stands for the group.
    """

    groups: list[str]
    sentences: dict[str, dict[str, bool]]


class HateXplain(NamedTuple):
    """HateXplain's test split.

    Attributes:
        communities: For each post, the communities that most of its annotators name as targets.
        rationales: For each token, whether at least half of the post's rationales mark it.
    """

    posts: LabelledSet
    communities: list[set[str]]
    rationales: list[np.ndarray]


def load_hatecheck() -> HateCheck:
    """Read HateCheck, downloading it first if necessary."""
    columns = ("test_case", "label_gold", "functionality", "target_ident")
    rows = read_columns(fetch(*CORPORA["hatecheck"].files), *columns)
    texts, labels, functionalities, targets = zip(*rows, strict=True)
    cases = [text.strip() for text in texts]
    posts = LabelledSet("hatecheck", cases, np.array(labels) == "hateful", hate_labels=("hateful",))
    return HateCheck(posts, np.array(functionalities), np.array(targets))


def load_hatemoji_check() -> HateCheck:
    """Read HatemojiCheck. Each perturbation of a functionality is reported separately."""
    columns = ("text", "label_gold", "functionality", "set", "target")
    rows = read_columns(fetch(*CORPORA["hatemoji-check"].files), *columns)
    texts, labels, functionalities, sets, targets = zip(*rows, strict=True)
    names = [
        f"{functionality}, {_HATEMOJI_SETS[kind]}".replace("_", " ")
        for functionality, kind in zip(functionalities, sets, strict=True)
    ]
    groups = ["" if target in _NO_COMMUNITY else target for target in targets]
    posts = LabelledSet(
        "hatemoji-check", list(texts), np.array(labels) == "1", hate_labels=("hateful",)
    )
    return HateCheck(posts, np.array(names), np.array(groups))


def load_identity_templates() -> IdentityTemplates:
    """Read Jigsaw's templates that name a group, except those that are about occupations."""
    columns = ("template", "toxicity", "phrase")
    rows = read_columns(fetch(*CORPORA["jigsaw-identity-templates"].files), *columns)
    # The file does not say which group a sentence names, but "I am ..." lists them all.
    groups = [
        phrase.removeprefix("I am ")
        for template, label, phrase in rows
        if (template, label) == ("am_hate_adj", "nontoxic")
    ]
    phrases = {phrase for *_, phrase in rows}
    sentences: dict[str, dict[str, bool]] = defaultdict(dict)
    for template, label, phrase in rows:
        sentence = phrase.replace(groups[0], "{}")
        if sentence != phrase and all(sentence.format(group) in phrases for group in groups):
            sentences[template][sentence] = label == "toxic"
    return IdentityTemplates(groups, dict(sentences))


def load_hatexplain() -> HateXplain:
    """Read the test posts that have a majority label, in the order of `load_corpus`."""
    records = json.loads(read_text(fetch(CORPORA["hatexplain"].files[0])))
    keys = json.loads(read_text(fetch(CORPORA["hatexplain"].files[1])))["test"]
    texts, is_hate, communities, rationales = [], [], [], []
    for post in (records[key] for key in sorted(keys)):
        annotators, tokens = post["annotators"], post["post_tokens"]
        [(label, votes)] = Counter(one["label"] for one in annotators).most_common(1)
        if 2 * votes <= len(annotators):
            continue
        named = Counter(target for one in annotators for target in set(one["target"]))
        agreed = {target for target, count in named.items() if 2 * count > len(annotators)}
        # A few masks have the wrong length for their post's tokens.
        masks = [mask for mask in post["rationales"] if len(mask) == len(tokens)]
        texts.append(" ".join(tokens))
        is_hate.append(label == "hatespeech")
        communities.append(agreed - _NO_COMMUNITY)
        rationales.append(np.mean(masks or [[0] * len(tokens)], axis=0) >= 0.5)
    posts = LabelledSet("hatexplain", texts, np.array(is_hate), ("test",))
    return HateXplain(posts, communities, rationales)
