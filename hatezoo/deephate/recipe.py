"""DeepHate's entry in the zoo."""

from hatezoo.citations import cite
from hatezoo.deephate.config import DeepHateConfig
from hatezoo.deephate.featurizer import DeepHateFeaturizer
from hatezoo.recipe import Recipe

RECIPE = Recipe(
    name="deephate",
    summary="DeepHate: three word tables, sentiment and topics, fused by gates (Cao et al., 2020)",
    config=DeepHateConfig(),
    featurizer=DeepHateFeaturizer,
    model_module="hatezoo.deephate.model",
    supports_multi_label=True,
    citation=cite("cao2020deephate"),
    # In a few thousand posts most words are rare, and the paper's rule finds little sentiment.
    practical={"epochs": 30, "batch_size": 32, "min_count": 2, "sentiment_rule": "compound"},
)

fit_featurizer = RECIPE.fit_featurizer
