"""The model registry: built-in models, registered ones, and plugins from installed packages."""

import re
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from hatezoo.adapted.recipe import RECIPE as ADAPTED
from hatezoo.baselines.classical.recipe import RECIPES as CLASSICAL
from hatezoo.baselines.networks.recipe import RECIPES as NETWORKS
from hatezoo.baselines.transformers.recipe import RECIPES as TRANSFORMERS
from hatezoo.bicaps.recipe import RECIPE as BICAPS
from hatezoo.bicaps.tuned.recipe import RECIPE as TUNED
from hatezoo.deephate.recipe import RECIPE as DEEPHATE
from hatezoo.errors import HatezooError, unknown_choice, warn
from hatezoo.kapil.recipe import RECIPES as KAPIL
from hatezoo.recipe import Config, Featurizer, Recipe

RECIPES: dict[str, Recipe] = {
    recipe.name: recipe
    for recipe in [
        BICAPS,
        TUNED,
        DEEPHATE,
        *KAPIL,
        *CLASSICAL,
        *NETWORKS,
        *TRANSFORMERS,
        ADAPTED,
    ]
}

PRESETS = {"default": Path(__file__).parent / "presets" / "default.hatezoo"}
"""The trained models that come with the package."""

ENTRY_POINT_GROUP = "hatezoo.models"
"""A package lists its models here, each as `name = module:recipe`."""

BUILT_IN = dict(RECIPES)


def register(recipe: Recipe) -> Recipe:
    """Add a model of your own to this process, under `recipe.name`, and return the recipe.

    It replaces one that was registered under that name before, but never one of the zoo's. To make
    a model known to every process and to the command line, use the entry point `hatezoo.models`.
    """
    if not isinstance(recipe, Recipe):
        raise HatezooError(f"Expected a hatezoo.recipe.Recipe, not a {type(recipe).__name__}.")
    name, featurizer = recipe.name, recipe.featurizer
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", str(name)):
        raise HatezooError(f"A model's name has lower-case letters, digits and -_. only: {name!r}.")
    if name in PRESETS or BUILT_IN.get(name, recipe) != recipe:
        raise HatezooError(f"The name {name} belongs to one of hatezoo's models. Choose another.")
    is_featurizer = isinstance(featurizer, type) and issubclass(featurizer, Featurizer)
    if not (is_featurizer and isinstance(recipe.config, Config)):
        raise HatezooError(f"{name} needs an instance of Config and a subclass of Featurizer.")
    RECIPES[name] = recipe
    return recipe


def get_recipe(name: str, variant: object = None) -> Recipe:
    """The recipe with this name, in any case. BiCapsHate's `tuned` variant has its own.

    The name may come from a saved file, so it is only ever looked up: it selects among the entry
    points of installed packages, and is never imported.
    """
    key = str(name).strip().lower()
    if key in PRESETS:
        raise HatezooError(
            f"{key} is a preset, which is already trained: score with it. "
            f"For its kind of network, name the model {TUNED.name}."
        )
    if key not in RECIPES:
        installed = {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
        if key not in installed:
            raise unknown_choice("model", name, {**_listed(), **installed})
        _load(installed[key])
    return TUNED if RECIPES[key] is BICAPS and variant == "tuned" else RECIPES[key]


def all_recipes() -> dict[str, Recipe]:
    """Every model that can be trained. An installed one that does not load gets a warning."""
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        if entry.name not in RECIPES or entry.name in BUILT_IN:
            try:
                _load(entry)
            except HatezooError as error:
                warn(str(error))
    return _listed()


def _listed() -> dict[str, Recipe]:
    return {name: recipe for name, recipe in RECIPES.items() if recipe.listed}


def _load(entry: EntryPoint) -> None:
    try:
        recipe = entry.load()
        if isinstance(recipe, Recipe) and recipe.name != entry.name:
            raise HatezooError(
                f"Its recipe is named {recipe.name}; give its entry point that name."
            )
        register(recipe)
    except (Exception, SystemExit) as error:  # Another package's code can fail in any way.
        problem = f"{type(error).__name__}: {error}".splitlines()[0]
        raise HatezooError(
            f"The installed model {entry.name} ({entry.value}) does not load. {problem}"
        ) from error
