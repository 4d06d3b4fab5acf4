"""The papers whose tables can be rebuilt, and rebuilding one."""

from importlib import import_module
from types import ModuleType

from hatezoo.console import note
from hatezoo.experiments.jobs import Store
from hatezoo.experiments.runner import Execute, in_new_process, run
from hatezoo.files import PathLike, check_writable, write_text
from hatezoo.reproduce.requests import Request, choose

PAPERS = ("bicapshate", "deephate", "kapil", "leaderboard")


def get_paper(name: str) -> ModuleType:
    """A paper's module. Its `report` and `summary` need only stored results.

    plan(request)       the `Job`s and `NotRun`s that a request needs, in the order to run them
    report(store)       Markdown about every stored row; it draws plots into the store's folder
    summary(rows)       a short table of one run's rows, for the terminal
    """
    return import_module(f"hatezoo.reproduce.{name}")


def reproduce(name: str, request: Request, out: PathLike, execute: Execute = in_new_process) -> str:
    """Fill in the rows that `out` lacks, write the paper's report, and return a short table."""
    [name] = choose("paper", [name], {one: [one] for one in PAPERS}, {"bicaps": ["bicapshate"]})
    paper, store = get_paper(name), Store(out, name)
    plan = paper.plan(request)
    for path in (store.csv, store.report):
        check_writable(path)
    rows = run(plan, store, execute)
    write_text(store.report, paper.report(store))
    note(f"Wrote {store.csv} and {store.report}.")
    return paper.summary(rows)
