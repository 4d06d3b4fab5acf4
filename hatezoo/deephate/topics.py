"""The topic branch (section 3.3): an LDA whose posts keep to few topics, and its choice of words.

A word `w` of a post takes the topic `z` with the weight

    n_dz · (n_zw + β) / (n_z + βV) · exp(-H²)

where the counts leave that word out, and `H` is the entropy that the post's topic counts would then
have. There is no α in it, so a topic that has left a post never returns.

From a random start that rule settles most posts on one topic before the topics mean anything, and
every topic ends up with the corpus's commonest words. So we start it from a run of plain LDA.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.preprocessing.steps import STOP_WORDS

TokenIdLists = Sequence[Sequence[int]]

MIN_POSTS = 5
"""A word is kept if it occurs in this many of the posts that are kept."""
MIN_WORDS = 3
"""A post is kept if it has this many of the words that are kept."""
TOPIC_COUNTS = range(5, 21)
"""The numbers of topics that the paper tries."""

# The sampler steps through a post a word at a time, so one huge post would hold up every sweep.
_MAX_FITTED_WORDS = 200
_INFERRED_AT_ONCE = 256
_HELD_OUT_SHARE = 0.2
_STOP_SHARE = 0.1
# Cleaning has deleted the apostrophes, so a contraction is one word, and the list lacks some.
_CONTRACTED = "im ive ill id hes weve theyre theyve thats theres whats cant"
_STOP_WORDS = {word.replace("'", "") for word in STOP_WORDS}.union(_CONTRACTED.split())


class TopicModel:
    """Fitted topics: `counts` says how often each of `words` was assigned to each."""

    def __init__(self, words: Sequence[str], counts: np.ndarray) -> None:
        self.words, self.counts = list(words), counts
        self._ids = {word: index for index, word in enumerate(self.words)}
        self._word_probabilities = topic_word_probabilities(counts)

    @property
    def num_topics(self) -> int:
        return self.counts.shape[1]

    def transform(self, cleaned: Sequence[str]) -> np.ndarray:
        """Each post's topic proportions, which depend on that post alone.

        A post with fewer than three of the model's words gets the uniform vector.
        """
        return self._proportions(self._look_up(cleaned), MIN_WORDS).astype(np.float32)

    def log_likelihood(self, cleaned: Sequence[str]) -> float:
        """The mean log-probability of every second word of unseen posts, given their other words.

        Scoring the words that chose the topics would reward any number of topics over a lower one.
        """
        posts = [post for post in self._look_up(cleaned) if len(post) >= MIN_WORDS]
        if not posts:
            raise HatezooError("Too few posts share enough words to compare topics. Add posts.")
        mixtures = self._proportions([post[::2] for post in posts], min_words=2)
        probabilities = [
            self._word_probabilities[p[1::2]] @ mix for p, mix in zip(posts, mixtures, strict=True)
        ]
        return float(np.log(np.concatenate(probabilities)).mean())

    def top_words(self, count: int = 10) -> list[list[str]]:
        """Each topic's likeliest words, the likeliest first."""
        return [
            [self.words[at] for at in np.argsort(-topic, kind="stable")[:count] if topic[at]]
            for topic in self.counts.T
        ]

    def state(self) -> dict[str, Any]:
        """JSON data for `from_state`: for each topic, the counts of the words that it has."""
        return {
            "counts": [
                {self.words[at]: int(topic[at]) for at in np.flatnonzero(topic)}
                for topic in self.counts.T
            ]
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Rebuild from `state()`."""
        topics = state["counts"]
        words = sorted(set().union(*topics))
        counts = [[topic.get(word, 0) for topic in topics] for word in words]
        return cls(words, np.array(counts, dtype=np.int64).reshape(len(words), len(topics)))

    def _look_up(self, cleaned: Sequence[str]) -> list[list[int]]:
        return [[self._ids[word] for word in post.split() if word in self._ids] for post in cleaned]

    def _proportions(self, posts: TokenIdLists, min_words: int) -> np.ndarray:
        counts = np.zeros((len(posts), self.num_topics))
        long_enough = [row for row, post in enumerate(posts) if len(post) >= min_words]
        for first in range(0, len(long_enough), _INFERRED_AT_ONCE):
            rows = long_enough[first : first + _INFERRED_AT_ONCE]
            counts[rows] = infer_topics([posts[row] for row in rows], self._word_probabilities)
        return proportions(counts)


def filter_posts(cleaned: Sequence[str], *, english: bool = True) -> list[list[str]]:
    """The words of each post that topics are fitted on; none for a post that is too short.

    Stop words go, and so do words that are not English, which we take to be those with anything
    but the letters a to z. Rare words and short posts then go in turn, until neither is left.
    In another language, the stop words are taken to be those that a tenth of the posts have.
    """
    keep: Callable[[str], bool] = _is_content_word
    if not english:
        counts = Counter(word for post in cleaned for word in set(post.split()))
        keep = {word for word, n in counts.items() if n < _STOP_SHARE * len(cleaned)}.__contains__
    posts = [list(filter(keep, post.split()))[:_MAX_FITTED_WORDS] for post in cleaned]
    while True:
        frequency = Counter(word for post in posts for word in set(post))
        common = ([word for word in post if frequency[word] >= MIN_POSTS] for post in posts)
        kept = [post if len(post) >= MIN_WORDS else [] for post in common]
        if kept == posts:
            return posts
        posts = kept


def fit_topics(
    cleaned: Sequence[str], num_topics: int, seed: int, *, english: bool = True
) -> TopicModel:
    """Learn topics from training posts. If none passes the filter, every vector is uniform."""
    return _fit_filtered(filter_posts(cleaned, english=english), num_topics, seed)


def search_topics(
    cleaned: Sequence[str], seed: int, candidates: Iterable[int] = TOPIC_COUNTS
) -> dict[int, float]:
    """For each number of topics, the `log_likelihood` of a fifth of the posts, fitted on the rest.

    Pass training posts only. Higher is better.
    """
    shuffled = [cleaned[at] for at in np.random.default_rng(seed).permutation(len(cleaned))]
    cut = round(_HELD_OUT_SHARE * len(shuffled))
    held_out, fitted = shuffled[:cut], filter_posts(shuffled[cut:])
    return {
        count: _fit_filtered(fitted, count, seed).log_likelihood(held_out) for count in candidates
    }


def _fit_filtered(posts: Sequence[Sequence[str]], num_topics: int, seed: int) -> TopicModel:
    words = sorted({word for post in posts for word in post})
    ids = {word: index for index, word in enumerate(words)}
    numbered = [[ids[word] for word in post] for post in posts if post]
    return TopicModel(words, sample_topics(numbered, len(words), num_topics, seed).word_topics)


def _is_content_word(word: str) -> bool:
    return word.isascii() and word.isalpha() and word not in _STOP_WORDS


WORD_PRIOR = 0.01
"""β."""
TOPIC_PRIOR = 50
"""α times the number of topics. It only smooths the final proportions."""
WARM_UP_SWEEPS = 150
"""Of plain LDA, before the authors' own."""
SWEEPS = 50
SAMPLED_SWEEPS = range(15, SWEEPS + 1, 5)
"""Every fifth sweep after ten of burn-in."""
SAMPLES = len(SAMPLED_SWEEPS)

_PLAIN_PRIOR = 0.1  # Plain LDA's α. The authors' would swamp a post of a few words.
_BLOCK = 1024
_INFERENCE_ROUNDS = 15
_TINY = 1e-30


class Counts(NamedTuple):
    """How often each topic was assigned, summed over the samples."""

    post_topics: np.ndarray
    """Shape `(posts, topics)`."""
    word_topics: np.ndarray
    """Shape `(words, topics)`."""


def sample_topics(
    posts: TokenIdLists,
    num_words: int,
    num_topics: int,
    seed: int,
    *,
    regularised: bool = True,
    warm_up: int = WARM_UP_SWEEPS,
) -> Counts:
    """Collapsed Gibbs sampling, for posts of two words or more. Unregularised, it is plain LDA.

    Each post's words are resampled in turn, as usual, but up to 1,024 posts take that step at once.
    So a post's own counts are exact, whereas the word counts lack the moves that the other posts
    make in the same step: the approximation that distributed samplers make.
    """
    state = _GibbsSampler(posts, num_words, num_topics, np.random.default_rng(seed))
    for _ in range(warm_up):
        state.sweep(regularised=False)
    post_topics, word_topics = np.zeros_like(state.post_topics), np.zeros_like(state.word_topics)
    for sweep in range(1, SWEEPS + 1):
        state.sweep(regularised=regularised)
        if sweep in SAMPLED_SWEEPS:
            post_topics += state.post_topics
            word_topics += state.word_topics
    return Counts(post_topics.astype(np.int64), word_topics.astype(np.int64))


def infer_topics(posts: TokenIdLists, probabilities: np.ndarray) -> np.ndarray:
    """The topic counts of new posts, of two words or more, on the scale of `Counts.post_topics`.

    A sampler would give a post another answer each time. Here each word holds a distribution over
    the topics, which the sampler's weights update from the expected counts of the post's other
    words; at the end it takes its likeliest topic. No post affects another.
    """
    words, lengths, starts, post_ids = _flatten(posts)
    probabilities = probabilities[words]
    shares = probabilities / probabilities.sum(axis=1, keepdims=True)
    for _ in range(_INFERENCE_ROUNDS):
        others = np.maximum(np.add.reduceat(shares, starts)[post_ids] - shares, _TINY)
        weights = others * probabilities * entropy_penalty(others, lengths[post_ids])
        shares = weights / weights.sum(axis=1, keepdims=True)
    return SAMPLES * _count_pairs(post_ids, shares.argmax(axis=1), (len(posts), shares.shape[1]))


def topic_word_probabilities(word_topics: np.ndarray) -> np.ndarray:
    """Each topic's distribution over the words, a column each, from `Counts.word_topics`."""
    smoothed = word_topics / SAMPLES + WORD_PRIOR
    return smoothed / smoothed.sum(axis=0)


def proportions(post_topics: np.ndarray) -> np.ndarray:
    """Each post's distribution over the topics. A row of zeros gives the uniform one."""
    smoothed = post_topics + TOPIC_PRIOR / post_topics.shape[1]
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def entropy_penalty(counts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`exp(-H²)` for each row of topic counts, were one more word to join each topic in turn.

    `lengths` count that word. With them as `N`, `H = log N - Σ n log n / N`, and a choice changes
    one term of the sum.
    """
    terms = counts * np.log(np.maximum(counts, _TINY))
    sums = terms.sum(axis=1, keepdims=True) - terms + (counts + 1) * np.log(counts + 1)
    entropy = np.log(lengths)[:, None] - sums / lengths[:, None]
    return np.exp(-np.square(entropy))


class _GibbsSampler:
    """A topic for every word of every post, and the counts that follow from them."""

    def __init__(
        self,
        posts: TokenIdLists,
        num_words: int,
        num_topics: int,
        random: np.random.Generator,
    ) -> None:
        self.random = random
        self.words, self.lengths, self.starts, post_ids = _flatten(posts)
        self.topics = random.integers(num_topics, size=len(self.words))
        post_topics = _count_pairs(post_ids, self.topics, (len(posts), num_topics))
        word_topics = _count_pairs(self.words, self.topics, (num_words, num_topics))
        self.post_topics, self.word_topics = post_topics.astype(float), word_topics.astype(float)
        self.totals = self.word_topics.sum(axis=0)

    def sweep(self, *, regularised: bool) -> None:
        posts = np.arange(len(self.lengths))
        if regularised:  # A post that is down to one topic can never change.
            posts = posts[self.post_topics.max(axis=1) < self.lengths]
        for position in range(self.lengths[posts].max(initial=0)):
            posts = posts[self.lengths[posts] > position]
            for first in range(0, len(posts), _BLOCK):
                self._resample(posts[first : first + _BLOCK], position, regularised)

    def _resample(self, posts: np.ndarray, position: int, regularised: bool) -> None:
        places = self.starts[posts] + position
        words, one_hot = self.words[places], np.eye(len(self.totals))
        old = self.topics[places]
        own = one_hot[old]

        others = self.post_topics[posts] - own
        weights = self.word_topics[words] - own + WORD_PRIOR
        weights /= self.totals - own + WORD_PRIOR * len(self.word_topics)
        if regularised:
            weights *= others * entropy_penalty(others, self.lengths[posts])
        else:
            weights *= others + _PLAIN_PRIOR
        bounds = weights.cumsum(axis=1)
        new = (bounds > self.random.random((len(posts), 1)) * bounds[:, -1:]).argmax(axis=1)

        self.topics[places] = new
        self.post_topics[posts] = others + one_hot[new]
        for topics, change in ((old, -1.0), (new, 1.0)):
            np.add.at(self.word_topics, (words, topics), change)
            np.add.at(self.totals, topics, change)


def _flatten(posts: TokenIdLists) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """All the words in a row; each post's length and start; and each word's post."""
    words = np.fromiter(chain.from_iterable(posts), dtype=np.intp)
    lengths = np.fromiter(map(len, posts), dtype=np.intp)
    return words, lengths, lengths.cumsum() - lengths, np.repeat(np.arange(len(posts)), lengths)


def _count_pairs(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)
