"""The transformers' settings, their tokenizing, and their entries in the zoo."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from hatezoo.baselines.transformers.checkpoint import Checkpoint, word_piece_tokenizer
from hatezoo.errors import warn
from hatezoo.preprocessing import Pipeline, steps
from hatezoo.preprocessing.encoding import padded, window_spans
from hatezoo.preprocessing.pipeline import FIRST_STEPS
from hatezoo.recipe import DECIDED, Config, Featurizer, Fitted, Inputs, Recipe, cite

if TYPE_CHECKING:
    import keras
    from tokenizers import Tokenizer

_CLEANING = Pipeline([*FIRST_STEPS, steps.collapse_whitespace])
# A window that starts within a word can take a few more pieces than that text took in the post.
_SPARE_PIECES = 4
_MOST_UNKNOWN = 0.2


@dataclass(frozen=True, kw_only=True)
class BertConfig(Config):
    """A checkpoint, and training within the ranges of Devlin et al. (2019)."""

    checkpoint: str = "bert"
    """One of `CHECKPOINTS`, any `owner/name` on Hugging Face, or a folder."""
    max_length: int = 126
    """The most word pieces, not counting [CLS] and [SEP]."""
    dropout: float = 0.1
    epochs: int = 2
    batch_size: int = 16
    learning_rate: float | None = 2e-5
    warmup: float | None = 0.1
    """The share of the steps over which the learning rate rises, before it decays linearly to 0.
    None keeps it constant."""

    # Read from the checkpoint.
    vocab_size: int = field(default=30_522, metadata=DECIDED)
    hidden_dim: int = field(default=768, metadata=DECIDED)
    intermediate_dim: int = field(default=3072, metadata=DECIDED)
    num_layers: int = field(default=12, metadata=DECIDED)
    num_heads: int = field(default=12, metadata=DECIDED)
    norm_epsilon: float = field(default=1e-12, metadata=DECIDED)

    def training_callbacks(self) -> "list[keras.callbacks.Callback]":
        from hatezoo.baselines.transformers.model import LinearSchedule

        return [] if self.warmup is None else [LinearSchedule(self.warmup)]


class BertFeaturizer(Featurizer):
    """The checkpoint's own tokenizer, after a cleaning that drops only markup.

    Nothing is learnt from the training posts.
    """

    pads_to_longest = True
    batch_characters = 2_000  # Its states are wide: a larger batch takes memory and is no faster.

    def __init__(self, pipeline: Pipeline, tokenizer: "Tokenizer", length: int) -> None:
        self.pipeline = pipeline
        self.tokenizer = tokenizer
        self.length = length
        tokenizer.encode_special_tokens = True  # A "[SEP]" that somebody typed is text.

    @classmethod
    def fit(cls, config: BertConfig, texts: Sequence[str], seed: int) -> Fitted:
        checkpoint = Checkpoint.open(config.checkpoint)
        featurizer = cls(_CLEANING, checkpoint.tokenizer, config.max_length)
        ids = featurizer.transform(texts[:: len(texts) // 500 + 1])["pieces"]
        unknown = (ids == checkpoint.tokenizer.token_to_id("[UNK]")).sum() / max((ids > 0).sum(), 1)
        if unknown > _MOST_UNKNOWN:
            warn(
                f"{checkpoint.name} cannot read {unknown:.0%} of these posts' words. "
                "multilingual-minilm and xlm-roberta read a hundred languages' scripts."
            )
        return Fitted(
            featurizer,
            config.updated(checkpoint.sizes),
            checkpoint.weights(config.max_length),
            {"checkpoint": {"name": checkpoint.name}},
        )

    @classmethod
    def from_state(cls, config: BertConfig, state: Mapping[str, Any]) -> Self:
        from tokenizers import Tokenizer

        if "tokenizer" in state:
            tokenizer = Tokenizer.from_str(json.dumps(state["tokenizer"]))
        else:  # Saved in format version 1 or 2.
            tokenizer = word_piece_tokenizer(state["pieces"], state["lowercase"])
        return cls(Pipeline.from_config(state["cleaning"]), tokenizer, config.max_length)

    def state(self) -> dict[str, Any]:
        tokenizer = json.loads(self.tokenizer.to_str())
        return {"cleaning": self.pipeline.to_config(), "tokenizer": tokenizer}

    def clean(self, text: str) -> str:
        # The tokenizer refuses half of a surrogate pair.
        return self.pipeline(text).encode("utf-8", "ignore").decode("utf-8")

    def windows(self, cleaned: str) -> list[str]:
        from tokenizers.models import WordPiece

        offsets = self.tokenizer.encode(cleaned, add_special_tokens=False).offsets
        if len(offsets) <= self.length:
            return [cleaned]
        # Models of format versions 1 and 2 have word pieces, and keep their windows.
        spare = 0 if isinstance(self.tokenizer.model, WordPiece) else _SPARE_PIECES
        edges = [0, *(start for start, _ in offsets[1:]), len(cleaned)]
        spans = window_spans(len(offsets), max(self.length - spare, 1))
        return [cleaned[edges[start] : edges[stop]] for start, stop in spans]

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        encoded = (self.tokenizer.encode(post, add_special_tokens=False) for post in cleaned)
        # SentencePiece reads a typed "<s>" as id 0, which would pass for padding.
        return {"pieces": padded([[at for at in one.ids if at] for one in encoded], self.length)}


_MODELS = {
    "bert": ("BERT-base, uncased (Devlin et al., 2019)", "devlin2019bert"),
    "toxic-bert": (
        "ToxicBERT: BERT trained on toxic comments (Hanu and Unitary, 2020)",
        "hanu2020detoxify",
    ),
    "hatebert": (
        "HateBERT: BERT pretrained on banned forums (Caselli et al., 2021)",
        "caselli2021hatebert",
    ),
    "fbert": (
        "fBERT: BERT pretrained on offensive tweets (Sarkar et al., 2021)",
        "sarkar2021fbert",
    ),
    "minilm": ("MiniLM-L6: a BERT of a fifth of the size (Wang et al., 2020)", "wang2020minilm"),
    "distilbert": ("DistilBERT: BERT in six layers (Sanh et al., 2019)", "sanh2019distilbert"),
    "roberta": ("RoBERTa-base (Liu et al., 2019)", "liu2019roberta"),
    "xlm-roberta": (
        "XLM-RoBERTa-base, for 100 languages (Conneau et al., 2020)",
        "conneau2020unsupervised",
    ),
    "multilingual-minilm": (
        "MiniLM-L12, for 50 languages (Reimers and Gurevych, 2020)",
        "reimers2020making",
    ),
}

RECIPES = [
    Recipe(
        name=name,
        summary=summary,
        # A small encoder needs a higher learning rate.
        config=BertConfig(checkpoint=name, learning_rate=5e-5 if "minilm" in name else 2e-5),
        featurizer=BertFeaturizer,
        model_module="hatezoo.baselines.transformers.model",
        supports_multi_label=True,
        citation=cite(key),
    )
    for name, (summary, key) in _MODELS.items()
]
