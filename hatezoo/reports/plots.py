"""Plots of results. They do not use pyplot, so they need no display."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hatezoo.console import printable
from hatezoo.errors import HatezooError, HatezooWarning, explain_missing_library
from hatezoo.files import PathLike, atomic_path
from hatezoo.reports.tables import markdown_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")
_LONGEST_LABEL = 24
_CREATOR = "Matplotlib, for hatezoo"


def panel_grid(titles: Sequence[str], columns: int = 4, **shared: Any) -> "Figure":
    """A figure with a panel for each title, in its `axes`."""
    from matplotlib.figure import Figure

    columns = min(len(titles), columns)
    lines = -(-len(titles) // columns)
    figure = Figure(figsize=(max(3.6 * columns, 6), 2.9 * lines + 0.7), layout="constrained")
    for at, ax in enumerate(figure.subplots(lines, columns, squeeze=False, **shared).flat):
        if at < len(titles):
            ax.set_title(titles[at], fontsize="medium", parse_math=False)
        else:
            ax.remove()
    return figure


def add_legend(figure: "Figure") -> "Figure":
    """One legend under all the panels, with each label once."""
    pairs = (zip(*ax.get_legend_handles_labels(), strict=True) for ax in figure.axes)
    handles = {label: handle for own in pairs for handle, label in own}
    legend = figure.legend(handles.values(), handles, loc="outside lower center", ncols=4)
    legend.set_frame_on(False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def draw_curves(ax: "Axes", metric: str, history: Any) -> None:
    """Draw a metric of Keras's `history` after each epoch, on training and on validation posts."""
    for name, label, colour in [(metric, "training", "C0"), (f"val_{metric}", "validation", "C1")]:
        epochs, marker = range(1, len(history[name]) + 1), "." * (len(history[name]) < 10)
        ax.plot(epochs, history[name], f"{colour}{marker}-", label=label)
    ax.set(xlabel="epoch", ylabel=metric)
    ax.locator_params("x", nbins=5, integer=True, min_n_ticks=1)


def draw_confusion(ax: "Axes", matrix: ArrayLike, classes: Sequence[str]) -> None:
    """Draw counts with true classes as rows. Colour is the share of a row, so rare classes show."""
    counts = np.asarray(matrix)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    draw_grid(ax, shares, lambda at: f"{counts[at]:,}\n{shares[at]:.0%}", classes)
    ax.set(xlabel="predicted", ylabel="true")


def draw_grid(
    ax: "Axes", shades: np.ndarray, text: Callable[[Any], str], classes: Sequence[str]
) -> None:
    """Draw a square table with `shades` from 0 to 1, and the `text` for each row and column."""
    ax.imshow(shades, cmap="Blues", vmin=0, vmax=1)
    for at, shade in np.ndenumerate(shades):
        colour = "white" if shade > 0.55 else "black"
        ax.text(at[1], at[0], text(at), ha="center", va="center", color=colour, fontsize="small")
    names = [_shortened(printable(str(name))) for name in classes]
    places = range(len(names))
    ax.set_xticks(places, names, parse_math=False, rotation=30, ha="right", rotation_mode="anchor")
    ax.set_yticks(places, names, parse_math=False)


@explain_missing_library()
def confusion_figure(matrix: ArrayLike, classes: Sequence[str]) -> "Figure":
    """A figure that holds one confusion matrix, sized for its classes."""
    from matplotlib.figure import Figure

    side = min(2.5 + 0.7 * len(classes), 30)
    figure = Figure(figsize=(side, side), layout="constrained")
    draw_confusion(figure.subplots(), matrix, classes)
    return figure


def figure_format(path: PathLike) -> str:
    """The image format that a file's extension asks for."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in _FORMATS:
        endings = ", ".join(f".{name}" for name in _FORMATS)
        raise HatezooError(f"Cannot draw to {path}. End its name with one of {endings}.")
    return extension


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure atomically, as PNG, SVG or PDF."""
    kind = figure_format(path)
    with atomic_path(path) as partial, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        metadata: dict[str, str | None] = {"Software" if kind == "png" else "Creator": _CREATOR}
        if kind == "pdf":  # Without a date, the same figure gives the same file.
            metadata["CreationDate"] = None
        figure.savefig(partial, format=kind, dpi=150, bbox_inches="tight", metadata=metadata)
    # Matplotlib warns once for every letter that its font lacks.
    missing_letters = [one for one in caught if "missing from" in str(one.message)]
    for other in caught:
        if other not in missing_letters:
            warnings.warn(other.message, stacklevel=2)
    if missing_letters:
        message = f"The font lacks some letters in {path}, so they are drawn as boxes."
        warnings.warn(message, HatezooWarning, stacklevel=2)


def is_plot(path: Path) -> bool:
    """Whether `save_figure` wrote this file, which its metadata says in plain text."""
    return _CREATOR.encode() in path.read_bytes()


def embed_figure(figure: "Figure", folder: Path, name: str, title: str, caption: str) -> str:
    """Save a figure as PNG and PDF, and return the Markdown for a report in `folder`."""
    for extension in ("png", "pdf"):
        save_figure(figure, folder / f"{name}.{extension}")
    return f"![{title}]({name}.png)\n\n{title} ([PDF]({name}.pdf)). {markdown_text(caption)}"


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
