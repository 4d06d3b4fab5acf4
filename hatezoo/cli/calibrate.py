"""`hatezoo calibrate`: choose a threshold for a target false-alarm rate or recall."""

from typing import Annotated

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import check_model_output, open_model, select_posts, warn_if_trained_on
from hatezoo.console import note
from hatezoo.errors import HatezooError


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
    label_column: options.LabelColumn = None,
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
    check_model_output(out, source)
    scorer = open_model(model)
    posts = select_posts(source, "test", label_column=label_column, **reading)
    warn_if_trained_on(scorer, posts, "new posts will miss the budget. Use other posts.")
    result = set_threshold(
        scorer,
        posts.texts,
        posts.labels,
        max_false_alarms=max_false_alarms,
        min_recall=min_recall,
        benign_label=posts.benign if benign_label is None else benign_label,
    )
    save_scorer(scorer, out)
    print(result)
    note(f"Saved the model with this threshold. Use it with --model {out}.")
