"""A file of posts, or a folder of them, scored as one stream of batches, in flat memory."""

import os
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from hatezoo.data.tables import Row, open_table
from hatezoo.data.tables.columns import listed
from hatezoo.data.tables.source import format_suffix
from hatezoo.errors import HatezooError, warn
from hatezoo.files import os_errors, user_path
from hatezoo.parallel import affordable_workers, connect, map_in_processes
from hatezoo.scoring.runtimes import OnnxNetwork
from hatezoo.scoring.scorer import Scorer, Scores

BATCH_SIZE = 512
"""The same wherever posts are scored, because a score's last bits depend on its batch."""

_SECONDS_BEFORE_WORKERS = 2.0
"""Workers start once scoring has taken this long, if each has as much ahead of it."""

SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx")
_HIDDEN = (".", "_")  # such as Spark's marker _SUCCESS, and its folder _temporary
_LITTER = ("._", "~$")  # a Mac's attributes, and the lock of an open workbook
_texts = attrgetter("texts")  # all that a worker gets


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

    @property
    def can_be_reread(self) -> bool:
        return bool(self.files) and all(f != "-" and user_path(f).is_file() for f in self.files)

    def batches(self) -> Batches:
        """Each file opens with an empty batch, so that even one without rows has an output."""
        sizes = [Path(file).stat().st_size + 1 for file in self.files] if self.folder else [1]
        total, before = sum(sizes), 0
        for file, size in zip(self.files, sizes, strict=True):
            with open_table(file, **self.reading) as table:
                batches = table.batches(BATCH_SIZE)
                first = list(islice(batches, 1))  # An early fault comes before any output.
                for rows in chain([[]], first, batches):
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
    found = dict(sorted(_walk(user_path(folder), ())))
    kinds = ", ".join(SUFFIXES)
    if not any(found.values()):
        raise HatezooError(f"{folder} has no file that ends in {kinds}. Name another folder.")
    if others := listed((str(path) for path in found if not found[path]), 10):
        warn(f"Skipping {others}. Only {kinds} files are read, and no name that starts with . or _")
    return tuple(os.fspath(path) for path in found if found[path])


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[tuple[Path, bool]]:
    """Everything that might hold posts, and whether it is read."""
    if (real := folder.resolve()) in above:  # A link back up.
        return
    with os_errors("read", folder):
        entries = [entry for entry in folder.iterdir() if not entry.name.startswith(_LITTER)]
    for entry in entries:
        is_table = format_suffix(entry) in SUFFIXES
        if entry.name.startswith(_HIDDEN):
            if is_table or entry.is_dir():
                yield entry, False
        elif entry.is_dir():
            yield from _walk(entry, (*above, real))
        elif is_table and not entry.is_file():
            raise HatezooError(f"{entry} is a broken link or no ordinary file. Mend or remove it.")
        else:
            yield entry, is_table


@contextmanager
def score_files(
    scorer: Scorer, posts: Input, workers: int | None, ray: str | None
) -> Iterator[Scored]:
    """Score on this machine, or on the Ray cluster at `ray`, with at most `workers` CPUs."""
    with nullcontext() if ray is None else connect(ray) as cluster:
        if cluster is None:
            scored = score_locally(scorer, posts.batches(), workers)
        else:
            scored = cluster.map(partial(_score, scorer), posts.batches(), _texts, workers)
        with closing(scored):
            yield scored


def score_locally(scorer: Scorer, batches: Batches, workers: int | None = None) -> Scored:
    """Score with at most `workers` processes; by default, what cores and memory allow.

    Cleaning and featurizing are Python, so threads would not do. Processes start only once the
    input has proved long enough to repay them.
    """
    if not isinstance(scorer.network, OnnxNetwork):
        workers = 1  # Each process would have to load TensorFlow.
    busy = 0.0
    with ExitStack() as stack:
        stack.callback(batches.close)
        for batch in batches:
            started = time.monotonic()
            scores = scorer.score(batch.texts)
            busy += time.monotonic() - started
            yield batch, scores
            if busy >= _SECONDS_BEFORE_WORKERS and batch.rows:
                workers = workers or affordable_workers()
                if (wanted := _useful_workers(workers, busy, batch.share)) > 1:
                    stack.pop_all()  # From here on, the map's thread reads and closes them.
                    yield from map_in_processes(partial(_score, scorer), batches, _texts, wanted)
                    return


def _score(scorer: Scorer, texts: list[str]) -> Scores:
    if isinstance(scorer.network, OnnxNetwork):
        scorer.network.threads = 1  # The other cores have workers of their own.
    return scorer.score(texts)


def _useful_workers(most: int, busy: float, share: float | None) -> int:
    if not share:
        return most
    return min(most, int(busy * (1 - share) / share / _SECONDS_BEFORE_WORKERS))
