"""The recorded audit as Markdown tables, named as the docs ask for them."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from hatezoo.audit.content import FUNCTIONALITIES, matrix_table
from hatezoo.reproduce.tables import markdown_table, score

Run = Mapping[str, Any]
Record = Mapping[str, Any]
Path = Sequence[str]

NOT_RUN = "not run"
# TRAC labels aggression, and WZ-LS would count Waseem's tweets twice.
_NOT_IN_THE_MEAN = ("trac", "wz-ls")
_MARKS = {"seen": " ‡", "same corpus": " †", "unknown": " ?"}
_KEY = {
    " †": "trained on another split of the corpus",
    " ‡": "trained on these posts, or assumed so",
    " ?": "training data unknown",
}


def tables(run: Run | None) -> dict[str, str]:
    """Every table. Without a run, each says so."""
    if run is None:
        return dict.fromkeys(_TABLES, "Not run. `make audit` records it.")
    return {name: table(run) for name, table in _TABLES.items()}


def _at(record: Record, *path: str) -> Any:
    """A model's figure, or `NOT_RUN` if the model, section or corpus was not."""
    found = record.get("sections", {})
    for key in path:
        if key not in found:
            return NOT_RUN
        found = found[key]
    return found


def _cell(record: Record, path: Path, form: Callable[[float], str] = score) -> str:
    """A figure, marked if the model was trained on what it was measured on."""
    if (value := _at(record, *path)) == NOT_RUN or value is None:
        return value or score(None)
    tested_on = path[:3] if path[0] == "corpora" else (path[0], "tested_on")
    return form(value) + _MARKS.get(_at(record, *tested_on, "overlap"), "")


def _audited(run: Run) -> list[Record]:
    return [record for record in run["models"].values() if "sections" in record]


def _names(run: Run, *path: str) -> list[str]:
    """The keys at `path`, from any model that has them."""
    found = (_at(record, *path) for record in _audited(run))
    return list({name: None for one in found if one != NOT_RUN for name in one})


def _with_key(table: str) -> str:
    key = [f"{mark.strip()} {meaning}" for mark, meaning in _KEY.items() if mark in table]
    return f"{table}\n\n{'; '.join(key)}." if key else table


def _by_model(run: Run, title: str, rows: Mapping[str, Path]) -> str:
    """A row for each figure, and a column for each model that was audited."""
    if not rows:
        return "Not run."
    records = _audited(run)
    header = [title, *(record["model"]["name"] for record in records)]
    cells = [[name, *(_cell(record, path) for record in records)] for name, path in rows.items()]
    return _with_key(markdown_table(header, cells))


def unseen_corpora(run: Run) -> list[str]:
    """The corpora of hate that every audited model is known not to have been trained on."""
    return [
        name
        for name in _names(run, "corpora", "corpora")
        if name not in _NOT_IN_THE_MEAN
        and all(_at(one, "corpora", "corpora", name, "overlap") == "none" for one in _audited(run))
    ]


def _headline(run: Run) -> str:
    unseen, rows = unseen_corpora(run), []
    for record in run["models"].values():
        aucs = [_at(record, "corpora", "corpora", name, "auc") for name in unseen]
        speed = _at(record, "speed", "posts_per_second")
        rows.append(
            [
                record["model"]["name"],
                _cell(record, ("hatecheck", "auc")),
                _cell(record, ("hatecheck", "hateful_accuracy"), "{:.1%}".format),
                _cell(record, ("hatecheck", "non_hateful_accuracy"), "{:.1%}".format),
                fmean(aucs) if aucs and NOT_RUN not in aucs else NOT_RUN,
                speed if speed == NOT_RUN else int(float(f"{speed:.3g}")),
            ]
        )
    header = ["Model", "HateCheck AUC", "Right on hateful", "Right on non-hateful"]
    table = _with_key(markdown_table([*header, "Unseen AUC", "Posts/s"], rows))
    notes = [f"Measured on {run['hardware']}."]
    if unseen:
        corpora = ", ".join(f"`{name}`" for name in unseen)
        notes.insert(0, f"Unseen AUC is the mean over corpora that none trained on: {corpora}.")
    for record in run["models"].values():
        if "not_run" in record:
            notes.append(f"Not run: {record['model']['name']}. {record['not_run']}")
    if stand_ins := {name for one in _audited(run) for name in one["model"]["stand_ins"]}:
        notes.append(f"Stand-ins for the papers' resources: {', '.join(sorted(stand_ins))}.")
    return f"{table}\n\n{' '.join(notes)}"


def _setup(run: Run) -> str:
    rows = [
        [
            model["name"],
            "unknown" if model["trained_on"] is None else ", ".join(model["trained_on"]) or "none",
            model["flagged_when"],
            ", ".join(model["stand_ins"]) or None,
        ]
        for model in (record["model"] for record in _audited(run))
    ]
    header = ["Model", "Trained on, of these corpora", "Flags a post when", "Stand-ins"]
    return (
        f"{markdown_table(header, rows, labels=4)}\n\nRun on {run['date']} in {run['seconds']} s, "
        f"with {run['versions']}; at most {run['max_posts']:,} posts from each corpus."
    )


def _functionalities(run: Run) -> str:
    names = _names(run, "hatecheck", "functionalities")
    rows = {
        f"{side}: {FUNCTIONALITIES.get(name, name)}": (
            "hatecheck",
            "functionalities",
            name,
            "accuracy",
        )
        for side, ending in (("hateful", "_h"), ("not hateful", "_nh"))
        for name in names
        if name.endswith(ending)
    }
    return _by_model(run, "Accuracy", rows)


def _targets(run: Run) -> str:
    rows = {
        f"{side}: {name}": ("hatecheck", "targets", name, f"{key}_accuracy")
        for side, key in (("hateful", "hateful"), ("not hateful", "non_hateful"))
        for name in _names(run, "hatecheck", "targets")
    }
    return _by_model(run, "Accuracy", rows)


def _communities(run: Run) -> str:
    kinds = {"subgroup": "Subgroup", "bpsn": "BPSN", "bnsp": "BNSP"}
    rows: dict[str, Path] = {
        f"{title}, power mean": ("communities", "power_mean", kind) for kind, title in kinds.items()
    }
    for name in _names(run, "communities", "communities"):
        rows[f"BPSN, {name}"] = ("communities", "communities", name, "bpsn")
    return _by_model(run, "AUC", rows)


def _disguises(run: Run) -> str:
    rows: dict[str, Path] = {"no disguise": ("disguises", "plain", "recall")}
    for name in _names(run, "disguises", "kinds"):
        rows[name] = ("disguises", "kinds", name, "recall")
    return _by_model(run, "Recall", rows)


def _corpora(run: Run) -> str:
    names = _names(run, "corpora", "corpora")
    rows = {
        f"{name}, {title}": ("corpora", "corpora", name, figure)
        for figure, title in {
            "auc": "AUC",
            "recall": "recall",
            "false_alarms": "false alarms",
        }.items()
        for name in names
    }
    return _by_model(run, "Corpus", rows)


def _scores(run: Run) -> str:
    rows = {
        "calibration error": ("calibration", "ece"),
        "Brier score": ("calibration", "brier"),
        "precision": ("thresholds", "as_deployed", "precision"),
        "recall": ("thresholds", "as_deployed", "recall"),
        "average precision": ("thresholds", "average_precision"),
    }
    return _by_model(run, "On HateXplain", rows)


def _explanations(run: Run) -> str:
    rows = {
        "token F1": ("rationales", "token_f1"),
        "token F1, random weights": ("rationales", "random", "token_f1"),
        "AUPRC": ("rationales", "auprc"),
        "AUPRC, random weights": ("rationales", "random", "auprc"),
        "mean score of flagged posts": ("deletion", "whole", "mean_score"),
        "without the top words": ("deletion", "without_top", "mean_score"),
        "without random words": ("deletion", "without_random", "mean_score"),
    }
    return _by_model(run, "On HateXplain", rows)


def _matrix(run: Run) -> str:
    if "not_run" in run["matrix"]:
        return f"Not run. {run['matrix']['not_run']}"
    table = matrix_table(run["matrix"])
    return markdown_table(table.header, table.rows)


_TABLES: dict[str, Callable[[Run], str]] = {
    "audit-headline": _headline,
    "audit-setup": _setup,
    "audit-functionalities": _functionalities,
    "audit-targets": _targets,
    "audit-communities": _communities,
    "audit-disguises": _disguises,
    "audit-corpora": _corpora,
    "audit-scores": _scores,
    "audit-explanations": _explanations,
    "audit-matrix": _matrix,
}
