"""Figures quoted from Kamal, Anwar, Sejwal and Fazil (2023). None of these was measured here."""

import csv
from functools import cache
from importlib.resources import files

SCORE_COLUMNS = ("precision", "recall", "f1", "train_accuracy", "validation_accuracy")

SCORES = {
    # Tables IV and VI
    ("DS-1", "balanced"): (0.9413, 0.9512, 0.9423, 0.9492, 0.9045),
    ("DS-2", "balanced"): (0.8329, 0.8212, 0.8222, 0.8545, 0.5045),
    ("DS-3", "balanced"): (0.8412, 0.8357, 0.8333, 0.8332, 0.6949),
    ("DS-4", "balanced"): (0.9187, 0.9311, 0.9214, 0.9249, 0.8045),
    ("DS-5", "balanced"): (0.9401, 0.9377, 0.9381, 0.9681, 0.9189),
    # Tables V and VI
    ("DS-1", "imbalanced"): (0.9457, 0.9181, 0.9251, 0.9523, 0.9285),
    ("DS-2", "imbalanced"): (0.6325, 0.5113, 0.5606, 0.8943, 0.8003),
    ("DS-3", "imbalanced"): (0.9085, 0.8111, 0.8502, 0.9212, 0.7449),
    ("DS-4", "imbalanced"): (0.8992, 0.7144, 0.7962, 0.9226, 0.8408),
    ("DS-5", "imbalanced"): (0.9305, 0.9125, 0.9231, 0.9591, 0.8852),
    # Table VII
    ("DS-1", "multi-class"): (0.9671, 0.9614, 0.9642, 0.9644, 0.9067),
    ("DS-2", "multi-class"): (0.9171, 0.9067, 0.9116, 0.9128, 0.7887),
    ("DS-5", "multi-class"): (0.8931, 0.8481, 0.8679, 0.8753, 0.8132),
}

COUNT_COLUMNS = ("raw_hate", "raw_benign", "cleaned_hate", "cleaned_benign")

# Table II. Its balanced sets have `cleaned_hate` posts of each class.
COUNTS = {
    "DS-1": (1430, 4163, 1155, 3475),
    "DS-2": (2740, 40275, 2615, 37077),
    "DS-3": (435, 1093, 406, 927),
    "DS-4": (2013, 27517, 1421, 16975),
    "DS-5": (5935, 14212, 5647, 7383),
}


def quoted(dataset: str, task: str) -> dict[str, float]:
    """What the paper gives for a row, in columns that begin with `paper_`."""
    if (dataset, task) not in SCORES:
        return {}
    figures = dict(zip(SCORE_COLUMNS, SCORES[dataset, task], strict=True))
    if task != "multi-class":
        figures.update(zip(COUNT_COLUMNS, COUNTS[dataset], strict=True))
    return {f"paper_{name}": value for name, value in figures.items()}


def quoted_system(dataset: str, task: str, system: str) -> dict[str, float]:
    """The same for a compared system (Tables IV to VII) or an ablation (Table VIII)."""
    if system == "bicaps":
        return quoted(dataset, task)
    figures = _systems().get((dataset, task, system), {})
    return {f"paper_{name}": float(value) for name, value in figures.items() if value}


@cache
def _systems() -> dict[tuple[str, str, str], dict[str, str]]:
    lines = files(__package__).joinpath("published.csv").read_text("utf-8").splitlines()
    rows = csv.DictReader(lines)
    return {(row.pop("dataset"), row.pop("task"), row.pop("system")): row for row in rows}
