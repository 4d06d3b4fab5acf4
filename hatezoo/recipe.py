"""What a model must provide to join the zoo: a config, a featurizer and a network builder.

Training, saving, scoring and reproducing are written once, against these three.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from importlib import import_module
from numbers import Integral, Real
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

import numpy as np

from hatezoo.errors import HatezooError, explain_missing_library, unknown_choice

if TYPE_CHECKING:
    import keras

MAX_POST_LENGTH = 100_000
"""The most characters that one post may have."""

DECIDED = {"decided": True}
"""Metadata for a config field whose value is computed during fitting, not set by the user."""

FOR_OWN_POSTS = {"min_posts": 2, "language": "auto"}
"""What the papers have no setting for, and every model does when it trains on a user's posts."""
AS_PUBLISHED = dict.fromkeys(FOR_OWN_POSTS)
"""The settings that undo `FOR_OWN_POSTS`."""

_OPTIONAL_OUTPUTS = ("multi_label", "num_attributes")

Inputs = dict[str, np.ndarray]
"""A network's inputs by name, each with a row per post."""


@dataclass(frozen=True, kw_only=True)
class Config:
    """The settings that every model has. Values are checked against the fields' annotations."""

    num_classes: int = 2
    multi_label: bool = field(default=False, metadata=DECIDED)
    """Whether a post may have any number of the `num_classes` labels, each with its own sigmoid."""
    num_attributes: int = field(default=0, metadata=DECIDED)
    """How many sigmoid outputs follow those of the classes, such as `threat` and `insult`."""
    epochs: int = 10
    batch_size: int = 128
    optimizer: Literal["adam", "adamax", "adadelta", "sgd"] = "adam"
    learning_rate: float | None = None
    """None uses the optimiser's default."""
    min_posts: int | None = None
    """A word or n-gram is kept only if this many distinct training posts have it, so that a saved
    model does not give one post away. None, as in the papers, has no such rule."""
    language: str | None = None
    """An ISO 639-1 code, or `mul` for a mixture. Fitting replaces `auto` with the language of the
    training posts. None, as in the papers, reads any post as English."""

    def __post_init__(self) -> None:
        for name, annotation in get_type_hints(type(self)).items():
            object.__setattr__(self, name, _checked(name, getattr(self, name), annotation))
        if self.num_classes < 2:
            raise HatezooError(f"num_classes must be at least 2, not {self.num_classes}.")

    @classmethod
    def of(cls, config: "Config | Mapping[str, Any] | None") -> Self:
        """A config from a config, from a dict of changes to the defaults, or from None."""
        if isinstance(config, cls):
            return config
        if config is None or isinstance(config, Mapping):
            return cls().updated(config or {})
        raise HatezooError(f"Expected a {cls.__name__} or a dict, not {type(config).__name__}.")

    def updated(self, settings: Mapping[str, Any]) -> Self:
        """A copy with `settings` changed."""
        names = [item.name for item in fields(self)]
        for name in settings:
            if name not in names:
                raise unknown_choice("setting", name, names)
        return replace(self, **settings)

    @classmethod
    def decided_fields(cls) -> list[str]:
        """The fields that are marked `DECIDED`."""
        return [item.name for item in fields(cls) if item.metadata == DECIDED]

    def training_callbacks(self) -> "list[keras.callbacks.Callback]":
        """What Keras's `fit` needs to follow these settings, such as a learning rate schedule."""
        return []

    def to_dict(self) -> dict[str, Any]:
        """The settings as plain data. Those that the papers lack appear only when set.

        Stored results are keyed by this dict, so a field at a default that changes nothing must
        stay out of it.
        """
        items, optional = asdict(self).items(), {*_OPTIONAL_OUTPUTS, *AS_PUBLISHED}
        return {name: value for name, value in items if value or name not in optional}


def _checked(name: str, value: Any, annotation: Any) -> Any:
    """Validate `value` against its field's annotation, and convert it to that plain Python type."""
    if get_origin(annotation) is Literal:
        if value not in get_args(annotation):
            raise unknown_choice(name, value, get_args(annotation))
        return value
    kind, *optional = get_args(annotation) or [annotation]
    if value is None and optional:
        return None
    is_flag = isinstance(value, bool | np.bool_)
    if kind is bool:
        valid, wanted = is_flag, "true or false"
    elif kind is int:
        may_be_zero = name in _OPTIONAL_OUTPUTS
        valid = isinstance(value, Integral) and not is_flag and int(value) >= 1 - may_be_zero
        wanted = "a whole number" if may_be_zero else "a whole number above 0"
    elif kind is float:
        limit = 1 if name.endswith(("dropout", "warmup")) else math.inf
        valid = isinstance(value, Real) and not is_flag and 0 <= float(value) < limit
        wanted = "at least 0 and below 1" if limit == 1 else "a number that is not negative"
    else:
        value = fspath(value) if isinstance(value, PathLike) else value
        valid, wanted = isinstance(value, str), "a name or a path"
    if not valid:
        raise HatezooError(f"{name} must be {wanted}, not {value!r}.")
    return kind(value)


class Featurizer(ABC):
    """Turns posts into a network's inputs, with whatever it learned from the training posts."""

    pads_to_longest: ClassVar[bool] = False
    """Whether the width of what `encode` returns follows the longest post."""
    batch_characters: ClassVar[int] = 12_000
    """The most text to score at once, so that a batch's states stay in the CPU's cache."""

    @classmethod
    @abstractmethod
    def fit(cls, config: Any, texts: Sequence[str], seed: int) -> "Fitted":
        """Fit the vocabulary and any other state on the training posts."""

    @classmethod
    @abstractmethod
    def from_state(cls, config: Any, state: Mapping[str, Any]) -> Self:
        """Rebuild a fitted featurizer from `state()`, without reading any other file."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """Everything that was learned, as JSON data."""

    @abstractmethod
    def clean(self, text: str) -> str:
        """Apply the model's text cleaning to one raw post."""

    @abstractmethod
    def windows(self, cleaned: str) -> list[str]:
        """Split a cleaned post into windows, each short enough to `encode` without truncation."""

    @abstractmethod
    def encode(self, cleaned: Sequence[str]) -> Inputs:
        """Encode cleaned posts as the network's inputs. A long one is truncated as in its paper."""

    @property
    def common_words(self) -> Container[str]:
        """Words that were frequent in training, and so show that a post is in a known language."""
        return ()

    def width(self, window: str) -> int:
        """A sort key that grows with a window's encoded length, to batch similar lengths."""
        return len(window)

    def transform(self, texts: Sequence[str]) -> Inputs:
        """Clean and encode, a row per post."""
        return self.encode([self.clean(text) for text in texts])


@dataclass(frozen=True)
class Fitted:
    """A fitted featurizer, with everything that `build_model` needs."""

    featurizer: Featurizer
    config: Config
    """The config, with data-dependent sizes such as the vocabulary's filled in."""
    tables: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Initial weights, such as embedding matrices, passed to `build_model` by keyword."""
    resources: Mapping[str, Any] = field(default_factory=dict)
    """Which vectors and lexicons were used. It is saved in the model's provenance."""

    def transform(self, texts: Iterable[str]) -> Inputs:
        """Raw posts as the inputs of `model.fit` and `model.predict`. Long posts are truncated."""
        return self.featurizer.transform(_as_list(texts))


def _as_list(texts: Iterable[str]) -> list[str]:
    # A string would pass silently as one-letter posts, and a table as its column names.
    if isinstance(texts, str | Mapping) or getattr(texts, "ndim", 1) != 1:
        raise HatezooError(f"Expected a list or one column of posts, not a {type(texts).__name__}.")
    posts = list(texts)
    for row, post in enumerate(posts):
        if not isinstance(post, str):
            raise HatezooError(f"Post {row} is {post!r:.40}, not text. Drop or fill it.")
    return posts


Solver = Callable[[Fitted, Sequence[str], np.ndarray, np.ndarray, int], Fitted]
"""Takes `(fitted, texts, targets, sample_weights, seed)`; returns `fitted` with trained weights."""


@dataclass(frozen=True)
class Recipe:
    """One model of the zoo."""

    name: str
    summary: str
    config: Config
    """The paper's settings."""
    featurizer: type[Featurizer]
    model_module: str
    """The name of the module with `build_model`. It is imported late, as it needs TensorFlow."""
    practical: Mapping[str, Any] = field(default_factory=dict)
    """Overrides of the paper's settings that are the defaults for training on a user's data.
    `FOR_OWN_POSTS` is added to them."""
    solve: Solver | None = None
    """Trains a model that has no epochs, such as a tree. Its network is used only for inference."""
    supports_multi_label: bool = False
    """Whether the model can do multi-label classification. Any that ends in `output_head` can."""
    citation: str = ""
    """A BibTeX entry for the work that describes the model."""
    listed: bool = True
    """False hides the model from `hatezoo models`. Its saved files still load."""
    graph_module: str | None = None
    """A module whose `build_graph(config, weights)` writes the ONNX graph, instead of tracing."""

    def __post_init__(self) -> None:
        unset = {k: v for k, v in FOR_OWN_POSTS.items() if getattr(self.config, k, None) is None}
        object.__setattr__(self, "practical", {**unset, **self.practical})

    def fit_featurizer(
        self, texts: Iterable[str], cfg: Config | Mapping[str, Any] | None = None, *, seed: int = 0
    ) -> Fitted:
        """Learn the vocabulary, embedding matrices and other features from training posts.

        Args:
            texts: The raw training posts.
            cfg: A config, or a dict of changes to the paper's. `num_classes` must suit the labels.
            seed: The random seed, used for example for the vectors of unknown words.

        Example:
            With `labels` an array of integers from 0::

                fitted = fit_featurizer(texts, {"num_classes": 3})
                model = build_model(fitted.config, **fitted.tables)
                model.fit(fitted.transform(texts), labels)
        """
        if cfg is None or isinstance(cfg, Mapping):
            cfg = self.config.updated(cfg or {})
        with explain_missing_library():
            return self.featurizer.fit(self.config.of(cfg), _as_list(texts), seed)

    def known(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """`settings`, without the keys that this model's config does not have."""
        names = self.config.to_dict() | AS_PUBLISHED
        return {name: value for name, value in settings.items() if name in names}

    @property
    def build_model(self) -> "Callable[..., keras.Model]":
        """The function from a config, and any `Fitted.tables`, to a compiled network."""
        with explain_missing_library():
            return import_module(self.model_module).build_model


def split_outputs(outputs: np.ndarray, config: Config) -> tuple[np.ndarray, np.ndarray]:
    """Split a network's outputs into class (or label) probabilities and attribute probabilities."""
    outputs = np.asarray(outputs, dtype=np.float64)
    classes, attributes = np.hsplit(outputs, [outputs.shape[1] - config.num_attributes])
    return classes if config.multi_label else class_probabilities(classes), attributes


def class_probabilities(outputs: np.ndarray) -> np.ndarray:
    """A column per class, summing to 1, from a network's single sigmoid or several outputs."""
    outputs = np.asarray(outputs, dtype=np.float64)
    if outputs.shape[1] == 1:
        return np.hstack([1 - outputs, outputs])
    return outputs / outputs.sum(axis=1, keepdims=True)


def cite(key: str) -> str:
    """The entry of `citations.bib` that has this key, for a recipe's `citation`."""
    entries = Path(__file__).with_name("citations.bib").read_text(encoding="utf-8").split("\n\n")
    return next(entry.strip() for entry in entries if f"{{{key}," in entry)
