"""Reading corpus and lexicon files. Every field stays a string, and errors name the file."""

import csv
import io
from collections.abc import Sequence
from importlib.resources.abc import Traversable

from hatezoo.errors import HatezooError


def read_text(path: Traversable, errors: str = "strict") -> str:
    """A UTF-8 file's content, with its line ends as they are."""
    try:
        return path.read_bytes().decode("utf-8-sig", errors)
    except OSError as error:
        raise HatezooError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise HatezooError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_columns(path: Traversable, *columns: str, delimiter: str = ",") -> list[list[str]]:
    """The named columns of each row of a file with a header. A field that a row lacks is empty."""
    reader = csv.reader(io.StringIO(read_text(path), newline=""), delimiter=delimiter)
    try:
        header, *rows = list(filter(any, reader)) or [[]]
    except csv.Error as error:
        raise HatezooError(f"{path}, line {reader.line_num}: {error}. Correct the file.") from error
    names = [name.strip() for name in header]
    check_header(path, names, columns)
    indices = [names.index(column) for column in columns]
    return [[row[index] if index < len(row) else "" for index in indices] for row in rows]


def check_header(path: Traversable, header: Sequence[str], needed: Sequence[str]) -> None:
    """Raise an error that names the first needed column that is missing."""
    if missing := [column for column in needed if column not in header]:
        listed = ", ".join(dict.fromkeys(needed))
        raise HatezooError(f"{path} has no column {missing[0]!r}. Its header must have: {listed}.")
