"""BiCapsHate's settings, its featurizer and its entry in the zoo.

The default settings are the authors' (Table III and their released code).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.bicaps.features import FEATURE_NAMES, AuxiliaryFeatures
from hatezoo.bicaps.tuned.recipe import RECIPE as TUNED
from hatezoo.bicaps.tuned.recipe import TunedConfig, is_tuned
from hatezoo.errors import HatezooError
from hatezoo.preprocessing import Vocabulary
from hatezoo.preprocessing.encoding import WordEncoder, WordFeaturizer
from hatezoo.preprocessing.language import clean_training_posts, reads_english
from hatezoo.preprocessing.vocabulary import NO_WORD, shared_words
from hatezoo.recipe import Config, Fitted, Inputs, Recipe, cite


@dataclass(frozen=True, kw_only=True)
class BiCapsConfig(Config):
    """Everything that shapes a BiCapsHate model, from cleaning to training."""

    variant: Literal["original", "paper"] = "original"
    """`original` is the authors' released code; `paper` is their equations."""
    epochs: int = 50

    # Text
    max_length: int = 20
    vocab_size: int = 5000
    """Rows of the embedding matrix, the padding row included."""
    keep_stop_words: bool = False
    keep_hashtags: bool = False
    masking: bool = False
    """Skip padding instead of reading it as a word. The authors do not."""

    # Word vectors
    vectors: str = "auto"
    """A name or a file. `auto` is GloVe-Twitter, or a stand-in where that cannot be had."""
    oov: Literal["uniform", "zeros"] = "uniform"
    embedding_dim: int = 100
    """Only for random embeddings: real vectors bring their own."""
    train_embeddings: bool = False

    # Auxiliary features
    num_features: int = 26
    hate_lexicon: str = "auto"
    affect_lexicon: str = "auto"
    tagger: Literal["pattern", "nltk"] = "pattern"

    # Network
    lstm_units: int = 128
    lstm_layers: int | None = None
    """Depth in each direction. None is the variant's own: 1 in `original`, 2 in `paper`."""
    dropout: float = 0.5
    num_capsules: int = 5
    capsule_dim: int = 8
    routings: int = 3
    output_activation: Literal["sigmoid", "softmax"] = "sigmoid"
    """For two classes: one sigmoid unit or two softmax units. More classes always use softmax."""

    # The four ablations of Table VIII
    use_bilstm: bool = True
    use_capsules: bool = True
    use_attention: bool = True
    use_features: bool = True

    def __post_init__(self) -> None:
        if str(self.variant) == "tuned":
            raise HatezooError(
                "The tuned variant has settings of its own. Use TunedConfig, or --models variants."
            )
        super().__post_init__()

    @property
    def padding_side(self) -> Literal["front", "end"]:
        """Where a short post is padded."""
        return "front" if self.variant == "original" else "end"


PAPER_VECTORS = "glove-twitter-100"


@dataclass(frozen=True)
class BiCapsFeaturizer(WordFeaturizer):
    """BiCapsHate's featurizer: cleaning, vocabulary and the 26 features."""

    features: AuxiliaryFeatures | None = None

    @classmethod
    def fit(cls, config: BiCapsConfig, texts: Sequence[str], seed: int) -> Fitted:
        from hatezoo.data.lexicons import load_affect_lexicon, load_hate_lexicon
        from hatezoo.preprocessing.vectors import choose_vectors

        english = cleaning_pipeline(
            keep_stop_words=config.keep_stop_words, keep_hashtags=config.keep_hashtags
        )
        config, pipeline, cleaned = clean_training_posts(config, texts, english)
        source = choose_vectors(config.vectors, default=PAPER_VECTORS, language=config.language)
        shared = shared_words(texts, cleaned, config.min_posts)
        frequent = Vocabulary.fit(map(str.split, shared), max_words=config.vocab_size - 1).words
        vocabulary = Vocabulary(frequent or [NO_WORD])
        words = WordEncoder(
            vocabulary,
            config.max_length,
            config.padding_side,
            "front",
            back_off=not reads_english(config),
        )

        features = None
        resources: dict[str, Any] = {}
        if config.use_features and not reads_english(config):
            config = config.updated({"use_features": False})
            resources["switched_off"] = "the 26 features of English"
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


RECIPE = Recipe(
    name="bicaps",
    summary="BiCapsHate: a BiLSTM, capsules, attention and 26 features (Kamal et al., 2023)",
    config=BiCapsConfig(),
    featurizer=BiCapsFeaturizer,
    model_module="hatezoo.bicaps.model",
    supports_multi_label=True,
    citation=cite("kamal2023bicapshate"),
    practical={
        "epochs": 30,
        "batch_size": 32,
        "keep_stop_words": True,
        "keep_hashtags": True,
        "masking": True,
        "train_embeddings": True,
        "max_length": 50,
        "vocab_size": 20_000,
    },
)


def fit_featurizer(
    texts: Iterable[str],
    cfg: BiCapsConfig | TunedConfig | Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
) -> Fitted:
    """Learn the vocabulary, embedding matrix and features from raw training posts.

    `cfg` is as for `build_model`. `Recipe.fit_featurizer` has an example.
    """
    return (TUNED if is_tuned(cfg) else RECIPE).fit_featurizer(texts, cfg, seed=seed)
