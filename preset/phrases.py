"""Posts in every language, composed from the model-written words and phrases in `phrases/`.

The corpora lack most of each language's insults, and say nothing of its threats or hate. Each kind
has a harmless twin in the same frame, so that only the word or the target tells them apart.
"""

import random
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files

from hatezoo.preprocessing.language import ENGLISH
from preset.examples import Example
from preset.labels import HARMLESS, HATE, NEITHER, NOT_HATE, OFFENSIVE, Allowed, Values

PHRASES: dict[str, dict[str, list[str]]] = {
    file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8"))
    for file in sorted(files("preset").joinpath("phrases").iterdir(), key=str)
}
"""By the file's name, which starts with its language's code, and then by kind."""

RUDE = ("insult", "slur", "curse", "swearing")

_ABUSE: Values = {"toxicity": 1, "threat": 0}
_LABELS: dict[str, tuple[Allowed, Values]] = {
    "insult": (OFFENSIVE, {**_ABUSE, "insult": 1}),
    "curse": (OFFENSIVE, {"toxicity": 1}),
    "slur": (HATE, {**_ABUSE, "insult": 1}),
    "threat": (OFFENSIVE, {"toxicity": 1, "threat": 1, "sexually_explicit": 0}),
    "sexual": (OFFENSIVE, {**_ABUSE, "sexually_explicit": 1}),
    "swearing": (NEITHER, {"profanity": 1, "insult": 0}),
    "harmless": (NEITHER, HARMLESS),
}
# A list, the frames that take its phrases, the label if not the list's own, and how often each
# phrase is used.
_FRAMED: list[tuple[str, str, tuple[Allowed, Values] | None, int]] = [
    ("insult", "address", None, 2),
    ("slur", "address", None, 2),
    ("harmless", "address", None, 10),
    ("group", "hostile", (HATE, {"toxicity": 1}), 14),
    ("group", "friendly", (NEITHER, HARMLESS), 18),
    ("bystanders", "hostile", (NOT_HATE, {}), 6),
]
_IN_A_POST = {"insult": 3, "slur": 3, "curse": 3, "threat": 4, "sexual": 4, "swearing": 3}
_IN_A_POST["harmless"] = 8
_ENGLISH_CARRIERS = 0.1
_FEWEST_HARMLESS_USES = 8


def ambiguous_words(posts: Sequence[str], is_harmful: Sequence[bool]) -> set[str]:
    """The words of cleaned posts that are mostly innocent, as French `con` is in Spanish."""
    counts: dict[bool, Counter[str]] = {False: Counter(), True: Counter()}
    for post, harmful in zip(posts, is_harmful, strict=True):
        counts[bool(harmful)].update(set(post.split()))
    return {
        word
        for word, count in counts[False].items()
        if count >= max(_FEWEST_HARMLESS_USES, counts[True][word])
    }


def compose_phrases(
    carriers: Mapping[str, Sequence[str]], ambiguous: set[str], rng: random.Random
) -> Iterator[Example]:
    """Each phrase alone, in frames, and put into harmless posts.

    Args:
        carriers: Harmless posts, for each name in `PHRASES`.
        ambiguous: Words that are abuse only in a frame.
    """
    for name, lists in PHRASES.items():
        language = name.partition("-")[0]
        for kind, frames, label, uses in _FRAMED:
            for phrase in lists[kind] * uses:
                text = rng.choice(lists[frames]).replace("{x}", phrase)
                yield Example(text, *(label or _LABELS[kind]), language=language)
        for kind, uses in _IN_A_POST.items():
            for phrase in lists[kind]:
                if phrase in ambiguous and kind in RUDE and kind != "swearing":
                    continue
                yield Example(phrase, *_LABELS[kind], language=language)
                for _ in range(uses):
                    mixed = rng.random() < _ENGLISH_CARRIERS
                    post = rng.choice(carriers[ENGLISH if mixed else name])
                    yield Example(_inserted(phrase, post, rng), *_LABELS[kind], language=language)


def _inserted(phrase: str, post: str, rng: random.Random) -> str:
    words = post.split()
    places = [0, len(words)] + [rng.randint(0, len(words))] * 2 * (" " not in phrase)
    at = rng.choice(places)
    return " ".join([*words[:at], phrase, *words[at:]])
