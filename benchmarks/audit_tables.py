"""The recorded audit as Markdown tables, named as the docs ask for them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hatezoo.audit.report import PROSE, matrix_table
from hatezoo.reports.tables import markdown_table, score

Run = Mapping[str, Any]
Record = Mapping[str, Any]
Path = Sequence[str]

NOT_RUN = "not run"
_UNTRAINED = {"surge-toxicity": "Surge", "youtoxic": "YouToxic"}
_PERCENT = "{:.1%}".format
_MARKS = {"seen": " ‡", "same corpus": " †", "unknown": " ?"}
_KEY = {
    " †": "trained on other posts of the corpus or of its source",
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
    tested_on = path[:3] if path[1] == "corpora" else (path[0], "tested_on")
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


def _attribute(corpus: str, name: str, figure: str = "auc") -> Path:
    return ("attributes", "corpora", corpus, "attributes", name, figure)


def _headline(run: Run) -> str:
    rows = []
    for record in run["models"].values():
        speed = _at(record, "speed", "posts_per_second")
        rows.append(
            [
                record["model"]["name"],
                _cell(record, ("hatecheck", "auc")),
                _cell(record, ("hatecheck", "hateful_accuracy"), _PERCENT),
                _cell(record, ("hatecheck", "non_hateful_accuracy"), _PERCENT),
                *(_cell(record, _attribute(corpus, "toxicity")) for corpus in _UNTRAINED),
                speed if speed == NOT_RUN else int(float(f"{speed:.3g}")),
            ]
        )
    header = ["Model", "HateCheck AUC", "Right on hateful", "Right on non-hateful"]
    header += [*(f"{title} AUC" for title in _UNTRAINED.values()), "Posts/s"]
    table = _with_key(markdown_table(header, rows))
    notes = [
        "Surge and YouToxic are comments labelled for toxicity. No model was fitted on them, but "
        "the preset's recipe was revised after audits on them. "
        "Posts/s is one cold pass over HateXplain's test posts, so it is lower than "
        f"[the benchmarks'](../docs/benchmarks.md) on tweets. Measured on {run['hardware']}."
    ]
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
        f"{markdown_table(header, rows, labels=4)}\n\nRun on {run['date']}, "
        f"with {run['versions']}; at most {run['max_posts']:,} posts from each corpus."
    )


def _functionalities(run: Run) -> str:
    names = _names(run, "hatecheck", "functionalities")
    rows = {
        f"{side}: {PROSE['functionalities'].get(name, name)}": (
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


def _attributes(run: Run) -> str:
    rows: dict[str, Path] = {}
    for corpus, title in _UNTRAINED.items():
        for name in _names(run, "attributes", "corpora", corpus, "attributes"):
            rows[f"{title}, {name}, AUC"] = _attribute(corpus, name)
        rows[f"{title}, recall"] = ("attributes", "corpora", corpus, "recall")
        rows[f"{title}, false alarms"] = ("attributes", "corpora", corpus, "false_alarms")
    rows["GoEmotions, share flagged"] = ("everyday", "flagged")
    return _by_model(run, "Comments", rows)


def _perspective(run: Run) -> str:
    rows = {
        f"{name}, {title}": ("perspective", "attributes", name, figure)
        for figure, title in {"auc": "AUC", "pearson": "correlation"}.items()
        for name in _names(run, "perspective", "attributes")
    }
    return _by_model(run, "Against Perspective", rows)


def _bias(run: Run) -> str:
    rows = {
        "name swaps, mean range of the score": ("names", "mean_range"),
        "name swaps, sentences whose decision changes": ("names", "decisions_changed"),
        "identity templates, AUC": ("identities", "auc"),
        "identity templates, BPSN, power mean": ("identities", "power_mean", "bpsn"),
        "identity templates, false alarms": ("identities", "false_alarms"),
    }
    return _by_model(run, "Test", rows)


def _suites(run: Run) -> str:
    figures = {
        "auc": "AUC",
        "hateful_accuracy": "right on hateful",
        "non_hateful_accuracy": "right on non-hateful",
        "hateful_flagged": "hateful flagged at all",
        "non_hateful_flagged": "non-hateful flagged at all",
    }
    rows = {
        f"{suite}, {title}": (section, figure)
        for section, suite in {"hatecheck": "HateCheck", "hatemoji": "HatemojiCheck"}.items()
        for figure, title in figures.items()
    }
    return _by_model(run, "Test suite", rows)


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


def _languages(run: Run) -> str:
    """The preset alone: no other model here reads anything but English."""
    record = run["models"].get("default", {})
    if _at(record, "languages", "corpora") == NOT_RUN:
        return "Not run."
    rows = [
        [
            one["language"],
            name + _MARKS.get(one["overlap"], ""),
            one["posts"],
            f"{score(one['auc'])} ± {score(one['auc_margin'])}",
            *(_PERCENT(one[rate]) for rate in ("recall", "false_alarms")),
        ]
        for name, one in _at(record, "languages", "corpora").items()
    ]
    header = ["Language", "Corpus", "Posts", "AUC, 95% interval", "Recall", "False alarms"]
    return _with_key(markdown_table(header, rows, labels=2))


def _multilingual_hatecheck(run: Run) -> str:
    if (found := _at(run["models"].get("default", {}), "languages", "hatecheck")) == NOT_RUN:
        return "Not run."
    columns = ("auc", "hateful_accuracy", "non_hateful_accuracy", "threat_auc", "profanity_auc")
    rows = [
        [language, *((_PERCENT if "accuracy" in key else score)(one[key]) for key in columns)]
        for language, one in found.items()
    ]
    return markdown_table(["Language", *map(PROSE["headings"].get, columns)], rows)


def _matrix(run: Run) -> str:
    if "not_run" in run["matrix"]:
        return f"Not run. {run['matrix']['not_run']}"
    header, rows, _ = matrix_table(run["matrix"])
    return markdown_table(header, rows)


_TABLES: dict[str, Callable[[Run], str]] = {
    "audit-headline": _headline,
    "audit-setup": _setup,
    "audit-attributes": _attributes,
    "audit-perspective": _perspective,
    "audit-bias": _bias,
    "audit-suites": _suites,
    "audit-functionalities": _functionalities,
    "audit-targets": _targets,
    "audit-communities": _communities,
    "audit-disguises": _disguises,
    "audit-corpora": _corpora,
    "audit-scores": _scores,
    "audit-explanations": _explanations,
    "audit-languages": _languages,
    "audit-multilingual-hatecheck": _multilingual_hatecheck,
    "audit-matrix": _matrix,
}
