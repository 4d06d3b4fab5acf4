"""`hatezoo audit`: a report on where a saved model fails."""

from pathlib import Path
from typing import Annotated

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import is_file, open_model, select_posts
from hatezoo.cli.settings import checked_settings
from hatezoo.console import note
from hatezoo.errors import HatezooError


def audit(
    model: options.SavedModel = None,
    out: Annotated[
        str, typer.Option(metavar="DIR", help="The folder for audit.html and audit.json.")
    ] = "audit",
    sections: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,...",
            help="Only these of: speed, hatecheck, communities, disguises, calibration, "
            "thresholds, corpora, rationales, deletion, attributes, everyday, perspective, "
            "hatemoji, names, identities, languages.",
        ),
    ] = None,
    on: Annotated[
        str,
        typer.Option(
            metavar="FILE|CORPUS",
            help="Labelled posts for speed, disguises, calibration, thresholds and deletion.",
        ),
    ] = "hatexplain",
    max_posts: Annotated[
        int, typer.Option(metavar="N", min=20, help="The most posts drawn from one corpus.")
    ] = 2_000,
    threshold: options.Threshold = None,
    hate_class: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A class of the model that is hate; may be repeated."),
    ] = None,
    trained_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CORPUS[:SPLIT],...",
            help="What the model was trained on, or none. By default, its own record.",
        ),
    ] = None,
    matrix: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Also train this model, such as tfidf, on each corpus in turn."
        ),
    ] = None,
    matrix_posts: Annotated[
        int, typer.Option(metavar="N", min=20, help="The most training posts for --matrix.")
    ] = 4_000,
    settings: options.Settings = None,
    label_column: options.LabelColumn = None,
    benign_label: options.BenignLabel = None,
    runtime: options.Runtime = "onnx",
    *,
    reading: options.FileOptions,
) -> None:
    """Report where a model fails, as HTML and JSON.

    A section whose data is unavailable is marked as not run.
    """
    from hatezoo.audit import audit as run_audit
    from hatezoo.audit.report import check_audit_folder
    from hatezoo.data.corpora import CORPORA

    template = None
    if matrix is not None:
        from hatezoo.classifier import HateClassifier

        template = HateClassifier(matrix, **checked_settings(matrix, settings))
    elif settings:
        raise HatezooError("--set changes how a model is trained. Add --matrix, or leave it out.")
    if out == "-":
        raise HatezooError("A report cannot go to standard output. Name a folder with --out.")
    scorer = open_model(model, runtime)

    posts: str | tuple[list[str], object] = on
    if is_file(on) or on.lower() not in CORPORA or reading or label_column:
        own = select_posts(on, "test", None, label_column=label_column, **reading)
        posts = own.texts, own.labels or own.annotations
    check_audit_folder(out, inputs=[model, on])

    corpora = _split_commas(trained_on)
    result = run_audit(
        scorer,
        name="the default preset" if model is None else Path(model).name,
        sections=_split_commas(sections),
        on=posts,
        trained_on=[] if corpora == ["none"] else corpora,
        threshold=threshold,
        hate_classes=hate_class,
        max_posts=max_posts,
        matrix=template,
        matrix_posts=matrix_posts,
        benign_label=benign_label,
        verbose=True,
    )
    page = result.save(out)
    print(result)
    note(f"Wrote {page} and {page.with_suffix('.json')}.")


def _split_commas(values: list[str] | None) -> list[str] | None:
    """The names in an option that may be repeated or comma-separated."""
    return [word.strip() for value in values for word in value.split(",")] if values else None
