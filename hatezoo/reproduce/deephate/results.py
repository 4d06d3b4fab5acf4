"""The paper's tables, from the stored rows of one setup."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hatezoo.deephate.sentiment import SENTIMENTS
from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.reproduce.deephate import corpora, models, published
from hatezoo.reproduce.deephate.description import RULES
from hatezoo.reproduce.deephate.saliency import METHODS
from hatezoo.reproduce.folds import confusions
from hatezoo.reproduce.jobs import Row
from hatezoo.reproduce.masking import NO_LIST, word_list
from hatezoo.reproduce.requests import QUICK, SAMPLE
from hatezoo.reproduce.store import NOT_RUN
from hatezoo.reproduce.tables import EMPTY, markdown_table, percent, score, without_column

COMPARED = (*models.BASELINES, models.DEEPHATE, models.TFIDF)
ABLATED = (*models.ABLATIONS, models.DEEPHATE, models.TFIDF)
DESCRIPTION = "description"
NOTHING = "Not run."

_SHOWN_COUNTS = ("5", "10", "15", "20")


class Weighted(NamedTuple):
    """Scores that are weighted by support within each fold, and then averaged over the folds."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, matrices: np.ndarray) -> "Weighted":
        """From each fold's confusion matrix. A class that is never predicted has precision 0."""
        hits, support = matrices.diagonal(axis1=1, axis2=2), matrices.sum(axis=2)
        precision = (support * hits / np.maximum(matrices.sum(axis=1), 1)).sum(axis=1)
        sizes = support.sum(axis=1)
        by_fold = precision / sizes, hits.sum(axis=1) / sizes, weighted_f1(matrices)
        return cls(*(float(scores.mean()) for scores in by_fold))


@dataclass(frozen=True)
class Results:
    """The finished rows of one setup: of the paper's corpora, or else of the sample."""

    rows: Sequence[Row]

    @property
    def is_demonstration(self) -> bool:
        return all(row["corpus"] == SAMPLE for row in self.rows)

    @property
    def corpora(self) -> dict[str, str]:
        """The title of each corpus that has a row."""
        present = {row["corpus"] for row in self.rows}
        return {name: title for name, title in corpora.TITLES.items() if name in present}

    def row(self, corpus: str, model: str) -> Row | None:
        name = f"{corpus}: {models.TITLES.get(model, model)}"
        return next((row for row in self.rows if row["name"] == name), None)

    def each(self, model: str) -> list[tuple[str, Row]]:
        """A model's rows, each with the title of its corpus."""
        rows = ((title, self.row(corpus, model)) for corpus, title in self.corpora.items())
        return [(title, row) for title, row in rows if row]

    def table(self, header: Sequence[str], lines: Sequence[Sequence[object]], labels: int) -> str:
        """A demonstration loses the columns that quote the paper."""
        if not lines:
            return NOTHING
        if self.is_demonstration:
            header, lines = without_column("paper", header, lines)
        return markdown_table(header, lines, labels)

    def captioned(self, table: str, *remarks: str) -> str:
        """A table of scores, with the vectors that DeepHate's had."""
        used = dict.fromkeys(row["vectors"] for row in self.rows if "vectors" in row)
        vectors = f"DeepHate's word vectors: {'; '.join(used)}." if used else ""
        if any(row["setup"].startswith(QUICK) for row in self.rows):
            remarks += ("A quick run has one fold and one epoch, so its scores are low.",)
        return f"{table}\n\n{' '.join(filter(None, [*remarks, vectors]))}".rstrip()


def overview(results: Results, shown: Iterable[str]) -> str:
    """Weighted and macro F1: a line for each model, and columns for each corpus."""
    header = ["model"]
    for title in results.corpora.values():
        header += [f"{title} F1", "paper", "macro F1"]
    lines = []
    for model in shown:
        line = [models.TITLES[model]]
        for corpus in results.corpora:
            row = results.row(corpus, model) or {}
            ours = percent(Weighted.of(confusions(row)).f1) if row else NOT_RUN
            line += [ours, _quoted(corpus, model)[-1], percent(row.get("cv_macro_f1"))]
        lines.append(line)
    remarks = ["Percentages. F1 is weighted by support."]
    if not results.is_demonstration:
        remarks.append("The paper's figures are quoted.")
    return results.captioned(results.table(header, lines, labels=1), *remarks)


def headline(results: Results) -> str:
    """DeepHate, the baseline that the paper calls its best, and the floor."""
    return overview(results, (models.DEEPHATE, models.CNN_GRU, models.TFIDF))


def comparison(results: Results) -> str:
    """Tables 2 to 5."""
    return _scores(results, COMPARED, published.SCORE_TABLES)


def ablations(results: Results) -> str:
    """Tables 6 to 9."""
    return _scores(results, ABLATED, published.ABLATION_TABLES)


def _scores(results: Results, shown: Sequence[str], numbers: Mapping[str, int]) -> str:
    header = ["corpus", "model", "precision", "paper", "recall", "paper", "F1", "paper"]
    lines = []
    for corpus, title in results.corpora.items():
        heading = f"{title} (Table {numbers[corpus]})" if corpus in numbers else title
        for at, model in enumerate(shown):
            line = ["" if at else heading, models.TITLES[model]]
            row = results.row(corpus, model) or {}
            ours = map(percent, Weighted.of(confusions(row))) if row else [EMPTY, EMPTY, NOT_RUN]
            for pair in zip(ours, _quoted(corpus, model), strict=True):
                line += pair
            lines.append([*line, *map(percent, map(row.get, ("cv_weighted_f1_sd", "cv_macro_f1")))])
    table = results.table([*header, "SD over folds", "macro F1"], lines, labels=2)
    absent = [
        f"{corpora.TITLES[corpus]} (Table {number})"
        for corpus, number in numbers.items()
        if corpus not in results.corpora and not results.is_demonstration
    ]
    return results.captioned(table, f"Not run: {', '.join(absent)}." if absent else "")


def counts(results: Results) -> str:
    """Table 1, with the tested posts that are also among their model's training posts."""
    lines: list[list[object]] = []
    for title, row in results.each(DESCRIPTION):
        quoted = published.CLASS_COUNTS.get(row["corpus"], {})
        repeats = percent(row["cv_cleaned_repeats"] / row["cv_posts"])
        lines.append([title, "all", row["posts"], published.POSTS.get(row["corpus"]), repeats])
        for name, count in json.loads(row["class_counts"]).items():
            lines.append(["", name, count, quoted.get(name), ""])
    header = ["corpus", "class", "posts", "paper", "% also in training, once cleaned"]
    return results.table(header, lines, labels=2)


def sentiments(results: Results) -> str:
    """Figure 2 in numbers."""
    lines = [
        [title, rule, *(percent(row[f"{rule}_{name}"]) for name in SENTIMENTS)]
        for title, row in results.each(DESCRIPTION)
        for rule in RULES
    ]
    return results.table(["corpus", "rule", *(f"% {name}" for name in SENTIMENTS)], lines, labels=2)


def likelihoods(row: Row) -> dict[str, float]:
    """A topics row's log-likelihood for each number of topics."""
    return json.loads(row.get("likelihoods", "{}"))


def topics(results: Results) -> str:
    """The search of section 3.3, and how sparse the unseen posts' vectors are."""
    lines = []
    for title, row in results.each(models.TOPICS):
        found = likelihoods(row)
        line = [title, *(score(found.get(count)) for count in _SHOWN_COUNTS)]
        line += [max(found, key=found.__getitem__, default=EMPTY), row["num_topics"]]
        lines.append([*line, percent(row["one_topic"]), percent(row["no_topic"])])
    header = ["corpus", *(f"{count} topics" for count in _SHOWN_COUNTS), "likeliest", "used"]
    return results.table([*header, "% with one topic", "% uniform"], lines, labels=1)


def topic_words(results: Results) -> str:
    """Each topic's likeliest words."""
    rows = results.each(models.TOPICS)
    lines = [
        ["" if number > 1 else title, number, word_list(words)]
        for title, row in rows
        if "topic_words" in row
        for number, words in enumerate(row["topic_words"].split("; "), start=1)
    ]
    return NO_LIST if rows and not lines else results.table(["corpus", "topic", "words"], lines, 3)


def deletion(results: Results) -> str:
    """How far DeepHate's score falls without a post's most salient word, and without any word."""
    lines = [
        [
            title,
            method,
            row[f"deletion_{method}_posts"],
            *(score(row[f"deletion_{method}_{word}"]) for word in ("top", "random")),
        ]
        for title, row in results.each(models.DEEPHATE)
        for method in METHODS
        if f"deletion_{method}_posts" in row
    ]
    header = ["corpus", "method", "posts", "fall without the top word", "without a random word"]
    table = results.table(header, lines, labels=2)
    return results.captioned(table) if lines else table


def cost(results: Results) -> str:
    """What each row took."""
    lines = []
    for model, name in models.TITLES.items():
        rows = [results.row(corpus, model) or {} for corpus in results.corpora]
        if any("splits_cpu_seconds" in row for row in rows):
            cells = (f"{row['splits_cpu_seconds'] / 60:.1f}" if row else NOT_RUN for row in rows)
            lines.append([name, *cells, max(row.get("peak_memory_mb", 0) for row in rows) or None])
    header = [f"{title}, CPU minutes" for title in results.corpora.values()]
    return results.table(["model", *header, "peak MB"], lines, labels=1)


def _quoted(corpus: str, model: str) -> list[str]:
    figures = published.SCORES.get(corpus, {}).get(model)
    return [f"{figure:.2f}" for figure in figures] if figures else [EMPTY] * 3
