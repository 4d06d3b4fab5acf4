"""The plots of the audit's report."""

import io
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from hatezoo.audit.posts import Results
from hatezoo.reports.plots import draw_grid

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
_BLUE, _RED, _GREEN, _GREY = "#0072b2", "#d55e00", "#009e73", "#888888"
_SERIES = _BLUE, _RED, _GREEN
_OVERLAP_COLOURS = {"none": _BLUE, "same corpus": _GREEN, "seen": _RED, "unknown": _GREY}


def plot_png(section: str, results: Results) -> bytes | None:
    """The section's plot as a PNG, if it has one. `results` include the report's derived values."""
    if section not in _PLOTS:
        return None
    from matplotlib.figure import Figure

    draw, height = _PLOTS[section]
    figure = Figure(figsize=(7.5, height))
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    draw(axes, results)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=100, bbox_inches="tight")
    return file.getvalue()


def _column(rows: Iterable[Results], key: str) -> np.ndarray:
    """Each row's value of `key`. None becomes NaN, which is not drawn."""
    return np.array([row[key] for row in rows], dtype=np.float64)


def _label_rows(axes: "Axes", names: list[str], measure: str) -> None:
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(xlim=(-0.01, 1.01), ylim=(max(len(names), 1) - 0.4, -0.6), xlabel=measure)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)


def _dot_plot(
    axes: "Axes", rows: Mapping[str, Results], keys: Mapping[str, str], label: str
) -> None:
    for (key, title), colour, marker in zip(keys.items(), _SERIES, "os^", strict=False):
        axes.plot(_column(rows.values(), key), range(len(rows)), marker, color=colour, label=title)
    _label_rows(axes, list(rows), label)


def _hatecheck(axes: "Axes", results: Results) -> None:
    both = [*results["hateful"].values(), *results["non_hateful"].values()]
    rows = sorted(both, key=lambda row: (not row["hateful"], row["accuracy"]))
    accuracy, is_hateful = _column(rows, "accuracy"), _column(rows, "hateful") > 0
    for side, colour, label in ((is_hateful, _RED, "hateful"), (~is_hateful, _BLUE, "non-hateful")):
        axes.barh(np.flatnonzero(side), accuracy[side], color=colour, label=label)
    _label_rows(axes, [row["title"] for row in rows], "accuracy")


def _communities(axes: "Axes", results: Results) -> None:
    kinds = {"subgroup": "subgroup", "bpsn": "BPSN", "bnsp": "BNSP"}
    _dot_plot(axes, results["communities"], kinds, "AUC (0.5 is chance)")
    axes.axvline(0.5, color=_GREY, linestyle="--")


def _disguises(axes: "Axes", results: Results) -> None:
    rates = {"recall": "recall", "false_alarms": "false alarms"}
    _dot_plot(axes, {"none": results["plain"], **results["kinds"]}, rates, "share of posts flagged")
    for key, colour in zip(rates, (_BLUE, _RED), strict=True):
        axes.axvline(results["plain"][key], color=colour, linestyle=":")


def _calibration(axes: "Axes", results: Results) -> None:
    scores, observed = (_column(results["bins"], key) for key in ("mean_score", "observed"))
    axes.plot([0, 1], [0, 1], "--", color=_GREY, label="calibrated")
    axes.plot(scores, observed, "o-", color=_BLUE, label="this model")
    axes.set(xlabel="mean score", ylabel="share hateful")


def _thresholds(axes: "Axes", results: Results) -> None:
    cutoffs = _column(results["steps"], "threshold")
    for key, colour in zip(("recall", "false_alarms", "precision"), _SERIES, strict=True):
        rates = _column(results["steps"], key)
        axes.plot(cutoffs, rates, ".-", color=colour, label=key.replace("_", " "))
    axes.set(xlabel="threshold", ylim=(-0.02, 1.02))


def _corpora(axes: "Axes", results: Results) -> None:
    rows = results["corpora"].values()
    aucs, margins = _column(rows, "auc"), _column(rows, "auc_margin")
    for overlap, colour in _OVERLAP_COLOURS.items():
        if places := [at for at, row in enumerate(rows) if row["overlap"] == overlap]:
            label = f"overlap: {overlap}"
            axes.barh(places, aucs[places], xerr=margins[places], color=colour, label=label)
    _label_rows(axes, list(results["corpora"]), "AUC (0.5 is chance)")
    axes.axvline(0.5, color="black", linestyle="--", linewidth=1)


def _matrix(axes: "Axes", results: Results) -> None:
    aucs = np.array([list(row["auc"].values()) for row in results["rows"].values()], dtype=float)
    draw_grid(axes, 2 * aucs - 1, lambda at: f"{aucs[at]:.2f}", list(results["rows"]))
    axes.set(xlabel="tested on", ylabel="trained on")


_PLOTS: dict[str, tuple[Callable[["Axes", Results], None], float]] = {
    "hatecheck": (_hatecheck, 7.5),
    "communities": (_communities, 3.6),
    "disguises": (_disguises, 3.8),
    "calibration": (_calibration, 3.4),
    "thresholds": (_thresholds, 3.4),
    "corpora": (_corpora, 3.4),
    "matrix": (_matrix, 5.5),
}
