"""From posts to BiCapsHate's two inputs: token ids and the auxiliary features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.bicaps.features import FEATURE_NAMES, AuxiliaryFeatures
from hatezoo.preprocessing import Pipeline, Vocabulary
from hatezoo.preprocessing.encoding import WordEncoder
from hatezoo.recipe import Featurizer, Fitted, Inputs

PAPER_VECTORS = "glove-twitter-100"


@dataclass(frozen=True)
class BiCapsFeaturizer(Featurizer):
    """The fitted text side of a BiCapsHate model."""

    pipeline: Pipeline
    words: WordEncoder
    features: AuxiliaryFeatures | None

    @classmethod
    def fit(cls, config: BiCapsConfig, texts: Sequence[str], seed: int) -> Fitted:
        from hatezoo.data.lexicons import load_affect_lexicon, load_hate_lexicon
        from hatezoo.preprocessing.vectors import choose_vectors

        source = choose_vectors(config.vectors, default=PAPER_VECTORS)
        pipeline = cleaning_pipeline(
            keep_stop_words=config.keep_stop_words, keep_hashtags=config.keep_hashtags
        )
        cleaned = [pipeline(text) for text in texts]
        vocabulary = Vocabulary.fit(map(str.split, cleaned), max_words=config.vocab_size - 1)
        words = WordEncoder(vocabulary, config.max_length, config.padding_side, truncate="front")
        table, vectors = words.table(source, cleaned, seed=seed, oov=config.oov)
        resources = {"vectors": vectors}

        features = None
        if config.use_features:
            lexicons = {
                "hate_lexicon": load_hate_lexicon(config.hate_lexicon),
                "affect_lexicon": load_affect_lexicon(config.affect_lexicon),
            }
            features = AuxiliaryFeatures.fit(
                cleaned, clean=pipeline, tagger=config.tagger, **lexicons
            )
            for role, lexicon in lexicons.items():
                resources[role] = {"name": lexicon.name, "stand_in": lexicon.stand_in}

        rows, columns = table.shape
        sizes = {"vocab_size": rows, "embedding_dim": columns, "num_features": len(FEATURE_NAMES)}
        featurizer = cls(pipeline, words, features)
        return Fitted(featurizer, config.updated(sizes), {"embeddings": table}, resources)

    @classmethod
    def from_state(cls, config: BiCapsConfig, state: Mapping[str, Any]) -> Self:
        return cls(
            Pipeline.from_config(state["cleaning"]),
            WordEncoder.from_state(state["words"]),
            AuxiliaryFeatures.from_state(state["features"]) if config.use_features else None,
        )

    def state(self) -> dict[str, Any]:
        return {
            "cleaning": self.pipeline.to_config(),
            "words": self.words.state(),
            "features": self.features.state() if self.features else None,
        }

    def clean(self, text: str) -> str:
        return self.pipeline(text)

    def windows(self, cleaned: str) -> list[str]:
        return self.words.windows(cleaned)

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        inputs = {"tokens": self.words.encode(cleaned)}
        if self.features:
            inputs["features"] = self.features.transform(cleaned)
        return inputs
