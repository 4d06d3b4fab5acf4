"""`hatezoo train`: fit a model on labelled posts and save it."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import (
    check_model_output,
    describe_posts,
    is_corpus,
    is_model_name,
    one_or_several,
    open_model,
    posts_digest,
    posts_record,
    select_posts,
)
from hatezoo.cli.settings import checked_settings, format_value, parse_settings
from hatezoo.console import note, printable
from hatezoo.errors import HatezooError, warn
from hatezoo.files import user_path

if TYPE_CHECKING:
    from hatezoo.data.posts import Corpus, EncodedPosts
    from hatezoo.scoring.scorer import Scorer

_ADAPTING_SETTINGS = ("class_weight", "threshold", "benign_label", "seed")


def train(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE|CORPUS...",
            help="Labelled posts: files, - for standard input, or names from 'hatezoo datasets'.",
        ),
    ],
    out: options.ModelOut,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A name from 'hatezoo models'. By default, bicaps."),
    ] = None,
    pretrained: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="PRESET|PATH",
            help="Adapt the preset 'default', or a saved bicaps-tuned model. Best for few labels.",
        ),
    ] = None,
    settings: options.Settings = None,
    label_columns: options.LabelColumns = None,
    benign_label: options.BenignLabel = None,
    *,
    reading: options.FileOptions,
) -> None:
    """Train a model on labelled posts and save it.

    Of a corpus with official splits, only the training split is used. A post that is in several
    files has the label of the last.
    """
    from hatezoo.classifier import HateClassifier
    from hatezoo.storage.archive import is_saved_model

    if pretrained is not None and model is not None:
        raise HatezooError("--from adapts a trained model, and --model trains a new one. Give one.")
    model = model or "bicaps"
    changes = (
        _adapting_settings(pretrained, settings)
        if pretrained
        else checked_settings(model, settings)
    )
    if benign_label is not None:
        changes["benign_label"] = benign_label
    check_model_output(out, "a saved model", is_saved_model, *sources, pretrained)
    reading = reading | {"label_column": one_or_several(label_columns)}
    posts = _training_posts(sources, reading, changes.get("benign_label"))
    labels = posts.labels or posts.annotations
    data = posts.encode(changes.get("benign_label")).check_learnable(labels).require_benign()
    described = describe_posts(posts, data)
    note(f"{f'Adapting {pretrained} to' if pretrained else f'Training {model} on'} {described}.")
    decided = {"benign_label": data.benign_label, "pretrained": pretrained, "verbose": True}
    classifier = HateClassifier(model, **changes | decided).fit(posts.texts, labels)
    scorer = classifier.scorer_
    scorer.provenance["data"] = posts_record(posts)
    if all(map(is_corpus, sources)):  # Of a private file, it would confirm a guess at one post.
        scorer.provenance["data"]["sha256"] = posts_digest(posts)
    was_calibrated = _is_calibrated(out)
    classifier.save(out)
    print(_summary(scorer, described, _labels(data), changes, out, pretrained))
    if was_calibrated:
        warn(f"The model that {out} held was calibrated, and this one is not. Calibrate it again.")


def _is_calibrated(path: str) -> bool:
    with suppress(HatezooError):
        return user_path(path).is_file() and "calibration" in open_model(path).provenance
    return False


def _training_posts(sources: list[str], reading: dict[str, Any], benign_label: Any) -> "Corpus":
    """Read and join the sources. A column that is named applies to the files that have it."""
    from hatezoo.data.joining import join_corpora
    from hatezoo.data.tables.labels import PICKED_FROM

    if len(sources) == 1:
        return select_posts(sources[0], "train", **reading)
    several = {name: value for name, value in reading.items() if isinstance(value, list)}
    # Picked posts have a layout of their own, and may still hold the queue's earlier labels.
    files = [source for source in sources if user_path(source).is_file()]
    by_file = {file: several for file in files if _has_column(file, PICKED_FROM, {})}
    others = {file: reading.copy() for file in files if file not in by_file}
    for option in ("text_column", "label_column"):
        if isinstance(column := reading.get(option), str):
            lacking = [file for file in others if not _has_column(file, column, reading)]
            for file in lacking if len(lacking) < len(others) else ():
                others[file][option] = None
    by_file |= others
    parts = [select_posts(source, "train", **by_file.get(source, reading)) for source in sources]
    return join_corpora(parts, benign_label)


def _has_column(file: str, column: str, reading: dict[str, Any]) -> bool:
    from hatezoo.data.tables import open_table

    asked: Any = reading | {"text_column": column, "label_column": None}
    with (
        suppress(HatezooError),
        warnings.catch_warnings(action="ignore"),
        open_table(file, **asked),
    ):
        return True
    return False


def _adapting_settings(pretrained: str, pairs: list[str] | None) -> dict[str, Any]:
    if is_model_name(pretrained):
        raise HatezooError(
            f"{pretrained} is not a trained model. Use --from default, or --model {pretrained}."
        )
    open_model(pretrained)
    changes = parse_settings(pairs)
    for name in changes:
        if name not in _ADAPTING_SETTINGS:
            choices = ", ".join(_ADAPTING_SETTINGS)
            raise HatezooError(f"{name} cannot be set with --from. Choose from: {choices}.")
    return changes


def _summary(
    scorer: "Scorer",
    posts: str,
    labels: Mapping[str, Any],
    changes: Mapping[str, Any],
    path: str,
    source: str | None,
) -> str:
    from hatezoo.reports import scores as report

    record = scorer.provenance
    changed = " ".join(f"{name}={format_value(value)}" for name, value in changes.items())
    facts = {
        "model": f"{scorer.recipe.name}, adapted from {source}" if source else scorer.recipe.name,
        "data": posts,
        "language": _language(scorer),
        "settings": changed or "the defaults",
        **{role.replace("_", " "): _resource(used) for role, used in record["resources"].items()},
        "epochs": None if source else _epochs(record),
        **labels,
        "threshold": _threshold(scorer),
        "saved to": path,
    }
    width = max(map(len, facts))
    lines = [printable(f"{heading:<{width}}  {fact}") for heading, fact in facts.items() if fact]
    if scorer.scores:
        heading = (
            "Cross-validated on your posts:"
            if source
            else f"On the {record['validation_rows']:,} validation posts, which also chose any "
            "epoch or threshold ('hatezoo evaluate' tests on others):"
        )
        lines += ["", heading, report.scores_table(scorer.scores)]
    if source and record.get("cross_validation"):
        lines += ["", report.baselines_table(record["cross_validation"])]
    return "\n".join(lines)


def _labels(data: "EncodedPosts") -> dict[str, Any]:
    soft = "" if data.shares is None else ", whose fractions are soft labels of the classes 0 and 1"
    return {
        "label column": data.column and f"{data.column}{soft}",
        "benign class": None if data.multi_label else str(data.benign_label),
    }


def _language(scorer: "Scorer") -> str | None:
    language = scorer.config.language
    return (
        f"{language} (a mixture, or one that could not be named)" if language == "mul" else language
    )


def _epochs(record: Mapping[str, Any]) -> str:
    if not record["epochs_run"]:
        return "none; this model is fitted in one step"
    return f"kept {record['kept_epoch']} of the {record['epochs_run']} that ran"


def _threshold(scorer: "Scorer") -> str:
    if scorer.threshold is not None:
        return f"{scorer.threshold:.3f}"
    each = zip(scorer.classes, scorer.label_thresholds, strict=False)
    return ", ".join(f"{name} {cut:.3f}" for name, cut in each) or "none; the likeliest class wins"


def _resource(used: Any) -> str:
    if not isinstance(used, Mapping) or "name" not in used:
        return str(used)
    return f"{used['name']} (a stand-in)" if used.get("stand_in") else str(used["name"])
