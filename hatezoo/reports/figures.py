"""What the plots of all reports share: a grid of titled panels, a legend, and the files."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hatezoo.reports.plots import save_figure
from hatezoo.reports.tables import markdown_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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


def embed_figure(figure: "Figure", folder: Path, name: str, title: str, caption: str) -> str:
    """Save a figure as PNG and PDF, and return the Markdown for a report in `folder`."""
    for extension in ("png", "pdf"):
        save_figure(figure, folder / f"{name}.{extension}")
    return f"![{title}]({name}.png)\n\n{title} ([PDF]({name}.pdf)). {markdown_text(caption)}"
