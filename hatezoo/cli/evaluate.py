"""`hatezoo evaluate`: test a saved model, or cross-validate a model's settings."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import (
    SelectedPosts,
    is_corpus,
    is_file,
    one_or_several,
    open_model,
    refuse_to_overwrite,
    select_posts,
    warn_if_trained_on,
)
from hatezoo.cli.settings import TRAINING_DEFAULTS
from hatezoo.cli.train import checked_settings, new_classifier
from hatezoo.console import note, printable
from hatezoo.errors import HatezooError
from hatezoo.files import check_writable

if TYPE_CHECKING:
    from hatezoo.reports.scores import LabelReport, Report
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

    if plot is not None:
        plots.figure_format(plot)
        refuse_to_overwrite(plot, source, model)
        check_writable(plot)
    columns = one_or_several(label_columns)
    if folds is None:
        if settings:
            raise HatezooError(
                "--set changes how a model is trained. Add --folds, or leave it out."
            )
        scorer = open_model(model, runtime)
        if threshold is not None:
            scorer.set_threshold(threshold)
        if benign_label is None and not is_corpus(source):
            columns = _columns_for(scorer, columns)
        if isinstance(columns, list) and (plot or benign_label):
            option = "--plot" if plot else "--benign-label"
            raise HatezooError(f"{option} is for one column of classes. Leave it out.")
        posts = select_posts(source, "test", split, label_column=columns, **reading)
        model, report = model or "default", _test(scorer, posts, benign_label)
    else:
        from hatezoo.experiments.folds import cross_validate

        if model is None:
            raise HatezooError("--folds needs a model. Add --model bicaps, or a saved model.")
        if isinstance(columns, list):
            raise HatezooError(
                "--folds takes one --label-column. Cross-validate each column in turn, or train "
                "on all of them and evaluate the saved model on other posts."
            )
        is_path = is_file(model) or "." in model or "/" in model
        name, saved = _saved_settings(open_model(model)) if is_path else (model, {})
        given = {"benign_label": benign_label, "threshold": threshold}
        changes = saved | checked_settings(name, settings)
        changes |= {key: value for key, value in given.items() if value is not None}
        posts = select_posts(source, "train", split, label_column=columns, **reading)
        _check_resource_files_exist(saved, changes)
        classifier = new_classifier(name, changes, posts)
        report = cross_validate(classifier, posts.texts, posts.labels, folds)

    if format == "json":
        print(json.dumps({"model": model, "data": posts.record(), **report.to_dict()}, indent=2))
    else:
        how = f"{model}, cross-validated in {folds} folds," if folds else model
        print(printable(f"{how} on {posts}"), report, sep="\n\n")
    if plot is not None:
        metrics = cast("Report", report).metrics
        figure = plots.confusion_figure(metrics.confusion, metrics.classes)
        plots.save_figure(figure, plot)
        note(f"Drew the confusion matrix in {plot}.")


def _columns_for(scorer: "Scorer", given: str | list[str] | None) -> str | list[str] | None:
    """The label columns to read. One named after a label or attribute tests that output."""
    from hatezoo.data.labels import class_index

    labels = [str(label) for label in scorer.classes] if scorer.multi_label else []
    if isinstance(given, str) and class_index(given, [*labels, *scorer.attributes]) is not None:
        return [given]
    return given or labels or None


def _test(
    scorer: "Scorer", posts: SelectedPosts, benign_label: str | None
) -> "Report | LabelReport":
    from hatezoo.data.labels import class_index
    from hatezoo.reports.scores import evaluate_model

    advice = "Use other posts." if posts.label_table else "Use other posts, or --folds 5."
    warn_if_trained_on(scorer, posts, f"its scores are too good. {advice}")
    labels, benign = posts.labels, str(scorer.benign_label)
    # Each corpus has its own word for harmless, which the user cannot rename.
    if benign_label is None and posts.benign in labels:
        harmful = set(labels) - {posts.benign}
        if scorer.multi_label or any(class_index(one, scorer.classes) is None for one in harmful):
            benign_label = posts.benign
        elif posts.benign not in scorer.classes and benign not in labels:
            note(f"Counting {posts.name}'s {posts.benign!r} as the model's {benign!r}.")
            labels = [benign if label == posts.benign else label for label in labels]
    truth = posts.label_table or labels
    return evaluate_model(scorer, posts.texts, truth, benign_label=benign_label)


def _saved_settings(scorer: "Scorer") -> tuple[str, dict[str, Any]]:
    """A saved model's name, and the settings that it was trained with."""
    recorded = scorer.provenance.get("options", {})
    model = scorer.recipe.name
    settings = dict(scorer.provenance.get("settings", scorer.config.to_dict()))
    settings.pop("multi_label", None)
    if "pretrained" in scorer.provenance:
        model, settings = "bicaps-tuned", {"pretrained": scorer.provenance["pretrained"]["name"]}
    settings |= {name: recorded[name] for name in TRAINING_DEFAULTS if name in recorded}
    if isinstance(weights := settings.get("class_weight"), list):
        settings["class_weight"] = dict(zip(map(str, scorer.classes), weights, strict=True))
    return model, settings | {"benign_label": scorer.benign_label}


def _check_resource_files_exist(saved: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """A saved model records a vector or lexicon file by name, without its folder."""
    for name, value in saved.items():
        is_text = isinstance(value, str) and name not in ("benign_label", "pretrained")
        names_a_file = is_text and "." in value
        if names_a_file and settings[name] == value and not is_file(value):
            raise HatezooError(f"The model used {value}. Say where it is with --set {name}=PATH.")
