"""Logistic regression with L2 regularisation towards a prior mean.

scikit-learn's regularises only towards zero, which forgets what the training rows do not show.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

_TOLERANCE = 1e-3  # On the gradient's norm, relative to the square root of the total weight.


@dataclass(frozen=True)
class Features:
    """A row per post, of dense columns followed by sparse ones."""

    dense: np.ndarray
    sparse: Any

    def __getitem__(self, rows: np.ndarray) -> "Features":
        return Features(self.dense[rows], self.sparse[rows])

    def __matmul__(self, kernel: np.ndarray) -> np.ndarray:
        split = self.dense.shape[1]
        return self.dense @ kernel[:split] + self.sparse @ kernel[split:]

    def transposed_times(self, rows: np.ndarray) -> np.ndarray:
        """The transpose of this matrix, times `rows`."""
        return np.vstack([self.dense.T @ rows, self.sparse.T @ rows])


def fit_logistic(
    features: Features,
    targets: np.ndarray,
    weights: np.ndarray,
    *,
    prior: np.ndarray,
    prior_std: np.ndarray,
    exclusive: bool,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """The kernel that minimises the weighted cross-entropy plus `((kernel - prior) / spread)² / 2`.

    Args:
        features: The inputs. For a bias, include a column of ones.
        targets: A column of 0 and 1 for each output.
        weights: A column for each output, or one for all.
        prior: A row for each feature and a column for each output.
        prior_std: For each feature, the prior's standard deviation. Its square is sklearn's `C`.
        exclusive: Whether the outputs are a softmax. If not, each is a sigmoid.
        start: A warm start: the solution of a similar problem.
    """
    offset, prior_std = features @ prior, prior_std[:, None]
    latest: dict[str, np.ndarray] = {}

    # The unknowns are (kernel - prior) / spread, in which the problem is well conditioned.
    def logits_of(params: np.ndarray) -> np.ndarray:
        return features @ (prior_std * params.reshape(prior.shape))

    def backwards(errors: np.ndarray) -> np.ndarray:
        return (prior_std * features.transposed_times(weights * errors)).ravel()

    def loss_and_gradient(params: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offset + logits_of(params)
        if exclusive:
            probabilities = softmax(logits, axis=1)
            losses = -targets * log_softmax(logits, axis=1)
        else:
            probabilities = expit(logits)
            losses = np.logaddexp(0, logits) - targets * logits
        latest.update(params=params, probabilities=probabilities)
        loss = (weights * losses).sum() + params @ params / 2
        return loss, backwards(probabilities - targets) + params

    def hessian_times(params: np.ndarray, direction: np.ndarray) -> np.ndarray:
        if not np.array_equal(params, latest["params"]):  # The last step was rejected.
            loss_and_gradient(params)
        change = latest["probabilities"] * logits_of(direction)
        shared = change.sum(axis=1, keepdims=True) if exclusive else change
        return backwards(change - latest["probabilities"] * shared) + direction

    found = minimize(
        loss_and_gradient,
        np.zeros(prior.size) if start is None else ((start - prior) / prior_std).ravel(),
        method="trust-ncg",
        jac=True,
        hessp=hessian_times,
        options={"gtol": _TOLERANCE * np.sqrt(weights.sum()), "initial_trust_radius": 10},
    )
    return prior + prior_std * found.x.reshape(prior.shape)
