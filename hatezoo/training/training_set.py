"""The posts, labels and weights that a caller passes to `fit`, validated and normalised."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hatezoo.data.labels import Classes, as_column
from hatezoo.data.posts import EncodedPosts, encode_posts
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.training.options import Options

TrainingSet = EncodedPosts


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
