"""What a network is trained to give for each post: its labels, a teacher's view, or both."""

from collections.abc import Sequence

import numpy as np

from preset.examples import MODEL_WRITTEN, Example, label_matrix
from preset.labels import ATTRIBUTES, CLASSES, LABEL_MAPS

SOURCES = [MODEL_WRITTEN, *LABEL_MAPS]

_OUTPUTS = len(CLASSES) + len(ATTRIBUTES)
TARGET = np.dtype(
    [
        ("labels", np.float32, _OUTPUTS),  # The post's row of `label_matrix`.
        ("source", np.int32),  # Who labelled it, as an index into `SOURCES`.
        ("teacher", np.float32, _OUTPUTS),  # The classes' probabilities, then the attributes'.
        ("trust", np.float32),  # The labels' share of the loss. The rest is the teacher's.
    ]
)


def targets_of(
    examples: Sequence[Example], teacher: np.ndarray | float = 0, trust: float = 1
) -> np.ndarray:
    """A `TARGET` record for each example. By default it is its own labels alone."""
    targets = np.zeros(len(examples), TARGET)
    targets["labels"], targets["teacher"], targets["trust"] = label_matrix(examples), teacher, trust
    targets["source"] = [SOURCES.index(example.source) for example in examples]
    return targets
