"""The leaderboard as a table, and as a plot of quality against speed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hatezoo.evaluation.plots import save_figure
from hatezoo.reproduce.jobs import Row, digest
from hatezoo.reproduce.leaderboard.plan import TITLES
from hatezoo.reproduce.reporting import by_setup, recorded_setup, run_record
from hatezoo.reproduce.requests import DEMONSTRATION_NOTICE, SAMPLE
from hatezoo.reproduce.store import DONE, NOT_RUN, Store
from hatezoo.reproduce.tables import markdown_table, score

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADER = ("macro F1", "95% interval", "hate F1", "MB", "training, CPU s", "posts per CPU s")


def report(store: Store) -> str:
    """A section for each setup in the store."""
    parts = ["# Leaderboard", _not_run(store.rows())]
    for setup, rows in by_setup(store.rows()):
        name = f"quality-{digest([setup, rows[0]['corpus'] == SAMPLE])[:8]}.png"
        save_figure(_quality_against_speed(rows), store.folder / name)
        picture = f"![Quality against speed]({store.folder.name}/{name})"
        parts += [f"## {setup}", summary(rows), picture, run_record(rows)]
    return "\n\n".join(filter(None, parts)) + "\n"


def summary(rows: list[Row]) -> str:
    """The finished rows, the best first, then why any others are missing."""
    lines = [
        [
            TITLES.get(corpus, corpus),
            row["network"],
            score(row["macro_f1"]),
            f"{score(row['macro_f1_low'])} to {score(row['macro_f1_high'])}",
            score(row["hate_f1"]),
            f"{row['megabytes']:.1f}",
            round(row["training_cpu_seconds"]),
            row["posts_per_cpu_second"],
        ]
        for corpus, own in _by_corpus(rows).items()
        for row in sorted(own, key=lambda row: -row["macro_f1"])
    ]
    table = markdown_table(["corpus", "model", *_HEADER], lines, labels=2) if lines else ""
    notice = DEMONSTRATION_NOTICE if SAMPLE in _by_corpus(rows) else ""
    caption = f"Setup: {rows[0]['setup']}." if lines else ""
    return "\n\n".join(filter(None, [table, caption, notice, _not_run(rows)]))


def named_tables(rows: list[Row]) -> dict[str, str]:
    """The fullest setup's table, and how it was run."""
    recorded = recorded_setup(rows)
    if not recorded:
        return {}
    return {"leaderboard": summary(recorded), "leaderboard-run": run_record(recorded)}


def _by_corpus(rows: Sequence[Row]) -> dict[str, list[Row]]:
    done = [row for row in rows if row["status"] == DONE]
    corpora = sorted({row["corpus"] for row in done})
    return {corpus: [row for row in done if row["corpus"] == corpus] for corpus in corpora}


def _not_run(rows: Sequence[Row]) -> str:
    finished = _by_corpus(rows)
    missing = (
        row
        for row in rows
        if row["status"] == NOT_RUN and ("network" in row or row["corpus"] not in finished)
    )
    return "\n".join(dict.fromkeys(f"- {row['name']}: not run. {row['reason']}" for row in missing))


def _quality_against_speed(rows: Sequence[Row]) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    corpora, models = _by_corpus(rows), sorted({row["network"] for row in rows})
    figure = Figure(figsize=(4.5 * max(len(corpora), 1.5), 4), layout="constrained")
    handles = {}
    for place, (corpus, own) in enumerate(corpora.items(), 1):
        ax = figure.add_subplot(1, len(corpora), place)
        for row in own:
            speed, colour = row["posts_per_cpu_second"], f"C{models.index(row['network'])}"
            ax.vlines(speed, row["macro_f1_low"], row["macro_f1_high"], colour)
            [handles[row["network"]]] = ax.plot(speed, row["macro_f1"], "o", color=colour)
        ax.set(title=TITLES.get(corpus, corpus), xscale="log", xlabel="posts per CPU second")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.set_ylabel("macro F1, with its 95% interval")
        ax.grid(alpha=0.3)
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=3, frameon=False)
    return figure
