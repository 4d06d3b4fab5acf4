"""The paper's tables and figures, each from the finished rows of one setup."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from hatezoo.console import printable
from hatezoo.deephate.sentiment import SENTIMENTS, label_sentiments
from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.experiments.folds import confusions
from hatezoo.experiments.jobs import NOT_RUN, Record, Store
from hatezoo.reports.plots import draw_confusion, panel_grid
from hatezoo.reports.tables import EMPTY, paragraphs, percent, score
from hatezoo.reports.templates import PAGE_END
from hatezoo.reproduce import reporting
from hatezoo.reproduce.deephate import protocol, published, tasks
from hatezoo.reproduce.deephate.protocol import CNN_GRU, DEEPHATE, MODELS, TFIDF, TOPICS
from hatezoo.reproduce.five_folds import BASELINE
from hatezoo.reproduce.reporting import Results, is_demonstration, section, table_of, write_local
from hatezoo.reproduce.requests import QUICK, SAMPLE
from hatezoo.scoring import highlighting
from hatezoo.scoring.explanation import Explanation, Word

_DESCRIPTION = "description"
_SHOWN_COUNTS = ("5", "10", "15", "20")


def weighted_scores(matrices: np.ndarray) -> list[float]:
    """Precision, recall and F1, weighted by support within each fold, then averaged over them."""
    hits, support = matrices.diagonal(axis1=1, axis2=2), matrices.sum(axis=2)
    precision = (support * hits / np.maximum(matrices.sum(axis=1), 1)).sum(axis=1)
    by_fold = precision / support.sum(axis=1), hits.sum(axis=1) / support.sum(axis=1)
    return [float(scores.mean()) for scores in (*by_fold, weighted_f1(matrices))]


def overview(rows: Results) -> str:
    """Weighted and macro F1, with a line for each model and columns for each corpus; any topics."""
    models = [model for model in MODELS if model != TOPICS and _rows_of(rows, model)]
    header, lines = ["model"], [[MODELS[model]] for model in models]
    for corpus, title in _corpora(rows).items():
        header += [f"{title} F1", "paper", "macro F1"]
        for line, model in zip(lines, models, strict=True):
            *_, f1, quoted, _, macro_f1 = _figures(rows, corpus, model)
            line += [f1, quoted, macro_f1]
    remark = "" if is_demonstration(rows) else " The paper's figures are quoted."
    table = _captioned(rows, header, lines, 1, f"Percentages. F1 is weighted by support.{remark}")
    return paragraphs(table * bool(models), topics(rows) * bool(_rows_of(rows, TOPICS)))


def scores(rows: Results, models: Sequence[str], first_table: int) -> str:
    """Tables 2 to 5, or 6 to 9."""
    numbered = enumerate(published.CORPORA.items(), first_table)
    titles = {corpus: f"{title} (Table {number})" for number, (corpus, title) in numbered}
    lines = [
        ["" if at else titles.get(corpus, corpus), MODELS[model], *_figures(rows, corpus, model)]
        for corpus in _corpora(rows)
        for at, model in enumerate([*models, DEEPHATE, TFIDF])
    ]
    absent = ", ".join(title for corpus, title in titles.items() if corpus not in _corpora(rows))
    remark = f"Not run: {absent}." if absent and not is_demonstration(rows) else ""
    header = ["corpus", "model", "precision", "paper", "recall", "paper", "F1", "paper"]
    return _captioned(rows, [*header, "SD over folds", "macro F1"], lines, 2, remark)


def counts(rows: Results) -> str:
    lines: list[list[object]] = []
    for title, row in _rows_of(rows, _DESCRIPTION):
        quoted = published.CLASS_COUNTS.get(row["corpus"], {})
        repeats = percent(row["cv_cleaned_repeats"] / row["cv_posts"])
        lines.append([title, "all", row["posts"], published.POSTS.get(row["corpus"]), repeats])
        lines += (["", k, n, quoted.get(k), ""] for k, n in json.loads(row["class_counts"]).items())
    header = ["corpus", "class", "posts", "paper", "% also in training, once cleaned"]
    return table_of(rows, header, lines, labels=2)


def sentiments(rows: Results) -> str:
    lines = [
        [title, rule, *(percent(row[f"{rule}_{name}"]) for name in SENTIMENTS)]
        for title, row in _rows_of(rows, _DESCRIPTION)
        for rule in tasks.RULES
    ]
    return table_of(rows, ["corpus", "rule", *(f"% {name}" for name in SENTIMENTS)], lines, 2)


def topics(rows: Results) -> str:
    lines = []
    for title, row in _rows_of(rows, TOPICS):
        found = json.loads(row.get("likelihoods", "{}"))
        line = [title, *(score(found.get(count)) for count in _SHOWN_COUNTS)]
        line += [max(found, key=found.get, default=EMPTY), row["num_topics"]]
        lines.append([*line, percent(row["one_topic"]), percent(row["no_topic"])])
    header = ["corpus", *(f"{count} topics" for count in _SHOWN_COUNTS), "likeliest", "used"]
    return table_of(rows, [*header, "% with one topic", "% uniform"], lines)


def topic_words(rows: Results) -> str:
    lines = [
        ["" if at else title, at + 1, words]
        for title, row in _rows_of(rows, TOPICS)
        if "topic_words" in row
        for at, words in enumerate(reporting.word_lists(row["topic_words"]))
    ]
    is_unmasked = _rows_of(rows, TOPICS) and not lines
    return (
        reporting.NO_LIST if is_unmasked else table_of(rows, ["corpus", "topic", "words"], lines, 3)
    )


def deletion(rows: Results) -> str:
    lines = [
        [title, how, row[f"{name}_posts"], score(row[f"{name}_top"]), score(row[f"{name}_random"])]
        for title, row in _rows_of(rows, DEEPHATE)
        for how in tasks.METHODS
        if f"{(name := f'deletion_{how}')}_posts" in row
    ]
    header = ["corpus", "method", "posts", "fall without the top word", "without a random word"]
    return _captioned(rows, header, lines, 2) if lines else reporting.NOTHING


def cost(rows: Results) -> str:
    lines = []
    for model, name in MODELS.items():
        own = [_row(rows, corpus, model) for corpus in _corpora(rows)]
        if any("splits_cpu_seconds" in row for row in own):
            cells = (f"{row['splits_cpu_seconds'] / 60:.1f}" if row else NOT_RUN for row in own)
            lines.append([name, *cells, max(row.get("peak_memory_mb", 0) for row in own) or None])
    header = [f"{title}, CPU minutes" for title in _corpora(rows).values()]
    return table_of(rows, ["model", *header, "peak MB"], lines)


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
    wins = [((first != second) & (one == labels)).sum() for one in (first, second)]
    return (
        f"they differ on {(first != second).sum():,} of {len(labels):,} posts. DeepHate is right "
        f"on {wins[0]:,} of them, and CNN-GRU on {wins[1]:,}: "
        f"`{write_local(store, row, 'disagreements', 'txt', text)}`"
    )


def _saliency_page(store: Store, rows: Results, row: Record) -> str | None:
    if not (arrays := store.arrays(row)):
        return None
    page = highlighting.PAGE_START
    for example in json.loads(arrays[tasks.EXAMPLES].item()):
        example["words"] = tuple(Word(*word) for word in example["words"])
        page += highlighting.as_html(Explanation(**example), prefix="True class: ")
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


def _corpora(rows: Results) -> dict[str, str]:
    """The title of each corpus that has a row."""
    titles = published.CORPORA | {SAMPLE: SAMPLE}
    return {name: title for name, title in titles.items() if any(r["corpus"] == name for r in rows)}


def _row(rows: Results, corpus: str, model: str) -> Record:
    name = f"{corpus}: {BASELINE if model == TFIDF else MODELS.get(model, model)}"
    return next((row for row in rows if row["name"] == name), {})


def _rows_of(rows: Results, model: str) -> list[tuple[str, Record]]:
    """A model's rows, each with the title of its corpus."""
    return [
        (title, row) for name, title in _corpora(rows).items() if (row := _row(rows, name, model))
    ]


def _figures(rows: Results, corpus: str, model: str) -> list[str]:
    """Our precision, recall and F1, each beside the paper's; F1's spread; and macro F1."""
    row, quoted = _row(rows, corpus, model), published.SCORES.get((corpus, model), {})
    ours = map(percent, weighted_scores(confusions(row))) if row else [EMPTY, EMPTY, NOT_RUN]
    pairs = zip(ours, [f"{one:.2f}" for one in quoted.values()] or [EMPTY] * 3, strict=True)
    rest = (percent(row.get(name)) for name in ("cv_weighted_f1_sd", "cv_macro_f1"))
    return [*(cell for pair in pairs for cell in pair), *rest]


def _captioned(rows: Results, header: list[str], lines: list, labels: int, remark: str = "") -> str:
    """A table of scores, with the vectors that DeepHate's had."""
    remarks = [remark] if remark else []
    if any(MODELS[TFIDF] in line for line in lines):
        remarks.append("The networks have no class weights, which favours TF-IDF's macro F1.")
    if rows[0]["setup"].startswith(QUICK):
        remarks.append("A quick run has one fold and one epoch, so its scores are low.")
    if used := dict.fromkeys(row["vectors"] for row in rows if "vectors" in row):
        remarks.append(f"DeepHate's word vectors: {'; '.join(used)}.")
    return paragraphs(table_of(rows, header, lines, labels), " ".join(remarks))


def summary(rows: Results) -> str:
    return reporting.paper_summary(rows, overview)


def report(store: Store) -> str:
    caveats = 'The paper\'s figures are quoted. It calls them "micro" averages, but those would be '
    caveats += "equal to each other; they are averages weighted by support."
    return reporting.paper_report(store, "DeepHate (Cao, Lee and Hoang, 2020)", caveats, _sections)


def _sections(store: Store, rows: Results) -> Iterator[str]:
    def plot(model: str, draw: Callable[[Any, Record], None], stem: str, title: str) -> str:
        """A figure with a panel for each corpus."""
        if not (found := dict(_rows_of(rows, model))):
            return ""
        figure = panel_grid(list(found))
        for ax, row in zip(figure.axes, found.values(), strict=True):
            draw(ax, row)
        remark = f"Word vectors: {row['vectors']}. " if "vectors" in row else ""
        return reporting.figure_in_report(store, rows, figure, stem, title, remark)

    def local_files(write: Callable[[Store, Results, Record], str | None]) -> str:
        written = ((title, write(store, rows, row)) for title, row in _rows_of(rows, DEEPHATE))
        if listed := "\n".join(f"- {title}: {said}" for title, said in written if said):
            return paragraphs("These quote posts, so git ignores them.", listed)
        return "Not run, or the predictions are not on this machine."

    yield section(
        "Tables 2 to 5: DeepHate and the baselines",
        scores(rows, [*protocol.NETWORKS], first_table=2),
        "Percentages. Precision, recall and F1 are weighted by support and averaged over the "
        "folds. Macro F1 is of all the folds together.",
    )
    yield plot(DEEPHATE, _draw_confusion, "scores", "DeepHate's confusion matrices")
    yield section("Tables 6 to 9: ablations", scores(rows, [*protocol.ABLATIONS], first_table=6))
    yield section("Table 1: the corpora", counts(rows))
    yield section("Figure 2: VADER's labels", sentiments(rows), "The picture is by `largest`.")
    yield plot(_DESCRIPTION, _draw_sentiments, "sentiments", "Shares of the three sentiments")
    remark = "The mean log-likelihood of a held-out word, within the first fold's training posts."
    yield section(
        "The number of topics", topics(rows), f"{remark} The shares are of its test posts."
    )
    yield plot(TOPICS, _draw_likelihoods, "topics", "Likelihood against the number of topics")
    yield section("The topics", topic_words(rows), reporting.MASKED)
    remark = (
        "The mean fall in a flagged post's probability, on some of the first fold's test posts."
    )
    yield section("Saliency: the deletion check", deletion(rows), remark)
    remark = "A fold's sentiment table and topics count only in the first row that needed them."
    yield section("Time and memory", cost(rows), remark)
    yield section("Figures 3 to 5: saliency", local_files(_saliency_page))
    title = "Where DeepHate and CNN-GRU disagree (section 5.5)"
    yield section(title, local_files(_disagreement_list))
