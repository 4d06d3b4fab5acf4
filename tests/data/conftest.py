import pytest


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
