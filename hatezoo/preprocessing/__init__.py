"""From raw posts to model inputs: cleaning steps, pipelines, vocabularies and word vectors."""

from typing import TYPE_CHECKING

from hatezoo.lazy import lazy_exports
from hatezoo.preprocessing import steps
from hatezoo.preprocessing.pipeline import Pipeline
from hatezoo.preprocessing.vocabulary import Vocabulary

if TYPE_CHECKING:
    from hatezoo.preprocessing.vectors import load_vectors

__all__ = ["Pipeline", "Vocabulary", "load_vectors", "steps"]

__getattr__ = lazy_exports(__name__, {"load_vectors": "vectors"})
