"""`make learning-curves`: what a number of labels buys, adapting the preset or starting anew."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

import hatezoo
from hatezoo.reports.tables import markdown_table, score

CORPORA = {"kaggle": "Kaggle", "waseem": "Waseem", "trac": "TRAC"}
OTHER_LANGUAGES = {
    "offendes": "OffendES, Spanish",
    "macd-hi": "MACD, Hindi",
    "ru-2ch-pikabu": "2ch and Pikabu, Russian",
}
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
        "corpora, but they were watched during its development. "
        "`make learning-curves` measures it."
    )


def languages_table(runs: pd.DataFrame) -> str:
    """The AUC on each corpus of `OTHER_LANGUAGES`, and how it was measured."""
    aucs = runs.groupby(["corpus", "model"])["auc"].agg(["mean", "std"])
    rows = [
        [title, *(score(*aucs.loc[name, one]) for one in MODELS)]
        for name, title in OTHER_LANGUAGES.items()
    ]
    return (
        f"{markdown_table(['corpus', *MODELS.values()], rows)}\n\n"
        f"AUC for harmful against harmless after {int(runs['train_size'].max())} labels, ± its "
        f"standard deviation over {runs['seed'].nunique()} draws of them. The preset was not "
        "trained on these corpora, but they were watched during its development. "
        "`make learning-curves` measures it."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning_curves")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for its two folders")
    out = parser.parse_args().out
    for folder, corpora, sizes, render in (
        ("learning-curves", CORPORA, [100, 400, 3_000], table),
        ("adapted-languages", OTHER_LANGUAGES, [400], languages_table),
    ):
        result = hatezoo.compare(
            list(MODELS),
            list(corpora),
            binary=True,
            holdout=True,
            train_sizes=sizes,
            seeds=3,
            max_test_posts=1_500,
            out=out / folder,
            **_SETTINGS,
        )
        print(render(result.runs))


if __name__ == "__main__":
    main()
