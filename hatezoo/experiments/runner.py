"""Running a plan's jobs, so that no finished row is lost or computed twice, and saying where."""

import math
import os
import platform
import re
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from importlib import metadata
from pathlib import Path

from joblib import cpu_count

from hatezoo.console import note, progress_bar
from hatezoo.errors import HatezooError, StandInWarning
from hatezoo.experiments.jobs import Job, OnProgress, Outcome, Record, Store
from hatezoo.parallel import Cluster, WorkerDied, peak_memory_mb, run_in_new_process
from hatezoo.version import __version__

Execute = Callable[[Job, OnProgress], Outcome] | Cluster
"""A function that runs one job, or a cluster that runs many at once."""

_RESUME = "Finished rows are kept: run the command again to resume."
_SECONDS_BETWEEN_LINES = 30
_LIBRARIES = ("tensorflow", "tensorflow-cpu", "keras", "numpy", "scikit-learn")


def in_this_process(job: Job, advance: OnProgress) -> Outcome:
    """Run a job, and add its time, memory, hardware and versions to its scores."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    started, cpu_started = time.monotonic(), time.process_time()
    with warnings.catch_warnings(action="ignore", category=StandInWarning):  # The plan named them.
        outcome = job.work(advance)
    measured = {
        "seconds": round(time.monotonic() - started, 1),
        "cpu_seconds": round(time.process_time() - cpu_started, 1),
        "peak_memory_mb": peak_memory_mb(),
        "hardware": hardware(),
        "versions": versions(),
        "date": datetime.now(UTC).date().isoformat(),
    }
    return replace(outcome, scores={**outcome.scores, **measured})


def in_new_process(job: Job, advance: OnProgress) -> Outcome:
    """TensorFlow never frees the graphs that it traces, so each job gets its own process."""
    outcome = run_in_new_process(partial(in_this_process, job), advance)
    if own := peak_memory_mb():  # The machine has to hold both processes at once.
        outcome.scores["peak_memory_mb"] += own
    return outcome


def run(plan: Sequence[Job], store: Store, execute: Execute = in_new_process) -> list[Record]:
    """Run the unfinished jobs, storing each at once. Returns a row for each job of the plan."""
    for job in plan:
        if job.reason:
            store.skip(job)
    jobs = [job for job in plan if not job.reason]
    pending = [job for job in jobs if not store.reuse(job)]
    if len(pending) < len(jobs):
        note(f"{len(jobs) - len(pending)} of {len(jobs)} rows are already in {store.csv}.")

    try:
        if isinstance(execute, Cluster):
            _run_on_cluster(pending, execute, store)
        else:
            _run_here(pending, execute, store)
    except WorkerDied as error:
        raise HatezooError(f"{error} {_RESUME}") from None
    except KeyboardInterrupt:
        note(f"Interrupted. {_RESUME}")
        raise

    rows = {(row["name"], row["setup"]): row for row in store.rows()}
    return [rows[job.name, job.setup] for job in plan]


def _run_on_cluster(jobs: Sequence[Job], cluster: Cluster, store: Store) -> None:
    titles = [f"[{at}/{len(jobs)}] {job.name}" for at, job in enumerate(jobs, 1)]
    finished = cluster.map_unordered(
        [partial(in_this_process, job) for job in jobs],
        names=[job.name for job in jobs],
        on_start=lambda at: note(f"{titles[at]}: sent to the cluster"),
    )
    outcomes = {}
    for at, outcome in finished:
        outcomes[at] = outcome
        store.save(jobs[at], outcome)
        took = duration(outcome.scores["seconds"])
        note(f"{titles[at]}: done in {took}, {len(jobs) - len(outcomes)} to go")
    for at in sorted(outcomes):  # Reports follow the store's order, which should be the plan's.
        store.save(jobs[at], outcomes[at])


def _run_here(
    jobs: Sequence[Job], execute: Callable[[Job, OnProgress], Outcome], store: Store
) -> None:
    """Show a bar on a terminal, and a line now and then elsewhere."""
    bar, done, last_line = progress_bar(), 0.0, time.monotonic()
    bar.speed_estimate_period = math.inf  # A fold may take longer than rich's 30 seconds.
    task = bar.add_task("", total=sum(job.cost for job in jobs))

    def say(news: str) -> None:
        nonlocal last_line
        last_line, left = time.monotonic(), bar.tasks[0].time_remaining
        note(f"{title}: {news}" + (f", about {duration(left)} left in all" if left else ""))

    def advance(share: float) -> None:
        bar.update(task, completed=done + share * job.cost)
        if bar.disable and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
            say(f"{share:.0%}")

    for number, job in enumerate(jobs, 1):
        title, started = f"[{number}/{len(jobs)}] {job.name}", time.monotonic()
        bar.update(task, description=title)
        if bar.disable:
            say("started")
        with bar:
            store.save(job, execute(job, advance))
        done += job.cost
        bar.update(task, completed=done)
        say(f"done in {duration(time.monotonic() - started)}")


def duration(seconds: float) -> str:
    """A length of time, rounded to seconds or minutes."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def run_record(rows: Sequence[Record]) -> str:
    """How, where and for how long these rows were run."""
    protocol, setup = (_distinct(rows, column) for column in ("protocol", "setup"))
    return f"Protocol: {protocol} ({setup}). It took {time_and_machine(rows)}."


def time_and_machine(rows: Sequence[Record], column: str = "seconds", unit: str = "min") -> str:
    minutes = sum(row.get(column, 0) for row in rows) / 60
    peak = max(row.get("peak_memory_mb", 0) for row in rows)
    return (
        f"{minutes:.0f} {unit}{f' and at most {peak:,} MB' if peak else ''} on "
        f"{_distinct(rows, 'hardware')}, with {_distinct(rows, 'versions')}"
    )


def _distinct(rows: Sequence[Record], column: str) -> str:
    return "; ".join(dict.fromkeys(str(row[column]) for row in rows if "seconds" in row))


@cache
def versions() -> str:
    """hatezoo's release, and those of the libraries that do the arithmetic."""
    found = [f"hatezoo {__version__}", f"python {platform.python_version()}"]
    for library in _LIBRARIES:
        if installed := next(iter(metadata.distributions(name=library)), None):
            found.append(f"{library} {installed.version}")
    return ", ".join(found)


def hardware() -> str:
    """The processor, the cores that this process may use, and any GPU that TensorFlow has."""
    cpuinfo = Path("/proc/cpuinfo")
    listing = cpuinfo.read_text(encoding="utf-8") if cpuinfo.exists() else ""
    model = re.search(r"^model name\s*: (.+)", listing, re.MULTILINE)
    cores = f"{cpu_count()} core" + "s" * (cpu_count() > 1)
    parts = [model[1] if model else platform.machine(), cores]
    if tf := sys.modules.get("tensorflow"):
        for gpu in tf.config.list_physical_devices("GPU"):
            parts.append(tf.config.experimental.get_device_details(gpu).get("device_name", "GPU"))
    return ", ".join(parts)
