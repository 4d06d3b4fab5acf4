import hashlib
import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from hatezoo.data import load_corpus
from hatezoo.data.corpora import CORPORA, irregular
from hatezoo.errors import HatezooError, UnavailableError


@pytest.fixture
def publish(tmp_path, monkeypatch, put):
    """Write made-up folds as NumPy 1 pickled them, and pin `wz-ls` to that file."""

    def write(folds):
        content = pickle.dumps(folds, protocol=3).replace(b"numpy._core", b"numpy.core")
        pinned = replace(CORPORA["wz-ls"].files[0], sha256=hashlib.sha256(content).hexdigest())
        monkeypatch.setitem(CORPORA, "wz-ls", replace(CORPORA["wz-ls"], files=(pinned,)))
        return put(tmp_path / "folds.pkl", content)

    return write


def post(text, label):
    return {"sent": text, "label": label, "topic": np.ones(2), "key": 1}


@pytest.mark.filterwarnings("error")
def test_folds_come_in_order_and_repaired(publish):
    garbled = "café 😂…".encode().decode("latin-1")
    path = publish({"4": [post(f"a\xa0naïve {garbled}", 3)], "0": [post("é\xa0!", 2)]})
    corpus = load_corpus("wz-ls", path)
    assert corpus.texts == ["é\xa0!", "a\xa0naïve café 😂…"]
    assert corpus.labels == ["neither", "both"]
    assert corpus.splits == ["fold-1", "fold-5"]


def test_even_the_pinned_pickle_may_contain_only_arrays(publish):
    with pytest.raises(HatezooError, match=r"fractions\.Fraction is not part of an array"):
        load_corpus("wz-ls", publish({"0": [post("hi", 2) | {"key": Fraction(1, 2)}]}))


def test_any_other_file_is_refused_unopened(folders, put, monkeypatch):
    monkeypatch.setenv("HATEZOO_OFFLINE", "1")
    monkeypatch.setattr(irregular, "_ArraysOnly", lambda _: pytest.fail("It was opened."))
    path = put(folders[0] / "wz-ls/wz_new.pkl", pickle.dumps({"0": [{"sent": "a", "label": 2}]}))
    for own in (path, path.parent):
        with pytest.raises(HatezooError, match="no other pickle is opened"):
            load_corpus("wz-ls", own)
    with pytest.raises(UnavailableError, match="cut or altered"):
        load_corpus("wz-ls")


def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(HatezooError, match="Check the path"):
        load_corpus("wz-ls", tmp_path / "absent.pkl")
