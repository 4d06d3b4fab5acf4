"""The models of a comparison: from names and estimators to named, seeded estimators."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from pathlib import Path
from types import ModuleType
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from hatezoo.classifier import HateClassifier
from hatezoo.data.labels import class_index, label_key
from hatezoo.deephate.recipe import DeepHateConfig, choose_sources
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.experiments.fingerprint import fingerprint, library_digest
from hatezoo.experiments.resources import LEXICONS, Resources, find_resources
from hatezoo.experiments.runner import versions
from hatezoo.files import user_path
from hatezoo.preprocessing.language import ENGLISH
from hatezoo.recipe import Recipe
from hatezoo.registry import BUILT_IN, PRESETS, get_recipe, register
from hatezoo.scoring.scorer import Scorer
from hatezoo.storage.saved import load_scorer

BASELINE = "tfidf"
COLUMN = "column:"
_ADAPTED = "from:"
_FOR_EPOCHS = "epochs batch_size optimizer learning_rate patience callbacks"
_FOR_VECTORS, _FOR_LSTM = "vectors embedding_dim train_embeddings", "lstm_units lstm_layers"
_IGNORED_WHEN = {
    ("use_words", False): f"{_FOR_VECTORS} {_FOR_LSTM} word_filters vocab_size",
    ("use_characters", False): "char_filters max_characters char_vocab_size char_embedding_dim",
    ("use_features", False): "hate_lexicon affect_lexicon tagger",
    ("use_bilstm", False): _FOR_LSTM,
    ("use_capsules", False): "num_capsules capsule_dim routings",
    ("use_sentiment", False): "sentiment_rule sentiment_epochs",
    ("use_topics", False): "num_topics",
    ("word_network", "cnn"): _FOR_LSTM,
    ("word_network", "lstm"): "word_filters",
    ("word_network", "bilstm"): "word_filters",
    ("network", "cnn"): "recurrent_units",
    ("network", "lstm"): "filters",
    ("learner", "logistic"): "trees",
    ("learner", "naive-bayes"): "trees",
    ("learner", "tree"): "trees regularisation",
    ("learner", "forest"): "regularisation",
}
"""The settings that a built-in model has but does not read, when another has this value."""


class FrozenModel(BaseEstimator):
    """A preset or a saved model, tested as it is. `fit` only matches its classes to the labels."""

    def __init__(self, path: str, benign_label: Any = None) -> None:
        self.path, self.benign_label = path, benign_label

    def fit(self, X: object, y: Iterable[Any]) -> Self:
        self.scorer_ = load_scorer(PRESETS.get(self.path, self.path))
        self.classes_ = np.unique([*y])
        own, asked = ([*map(label_key, one)] for one in (self.scorer_.classes, self.classes_))
        name, benign = Path(self.path).name, self.scorer_.benign
        has_same_classes = sorted(own) == sorted(asked) and not self.scorer_.multi_label
        if benign is not None and self.benign_label is not None:  # 1 may be harmless in only one.
            has_same_classes &= class_index(self.benign_label, self.scorer_.classes) == benign
        self.columns_ = [own.index(key) for key in asked] if has_same_classes else None
        if has_same_classes:
            return self
        if len(asked) != 2:
            raise HatezooError(
                f"{name} has other classes than these posts. Add --binary, to compare harmful "
                "against benign."
            )
        if self.benign_label is None:
            raise HatezooError(
                f"{name} has other classes than these posts, so it needs to know which of theirs "
                "is harmless. Name it with --benign-label, or benign_label in Python."
            )
        self.scorer_.require_benign(f"Testing {name} on other classes")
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
class RecipeFile:
    """A Python file with a `RECIPE`. Workers run the `source` that was read at the start."""

    path: Path
    source: bytes

    def register(self) -> Recipe:
        """Run it as the module of its name, which can import the modules beside it."""
        name, folder = self.path.stem, str(self.path.parent)
        if "." in name or library_digest(name):
            raise HatezooError(f"{self.path.name} cannot be the module {name}. Rename the file.")
        if folder not in sys.path:
            sys.path.append(folder)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(self.path)
        try:
            exec(compile(self.source, self.path, "exec"), vars(module))
        except (Exception, SystemExit) as error:  # The user's code can fail in any way.
            problem = f"{type(error).__name__}: {error}".splitlines()[0]
            raise HatezooError(f"{self.path.name} does not load. {problem}") from error
        if not isinstance(recipe := getattr(module, "RECIPE", None), Recipe):
            raise HatezooError(f"{self.path.name} has no RECIPE. Add RECIPE = Recipe(...).")
        is_here = recipe.model_module == "__main__"
        recipe = register(replace(recipe, model_module=name) if is_here else recipe)
        try:
            recipe.build_model  # noqa: B018  A wrong module fails before any training.
        except (ImportError, AttributeError) as error:
            raise HatezooError(f"{self.path.name} has a wrong model_module: {error}.") from error
        return recipe


@dataclass(frozen=True)
class Candidate:
    """An untrained estimator over raw text, under the name that the tables give it."""

    name: str
    estimator: Any
    """None for a `column`."""
    setup: str = "defaults"
    """The settings that it was given and uses, in words and without folders."""
    column: str | None = None
    """The column that holds its predictions, if they were made elsewhere."""
    file: RecipeFile | None = None

    @property
    def is_trained(self) -> bool:
        """Whether it learns from the training posts."""
        return not isinstance(self.estimator, FrozenModel | None)

    @property
    def seeds(self) -> dict[str, int]:
        """Its parameters that are random seeds."""
        return {
            name: value or 0
            for name, value in self.params.items()
            if name.split("__")[-1] in ("seed", "random_state") and isinstance(value, int | None)
        }

    @property
    def ignored(self) -> set[str]:
        """The settings that it has, but that change nothing."""
        if not self.recipe:
            return {"validation_fraction", "patience", "callbacks"}
        if self.recipe.name not in BUILT_IN:
            return set()
        config = self.recipe.config.updated(self.recipe.known(self.params))
        found = [_FOR_EPOCHS] if self.recipe.solve else []
        for (name, value), settings in _IGNORED_WHEN.items():
            if getattr(config, name, None) == value:
                found.append(settings)
        return set(" ".join(found).split())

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

    def saved_model(self) -> Scorer | None:
        """The model that `pretrained` names."""
        is_saved = isinstance(self.pretrained, str | Path)
        return load_scorer(PRESETS.get(self.pretrained, self.pretrained)) if is_saved else None

    def seeded(self, seed: int, benign: Any) -> Any:
        """An untrained copy that knows the harmless class, with `seed` added to its seeds."""
        changes: dict[str, Any] = {name: value + seed for name, value in self.seeds.items()}
        for name, value in self.params.items():
            if name.split("__")[-1] == "benign_label" and value is None:
                changes[name] = benign
        estimator = clone(self.estimator, safe=False)
        return estimator.set_params(**changes) if changes else estimator

    def identity(self, language: str = ENGLISH) -> dict[str, Any]:
        """Hashes of everything that affects its scores. Raises on a wrong setting or file.

        `language` is the corpus's, which decides the vectors and lexicons that it uses.
        """
        # hatezoo's own code runs every model, and these libraries do its arithmetic.
        code = [HateClassifier, versions()]
        if not self.recipe:
            return {"estimator": fingerprint([self.estimator, PRESETS.get(self.pretrained), code])}
        code += [self.recipe, type(self.estimator)]
        used = [(name, self.params[name]) for name in sorted(self.params.keys() - self.ignored)]
        found = {"estimator": fingerprint([used, code])}
        config = self.recipe.config.updated(self.recipe.known(self.params))
        if config.language == "auto":
            config = config.updated({"language": language})
        if isinstance(config, DeepHateConfig):
            sources = choose_sources(config.vectors, config.language)
            found |= {name: one.fingerprint for name, one in sources.items()}
        elif self.params.get("vectors") and getattr(config, "use_words", True):
            found |= find_resources(config, strict=False).digests
        found["checkpoint"] = Resources(strict=True).identify(config)[0].get("checkpoint", "")
        return found


def candidates(models: Any, settings: Mapping[str, Any]) -> list[Candidate]:
    """The `models`, and a TF-IDF baseline for each kind of class weights that they use."""
    unused, found = set(settings), dict[str, Candidate]()

    def add(name: str, model: Any, **fixed: Any) -> None:
        one, given = _candidate(name, model), {}
        if isinstance(model, str | Path) and one.is_trained:
            own, known = f"{one.name.replace('-', '_')}.", _setting_names(one.estimator)
            for key in sorted(settings, key=lambda key: "." in key):  # A model's own setting wins.
                if (field := key.replace("-", "_").removeprefix(own)) in known:
                    is_no_lexicon = field in LEXICONS and settings[key] is None
                    given[field] = "none" if is_no_lexicon else settings[key]
                    unused.discard(key)
            one.estimator.set_params(**(given | fixed))
            used = (field for field in given if field not in one.ignored)
            setup = " ".join(f"{field}={Path(str(given[field])).name}" for field in used)
            one = replace(one, setup=setup or "defaults")
        numbered = (one.name, *(f"{one.name} {number}" for number in range(2, len(found) + 2)))
        name = next(name for name in numbered if name not in found)
        found[name] = replace(one, name=name)

    is_single = isinstance(models, str) or not isinstance(models, Iterable)
    for one in [models] if is_single else models:
        add(*((str(one), models[one]) if isinstance(models, Mapping) else (_name(one), one)))
    _check_files([one for one in found.values() if one.file])
    trained = [one for one in found.values() if one.is_trained]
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


def _candidate(name: str, model: Any) -> Candidate:
    if not isinstance(model, str | Path):
        if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
            raise HatezooError(f"{name} is not a model's name, or an object with fit and predict.")
        return Candidate(name, model, "as given")
    word = str(model)
    if word.startswith(COLUMN):
        return Candidate(name, None, "made elsewhere", column=word.removeprefix(COLUMN))
    if word.endswith(".py"):
        if not (path := user_path(word).resolve()).is_file():
            raise HatezooError(f"{word} is not a file. Name a Python file that has a RECIPE.")
        file = RecipeFile(path, path.read_bytes())
        own = file.register().name
        return Candidate(own if name == _name(word) else name, HateClassifier(own), file=file)
    start = word.removeprefix(_ADAPTED)
    is_path = "/" in word or word.endswith(".hatezoo") or Path(word).is_file()
    if word != start:
        return Candidate(name, HateClassifier(pretrained=start))
    if word in PRESETS or is_path:
        return Candidate(name, FrozenModel(word))
    return Candidate(name, HateClassifier(get_recipe(word).name))


def _check_files(loaded: Sequence[Candidate]) -> None:
    """One process has one module and one model of each name."""
    files = {one.file.path: one.estimator.model for one in loaded if one.file}
    if min(len({path.stem for path in files}), len(set(files.values()))) < len(files):
        raise HatezooError("Two recipe files, or their recipes, have the same name. Rename one.")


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
    if isinstance(model, str) and model.startswith(COLUMN):
        return model
    if isinstance(model, str | Path):
        start = str(model).removeprefix(_ADAPTED)
        return _ADAPTED * (start != str(model)) + Path(start).name
    return type(model.steps[-1][1] if hasattr(model, "steps") else model).__name__
