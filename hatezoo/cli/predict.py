"""`hatezoo predict`: score posts as they stream by."""

import sys
from collections import Counter
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import (
    check_one_source,
    note_text_column,
    open_model,
    typed_rows,
)
from hatezoo.console import note, progress_bar
from hatezoo.errors import HatezooError, warn
from hatezoo.files import is_same_file, user_path

if TYPE_CHECKING:
    from hatezoo.scoring.batches import Scored
    from hatezoo.scoring.scorer import Scorer

_NO_TEXT = ("", "#NAME?")  # what Excel saves for a post that starts with a dash
_LANGUAGE_SAMPLE = 2_000


def predict(
    texts: options.Texts = None,
    model: options.SavedModel = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--input", metavar="FILE|DIR", help="Posts: a file, a folder, or - for standard input."
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|DIR",
            help="Where to write; its extension chooses the format. A folder may go to a folder.",
        ),
    ] = None,
    format: Annotated[
        Literal["table", "csv", "jsonl"] | None,
        typer.Option(help="By default a table on a terminal, and CSV in a pipe."),
    ] = None,
    attributes: Annotated[
        bool, typer.Option("--attributes", help="Also score threat, insult and the like.")
    ] = False,
    threshold: options.Threshold = None,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only the N worst posts, worst first.")
    ] = None,
    uncertain: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Only the N posts most worth labelling, in a file for train."
        ),
    ] = None,
    runtime: options.Runtime = "onnx",
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="The most processes to score in. By default, all cores."
        ),
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Score on this Ray cluster.")
    ] = None,
    *,
    reading: options.FileOptions,
) -> None:
    """Score posts.

    Writes one row for each post, in order, with the input's other columns unchanged.
    """
    from hatezoo.scoring.batches import Batch, Input, files_in, is_folder, score_files
    from hatezoo.scoring.destination import Destination

    if ray is not None:
        _check_for_cluster(source, output)
    check_one_source(texts, source)
    scorer = open_model(model, runtime, threshold)
    if top is not None and not scorer.multi_label:
        scorer.require_benign("--top")
    if attributes and not scorer.attributes:
        raise HatezooError(
            f"{model or 'The preset'} has no attributes. Leave out --attributes, or use the preset "
            "or a model that was trained with --from default."
        )

    source = "-" if source is None else source
    folder = source if is_folder(source) else None
    files = () if texts else files_in(folder) if folder else (source,)
    posts = Input(files=files, folder=folder, reading=reading)
    destination = Destination(
        posts, output, format, attributes=attributes, top=top, uncertain=uncertain
    )
    rows_on_screen = not (top or uncertain) and output in (None, "-") and sys.stdout.isatty()
    with ExitStack() as resources:
        if texts:
            typed = [Batch("", ["text"], "text", typed_rows(texts), None)]
            scored = ((batch, scorer.score(batch.texts)) for batch in typed)
        else:
            scored = resources.enter_context(score_files(scorer, posts, workers, ray))
            scored = _naming_text_columns(scored, reading)
            scored = resources.enter_context(closing(_with_progress(scored, not rows_on_screen)))
        if scorer.languages:
            scored = _checking_language(scored, scorer)
        count = destination.write(scorer, scored)
    if not texts and output not in (None, "-"):
        note(f"Wrote {count:,} {'row' if count == 1 else 'rows'} to {output}.")


def _check_for_cluster(source: str | None, output: str | None) -> None:
    """A cluster is for files at rest, which a long run must not replace."""
    path = None if source in (None, "-") else user_path(source or "")
    if path is None or (path.exists() and not (path.is_file() or path.is_dir())):
        raise HatezooError("--ray scores a file or a folder. Name one with --input.")
    if output and is_same_file(output, path):
        raise HatezooError(f"Writing {output} would destroy an input. Name another.")


def _naming_text_columns(scored: "Scored", reading: options.FileOptions) -> "Scored":
    """Name each column that is read, and at the end count the rows whose text was missing."""
    named, missing, first = set(), 0, ""
    for batch, scores in scored:
        if (is_table := batch.columns != ["text"]) and batch.text_column not in named:
            named.add(batch.text_column)
            note_text_column(batch.text_column, reading)
        for row in batch.rows:
            if row.text.strip() in _NO_TEXT and (is_table or row.fields.get("text") != ""):
                missing, first = missing + 1, first or f"{batch.file}, row {row.number}"
        yield batch, scores
    if missing:
        more = f" and {missing - 1:,} more" if missing > 1 else ""
        warn(f"{first}{more}: the text is missing, so the scores say nothing about the post.")


def _checking_language(scored: "Scored", scorer: "Scorer") -> "Scored":
    """At the end, count the posts in languages that the model lacks, from an even sample."""
    from hatezoo.preprocessing.language import other_languages

    sample: list[str] = []
    count, step = 0, 1
    for batch, scores in scored:
        texts = list(filter(str.strip, batch.texts))
        sample += texts[-count % step :: step]
        count += len(texts)
        while len(sample) > _LANGUAGE_SAMPLE:
            sample, step = sample[::2], 2 * step
        yield batch, scores
    known = scorer.languages
    if others := other_languages(sample, known, scorer.featurizer.common_words):
        found = f"{'About ' * (step > 1)}{round(len(others) * count / len(sample)):,}"
        which = f"{found} of the {count:,} posts" if count > 1 else "The post"
        looks = "looks" if len(others) * step == 1 else "look"
        codes = ", ".join(code for code, _ in Counter(others).most_common(3))
        warn(
            f"{which} {looks} to be in a language that the model does not know ({codes}). "
            f"Its scores hold only for: {', '.join(known)}."
        )


def _with_progress(scored: "Scored", enabled: bool) -> "Scored":
    count = 0
    with progress_bar(enabled=enabled) as progress:
        task = progress.add_task("Scoring", total=None)
        for batch, scores in scored:
            yield batch, scores
            count += len(batch.rows)
            total = None if batch.share is None else 1
            progress.update(
                task, description=f"{count:,} posts", total=total, completed=batch.share
            )
