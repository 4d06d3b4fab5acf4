import json
import shutil

import keras
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from hatezoo import HateClassifier, HatezooError, load
from hatezoo.baselines.transformers.checkpoint import Checkpoint
from hatezoo.baselines.transformers.recipe import BertConfig, BertFeaturizer
from hatezoo.errors import UnavailableError
from hatezoo.registry import RECIPES
from hatezoo.training.fitting import assemble

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

POSTS = ["That cook is VILE!", "", "kind cats", "rotten cat, " * 9]


@pytest.fixture
def copy(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "copy")


@pytest.fixture(scope="module")
def featurizer(tiny_bert):
    return BertFeaturizer.fit(BertConfig(checkpoint=tiny_bert, max_length=4), [], 0).featurizer


def pooled_in_numpy(folder, ids):
    """One unpadded post through Devlin et al.'s equations, from the file's own names."""
    stored = load_file(folder / "model.safetensors")

    def weight(name):
        return stored[f"bert.{name}"].astype(float)

    def dense(name, x):
        return x @ weight(f"{name}.weight").T + weight(f"{name}.bias")

    def norm(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weight(f"{name}.LayerNorm.weight") + weight(f"{name}.LayerNorm.bias")

    ids = [2, *ids, 3]
    x = weight("embeddings.word_embeddings.weight")[ids]
    x += weight("embeddings.position_embeddings.weight")[: len(ids)]
    x = norm("embeddings", x + weight("embeddings.token_type_embeddings.weight")[0])
    for at in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (dense(f"{at}.attention.self.{part}", x) for part in ("query", "key", "value"))
        heads = [softmax(q[:, h] @ k[:, h].T / 2, axis=1) @ v[:, h] for h in np.s_[:4, 4:]]
        attended = dense(f"{at}.attention.output.dense", np.hstack(heads))
        x = norm(f"{at}.attention.output", x + attended)
        wide = dense(f"{at}.intermediate.dense", x)
        wide *= (1 + erf(wide / np.sqrt(2))) / 2
        x = norm(f"{at}.output", x + dense(f"{at}.output.dense", wide))
    return np.tanh(dense("pooler.dense", x[0]))


def test_a_padded_batch_matches_the_equations_post_by_post(tiny_bert):
    fitted, model = assemble(RECIPES["bert"], BertConfig(checkpoint=tiny_bert), [], seed=0)
    pieces = np.pad(fitted.featurizer.transform(POSTS)["pieces"], [(0, 0), (0, 3)])
    embedded = model.get_layer("embedding")(pieces)
    pooled = model.get_layer("encoder")([embedded, pieces != 0])
    expected = [pooled_in_numpy(tiny_bert, row[row != 0]) for row in pieces]
    assert np.ptp(expected, axis=0).max() > 0.05
    np.testing.assert_allclose(pooled, expected, atol=1e-5)


def test_training_s_unused_rows_change_neither_outputs_nor_gradients(tiny_bert):
    import tensorflow as tf

    config = BertConfig(checkpoint=tiny_bert, dropout=0.0)
    fitted, model = assemble(RECIPES["bert"], config, [], seed=0)
    pieces = fitted.featurizer.transform(POSTS)["pieces"]
    assert ((pieces != 0).sum() + 2 * len(POSTS)) % 16

    def outputs_and_gradients(training):
        with tf.GradientTape() as tape:
            outputs = model(pieces, training=training)
        return [outputs, *tape.gradient(outputs, model.get_layer("encoder").trainable_weights)]

    for padded, plain in zip(*map(outputs_and_gradients, (True, False)), strict=True):
        np.testing.assert_allclose(*map(tf.convert_to_tensor, (padded, plain)), atol=1e-6)


def test_posts_become_word_pieces_without_their_markup(featurizer):
    ids = featurizer.transform(["RT @someone Vilécat zzz http://x.co", "cats [SEP]"])["pieces"]
    assert [[featurizer.tokenizer.id_to_token(at) for at in row] for row in ids] == [
        ["vile", "##cat", "[UNK]", "[PAD]"],
        ["cat", "##s", "[UNK]", "[UNK]"],
    ]


@given(st.text(st.characters() | st.sampled_from(" cat!\ud800"), max_size=40))
def test_windows_cover_any_text(featurizer, text):
    cleaned = featurizer.clean(text)
    windows = featurizer.windows(cleaned)
    assert cleaned.startswith(windows[0]) and cleaned.endswith(windows[-1])
    assert sum(map(len, windows)) >= len(cleaned)
    assert len(featurizer.encode(windows)["pieces"]) == len(windows)


def test_a_fine_tuned_model_learns_and_loads_without_its_checkpoint(copy, tmp_path):
    pairs = [(noun, word) for noun in ("cook", "cat", "pilot") for word in ("vile", "kind")]
    texts = [f"that {noun} is {word}" for noun, word in pairs]
    labels = ["abuse" if word == "vile" else "ok" for _, word in pairs]
    settings = {"learning_rate": 0.01, "epochs": 25, "dropout": 0.0, "validation_fraction": 0}
    trained = HateClassifier("bert", checkpoint=copy, **settings).fit(texts * 5, labels * 5)
    trained.save(tmp_path / "model")
    shutil.rmtree(copy)
    loaded = load(tmp_path / "model")
    assert loaded.predict(texts).tolist() == labels
    np.testing.assert_allclose(loaded.predict_proba(POSTS), trained.predict_proba(POSTS), atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "sixteenths"),
    [
        ({"warmup": 0.2}, [4, 12, 15, 13, 11, 9, 7, 5, 3, 1]),
        ({}, np.array([9, 17, 15, 13, 11, 9, 7, 5, 3, 1]) * 16 / 18),
        ({"warmup": None}, [16] * 10),
    ],
)
def test_the_rate_warms_up_and_decays_beside_a_user_s_schedule(tiny_bert, settings, sixteenths):
    rates = []

    class Recorder(keras.callbacks.Callback):
        def on_train_batch_begin(self, batch, logs=None):
            rates.append(float(self.model.optimizer.learning_rate))

    halving = keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2**epoch)
    HateClassifier(
        "bert",
        checkpoint=tiny_bert,
        learning_rate=0.016,
        batch_size=2,
        validation_fraction=0,
        callbacks=[Recorder(), halving],
        **settings,
    ).fit(["vile cook", "kind cat"] * 5, ["abuse", "ok"] * 5)
    np.testing.assert_allclose(rates, np.repeat([1e-3, 5e-4], 5) * sixteenths, rtol=1e-5)


def test_a_warm_up_must_leave_steps_to_decay_in():
    with pytest.raises(HatezooError, match="warmup must be at least 0 and below 1"):
        BertConfig(warmup=1)


def test_older_names_and_a_missing_pooler_are_accepted(tiny_bert, copy):
    def older(name):
        return name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")[5:]

    stored = load_file(copy / "model.safetensors")
    kept = {older(name): values for name, values in stored.items() if "pooler" not in name}
    save_file(kept, copy / "model.safetensors")
    usual, found = (Checkpoint.open(str(folder)).weights(10) for folder in (tiny_bert, copy))
    del usual["pooler_kernel"], usual["pooler_bias"]
    np.testing.assert_equal(found, usual)


def test_a_cased_checkpoint_keeps_capitals(copy):
    (copy / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    featurizer = BertFeaturizer.fit(BertConfig(checkpoint=copy), [], 0).featurizer
    [ids] = featurizer.transform(["Cat cat"])["pieces"]
    assert [featurizer.tokenizer.id_to_token(at) for at in ids] == ["[UNK]", "cat"]


def described(**changes):
    return lambda old: json.dumps(json.loads(old) | changes).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.safetensors", None, "pickle, which hatezoo never opens"),
        ("model.safetensors", lambda old: old[:-40], "not a whole checkpoint"),
        ("config.json", lambda old: b"[]", "not a whole checkpoint"),
        ("config.json", described(model_type="gpt2"), "Name one of: bert, roberta"),
        ("config.json", described(num_hidden_layers=3), "not a whole checkpoint"),
        ("config.json", described(intermediate_size=5), "does not fit its config"),
        ("config.json", described(max_position_embeddings=64), "at most 62"),
        ("vocab.txt", lambda old: old[6:], r"must start with \[PAD\]"),
        ("vocab.txt", lambda old: old + b"extra\n", "more pieces"),
    ],
)
def test_a_damaged_checkpoint_is_refused(copy, name, damage, message):
    if damage:
        (copy / name).write_bytes(damage((copy / name).read_bytes()))
    else:
        (copy / name).unlink()
    with pytest.raises(HatezooError, match=message):
        assemble(RECIPES["bert"], BertConfig(checkpoint=copy), [], seed=0)


def test_names_are_checked_and_an_absent_download_is_explained():
    with pytest.raises(HatezooError, match="Did you mean 'hatebert'"):
        Checkpoint.open("hatebrt")
    with pytest.raises(HatezooError, match="There is no folder"):
        Checkpoint.open("./my-bert")
    with pytest.raises(UnavailableError, match=r"diptanu/fBERT.*a folder"):
        Checkpoint.open("fbert")


def test_the_tokenizer_of_an_older_saved_model_is_rebuilt(tiny_bert, featurizer):
    pieces = (tiny_bert / "vocab.txt").read_text().split()
    state = {"cleaning": featurizer.state()["cleaning"], "pieces": pieces, "lowercase": True}
    older = BertFeaturizer.from_state(BertConfig(), state)
    assert older.transform(["That COOK"])["pieces"].tolist() == [[4, 6]]
