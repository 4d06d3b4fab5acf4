"""Rebuilding a paper: what a user can ask of one, its published figures, and the run itself.

A paper is a package with two modules. The leaderboard is one module with the names of both.

protocol.plan(request)   the `Job`s that a request needs, in the order to run them
report.report(store)     Markdown about every stored row; it draws plots into the store's folder
report.summary(rows)     a short table of one run's rows, for the terminal
report.TEMPLATE          its prose and tables, a `reporting.Template`
"""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from hatezoo.console import note
from hatezoo.data.corpora import CORPORA, Corpus, load_corpus
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.experiments.jobs import Store
from hatezoo.experiments.resources import load_corpora
from hatezoo.experiments.runner import Execute, in_new_process, run
from hatezoo.files import PathLike, check_output, check_unedited, write_report
from hatezoo.recipe import Config
from hatezoo.reports.templates import load_prose, load_template

T = TypeVar("T")
Corpora = tuple[dict[str, Corpus], dict[str, str]]
"""The corpora that are here, and why each other is not."""

PAPERS = ("bicapshate", "deephate", "kapil", "leaderboard")
SAMPLE = "sample"
QUICK = "quick"
DEMONSTRATION_NOTICE = (
    "This is a demonstration, not a reproduction: it uses a few hundred model-written posts about "
    "invented groups, and its scores say nothing about real posts."
)


@dataclass(frozen=True, kw_only=True)
class Request:
    """No `datasets` or `models` means the paper's usual ones."""

    quick: bool = False
    datasets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    vectors: str = "auto"
    strict: bool = False
    seed: int = 42
    settings: Mapping[str, Any] = field(default_factory=dict)

    def check_settings(self, configs: Iterable[Config], refused: Mapping[str, str]) -> None:
        """Raise if a setting is not a field of `configs`, or is in `refused` with advice."""
        known = {name: None for one in configs for name in one.to_dict() if name not in refused}
        for name in self.settings:
            if name in refused:
                raise HatezooError(f"{name} cannot be set here. {refused[name]}.")
            if name not in known:
                raise unknown_choice("setting", name, known)

    def changes(self, quick: Mapping[str, Any]) -> dict[str, Any]:
        """The user's settings, over the `quick` ones in a quick run."""
        return {**(quick if self.quick else {}), **self.settings}

    def corpora(
        self,
        titles: Mapping[str, str],
        load: Callable[[Sequence[str], bool], Corpora] = load_corpora,
        names: Iterable[str] | None = None,
    ) -> Corpora:
        """The corpora that `datasets` or `names` ask for, by our name or by the paper's title.

        A quick run takes the first. With none asked for and none here, it is the sample.
        """
        choices = {one: [name] for name, title in titles.items() for one in (title, name)}
        wanted = choose("corpus", names or self.datasets, choices | {SAMPLE: [SAMPLE]})
        if SAMPLE in wanted and (self.strict or len(wanted) > 1):
            raise HatezooError("The sample is a demonstration. Run it alone, and without --strict.")
        corpora, missing = load(wanted or list(titles)[: 1 if self.quick else None], self.strict)
        if not (
            corpora or wanted or any(CORPORA[name].is_here() for name in CORPORA.keys() & titles)
        ):
            corpora[SAMPLE] = load_corpus(SAMPLE)
        if SAMPLE in corpora:
            note(DEMONSTRATION_NOTICE)
        return corpora, missing

    def setup(self, vectors: Mapping[str, str]) -> str:
        """The choices in words. Corpora and models are not among them, so runs add up."""
        names = {name: Path(source).name for name, source in vectors.items()}
        distinct = set(names.values())
        each = " ".join(f"{name}={source}" for name, source in names.items())
        parts = [f"vectors {each if len(distinct) > 1 else distinct.pop()}", f"seed {self.seed}"]
        for name, value in sorted(self.settings.items()):
            parts.append(f"{name}={Path(str(value)).name if name == 'spellings' else value}")
        return ", ".join([QUICK] * self.quick + parts)


def reproduce(name: str, request: Request, out: PathLike, execute: Execute = in_new_process) -> str:
    """Fill in the rows that `out` lacks, write the paper's report, and return a short table."""
    [name] = choose("paper", [name], {one: [one] for one in PAPERS}, {"bicaps": ["bicapshate"]})
    protocol, report, store = _module(name, "protocol"), _module(name, "report"), Store(out, name)
    _check_outputs(store, report.TEMPLATE.title)
    rows = run(protocol.plan(request), store, execute)
    write_report(store.report, report.report(store))
    note(f"Wrote {store.csv} and {store.report}.")
    return report.summary(rows)


def _module(paper: str, part: str) -> ModuleType:
    module = import_module(f"{__package__}.{paper}")
    return import_module(f".{part}", module.__name__) if hasattr(module, "__path__") else module


def _check_outputs(store: Store, title: str) -> None:
    """Every other file in the store's folder has a digest in its name, so it is no user's."""

    def is_report(path: Path) -> bool:
        """Under its title, a report names a setup or a corpus that was not run."""
        text = path.read_text(encoding="utf-8")
        has_rows = re.search(r"^## .*\bseed \d+|^- .+: not run\. ", text, re.MULTILINE)
        return text.startswith(f"# {title}\n") and bool(has_rows)

    def ignores_all(folder: Path) -> bool:
        return (folder / "local" / ".gitignore").read_text(encoding="utf-8") == "*\n"

    check_output(store.csv, "a table of results", lambda _: store.rows())
    if not check_unedited(store.report):
        check_output(store.report, "a paper's report", is_report)
    check_output(store.folder, "a folder of results", ignores_all, holds=["local/.gitignore"])


def published(package: str) -> dict[str, Any]:
    """A paper's `published.toml`. "scores" is its `published.csv`, by the columns in "keys"."""
    figures: dict[str, Any] = load_prose(package, "published.toml") | {"scores": {}}
    for line in csv.DictReader(load_template(package, "published.csv").splitlines()):
        key = tuple(line.pop(column) for column in figures["keys"])
        figures["scores"][key] = {name: float(value) for name, value in line.items() if value}
    return figures


def choose(
    kind: str,
    names: Iterable[str],
    choices: Mapping[str, Sequence[T]],
    aliases: Mapping[str, Sequence[T]] | None = None,
) -> list[T]:
    """Expand `names` through `choices` and `aliases`, ignoring case and dropping duplicates."""
    known = {name.lower(): chosen for name, chosen in {**(aliases or {}), **choices}.items()}
    for name in names:
        if name.strip().lower() not in known:
            raise unknown_choice(kind, name, choices)
    return list(dict.fromkeys(one for name in names for one in known[name.strip().lower()]))
