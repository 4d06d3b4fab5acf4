"""How much of the hate and threats that the preset flags stays flagged, once it is adapted to a
community and calibrated there."""

import argparse
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import hatezoo
from benchmarks import learning_curves
from benchmarks.picking import community
from hatezoo.data import load_corpus
from hatezoo.files import check_writable, write_text
from hatezoo.reports.tables import markdown_table
from preset.examples import load_comments

CORPORA = learning_curves.CORPORA | {"fox-news": "Fox News"}
LABELS, FRESH, BUDGET, SEEDS = 400, 1_500, 0.02, 5
# Without the posts that have these words, a corpus is more like a forum with little serious abuse.
_GROUPS_AND_VIOLENCE = re.compile(
    r"(?i)\b(?:gay|jew|musl|isla|hindu|black|white|wom[ae]n|girl|immigr|racis|terror"
    r"|kill|die|dead|sho+t|hang|beat|murder|rape)"
)


def _serious_posts() -> dict[str, np.ndarray]:
    corpus, comments = load_corpus("hatexplain"), load_comments("test")
    rows = zip(corpus.texts, corpus.labels, corpus.splits or (), strict=True)
    posts = {
        "hate": [text for text, label, split in rows if (label, split) == ("hate", "val")]
        + [one.text for one in comments if one.attributes.get("identity_attack") == 1],
        "threats": [one.text for one in comments if one.attributes.get("threat") == 1],
    }
    preset = hatezoo.load().scorer_
    return {
        k: np.array(v, object)[preset.flagged(preset.probabilities(v))] for k, v in posts.items()
    }


def _measure(name: str, thinned: bool, seed: int, serious: dict[str, np.ndarray]) -> dict[str, Any]:
    posts, is_harmful = community(name, seed)
    rows = np.flatnonzero([not (thinned and _GROUPS_AND_VIOLENCE.search(one)) for one in posts])
    training, held_out, fresh, _ = np.split(rows, np.cumsum([LABELS, LABELS, FRESH]))
    model = hatezoo.HateClassifier(pretrained="default", seed=seed)
    model.fit(posts[training], is_harmful[training])
    model.calibrate(posts[held_out], is_harmful[held_out], max_false_alarms=BUDGET)
    flagged = model.predict(posts[fresh])
    return {
        **{"corpus": name, "thinned": thinned, "seed": seed},
        **{kind: float(model.predict(texts).mean()) for kind, texts in serious.items()},
        "false_alarms": float(flagged[~is_harmful[fresh]].mean()),
        "recall": float(flagged[is_harmful[fresh]].mean()),
    }


def table(run: Mapping[str, Any]) -> str:
    """A run as Markdown: its figures, and how they were measured."""
    runs = pd.DataFrame(run["runs"])
    means = runs.groupby(["corpus", "thinned"], sort=False).mean()
    rows = [
        [
            CORPORA[name] + ", thinned" * thinned,
            *(f"{one[kind]:.0%}" for kind in ("hate", "threats", "recall")),
            f"{one['false_alarms']:.1%}",
        ]
        for (name, thinned), one in means.iterrows()
    ]
    header = ["community", "hate kept", "threats kept", "its own harmful posts", "false alarms"]
    return (
        f"{markdown_table(header, rows)}\n\n"
        f"The shares flagged after adapting to {LABELS} posts and calibrating to {BUDGET:.0%} "
        f"false alarms on {LABELS} more, as means over {runs['seed'].nunique()} draws. The hate "
        f"({run['posts']['hate']} posts) and threats ({run['posts']['threats']}) are those that "
        "the preset flags among its held-out model-written comments and HateXplain's validation "
        "posts. A thinned corpus lacks the posts that name a group or violence. The bound was "
        "chosen on these corpora. `python -m benchmarks.serious_abuse` measures it."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.serious_abuse", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results"), help="for serious-abuse.json")
    destination = check_writable(parser.parse_args().out / "serious-abuse.json")
    serious = _serious_posts()
    runs = [
        _measure(name, thinned, seed, serious)
        for name in CORPORA
        for thinned in ((False,) if name == "fox-news" else (False, True))  # It has too few posts.
        for seed in range(SEEDS)
    ]
    run = {"posts": {kind: len(texts) for kind, texts in serious.items()}, "runs": runs}
    write_text(destination, json.dumps(run, indent=1) + "\n")
    print(table(run))


if __name__ == "__main__":
    main()
