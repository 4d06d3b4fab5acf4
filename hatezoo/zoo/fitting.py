"""Training a recipe on a user's posts: class weights, early stopping and a threshold."""

import math
import platform
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from hatezoo.console import note
from hatezoo.errors import HatezooError, HatezooWarning, unknown_choice
from hatezoo.recipe import Config, Recipe
from hatezoo.version import __version__
from hatezoo.zoo.inputs import as_posts, encode_labels, find_benign
from hatezoo.zoo.runtimes import KerasNetwork
from hatezoo.zoo.saved import without_folders
from hatezoo.zoo.scorer import Scorer
from hatezoo.zoo.training import assemble
from hatezoo.zoo.validation import choose_threshold, hold_out

History = dict[str, list[float]]
ClassWeight = Literal["balanced"] | Mapping[Any, float] | None
Threshold = Literal["auto"] | float | None


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to train, whatever the model. `HateClassifier` documents each field."""

    class_weight: ClassWeight
    validation_fraction: float
    patience: int | None
    threshold: Threshold
    benign_label: Any
    seed: int
    callbacks: Sequence[Any] | None
    verbose: bool

    def __post_init__(self) -> None:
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
                "a number from 0 up to 1",
            ),
            "patience": (
                self.patience is None or _within(self.patience, Integral, 1, math.inf),
                "a whole number above 0, or None",
            ),
            "threshold": (
                self.threshold in ("auto", None) or _within(self.threshold, Real, 0, 1),
                "'auto', None, or a number from 0 up to 1",
            ),
            "seed": (_within(self.seed, Integral, 0, 2**32), "a whole number from 0 up to 2**32"),
            "callbacks": (isinstance(self.callbacks, list | tuple | None), "a list, or None"),
        }
        for name, (is_valid, wanted) in rules.items():
            if not is_valid:
                raise HatezooError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")


def fit_scorer(
    recipe: Recipe, config: Config, options: Options, texts: Any, labels: Any
) -> tuple[Scorer, History]:
    """Train a model, and return it with Keras's record of each epoch."""
    started = time.perf_counter()
    posts = np.array(as_posts(texts), dtype=object)
    classes, targets = encode_labels(labels, len(posts))
    benign = _benign_index(options.benign_label, classes, targets)
    class_weights = _class_weights(options.class_weight, classes, targets)
    seed = int(options.seed)
    held = hold_out(posts.tolist(), targets, options.validation_fraction, seed)
    if options.validation_fraction and not held.any():
        message = "Too few posts to hold any out: no early stopping, tuned threshold or scores."
        warnings.warn(message, HatezooWarning, stacklevel=3)

    config = config.updated({"num_classes": len(classes)})
    seen = targets[~held]
    fitted, model = assemble(recipe, config, posts[~held].tolist(), seed, seen, class_weights[seen])
    network = KerasNetwork(model)

    def dataset(rows: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray]:
        inputs = network.arrange(fitted.featurizer.transform(posts[rows].tolist()))
        return inputs, targets[rows], class_weights[targets[rows]]

    history: History = {}
    kept_epoch = 0
    if not recipe.solve:
        validation = dataset(held) if held.any() else None
        history, kept_epoch = _run_epochs(model, config, options, dataset(~held), validation)
    scorer = Scorer(
        recipe=recipe,
        config=fitted.config,
        featurizer=fitted.featurizer,
        network=network,
        classes=classes,
        benign=benign,
        threshold=float(options.threshold) if isinstance(options.threshold, Real) else None,
    )
    _validate(scorer, options, posts[held].tolist(), targets[held])
    scorer.provenance = {
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
        "training_rows": int((~held).sum()),
        "validation_rows": int(held.sum()),
        "class_counts": np.bincount(targets).tolist(),
        "epochs_run": len(history.get("loss", ())),
        "kept_epoch": kept_epoch,
        "resources": dict(fitted.resources),
        "settings": without_folders(config),
        "options": _recorded(options, class_weights),
        "versions": library_versions(),
    }
    return scorer, history


def _run_epochs(
    model: Any, config: Config, options: Options, training: Any, validation: Any
) -> tuple[History, int]:
    """Fit, and return the history and the epoch whose weights the model holds, from 1."""
    from keras.callbacks import EarlyStopping, LambdaCallback, SwapEMAWeights, TerminateOnNaN

    def report(epoch: int, logs: Mapping[str, float]) -> None:
        figures = ", ".join(f"{name} {value:.4f}" for name, value in logs.items())
        note(f"Epoch {epoch + 1}/{config.epochs}: {figures}")

    callbacks = [*(options.callbacks or []), TerminateOnNaN()]
    if model.optimizer.use_ema:  # The average is what gets validated, and kept.
        callbacks.insert(0, SwapEMAWeights(swap_on_epoch=True))
    if options.verbose:
        callbacks.append(LambdaCallback(on_epoch_end=report))
    stopping = None
    if validation is not None and options.patience is not None:
        stopping = EarlyStopping(patience=options.patience, restore_best_weights=True)
        callbacks.append(stopping)
    inputs, targets, weights = training
    history = model.fit(
        inputs,
        targets,
        sample_weight=weights,
        validation_data=validation,
        validation_batch_size=max(config.batch_size, 256),
        batch_size=config.batch_size,
        epochs=config.epochs,
        callbacks=callbacks,
        verbose=0,
    ).history
    if not all(np.isfinite(values).all() for values in model.get_weights()):
        raise HatezooError("Training diverged: the weights overflowed. Lower learning_rate.")
    return history, stopping.best_epoch + 1 if stopping else len(history["loss"])


def _validate(scorer: Scorer, options: Options, posts: list[str], targets: np.ndarray) -> None:
    """Give the scorer its threshold and scores, from whole posts as it will see them in use."""
    from hatezoo.evaluation.metrics import classification_metrics

    probabilities = scorer.probabilities(posts)
    if options.threshold == "auto" and len(scorer.classes) == 2:
        harmful = 1 - scorer.benign
        scorer.threshold = choose_threshold(targets == harmful, probabilities[:, harmful])
    if posts:
        decisions = scorer.decide(probabilities)
        metrics = classification_metrics(targets, probabilities, scorer.classes, decisions)
        scorer.scores = metrics.to_dict()


def _benign_index(label: Any, classes: list[Any], targets: np.ndarray) -> int:
    if label is None:
        return find_benign(classes, targets)
    if label not in classes:
        raise unknown_choice("benign_label", label, map(repr, classes))
    return classes.index(label)


def _class_weights(asked: ClassWeight, classes: list[Any], targets: np.ndarray) -> np.ndarray:
    if asked == "balanced":
        return len(targets) / (len(classes) * np.bincount(targets))
    given = asked if isinstance(asked, Mapping) else {}
    for label in given:
        if label not in classes:
            raise unknown_choice("label in class_weight", label, map(repr, classes))
    return np.array([float(given.get(label, 1)) for label in classes])


def _recorded(options: Options, class_weights: np.ndarray) -> dict[str, Any]:
    """The options as JSON data. A dict of class weights becomes a list in the classes' order."""
    names = ("class_weight", "validation_fraction", "patience", "threshold", "seed")
    record = {name: np.asarray(getattr(options, name)).item() for name in names}
    if isinstance(options.class_weight, Mapping):
        record["class_weight"] = class_weights.tolist()
    return record


def library_versions() -> dict[str, str]:
    """What a model was trained with, for its record."""
    import keras
    import tensorflow as tf

    return {
        "hatezoo": __version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "keras": keras.__version__,
        "tensorflow": tf.__version__,
    }


def _within(value: Any, kind: type, low: float, high: float) -> bool:
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    return is_number and low <= value < high
