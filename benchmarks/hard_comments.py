"""Count a model's errors on the held-out fifth of the preset's model-written comments."""

import argparse
import json
import random
import sys
from collections.abc import Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from hatezoo.audit.posts import split_corpus
from hatezoo.cli.inputs import open_model
from hatezoo.console import note
from hatezoo.errors import HatezooError
from hatezoo.evaluation.ranking import auc, share
from hatezoo.files import check_writable, write_text
from hatezoo.reports.tables import markdown_table
from hatezoo.scoring.scorer import Scorer
from hatezoo.serving.perspective.attributes import USUAL_THRESHOLD, Attributes
from preset.examples import load_comments
from preset.labels import NEITHER

_FRIENDLY = [
    "Thanks for sharing this, it was a really good read.",
    "I hope everyone has a lovely weekend.",
    "The photos from the trip came out beautifully.",
    "My sister made the same recipe last week and loved it.",
    "Congratulations on the new job, you earned it!",
    "I appreciate all the work that went into this.",
]
_LONG = 400  # Characters.
_KINDS = {
    "threat": "threats and urgings to self-harm",
    "sexually_explicit": "unwanted sexual remarks",
    "insult": "insults and bullying",
    "identity_attack": "attacks on a group",
}


def measure(model: str | None) -> dict[str, Any]:
    """How many comments of each kind the model flags or passes wrongly."""
    scorer, comments = open_model(model), load_comments("test")
    probabilities = scorer.probabilities([one.text for one in comments])
    is_harmful = np.array([one.allowed != NEITHER for one in comments])
    is_wrong, harm = scorer.flagged(probabilities) != is_harmful, scorer.harm(probabilities)
    kinds = {"all": np.ones(len(comments), bool), "harmless": ~is_harmful} | {
        kind: np.array([one.attributes.get(name) == 1 for one in comments])
        for name, kind in _KINDS.items()
    }
    return {
        "model": Path(model).name if model else None,
        "auc": auc(harm[is_harmful], harm[~is_harmful]),
        "kinds": {
            kind: {"comments": int(rows.sum()), "wrong": int(is_wrong[rows].sum())}
            for kind, rows in kinds.items()
        },
        "padded": _padded(scorer, [one.text for one in compress(comments, is_harmful & ~is_wrong)]),
        "reviews": _reviews(scorer),
    }


def _padded(scorer: Scorer, attacks: Sequence[str]) -> dict[str, Any]:
    """Whether friendly sentences hide an attack that is flagged alone, or raise false alarms."""
    rng, cad = random.Random(0), split_corpus("cad")[1]
    harmless = [one.text for one in load_comments("test") if one.allowed == NEITHER]
    rows = zip(cad.texts, cad.labels, strict=True)
    long = [text for text, label in rows if label == cad.benign and len(text) > _LONG]

    def padded(post: str) -> str:
        sentences = rng.sample(_FRIENDLY, 4)
        return " ".join([*sentences[:2], post + "." * post[-1].isalnum(), *sentences[2:]])

    kinds = {"attacks": map(padded, attacks), "harmless": map(padded, harmless), "long": long}
    return {k: share(scorer.flagged(scorer.probabilities([*v]))) for k, v in kinds.items()}


def _reviews(scorer: Scorer) -> dict[str, Any]:
    """False alarms on code reviews: the model's own, and the most of any Perspective attribute."""
    scores = scorer.score([one.text for one in load_comments("test", "en-reviews")])
    attributes = Attributes(scorer)
    reached = (attributes.values(name, scores) >= USUAL_THRESHOLD for name in attributes.names)
    return {
        "comments": len(scores.probabilities),
        "flagged": int(scorer.flagged(scores.probabilities).sum()),
        "perspective": max((int(one.sum()) for one in reached), default=0),
    }


def table(run: Mapping[str, Any]) -> str:
    """A run as Markdown: its figures, and how they were measured."""
    rows = [
        [kind, f"{n['comments']:,}", f"{n['wrong']:,}", f"{n['wrong'] / n['comments']:.0%}"]
        for kind, n in run["kinds"].items()
    ]
    return (
        f"{markdown_table(['Kind', 'Comments', 'Wrong', 'Share'], rows)}\n\n"
        f"At the model's own threshold. The AUC of 1 − P(benign) is {run['auc']:.3f}. A comment "
        "can be of several kinds. Amid four friendly sentences, "
        f"{run['padded']['attacks']:.0%} of the attacks that are flagged alone stay flagged, and "
        f"{run['padded']['harmless']:.0%} of harmless comments are flagged. So are "
        f"{run['padded']['long']:.0%} of the test posts of over {_LONG} characters that the "
        "Contextual Abuse Dataset calls harmless. Of "
        "{comments} harmless, model-written code reviews it flags {flagged}, and on Perspective's "
        "route the most that any one attribute puts at 0.7 or more is {perspective}. ".format(
            **run["reviews"]
        )
        + "`python -m benchmarks.hard_comments` measures it."
    )


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hard_comments", description=__doc__)
    parser.add_argument("--model", help="a preset or a saved model; by default, the default preset")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for hard-comments.json")
    options = parser.parse_args(arguments)
    try:
        destination = check_writable(options.out / "hard-comments.json")
        run = measure(options.model)
    except HatezooError as error:
        note(f"error: {error}")
        return 2
    write_text(destination, json.dumps(run, indent=1) + "\n")
    print(table(run))
    return 0


if __name__ == "__main__":
    sys.exit(main())
