"""The table renderer: for a terminal, and as Markdown, LaTeX, HTML or CSV.

Each function takes a header and rows, or a DataFrame alone, whose index is not shown. Nothing
here imports pandas. The first `labels` columns are text, set left; the others are figures, set
right. Every cell is escaped, so it may hold a user's text.
"""

import csv
import io
import math
from collections.abc import Callable, Iterable, Sequence
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

from rich.cells import cell_len

from hatezoo.console import printable
from hatezoo.data.tables.writing import spreadsheet_safe

if TYPE_CHECKING:
    import pandas as pd

EMPTY = "-"
Header: TypeAlias = "Sequence[str] | pd.DataFrame"
Lines = Iterable[Sequence[object]]

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "_%&#${}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # At the start of a line, \\ would swallow them.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {char: f"${char}$" for char in "<>|"}
    | {"±": r"$\pm$"}
)


def text_table(header: Header, rows: Lines = (), labels: int = 1) -> str:
    """Plain columns, for a terminal."""
    lines = _padded(_cells(header, rows, printable), labels)
    return "\n".join("  ".join(line).rstrip() for line in lines)


def markdown_table(header: Header, rows: Lines = (), labels: int = 1) -> str:
    head, *body = _padded(_cells(header, rows, markdown_text), labels, narrowest=3)
    rule = ["-" * (cell_len(text) - 1) + "-:"[at >= labels] for at, text in enumerate(head)]
    return "\n".join(f"| {' | '.join(line)} |" for line in [head, rule, *body])


def latex_table(header: Header, rows: Lines = (), labels: int = 1, caption: str = "") -> str:
    """A `table` environment that needs the booktabs package."""
    lines = _cells(header, rows, _latex_text)
    head, *body = (" & ".join(line) + r" \\" for line in lines)
    opening = [r"\begin{table}", r"\centering\small", rf"\caption{{{_latex_text(caption)}}}"]
    opening.append(rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(lines[0]) - labels)}}}")
    closing = [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*opening, r"\toprule", head, r"\midrule", *body, *closing])


def html_table(header: Header, rows: Lines = (), caption: str = "") -> str:
    """A `table` element. The page's style sheet aligns it."""
    head, *body = _cells(header, rows, html_text)
    lines = ["".join(f"<th>{text}</th>" for text in head)]
    lines += ("".join(f"<td>{text}</td>" for text in line) for line in body)
    title = f"<caption>{html_text(caption)}</caption>" if caption else ""
    return "\n".join([f"<table>{title}", *(f"<tr>{line}</tr>" for line in lines), "</table>"])


def csv_table(header: Header, rows: Lines = ()) -> str:
    """Figures keep six digits, and no text is taken for a formula by a spreadsheet."""

    def plain(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.6g}" if math.isfinite(value) else ""
        return spreadsheet_safe(value) if isinstance(value, str) else value

    text = io.StringIO()
    lines = (map(plain, line) for line in _lines(header, rows))
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()


def _lines(header: Any, rows: Lines) -> list[Sequence[object]]:
    """The header, then the rows. Whatever a DataFrame counts as missing becomes None."""
    if not hasattr(header, "columns"):
        return [header, *rows]
    values = header.astype(object).where(header.notna(), None)
    return [list(header.columns), *values.itertuples(index=False, name=None)]


def _cells(header: Header, rows: Lines, escaped: Callable[[str], str]) -> list[list[str]]:
    return [[escaped(cell(value)) for value in line] for line in _lines(header, rows)]


def _padded(lines: list[list[str]], labels: int, narrowest: int = 0) -> list[list[str]]:
    """Pad by width on a terminal, where a Chinese character takes two columns."""
    widths = [max(narrowest, *map(cell_len, column)) for column in zip(*lines, strict=True)]

    def pad(at: int, text: str) -> str:
        gap = " " * (widths[at] - cell_len(text))
        return text + gap if at < labels else gap + text

    return [[pad(at, text) for at, text in enumerate(line)] for line in lines]


def markdown_text(text: str) -> str:
    """Escape text so that it cannot open a table cell, an HTML tag or a link."""
    return printable(text).replace("|", r"\|").replace("<", "&lt;").replace("](", r"]\(")


def html_text(text: str) -> str:
    """Escape text for an HTML element or attribute."""
    return escape(printable(text))


def _latex_text(text: str) -> str:
    return printable(text).translate(_LATEX)


def cell(value: object) -> str:
    """Scores get three decimals, and counts a thousands separator."""
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if isinstance(value, Real):
        # Halves go up, as a reader would round 0.9045.
        return f"{float(value) + 1e-9:.3f}" if math.isfinite(value) else EMPTY
    return EMPTY if value is None else str(value)


def score(value: float | None, spread: float = math.nan) -> str:
    """A score, with its standard deviation if it has one. A stored 0 or 1 is an integer."""
    shown = cell(value if value is None else float(value))
    return shown if math.isnan(spread) else f"{shown} ± {cell(float(spread))}"


def percent(share: float | None) -> str:
    """A share as a percentage with two decimals, as the papers print them."""
    return EMPTY if share is None else f"{100 * share:.2f}"


def paragraphs(*parts: str) -> str:
    """The parts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, parts))
