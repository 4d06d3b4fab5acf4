import hashlib
import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hatezoo
from hatezoo import HatezooError
from hatezoo.errors import HatezooWarning
from hatezoo.scoring.runtimes import OnnxNetwork
from hatezoo.storage.archive import read_archive
from hatezoo.storage.saved import check_external_data, load_scorer, save_scorer

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

FIXTURES = Path(__file__).parents[1] / "fixtures"
POSTS = ["that cook is vile", "", "kind " * 9]
TABLE = "weights/embedding/embeddings.npy"


def entries_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def rewrite(saved, tmp_path):
    """Copy the saved model with changed entries or manifest keys, and perhaps fresh checksums."""

    def write(files=(), *, checksums=True, **manifest):
        entries = entries_of(saved)
        if manifest:
            changed = json.loads(entries["manifest.json"]) | manifest
            entries["manifest.json"] = json.dumps(changed).encode()
        entries = {name: data for name, data in (entries | dict(files)).items() if data is not None}
        if checksums:
            names = sorted(entries.keys() - {"SHA256SUMS"})
            lines = [f"{hashlib.sha256(entries[name]).hexdigest()}  {name}\n" for name in names]
            entries["SHA256SUMS"] = "".join(lines)
        with zipfile.ZipFile(tmp_path / "changed.hatezoo", "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in entries.items():
                archive.writestr(name, data)
        return tmp_path / "changed.hatezoo"

    return write


@pytest.mark.parametrize("runtime", ["onnx", "keras"])
@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("version-*.hatezoo")))
def test_files_of_every_version_keep_their_scores(name, runtime):
    expected = json.loads((FIXTURES / f"{name}.json").read_text(encoding="utf-8"))
    classifier = hatezoo.load(FIXTURES / f"{name}.hatezoo", runtime)
    scores = classifier.predict_proba(expected["posts"])
    np.testing.assert_allclose(scores, expected["probabilities"], atol=1e-4)
    assert classifier.predict(expected["posts"]).tolist() == expected["predictions"]
    for attribute, values in expected.get("attributes", {}).items():
        found = classifier.attributes(expected["posts"])[attribute]
        np.testing.assert_allclose(found, values, atol=1e-4)
    if "trained_on" in expected:
        assert classifier.scorer_.trained_on(expected["trained_on"]).all()
    assert not classifier.scorer_.trained_on(expected["posts"]).any()
    if "cleaned" in expected:
        assert [*map(classifier.scorer_.featurizer.clean, expected["posts"])] == expected["cleaned"]


def test_a_new_process_scores_the_same_without_heavy_imports(trained, saved, tmp_path):
    script = """
import json, sys, hatezoo
from hatezoo.storage.saved import load_scorer
load_scorer(sys.argv[1]).probabilities("a post with features")
assert not {"tensorflow", "keras", "sklearn", "scipy", "pandas", "nltk", "onnx"} & set(sys.modules)
print(hatezoo.load(sys.argv[2]).predict_proba(sys.argv[3:]).tolist())
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
    places = dict.fromkeys(["HATEZOO_DATA", "HATEZOO_CACHE", "HOME"], str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-c", script, FIXTURES / "version-1.hatezoo", saved, *POSTS],
        env=os.environ | places | {"LC_ALL": "C"},
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    np.testing.assert_allclose(json.loads(done.stdout), trained.predict_proba(POSTS), atol=1e-5)
    assert not list(tmp_path.iterdir())


def test_provenance_is_saved_and_loaded(trained, loaded):
    for name in ("classes", "benign", "threshold", "scores", "provenance"):
        assert getattr(loaded.scorer_, name) == getattr(trained.scorer_, name)


@pytest.mark.parametrize("classes", [[False, True], [0, 7], [0.0, 1.0], ["0", "é"], ["ok", 1]])
def test_labels_keep_their_type(loaded, classes, tmp_path):
    save_scorer(replace(loaded.scorer_, classes=classes), tmp_path / "model")
    assert repr(hatezoo.load(tmp_path / "model").classes_.tolist()) == repr(classes)


def test_a_failed_save_keeps_the_earlier_file(loaded, saved, tmp_path):
    (tmp_path / "model").write_bytes(saved.read_bytes())
    with pytest.raises(HatezooError, match="cannot be saved"):
        save_scorer(replace(loaded.scorer_, classes=[Decimal(0), Decimal(1)]), tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [saved.read_bytes()]


def test_saving_replaces_only_a_saved_model(loaded, tmp_path):
    path = tmp_path / "model"
    path.write_bytes((FIXTURES / "version-1.hatezoo").read_bytes())
    loaded.save(path)
    assert hatezoo.load(path).scorer_.provenance == loaded.scorer_.provenance
    for content in (b"text,label", (FIXTURES / "export-0.1" / "model.keras").read_bytes()):
        path.write_bytes(content)
        with pytest.raises(HatezooError, match="is not a saved model"):
            loaded.save(path)
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    "convert",
    [lambda *_: 1 / 0, lambda *_: OnnxNetwork(b"junk", {}, []), lambda *_: lambda inputs: 7],
    ids=["raises", "does not run", "scores wrongly"],
)
def test_training_survives_a_failed_conversion(trained, convert, monkeypatch, tmp_path):
    monkeypatch.setattr("hatezoo.storage.conversion.convert", convert)
    with pytest.warns(HatezooWarning, match="could not be converted to ONNX"):
        trained.save(tmp_path / "model")
    with pytest.warns(HatezooWarning, match="scores with TensorFlow"):
        loaded = hatezoo.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(POSTS), trained.predict_proba(POSTS), atol=1e-6)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_scores_and_exits():
    script = """
import os, signal, sys
from hatezoo.storage.saved import load_scorer
scorer = load_scorer(sys.argv[1])
scorer.network.threads = 2  # Even on one core, the next session has a thread of its own.
del scorer.network._session
before = scorer.probabilities("vermin")
if not os.fork():
    signal.alarm(30)
    sys.exit(int(abs(scorer.probabilities("vermin") - before).max() > 1e-6))
assert os.wait()[1] == 0
assert (scorer.probabilities("vermin") == before).all()
"""
    subprocess.run([sys.executable, "-c", script, FIXTURES / "version-1-tuned.hatezoo"], check=True)


def test_the_file_holds_plain_data_no_paths_and_one_embedding_matrix(saved, own_vectors):
    entries = entries_of(saved)
    assert {Path(name).suffix for name in entries} == {".json", ".npy", ".onnx", ""}
    everything = b"".join(entries.values())
    for folder in (own_vectors.parent.name, sys.prefix, str(Path(hatezoo.__file__).parent)):
        assert folder.encode() not in everything
    table = np.load(io.BytesIO(entries[TABLE]), allow_pickle=False)
    assert everything.count(table.tobytes()) == 1


def test_a_repacked_file_loads(rewrite):
    assert load_scorer(rewrite(threshold=0.25)).threshold == 0.25


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"threshold": 0.1, "checksums": False}, "altered"),
        ({"files": {TABLE: b"other"}, "checksums": False}, "altered"),
        ({"files": {"extra.txt": b"hi"}, "checksums": False}, "altered"),
        ({"files": {"model.onnx": None}, "checksums": False}, "altered"),
        ({"files": {"SHA256SUMS": None}, "checksums": False}, "altered"),
        ({"format_version": 4, "checksums": False}, "newer format version 4.*Upgrade"),
        ({"format_version": "1"}, "no format version"),
        ({"format": "other"}, "not a hatezoo model"),
        ({"files": {"manifest.json": None}}, "not a hatezoo model"),
        ({"files": {"manifest.json": b"[" * 100_000}}, "damaged"),
        ({"model": "future"}, "newer hatezoo.*Unknown model 'future'"),
        ({"config": {"future": 1}}, "newer hatezoo.*Unknown setting 'future'"),
        ({"classes": ["a", "b", "c"]}, "damaged"),
        ({"benign": 2}, "damaged"),
        ({"benign": None, "threshold": 0.5}, "damaged"),
        ({"files": {"seen.json": b'[{"salt": "00", "bits": ""}]'}}, "damaged"),
        ({"attributes": ["threat"]}, "damaged"),
        ({"threshold": "high"}, "damaged"),
        ({"provenance": {"options": 3}}, "damaged"),
        ({"files": {"model.onnx": b"junk"}}, "damaged"),
        ({"files": {"featurizer.json": b"{}"}}, "damaged"),
    ],
)
def test_changed_files_are_refused(rewrite, changes, message):
    with pytest.raises(HatezooError, match=message):
        hatezoo.load(rewrite(**changes))


def test_sizes_are_bounded(rewrite):
    with pytest.raises(HatezooError, match="too large"):
        load_scorer(rewrite({"zeros": bytes(2**26 + 2**22)}, checksums=False))


def test_pickled_weights_are_refused(rewrite):
    content = io.BytesIO()
    np.save(content, np.array([{}]), allow_pickle=True)
    with pytest.raises(HatezooError, match="damaged"):
        load_scorer(rewrite({TABLE: content.getvalue()}))


def test_a_graph_cannot_read_files(saved, rewrite, tmp_path, monkeypatch):
    entries = entries_of(saved)
    graph = onnx.load_from_string(entries["model.onnx"])
    (table,) = (item for item in graph.graph.initializer if item.external_data)
    table.external_data[0].value = "table.bin"
    (tmp_path / "table.bin").write_bytes(np.load(io.BytesIO(entries[TABLE])).tobytes())
    monkeypatch.chdir(tmp_path)
    for listed in ([], [table.name]):
        with pytest.raises(HatezooError, match="external data that its manifest does not list"):
            load_scorer(rewrite({"model.onnx": graph.SerializeToString()}, external_weights=listed))


def routes_to_tensors(message, route=()):
    """By ONNX's own schema, each chain of fields to a tensor that uses no field twice."""
    for field in message.fields:
        if field.message_type is onnx.TensorProto.DESCRIPTOR:
            yield (*route, field)
        elif field.message_type and field not in route:
            yield from routes_to_tensors(field.message_type, (*route, field))


def test_external_data_is_found_wherever_onnx_allows_a_tensor():
    routes = list(routes_to_tensors(onnx.ModelProto.DESCRIPTOR))
    assert len(routes) > 50
    for route in routes:
        model = tensor = onnx.ModelProto()
        for field in route:
            child = getattr(tensor, field.name)
            tensor = child.add() if hasattr(child, "add") else child
        tensor.name = "table"
        check_external_data(model.SerializeToString(), [])
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="table")
        if [field.name for field in route] == ["graph", "initializer"]:
            check_external_data(model.SerializeToString(), ["table"])
            model.graph.initializer.append(tensor)  # Only one of them would be supplied.
        with pytest.raises(HatezooError, match="external data"):
            check_external_data(model.SerializeToString(), ["table"])


@given(place=st.floats(0, 0.9999), flip=st.integers(0, 255))
def test_any_cut_or_changed_byte_is_refused_or_harmless(saved, place, flip):
    content = bytearray(saved.read_bytes())
    at = int(place * len(content))
    content[at] ^= flip
    path = saved.with_name("mutated")
    path.write_bytes(content[:at])
    with pytest.raises(HatezooError, match=r"cut short|not a hatezoo model"):
        read_archive(path)
    path.write_bytes(content)
    try:
        found = read_archive(path)
    except HatezooError:
        return
    assert found == read_archive(saved)


def test_wrong_paths_and_runtimes(saved, tmp_path):
    with pytest.raises(HatezooError, match=r"Cannot read .*absent: No such file"):
        load_scorer(tmp_path / "absent")
    with pytest.raises(HatezooError, match="not a file"):
        load_scorer(tmp_path)
    with pytest.raises(HatezooError, match="Choose from: onnx, keras"):
        load_scorer(saved, "torch")
