"""Compare what the service answers in Perspective's place with Perspective's published scores."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hatezoo.cli.inputs import open_model
from hatezoo.console import note
from hatezoo.data import load_corpus
from hatezoo.errors import HatezooError
from hatezoo.files import check_writable, write_text
from hatezoo.reports.tables import markdown_table
from hatezoo.serving.perspective.attributes import Attributes

THRESHOLDS = (0.5, 0.7, 0.9)


def agreement(ours: np.ndarray, theirs: np.ndarray) -> dict[str, Any]:
    """How far apart the scores lie, and how many comments each side flags at each threshold."""
    flagged = {
        str(threshold): {
            "perspective": int((theirs >= threshold).sum()),
            "hatezoo": int((ours >= threshold).sum()),
            "both": int((np.minimum(ours, theirs) >= threshold).sum()),
        }
        for threshold in THRESHOLDS
    }
    return {"mean_difference": round(float(np.abs(ours - theirs).mean()), 4), "flagged": flagged}


def measure(model: str | None) -> dict[str, Any]:
    """The agreement on the sample's odd rows. The mapping was fitted on the even ones."""
    scorer, sample = open_model(model), load_corpus("perspective-scores")
    attributes, scores = Attributes(scorer), scorer.score(sample.texts[1::2])
    return {
        "model": Path(model).name if model else None,
        "comments": len(scores.probabilities),
        "attributes": {
            name: agreement(
                attributes.values(name, scores), np.array(sample.annotations[name.lower()][1::2])
            )
            for name in attributes.names
        },
    }


def table(run: Mapping[str, Any]) -> str:
    """A run as Markdown: its figures, and how they were measured."""
    header = ["Attribute", "Mean difference", *(f"Flagged at {one}" for one in THRESHOLDS)]
    rows = [
        [
            f"`{name}`",
            f"{one['mean_difference']:.2f}",
            *("{perspective} / {hatezoo} / {both}".format(**n) for n in one["flagged"].values()),
        ]
        for name, one in run["attributes"].items()
    ]
    model = f"`{run['model']}`" if run["model"] else "the default preset"
    return (
        f"{markdown_table(header, rows)}\n\n"
        f"Comments flagged by Perspective / by {model} / by both, among the {run['comments']:,} "
        "odd rows of `perspective-scores`. The difference is the mean absolute one between the two "
        "scores. `python -m benchmarks.perspective` measures it."
    )


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.perspective", description=__doc__)
    parser.add_argument("--model", help="a preset or a saved model; by default, the default preset")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for perspective.json")
    options = parser.parse_args(arguments)
    try:
        destination = check_writable(options.out / "perspective.json")
        run = measure(options.model)
    except HatezooError as error:
        note(f"error: {error}")
        return 2
    write_text(destination, json.dumps(run, indent=1) + "\n")
    print(table(run))
    return 0


if __name__ == "__main__":
    sys.exit(main())
