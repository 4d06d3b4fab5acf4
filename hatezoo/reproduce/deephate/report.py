"""The report, the terminal's summary and the docs' tables."""

from collections.abc import Callable, Iterator

from hatezoo.evaluation.plots import save_figure
from hatezoo.reproduce.deephate import cases, models, plots
from hatezoo.reproduce.deephate import results as paper
from hatezoo.reproduce.jobs import Row, digest
from hatezoo.reproduce.reporting import by_setup, missing_corpora, recorded_setup, run_record
from hatezoo.reproduce.requests import DEMONSTRATION_NOTICE
from hatezoo.reproduce.store import Store

_SECTIONS: dict[str, tuple[str, str, Callable[[paper.Results], str]]] = {
    "scores": (
        "Tables 2 to 5: DeepHate and the baselines",
        "Percentages. Precision, recall and F1 are weighted by support and averaged over the "
        "folds. Macro F1 is of all the folds together.",
        paper.comparison,
    ),
    "ablations": ("Tables 6 to 9: ablations", "", paper.ablations),
    "counts": ("Table 1: the corpora", "", paper.counts),
    "sentiments": ("Figure 2: VADER's labels", "The picture is by `largest`.", paper.sentiments),
    "topics": (
        "The number of topics",
        "The mean log-likelihood of a held-out word, within the first fold's training posts. "
        "The shares are of its test posts.",
        paper.topics,
    ),
    "topic-words": ("The topics", "Slurs and profanity are masked.", paper.topic_words),
    "deletion": (
        "Saliency: the deletion check",
        "The mean fall in a flagged post's probability, on some of the first fold's test posts.",
        paper.deletion,
    ),
    "cost": (
        "Time and memory",
        "A fold's sentiment table and topics count only in the first row that needed them.",
        paper.cost,
    ),
}
_PICTURES: dict[str, tuple[str, str, plots.Draw]] = {
    "scores": ("DeepHate's confusion matrices", models.DEEPHATE, plots.confusion),
    "sentiments": ("Shares of the three sentiments", paper.DESCRIPTION, plots.sentiment_pie),
    "topics": ("Likelihood against the number of topics", models.TOPICS, plots.likelihood_curve),
}
_CASES = {
    "Figures 3 to 5: saliency": cases.saliency_pages,
    "Where DeepHate and CNN-GRU disagree (section 5.5)": cases.disagreement_lists,
}
_CAVEATS = (
    'The paper\'s figures are quoted. It calls them "micro" averages, but those would be equal to '
    "each other; they are averages weighted by support."
)
_ONLY_LOCAL = "These quote posts, so git ignores them."
_NO_CASES = "Not run, or the predictions are not on this machine."


def report(store: Store) -> str:
    """Every setup's tables and pictures. What quotes a post is written under `local/`."""
    parts = ["# DeepHate (Cao, Lee and Hoang, 2020)"]
    for setup, rows in by_setup(store.rows()):
        results = paper.Results(rows)
        opening = [run_record(rows), _CAVEATS]
        parts += [f"## {setup}", *([DEMONSTRATION_NOTICE] if results.is_demonstration else opening)]
        for name, (title, remark, table) in _SECTIONS.items():
            shown = table(results)
            parts += [f"### {title}", remark * (shown != paper.NOTHING), shown]
            parts += _picture(store, results, name)
        for title, write in _CASES.items():
            listed = "\n".join(write(store, results))
            parts += [f"### {title}", f"{_ONLY_LOCAL}\n\n{listed}" if listed else _NO_CASES]
    if missing := missing_corpora(store.rows()):
        parts += ["## Not run", missing]
    return "\n\n".join(filter(None, parts)) + "\n"


def summary(rows: list[Row]) -> str:
    """One run's F1, and its search for a number of topics."""
    parts = []
    for _, own in by_setup(rows):
        results = paper.Results(own)
        parts += [DEMONSTRATION_NOTICE] * results.is_demonstration
        scored = [
            model for model in models.TITLES if model != models.TOPICS and results.each(model)
        ]
        parts += [paper.overview(results, scored)] if scored else []
        parts += [paper.topics(results)] if results.each(models.TOPICS) else []
    return "\n\n".join(filter(None, [*parts, missing_corpora(rows)]))


def tables(rows: list[Row]) -> dict[str, str]:
    """The tables of the fullest setup that is neither quick nor a demonstration."""
    named = {name: table for name, (_, _, table) in _SECTIONS.items()}
    named["headline"] = paper.headline
    named["run"] = lambda results: f"{run_record(results.rows)}\n\n{missing_corpora(rows)}".strip()
    recorded = recorded_setup(rows)
    return {
        f"deephate-{name}": table(paper.Results(recorded)) if recorded else paper.NOTHING
        for name, table in named.items()
    }


def _picture(store: Store, results: paper.Results, section: str) -> Iterator[str]:
    if section not in _PICTURES:
        return
    title, model, draw = _PICTURES[section]
    if rows := results.each(model):
        which = digest([results.rows[0]["setup"], results.is_demonstration])[:8]
        save_figure(plots.panels(rows, draw), store.folder / f"{section}-{which}.png")
        yield f"![{title}]({store.folder.name}/{section}-{which}.png)"
