"""Training a recipe on a user's posts: class weights, early stopping and a threshold."""

import platform
import sys
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import numpy as np

from hatezoo.console import note
from hatezoo.data.posts import EncodedPosts
from hatezoo.data.seen import SeenPosts
from hatezoo.errors import HatezooError, warn
from hatezoo.preprocessing.language import with_language
from hatezoo.recipe import Config, Fitted, Recipe
from hatezoo.scoring.runtimes import KerasNetwork, float32_layers
from hatezoo.scoring.scorer import Scorer
from hatezoo.storage.saved import without_folders
from hatezoo.trainer import History, train
from hatezoo.training.options import Options
from hatezoo.training.validation import hold_out, validate
from hatezoo.version import __version__

if TYPE_CHECKING:
    import keras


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
    network = KerasNetwork(model)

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
        inputs, targets, sample_weight = dataset(is_training)
        history, kept_epoch = train(
            model,
            inputs,
            targets,
            sample_weight=sample_weight,
            validation_data=dataset(~is_training) if held_out.any() else None,
            validation_batch_size=max(config.batch_size, 256),
            batch_size=config.batch_size,
            epochs=config.epochs,
            patience=options.patience if held_out.any() else None,
            callbacks=[*(options.callbacks or []), *progress],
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


def _validation_rows(data: EncodedPosts, options: Options) -> np.ndarray:
    fraction = options.validation_fraction
    held_out = hold_out(data.posts.tolist(), data.strata, fraction, int(options.seed))
    held_out &= data[~held_out].is_learnable
    if fraction and not held_out.any():
        warn("Too few posts to hold any out: no early stopping, tuned threshold or scores.")
    return held_out


def library_versions() -> dict[str, str]:
    """The versions of the libraries that a model was trained with, for its provenance."""
    used = (name for name in ("numpy", "keras", "tensorflow") if sys.modules.get(name))
    versions = {name: sys.modules[name].__version__ for name in used}
    return {"hatezoo": __version__, "python": platform.python_version(), **versions}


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
