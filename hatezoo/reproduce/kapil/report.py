"""The paper's tables and figures, from the stored rows. `report.toml` lays them out."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from hatezoo.console import printable
from hatezoo.data.corpora import CORPORA
from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.evaluation.significance import paired_bootstrap
from hatezoo.experiments.folds import CV, confusions
from hatezoo.experiments.jobs import Job, Outcome, Record, Store
from hatezoo.kapil.recipe import MODELS
from hatezoo.reports.plots import confusion_figure
from hatezoo.reports.tables import paragraphs
from hatezoo.reproduce import reporting
from hatezoo.reproduce.five_folds import BASELINE
from hatezoo.reproduce.kapil.protocol import PUBLISHED
from hatezoo.reproduce.papers import SAMPLE
from hatezoo.reproduce.reporting import Results, Template, as_frame, records

TEMPLATE = Template(__package__)
TESTS = {
    ("waseem", CV): "Waseem (D1)",
    ("davidson", CV): "Davidson (D2)",
    ("trac", CV): "TRAC (D3)",
    ("trac", "fb"): "TRAC FB",
    ("trac", "sm"): "TRAC SM",
    (SAMPLE, CV): "sample",
}
_FOLDS_IN_A_SAMPLE, _ERRORS_OF_A_KIND = 3, 10


def report(store: Store) -> str:
    def opening(rows: Results) -> str:
        setup, quick = rows[0]["setup"], reporting.is_quick(rows)
        return TEMPLATE.table("summary", headline(rows), setup=setup, quick=quick)

    _store_bootstraps(store)
    return reporting.report_by_setup(store, TEMPLATE, opening, _section)


def summary(rows: Results) -> str:
    return reporting.summary_by_setup(rows, lambda own: f"Weighted F1\n\n{_overview(own)}")


def headline(rows: Results) -> pd.DataFrame:
    """The weighted F1 of the paper's best model on each test: `paper`'s, `ours` and `tfidf`'s."""
    tests = _by_test(rows)
    best = _runs_of(tests, PUBLISHED["best"]).rename(columns={"weighted_f1": "ours"})
    places = zip(best["corpus"], best["test"], strict=True)
    quoted = (PUBLISHED["scores"].get((str(PUBLISHED["best"]), *at), {}) for at in places)
    best["paper"] = [one.get("weighted_f1", np.nan) / 100 for one in quoted]
    baseline = tests[tests["network"] == BASELINE].rename(columns={"weighted_f1": "tfidf"})
    return best.merge(baseline[["title", "tfidf"]], how="left")


def _by_test(rows: Results) -> pd.DataFrame:
    """A line for each row on each of its tests, where `fb_accuracy`, say, is `accuracy`."""
    lines = []
    for order, ((corpus, test), title) in enumerate(TESTS.items()):
        for row in (row for row in rows if row["corpus"] == corpus):
            own = {k.partition("_")[2]: v for k, v in row.items() if k.startswith(f"{test}_")}
            numbers = tuple(map(int, str(row.get("models", "")).split()))
            line = {"test": test, "title": title, "order": order, "numbers": numbers}
            line["is_cv"] = test == CV
            if "network" in row:
                line["label"] = "TF-IDF baseline" if row["network"] == BASELINE else row["network"]
                line["run"] = " on ".join(row[k] for k in ("network", "vectors") if k in row)
                line["models"] = ", ".join(map(str, numbers)) or None
            lines.append(row | own | line | _quoted(numbers, corpus, test))
    return as_frame(lines, "network", "models", "weighted_f1", "repeats", "frequent_words")


def _quoted(numbers: Sequence[int], corpus: str, test: str) -> dict[str, str]:
    """The range of Table 3's figures for the models that one run stands for."""
    found = (PUBLISHED["scores"].get((str(number), corpus, test)) for number in numbers)
    return {
        f"paper_{metric}": "–".join(f"{one:.2f}" for one in sorted({min(each), max(each)}))
        for metric, each in pd.DataFrame(filter(None, found)).items()
    }


def _runs(tests: pd.DataFrame) -> pd.DataFrame:
    """The networks' lines in Table 3's order, then the baseline's."""
    runs = tests.dropna(subset="network")
    runs = runs.assign(place=[min(numbers, default=len(MODELS) + 1) for numbers in runs["numbers"]])
    return runs.sort_values("place", kind="stable")


def _runs_of(tests: pd.DataFrame, number: int) -> pd.DataFrame:
    """On each test, the latest run that stands for this model of Table 3."""
    own = tests[tests["numbers"].map(lambda numbers: number in numbers)]
    return own.drop_duplicates("title", keep="last")


def _overview(rows: Results, metric: str = "weighted_f1") -> str:
    """Table 3 for one metric: a line for each run, and a column for each test."""
    tests = _by_test(rows)
    runs = _runs(tests).rename(columns={metric: "ours", f"paper_{metric}": "paper"})
    waseem = records(tests.query("corpus == 'waseem'").dropna(subset="repeats"))
    notes = TEMPLATE.text(
        "about_table_3",
        repeats=waseem[0]["cleaned_repeats"] / waseem[0]["posts"] if waseem else None,
        shared=any(len(numbers) > 1 for numbers in tests["numbers"]),
        absent=", ".join(map(str, sorted(MODELS.keys() - set().union(*tests["numbers"])))),
    )
    table = TEMPLATE.table("overview", runs, across=list(tests["title"].unique()))
    return table if reporting.is_demonstration(rows) else paragraphs(table, notes)


def _section(store: Store, rows: Results) -> str:
    tests = _by_test(rows)
    by_test = _runs(tests).sort_values("order", kind="stable")
    classes = [line for row in _shown(tests) for line in _classes(row)]
    rates = [line for line in classes if line["is_cv"] and not line["benign"]]
    words = [
        row | {"class": name, "words": listed}
        for row in records(tests.query("is_cv").dropna(subset="frequent_words"))
        for name, listed in zip(
            CORPORA[row["corpus"]].classes, reporting.word_lists(row["frequent_words"]), strict=True
        )
    ]
    return TEMPLATE.text(
        "section",
        weighted_f1=_overview(rows),
        accuracy=_overview(rows, "accuracy"),
        scores=TEMPLATE.table("scores", by_test),
        confusions=TEMPLATE.table("confusions", as_frame(classes)),
        rates=TEMPLATE.table("rates", as_frame(rates)),
        significance=TEMPLATE.table("significance", _significance(rows)),
        words=TEMPLATE.table("words", as_frame(words)) or reporting.NO_LIST,
        repeats=TEMPLATE.table("repeats", tests.dropna(subset="repeats")),
        pictures=paragraphs(*_pictures(store, rows, tests), *_error_lists(store, tests)),
    )


def _shown(tests: pd.DataFrame) -> Iterator[Record]:
    """The runs that Tables 4 and 5 show, each with its `matrix`, and the paper's as `quoted`."""
    for _, own in tests.groupby("title", sort=False):
        corpus, test = own.iloc[0][["corpus", "test"]]
        quoted = PUBLISHED["confusions"].get(f"{corpus} {test}", {"model": PUBLISHED["best"]})
        for row in records(_runs_of(own, quoted["model"])):
            yield row | {
                "matrix": confusions(row, test).sum(axis=0),
                "quoted": quoted.get("matrix"),
            }


def _classes(row: Record) -> Iterator[Record]:
    """A line for each true class of a run: its row of the matrices, and Table 6's rates."""
    corpus, names = CORPORA[row["corpus"]], ("recall", "false_positive", "false_negative")
    for label, name in enumerate(corpus.classes):
        line = {
            "class": name,
            "classes": " / ".join(corpus.classes),
            "benign": name == corpus.benign,
        }
        for side in ("matrix", "quoted"):
            if row[side] is not None:
                line[side] = " / ".join(f"{count:,}" for count in row[side][label])
        line |= zip(names, class_rates(row["matrix"], label), strict=True)
        quoted = PUBLISHED["rates"].get(f"{row['corpus']} {name}", ())
        yield row | line | {f"paper_{k}": v for k, v in zip(names, quoted, strict=False)}


def class_rates(confusion: np.ndarray, label: int) -> tuple[float | None, ...]:
    """Table 6's three rates: recall, 1 - precision and 1 - recall."""
    hits, predicted = confusion[label, label], confusion[:, label].sum()
    recall = hits / confusion[label].sum()
    return recall, 1 - hits / predicted if predicted else None, 1 - recall


def _best_and_worst(rows: Results) -> Iterator[tuple[Record, Record]]:
    """On each corpus that has both, the runs of the two models that Table 7 compares."""
    folds = _by_test(rows).query("is_cv")
    worst = {row["corpus"]: row for row in records(_runs_of(folds, PUBLISHED["worst"]))}
    for best in records(_runs_of(folds, PUBLISHED["best"])):
        if best["corpus"] in worst:
            yield best, worst[best["corpus"]]


def _significance(rows: Results) -> pd.DataFrame:
    bootstraps, lines = {row.get("compares"): row for row in rows}, []
    for best, worst in _best_and_worst(rows):
        matrices = confusions(best), confusions(worst)
        line = {"gain": _gain(*matrices), "p_of_folds": fold_sampling_p(*matrices)}
        line["paper_p"] = PUBLISHED["p_values"].get(best["corpus"])
        lines.append(bootstraps.get(f"{best['key']} {worst['key']}", {}) | best | line)
    return as_frame(lines)


def fold_sampling_p(first: np.ndarray, second: np.ndarray) -> float | None:
    """The paper's test (section 5.3), from two systems' confusion matrices in each fold.

    It is the share of the samples of three folds whose winner by weighted F1 is not the winner on
    all the folds. None if there are too few folds to sample.
    """
    samples = [list(one) for one in combinations(range(len(first)), _FOLDS_IN_A_SAMPLE)]
    winners = np.sign([_gain(first[sample], second[sample]) for sample in samples])
    return float(np.mean(winners != np.sign(_gain(first, second)))) if len(samples) > 1 else None


def _gain(first: np.ndarray, second: np.ndarray) -> float:
    return float(weighted_f1(first.sum(axis=0)) - weighted_f1(second.sum(axis=0)))


def _store_bootstraps(store: Store) -> None:
    """Table 7's bootstraps become rows, since the predictions are never committed."""
    for rows in reporting.by_setup(store.rows()):
        for best, worst in _best_and_worst(rows):
            first, second = store.arrays(best), store.arrays(worst)
            if not (first and second and np.array_equal(first["cv_rows"], second["cv_rows"])):
                continue
            pair = {"compares": f"{best['key']} {worst['key']}"}
            place = {"name": f"{best['corpus']}: paired bootstrap", "setup": best["setup"]}
            columns = {"corpus": best["corpus"], **pair}
            job = Job(**place, columns=columns, settings=pair)
            if not store.reuse(job):
                predicted = (one["cv_probabilities"].argmax(axis=1) for one in (first, second))
                found = paired_bootstrap(first["cv_labels"], *predicted)
                figures = {"difference": found.difference, "p": found.p, "untested": found.untested}
                store.save(job, Outcome(figures | found.interval._asdict()))


def _pictures(store: Store, rows: Results, tests: pd.DataFrame) -> Iterator[str]:
    for row in _shown(tests):
        figure = confusion_figure(row["matrix"], CORPORA[row["corpus"]].classes)
        stem, title = (
            f"confusion-{row['corpus']}-{row['test']}",
            f"{row['title']}: confusion matrix",
        )
        yield reporting.figure_in_report(store, rows, figure, stem, title, f"{row['run']}. ")


def _error_lists(store: Store, tests: pd.DataFrame) -> Iterator[str]:
    """Write the worst errors of each corpus's best network, and say where they are."""
    networks = _runs(tests).query("is_cv").dropna(subset="models")
    best_last = networks.sort_values("weighted_f1", kind="stable")
    for row in records(best_last.drop_duplicates("corpus", keep="last").sort_index()):
        if found := reporting.tested_posts(store, row):
            text = f"{row['name']}. The posts are quoted as they are.\n"
            text += worst_errors(*found, CORPORA[row["corpus"]].classes)
            path = reporting.write_local(store, row, "errors", "txt", text)
            yield TEMPLATE.text("errors", corpus=row["corpus"], path=path)


def worst_errors(
    texts: list[str], labels: np.ndarray, probabilities: np.ndarray, classes: Sequence[str]
) -> str:
    """The most confident mistakes of each kind, a line each, with control codes escaped."""
    predictions, confidence, lines = probabilities.argmax(axis=1), probabilities.max(axis=1), []
    for true, predicted in np.argwhere(~np.eye(len(classes), dtype=bool)):
        wrong = np.flatnonzero((labels == true) & (predictions == predicted))
        lines.append(f"\n{classes[true]} taken for {classes[predicted]}: {len(wrong):,} posts")
        for row in sorted(wrong, key=lambda row: -confidence[row])[:_ERRORS_OF_A_KIND]:
            lines.append(f"  {confidence[row]:.3f}  {printable(texts[row])}")
    return "\n".join(lines) + "\n"
