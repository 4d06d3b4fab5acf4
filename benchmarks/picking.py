"""What `predict --uncertain` gains over random posts, in rounds of labelling and adapting."""

import argparse
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, roc_auc_score

import hatezoo
from benchmarks.learning_curves import CORPORA
from hatezoo.data import load_corpus
from hatezoo.data.splits import group_repeats
from hatezoo.data.tables import Row
from hatezoo.files import check_writable, write_text
from hatezoo.reports.tables import markdown_table, score
from hatezoo.scoring.batches import Batch
from hatezoo.scoring.picking import uncertain_posts
from hatezoo.scoring.scorer import Scorer

SIZES, SEEDS, QUEUE, TEST = (100, 200, 400), 5, 3_000, 1_500


def community(name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A corpus's training posts, shuffled and without repeats, and whether each is harmful."""
    corpus = load_corpus(name)
    rows = np.unique(group_repeats(corpus.texts))
    if corpus.splits:
        rows = rows[np.array(corpus.splits)[rows] == "train"]
    rows = np.random.default_rng(seed).permutation(rows)
    return np.array(corpus.texts, object)[rows], np.array(corpus.labels)[rows] != corpus.benign


def _pick(scorer: Scorer, queue: np.ndarray, count: int) -> list[int]:
    batch = Batch("", ["text"], "text", [Row(at, post, {}) for at, post in enumerate(queue)], None)
    picked = uncertain_posts(scorer, iter([(batch, scorer.score(queue))]), count, [])
    return [row.number for part, _ in picked for row in part.rows]


def _rounds(name: str, seed: int) -> Iterator[dict[str, Any]]:
    posts, is_harmful = community(name, seed)
    test = slice(QUEUE, QUEUE + TEST)
    for picks in ("random", "uncertain"):
        scorer, rows = hatezoo.load().scorer_, list[int]()
        for size in SIZES:
            if picks == "random":
                rows = list(range(size))
            else:
                rows += _pick(scorer, posts[:QUEUE], size - len(rows))
            adapted = hatezoo.HateClassifier(pretrained="default", seed=seed)
            scorer = adapted.fit(posts[rows], is_harmful[rows]).scorer_
            probabilities = scorer.probabilities(posts[test])
            yield {
                **{"corpus": name, "seed": seed, "picks": picks, "labels": size},
                "auc": roc_auc_score(is_harmful[test], scorer.harm(probabilities)),
                "f1": f1_score(is_harmful[test], scorer.flagged(probabilities), average="macro"),
                "harmful": float(is_harmful[rows].mean()),
            }


def table(run: Mapping[str, Any]) -> str:
    """A run as Markdown: its figures, and how they were measured."""
    runs = pd.DataFrame(run["runs"])
    rows = []
    for (name, size), own in runs.groupby(["corpus", "labels"], sort=False):
        by_seed = own.pivot(index="seed", columns="picks")
        rows.append([CORPORA[name], int(size)])
        for metric in ("auc", "f1"):
            gain = by_seed[metric, "uncertain"] - by_seed[metric, "random"]
            rows[-1] += [by_seed[metric, "random"].mean(), score(gain.mean(), gain.std())]
    header = ["corpus", "labels", "AUC, random", "gain", "macro F1, random", "gain"]
    return (
        f"{markdown_table(header, rows)}\n\n"
        f"The gain of `--uncertain` over random picks from a queue of {QUEUE:,} posts, ± its "
        f"standard deviation over {runs['seed'].nunique()} queues. The preset picks the first "
        f"{SIZES[0]}, and each adapted model the next. Models are tested at their own thresholds "
        f"on {TEST:,} other posts. `python -m benchmarks.picking` measures it."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.picking", description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results"), help="for picking.json")
    destination = check_writable(parser.parse_args().out / "picking.json")
    run = {
        "runs": [one for name in CORPORA for seed in range(SEEDS) for one in _rounds(name, seed)]
    }
    write_text(destination, json.dumps(run, indent=1) + "\n")
    print(table(run))


if __name__ == "__main__":
    main()
