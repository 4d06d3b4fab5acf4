"""New posts made from real ones, for the teacher to label."""

import random
import re
from collections.abc import Callable, Sequence

import numpy as np

from preset.counterfactuals import PHRASES, Composer

_IDENTITY, _GROUP = (
    re.compile(rf"\b(?:{'|'.join(sorted(set(PHRASES[name]), key=lambda w: (-len(w), w)))})\b")
    for name in ("identity", "members_of_group")
)
_NEGATION = re.compile(r" (?:not|never)\b|(?<=(?: do|are| is|uld))n ' t\b")
_AUXILIARY = re.compile(r"\b(?:are|is|should|will|must)\b")
_LONGEST = 28
_NEIGHBOURS = 12
_FUNCTION_WORDS = 120


class Varier:
    """Changes cleaned posts a little, so that a student sees where its teacher's mind changes.

    Args:
        words: The words that may replace one another, the most frequent first.
        vectors: A row for each of them.
    """

    def __init__(self, words: Sequence[str], vectors: np.ndarray, rng: random.Random) -> None:
        self._rng, self._composer = rng, Composer([], rng)
        self._similar = _neighbours(words[_FUNCTION_WORDS:], vectors[_FUNCTION_WORDS:])

    def vary(self, posts: Sequence[str], count: int) -> list[str]:
        """Up to `count` new posts."""
        naming = [post for post in posts if _IDENTITY.search(post) or _GROUP.search(post)]
        changes: list[tuple[Callable[[str], str], Sequence[str], float]] = [
            (self.swap_groups, naming, 3),
            (self.swap_for_bystanders, naming, 1),
            (self.negate, naming, 1),
            (self.reword, posts, 8),
            (self.crop, posts, 2),
            (lambda post: self.splice(post, self._rng.choice(posts)), posts, 2),
        ]
        weights = [share * (len(pool) / len(posts)) ** 0.5 for _, pool, share in changes]
        drawn = self._rng.choices(changes, weights, k=count)
        varied = (change(self._shortened(self._rng.choice(pool))) for change, pool, _ in drawn)
        known = {"", *posts}
        return [post for post in dict.fromkeys(varied) if post not in known]

    def swap_groups(self, post: str) -> str:
        identity, group = self._composer.expand("identity"), self._composer.expand("group")
        return _GROUP.sub(group, _IDENTITY.sub(identity, post))

    def swap_for_bystanders(self, post: str) -> str:
        others = self._composer.expand(self._rng.choice(["bystanders", "things"]))
        return _GROUP.sub(others, _IDENTITY.sub("", post))

    def negate(self, post: str) -> str:
        """Take out a negation, or else put one in."""
        affirmed, found = _NEGATION.subn("", post, count=1)
        return affirmed if found else _AUXILIARY.sub(r"\g<0> not", post, count=1)

    def reword(self, post: str) -> str:
        """Replace a third of the words with similar ones, which also teaches the rare words."""
        return " ".join(
            self._rng.choice(self._similar.get(word, [word])) if self._rng.random() < 0.35 else word
            for word in post.split()
        )

    def crop(self, post: str) -> str:
        words = post.split()
        size = self._rng.randint(1, max(2 * len(words) // 3, 1))
        start = self._rng.randint(0, max(len(words) - size, 0))
        return " ".join(words[start : start + size])

    def splice(self, post: str, other: str) -> str:
        first, second = post.split(), self._shortened(other).split()
        return " ".join(first[: len(first) // 2] + second[len(second) // 2 :])

    def _shortened(self, post: str) -> str:
        """The teacher's time goes with the length, and short posts teach more for it."""
        words = post.split()
        start = self._rng.randint(0, max(len(words) - _LONGEST, 0))
        return " ".join(words[start : start + _LONGEST])


def _neighbours(words: Sequence[str], vectors: np.ndarray) -> dict[str, list[str]]:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = {}
    for start in range(0, len(words), 1024):
        closeness = units[start : start + 1024] @ units.T
        kept = min(_NEIGHBOURS, len(words) - 1)
        for word, rows in zip(words[start:], np.argpartition(-closeness, kept), strict=False):
            nearest[word] = [words[row] for row in rows[: kept + 1] if words[row] != word]
    return nearest
