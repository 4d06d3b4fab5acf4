"""`hatezoo models`: the zoo, and each model's settings."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin, get_type_hints

import typer

from hatezoo.cli.settings import TRAINING_DEFAULTS, format_value

if TYPE_CHECKING:
    from hatezoo.recipe import Recipe


def models(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Show this model's settings.")
    ] = None,
) -> None:
    """List the models, or one model's settings, defaults and BibTeX."""
    from hatezoo.registry import all_recipes, get_recipe

    if name is not None:
        print(_settings_page(get_recipe(name)))
        return
    recipes = all_recipes()
    width = max(map(len, recipes))
    for recipe in recipes.values():
        print(f"{recipe.name:<{width}}  {recipe.summary}")


def default_settings(recipe: "Recipe") -> dict[str, Any]:
    """Everything that `--set` can change, with the value that `train` otherwise uses."""
    settings = recipe.config.updated(recipe.practical).to_dict()
    for name in ("num_classes", *recipe.config.decided_fields()):
        settings.pop(name, None)
    return settings | TRAINING_DEFAULTS


def _settings_page(recipe: "Recipe") -> str:
    paper, annotations = recipe.config.to_dict(), get_type_hints(type(recipe.config))
    remarks = {}
    for name, value in default_settings(recipe).items():
        notes = []
        if get_origin(annotations.get(name)) is Literal:
            notes.append(f"one of {', '.join(map(str, get_args(annotations[name])))}")
        if paper.get(name, value) != value:
            notes.append(f"reproduce uses {format_value(paper[name])}")
        remarks[f"{name}={format_value(value)}"] = "; ".join(notes)
    width = max(map(len, remarks))
    lines = [f"  {setting:<{width}}  {remark}".rstrip() for setting, remark in remarks.items()]
    if recipe.citation:
        lines += ["", "To cite it:", recipe.citation]
    return "\n".join([recipe.summary, "", "Defaults, which --set KEY=VALUE changes:", *lines])
