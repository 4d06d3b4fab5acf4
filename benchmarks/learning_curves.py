"""`make learning-curves`: what a number of labels buys, adapting the preset or starting anew."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

import hatezoo
from hatezoo.reports.tables import markdown_table, score

CORPORA = {"kaggle": "Kaggle", "waseem": "Waseem", "trac": "TRAC"}
MODELS = {"from:default": "adapted preset", "default": "unchanged preset", "tfidf": "TF-IDF"}
# The adapted model trains on every label, so the baseline does too.
_SETTINGS: dict[str, Any] = {"tfidf.validation_fraction": 0}


def table(runs: pd.DataFrame) -> str:
    """The mean AUC at each size, from a comparison's `runs`, and how it was measured."""
    by_seed = runs.groupby(["train_size", "model", "seed"])["auc"].mean()
    rows = [
        [int(size), *(score(by_seed[size, one].mean(), by_seed[size, one].std()) for one in MODELS)]
        for size in sorted(set(runs["train_size"]))
    ]
    corpora = ", ".join(CORPORA.get(name, name) for name in runs["corpus"].unique())
    return (
        f"{markdown_table(['labels', *MODELS.values()], rows, labels=0)}\n\n"
        f"AUC for harmful against harmless, as the mean over {corpora}, ± its standard deviation "
        f"over {runs['seed'].nunique()} draws of the labels. The preset was not trained on these "
        "corpora, but Kaggle and Waseem were watched during its development. "
        "`make learning-curves` measures it."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning_curves")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for learning-curves/")
    result = hatezoo.compare(
        list(MODELS),
        list(CORPORA),
        binary=True,
        holdout=True,
        train_sizes=[100, 400, 3_000],
        seeds=3,
        max_test_posts=1_500,
        out=parser.parse_args().out / "learning-curves",
        **_SETTINGS,
    )
    print(table(result.runs))


if __name__ == "__main__":
    main()
