"""The `tuned` variant's settings, featurizer and entry in the zoo.

The defaults were chosen on validation rows. Stop words, hashtags, punctuation and emoji are all
read, as word pieces.
"""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np

from hatezoo.bicaps.tuned.pieces import CHARACTERS, INSIDE, PADDING, WordPieces
from hatezoo.bicaps.tuned.scripts import MultilingualSpeller
from hatezoo.bicaps.tuned.spelling import NoSpeller, Speller, SpellerV2
from hatezoo.errors import HatezooError, UnavailableError
from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.language import clean_training_posts, english_dictionary, reads_english
from hatezoo.preprocessing.vocabulary import shared_words
from hatezoo.recipe import DECIDED, Config, Featurizer, Fitted, Inputs, Recipe, cite
from hatezoo.words import WORD


@dataclass(frozen=True, kw_only=True)
class TunedConfig(Config):
    """Everything that shapes a tuned BiCapsHate."""

    variant: Literal["tuned"] = "tuned"
    epochs: int = 30
    batch_size: int = 32
    learning_rate: float | None = 0.002
    averaging: float = field(default=0.98, metadata=DECIDED)
    """The momentum of the running average of the weights, which is what gets kept."""

    # Text
    max_length: int = 128
    """Word pieces in a window."""
    keep_mentions: bool = True
    """Read `@name`, `RT` and tags such as `<user>`. They hint at the platform and the topic."""
    min_count: int = 3
    """A training word that is this frequent becomes a piece of its own."""

    # Embeddings: a subword matrix and word vectors, concatenated
    subwords: Literal["minilm", "characters"] = "minilm"
    """MiniLM's pieces and embeddings, or characters with random ones, which need no download."""
    subword_dim: int = 256
    vectors: str | None = "auto"
    """Word vectors, by name or file, as for `original`. None leaves them out."""
    train_embeddings: bool = False
    """Frozen embeddings did better on the validation rows of the paper's corpora."""
    vocab_size: int = field(default=30_000, metadata=DECIDED)
    embedding_dim: int = field(default=356, metadata=DECIDED)

    # Network
    input_dropout: float = 0.4
    lstm_units: int = 64
    dropout: float = 0.3
    num_capsules: int = 8
    capsule_dim: int = 16
    routings: int = 2


def is_tuned(cfg: object) -> bool:
    """Whether a config, or a dict of changes to one, asks for this variant."""
    if isinstance(cfg, Mapping):
        return cfg.get("variant") == "tuned"
    return isinstance(cfg, TunedConfig)


FORMATTING = Pipeline(
    [
        steps.fix_mojibake,
        steps.unescape_html,
        steps.drop_links,
        steps.drop_tags,
        steps.drop_markdown,
        steps.drop_corpus_marks,
    ]
)
MARKUP = Pipeline(
    [*FORMATTING.steps, steps.drop_retweet_marks, steps.drop_mentions, steps.drop_placeholders]
)
_WORD_VECTORS = "glove-twitter-100"
# A typo is corrected only to a word that is this many times more frequent than `min_count`.
_COMMON_FACTOR = 2
_MOST_NEW_WORDS = 20_000
_OVERLAP = 24  # Word pieces: about a sentence.
_SENTENCE = re.compile(r"[^ .!?][^.!?]*+(?:[.!?](?: [.!?\"')])*+|\Z)")
_FEWEST_SENTENCES, _FEWEST_WORDS = 4, 24
_FEWEST_STEPS_AVERAGED = 50  # Beyond that, the average spans one epoch.


@dataclass(frozen=True)
class TunedFeaturizer(Featurizer):
    """Pretrained word pieces, joined by the training posts' own frequent words."""

    pads_to_longest = True

    markup: Pipeline
    speller: Speller
    pieces: WordPieces
    length: int
    overlap: int | None = _OVERLAP
    """The pieces that neighbouring windows share. None, in older models, is half a window."""
    by_sentence: bool = False
    """Whether each sentence of a long post is a window too, so that friendly ones hide nothing."""

    @classmethod
    def fit(cls, config: TunedConfig, texts: Sequence[str], seed: int) -> Fitted:
        markup = FORMATTING if config.keep_mentions else MARKUP
        english = Pipeline([markup, SpellerV2(), str.lower])
        config, pipeline, cleaned = clean_training_posts(config, texts, english)
        # Vectors that are trained here see only these too: a row that is not zero shows a word.
        shared = shared_words(texts, cleaned, config.min_posts)
        tokens = Counter(token for post in shared for token in post.split())
        counts = [(word, count) for word, count in tokens.most_common() if _is_word(word)]
        resources: dict[str, Any] = {}
        characters = CHARACTERS
        if not reads_english(config):
            config = config.updated({"subwords": "characters"})
            resources["switched_off"] = "spelling correction and MiniLM's word pieces"
            used = sorted(set("".join(shared)) - {" "})
            characters = [*used, *(INSIDE + character for character in used)]
        base, table = _subwords(config, characters, seed)
        new = [word for word, n in counts if n >= config.min_count and word not in base.ids]
        new = new[:_MOST_NEW_WORDS]
        rows = [table[list(ids)].sum(axis=0) / len(ids) ** 0.5 for ids in map(base.spell, new)]
        pieces, table = [*base.pieces, *new], np.vstack([table, *rows])

        resources["subwords"] = {"name": config.subwords}
        if config.vectors is not None:
            vectors, resources["vectors"] = _word_vectors(
                config.vectors, config.language, pieces, shared, seed
            )
            table = np.hstack([table, vectors])

        known = set(pieces)
        common = [w for w, n in counts if n >= _COMMON_FACTOR * config.min_count and w in known]
        steps_averaged = max(len(texts) // config.batch_size, _FEWEST_STEPS_AVERAGED)
        decided = {
            "vocab_size": table.shape[0],
            "embedding_dim": table.shape[1],
            "averaging": 1 - 1 / steps_averaged,
        }
        if reads_english(config):
            # With a dictionary, a rare word is not mistaken for a misspelling.
            speller: Speller = SpellerV2(known | english_dictionary(), common, known)
        else:
            markup, speller = pipeline, NoSpeller()
        featurizer = cls(markup, speller, WordPieces(pieces), config.max_length)
        return Fitted(featurizer, config.updated(decided), {"embeddings": table}, resources)

    @classmethod
    def from_state(cls, config: TunedConfig, state: Mapping[str, Any]) -> Self:
        markup = Pipeline.from_config(state["cleaning"])
        pieces = WordPieces(state["pieces"])
        known = {*state["pieces"], *state["dictionary"].split()}
        match state.get("spelling", Speller.version):
            case NoSpeller.version:
                speller: Speller = NoSpeller()
            case Speller.version:
                speller = Speller(known, state["common"])
            case SpellerV2.version:
                speller = SpellerV2(known, state["common"], pieces.ids.keys())
            case MultilingualSpeller.version:
                rude = frozenset(state["rude"])
                speller = MultilingualSpeller(known, state["common"], pieces.ids.keys(), rude)
            case other:
                raise HatezooError(f"The model has spelling rules {other!r}. Upgrade hatezoo.")
        windows = state.get("overlap"), state.get("by_sentence", False)
        return cls(markup, speller, pieces, config.max_length, *windows)

    def state(self) -> dict[str, Any]:
        return {
            "cleaning": self.markup.to_config(),
            "pieces": self.pieces.pieces,
            "dictionary": " ".join(sorted(self.speller.known - self.pieces.ids.keys())),
            "overlap": self.overlap,
            "by_sentence": self.by_sentence,
            **self.speller.state(),
        }

    @property
    def common_words(self) -> Container[str]:
        return self.speller.ranks

    def clean(self, text: str) -> str:
        return self.speller(self.markup(text))

    def windows(self, cleaned: str) -> list[str]:
        windows = self.pieces.windows(cleaned, self.length, self.overlap)
        if self.by_sentence and cleaned.count(" ") >= _FEWEST_WORDS:
            sentences = _SENTENCE.findall(cleaned)
            for sentence in dict.fromkeys(sentences) if len(sentences) >= _FEWEST_SENTENCES else ():
                windows += self.pieces.windows(sentence, self.length, self.overlap)
        return windows

    def width(self, window: str) -> int:
        return self.pieces.count(window)

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        return {"pieces": self.pieces.encode(cleaned, self.length)}


def _is_word(token: str) -> bool:
    """Letters with their marks, and not a number."""
    return token.isalpha() if token.isascii() else bool(WORD.fullmatch(token))


def _subwords(
    config: TunedConfig, characters: list[str], seed: int
) -> tuple[WordPieces, np.ndarray]:
    from hatezoo.preprocessing.vectors.stand_ins import MINILM, STANDARD_DEVIATION, MiniLM

    if config.subwords == "minilm":
        try:
            pieces, table = MiniLM.fetch(config.subword_dim).ascii_pieces()
        except UnavailableError as error:
            raise UnavailableError(
                f"{MINILM} is not in Hugging Face's cache and cannot be downloaded. "
                "Connect to the network, or set subwords=characters."
            ) from error
    else:
        pieces, shape = characters, (len(characters), config.subword_dim)
        table = np.random.default_rng(seed).normal(0, STANDARD_DEVIATION, shape).astype(np.float32)
    return WordPieces([PADDING, *pieces]), np.pad(table, [(1, 0), (0, 0)])


def _word_vectors(
    name: str, language: str | None, pieces: Sequence[str], cleaned: Sequence[str], seed: int
) -> tuple[np.ndarray, dict[str, Any]]:
    """A row for each piece, of zeros unless it is a word that the source has."""
    from hatezoo.preprocessing.vectors import choose_vectors

    source = choose_vectors(name, default=_WORD_VECTORS, language=language)
    rows = [at for at, piece in enumerate(pieces) if _is_word(piece)]
    posts = [post.split() for post in cleaned]
    found = source.embed([pieces[at] for at in rows], posts=posts, seed=seed, oov="zeros")
    table = np.zeros((len(pieces), found.matrix.shape[1]), np.float32)
    table[rows] = found.matrix
    return table, source.record(found.coverage)


RECIPE = Recipe(
    name="bicaps-tuned",
    summary="BiCapsHate, tuned: word pieces, corrected spellings, masking and long windows",
    config=TunedConfig(),
    featurizer=TunedFeaturizer,
    model_module="hatezoo.bicaps.tuned.model",
    graph_module="hatezoo.bicaps.tuned.graph",
    supports_multi_label=True,
    citation=cite("kamal2023bicapshate"),
)
