"""Cleaning steps in sequence, saved and restored as plain data."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields, is_dataclass
from typing import Any

from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.preprocessing import steps as builtin_steps

Step = Callable[[str], str]

_REGISTERED: dict[str, Any] = {name: getattr(builtin_steps, name) for name in builtin_steps.__all__}

FIRST_STEPS: tuple[Step, ...] = (
    builtin_steps.fix_mojibake,
    builtin_steps.unescape_html,
    builtin_steps.drop_urls,
    builtin_steps.drop_retweet_marks,
    builtin_steps.drop_mentions,
    builtin_steps.drop_placeholders,
)
"""How every paper's cleaning starts: it repairs the text, and drops links, mentions and `RT`."""


class Pipeline:
    """Apply `steps`, each a function from text to text, in order.

    >>> from hatezoo.preprocessing import steps
    >>> clean = Pipeline([steps.drop_urls, steps.lowercase, steps.DropStopWords()])
    >>> clean("Look at THIS https://example.com")
    'look'
    """

    def __init__(self, steps: Iterable[Step]) -> None:
        self.steps = tuple(steps)
        for step in self.steps:
            if isinstance(step, type):
                raise HatezooError(f"{step.__name__} is a class. Write {step.__name__}() instead.")
            if not callable(step):
                raise HatezooError(f"A step must be a function from text to text, not {step!r}.")

    def __call__(self, text: str) -> str:
        if not isinstance(text, str):
            raise HatezooError(f"A pipeline cleans one string, not a {type(text).__name__}.")
        for step in self.steps:
            text = step(text)
        return text

    def __repr__(self) -> str:
        return f"Pipeline([{', '.join(getattr(s, '__name__', repr(s)) for s in self.steps)}])"

    def to_config(self) -> dict[str, Any]:
        """JSON data that `from_config` turns back into this pipeline, word lists included."""
        return {"steps": [_step_to_config(step) for step in self.steps]}

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Pipeline":
        """Rebuild a pipeline. A config can name only the steps in `hatezoo.preprocessing.steps`."""
        if not (isinstance(config, Mapping) and isinstance(config.get("steps"), list)):
            raise _malformed("it has no list of steps")
        return cls(_step_from_config(step) for step in config["steps"])


def _step_to_config(step: Any) -> dict[str, Any]:
    definition = type(step) if is_dataclass(step) else step
    name = getattr(definition, "__name__", type(step).__name__)
    if _REGISTERED.get(name) is not definition:
        raise HatezooError(
            f"The step {name!r} cannot be saved, as it is not in hatezoo.preprocessing.steps. "
            "Apply it to the texts beforehand."
        )
    return {"name": name} if definition is step else {"name": name, **asdict(step)}


def _step_from_config(config: Any) -> Step:
    if not (isinstance(config, Mapping) and isinstance(config.get("name"), str)):
        raise _malformed("a step has no name")
    settings = dict(config)
    name = settings.pop("name")
    if name not in _REGISTERED:
        raise unknown_choice("cleaning step", name, _REGISTERED)
    definition = _REGISTERED[name]
    is_class = isinstance(definition, type)
    # A missing list must not fall back to the default, which may have changed since the save.
    expected = [field.name for field in fields(definition)] if is_class else []
    if set(settings) != set(expected):
        raise _malformed(f"{name} takes the settings {expected}, not {list(settings)}")
    return definition(**settings) if is_class else definition


def _malformed(problem: str) -> HatezooError:
    return HatezooError(f"Not a pipeline's config: {problem}. Pass what to_config() returned.")
