"""Pretrained word vectors, by name or by path, for just the words that a model needs."""

from hatezoo.preprocessing.vectors.sources import (
    VectorSource,
    WordVectors,
    choose_vectors,
    load_vectors,
)

__all__ = ["VectorSource", "WordVectors", "choose_vectors", "load_vectors"]
