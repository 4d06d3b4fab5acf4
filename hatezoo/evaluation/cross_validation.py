"""Stratified cross-validation, in which a post and its repeats are held out together."""

from collections.abc import Callable, Sequence

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.evaluation.metrics import classification_metrics
from hatezoo.evaluation.report import Model, Report, match_labels, score_posts
from hatezoo.evaluation.significance import bootstrap_intervals


def cross_validate(
    train: Callable[[list[str], list[str]], Model],
    texts: Sequence[str],
    labels: Sequence[str],
    *,
    folds: int,
    seed: int = 0,
) -> Report:
    """Score every post with a model that was trained without it, and pool the predictions.

    Args:
        train: Makes a model from texts and labels. It sees nothing of the fold that is held out.
    """
    classes = sorted(set(labels))
    truth = match_labels(labels, classes)
    fold_of = assign_folds(texts, labels, folds, seed)
    probabilities = np.zeros((len(texts), len(classes)))
    predictions = np.zeros(len(texts), dtype=np.int64)
    by_fold = []
    for fold in range(folds):
        kept = np.flatnonzero(fold_of != fold).tolist()
        held = np.flatnonzero(fold_of == fold).tolist()
        model = train([texts[row] for row in kept], [labels[row] for row in kept])
        scores = score_posts(model, [texts[row] for row in held])
        columns = match_labels(model.classes, classes)
        probabilities[np.c_[held], columns] = scores
        predictions[held] = columns[model.decide(scores)]
        by_fold.append(
            classification_metrics(truth[held], probabilities[held], classes, predictions[held])
        )
    pooled = classification_metrics(truth, probabilities, classes, predictions)
    return Report(pooled, bootstrap_intervals(truth, predictions, seed=seed), by_fold)


def assign_folds(texts: Sequence[str], labels: Sequence[str], folds: int, seed: int) -> np.ndarray:
    """Each post's fold. Posts that differ only in case or spacing share one."""
    if folds < 2:
        raise HatezooError(f"Cross-validation needs at least 2 folds, not {folds}.")
    first_rows: dict[str, int] = {}
    original_of = [
        first_rows.setdefault(" ".join(text.casefold().split()), row)
        for row, text in enumerate(texts)
    ]
    originals: dict[str, list[int]] = {label: [] for label in sorted(set(labels))}
    for row in first_rows.values():
        originals[labels[row]].append(row)

    random = np.random.default_rng(seed)
    order: list[int] = []
    for label, rows in originals.items():
        if len(rows) < folds:
            raise HatezooError(
                f"{folds} folds need {folds} different posts of each class, but {label!r} has "
                f"{len(rows)}. Add posts, or use fewer folds."
            )
        order.extend(random.permutation(rows))
    # Dealt like cards, class after class, so that both classes and folds come out even.
    fold_of = np.zeros(len(texts), dtype=np.int64)
    fold_of[order] = np.arange(len(order)) % folds
    return fold_of[original_of]
