"""BiCapsHate's entry in the zoo."""

from collections.abc import Iterable, Mapping
from typing import Any

from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.bicaps.featurizer import BiCapsFeaturizer
from hatezoo.bicaps.tuned.config import TunedConfig, is_tuned
from hatezoo.bicaps.tuned.recipe import RECIPE as TUNED
from hatezoo.citations import cite
from hatezoo.recipe import Fitted, Recipe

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
