"""The `tuned` variant's entry in the zoo."""

from hatezoo.bicaps.tuned.config import TunedConfig
from hatezoo.bicaps.tuned.featurizer import TunedFeaturizer
from hatezoo.citations import cite
from hatezoo.recipe import Recipe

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
