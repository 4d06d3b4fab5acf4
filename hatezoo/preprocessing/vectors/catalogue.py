"""The papers' word vectors: where they are published, and finding them here."""

import os
from dataclasses import dataclass
from pathlib import Path

from hatezoo.errors import UnavailableError
from hatezoo.preprocessing.vectors.vector_file import VectorFile, stem

_GENSIM = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_FASTTEXT = "https://dl.fbaipublicfiles.com/fasttext"


@dataclass(frozen=True)
class Published:
    """A set of vectors. `original` is what its authors call the file, if not `file_name`."""

    name: str
    dimension: int
    file_name: str
    original: str
    url: str
    md5: str | None = None

    @property
    def stems(self) -> set[str]:
        """The file names by which a user's own copy is recognised."""
        return {self.name, stem(self.file_name), stem(self.original)}

    def fetch(self, *, download: bool = True) -> VectorFile:
        raise UnavailableError(f"{self.name} is not here. Download {self.url}.")


def _from_gensim(name: str, dimension: int, release: str, original: str, md5: str) -> Published:
    return Published(
        name, dimension, f"{release}.gz", original, f"{_GENSIM}/{release}/{release}.gz", md5
    )


PUBLISHED = {
    vectors.name: vectors
    for vectors in (
        _from_gensim(
            "glove-twitter-100",
            100,
            "glove-twitter-100",
            "glove.twitter.27B.100d.txt",
            "b04f7bed38756d64cf55b58ce7e97b15",
        ),
        _from_gensim(
            "glove-6b-300",
            300,
            "glove-wiki-gigaword-300",
            "glove.6B.300d.txt",
            "29e9329ac2241937d55b852e8284e89b",
        ),
        _from_gensim(
            "word2vec-google-news-300",
            300,
            "word2vec-google-news-300",
            "GoogleNews-vectors-negative300.bin",
            "a5e5354d40acb95f9ec66d5977d140ef",
        ),
        Published(
            "fasttext-wiki-news-300",
            300,
            "wiki-news-300d-1M.vec.zip",
            "wiki-news-300d-1M.vec",
            f"{_FASTTEXT}/vectors-english/wiki-news-300d-1M.vec.zip",
        ),
        Published(
            "fasttext-wiki-en-300",
            300,
            "wiki.en.zip",
            "wiki.en.bin",
            f"{_FASTTEXT}/vectors-wiki/wiki.en.zip",
        ),
        Published(
            "paragram-300-sl999",
            300,
            "paragram_300_sl999.zip",
            "paragram_300_sl999.txt",
            "http://ttic.uchicago.edu/~wieting/",
        ),
    )
}
