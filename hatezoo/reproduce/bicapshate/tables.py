"""One setup's rows as tables. Each table says which figures are quoted and what ours ran with."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from hatezoo.reproduce.bicapshate.plan import DEMONSTRATION
from hatezoo.reproduce.bicapshate.protocol import MULTI_CLASS, TASKS
from hatezoo.reproduce.jobs import Row
from hatezoo.reproduce.requests import DEMONSTRATION_NOTICE
from hatezoo.reproduce.store import DONE, NOT_RUN
from hatezoo.reproduce.tables import EMPTY, cell, markdown_table, score

Columns = Mapping[str, Sequence[str]]
"""Each heading, and the CSV columns whose values share its cell."""


def triple(prefix: str) -> list[str]:
    """The columns of precision, recall and F."""
    return [f"{prefix}_{name}" for name in ("precision", "recall", "f1")]


_HEADLINE: Columns = {
    "paper F": ["paper_f1"],
    "training F": ["train_mean_f1"],
    "held-out F": ["heldout_f1"],
    "floor F": ["floor_f1"],
    "paper VA": ["paper_validation_accuracy"],
    "our VA": ["validation_mean_accuracy"],
}
_SCORES: Columns = {
    "paper P / R / F": triple("paper"),
    "training P / R / F": triple("train_mean"),
    "held-out P / R / F": triple("heldout"),
    "floor P / R / F": triple("floor"),
    "floor F, cleaned posts": ["floor_cleaned_f1"],
}
_ACCURACY: Columns = {
    "paper TA": ["paper_train_accuracy"],
    "our TA": ["train_mean_accuracy"],
    "paper VA": ["paper_validation_accuracy"],
    "our VA": ["validation_mean_accuracy"],
    "held-out": ["heldout_accuracy"],
    "floor": ["floor_accuracy"],
    "floor, cleaned posts": ["floor_cleaned_accuracy"],
}
_COUNTS: Columns = {
    "paper, raw": ["paper_raw_hate", "paper_raw_benign"],
    "ours, raw": ["raw_hate", "raw_benign"],
    "paper, cleaned": ["paper_cleaned_hate", "paper_cleaned_benign"],
    "ours, cleaned": ["cleaned_hate", "cleaned_benign"],
}
_COST: Columns = {
    "training / test posts": ["train_posts", "test_posts"],
    "seconds": ["seconds"],
    "CPU seconds": ["cpu_seconds"],
    "peak MB": ["peak_memory_mb"],
}


def in_order(rows: Iterable[Row]) -> list[Row]:
    """As the paper's tables have them."""
    return sorted(rows, key=lambda row: (TASKS.index(row["task"]), row["dataset"]))


def finished(rows: Iterable[Row]) -> list[Row]:
    """The rows that have results, in order."""
    return in_order(row for row in rows if row["status"] == DONE)


def headline(rows: list[Row]) -> str:
    """The main figures of each finished row, then why any others are missing."""
    done = finished(rows)
    table = [_table(done, _HEADLINE), caption(rows)] if done else []
    return "\n\n".join([*table, *not_run(rows)])


def scores(rows: list[Row], task: str) -> str:
    """Table IV, V or VII."""
    return _table([row for row in rows if row["task"] == task], _SCORES)


def accuracy(rows: list[Row]) -> str:
    """Table VI, and the accuracies of Table VII."""
    return _table(rows, _ACCURACY)


def variations(main: list[Row], others: list[list[Row]]) -> str:
    """The accuracies of the other setups, each named by how it differs from the main one."""
    usual = main[0]["setup"].split("; ")
    headings = ["paper VA", "our VA", "held-out"]

    def line(row: Row) -> list[str]:
        change = "; ".join(part for part in row["setup"].split("; ") if part not in usual)
        values = (row.get(_ACCURACY[heading][0]) for heading in headings)
        return [row["name"], change, *(EMPTY if one is None else score(one) for one in values)]

    rows = finished(row for setup in others for row in setup)
    return markdown_table(["data", "change", *headings], map(line, rows), labels=2) if rows else ""


def counts(rows: list[Row]) -> str:
    """Table II: hateful / harmless posts. A corpus's binary tasks have the same counts."""
    binary = [row for row in rows if row["task"] != MULTI_CLASS]
    binary.sort(key=lambda row: row["status"] == DONE)
    by_corpus = {
        row["dataset"]: {**row, "name": f"{row['dataset']} ({row['corpus']})", "task": TASKS[0]}
        for row in binary
    }
    return _table(list(by_corpus.values()), _COUNTS, cell)


def cost(rows: list[Row]) -> str:
    """Each row's size, time and memory, and what they were measured on."""
    done = finished(rows)
    machines = dict.fromkeys(f"Measured on {row['hardware']}; {row['versions']}." for row in done)
    table = _table(done, _COST, lambda value: cell(round(value)))
    return "\n\n".join([table, *machines])


def caption(rows: list[Row]) -> str:
    """What a reader of any one table must know."""
    setup = rows[0]["setup"]
    if rows[0]["protocol"] == DEMONSTRATION:
        return f"{DEMONSTRATION_NOTICE} Setup: {setup}."
    return f"The paper's figures are quoted. Ours: {setup}."


def not_run(rows: list[Row]) -> list[str]:
    """A line for each corpus that is missing."""
    missing = in_order(row for row in rows if row["status"] == NOT_RUN)
    return list(dict.fromkeys(f"{row['dataset']} was not run. {row['reason']}" for row in missing))


def shared_cell(row: Row, names: Sequence[str], show: Callable[[float], str] = score) -> str:
    """Several of a row's values in one cell."""
    if names[0] in row:
        return " / ".join(show(row[name]) for name in names)
    is_ours = not names[0].startswith("paper_")
    return NOT_RUN if is_ours and row.get("status") == NOT_RUN else EMPTY


def _table(rows: list[Row], columns: Columns, show: Callable[[float], str] = score) -> str:
    """A column that no row fills is left out, as the paper's are in a demonstration."""
    if not any(name in row for row in rows for names in columns.values() for name in names):
        return "Not run."
    shown = {
        heading: names for heading, names in columns.items() if any(names[0] in row for row in rows)
    }

    def line(row: Row) -> list[str]:
        return [row["name"], *(shared_cell(row, names, show) for names in shown.values())]

    return markdown_table(["data", *shown], map(line, in_order(rows)))
