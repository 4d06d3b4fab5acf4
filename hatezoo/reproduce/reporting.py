"""What the papers' reports share: setups, sections, quoted figures, and files that quote posts."""

import csv
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

from hatezoo.data.lexicons import load_hate_lexicon
from hatezoo.errors import UnavailableError
from hatezoo.experiments.jobs import DONE, Record, Store, digest
from hatezoo.experiments.resources import corpus_digest, load_corpora
from hatezoo.experiments.runner import run_record
from hatezoo.files import write_text
from hatezoo.reports.plots import embed_figure
from hatezoo.reports.tables import markdown_table, paragraphs
from hatezoo.reproduce.requests import DEMONSTRATION_NOTICE, SAMPLE, Corpora

NOTHING = "Not run."
MASKED = "Slurs and profanity are masked."
NO_LIST = "Not run: the Surge list of words to mask could not be downloaded."

Results = list[Record]


def paper_report(store: Store, title: str, caveats: str, sections: Callable[..., Any]) -> str:
    """The same `sections(store, rows)` for each setup's finished rows."""
    parts = [f"# {title}"]
    for rows in by_setup(store.rows()):
        opening = [DEMONSTRATION_NOTICE] if is_demonstration(rows) else [run_record(rows), caveats]
        parts += [f"## {rows[0]['setup']}", *opening, *sections(store, rows)]
    missing = missing_corpora(store.rows())
    return paragraphs(*parts, missing and f"## Not run\n\n{missing}") + "\n"


def paper_summary(rows: Results, overview: Callable[[Results], str]) -> str:
    """For the terminal: each setup's `overview`, then the corpora that were not run."""
    setups = (
        (DEMONSTRATION_NOTICE * is_demonstration(own), overview(own)) for own in by_setup(rows)
    )
    return paragraphs(*chain(*setups), missing_corpora(rows))


def section(title: str, table: str, remark: str = "") -> str:
    return paragraphs(f"### {title}", remark * (table != NOTHING), table)


def is_demonstration(rows: Results) -> bool:
    return all(row["corpus"] == SAMPLE for row in rows)


def by_setup(rows: Results) -> list[Results]:
    """Each setup's finished rows. Those of a demonstration are a group of their own."""
    groups: dict[tuple[str, bool], Results] = {}
    for row in rows:
        if row["status"] == DONE:
            groups.setdefault((row["setup"], row["corpus"] == SAMPLE), []).append(row)
    return list(groups.values())


def missing_corpora(rows: Results) -> str:
    """A list of the corpora that have no result, and how to supply each."""
    done = {row["corpus"] for row in rows if row["status"] == DONE}
    reasons = {row["corpus"]: row["reason"] for row in rows if row["corpus"] not in done}
    return "\n".join(f"- {corpus}: not run. {reason}" for corpus, reason in reasons.items())


def figure_in_report(
    store: Store, rows: Results, figure: Any, stem: str, title: str, remark: str = ""
) -> str:
    """Save a figure of one setup's `rows`, and return its Markdown, captioned with the setup."""
    setup = rows[0]["setup"]
    name = f"{store.folder.name}/{stem}-{digest([setup, is_demonstration(rows)])[:8]}"
    return embed_figure(figure, store.report.parent, name, title, f"{remark}Setup: {setup}.")


def table_of(
    rows: Results, header: Sequence[str], lines: Sequence[Sequence], labels: int = 1
) -> str:
    """A table about `rows`. A demonstration loses the columns that quote the paper."""
    kept = [at for at, title in enumerate(header) if title != "paper" or not is_demonstration(rows)]
    header, *lines = ([line[at] for at in kept] for line in [header, *lines])
    return markdown_table(header, lines, labels) if lines else NOTHING


@cache
def published_scores(package: str, keys: int) -> dict[tuple[str, ...], dict[str, float]]:
    """The figures in a paper's `published.csv`, by each line's first `keys` cells."""
    header, *lines = csv.reader((files(package) / "published.csv").read_text("utf-8").splitlines())
    return {
        tuple(line[:keys]): {k: float(v) for k, v in [*zip(header, line, strict=True)][keys:] if v}
        for line in lines
    }


def tested_posts(
    store: Store, row: Record, load: Callable[[Sequence[str], bool], Corpora] = load_corpora
) -> tuple[list[str], Any, Any] | None:
    """A row's test posts, labels and probabilities; None if they are missing or have changed."""
    arrays, details = store.arrays(row), store.details(row)
    corpus = load([row["corpus"]], False)[0].get(row["corpus"]) if arrays else None
    if (
        not (arrays and details and corpus)
        or corpus_digest(corpus) != details["settings"]["corpus"]
    ):
        return None
    texts = [corpus.texts[at] for at in arrays["cv_rows"]]
    return texts, arrays["cv_labels"], arrays["cv_probabilities"]


def write_local(store: Store, row: Record, stem: str, extension: str, text: str) -> str:
    """Write a file that quotes posts where git ignores it, and give its path from the report."""
    path = store.local(f"{stem}-{row['corpus']}-{digest(row['setup'])[:8]}.{extension}")
    write_text(path, text)
    return path.relative_to(store.folder.parent).as_posix()


def offensive_words() -> list[str]:
    """The words to mask in the word lists that are committed, or none if they cannot be had."""
    try:
        return sorted(load_hate_lexicon("surge").entries)
    except UnavailableError:
        return []


def masked_lists(lists: Iterable[Iterable[str]], offensive: Collection[str]) -> str:
    """Lists of words in one cell, with stars inside each offensive word or its plural."""

    def masked(word: str) -> str:
        if not any(word.removesuffix(ending) in offensive for ending in ("", "s", "es")):
            return word
        kept = word[-1] if len(word) > 3 else ""
        return word[0].ljust(len(word) - len(kept), "*") + kept

    return "; ".join(" ".join(map(masked, words)) for words in lists)


def word_lists(cell: str) -> list[str]:
    """A cell that `masked_lists` wrote, as a Markdown string for each list."""
    return [words.replace(" ", ", ").replace("*", r"\*") for words in cell.split("; ")]
