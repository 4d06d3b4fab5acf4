"""Models' settings: reading `--set key=value`, and listing what it can change."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, get_type_hints

from hatezoo.errors import HatezooError, unknown_choice

if TYPE_CHECKING:
    from hatezoo.recipe import Recipe

TRAINING_DEFAULTS = {
    "class_weight": "balanced",
    "validation_fraction": 0.1,
    "patience": 3,
    "threshold": "auto",
    "benign_label": None,
    "seed": 0,
}
"""`HateClassifier`'s own parameters, repeated here because importing it takes seconds."""

_KEYWORDS = {"true": True, "false": False, "none": None}
_WHOLE_NUMBER = re.compile(r"[+-]?[0-9]{1,30}")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


def parse_settings(pairs: Iterable[str] | None) -> dict[str, Any]:
    """Read each value as a number, `true`, `false`, `none` or else text. A later key wins."""
    settings = {}
    for pair in pairs or ():
        key, _, value = (part.strip() for part in pair.partition("="))
        if not key or not value:
            raise HatezooError(f"--set needs key=value, such as epochs=5, not {pair!r}.")
        settings[key.replace("-", "_")] = _parse_value(value)
    return settings


def checked_settings(model: str, pairs: list[str] | None) -> dict[str, Any]:
    """Parse and validate `--set`, so that a mistake is reported before any slow work."""
    from hatezoo.registry import get_recipe

    changes = parse_settings(pairs)
    recipe = get_recipe(model, changes.get("variant"))
    known, fields = default_settings(recipe), recipe.config.to_dict()

    def may_be_none(name: str) -> bool:
        return type(None) in get_args(get_type_hints(type(recipe.config))[name])

    for name, value in changes.items():
        if name not in known:
            raise unknown_choice("setting", name, known)
        # Some settings take the string "none", which was parsed as None.
        if value is None and isinstance(fields.get(name), str) and not may_be_none(name):
            changes[name] = "none"
    recipe.config.updated({name: value for name, value in changes.items() if name in fields})
    return changes


def format_value(value: Any) -> str:
    """A setting's value as it is written after `--set`."""
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _parse_value(text: str) -> Any:
    if _WHOLE_NUMBER.fullmatch(text):
        return int(text)
    if _NUMBER.fullmatch(text):
        return float(text)
    return _KEYWORDS.get(text.lower(), text)


def default_settings(recipe: "Recipe") -> dict[str, Any]:
    """Everything that `--set` can change, with the value that `train` otherwise uses."""
    settings = recipe.config.updated(recipe.practical).to_dict()
    for name in ("num_classes", *recipe.config.decided_fields()):
        settings.pop(name, None)
    return settings | TRAINING_DEFAULTS


def settings_page(recipe: "Recipe") -> str:
    """What `hatezoo models NAME` prints."""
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
