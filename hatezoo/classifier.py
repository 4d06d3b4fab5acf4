"""`HateClassifier`, the scikit-learn estimator for every model of the zoo, and `load`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from inspect import signature
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn import exceptions
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from hatezoo.adapted.recipe import RECIPE as ADAPTED
from hatezoo.bicaps.tuned.recipe import RECIPE as TUNED
from hatezoo.data.labels import class_index, find_harmless, read_label_table, sounds_harmless
from hatezoo.data.posts import ClassWeight, encode_posts, label_array
from hatezoo.errors import (
    HatezooError,
    explain_missing_library,
    unknown_choice,
    warn,
)
from hatezoo.files import PathLike
from hatezoo.registry import PRESETS, get_recipe
from hatezoo.scoring.explaining import explain
from hatezoo.scoring.explanation import Explanation, Method
from hatezoo.scoring.scorer import Scorer, Threshold
from hatezoo.storage.archive import damaged
from hatezoo.storage.export import Format, export
from hatezoo.storage.saved import Runtime, load_scorer, save_scorer
from hatezoo.training.calibration import Calibration, calibrate
from hatezoo.training.evaluation import has_model_classes
from hatezoo.training.fitting import History, Options, fit_scorer, training_set

if TYPE_CHECKING:
    import keras

_OPTIONS = tuple(item.name for item in fields(Options))
_WITHOUT_BENIGN = (
    " Without it the model has no threshold: it gives the likeliest class, even to a blank post, "
    "and averages a long post's windows."
)
_FROM_SCRATCH = (
    "fit trains a loaded model from scratch, and forgets what it knew. To build on the preset or a "
    f"saved {TUNED.name} model, use HateClassifier(pretrained='default') or pretrained=PATH."
)


class NotFittedError(HatezooError, exceptions.NotFittedError):
    """The classifier was used before `fit`."""


class HateClassifier(ClassifierMixin, BaseEstimator):
    """A model of the zoo, trained on raw text.

    Args:
        model: The name of a registered model.
        pretrained: `"default"`, or the path of a saved `bicaps-tuned` model, to start from it and
            not from scratch. That needs few posts and no TensorFlow. It has no epochs and is
            cross-validated, so `validation_fraction`, `patience`, `callbacks` and `verbose` do not
            apply, and it takes no `model` or `settings`.
        class_weight: `"balanced"` gives each class the same total weight in the loss. Or a dict
            from label to weight, or None.
        validation_fraction: The share of each class that is held out to stop training, choose the
            threshold and score the model. The model is not trained on those rows.
        patience: Stop after this many epochs without a lower validation loss, and keep the best
            epoch's weights. None runs every epoch.
        threshold: Flag a post when its probability of not being benign reaches this. None takes
            the likeliest class. `"auto"` is chosen on the validation rows for two classes, and
            is None for more. With several labels a post, it is chosen for each label.
        benign_label: The harmless class. None finds it from the names of the labels and of their
            Series. If they do not settle it, the model has none: it gives the likeliest class,
            with no threshold, and a warning says so.
        seed: The random seed for the validation split, initial weights, shuffling and dropout.
        callbacks: Keras callbacks, passed on to `fit`.
        verbose: Report each epoch on standard error.
        **settings: Any field of the model's config, such as `epochs` or `vectors`.

    Attributes:
        scorer_: The trained model, with its `config`, `threshold`, `scores` and `provenance`.
        history_: Keras's loss and metrics for each epoch. It is not saved.
    """

    scorer_: Scorer
    history_: History
    # The classes that a loaded model came with, until it is fitted again.
    _loaded: SimpleNamespace | None = None
    # Parameters that `load` or `calibrate` set for this fit alone, with their values for the next.
    _next_fit: Mapping[str, Any] = {}

    def __init__(
        self,
        model: str = "bicaps",
        *,
        pretrained: PathLike | None = None,
        class_weight: ClassWeight = "balanced",
        validation_fraction: float = 0.1,
        patience: int | None = 3,
        threshold: Threshold = "auto",
        benign_label: Any = None,
        seed: int = 0,
        callbacks: Sequence[Any] | None = None,
        verbose: bool = False,
        **settings: Any,
    ) -> None:
        self.model = model
        self.pretrained = pretrained
        self.class_weight = class_weight
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.threshold = threshold
        self.benign_label = benign_label
        self.seed = seed
        self.callbacks = callbacks
        self.verbose = verbose
        self.set_params(**settings)

    @explain_missing_library()
    def fit(self, X: Iterable[str], y: Any, sample_weight: Iterable[float] | None = None) -> Self:
        """Train on the posts `X`: from scratch, unless `pretrained` is set.

        Args:
            X: The posts.
            y: A class for each post, or a fraction from 0 to 1 as a soft label. Or several labels:
                a DataFrame, a dict of columns or a matrix, whose cells are from 0 to 1 or missing.
                Where each row holds fractions that sum to 1, the columns are classes.

            sample_weight: A weight for each post, which multiplies its class weight.
        """
        settings = self._explicit_params() | dict(self._next_fit)
        recipe = get_recipe(settings.pop("model"), settings.get("variant"))
        pretrained = settings.pop("pretrained", None)
        options = Options(**{name: settings.pop(name) for name in _OPTIONS})
        data = training_set(X, y, sample_weight, options, self._loaded)
        if problem := data.why_no_benign:
            warn(problem if data.multi_label else problem + _WITHOUT_BENIGN)
        if pretrained is not None:
            from hatezoo.training.adaptation import adapt

            _refuse_with_pretrained(recipe.name, settings)
            self.scorer_, self.history_ = adapt(pretrained, options, data), {}
        else:
            if self._loaded:
                warn(_FROM_SCRATCH)
            config = recipe.config.updated(recipe.practical).updated(settings)
            self.scorer_, self.history_ = fit_scorer(recipe, config, options, data)
        self.__dict__.update(self._next_fit, _next_fit={}, _loaded=None)
        return self

    def predict_proba(self, X: str | Iterable[str]) -> np.ndarray:
        """A row for each post, even a single one, and a column for each of `classes_`."""
        return self._scorer.probabilities(X)

    def predict(self, X: str | Iterable[str]) -> np.ndarray:
        """A label for each post, using the threshold. A multi-label model gives rows of 0 and 1."""
        decided = self._scorer.decide(self.predict_proba(X))
        return decided if self._scorer.multi_label else self.classes_[decided]

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """Accuracy. For a multi-label model, subset accuracy over each post's known labels."""
        if not self._scorer.multi_label:
            return super().score(X, y, sample_weight)
        predicted = self.predict(X)
        names, cells = read_label_table(y, len(predicted)) or ([], np.empty(0))
        if cells.shape != predicted.shape:
            raise HatezooError(f"Give a column of labels for each of {self._scorer.classes}.")
        is_named = set(names) == set(self._scorer.classes)
        order = [*map(names.index, self._scorer.classes)] if is_named else slice(None)
        truth = np.floor(cells[:, order] + 0.5)
        is_right, is_labelled = ~(truth == 1 - predicted).any(axis=1), ~np.isnan(truth).all(axis=1)
        weights = is_labelled * (1 if sample_weight is None else np.asarray(sample_weight))
        return float(np.average(is_right, weights=weights))

    def calibrate(
        self,
        X: Iterable[str],
        y: Any,
        *,
        max_false_alarms: float | None = None,
        min_recall: float | None = None,
        benign_label: Any = None,
    ) -> Calibration:
        """Set `threshold` for a target false-alarm rate or recall, and return the expected rates.

        The threshold belongs to this fit: the next `fit`, and a clone, start without it.

        Args:
            X: Posts like those that the model will see. Any that it was trained on are left out.
            y: Their labels: the model's classes, or your own, such as `ok` and `removed`.
            max_false_alarms: The share of harmless posts that may be flagged.
            min_recall: The share of harmful posts that must be flagged. Give this or the other.
            benign_label: If the labels are your own, the one that marks harmless posts.
        """
        data = encode_posts(X, y, benign_label, self._scorer)
        result = calibrate(self._scorer, data, max_false_alarms, min_recall)
        is_inferred = benign_label is None and not has_model_classes(self._scorer, data)
        if data.shares is not None or (is_inferred and not data.multi_label):
            warn(data.meaning)
        self._next_fit = {"threshold": self.threshold, **self._next_fit}
        # The scorer has it already.
        self.__dict__["threshold"] = "auto" if result.threshold is None else result.threshold
        return result

    def attributes(self, X: str | Iterable[str]) -> dict[str, np.ndarray]:
        """For each attribute, such as `threat`, a probability for each post."""
        if not self._scorer.attributes:
            raise HatezooError(
                "This model has no attributes. The preset has them, and so has a model that is "
                "trained from it."
            )
        return self._scorer.score(X).attributes

    @explain_missing_library()
    def explain(self, text: str, *, method: Method = "phrases", label: Any = None) -> Explanation:
        """Give each word of one post a weight: its effect on a class's or attribute's probability.

        Args:
            text: The post. The result's offsets refer to it as it is given.
            method: `"occlusion"` scores the post without each word in turn. `"phrases"` also scores
                each word alone and with its neighbours. `"gradient"` is DeepHate's saliency, and
                imports TensorFlow.
            label: One of `classes_`, or an attribute. None is the likeliest class that is not
                benign.
        """
        return explain(self._scorer, text, method=method, label=label)

    def save(self, path: PathLike) -> None:
        """Write one file that `hatezoo.load` reads."""
        save_scorer(self._scorer, path)

    @explain_missing_library()
    def export(self, format: Format, folder: PathLike) -> None:
        """Write the network as `keras`, `savedmodel` or `onnx`, with how to prepare its inputs."""
        export(self._scorer, format, folder)

    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted; or the label columns' names, in their order."""
        return label_array(self._scorer.classes)

    @property
    def keras_model_(self) -> "keras.Model":
        """The Keras model. Once accessed it does the scoring, so changes to it take effect."""
        network = self._scorer.network = self._scorer.as_keras()
        return network.model

    @property
    def _scorer(self) -> Scorer:
        if "scorer_" not in vars(self):
            raise NotFittedError("This HateClassifier is not trained. Call fit, or hatezoo.load.")
        return self.scorer_

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, and every field of the model's config."""
        return {**_default_settings(vars(self)), **self._explicit_params()}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. If `model` changes, settings that were not given take its defaults.

        On a trained classifier, `threshold` and `benign_label` take effect at once. The others
        describe training, so they wait for the next `fit`.
        """
        merged = vars(self) | params
        names = [*_default_settings(merged), "model", "pretrained", *_OPTIONS]
        for name in params:
            if name not in names:
                if merged.get("pretrained") is not None:
                    _refuse_with_pretrained(merged["model"], [name])
                raise unknown_choice("setting", name, names)
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def _set_benign_label(self, label: Any) -> None:
        scorer = self._scorer
        if label is None:
            # Numbers say nothing without their column's name, so then the trained class stays.
            has_name = not scorer.multi_label and any(map(sounds_harmless, scorer.classes))
            benign = find_harmless(scorer.classes) if has_name else None
        elif (benign := None if scorer.multi_label else class_index(label, scorer.classes)) is None:
            # No error, since it may be a label of the posts that the next `fit` is given.
            warn(f"The trained model has no class {label!r}. It applies from the next fit.")
        if benign is not None:
            scorer.set_benign(benign)

    def _explicit_params(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name == name.strip("_")}

    if not TYPE_CHECKING:  # Type checkers should still catch a mistyped attribute.

        def __setattr__(self, name: str, value: Any) -> None:
            """Apply a new `threshold` or `benign_label` to the trained model at once."""
            if name == "threshold" and "scorer_" in vars(self):
                self.scorer_.set_threshold(value)
            elif name == "benign_label" and "scorer_" in vars(self):
                self._set_benign_label(value)
            if name in self._next_fit:
                self._next_fit = {key: old for key, old in self._next_fit.items() if key != name}
            super().__setattr__(name, value)

        def __getattr__(self, name: str) -> Any:
            """A setting that was not given reads as the model's default."""
            if name == name.strip("_") and "model" in vars(self):
                defaults = _default_settings(vars(self))
                if name in defaults:
                    return defaults[name]
            return object.__getattribute__(self, name)

    def __sklearn_clone__(self) -> Self:
        """Copy only explicit parameters, so that a search over `model` uses each one's defaults."""
        params = self._explicit_params() | dict(self._next_fit)
        # Shared, not copied: a callback that has run holds on to its whole model.
        copy = type(self)(params.pop("model"), callbacks=params.pop("callbacks"))
        copy.__dict__.update({name: clone(value, safe=False) for name, value in params.items()})
        if self._loaded:  # A search or cross-validation trains from scratch too.
            copy._loaded = self._loaded
        return copy

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "scorer_" in state:
            state["callbacks"] = None  # They reference the Keras model, and training is over.
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        params = self._explicit_params()
        model = params.pop("model")
        shown = [repr(model)] if params.get("pretrained") is None else []
        declared = signature(HateClassifier).parameters
        for name, value in params.items():
            if name not in declared or repr(value) != repr(declared[name].default):
                shown.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"


@explain_missing_library()
def load(path: PathLike | None = None, runtime: Runtime = "onnx") -> HateClassifier:
    """Read a saved model, or a preset by its name. With neither, the preset `default`.

    It scores through ONNX Runtime, without TensorFlow, or through Keras.
    """
    path = PRESETS["default"] if path is None else path
    scorer = load_scorer(path, runtime)
    try:
        params = training_params(scorer)
        own = {"benign_label": scorer.benign_label}
        if "calibration" in scorer.provenance and scorer.threshold is not None:
            own["threshold"] = scorer.threshold
        classifier = HateClassifier(**params | own)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, "its record of training is malformed") from error
    classifier.scorer_ = scorer
    classifier._loaded = SimpleNamespace(classes=scorer.classes, benign=scorer.benign)
    classifier._next_fit = {name: params[name] for name in own}
    return classifier


def training_params(scorer: Scorer) -> dict[str, Any]:
    """The constructor arguments that train a model like a saved one, from its provenance."""
    defaults = _default_settings({"model": scorer.recipe.name})
    settings = scorer.provenance.get("settings", scorer.config.to_dict())
    params = {name: value for name, value in settings.items() if value != defaults.get(name)}
    for name in ("num_classes", "multi_label", "num_attributes"):
        params.pop(name, None)
    if scorer.recipe is ADAPTED:
        params["pretrained"] = scorer.provenance["pretrained"]["name"]
    else:
        params["model"] = scorer.recipe.name
    params |= scorer.provenance.get("options", {})
    if isinstance(params.get("class_weight"), list):
        params["class_weight"] = dict(zip(scorer.classes, params["class_weight"], strict=True))
    if "calibration" in scorer.provenance:
        params["threshold"] = "auto"
    return params | {"benign_label": None}


def _default_settings(params: Mapping[str, Any]) -> dict[str, Any]:
    """The model's config fields with their defaults. With `pretrained` there are none to set."""
    recipe = get_recipe(params["model"], params.get("variant"))
    if params.get("pretrained") is not None:
        return {}
    return recipe.config.updated(recipe.practical).to_dict()


def _refuse_with_pretrained(model: str, settings: Iterable[str]) -> None:
    unused = [*settings, *([] if get_recipe(model).name in ("bicaps", TUNED.name) else ["model"])]
    if unused:
        raise HatezooError(
            f"{unused[0]} cannot be set with pretrained, which brings its own network and has no "
            "epochs. Leave it out, or train from scratch."
        )
