"""The transformers' entries in the zoo."""

from hatezoo.baselines.transformers.config import BertConfig
from hatezoo.baselines.transformers.featurizer import BertFeaturizer
from hatezoo.citations import cite
from hatezoo.recipe import Recipe

_MODELS = {
    "bert": (
        "BERT-base, uncased (Devlin et al., 2019), or any BERT checkpoint",
        cite("devlin2019bert"),
    ),
    "toxic-bert": (
        "ToxicBERT: BERT trained on toxic comments (Hanu and Unitary, 2020)",
        cite("hanu2020detoxify"),
    ),
    "hatebert": (
        "HateBERT: BERT pretrained on banned forums (Caselli et al., 2021)",
        cite("caselli2021hatebert"),
    ),
    "fbert": (
        "fBERT: BERT pretrained on offensive tweets (Sarkar et al., 2021)",
        cite("sarkar2021fbert"),
    ),
    "minilm": (
        "MiniLM-L6: a BERT of a fifth of the size (Wang et al., 2020)",
        cite("wang2020minilm"),
    ),
}

RECIPES = [
    Recipe(
        name=name,
        summary=summary,
        # A small encoder needs a higher learning rate.
        config=BertConfig(checkpoint=name, learning_rate=5e-5 if name == "minilm" else 2e-5),
        featurizer=BertFeaturizer,
        model_module="hatezoo.baselines.transformers.model",
        supports_multi_label=True,
        citation=citation,
    )
    for name, (summary, citation) in _MODELS.items()
]
