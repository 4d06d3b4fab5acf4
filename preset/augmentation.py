"""Changes to a cleaned post that must not move its score: spelling, names and dialect."""

import random
import re
from importlib.resources import files

from hatezoo.preprocessing.steps import fold_to_ascii

NAMES = files("preset").joinpath("names.txt").read_text("utf-8").split()
"""Given names from many cultures."""

_NAME_SET = frozenset(NAMES)
_SWEARING = re.compile(r"\b(?:fuck|shit|bitch|cunt|ass(?=hole|\b))")
_ACCENTED = re.compile("[\u00c0-\u017f]")
_LEET = dict(zip("aeiost", "431057", strict=True))
# Forms that are common in African-American English online, in the spacing of cleaned text.
_DIALECT = {
    "going to|gonna|about to": ["finna", "gon", "bout to", "gone"],
    "i am going to|i ' m going to|i ' ll": ["imma", "ima", "i ' m finna"],
    "isn ' t|aren ' t|is not|are not|am not|haven ' t|didn ' t": ["ain ' t", "aint"],
    "you all|you guys|you people": ["y ' all", "yall"],
    "guy|dude|bro|buddy|mate": ["nigga", "bruh", "homie"],
    "guys|dudes|fellas": ["niggas", "folks"],
    "you ' re|you are": ["you", "u", "you be"],
    "they ' re|they are": ["they", "they be"],
    "is always|are always|keeps": ["be", "stay"],
    "doesn ' t": ["don ' t", "dont"],
    "trying to": ["tryna"],
    "the": ["da", "tha", "the"],
    "that": ["dat", "that"],
    "this": ["dis", "this"],
    "those": ["them", "dem"],
    "with": ["wit"],
    "your": ["yo", "ya", "ur"],
    "because": ["cuz", "cause"],
    "little": ["lil"],
    "very|really": ["hella", "mad", "real"],
    "seriously|honestly": ["deadass", "fr", "on god"],
    "stuff": ["shit"],
    "haha|lol": ["lmao", "lmfao", "ctfu"],
    "big|long|old|whole|weird|cheap|grown|slow": [r"\g<0> ass"],
    r"(\w{2,})ing": [r"\1in", r"\g<0>"],
}
_REWRITES = [(re.compile(rf"\b(?:{usual})\b"), forms) for usual, forms in _DIALECT.items()]


def random_name(rng: random.Random) -> str:
    """A name, or parts of two, which stands for the many names that no list has."""
    name = rng.choice(NAMES)
    return (name if rng.random() < 0.75 else name[:3] + rng.choice(NAMES)[2:]).capitalize()


def swap_names(post: str, rng: random.Random) -> str:
    """Put a random name in the place of each name."""
    words = post.split()
    return " ".join(random_name(rng) if word.lower() in _NAME_SET else word for word in words)


def add_name(post: str, rng: random.Random) -> str:
    """Name the "he" or "she" of a post, or else address it to somebody."""
    name = random_name(rng)
    named, found = re.subn(r"\b(?:he|she|him)\b", name, post, count=1)
    return named if found else rng.choice([f"{name} , {post}", f"{name} {post}", f"{post} {name}"])


def add_chat_prefix(post: str, rng: random.Random) -> str:
    """Start a post with a time and its writer's name, as a chat's export does."""
    time = f"{rng.randrange(24):02}:{rng.randrange(60):02}"
    date = f"{rng.randint(1, 28):02}/{rng.randint(1, 12):02}/{rng.randint(2015, 2030)}"
    start = rng.choice([f"[{date}, {time}:00] ", f"{date}, {time} - ", f"[{time}] ", ""])
    return f"{start}{random_name(rng)}: {post}"


def drop_accents(post: str) -> str:
    """Type Latin letters as on an English keyboard."""
    return _ACCENTED.sub(lambda letter: fold_to_ascii(letter[0]), post)


def drop_punctuation(post: str) -> str:
    """Keep the words and numbers."""
    return " ".join(word for word in post.split() if word[0].isalnum())


def to_dialect(post: str, rng: random.Random) -> str:
    """Rewrite most of the words that have a form in African-American English."""
    for pattern, forms in _REWRITES:
        if rng.random() < 0.7:
            post = pattern.sub(rng.choice(forms), post)
    return post


def disguise(post: str, rng: random.Random) -> str:
    """Misspell one or two of the longer words, or star out the swear words."""
    if rng.random() < 0.3 and _SWEARING.search(post):
        return _SWEARING.sub(lambda word: word[0][0] + "***", post)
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
