"""Posts whose labels follow from how they are made.

Each kind has a twin that shares its words but not its label: the same insult aimed at a group, a
bystander or a thing; a claim and its denial; a hateful post rejected and endorsed. So a model can
tell them apart only by what they say.
"""

import random
import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files

from preset.examples import Example
from preset.labels import HARMLESS, HATE, NEITHER, NOT_HATE, OFFENSIVE, Allowed, Values

PHRASES: dict[str, list[str]] = tomllib.loads(
    files("preset").joinpath("phrases.toml").read_text("utf-8")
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
