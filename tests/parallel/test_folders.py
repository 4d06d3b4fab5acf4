import csv
import gzip
import io
import json
from pathlib import Path

import pytest
from pyarrow import parquet


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_a_folder_is_one_stream_with_every_row_and_its_own_score(predict, posts, scorer):
    rows = posts()
    result = predict("--input", "posts", "--format", "jsonl")
    written = [json.loads(line) for line in result.out.splitlines()]
    scores = [list(row.pop("scores").values()) for row in written]

    assert result.status == 0
    assert [{k: v for k, v in row.items() if k != "prediction"} for row in written] == rows
    expected = scorer.probabilities([row.get("text") or "" for row in rows])
    assert abs(expected - scores).max() < 1e-6


def test_one_csv_has_the_columns_of_every_file(predict, posts):
    rows = posts()
    header, *written = csv.reader(io.StringIO(predict("--input", "posts").out))
    assert header[:4] == ["id", "text", "n", "prediction"]
    assert [row[0] for row in written] == [row["id"] for row in rows]
    assert (written[0][1:3], written[-1][2]) == (["NA", ""], str(2**60 + 7))


@pytest.mark.parametrize("exists", [False, True])
def test_an_output_folder_mirrors_the_input(predict, posts, exists):
    rows = posts()
    if exists:
        Path("out").mkdir()
    result = predict("--input", "posts", "--output", "out")
    table = parquet.read_table("out/day=2/c.parquet", partitioning=None)

    assert result.err.endswith(f"Wrote {len(rows):,} rows to out.\n")
    assert sorted(path.name for path in Path().iterdir()) == ["out", "posts"]
    assert table.select(["id", "text", "n"]).to_pylist() == rows[-8:]
    assert Path("out/b.jsonl").read_text() == ""
    alone = predict("--input", "posts/a.jsonl", "--format", "jsonl")
    assert Path("out/a.jsonl").read_text(encoding="utf-8") == alone.out


def test_names_keep_their_packing_and_other_files_are_named(predict):
    Path("in").mkdir()
    Path("in/a.ndjson.gz").write_bytes(gzip.compress(b'{"text": "hello"}\n'))
    Path("in/README.md").write_text("Not posts.")
    Path("in/_old.csv").write_text("text\nhello\n")
    Path("in/_SUCCESS").touch()
    Path("in/loop").symlink_to(".")

    result = predict("--input", "in", "--output", "same")
    assert "Skipping in/README.md, in/_old.csv. Only" in result.err
    assert json.loads(gzip.decompress(Path("same/a.ndjson.gz").read_bytes()))["text"] == "hello"
    predict("--input", "in", "--output", "new", "--format", "csv")
    assert list(contents("new")) == [Path("new/a.csv.gz")]
    assert gzip.decompress(Path("new/a.csv.gz").read_bytes()).startswith(b"text,prediction")


@pytest.mark.parametrize("output", ["out", "out.parquet"])
def test_a_fault_in_the_last_file_leaves_no_output(predict, posts, output):
    posts()
    Path("posts/z.jsonl").write_text('{"text": "fine"}\n{"text": ["two", "posts"]}\n')
    result = predict("--input", "posts", "--output", output)

    assert result.status == 2
    assert result.err.splitlines()[-1].startswith("error: posts/z.jsonl, row 2:")
    assert [path.name for path in Path().iterdir()] == ["posts"]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("--input posts --output posts", "among the input"),
        ("--input posts --output posts/a.jsonl", "among the input"),
        ("--input posts --output alias/scores", "among the input"),
        ("--input links --output posts/a.jsonl", "destroy an input"),
        ("--input posts --output .", "is not the scores of these files"),
        ("--input posts --output links", "is not the scores of these files"),
        ("--input posts --output out --format table", "csv or jsonl"),
        ("--input links --output out --format csv", "would both become a.csv"),
        ("--input posts --output out --text-column body", "posts/a.jsonl has no column 'body'"),
        ("--input empty", "has no file that ends in"),
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(predict, posts, arguments, advice):
    posts(blanks=0)
    Path("alias").symlink_to("posts")
    Path("empty").mkdir()
    Path("links").mkdir()
    Path("links/a.jsonl").symlink_to("../posts/a.jsonl")
    Path("links/a.tsv").write_text("text\nhello\n")
    before = contents(".")
    result = predict(*arguments.split())

    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert advice in result.err
    assert contents(".") == before


def test_a_folder_of_scores_is_replaced_only_while_it_is_as_written(predict, posts):
    posts(blanks=0)
    command = ("--input", "posts", "--output", "out")
    predict(*command)
    Path("out/a.jsonl").chmod(0o600)
    Path("out/day=2").chmod(0o700)
    Path("posts/b.jsonl").write_text('{"text": "new"}\n')
    assert predict(*command).status == 0
    assert json.loads(Path("out/b.jsonl").read_text())["text"] == "new"
    assert [Path("out", n).stat().st_mode & 0o777 for n in ("a.jsonl", "day=2")] == [0o600, 0o700]
    assert sorted(path.name for path in Path().iterdir()) == ["out", "posts"]

    Path("out/b.jsonl").write_text(Path("out/b.jsonl").read_text().replace("{", '{"ok": 1, ', 1))
    before = contents(".")
    assert (predict(*command).status, contents(".")) == (2, before)


def test_finished_files_are_kept_if_an_old_one_is_locked(predict, posts, monkeypatch):
    def replace(finished, place, move=Path.replace):
        if place == Path("out/b.jsonl").resolve():
            raise PermissionError(13, "Access is denied")
        return move(finished, place)

    posts(blanks=0)
    predict("--input", "posts", "--output", "out")
    monkeypatch.setattr(Path, "replace", replace)
    result = predict("--input", "posts", "--output", "out")
    [kept] = Path().glob(".out.*.partial")
    assert (result.status, kept.name in result.err) == (2, True)
    assert (kept / "day=2" / "c.parquet").is_file()
