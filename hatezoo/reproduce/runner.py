"""Running a paper's plan, so that no finished row is ever lost or computed twice."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence

from hatezoo.console import note
from hatezoo.files import PathLike, check_writable, write_text
from hatezoo.reproduce.cluster import Cluster
from hatezoo.reproduce.jobs import Advance, Job, NotRun, Outcome, Request, Row
from hatezoo.reproduce.papers import get_paper, paper_name
from hatezoo.reproduce.progress import RunProgress
from hatezoo.reproduce.store import Store
from hatezoo.reproduce.worker import in_new_process

Execute = Callable[[Job, Advance], Outcome] | Cluster
"""What runs one job after another, or else a cluster, which runs many at once."""


def reproduce(name: str, request: Request, out: PathLike, execute: Execute = in_new_process) -> str:
    """Fill in the rows that `out` lacks, write the paper's report, and return a short table."""
    paper, store = get_paper(name), Store(out, paper_name(name))
    plan = paper.plan(request)
    for path in (store.csv, store.report):
        check_writable(path)
    rows = run(plan, store, execute)
    write_text(store.report, paper.report(store))
    note(f"Wrote {store.csv} and {store.report}.")
    return paper.summary(rows)


def run(plan: Sequence[Job | NotRun], store: Store, execute: Execute = in_new_process) -> list[Row]:
    """Run the unfinished jobs, storing each at once. Returns a row for each entry."""
    for entry in plan:
        if isinstance(entry, NotRun):
            store.skip(entry)
    jobs = [entry for entry in plan if isinstance(entry, Job)]
    pending = [job for job in jobs if not store.reuse(job)]
    if len(pending) < len(jobs):
        note(f"{len(jobs) - len(pending)} of {len(jobs)} rows are already in {store.csv}.")

    try:
        if isinstance(execute, Cluster):
            _save_as_they_finish(pending, execute.outcomes(pending), store)
        else:
            progress = RunProgress(pending)
            for job in pending:
                with progress.following(job) as advance:
                    store.save(job, execute(job, advance))
    except KeyboardInterrupt:
        note("Interrupted. Finished rows are kept: run the command again to resume.")
        raise

    rows = {(row["name"], row["setup"]): row for row in store.rows()}
    return [rows[entry.name, entry.setup] for entry in plan]


def _save_as_they_finish(
    jobs: Sequence[Job], finished: Iterable[tuple[Job, Outcome]], store: Store
) -> None:
    """Reports follow the store's order, so a row that came early is saved again in its turn."""
    turns = deque(jobs)
    early: dict[str, Outcome] = {}
    for job, outcome in finished:
        early[job.key] = outcome
        if job is not turns[0]:
            store.save(job, outcome)
        while turns and turns[0].key in early:
            due = turns.popleft()
            store.save(due, early.pop(due.key))
