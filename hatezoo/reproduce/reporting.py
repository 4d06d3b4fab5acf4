"""What the papers' reports share: their layout, their tables, and files that quote posts.

A report's Python computes DataFrames from the stored rows. Its prose and the columns of its
tables are in a TOML file beside it, which `Template` reads.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from string import Formatter
from typing import Any

import pandas as pd

from hatezoo.experiments.jobs import DONE, NOT_RUN, Record, Store, digest
from hatezoo.experiments.resources import corpus_digest, load_corpora
from hatezoo.experiments.runner import run_record
from hatezoo.files import write_text
from hatezoo.reports.plots import embed_figure
from hatezoo.reports.tables import EMPTY, cell, markdown_table, paragraphs, percent, score
from hatezoo.reports.templates import fill, load_prose
from hatezoo.reproduce.papers import DEMONSTRATION_NOTICE, QUICK, SAMPLE, Corpora

NO_LIST = "Not run: the Surge list of words to mask could not be downloaded."

Results = list[Record]


class Template:
    """A report's TOML file: texts for `reports.templates.fill`, and `[tables.NAME]`.

    labels, figures   the columns of text and of figures. A column is its heading, then ways to
                      write its cell; the first whose fields the row has is used. `{x}` is text or
                      a score, `{x:%}` a percentage and `{x:n}` a count. Figures that no row has
                      are left out, as the paper's are in a demonstration
    across            a field: the figures are repeated for each of its values, side by side
    grouped           this many leading labels are left blank where they repeat the line above
    before, after     captions. The flag `{has_spread}` says that the table has a ±
    empty             what stands for a table without rows
    """

    def __init__(self, package: str, name: str = "report.toml") -> None:
        self._texts = load_prose(package, name)
        self.title: str = self._texts["title"]

    def text(self, name: str, /, **fields: object) -> str:
        return fill(self._texts[name], **fields)

    def table(
        self, name: str, frame: pd.DataFrame, /, across: Sequence[str] = ("",), **fields: object
    ) -> str:
        """A table with its captions, in Markdown. The captions are filled with `fields`."""
        layout = self._texts["tables"][name]
        if frame.empty:
            return layout.get("empty", "")
        table = _markdown(layout, records(frame), across)
        before, after = (
            fill(layout.get(side, ""), has_spread="±" in table, **fields)
            for side in ("before", "after")
        )
        return paragraphs(before, table, after)

    def page(self, summary: str, sections: Mapping[str, str], closing: str = "") -> str:
        """The whole report: a summary, links to the `sections` if they are several, and those."""
        links = "\n".join(f"- [{title}](#{_anchor(title)})" for title in sections)
        opening = summary and paragraphs("## Summary", summary, links * (len(sections) > 1))
        parts = (f"## {title}\n\n{text}" for title, text in sections.items())
        return paragraphs(f"# {self.title}", opening, *parts, closing) + "\n"


class _CellFormatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, str):
            return value
        named: dict[str, Callable] = {"": score, "%": percent, "n": lambda n: cell(round(n))}
        return named[format_spec](value) if format_spec in named else format(value, format_spec)


def _cell(row: Record, ways: Sequence[str]) -> str | None:
    for way in ways:
        with suppress(KeyError):
            return _CellFormatter().vformat(way, (), row)
    return None


def _markdown(layout: Mapping[str, Any], rows: Results, across: Sequence[str]) -> str:
    # Each line has its labels, and a row for each value of `across`.
    by_labels: dict[Any, tuple[list[str], dict[str, Record]]] = {}
    for at, row in enumerate(rows):
        labels = [_cell(row, ways) or EMPTY for _, *ways in layout["labels"]]
        _, by_value = by_labels.setdefault(
            tuple(labels) if "across" in layout else at, (labels, {})
        )
        by_value[row.get(layout.get("across", ""), "")] = row
    header = [heading for heading, *_ in layout["labels"]]
    lines = [list(labels) for labels, _ in by_labels.values()]

    size = layout.get("grouped", 0)
    for above, line in reversed(list(pairwise(lines))):
        if line[:size] == above[:size]:
            line[:size] = [""] * size

    for value in across:
        own = [by_value.get(value, {}) for _, by_value in by_labels.values()]
        for heading, *ways in layout.get("figures", ()):
            cells = [_cell(row, ways) for row in own]
            if any(cells):
                header.append(heading.format(value))
                for line, row, text in zip(lines, own, cells, strict=True):
                    is_missing = row.get("status") == NOT_RUN and "{paper_" not in ways[0]
                    line.append(text or (NOT_RUN if is_missing else EMPTY))
    return markdown_table(header, lines, len(layout["labels"]))


def _anchor(heading: str) -> str:
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def as_frame(rows: Sequence[Record], *columns: str) -> pd.DataFrame:
    """Stored rows as a DataFrame, which has these `columns` even if no row does."""
    frame = pd.DataFrame(rows)
    return frame.reindex(columns=list(dict.fromkeys([*frame.columns, *columns])))


def records(frame: pd.DataFrame) -> Results:
    """A DataFrame's rows as they are stored: an empty cell is absent."""
    lines = zip(frame.to_numpy(object), frame.notna().to_numpy(), strict=True)
    return [dict(zip(frame.columns[has], line[has], strict=True)) for line, has in lines]


def is_demonstration(rows: Results) -> bool:
    return all(row["corpus"] == SAMPLE for row in rows)


def is_quick(rows: Results) -> bool:
    return rows[0]["setup"].startswith(QUICK)


def by_setup(rows: Results) -> list[Results]:
    """Each setup's finished rows, the main run's first. A demonstration is a group of its own."""
    groups: dict[tuple[str, bool], Results] = {}
    for row in rows:
        if row["status"] == DONE:
            groups.setdefault((row["setup"], row["corpus"] == SAMPLE), []).append(row)
    # Smaller runs beside the main one change a setting, to look for a cause.
    return sorted(
        groups.values(), key=lambda own: (is_demonstration(own), is_quick(own), -len(own))
    )


def report_by_setup(
    store: Store,
    template: Template,
    summary: Callable[[Results], str],
    section: Callable[[Store, Results], str],
) -> str:
    """The `summary` of the main run, a `section` for each setup, and what was not run."""
    setups, sections = by_setup(store.rows()), {}
    for rows in setups:
        title, notice = rows[0]["setup"], template.text("caveats")
        if is_demonstration(rows):
            title, notice = f"Demonstration: {title}", DEMONSTRATION_NOTICE
        sections[title] = paragraphs(run_record(rows), notice, section(store, rows))
    if missing := _not_run(store.rows()):
        sections["Not run"] = missing
    has_paper = setups and not is_demonstration(setups[0])
    return template.page(summary(setups[0]) if has_paper else "", sections)


def summary_by_setup(rows: Results, overview: Callable[[Results], str]) -> str:
    """For the terminal: each setup's `overview`, then what was not run."""
    setups = (
        paragraphs(DEMONSTRATION_NOTICE * is_demonstration(own), overview(own))
        for own in by_setup(rows)
    )
    return paragraphs(*setups, _not_run(rows))


def _not_run(rows: Results) -> str:
    """A list of the corpora and models that have no result, and how to supply each."""
    finished = {row["corpus"] for row in rows if row["status"] == DONE}
    reasons = {row["name"]: row["reason"] for row in rows if row["status"] == NOT_RUN}
    return "\n".join(f"- {k}: not run. {why}" for k, why in reasons.items() if k not in finished)


def figure_in_report(
    store: Store, rows: Results, figure: Any, stem: str, title: str, remark: str = ""
) -> str:
    """Save a figure of one setup's `rows`, and return its Markdown, captioned with the setup."""
    setup = rows[0]["setup"]
    name = f"{store.folder.name}/{stem}-{digest([setup, is_demonstration(rows)])[:8]}"
    return embed_figure(figure, store.report.parent, name, title, f"{remark}Setup: {setup}.")


def tested_posts(
    store: Store, row: Record, load: Callable[[Sequence[str], bool], Corpora] = load_corpora
) -> tuple[list[str], Any, Any] | None:
    """A row's test posts, labels and probabilities; None if they are missing or have changed."""
    arrays, details = store.arrays(row), store.details(row)
    if not (arrays and details):
        return None
    corpus = load([row["corpus"]], False)[0].get(row["corpus"])
    if not corpus or corpus_digest(corpus) != details["settings"]["corpus"]:
        return None
    texts = [corpus.texts[at] for at in arrays["cv_rows"]]
    return texts, arrays["cv_labels"], arrays["cv_probabilities"]


def write_local(store: Store, row: Record, stem: str, extension: str, text: str) -> str:
    """Write a file that quotes posts where git ignores it, and give its path from the report."""
    path = store.local(f"{stem}-{row['corpus']}-{digest(row['setup'])[:8]}.{extension}")
    write_text(path, text)
    return path.relative_to(store.folder.parent).as_posix()


def word_lists(stored: str) -> list[str]:
    """What `five_folds.masked_lists` wrote, as a Markdown string for each list."""
    return [words.replace(" ", ", ").replace("*", r"\*") for words in stored.split("; ")]
