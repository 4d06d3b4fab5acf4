"""The README's two tables, in words that need no paper at hand, and the preset's own figures."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import mean, stdev
from typing import Any
from zipfile import ZipFile

from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.experiments.folds import confusions
from hatezoo.experiments.jobs import DONE, NOT_RUN, Store
from hatezoo.reports.tables import markdown_table, score
from hatezoo.reproduce.deephate import published as deephate
from hatezoo.reproduce.five_folds import BASELINE
from hatezoo.reproduce.kapil import published as kapil
from hatezoo.reproduce.reporting import by_setup

_CORPORA = {"davidson": "Davidson", "fox-news": "Fox News", "kaggle": "Kaggle", "trac": "TRAC"}
_CORPORA |= {"founta": "Founta", "hatexplain": "HateXplain", "waseem": "Waseem"}
_CORPORA |= {"wz-ls": "Waseem, 4 classes"}
_AUDIT_COLUMNS = {
    "Surge AUC": "attributes corpora surge-toxicity attributes toxicity auc",
    "YouToxic AUC": "attributes corpora youtoxic attributes toxicity auc",
    "HateCheck AUC": "hatecheck auc",
}


def preset_table(audit: Mapping[str, Any]) -> str:
    """Each audited model's AUC and speed."""
    lines = []
    for record in audit["models"].values():
        if sections := record.get("sections"):
            aucs = (_figure(sections, path) for path in _AUDIT_COLUMNS.values())
            speed = _figure(sections, "speed posts_per_second")
            lines.append(
                [
                    record["model"]["name"],
                    *(NOT_RUN if auc is None else score(auc) for auc in aucs),
                    NOT_RUN if speed is None else int(float(f"{speed:.2g}")),
                ]
            )
    table = markdown_table(["model", *_AUDIT_COLUMNS, "posts a second"], lines)
    return f"{table}\n\nSpeed is from raw text to score, in one pass on {audit['hardware']}."


def papers_table(results: Path) -> str:
    """Each paper's main model on each of its corpora, beside the published score and TF-IDF's."""
    papers = {"bicapshate": _bicapshate, "deephate": _deephate, "kapil": _kapil}
    lines = [
        [*line[:3], *(one if isinstance(one, str) else score(one) for one in line[3:])]
        for paper, lines_of in papers.items()
        for line in lines_of(Store(results, paper).rows())
    ]
    return markdown_table(["model", "corpus", "score", "published", "ours", "TF-IDF"], lines, 3)


def preset_facts(path: Path) -> str:
    """The size, training posts and threshold that a preset's file records."""
    with ZipFile(path) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    record, threshold = manifest["provenance"], manifest["threshold"]
    facts = [
        ["file", f"{path.stat().st_size / 1e6:.1f} MB"],
        ["training posts from corpora", record["training_rows"]],
        ["validation posts", record["validation_rows"]],
        ["threshold on 1 − P(neither)", threshold],
    ]
    if threshold is not None:
        facts.append(["harmless validation posts flagged", f"{record['plan']['false_alarms']:.0%}"])
    return markdown_table(["the preset", ""], facts)


def _figure(found: Any, path: str) -> float | None:
    for key in path.split():
        found = (found or {}).get(key)
    return found


def _bicapshate(rows: list[dict[str, Any]]) -> Iterator[list[Any]]:
    """The balanced tasks, which have several seeds."""
    balanced = [row for row in rows if row["status"] == DONE and row["task"] == "balanced"]
    own = [row for row in balanced if row.get("system", "bicaps") == "bicaps"]
    own = _fullest_setup(own)
    for row in sorted((row for row in own if "system" not in row), key=lambda row: row["dataset"]):
        seeds = [one["heldout_f1"] for one in own if one["corpus"] == row["corpus"]]
        ours = score(mean(seeds), stdev(seeds)) if seeds[1:] else seeds[0]
        corpus = f"{_CORPORA[row['corpus']]}, balanced"
        yield ["BiCapsHate", corpus, "F1 of hate", row["paper_f1"], ours, row["floor_f1"]]


def _deephate(rows: list[dict[str, Any]]) -> Iterator[list[Any]]:
    """Its paper averages the folds' scores."""
    for corpus, *runs in _beside_baseline(rows, "DeepHate"):
        quoted = deephate.SCORES[corpus, "deephate"]["f1"] / 100
        ours = (float(weighted_f1(confusions(row)).mean()) for row in runs)
        yield ["DeepHate", _CORPORA.get(corpus, corpus), "weighted F1", quoted, *ours]


def _kapil(rows: list[dict[str, Any]]) -> Iterator[list[Any]]:
    for corpus, *runs in _beside_baseline(rows, "BiLSTM + CharCNN"):
        quoted = kapil.SCORES[str(kapil.BEST), corpus, "cv"]["weighted_f1"] / 100
        ours = (row["cv_weighted_f1"] for row in runs)
        yield ["Kapil et al.'s best", _CORPORA[corpus], "weighted F1", quoted, *ours]


def _beside_baseline(rows: list[dict[str, Any]], network: str) -> Iterator[tuple[Any, ...]]:
    """Each corpus, with the network's row and the baseline's."""
    runs = {(row["corpus"], row.get("network")): row for row in _fullest_setup(rows)}
    for corpus, name in sorted(runs, key=lambda key: key[0]):
        if name == network:
            yield corpus, runs[corpus, name], runs[corpus, BASELINE]


def _fullest_setup(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The main run. Smaller ones beside it change a setting, to look for a cause."""
    return max(by_setup(rows), key=len, default=[])
