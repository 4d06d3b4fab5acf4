"""The first step of training: fitting the featurizer and building a seeded, untrained network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.preprocessing.language import with_language
from hatezoo.recipe import Config, Fitted, Recipe
from hatezoo.scoring.runtimes import float32_layers

if TYPE_CHECKING:
    import keras


@float32_layers()
def assemble(
    recipe: Recipe,
    config: Config,
    texts: Sequence[str],
    seed: int,
    targets: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    target_texts: Sequence[str] | None = None,
) -> tuple[Fitted, "keras.Model"]:
    """Fit the featurizer on the training `texts`, and build a network of the matching sizes.

    The seed also fixes the shuffling and dropout of the `fit` that follows. A recipe that has a
    solver needs no `fit`: given each post's class in `targets`, it comes back trained. With
    `multi_label`, `targets` has a column for each label, NaN where it is missing, and `weights`
    may have the same shape. `target_texts` are the targets' posts if those are not `texts`, as when
    a soft label is a row for each class.
    """
    if config.multi_label and not recipe.supports_multi_label:
        raise HatezooError(
            f"{recipe.name} takes one label a post. For several, train tfidf or a network."
        )
    fitted = recipe.featurizer.fit(with_language(config, texts), texts, seed)
    if recipe.solve and targets is not None:
        weights = np.ones(len(targets)) if weights is None else weights
        fitted = recipe.solve(fitted, target_texts or texts, targets, weights, seed)

    import keras

    keras.utils.set_random_seed(seed)
    return fitted, recipe.build_model(fitted.config, **fitted.tables)
