"""Files of labels as people and annotation tools save them, through `train` and `evaluate`."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from hatezoo.storage.saved import load_scorer

CASES = Path(__file__).parents[1] / "fixtures" / "cases" / "training"
STARTS = [("--model", "tfidf"), ("--from", "default")]


def train(hatezoo, case, *options):
    return hatezoo("train", CASES / case, "--out", "m", *options)


@pytest.mark.parametrize(
    ("case", "options", "counts", "benign"),
    [
        ("good-bad.csv", [], {"bad": 6, "good": 6}, "good"),
        ("published-removed.csv", [], {"published": 6, "removed": 7}, "published"),
        ("approved.csv", ["--label-column=approved"], {"0": 7, "1": 6}, "1"),
        ("integers.csv", ["--benign-label=2"], {"0": 3, "1": 7, "2": 6}, "2"),
        ("yes-1-no-0.csv", [], {"0": 6, "1": 6}, "0"),
        ("fractional-target.csv", [], {0: 16, 1: 16}, 0),
        ("target-is-not-the-label.csv", ["--label-column=is_abusive"], {"0": 16, "1": 16}, "0"),
        ("doccano-one-item-lists.jsonl", [], {"ok": 16, "rude": 16}, "ok"),
        ("repeated-header.csv", [], {"ok": 16, "rude": 16}, "ok"),
        ("fasttext.txt", [], {"ok": 16, "rude": 16}, "ok"),
        (
            "prodigy-one-label.jsonl",
            ["--label-column=answer", "--benign-label=reject"],
            {"accept": 16, "reject": 16},
            "reject",
        ),
    ],
)
def test_files_that_are_read(hatezoo, fits, case, options, counts, benign):
    result = train(hatezoo, case, *options)
    [data] = [fit.data for fit in fits]

    assert dict(zip(data.classes, data.counts, strict=True)) == counts
    assert data.benign_label == benign
    assert not any("__label__" in post for post in data.posts)
    summary = " ".join(result.out.split())
    assert f"label column {data.column}" in summary
    assert f"benign class {benign} " in summary


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    ("case", "options", "words"),
    [
        ("integers.csv", [], ["'0', '1', '2'", "--benign-label"]),
        ("target-is-not-the-label.csv", [], ["column 'target'", "--label-column"]),
        ("prodigy-two-labels.jsonl", [], ["row 2", "'answer'"]),
        ("prodigy-two-labels.jsonl", ["--label-column=answer"], ["row 3", "one harmful label"]),
        ("prodigy-one-label.jsonl", [], ["--label-column answer --benign-label reject"]),
        ("prodigy-one-label.jsonl", ["--label-column=answer"], ["--benign-label"]),
        ("doccano-joined.csv", [], ["row 5", "'rude#spam'", "a column of 0 and 1"]),
        ("label-studio-choices.csv", [], ["row 5", "choices", "a column of 0 and 1"]),
        ("list-strings.csv", [], ["row 2", "'[0, 0]'", "a column of 0 and 1"]),
    ],
)
def test_files_that_are_refused(hatezoo, start, case, options, words):
    result = train(hatezoo, case, *start, *options)
    error = result.err.splitlines()[-1]

    assert (result.status, Path("m").exists()) == (2, False)
    assert error.startswith("error: ")
    assert [word for word in words if word not in error] == []


def test_the_advised_conversions_work(hatezoo, fits):
    joined = pd.read_csv(CASES / "doccano-joined.csv")
    joined.join(joined["label"].str.get_dummies("#")).to_csv("columns.csv", index=False)
    hatezoo("train", "columns.csv", "--out=m", "--label-column=rude", "--label-column=spam")
    answers = pd.read_json(CASES / "prodigy-two-labels.jsonl", lines=True)
    accepted = answers[answers["answer"] == "accept"]
    accepted.to_json("accepted.jsonl", orient="records", lines=True)
    hatezoo("train", "accepted.jsonl", "--out=m")

    assert [fit.data.counts.tolist() for fit in fits] == [[18, 14], [8, 8]]


def test_rows_that_are_left_out_are_named(hatezoo, fits):
    assert "left out rows 12, 23" in train(hatezoo, "repeated-header.csv").err
    options = "--label-column=answer", "--benign-label=reject"
    assert "left out rows 33, 34, 35" in train(hatezoo, "prodigy-one-label.jsonl", *options).err


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    ("case", "harmful"), [("good-bad.csv", "bad"), ("published-removed.csv", "removed")]
)
def test_a_threat_in_a_long_kind_post_is_flagged(hatezoo, start, case, harmful):
    train(hatezoo, case, *start)
    scorer = load_scorer("m")
    scores = scorer.probabilities(
        [(CASES / "long-threat.txt").read_text(), "", "https://example.org/garden"]
    )

    assert scorer.benign_label != harmful
    if "--from" in start:  # Twelve posts teach TF-IDF no threat.
        assert scorer.predictions(scores)[0] == harmful
        assert scores[1].tolist() == scores[2].tolist()


def test_evaluate_says_how_it_read_the_labels(hatezoo):
    result = hatezoo("evaluate", CASES / "fractional-target.csv", "--format=json")
    report = json.loads(result.out)

    assert "'0' as harmless in the column 'target'. The labels are fractions" in result.err
    assert [scores["support"] for scores in report["per_class"].values()] == [16, 16]
    result = hatezoo("evaluate", CASES / "approved.csv", "--label-column=approved", "--format=json")
    assert json.loads(result.out)["data"]["benign_label"] == "1"
    assert "--benign-label" in hatezoo("evaluate", CASES / "integers.csv").err


def test_evaluate_tests_an_attribute_on_its_fractions(hatezoo):
    options = "--label-column=insult", "--format=json"
    report = json.loads(hatezoo("evaluate", CASES / "fractional-target.csv", *options).out)
    assert report["per_label"]["insult"]["support"] == 16


def test_only_our_own_files_are_replaced(hatezoo, fits, model_path, attributes_model):
    Path("notes.svg").write_text("<svg>mine</svg>")
    shutil.copy(model_path, "ours")
    case, before = CASES / "good-bad.csv", Path("ours").read_bytes()
    calibrate = "calibrate", case, "--max-false-alarms=0.3"
    for command in (
        ("train", case, "--out=notes.svg"),
        ("evaluate", case, "--plot=notes.svg"),
        (*calibrate, "--out=notes.svg"),
        (*calibrate, "--out=ours"),
        (*calibrate, "--out=ours", "--model", attributes_model),
    ):
        assert "Name another" in hatezoo(*command).err
    assert Path("notes.svg").read_text() == "<svg>mine</svg>"
    assert (Path("ours").read_bytes(), fits) == (before, [])

    for command in (
        (*calibrate, "--out=ours", "--model=ours"),
        *[(*calibrate, "--out=copy", "--model", attributes_model)] * 2,
    ):
        assert hatezoo(*command).status == 0
    # The first replaces a calibrated model.
    for is_warned in (True, False):
        result = hatezoo("train", case, "--out=ours")
        assert (result.status, "Calibrate it again" in result.err) == (0, is_warned)
