"""From posts to BiCapsHate's two inputs: token ids and the auxiliary features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.bicaps.features import FEATURE_NAMES, AuxiliaryFeatures
from hatezoo.preprocessing import Vocabulary
from hatezoo.preprocessing.encoding import WordEncoder, WordFeaturizer
from hatezoo.preprocessing.vocabulary import NO_WORD, shared_words
from hatezoo.recipe import Fitted, Inputs

PAPER_VECTORS = "glove-twitter-100"


@dataclass(frozen=True)
class BiCapsFeaturizer(WordFeaturizer):
    """BiCapsHate's featurizer: cleaning, vocabulary and the 26 features."""

    features: AuxiliaryFeatures | None = None

    @classmethod
    def fit(cls, config: BiCapsConfig, texts: Sequence[str], seed: int) -> Fitted:
        from hatezoo.data.lexicons import load_affect_lexicon, load_hate_lexicon
        from hatezoo.preprocessing.vectors import choose_vectors

        source = choose_vectors(config.vectors, default=PAPER_VECTORS)
        pipeline = cleaning_pipeline(
            keep_stop_words=config.keep_stop_words, keep_hashtags=config.keep_hashtags
        )
        cleaned = [pipeline(text) for text in texts]
        shared = shared_words(texts, cleaned, config.min_posts)
        frequent = Vocabulary.fit(map(str.split, shared), max_words=config.vocab_size - 1).words
        vocabulary = Vocabulary(frequent or [NO_WORD])
        words = WordEncoder(vocabulary, config.max_length, config.padding_side, truncate="front")

        features, resources = None, {}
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

        sized = config.updated({"num_features": len(FEATURE_NAMES)})
        fitted = cls(pipeline, words, features).with_vectors(
            sized, source, shared, seed, config.oov
        )
        return replace(fitted, resources={**fitted.resources, **resources})

    @classmethod
    def from_state(cls, config: Any, state: Mapping[str, Any]) -> Self:
        features = AuxiliaryFeatures.from_state(state["features"]) if state["features"] else None
        return replace(super().from_state(config, state), features=features)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "features": self.features.state() if self.features else None}

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        inputs = super().encode(cleaned)
        if self.features:
            inputs["features"] = self.features.transform(cleaned)
        return inputs
