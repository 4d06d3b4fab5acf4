"""A moderator's way through the commands: their own labels, a threshold, and an adapted model."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest

from hatezoo.storage.saved import load_scorer

THINGS = [
    f"{size} {thing}" for size in ("big", "old", "new") for thing in ("cake", "garden", "song")
]
OK = [f"{opening} the {thing}" for thing in THINGS for opening in ("thanks for", "we all love")]
SPAM = [f"{opening} {thing} now" for thing in THINGS for opening in ("buy my", "click to win a")]
RUDE = [f"{opening} {thing}" for thing in THINGS for opening in ("you fool of a", "what a stupid")]


def write(name, header, rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture
def verdicts(hatezoo):
    rows = [*((post, "ok") for post in OK), *((post, "removed") for post in RUDE)]
    write("posts.csv", ["text", "label"], rows)
    return "posts.csv"


def test_evaluate_tests_the_flags_on_two_labels(hatezoo, verdicts, attributes_model):
    scorer = load_scorer(attributes_model)
    harm = 1 - scorer.probabilities(OK + RUDE)[:, 1]
    cut = float(np.sort(harm)[17:19].mean())
    command = ("evaluate", verdicts, "--model", attributes_model, "--format=json")
    report = json.loads(hatezoo(*command, "--threshold", cut).out)
    reverse = json.loads(hatezoo(*command, "--threshold", cut, "--benign-label=removed").out)

    assert report["per_class"]["removed"]["recall"] == pytest.approx((harm[18:] >= cut).mean())
    assert reverse["accuracy"] == pytest.approx(1 - report["accuracy"])


def test_evaluate_tests_an_attribute_on_its_column(hatezoo, attributes_model):
    write("posts.csv", ["text", "Insult"], [(OK[0], 0), (RUDE[0], 1), (RUDE[1], "")])
    command = ("evaluate", "posts.csv", "--model", attributes_model, "--format=json")
    report = json.loads(hatezoo(*command, "--label-column", "insult").out)
    harmless, rude = load_scorer(attributes_model).score([OK[0], RUDE[0]]).attributes["insult"]
    assert report["per_label"]["Insult"]["auc"] == float(rude > harmless)


def test_a_calibrated_model_meets_its_target_rate(hatezoo, verdicts, attributes_model):
    command = ("calibrate", verdicts, "--model", attributes_model, "--out", "m")
    assert "one budget" in hatezoo(*command).err
    result = hatezoo(*command, "--max-false-alarms", 0.2)
    rows = csv.DictReader(io.StringIO(hatezoo("predict", *OK, "--model", "m").out))

    # With 18 harmless posts, (2 + 1) / 19 is within a fifth, and (3 + 1) / 19 is not.
    assert sum(row["prediction"] != "neither" for row in rows) == 2
    assert "2 of 18" in result.out


def test_a_cell_that_is_not_zero_or_one_is_named_by_its_row(hatezoo, fits):
    write("posts.csv", ["text", "spam", "rude"], [("a", 1, 0), ("b", "", "maybe")])
    result = hatezoo("train", "posts.csv", "--out=m", "--label-column=spam", "--label-column=rude")
    assert (result.status, fits) == (2, [])
    assert "in 'rude' at row 3 of posts.csv is 'maybe'" in result.err


def test_the_preset_learns_two_labels_and_shows_the_baselines(hatezoo, verdicts):
    result = hatezoo("train", verdicts, "--from", "default", "--out", "m")
    scorer = load_scorer("m")

    assert "adapted from default" in result.out
    assert "TF-IDF" in result.out
    assert scorer.predictions(scorer.probabilities([OK[0], RUDE[0]])) == ["ok", "removed"]
    assert (
        "was trained on all 36 of these posts" in hatezoo("evaluate", verdicts, "--model", "m").err
    )


def test_several_label_columns_from_training_to_export(hatezoo):
    rows = [*((p, 0, "no") for p in OK), *((p, 1, 0) for p in SPAM), *((p, 0, 1) for p in RUDE)]
    write("posts.csv", ["text", "spam", "rude"], [*rows, ("buy it", 1, "")])
    columns = ("--label-column", "spam", "--label-column", "rude")
    trained = hatezoo("train", "posts.csv", "--from", "default", "--out", "m", *columns)
    assert "55 posts of posts.csv: spam 19, rude 18" in trained.out

    predict = ("predict", OK[0], SPAM[0], "--model", "m")
    lines = hatezoo(*predict, "--format=jsonl").out.splitlines()
    assert [json.loads(line)["prediction"] for line in lines] == [[], ["spam"]]
    table = csv.DictReader(io.StringIO(hatezoo(*predict, "--threshold=0").out))
    assert [row["prediction"] for row in table] == ["spam, rude"] * 2
    fresh = [(f"{post} today", *labels) for post, *labels in rows]
    write("new.csv", ["text", "spam", "rude"], [*rows[:9], *fresh, ("buy this", 1, "")])
    report = json.loads(hatezoo("evaluate", "new.csv", "--model", "m", "--format=json").out)
    tested = 64 - report["data"]["left_out"]
    assert 52 <= tested <= 55  # A new post matches the record by chance, once in a hundred.
    assert report["labelled"] == {"spam": tested, "rude": tested - 1}
    calibrated = hatezoo("calibrate", "new.csv", "--model=m", "--out=m", "--max-false-alarms=0.2")
    assert calibrated.out.startswith("Thresholds: spam ")
    explained = hatezoo("explain", SPAM[0], "--model", "m", "--label=Rude", "--format=jsonl")
    assert json.loads(explained.out)["explanation"]["label"] == "rude"
    assert hatezoo("export", "--model", "m", "--format", "onnx", "--out", "onnx").status == 0


def test_explain_takes_an_attribute(hatezoo, attributes_model):
    command = ("explain", RUDE[0], "--model", attributes_model, "--format=jsonl", "--label")
    threat = load_scorer(attributes_model).score(RUDE[0]).attributes["threat"][0]
    explained = json.loads(hatezoo(*command, "threat").out)["explanation"]

    assert explained["probability"] == pytest.approx(threat, abs=1e-6)
    assert "Did you mean 'threat'?" in hatezoo(*command, "treat").err
