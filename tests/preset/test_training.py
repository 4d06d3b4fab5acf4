"""How the preset is made, on made-up corpora and a tiny teacher."""

import json
import random
import re
import shutil
from collections import Counter
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from safetensors.numpy import load_file, save_file
from scipy.special import expit

import hatezoo
from hatezoo.data import Corpus, load_corpus
from hatezoo.data.corpora import CORPORA
from preset import (
    build,
    calibration,
    distillation,
    examples,
    phrases,
    teacher,
    teaching,
    vocabulary,
)
from preset.augmentation import NAMES, add_name, disguise, swap_names, to_dialect
from preset.calibration import Calibration, fit_calibration, natural_weights
from preset.counterfactuals import PHRASES, Composer, Varier
from preset.distillation import Distillation, widen_toxicity
from preset.embedding import ComposedEmbedding, SparseAdam, character_ngrams, ngram_ids
from preset.encoders import LabelCache
from preset.examples import Example, comment_files, label_matrix, load_comments, load_examples
from preset.labels import ATTRIBUTES, HATE, LABEL_MAPS, LANGUAGES, NEITHER, NOT_HATE, OFFENSIVE
from preset.plan import Plan
from preset.student import joined
from preset.toxic_bert import LABELS, completed_labels
from preset.training import WithCorpusBias, add_to_logits, cross_entropy, targets_of

NAN = np.nan


def test_repeats_test_posts_and_the_audits_posts_never_reach_training(monkeypatch):
    corpora = {
        "hatexplain": (["<user> a fig", "a lime", "a pear", "a plum"], "train val test train"),
        "dynahate": (["A LIME!", "a  pear URL", "@x a fig", "a date"], "train train train train"),
        "hatemoji-build": (["me 🍋", "me 🍐", "Me 🍋", "a kiwi"], "train train train dev"),
    }
    monkeypatch.setattr(
        examples,
        "load_corpus",
        lambda name: Corpus(name, corpora[name][0], ["normal"] * 4, corpora[name][1].split()),
    )
    monkeypatch.setattr(examples, "audit_only_texts", lambda: {"A date."})
    monkeypatch.setattr(examples, "NON_COMMERCIAL", ())
    monkeypatch.setattr(examples, "_off_limits", examples._off_limits.__wrapped__)
    monkeypatch.setattr(examples, "VALIDATION_SHARE", 0)
    training, validation = load_examples(corpora, seed=0)
    assert training == [
        Example("<user> a fig", NEITHER, {}, "hatexplain"),
        Example("a plum", NEITHER, {}, "hatexplain"),
        Example("me 🍋", NOT_HATE, {}, "hatemoji-build"),
        Example("me 🍐", NOT_HATE, {}, "hatemoji-build"),
    ]
    assert [one.text for one in validation] == ["a lime", "a kiwi"]


def test_it_learns_from_no_corpus_that_measures_it():
    assert not {"fox-news", "kaggle", "waseem", "wz-ls", "trac"} & LABEL_MAPS.keys()
    assert not {"offendes", "macd-hi", "ru-2ch-pikabu"} & LABEL_MAPS.keys()
    assert not [name for name in LABEL_MAPS if CORPORA[name].audit_only]


def test_a_label_that_a_corpus_lacks_is_unknown():
    threat = Example("", *LABEL_MAPS["civil-comments"]("toxic", {"threat": 1.0}))
    not_sexist = Example("", *LABEL_MAPS["edos"]("not sexist", {}))
    np.testing.assert_array_equal(
        label_matrix([threat, not_sexist]),
        [[1, 1, 1, NAN, NAN, NAN, NAN, NAN, 1, NAN], [0, 1, 1, NAN, NAN, 0, NAN, NAN, NAN, NAN]],
    )


def test_the_comments_splits_share_nothing_and_most_are_harmless():
    train, validation, test = map(load_comments, ("train", "validation", "test"))
    everything = train + validation + test
    assert len({one.text for one in everything}) == len(everything)
    assert 0.17 < len(test) / len(everything) < 0.23
    counts = Counter(one.allowed for one in everything)
    assert counts[NEITHER] > counts[OFFENSIVE] + counts[HATE] > 1000


def test_every_slot_has_phrases_and_a_quote_is_used_both_ways():
    slots = {slot for some in PHRASES.values() for slot in re.findall(r"{(\w+)}", " ".join(some))}
    assert slots - PHRASES.keys() == {"x"}
    written = Composer([Example("vorlaks {out}", HATE)], random.Random(0)).compose(1000)
    assert {one.allowed for one in written if "vorlaks {out}" in one.text} == {HATE, NOT_HATE}
    assert not [one for one in written if "{" in one.text.replace("{out}", "")]


def test_variations_change_one_thing():
    varier = Varier([], np.zeros((0, 2)), random.Random(1))
    assert varier.negate("they are here") == "they are not here"
    assert varier.negate("they aren ' t here") == "they are here"
    swapped = {varier.swap_groups("women are here") for _ in range(20)}
    assert len(swapped) > 5 and all(post.endswith(" are here") for post in swapped)


def test_augmentation_changes_spelling_names_and_dialect_alone():
    def outcomes(change, post):
        return {change(post, random.Random(seed)) for seed in range(60)}

    assert {"a g o o s e is", "a gooseis", "a gose is", "a go*se is"} <= outcomes(
        disguise, "a goose is"
    )
    for change, post in [(swap_names, "emily is late"), (add_name, "she is late")]:
        names = {one.removesuffix(" is late") for one in outcomes(change, post)}
        assert all(map(str.isalpha, names)) and len(set(map(str.lower, names)) & set(NAMES)) > 30
    assert outcomes(to_dialect, "i was trying to nap") >= {"i was tryna nap"}


def test_a_post_is_toxic_if_it_is_rude_hateful_or_threatening():
    teacher = np.array([[0.3, 0.3, 0.4, 0.2, 0.1, 0.5, 0.9, 0.9, 0.75, 0.9]])
    expected = [[0.3, 0.3, 0.4, 0.9, 0.1, 0.5, 0.9, 0.9, 0.75, 0.9]]
    np.testing.assert_allclose(widen_toxicity(teacher), expected)


def test_a_bias_multiplies_the_odds():
    outputs = np.array([[0.5, 0.25, 0.25, 0.5, 0.2]], np.float32)
    bias = np.log([[1, 2, 4, 3, 0.25]], dtype=np.float32)
    expected = [[0.25, 0.25, 0.5, 0.75, 1 / 17]]
    np.testing.assert_allclose(add_to_logits(outputs, bias), expected, rtol=1e-5)


def test_a_corpus_bias_applies_to_its_labels_and_not_to_the_teacher():
    trainer = WithCorpusBias(keras.Sequential([keras.layers.Identity()]), scale=2)
    bias = np.zeros(trainer.bias.shape)
    bias[:, 1] = np.log(3) / 2  # Triples the odds of `neither`.
    trainer.bias.assign(bias)
    outputs = np.array([[0.25, 0.5, 0.25] + [1e-9] * len(ATTRIBUTES)], np.float32)

    def loss(source, trust):
        teacher = np.eye(outputs.size)[1]
        [target] = targets_of([Example("", NEITHER, source=source)], teacher, trust)
        fields = {name: np.array([target[name]]) for name in target.dtype.names}
        return float(trainer.compute_loss(None, fields, outputs, None))

    assert loss("cad", trust=1) == pytest.approx(-np.log(0.75), abs=1e-4)
    assert loss("cad", trust=0) == pytest.approx(-np.log(0.5), abs=1e-4)
    assert loss("cad", trust=0.5) == pytest.approx(-np.log(0.75 * 0.5) / 2, abs=1e-4)
    assert loss("model-written", trust=1) == pytest.approx(-np.log(0.5), abs=1e-4)


def test_the_loss_takes_probabilities_or_allowed_classes():
    outputs = np.array([[0.5, 0.3, 0.2, 0.9]] * 2, np.float32)
    targets = np.array([[0.25, 0.75, 0, NAN], [*NOT_HATE, 1]], np.float32)
    expected = [-0.25 * np.log(0.5) - 0.75 * np.log(0.3), -np.log(0.5) - 0.5 * np.log(0.9)]
    np.testing.assert_allclose(cross_entropy(targets, outputs), expected, rtol=1e-5)


def test_a_long_post_is_as_bad_as_its_worst_part():
    sequences = [np.full(6, 1), np.full(3, 2)] * 800
    targets = targets_of([Example("", NEITHER), Example("", HATE)] * 800)
    posts, wanted = joined(sequences, ["en"] * 1600, targets, 30, random.Random(0))
    posts = [post.tolist() for post in posts]
    assert {post.count(2) for post in posts} == {0, 3}
    assert max(map(len, posts)) == 30
    assert len({post.index(2) for post in posts if 2 in post}) > 15
    assert wanted["labels"][:, 0].tolist() == [2 in post for post in posts]


def test_the_harmless_text_is_mostly_in_the_posts_language():
    sequences = [np.full(4, piece) for piece in (1, 2, 3)] * 800
    targets = targets_of([Example("", NEITHER), Example("", NEITHER), Example("", HATE)] * 800)
    posts, _ = joined(sequences, ["en", "es", "es"] * 800, targets, 60, random.Random(0))
    around = Counter(max(set(post) - {3}) for post in posts if 3 in post)
    assert around[2] > 3 * around[1] > 0


def test_related_pieces_share_ngrams():
    assert character_ngrams("tonto") == ["<tonto>", "<ton", "tont", "onto", "nto>"]
    assert character_ngrams("##os") == ["os>"]
    assert character_ngrams("白痴") == ["白", "痴", "白痴"]
    tonto, tontas, pera = (set(row) - {0} for row in ngram_ids(["tonto", "tontas", "pera"]))
    assert len(tonto) == 2 and tonto == tontas and not pera


def test_the_stored_table_is_what_the_composed_embedding_computes():
    rng = np.random.default_rng(0)
    layer = ComposedEmbedding(["a", "tonto", "tontas"] * 6, rng.random((18, 5), np.float32), 4)
    for weight in (layer.own, layer.shared):
        weight.assign(rng.normal(size=weight.shape))
    ids = rng.integers(18, size=(3, 7), dtype=np.int32)
    np.testing.assert_allclose(layer(ids), layer.table()[ids], atol=1e-6)


def test_a_table_is_updated_by_adagrad_on_the_rows_that_were_read():
    table, optimizer = keras.Variable(np.zeros((3, 1), np.float32)), SparseAdam(global_clipnorm=9)
    for gradient in (3.0, 4.0):
        optimizer.apply([tf.IndexedSlices(tf.constant([[gradient]]), tf.constant([1]))], [table])
    np.testing.assert_allclose(table.numpy()[:, 0], [0, -0.05 * (3 / 3 + 4 / 5), 0], atol=1e-6)


def test_toxic_bert_decides_only_what_a_label_leaves_open():
    insult, swearing, nothing = [0.9, 0, 0, 0.9, 0.5, 0], [0.9, 0, 0, 0, 1, 0], [0.01] * 6
    labels = label_matrix([Example("", NOT_HATE)] * 2 + [Example("", HATE, {"threat": 1})])
    rows = completed_labels(labels, np.array([insult, swearing, nothing]))
    assert rows[:, :3].argmax(axis=1).tolist() == [2, 1, 0] and rows[2, 1] == 0
    # Toxicity, threat, and a sexual remark, which neither knows of.
    expected = [[0.9, 0, NAN], [0.9, 0, NAN], [0.8, 1, NAN]]
    np.testing.assert_allclose(rows[:, [3, 8, 9]], expected, rtol=1e-6)


def test_no_post_is_labelled_twice(tmp_path):
    asked = []

    def lengths(posts):
        asked.extend(posts)
        return np.array([[len(post)] for post in posts])

    assert LabelCache(tmp_path, lambda: lengths)(["a", "bb", "a"]).tolist() == [[1], [2], [1]]
    assert LabelCache(tmp_path, lambda: lengths)(["ccc", "bb"]).tolist() == [[3], [2]]
    assert asked == ["a", "bb", "ccc"]


def test_every_language_has_comments_and_phrases_and_an_ambiguous_word_stays_in_its_frame():
    for names in (phrases.PHRASES, comment_files()):
        assert {name.partition("-")[0] for name in names} == set(LANGUAGES)
    word = phrases.PHRASES["fr"]["insult"][0]
    ambiguous = phrases.ambiguous_words([f"{word} leche"] * 9 + ["tonto"] * 9, [0] * 9 + [1] * 9)
    assert ambiguous == {word, "leche"}
    carriers = dict.fromkeys(phrases.PHRASES, ("plums",))
    for held_back, expected in ((set(), {OFFENSIVE}), (ambiguous, set())):
        posts = phrases.compose_phrases(carriers, held_back, random.Random(0))
        inserted = (f"plums {word}", f"{word} plums")
        assert {one.allowed for one in posts if one.text in inserted} == expected


def test_calibration_undoes_a_known_distortion_from_partial_labels():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, (20_000, 3))
    allowed = np.eye(3)[(logits + rng.gumbel(size=logits.shape)).argmax(axis=1)]
    allowed[::2, 1:] = allowed[::2, 1:].sum(axis=1, keepdims=True)
    attribute = rng.normal(size=(len(logits), 1))
    distorted = 2 * logits + [1, 0, 0] + attribute * [0, 0, 2]
    factor, [mixing], offsets = fit_calibration(distorted, attribute, allowed, np.ones(len(logits)))
    assert mixing - mixing[1] == pytest.approx([0, 0, -1], abs=0.06)
    assert factor == pytest.approx(0.5, abs=0.02)
    assert offsets - offsets[1] == pytest.approx([-0.5, 0, 0], abs=0.06)


def test_a_calibration_folds_into_one_dense_layer():
    calibration = Calibration(2.0, np.array([[3.0]]), np.array([5.0]))
    own, attribute = [np.array([[1.0], [0.0]]), np.ones(1)], [np.array([[1.0], [2.0]]), -np.ones(1)]
    kernel, bias = calibration.folded(own, attribute)
    assert (kernel.tolist(), bias.tolist()) == ([[2 + 3], [0 + 6]], [2 - 3 + 5])


def test_a_balanced_sample_is_calibrated_to_the_natural_rate():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 2, 40_000)
    truth = (rng.random(len(odds)) < expit(odds)).astype(float)
    factor, _, (absent, present) = fit_calibration(
        np.column_stack([0 * odds, odds]),
        np.zeros((len(odds), 1)),
        np.column_stack([1 - truth, truth]),
        natural_weights(truth, 0.1),
    )
    # By Bayes' rule, odds of 1:1 become 1:9.
    assert (factor, present - absent) == pytest.approx((1, -np.log(9)), abs=0.05)


@pytest.fixture
def tiny_toxic_bert(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "toxic")
    head = {"classifier.weight": np.eye(6, 8, dtype="f"), "classifier.bias": np.full(6, -3, "f")}
    save_file(load_file(folder / "model.safetensors") | head, folder / "model.safetensors")
    described = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(described | {"id2label": dict(enumerate(LABELS))})
    )
    return folder


def test_a_small_preset_is_built_and_its_teacher_is_trained_once(
    tiny_bert, tiny_toxic_bert, tmp_path, monkeypatch
):
    sample = load_corpus("sample")
    marks = {name: [float(label != "neither") for label in sample.labels] for name in ATTRIBUTES}
    marks["identity_attack"] = [float(label == "hate") for label in sample.labels]
    splits = ["train" if at % 4 else "val" for at in range(len(sample.texts))]
    corpus = replace(sample, splits=splits, annotations=marks)
    harmless = [one.text for one in load_comments("test") if one.allowed == NEITHER][:200]
    for module in (examples, build):
        monkeypatch.setattr(module, "load_corpus", lambda name: corpus)
    monkeypatch.setattr(examples, "_off_limits", frozenset)
    monkeypatch.setattr(examples, "comment_files", lambda: ["en", "zh"])
    monkeypatch.setattr(examples, "load_comments", lambda *which: load_comments(*which)[:60])
    monkeypatch.setattr(teaching, "comment_files", list)
    monkeypatch.setattr(build, "harmless_posts", lambda *_: harmless)
    monkeypatch.setattr(build, "fit_perspective_scale", lambda *_: None)
    few = {name: {k: v[:5] for k, v in phrases.PHRASES[name].items()} for name in ("en", "zh")}
    english = ["cat", "cook", "##s"], np.eye(3, dtype="f")
    for module in (phrases, vocabulary):
        monkeypatch.setattr(module, "PHRASES", few)
    for module in (distillation, vocabulary):
        monkeypatch.setattr(module, "english_pieces", lambda: english)
    plan = Plan(
        corpora=("wikipedia-toxic",),
        translations=(),
        toxic_bert=str(tiny_toxic_bert),
        toxic_bert_posts={"wikipedia-toxic": 50},
        teacher=str(tiny_bert),
        teacher_counterfactuals=100,
        counterfactuals=3000,
        variations=50,
        comment_variations=50,
        student=Plan().student.updated({"embedding_dim": 16, "lstm_units": 16}),
        student_epochs=10,
        false_alarms=0.2,
    )
    build.build(plan, tmp_path / "small.hatezoo", tmp_path / "work")
    loaded = hatezoo.load(tmp_path / "small.hatezoo")
    unseen = Composer([], random.Random(9)).compose(300)
    attributes = loaded.attributes([one.text for one in unseen])
    assert list(attributes) == ATTRIBUTES
    hate, is_hate = attributes["identity_attack"], np.array([e.allowed == HATE for e in unseen])
    assert (hate[is_hate][:, None] > hate[~is_hate]).mean() > 0.65
    assert hate.mean() < 10 * calibration.NATURAL_RATES["identity_attack"]
    assert (loaded.predict(harmless) != "neither").mean() == pytest.approx(0.2, abs=0.05)
    [[_, unread, _]] = loaded.predict_proba(["สวัสดีครับ"])
    assert 1 - unread == pytest.approx(0.95 * min(loaded.scorer_.threshold, 0.5), rel=0.1)

    monkeypatch.setattr(teacher, "train", lambda *_, **__: pytest.fail("It was trained again."))
    [probabilities] = Distillation(plan, tmp_path / "work").teachers.label(["a new post"])
    assert probabilities[:3].sum() == pytest.approx(1)
