"""The networks' entries in the zoo, in the order of each paper's tables."""

from typing import Any

from hatezoo.baselines.networks.config import BaselineConfig, ComparedConfig
from hatezoo.baselines.networks.featurizer import BaselineFeaturizer, ComparedFeaturizer
from hatezoo.bicaps.recipe import RECIPE as BICAPS
from hatezoo.citations import cite
from hatezoo.recipe import Recipe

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
        model_module="hatezoo.baselines.networks.from_scratch",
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
        model_module="hatezoo.baselines.networks.on_word_vectors",
        supports_multi_label=True,
        citation=_CITATIONS.get(name, cite("kamal2023bicapshate")),
        practical={key: value for key, value in BICAPS.practical.items() if key != "masking"},
    )
    for name, summary in _SUMMARIES.items()
]

RECIPES = [*FROM_SCRATCH, *ON_WORD_VECTORS]
