import json
import sys
from pathlib import Path

import pytest

POST = "The Vorlaks are locusts"


def test_text_names_the_class_and_the_top_word(hatezoo, model_path, scorer):
    result = hatezoo("explain", POST, "", "--model", model_path, "--method", "occlusion")
    whole, without = scorer.probabilities([POST, "The are locusts"])[:, 0]
    lines = result.out.splitlines()

    assert (result.status, result.err) == (0, "")
    assert lines[:2] == [f"hate {whole:.3f} (predicted), by occlusion", f"  {POST}"]
    assert lines[2].split() == [f"{whole - without:+.3f}", "+" * 12, "Vorlaks"]
    assert result.out.split("\n\n")[1].splitlines()[1:] == ["  (The post is empty.)"]


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_only_a_terminal_gets_colour(hatezoo, model_path, monkeypatch, no_color, coloured):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    hatezoo("explain", POST, "--model", model_path, "--output", "out.txt")

    assert ("\x1b[" in hatezoo("explain", POST, "--model", model_path).out) == coloured
    assert "\x1b" not in Path("out.txt").read_text()


def test_json_lines_keep_each_rows_fields(hatezoo, model_path, scorer):
    rows = [{"id": "007", "text": f"😀 {POST}\u2028", "explanation": "mine"}, {"text": "@user"}]
    Path("in.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    result = hatezoo(
        *("explain", "--model", model_path, "--input", "in.jsonl", "--output", "out.jsonl"),
        *("--label", "Not Hate", "--method", "occlusion"),
    )
    first, second = map(json.loads, Path("out.jsonl").read_text(encoding="utf-8").splitlines())
    whole, without = scorer.probabilities([POST, "The are locusts"])[:, 1]

    assert (result.out, result.err.splitlines()[-1]) == ("", "Wrote 2 explanations to out.jsonl.")
    assert list(first) == ["id", "text", "input_explanation", "prediction", "explanation"]
    assert (first["text"], first["prediction"]) == (rows[0]["text"], "hate")
    assert first["explanation"]["label"] == "not hate"
    assert first["explanation"]["probability"] == pytest.approx(whole, abs=1e-6)
    weight = pytest.approx(whole - without, abs=1e-5)
    word = {"text": "Vorlaks", "start": 6, "end": 13, "weight": weight}
    assert first["explanation"]["words"][2] == word
    assert second["explanation"]["words"] == [{"text": "@user", "start": 0, "end": 5, "weight": 0}]


def test_a_page_holds_every_row(hatezoo, model_path):
    Path("in.csv").write_text(f"id,text\n1,{POST}\n2,<b>café</b>\n", encoding="utf-8")
    hatezoo("explain", "--model", model_path, "--input", "in.csv", "--output", "out.html")
    page = Path("out.html").read_text(encoding="utf-8")

    assert page.startswith("<!DOCTYPE html>")
    assert page.endswith("</html>\n")
    assert page.index("row 2: hate") < page.index("row 3: hate") < page.index("&lt;b&gt;café")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("hi --label hat", "Did you mean 'hate'?"),
        ("hi --method lime", "gradient"),
        ("hi --output out.pdf", ".html"),
        ("hi --input in.txt", "one or the other"),
        ("--input in.txt --output in.txt", "would destroy the input"),
        ("hi --output in.txt", "is not a file of explanations"),
        ("--input in.txt --output out.html", "100,000"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(hatezoo, model_path, tmp_path, arguments, advice):
    posts = "hi\n" + "x" * 100_001
    Path("in.txt").write_text(posts)
    result = hatezoo("explain", "--model", model_path, *arguments.split())
    [line] = result.err.splitlines()

    assert result.status == 2
    assert advice in line
    assert [path.read_text() for path in tmp_path.iterdir()] == [posts]


@pytest.mark.parametrize("name", ["out.txt", "out.html", "out.jsonl"])
def test_only_our_own_explanations_are_replaced(hatezoo, model_path, name):
    command = ("explain", POST, "--model", model_path, "--output", name)
    assert (hatezoo(*command).status, hatezoo(*command).status) == (0, 0)
    assert hatezoo("predict", *command[1:], "--format=jsonl").status == 2
    Path(name).write_text(mine := '{"text": "mine", "prediction": "ok"}')
    assert (hatezoo(*command).status, Path(name).read_text()) == (2, mine)
