"""The networks' settings, featurizers and entries in the zoo, in the order of each paper's tables.

The papers give only BiCapsHate's 128 units, so the other settings are ours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, Self

from hatezoo.bicaps.recipe import RECIPE as BICAPS
from hatezoo.bicaps.recipe import BiCapsConfig, BiCapsFeaturizer
from hatezoo.deephate.recipe import cleaning_pipeline
from hatezoo.errors import HatezooError
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.encoding import (
    WordEncoder,
    WordFeaturizer,
    frequent_words,
    trim_padding,
    window_spans,
)
from hatezoo.preprocessing.language import clean_training_posts
from hatezoo.preprocessing.vocabulary import shared_words
from hatezoo.recipe import Config, Fitted, Inputs, Recipe, cite

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import VectorSource


@dataclass(frozen=True, kw_only=True)
class BaselineConfig(Config):
    """The baselines of DeepHate's paper, trained from scratch. `reads` chooses the inputs."""

    network: Literal["cnn", "lstm", "cnn-gru"] = "cnn"
    reads: Literal["words", "chars", "bigrams", "words+chars"] = "words"
    epochs: int = 6
    learning_rate: float | None = 0.003

    # Words
    max_length: int = 30
    min_count: int = 3
    """A word, character or bigram that is rarer in the training posts counts as unknown."""
    vocab_size: int = 20_000
    """The largest vocabulary, including the ids for padding and unknown words."""
    vectors: str = "random"
    """A name or a file. `auto` is DeepHate's GloVe, or a stand-in if that is unavailable."""
    embedding_dim: int = 100
    """Only for random embeddings. Pretrained vectors have their own dimension."""
    embedding_dropout: float = 0.5

    # Characters, or their bigrams
    max_characters: int = 140
    char_vocab_size: int = 1_000
    """The number of rows in their embedding matrix, even if training uses fewer."""
    char_embedding_dim: int = 16

    # Network
    filters: int = 50
    """The number of filters for each kernel size."""
    recurrent_units: int = 64
    dropout: float = 0.2
    """The dropout before the output layer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("vocab_size", "char_vocab_size"):
            if getattr(self, name) < 3:
                raise HatezooError(f"{name} must be at least 3, not {getattr(self, name)}.")

    @property
    def use_words(self) -> bool:
        """Whether the model has the input `tokens`."""
        return self.reads in ("words", "words+chars")

    @property
    def use_characters(self) -> bool:
        """Whether the model has the input `characters`, which holds characters or bigrams."""
        return self.reads != "words"


@dataclass(frozen=True, kw_only=True)
class ComparedConfig(Config):
    """The baselines of BiCapsHate's paper, which share its vocabulary, vectors and training."""

    network: Literal[
        "dnn", "cnn", "lstm", "bilstm", "gru", "bigru", "ding", "mossie-wang", "roy"
    ] = "dnn"
    units: int = 128
    """The units of each hidden or recurrent layer, and the filters of each convolution."""
    dropout: float = 0.5
    epochs: int = 50

    # As in `BiCapsConfig`
    max_length: int = 20
    vocab_size: int = 5000
    keep_stop_words: bool = False
    keep_hashtags: bool = False
    vectors: str = "auto"
    oov: Literal["uniform", "zeros"] = "uniform"
    embedding_dim: int = 100
    train_embeddings: bool = False

    @property
    def featurizer_config(self) -> BiCapsConfig:
        """The BiCapsHate config for the featurizer: padding at the end, no auxiliary features."""
        names = {item.name for item in fields(BiCapsConfig)}
        shared = {name: value for name, value in self.to_dict().items() if name in names}
        return BiCapsConfig(variant="paper", use_features=False, **shared)


_SPACE = "␣"


@dataclass(frozen=True)
class BaselineFeaturizer(WordFeaturizer):
    """The featurizer of DeepHate's baselines."""

    characters: WordEncoder | None = None
    """Encodes the characters or bigrams that `_character_tokens` separates with spaces."""
    in_bigrams: bool = False

    @classmethod
    def fit(cls, config: BaselineConfig, texts: Sequence[str], seed: int) -> Fitted:
        config, pipeline, cleaned = clean_training_posts(config, texts, cleaning_pipeline())
        return cls.fit_cleaned(config, pipeline, cleaned, _vector_source(config), seed, texts)

    @classmethod
    def fit_cleaned(
        cls,
        config: BaselineConfig,
        pipeline: Pipeline,
        cleaned: Sequence[str],
        source: "VectorSource | None",
        seed: int,
        texts: Sequence[str] = (),
    ) -> Fitted:
        """`fit` for posts that `pipeline` has cleaned. No `source` means random vectors.

        Only `min_posts` needs the raw `texts`.
        """

        def encoder(posts: Sequence[str], rows: int, length: int) -> WordEncoder:
            shared = shared_words(texts, posts, config.min_posts)
            return WordEncoder(frequent_words(shared, config.min_count, rows), length, "end", "end")

        words = characters = None
        in_bigrams = config.reads == "bigrams"
        if config.use_words:
            words = encoder(cleaned, config.vocab_size, config.max_length)
        if config.use_characters:
            spelled = [_character_tokens(post, in_bigrams) for post in cleaned]
            characters = encoder(spelled, config.char_vocab_size, config.max_characters)
        featurizer = cls(pipeline, words, characters, in_bigrams)
        return featurizer.with_vectors(config, source, cleaned, seed)

    @classmethod
    def from_state(cls, config: BaselineConfig, state: Mapping[str, Any]) -> Self:
        characters = WordEncoder.from_state(state["characters"]) if config.use_characters else None
        base = super().from_state(config, state)
        return replace(base, characters=characters, in_bigrams=config.reads == "bigrams")

    def state(self) -> dict[str, Any]:
        characters = self.characters.state() if self.characters else None
        return {**super().state(), "characters": characters}

    def windows(self, cleaned: str) -> list[str]:
        pieces = super().windows(cleaned)
        if self.characters is None:
            return pieces
        size = self.characters.length
        return [piece[at:stop] for piece in pieces for at, stop in window_spans(len(piece), size)]

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        inputs = super().encode(cleaned)
        if self.characters:
            spelled = [_character_tokens(post, self.in_bigrams) for post in cleaned]
            inputs["characters"] = self.characters.encode(spelled)
        # The networks take any width, and padding changes nothing but the time.
        return {name: trim_padding(ids) for name, ids in inputs.items()}


class ComparedFeaturizer(BiCapsFeaturizer):
    """BiCapsHate's featurizer, set up from a `ComparedConfig`."""

    @classmethod
    def fit(cls, config: Any, texts: Sequence[str], seed: int) -> Fitted:
        fitted = super().fit(config.featurizer_config, texts, seed)
        rows, columns = fitted.tables["embeddings"].shape
        decided = {"vocab_size": rows, "embedding_dim": columns, "language": fitted.config.language}
        return replace(fitted, config=config.updated(decided))


def _character_tokens(cleaned: str, in_bigrams: bool) -> str:
    """The post as space-separated characters, or as the bigrams that end on each character."""
    characters = _SPACE.join(cleaned.split())
    return " ".join(map("".join, pairwise(_SPACE + characters)) if in_bigrams else characters)


def _vector_source(config: BaselineConfig) -> "VectorSource | None":
    if not config.use_words or config.vectors == "random":
        return None
    from hatezoo.preprocessing.vectors import choose_vectors

    source = choose_vectors(config.vectors, default="glove-6b-300", language=config.language)
    # The paper names no vectors for its baselines, so those that a user names are no stand-in.
    return source if config.vectors == "auto" else replace(source, stands_in_for=None)


# A network without a paper of its own cites the one that uses it as a baseline.
_CITATIONS = {
    "hybrid-cnn": cite("park2017onestep"),
    "cnn-gru": cite("zhang2018detecting"),
    "ding": cite("ding2019stacked"),
    "mossie-wang": cite("mossie2020vulnerable"),
    "roy": cite("roy2020framework"),
}


def _recipe(name: str, title: str, **settings: Any) -> Recipe:
    return Recipe(
        name=name,
        summary=f"{title}: a baseline of DeepHate",
        config=BaselineConfig.of(settings),
        featurizer=BaselineFeaturizer,
        model_module="hatezoo.baselines.networks.model",
        supports_multi_label=True,
        citation=_CITATIONS.get(name, cite("cao2020deephate")),
        practical={"epochs": 30, "batch_size": 32},
    )


FROM_SCRATCH = [
    _recipe("cnn-words", "CNN on words"),
    _recipe("cnn-chars", "CNN on characters", reads="chars", learning_rate=0.01),
    _recipe("cnn-bigrams", "CNN on character bigrams", reads="bigrams", learning_rate=0.01),
    _recipe("lstm-words", "LSTM on words", network="lstm"),
    _recipe("lstm-chars", "LSTM on characters", network="lstm", reads="chars", learning_rate=0.01),
    _recipe(
        "lstm-bigrams",
        "LSTM on character bigrams",
        network="lstm",
        reads="bigrams",
        learning_rate=0.01,
    ),
    _recipe("hybrid-cnn", "HybridCNN (Park and Fung, 2017)", reads="words+chars"),
    _recipe(
        "cnn-gru",
        "CNN-GRU (Zhang et al., 2018)",
        network="cnn-gru",
        filters=100,
        recurrent_units=100,
        embedding_dropout=0.2,
        dropout=0.0,
    ),
]

_SUMMARIES = {
    "dnn": "Two dense layers on the mean word vector",
    "cnn": "A convolution of three words",
    "lstm": "An LSTM",
    "bilstm": "An LSTM in each direction",
    "gru": "A GRU",
    "bigru": "A GRU in each direction",
    "ding": "Stacked BiGRUs and capsules (Ding et al., 2019)",
    "mossie-wang": "A GRU under an LSTM (Mossie and Wang, 2020)",
    "roy": "Convolutions of two to four words (Roy et al., 2020)",
}

ON_WORD_VECTORS = [
    Recipe(
        name=name,
        summary=f"{summary}: compared with BiCapsHate",
        config=ComparedConfig.of({"network": name}),
        featurizer=ComparedFeaturizer,
        model_module="hatezoo.baselines.networks.model",
        supports_multi_label=True,
        citation=_CITATIONS.get(name, cite("kamal2023bicapshate")),
        practical={key: value for key, value in BICAPS.practical.items() if key != "masking"},
    )
    for name, summary in _SUMMARIES.items()
]

RECIPES = [*FROM_SCRATCH, *ON_WORD_VECTORS]
