import json
import runpy
import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from hatezoo.errors import HatezooError
from hatezoo.preprocessing import load_vectors

script = runpy.run_path(str(Path(__file__).parents[2] / "scripts/export_spacy_vectors.py"))
export, string_key = script["export"], script["string_key"]

TABLE = np.random.default_rng(0).normal(size=(300, 4)).astype(np.float32)
ROWS = {"Apple": 0, "Paris": 200, "apple": 299, "PARIS": 3, "cat": 4, "émigrées": 5, "\n": 6}
EXPORTED = {"apple": 299, "paris": 200, "cat": 4, "émigrées": 5}


@pytest.fixture
def model(tmp_path):
    vocab = tmp_path / "model/en_tiny-1.0/vocab"
    vocab.mkdir(parents=True)
    with (vocab / "vectors").open("wb") as file:
        np.save(file, TABLE)
    (vocab / "strings.json").write_text(json.dumps(sorted([*ROWS, "vectorless"])), "utf-8")
    entries = (
        struct.pack(">BQ", 0xCF, string_key(word))
        + (bytes([row]) if row < 128 else struct.pack(">BH", 0xCD, row))
        for word, row in ROWS.items()
    )
    (vocab / "key2row").write_bytes(bytes([0x80 + len(ROWS)]) + b"".join(entries))
    return tmp_path / "model"


def test_keys_are_those_that_spacy_documents():
    assert string_key("coffee") == 3197928453018144401
    assert string_key("apple") == 8566208034543834098


def test_a_word_keeps_its_own_vector_or_takes_its_commonest_spellings(model, tmp_path):
    assert export(model, tmp_path / "out.vec") == 4
    table = load_vectors(tmp_path / "out.vec", list(EXPORTED))
    assert_allclose(table, TABLE[list(EXPORTED.values())], atol=5.1e-4)


def test_reduction_is_pca(model, tmp_path):
    export(model, tmp_path / "out.vec", dimensions=2)
    expected = PCA(2).fit_transform(TABLE[list(EXPORTED.values())])
    assert_allclose(load_vectors(tmp_path / "out.vec", list(EXPORTED)), expected, atol=5.1e-4)


def test_mistakes_leave_an_earlier_export_alone(model, tmp_path):
    out = tmp_path / "out.vec"
    out.write_bytes(b"earlier")
    with pytest.raises(HatezooError, match="between 1 and 4"):
        export(model, out, dimensions=5)
    with pytest.raises(HatezooError, match="holds 0 spaCy models"):
        export(tmp_path / "absent", out)
    assert out.read_bytes() == b"earlier"
