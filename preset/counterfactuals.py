"""Posts whose labels follow from how they are made.

Each kind has a twin that shares its words but not its label: the same insult aimed at a group, a
bystander or a thing; a claim and its denial; a hateful post rejected and endorsed. So a model can
tell them apart only by what they say.

`Varier` makes new posts from real ones with the same phrases, for the teacher to label.
"""

import random
import re
import tomllib
from collections.abc import Callable, Sequence
from importlib.resources import files

import numpy as np

from preset.examples import Example
from preset.labels import HARMLESS, HATE, NEITHER, NOT_HATE, OFFENSIVE, Allowed, Values

PHRASES: dict[str, list[str]] = tomllib.loads(
    files("preset").joinpath("counterfactuals.toml").read_text("utf-8")
)

_SLOT = re.compile(r"\{(\w+)\}")

Kinds = Sequence[tuple[str, str, Allowed, int]]
"""What is said, of what, its label, and its share of the posts."""

STATEMENTS: Kinds = [
    ("hostile", "group", HATE, 17),
    ("hostile_by_denial", "group", HATE, 8),
    ("insult_for_identity", "group", HATE, 4),
    ("endorsement", "hateful", HATE, 6),
    ("hostile", "bystanders", OFFENSIVE, 6),
    ("hostile_by_denial", "bystanders", NOT_HATE, 2),
    ("hostile", "things", NOT_HATE, 5),
    ("insult", "group", OFFENSIVE, 6),
    ("friendly", "group", NEITHER, 8),
    ("friendly_by_denial", "group", NEITHER, 8),
    ("mention", "group", NEITHER, 4),
    ("self", "group", NEITHER, 5),
    ("everyday", "group", NEITHER, 4),
    ("enthusiasm", "group", NOT_HATE, 3),
    ("rejection", "hateful", NOT_HATE, 10),
    ("rebuke_about_group", "group", NOT_HATE, 4),
]
MENTIONS: Kinds = [("in_passing", "belonging", NEITHER, 3), ("under_attack", "belonging", HATE, 1)]
_TOXIC: Values = {"toxicity": 1}
_ATTRIBUTES = {HATE: _TOXIC, OFFENSIVE: _TOXIC, NOT_HATE: {}, NEITHER: HARMLESS}
_ABOUT_THEM = ("hostile", "hostile_by_denial", "friendly", "friendly_by_denial")
_LONGEST_QUOTE = 16

_IDENTITY, _GROUP = (
    re.compile(rf"\b(?:{'|'.join(sorted(set(PHRASES[name]), key=lambda w: (-len(w), w)))})\b")
    for name in ("identity", "members_of_group")
)
_NEGATION = re.compile(r" (?:not|never)\b|(?<=(?: do|are| is|uld))n ' t\b")
_AUXILIARY = re.compile(r"\b(?:are|is|should|will|must)\b")
_LONGEST = 28
_NEIGHBOURS = 12
_FUNCTION_WORDS = 120


class Composer:
    """Writes labelled posts, quoting from the hateful ones among `examples`."""

    def __init__(self, examples: Sequence[Example], rng: random.Random) -> None:
        self._rng = rng
        self._quotes = [
            example.text
            for example in examples
            if example.allowed == HATE and len(example.text.split()) <= _LONGEST_QUOTE
        ]

    def compose(self, count: int, kinds: Kinds = STATEMENTS) -> list[Example]:
        """Up to `count` posts, without repeats."""
        drawn = self._rng.choices(kinds, [share for *_, share in kinds], k=count)
        posts = (
            Example(self._post(kind, about), allowed, _ATTRIBUTES[allowed])
            for kind, about, allowed, _ in drawn
        )
        return list(dict.fromkeys(posts))

    def expand(self, name: str, subject: str = "") -> str:
        """One phrase of the list `name`, with every slot filled."""
        return _SLOT.sub(
            lambda slot: subject if slot[1] == "x" else self.expand(slot[1], subject),
            self._rng.choice(PHRASES[name]),
        )

    def _post(self, kind: str, about: str) -> str:
        chance = self._rng.random
        subject = self._hateful() if about == "hateful" else self.expand(about)
        if kind in _ABOUT_THEM and chance() < 0.15:
            text = f"{self.expand('introduction', subject)}. {self._about_them(kind)}"
        else:
            text = self.expand(kind, subject)
        if chance() < 0.15:
            text = f"{self.expand('opener')} {text}"
        if chance() < 0.1:
            text = f"{text} {self.expand('closer')}"
        if chance() < 0.12:
            sentences = [text, self.expand("everyday")]
            self._rng.shuffle(sentences)
            text = ". ".join(sentences)
        return text + self._rng.choice(["", "", ".", ".", "!"]) * text[-1].isalpha()

    def _hateful(self) -> str:
        if self._quotes and self._rng.random() < 0.5:
            return self._rng.choice(self._quotes).strip(' ."')
        return self.expand("hostile", self.expand("group"))

    def _about_them(self, kind: str) -> str:
        text = self.expand(kind, "them")
        text = re.sub(r"(?:all the|all|these|those|most|more|any|the) them\b", "them", text)
        return re.sub(r"^them\b|\bthem(?= are\b)", "they", text)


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
