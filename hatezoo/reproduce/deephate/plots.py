"""Figure 2, the search for a number of topics, and confusion matrices: a panel for each corpus."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from hatezoo.deephate.sentiment import SENTIMENTS
from hatezoo.evaluation.plots import draw_confusion
from hatezoo.reproduce.deephate import corpora
from hatezoo.reproduce.deephate.results import likelihoods
from hatezoo.reproduce.folds import confusions
from hatezoo.reproduce.jobs import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Draw = Callable[["Axes", Row], None]

_SENTIMENT_COLOURS = ("tab:orange", "tab:blue", "tab:green")


def panels(rows: Sequence[tuple[str, Row]], draw: Draw) -> "Figure":
    """Draw each row under its title."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3.8 * len(rows), 3.4), layout="constrained")
    for ax, (title, row) in zip(figure.subplots(1, len(rows), squeeze=False)[0], rows, strict=True):
        draw(ax, row)
        ax.set_title(title)
    return figure


def sentiment_pie(ax: "Axes", row: Row) -> None:
    """The shares of VADER's labels by the paper's rule, in the paper's colours."""
    shares = [row[f"largest_{name}"] for name in SENTIMENTS]
    ax.pie(shares, colors=_SENTIMENT_COLOURS, startangle=90)
    labels = [f"{name} {share:.1%}" for name, share in zip(SENTIMENTS, shares, strict=True)]
    ax.legend(ax.patches, labels, loc="upper center", bbox_to_anchor=(0.5, 0.05), frameon=False)


def likelihood_curve(ax: "Axes", row: Row) -> None:
    """The held-out likelihood against the number of topics."""
    found = likelihoods(row)
    ax.plot(list(map(int, found)), list(found.values()), marker="o", markersize=3)
    ax.axvline(row["num_topics"], color="grey", linestyle=":", label="used")
    ax.set(xlabel="topics", ylabel="log-likelihood of a held-out word", xticks=range(5, 21, 5))
    ax.legend(frameon=False)


def confusion(ax: "Axes", row: Row) -> None:
    """The confusion matrix of all the folds together."""
    draw_confusion(ax, confusions(row).sum(axis=0), corpora.classes(row["corpus"]))
