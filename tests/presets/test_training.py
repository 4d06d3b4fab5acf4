"""How the preset is made, on made-up corpora and a tiny teacher."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

import hatezoo
from hatezoo.data import Corpus, load_corpus
from hatezoo.presets import examples
from hatezoo.presets.build import build
from hatezoo.presets.counterfactuals import PHRASES, Composer
from hatezoo.presets.examples import HATE, NEITHER, NOT_HATE, Example, load_examples
from hatezoo.presets.lessons import Lessons, within
from hatezoo.presets.plan import Plan
from hatezoo.presets.student import calibration, joined
from hatezoo.presets.teacher import Teacher
from hatezoo.presets.variations import Varier, disguise


def test_repeats_and_test_posts_never_reach_training(monkeypatch):
    corpora = {
        "hatexplain": (["<user> a fig", "a lime", "a pear", "a plum"], "train val test train"),
        "dynahate": (["A LIME!", "a  pear URL", "@x a fig", "a kiwi"], "train train train train"),
    }
    monkeypatch.setattr(
        examples,
        "load_corpus",
        lambda name: Corpus(name, corpora[name][0], ["normal"] * 4, corpora[name][1].split()),
    )
    training, validation = load_examples(corpora, seed=0)
    assert training == [
        Example("<user> a fig", NEITHER, "hatexplain"),
        Example("a plum", NEITHER, "hatexplain"),
        Example("a kiwi", NOT_HATE, "dynahate"),
    ]
    assert validation == [Example("a lime", NEITHER, "hatexplain")]


def test_every_slot_has_phrases_and_a_quote_is_used_both_ways():
    slots = {slot for some in PHRASES.values() for slot in re.findall(r"{(\w+)}", " ".join(some))}
    assert slots - PHRASES.keys() == {"x"}
    written = Composer([Example("vorlaks {out}", HATE)], random.Random(0)).compose(1000)
    assert {one.allowed for one in written if "vorlaks {out}" in one.text} == {HATE, NOT_HATE}
    assert not [one for one in written if "{" in one.text.replace("{out}", "")]


def test_variations_change_one_thing():
    varier = Varier(["women are here"], [], np.zeros((0, 2)), random.Random(1))
    assert varier.negate("they are here") == "they are not here"
    assert varier.negate("they aren ' t here") == "they are here"
    swapped = {varier.swap_groups("women are here") for _ in range(20)}
    assert len(swapped) > 5 and all(post.endswith(" are here") for post in swapped)
    disguised = {disguise("a goose is", random.Random(seed)) for seed in range(60)}
    assert {"a g o o s e is", "a gooseis", "a gose is", "a go*se is"} <= disguised


def test_a_label_only_rules_classes_out():
    bounded = within(np.array([[0.5, 0.4, 0.1], [0.0, 0.4, 0.6]]), [NOT_HATE, HATE])
    np.testing.assert_allclose(bounded, [[0, 0.8, 0.2], [1, 0, 0]], atol=1e-6)


def test_a_long_post_is_as_bad_as_its_worst_part():
    sequences, targets = (
        [[1] * 6, [2, 2, 2]] * 800,
        np.array([[0, 0.9, 0.1], [0.8, 0.1, 0.1]] * 800),
    )
    posts, wanted = joined(sequences, targets, 30, random.Random(0))
    assert {post.count(2) for post in posts} == {0, 3}
    assert max(map(len, posts)) == 30
    assert len({post.index(2) for post in posts if 2 in post}) > 15
    assert wanted[:, 0].tolist() == [0.8 * (2 in post) for post in posts]


def test_calibration_undoes_a_known_distortion_from_partial_labels():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (20_000, 3))
    allowed = np.eye(3)[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    allowed[::2, 1:] = allowed[::2, 1:].sum(axis=1, keepdims=True)
    factor, offsets = calibration(softmax(2 * logits + [1, 0, 0], axis=1), allowed)
    assert factor == pytest.approx(0.5, abs=0.02)
    assert offsets - offsets[1] == pytest.approx([-0.5, 0, 0], abs=0.06)


def test_a_small_preset_is_built_and_its_teacher_is_trained_once(tiny_bert, tmp_path, monkeypatch):
    sample = load_corpus("sample")
    splits = ["train" if at % 4 else "val" for at in range(len(sample.texts))]
    monkeypatch.setattr(examples, "load_corpus", lambda name: replace(sample, splits=splits))
    student = Plan().student.updated(
        {"subwords": "characters", "subword_dim": 16, "lstm_units": 16}
    )
    plan = Plan(
        corpora=("hatexplain",),
        teacher=str(tiny_bert),
        teacher_epochs=1,
        written_for_teacher=300,
        written_for_student=3000,
        mentions=100,
        variations=50,
        student=student,
        student_epochs=10,
    )
    built = build(plan, tmp_path / "small.hatezoo", tmp_path / "work")
    loaded = hatezoo.load(tmp_path / "small.hatezoo")
    np.testing.assert_allclose(
        loaded.predict_proba(sample.texts), built.probabilities(sample.texts), atol=1e-4
    )
    unseen = Composer([], random.Random(9)).compose(300)
    hate = loaded.predict_proba([one.text for one in unseen])[:, 0]
    is_hate = np.array([one.allowed == HATE for one in unseen])
    assert (hate[is_hate][:, None] > hate[~is_hate]).mean() > 0.7
    assert loaded.scorer_.provenance["corpora"] == [{"name": "hatexplain", "splits": ["train"]}]

    monkeypatch.setattr(Teacher, "train", lambda *_: pytest.fail("The teacher was trained again."))
    assert Lessons(plan, tmp_path / "work").teachers_view(["a new post"]).sum() == pytest.approx(1)
