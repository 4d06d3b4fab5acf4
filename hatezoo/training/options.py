"""What a caller passes to `fit`, validated: the options that all models share, and the posts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from hatezoo.data.labels import Classes, as_column
from hatezoo.data.posts import ClassWeight, EncodedPosts, encode_posts
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.scoring.scorer import Threshold, check_threshold


@dataclass(frozen=True, kw_only=True)
class Options:
    """The training parameters that are not in a config. `HateClassifier` documents them."""

    class_weight: ClassWeight
    validation_fraction: float
    patience: int | None
    threshold: Threshold
    benign_label: Any
    seed: int
    callbacks: Sequence[Any] | None
    verbose: bool

    def __post_init__(self) -> None:
        check_threshold(self.threshold)
        rules = {
            "class_weight": (
                all(_within(weight, Real, 0, math.inf) for weight in self.class_weight.values())
                if isinstance(self.class_weight, Mapping)
                else isinstance(self.class_weight, str | None)
                and self.class_weight in ("balanced", None),
                "'balanced', None, or a dict from label to a weight that is not negative",
            ),
            "validation_fraction": (
                _within(self.validation_fraction, Real, 0, 1),
                "a number from 0 up to 1",
            ),
            "patience": (
                self.patience is None or _within(self.patience, Integral, 1, math.inf),
                "a whole number above 0, or None",
            ),
            "seed": (_within(self.seed, Integral, 0, 2**32), "a whole number from 0 up to 2**32"),
            "callbacks": (isinstance(self.callbacks, list | tuple | None), "a list, or None"),
        }
        for name, (is_valid, wanted) in rules.items():
            if not is_valid:
                raise HatezooError(f"{name} must be {wanted}, not {getattr(self, name)!r}.")


def _within(value: Any, kind: type, low: float, high: float) -> bool:
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    return is_number and low <= value < high


def training_set(
    texts: Any, labels: Any, sample_weight: Any, options: Options, model: Classes | None = None
) -> EncodedPosts:
    """Validate the arguments of `fit`. Rows with a weight of 0, or with no label, are dropped."""
    data = encode_posts(texts, labels, options.benign_label, model).check_learnable(labels)
    if options.threshold not in ("auto", None):
        data.require_benign()
    for label in options.class_weight if isinstance(options.class_weight, Mapping) else ():
        if label not in data.classes:
            raise unknown_choice("label in class_weight", label, map(repr, data.classes))
    weights = _sample_weights(sample_weight, len(data))
    is_labelled = ~np.isnan(data.targets.reshape(len(data), -1)).all(axis=1)
    data = replace(data, sample_weights=weights, class_weight=options.class_weight)
    used = data[is_labelled & (weights > 0)]
    if not used.is_learnable:
        raise HatezooError("sample_weight is 0 for every post of a class. Drop the class instead.")
    return used


def _sample_weights(given: Any, posts: int) -> np.ndarray:
    if given is None:
        return np.ones(posts)
    column = as_column(given, "sample weights")
    if len(column) != posts:
        raise HatezooError(
            f"There are {posts:,} posts and {len(column):,} sample weights. Give one each."
        )
    problem = HatezooError("sample_weight must hold finite numbers that are not negative.")
    try:
        weights = np.array(column, dtype=np.float64).reshape(posts)
    except (TypeError, ValueError) as error:
        raise problem from error
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise problem
    return weights
