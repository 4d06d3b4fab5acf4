import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import perspective
from hatezoo.serving.perspective.attributes import Attributes
from hatezoo.storage.saved import load_scorer, save_scorer
from preset import perspective_scale
from preset.examples import Example
from preset.labels import HARMLESS, NEITHER
from preset.perspective_scale import fit_perspective_scale, match_quantiles

MODEL = Path(__file__).parents[1] / "fixtures" / "version-2-attributes.hatezoo"


def test_a_known_distortion_is_found():
    theirs = np.linspace(0, 1, 2001)
    ours, levels = np.transpose(match_quantiles(theirs**2, theirs, np.zeros(9)))
    assert len(levels) == 14 and ours == pytest.approx(levels**2, abs=2e-3)


def test_small_scores_are_not_stretched_until_harmless_posts_are_flagged():
    theirs, harmless = np.linspace(0, 1, 2001), np.linspace(0, 0.2, 2001)
    knots = np.transpose(match_quantiles(theirs / 100, theirs, harmless))
    assert 0 < (np.interp(harmless, *knots) >= 0.7).mean() < 0.005


@pytest.mark.parametrize("seed", range(20))
def test_the_mapping_increases_despite_ties_and_empty_tails(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = rng.beta(0.2, 1, 60).round(1), rng.beta(1, 3, 60).round(2)
    knots = match_quantiles(ours, theirs, rng.beta(0.2, 3, 60))
    assert (np.diff(knots, axis=0) > 0).all()
    assert all((theirs >= level).sum() >= 5 for _, level in knots[1:-1])


def test_only_even_rows_are_fitted_on_and_the_mapping_is_saved(tmp_path, monkeypatch):
    even = [f"{'you fool ' * (n % 5)}{'nice garden ' * (n // 5)}locusts" for n in range(20)]
    # An odd row cannot be scored or compared.
    sample = SimpleNamespace(texts=[None] * 40, annotations={"insult": [None] * 40})
    sample.texts[::2], sample.annotations["insult"][::2] = even, [0.01] * 14 + [0.99] * 6
    sample.annotations["threat"] = sample.annotations["insult"]
    monkeypatch.setattr(perspective_scale, "load_corpus", lambda _: sample)

    scorer = load_scorer(MODEL)
    raw = scorer.score(even)
    assert Attributes(scorer).values("INSULT", raw).tolist() == raw.attributes["insult"].tolist()
    fit_perspective_scale(scorer, [Example(" ", NEITHER, HARMLESS)])
    save_scorer(scorer, tmp_path / "mapped.hatezoo")
    mapped = Attributes(load_scorer(tmp_path / "mapped.hatezoo")).values("INSULT", raw)
    assert (mapped >= 0.02).sum() == 6


def test_agreement():
    found = perspective.agreement(np.array([0.7, 0.6, 0.95, 0]), np.array([0.9, 0.7, 0.45, 0]))
    assert found["mean_difference"] == 0.2
    assert [tuple(one.values()) for one in found["flagged"].values()] == [
        *((2, 3, 2), (2, 2, 1), (1, 1, 0))
    ]


def test_only_odd_rows_are_measured(tmp_path, monkeypatch):
    names = ("toxicity", "identity_attack", "insult", "threat")
    sample = SimpleNamespace(texts=[None, " "], annotations=dict.fromkeys(names, (None, 0.75)))
    monkeypatch.setattr(perspective, "load_corpus", lambda _: sample)
    assert perspective.main(["--model", str(MODEL), "--out", str(tmp_path)]) == 0
    rows = perspective.table(json.loads((tmp_path / "perspective.json").read_bytes())).split("\n")
    # A blank post scores 0.
    assert [cell.strip() for cell in rows[5].split("|")[1:-1]] == [
        *("`THREAT`", "0.75", "1 / 0 / 0", "1 / 0 / 0", "0 / 0 / 0")
    ]
