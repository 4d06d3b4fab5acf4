"""The training options that all models share, and their validation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from hatezoo.errors import HatezooError
from hatezoo.scoring.scorer import Threshold, check_threshold

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None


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
