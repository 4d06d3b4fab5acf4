"""A trained model that scores posts. It needs neither scikit-learn nor TensorFlow to do so."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import compress, islice
from numbers import Real
from typing import Any, Literal
from unicodedata import category

import numpy as np

from hatezoo.data.labels import listed_labels
from hatezoo.data.posts import as_posts
from hatezoo.data.seen import SeenPosts
from hatezoo.errors import HatezooError
from hatezoo.preprocessing.language import ENGLISH, MIXED
from hatezoo.recipe import Config, Featurizer, Recipe, split_outputs
from hatezoo.scoring.runtimes import KerasNetwork, OnnxNetwork

BATCH_SIZE = 256
"""The most windows that any caller gives the network at once."""

# Windows are sorted by length a pool at a time, and the pool is cut into batches.
_POOL_SIZE = 1024
_BATCHES_IN_POOL = 8  # At least. Fewer would mix short windows with long ones.
_SMALLEST_BATCH = 8

_MOST_POSTS_WITHOUT_THREADS = 512
_THREADS = 2  # One computes while the other waits for the GIL. A third would slow the cleaning.
_BATCHES_AHEAD = 64

# Links, mentions, and HTML tags and entities. They are ASCII, so that words beside them stay.
_NOT_WORDS = re.compile(r"(?a)(?:https?://|www\.)[!-~]*|@\w+|\bRT\b|</?[a-z][^<>]*>|&[a-z]+;")

Window = tuple[int, str]
"""The position of a post, and a piece of its cleaned text."""

Threshold = Literal["auto"] | float | None
DEFAULT_THRESHOLD = 0.5


def check_threshold(threshold: Any) -> None:
    """Refuse anything but a `Threshold` from 0 to 1."""
    is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
    is_word = isinstance(threshold, str | None) and threshold in ("auto", None)
    if not (is_word or (is_number and 0 <= threshold <= 1)):
        raise HatezooError(f"threshold must be a number from 0 to 1, or 'auto', not {threshold!r}.")


def _has_words_or_emoji(post: str) -> bool:
    return any(char.isalpha() or category(char) == "So" for char in _NOT_WORDS.sub("", post))


@dataclass(frozen=True)
class Scores:
    """What one pass of the network says about some posts.

    Attributes:
        probabilities: A row per post and a column per class.
        attributes: For each of the model's attributes, a probability per post.
    """

    probabilities: np.ndarray
    attributes: dict[str, np.ndarray]


@dataclass(eq=False, repr=False, kw_only=True)
class Scorer:
    """A fitted featurizer and network, and what their outputs mean.

    Attributes:
        classes: The labels, in the order of the probabilities' columns.
        benign: The index of the harmless class. It is None in a multi-label model, and where the
            labels did not say: then the likeliest class wins, and nothing is flagged.
        threshold: A post is flagged when its chance of not being benign reaches this. With None,
            the likeliest class wins. In a multi-label model it overrides `label_thresholds`.
        label_thresholds: In a multi-label model, the probability from which each label applies.
        attributes: The names of the network's further outputs, such as `threat`. Each is a
            probability of its own, and has no part in the prediction.
        scores: The metrics on the validation rows; empty if there were none.
        provenance: How the model was trained, as JSON data.
        seen: A coarse record of the posts of each training run behind the model. Files of format
            versions 1 and 2 have none.
        emptied_is_blank: Whether a post of links and mentions alone scores as a blank one. It is
            False in files before version 3, so that they keep their scores.
    """

    recipe: Recipe
    config: Config
    featurizer: Featurizer
    network: OnnxNetwork | KerasNetwork
    classes: list[Any]
    benign: int | None
    threshold: float | None = None
    label_thresholds: list[float] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    scores: dict[str, Any] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)
    seen: list[SeenPosts] = field(default_factory=list)
    emptied_is_blank: bool = True

    @property
    def multi_label(self) -> bool:
        """Whether a post can have any number of `classes`, each with a probability of its own."""
        return self.config.multi_label

    @property
    def benign_label(self) -> Any:
        """The harmless class, or None."""
        return None if self.benign is None else self.classes[self.benign]

    @property
    def can_flag(self) -> bool:
        """Whether it knows which posts are harmless, as `harm`, `flagged` and thresholds need."""
        return self.multi_label or self.benign is not None

    @property
    def languages(self) -> list[str]:
        """The ISO 639-1 codes of its languages, the main one first; none if it does not say."""
        own = self.config.language
        if own in (None, "auto"):  # An older model recorded only whether it was English.
            own = ENGLISH if self.provenance.get("data", {}).get("english", True) else MIXED
        # An adapted model still holds the one that it started from.
        is_adapted = "pretrained" in self.provenance
        listed = self.provenance.get("languages", [ENGLISH] if is_adapted else [])
        if own == MIXED:
            return [] if is_adapted else list(listed)
        return list(dict.fromkeys([str(own), *listed]))

    @property
    def stand_ins(self) -> list[str]:
        """The vectors and lexicons that it was trained with in place of its paper's."""
        resources = self.provenance.get("resources")
        names = (
            "no lexicon" if one.get("name") == "none" else str(one.get("name"))
            for one in (resources.values() if isinstance(resources, dict) else ())
            if isinstance(one, dict) and (one.get("stand_in") or one.get("stands_in_for"))
        )
        return list(dict.fromkeys(names))

    def require_benign(self, purpose: str = "Flagging posts") -> None:
        """Raise an error that says that `purpose` needs a harmless class, unless `can_flag`."""
        if not self.can_flag:
            raise HatezooError(
                f"{purpose} needs a harmless class, and the model does not know which of "
                f"{listed_labels(self.classes)} it is. Train it with --benign-label or, in Python, "
                "set its benign_label and save it again."
            )

    def probabilities(self, texts: str | Iterable[str]) -> np.ndarray:
        """A row per post and a column per class."""
        return self.score(texts).probabilities

    def score(self, texts: str | Iterable[str]) -> Scores:
        """The classes' probabilities and the attributes, from one pass.

        A long post gets the classes of its least benign window. An attribute, or a label of a
        multi-label model, takes its highest value in any window. A blank post is certainly benign.
        With no harmless class known, a post gets the mean of its windows, even a blank one.
        """
        posts = as_posts(texts)
        windows = ((at, window) for at, post in enumerate(posts) for window in self.windows(post))
        batches = self.run(windows, overlap=len(posts) > _MOST_POSTS_WITHOUT_THREADS)
        return self.combine(batches, len(posts))

    def windows(self, post: str) -> list[str]:
        """The pieces of a cleaned post that the network reads. A blank post has none.

        A post that cleaning empties is blank if it held only links, mentions, tags, digits and
        punctuation. Words or emoji that the model cannot read are no sign that a post is harmless.
        """
        cleaned = self.featurizer.clean(post)
        is_emptied = self.emptied_is_blank and not cleaned.strip()
        is_blank = not post.strip() or (is_emptied and not _has_words_or_emoji(post))
        return [] if is_blank and self.can_flag else self.featurizer.windows(cleaned)

    def combine(self, batches: Iterable[tuple[list[int], np.ndarray]], posts: int) -> Scores:
        """The scores of posts, from batches of windows: their posts' positions, and outputs."""
        worst = np.zeros((posts, len(self.classes)))
        if self.benign is not None:
            worst[:, self.benign] = 1
        highest = np.zeros((posts, len(self.attributes)))
        if scored := list(batches):
            positions, outputs = map(np.concatenate, zip(*scored, strict=True))
            classes, attributes = split_outputs(outputs, self.config)
            np.maximum.at(highest, positions, attributes)
            if self.multi_label:
                np.maximum.at(worst, positions, classes)
            elif self.benign is None:
                np.add.at(worst, positions, classes / np.bincount(positions)[positions, None])
            else:
                # Of a post's windows, the one assigned last stays: the least benign, or a NaN.
                order = np.argsort(-classes[:, self.benign], kind="stable")
                worst[positions[order]] = classes[order]
        return Scores(worst, dict(zip(self.attributes, highest.T, strict=True)))

    def run(
        self, windows: Iterable[Window], *, overlap: bool = False
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Batches of the windows, in any order: their positions, and the network's raw outputs.

        The network needs no GIL. With `overlap`, it runs in threads while more posts are cleaned.
        """
        batches = (
            ([at for at, _ in batch], self.featurizer.encode([text for _, text in batch]))
            for batch in self._batches(iter(windows))
        )
        if not overlap:
            yield from ((positions, self.network(inputs)) for positions, inputs in batches)
            return
        waiting: deque[tuple[list[int], Future[np.ndarray]]] = deque()
        network = self.network
        network = network.for_two_callers() if isinstance(network, OnnxNetwork) else network
        with ThreadPoolExecutor(_THREADS) as threads:
            for positions, inputs in batches:
                waiting.append((positions, threads.submit(network, inputs)))
                if len(waiting) > _BATCHES_AHEAD:
                    oldest, outputs = waiting.popleft()
                    yield oldest, outputs.result()
            yield from ((positions, outputs.result()) for positions, outputs in waiting)

    def _batches(self, windows: Iterator[Window]) -> Iterator[list[Window]]:
        """Windows of similar length go together, so that a batch has little padding."""
        width = self.featurizer.width
        while pool := list(islice(windows, _POOL_SIZE)):
            if len(pool) > _SMALLEST_BATCH:
                pool.sort(key=lambda window: width(window[1]), reverse=True)
            most = len(pool) // _BATCHES_IN_POOL
            while pool:
                fitting = self.featurizer.batch_characters // max(len(pool[0][1]), 1)
                size = max(min(fitting, most), _SMALLEST_BATCH)
                yield pool[:size]
                del pool[:size]

    def harm(self, probabilities: np.ndarray) -> np.ndarray:
        """Each row's probability of not being benign, or its highest label's probability."""
        self.require_benign()
        probabilities = np.asarray(probabilities, dtype=np.float64)
        if self.benign is None:
            return probabilities.max(axis=1)
        # Summed, as 1 - P(benign) would round away the differences among harmless posts.
        return np.delete(probabilities, self.benign, axis=1).sum(axis=1)

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """The index of each row's class: benign below the threshold, else the likeliest other.

        A multi-label model gives 0 or 1 for each label of each row.
        """
        others = np.array(probabilities, dtype=np.float64)
        if self.multi_label:
            cuts = self.label_thresholds if self.threshold is None else self.threshold
            return (others >= cuts).astype(np.int64)
        if self.threshold is None or self.benign is None:
            return others.argmax(axis=1)
        is_flagged = self.harm(others) >= self.threshold
        others[:, self.benign] = -1
        return np.where(is_flagged, others.argmax(axis=1), self.benign)

    def flagged(self, probabilities: np.ndarray) -> np.ndarray:
        """Whether each row gets a class that is not benign, or any label at all."""
        self.require_benign()
        decided = self.decide(probabilities)
        return decided.sum(axis=1) > 0 if self.multi_label else decided != self.benign

    def predictions(self, probabilities: np.ndarray) -> list[Any]:
        """Each row's class, or the list of its labels."""
        if self.multi_label:
            return [list(compress(self.classes, row)) for row in self.decide(probabilities)]
        return [self.classes[index] for index in self.decide(probabilities)]

    def set_threshold(self, threshold: Threshold) -> None:
        """Flag by this threshold from now on. `"auto"` goes back to what training chose."""
        check_threshold(threshold)
        if threshold not in ("auto", None):
            self.require_benign("A threshold")
        record = {name: value for name, value in self.provenance.items() if name != "calibration"}
        self.label_thresholds = record.pop("auto_label_thresholds", self.label_thresholds)
        options = record.get("options", {})
        if "auto_threshold" not in record:  # As in the preset, and in files of version 1.
            was_auto = options.get("threshold", "auto") == "auto"
            untuned = DEFAULT_THRESHOLD if len(self.classes) == 2 else None
            record["auto_threshold"] = self.threshold if was_auto else untuned
        if threshold == "auto":
            self.threshold = record["auto_threshold"]
        elif threshold is None:
            self.threshold = DEFAULT_THRESHOLD if self.multi_label else None
        else:
            self.threshold = threshold = float(threshold)
        self.provenance = record | {"options": options | {"threshold": threshold}}

    def move_label_thresholds(self, thresholds: list[float]) -> None:
        """Give each label a new threshold. `set_threshold` goes back to those of training."""
        self.set_threshold("auto")
        self.provenance["auto_label_thresholds"] = self.label_thresholds
        self.label_thresholds = thresholds

    def set_benign(self, benign: int) -> None:
        """Make another class the harmless one. A threshold that training chose follows it."""
        if benign == self.benign:
            return
        asked = self.provenance.get("options", {}).get("threshold", "auto")
        self.set_threshold("auto")
        is_mirrored = len(self.classes) == 2 and self.threshold is not None
        self.provenance["auto_threshold"] = 1 - (self.threshold or 0) if is_mirrored else None
        self.benign = benign
        self.set_threshold(asked)

    def trained_on(self, texts: Iterable[str]) -> np.ndarray:
        """A mask of the posts that `seen` shows were trained or validated on, repeats included.

        Pass all the posts at once: matches so few that chance explains them count as none.
        """
        posts = as_posts(texts)
        return np.any([np.zeros(len(posts), bool), *(run.among(posts) for run in self.seen)], 0)

    def as_keras(self) -> KerasNetwork:
        """The network in Keras. One that was loaded for ONNX Runtime is built anew."""
        if isinstance(self.network, KerasNetwork):
            return self.network
        return KerasNetwork.build(self.recipe, self.config, self.network.weights)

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
