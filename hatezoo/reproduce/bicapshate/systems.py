"""What the paper compares BiCapsHate with: other models, ablations and hyperparameter sweeps."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.recipe import Recipe
from hatezoo.registry import RECIPES

SEEDS = 3


@dataclass(frozen=True)
class System:
    """A registered model, with the changes that make it a row of the paper."""

    name: str
    model: str = "bicaps"
    changes: Mapping[str, Any] = field(default_factory=dict, compare=False)
    repeat: int = 0
    """Added to the run's seed."""

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.model]


class Sweep(NamedTuple):
    """One of Figures 3 to 8. The paper finds BiCapsHate's own value the best in each."""

    figure: int
    title: str
    setting: str
    values: tuple[Any, ...]

    def system(self, value: Any) -> System:
        if value == getattr(BiCapsConfig(), self.setting):
            return BICAPS
        return System(f"{self.setting}={value}", changes={self.setting: value})


def _registered(*names: str) -> list[System]:
    return [System(name, name) for name in names]


def _seeded(*systems: System) -> list[System]:
    return [replace(system, repeat=repeat) for repeat in range(SEEDS) for system in systems]


BICAPS = System("bicaps")
TUNED = System("tuned", "bicaps-tuned")
TFIDF = System("tfidf", "tfidf")
"""Of the paper's systems, it alone has class weights."""
CLASSICAL = [TFIDF, *_registered("naive-bayes", "decision-tree", "random-forest")]
NEURAL = _registered("dnn", "cnn", "lstm", "bilstm", "gru", "bigru", "ding", "mossie-wang", "roy")
TRANSFORMERS = _registered("bert", "toxic-bert", "hatebert", "fbert")
COMPARED = [*CLASSICAL, *NEURAL, *TRANSFORMERS]
ABLATIONS = [
    System(f"no-{part}", changes={f"use_{part}": False})
    for part in ("capsules", "features", "bilstm", "attention")
]
SWEEPS = (
    Sweep(3, "LSTM units", "lstm_units", (64, 128, 256)),
    Sweep(4, "optimiser", "optimizer", ("adadelta", "adam", "sgd")),
    Sweep(5, "output activation", "output_activation", ("sigmoid", "softmax")),
    Sweep(6, "routing iterations", "routings", (1, 2, 3, 4, 5)),
    Sweep(7, "number of capsules", "num_capsules", (3, 4, 5, 6, 7)),
    Sweep(8, "capsule size", "capsule_dim", (2, 4, 8, 16, 32)),
)

_GROUPS = {
    "classical": CLASSICAL,
    "neural": NEURAL,
    "transformers": TRANSFORMERS,
    "compared": [BICAPS, *COMPARED],
    "ablations": _seeded(BICAPS, *ABLATIONS),
    "sweeps": [sweep.system(value) for sweep in SWEEPS for value in sweep.values],
}
CHOICES = {
    **{system.name: [system] for system in (BICAPS, *COMPARED, *ABLATIONS)},
    **_GROUPS,
    "all": [system for group in _GROUPS.values() for system in group],
    # Not in the paper, so not in `all`.
    **dict.fromkeys([TUNED.name, TUNED.model], _seeded(TUNED)),
    "seeds": _seeded(BICAPS),
    "variants": _seeded(BICAPS, TUNED),
}
"""What `--models` can name."""
