"""Rendering a table as Markdown, which also reads well in a terminal, as CSV, or as LaTeX.

The first `labels` columns are text, set left; the others are figures, set right.
"""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from hatezoo.console import printable
from hatezoo.data.tables.writing import spreadsheet_safe

EMPTY = "-"
Lines = Iterable[Sequence[object]]

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "_%&#${}"}
    | {char: f"{{{char}}}" for char in "[]*"}  # At the start of a line, \\ would swallow them.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {char: f"${char}$" for char in "<>|"}
    | {"±": r"$\pm$"}
)


def markdown_table(header: Sequence[str], rows: Lines, labels: int = 1) -> str:
    lines = [[markdown_text(cell(value)) for value in line] for line in [header, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (width - 1) + ("-" if at < labels else ":") for at, width in enumerate(widths)]
    lines.insert(1, rule)

    def padded(line: list[str]) -> Iterable[str]:
        for at, (text, width) in enumerate(zip(line, widths, strict=True)):
            yield text.ljust(width) if at < labels else text.rjust(width)

    return "\n".join(f"| {' | '.join(padded(line))} |" for line in lines)


def markdown_text(text: str) -> str:
    """Escape text so that it cannot open a table cell, an HTML tag or a link."""
    return printable(text).replace("|", r"\|").replace("<", "&lt;").replace("](", r"]\(")


def latex_table(header: Sequence[str], rows: Lines, labels: int = 1, caption: str = "") -> str:
    """A `table` environment that needs the booktabs package."""

    def escaped(value: object) -> str:
        return printable(cell(value)).translate(_LATEX)

    head, *body = (" & ".join(map(escaped, line)) + r" \\" for line in [header, *rows])
    opening = [r"\begin{table}", r"\centering\small", rf"\caption{{{escaped(caption)}}}"]
    opening.append(rf"\begin{{tabular}}{{{'l' * labels}{'r' * (len(header) - labels)}}}")
    closing = [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*opening, r"\toprule", head, r"\midrule", *body, *closing])


def csv_table(header: Sequence[str], rows: Lines) -> str:
    """Figures keep six digits, and no text is taken for a formula by a spreadsheet."""

    def plain(value: object) -> object:
        if isinstance(value, float):
            return f"{value:.6g}" if math.isfinite(value) else ""
        return spreadsheet_safe(value) if isinstance(value, str) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(plain, line) for line in [header, *rows])
    return text.getvalue()


def cell(value: object) -> str:
    """Scores get three decimals, and counts a thousands separator."""
    if isinstance(value, float) and math.isfinite(value):
        return f"{value + 1e-9:.3f}"  # Halves go up, as a reader would round 0.9045.
    if value is None or isinstance(value, float):
        return EMPTY
    return f"{value:,}" if isinstance(value, int) else str(value)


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
