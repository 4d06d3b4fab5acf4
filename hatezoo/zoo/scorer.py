"""A trained model that scores posts. It needs neither scikit-learn nor TensorFlow to do so."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from hatezoo.recipe import Config, Featurizer, Inputs, Recipe
from hatezoo.zoo.inputs import as_posts
from hatezoo.zoo.runtimes import KerasNetwork, OnnxNetwork
from hatezoo.zoo.training import class_probabilities

BATCH_SIZE = 256
"""The most windows that the network sees at once."""

_POOL_SIZE, _SORTED_BATCH_SIZE = 512, 32
_THREADS = 2  # One computes while the other waits for the GIL.
_BATCHES_AHEAD = _POOL_SIZE // _SORTED_BATCH_SIZE

Window = tuple[int, str]
"""The position of a post, and a piece of its cleaned text."""

Scored = tuple[list[Window], np.ndarray]


@dataclass(eq=False, repr=False, kw_only=True)
class Scorer:
    """A fitted featurizer and network, and what their outputs mean.

    Attributes:
        classes: The labels, in the order of the probabilities' columns.
        benign: The index of the harmless class.
        threshold: A post is flagged when its chance of not being benign reaches this. With None,
            the likeliest class wins.
        scores: The metrics on the validation rows; empty if there were none.
        provenance: How the model was trained, as JSON data.
    """

    recipe: Recipe
    config: Config
    featurizer: Featurizer
    network: OnnxNetwork | KerasNetwork
    classes: list[Any]
    benign: int
    threshold: float | None = None
    scores: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)

    def probabilities(self, texts: str | Iterable[str]) -> np.ndarray:
        """A row per post and a column per class.

        A long post scores as its least benign window, and a blank one is certainly benign.
        """
        posts = as_posts(texts)
        windows = (
            (position, window)
            for position, post in enumerate(posts)
            if post.strip()
            for window in self.featurizer.windows(self.featurizer.clean(post))
        )
        worst = np.zeros((len(posts), len(self.classes)))
        worst[:, self.benign] = 1
        score = self._overlapped if len(posts) > _POOL_SIZE else self._in_turn
        for batch, outputs in score(self._batches(windows)):
            for (position, _), row in zip(batch, class_probabilities(outputs), strict=True):
                if not worst[position, self.benign] < row[self.benign]:  # Also true of NaN.
                    worst[position] = row
        return worst

    def _in_turn(self, batches: Iterator[list[Window]]) -> Iterator[Scored]:
        return ((batch, self.network(self._encoded(batch))) for batch in batches)

    def _overlapped(self, batches: Iterator[list[Window]]) -> Iterator[Scored]:
        """The network needs no GIL, so it runs in threads while the next posts are cleaned."""
        waiting: deque[tuple[list[Window], Future[np.ndarray]]] = deque()
        with ThreadPoolExecutor(_THREADS) as threads:
            for batch in batches:
                waiting.append((batch, threads.submit(self.network, self._encoded(batch))))
                if len(waiting) > _BATCHES_AHEAD:
                    oldest, outputs = waiting.popleft()
                    yield oldest, outputs.result()
            yield from ((batch, outputs.result()) for batch, outputs in waiting)

    def _encoded(self, batch: list[Window]) -> Inputs:
        return self.featurizer.encode([text for _, text in batch])

    def _batches(self, windows: Iterator[Window]) -> Iterator[list[Window]]:
        """Where a batch is as wide as its longest window, those of similar length go together."""
        if not self.featurizer.pads_to_longest:
            yield from iter(lambda: list(islice(windows, BATCH_SIZE)), [])
            return
        while pool := list(islice(windows, _POOL_SIZE)):
            pool.sort(key=lambda window: self.featurizer.width(window[1]))
            for start in range(0, len(pool), _SORTED_BATCH_SIZE):
                yield pool[start : start + _SORTED_BATCH_SIZE]

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The index of each row's class: benign below the threshold, else the likeliest other."""
        others = np.array(probabilities, dtype=np.float64)
        if self.threshold is None:
            return others.argmax(axis=1)
        others[:, self.benign] = 0
        is_flagged = others.sum(axis=1) >= self.threshold
        others[:, self.benign] = -1
        return np.where(is_flagged, others.argmax(axis=1), self.benign)

    def as_keras(self) -> KerasNetwork:
        """The network in Keras. One that was loaded for ONNX Runtime is built anew."""
        if isinstance(self.network, KerasNetwork):
            return self.network
        return KerasNetwork.build(self.recipe, self.config, self.network.weights)

    def as_onnx(self) -> OnnxNetwork:
        """The network in ONNX. One that runs in Keras is converted, with its present weights."""
        return self.network if isinstance(self.network, OnnxNetwork) else self.network.frozen()

    def __repr__(self) -> str:
        return f"<Scorer {self.recipe.name} {self.classes}>"

    def __getstate__(self) -> dict[str, Any]:
        network = self.network if isinstance(self.network, OnnxNetwork) else self.network.weights
        return {**vars(self), "featurizer": self.featurizer.state(), "network": network}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.featurizer = self.recipe.featurizer.from_state(self.config, state["featurizer"])
        if not isinstance(state["network"], OnnxNetwork):
            self.network = KerasNetwork.build(self.recipe, self.config, state["network"])
