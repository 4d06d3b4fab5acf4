"""The thirteen models' entries in the zoo, in the order of Table 3."""

from typing import Any

from hatezoo.citations import cite
from hatezoo.kapil.config import KapilConfig
from hatezoo.kapil.featurizer import KapilFeaturizer
from hatezoo.recipe import Recipe

_TITLES = {
    "cnn": "CNN",
    "lstm": "LSTM",
    "bilstm": "BiLSTM",
    "word2vec": "word2vec",
    "glove": "GloVe",
    "fasttext": "fastText",
}

_ROWS: list[dict[str, Any]] = [
    *(
        {"word_network": network, "vector_set": vectors, "use_characters": False}
        for vectors in ("word2vec", "glove", "fasttext")
        for network in ("cnn", "lstm", "bilstm")
    ),
    {"word_network": "none"},
    {"word_network": "lstm", "vector_set": "glove"},
    {"word_network": "bilstm", "vector_set": "glove"},
    {"word_network": "bilstm", "vector_set": "fasttext"},
]


def _title(config: KapilConfig) -> str:
    """What Table 3 calls a model, such as `BiLSTM(GloVe) + CharCNN`."""
    parts = []
    if config.use_words:
        parts.append(f"{_TITLES[config.word_network]}({_TITLES[config.vector_set]})")
    if config.use_characters:
        parts.append("CharCNN")
    return " + ".join(parts)


def _recipe(row: int, config: KapilConfig) -> Recipe:
    words = f"-{config.word_network}-{config.vector_set}" if config.use_words else ""
    return Recipe(
        name=f"kapil{words}{'-charcnn' if config.use_characters else ''}",
        summary=f"{_title(config)}: model {row} of Kapil et al. (2019)",
        config=config,
        featurizer=KapilFeaturizer,
        model_module="hatezoo.kapil.model",
        supports_multi_label=True,
        citation=cite("kapil2019investigating"),
        practical={"epochs": 30, "batch_size": 32, "learning_rate": 0.002},
    )


MODELS = {row: KapilConfig.of(settings) for row, settings in enumerate(_ROWS, start=1)}
"""Table 3's rows, by number."""

RECIPES = [_recipe(row, config) for row, config in MODELS.items()]

fit_featurizer = next(one for one in RECIPES if one.config == KapilConfig()).fit_featurizer
