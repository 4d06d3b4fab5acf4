from inspect import signature
from pathlib import Path

from hatezoo.classifier import HateClassifier
from hatezoo.cli.settings import TRAINING_DEFAULTS
from hatezoo.registry import all_recipes
from hatezoo.storage.saved import load_scorer

POSTS = "text,label\n" + "".join(f"nice {n},0\nfool {n},1\n" for n in range(30))


def test_training_is_quiet_and_saves_a_model(spawn, tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    (tmp_path / "words.vec").write_text("2 2\nnice 0.1 0.9\nfool 0.8 0.2\n")
    settings = ["epochs=1", "validation_fraction=0.2", "vectors=words.vec"]
    settings += [f"use_{part}=false" for part in ("features", "bilstm", "capsules")]
    process = spawn("train", "posts.csv", "--out", "new/m", *(f"--set={s}" for s in settings))
    out, err = (stream.decode() for stream in process.communicate())

    assert [line.split()[0] for line in err.splitlines()] == ["Reading"] * 2 + ["Training", "Epoch"]
    saved = load_scorer(tmp_path / "new/m")
    assert saved.classes == ["0", "1"]
    assert "On the 12 validation posts" in out
    assert f"{saved.scores['macro']['f1']:.3f}" in out.splitlines()[-2]


def test_settings_reach_the_config_and_the_estimator(hatezoo, fits):
    Path("posts.csv").write_text(POSTS)
    settings = ["epochs=7", "patience=none", "benign_label=1", "word_network=none"]
    result = hatezoo(
        *("train", "posts.csv", "--out", "m", "--model", "kapil-lstm-glove-charcnn"),
        *(f"--set={setting}" for setting in settings),
    )
    [fit] = fits

    assert result.status == 0
    assert (fit.config.epochs, fit.config.word_network) == (7, "none")
    assert (fit.options.patience, fit.options.benign_label) == (None, "1")


def test_a_corpus_gives_its_training_split_and_benign_class(hatezoo, fits, split_corpus):
    hatezoo("train", split_corpus, "--out", "m")
    [fit] = fits

    assert {text.split()[0] for text in fit.texts} == {"train"}
    assert fit.options.benign_label == "not hate"
    assert load_scorer("m").provenance["data"]["splits"] == ["train"]


def test_the_model_never_replaces_its_training_file(hatezoo, fits):
    Path("posts.csv").write_text(POSTS)
    assert hatezoo("train", "posts.csv", "--out", "posts.csv").status == 2
    assert (fits, Path("posts.csv").read_text()) == ([], POSTS)


def test_a_class_of_one_is_named_by_its_row_in_the_file(hatezoo, fits):
    Path("posts.csv").write_text(f"{POSTS}\nhello,11\n")
    result = hatezoo("train", "posts.csv", "--out", "m")

    assert (result.status, fits) == (2, [])
    assert "'11' has only one row, in 'label' at row 63 of posts.csv" in result.err


def test_models_lists_the_registry(hatezoo):
    assert [line.split()[0] for line in hatezoo("models").out.splitlines()] == list(all_recipes())


def test_the_listed_defaults_can_be_typed_back(hatezoo, fits):
    one_of_each_kind = {type(recipe.config): name for name, recipe in all_recipes().items()}
    for name in one_of_each_kind.values():
        lines = hatezoo("models", name).out.split("\n\n")[1].splitlines()
        listed = [line.split()[0] for line in lines[1:]]
        hatezoo("train", "sample", "--out", "m", "--model", name)
        hatezoo("train", "sample", "--out", "m", "--model", name, *(f"--set={s}" for s in listed))
        assert (fits[-1].config, fits[-1].options) == (fits[-2].config, fits[-2].options)
    assert len(fits) == 2 * len(one_of_each_kind)


def test_every_parameter_of_the_estimator_is_listed():
    others = {"model", "pretrained", "callbacks", "verbose", "settings"}
    assert set(TRAINING_DEFAULTS) == set(signature(HateClassifier).parameters) - others
