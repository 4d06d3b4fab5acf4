"""Rows of cells, from a delimited file or a worksheet: where the header is, and what is below."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from hatezoo.data.tables.columns import Records, Wanted, as_text, unique_names
from hatezoo.data.tables.source import row_error
from hatezoo.errors import HatezooWarning

Cells = Sequence[Any]

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 30


def filled(cells: Cells) -> list[int]:
    """The positions of the cells that hold something."""
    return [position for position, cell in enumerate(cells) if not _is_blank(cell)]


def find_header(sample: Sequence[Cells], text: Wanted) -> int:
    """The index of the header in a sample that is not all blank.

    It is the widest row that names the text column and stands out from what is above it, by being
    fuller or by following an empty row. Failing that, it is the first row that is mostly full.
    """
    rows = [filled(cells) for cells in sample[:SAMPLE_ROWS]]
    counts = [len(positions) for positions in rows]
    named = [
        index
        for index, cells in enumerate(sample[:_MAX_TITLE_ROWS])
        if counts[index]
        and any(map(text.matches, cells))
        and (index == 0 or counts[index - 1] == 0 or counts[index] > max(counts[:index]))
    ]
    if named:
        return max(named, key=lambda index: rows[index][-1])
    return next(index for index, count in enumerate(counts) if count >= max(counts) / 2 + 0.5)


def below_header(
    name: str, rows: Iterable[Cells], sample: Sequence[Cells], header_index: int, text: Wanted
) -> Records:
    """The records of `rows`, whose first few are in `sample`. Empty rows are left out."""
    header = sample[header_index]
    # A column with no header and no values is a trailing separator or a margin.
    in_use = {position for cells in sample[header_index:] for position in filled(cells)}
    kept = [position for position in range(len(header)) if position in in_use]
    headers = [as_text(header[position]) for position in kept]
    names = unique_names(headers)
    text_positions = [kept[names.index(column)] for column in text.candidates(headers)]

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        warned = False
        for number, cells in islice(enumerate(rows, start=1), header_index + 1, None):
            # A lone "" is how a one-column file writes an empty post.
            if all(map(_is_blank, cells)) and not (len(header) == 1 and cells == [""]):
                continue
            if not len(cells) == len(kept) == len(header):
                if not set(filled(cells)).issubset(kept):
                    raise row_error(name, number, _too_many(cells, kept))
                if len(cells) <= kept[-1]:
                    problem = f"it has {len(cells)} of the header's {len(kept)} fields"
                    if any(position >= len(cells) for position in text_positions):
                        advice = "Put quotes around a post that spans lines."
                        raise row_error(name, number, f"{problem}, and no text. {advice}")
                    if not warned:
                        message = f"{name}, row {number}: {problem}. Missing fields are left empty."
                        warnings.warn(message, HatezooWarning, stacklevel=1)
                        warned = True
                cells = [cells[position] if position < len(cells) else "" for position in kept]
            yield number, dict(zip(names, cells, strict=True))

    return Records(headers, records())


def _too_many(cells: Cells, kept: Sequence[int]) -> str:
    position = next(position for position in filled(cells) if position not in kept)
    return (
        f"it has more fields than the header's {len(kept)}. Put quotes around a post that "
        f"contains the separator, or give column {position + 1} a header."
    )


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
