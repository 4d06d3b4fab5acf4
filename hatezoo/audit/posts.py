"""The posts that an audit tests on, and whether the model was trained on them."""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from hatezoo.audit.model import AuditedModel, hate_classes_of, is_named_hate
from hatezoo.data.corpora import CORPORA, load_corpus
from hatezoo.data.posts import Corpus, EncodedPosts
from hatezoo.data.splits import letters_key
from hatezoo.errors import UnavailableError, unknown_choice

Results = dict[str, Any]
"""One section's results, as JSON data."""
Overlap = Literal["seen", "same corpus", "none", "unknown"]

USER_POSTS = "your posts"

_SPLITS = ("train", "val", "dev", "test", "fb", "sm")
_TEST_SPLITS = {"test", "fb", "sm"}
_BUCKETS = 5
_REMNANT = 0.02  # So few posts beside those trained on are ones that training dropped.
# WZ-LS is built on Waseem and Hovy's tweets.
_SHARES_POSTS = {"waseem": "wz-ls", "wz-ls": "waseem"}
# Test posts, and a training corpus that is drawn from the same collection.
_SAME_COLLECTION = {
    "dynahate": "dynahate-extra",
    "perspective-scores": "wikipedia-toxic",
    "ru-paradetox": "ru-2ch-pikabu",
    "ru-2ch-pikabu": "ru-paradetox",
}


class NotRunError(UnavailableError):
    """A section does not apply to this model or these posts. The message says why."""


@dataclass(frozen=True)
class AuditPosts(Corpus):
    """A corpus to test on.

    Attributes:
        hate_labels: The labels that count as hate.
        digest: The SHA-256 of the whole corpus or file, to compare with a model's provenance.
        left_out: How many posts were taken out because the model was trained on them.
    """

    hate_labels: tuple[str, ...] = ("hate",)
    digest: str | None = None
    left_out: int = 0

    @classmethod
    def load(cls, name: str) -> Self:
        """A whole corpus of the catalogue."""
        corpus, info = load_corpus(name), CORPORA[name]
        hate = tuple(hate_classes_of(info.classes, info.benign))
        return cls(**vars(corpus), hate_labels=hate, digest=_digest(corpus.texts))

    @classmethod
    def of_user(cls, data: EncodedPosts) -> Self:
        """A user's own posts. With several labels a post, any of them makes it harmful."""
        if data.require_benign().multi_label:
            classes, benign, targets = ["harmless", "harmful"], "harmless", data.is_harmful
        else:
            classes, benign = list(map(str, data.classes)), str(data.benign_label)
            targets = data.targets
        texts, labels = data.posts.tolist(), [classes[target] for target in targets.tolist()]
        hate = tuple(hate_classes_of(classes, benign))
        return cls(
            USER_POSTS, texts, labels, benign=benign, hate_labels=hate, digest=_digest(texts)
        )

    @property
    def is_hate(self) -> np.ndarray:
        """A mask of the posts with one of the `hate_labels`."""
        return np.array([label in self.hate_labels for label in self.labels], dtype=bool)

    def column(self, name: str) -> np.ndarray:
        """One of the `columns`, as an array."""
        return np.array(self.columns[name])

    def sample(self, limit: int) -> Self:
        """A random sample of up to `limit` posts."""
        return self.take(fixed_permutation(len(self.texts))[:limit])

    def balanced_sample(self, limit: int) -> Self:
        """Up to `limit` posts, half of them hateful, for metrics that ignore the class balance."""
        order = fixed_permutation(len(self.texts))
        is_hate = self.is_hate[order]
        return self.take([*order[is_hate][: limit // 2], *order[~is_hate][: limit // 2]])


def fixed_permutation(size: int) -> np.ndarray:
    """A fixed permutation: the same for every model and every NumPy release."""
    return np.random.RandomState(0).permutation(size)


def split_corpus(name: str) -> tuple[AuditPosts, AuditPosts]:
    """A corpus's training and test posts: the official ones, or else an 80/20 split.

    A corpus that is only for the audit is all test posts.
    """
    whole = AuditPosts.load(name)
    if CORPORA[name].audit_only:
        return whole.take([]), whole
    if _TEST_SPLITS.intersection(whole.splits or ()):
        is_test = np.isin(whole.splits or [], list(_TEST_SPLITS))
        is_train = np.array(whole.splits) == "train"
    else:
        # Split by a hash of the text, so that duplicates stay together, even across corpora.
        keys = whole.columns.get("group") or map(letters_key, whole.texts)
        is_test = np.array([zlib.crc32(key.encode()) % _BUCKETS == 0 for key in keys])
        whole, is_train = replace(whole, splits=None), ~is_test
    return whole.take(np.flatnonzero(is_train)), whole.take(np.flatnonzero(is_test))


def _digest(texts: list[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


class TrainingSource(NamedTuple):
    """A corpus or file that a model was trained on. Empty `splits` means all of it."""

    name: str
    splits: tuple[str, ...] = ()
    digest: str | None = None

    def __str__(self) -> str:
        return f"{self.name} ({', '.join(self.splits)})" if self.splits else self.name


@dataclass(frozen=True)
class TrainingData:
    """What a model was trained on.

    Attributes:
        sources: None if they are unknown.
        has_seen: A mask of the given posts that it was trained on, if it keeps that record.
    """

    sources: tuple[TrainingSource, ...] | None
    has_seen: Callable[[list[str]], np.ndarray] | None = None

    @classmethod
    def from_provenance(cls, provenance: Mapping[str, Any]) -> Self:
        """Read a saved model's provenance. If it is malformed, the training data is unknown."""
        try:
            records = [*provenance.get("corpora", ()), *filter(None, [provenance.get("data")])]
            sources = tuple(
                TrainingSource(str(one["name"]), tuple(map(str, one["splits"])), one.get("sha256"))
                for one in records
            )
        except (KeyError, TypeError):
            return cls(None)
        return cls(sources or None)

    @classmethod
    def from_names(cls, names: Iterable[str]) -> Self:
        """From names such as `davidson`, for a whole corpus, and `hatexplain:train`."""
        sources = []
        for given in names:
            name, *splits = str(given).lower().split(":")
            if name not in CORPORA:
                raise unknown_choice("corpus", name, CORPORA)
            for split in splits:
                if split not in _SPLITS:
                    raise unknown_choice("split", split, _SPLITS)
            sources.append(TrainingSource(name, tuple(splits)))
        return cls(tuple(sources))

    def without_seen(self, posts: AuditPosts) -> AuditPosts:
        """The posts that the model was not trained on, as far as its record shows."""
        if self.has_seen is None or not (is_seen := self.has_seen(posts.texts)).any():
            return posts
        fresh = replace(posts.take(np.flatnonzero(~is_seen)), left_out=int(is_seen.sum()))
        is_a_remnant = len(fresh.texts) < fresh.left_out * _REMNANT
        if is_a_remnant or len(set(fresh.is_hate)) < max(len(set(posts.is_hate)), 1):
            raise NotRunError(
                f"The model was trained on {fresh.left_out:,} of the {len(posts.texts):,} posts, "
                "which leaves too few to test on. Use posts that it has not seen."
            )
        return fresh

    def overlap(self, posts: AuditPosts) -> Overlap:
        """How the training data overlaps with `posts`. `report.toml` explains each answer."""
        sources, splits = self.sources or (), set(posts.splits or ())
        if self.has_seen and not splits:  # Then a corpus's "train" is what `split_corpus` gives.
            splits = {"test"}
        same = [source for source in sources if _is_same_corpus(source.name, posts.name)]
        names = {source.name for source in sources}
        if (
            _SHARES_POSTS.get(posts.name) in names
            or any(
                source.digest is not None and source.digest == posts.digest for source in sources
            )
            or any(not (source.splits and splits) or splits & set(source.splits) for source in same)
        ):
            return "seen"
        is_own = posts.name == USER_POSTS
        if same or _SAME_COLLECTION.get(posts.name) in names or (posts.left_out and not is_own):
            return "same corpus"
        # A user's file, whether trained or tested on, may contain posts from any corpus.
        if self.has_seen is None:
            is_known = self.sources is not None and not is_own and names <= CORPORA.keys()
        else:  # The record lacks the corpora of a preset that the model was adapted from.
            is_known = not (is_own and names & CORPORA.keys())
        return "none" if is_known else "unknown"

    def names(self) -> list[str] | None:
        """The sources, as a report lists them."""
        return None if self.sources is None else [str(source) for source in self.sources]


def _is_same_corpus(one: str, other: str) -> bool:
    """Whether they are one corpus, or one is a language of the other."""
    wholes = {name: CORPORA[name].part_of for name in (one, other) if name in CORPORA}
    return one in (other, wholes.get(other)) or other == wholes.get(one)


@dataclass
class AuditContext:
    """What the sections of one audit share: the model, and the test sets, each loaded once.

    Attributes:
        on: The test set, or a corpus's name, for the sections that accept any labelled posts.
        max_posts: The most posts that a section samples from one corpus.
        always_hate_score: Always use the hate score, because the user chose its classes.
    """

    model: AuditedModel
    training: TrainingData
    on: str | AuditPosts
    max_posts: int
    always_hate_score: bool = False
    _read: dict[str, tuple[AuditPosts, AuditPosts] | UnavailableError] = field(default_factory=dict)

    def split(self, corpus: str) -> tuple[AuditPosts, AuditPosts]:
        """A corpus's training and test posts. A download that failed is not tried again."""
        if corpus not in self._read:
            try:
                self._read[corpus] = split_corpus(corpus)
            except UnavailableError as error:
                self._read[corpus] = error
        if isinstance(found := self._read[corpus], UnavailableError):
            raise found
        return found

    def test_posts(self, corpus: str) -> AuditPosts:
        """A corpus's test posts, without those that the model was trained on."""
        return self.training.without_seen(self.split(corpus)[1])

    @property
    def posts(self) -> AuditPosts:
        """The test set that `on` names."""
        return self.test_posts(self.on) if isinstance(self.on, str) else self.on

    def model_for(self, posts: AuditPosts) -> AuditedModel:
        """The model with its hate score, or with 1 - P(benign) for labels such as `removed`."""
        is_about_hate = self.always_hate_score or any(map(is_named_hate, posts.hate_labels))
        return self.model if is_about_hate else self.model.by_harm()

    def should_flag(self, posts: AuditPosts) -> np.ndarray:
        """A mask of the posts that the model ought to flag."""
        if self.model.flags_any_harm:
            return np.array(posts.labels) != posts.benign
        return posts.is_hate

    def describe(self, posts: AuditPosts) -> Results:
        """A description of a test set for the report. It includes no post's text."""
        return {
            "corpus": posts.name,
            "splits": sorted(set(posts.splits or ())),
            "posts": len(posts.texts),
            "hateful": int(posts.is_hate.sum()),
            "hate_labels": list(posts.hate_labels),
            "overlap": self.training.overlap(posts),
            **({"left_out": posts.left_out} if posts.left_out else {}),
        }
