import json
import os
import socket
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from hatezoo.cli import main
from hatezoo.errors import HatezooError
from hatezoo.parallel import WorkerDied, connect
from hatezoo.parallel.cluster import _ResultsOnly


def test_a_killed_worker_loses_and_repeats_no_row(predict, posts, watched, mishaps, address):
    rows = posts(mishaps.FATAL, *[""] * 3000)
    alone = predict("--input", "posts", "--format", "jsonl", "--workers", 1)
    result = predict("--input", "posts", "--format", "jsonl", "--ray", address)

    assert (result.status, result.out) == (0, alone.out)
    written = [json.loads(line) for line in result.out.splitlines()]
    assert [(r["id"], r.get("text")) for r in written] == [(r["id"], r.get("text")) for r in rows]
    survivors = {path.stem for path in watched.glob("*.worker")}
    survivors.remove((watched / "killed").read_text())
    assert survivors


def test_a_late_fault_names_its_row_and_writes_nothing(predict, posts, address):
    posts()
    Path("posts/z.jsonl").write_text('{"text": ""}\n' * 600 + '{"text": ["two", "posts"]}\n')
    result = predict("--input", "posts", "--output", "out", "--ray", address, "--workers", 1)

    assert result.status == 2
    assert result.err.splitlines()[-1].startswith("error: posts/z.jsonl, row 601:")
    assert [path.name for path in Path().iterdir()] == ["posts"]


def test_tasks_come_as_they_finish_each_from_a_new_process(task, tmp_path, address):
    names, started, results = ["waits for result", "dies once"], [], {}
    with connect(address) as cluster:
        for index, pid in cluster.map_unordered(list(map(task, names)), names, started.append):
            results[index] = pid
            (tmp_path / "result").touch()

    assert (started, list(results)) == ([0, 1], [1, 0])
    assert len({int((tmp_path / "killed").read_text()), os.getpid(), *results.values()}) == 4


def test_a_failure_keeps_the_tasks_that_were_under_way(task, address):
    names, finished = ["waits for mistake", "mistaken"], []
    with connect(address) as cluster, pytest.raises(HatezooError, match=r"^Mend it\.$"):
        for index, _ in cluster.map_unordered(list(map(task, names)), names, lambda index: None):
            finished.append(index)
    assert finished == [0]


def test_limits_are_kept_and_refusals_explained(task, mishaps, address, monkeypatch):
    def naps():
        yield from [0.2] * 4

    with connect(address) as cluster:
        spans = [span for _, span in cluster.map(mishaps.timed_nap, naps(), float, workers=1)]
        assert len(spans) == 4
        assert all(first[1] <= second[0] for first, second in pairwise(spans))

        monkeypatch.setattr("hatezoo.parallel.cluster._RETRIES", 0)
        with pytest.raises(WorkerDied, match=r"^gru: Workers kept dying"):
            list(cluster.map_unordered([task("dies")], ["gru"], lambda index: None))

        monkeypatch.setattr("hatezoo.parallel.cluster.__version__", "0.0.0")
        with pytest.raises(HatezooError, match=r"not 0\.0\.0\. Install the same hatezoo"):
            list(cluster.map(mishaps.timed_nap, naps(), float))


def test_notices_from_other_threads_stay_out_of_the_results(capsys):
    from concurrent.futures import ThreadPoolExecutor

    stream = _ResultsOnly(sys.stdout)
    print("row", file=stream)
    with ThreadPoolExecutor() as threads:
        threads.submit(print, "notice", file=stream)
    assert capsys.readouterr() == ("row\n", "notice\n")


@pytest.fixture
def nobody(private_ray):
    """A port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("--input in.csv --output out.csv --ray NOBODY", "Cannot reach a Ray cluster at 127.0.0.1"),
        ("--input in.csv --ray local", "takes HOST:PORT"),
        ("--input in.csv --ray ray://NOBODY", "takes HOST:PORT"),
        ("--input in.csv --ray 127.0.0.1:port", "takes HOST:PORT"),
        ("--input in.csv --output ./in.csv --ray NOBODY", "destroy an input"),
        ("--input - --ray NOBODY", "a file or a folder"),
        ("hello --ray NOBODY", "a file or a folder"),
    ],
)
def test_a_mistake_is_one_line(predict, nobody, arguments, advice):
    Path("in.csv").write_text("text\nhello\n")
    result = predict(*arguments.replace("NOBODY", nobody).split())

    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert advice in result.err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"in.csv": "text\nhello\n"}


def test_the_missing_extra_is_named(nobody, monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(SystemExit, match=r"^2$"):
        main(["reproduce", "kapil", "--ray", nobody, "--out", str(tmp_path)])
    assert 'pip install ".[ray]"' in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
