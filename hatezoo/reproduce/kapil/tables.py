"""The paper's tables, each from the finished rows of one setup."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from hatezoo.console import printable
from hatezoo.data.corpora import CORPORA
from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.evaluation.significance import paired_bootstrap
from hatezoo.experiments.folds import CV, confusions
from hatezoo.experiments.jobs import NOT_RUN, Job, Outcome, Record, Store
from hatezoo.kapil.recipe import MODELS
from hatezoo.reports.plots import confusion_figure
from hatezoo.reports.tables import EMPTY, markdown_table, paragraphs, percent
from hatezoo.reproduce import reporting
from hatezoo.reproduce.five_folds import BASELINE
from hatezoo.reproduce.kapil import published
from hatezoo.reproduce.kapil.protocol import network_name
from hatezoo.reproduce.reporting import Results, section, table_of
from hatezoo.reproduce.requests import SAMPLE

TESTS = {
    ("waseem", CV): "Waseem (D1)",
    ("davidson", CV): "Davidson (D2)",
    ("trac", CV): "TRAC (D3)",
    ("trac", "fb"): "TRAC FB",
    ("trac", "sm"): "TRAC SM",
    (SAMPLE, CV): "sample",
}
_CAVEATS = (
    "Neither the networks nor the baseline have class weights. Some of the networks' settings were "
    "chosen on the first fold's validation posts, which other folds test on."
)
_CORRECTIONS = """\
The paper's figures are quoted. Its Table 3 prints D1 and D2 under each other's heading, as its \
Table 4 shows; they are corrected here. Model 13's accuracy of 85.86 on D1 looks like a misprint."""
_ABOUT_SIGNIFICANCE = """\
Five folds allow only ten samples of three, so that p moves in steps of 0.1. The paired bootstrap \
resamples posts, and its p is two-sided."""
_FOLDS_IN_A_SAMPLE, _ERRORS_OF_A_KIND = 3, 10


def overview(rows: Results, metric: str = "weighted_f1") -> str:
    """Table 3 for one metric: a line for each run, and a column for each test."""
    runs = {(_labels(row), row["corpus"]): row for row in _runs(rows)}

    def figure(row: Record | None, test: str) -> str:
        quoted = row and _quoted(row, test, metric)
        ours = percent(row[f"{test}_{metric}"]) if row else NOT_RUN
        return ours if quoted in (None, EMPTY) else f"{ours} ({quoted})"

    lines = [
        [*labels, *(figure(runs.get((labels, corpus)), test) for corpus, test in _tests(rows))]
        for labels in dict.fromkeys(labels for labels, _ in runs)
    ]
    table = markdown_table(["models", "network", "vectors", *_tests(rows).values()], lines, 3)
    notes = ["Percentages: ours, and in brackets the paper's, quoted.", _CAVEATS]
    for row in rows:
        if row["corpus"] == "waseem" and "cv_cleaned_repeats" in row:
            share = row["cv_cleaned_repeats"] / row["cv_posts"]
            notes.append(f"Once cleaned, {share:.1%} of Waseem's test posts repeat training posts.")
    if any(len(_numbers(row)) > 1 for row in rows):
        notes.append(
            "A line with several models is one run, as their vectors came from one source; "
            "the brackets give the range of the paper's figures for them."
        )
    if absent := sorted(MODELS.keys() - {number for row in rows for number in _numbers(row)}):
        notes.append(f"Not run, as they were not asked for: models {', '.join(map(str, absent))}.")
    return table if reporting.is_demonstration(rows) else f"{table}\n\n{' '.join(notes)}"


def scores(rows: Results) -> str:
    lines = [
        [
            *(title, *_labels(row)),
            *(percent(row[f"{test}_accuracy"]), _quoted(row, test, "accuracy")),
            *(percent(row[f"{test}_weighted_f1"]), _quoted(row, test, "weighted_f1")),
            *(percent(row.get(f"{test}_weighted_f1_sd")), percent(row[f"{test}_macro_f1"])),
        ]
        for (corpus, test), title in _tests(rows).items()
        for row in _runs(rows)
        if row["corpus"] == corpus
    ]
    header = ["test", "models", "network", "vectors", "accuracy", "paper", "weighted F1", "paper"]
    return table_of(rows, [*header, "SD over folds", "macro F1"], lines, labels=4)


def confusion_matrices(rows: Results) -> str:
    lines = []
    for corpus, test, row, matrix in _matrices(rows):
        classes = CORPORA[corpus].classes
        _, quoted = published.CONFUSIONS.get((corpus, test), (None, [[]] * len(classes)))
        for at, name in enumerate(classes):
            heading = [""] * 3 if at else [TESTS[corpus, test], _name(row), " / ".join(classes)]
            counts = (" / ".join(f"{n:,}" for n in line) for line in (matrix[at], quoted[at]))
            lines.append([*heading, name, *counts])
    return table_of(rows, ["test", "run", "predicted as", "true class", "ours", "paper"], lines, 4)


def class_rates(confusion: np.ndarray, label: int) -> tuple[float | None, ...]:
    """Table 6's three rates: recall, 1 - precision and 1 - recall."""
    hits, predicted = confusion[label, label], confusion[:, label].sum()
    recall = hits / confusion[label].sum()
    return recall, 1 - hits / predicted if predicted else None, 1 - recall


def rates(rows: Results) -> str:
    lines = []
    for corpus, test, row, matrix in _matrices(rows):
        for label, name in enumerate(CORPORA[corpus].classes):
            if test == CV and name != CORPORA[corpus].benign:
                lines.append([TESTS[corpus, test], _name(row), name])
                quoted = published.RATES.get(corpus, {}).get(name)
                for at, rate in enumerate(class_rates(matrix, label)):
                    lines[-1] += [percent(rate), f"{quoted[at]:.2f}" if quoted else EMPTY]
    header = ["corpus", "run", "class", "recall", "paper", "1 - precision", "paper", "1 - recall"]
    return table_of(rows, [*header, "paper"], lines, labels=3)


def fold_sampling_p(first: np.ndarray, second: np.ndarray) -> float | None:
    """The paper's test (section 5.3), from two systems' confusion matrices in each fold.

    It is the share of the samples of three folds whose winner by weighted F1 is not the winner on
    all the folds. None if there are too few folds to sample.
    """
    samples = [list(one) for one in combinations(range(len(first)), _FOLDS_IN_A_SAMPLE)]
    winners = np.sign([_gain(first[sample], second[sample]) for sample in samples])
    return float(np.mean(winners != np.sign(_gain(first, second)))) if len(samples) > 1 else None


def significance(rows: Results) -> str:
    bootstraps, lines = {row.get("compares"): row for row in rows}, []
    for best, worst in _best_and_worst(rows):
        corpus, matrices = best["corpus"], (confusions(best), confusions(worst))
        p, bootstrap = fold_sampling_p(*matrices), [NOT_RUN, NOT_RUN]
        if paired := bootstraps.get(f"{best['key']} {worst['key']}"):
            bootstrap = [
                f"{percent(paired['low'])} to {percent(paired['high'])}",
                f"{paired['p']:.4f}",
            ]
        line = [TESTS[corpus, CV], _name(best), percent(_gain(*matrices))]
        line += [NOT_RUN if p is None else f"{p:.1f}", published.P_VALUES.get(corpus, "")]
        lines.append(line + bootstrap)
    header = ["corpus", "run", f"F1 above {network_name(MODELS[published.WORST])}"]
    header += ["p, 3 of 5 folds", "paper", "bootstrap 95% interval", "bootstrap p"]
    return table_of(rows, header, lines, labels=2)


def frequent_words(rows: Results) -> str:
    lines = [
        [TESTS[row["corpus"], CV], CORPORA[row["corpus"]].classes[label], words]
        for row in rows
        if "frequent_words" in row
        for label, words in enumerate(reporting.word_lists(row["frequent_words"]))
    ]
    header = ["corpus", "class", "most frequent words"]
    return markdown_table(header, lines, labels=3) if lines else reporting.NO_LIST


def repeats(rows: Results) -> str:
    lines = [
        [title, *(row[f"{test}_{count}"] for count in ("posts", "repeats", "cleaned_repeats"))]
        for (corpus, test), title in _tests(rows).items()
        for row in rows
        if row["corpus"] == corpus and f"{test}_repeats" in row
    ]
    header = ["test", "posts", "also in training, verbatim", "also in training, once cleaned"]
    return markdown_table(header, lines)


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


def _plots_and_errors(store: Store, rows: Results) -> Iterator[str]:
    for corpus, test, row, matrix in _matrices(rows):
        figure = confusion_figure(matrix, CORPORA[corpus].classes)
        title, remark = f"{TESTS[corpus, test]}: confusion matrix", f"{_name(row)}. "
        stem = f"confusion-{corpus}-{test}"
        yield reporting.figure_in_report(store, rows, figure, stem, title, remark)
    best_last = sorted(filter(_numbers, _runs(rows)), key=lambda row: row["cv_weighted_f1"])
    for corpus, row in {row["corpus"]: row for row in best_last}.items():
        if found := reporting.tested_posts(store, row):
            text = f"{row['name']}. The posts are quoted as they are.\n"
            text += worst_errors(*found, CORPORA[corpus].classes)
            path = reporting.write_local(store, row, "errors", "txt", text)
            yield f"The worst errors on {corpus} are in `{path}`, which git ignores."


def report(store: Store) -> str:
    """Table 7's bootstraps are first stored as rows, since the predictions are never committed."""
    for rows in reporting.by_setup(store.rows()):
        for best, worst in _best_and_worst(rows):
            first, second = store.arrays(best), store.arrays(worst)
            if first and second and np.array_equal(first["cv_rows"], second["cv_rows"]):
                pair = {"compares": f"{best['key']} {worst['key']}"}
                place = {"name": f"{best['corpus']}: paired bootstrap", "setup": best["setup"]}
                columns = {"corpus": best["corpus"], **pair}
                job = Job(**place, columns=columns, settings=pair, work=NotImplemented)
                if not store.reuse(job):
                    predicted = (one["cv_probabilities"].argmax(axis=1) for one in (first, second))
                    found = paired_bootstrap(first["cv_labels"], *predicted)
                    figures = {"difference": found.difference, "p": found.p}
                    store.save(job, Outcome(figures | found.interval._asdict()))
    return reporting.paper_report(store, "Kapil, Ekbal and Das (2019)", _CORRECTIONS, _sections)


def summary(rows: Results) -> str:
    return reporting.paper_summary(rows, lambda own: f"Weighted F1\n\n{overview(own)}")


def _sections(store: Store, rows: Results) -> Iterator[str]:
    yield section("Table 3: weighted F1", overview(rows))
    yield section("Table 3: accuracy", overview(rows, "accuracy"))
    yield section("Table 3 in full", scores(rows), "Scores are pooled over the folds.")
    yield section("Tables 4 and 5: confusion matrices", confusion_matrices(rows))
    yield section("Table 6: rates for each class", rates(rows))
    yield section("Table 7: significance", significance(rows), _ABOUT_SIGNIFICANCE)
    yield section("Table 1: frequent words", frequent_words(rows), reporting.MASKED)
    yield section("Repeated posts that cross folds", repeats(rows), "They are left in.")
    yield section("Pictures and errors", paragraphs(*_plots_and_errors(store, rows)))


def _tests(rows: Results) -> dict[tuple[str, str], str]:
    return {
        place: title for place, title in TESTS.items() if any(r["corpus"] == place[0] for r in rows)
    }


def _numbers(row: Record) -> list[int]:
    """The models of Table 3 that a run stands for, by number."""
    return [int(number) for number in str(row.get("models", "")).split()]


def _runs(rows: Results) -> Results:
    """The networks' rows in Table 3's order, then the baseline's."""
    scored = (row for row in rows if "network" in row)
    return sorted(scored, key=lambda row: _numbers(row) or [len(MODELS) + 1])


def _latest(rows: Results, corpus: str, number: int) -> Record | None:
    return next(
        (r for r in reversed(rows) if r["corpus"] == corpus and number in _numbers(r)), None
    )


def _best_and_worst(rows: Results) -> Iterator[tuple[Record, Record]]:
    for corpus, test in _tests(rows):
        best, worst = _latest(rows, corpus, published.BEST), _latest(rows, corpus, published.WORST)
        if test == CV and best and worst:
            yield best, worst


def _matrices(rows: Results) -> Iterator[tuple[str, str, Record, np.ndarray]]:
    """Corpus, test, run and confusion matrix, for the models that Tables 4 and 5 show."""
    for corpus, test in _tests(rows):
        number, _ = published.CONFUSIONS.get((corpus, test), (published.BEST, None))
        if row := _latest(rows, corpus, number):
            yield corpus, test, row, confusions(row, test).sum(axis=0)


def _gain(first: np.ndarray, second: np.ndarray) -> float:
    return float(weighted_f1(first.sum(axis=0)) - weighted_f1(second.sum(axis=0)))


def _labels(row: Record) -> tuple[str, str, str]:
    network = "TF-IDF baseline" if row["network"] == BASELINE else row["network"]
    return ", ".join(map(str, _numbers(row))) or EMPTY, network, row.get("vectors", EMPTY)


def _name(row: Record) -> str:
    return f"{row['network']} on {row['vectors']}" if "vectors" in row else row["network"]


def _quoted(row: Record, test: str, metric: str) -> str:
    found = (published.SCORES.get((str(number), row["corpus"], test)) for number in _numbers(row))
    figures = sorted(one[metric] for one in found if one)
    return "–".join(f"{one:.2f}" for one in sorted({*figures[:1], *figures[-1:]})) or EMPTY
