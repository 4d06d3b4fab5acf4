"""Corpora, lexicons and users' tables, and the cache that holds what is downloaded."""

from typing import TYPE_CHECKING

from hatezoo.lazy import lazy_exports

if TYPE_CHECKING:
    from hatezoo.data.corpora import Corpus, load_corpus

__all__ = ["Corpus", "load_corpus"]

# Scoring a file imports this package, and should not have to parse the catalogue.
__getattr__ = lazy_exports(__name__, {"Corpus": "corpora", "load_corpus": "corpora"})
