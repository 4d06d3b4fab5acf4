"""Rows of cells, from a delimited file or a worksheet: where the header is, and what is below."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from statistics import mode
from typing import Any

from hatezoo.data.tables.columns import Records, Wanted, as_text, unique_names
from hatezoo.data.tables.source import row_error
from hatezoo.errors import HatezooWarning

Cells = Sequence[Any]

SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 30
_REMARK = re.compile(r"# \w|sep=|```")


def filled(cells: Cells) -> list[int]:
    """The positions of the cells that hold something."""
    return [position for position, cell in enumerate(cells) if not _is_blank(cell)]


def find_header(sample: Sequence[Cells], text: Wanted) -> int:
    """The index of the header in a sample that is not all blank.

    It is the widest row that names the text column and stands out from what is above it, by being
    fuller or by following a gap or a remark. Failing that, it is the first row that is mostly full.
    """
    rows = [filled(cells) for cells in sample[:SAMPLE_ROWS]]
    counts = [len(positions) for positions in rows]
    named = [
        index
        for index, cells in enumerate(sample[:_MAX_TITLE_ROWS])
        if counts[index]
        and any(map(text.matches, cells))
        and (index == 0 or _is_gap(sample[index - 1]) or counts[index] > max(counts[:index]))
    ]
    if named:
        return max(named, key=lambda index: rows[index][-1])
    return next(index for index, count in enumerate(counts) if 2 * count > max(counts))


def below_header(
    name: str, rows: Iterable[Cells], sample: Sequence[Cells], header_index: int, text: Wanted
) -> Records:
    """The records of `rows`, whose first few are in `sample`. Empty rows are left out."""
    header = sample[header_index]
    body = [cells for cells in sample[header_index + 1 :] if filled(cells)]
    kept = _columns_in_use(header, body)
    usual_width = max(len(header), mode(map(len, body)) if body[1:] else 0)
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
                strays = [position for position in filled(cells) if position not in kept]
                # A stray separator shifts the fields even if it pushes out only an empty one.
                if strays or (len(cells) > usual_width and cells[-1] == ""):
                    raise row_error(name, number, _too_many(len(kept), [*strays, len(header)][0]))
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


def _columns_in_use(header: Cells, body: Sequence[Cells]) -> list[int]:
    """Every column but trailing separators and a sheet's margins, which have no name or value."""
    used = {position for cells in (header, *body) for position in filled(cells)}
    return [
        position
        for position, cell in enumerate(header)
        if position in used or (cell is not None and (position < max(used) or not body))
    ]


def _is_gap(cells: Cells) -> bool:
    return not filled(cells) or _REMARK.match(as_text(cells[0])) is not None


def _too_many(width: int, position: int) -> str:
    return (
        f"it has more fields than the header's {width}. Put quotes around a post that "
        f"contains the separator, or give column {position + 1} a header."
    )


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
