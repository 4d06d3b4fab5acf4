"""The paper's tables, from the stored rows of one setup."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hatezoo.data.corpora import CORPORA
from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.kapil.recipe import MODELS
from hatezoo.reproduce.floor import FLOOR
from hatezoo.reproduce.folds import CV, confusions
from hatezoo.reproduce.jobs import Row
from hatezoo.reproduce.kapil import published
from hatezoo.reproduce.kapil.choices import network_name
from hatezoo.reproduce.kapil.significance import fold_sampling_p, pair_name
from hatezoo.reproduce.masking import NO_LIST, word_list
from hatezoo.reproduce.requests import SAMPLE
from hatezoo.reproduce.store import NOT_RUN
from hatezoo.reproduce.tables import EMPTY, markdown_table, percent, without_column

TESTS = {
    ("waseem", CV): "Waseem (D1)",
    ("davidson", CV): "Davidson (D2)",
    ("trac", CV): "TRAC (D3)",
    ("trac", "fb"): "TRAC FB",
    ("trac", "sm"): "TRAC SM",
    (SAMPLE, CV): "sample",
}


def model_numbers(row: Row) -> list[int]:
    """The rows of Table 3 that a run answers for."""
    return [int(number) for number in str(row.get("models", "")).split()]


@dataclass(frozen=True)
class Results:
    """The finished rows of one setup: of the paper's corpora, or else of the sample."""

    rows: Sequence[Row]

    @property
    def is_demonstration(self) -> bool:
        return all(row["corpus"] == SAMPLE for row in self.rows)

    @property
    def tests(self) -> dict[tuple[str, str], str]:
        """Each corpus and test that has a row, and its title."""
        corpora = {row["corpus"] for row in self.rows}
        return {place: title for place, title in TESTS.items() if place[0] in corpora}

    @property
    def runs(self) -> list[Row]:
        """The networks' rows in Table 3's order, then the floor's."""
        scored = [row for row in self.rows if "network" in row]
        return sorted(scored, key=lambda row: model_numbers(row) or [len(MODELS) + 1])

    def of_model(self, corpus: str, number: int) -> Row | None:
        """The latest run that answers for a row of Table 3."""
        rows = (row for row in reversed(self.rows) if row["corpus"] == corpus)
        return next((row for row in rows if number in model_numbers(row)), None)

    def compared(self) -> Iterator[tuple[Row, Row]]:
        """Table 7's two runs, for each corpus that has both."""
        for corpus, test in self.tests:
            best, worst = (self.of_model(corpus, n) for n in (published.BEST, published.WORST))
            if test == CV and best and worst:
                yield best, worst

    def shown(self) -> Iterator[tuple[str, str, Row]]:
        """Corpus, test and run for each of the confusion matrices of Tables 4 and 5."""
        for corpus, test in self.tests:
            number, _ = published.CONFUSIONS.get((corpus, test), (published.BEST, None))
            if row := self.of_model(corpus, number):
                yield corpus, test, row

    def table(self, header: Sequence[str], lines: Sequence[Sequence[object]], labels: int) -> str:
        """A demonstration loses the columns that quote the paper."""
        if not lines:
            return "Not run: this table needs other models."
        if self.is_demonstration:
            header, lines = without_column("paper", header, lines)
        return markdown_table(header, lines, labels)


def overview(results: Results, metric: str) -> str:
    """Table 3 for one metric: a line for each run, and a column for each test."""
    lines: dict[tuple[str, str, str], dict[str, Row]] = {}
    for row in results.runs:
        lines.setdefault(_labels(row), {})[row["corpus"]] = row

    def figure(by_corpus: dict[str, Row], corpus: str, test: str) -> str:
        if not (row := by_corpus.get(corpus)):
            return NOT_RUN
        quoted = _quoted(row, test, metric)
        return percent(row[f"{test}_{metric}"]) + ("" if quoted == EMPTY else f" ({quoted})")

    table = markdown_table(
        ["models", "network", "vectors", *results.tests.values()],
        [
            [*labels, *(figure(by_corpus, *place) for place in results.tests)]
            for labels, by_corpus in lines.items()
        ],
        labels=3,
    )
    if results.is_demonstration:
        return table
    notes = ["Percentages: ours, and in brackets the paper's, quoted."]
    if any(len(model_numbers(row)) > 1 for row in results.runs):
        notes.append(
            "A line with several models is one run, as their vectors came from one source; "
            "the brackets give the range of the paper's figures for them."
        )
    if absent := sorted(MODELS.keys() - {n for row in results.runs for n in model_numbers(row)}):
        notes.append(f"Not run, as they were not asked for: models {_listed(absent)}.")
    return f"{table}\n\n{' '.join(notes)}"


def scores(results: Results) -> str:
    """Table 3 in full, a line for each test and run."""
    header = ["test", "models", "network", "vectors", "accuracy", "paper", "weighted F1"]
    header += ["paper", "SD over folds", "macro F1"]
    lines = [
        [
            title,
            *_labels(row),
            percent(row[f"{test}_accuracy"]),
            _quoted(row, test, "accuracy"),
            percent(row[f"{test}_weighted_f1"]),
            _quoted(row, test, "weighted_f1"),
            percent(row.get(f"{test}_weighted_f1_sd")),
            percent(row[f"{test}_macro_f1"]),
        ]
        for (corpus, test), title in results.tests.items()
        for row in results.runs
        if row["corpus"] == corpus
    ]
    return results.table(header, lines, labels=4)


def confusion_matrices(results: Results) -> str:
    """Tables 4 and 5."""
    lines = []
    for corpus, test, row in results.shown():
        classes = CORPORA[corpus].classes
        _, quoted = published.CONFUSIONS.get((corpus, test), (None, [[]] * len(classes)))
        for at, counts in enumerate(confusions(row, test).sum(axis=0)):
            heading = [TESTS[corpus, test], _run_name(row), " / ".join(classes)]
            cells = (" / ".join(f"{n:,}" for n in line) for line in (counts, quoted[at]))
            lines.append([*("" if at else text for text in heading), classes[at], *cells])
    return results.table(["test", "run", "predicted as", "true class", "ours", "paper"], lines, 4)


def class_rates(confusion: np.ndarray, label: int) -> tuple[float | None, ...]:
    """Table 6's three rates: recall, 1 - precision and 1 - recall."""
    hits, posts = confusion[label, label], confusion[label].sum()
    predicted = confusion[:, label].sum()
    return hits / posts, 1 - hits / predicted if predicted else None, 1 - hits / posts


def rates(results: Results) -> str:
    """Table 6."""
    lines = []
    for corpus, test, row in results.shown():
        for label, name in enumerate(CORPORA[corpus].classes):
            if test != CV or name == CORPORA[corpus].benign:
                continue
            line = [TESTS[corpus, test], _run_name(row), name]
            quoted = published.RATES.get(corpus, {}).get(name)
            for at, rate in enumerate(class_rates(confusions(row).sum(axis=0), label)):
                line += [percent(rate), f"{quoted[at]:.2f}" if quoted else EMPTY]
            lines.append(line)
    header = ["corpus", "run", "class", "recall", "paper", "1 - precision", "paper"]
    return results.table([*header, "1 - recall", "paper"], lines, labels=3)


def significance(results: Results) -> str:
    """Table 7, with a paired bootstrap over posts beside it."""
    bootstraps = {row["compares"]: row for row in results.rows if "compares" in row}
    lines = []
    for best, worst in results.compared():
        first, second = confusions(best), confusions(worst)
        gain = weighted_f1(first.sum(axis=0)) - weighted_f1(second.sum(axis=0))
        p = fold_sampling_p(first, second)
        line = [TESTS[best["corpus"], CV], _run_name(best), percent(gain)]
        line += [NOT_RUN if p is None else f"{p:.1f}", published.P_VALUES.get(best["corpus"], "")]
        if paired := bootstraps.get(pair_name(best, worst)):
            interval = f"{percent(paired['low'])} to {percent(paired['high'])}"
            lines.append([*line, interval, f"{paired['p']:.4f}"])
        else:
            lines.append([*line, NOT_RUN, NOT_RUN])
    header = ["corpus", "run", f"F1 above {network_name(MODELS[published.WORST])}"]
    header += ["p, 3 of 5 folds", "paper", "bootstrap 95% interval", "bootstrap p"]
    return results.table(header, lines, labels=2)


def frequent_words(results: Results) -> str:
    """Table 1."""
    lines = [
        [TESTS[row["corpus"], CV], name, word_list(words)]
        for row in results.rows
        if "frequent_words" in row
        for name, words in zip(
            CORPORA[row["corpus"]].classes, row["frequent_words"].split("; "), strict=True
        )
    ]
    if not lines:
        return NO_LIST
    return markdown_table(["corpus", "class", "most frequent words"], lines, labels=3)


def repeats(results: Results) -> str:
    """How many tested posts their model had also been given."""
    lines = [
        [title, *(row[f"{test}_{count}"] for count in ("posts", "repeats", "cleaned_repeats"))]
        for (corpus, test), title in results.tests.items()
        for row in results.rows
        if row["corpus"] == corpus and f"{test}_repeats" in row
    ]
    header = ["test", "posts", "also in training, verbatim", "also in training, once cleaned"]
    return markdown_table(header, lines)


def _labels(row: Row) -> tuple[str, str, str]:
    return _listed(model_numbers(row)) or EMPTY, row["network"], row.get("vectors", EMPTY)


def _run_name(row: Row) -> str:
    return f"{row['network']} on {row['vectors']}" if "vectors" in row else row["network"]


def _quoted(row: Row, test: str, metric: str) -> str:
    if row["network"] == FLOOR or row["corpus"] == SAMPLE:
        return EMPTY
    figures = [published.SCORES[n, row["corpus"], test][metric] for n in model_numbers(row)]
    return "–".join(f"{figure:.2f}" for figure in sorted({min(figures), max(figures)}))


def _listed(numbers: Sequence[int]) -> str:
    return ", ".join(map(str, numbers))
