import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("trian", "'hatezoo --help'"),
        ("predict --nope", "'hatezoo predict --help'"),
        ("predict hi --format xml", "jsonl"),
        ("predict hi --model kapil-charcnn", "hatezoo train FILE --model kapil-charcnn"),
        ("predict hi --model missing\x1b[2J", "missing\\x1b[2J"),
        ("predict hi --input posts.csv", "one or the other"),
        ("predict --input a.csv --input=b.csv", "--input takes one value, but is given 2 times"),
        ("serve --port 1 --port 1", "--port takes one value"),
        ("train sample --out m --rows a --rows b", "--rows takes one value"),
        ("train sample --out m --no-header", "--no-header is for a file"),
        ("models bicap", "Did you mean 'bicaps'?"),
        ("models default", "name the model bicaps-tuned"),
        ("predict hi --model defualt", "Did you mean 'default'?"),
        ("train sample", "--out"),
        ("train sample --out .", "is a folder"),
        ("train hatecheck --out m", "reserved for the audit"),
        ("train sample --out m --from default --model gru", "Give one"),
        ("train sample --out m --from gru", "or --model gru"),
        ("train sample --out m --from default --set epochs=2", "cannot be set with --from"),
        ("predict hi --threshold 2", "--threshold"),
        ("train sampel --out m", "Did you mean 'sample'?"),
        ("train sample --out m --set patiense=2", "Did you mean 'patience'?"),
        ("train sample --out m --set epochs=many", "whole number"),
        ("train sample --out m --text-column body", "--text-column is for a file"),
        ("evaluate sample --model bicaps --folds 1", "--folds"),
        (
            "evaluate sample --model tfidf --folds 2 --label-column a --label-column b",
            "--folds is for one --label-column",
        ),
        ("evaluate sample --model gone.hatezoo --folds 2", "Cannot read gone.hatezoo"),
        ("evaluate sample --model bicaps --set epochs=1", "Add --folds"),
        ("evaluate sample --model bicaps --folds 2 --split test", "no official splits"),
        ("evaluate sample --model bicaps --folds 2 --plot c.txt", ".png"),
        ("export --out folder", "--format"),
    ],
)
def test_a_mistake_is_one_line_of_advice(hatezoo, tmp_path, command, advice):
    result = hatezoo(*command.split())
    [line] = result.err.splitlines()

    assert (result.status, result.out) == (2, "")
    assert line.startswith("error: ")
    assert advice in line
    assert not list(tmp_path.iterdir())


def test_no_arguments_show_the_help(hatezoo):
    result = hatezoo()
    assert (result.status, result.out) == (0, hatezoo("--help").out)
    assert "reproduce" in result.out


def test_quick_commands_need_no_slow_library_and_no_locale(model_path):
    program = """
import sys
from hatezoo.cli import main
scoring = ["explain", *sys.argv[2:]], ["predict", *sys.argv[1:]]
for command in (["--help"], ["--version"], ["models"], ["models", "bicaps"], *scoring):
    try:
        main(command)
    except SystemExit as stop:
        assert stop.code == 0
print({"tensorflow", "keras", "sklearn", "pandas", "scipy", "matplotlib"} & set(sys.modules))
"""
    command = [sys.executable, "-c", program, "café 👍", "--model", model_path]
    env = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    piped = b"The Vorlaks are locusts"
    result = subprocess.run(command, input=piped, env=env, capture_output=True, check=True)
    *lines, scored, imported = result.stdout.decode().splitlines()

    assert any(line.startswith("row 1: hate") for line in lines)
    assert (scored.split(",")[0], imported, result.stderr) == ("café 👍", "set()", b"")


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGHUP, 129), (signal.SIGINT, 130), (signal.SIGTERM, 143)]
)
def test_an_interrupted_run_harms_no_file(spawn, model_path, tmp_path, stop, status):
    output = tmp_path / "scored.csv"
    output.write_text(earlier := "text,prediction,score_a\nhi,a,1.0\n")
    process = spawn("predict", "--model", model_path, "--output", output)
    process.stdin.write(b"a first post\n")
    process.stdin.flush()
    while not any(b"a first post" in path.read_bytes() for path in tmp_path.iterdir()):
        assert process.poll() is None
        time.sleep(0.02)

    process.send_signal(stop)

    assert (process.wait(60), process.stderr.read()) == (status, b"")
    assert [path.read_text() for path in tmp_path.iterdir()] == [earlier]


def test_rows_flow_through_a_pipe_which_may_close(spawn, model_path):
    process = spawn("predict", "--model", model_path, "--input", "-", "--format", "jsonl")
    process.stdin.write("café one\n".encode())
    process.stdin.flush()
    assert "café one" in process.stdout.readline().decode()

    process.stdout.close()
    process.stdin.write(b"two\n")
    process.stdin.flush()

    assert (process.wait(60), process.stderr.read()) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line(spawn):
    with Path("/dev/full").open("wb") as full:
        process = spawn("models", stdout=full)
    [line] = process.communicate()[1].splitlines()

    assert process.returncode == 1
    assert line.startswith(b"error: The disk is full.")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    ("ending", "status", "results", "errors"),
    [("hi >&-", 1, 0, 1), ("hi 2>&- <&-", 0, 1, 0), ("--input - <&-", 2, 0, 1)],
)
def test_a_closed_stream_is_no_crash(ending, status, results, errors):
    command = ["sh", "-c", f'"$0" -m hatezoo predict --format jsonl {ending}', sys.executable]
    done = subprocess.run(command, capture_output=True, text=True, check=False)

    lines = len(done.stdout.splitlines()), len(done.stderr.splitlines())
    assert (done.returncode, *lines) == (status, results, errors)
