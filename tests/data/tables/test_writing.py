import csv
import io
import json
import os
import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from hatezoo.data.tables import Row, open_table, open_writer
from hatezoo.errors import HatezooError, HatezooWarning


def write(destination, records, classes=("ok", "rude"), **options):
    """Write each record as a batch of its own, with the last class predicted."""
    scores = np.float32([[0.1 / (len(classes) - 1)] * (len(classes) - 1) + [0.9]])
    with open_writer(
        destination, columns=list(records[0]), classes=classes, text_column="text", **options
    ) as writer:
        for number, fields in enumerate(records, start=1):
            writer.write([Row(number, fields["text"], fields)], np.array(classes[-1:]), scores)


@pytest.fixture
def terminal(capsys, monkeypatch):
    def shown(records, **options):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("COLUMNS", "80")
        write(None, records, **options)
        return capsys.readouterr().out

    return shown


def test_a_pipe_gets_csv_and_a_clashing_column_survives(capsys):
    write(None, [{"text": "a, b", "prediction": "old", "score_ok": None}])
    assert capsys.readouterr().out == (
        "text,input_prediction,input_score_ok,prediction,score_ok,score_rude\n"
        '"a, b",old,,rude,0.1,0.9\n'
    )


def test_json_lines_are_always_valid(capsys):
    fields = {"text": "=\ud83d", "scores": [float("nan")], "day": date(2024, 1, 2), "id": "007"}
    write("-", [fields], classes=(0, 1), format="jsonl")
    assert json.loads(capsys.readouterr().out) == {
        "text": "=\ud83d",
        "input_scores": [None],
        "day": "2024-01-02",
        "id": "007",
        "prediction": 1,
        "scores": {"0": 0.1, "1": 0.9},
    }


@pytest.mark.parametrize("gz", ["", ".gz", ".zst"])
@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".jsonl", ".json", ".xlsx", ".parquet"])
def test_every_format_reads_back(tmp_path, suffix, gz):
    records = [{"id": "007", "text": 'é "😂",\r\n\x1b;\tx'}, {"id": "NA", "text": "a\rb"}]
    write(path := tmp_path / f"out{suffix}{gz}", records)
    with open_table(path) as table:
        found = [(row.fields["id"], row.text, row.fields["prediction"]) for row in table]
    assert found == [(record["id"], record["text"], "rude") for record in records]
    assert path.read_bytes().startswith(b"\x1f\x8b") == (gz == ".gz")


def test_formulas_stay_text_and_numbers_stay_numbers(capsys, tmp_path):
    posts = ["=1+1", "+x", "-2+3", "@you", "\t=1", "\r=1", "-5", "+1.5e3"]
    records = [{"text": post, "=id": 2**60} for post in posts]
    write(None, records)
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out, newline=""))
    assert header[1] == "'=id"
    assert [row[0] for row in rows] == [f"'{post}" for post in posts[:6]] + posts[6:]

    write(tmp_path / "a.xlsx", records)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(sheet[at].value, sheet[at].data_type) for at in ("B1", "A2", "B2", "E2")] == [
        ("=id", "s"), ("=1+1", "s"), (str(2**60), "s"), (0.9, "n")
    ]  # fmt: skip


def test_parquet_column_types_are_unified_across_batches(tmp_path):
    records = [
        {"text": "a", "late": None, "number": 1, "mixed": 1, "tags": []},
        {"text": "b", "late": 5, "number": 1.5, "mixed": "x", "tags": ["t"]},
    ]
    write(tmp_path / "a.parquet", records)
    found = parquet.read_table(tmp_path / "a.parquet", columns=list(records[0])).to_pylist()
    assert found == [records[0] | {"mixed": "1"}, records[1]]


def test_parquet_unifies_objects_whose_keys_differ_between_batches(tmp_path):
    users = [{"name": "a", "age": None}, {"age": 3, "town": "b"}, None]
    write(tmp_path / "a.parquet", [{"text": "hi", "user": user} for user in users])
    assert parquet.read_table(tmp_path / "a.parquet")["user"].to_pylist() == [
        {"name": "a", "age": None, "town": None}, {"name": None, "age": 3, "town": "b"}, None
    ]  # fmt: skip


@pytest.mark.parametrize("rows", [[0, 1, 2], [2, 0], []])
def test_parquet_keeps_the_types_and_values_of_parquet(tmp_path, rows):
    columns = {
        "text": pa.array(["a", "b", "c"], pa.large_string()),
        "when": pa.array([1_700_000_000_123_456_789, None, 1], pa.timestamp("ns", "UTC")),
        "far": pa.array([2**55, 0, None], pa.timestamp("ms")),
        "time": pa.array([1, 2, 3], pa.time64("ns")),
        "id": pa.array([2**64 - 1, 0, 1], pa.uint64()),
        "small": pa.array([1, None, -3], pa.int8()),
        "tags": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int16())),
        "price": pa.array([Decimal("1.50"), None, None], pa.decimal128(10, 2)),
        "empty": pa.array([None] * 3, pa.string()),
        "kind": pa.array(["x", "y", "x"]).dictionary_encode(),
    }
    parquet.write_table(pa.table(columns), source := tmp_path / "in.parquet")
    with open_table(source) as table:
        options = {"columns": table.columns, "text_column": "text", "schema": table.schema}
        read = list(table)
        with open_writer(tmp_path / "out.parquet", classes=[0, 1], **options) as writer:
            writer.write([read[at] for at in rows], [1] * len(rows), [[0, 1]] * len(rows))

    written, original = parquet.read_table(tmp_path / "out.parquet"), parquet.read_table(source)
    assert written.schema.types == [*original.schema.types, pa.int64(), pa.float64(), pa.float64()]
    expected = original.take(pa.array(rows, pa.int64()))
    assert all(written[name].equals(expected[name]) for name in list(columns)[:-1])
    assert written["kind"].to_pylist() == expected["kind"].to_pylist()


@pytest.mark.parametrize("format", ["table", "csv", "jsonl"])
def test_control_characters_are_escaped_on_a_terminal(terminal, format):
    active = "\x1b[2J\x07\x9b\u202e\x7f"
    shown = terminal([{"text": active, active: 1}], classes=("ok", active), format=format)
    assert shown.replace("\n", "").isprintable()
    assert "[2J" in shown


def test_the_table_fits_80_columns(terminal):
    assert terminal([{"text": "two\nlines"}, {"text": "字" * 99}]).splitlines() == [
        "row      prediction  ok     rude   text",
        "1        rude        0.100  0.900  two lines",
        "2        rude        0.100  0.900  " + "字" * 22 + "…",
    ]
    assert terminal([{"text": "hi"}], classes=tuple("abcdefghi")).splitlines() == [
        "row      prediction  score  text",
        "1        i           0.900  hi",
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.json.gz", "a.xlsx", "a.parquet"])
def test_an_interrupted_run_leaves_the_old_file_alone(tmp_path, name):
    (path := tmp_path / name).write_text("old")
    with (
        pytest.raises(KeyboardInterrupt),
        open_writer(path, columns=["text"], classes="ab", text_column="text") as writer,
    ):
        writer.write([Row(1, "hi", {"text": "hi"})], ["a"], [[1, 0]])
        raise KeyboardInterrupt
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: "old"}


def test_unwritable_output_is_reported(tmp_path):
    with pytest.raises(HatezooError, match=r"one of \.csv, "):
        write(tmp_path / "a.doc", [{"text": "hi"}])
    with pytest.raises(HatezooError, match="Leave out --format"):
        write(tmp_path / "a.xlsx", [{"text": "hi"}], format="csv")
    with pytest.raises(HatezooError, match=r"Row 2 .* 32,767"):
        write(tmp_path / "a.xlsx", [{"text": "a" * 40_000}])
    with pytest.warns(HatezooWarning, match="Row 2 has a field, 'late'"):
        write(tmp_path / "a.csv", [{"text": "a"}, {"text": "b", "late": 1}])


def test_in_place_under_an_ascii_locale_with_light_imports(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("text\ncafé\n".encode())
    script = """
import sys
from hatezoo.data.tables import open_table, open_writer
for out in (None, sys.argv[1]):
    with open_table(sys.argv[1]) as table:
        with open_writer(out, columns=table.columns, classes="ab", text_column="text") as writer:
            writer.write(list(table), ["a"], [[1, 0]])
assert not {"pandas", "pyarrow", "openpyxl"} & set(sys.modules)
"""
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = subprocess.check_output([sys.executable, "-c", script, path], env=env)
    assert (
        shown == path.read_bytes() == "text,prediction,score_a,score_b\ncafé,a,1.0,0.0\n".encode()
    )


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx", "parquet"])
def test_a_post_that_a_spreadsheet_lost_gets_no_prediction(tmp_path, suffix):
    write(path := tmp_path / f"out.{suffix}", [{"text": "#NAME?"}, {"text": "hi"}])
    with open_table(path) as table:
        assert [row.fields["prediction"] or None for row in table] == [None, "rude"]
