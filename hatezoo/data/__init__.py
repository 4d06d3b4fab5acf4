"""Corpora, lexicons and users' tables, and the cache that holds what is downloaded."""

from hatezoo.data.corpora import Corpus, load_corpus

__all__ = ["Corpus", "load_corpus"]
