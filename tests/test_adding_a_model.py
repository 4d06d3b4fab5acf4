"""The manual's example of a new model really joins the zoo."""

import re
import sys
from pathlib import Path
from types import ModuleType

import numpy as np

import hatezoo
from hatezoo.data import load_corpus
from hatezoo.zoo.registry import RECIPES

PAGE = Path(__file__).parents[1] / "docs" / "adding-a-model.md"


def test_the_documented_model_trains_saves_and_scores(monkeypatch, tmp_path):
    for path, code in re.findall(
        r"```python\n# (\S+)\.py\n(.*?)```", PAGE.read_text("utf-8"), re.S
    ):
        module = ModuleType(path.replace("/", "."))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
    monkeypatch.setitem(RECIPES, "average", sys.modules["hatezoo.average.recipe"].RECIPE)

    sample = load_corpus("sample")
    classifier = hatezoo.HateClassifier("average").fit(sample.texts, sample.labels)
    assert classifier.score(sample.texts, sample.labels) > 0.7
    classifier.save(tmp_path / "average.hatezoo")
    loaded = hatezoo.load(tmp_path / "average.hatezoo")
    np.testing.assert_allclose(
        loaded.predict_proba(sample.texts), classifier.predict_proba(sample.texts), atol=1e-5
    )
