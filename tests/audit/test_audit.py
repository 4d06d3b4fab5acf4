import json
import re
from dataclasses import replace

import numpy as np
import pytest

import hatezoo
from hatezoo import HatezooError
from hatezoo.audit import SECTIONS, audit
from hatezoo.audit.model import AuditedModel, hate_classes_of
from hatezoo.audit.posts import USER_POSTS, AuditPosts, TrainingData
from hatezoo.data import load_corpus
from hatezoo.data.seen import SeenPosts

PRESET = {"corpora": [{"name": "waseem", "splits": []}, {"name": "dynahate", "splits": ["train"]}]}
A_FILE = {"data": {"name": "mine.csv", "splits": [], "sha256": "abc"}}


@pytest.mark.parametrize(
    ("provenance", "name", "splits", "digest", "expected"),
    [
        (PRESET, "waseem", (), None, "seen"),
        (PRESET, "wz-ls", (), None, "seen"),
        (PRESET, "dynahate", ("test",), None, "same corpus"),
        (PRESET, "kaggle", (), None, "none"),
        (PRESET, USER_POSTS, (), "xyz", "unknown"),
        ({"data": {"name": "trac", "splits": ["fb"]}}, "trac", ("fb", "sm"), None, "seen"),
        ({"data": {"name": "trac", "splits": []}}, "trac", ("fb", "sm"), None, "seen"),
        ({"data": {"name": "mlma", "splits": []}}, "mlma-fr", (), None, "seen"),
        ({"data": {"name": "mlma-fr", "splits": []}}, "mlma", (), None, "seen"),
        ({"data": {"name": "mlma-ar", "splits": []}}, "mlma-fr", (), None, "none"),
        (A_FILE, USER_POSTS, (), "abc", "seen"),
        (A_FILE, "davidson", (), "abc", "seen"),
        (A_FILE, "davidson", (), "xyz", "unknown"),
        ({}, "davidson", (), None, "unknown"),
        ({"corpora": ["davidson"]}, "kaggle", (), None, "unknown"),
    ],
)
def test_overlap_with_the_training_data(provenance, name, splits, digest, expected):
    posts = AuditPosts(name, [], [], list(splits), digest=digest)
    assert TrainingData.from_provenance(provenance).overlap(posts) == expected


def test_a_functions_training_data_is_unknown_unless_declared(invented, keyword):
    unknown, none = (audit(keyword, sections="hatecheck", trained_on=on) for on in (None, []))
    assert "Training data: unknown." in str(unknown)
    assert unknown.sections["hatecheck"]["tested_on"]["overlap"] == "unknown"
    assert none.sections["hatecheck"]["tested_on"]["overlap"] == "none"
    seen = audit(keyword, sections="hatecheck", trained_on="hatecheck")
    assert "[trained on these posts]" in str(seen)


def test_hate_classes_are_found_by_name_or_are_all_harmful_ones():
    assert hate_classes_of(["Hate speech", "neither", "offensive"], "neither") == ["Hate speech"]
    assert hate_classes_of([0, 1, 2], 0) == [1, 2]


@pytest.mark.parametrize("threshold", [None, 0.05, 0.9])
def test_a_classifier_flags_the_same_posts_as_predict(scorer, threshold):
    posts = ["The Vorlaks are locusts", "what a kind cook", "you are a fool", "", "rotten cats"]
    scores, model = scorer.score(posts), AuditedModel.from_scorer(scorer, threshold)
    hate, neither, offensive = scores.probabilities.T
    flagged = 1 - neither >= (threshold or 0.6)
    assert scorer.threshold == 0.6
    assert model(posts).flagged.tolist() == flagged.tolist()
    assert model.predicts_hate(posts).tolist() == (flagged & (hate > offensive)).tolist()
    for view, expected in [
        (model, hate),
        (model.by_attribute("identity_attack"), hate),
        (model.by_attribute("toxicity"), 1 - neither),
        (model.by_attribute("threat"), scores.attributes["threat"]),
    ]:
        np.testing.assert_allclose(view(posts).scores, expected, atol=1e-6)


def test_labels_that_do_not_name_hate_are_scored_by_any_harm(classifier):
    sample = load_corpus("sample")
    texts, is_removed = sample.texts, np.array(sample.labels) != "neither"
    harm = 1 - classifier.predict_proba(texts)[:, 1]
    for names, how in [(("removed", "ok"), {}), (("b", "a"), {"benign_label": "a"})]:
        on = texts, np.where(is_removed, *names)
        found = audit(classifier, sections=["thresholds", "calibration"], on=on, **how).sections
        assert found["calibration"]["brier"] == pytest.approx(np.mean((harm - is_removed) ** 2))
        [step] = [one for one in found["thresholds"]["steps"] if one["threshold"] == 0.6]
        assert step["recall"] == found["thresholds"]["as_deployed"]["recall"]
        assert step["recall"] == np.mean(classifier.predict(texts)[is_removed] != "neither")


def test_the_harmless_label_is_never_guessed(keyword):
    on = list("vwxyz"), list("aabbb")
    with pytest.raises(HatezooError, match="--benign-label"):
        audit(keyword, sections="speed", on=on)
    found = audit(keyword, sections="speed", on=on, benign_label="a").sections["speed"]
    assert (found["tested_on"]["hate_labels"], found["tested_on"]["hateful"]) == (["b"], 3)


def test_a_model_without_a_harmless_class_is_refused(scorer):
    with pytest.raises(HatezooError, match=r"An audit needs a harmless class.*--benign-label"):
        audit(replace(scorer, benign=None, threshold=None), sections="names")


def test_with_several_labels_a_post_any_of_them_is_harmful(keyword):
    on = ["vile", "a", "b", "c"], {"rude": [1, 0, 0, 0], "spam": [1, 1, 0, 0]}
    found = audit(keyword, sections="thresholds", on=on).sections["thresholds"]
    assert found["as_deployed"] == {"precision": 1, "recall": 0.5, "false_alarms": 0}


def test_a_users_posts_that_the_model_was_trained_on_are_left_out(scorer):
    texts, labels = [f"post number {n}" for n in range(30)], ["ok", "hate"] * 15
    trained = replace(scorer, seen=[SeenPosts.of(texts[:20], seed=0)], provenance={})
    result = audit(trained, sections="calibration", on=(texts, labels))
    found = result.sections["calibration"]
    fresh = audit(scorer, sections="calibration", on=(texts[20:], labels[20:]))
    assert [found["tested_on"][key] for key in ("posts", "left_out", "overlap")] == [10, 20, "none"]
    assert found["brier"] == fresh.sections["calibration"]["brier"]
    assert "[20 training posts left out]" in str(result)
    with pytest.raises(HatezooError, match="trained on 20 of the 20 posts"):
        audit(trained, sections="calibration", on=(texts[:20], labels[:20]))


def test_a_corpus_that_was_trained_on_as_a_file_gives_no_figure(invented, scorer):
    trained = replace(scorer, seen=[SeenPosts.of(load_corpus("hatexplain").texts, seed=0)])
    found = audit(trained, sections=["communities", "thresholds"]).sections
    assert all("trained on 40 of the 40 posts" in one["not_run"] for one in found.values())


@pytest.mark.parametrize("name", ["audit.html", "audit.json"])
def test_only_an_earlier_audit_is_replaced(keyword, command, model_path, tmp_path, name):
    result = audit(keyword, sections="names")
    assert result.save(tmp_path / "audit") == result.save(tmp_path / "audit")
    (mine := tmp_path / "audit" / name).write_text('{"mine": 1}')
    with pytest.raises(HatezooError, match="not an audit"):
        result.save(mine.parent)
    status, _, err = command("--model", model_path, "--sections", "names")
    assert (status, err.count("\n"), mine.read_text()) == (2, 1, '{"mine": 1}')


def test_flagging_an_offensive_post_is_no_false_alarm(model_path):
    on = list("abcdef"), ["hate", "offensive", "normal"] * 2
    found = audit(model_path, sections="thresholds", on=on, threshold=0).sections["thresholds"]
    assert found["as_deployed"]["precision"] == 4 / 6


def test_scores_are_cached_even_if_the_function_mutates_its_input(invented, keyword):
    asked = []

    def counting(posts):
        asked.extend(posts)
        scores = keyword(posts)
        posts.clear()
        return scores

    audit(counting, sections=["communities", "calibration", "thresholds", "corpora"])
    assert len(asked) == 40


def test_the_saved_report_is_self_contained_escaped_and_free_of_posts(invented, keyword, tmp_path):
    result = audit(keyword, name="<script>\x1b$x$")
    page = result.save(tmp_path / "new" / "report").read_text()
    data = (tmp_path / "new" / "report" / "audit.json").read_text()
    assert json.loads(data) == result.to_dict()
    assert [name for name, one in result.sections.items() if "not_run" not in one] == [*SECTIONS]
    assert "<script" not in page and "&lt;script&gt;" in page and "\x1b" not in page + str(result)
    assert re.findall(r'(?:src|href)="([^,"]*)', page) == ["data:image/png;base64"] * 6
    assert not re.search(
        f"vile|kettle|{re.escape(str(tmp_path))}", data + re.sub("<img.*", "", page)
    )


def test_without_data_every_section_says_why_it_was_not_run(keyword):
    result = audit(keyword)
    lacking = [one for name, one in result.sections.items() if name != "names"]
    assert all("cannot be downloaded" in one["not_run"] for one in lacking)
    assert result.to_html().count("not run: ") == len(lacking)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"model": lambda posts: [0.5]}, r"shape \(1,\) for 4 posts"),
        ({"model": lambda posts: np.ones((len(posts), 2))}, r"shape \(4, 2\)"),
        ({"model": lambda posts: None}, "returned None"),
        ({"model": lambda posts: posts}, "not numbers"),
        ({"model": lambda posts: [np.nan] * len(posts)}, "missing or infinite"),
        ({"model": 3}, "Cannot audit this int"),
        ({"model": hatezoo.HateClassifier()}, "a trained HateClassifier"),
        ({"sections": ["hatechek"]}, "Did you mean 'hatecheck'"),
        ({"sections": []}, "No section"),
        ({"trained_on": ["davidsen"]}, "Did you mean 'davidson'"),
        ({"trained_on": ["trac:trian"]}, "Did you mean 'train'"),
        ({"threshold": float("nan")}, "must be a number"),
        ({"hate_classes": ["hate"]}, "no classes"),
        ({"max_posts": 0}, "20 or more"),
        ({"matrix": "tfdif"}, "Did you mean 'tfidf'"),
        ({"on": "hatechek"}, "Unknown corpus"),
        ({"on": "goemotions"}, "no labels"),
        ({"benign_label": "ok"}, "Unknown benign label"),
        ({"on": ["a", "b"]}, "a pair"),
        ({"on": (["a", "b"], [1, 1])}, "An audit needs at least two classes"),
    ],
)
def test_mistakes_get_one_clear_line(keyword, how, message):
    usual = {"model": keyword, "sections": ["thresholds"], "on": (list("abcd"), [0, 0, 1, 1])}
    with pytest.raises(HatezooError, match=message):
        audit(**usual | how)


def test_the_command_audits_a_model_on_a_file(command, model_path, tmp_path):
    (tmp_path / "mine.csv").write_text("text,label\nNA,ok\n007,ok\nvile,hate\nnull,hate\nx,ok\n")
    sections = ("--sections", "speed,hatecheck")
    status, out, err = command(
        "--model", model_path, "--on", "mine.csv", *sections, "--trained-on", "none"
    )
    saved = json.loads((tmp_path / "audit" / "audit.json").read_text())
    tested = saved["sections"]["speed"]["tested_on"]
    assert (status, tested["posts"], tested["hateful"]) == (0, 5, 2)
    assert saved["model"]["trained_on"] == []
    assert "hatecheck  not run: " in out
    assert re.search("'ok'.* harmless in the column 'label'", err)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sections", "nope"], "Unknown section"),
        (["--hate-class", "nope"], "Unknown class"),
        (["--on", "absent.csv"], "absent.csv"),
        (["--set", "epochs=1"], "Add --matrix"),
        (["--out", "taken"], "is a file"),
    ],
)
def test_the_command_refuses_mistakes(command, model_path, tmp_path, arguments, message):
    (tmp_path / "taken").write_text("")
    status, out, err = command("--model", model_path, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_help_names_every_section(command):
    assert ", ".join(SECTIONS) in " ".join(command("--help")[1].split())
