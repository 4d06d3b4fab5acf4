"""TF-IDF features, equal to scikit-learn's, but with no need to import it when scoring."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from hatezoo.baselines.classical.config import ClassicalConfig
from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.errors import HatezooError
from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.encoding import window_spans
from hatezoo.preprocessing.vocabulary import NO_WORD, document_frequencies, warn_of_no_shared_words
from hatezoo.recipe import Featurizer, Fitted, Inputs

_WORD = re.compile(r"\b\w\w+\b")


def word_ngrams(post: str) -> list[str]:
    """Word unigrams and bigrams. A word has at least two characters."""
    words = _WORD.findall(post)
    return [*words, *map(" ".join, pairwise(words))]


def character_ngrams(post: str) -> Iterator[str]:
    """Character 2- to 5-grams within each space-padded word, as scikit-learn's `char_wb`."""
    for word in post.split():
        spaced = f" {word} "
        for size in range(2, 6):
            yield from (spaced[at : at + size] for at in range(len(spaced) - size + 1))


_ANALYSERS: dict[str, list[Callable[[str], Any]]] = {
    "ngrams": [word_ngrams, character_ngrams],
    "words": [str.split],
}


class TfidfFeaturizer(Featurizer):
    """Sublinear TF-IDF. Each analyser has its own block of terms, which is L2-normalised.

    Args:
        posts: The number of training posts.
        blocks: For each analyser, the document frequency of each term.
    """

    def __init__(
        self, config: ClassicalConfig, pipeline: Pipeline, posts: int, blocks: list[dict[str, int]]
    ) -> None:
        self.config, self.pipeline, self.posts, self.blocks = config, pipeline, posts, blocks
        self._ids: list[dict[str, int]] = []
        self.num_terms = 0
        for block in blocks:
            self._ids.append({term: at for at, term in enumerate(block, self.num_terms + 1)})
            self.num_terms += len(block)
        counts = np.array([posts, *(count for block in blocks for count in block.values())])
        self._idf = np.log((1 + posts) / (1 + counts)) + 1

    @classmethod
    def fit(
        cls,
        config: ClassicalConfig,
        texts: Sequence[str],
        seed: int,
        originals: Sequence[str] | None = None,
    ) -> Fitted:
        """If another model has cleaned `texts`, the raw `originals` say which are repeats."""
        pipeline = cleaning_pipeline() if config.reads == "words" else Pipeline([steps.lowercase])
        cleaned = [pipeline(text) for text in texts]
        blocks = []
        for analyse in _ANALYSERS[config.reads]:
            counts = document_frequencies(originals or texts, cleaned, analyse, config.min_posts)
            blocks.append({term: n for term, n in sorted(counts.items()) if n >= config.min_count})
        if not any(blocks):
            if not (config.min_posts and config.min_posts >= config.min_count and any(cleaned)):
                raise HatezooError(
                    "No terms are left in the training posts. Check that they are the right "
                    "column, or lower min_count."
                )
            warn_of_no_shared_words(config.min_posts)
            blocks[0] = {NO_WORD: 0}
        featurizer = cls(config, pipeline, len(texts), blocks)
        return Fitted(featurizer, config.updated({"num_terms": featurizer.num_terms}))

    @classmethod
    def from_state(cls, config: ClassicalConfig, state: Mapping[str, Any]) -> Self:
        blocks = [dict(zip(one["terms"], one["counts"], strict=True)) for one in state["blocks"]]
        return cls(config, Pipeline.from_config(state["cleaning"]), state["posts"], blocks)

    def state(self) -> dict[str, Any]:
        blocks = [{"terms": list(block), "counts": list(block.values())} for block in self.blocks]
        return {"cleaning": self.pipeline.to_config(), "posts": self.posts, "blocks": blocks}

    def clean(self, text: str) -> str:
        return self.pipeline(text)

    def windows(self, cleaned: str) -> list[str]:
        words = cleaned.split()
        spans = window_spans(len(words), self.config.max_length)
        return [" ".join(words[start:stop]) for start, stop in spans]

    def vector(self, cleaned: str) -> tuple[np.ndarray, np.ndarray]:
        """The ids of a post's terms, which start at 1, and their values."""
        all_terms, all_values = [], []
        for analyse, ids in zip(_ANALYSERS[self.config.reads], self._ids, strict=True):
            counts = Counter(filter(None, map(ids.get, analyse(cleaned))))
            terms = np.fromiter(counts, np.int32, len(counts))
            values = (1 + np.log(list(counts.values()))) * self._idf[terms]
            all_terms.append(terms)
            all_values.append(values / (np.linalg.norm(values) or 1))
        return np.concatenate(all_terms), np.concatenate(all_values)

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        vectors = [self.vector(post) for post in cleaned]
        shape = len(vectors), max([1, *(len(terms) for terms, _ in vectors)])
        inputs: Inputs = {"terms": np.zeros(shape, np.int32), "values": np.zeros(shape, np.float32)}
        for row, (terms, values) in enumerate(vectors):
            inputs["terms"][row, : len(terms)] = terms
            inputs["values"][row, : len(terms)] = values
        return inputs
