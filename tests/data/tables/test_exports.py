"""Model-written files in the shapes that real platforms export."""

import io
import json
import sys
from pathlib import Path

import openpyxl
import pytest

from hatezoo.data.tables import open_table, read_labelled
from hatezoo.errors import HatezooError, HatezooWarning

EXPORTS = Path(__file__).parents[2] / "fixtures" / "exports"
THANKS, IDIOT, QUIET = (
    "Thanks for the lovely video",
    "You are an idiot",
    "Oh do be quiet, you idiot",
)
YOUTUBE = "snippet.topLevelComment.snippet.textOriginal"

pytestmark = pytest.mark.filterwarnings("error")


def posts(path, **options):
    with open_table(path, **options) as table:
        return [row.text for row in table]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("counts.csv", {}, [QUIET, THANKS]),
        ("counts.csv", {"text_column": "comments"}, ["12", "0"]),
        ("one-line.jsonl", {}, [QUIET]),
        ("one-line.jsonl", {"text_column": "attachments.0.text"}, ["a nice photo"]),
        ("youtube-api.json", {"text_column": YOUTUBE}, [THANKS, IDIOT]),
        (
            "wordpress-rest.json",
            {"text_column": "content.rendered"},
            [f"<p>{THANKS}</p>\n", f"<p>{IDIOT}</p>\n"],
        ),
        ("two-lists.json", {}, [THANKS, IDIOT]),
        ("two-lists.json", {"rows": "tags"}, ["cake"]),
        ("pages.jsonl", {"rows": "data"}, [THANKS, IDIOT, "See you soon"]),
        ("telegram.json", {}, [THANKS, IDIOT, "See https://example.com you idiot"]),
        (
            "stray-quotes.tsv",
            {"input_format": "unquoted"},
            ['"you idiot', "nice day", 'he is 6 foot 2"', "bye"],
        ),
        ("tweets.js", {"input_format": "lines"}, (EXPORTS / "tweets.js").read_text().splitlines()),
    ],
)
def test_the_posts_are_found(name, options, expected):
    assert posts(EXPORTS / name, **options) == expected


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("disqus.xml", {}, "is not CSV, JSON, Excel or Parquet.*--input-format lines"),
        ("tweets.js", {}, "is not CSV, JSON, Excel or Parquet"),
        ("youtube-api.json", {}, f"{YOUTUBE}.*--text-column"),
        ("wordpress-rest.json", {}, "content.rendered.*--text-column"),
        ("wordpress-rest.json", {"text_column": "content"}, "row 1: .*content.rendered"),
        ("pages.jsonl", {}, r"\(data\), name it with --rows"),
        ("pages.jsonl", {"rows": "dta"}, "has no list 'dta'"),
        ("no-header.csv", {}, "--no-header"),
        ("no-header.csv", {"text_column": "2"}, "--no-header"),
        ("no-header.csv", {"no_header": True}, "column_1, column_2, column_3"),
        ("no-header.csv", {"no_header": True, "text_column": "0"}, "no column '0'"),
    ],
)
def test_an_error_names_the_cause_and_the_fix(name, options, message):
    with pytest.raises(HatezooError, match=message):
        posts(EXPORTS / name, **options)


@pytest.mark.parametrize("separator", ["\t", ","])
def test_quotes_that_merge_rows_warn(tmp_path, separator):
    content = (EXPORTS / "stray-quotes.tsv").read_text().replace("\t", separator)
    (path := tmp_path / "a.csv").write_text(content)
    with pytest.warns(HatezooWarning, match="row 2: quotes join several lines"):
        posts(path)


def test_a_post_with_a_list_of_posts_says_how_to_read_the_list(monkeypatch):
    piped = io.TextIOWrapper(io.BytesIO((EXPORTS / "one-line.jsonl").read_bytes()))
    monkeypatch.setattr(sys, "stdin", piped)
    with pytest.warns(HatezooWarning, match="--rows attachments"):
        assert posts("-") == [QUIET]


def test_messages_without_ids_are_not_taken_for_fragments(tmp_path):
    page = {"ok": True, "messages": [{"type": "message", "text": t} for t in (THANKS, IDIOT)]}
    for name in ("a.json", "a.jsonl"):
        (tmp_path / name).write_text(json.dumps(page))
    assert posts(tmp_path / "a.json") == [THANKS, IDIOT]
    with pytest.raises(HatezooError, match="--rows"):
        posts(tmp_path / "a.jsonl")


def test_columns_are_counted_from_one_without_a_header(tmp_path):
    book = openpyxl.Workbook()
    for line in (EXPORTS / "no-header.csv").read_text().splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "a.xlsx")
    for path in (EXPORTS / "no-header.csv", tmp_path / "a.xlsx"):
        found = read_labelled(path, no_header=True, text_column="2", label_column="3")
        assert found.texts == [THANKS, IDIOT, "See you soon", "Oh do be quiet"]
        assert list(found.labels) == ["fine", "rude"] * 2
        with open_table(path, no_header=True, text_column="2") as table:
            assert [row.number for row in table] == [1, 2, 3, 4]

    (path := tmp_path / "one.csv").write_text("text\nHello, you\nBye\n")
    assert posts(path, no_header=True) == ["text", "Hello, you", "Bye"]


def test_paths_reach_through_lists_and_to_labels(tmp_path):
    replies = [{"said": {"text": f"post {n}"}, "mod": {"verdict": n % 2}} for n in range(3)]
    threads = [{"replies": replies[:2]}, {"replies": None}, {"replies": replies[2:]}]
    (path := tmp_path / "a.json").write_text(json.dumps({"threads": threads}))
    found = read_labelled(
        path, rows="threads.replies", text_column="said.text", label_column="mod.verdict"
    )
    assert (found.texts, found.labels) == (["post 0", "post 1", "post 2"], ["0", "1", "0"])
