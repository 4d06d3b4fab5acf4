"""One setup's rows as tables: BiCapsHate's own, the compared systems, ablations and sweeps."""

from collections.abc import Callable, Iterable, Mapping
from statistics import mean, stdev

from hatezoo.experiments.jobs import DONE, NOT_RUN, Record
from hatezoo.reports.tables import EMPTY, cell, markdown_table, paragraphs, score
from hatezoo.reproduce.bicapshate.plan import DEMONSTRATION
from hatezoo.reproduce.bicapshate.protocol import MULTI_CLASS, TASKS
from hatezoo.reproduce.bicapshate.systems import ABLATIONS, BICAPS, COMPARED, SWEEPS, TUNED, System
from hatezoo.reproduce.reporting import NOTHING, Results
from hatezoo.reproduce.requests import DEMONSTRATION_NOTICE

Columns = Mapping[str, str]
"""Each heading, and the names of the CSV columns whose values share its cell."""

_TRIPLES = {
    f"{title} P / R / F": f"{prefix}_precision {prefix}_recall {prefix}_f1"
    for title, prefix in {
        "paper": "paper",
        "training": "train_mean",
        "held-out": "heldout",
        "TF-IDF": "floor",
    }.items()
}
_VA = {"paper VA": "paper_validation_accuracy", "our VA": "validation_mean_accuracy"}
_HEADLINE = {"paper F": "paper_f1", "training F": "train_mean_f1", "held-out F": "heldout_f1"}
_HEADLINE |= {"TF-IDF F": "floor_f1", **_VA}
_ACCURACY = {"paper TA": "paper_train_accuracy", "our TA": "train_mean_accuracy", **_VA}
_ACCURACY |= {"held-out": "heldout_accuracy", "TF-IDF": "floor_accuracy"}
_ACCURACY |= {"TF-IDF, cleaned posts": "floor_cleaned_accuracy"}
_COMPARISON = {
    "paper F": "paper_f1",
    **{title: _TRIPLES[title] for title in ("training P / R / F", "held-out P / R / F")},
    "paper TA / VA": "paper_train_accuracy paper_validation_accuracy",
    "our TA / VA": "train_mean_accuracy validation_mean_accuracy",
}
_COUNTS = {
    f"{who}, {step}": f"{prefix}{step}_hate {prefix}{step}_benign"
    for step in ("raw", "cleaned")
    for who, prefix in [("paper", "paper_"), ("ours", "")]
}
_COST = {"training / test posts": "train_posts test_posts", "seconds": "seconds"}
_COST |= {"CPU seconds": "cpu_seconds", "peak MB": "peak_memory_mb"}
SWEPT = [
    system for one in SWEEPS for value in one.values if (system := one.system(value)) != BICAPS
]


def bicaps_rows(rows: Iterable[Record]) -> Results:
    """BiCapsHate's own rows in the paper's order, without those that it is compared with."""
    return _in_order(row for row in rows if "system" not in row)


def finished(rows: Iterable[Record]) -> Results:
    return [row for row in bicaps_rows(rows) if row["status"] == DONE]


def headline(rows: Results) -> str:
    """The main figures of each finished row, then why any others are missing."""
    shown = [
        row | {"heldout_f1": _over_seeds(seeds(rows, _data(row), BICAPS))} for row in finished(rows)
    ]
    table = _table(
        shown, _HEADLINE, lambda value: value if isinstance(value, str) else score(value)
    )
    about = " A ± gives the mean and standard deviation over seeds." * ("±" in table)
    return paragraphs(*([table, caption(rows) + about] if shown else []), missing_corpora(rows))


def spread(rows: Results) -> str:
    """BiCapsHate's held-out F with each seed, beside the baseline's, where it has several."""
    lines = []
    for data in data_with(rows, [BICAPS]):
        done = [row for row in seeds(rows, data, BICAPS) if row["status"] == DONE]
        each = " / ".join(score(row["heldout_f1"]) for row in done)
        lines.append([data, each, _over_seeds(done), score(done[0].get("floor_f1"))])
        lines[-1] += [_over_seeds(done, _VA["our VA"]), score(done[0].get(_VA["paper VA"]))]
    header = ["data", "held-out F, each seed", "mean", "TF-IDF F", "our VA", "paper VA"]
    return markdown_table(header, lines) if lines else ""


def scores(rows: Results, task: str) -> str:
    """Table IV, V or VII."""
    columns = _TRIPLES | {"TF-IDF F, cleaned posts": "floor_cleaned_f1"}
    return _table([row for row in bicaps_rows(rows) if row["task"] == task], columns)


def accuracy(rows: Results) -> str:
    """Table VI, and the accuracies of Table VII."""
    return _table(bicaps_rows(rows), _ACCURACY)


def counts(rows: Results) -> str:
    """Table II: hateful / harmless posts. A corpus's binary tasks have the same counts."""
    binary = (row for row in [*bicaps_rows(rows), *finished(rows)] if row["task"] != MULTI_CLASS)
    named = {
        row["dataset"]: row | {"name": f"{row['dataset']} ({row['corpus']})"} for row in binary
    }
    return _table([named[dataset] for dataset in sorted(named)], _COUNTS, cell)


def cost(rows: Results) -> str:
    """Each row's size, time and memory, and what they were measured on."""
    done = finished(rows)
    machines = dict.fromkeys(f"Measured on {row['hardware']}; {row['versions']}." for row in done)
    return paragraphs(_table(done, _COST, lambda value: cell(round(value))), *machines)


def caption(rows: Results) -> str:
    """The setup and the class weights, to go under a table."""
    if rows[0]["protocol"] == DEMONSTRATION:
        return f"{DEMONSTRATION_NOTICE} Setup: {rows[0]['setup']}."
    weights = "TF-IDF has class weights, and BiCapsHate has none."
    return f"The paper's figures are quoted. {weights} Ours: {rows[0]['setup']}."


def missing_corpora(rows: Results) -> str:
    missing = (row for row in bicaps_rows(rows) if row["status"] == NOT_RUN)
    return paragraphs(*dict.fromkeys(f"{r['dataset']} was not run. {r['reason']}" for r in missing))


def missing_systems(rows: Results) -> str:
    missing = (row for row in rows if row["status"] == NOT_RUN and "system" in row)
    return "\n".join(dict.fromkeys(f"- {row['system']}: {row['reason']}" for row in missing))


def seeds(rows: Results, data: str, system: System) -> Results:
    """A system's rows on some data, such as "DS-1 balanced". The run's own seed is first."""
    found = (
        row for row in rows if (_data(row), row.get("system", BICAPS.name)) == (data, system.name)
    )
    return sorted(found, key=lambda row: row["name"])


def first_seed(rows: Results, data: str, system: System) -> Record:
    return next(iter(seeds(rows, data, system)), {})


def data_with(rows: Results, systems: Iterable[System]) -> list[str]:
    """The data on which any of `systems` has a row, in the paper's order."""
    names = {system.name for system in systems}
    return list(dict.fromkeys(_data(row) for row in _in_order(rows) if row.get("system") in names))


def comparison(rows: Results, data: str) -> str:
    """All that Tables IV to VII have on some data."""
    found = {system.name: first_seed(rows, data, system) for system in (BICAPS, *COMPARED)}
    lines = ([name, *_cells(row, _COMPARISON)] for name, row in found.items() if row)
    return markdown_table(["system", *_COMPARISON], lines)


def ablations(rows: Results) -> str:
    """Table VIII: the mean and standard deviation of held-out F over the seeds."""

    def figure(found: Results) -> str:
        quoted = found and found[0].get("paper_f1")
        return _over_seeds(found) + (f" ({score(quoted)})" if quoted else "")

    columns, systems = data_with(rows, ABLATIONS), [BICAPS, *ABLATIONS]
    lines = ([one.name, *(figure(seeds(rows, data, one)) for data in columns)] for one in systems)
    return markdown_table(["held-out F (paper's F)", *columns], lines) if columns else ""


def variants(rows: Results) -> str:
    """The tuned variant beside the original and the baseline, on each of its data."""
    lines = []
    for data in data_with(rows, [TUNED]):
        networks = (_over_seeds(seeds(rows, data, system)) for system in (TUNED, BICAPS))
        lines.append([data, *networks, score(first_seed(rows, data, BICAPS).get("floor_f1"))])
    return markdown_table(["held-out F", "tuned", "original", "TF-IDF"], lines) if lines else ""


def sweeps(rows: Results) -> str:
    """The points of Figures 3 to 8."""
    columns, pair, lines = data_with(rows, SWEPT), {"F": "train_mean_f1 heldout_f1"}, []
    for sweep, value in ((one, value) for one in SWEEPS for value in one.values):
        system = sweep.system(value)
        lines.append(
            [sweep.title, f"{value} (the paper's best)" if system == BICAPS else str(value)]
        )
        lines[-1] += (_cells(first_seed(rows, data, system), pair)[0] for data in columns)
    return (
        markdown_table(["training F / held-out F", "value", *columns], lines, 2) if columns else ""
    )


def _data(row: Record) -> str:
    return f"{row['dataset']} {row['task']}"


def _in_order(rows: Iterable[Record]) -> Results:
    return sorted(rows, key=lambda row: (TASKS.index(row["task"]), row["dataset"]))


def _over_seeds(rows: Results, column: str = "heldout_f1") -> str:
    values = [row[column] for row in rows if row["status"] == DONE]
    if not values:
        return NOT_RUN if rows else EMPTY
    return score(mean(values), stdev(values)) if len(values) > 1 else score(values[0])


def _cells(row: Record, columns: Columns, show: Callable[..., str] = score) -> list[str]:
    def joined(names: list[str]) -> str:
        if names[0] in row:
            return " / ".join(show(row[name]) for name in names)
        return NOT_RUN if row.get("status") == NOT_RUN and "paper_" not in names[0] else EMPTY

    return [joined(names.split()) for names in columns.values()]


def _table(rows: Results, columns: Columns, show: Callable[..., str] = score) -> str:
    """A column that no row fills is left out, as the paper's are in a demonstration."""
    shown = {k: names for k, names in columns.items() if any(names.split()[0] in r for r in rows)}
    lines = ([row["name"], *_cells(row, shown, show)] for row in rows)
    return markdown_table(["data", *shown], lines) if shown else NOTHING
