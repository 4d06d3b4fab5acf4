"""Loading a corpus of the catalogue by its name."""

import csv
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from hatezoo.data.cache import cache_dir, fetch
from hatezoo.data.catalogue import CORPORA, CorpusInfo
from hatezoo.data.corpora import irregular
from hatezoo.data.corpora.table import Post, read_tables
from hatezoo.data.posts import Corpus
from hatezoo.errors import HatezooError, UnavailableError, unknown_choice
from hatezoo.files import PathLike, user_path

__all__ = ["CORPORA", "Corpus", "CorpusInfo", "audit_only_texts", "load_corpus"]


def load_corpus(name: str, path: PathLike | None = None) -> Corpus:
    """Read a corpus, downloading it first if necessary. `hatezoo datasets` lists the names.

    Args:
        name: Which corpus. For one language of several, add its code, as in `mlma-fr`.
        path: Your own copy in the published form: its file, or the folder of a corpus that has
            several. It is not checked against the published digest, except for `wz-ls`, a pickle.

    Raises:
        UnavailableError: It is not here and cannot be downloaded.
    """
    if name not in CORPORA:
        raise unknown_choice("corpus", name, CORPORA)
    info = CORPORA[name]
    paths = _default_files(name, info) if path is None else _files_at(name, info, path)
    advice = f"Supply the {name} corpus in its published form."
    try:
        posts = _read(info, paths)
    except HatezooError:
        raise
    except (csv.Error, BadZipFile, ValueError, KeyError, TypeError, AttributeError) as error:
        raise HatezooError(f"{path or paths[0]} has a row that cannot be read. {advice}") from error
    if not posts:
        raise HatezooError(f"{path or paths[0]} has no posts. {advice}")
    texts, labels, splits, annotations, columns = map(list, zip(*posts, strict=True))
    if unknown := set(labels) - set(info.classes):
        raise HatezooError(f"{path or paths[0]} has the label {min(unknown)!r}. {advice}")
    return Corpus(
        name,
        texts,
        labels,
        splits if any(splits) else None,
        _by_name(annotations, None),
        _by_name(columns, ""),
        info.benign,
    )


def audit_only_texts() -> set[str]:
    """Every post that is reserved for the audit, so that training can exclude them."""
    texts: set[str] = set()
    for name, info in CORPORA.items():
        if info.audit_only and not info.part_of:
            texts.update(load_corpus(name).texts)
        elif info.audit_splits:
            corpus = load_corpus(name)
            rows = zip(corpus.texts, corpus.splits or (), strict=True)
            texts.update(text for text, split in rows if split in info.audit_splits)
    return texts


def _read(info: CorpusInfo, paths: list[Path]) -> list[Post]:
    if info.reader:
        return list(getattr(irregular, info.reader)(*paths))
    posts = read_tables(paths, info.layouts[: len(paths)])
    if info.part_of:
        return [post for post in posts if post.columns["language"] in info.languages]
    return list(posts)


def _by_name(by_post: list[Mapping[str, Any]], absent: Any) -> dict[str, list[Any]]:
    names = dict.fromkeys(chain.from_iterable(by_post))
    return {name: [values.get(name, absent) for values in by_post] for name in names}


def _default_files(name: str, info: CorpusInfo) -> list[Path]:
    if own := info.local_file():
        return [own]
    if info.files:
        return [fetch(remote) for remote in info.files]
    raise UnavailableError(
        f"The {name} corpus is not here. {info.how_to_obtain} The cache is {cache_dir()}."
    )


def _files_at(name: str, info: CorpusInfo, path: PathLike) -> list[Path]:
    own = user_path(path)
    names = [Path(remote.name).name for remote in info.files]
    if info.single_file:
        single = own / Path(info.single_file).name if own.is_dir() else own
        if single.is_file():
            return [single]
    if own.is_dir() and names:
        return [own / file for file in names]
    if len(set(names)) > 1:
        raise HatezooError(f"{path} is not a folder. For {name}, name one with {', '.join(names)}.")
    return [own] * len(info.layouts)  # A zip file may hold several tables.
