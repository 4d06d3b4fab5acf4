"""Jobs, their outcomes, and the folder where an experiment's results are stored.

NAME.csv                 a row for each job, written last: a row means that the job finished
NAME.md                  the report
NAME/details/KEY.json    the job's settings, curves and confusion matrices
NAME/local/              per-post arrays, and anything else that must not be committed
"""

import csv
import hashlib
import io
import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar
from zipfile import BadZipFile

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.files import PathLike, atomic_path, user_path, write_text

T = TypeVar("T")

Record = dict[str, Any]
"""One line of a store's CSV: text and numbers by column. An empty cell is absent."""

Arrays = dict[str, np.ndarray]

OnProgress = Callable[[float], None]
"""Called by a job with the share of it that is done, from 0 to 1."""
DONE, NOT_RUN = "done", "not run"
_DECIMALS = 6


@dataclass(frozen=True)
class Outcome:
    """What a job measured."""

    scores: Record
    details: Mapping[str, Any] = field(default_factory=dict)
    """Curves and confusion matrices, as a little JSON. Never a post's text."""
    arrays: Arrays = field(default_factory=dict)
    """Anything with a value per post. It is kept out of version control."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """A planned row of results, with the work that fills it or the reason that none can."""

    name: str
    """Such as "DS-1 balanced"."""
    setup: str
    """The user's choices in words. Rows of different setups are kept and reported apart."""
    columns: Record
    """What is known of the row beforehand: corpus, variant, vectors, seed, protocol."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Everything that affects the scores, as JSON data, with digests in place of paths."""
    work: Callable[[OnProgress], Outcome] = NotImplemented
    """Runs in another process: a module's function, or a `functools.partial` of one."""
    cost: float = 1.0
    """Its length relative to the other jobs, for the time estimate."""
    reason: str = ""
    """Why it cannot run here, and what the user can do. It is recorded, so it names no path."""

    @property
    def key(self) -> str:
        """The identity under which the result is stored and found again."""
        return digest([self.name, self.setup, self.settings])


class Lazy(Generic[T]):
    """A value that is computed once, on first use. Pickling sends the value, not the function."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make

    @cached_property
    def value(self) -> T:
        return self._make()

    def __getstate__(self) -> dict[str, T]:
        return {"value": self.value}


def digest(data: Any) -> str:
    """A short hash of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


class Store:
    """Every finished row is kept. Runs can share the CSV: they take turns to read and change it."""

    def __init__(self, out: PathLike, name: str, *, needs_arrays: bool = False) -> None:
        """With `needs_arrays`, a job whose per-post arrays are lost counts as unfinished."""
        self.folder, self._needs_arrays = user_path(out) / name, needs_arrays
        self.csv = self.folder.with_suffix(".csv")
        self.report = self.folder.with_suffix(".md")

    def rows(self) -> list[Record]:
        """The current row of each name in each setup."""
        return list({_identity(row): row for row in self._read()}.values())

    def details(self, row: Record) -> dict[str, Any] | None:
        """A row's `Outcome.details` and its "settings", unless their file is lost."""
        try:
            return json.loads(self._details_file(row["key"]).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def arrays(self, row: Record) -> Arrays | None:
        """A row's `Outcome.arrays`, which only the machine that ran it has."""
        return load_arrays(self.folder / "local" / f"{row['key']}.npz")

    def local(self, name: str) -> Path:
        """The path for a file with posts or per-post values, in a folder that git ignores."""
        write_text(self.folder / "local" / ".gitignore", "*\n")
        return self.folder / "local" / name

    def reuse(self, job: Job) -> bool:
        """Whether a job with this key has finished. If so, its row becomes the current one."""
        versions = [row for row in self._read() if _identity(row) == (job.name, job.setup)]
        row = next((row for row in versions if row.get("key") == job.key), None)
        if row is None or self.details(row) is None:
            return False
        if self._needs_arrays and self.arrays(row) is None:
            return False
        if row is not versions[-1]:
            self._put(row)
        return True

    def save(self, job: Job, outcome: Outcome) -> None:
        """Record a finished job."""
        if outcome.arrays:
            save_arrays(self.local(f"{job.key}.npz"), outcome.arrays)
        details = _json_value({"settings": job.settings, **outcome.details})
        write_text(self._details_file(job.key), json.dumps(details, separators=(",", ":")) + "\n")
        self._append(job, DONE, outcome.scores | {"key": job.key})

    def skip(self, job: Job) -> None:
        """Record why a row was not run, unless it already has a result."""
        if (job.name, job.setup) not in map(_identity, self._read()):
            self._append(job, NOT_RUN, {"reason": job.reason})

    def _details_file(self, key: str) -> Path:
        return self.folder / "details" / f"{key}.json"

    def _read(self) -> list[Record]:
        if not self.csv.exists():
            return []
        problem = f"{self.csv} is not as hatezoo wrote it. Restore it, or choose another --out."
        try:
            with self.csv.open(encoding="utf-8", newline="") as file:
                header, *lines = csv.reader(file, quoting=csv.QUOTE_NONNUMERIC)
            rows = [_parse_row(header, line) for line in lines if line]
        except (OSError, ValueError, csv.Error) as error:
            raise HatezooError(problem) from error
        if not all({"name", "setup", "status"} <= row.keys() for row in rows):
            raise HatezooError(problem)
        return rows

    def _append(self, job: Job, status: str, results: Record) -> None:
        self._put({"name": job.name, "status": status, "setup": job.setup} | job.columns | results)

    def _put(self, new: Record) -> None:
        def is_replaced(old: Record) -> bool:
            return _identity(old) == _identity(new) and old.get("key") in (None, new.get("key"))

        with locked(self.csv.parent):
            self._write([*(row for row in self._read() if not is_replaced(row)), _json_value(new)])

    def _write(self, rows: list[Record]) -> None:
        fullest_first = sorted(rows, key=len, reverse=True)
        columns = list(dict.fromkeys(column for row in fullest_first for column in row))
        text = io.StringIO()
        # Quotes tell text from numbers, so that a key such as 12e45 comes back as it went in.
        writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            writer.writerow({k: int(v) if isinstance(v, bool) else v for k, v in row.items()})
        write_text(self.csv, text.getvalue())


def save_arrays(path: Path, arrays: Arrays) -> None:
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> Arrays | None:
    """None if the file is missing or damaged, so that its work is done again."""
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as arrays:
        return dict(arrays)
    return None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a lock on a folder against other processes, where the system has file locks."""
    folder.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have none.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _identity(row: Record) -> tuple[str, str]:
    return row["name"], row["setup"]


def _parse_row(header: list[str], cells: list[Any]) -> Record:
    return {
        column: int(value) if isinstance(value, float) and value.is_integer() else value
        for column, value in zip(header, cells, strict=True)
        if value != ""
    }


def _json_value(value: Any) -> Any:
    """Python's own types, with floats rounded to keep the files small."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _json_value(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    if isinstance(value, float):
        return round(value, _DECIMALS) if math.isfinite(value) else None
    return value
