import json
import os
import socket
import sys
from functools import partial
from pathlib import Path

import pytest

from hatezoo.cli import main
from hatezoo.errors import HatezooError
from hatezoo.reproduce import cluster, runner
from hatezoo.reproduce.jobs import Job
from hatezoo.reproduce.store import Store
from hatezoo.reproduce.worker import in_this_process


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


def test_scores_are_never_joined_to_other_posts(scorer, tmp_path, monkeypatch):
    from hatezoo.serving import cluster as scoring
    from hatezoo.serving.folders import Input

    path = tmp_path / "in.txt"
    path.write_text("first\n")
    source = Input(files=(str(path),))
    [posts] = [block["posts"][0].as_py() for block in scoring._read(source)]
    path.write_text("second\n")
    stale = (scoring._checksum(posts), scorer.probabilities(["first"]).tobytes())
    monkeypatch.setattr(scoring, "_results", lambda *_: (result for result in [stale]))

    with pytest.raises(HatezooError, match="changed while it was being scored"):
        list(scoring.score_on(cluster.Cluster(), scorer, source, workers=1))


@pytest.fixture
def job(mishaps, tmp_path):
    def make(how):
        work = partial(mishaps.work, how, tmp_path)
        return Job(name=how, setup="full", columns={}, settings={}, work=work)

    return make


def test_rows_are_stored_once_and_in_the_plans_order(job, tmp_path, address):
    plan, store = [job("waits for a row"), job("dies once")], Store(tmp_path, "paper")
    with cluster.joined(address) as joined:
        rows = runner.run(plan, store, joined)
        assert runner.run(plan, store, joined) == rows
    alone = runner.run(plan, Store(tmp_path, "alone"), in_this_process)

    assert store.rows() == rows
    assert len(store.csv.read_text().splitlines()) == 3
    assert [(r["key"], r["mean"]) for r in rows] == [(r["key"], r["mean"]) for r in alone]
    killed = int((tmp_path / "killed").read_text())
    assert len({killed, os.getpid(), *(row["pid"] for row in rows)}) == 4
    assert store.arrays(rows[1])["labels"].tolist() == [0, 1, 2]


def test_a_failure_keeps_the_rows_that_were_under_way(job, tmp_path, address):
    store = Store(tmp_path, "paper")
    with cluster.joined(address) as joined, pytest.raises(HatezooError, match=r"^Mend it\.$"):
        runner.run([job("mistaken"), job("waits for the mistake")], store, joined)
    assert [row["name"] for row in store.rows()] == ["waits for the mistake"]


def test_a_worker_with_another_release_refuses():
    with pytest.raises(HatezooError) as refusal:
        cluster.check_version("0.0.0")
    assert "Install the same hatezoo" in cluster.explain_failure(refusal.value)


def test_notices_from_other_threads_stay_out_of_the_results(capsys):
    from concurrent.futures import ThreadPoolExecutor

    stream = cluster._ResultsOnly(sys.stdout)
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
