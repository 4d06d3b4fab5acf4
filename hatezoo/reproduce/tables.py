"""Tables that read well both as Markdown and in a terminal."""

from collections.abc import Iterable, Sequence

EMPTY = "-"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> str:
    """The first `labels` columns are text, set left; the others are figures, set right."""
    lines = [[cell(value) for value in line] for line in [header, *rows]]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (width - 1) + ("-" if at < labels else ":") for at, width in enumerate(widths)]
    lines.insert(1, rule)

    def padded(line: list[str]) -> Iterable[str]:
        for at, (text, width) in enumerate(zip(line, widths, strict=True)):
            yield text.ljust(width) if at < labels else text.rjust(width)

    return "\n".join(f"| {' | '.join(padded(line))} |" for line in lines)


def cell(value: object) -> str:
    """Scores get three decimals, and counts a thousands separator."""
    if value is None:
        return EMPTY
    if isinstance(value, float):
        return f"{value + 1e-9:.3f}"  # Halves go up, as a reader would round 0.9045.
    return f"{value:,}" if isinstance(value, int) else str(value).replace("|", r"\|")


def score(value: float | None) -> str:
    """A stored score, which comes back as an integer when it is exactly 0 or 1."""
    return cell(value if value is None else float(value))


def percent(share: float | None) -> str:
    """A share as a percentage with two decimals, as the papers print them."""
    return EMPTY if share is None else f"{100 * share:.2f}"


def without_column(
    name: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> tuple[list[str], list[list[object]]]:
    """A table less every column with this name."""
    kept = [at for at, title in enumerate(header) if title != name]
    return [header[at] for at in kept], [[row[at] for at in kept] for row in rows]
