"""Every model of the zoo, by name."""

from pathlib import Path

from hatezoo.baselines.bert.recipe import RECIPES as TRANSFORMERS
from hatezoo.baselines.classical.recipe import RECIPES as CLASSICAL
from hatezoo.baselines.compared.recipe import RECIPES as COMPARED
from hatezoo.baselines.recipe import RECIPES as BASELINES
from hatezoo.bicaps.recipe import RECIPE as BICAPS
from hatezoo.bicaps.tuned.recipe import RECIPE as TUNED
from hatezoo.deephate.recipe import RECIPE as DEEPHATE
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.kapil.recipe import RECIPES as KAPIL
from hatezoo.recipe import Recipe

RECIPES: dict[str, Recipe] = {
    recipe.name: recipe
    for recipe in [
        BICAPS,
        TUNED,
        DEEPHATE,
        *KAPIL,
        *BASELINES,
        *CLASSICAL,
        *COMPARED,
        *TRANSFORMERS,
    ]
}

ALIASES = {"bicapshate": "bicaps", "bicapshate-tuned": TUNED.name, "tuned": TUNED.name}

PRESETS = {"default": Path(__file__).parents[1] / "presets" / "default.hatezoo"}
"""The trained models that come with the package."""


def get_recipe(name: str, variant: object = None) -> Recipe:
    """The recipe with this name or alias, in any case. The variant `tuned` is one of its own."""
    key = str(name).strip().lower()
    recipe = RECIPES.get(ALIASES.get(key, key))
    if key in PRESETS:
        raise HatezooError(
            f"{key} is a preset, which is already trained: score with it. "
            f"For its kind of network, name the model {TUNED.name}."
        )
    if recipe is None:
        raise unknown_choice("model", name, RECIPES)
    return TUNED if recipe is BICAPS and variant == "tuned" else recipe
