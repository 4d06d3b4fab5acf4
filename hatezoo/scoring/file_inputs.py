"""A file of posts, or a folder of such files, as one stream of batches."""

import os
import warnings
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from hatezoo.data.tables import Row, open_table
from hatezoo.data.tables.source import format_suffix
from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.files import user_path
from hatezoo.scoring.scorer import Scores

BATCH_SIZE = 512
"""The same wherever posts are scored, because a score's last bits depend on its batch."""

SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx")
# Spark's and Hadoop's markers, such as _SUCCESS, and the lock of an open workbook.
_NOT_DATA = (".", "_", "~$")


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of one file. `share` is how much of all the input has been read."""

    file: str
    columns: list[str]
    text_column: str
    rows: list[Row]
    share: float | None
    schema: Any = None

    @property
    def texts(self) -> list[str]:
        return [row.text for row in self.rows]


Batches = Generator[Batch, None, None]
Scored = Generator[tuple[Batch, Scores], None, None]
"""Each batch in order, with its posts' scores."""


@dataclass(frozen=True, kw_only=True)
class Input:
    """The files to score and `open_table`'s options. `folder` is None for a lone file or a pipe."""

    files: tuple[str, ...]
    folder: str | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)

    def batches(self) -> Batches:
        """Each file opens with an empty batch, so that even one without rows has an output."""
        sizes = [Path(file).stat().st_size + 1 for file in self.files] if self.folder else [1]
        total, before = sum(sizes), 0
        for file, size in zip(self.files, sizes, strict=True):
            with open_table(file, **self.reading) as table:
                for rows in chain([[]], table.batches(BATCH_SIZE)):
                    read = table.fraction_read()
                    share = None if read is None else (before + read * size) / total
                    yield Batch(file, table.columns, table.text_column, rows, share, table.schema)
            before += size

    def layout(self) -> tuple[list[str], Any]:
        """The columns of all the files, and the first Arrow schema, if any has one.

        A file that has no text column fails now, not hours later.
        """
        found: dict[str, None] = {}
        schema = None
        for file in self.files:
            with open_table(file, **self.reading) as table:
                if next(iter(table), None):  # The column of an empty file is only a guess.
                    found |= dict.fromkeys(table.columns)
                    schema = schema or table.schema
        return list(found), schema


def is_folder(path: str) -> bool:
    """Whether `path` names a folder. `-` never does."""
    return path not in ("", "-") and user_path(path).is_dir()


def files_in(folder: str) -> tuple[str, ...]:
    """The tables in a folder and below it, in the order of their paths."""
    found = sorted(_walk(user_path(folder), ()))
    tables = [file for file in found if format_suffix(file) in SUFFIXES]
    kinds = ", ".join(SUFFIXES)
    if not tables:
        raise HatezooError(f"{folder} has no file that ends in {kinds}. Name another folder.")
    if others := [file for file in found if format_suffix(file) not in SUFFIXES]:
        more = f" and {len(others) - 1:,} more" if others[1:] else ""
        message = f"Skipping {others[0]}{more}. In a folder, only {kinds} files are read."
        warnings.warn(message, HatezooWarning, stacklevel=1)
    return tuple(map(os.fspath, tables))


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # A link back up.
        return
    try:
        entries = [entry for entry in folder.iterdir() if not entry.name.startswith(_NOT_DATA)]
    except OSError as error:
        raise HatezooError(f"Cannot read {folder}: {error.strerror}. Check the path.") from error
    for entry in entries:
        if entry.is_dir():
            yield from _walk(entry, (*above, real))
        elif entry.is_file():
            yield entry
        elif format_suffix(entry) in SUFFIXES:
            raise HatezooError(f"{entry} is a broken link or no ordinary file. Mend or remove it.")
