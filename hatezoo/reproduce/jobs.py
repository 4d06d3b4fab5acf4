"""What the runner and a paper agree on: a request, the jobs that it needs, and their outcomes."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Row = dict[str, Any]
"""One line of a paper's CSV: text and numbers by column. An empty cell is absent."""

Advance = Callable[[float], None]
"""Called by a job with the share of it that is done, from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked for. No `datasets` or `models` means the paper's usual ones."""

    quick: bool = False
    datasets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    vectors: str = "auto"
    strict: bool = False
    seed: int = 42
    settings: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """What a job measured."""

    scores: Row
    details: Mapping[str, Any] = field(default_factory=dict)
    """Curves and confusion matrices, as a little JSON. Never a post's text."""
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Anything with a value per post. It is kept out of version control."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A place in a paper's tables."""

    name: str
    """Which place, such as "DS-1 balanced"."""
    setup: str
    """The user's choices in words. Rows of different setups are kept and reported apart."""
    columns: Row
    """What is known of the row beforehand: corpus, variant, vectors, seed, protocol."""


@dataclass(frozen=True, kw_only=True)
class NotRun(Entry):
    """A place that stays empty."""

    reason: str
    """Why, and what the user can do. It is recorded, so it names no path."""


@dataclass(frozen=True, kw_only=True)
class Job(Entry):
    """The work that fills one row."""

    settings: Mapping[str, Any]
    """All that decides the numbers, as JSON data, with digests in the place of paths."""
    work: Callable[[Advance], Outcome]
    """Runs in another process: a module's function, or a `functools.partial` of one."""
    cost: float = 1.0
    """Its length relative to the other jobs, for the time estimate."""

    @property
    def key(self) -> str:
        """The identity under which the result is stored and found again."""
        return digest([self.name, self.setup, self.settings])


def digest(data: Any) -> str:
    """A short hash of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]
