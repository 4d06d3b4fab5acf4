"""One setup's compared systems, ablations and sweeps as tables."""

from collections.abc import Iterable, Sequence
from statistics import mean, stdev

from hatezoo.reproduce.bicapshate import tables
from hatezoo.reproduce.bicapshate.systems import (
    ABLATIONS,
    BICAPS,
    COMPARED,
    SWEEPS,
    TUNED,
    Sweep,
    System,
)
from hatezoo.reproduce.jobs import Row
from hatezoo.reproduce.store import DONE, NOT_RUN
from hatezoo.reproduce.tables import EMPTY, markdown_table, score

_COMPARISON: tables.Columns = {
    "paper F": ["paper_f1"],
    "training P / R / F": tables.triple("train_mean"),
    "held-out P / R / F": tables.triple("heldout"),
    "paper TA / VA": ["paper_train_accuracy", "paper_validation_accuracy"],
    "our TA / VA": ["train_mean_accuracy", "validation_mean_accuracy"],
}


class Study:
    """Finds a system's rows on some data, such as "DS-1 balanced"."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows: dict[tuple[str, str], list[Row]] = {}
        # The run's own seed comes first: its name has no suffix.
        for row in tables.in_order(sorted(rows, key=lambda row: row["name"])):
            place = f"{row['dataset']} {row['task']}", row.get("system", BICAPS.name)
            self._rows.setdefault(place, []).append(row)

    def seeds(self, data: str, system: System) -> list[Row]:
        """A row for each seed."""
        return self._rows.get((data, system.name), [])

    def row(self, data: str, system: System) -> Row:
        """The row with the run's own seed, or an empty one."""
        return next(iter(self.seeds(data, system)), {})

    def data_with(self, systems: Iterable[System]) -> list[str]:
        """The data on which any of `systems` has a row, in the paper's order."""
        names = {system.name for system in systems}
        return list(dict.fromkeys(data for data, name in self._rows if name in names))

    def swept_data(self, sweeps: Sequence[Sweep] = SWEEPS) -> list[str]:
        """The data on which any of `sweeps` has a row besides BiCapsHate's own."""
        systems = {sweep.system(value) for sweep in sweeps for value in sweep.values}
        return self.data_with(systems - {BICAPS})


def comparison(study: Study, data: str) -> str:
    """All that Tables IV to VII have on some data."""
    lines = [
        [system.name, *(tables.shared_cell(row, names) for names in _COMPARISON.values())]
        for system in (BICAPS, *COMPARED)
        if (row := study.row(data, system))
    ]
    return markdown_table(["system", *_COMPARISON], lines)


def overview(study: Study, task: str) -> str:
    """Each system's held-out F in a task, with the paper's F in brackets."""
    columns = [data for data in study.data_with(COMPARED) if data.endswith(f" {task}")]
    lines = [
        [system.name, *(_held_out(rows[:1]) for rows in found)]
        for system in (BICAPS, *COMPARED)
        if any(found := [study.seeds(data, system) for data in columns])
    ]
    return markdown_table(["held-out F (paper's F)", *columns], lines) if columns else ""


def ablations(study: Study) -> str:
    """Table VIII: the mean and standard deviation of held-out F over the seeds."""
    columns = study.data_with(ABLATIONS)
    lines = [
        [system.name, *(_held_out(study.seeds(data, system)) for data in columns)]
        for system in (BICAPS, *ABLATIONS)
    ]
    return markdown_table(["held-out F (paper's F)", *columns], lines) if columns else ""


def variants(study: Study) -> str:
    """The tuned variant beside the original and the floor, on each of its data."""
    lines = [
        [
            data,
            _over_seeds(study.seeds(data, TUNED)),
            _over_seeds(study.seeds(data, BICAPS)),
            tables.shared_cell(study.row(data, BICAPS), ["floor_f1"]),
        ]
        for data in study.data_with([TUNED])
    ]
    return markdown_table(["held-out F", "tuned", "original", "floor"], lines) if lines else ""


def sweeps(study: Study) -> str:
    """The points of Figures 3 to 8, as training F / held-out F."""
    columns, pair = study.swept_data(), ["train_mean_f1", "heldout_f1"]
    lines = [
        [
            sweep.title,
            f"{value} (the paper's best)" if sweep.system(value) == BICAPS else str(value),
            *(tables.shared_cell(study.row(data, sweep.system(value)), pair) for data in columns),
        ]
        for sweep in SWEEPS
        for value in sweep.values
    ]
    header = ["training F / held-out F", "value", *columns]
    return markdown_table(header, lines, labels=2) if columns else ""


def not_run(rows: Iterable[Row]) -> str:
    """A line for each system that is missing."""
    missing = (row for row in rows if row["status"] == NOT_RUN and "system" in row)
    return "\n".join(dict.fromkeys(f"- {row['system']}: {row['reason']}" for row in missing))


def summary(rows: list[Row]) -> str:
    """One run's rows, for the terminal."""
    study, own = Study(rows), [row for row in rows if "system" not in row]
    compared = [f"{data}\n\n{comparison(study, data)}" for data in study.data_with(COMPARED)]
    parts = [
        *compared,
        ablations(study),
        sweeps(study),
        variants(study),
        not_run(rows),
        tables.headline(own),
    ]
    if len(own) < len(rows) and not tables.finished(own):
        parts.append(tables.caption(rows))
    return "\n\n".join(filter(None, parts))


def _held_out(seeds: list[Row]) -> str:
    ours = _over_seeds(seeds)
    return f"{ours} ({score(seeds[0]['paper_f1'])})" if seeds and "paper_f1" in seeds[0] else ours


def _over_seeds(seeds: list[Row]) -> str:
    if not seeds:
        return EMPTY
    values = [row["heldout_f1"] for row in seeds if row["status"] == DONE]
    ours = score(mean(values)) if values else NOT_RUN
    if len(values) > 1:
        ours += f" ± {score(stdev(values))}"
    return ours
