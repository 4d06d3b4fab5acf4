import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

from hatezoo.cli import main
from hatezoo.errors import HatezooError, explain_missing_library
from hatezoo.lazy import lazy_exports
from hatezoo.parallel.processes import result_or_error

ROOT = Path(__file__).parents[1]


@pytest.fixture
def uninstall(monkeypatch):
    return partial(monkeypatch.setitem, sys.modules, value=None)


def test_a_command_says_how_to_get_its_library(uninstall, tmp_path, capsys, monkeypatch):
    uninstall("pyarrow")
    monkeypatch.delitem(sys.modules, "hatezoo.data.tables.parquet", raising=False)
    with pytest.raises(SystemExit, match=r"^2$"):
        main(["predict", "hello", "--output", str(tmp_path / "scores.parquet")])
    assert capsys.readouterr() == ("", "error: This needs pyarrow. Run: pip install pyarrow\n")
    assert list(tmp_path.iterdir()) == []


def test_an_export_says_how_to_get_tensorflow(uninstall, tmp_path, monkeypatch):
    (tmp_path / "paper").mkdir()
    (tmp_path / "paper" / "model.py").write_text("import tensorflow")
    monkeypatch.syspath_prepend(tmp_path)
    uninstall("tensorflow")
    with pytest.raises(ImportError, match=r"with TensorFlow.*pip install \.$"):
        lazy_exports("paper", {"build_model": "model"})("build_model")


def test_a_worker_reports_a_missing_library_as_a_users_mistake(uninstall):
    uninstall("keras")
    assert isinstance(result_or_error(import_module, "keras"), HatezooError)


def test_any_other_failed_import_is_left_as_it_is():
    with pytest.raises(ModuleNotFoundError, match=r"^No module named"), explain_missing_library():
        import_module("hatezoo.no_such_module")


def test_the_small_install_is_pinned():
    def lines(name):
        return (ROOT / name).read_text().lower().splitlines()

    pinned = {line.partition("==")[0] for line in lines("requirements.txt") if "==" in line}
    small = {line for line in lines("requirements-small.txt") if line[:1].isalpha()}
    assert "--constraint requirements.txt" in lines("requirements-small.txt")
    assert small and small <= pinned
