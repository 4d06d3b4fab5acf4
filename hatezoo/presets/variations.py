"""New posts from real ones, for the teacher to label; and disguises, which change no label."""

import random
import re
from collections.abc import Callable, Sequence

import numpy as np

from hatezoo.presets.counterfactuals import PHRASES, Composer

_IDENTITY, _GROUP = (
    re.compile(rf"\b(?:{'|'.join(sorted(set(PHRASES[name]), key=lambda w: (-len(w), w)))})\b")
    for name in ("identity", "members_of_group")
)
_NEGATION = re.compile(r" (?:not|never)\b|(?<=(?: do|are| is|uld))n ' t\b")
_AUXILIARY = re.compile(r"\b(?:are|is|should|will|must)\b")
_LONGEST = 40
_NEIGHBOURS = 12
_FUNCTION_WORDS = 120
_LEET = dict(zip("aeiost", "431057", strict=True))


class Varier:
    """Changes cleaned posts a little, so that a student sees where its teacher's mind changes.

    Args:
        posts: The cleaned posts to vary.
        words: The words that may replace one another, the most frequent first.
        vectors: A row for each of them.
    """

    def __init__(
        self, posts: Sequence[str], words: Sequence[str], vectors: np.ndarray, rng: random.Random
    ) -> None:
        self._rng, self._posts, self._composer = rng, posts, Composer([], rng)
        self._naming = [post for post in posts if _IDENTITY.search(post) or _GROUP.search(post)]
        self._similar = _neighbours(words[_FUNCTION_WORDS:], vectors[_FUNCTION_WORDS:])

    def vary(self, count: int) -> list[str]:
        """Up to `count` new posts."""
        changes: list[tuple[Callable[[str], str], Sequence[str], int]] = [
            (self.swap_groups, self._naming, 3),
            (self.swap_for_bystanders, self._naming, 1),
            (self.negate, self._naming, 1),
            (self.reword, self._posts, 6),
            (self.crop, self._posts, 2),
            (self.splice, self._posts, 2),
        ]
        drawn = self._rng.choices(changes, [share for *_, share in changes], k=count)
        posts = (change(self._shortened(self._rng.choice(pool))) for change, pool, _ in drawn)
        known = {"", *self._posts}
        return [post for post in dict.fromkeys(posts) if post not in known]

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

    def splice(self, post: str) -> str:
        first, second = post.split(), self._shortened(self._rng.choice(self._posts)).split()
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


def disguise(post: str, rng: random.Random) -> str:
    """Misspell one or two of the longer words."""
    words = post.split()
    places = [at for at, word in enumerate(words) if len(word) > 3 and word.isalpha()]
    for place in rng.sample(places, min(len(places), rng.randint(1, 2))):
        word = words[place]
        at = rng.randrange(1, len(word) - 1)
        before, letter, after = word[:at], word[at], word[at + 1 :]
        spellings = [
            before + after,
            before + after[0] + letter + after[1:],
            before + letter * 2 + after,
            f"{before}*{after}",
            f"{before} {letter}{after}",
            " ".join(word),
            "".join(_LEET.get(one, one) if rng.random() < 0.5 else one for one in word),
            word + "\0",
        ]
        words[place] = rng.choice(spellings)
    return " ".join(words).replace("\0 ", "").replace("\0", "")
