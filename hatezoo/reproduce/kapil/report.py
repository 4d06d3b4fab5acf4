"""The report, the terminal's summary and the docs' tables."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from hatezoo.console import printable
from hatezoo.data.corpora import CORPORA
from hatezoo.evaluation.plots import confusion_figure, save_figure
from hatezoo.files import write_text
from hatezoo.reproduce.folds import CV, confusions
from hatezoo.reproduce.jobs import Row, digest
from hatezoo.reproduce.kapil import results as paper
from hatezoo.reproduce.kapil.significance import record_bootstrap
from hatezoo.reproduce.provenance import available_corpora, corpus_digest
from hatezoo.reproduce.reporting import by_setup, missing_corpora, recorded_setup, run_record
from hatezoo.reproduce.requests import DEMONSTRATION_NOTICE
from hatezoo.reproduce.store import Store

_ERRORS_OF_A_KIND = 10

_SECTIONS: dict[str, tuple[str, str, Callable[[paper.Results], str]]] = {
    "f1": ("Table 3: weighted F1", "", partial(paper.overview, metric="weighted_f1")),
    "accuracy": ("Table 3: accuracy", "", partial(paper.overview, metric="accuracy")),
    "scores": ("Table 3 in full", "Scores are pooled over the folds.", paper.scores),
    "confusions": ("Tables 4 and 5: confusion matrices", "", paper.confusion_matrices),
    "rates": ("Table 6: rates for each class", "", paper.rates),
    "significance": (
        "Table 7: significance",
        "Five folds allow only ten samples of three, so that p moves in steps of 0.1. "
        "The paired bootstrap resamples posts, and its p is two-sided.",
        paper.significance,
    ),
    "words": ("Table 1: frequent words", "Slurs and profanity are masked.", paper.frequent_words),
    "repeats": ("Repeated posts that cross folds", "They are left in.", paper.repeats),
}


def report(store: Store) -> str:
    """Every setup's tables. It also stores the bootstraps, and lists the worst errors locally."""
    for _, results in _setups(store.rows()):
        for pair in results.compared():
            record_bootstrap(store, *pair)

    parts = ["# Kapil, Ekbal and Das (2019)"]
    for setup, results in _setups(store.rows()):
        parts += [
            f"## {setup}",
            DEMONSTRATION_NOTICE if results.is_demonstration else _caveats(results),
        ]
        for title, remark, table in _SECTIONS.values():
            parts += [f"### {title}", remark, table(results)]
        parts += ["### Pictures and errors", *_pictures(store, results), *_errors(store, results)]
    if missing := missing_corpora(store.rows()):
        parts += ["## Not run", missing]
    return "\n\n".join(filter(None, parts)) + "\n"


def summary(rows: list[Row]) -> str:
    """One run's weighted F1."""
    parts = []
    for _, results in _setups(rows):
        parts += [DEMONSTRATION_NOTICE] * results.is_demonstration
        parts += ["Weighted F1", paper.overview(results, "weighted_f1")]
    return "\n\n".join(filter(None, [*parts, missing_corpora(rows)]))


def tables(rows: list[Row]) -> dict[str, str]:
    """The tables of the fullest setup that is neither quick nor a demonstration."""
    fullest = paper.Results(recorded) if (recorded := recorded_setup(rows)) else None
    named = {f"kapil-{name}": table for name, (_, _, table) in _SECTIONS.items()}
    named["kapil-run"] = lambda results: run_record(results.rows)
    return {name: table(fullest) if fullest else "Not run." for name, table in named.items()}


def _setups(rows: list[Row]) -> Iterator[tuple[str, paper.Results]]:
    return ((setup, paper.Results(own)) for setup, own in by_setup(rows))


def _caveats(results: paper.Results) -> str:
    return (
        f"{run_record(results.rows)}\n\nThe paper's figures are quoted. Its Table 3 prints D1 and "
        "D2 under each other's heading, as its Table 4 shows; they are corrected here. Model 13's "
        "accuracy of 85.86 on D1 looks like a misprint."
    )


def _pictures(store: Store, results: paper.Results) -> Iterator[str]:
    for corpus, test, row in results.shown():
        name = f"confusion-{corpus}-{test}-{digest(row['setup'])[:8]}.png"
        figure = confusion_figure(confusions(row, test).sum(axis=0), CORPORA[corpus].classes)
        figure.suptitle(f"{paper.TESTS[corpus, test]}: {row['network']}")
        save_figure(figure, store.folder / name)
        yield f"![{paper.TESTS[corpus, test]}: confusion matrix]({store.folder.name}/{name})"


def _errors(store: Store, results: paper.Results) -> Iterator[str]:
    """List the errors of each corpus's best network, where its predictions and posts are here."""
    networks = sorted(filter(paper.model_numbers, results.runs), key=lambda r: r["cv_weighted_f1"])
    for name, row in {row["corpus"]: row for row in networks}.items():
        arrays, details = store.arrays(row), store.details(row)
        if arrays is None or details is None:
            continue
        corpus = available_corpora([name], strict=False).get(name)
        if corpus is None or corpus_digest(corpus) != details["settings"]["corpus"]:
            continue
        path = store.local(f"errors-{name}-{digest(row['setup'])[:8]}.txt")
        texts = [corpus.texts[at] for at in arrays[f"{CV}_rows"]]
        listing = worst_errors(
            texts, arrays[f"{CV}_labels"], arrays[f"{CV}_probabilities"], CORPORA[name].classes
        )
        write_text(path, f"{row['name']}. The posts are quoted as they are.\n{listing}")
        place = path.relative_to(store.folder.parent).as_posix()
        yield f"The worst errors on {name} are in `{place}`, which git ignores."


def worst_errors(
    texts: list[str], labels: np.ndarray, probabilities: np.ndarray, classes: tuple[str, ...]
) -> str:
    """The most confident mistakes of each kind, a line each, inert in a terminal."""
    predictions, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    lines = []
    for true, predicted in np.argwhere(~np.eye(len(classes), dtype=bool)):
        wrong = np.flatnonzero((labels == true) & (predictions == predicted))
        lines.append(f"\n{classes[true]} taken for {classes[predicted]}: {len(wrong):,} posts")
        for row in sorted(wrong, key=lambda row: -confidence[row])[:_ERRORS_OF_A_KIND]:
            lines.append(f"  {confidence[row]:.3f}  {printable(texts[row])}")
    return "\n".join(lines) + "\n"
