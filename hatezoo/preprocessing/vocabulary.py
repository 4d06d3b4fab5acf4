"""Which words a model keeps, and their mapping to the rows of an embedding matrix."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from hatezoo.errors import HatezooError, HatezooWarning, unknown_choice

Side = Literal["front", "end"]

_UNKNOWN_ID = 1
_HANDLE = re.compile(r"@[\w.@-]+|\bu/[\w-]+", re.ASCII)  # as on Mastodon, Bluesky and Reddit
_SAME_START = 60  # letters; a retweet that was cut short keeps more

NO_WORD = ""
"""Fills a vocabulary that would be empty, which no network or estimator takes. No post has it."""


def document_frequencies(
    texts: Sequence[str],
    cleaned: Sequence[str],
    analyse: Callable[[str], Iterable[str]],
    min_posts: int | None,
) -> dict[str, int]:
    """How many posts have each term that a model may store: those of `min_posts` distinct posts.

    A term that one post alone has may be a name, a number or a password. Every featurizer chooses
    its terms among these. A post and its near-duplicates, such as retweets, count as one post,
    and so do posts that open alike at length.

    Args:
        texts: The raw training posts.
        cleaned: Each of them as the featurizer reads it.
        analyse: From a cleaned post to its words or n-grams.
        min_posts: None keeps every term.
    """
    from hatezoo.data.splits import near_key

    counts = Counter(term for post in cleaned for term in set(analyse(post)))
    if not min_posts:
        return counts
    repeats, distinct = defaultdict(list), counts.copy()
    for text, post in zip(texts, cleaned, strict=True):
        repeats[near_key(_HANDLE.sub("", text))[:_SAME_START]].append(post)
    for posts in (posts for posts in repeats.values() if len(posts) > 1):
        in_group = Counter(term for post in posts for term in set(analyse(post)))
        distinct.subtract({term: count - 1 for term, count in in_group.items()})
    return {term: count for term, count in counts.items() if distinct[term] >= min_posts}


def shared_words(texts: Sequence[str], cleaned: Sequence[str], min_posts: int | None) -> list[str]:
    """The cleaned posts with only the words that `document_frequencies` allows, to fit on."""
    if not min_posts:
        return list(cleaned)
    kept = document_frequencies(texts, cleaned, str.split, min_posts)
    if not kept:
        warn_of_no_shared_words(min_posts)
    return [" ".join(filter(kept.__contains__, post.split())) for post in cleaned]


def warn_of_no_shared_words(min_posts: int) -> None:
    """Say that a tiny training set has left a model without a vocabulary."""
    message = (
        f"No word is in {min_posts} different training posts, so the model knows none. "
        "Add posts, or set min_posts=1, which saves every word in the model's file."
    )
    warnings.warn(message, HatezooWarning, stacklevel=3)


class Vocabulary:
    """Number `words` in order. Id 0 is padding.

    With `keep_unknown`, id 1 stands for every other word; without it, other words are dropped.

    >>> vocabulary = Vocabulary.fit([["good", "dog"], ["good", "cat"]])
    >>> vocabulary.encode([["good", "old", "dog"]], length=4).tolist()
    [[0, 0, 1, 3]]
    """

    def __init__(self, words: Iterable[str], keep_unknown: bool = False) -> None:
        self.words = list(_not_a_string(words))
        self.keep_unknown = keep_unknown
        self._ids = {word: index for index, word in enumerate(self.words, self.first_id)}
        if len(self._ids) < len(self.words):
            repeated, _ = Counter(self.words).most_common(1)[0]
            raise HatezooError(f"The vocabulary repeats {repeated!r}. List each word once.")

    @classmethod
    def fit(
        cls,
        posts: Iterable[Sequence[str]],
        *,
        max_words: int | None = None,
        min_count: int = 1,
        keep_unknown: bool = False,
    ) -> "Vocabulary":
        """The `max_words` most frequent words that occur at least `min_count` times.

        Ties are broken alphabetically, so the order of the posts does not matter.
        """
        if max_words is not None and max_words < 1:
            raise HatezooError(f"max_words must be at least 1, or None for all, not {max_words}.")
        counts = Counter(word for post in posts for word in _not_a_string(post))
        words = [word for word, count in counts.items() if count >= min_count]
        words.sort(key=lambda word: (-counts[word], word))
        return cls(words[:max_words], keep_unknown)

    @property
    def first_id(self) -> int:
        """The id of `words[0]`."""
        return _UNKNOWN_ID + 1 if self.keep_unknown else 1

    @property
    def size(self) -> int:
        """The number of rows that an embedding matrix needs."""
        return self.first_id + len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._ids

    def count(self, words: Sequence[str]) -> int:
        """How many of `words` get an id."""
        return len(words) if self.keep_unknown else sum(map(self._ids.__contains__, words))

    def encode(
        self,
        posts: Iterable[Sequence[str]],
        length: int,
        *,
        pad: Side = "front",
        truncate: Side = "front",
    ) -> NDArray[np.int32]:
        """Ids of shape (posts, length).

        `pad` is the side where a short post gets zeros, and `truncate` the side where a long one
        loses words. Dropped unknown words do not count towards the length.
        """
        for side in (pad, truncate):
            if side not in get_args(Side):
                raise unknown_choice("side", side, get_args(Side))
        if length < 1:
            raise HatezooError(f"The length must be at least 1, not {length}.")
        kept = slice(-length, None) if truncate == "front" else slice(length)
        ids = [self._look_up(_not_a_string(post))[kept] for post in posts]
        is_word = np.arange(length) < np.fromiter(map(len, ids), int)[:, None]
        encoded = np.zeros(is_word.shape, dtype=np.int32)
        encoded[is_word[:, ::-1] if pad == "front" else is_word] = list(chain.from_iterable(ids))
        return encoded

    def _look_up(self, words: Iterable[str]) -> list[int]:
        if self.keep_unknown:
            return list(map(self._ids.get, words, repeat(_UNKNOWN_ID)))
        return list(filter(None, map(self._ids.get, words)))


def _not_a_string(words: Iterable[str]) -> Iterable[str]:
    """A string would pass silently as a list of one-letter words."""
    if isinstance(words, str):
        raise HatezooError("Expected a list of words, not a string. Use text.split().")
    return words
