"""From posts to DeepHate's inputs, token ids and topic proportions, and its embeddings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hatezoo.deephate.cleaning import cleaning_pipeline
from hatezoo.deephate.config import SEMANTIC_EMBEDDINGS, DeepHateConfig
from hatezoo.deephate.sentiment import fit_sentiment_embeddings, label_sentiments
from hatezoo.deephate.topics import TopicModel, fit_topics
from hatezoo.deephate.vectors import choose_sources, semantic_embeddings
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.encoding import WordEncoder, WordFeaturizer, frequent_words
from hatezoo.preprocessing.vocabulary import shared_words
from hatezoo.recipe import Fitted, Inputs

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import VectorSource


@dataclass(frozen=True)
class DeepHateFeaturizer(WordFeaturizer):
    """DeepHate's featurizer. The sentiment embeddings are saved with the network."""

    topics: TopicModel | None = None

    @classmethod
    def fit(cls, config: DeepHateConfig, texts: Sequence[str], seed: int) -> Fitted:
        sources = choose_sources(config.vectors)
        pipeline = cleaning_pipeline()
        cleaned = [pipeline(text) for text in texts]
        labels = label_sentiments(texts, config.sentiment_rule) if config.use_sentiment else None
        shared = shared_words(texts, cleaned, config.min_posts)
        return cls.fit_cleaned(
            config, pipeline, cleaned, sources, seed, shared=shared, sentiments=labels
        )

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
            topics = fit_topics(shared, config.num_topics, seed)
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
