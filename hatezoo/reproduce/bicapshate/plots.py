"""Learning curves and confusion matrices, a panel for each row, and the sweeps."""

import math
from collections.abc import Iterator, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any

from hatezoo.evaluation.plots import draw_confusion
from hatezoo.reproduce.bicapshate.study import Study
from hatezoo.reproduce.bicapshate.systems import SWEEPS
from hatezoo.reproduce.jobs import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Result = tuple[Row, dict[str, Any]]
"""A row and its details."""

_MOST_COLUMNS = 4
_SWEPT = {"heldout_f1": ("held-out", "-", None), "train_mean_f1": ("training", ":", "white")}


def learning_curves(results: Sequence[Result]) -> "Figure":
    """Accuracy after each epoch, against the floor's and the paper's."""
    from matplotlib.ticker import MaxNLocator

    figure = _figure(results)
    for ax, row, details in _panels(figure, results):
        curves = details["curves"]
        epochs = range(1, len(curves["accuracy"]) + 1)
        style: dict[str, Any] = {"marker": "o", "markersize": 3} if len(epochs) < 10 else {}
        ax.plot(epochs, curves["accuracy"], color="tab:blue", label="training", **style)
        ax.plot(epochs, curves["val_accuracy"], color="tab:orange", label="validation", **style)
        span = epochs[0] - 0.5, epochs[-1] + 0.5
        ax.hlines(row["floor_accuracy"], *span, "grey", ":", label="TF-IDF floor")
        if published := row.get("paper_validation_accuracy"):
            ax.hlines(published, *span, "black", "--", lw=1, label="paper's VA (quoted)")
        ax.set(xlabel="epoch", ylabel="accuracy", xlim=span)
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
    return figure


def confusion_matrices(results: Sequence[Result]) -> "Figure":
    """The held-out posts after the last epoch."""
    figure = _figure(results)
    for ax, _, details in _panels(figure, results):
        draw_confusion(ax, details["confusion"], details["classes"])
    return figure


def sweeps(study: Study, setup: str) -> "Figure":
    """Figures 3 to 8, on one scale, with a colour for each data."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 6.4), layout="constrained")
    figure.suptitle(fill(setup, 140), fontsize="small", parse_math=False)
    for sweep, ax in zip(SWEEPS, figure.subplots(2, 3, sharey=True).flat, strict=True):
        values = list(map(str, sweep.values))
        is_ordered = isinstance(sweep.values[0], int)
        for colour, data in enumerate(study.swept_data()):
            rows = [study.row(data, sweep.system(value)) for value in sweep.values]
            for column, (name, line, face) in _SWEPT.items():
                ax.plot(
                    values,
                    [row.get(column, math.nan) for row in rows],
                    "o" + line * is_ordered,
                    color=f"C{colour}",
                    markerfacecolor=face,
                    label=f"{data}, {name}",
                )
        ax.set_title(f"Figure {sweep.figure}", fontsize="medium")
        ax.set(xlabel=sweep.title, xlim=(-0.4, len(values) - 0.6))
        ax.grid(axis="y", alpha=0.3)
    figure.supylabel("F", fontsize="medium")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _shape(results: Sequence[Result]) -> tuple[int, int]:
    columns = min(len(results), _MOST_COLUMNS)
    return -(-len(results) // columns), columns


def _figure(results: Sequence[Result]) -> "Figure":
    from matplotlib.figure import Figure

    lines, columns = _shape(results)
    width = 3.2 * max(columns, 2)
    figure = Figure(figsize=(width, 2.7 * lines + 0.8), layout="constrained")
    title = fill(results[0][0]["setup"], int(14 * width))
    figure.suptitle(title, fontsize="small", parse_math=False)
    return figure


def _panels(
    figure: "Figure", results: Sequence[Result]
) -> Iterator[tuple["Axes", Row, dict[str, Any]]]:
    for place, (row, details) in enumerate(results, 1):
        ax = figure.add_subplot(*_shape(results), place)
        ax.set_title(row["name"], fontsize="medium")
        yield ax, row, details
