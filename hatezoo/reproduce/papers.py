"""The papers whose tables can be rebuilt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

from hatezoo.errors import unknown_choice
from hatezoo.reproduce.jobs import Job, NotRun, Request, Row
from hatezoo.reproduce.store import Store

PAPERS = {
    "bicapshate": "hatezoo.reproduce.bicapshate",
    "deephate": "hatezoo.reproduce.deephate",
    "kapil": "hatezoo.reproduce.kapil",
    "leaderboard": "hatezoo.reproduce.leaderboard",
}
"""Each paper's module, which has a `PAPER`. The leaderboard is run in the same way."""

ALIASES = {"bicaps": "bicapshate"}


@dataclass(frozen=True, kw_only=True)
class Paper:
    """What a paper gives the runner. All but `plan` work from stored results alone."""

    plan: Callable[[Request], Sequence[Job | NotRun]]
    """The rows that a request needs, in the order to run them."""
    report: Callable[[Store], str]
    """Markdown about every stored row. It draws its plots into the store's folder."""
    summary: Callable[[list[Row]], str]
    """A short table of one run's rows, for the terminal."""
    tables: Callable[[list[Row]], dict[str, str]]
    """Markdown for the docs, by names that begin with the paper's."""


def paper_name(name: str) -> str:
    """The name in `PAPERS` for a name or an alias, in any case."""
    key = name.strip().lower()
    key = ALIASES.get(key, key)
    if key not in PAPERS:
        raise unknown_choice("paper", name, PAPERS)
    return key


def get_paper(name: str) -> Paper:
    """The paper with this name."""
    return import_module(PAPERS[paper_name(name)]).PAPER
