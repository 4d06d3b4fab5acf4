import importlib
import json
import secrets
import sys
import tempfile
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen
from types import SimpleNamespace

import pyarrow as pa
import pytest
from pyarrow import parquet

from hatezoo.cli import main
from hatezoo.storage.saved import load_scorer

HERE = Path(__file__).parent
MODEL = HERE.parent / "fixtures" / "version-1.hatezoo"


@pytest.fixture
def predict(capsys, tmp_path, monkeypatch):
    """Run `hatezoo predict` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["predict", "--model", str(MODEL), *map(str, arguments)])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run


@pytest.fixture
def scorer():
    return load_scorer(MODEL)


@pytest.fixture
def mishaps(monkeypatch):
    monkeypatch.syspath_prepend(HERE)
    return importlib.import_module("mishaps")


@pytest.fixture
def task(mishaps, tmp_path):
    return lambda how: partial(mishaps.task, how, tmp_path)


@pytest.fixture
def watched(mishaps, scorer, tmp_path, monkeypatch):
    """The folder in which workers leave their traces. The model that does so is in no file."""
    model = mishaps.Watched.like(scorer, tmp_path / "traces")
    monkeypatch.setattr(sys.modules["hatezoo.cli.predict"], "open_model", lambda *_: model)
    return tmp_path / "traces"


@pytest.fixture
def posts(tmp_path):
    """Fill `posts/` with awkward rows, in several batches, and return them in order."""

    def write(*extra, blanks=1100):
        awkward = ["NA", "null", "", None, "007", "what a lovely day", "you fool", "ещё\n👍"]
        # Blank posts cost nothing to score, and still have to keep their place.
        texts = [*awkward, *[""] * blanks, *extra, *(f"post {n} is rotten" for n in range(9))]
        lines = [{"id": f"{n:03}", "text": text} for n, text in enumerate(texts)]
        table = [{"id": f"{n:03}", "text": text, "n": 2**60 + n} for n, text in enumerate(awkward)]
        (tmp_path / "posts" / "day=2").mkdir(parents=True)
        (tmp_path / "posts" / "a.jsonl").write_text("".join(json.dumps(x) + "\n" for x in lines))
        (tmp_path / "posts" / "b.jsonl").touch()
        (tmp_path / "posts" / "_SUCCESS").touch()
        parquet.write_table(pa.Table.from_pylist(table), tmp_path / "posts" / "day=2" / "c.parquet")
        return lines + table

    return write


@pytest.fixture(scope="session")
def private_ray():
    """Settings that keep Ray on loopback. It reads some of them once, as it is imported."""
    if importlib.util.find_spec("ray") is None:
        pytest.skip("needs the ray extra")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(HERE)
        for name, value in importlib.import_module("local_cluster").PRIVATE.items():
            patch.setenv(name, value)
        # With no token, Ray would save a new one in the home folder.
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        patch.setenv("PYTHONPATH", str(HERE), prepend=":")
        from ray._private import ray_constants

        assert not ray_constants.ENABLE_RAY_CLUSTER
        yield


@pytest.fixture(scope="session")
def address(private_ray):
    """One real cluster for all tests. It stops when its pipe closes, even if pytest is killed."""
    # pytest's own folders have paths that are too long for a socket.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        command = [sys.executable, HERE / "local_cluster.py", folder]
        with Popen(command, stdin=PIPE, stdout=PIPE, text=True) as cluster:
            started = cluster.stdout.readline().strip()
            assert started.startswith("127.0.0.1:")
            yield started
