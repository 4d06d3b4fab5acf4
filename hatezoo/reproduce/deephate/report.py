"""The paper's tables and figures, from the stored rows. `report.toml` lays them out."""

import json
from collections.abc import Callable, Iterable, Sequence
from itertools import compress, product
from typing import Any

import numpy as np
import pandas as pd

from hatezoo.console import printable
from hatezoo.deephate.sentiment import SENTIMENTS, label_sentiments
from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.experiments.folds import confusions
from hatezoo.experiments.jobs import Record, Store
from hatezoo.reports.plots import draw_confusion, panel_grid
from hatezoo.reports.tables import paragraphs
from hatezoo.reports.templates import PAGE_END
from hatezoo.reproduce import reporting
from hatezoo.reproduce.deephate import protocol
from hatezoo.reproduce.deephate.protocol import CNN_GRU, DEEPHATE, MODELS, PUBLISHED, TFIDF, TOPICS
from hatezoo.reproduce.five_folds import BASELINE
from hatezoo.reproduce.papers import SAMPLE
from hatezoo.reproduce.reporting import Results, Template, as_frame, write_local
from hatezoo.scoring.explanation import PAGE_START, Explanation, Word, as_html

TEMPLATE = Template(__package__)
_DESCRIPTION = "description"
_METRICS = ("precision", "recall", "f1")


def report(store: Store) -> str:
    def opening(rows: Results) -> str:
        caption = _caption(rows, has_tfidf=True)
        return TEMPLATE.table("summary", headline(rows), caption=caption, setup=rows[0]["setup"])

    return reporting.report_by_setup(store, TEMPLATE, opening, _section)


def summary(rows: Results) -> str:
    return reporting.summary_by_setup(rows, _overview)


def headline(rows: Results) -> pd.DataFrame:
    """DeepHate's weighted F1 on each corpus: the `paper`'s, `ours` and `tfidf`'s."""
    ours, baseline = (_scores(rows, [model]) for model in (DEEPHATE, TFIDF))
    beside = {"tfidf": baseline["f1"], "tfidf_macro_f1": baseline["cv_macro_f1"]}
    return ours.assign(ours=ours["f1"], paper=ours["paper_f1"] / 100, **beside).dropna(subset="f1")


def weighted_scores(matrices: np.ndarray) -> list[float]:
    """Precision, recall and F1, weighted by support within each fold, then averaged over them."""
    hits, support = matrices.diagonal(axis1=1, axis2=2), matrices.sum(axis=2)
    precision = (support * hits / np.maximum(matrices.sum(axis=1), 1)).sum(axis=1)
    by_fold = precision / support.sum(axis=1), hits.sum(axis=1) / support.sum(axis=1)
    return [float(scores.mean()) for scores in (*by_fold, weighted_f1(matrices))]


def _corpora(rows: Results) -> dict[str, str]:
    """The title of each corpus that has a row."""
    titles = PUBLISHED["corpora"] | {SAMPLE: SAMPLE}
    return {name: title for name, title in titles.items() if any(r["corpus"] == name for r in rows)}


def _row(rows: Results, corpus: str, model: str) -> Record:
    name = f"{corpus}: {BASELINE if model == TFIDF else MODELS.get(model, model)}"
    return next((row for row in rows if row["name"] == name), {})


def _rows_of(rows: Results, model: str) -> Results:
    """A model's rows, each with the `title` of its corpus."""
    found = ((title, _row(rows, corpus, model)) for corpus, title in _corpora(rows).items())
    return [row | {"title": title} for title, row in found if row]


def _scores(rows: Results, models: Iterable[str]) -> pd.DataFrame:
    """A line for each model on each corpus, with the paper's figures, and ours if it was run."""
    lines = []
    for (corpus, title), model in product(_corpora(rows).items(), models):
        row, quoted = _row(rows, corpus, model), PUBLISHED["scores"].get((corpus, model), {})
        line = row | {"corpus": corpus, "title": title, "model": MODELS[model]}
        line |= zip(_METRICS, weighted_scores(confusions(row)), strict=True) if row else ()
        lines.append(line | {f"paper_{name}": figure for name, figure in quoted.items()})
    return as_frame(lines, "f1", "paper_f1", "cv_macro_f1")


def _caption(rows: Results, has_tfidf: bool) -> str:
    vectors = "; ".join(dict.fromkeys(row["vectors"] for row in rows if "vectors" in row))
    quick = reporting.is_quick(rows)
    return TEMPLATE.text("caption", has_tfidf=has_tfidf, quick=quick, vectors=vectors)


def _overview(rows: Results) -> str:
    """Weighted and macro F1, with a line for each model and columns for each corpus; any topics."""
    models = [model for model in MODELS if model != TOPICS and _rows_of(rows, model)]
    table = TEMPLATE.table(
        "overview",
        _scores(rows, models),
        across=list(_corpora(rows).values()),
        has_paper=not reporting.is_demonstration(rows),
        caption=_caption(rows, TFIDF in models),
    )
    return paragraphs(table, _topics(rows) if _rows_of(rows, TOPICS) else "")


def _comparison(rows: Results, models: Iterable[str], first_table: int) -> str:
    """Tables 2 to 5, or 6 to 9."""
    numbered = enumerate(PUBLISHED["corpora"].items(), first_table)
    titles = {corpus: f"{title} (Table {number})" for number, (corpus, title) in numbered}
    scores = _scores(rows, [*models, DEEPHATE, TFIDF])
    absent = ", ".join(title for corpus, title in titles.items() if corpus not in _corpora(rows))
    return TEMPLATE.table(
        "scores",
        scores.assign(title=scores["corpus"].replace(titles)),
        absent=not reporting.is_demonstration(rows) and absent,
        caption=_caption(rows, has_tfidf=True),
    )


def _counts(rows: Results) -> str:
    lines = []
    for row in _rows_of(rows, _DESCRIPTION):
        quoted = PUBLISHED["counts"].get(row["corpus"], {})
        for name, posts in {"all": row["posts"], **json.loads(row["class_counts"])}.items():
            line = {"title": row["title"], "class": name, "posts": posts, "paper": quoted.get(name)}
            repeats = row["cv_cleaned_repeats"] / row["cv_posts"] if name == "all" else None
            lines.append(line | {"repeats": repeats})
    return TEMPLATE.table("counts", as_frame(lines))


def _stacked(rows: Results, column: str, prefixes: dict[str, str]) -> pd.DataFrame:
    """A line for each row and each name in `prefixes`, with its columns that have that prefix."""
    lines = []
    for row, (name, prefix) in product(rows, prefixes.items()):
        if own := {k.removeprefix(prefix): v for k, v in row.items() if k.startswith(prefix)}:
            lines.append({"title": row["title"], column: name, **own})
    return as_frame(lines)


def _topics(rows: Results) -> str:
    lines = []
    for row in _rows_of(rows, TOPICS):
        found = json.loads(row.get("likelihoods", "{}"))
        line = row | {f"with_{count}": likelihood for count, likelihood in found.items()}
        lines.append(line | {"likeliest": max(found, key=found.get, default=None)})
    return TEMPLATE.table("topics", as_frame(lines))


def _topic_words(rows: Results) -> str:
    studies = _rows_of(rows, TOPICS)
    lines = [
        {"title": row["title"], "topic": number, "words": words}
        for row in studies
        if "topic_words" in row
        for number, words in enumerate(reporting.word_lists(row["topic_words"]), start=1)
    ]
    return reporting.NO_LIST if studies and not lines else TEMPLATE.table("words", as_frame(lines))


def _cost(rows: Results) -> str:
    """CPU minutes on each corpus, then the peak memory on any."""
    lines = []
    for model, name in MODELS.items():
        own = [row for row in _rows_of(rows, model) if "splits_cpu_seconds" in row]
        for row in own:
            minutes = row["splits_cpu_seconds"] / 60
            lines.append({"model": name, "of": f"{row['title']}, CPU minutes", "minutes": minutes})
        if peak := max((row.get("peak_memory_mb", 0) for row in own), default=0):
            lines.append({"model": name, "of": "peak MB", "peak": peak})
    headings = [*(f"{title}, CPU minutes" for title in _corpora(rows).values()), "peak MB"]
    return TEMPLATE.table("cost", as_frame(lines), across=headings)


def _section(store: Store, rows: Results) -> str:
    def plot(model: str, draw: Callable[[Any, Record], None], stem: str, title: str) -> str:
        """A figure with a panel for each corpus."""
        if not (found := _rows_of(rows, model)):
            return ""
        figure = panel_grid([row["title"] for row in found])
        for ax, row in zip(figure.axes, found, strict=True):
            draw(ax, row)
        remark = f"Word vectors: {row['vectors']}. " if "vectors" in row else ""
        return reporting.figure_in_report(store, rows, figure, stem, title, remark)

    def local_files(write: Callable[[Store, Results, Record], str | None]) -> str:
        written = ((row["title"], write(store, rows, row)) for row in _rows_of(rows, DEEPHATE))
        listed = "\n".join(f"- {title}: {said}" for title, said in written if said)
        return TEMPLATE.text("local_files" if listed else "no_local_files", listed=listed)

    rules = {rule: f"{rule}_" for rule in protocol.RULES}
    methods: dict[str, str] = {method: f"deletion_{method}_" for method in protocol.METHODS}
    sentiments = _stacked(_rows_of(rows, _DESCRIPTION), "rule", rules)
    deletions = _stacked(_rows_of(rows, DEEPHATE), "method", methods)
    return TEMPLATE.text(
        "section",
        baselines=_comparison(rows, protocol.NETWORKS, first_table=2),
        confusions=plot(DEEPHATE, _draw_confusion, "scores", "DeepHate's confusion matrices"),
        ablations=_comparison(rows, protocol.ABLATIONS, first_table=6),
        counts=_counts(rows),
        sentiments=TEMPLATE.table("sentiments", sentiments),
        pies=plot(_DESCRIPTION, _draw_sentiments, "sentiments", "Shares of the three sentiments"),
        topics=_topics(rows),
        curves=plot(TOPICS, _draw_likelihoods, "topics", "Likelihood against the number of topics"),
        words=_topic_words(rows),
        deletion=TEMPLATE.table("deletion", deletions, caption=_caption(rows, has_tfidf=False)),
        cost=_cost(rows),
        saliency=local_files(_saliency_page),
        disagreements=local_files(_disagreement_list),
    )


def disagreements(texts: list[str], verdicts: np.ndarray, classes: Sequence[str], rule: str) -> str:
    """`verdicts` has each post's label, DeepHate's and CNN-GRU's. Control codes are escaped."""
    lines = ["The posts are quoted as they are, after VADER's label."]
    for kind in np.unique(verdicts[verdicts[:, 1] != verdicts[:, 2]], axis=0):
        own = list(compress(texts, (verdicts == kind).all(axis=1)))
        true, first, second = (classes[label] for label in kind)
        lines.append(f"\ntrue: {true}; DeepHate: {first}; CNN-GRU: {second}; posts: {len(own):,}")
        for text, sentiment in zip(own, label_sentiments(own, rule), strict=True):
            lines.append(f"  {SENTIMENTS[sentiment]:<8}  {printable(text)}")
    return "\n".join(lines) + "\n"


def _disagreement_list(store: Store, rows: Results, row: Record) -> str | None:
    rival = _row(rows, row["corpus"], CNN_GRU)
    ours, theirs = (
        one and reporting.tested_posts(store, one, protocol.load) for one in (row, rival)
    )
    if not (ours and theirs):
        return None
    (texts, labels, _), first, second = ours, ours[2].argmax(axis=1), theirs[2].argmax(axis=1)
    rule = (store.details(row) or {})["settings"]["sentiment_rule"]
    text = disagreements(texts, np.c_[labels, first, second], protocol.classes(row["corpus"]), rule)
    differ = first != second
    return TEMPLATE.text(
        "disagreements",
        differ=int(differ.sum()),
        posts=len(labels),
        wins=[int((differ & (one == labels)).sum()) for one in (first, second)],
        path=write_local(store, row, "disagreements", "txt", text),
    )


def _saliency_page(store: Store, rows: Results, row: Record) -> str | None:
    if not (arrays := store.arrays(row)):
        return None
    page = PAGE_START
    for example in json.loads(arrays[protocol.EXAMPLES].item()):
        example["words"] = tuple(Word(*word) for word in example["words"])
        page += as_html(Explanation(**example), prefix="True class: ")
    return f"`{write_local(store, row, 'saliency', 'html', page + PAGE_END)}`"


def _draw_confusion(ax: Any, row: Record) -> None:
    draw_confusion(ax, confusions(row).sum(axis=0), protocol.classes(row["corpus"]))


def _draw_sentiments(ax: Any, row: Record) -> None:
    shares = [row[f"largest_{name}"] for name in SENTIMENTS]
    ax.pie(shares, colors=("tab:orange", "tab:blue", "tab:green"), startangle=90)
    labels = [f"{name} {share:.1%}" for name, share in zip(SENTIMENTS, shares, strict=True)]
    ax.legend(ax.patches, labels, loc="upper center", bbox_to_anchor=(0.5, 0.05), frameon=False)


def _draw_likelihoods(ax: Any, row: Record) -> None:
    found = json.loads(row.get("likelihoods", "{}"))
    ax.plot(list(map(int, found)), list(found.values()), marker="o", markersize=3)
    ax.axvline(row["num_topics"], color="grey", linestyle=":", label="used")
    ax.set(xlabel="topics", ylabel="log-likelihood of a held-out word", xticks=range(5, 21, 5))
    ax.legend(frameon=False)
