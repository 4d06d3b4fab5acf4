from pathlib import Path

import pytest

from hatezoo.data.corpora import CORPORA, load_corpus


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """An empty data folder and an empty cache."""
    data, cache = tmp_path / "data", tmp_path / "cache"
    data.mkdir()
    monkeypatch.setenv("HATEZOO_DATA", str(data))
    monkeypatch.setenv("HATEZOO_CACHE", str(cache))
    return data, cache


@pytest.fixture
def put():
    """Write a file, and the folders above it."""

    def write(path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def supplied(tmp_path, put):
    """Read a corpus from these contents of its files, in the catalogue's order."""

    def read(name, *contents):
        for remote, content in zip(CORPORA[name].files, contents, strict=True):
            put(tmp_path / Path(remote.name).name, content)
        return load_corpus(name, tmp_path)

    return read
