import gc
import json
import os
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
from huggingface_hub import constants
from hypothesis import settings
from safetensors.numpy import save_file

from hatezoo import HateClassifier, load

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# TensorFlow and its graphs are millions of objects, and scanning them for cycles is slow.
gc.set_threshold(50_000)

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

SUBJECTS = ["cat", "dog", "neighbour", "teacher", "driver", "cook", "singer", "farmer", "pilot"]
KIND = ["lovely", "kind", "clever", "gentle", "brave", "funny", "polite", "helpful", "cheerful"]
RUDE = ["stupid", "vile", "rotten", "useless"]


def pytest_collection_finish():
    """What the test modules imported stays, so the garbage collector need not scan it."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def no_downloads(tmp_path_factory):
    """Tests use an empty cache and never reach the network; HATEZOO_DATA still serves corpora."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HATEZOO_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HATEZOO_OFFLINE", "1")
        # Hugging Face's client read its variables on import, so they reach only subprocesses.
        hub_cache = str(tmp_path_factory.mktemp("huggingface"))
        for name, value in {"HF_HUB_CACHE": hub_cache, "HF_HUB_OFFLINE": True}.items():
            patch.setenv(name, str(value))
            patch.setattr(constants, name, value)
        yield


@pytest.fixture(scope="module")
def unoptimised_graphs():
    """TensorFlow takes longer to optimise a tiny network's graph than to train it."""
    import tensorflow as tf

    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A folder with a random two-layer BERT, in Hugging Face's layout."""
    words = ["that", "is", "cook", "cat", "vile", "kind", "pilot", "rotten", "##cat", "-", "!", ","]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *words, *(f"##{c}" for c in ascii_lowercase)]
    hidden, wide, positions = 8, 12, 128
    shapes = {
        "embeddings.word_embeddings.weight": (len(pieces), hidden),
        "embeddings.position_embeddings.weight": (positions, hidden),
        "embeddings.token_type_embeddings.weight": (2, hidden),
    }
    parts = {"embeddings.LayerNorm": (hidden,), "pooler.dense": (hidden, hidden)}
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            parts[f"{layer}.attention.{name}"] = (hidden, hidden)
        parts[f"{layer}.attention.output.LayerNorm"] = (hidden,)
        parts[f"{layer}.intermediate.dense"] = (wide, hidden)
        parts[f"{layer}.output.dense"] = (hidden, wide)
        parts[f"{layer}.output.LayerNorm"] = (hidden,)
    for part, shape in parts.items():
        shapes |= {f"{part}.weight": shape, f"{part}.bias": shape[:1]}

    random, weights = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        spread = 0.1 if name.endswith("bias") or "position" in name else 0.4
        centre = 1 if name.endswith("LayerNorm.weight") else 0
        weights[f"bert.{name}"] = random.normal(centre, spread, shape).astype("float32")
    described = {
        **{"model_type": "bert", "vocab_size": len(pieces), "max_position_embeddings": positions},
        **{"hidden_size": hidden, "intermediate_size": wide},
        **{"num_hidden_layers": 2, "num_attention_heads": 2},
    }
    folder = tmp_path_factory.mktemp("private-folder") / "tiny-bert"
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(described))
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    return folder


@pytest.fixture(scope="session")
def rows():
    """117 posts, which their last word gives away."""
    pairs = [(f"that {subject} is {word}", word) for subject in SUBJECTS for word in KIND + RUDE]
    return [post for post, _ in pairs], ["abuse" if word in RUDE else "ok" for _, word in pairs]


@pytest.fixture(scope="session")
def tiny():
    """Settings that train in a moment."""
    return {
        "vectors": "random",
        "use_features": False,
        "use_bilstm": False,
        "use_capsules": False,
        "max_length": 4,
        "dropout": 0.0,
        "learning_rate": 0.05,
        "epochs": 10,
    }


@pytest.fixture(scope="session")
def own_vectors(tmp_path_factory):
    path = tmp_path_factory.mktemp("private-folder") / "own.vec"
    lines = [f"{word} {'1 0' if word in RUDE else '0 1'} {'0.1 ' * 18}" for word in KIND + RUDE]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def trained(rows, tiny, own_vectors):
    chosen = tiny | {"vectors": own_vectors, "use_bilstm": True, "lstm_units": 4}
    classifier = HateClassifier(
        validation_fraction=0.4, class_weight={"abuse": 2}, seed=3, **chosen
    )
    return classifier.fit(*rows)


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.hatezoo"
    trained.save(path)
    return path


@pytest.fixture
def loaded(saved):
    return load(saved)


@pytest.fixture(scope="session")
def with_attributes():
    """A tiny tuned model with the preset's three classes, and `insult` and `threat`."""
    return Path(__file__).parent / "fixtures" / "version-2-attributes.hatezoo"
