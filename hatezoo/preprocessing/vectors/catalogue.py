"""The papers' word vectors: where they are published, and finding them here."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hatezoo.console import note
from hatezoo.data import cache
from hatezoo.errors import UnavailableError
from hatezoo.preprocessing.vectors.files import VectorFile, stem

_FOLDER = "vectors"
_GENSIM = "https://github.com/RaRe-Technologies/gensim-data/releases/download"
_FASTTEXT = "https://dl.fbaipublicfiles.com/fasttext"


@dataclass(frozen=True)
class PublishedVectors:
    """A published set of word vectors.

    Attributes:
        original: The name that its authors give the file.
        archive: The name of their zip, if that differs by more than its endings.
        remote: Where it is downloaded from; None if it is handed out by a web page only.
        page: That web page.
        gigabytes: The approximate size of the download.
    """

    name: str
    dimension: int
    original: str
    archive: str = ""
    remote: cache.RemoteFile | None = None
    page: str = ""
    gigabytes: float = 0

    @property
    def stems(self) -> set[str]:
        """The file names, without endings, by which a copy is recognised."""
        return {
            self.name,
            stem(self.original),
            stem(self.remote.name if self.remote else self.name),
        }

    @property
    def needs_download(self) -> bool:
        """Whether `fetch` would have to download it."""
        return bool(self.remote and not (self._user_copy() or cache.find_local(self.remote.name)))

    def fetch(self, *, download: bool = True) -> VectorFile:
        """The user's own copy in a `vectors` folder, or else the verified download."""
        file = VectorFile.at(self._user_copy() or self._downloaded(download), prefer=self.stems)
        if file is None:
            raise self._unavailable("it cannot be read")
        return file

    def _user_copy(self) -> Path | None:
        stems = {*self.stems, stem(self.archive or self.original)}
        # A file with the download's own name is left for the cache to verify.
        pinned = Path(self.remote.name).name if self.remote else None
        for folder in cache.search_folders():
            for path in sorted((folder / _FOLDER).glob("*")):
                if path.name != pinned and stem(path.name) in stems and path.is_file():
                    return path
        return None

    def _downloaded(self, download: bool) -> Path:
        if self.remote is None:
            raise self._unavailable("it must be downloaded by hand")
        if download:
            return cache.fetch(self.remote)
        copy = cache.find_local(self.remote.name)
        if copy is None or not self.remote.matches(copy):
            raise self._unavailable("its download has already failed")
        return copy

    def _unavailable(self, reason: str) -> UnavailableError:
        origin = self.remote.url if self.remote else f"{self.archive} from {self.page}"
        folder = cache.cache_dir() / _FOLDER
        return UnavailableError(
            f"{self.name} is not here, and {reason}. Save {origin} in {folder}."
        )


def _from_gensim(release: str, md5: str) -> cache.RemoteFile:
    url = f"{_GENSIM}/{release}/{release}.gz"
    return cache.RemoteFile(f"{_FOLDER}/{release}.gz", url, digests=(f"md5:{md5}",))


def _from_fasttext(collection: str, name: str) -> cache.RemoteFile:
    # No digest is pinned for these: the length is checked, and the zip has its own checksums.
    return cache.RemoteFile(f"{_FOLDER}/{name}", f"{_FASTTEXT}/{collection}/{name}")


PUBLISHED = {
    vectors.name: vectors
    for vectors in (
        PublishedVectors(
            "glove-twitter-100",
            dimension=100,
            original="glove.twitter.27B.100d.txt",
            archive="glove.twitter.27B.zip",
            remote=_from_gensim("glove-twitter-100", "b04f7bed38756d64cf55b58ce7e97b15"),
            gigabytes=0.4,
        ),
        PublishedVectors(
            "glove-6b-300",
            dimension=300,
            original="glove.6B.300d.txt",
            archive="glove.6B.zip",
            remote=_from_gensim("glove-wiki-gigaword-300", "29e9329ac2241937d55b852e8284e89b"),
            gigabytes=0.4,
        ),
        PublishedVectors(
            "word2vec-google-news-300",
            dimension=300,
            original="GoogleNews-vectors-negative300.bin",
            remote=_from_gensim("word2vec-google-news-300", "a5e5354d40acb95f9ec66d5977d140ef"),
            gigabytes=1.7,
        ),
        PublishedVectors(
            "fasttext-wiki-news-300",
            dimension=300,
            original="wiki-news-300d-1M.vec",
            remote=_from_fasttext("vectors-english", "wiki-news-300d-1M.vec.zip"),
            gigabytes=0.7,
        ),
        PublishedVectors(
            "fasttext-wiki-en-300",
            dimension=300,
            original="wiki.en.bin",
            remote=_from_fasttext("vectors-wiki", "wiki.en.zip"),
            gigabytes=10,
        ),
        PublishedVectors(
            "paragram-300-sl999",
            dimension=300,
            original="paragram_300_sl999.txt",
            archive="paragram_300_sl999.zip",
            page="John Wieting's page (ttic.uchicago.edu/~wieting)",
        ),
    )
}


def published(name: str) -> PublishedVectors | None:
    """One of `PUBLISHED`, or fastText's vectors of a language by its code: `fasttext-es-300`.

    Grave, Bojanowski, Gupta, Joulin and Mikolov, "Learning Word Vectors for 157 Languages", 2018.
    """
    if not (language := re.fullmatch("fasttext-([a-z]{2})-300", name)):
        return PUBLISHED.get(name)
    original = f"cc.{language[1]}.300.vec"
    remote = _from_fasttext("vectors-crawl", f"{original}.gz")
    return PublishedVectors(name, dimension=300, original=original, remote=remote)


def announce_downloads(names: Iterable[str]) -> None:
    """Say how much these sets need in all, before the first of them is downloaded."""
    wanted = [one for name in dict.fromkeys(names) if (one := PUBLISHED.get(name))]
    if not cache.is_offline() and (missing := [one for one in wanted if one.needs_download]):
        note(
            f"Downloading about {sum(one.gigabytes for one in missing):.1f} GB of word vectors "
            f"({', '.join(one.name for one in missing)}) to {cache.cache_dir() / _FOLDER}. "
            "For a small stand-in instead, press Ctrl-C and use --vectors minilm."
        )
