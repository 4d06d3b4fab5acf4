"""An adapted model's output layers, and how they are fitted.

    logits = max(pooled · kernel + tfidf · term_kernel + bias, floors)

The first part is a logistic regression on the pretrained logits, the pooled vector and TF-IDF. Its
weights are regularised towards the pretrained model's prediction. The pretrained logits are linear
in the pooled vector, so their weights fold into `kernel`.

Regularisation alone does not prevent forgetting: trained only on spam, the regression soon ranks
insults below small talk. So each pretrained logit also sets a *floor*, a lower bound on the logit
of the label that it matches best. A floor reaches a probability of 0.5 only where the pretrained
logit is higher than on 99% of the training posts without that label. So swearing that a community
allows is not flagged, while abuse of a kind that its training posts lack still is.

A strict threshold lies well above 0.5. So hate and threats have floors of their own, which are
higher and steeper, and do not share their 1% with milder abuse.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from hatezoo.data.labels import class_index
from hatezoo.data.posts import EncodedPosts
from hatezoo.scoring.runtimes import Weights
from hatezoo.training.pretrained import Pretrained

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

    scikit-learn's regularises only towards zero, which forgets what the training rows do not show.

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


class PriorStds(NamedTuple):
    """The standard deviations of the Gaussian priors on two groups of weights."""

    pooled: float
    tfidf: float


# These were chosen on the training posts of EDOS, CAD, the Gab Hate Corpus and ConvAbuse.
CANDIDATES = (PriorStds(1, 0.5), PriorStds(1, 1.5), PriorStds(1.5, 4))
_PRIOR_WEIGHT = 0.5  # Of the pretrained logits together.
_CLASS_STD, _ATTRIBUTE_STD, _BIAS_STD = 0.2, 0.1, 10
_FLOOR_QUANTILE = 0.99
_NO_FLOOR = -1e4


class _FloorShape(NamedTuple):
    """A floor is `height + slope * (logit - cutoff)`, with a cutoff of at least `least_cutoff`."""

    least_cutoff: float
    height: float
    slope: float


_ORDINARY = _FloorShape(least_cutoff=0, height=0, slope=2)
# Chosen on the corpora of `benchmarks/serious_abuse.py`. Nearly all the hate and threats that the
# preset flags are above this cutoff, and a budget of 2% puts a threshold at about this height.
_SERIOUS = _FloorShape(least_cutoff=-1.5, height=2, slope=3)
# For a model whose threshold is well under 0.5, as the preset's is: it flags at lower logits.
_SERIOUS_AND_MILDER = _FloorShape(least_cutoff=-2.5, height=2.5, slope=3)
_LOW_THRESHOLD = 0.4
# Each is read as the mean of two logits, which fewer harmless posts reach than either alone.
_SERIOUS_KINDS = (("hate", "identity_attack"), ("offensive", "threat"))


@dataclass(frozen=True)
class Head:
    """The weights in the module's equation. The benign class's logit is always 0."""

    kernel: np.ndarray
    term_kernel: np.ndarray
    bias: np.ndarray
    floor_kernel: np.ndarray
    """Of shape `(pooled, classes, floors)`."""
    floor_bias: np.ndarray
    multi_label: bool

    def __call__(self, features: Features) -> np.ndarray:
        """The probabilities, from pooled vectors and TF-IDF."""
        logits = features @ np.vstack([self.kernel, self.term_kernel]) + self.bias
        floors = np.tensordot(features.dense, self.floor_kernel, axes=1) + self.floor_bias
        logits = np.maximum(logits, floors.max(axis=-1))
        return expit(logits) if self.multi_label else softmax(logits, axis=1)

    def weights(self) -> Weights:
        """The weights, under the names that they have in `adapted/model.py`."""
        named = {
            "logits/kernel": self.kernel,
            "tfidf/kernel": np.pad(self.term_kernel, [(1, 0), (0, 0)]),  # Term 0 is padding.
            "tfidf/bias": self.bias,
            "floors/kernel": self.floor_kernel.reshape(len(self.kernel), -1),
            "floors/bias": self.floor_bias.ravel(),
        }
        return {name: np.ascontiguousarray(values, np.float32) for name, values in named.items()}


class HeadTrainer:
    """Fits heads to one set of posts, given their pooled vectors and TF-IDF as `features`."""

    def __init__(self, pretrained: Pretrained, features: Features, data: EncodedPosts) -> None:
        self.pretrained, self.features, self.data = pretrained, features, data
        self.harmful = [at for at in range(len(data.classes)) if at != data.benign]
        if data.benign is None and not data.multi_label:  # Then none gets a prior or a floor.
            self.harmful = []
        self.exclusive = not data.multi_label and len(self.harmful) != 1
        # Two classes need only the harmful one's sigmoid.
        self.columns = list(range(len(data.classes))) if self.exclusive else self.harmful
        self.floors = self._floors()
        self._last: np.ndarray | None = None

    def fit(self, prior_stds: PriorStds) -> Head:
        """Fit the regression on the logits, pooled vectors and TF-IDF, and add the floors."""
        pooled, terms = self.features.dense, self.features.sparse
        mean, width = pooled.mean(axis=0), pooled.shape[1]
        length = np.sqrt(pooled.var(axis=0).sum()) or 1  # Scaled to 1, like a block of TF-IDF.
        projection = np.hstack([self.pretrained.kernel, np.eye(width) / length])
        dense = np.hstack([np.ones((len(pooled), 1)), (pooled - mean) @ projection])

        classes, logits = self.pretrained.num_harmful, len(self.pretrained.names)
        prior_std = np.repeat(
            [_BIAS_STD, _CLASS_STD, _ATTRIBUTE_STD, *prior_stds],
            [1, classes, logits - classes, width, terms.shape[1]],
        )
        prior = np.zeros((len(prior_std), len(self.data.classes)))
        prior[1 : 1 + logits] = self._prior_on_logits()
        self._last = self._solve(Features(dense, terms), prior, prior_std, self._last)

        (bias,), kernel, term_kernel = np.vsplit(
            self._for_all_classes(self._last), [1, dense.shape[1]]
        )
        kernel = projection @ kernel
        return Head(kernel, term_kernel, bias - mean @ kernel, *self.floors, self.data.multi_label)

    def fit_tfidf_alone(self) -> Head:
        """The baseline: the `tfidf` model's regression on the same terms, and nothing else."""
        terms, classes = self.features.sparse, len(self.data.classes)
        prior_std = np.repeat([_BIAS_STD, 1.0], [1, terms.shape[1]])
        features = Features(np.ones((terms.shape[0], 1)), terms)
        solved = self._for_all_classes(
            self._solve(features, np.zeros((len(prior_std), classes)), prior_std)
        )
        kernel = np.zeros((self.features.dense.shape[1], classes))
        return Head(kernel, solved[1:], solved[0], *self._no_floors(), self.data.multi_label)

    def _solve(
        self,
        features: Features,
        prior: np.ndarray,
        prior_std: np.ndarray,
        start: np.ndarray | None = None,
    ) -> np.ndarray:
        rows, loss = self.data.for_loss()
        return fit_logistic(
            features[rows],
            np.nan_to_num(loss.indicators[:, self.columns]),
            loss.loss_weights().reshape(len(loss), -1),
            prior=prior[:, self.columns],
            prior_std=prior_std,
            exclusive=self.exclusive,
            start=start,
        )

    def _for_all_classes(self, solved: np.ndarray) -> np.ndarray:
        kernel = np.zeros((len(solved), len(self.data.classes)))
        kernel[:, self.columns] = solved
        return kernel if self.data.benign is None else kernel - kernel[:, [self.data.benign]]

    def _prior_on_logits(self) -> np.ndarray:
        """The prior mean: the pretrained logit with a label's name, or else the classes' mean."""
        names, classes = self.pretrained.names, self.pretrained.num_harmful
        prior = np.zeros((len(names), len(self.data.classes)))
        for label in self.harmful:
            if (same_name := class_index(self.data.classes[label], names)) is None:
                prior[:classes, label] = _PRIOR_WEIGHT / classes
            else:
                prior[same_name, label] = _PRIOR_WEIGHT
        return prior

    def _no_floors(self, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        shape = len(self.data.classes), count
        return np.zeros((len(self.pretrained.kernel), *shape)), np.full(shape, _NO_FLOOR)

    def _floors(self) -> tuple[np.ndarray, np.ndarray]:
        names = self.pretrained.names
        groups = [self._floors_on(np.eye(len(names)), _ORDINARY)]
        if kinds := [kind for kind in _SERIOUS_KINDS if set(kind) <= set(names)]:
            means = np.array([[(name in kind) / len(kind) for kind in kinds] for name in names])
            is_low = (self.pretrained.scorer.threshold or 0.5) < _LOW_THRESHOLD
            groups.append(self._floors_on(means, _SERIOUS_AND_MILDER if is_low else _SERIOUS))
        kernel, bias = (np.concatenate(parts, axis=-1) for parts in zip(*groups, strict=True))
        return kernel, bias

    def _floors_on(self, mixing: np.ndarray, shape: _FloorShape) -> tuple[np.ndarray, np.ndarray]:
        """A floor for each column of `mixing`, which weighs the pretrained logits."""
        kernel, bias = self._no_floors(mixing.shape[1])
        own_kernel, own_bias = self.pretrained.kernel @ mixing, self.pretrained.bias @ mixing
        logits = self.features.dense @ own_kernel + own_bias
        positive, negative = self.data.indicators == 1, self.data.indicators == 0
        labels = [at for at in self.harmful if positive[:, at].any() and negative[:, at].any()]
        means = [logits[positive[:, label]].mean(axis=0) for label in labels]
        for place, label in enumerate(labels):
            matched = np.argmax(means, axis=0) == place
            if not matched.any():
                continue
            negatives = logits[negative[:, label]][:, matched]
            cutoffs = np.quantile(negatives, _FLOOR_QUANTILE, axis=0).clip(min=shape.least_cutoff)
            # Raise the cutoffs so that at most 1% of those posts pass any of them.
            cutoffs += np.quantile((negatives - cutoffs).max(axis=1), _FLOOR_QUANTILE).clip(min=0)
            kernel[:, label, matched] = shape.slope * own_kernel[:, matched]
            bias[label, matched] = shape.height + shape.slope * (own_bias[matched] - cutoffs)
        return kernel, bias
