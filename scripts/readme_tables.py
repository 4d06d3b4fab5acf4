"""The README's figures, in words that need no paper at hand, and the preset's own."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import median
from types import ModuleType
from typing import Any
from zipfile import ZipFile

from benchmarks.preset import PEER
from benchmarks.timing import median_ratio
from hatezoo.experiments.folds import CV
from hatezoo.experiments.jobs import NOT_RUN, Store
from hatezoo.reports.tables import markdown_table, score
from hatezoo.reproduce.bicapshate import report as bicapshate
from hatezoo.reproduce.deephate import report as deephate
from hatezoo.reproduce.kapil import report as kapil
from hatezoo.reproduce.reporting import by_setup, records

_CORPORA = {"davidson": "Davidson", "fox-news": "Fox News", "kaggle": "Kaggle", "trac": "TRAC"}
_CORPORA |= {"founta": "Founta", "hatexplain": "HateXplain", "waseem": "Waseem"}
_CORPORA |= {"wz-ls": "Waseem, 4 classes"}
_AUDIT_COLUMNS = {
    "Surge AUC": "attributes corpora surge-toxicity attributes toxicity auc",
    "YouToxic AUC": "attributes corpora youtoxic attributes toxicity auc",
    "HateCheck AUC": "hatecheck auc",
}


def preset_table(audit: Mapping[str, Any]) -> str:
    """Each audited model's AUC. Speeds come from the benchmarks, so that a model has only one."""
    lines = []
    for record in audit["models"].values():
        if sections := record.get("sections"):
            aucs = (_figure(sections, path) for path in _AUDIT_COLUMNS.values())
            cells = (NOT_RUN if auc is None else score(auc) for auc in aucs)
            lines.append([record["model"]["name"], *cells])
    return markdown_table(["model", *_AUDIT_COLUMNS], lines)


def preset_speed(benchmark: Mapping[str, Any]) -> str:
    """The preset's speed on tweets, beside its peer's if that was measured."""
    rates = next(row["rates"] for row in benchmark["rows"] if row["kind"] == "tweets")
    speed = f"The preset scores {median(rates['preset']):,.0f} tweets a second"
    if PEER in rates:
        speed += f", {median_ratio(rates['preset'], rates[PEER]):.2f}× the speed of {PEER}"
    return f"{speed}, on {benchmark['hardware']}."


def papers_table(results: Path) -> str:
    """Each paper's main model on each of its tasks, beside the published score and TF-IDF's."""
    lines = [
        *_bicapshate(Store(results, "bicapshate")),
        *_five_folds(Store(results, "deephate"), "DeepHate", deephate),
        *_five_folds(Store(results, "kapil"), "Kapil et al.'s best", kapil),
    ]
    header = ["model", "task", "published", "ours, same protocol", "ours, held out", "TF-IDF"]
    return markdown_table(header, lines, 2)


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
        facts.append(
            ["non-hateful posts that it was set to flag", f"{record['plan']['false_alarms']:.0%}"]
        )
    return markdown_table(["the preset", ""], facts)


def _figure(found: Any, path: str) -> float | None:
    for key in path.split():
        found = (found or {}).get(key)
    return found


def _bicapshate(store: Store) -> Iterator[list[Any]]:
    """Every task of the main run. The paper's F1 is taken to be a mean over training batches."""
    for rows in bicapshate.setups(store)[:1]:
        for row in records(bicapshate.headline(rows)):
            task = f"{_CORPORA[row['corpus']]}, {row['task']}"
            like_for_like = row["paper_f1"], row["training"]
            held_out = score(row["mean"])
            held_out += f" ({row['low']:.2f} to {row['high']:.2f})" if "low" in row else ""
            yield ["BiCapsHate", task, *like_for_like, held_out, row["floor_f1"]]


def _five_folds(store: Store, model: str, report: ModuleType) -> Iterator[list[Any]]:
    """The main run's cross-validated scores. These papers' own protocol holds posts out."""
    for rows in by_setup(store.rows())[:1]:
        for row in records(report.headline(rows).sort_values("corpus")):
            if row.get("test", CV) == CV:
                corpus = _CORPORA.get(row["corpus"], row["corpus"])
                yield [model, corpus, row.get("paper"), row["ours"], "the same", row.get("tfidf")]
