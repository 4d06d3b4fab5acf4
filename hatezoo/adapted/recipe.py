"""An adapted model's config, featurizer and entry in the zoo: a tuned BiCapsHate's, plus TF-IDF."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from hatezoo.baselines.classical.recipe import ClassicalConfig, TfidfFeaturizer
from hatezoo.bicaps.tuned.recipe import TunedConfig, TunedFeaturizer
from hatezoo.errors import HatezooError
from hatezoo.preprocessing.language import reads_english
from hatezoo.recipe import DECIDED, Featurizer, Fitted, Inputs, Recipe


@dataclass(frozen=True, kw_only=True)
class AdaptedConfig(TunedConfig):
    """The pretrained model's settings, and the sizes of the new output layers."""

    num_terms: int = field(default=1, metadata=DECIDED)
    num_pretrained_logits: int = field(default=1, metadata=DECIDED)
    """How many floors each label has. Each is set by a pretrained logit, or a mean of two."""


@dataclass(frozen=True)
class AdaptedFeaturizer(Featurizer):
    """The pretrained model's cleaning, windows and word pieces, and each window's TF-IDF.

    Outside English the cleaning and windows are TF-IDF's, since the pretrained model's drop other
    scripts. That model then reads what it can of each window.
    """

    pads_to_longest = True

    pretrained: Featurizer
    tfidf: TfidfFeaturizer

    @classmethod
    def fit(cls, config: AdaptedConfig, texts: Sequence[str], seed: int) -> Fitted:
        raise HatezooError(
            "This model starts from a trained one: use --from default, or pretrained='default'."
        )

    @classmethod
    def from_state(cls, config: AdaptedConfig, state: Mapping[str, Any]) -> Self:
        tfidf = TfidfFeaturizer.from_state(
            ClassicalConfig(language=config.language), state["tfidf"]
        )
        return cls(TunedFeaturizer.from_state(config, state), tfidf)

    def state(self) -> dict[str, Any]:
        return self.pretrained.state() | {"tfidf": self.tfidf.state()}

    @property
    def common_words(self) -> Container[str]:
        return self.pretrained.common_words

    def clean(self, text: str) -> str:
        return self._reader.clean(text)

    def windows(self, cleaned: str) -> list[str]:
        return self._reader.windows(cleaned)

    def width(self, window: str) -> int:
        return self._reader.width(window)

    def encode(self, cleaned: Sequence[str]) -> Inputs:
        if self._reader is self.pretrained:
            return self.pretrained.encode(cleaned) | self.tfidf.transform(cleaned)
        return self.pretrained.transform(cleaned) | self.tfidf.transform(cleaned)

    @property
    def _reader(self) -> Featurizer:
        return self.pretrained if reads_english(self.tfidf.config) else self.tfidf


RECIPE = Recipe(
    name="bicaps-adapted",
    summary="A trained tuned BiCapsHate, with new output layers for other labels",
    config=AdaptedConfig(),
    featurizer=AdaptedFeaturizer,
    model_module="hatezoo.adapted.model",
    supports_multi_label=True,
    listed=False,
)
