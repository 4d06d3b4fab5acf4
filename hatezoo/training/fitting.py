"""What `fit` does: check its arguments, train the recipe, and validate it on held-out posts."""

import math
import platform
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from hatezoo.console import note
from hatezoo.data.labels import Classes, as_column
from hatezoo.data.posts import ClassWeight, EncodedPosts, encode_posts
from hatezoo.data.seen import SeenPosts
from hatezoo.data.splits import group_repeats, stratified_holdout
from hatezoo.errors import HatezooError, unknown_choice, warn
from hatezoo.evaluation.metrics import classification_metrics, label_metrics
from hatezoo.preprocessing.language import with_language
from hatezoo.recipe import Config, Fitted, Recipe
from hatezoo.scoring.runtimes import KerasNetwork, float32_layers
from hatezoo.scoring.scorer import DEFAULT_THRESHOLD, Scorer, Threshold, check_threshold
from hatezoo.storage.saved import without_folders
from hatezoo.trainer import History, train
from hatezoo.version import __version__

if TYPE_CHECKING:
    import keras

MIN_ROWS = 10
"""Fewer validation rows than this would choose an epoch by chance."""

_MIN_PER_CLASS = 5
_CANDIDATES = 201
_EPSILON = 1e-7


# The arguments


@dataclass(frozen=True, kw_only=True)
class Options:
    """The training parameters that are not in a config. `HateClassifier` documents them."""

    class_weight: ClassWeight
    validation_fraction: float
    patience: int | None
    threshold: Threshold
    benign_label: Any
    seed: int
    callbacks: Sequence[Any] | None
    verbose: bool

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        rules = {
            "class_weight": (
                all(_within(weight, Real, 0, math.inf) for weight in self.class_weight.values())
                if isinstance(self.class_weight, Mapping)
                else isinstance(self.class_weight, str | None)
                and self.class_weight in ("balanced", None),
                "'balanced', None, or a dict from label to a weight that is not negative",
            ),
            "validation_fraction": (
                _within(self.validation_fraction, Real, 0, 1),
                "at least 0 and below 1",
            ),
            "patience": (
                self.patience is None or _within(self.patience, Integral, 1, math.inf),
                "a whole number above 0, or None",
            ),
            "seed": (_within(self.seed, Integral, 0, 2**32), "a whole number from 0 up to 2**32"),
            "callbacks": (isinstance(self.callbacks, list | tuple | None), "a list, or None"),
        }
        for name, (is_valid, wanted) in rules.items():
            if not is_valid:
                raise HatezooError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")


def _within(value: Any, kind: type, low: float, high: float) -> bool:
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    return is_number and low <= value < high


def training_set(
    texts: Any, labels: Any, sample_weight: Any, options: Options, model: Classes | None = None
) -> EncodedPosts:
    """Validate the arguments of `fit`. Rows with a weight of 0, or with no label, are dropped."""
    data = encode_posts(texts, labels, options.benign_label, model).check_learnable(labels)
    if options.threshold not in ("auto", None):
        data.require_benign()
    for label in options.class_weight if isinstance(options.class_weight, Mapping) else ():
        if label not in data.classes:
            raise unknown_choice("label in class_weight", label, map(repr, data.classes))
    weights = _sample_weights(sample_weight, len(data))
    is_labelled = ~np.isnan(data.targets.reshape(len(data), -1)).all(axis=1)
    data = replace(data, sample_weights=weights, class_weight=options.class_weight)
    used = data[is_labelled & (weights > 0)]
    if not used.is_learnable:
        raise HatezooError("sample_weight is 0 for every post of a class. Drop the class instead.")
    return used


def _sample_weights(given: Any, posts: int) -> np.ndarray:
    if given is None:
        return np.ones(posts)
    column = as_column(given, "sample weights")
    if len(column) != posts:
        raise HatezooError(
            f"There are {posts:,} posts and {len(column):,} sample weights. Give one each."
        )
    problem = HatezooError("sample_weight must hold finite numbers that are not negative.")
    try:
        weights = np.array(column, dtype=np.float64).reshape(posts)
    except (TypeError, ValueError) as error:
        raise problem from error
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise problem
    return weights


# Training


def fit_scorer(
    recipe: Recipe, config: Config, options: Options, data: EncodedPosts
) -> tuple[Scorer, History]:
    """Train a model from scratch, and return it with its Keras history."""
    started = time.perf_counter()
    config = config.updated({"num_classes": len(data.classes), "multi_label": data.multi_label})
    held_out = _validation_rows(data, options)
    rows, loss = data.for_loss()
    weights, is_training = loss.loss_weights(), ~held_out[rows]
    training = data.posts[~held_out].tolist()
    fitted, model = assemble(
        recipe,
        config,
        training,
        int(options.seed),
        loss.targets[is_training],
        weights[is_training],
        loss.posts[is_training].tolist(),
    )
    network, fitted = KerasNetwork(model), replace(fitted, tables={})  # The model has copies.

    def dataset(part: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        inputs = network.arrange(fitted.featurizer.transform(loss.posts[part].tolist()))
        return inputs, loss.targets[part], weights[part]

    def report(epoch: int, logs: Mapping[str, float]) -> None:
        figures = ", ".join(f"{name} {value:.4f}" for name, value in logs.items())
        note(f"Epoch {epoch + 1}/{config.epochs}: {figures}")

    history: History = {}
    kept_epoch = 0
    if not recipe.solve:
        from keras.callbacks import LambdaCallback

        progress = [LambdaCallback(on_epoch_end=report)] if options.verbose else []
        history, kept_epoch = train(
            model,
            *dataset(is_training),
            validation_data=dataset(~is_training) if held_out.any() else None,
            validation_batch_size=max(config.batch_size, min(8 * config.batch_size, 256)),
            batch_size=config.batch_size,
            epochs=config.epochs,
            patience=options.patience if held_out.any() else None,
            callbacks=[*config.training_callbacks(), *(options.callbacks or []), *progress],
        )
    scorer = Scorer(
        recipe=recipe,
        config=fitted.config,
        featurizer=fitted.featurizer,
        network=network,
        classes=data.classes,
        benign=data.benign,
        seen=[SeenPosts.of(data.posts, int(options.seed))],
    )
    # Scored as in `predict`: long posts in windows, not truncated.
    probabilities = scorer.probabilities(data.posts[held_out])
    scorer.provenance = training_record(data, options, started) | {
        "training_rows": len(training),
        "validation_rows": int(held_out.sum()),
        "epochs_run": len(history.get("loss", ())),
        "kept_epoch": kept_epoch,
        "resources": dict(fitted.resources),
        "settings": without_folders(config),
    }
    validate(scorer, options.threshold, data[held_out], probabilities)
    return scorer, history


@float32_layers()
def assemble(
    recipe: Recipe,
    config: Config,
    texts: Sequence[str],
    seed: int,
    targets: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    target_texts: Sequence[str] | None = None,
) -> tuple[Fitted, "keras.Model"]:
    """Fit the featurizer on the training `texts`, and build a network of the matching sizes.

    The seed also fixes the shuffling and dropout of the `fit` that follows. A recipe that has a
    solver needs no `fit`: given each post's class in `targets`, it comes back trained. With
    `multi_label`, `targets` has a column for each label, NaN where it is missing, and `weights`
    may have the same shape. `target_texts` are the targets' posts if those are not `texts`, as when
    a soft label is a row for each class.
    """
    if config.multi_label and not recipe.supports_multi_label:
        raise HatezooError(
            f"{recipe.name} takes one label a post. For several, train tfidf or a network."
        )
    fitted = recipe.featurizer.fit(with_language(config, texts), texts, seed)
    if recipe.solve and targets is not None:
        weights = np.ones(len(targets)) if weights is None else weights
        fitted = recipe.solve(fitted, target_texts or texts, targets, weights, seed)

    import keras

    keras.utils.set_random_seed(seed)
    return fitted, recipe.build_model(fitted.config, **fitted.tables)


def training_record(data: EncodedPosts, options: Options, started: float) -> dict[str, Any]:
    """The provenance of a training run. A caller with epochs or validation rows overrides those."""
    names = ("class_weight", "validation_fraction", "patience", "threshold", "seed")
    asked = {name: np.asarray(getattr(options, name)).item() for name in names}
    if isinstance(given := options.class_weight, Mapping):  # JSON's keys would all be strings.
        asked["class_weight"] = [float(given.get(label, 1)) for label in data.classes]
    return {
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
        "training_rows": len(data),
        "validation_rows": 0,
        "class_counts": data.counts.tolist(),
        "epochs_run": 0,
        "kept_epoch": 0,
        "resources": {},
        "settings": {},
        "options": asked,
        "versions": library_versions(),
    }


def library_versions() -> dict[str, str]:
    """The versions of the libraries that a model was trained with, for its provenance."""
    used = (name for name in ("numpy", "keras", "tensorflow") if sys.modules.get(name))
    versions = {name: sys.modules[name].__version__ for name in used}
    return {"hatezoo": __version__, "python": platform.python_version(), **versions}


# Validation


def _validation_rows(data: EncodedPosts, options: Options) -> np.ndarray:
    fraction = options.validation_fraction
    held_out = hold_out(data.posts.tolist(), data.strata, fraction, int(options.seed))
    held_out &= data[~held_out].is_learnable
    if fraction and not held_out.any():
        warn("Too few posts for a validation set, so no early stopping or tuned threshold.")
    return held_out


def hold_out(posts: Sequence[str], targets: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """A mask of the validation rows: about `fraction` of each class, or none if too few.

    A post and its near-duplicates, such as retweets, stay on the same side. Every class keeps a row
    for training.
    """
    groups = group_repeats(posts)
    held_out = stratified_holdout(targets, groups, fraction, seed)
    is_usable = (
        len(np.unique(groups[held_out])) >= MIN_ROWS and np.isin(targets, targets[~held_out]).all()
    )
    return held_out if is_usable else np.zeros_like(held_out)


def validate(
    scorer: Scorer, threshold: Threshold, rows: EncodedPosts, probabilities: np.ndarray
) -> None:
    """Set a new model's thresholds and metrics, from its `probabilities` for held-out `rows`."""
    truth, weights = rows.targets, rows.sample_weights
    chosen = None
    if scorer.multi_label:
        scorer.label_thresholds = [
            choose_threshold(column[known] == 1, scores[known], weights[known])
            for column, scores, known in zip(
                truth.T, probabilities.T, ~np.isnan(truth.T), strict=True
            )
        ]
    elif len(scorer.classes) == 2 and scorer.benign is not None:
        chosen = choose_threshold(truth != scorer.benign, scorer.harm(probabilities), weights)
    scorer.provenance["auto_threshold"] = chosen
    scorer.set_threshold(threshold)
    if len(rows):
        measure = label_metrics if scorer.multi_label else classification_metrics
        metrics = measure(truth, probabilities, scorer.classes, scorer.decide(probabilities))
        scorer.scores = metrics.to_dict()


def choose_threshold(
    is_harmful: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The threshold on `probabilities` of harm with the best macro F1, smoothed.

    The exact F1 is a step function, and on few rows its peak is mostly noise. So each row counts as
    partly flagged, by a sigmoid of its log-odds' distance from the threshold. The fewer the rows,
    the larger the smoothing bandwidth.
    """
    harmful, harmless = int(is_harmful.sum()), int((~is_harmful).sum())
    clipped = np.clip(probabilities, _EPSILON, 1 - _EPSILON)
    log_odds = np.log(clipped / (1 - clipped))
    if min(harmful, harmless) < _MIN_PER_CLASS or np.ptp(log_odds) == 0:
        return DEFAULT_THRESHOLD
    bandwidth = 0.25 * log_odds.std() * min(harmful, harmless) ** -0.2
    weights = np.ones(len(log_odds)) if weights is None else weights
    positives, negatives = weights * is_harmful, weights * ~is_harmful

    def macro_f1(cutoff: float) -> float:
        flagged = _sigmoid((log_odds - cutoff) / bandwidth)
        sides = (flagged, positives), (1 - flagged, negatives)
        return sum(chosen @ own / (chosen @ weights + own.sum()) for chosen, own in sides)

    return float(
        _sigmoid(max(np.linspace(log_odds.min(), log_odds.max(), _CANDIDATES), key=macro_f1))
    )


def _sigmoid(x: np.ndarray | float) -> np.ndarray:
    return (1 + np.tanh(x / 2)) / 2
