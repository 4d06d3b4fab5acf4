"""Count a model's errors on the held-out fifth of the preset's model-written comments."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hatezoo.cli.inputs import open_model
from hatezoo.console import note
from hatezoo.errors import HatezooError
from hatezoo.evaluation.ranking import auc
from hatezoo.files import check_writable, write_text
from hatezoo.reports.tables import markdown_table
from preset.examples import load_comments
from preset.labels import NEITHER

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
        "can be of several kinds. `python -m benchmarks.hard_comments` measures it."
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
