"""Testing a trained model on labelled posts that it has not seen."""

import numpy as np

from hatezoo.data.labels import class_index, match_labels
from hatezoo.data.posts import EncodedPosts
from hatezoo.errors import HatezooError, unknown_choice, warn
from hatezoo.evaluation.metrics import classification_metrics, label_metrics
from hatezoo.evaluation.significance import bootstrap_intervals, label_intervals
from hatezoo.reports.scores import Report
from hatezoo.scoring.scorer import DEFAULT_THRESHOLD, Scorer


def unseen_posts(scorer: Scorer, data: EncodedPosts) -> EncodedPosts:
    """The posts that the model was not trained on. A warning counts the others."""
    is_seen = scorer.trained_on(data.posts)
    if is_seen.all():
        raise HatezooError(
            f"The model was trained on all {len(data):,} of these posts, or on repeats of them, so "
            "its figures would be too good. Use posts that were kept out of training."
        )
    if is_seen.any():
        warn(
            f"Left out {is_seen.sum():,} of the {len(data):,} posts: the model was trained on "
            f"them, or on repeats of them. The figures are from the other {(~is_seen).sum():,}."
        )
    return data[~is_seen]


def has_model_classes(scorer: Scorer, data: EncodedPosts) -> bool:
    """Whether the labels are the model's own classes, and agree with it on the harmless one."""
    in_model = [class_index(label, scorer.classes) for label in data.classes]
    if scorer.multi_label or data.multi_label or None in in_model:
        return False
    return data.benign is None or scorer.benign in (None, in_model[data.benign])


def evaluate_model(scorer: Scorer, data: EncodedPosts, seed: int = 0) -> Report:
    """A model's metrics, with their intervals.

    The labels are the model's classes, in any spelling. Or they are labels of one's own, such as
    `ok` and `removed`, which test its flags. Or they are a table whose columns are named as a
    multi-label model's labels or as attributes.
    """
    if data.multi_label:
        return _label_report(scorer, data, seed)
    if has_model_classes(scorer, data):
        classes, truth = scorer.classes, match_labels(data.classes, scorer.classes)[data.targets]
        probabilities = scorer.probabilities(data.posts)
        predictions = scorer.decide(probabilities)
    else:
        scorer.require_benign("Testing on labels that are not the model's classes")
        truth, benign = data.is_harmful, str(data.benign_label)
        others = [str(label) for at, label in enumerate(data.classes) if at != data.benign]
        classes = [benign, others[0] if len(others) == 1 else f"not {benign}"]
        own = scorer.probabilities(data.posts)
        probabilities = np.column_stack([1 - scorer.harm(own), scorer.harm(own)])
        predictions = scorer.flagged(own)
    metrics = classification_metrics(truth, probabilities, classes, predictions)
    return Report(metrics, bootstrap_intervals(truth, predictions, seed=seed))


def _label_report(scorer: Scorer, data: EncodedPosts, seed: int) -> Report:
    labels = list(scorer.classes) if scorer.multi_label else []
    known = [*labels, *(name for name in scorer.attributes if class_index(name, labels) is None)]
    if not known:
        raise HatezooError("This model gives one class a post. Test it on one label column.")
    for name in data.classes:
        if class_index(name, known) is None:
            raise unknown_choice("label column", name, known)
    scores = scorer.score(data.posts)
    own = list(scores.probabilities.T) if labels else []
    probabilities = np.column_stack(own + [scores.attributes[name] for name in known[len(own) :]])
    predictions = probabilities >= DEFAULT_THRESHOLD
    if labels:
        predictions[:, : len(labels)] = scorer.decide(scores.probabilities)
    columns = match_labels(data.classes, known)
    probabilities, predictions = probabilities[:, columns], predictions[:, columns].astype(int)
    metrics = label_metrics(data.targets, probabilities, data.classes, predictions)
    return Report(metrics, label_intervals(data.targets, predictions, seed))
