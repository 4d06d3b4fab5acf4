"""`hatezoo train`: fit a model on labelled posts and save it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_type_hints

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import (
    LANGUAGE_SAMPLE,
    SelectedPosts,
    check_model_output,
    is_model_name,
    one_or_several,
    open_model,
    select_posts,
)
from hatezoo.cli.models import default_settings
from hatezoo.cli.settings import format_value, parse_settings
from hatezoo.console import note, printable
from hatezoo.errors import HatezooError, unknown_choice

if TYPE_CHECKING:
    from hatezoo.classifier import HateClassifier
    from hatezoo.scoring.scorer import Scorer

_ADAPTING_SETTINGS = ("class_weight", "threshold", "benign_label", "seed")


def train(
    source: options.FileOrCorpus,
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

    Of a corpus with official splits, only the training split is used.
    """
    from hatezoo.preprocessing.language import many_are_not_english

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
    check_model_output(out, source, pretrained)
    posts = select_posts(source, "train", label_column=one_or_several(label_columns), **reading)
    note(f"Adapting {pretrained} to {posts}." if pretrained else f"Training {model} on {posts}.")
    classifier = new_classifier(model, changes | {"pretrained": pretrained, "verbose": True}, posts)
    scorer = classifier.fit(posts.texts, posts.label_table or posts.labels).scorer_
    scorer.provenance["data"] = posts.record()
    if many_are_not_english(posts.texts[:: len(posts.texts) // LANGUAGE_SAMPLE + 1]):
        scorer.provenance["data"]["english"] = False  # `predict` then expects other languages.
    classifier.save(out)
    print(_summary(scorer, posts, changes, out, pretrained))


def checked_settings(model: str, pairs: list[str] | None) -> dict[str, Any]:
    """Parse and validate `--set`, so that a mistake is reported before any slow work."""
    from hatezoo.registry import get_recipe

    changes = parse_settings(pairs)
    recipe = get_recipe(model, changes.get("variant"))
    known, fields = default_settings(recipe), recipe.config.to_dict()

    def may_be_none(name: str) -> bool:
        return type(None) in get_args(get_type_hints(type(recipe.config))[name])

    for name, value in changes.items():
        if name not in known:
            raise unknown_choice("setting", name, known)
        # Some settings take the string "none", which was parsed as None.
        if value is None and isinstance(fields.get(name), str) and not may_be_none(name):
            changes[name] = "none"
    recipe.config.updated({name: value for name, value in changes.items() if name in fields})
    return changes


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


def new_classifier(
    model: str, settings: Mapping[str, Any], posts: SelectedPosts
) -> "HateClassifier":
    """An untrained estimator, whose benign label is matched to its spelling in `posts`."""
    from hatezoo.classifier import HateClassifier
    from hatezoo.data.tables import label_key

    spelling = {label_key(label): label for label in set(posts.labels)}
    asked = settings.get("benign_label")
    benign = posts.benign if asked is None else spelling.get(label_key(asked), asked)
    return HateClassifier(model, **{**settings, "benign_label": benign})


def _summary(
    scorer: "Scorer",
    posts: SelectedPosts,
    changes: Mapping[str, Any],
    path: str,
    source: str | None,
) -> str:
    from hatezoo.reports import scores as report

    record = scorer.provenance
    changed = " ".join(f"{name}={format_value(value)}" for name, value in changes.items())
    facts = {
        "model": f"{scorer.recipe.name}, adapted from {source}" if source else scorer.recipe.name,
        "data": str(posts),
        "settings": changed or "the defaults",
        **{role.replace("_", " "): _resource(used) for role, used in record["resources"].items()},
        "epochs": None if source else _epochs(record),
        "benign class": None if scorer.multi_label else str(scorer.benign_label),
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
