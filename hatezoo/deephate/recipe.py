"""DeepHate's settings, cleaning, featurizer and entry in the zoo.

The defaults and the cleaning are those of the authors' released code.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from hatezoo.deephate.sentiment import fit_sentiment_embeddings, label_sentiments
from hatezoo.deephate.topics import TopicModel, fit_topics
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.encoding import WordEncoder, WordFeaturizer, frequent_words
from hatezoo.preprocessing.language import clean_training_posts, reads_english
from hatezoo.preprocessing.pipeline import FIRST_STEPS
from hatezoo.preprocessing.vocabulary import shared_words
from hatezoo.recipe import Config, Fitted, Inputs, Recipe, cite

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import VectorSource

SEMANTIC_EMBEDDINGS = ("glove", "wiki", "paragram")
"""The three pretrained embedding matrices, in the order of their learned mix."""


@dataclass(frozen=True, kw_only=True)
class DeepHateConfig(Config):
    """Everything that shapes a DeepHate model, from cleaning to training."""

    variant: Literal["original", "paper"] = "original"
    """`original` is the authors' released code; `paper` is their equations."""
    epochs: int = 3
    optimizer: Literal["auto", "adam", "adamax", "adadelta", "sgd"] = "auto"  # type: ignore[assignment]
    """`auto` is the variant's own: Adamax in `original`, Adam in `paper`."""

    # Text
    max_length: int = 30
    min_count: int = 3
    """Rarer words become the one unknown word."""
    vocab_size: int = 10_000
    """Rows of each embedding matrix, if random. Otherwise the training posts decide it."""

    # Word vectors
    vectors: str = "auto"
    """A name or a file for all three embeddings. `auto` is the paper's three, or a stand-in."""
    oov: Literal["uniform", "zeros"] = "uniform"
    embedding_dim: int = 300
    """Only for random embeddings: real vectors bring their own."""

    # Side branches. Leaving either or both out gives the three ablations of Tables 6 to 9.
    use_sentiment: bool = True
    sentiment_rule: Literal["largest", "compound"] = "largest"
    """How VADER labels a post: by the largest of its three shares, or by its compound score."""
    sentiment_epochs: int = 8
    use_topics: bool = True
    num_topics: int = 15

    # Network
    filters: int | None = None
    """For each window. None is the variant's own: 150 in `original`, 50 in `paper`."""
    lstm_units: int = 200
    attention_dim: int = 32
    gate_dim: int = 128
    head_dim: int = 128
    embedding_dropout: float = 0.5
    dropout: float = 0.2
    gate_dropout: float = 0.4


def cleaning_pipeline() -> Pipeline:
    """Reduce a post to lower-case words, numbers and emoji, joined by single spaces.

    The released code also deletes the letters `rt` and `via` inside words. We do not.
    """
    own = steps.drop_hashtags, steps.delete_punctuation, steps.lowercase, steps.drop_single_letters
    return Pipeline([*FIRST_STEPS, *own])


PAPER_VECTORS = {
    "glove": "glove-6b-300",
    "wiki": "fasttext-wiki-news-300",
    "paragram": "paragram-300-sl999",
}


def requested_vectors(option: str, tables: Collection[str] = SEMANTIC_EMBEDDINGS) -> dict[str, str]:
    """A source for each embedding, from `SOURCE` or from `glove=SOURCE,wiki=...,paragram=...`.

    One that the second form leaves out is `auto`.
    """
    if not re.match(r"\w+=", option):
        return dict.fromkeys(tables, option)
    named: dict[str, str] = {}
    for part in re.split(r",\s*(?=\w+=)", option):
        table, source = part.split("=", 1)
        if table.lower() not in tables:
            raise unknown_choice("word table", table, tables)
        if table.lower() in named or not source:
            raise HatezooError(f"vectors needs one source for {table}. Write {table}=NAME once.")
        named[table.lower()] = source
    return dict.fromkeys(tables, "auto") | named


def choose_sources(option: str, language: str | None = None) -> "dict[str, VectorSource]":
    """Find each embedding's vectors. Only `auto` may fall back to a stand-in, and it warns."""
    from hatezoo.preprocessing.vectors import choose_vectors

    requested = requested_vectors(option)
    # A mistyped name should fail before `auto` has spent minutes on a download.
    named_first = sorted(requested, key=lambda table: requested[table] == "auto")
    return {
        table: choose_vectors(requested[table], default=PAPER_VECTORS[table], language=language)
        for table in named_first
    }


def semantic_embeddings(
    words: WordEncoder,
    sources: "Mapping[str, VectorSource]",
    cleaned: Sequence[str],
    *,
    seed: int,
    oov: str,
) -> tuple[np.ndarray, dict[str, Any]]:
    """The `(3, tokens, width)` stack in `SEMANTIC_EMBEDDINGS` order, and each matrix's source.

    A source that serves several matrices is read once. Narrower vectors are padded with zeros.
    """
    read: dict[str, tuple[np.ndarray, dict[str, Any]]] = {}
    tables, records = [], {}
    for name in SEMANTIC_EMBEDDINGS:
        source = sources[name]
        if source.fingerprint not in read:
            read[source.fingerprint] = words.embedding_matrix(source, cleaned, seed=seed, oov=oov)
        table, record = read[source.fingerprint]
        tables.append(table)
        records[f"{name}_vectors"] = source.record(record["coverage"])
    width = max(table.shape[1] for table in tables)
    padded = [np.pad(table, [(0, 0), (0, width - table.shape[1])]) for table in tables]
    return np.stack(padded), records


@dataclass(frozen=True)
class DeepHateFeaturizer(WordFeaturizer):
    """DeepHate's featurizer. The sentiment embeddings are saved with the network."""

    topics: TopicModel | None = None

    @classmethod
    def fit(cls, config: DeepHateConfig, texts: Sequence[str], seed: int) -> Fitted:
        config, pipeline, cleaned = clean_training_posts(config, texts, cleaning_pipeline())
        sources = choose_sources(config.vectors, config.language)
        switched_off = {}
        if config.use_sentiment and not reads_english(config):
            config = config.updated({"use_sentiment": False})
            switched_off = {"switched_off": "the sentiment branch"}
        labels = label_sentiments(texts, config.sentiment_rule) if config.use_sentiment else None
        shared = shared_words(texts, cleaned, config.min_posts)
        fitted = cls.fit_cleaned(
            config, pipeline, cleaned, sources, seed, shared=shared, sentiments=labels
        )
        return replace(fitted, resources={**fitted.resources, **switched_off})

    @classmethod
    def fit_cleaned(
        cls,
        config: DeepHateConfig,
        pipeline: Pipeline,
        cleaned: Sequence[str],
        sources: "Mapping[str, VectorSource]",
        seed: int,
        *,
        shared: Sequence[str] | None = None,
        sentiments: np.ndarray | None = None,
        sentiment_table: np.ndarray | None = None,
        topics: TopicModel | None = None,
    ) -> Fitted:
        """`fit` for posts that `pipeline` has cleaned.

        Args:
            sources: The vectors for each of `SEMANTIC_EMBEDDINGS`.
            shared: `shared_words` of the posts, if the model may not store all their words.
            sentiments: `label_sentiments` of the raw posts, to train their embeddings on.
            sentiment_table: The sentiment embeddings of an earlier fit on the same posts.
            topics: Those of an earlier fit on the same posts, to use instead of fitting them.
        """
        shared = shared or cleaned
        words = fit_words(config, shared)
        embeddings, resources = semantic_embeddings(
            words, sources, shared, seed=seed, oov=config.oov
        )
        tables = {"embeddings": embeddings}
        if config.use_sentiment:
            if sentiment_table is None:
                if sentiments is None:
                    raise TypeError("use_sentiment needs sentiments or a sentiment_table")
                glove = embeddings[SEMANTIC_EMBEDDINGS.index("glove")]
                sentiment_table = fit_sentiment_embeddings(
                    words.encode(cleaned),
                    sentiments,
                    glove,
                    epochs=config.sentiment_epochs,
                    seed=seed,
                )
            tables["sentiment"] = sentiment_table
        if config.use_topics and topics is None:
            topics = fit_topics(shared, config.num_topics, seed, english=reads_english(config))
        _, rows, columns = embeddings.shape
        return Fitted(
            cls(pipeline, words, topics if config.use_topics else None),
            config.updated({"vocab_size": rows, "embedding_dim": columns}),
            tables,
            resources,
        )

    @classmethod
    def from_state(cls, config: DeepHateConfig, state: Mapping[str, Any]) -> Self:
        topics = TopicModel.from_state(state["topics"]) if config.use_topics else None
        return replace(super().from_state(config, state), topics=topics)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "topics": self.topics.state() if self.topics else None}

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        inputs = super().encode(cleaned)
        if self.topics:
            inputs["topics"] = self.topics.transform(cleaned)
        return inputs


def fit_words(config: DeepHateConfig, cleaned: Sequence[str]) -> WordEncoder:
    """The encoder of the training posts' frequent words."""
    vocabulary = frequent_words(cleaned, config.min_count)
    return WordEncoder(vocabulary, config.max_length, pad="front", truncate="end")


RECIPE = Recipe(
    name="deephate",
    summary="DeepHate: three word tables, sentiment and topics, fused by gates (Cao et al., 2020)",
    config=DeepHateConfig(),
    featurizer=DeepHateFeaturizer,
    model_module="hatezoo.deephate.model",
    supports_multi_label=True,
    citation=cite("cao2020deephate"),
    # In a few thousand posts most words are rare, and the paper's rule finds little sentiment.
    practical={"epochs": 30, "batch_size": 32, "min_count": 2, "sentiment_rule": "compound"},
)

fit_featurizer = RECIPE.fit_featurizer
