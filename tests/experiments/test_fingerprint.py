import os
import subprocess
import sys
from dataclasses import replace

import pytest
from sklearn.pipeline import make_pipeline

from hatezoo import HateClassifier, registry
from hatezoo.experiments import fingerprint as module
from hatezoo.experiments.fingerprint import fingerprint

NOTEBOOK = """
import enum, functools, logging, re, threading
from dataclasses import dataclass, field
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

RUDE = {"grumble", "hmph", "bah"}

LOG, LOCK, WORD = logging.getLogger("mine"), threading.Lock(), re.compile("[a-z]+")

class Kind(enum.Enum):
    RUDE = 1

@dataclass(frozen=True)
class Rule:
    kind: Kind = Kind.RUDE
    extra: list = field(default_factory=list)

    @functools.cached_property
    def limit(self):
        return self.base() * self.factor()

    @classmethod
    def base(cls):
        return 70

    @staticmethod
    def factor():
        return 1

@functools.lru_cache
def is_rude(text):
    with LOCK:
        LOG.debug(text)
    return any(word in RUDE for word in WORD.findall(text)[: Rule().limit])

class Model(BaseEstimator):
    def __init__(self):
        super().__init__()

    def predict(self, X):
        return [is_rude(text) for text in X]

model = make_pipeline(FunctionTransformer(lambda X: [text.lower() for text in X]), Model())
"""


def of(source):
    names = {"__name__": "notebook"}
    exec(source, names)
    return fingerprint(names["model"])


def test_any_edit_to_a_users_code_changes_it():
    edits = [("bah", "pah"), ("any(", "all("), ("[is_rude", "[not is_rude"), ("lower", "upper")]
    edits += [("70", "7"), ("a-z", "a-y"), ("RUDE = 1", "RUDE = 2")]
    # A global that only shares an attribute's name is no part of it, and nor is a comment.
    assert of(NOTEBOOK) == of(f"# A note.\n{NOTEBOOK}\nlimit = 3")
    assert len({of(NOTEBOOK), *(of(NOTEBOOK.replace(*edit)) for edit in edits)}) == 8


def test_it_is_the_same_in_another_process():
    script = f"from hatezoo.experiments.fingerprint import fingerprint\n{NOTEBOOK}"
    script += "print(fingerprint(model))"
    command = [sys.executable, "-c", script]
    found = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "1"}, text=True)
    assert found.strip() == of(NOTEBOOK)


def test_a_named_file_counts_by_its_content(tmp_path):
    found = []
    for name, text in [("a", "cat 1"), ("b", "cat 1"), ("b", "cat 2")]:
        (tmp_path / name).write_text(text)
        found.append(fingerprint({"vectors": str(tmp_path / name)}))
    assert found[0] == found[1] != found[2]


def test_what_cannot_be_pickled_is_never_the_same():
    unfinished = (number for number in range(3))
    assert fingerprint(unfinished) != fingerprint(unfinished)


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """Write modules in a folder on the path, and forget those that were imported from it."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        module._sources_digest.cache_clear()
        for name in [name for name in sys.modules if name.startswith("own")]:
            del sys.modules[name]

    def write(folder, **sources):
        for name, source in sources.items():
            (tmp_path / folder / "own").mkdir(parents=True, exist_ok=True)
            (tmp_path / folder / "own" / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path / folder)
        forget()

    yield write
    forget()


@pytest.mark.parametrize("folder", ["project", "site-packages"])
@pytest.mark.parametrize(
    "caller",
    [
        "import own.middle\ndef model(): return own.middle.limit()",
        "from own.middle import limit\ndef model(): return limit()",
        "def model():\n from own import middle\n return middle.limit()",
    ],
)
def test_helpers_in_other_modules_count(edited, folder, caller):
    found = []
    for limit in (1, 1, 2):
        middle = "def limit():\n from .last import LIMIT\n return LIMIT"
        edited(folder, __init__="", middle=middle, last=f"LIMIT = {limit}")
        found.append(of(caller))
    assert found[0] == found[1] != found[2]


def test_a_registered_models_network_counts_even_inside_a_pipeline(edited, monkeypatch):
    mine = replace(registry.get_recipe("cnn-words"), name="mine", model_module="own.network")
    monkeypatch.setitem(registry.RECIPES, "mine", mine)
    found = []
    for units in (1, 1, 2):
        edited("project", network=f"def build_model(cfg): return {units}")
        found.append(fingerprint(make_pipeline(HateClassifier("mine"))))
    assert found[0] == found[1] != found[2]


def test_hatezoo_counts_by_the_sources_that_models_depend_on(tmp_path):
    found = []
    for name in ("training/loop.py", "cli/train.py", "preprocessing/words.toml"):
        (tmp_path / "hatezoo" / name).parent.mkdir(parents=True)
        (tmp_path / "hatezoo" / name).write_text("a = 1")
        found.append(module._sources_digest.__wrapped__(tmp_path / "hatezoo"))
    assert found[0] == found[1] != found[2]
