import csv
import io
import json
import shutil
from datetime import date
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from backports import zstd
from pyarrow import parquet

from hatezoo.data.tables import open_table
from hatezoo.data.tables.columns import flatten
from hatezoo.storage.saved import load_scorer

CASES = Path(__file__).parents[1] / "fixtures" / "cases" / "reading"


def test_typed_posts_get_the_models_scores(hatezoo, model_path, scorer):
    posts = ["what a lovely day", "", "you are a fool"]
    result = hatezoo("predict", *posts, "--model", model_path, "--format", "jsonl")
    rows = [json.loads(line) for line in result.out.splitlines()]
    expected = scorer.probabilities(posts)

    assert (result.status, result.err) == (0, "")
    assert [row["text"] for row in rows] == posts
    for row, scores, index in zip(rows, expected, scorer.decide(expected), strict=True):
        assert list(row["scores"].values()) == pytest.approx(scores, abs=1e-6)
        assert row["prediction"] == scorer.classes[index]


def test_a_file_keeps_its_rows_and_columns_across_batches(hatezoo, model_path):
    rows = [
        [f"{number:05}", ["NA", "@user http://x.co", "déjà vu"][number % 3]]
        for number in range(600)
    ]
    lines = "".join(f"{key};{text}\n" for key, text in [["id", "body"], *rows])
    Path("in.csv").write_text(lines.replace("@", " @"), encoding="cp850")

    result = hatezoo(
        *("predict", "--model", model_path, "--input", "in.csv", "--output", "out.csv"),
        *("--text-column", "body", "--encoding", "cp850"),
    )
    header, *written = csv.reader(io.StringIO(Path("out.csv").read_text(encoding="utf-8")))

    assert (result.out, result.err) == ("", "Wrote 600 rows to out.csv.\n")
    assert header[:3] == ["id", "body", "prediction"]
    assert [[row[0], row[1].strip()] for row in written] == rows


def test_a_late_fault_names_its_row_and_writes_nothing(hatezoo, model_path, tmp_path):
    Path("in.txt").write_text("hi\n" * 600 + "x" * 100_001)
    result = hatezoo("predict", "--model", model_path, "--input", "in.txt", "--output", "out.csv")

    assert result.status == 2
    assert "601" in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["in.txt"]


def test_a_file_name_given_as_a_post_is_refused(hatezoo, model_path):
    Path("in.csv").touch()
    result = hatezoo("predict", "in.csv", "--model", model_path)

    assert (result.status, result.out) == (2, "")
    assert "--input in.csv" in result.err


def test_scores_never_replace_the_model(hatezoo, model_path):
    shutil.copy(model_path, "m")
    result = hatezoo("predict", "hi", "--model", "m", "--output", "./m", "--format", "csv")

    assert result.status == 2
    assert Path("m").read_bytes() == model_path.read_bytes()


def test_a_name_may_start_with_a_tilde(hatezoo, model_path):
    Path("~old posts.csv").write_text("text\nhello\n")
    result = hatezoo("predict", "--input", "~old posts.csv", "--model", model_path)
    assert (result.status, len(result.out.splitlines())) == (0, 2)
    assert hatezoo("predict", "hello", "--output", "~new.csv", "--model", model_path).status == 0
    assert "hello" in Path("~new.csv").read_text()


POSTS = ["what a lovely day", "The Vorlaks are locusts", "", "you are a fool", "thank you"]


def test_attributes_are_added_only_when_asked_for(hatezoo, attributes_model, model_path):
    expected = load_scorer(attributes_model).score(POSTS).attributes["threat"]
    command = ("predict", *POSTS, "--model", attributes_model)
    lines = hatezoo(*command, "--attributes", "--format=jsonl").out.splitlines()
    table = list(csv.DictReader(io.StringIO(hatezoo(*command, "--attributes").out)))

    close = pytest.approx(expected, abs=1e-6)
    assert [json.loads(line)["attributes"]["threat"] for line in lines] == close
    assert [float(row["attribute_threat"]) for row in table] == close
    assert f"threat={expected[1]:.3f}" in hatezoo(*command, "--attributes", "--format=table").out
    assert "threat" not in hatezoo(*command).out + hatezoo(*command, "--format=jsonl").out
    assert (
        "has no attributes" in hatezoo("predict", "hi", "--model", model_path, "--attributes").err
    )


def test_the_threshold_cuts_the_chance_of_not_being_benign(hatezoo, attributes_model):
    command = ("predict", "you are a fool", "--model", attributes_model, "--format=jsonl")
    harm = 1 - json.loads(hatezoo(*command).out)["scores"]["neither"]
    below, above = (hatezoo(*command, "--threshold", harm + gap).out for gap in (-1e-5, 1e-5))
    assert json.loads(below)["prediction"] != "neither" == json.loads(above)["prediction"]


@pytest.mark.parametrize("suffix", [".csv", ".json", ".xlsx", ".parquet"])
def test_top_gives_the_worst_posts_first(hatezoo, attributes_model, monkeypatch, suffix):
    monkeypatch.setattr("hatezoo.scoring.batches.BATCH_SIZE", 2)
    parquet.write_table(pa.table({"text": POSTS, "n": pa.array(range(5), "int8")}), "in.parquet")
    scores = load_scorer(attributes_model).score(POSTS)
    worst = scores.probabilities[:, 1].argsort()[:3]
    hatezoo(
        *("predict", "--input", "in.parquet", "--output", f"out{suffix}"),
        *("--model", attributes_model, "--top", 3, "--attributes"),
    )
    with open_table(f"out{suffix}") as table:
        rows = [flatten(row.fields) for row in table]

    assert [(row["text"], int(row["n"])) for row in rows] == [(POSTS[n], n) for n in worst]
    threats = [float(row.get("attribute_threat", row.get("attributes.threat"))) for row in rows]
    assert threats == pytest.approx(scores.attributes["threat"][worst], abs=1e-5)
    assert suffix != ".parquet" or table.schema.field("n").type == pa.int8()


def test_top_of_nothing_is_a_header(hatezoo, model_path):
    Path("in.csv").write_text("id,text\n")
    result = hatezoo("predict", "--input", "in.csv", "--model", model_path, "--top", 5)
    assert [line[:18] for line in result.out.splitlines()] == ["id,text,prediction"]


def test_a_guessed_column_is_named(hatezoo, model_path):
    Path("in.csv").write_text("body,comments\nhello,12\n")
    command = ("predict", "--input", "in.csv", "--model", model_path)
    assert "from the column 'body'" in hatezoo(*command).err
    assert hatezoo(*command, "--text-column", "body").err == ""


@pytest.mark.parametrize(("foreign", "warnings"), [(10, 0), (150, 1)])
def test_many_foreign_posts_draw_one_warning(hatezoo, model_path, monkeypatch, foreign, warnings):
    monkeypatch.setattr("hatezoo.preprocessing.language.detect_language", lambda *_: "es")
    Path("in.txt").write_text("muchas gracias por el vídeo\n" * foreign + "you are kind\n" * 60)
    result = hatezoo("predict", "--input", "in.txt", "--model", model_path)
    assert (result.status, result.err.count("does not know (es)")) == (0, warnings)
    assert (f"{foreign} of the {foreign + 60} posts" in result.err) == bool(warnings)


def test_a_long_files_foreign_posts_are_estimated_from_all_of_it(hatezoo, model_path, monkeypatch):
    monkeypatch.setattr("hatezoo.preprocessing.language.detect_language", lambda *_: "es")
    monkeypatch.setattr("hatezoo.cli.predict._LANGUAGE_SAMPLE", 30)
    Path("in.txt").write_text("you are kind\n" * 60 + "muchas gracias por el vídeo\n" * 40)
    result = hatezoo("predict", "--input", "in.txt", "--model", model_path)
    assert "About 40 of the 100 posts" in result.err


def save_workbook(name, second_sheet=False, cell="1"):
    book = openpyxl.Workbook()
    book.active.append(["text", "n"])
    book.active.append(["hello", cell])
    if second_sheet:
        book.create_sheet("notes").append(["keep me"])
    book.save(name)


@pytest.mark.parametrize(
    ("name", "content", "options", "lost"),
    [
        ("a.xlsx", {"second_sheet": True}, [], "its other sheets"),
        ("a.xlsx", {"cell": "=1+1"}, [], "formulas"),
        ("a.json", '{"page": 1, "data": [{"text": "hello"}]}', [], "the JSON around its rows"),
        ("a.csv", "Exported today\n\nid,text\n1,hello\n", [], "its title rows"),
        ("a.csv", "id,text\n1,hello\n", ["--format=table"], "its columns"),
        ("a.csv", "id,text\n1,hello\n", ["--top=1"], "its other rows"),
        ("a.jsonl", '{"text":"hi"}\n' * 9000 + '{"text":"","n":1}', ["--format=csv"], "'n'"),
        (
            "a.csv",
            (CASES / "in-place-mention.csv").read_text(),
            [],
            "'author' as it stands in row 2",
        ),
        ("a.csv", "text\nпривет\n".encode("cp1251"), [], "--encoding"),
        ("a.csv", "text\nпривет\n".encode("cp1251"), ["--encoding=cp1252"], "its encoding"),
        ("a.csv", ",text\n0,hello\n", [], "its blank or repeated headers"),
        ("a.jsonl", '{"text": "hello", "n": NaN}', [], "'n' as it stands"),
        ("a.xlsx", {"cell": 10**15}, [], "'n' as it stands"),
        ("a.csv", "text,prediction\nhello,old\n", [], None),
        ("a.jsonl", '{"text": "@bob hello", "n": [1.5]}', [], None),
        ("a.xlsx", {}, [], None),
        ("a.csv", "id,text\n1,hello\n", [], None),
        ("a.json", '[{"text": "hello"}]', [], None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_input_is_replaced_only_if_nothing_is_lost(
    hatezoo, model_path, name, content, options, lost
):
    if isinstance(content, dict):
        save_workbook(name, **content)
    else:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    before = Path(name).read_bytes()
    command = ("predict", "--input", name, "--output", f"./{name}", "--model", model_path)
    result = hatezoo(*command, *options)

    assert (result.status, Path(name).read_bytes() == before) == ((2, True) if lost else (0, False))
    assert (lost or "Wrote 1 row") in result.err


def test_a_folder_of_parquet_and_zstd_reads_back(hatezoo, model_path):
    Path("in").mkdir()
    Path("in/d.jsonl.zst").write_bytes(zstd.compress(b'{"text": "hello"}\n'))
    schema = pa.schema({"text": pa.string(), "note": pa.string(), "n": pa.uint8()})
    for name, notes in {"a": [], "b": [None], "c": ["seen"]}.items():
        rows = [{"text": "hi", "note": note, "n": 1} for note in notes]
        parquet.write_table(pa.Table.from_pylist(rows, schema), f"in/{name}.parquet")
    hatezoo("predict", "--input", "in", "--output", "out", "--model", model_path)

    table = parquet.read_table([f"out/{name}.parquet" for name in "abc"])
    assert (table.schema.types[:3], table["note"].to_pylist()) == (schema.types, [None, "seen"])
    with zstd.open("out/d.jsonl.zst") as file:
        assert json.loads(file.read())["text"] == "hello"


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "json", "xlsx", "parquet", "txt"])
def test_a_command_may_be_run_again(hatezoo, attributes_model, suffix):
    fields = {"body": ["hello"], "=day": [date(2024, 1, 2)], "prediction": ["old"], "note": [None]}
    parquet.write_table(pa.table(fields), "in.parquet")
    command = [
        "predict",
        "--input=in.parquet",
        f"--output=out.{suffix}",
        "--model",
        attributes_model,
    ]
    command += ["--format=table"] * (suffix == "txt")
    assert [hatezoo(*command, *more).status for more in (["--attributes"], [], [])] == [0, 0, 0]


SCORED = (
    "text,prediction,score_ok,score_rude,score_hate\na,{},.7,.2,.1\nb,{},.2,.7,.1\nc,{},.2,.1,.7\n"
)


@pytest.mark.parametrize(
    ("earlier", "status"),
    [
        ("text,note,prediction,score_a\nhi,,a,1.0\n", 0),
        ("", 0),
        ("text,label\nhi,ok\n", 2),
        ("text,prediction\nhi,ok\n", 2),
        ("text,note,prediction,score_a,verdict\nhi,,a,1.0,ok\n", 2),
        ("verdict,text,note,prediction,score_a\nok,hi,,a,1.0\n", 2),
        ("text,note,prediction,score_a\nhi,filled in since,a,1.0\n", 2),
        (SCORED.format("ok", "rude", "hate"), 0),
        (SCORED.format("rude", "rude", "hate"), 0),
        (SCORED.format("ok", "ok", "ok"), 0),
        (SCORED.format("rude", "ok", "hate"), 2),
        (SCORED.format("ok", "hate", "rude"), 2),
        (SCORED.format("ok", "spam", "hate"), 2),
        ("Checked in May\n\ntext,note,prediction,score_a\nhi,,a,1.0\n", 2),
    ],
)
def test_only_our_own_scores_are_replaced(hatezoo, model_path, earlier, status):
    Path("in.csv").write_text("text,note\nhello,\n")
    Path("out.csv").write_text(earlier)
    result = hatezoo("predict", "--input", "in.csv", "--output", "out.csv", "--model", model_path)
    assert (result.status, Path("out.csv").read_text() == earlier) == (status, bool(status))
    assert not status or result.err.startswith("error: out.csv exists, and is not")


def test_a_hidden_file_does_not_stop_a_folder_being_scored_again(hatezoo, model_path):
    Path("posts").mkdir()
    Path("posts/a.csv").write_text("text\nhello\n")
    command = ("predict", "--input", "posts", "--output", "out/", "--model", model_path)
    assert hatezoo(*command).status == 0
    Path("out/.DS_Store").write_text("icons")
    assert (hatezoo(*command).status, Path("out/.DS_Store").read_text()) == (0, "icons")


def test_typed_posts_replace_only_the_scores_of_bare_posts(hatezoo, model_path):
    command = ("predict", "hello", "--output", "out.csv", "--model", model_path)
    assert (hatezoo(*command).status, hatezoo(*command).status) == (0, 0)
    Path("out.csv").write_text("text,verdict,prediction,score_a\nhi,ok,a,1.0\n")
    assert hatezoo(*command).status == 2


def test_a_fault_in_the_input_is_not_blamed_on_the_output(hatezoo, model_path):
    Path("in.csv").write_text("said\nhello\n")
    Path("out.csv").write_text("said,prediction,score_a\nhi,a,1.0\n")
    result = hatezoo("predict", "--input", "in.csv", "--output", "out.csv", "--model", model_path)
    assert "has no column 'text'" in result.err


def test_rows_without_text_are_counted(hatezoo, model_path):
    Path("in.csv").write_text("id,text\n1,hi\n2,\n3,#NAME?\n")
    result = hatezoo("predict", "--input", "in.csv", "--model", model_path)
    assert "warning: in.csv, row 3 and 1 more: the text is missing" in result.err


@pytest.mark.parametrize("name", ["mixed-keys.jsonl", "truncated-text.jsonl"])
def test_a_refusal_is_one_line_and_no_rows(hatezoo, model_path, name):
    result = hatezoo("predict", "--input", CASES / name, "--model", model_path)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
