"""Running the sections of an audit."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import hatezoo
from hatezoo.audit import corpora, disguises, explanations, groups, languages, scores
from hatezoo.audit.model import AuditedModel, ScoringFunction
from hatezoo.audit.posts import AuditContext, AuditPosts, Results, TrainingData
from hatezoo.audit.report import Audit
from hatezoo.console import note
from hatezoo.data.cache import cache_dir
from hatezoo.data.corpora import CORPORA
from hatezoo.data.posts import encode_posts
from hatezoo.errors import HatezooError, UnavailableError, unknown_choice
from hatezoo.files import PathLike
from hatezoo.scoring.scorer import Scorer

if TYPE_CHECKING:
    from hatezoo.classifier import HateClassifier

_MEASURES: dict[str, Callable[[AuditContext], Results]] = {
    "speed": scores.speed,
    "hatecheck": groups.hatecheck,
    "communities": groups.communities,
    "disguises": disguises.disguises,
    "calibration": scores.calibration,
    "thresholds": scores.thresholds,
    "corpora": corpora.corpora,
    "rationales": explanations.rationales,
    "deletion": explanations.deletion,
    "attributes": corpora.attributes,
    "everyday": corpora.everyday,
    "perspective": corpora.perspective,
    "hatemoji": groups.hatemoji,
    "names": groups.names,
    "identities": groups.identities,
    "languages": languages.languages,
}
SECTIONS = tuple(_MEASURES)

_MIN_POSTS = 20


def audit(
    model: "HateClassifier | Scorer | PathLike | ScoringFunction",
    *,
    name: str | None = None,
    sections: Iterable[str] | None = None,
    on: str | tuple[Any, Any] = "hatexplain",
    trained_on: Iterable[str] | None = None,
    threshold: float | None = None,
    hate_classes: Iterable[Any] | None = None,
    max_posts: int = 2_000,
    matrix: "str | HateClassifier | None" = None,
    matrix_posts: int = 4_000,
    benign_label: Any = None,
    verbose: bool = False,
) -> Audit:
    """Measure where a model fails. A section whose data is unavailable is marked as not run.

    Args:
        model: A trained classifier, what `hatezoo.load` takes, or a function from a list of posts
            to a hate score for each.
        name: The model's name in the report.
        sections: Some of `SECTIONS`. None is all of them.
        on: The posts for speed, disguises, calibration, thresholds and deletion: a corpus's name,
            or a pair of your own texts and labels. The model's training posts are left out.
        trained_on: The corpora the model was trained on, as `"davidson"` or `"hatexplain:train"`;
            `[]` for none of hatezoo's. None takes the model's own record, or else is unknown.
        threshold: Flag a post when 1 - P(benign), or a function's score, reaches this. None
            keeps a classifier's own threshold, and is 0.5 for a function.
        hate_classes: The classes whose probabilities add up to the hate score. None takes those
            that are named as hate or, if none is, all but the benign one.
        max_posts: The most posts drawn from one corpus. Disguises take a fifth as many, and
            explanations a tenth. English test suites, communities and names are never sampled.
        matrix: A model's name, or a classifier with its settings, to train afresh on each corpus
            and test on all of them.
        matrix_posts: The most posts that each of those models is trained on.
        benign_label: Which of your own labels in `on` is harmless. None finds it by its name, such
            as `ok`. If the names do not settle it, that is an error.
        verbose: Name each section on standard error as it starts.
    """
    wanted = SECTIONS if sections is None else _as_list(sections, "sections")
    for section in wanted:
        if section not in SECTIONS:
            raise unknown_choice("section", section, SECTIONS)
    for setting, limit in {"max_posts": max_posts, "matrix_posts": matrix_posts}.items():
        if not isinstance(limit, Integral) or limit < _MIN_POSTS:
            raise HatezooError(f"{setting} must be {_MIN_POSTS} or more, not {limit!r}.")
    if threshold is not None and not (isinstance(threshold, Real) and math.isfinite(threshold)):
        raise HatezooError(f"The threshold must be a number, not {threshold!r}.")
    measures = {section: _MEASURES[section] for section in SECTIONS if section in wanted}
    if matrix is not None:
        recipe, train = _trainer(matrix, verbose)
        measures["matrix"] = partial(corpora.matrix, recipe=recipe, train=train, limit=matrix_posts)
    if not measures:
        raise HatezooError(f"No section is named. Choose from: {', '.join(SECTIONS)}.")

    classes = None if hate_classes is None else _as_list(hate_classes, "hate_classes")
    own_name, scorer = _open_model(model)
    if scorer is not None:
        audited = AuditedModel.from_scorer(scorer, threshold, classes)
    elif classes:
        raise HatezooError("A function has no classes. Leave out hate_classes.")
    else:
        audited = AuditedModel.from_function(cast(ScoringFunction, model), threshold)
    training = _training_data(scorer, trained_on)
    posts = _test_posts(on, benign_label, scorer, training, verbose)
    context = AuditContext(audited, training, posts, int(max_posts), bool(classes))
    results = {}
    for section, measure in measures.items():
        if verbose:
            note(f"Auditing: {section}.")
        try:
            results[section] = measure(context)
        except UnavailableError as error:
            results[section] = {"not_run": str(error)}
    about = {
        "name": str(name or own_name),
        "score": audited.score,
        "flagged_when": audited.rule,
        "trained_on": training.names(),
        "stand_ins": list(audited.stand_ins),
        "attributes": list(audited.attributes),
    }
    return Audit(about, _redact_paths(results))


def _open_model(model: Any) -> tuple[str, Scorer | None]:
    """The model's name and, unless it is a function, its scorer."""
    if callable(model):
        return getattr(model, "__name__", type(model).__name__), None
    name = None
    if isinstance(model, str | os.PathLike):
        name, model = Path(model).name, hatezoo.load(model)
    scorer = getattr(model, "scorer_", model)
    if not isinstance(scorer, Scorer):
        raise HatezooError(
            f"Cannot audit this {type(model).__name__}. Give a trained HateClassifier, the path of "
            "a saved one, or a function from a list of posts to their hate scores."
        )
    return name or scorer.recipe.name, scorer


def _training_data(scorer: Scorer | None, named: Iterable[str] | None) -> TrainingData:
    if named is None:
        training = TrainingData.from_provenance(scorer.provenance if scorer else {})
    else:
        training = TrainingData.from_names(_as_list(named, "trained_on"))
    return replace(training, has_seen=scorer.trained_on) if scorer and scorer.seen else training


def _test_posts(
    on: Any, benign_label: Any, scorer: Scorer | None, training: TrainingData, verbose: bool
) -> str | AuditPosts:
    if isinstance(on, str):
        if on.lower() not in CORPORA:
            raise unknown_choice("corpus", on, CORPORA)
        if benign_label is not None:
            raise HatezooError(f"The harmless label of {on} is known. Do not name one.")
        if len(CORPORA[on.lower()].classes) < 2:
            raise HatezooError(f"{on} has no labels. Audit on labelled posts.")
        return on.lower()
    if not (isinstance(on, tuple) and len(on) == 2):
        raise HatezooError("on must be the name of a corpus, or a pair (texts, labels).")
    data = encode_posts(*on, benign_label, scorer)
    if not len(data):
        raise HatezooError("There are no posts to audit on. Supply labelled posts.")
    if not data.multi_label and len(data.classes) < 2:
        raise HatezooError("An audit needs at least two classes. Add posts of another.")
    own = AuditPosts.of_user(data)
    if verbose:
        note(data.meaning)
    own = training.without_seen(own)
    if verbose and own.left_out:
        note(f"Leaving out {own.left_out:,} posts that the model was trained on.")
    return own


def _trainer(matrix: Any, verbose: bool) -> tuple[str, corpora.Trainer]:
    """The recipe's name, and a function that trains a new model of it on hate against the rest."""
    from sklearn.base import clone

    template = hatezoo.HateClassifier(matrix) if isinstance(matrix, str) else matrix
    if not isinstance(template, hatezoo.HateClassifier):
        raise HatezooError("matrix must be a model's name, such as 'tfidf', or a HateClassifier.")

    def train(posts: AuditPosts) -> AuditedModel:
        if verbose:
            note(f"Training {template.model} on {len(posts.texts):,} posts of {posts.name}.")
        classifier = clone(template).set_params(benign_label="other", class_weight="balanced")
        labels = ["hate" if is_hate else "other" for is_hate in posts.is_hate]
        return AuditedModel.from_scorer(classifier.fit(posts.texts, labels).scorer_)

    return template.model, train


def _as_list(given: Any, setting: str) -> list[Any]:
    """`given` as a list. A single string becomes a list of one."""
    if isinstance(given, str):
        return [given]
    if not isinstance(given, Iterable):
        raise HatezooError(f"{setting} must be a list, not {type(given).__name__}.")
    return list(given)


def _redact_paths(data: Any) -> Any:
    """Replace the user's local folders in messages, since reports get shared."""
    if isinstance(data, dict):
        return {key: _redact_paths(value) for key, value in data.items()}
    if isinstance(data, str):
        for variable, folder in {"CACHE": cache_dir(), "DATA": os.getenv("HATEZOO_DATA")}.items():
            if folder and Path(folder).is_absolute():
                data = data.replace(str(Path(folder)), f"$HATEZOO_{variable}")
    return data
