"""`hatezoo predict` on a million-row file: with one worker, with two, and on a Ray cluster.

Each command writes to a pipe, and stalls while that is not read. So they can take turns, and their
start-up stays out of the rates.
"""

import csv
import os
import random
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from benchmarks.timing import median_ratio, take_turns, tweets
from hatezoo.console import note
from hatezoo.errors import HatezooError
from hatezoo.reports.tables import markdown_table
from hatezoo.scoring.batches import BATCH_SIZE

_MOST_ROWS, _FEWEST_ROWS = 1_000_000, 20_000
_ONE, _TWO = "`--workers 1`", "`--workers 2`"
_RAY, _APART = "`--ray`, two CPUs", "two separate `--workers 1` at once"
_RAY_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # Or Ray would save a new one in the home folder.
}
# In lengths of a pass.
_WARM_UP, _SETTLING = 2.5, 0.25


class Run:
    """A running `hatezoo predict`. `rows` is how many have been read from it."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout is not None
        self._process, self._lines, self.rows = psutil.Process(process.pid), process.stdout, 0

    def read(self, seconds: float) -> float:
        """Read whole batches for about `seconds`, and return the rows a second."""
        before, started = self.rows, time.perf_counter()
        while self.rows == before or time.perf_counter() - started < seconds:
            if len(list(islice(self._lines, BATCH_SIZE))) < BATCH_SIZE:
                raise HatezooError(f"predict ended after {self.rows:,} rows. Use shorter passes.")
            self.rows += BATCH_SIZE
        return (self.rows - before) / (time.perf_counter() - started)

    def memory_mb(self) -> int:
        """What the command and its workers hold now."""
        processes = [self._process, *self._process.children(recursive=True)]
        return round(sum(one.memory_info().rss for one in processes) / 2**20)


def measure(seconds: float, passes: int) -> dict[str, Any]:
    """Each way's rows a second in each pass."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as stack:
        rows = write_posts(path := Path(folder, "posts.csv"), seconds)
        address = stack.enter_context(_local_cluster(folder))

        def start(*options: str) -> Run:
            run = stack.enter_context(predicting(path, options))
            run.read(0)
            run.read(_WARM_UP * seconds)
            return run

        note("Starting predict")
        one, two = start("--workers", "1"), start("--workers", "2")
        sides = {
            _ONE: [one],
            _TWO: [two],
            _APART: [one, start("--workers", "1")],
        }
        if address:
            sides[_RAY] = [start("--ray", address)]
        turns = {name: partial(_rate, runs, seconds) for name, runs in sides.items()}
        return {"rows": rows, "rates": take_turns(turns, passes)}


def write_posts(path: Path, seconds: float) -> int:
    """Write a million rows, or fewer for passes of under a second, and return how many.

    They are tweets, over and over. Each gains a made-up word, or caches would soon know every word.
    """
    rows = max(int(_MOST_ROWS * min(seconds, 1)), _FEWEST_ROWS)
    rng, texts = random.Random(0), [" ".join(text.split()) for text in tweets()]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text"])
        for row, text in enumerate(islice(cycle(texts), rows)):
            writer.writerow([row, f"{text} {''.join(rng.choices(ascii_lowercase, k=5))}"])
    return rows


@contextmanager
def predicting(path: Path, options: Sequence[str]) -> Iterator[Run]:
    """`hatezoo predict` on the file, with further options."""
    command = [sys.executable, "-m", "hatezoo", "predict", "--input", str(path), *options]
    with subprocess.Popen(
        [*command, "--text-column", "text"], stdout=subprocess.PIPE, env=os.environ | _RAY_SETTINGS
    ) as process:
        assert process.stdout is not None
        process.stdout.readline()  # The header.
        yield Run(process)  # Leaving the block closes the pipe, which stops the command.


@contextmanager
def _local_cluster(folder: str) -> Iterator[str]:
    """The address of the tests' two-CPU Ray cluster on loopback; empty if it did not start."""
    command = [
        sys.executable,
        str(Path(__file__).parents[1] / "tests/parallel/local_cluster.py"),
        folder,
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | _RAY_SETTINGS
    ) as process:
        assert process.stdout is not None
        yield process.stdout.readline().decode().strip()


def _rate(runs: Sequence[Run], seconds: float) -> float:
    """The runs' rows a second in all, once the batches that they scored while stalled are gone."""

    def read(run: Run) -> float:
        run.read(_SETTLING * seconds)
        return run.read(seconds)

    with ThreadPoolExecutor(len(runs)) as threads:
        rate = round(sum(threads.map(read, runs)), 1)
    time.sleep(_SETTLING * seconds)  # Until they have stalled again.
    return rate


def tables(result: Mapping[str, Any]) -> dict[str, str]:
    rows = [
        [name, round(median(rates)), f"{median_ratio(rates, result['rates'][_ONE]):.2f}×"]
        for name, rates in result["rates"].items()
    ]
    if _RAY not in result["rates"]:
        rows.append([_RAY, "not run", ""])
    table = markdown_table(["`predict`", "Rows/s", "Against one worker"], rows)
    method = (
        f"The preset on a CSV file of {result['rows']:,} tweets, after start-up. The separate runs "
        f"show what this machine gains from its second core. Medians of {result['passes']} passes "
        f"of {result['seconds']:g} s, taken in turns on {result['hardware']}."
    )
    return {"benchmark-predict": f"{table}\n\n{method}"}
