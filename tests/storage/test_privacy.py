"""What one member posted is in no entry of a saved model, and in no file of an export."""

import csv
import io
import zipfile
from pathlib import Path

import pytest

from hatezoo import HateClassifier, load

with (Path(__file__).parents[1] / "fixtures/cases/training/secrets.csv").open(
    encoding="utf-8"
) as file:
    POSTS, LABELS = map(list, zip(*list(csv.reader(file))[1:], strict=True))
# Whole, and as the character n-grams that would spell them.
SECRETS = [b"07700900123", b"4111111111111111", b"plumtree", b'"42xq', b'"07700"', b'"41111"']

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")


def unpacked(content):
    if not content.startswith(b"PK\x03\x04"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"\n".join(name.encode() + archive.read(name) for name in archive.namelist())


def secrets_in(folder):
    files = [unpacked(path.read_bytes()) for path in folder.rglob("*") if path.is_file()]
    return [secret for secret in SECRETS if any(secret in content for content in files)]


@pytest.mark.parametrize("model", ["tfidf", "default", "bicaps"])
def test_no_file_has_a_secret_and_only_the_saved_model_knows_its_posts(model, tiny, tmp_path):
    settings = {
        "tfidf": {"model": "tfidf"},
        "default": {"pretrained": "default"},
        "bicaps": tiny | {"epochs": 1},
    }
    classifier = HateClassifier(validation_fraction=0, **settings[model]).fit(POSTS, LABELS)
    classifier.save(tmp_path / "model")
    for format in ("keras", "savedmodel", "onnx"):
        classifier.export(format, tmp_path / format)
    assert secrets_in(tmp_path) == []
    assert load(tmp_path / "model").scorer_.trained_on(POSTS).all()
    bits = classifier.scorer_.seen[-1].state()["bits"].encode()
    assert not any(bits in path.read_bytes() for path in tmp_path.glob("*/*.json"))


def test_the_search_finds_secrets_that_are_kept_on_request(tmp_path):
    classifier = HateClassifier("tfidf", validation_fraction=0, min_posts=1, min_count=1)
    classifier.fit(POSTS, LABELS).save(tmp_path / "model")
    assert secrets_in(tmp_path) == SECRETS
