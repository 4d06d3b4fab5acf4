"""The paper's tables and figures, from the stored rows. `report.toml` lays them out."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hatezoo.evaluation.metrics import f1_scores
from hatezoo.evaluation.significance import posts_and_seeds_interval
from hatezoo.experiments.jobs import DONE, NOT_RUN, Record, Store
from hatezoo.reports.plots import add_legend, draw_confusion, draw_curves, panel_grid
from hatezoo.reports.tables import paragraphs, score
from hatezoo.reproduce.bicapshate.protocol import (
    ABLATIONS,
    BICAPS,
    COMPARED,
    DEMONSTRATION,
    FULL,
    MULTI_CLASS,
    SPLIT_SEED,
    SWEEPS,
    TASKS,
    TUNED,
    System,
)
from hatezoo.reproduce.papers import DEMONSTRATION_NOTICE, QUICK
from hatezoo.reproduce.reporting import Results, Template, as_frame, figure_in_report, records

TEMPLATE = Template(__package__)
_OWN = "is_main and is_done"
_KINDS = {FULL: "Full run", QUICK: "Quick check", DEMONSTRATION: "Demonstration"}


def report(store: Store) -> str:
    found = setups(store)
    sections = {_title(rows, found[0]): _section(store, rows) for rows in found}
    real = [rows for rows in found if rows[0]["protocol"] != DEMONSTRATION]
    opening = _opening(real[0]) if real else ""
    legend = [TEMPLATE.text("legend"), *([TEMPLATE.text("legend_of_paper")] if real else [])]
    return TEMPLATE.page(opening, sections, "\n".join(legend))


def summary(rows: Results) -> str:
    systems = _systems(rows)
    return paragraphs(_study(systems), _overview(rows, systems))


def setups(store: Store) -> list[Results]:
    """Each setup's rows with their details, the setup nearest to the paper's first."""
    rows = [((row["status"] == DONE and store.details(row)) or {}) | row for row in store.rows()]
    # A demonstration stands in for a missing corpus, whose absence is no news once it has run.
    since = {(DEMONSTRATION, NOT_RUN, row["dataset"]) for row in rows if row["status"] == DONE}
    rows = [row for row in rows if (row["protocol"], row["status"], row["dataset"]) not in since]

    def distance(group: Results) -> tuple[int, ...]:
        first, done = group[0], len(headline(group))
        changed = "changes" in first or first["variant"] != "original"
        kind = [*_KINDS].index(first["protocol"])
        return not done, kind, changed, -done, first["seed"] != SPLIT_SEED

    names = dict.fromkeys(row["setup"] for row in rows)
    return sorted(([row for row in rows if row["setup"] == one] for one in names), key=distance)


def headline(rows: Results) -> pd.DataFrame:
    """BiCapsHate's finished rows in a setup."""
    return _systems(rows).query(_OWN)


def _systems(rows: Results) -> pd.DataFrame:
    """A line for each system on each `data`, such as "DS-1 balanced", in the paper's order.

    It is the row of the run's own seed, with the `mean`, `sd`, `low` and `high` of held-out F over
    all seeds.
    `is_main` marks BiCapsHate's own rows, as against those that it is compared with.
    """
    scores = "heldout_f1", "train_mean_f1", "validation_mean_accuracy"
    runs = as_frame(rows, "system", "confusion", *scores)
    runs = runs.assign(
        data=runs["dataset"] + " " + runs["task"],
        is_done=runs["status"] == DONE,
        is_main=runs["system"].isna(),
        system=runs["system"].astype(object).where(runs["system"].notna(), BICAPS.name),
        order=runs["task"].map(TASKS.index),
    ).sort_values(["order", "dataset", "name"])
    over_seeds = runs.groupby(["data", "system"], as_index=False).agg(
        mean=("heldout_f1", "mean"),
        sd=("heldout_f1", "std"),
        each=("heldout_f1", lambda found: " / ".join(map(score, found.dropna()))),
        low=("confusion", lambda found: _interval(found)[0]),
        high=("confusion", lambda found: _interval(found)[1]),
        training=("train_mean_f1", "mean"),
        va_mean=("validation_mean_accuracy", "mean"),
        va_sd=("validation_mean_accuracy", "std"),
    )
    return runs.drop_duplicates(["data", "system"]).merge(over_seeds)


def _interval(confusions: pd.Series) -> tuple[float, float]:
    """Of the mean held-out F: the hate class's in a binary task, else the macro average."""

    def f1(matrices: np.ndarray) -> np.ndarray:
        each = np.nan_to_num(f1_scores(matrices))
        return each[:, 1] if each.shape[1] == 2 else each.mean(axis=1)

    return posts_and_seeds_interval(confusions.tolist() if confusions.notna().all() else [], f1)


def _title(rows: Results, main: Results) -> str:
    """It names the vectors and lexicons only where they are not those of the `main` setup."""
    first = min(rows, key=lambda row: len(row["name"]))  # A further seed lengthens the name.
    choices = [first["variant"], first.get("changes"), f"seed {first['seed']}"]
    choices += (f"{k} {first[k]}" for k in ("vectors", "lexicons") if first[k] != main[0][k])
    return f"{_KINDS[first['protocol']]}: {', '.join(filter(None, choices))}"


def _captions(rows: Results) -> Record:
    kind, setup = rows[0]["protocol"], rows[0]["setup"]
    caption = TEMPLATE.text("caption", setup=setup)
    if kind == DEMONSTRATION:
        caption = f"{DEMONSTRATION_NOTICE} Setup: {setup}."
    return {"caption": caption, "quick": TEMPLATE.text("quick") * (kind == QUICK)}


def _opening(rows: Results) -> str:
    """The main figures of each kind of task, averaged over its corpora."""
    figures = ["paper_f1", "training", "mean", "floor_f1"]
    done = headline(rows).reindex(columns=["task", "dataset", *figures])
    how = {"dataset": ", ".join, **dict.fromkeys(figures, "mean")}
    means = done.groupby("task", sort=False, as_index=False).agg(how)
    return TEMPLATE.table("summary", means, **_captions(rows))


def _overview(rows: Results, systems: pd.DataFrame) -> str:
    """The main figures of each finished row, then why any others are missing."""
    captions = _captions(rows)
    table = TEMPLATE.table("headline", systems.query(_OWN), **captions)
    if not table and not systems["is_main"].all():  # The other systems' tables need it too.
        table = captions["caption"]
    missing = records(systems.query("is_main and not is_done"))
    reasons = dict.fromkeys(f"{row['dataset']} was not run. {row['reason']}" for row in missing)
    return paragraphs(captions["quick"], table, *reasons)


def _section(store: Store, rows: Results) -> str:
    systems = _systems(rows)
    points, data = _points_of_sweeps(systems)
    plot = figure_in_report(store, rows, _sweeps(points), "sweeps", "Sweeps") if data else ""
    return paragraphs(
        _overview(rows, systems), _own_tables(store, rows, systems), _study(systems, plot)
    )


def _own_tables(store: Store, rows: Results, systems: pd.DataFrame) -> str:
    if (done := systems.query(_OWN)).empty:
        return ""
    is_demonstration = rows[0]["protocol"] == DEMONSTRATION
    shown = done if is_demonstration else systems.query("is_main")
    # A corpus's binary tasks have the same counts.
    binary = pd.concat([shown, done]).loc[lambda both: both["task"] != MULTI_CLASS]
    counts = binary.drop_duplicates("dataset", keep="last").sort_values("dataset")
    machines = dict.fromkeys(
        f"Measured on {r['hardware']}; {r['versions']}." for r in records(done)
    )
    return TEMPLATE.text(
        "own_tables",
        **{task: TEMPLATE.table("scores", shown[shown["task"] == task]) for task in TASKS},
        accuracy=TEMPLATE.table("accuracy", shown),
        counts=TEMPLATE.table("counts", counts),
        **_training_plots(store, rows, done),
        cost=paragraphs(TEMPLATE.table("cost", done), *machines),
    )


def _study(systems: pd.DataFrame, plot_of_sweeps: str = "") -> str:
    """The tables of seeds, compared systems, ablations and sweeps."""
    bicaps = systems[systems["system"] == BICAPS.name]
    compared = _named([BICAPS, *COMPARED]).merge(systems)
    comparisons = (
        TEMPLATE.table("comparison", compared[compared["data"] == data], data=data)
        for data in _data_with(systems, COMPARED)
    )
    missing = records(systems.query("not is_main and not is_done"))
    ablated = _data_with(systems, ABLATIONS)
    ablations = _on_each(ablated, _named([BICAPS, *ABLATIONS]), systems)
    tuned = _on_each(_data_with(systems, [TUNED]), _named([TUNED]), systems)
    tuned = tuned.merge(bicaps, how="left", on="data", suffixes=("", "_original"))
    rest = TEMPLATE.text(
        "study",
        missing="\n".join(dict.fromkeys(f"- {row['system']}: {row['reason']}" for row in missing)),
        ablations=TEMPLATE.table("ablations", ablations, across=ablated),
        tuned=TEMPLATE.table("tuned", tuned),
        plot=plot_of_sweeps,
        sweeps=TEMPLATE.table("sweeps", *_points_of_sweeps(systems)),
    )
    return paragraphs(TEMPLATE.table("seeds", bicaps.dropna(subset="sd")), *comparisons, rest)


def _named(chosen: Iterable[System]) -> pd.DataFrame:
    return pd.DataFrame({"system": [system.name for system in chosen]})


def _data_with(systems: pd.DataFrame, chosen: Iterable[System]) -> list[str]:
    """The data on which any of the `chosen` has a row."""
    return list(systems.merge(_named(chosen))["data"].unique())


def _on_each(data: Sequence[str], wanted: pd.DataFrame, systems: pd.DataFrame) -> pd.DataFrame:
    """A line for each `wanted` system on each of the `data`, empty where it has no row."""
    lines = wanted.merge(pd.DataFrame({"data": data}, dtype=object), how="cross")
    return lines.merge(systems, how="left", on=["data", "system"])


def _points_of_sweeps(systems: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The points of Figures 3 to 8, and the data that have any."""
    points = [(sweep, value, sweep.system(value)) for sweep in SWEEPS for value in sweep.values]
    wanted = pd.DataFrame(
        [sweep.title, str(value), system.name, " (the paper's best)" * (system == BICAPS)]
        for sweep, value, system in points
    ).set_axis(["sweep", "value", "system", "remark"], axis="columns")
    data = _data_with(systems, (system for *_, system in points if system != BICAPS))
    return _on_each(data, wanted, systems), data


def _sweeps(points: pd.DataFrame) -> Any:
    """Figures 3 to 8, on one scale, with a colour for each data."""
    figure = panel_grid([f"Figure {sweep.figure}" for sweep in SWEEPS], columns=3, sharey=True)
    styles = {"heldout_f1": ("held-out", "-", None), "train_mean_f1": ("training", ":", "white")}
    for sweep, ax in zip(SWEEPS, figure.axes, strict=True):
        is_ordered = isinstance(sweep.values[0], int)
        by_data = points[points["sweep"] == sweep.title].groupby("data", sort=False)
        for at, (data, own) in enumerate(by_data):
            for column, (name, line, face) in styles.items():
                style, label = f"oC{at % 10}{line * is_ordered}", f"{data}, {name}"
                ax.plot(own["value"].tolist(), own[column], style, mfc=face, label=label)
        ax.set(xlabel=sweep.title, ylabel="F", xlim=(-0.4, len(sweep.values) - 0.6))
        ax.grid(axis="y", alpha=0.3)
    return add_legend(figure)


def _training_plots(store: Store, rows: Results, done: pd.DataFrame) -> dict[str, str]:
    titles = {
        "curves": "Accuracy after each epoch",
        "losses": "Loss after each epoch",
        "confusion": "Held-out confusion matrices",
    }
    if not (detailed := [row for row in records(done) if "curves" in row]):
        return dict.fromkeys(titles, "")
    accuracy, loss, confusion = (panel_grid([row["name"] for row in detailed]) for _ in titles)
    for at, row in enumerate(detailed):
        draw_curves(loss.axes[at], "loss", row["curves"])
        draw_confusion(confusion.axes[at], row["confusion"], row["classes"])
        draw_curves(ax := accuracy.axes[at], "accuracy", row["curves"])
        ax.axhline(row["floor_accuracy"], color="grey", linestyle=":", label="TF-IDF baseline")
        if quoted := row.get("paper_validation_accuracy"):
            ax.axhline(quoted, color="black", linestyle="--", lw=1, label="paper's VA (quoted)")
    figures = zip(titles, (add_legend(accuracy), add_legend(loss), confusion), strict=True)
    return {stem: figure_in_report(store, rows, one, stem, titles[stem]) for stem, one in figures}
