"""Picking posts to label, and training on each week's file."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit

from hatezoo.data.seen import SeenPosts
from hatezoo.data.tables import Row, open_table, read_labelled
from hatezoo.errors import HatezooWarning
from hatezoo.scoring.batches import Batch
from hatezoo.scoring.picking import margins, uncertain_posts
from hatezoo.scoring.scorer import Scores

POSTS = [f"@fan the {x} is {y}" for x in ("cook", "cat", "Vorlak") for y in ("vile", "kind", "odd")]


def write(name, *rows):
    with Path(name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def read(name):
    with Path(name).open(newline="") as file:
        return list(csv.reader(file))


@pytest.fixture
def pick(hatezoo, model_path):
    write("queue.csv", ["id", "said", "Label", "body"], *([7, one, "old", "a b"] for one in POSTS))

    def run(output="picks.csv", *more):
        reading = ("--input", "queue.csv", "--text-column", "said", "--output", output)
        return hatezoo("predict", "--model", model_path, *reading, *(more or ("--uncertain", 5)))

    return run


@pytest.fixture
def train(hatezoo, fits):
    """The result, with the label that each post was trained on."""

    def run(*arguments):
        result = hatezoo("train", *arguments, "--out", "m")
        if fits:
            data = fits.pop().data
            labels = (
                data.targets.tolist() if data.multi_label else np.take(data.classes, data.targets)
            )
            result.labels = dict(zip(data.posts, labels, strict=True))
            result.benign = data.benign_label
        return result

    return run


def picked(scorer, posts, harm, count, batch_size=512):
    """The numbers of the posts that are picked, if they have these probabilities of harm."""
    rows = [Row(at, post, {}) for at, post in enumerate(posts)]
    scores = np.column_stack([harm, 1 - np.array(harm)])
    parts = [slice(at, at + batch_size) for at in range(0, len(rows), batch_size)]
    scored = ((Batch("", [], "text", rows[one], None), Scores(scores[one], {})) for one in parts)
    batches = uncertain_posts(scorer, scored, count, [])
    return [row.number for batch, _ in batches for row in batch.rows]


def test_a_posts_odds_of_being_picked_fall_with_its_margin(scorer):
    scorer.threshold = 0.3
    posts = [f"the cook {number}" for number in range(9000)]
    harm = expit(logit(0.3) + np.tile([0, -np.log(4), np.log(4) + 12], 3000))
    rows = picked(scorer, posts, harm, 200)
    assert np.bincount(np.array(rows) % 3, minlength=3) == pytest.approx([160, 40, 0], abs=15)
    assert picked(scorer, posts, harm, 20, batch_size=7) == rows[:20]


def test_blank_repeated_and_seen_posts_are_not_picked(scorer):
    scorer.seen, scorer.emptied_is_blank = [SeenPosts.of(POSTS[:1], seed=0)], True
    posts = [*POSTS, *(f"RT {post}!" for post in POSTS), "", "http://x.co"]
    with pytest.warns(HatezooWarning, match=f"Only {len(POSTS) - 1} of the 100 posts"):
        rows = picked(scorer, posts, [0.4] * len(posts), 100, 4)
    assert sorted(rows) == list(range(1, len(POSTS)))


def test_the_margin_without_a_threshold_is_between_the_two_likeliest_classes(scorer):
    scorer.threshold = None
    assert margins(scorer, np.array([[0.5, 0.2, 0.3]])) == pytest.approx([np.log(7 / 3)])


def test_picks_train_with_no_option_and_unlabelled_rows_are_counted(pick, train):
    assert pick().status == 0
    header, *rows = read("picks.csv")
    assert header[:6] == ["text", "label", "picked_from", "id", "input_Label", "input_body"]
    assert rows[0][0].startswith("'@fan") and rows[0][1] == ""
    assert rows[0][2] == f"queue.csv, row {POSTS.index(rows[0][0][1:]) + 2}"
    assert "no labels yet" in train("picks.csv").err

    labels = ["ok", "removed", "", "ok", "removed"]
    write(
        "picks.csv",
        header,
        *([row[0], one, *row[2:]] for row, one in zip(rows, labels, strict=True)),
    )
    result = train("picks.csv")
    assert result.labels == {row[0][1:]: one for row, one in zip(rows, labels, strict=True) if one}
    assert "left out 1 without a label: row 4." in result.err and "also has" not in result.err

    write("first.csv", ["said", "body"], ["thanks", "ok"])
    both = train("first.csv", "picks.csv", "--text-column", "said", "--label-column", "body")
    assert both.labels == result.labels | {"thanks": "ok"}


@pytest.mark.parametrize("name", ["picks.jsonl", "picks.xlsx", "picks.parquet"])
def test_picks_in_other_formats(pick, name):
    assert pick(name).status == pick(name).status == 0
    with open_table(name) as table:
        assert (table.text_column, table.label_column) == ("text", "label")
        rows = list(table)
    assert len(rows) == 5 and {row.text for row in rows} <= set(POSTS)
    if name.endswith("jsonl"):
        Path(name).write_text("".join(json.dumps(r.fields | {"label": 1}) + "\n" for r in rows))
        assert read_labelled(name).labels == ["1"] * 5
        assert pick(name).status == 2


def test_a_labelled_file_is_never_replaced(pick):
    assert pick().status == pick().status == 0
    rows = read("picks.csv")
    rows[-1][1] = "ok"
    write("picks.csv", *rows)
    assert pick().status == pick("picks.csv", "--workers", 1).status == 2
    assert read("picks.csv") == rows
    assert "would lose its other rows" in pick("queue.csv").err
    assert "Give one" in pick("other.csv", "--top", 1, "--uncertain", 1).err


FIRST = [["text", "label"], ["a", "ok"], ["b", "ok"], ["c", "removed"], ["d", "removed"]]


@pytest.mark.parametrize(
    ("column", "harmless", "harmful"),
    [("class", " OK", "Removed."), ("label", "fine", "removed"), ("label", "0", "1")],
)
def test_files_are_joined_and_the_later_label_wins(train, column, harmless, harmful):
    write("1.csv", *FIRST)
    write("2.csv", [column, "comment"], [harmless, "RT @me: C!"], [harmful, "e"], [harmful, "d"])
    result = train("1.csv", "2.csv")
    assert {post: label.lower().strip(".") for post, label in result.labels.items()} == {
        **dict.fromkeys(["a", "b", "RT @me: C!"], "ok"),
        **dict.fromkeys("de", "removed"),
    }
    assert (len(set(result.labels.values())), result.benign) == (2, "ok")
    assert "Left out 2 of the posts" in result.err and "differs for 1 of them" in result.err


def test_a_named_column_applies_to_the_files_that_have_it(train):
    write("1.csv", *FIRST)
    write("2.csv", ["text", "approved"], ["e", "yes"], ["f", "no"])
    result = train("1.csv", "2.csv", "--label-column", "approved")
    assert (result.labels["e"], result.labels["f"]) == ("ok", "removed")
    assert "no column 'aproved'" in train("1.csv", "2.csv", "--label-column", "aproved").err


def test_labels_that_may_mean_opposite_things_are_refused(train):
    write("1.csv", ["text", "approved"], ["a", 1], ["b", 0])
    write("2.csv", ["text", "label"], ["c", 1], ["d", 0])
    command = ("1.csv", "2.csv", "--label-column", "approved")
    assert "Cannot tell how the labels of 2.csv" in train(*command).err
    assert train(*command, "--benign-label", 1).benign == "1"


def test_a_mistyped_label_is_placed_in_its_own_file(train):
    write("1.csv", *FIRST)
    write("2.csv", ["text", "label"], ["e", "ok"], ["f", "remvoed"])
    assert "only one row, at row 3 of 2.csv" in train("1.csv", "2.csv").err


def test_several_label_columns_are_joined_by_name(train):
    write("1.csv", ["text", "rude", "spam"], ["a", 1, 0], ["b", 0, 0], ["c", 0, 1])
    write("2.csv", ["text", "Spam", "Rude"], ["b", 1, ""], ["d", 0, 1], ["e", 1, 0])
    labels = train("1.csv", "2.csv", "--label-column", "rude", "--label-column", "spam").labels
    assert (len(labels), labels["b"][1], labels["d"]) == (5, 1, [1, 0])
