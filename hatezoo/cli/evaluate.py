"""`hatezoo evaluate` and `hatezoo calibrate`: measuring a model on labelled posts."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import (
    check_model_output,
    describe_posts,
    is_corpus,
    is_file,
    one_or_several,
    open_model,
    posts_digest,
    posts_record,
    select_posts,
)
from hatezoo.cli.settings import checked_settings
from hatezoo.console import note, printable
from hatezoo.errors import HatezooError, warn
from hatezoo.files import check_output

if TYPE_CHECKING:
    from hatezoo.data.posts import Corpus, EncodedPosts
    from hatezoo.reports.scores import Report
    from hatezoo.scoring.scorer import Scorer


def evaluate(
    source: options.FileOrCorpus,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="PATH|NAME",
            help="A saved model, by default the preset; with --folds, a model's name.",
        ),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another of a corpus's official splits.")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(metavar="K", min=2, help="Cross-validate: train K new models, saving none."),
    ] = None,
    settings: options.Settings = None,
    plot: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Draw the confusion matrix, as .png, .svg or .pdf."),
    ] = None,
    format: Annotated[
        Literal["table", "json"], typer.Option(help="How to print the scores.")
    ] = "table",
    label_columns: options.LabelColumns = None,
    benign_label: options.BenignLabel = None,
    threshold: options.Threshold = None,
    runtime: options.Runtime = "onnx",
    *,
    reading: options.FileOptions,
) -> None:
    """Score a model against labelled posts.

    Of a corpus with official splits, the test split is used, or with --folds the training split.
    """
    from hatezoo.reports import plots
    from hatezoo.training.evaluation import evaluate_model, unseen_posts

    if plot is not None:
        plots.figure_format(plot)
        check_output(plot, "a plot", plots.is_plot, inputs=[source, model])
    columns = one_or_several(label_columns)
    if isinstance(columns, list) and (folds or benign_label):
        option = "--folds" if folds else "--benign-label"
        raise HatezooError(f"{option} is for one --label-column, of classes. Leave it out.")
    if folds is None:
        if settings:
            raise HatezooError(
                "--set changes how a model is trained. Add --folds, or leave it out."
            )
        scorer = open_model(model, runtime, threshold)
        if benign_label is None and _names_an_output(scorer, columns):
            columns = label_columns
        posts, given = _test_posts(scorer, source, split, columns, benign_label, reading)
        if plot and given.multi_label:
            raise HatezooError("--plot is for one column of classes. Leave it out.")
        data = unseen_posts(scorer, given)
        report = evaluate_model(scorer, data)
    else:
        if model is None:
            raise HatezooError("--folds needs a model. Add --model bicaps, or a saved model.")
        params, saved = _settings_to_cross_validate(model, settings, threshold)
        posts = select_posts(source, "train", split, label_column=columns, **reading)
        given = data = posts.encode(benign_label or params.get("benign_label"), saved)
        report = _cross_validate(params, data.check_learnable(posts.labels), folds)

    model = model or "default"
    if format == "json":
        record = posts_record(posts) | {"sha256": posts_digest(posts)}
        record |= {"label_column": data.column, "benign_label": data.benign_label}
        record["left_out"] = len(given) - len(data)
        print(json.dumps({"model": model, "data": record, **report.to_dict()}, indent=2))
    else:
        how = f"{model}, cross-validated in {folds} folds," if folds else model
        print(printable(f"{how} on {describe_posts(posts, data)}"), report, sep="\n\n")
    if plot is not None:
        scores = report.metrics.to_dict()
        plots.save_figure(plots.confusion_figure(scores["confusion"], scores["classes"]), plot)
        note(f"Drew the confusion matrix in {plot}.")


def calibrate(
    source: options.FileOrCorpus,
    out: options.ModelOut,
    model: options.SavedModel = None,
    max_false_alarms: Annotated[
        float | None,
        typer.Option(metavar="R", help="The share of harmless posts that may be flagged: 0.02."),
    ] = None,
    min_recall: Annotated[
        float | None,
        typer.Option(metavar="R", help="The share of harmful posts that must be flagged: 0.9."),
    ] = None,
    label_columns: options.LabelColumns = None,
    benign_label: options.BenignLabel = None,
    *,
    reading: options.FileOptions,
) -> None:
    """Choose a threshold for a target false-alarm rate or recall.

    Prints the recall and false alarms to expect, and saves the model with that threshold.
    """
    from hatezoo.storage.saved import save_scorer
    from hatezoo.training.calibration import calibrate as set_threshold

    if (max_false_alarms is None) == (min_recall is None):
        raise HatezooError("Give one budget, such as --max-false-alarms 0.02 or --min-recall 0.9.")
    scorer = open_model(model)
    scorer.require_benign("A threshold")
    kind = f"the model being calibrated (--model {model or 'default'})"
    is_named = model is not None and is_file(model)
    check_model_output(out, kind, lambda old: _may_replace(scorer, old, is_named), source)
    _, data = _test_posts(
        scorer, source, None, one_or_several(label_columns), benign_label, reading
    )
    result = set_threshold(scorer, data, max_false_alarms, min_recall)
    save_scorer(scorer, out)
    print(result)
    note(f"Saved the model with this threshold. Use it with --model {out}.")


def _may_replace(scorer: "Scorer", path: Path, is_named: bool) -> bool:
    """Whether `path` has the same weights or, if a model file was named, an earlier calibration."""
    import numpy as np

    old = open_model(str(path))
    ours, theirs = scorer.network.weights, old.network.weights
    is_same = ours.keys() == theirs.keys() and all(np.array_equal(ours[k], theirs[k]) for k in ours)
    return is_same or (is_named and "calibration" in old.provenance)


def _names_an_output(scorer: "Scorer", column: str | list[str] | None) -> bool:
    """A label column that is named after a label or an attribute tests that output."""
    from hatezoo.data.labels import class_index

    outputs = [*(scorer.classes if scorer.multi_label else ()), *scorer.attributes]
    return isinstance(column, str) and class_index(column, outputs) is not None


def _test_posts(
    scorer: "Scorer",
    source: str,
    split: str | None,
    columns: str | list[str] | None,
    benign_label: str | None,
    reading: Mapping[str, Any],
) -> "tuple[Corpus, EncodedPosts]":
    """Read the posts to test a trained model on, and say what their labels are taken to mean."""
    from hatezoo.data.labels import class_index

    own = [*map(str, scorer.classes)] if scorer.multi_label and benign_label is None else []
    posts = select_posts(source, "test", split, own, label_column=columns, **reading)
    # These records are all that the preset and older files have.
    record = scorer.provenance
    is_copy = not scorer.seen and record.get("data", {}).get("sha256") == posts_digest(posts)
    if is_copy or (is_corpus(source) and posts_record(posts) in record.get("corpora", ())):
        warn("The model was trained on these posts, so its figures are too good. Use other posts.")

    data = posts.encode(benign_label, scorer)
    if posts.benign is None:
        if not data.why_no_benign:
            note(data.meaning)
    elif benign_label is None and None not in (data.benign, scorer.benign):
        # Each corpus has its own word for harmless, which the user cannot rename.
        theirs, ours = data.benign_label, scorer.benign_label
        names = [ours if label == theirs else label for label in data.classes]
        found = {class_index(label, scorer.classes) for label in names}
        if theirs != ours and None not in found and len(found) == len(names):
            note(f"Counting {posts.name}'s {theirs!r} as the model's {ours!r}.")
            data = replace(data, classes=names)
    return posts, data


def _settings_to_cross_validate(
    model: str, settings: list[str] | None, threshold: float | None
) -> "tuple[dict[str, Any], Scorer | None]":
    """`HateClassifier`'s arguments for a model's name or a saved model, and that saved model."""
    from hatezoo.classifier import training_params

    scorer = open_model(model) if is_file(model) or "." in model or "/" in model else None
    saved = training_params(scorer) if scorer else {"model": model}
    changes = checked_settings(saved.get("model", "bicaps-tuned"), settings)
    # A saved model records a vector or lexicon file by name, without its folder.
    for name, value in saved.items():
        names_a_file = isinstance(value, str) and "." in value and name != "pretrained"
        if names_a_file and name not in changes and not is_file(value):
            raise HatezooError(f"The model used {value}. Say where it is with --set {name}=PATH.")
    return saved | changes | ({} if threshold is None else {"threshold": threshold}), scorer


def _cross_validate(params: Mapping[str, Any], data: "EncodedPosts", folds: int) -> "Report":
    from hatezoo.classifier import HateClassifier
    from hatezoo.experiments.folds import cross_validate

    note(data.meaning)
    classifier = HateClassifier(**{**params, "benign_label": data.benign_label})
    return cross_validate(classifier, data, folds)
