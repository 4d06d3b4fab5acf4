"""The trained model that adaptation starts from, as an encoder and its output layers."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from hatezoo.adapted.recipe import RECIPE as ADAPTED
from hatezoo.bicaps.tuned.recipe import RECIPE as TUNED
from hatezoo.errors import HatezooError
from hatezoo.scoring.scorer import Window
from hatezoo.storage.saved import as_onnx, load_scorer
from hatezoo.training.adaptation.graph import encoder_of


class Pretrained:
    """A preset or a saved tuned BiCapsHate.

    Attributes:
        names: Its harmful classes, then its attributes.
        kernel: From the pooled vector to a logit for each of `names`, with `bias`. A class's logit
            is its log-odds against the benign class.
        num_harmful: How many of `names` are classes.
    """

    def __init__(self, source: Any) -> None:
        if not isinstance(source, str | os.PathLike):
            raise HatezooError(
                "pretrained must be a preset's name or the path of a saved model, "
                f"not a {type(source).__name__}."
            )
        self.scorer = scorer = load_scorer(source)
        if scorer.recipe is ADAPTED:
            raise HatezooError(
                f"{source} was itself trained from another model. Start from that one, "
                "with the old and the new posts together."
            )
        if scorer.recipe is not TUNED:
            raise HatezooError(
                f"{source} is a {scorer.recipe.name} model. Training can start only from a preset "
                f"or a saved {TUNED.name} model."
            )
        scorer.require_benign(f"Training from {source}")
        self.encoder = encoder_of(as_onnx(scorer))
        self.weights = scorer.network.weights

        layers = [self._dense("probability")]
        harmful = [at for at in range(len(scorer.classes)) if at != scorer.benign]
        if scorer.benign is not None:
            layers = [layers[0][:, harmful] - layers[0][:, [scorer.benign]]]
        if scorer.attributes:
            layers.append(self._dense("attributes"))
        self.kernel, (self.bias,) = np.vsplit(np.hstack(layers), [-1])
        self.names = [*(scorer.classes[at] for at in harmful), *scorer.attributes]
        self.num_harmful = len(harmful)

    def pool(self, windows: list[str]) -> np.ndarray:
        """The pooled vector of each cleaned window."""
        pooled = np.empty((len(windows), len(self.kernel)))
        numbered: list[Window] = list(enumerate(windows))
        for batch, vectors in replace(self.scorer, network=self.encoder).run(numbered):
            pooled[[at for at, _ in batch]] = vectors
        return pooled

    def outputs(self, pooled: np.ndarray) -> np.ndarray:
        """The unchanged model's outputs for these pooled vectors."""
        logits = pooled @ self.weights["probability/kernel"] + self.weights["probability/bias"]
        classes = expit(logits) if self.scorer.multi_label else softmax(logits, axis=1)
        attributes = expit(pooled @ self.kernel + self.bias)[:, self.num_harmful :]
        return np.hstack([classes, attributes])

    def _dense(self, layer: str) -> np.ndarray:
        """A layer's kernel, with its bias as a last row."""
        parts = [self.weights[f"{layer}/kernel"], self.weights[f"{layer}/bias"]]
        return np.vstack(parts, dtype=np.float64)
