"""The models of a comparison: from names and estimators to named, seeded estimators."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from hatezoo.classifier import HateClassifier
from hatezoo.data.tables import label_key
from hatezoo.deephate.recipe import DeepHateConfig, choose_sources
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.experiments.resources import LEXICONS, Resources, find_resources, fingerprint
from hatezoo.recipe import Recipe
from hatezoo.registry import BUILT_IN, PRESETS, get_recipe
from hatezoo.storage.saved import load_scorer

BASELINE = "tfidf"
_ADAPTED = "from:"


class FrozenModel(BaseEstimator):
    """A preset or a saved model, tested as it is. `fit` only matches its classes to the labels."""

    def __init__(self, path: str, benign_label: Any = None) -> None:
        self.path, self.benign_label = path, benign_label

    def fit(self, X: object, y: Iterable[Any]) -> Self:
        self.scorer_ = load_scorer(PRESETS.get(self.path, self.path))
        self.classes_ = np.unique([*y])
        own, asked = ([*map(label_key, one)] for one in (self.scorer_.classes, self.classes_))
        has_same_classes = sorted(own) == sorted(asked) and not self.scorer_.multi_label
        self.columns_ = [own.index(key) for key in asked] if has_same_classes else None
        if len(asked) != 2 and not has_same_classes:
            raise HatezooError(
                f"{Path(self.path).name} has other classes than these posts. Add --binary, to "
                "compare harmful against benign."
            )
        return self

    def predict_proba(self, X: list[str]) -> np.ndarray:
        probabilities = self.scorer_.probabilities(X)
        if self.columns_:
            return probabilities[:, self.columns_]
        harm = self.scorer_.harm(probabilities)[:, None]
        return np.where(self.classes_ == self.benign_label, 1 - harm, harm)

    def predict(self, X: list[str]) -> np.ndarray:
        probabilities = self.scorer_.probabilities(X)
        if self.columns_:
            return self.classes_[np.argsort(self.columns_)[self.scorer_.decide(probabilities)]]
        benign, harmful = sorted(self.classes_, key=lambda label: label != self.benign_label)
        return np.where(self.scorer_.flagged(probabilities), harmful, benign)


@dataclass(frozen=True)
class Candidate:
    """An untrained estimator over raw text, under the name that the tables give it."""

    name: str
    estimator: Any
    setup: str
    """The settings that it was given, in words and without folders."""

    @property
    def params(self) -> dict[str, Any]:
        return self.estimator.get_params() if hasattr(self.estimator, "get_params") else {}

    @property
    def recipe(self) -> Recipe | None:
        """None, unless it is a registered model that trains from scratch."""
        if not isinstance(self.estimator, HateClassifier) or self.pretrained:
            return None
        return get_recipe(self.params["model"], self.params.get("variant"))

    @property
    def class_weight(self) -> Any:
        weights = (value for name, value in self.params.items() if name.endswith("class_weight"))
        return next(filter(None, weights), None)

    @property
    def pretrained(self) -> Any:
        """The preset or saved model that it starts from, if any."""
        if isinstance(self.estimator, FrozenModel):
            return self.estimator.path
        return self.params.get("pretrained") if isinstance(self.estimator, HateClassifier) else None

    def was_pretrained_on(self, corpus: str) -> bool:
        """Whether the model that it starts from was trained on a corpus of this name."""
        is_saved = isinstance(self.pretrained, str | Path)
        record = (
            load_scorer(PRESETS.get(self.pretrained, self.pretrained)).provenance
            if is_saved
            else {}
        )
        sources = [record.get("data", {}), *record.get("corpora", ())]
        return any(source.get("name") == corpus for source in sources)

    def seeded(self, seed: int, benign: Any) -> Any:
        """An untrained copy, with `seed` added to each of its seeds."""
        changes = {
            name: (value or 0) + seed
            for name, value in self.params.items()
            if name.split("__")[-1] in ("seed", "random_state") and isinstance(value, int | None)
        }
        if self.params.get("benign_label", "") is None:
            changes["benign_label"] = benign
        estimator = clone(self.estimator, safe=False)
        return estimator.set_params(**changes) if changes else estimator

    def identity(self) -> dict[str, Any]:
        """Hashes of everything that affects its scores. Raises on a wrong setting or file."""
        if not self.recipe:
            return {"estimator": fingerprint([self.estimator, PRESETS.get(self.pretrained)])}
        # A built-in model counts by its settings alone, so its results outlast a refactoring.
        is_built_in = self.recipe.name in BUILT_IN and type(self.estimator) is HateClassifier
        code = [] if is_built_in else [self.recipe, type(self.estimator)]
        found = {"estimator": fingerprint([sorted(self.params.items()), code])}
        config = self.recipe.config.updated(self.recipe.known(self.params))
        if isinstance(config, DeepHateConfig):
            found |= {name: one.fingerprint for name, one in choose_sources(config.vectors).items()}
        elif self.params.get("vectors") and getattr(config, "use_words", True):
            found |= find_resources(config, strict=False).digests
        found["checkpoint"] = Resources(strict=True).identify(config)[0].get("checkpoint", "")
        return found


def candidates(models: Any, settings: Mapping[str, Any]) -> list[Candidate]:
    """The `models`, and a TF-IDF baseline for each kind of class weights that they use."""
    unused, found = set(settings), dict[str, Candidate]()

    def add(name: str, model: Any, **fixed: Any) -> None:
        given, is_named = {}, isinstance(model, str | Path)
        if is_named:
            model, own = _estimator(str(model)), f"{name.replace('-', '_')}."
            known = _setting_names(model)
            for key in sorted(settings, key=lambda key: "." in key):  # A model's own setting wins.
                if (field := key.replace("-", "_").removeprefix(own)) in known:
                    is_no_lexicon = field in LEXICONS and settings[key] is None
                    given[field] = "none" if is_no_lexicon else settings[key]
                    unused.discard(key)
            model.set_params(**(given | fixed))
        elif isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise HatezooError(f"{name} is not a model's name, or an object with fit and predict.")
        numbered = (name, *(f"{name} {number}" for number in range(2, len(found) + 2)))
        name = next(one for one in numbered if one not in found)
        setup = " ".join(f"{field}={Path(str(value)).name}" for field, value in given.items())
        found[name] = Candidate(name, model, setup or ("defaults" if is_named else "as given"))

    is_single = isinstance(models, str) or not isinstance(models, Iterable)
    for one in [models] if is_single else models:
        add(*((str(one), models[one]) if isinstance(models, Mapping) else (_name(one), one)))
    trained = [one for one in found.values() if not isinstance(one.estimator, FrozenModel)]
    if not trained:
        add(BASELINE, BASELINE)
    for weights in (one.class_weight for one in trained):
        baselines = [one for one in found.values() if one.recipe and one.recipe.name == BASELINE]
        if all(one.class_weight != weights for one in baselines):
            suffix = (", weighted" if weights else ", unweighted") if baselines else ""
            is_known = isinstance(weights, Mapping | None)
            add(BASELINE + suffix, BASELINE, class_weight=weights if is_known else "balanced")
    for key in sorted(unused):
        known = (name for one in found.values() for name in _setting_names(one.estimator))
        raise unknown_choice("setting", key, dict.fromkeys(known))
    return list(found.values())


def _estimator(name: str) -> Any:
    start = name.removeprefix(_ADAPTED)
    is_path = "/" in name or name.endswith(".hatezoo") or Path(name).is_file()
    if name != start or name in PRESETS or is_path:
        load_scorer(PRESETS.get(start, start))  # A file that is no model fails before any training.
        return FrozenModel(name) if name == start else HateClassifier(pretrained=start)
    return HateClassifier(get_recipe(name).name)


def _setting_names(estimator: Any) -> list[str]:
    if not isinstance(estimator, HateClassifier):
        return []
    params = estimator.get_params()
    names = signature(HateClassifier).parameters if params.get("pretrained") else params
    return [name for name in names if name not in ("model", "pretrained", "settings")]


def _name(model: Any) -> str:
    """The name or file name that was given, or else the class of the estimator's last step."""
    if isinstance(model, HateClassifier):
        start = model.get_params().get("pretrained")
        model = f"{_ADAPTED}{start}" if isinstance(start, str | Path) else model.model
    if isinstance(model, str | Path):
        start = str(model).removeprefix(_ADAPTED)
        return _ADAPTED * (start != str(model)) + Path(start).name
    return type(model.steps[-1][1] if hasattr(model, "steps") else model).__name__
