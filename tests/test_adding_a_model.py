"""The manual's package of one model, really installed, joins the zoo."""

import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hatezoo
from hatezoo import HatezooError, registry
from hatezoo.cli import main
from hatezoo.data import load_corpus
from hatezoo.errors import HatezooWarning
from hatezoo.registry import all_recipes, get_recipe, register
from hatezoo.storage.archive import MANIFEST, read_archive, write_archive

pytestmark = pytest.mark.usefixtures("unoptimised_graphs")

PAGE = Path(__file__).parents[1] / "docs" / "keras.md"
SAMPLE = load_corpus("sample")
BROKEN_ENTRY_POINTS = """
absent = "average.absent:RECIPE"
no-recipe = "average:AverageConfig"
misnamed = "average:RECIPE"
tfidf = "average:RECIPE"
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    (source / "average").mkdir()
    for path, code in re.findall(r"```\w+\n# (\S+)\n(.*?)```", PAGE.read_text("utf-8"), re.S):
        (source / path).write_text(code + BROKEN_ENTRY_POINTS * path.endswith(".toml"))
    (source / "average" / "bystander.py").touch()
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", target]
    subprocess.run([*install, source], check=True)
    return target


@pytest.fixture(scope="module", autouse=True)
def installed(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        yield
    for name in ("average", "mine"):
        registry.RECIPES.pop(name, None)


@pytest.fixture(scope="module")
def trained(installed, tmp_path_factory):
    classifier = hatezoo.HateClassifier("average").fit(SAMPLE.texts, SAMPLE.labels)
    path = tmp_path_factory.mktemp("saved") / "average.hatezoo"
    classifier.save(path)
    return classifier, path


def test_it_trains_saves_and_scores_in_a_new_process_without_tensorflow(trained):
    classifier, path = trained
    assert classifier.score(SAMPLE.texts, SAMPLE.labels) > 0.7
    code = (
        "import hatezoo, sys; print(*hatezoo.load(sys.argv[1]).predict_proba(sys.argv[2:])[0]);"
        "sys.exit('tensorflow' in sys.modules)"
    )
    scores = subprocess.check_output([sys.executable, "-c", code, path, SAMPLE.texts[0]])
    expected = classifier.predict_proba(SAMPLE.texts[:1])[0]
    np.testing.assert_allclose(np.array(scores.split(), float), expected, atol=1e-5)


def test_the_command_compares_it_in_worker_processes(tmp_path):
    options = ["--models", "average", "--holdout", "--set", "epochs=3", "--out", str(tmp_path)]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["compare", "sample", *options])
    scores = pd.read_csv(tmp_path / "scores.csv", index_col="model")
    assert set(scores.index) == {"average", "tfidf"}
    assert scores.loc["average", "auc"] > 0.55


def test_a_broken_entry_point_warns_and_other_models_still_work():
    with pytest.warns(HatezooWarning) as caught:
        recipes = all_recipes()
    broken = {"absent", "no-recipe", "misnamed", "tfidf"}
    assert {str(warning.message).split()[3] for warning in caught} == broken
    assert recipes.keys() & broken == {"tfidf"}
    assert recipes["tfidf"].solve and recipes["average"].model_module == "average.model"
    with pytest.raises(HatezooError, match=r"absent .* No module named 'average\.absent'"):
        get_recipe("absent")


@pytest.mark.parametrize("name", ["average.bystander", "average.bystander:RECIPE"])
def test_a_module_named_in_a_model_file_is_not_imported(name, trained, tmp_path):
    manifest, files = read_archive(trained[1])
    del files[MANIFEST]
    write_archive(tmp_path / "renamed", manifest | {"model": name}, files)
    with pytest.raises(HatezooError, match="Unknown model"):
        hatezoo.load(tmp_path / "renamed")
    assert "average.bystander" not in sys.modules


def test_a_recipe_can_be_registered_and_replaced():
    for summary in ("first", "second"):
        register(replace(get_recipe("average"), name="mine", summary=summary))
        assert get_recipe("Mine").summary == summary
    assert register(get_recipe("bicaps")) is get_recipe("bicaps")


def test_a_registered_model_is_compared_and_cited():
    hatezoo.register(replace(get_recipe("naive-bayes"), name="mine", citation="@misc{mine}"))
    result = hatezoo.compare(["mine"], SAMPLE.texts, SAMPLE.labels, holdout=True)
    assert set(result.scores["model"]) == {"mine", "tfidf"}
    assert "@misc{mine}" in result.bibtex


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(({"name": name}, "Choose another") for name in ("bicaps", "default")),
        *(({"name": name}, "lower-case") for name in ("Mine", "a,b", "../a", "")),
        ({"config": {}}, "instance of Config"),
        ({"featurizer": str}, "subclass of Featurizer"),
    ],
)
def test_a_bad_recipe_is_refused(changes, message):
    with pytest.raises(HatezooError, match=message):
        register(replace(get_recipe("average"), **changes))
