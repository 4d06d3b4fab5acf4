"""Table 7: is the paper's best model better than its worst?"""

from itertools import combinations

import numpy as np

from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.evaluation.significance import paired_bootstrap
from hatezoo.reproduce.jobs import Job, Outcome, Row
from hatezoo.reproduce.store import Store

_FOLDS_IN_A_SAMPLE = 3


def fold_sampling_p(first: np.ndarray, second: np.ndarray) -> float | None:
    """The paper's test (section 5.3), from two systems' confusion matrices in each fold.

    It is the share of the samples of three folds whose winner by weighted F1 is not the winner on
    all the folds. None if there are too few folds to sample.
    """

    def winner(folds: list[int]) -> float:
        return np.sign(weighted_f1(first[folds].sum(0)) - weighted_f1(second[folds].sum(0)))

    every = list(range(len(first)))
    if len(every) <= _FOLDS_IN_A_SAMPLE:
        return None
    overall = winner(every)
    samples = combinations(every, _FOLDS_IN_A_SAMPLE)
    return float(np.mean([winner(list(sample)) != overall for sample in samples]))


def pair_name(first: Row, second: Row) -> str:
    """What the `compares` column of two rows' bootstrap says."""
    return f"{first['key']} {second['key']}"


def record_bootstrap(store: Store, first: Row, second: Row) -> None:
    """Store two rows' paired bootstrap as a row, since the predictions are never committed."""
    ours, theirs = store.arrays(first), store.arrays(second)
    if ours is None or theirs is None or not np.array_equal(ours["cv_rows"], theirs["cv_rows"]):
        return

    def compare(_: object) -> Outcome:
        predictions = (arrays["cv_probabilities"].argmax(axis=1) for arrays in (ours, theirs))
        result = paired_bootstrap(ours["cv_labels"], *predictions)
        low, high = result.interval
        return Outcome({"difference": result.difference, "low": low, "high": high, "p": result.p})

    pair = {"compares": pair_name(first, second)}
    job = Job(
        name=f"{first['corpus']}: paired bootstrap",
        setup=first["setup"],
        columns={"corpus": first["corpus"], **pair},
        settings=pair,
        work=compare,
    )
    if not store.reuse(job):
        store.save(job, compare(None))
