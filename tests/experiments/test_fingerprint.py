import os
import subprocess
import sys
import threading

from hatezoo.experiments.resources import fingerprint

NOTEBOOK = """
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

RUDE = {"grumble", "hmph", "bah"}

def is_rude(text):
    return any(word in RUDE for word in text.split())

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
    assert of(NOTEBOOK) == of(NOTEBOOK)
    assert len({of(NOTEBOOK), *(of(NOTEBOOK.replace(*edit)) for edit in edits)}) == 5


def test_it_is_the_same_in_another_process():
    script = f"from hatezoo.experiments.resources import fingerprint\n{NOTEBOOK}"
    script += "print(fingerprint(model))"
    command = [sys.executable, "-c", script]
    found = {subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": n}) for n in "12"}
    assert len(found) == 1


def test_a_named_file_counts_by_its_content(tmp_path):
    found = []
    for name, text in [("a", "cat 1"), ("b", "cat 1"), ("b", "cat 2")]:
        (tmp_path / name).write_text(text)
        found.append(fingerprint({"vectors": str(tmp_path / name)}))
    assert found[0] == found[1] != found[2]


def test_what_cannot_be_pickled_is_never_the_same():
    lock = threading.Lock()
    assert fingerprint(lock) != fingerprint(lock)
