"""The report with its plots, and the summary for the terminal."""

import math
from collections.abc import Iterator
from typing import Any

from hatezoo.experiments.jobs import Store
from hatezoo.reports.plots import add_legend, draw_confusion, draw_curves, panel_grid
from hatezoo.reports.tables import paragraphs
from hatezoo.reproduce.bicapshate import tables
from hatezoo.reproduce.bicapshate.plan import DEMONSTRATION, FULL
from hatezoo.reproduce.bicapshate.protocol import SPLIT_SEED, TASKS
from hatezoo.reproduce.bicapshate.systems import COMPARED, SWEEPS
from hatezoo.reproduce.reporting import Results, figure_in_report
from hatezoo.reproduce.requests import QUICK

_TITLES = {FULL: "Full run", QUICK: "Quick check", DEMONSTRATION: "Demonstration"}
_ABOUT_COUNTS = """\
Cleaning drops repeats and posts of three words or fewer. A balanced task then samples the larger
class down to the smaller."""
_SWEEPS = "Sweeps (Figures 3 to 8)"
_ABOUT_SEEDS = "A ± is the standard deviation over the seeds, which share one split."
_LEGEND = """\
## Reading the columns

- **training** P, R and F are each training batch's, averaged over all epochs, as the authors' code
  prints them. They measure fit to posts that the model has seen.
- **held-out** figures are those of the last epoch on the unseen 20%: the hate class's in a binary
  task, the macro average otherwise. These are the ones to expect on new posts.
- **TA** and **VA** are training and validation accuracy, averaged over all epochs. A model without
  epochs shows its one fit, here and under "training".
- **TF-IDF** is the baseline: class-weighted logistic regression on the same split, held out. It
  reads the posts as published; on "cleaned posts" it reads only the words that the authors keep."""
_ABOUT_THE_PAPER = """
- **paper** figures are quoted from Kamal, Anwar, Sejwal and Fazil (2023). Its P, R and F track its
  training accuracy, so we infer that they are training means, and set ours beside them."""


def report(store: Store) -> str:
    """A section for each setup in the store, the one nearest to the paper's first."""
    setups = _setups(store.rows())
    has_paper = any(rows[0]["protocol"] != DEMONSTRATION for rows in setups)
    sections = (part for rows in setups for part in _sections(store, rows))
    return paragraphs("# BiCapsHate", *sections, _LEGEND + _ABOUT_THE_PAPER * has_paper) + "\n"


def summary(rows: Results) -> str:
    study = (f"{title}\n\n{table}" for title, table in _study_tables(rows).items())
    return paragraphs(*study, tables.headline(rows), _caption_without_headline(rows))


def _setups(rows: Results) -> list[Results]:
    def distance(group: Results) -> tuple[int, ...]:
        first, done = group[0], len(tables.finished(group))
        changed = "changes" in first or first["variant"] != "original"
        kind = [*_TITLES].index(first["protocol"])
        return not done, kind, changed, -done, first["seed"] != SPLIT_SEED

    setups = dict.fromkeys(row["setup"] for row in rows)
    return sorted(([row for row in rows if row["setup"] == one] for one in setups), key=distance)


def _caption_without_headline(rows: Results) -> str:
    """The headline has the caption, unless only other systems have run."""
    has_others = len(tables.bicaps_rows(rows)) < len(rows)
    return tables.caption(rows) if has_others and not tables.finished(rows) else ""


def _sections(store: Store, rows: Results) -> Iterator[str]:
    yield from _bicaps_sections(store, rows)
    yield _caption_without_headline(rows)
    for title, table in _study_tables(rows).items():
        plot = title == _SWEEPS and figure_in_report(store, rows, _sweeps(rows), "sweeps", "Sweeps")
        yield paragraphs(f"### {title}", plot or "", table, _ABOUT_SEEDS * ("±" in table))


def _bicaps_sections(store: Store, rows: Results) -> Iterator[str]:
    first = min(rows, key=lambda row: len(row["name"]))  # A further seed lengthens the name.
    choices = filter(None, [first["variant"], first.get("changes"), f"seed {first['seed']}"])
    yield f"## {_TITLES[first['protocol']]}: {', '.join(choices)}"
    if first["protocol"] == QUICK:
        yield "A few epochs show that the pipeline works. They do not test the paper."
    yield tables.headline(rows)
    if not (done := tables.finished(rows)):
        return
    is_demonstration = first["protocol"] == DEMONSTRATION
    shown = done if is_demonstration else tables.bicaps_rows(rows)
    sections = [
        (task.capitalize(), f"Table {number}", tables.scores(shown, task))
        for task, number in zip(TASKS, ("IV", "V", "VII"), strict=True)
        if any(row["task"] == task for row in shown)
    ]
    sections.append(("Accuracy", "Tables VI and VII", tables.accuracy(shown)))
    counts = paragraphs(tables.counts(shown), _ABOUT_COUNTS)
    sections.append(("Hateful / harmless posts", "Table II", counts))
    for title, source, table in sections:
        yield f"### {title}{'' if is_demonstration else f' ({source})'}\n\n{table}"
    if detailed := [row | details for row in done if (details := store.details(row))]:
        yield from _training_plots(store, rows, detailed)
    yield f"### Time and memory\n\n{tables.cost(rows)}"


def _study_tables(rows: Results) -> dict[str, str]:
    """The tables of seeds, compared systems, ablations and sweeps that have rows, by title."""
    found = {"BiCapsHate over several seeds": tables.spread(rows)}
    for data in tables.data_with(rows, COMPARED):
        found[f"Compared systems: {data}"] = tables.comparison(rows, data)
    found["Systems that were not run"] = tables.missing_systems(rows)
    found["Ablations (Table VIII)"] = tables.ablations(rows)
    found |= {"The tuned variant": tables.variants(rows), _SWEEPS: tables.sweeps(rows)}
    return {title: table for title, table in found.items() if table}


def _training_plots(store: Store, rows: Results, detailed: Results) -> Iterator[str]:
    accuracy, loss, confusion = (panel_grid([row["name"] for row in detailed]) for _ in range(3))
    for at, row in enumerate(detailed):
        draw_curves(loss.axes[at], "loss", row["curves"])
        draw_confusion(confusion.axes[at], row["confusion"], row["classes"])
        draw_curves(ax := accuracy.axes[at], "accuracy", row["curves"])
        ax.axhline(row["floor_accuracy"], color="grey", linestyle=":", label="TF-IDF baseline")
        if published := row.get("paper_validation_accuracy"):
            ax.axhline(published, color="black", linestyle="--", lw=1, label="paper's VA (quoted)")
    yield "### Learning curves"
    yield figure_in_report(store, rows, add_legend(accuracy), "curves", "Accuracy after each epoch")
    yield figure_in_report(store, rows, add_legend(loss), "losses", "Loss after each epoch")
    yield "### Held-out confusion matrices"
    yield figure_in_report(store, rows, confusion, "confusion", "Held-out confusion matrices")


def _sweeps(rows: Results) -> Any:
    """Figures 3 to 8, on one scale, with a colour for each data."""
    figure = panel_grid([f"Figure {sweep.figure}" for sweep in SWEEPS], columns=3, sharey=True)
    styles = {"heldout_f1": ("held-out", "-", None), "train_mean_f1": ("training", ":", "white")}
    for sweep, ax in zip(SWEEPS, figure.axes, strict=True):
        values, is_ordered = list(map(str, sweep.values)), isinstance(sweep.values[0], int)
        for at, data in enumerate(tables.data_with(rows, tables.SWEPT)):
            points = [tables.first_seed(rows, data, sweep.system(value)) for value in sweep.values]
            for column, (name, line, face) in styles.items():
                found, label = [row.get(column, math.nan) for row in points], f"{data}, {name}"
                ax.plot(values, found, f"oC{at % 10}{line * is_ordered}", mfc=face, label=label)
        ax.set(xlabel=sweep.title, ylabel="F", xlim=(-0.4, len(values) - 0.6))
        ax.grid(axis="y", alpha=0.3)
    return add_legend(figure)
