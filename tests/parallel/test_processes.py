import multiprocessing
import os
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from hatezoo.data.tables import Row
from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.parallel import (
    WorkerDied,
    map_in_processes,
    peak_memory_mb,
    processes,
    run_in_new_process,
)
from hatezoo.scoring import batches as scoring
from hatezoo.scoring.batches import Batch


@pytest.fixture
def eager(monkeypatch):
    """Workers start after the first batch."""
    monkeypatch.setattr(scoring, "_SECONDS_BEFORE_WORKERS", 1e-9)


def batch(number):
    return Batch("-", ["text"], "text", [Row(number, f"post {number}", {})], None)


@pytest.mark.parametrize("killed", [False, True])
def test_workers_write_what_one_process_does(predict, posts, eager, watched, mishaps, killed):
    posts(*[mishaps.FATAL] * killed, blanks=6000)
    alone = predict("--input", "posts", "--workers", 1)
    assert list(watched.iterdir()) == []
    together = predict("--input", "posts", "--workers", 2)

    assert (together.status, together.out) == (0, alone.out)
    assert list(watched.glob("*.worker"))
    assert (watched / "killed").exists() == ("was lost" in together.err) == killed
    assert multiprocessing.active_children() == []


def test_a_late_fault_stops_the_workers_and_writes_nothing(predict, eager, watched):
    Path("in.txt").write_text((" " * 99 + "\n") * 3000 + "x" * 100_001)
    result = predict("--input", "in.txt", "--output", "out.csv", "--workers", 2)

    assert (result.status, "row 3001" in result.err) == (2, True)
    assert list(watched.glob("*.worker"))
    assert sorted(path.name for path in Path().iterdir()) == ["in.txt", "traces"]
    assert multiprocessing.active_children() == []


def test_a_pause_holds_back_no_row_and_reading_stays_near_writing(scorer, eager):
    resumed, closed, read = threading.Event(), threading.Event(), []

    def endless():
        try:
            while True:
                if len(read) == 3:
                    assert resumed.wait(300)
                read.append(batch(len(read)))
                yield read[-1]
        finally:
            closed.set()

    with closing(scoring.score_locally(scorer, endless(), workers=2)) as scored:
        for number in range(30):
            if number == 3:
                resumed.set()
            assert next(scored)[0] is read[number]
            assert len(read) <= number + 6
    assert closed.wait(300)


def test_a_short_input_starts_no_process(predict, monkeypatch):
    monkeypatch.setattr(scoring, "map_in_processes", lambda *_: pytest.fail("started"))
    Path("in.txt").write_text("hello\n" * 20)
    assert predict("--input", "in.txt", "--workers", 8).out.count("\n") == 21


def test_each_worker_must_have_enough_ahead_of_it():
    shares = [None, 0.01, 0.25, 0.9, 1.0]
    assert [scoring._useful_workers(8, 2.0, share) for share in shares] == [8, 8, 3, 0, 0]


def test_where_no_process_can_start_this_one_does_the_work(monkeypatch):
    def refuse(*_):
        raise NotImplementedError

    monkeypatch.setattr(processes, "ProcessPoolExecutor", refuse)
    with pytest.warns(HatezooWarning, match="one process") as warned:
        results = list(map_in_processes(len, (n for n in (1, 22, 333)), str, workers=2))
    assert (results, len(warned)) == ([(1, 1), (22, 2), (333, 3)], 1)


def test_a_task_runs_in_its_own_process_and_reports_progress_and_warnings(task, capfd):
    shares = []
    assert run_in_new_process(task("warns"), shares.append) not in (0.5, os.getpid())
    assert shares == [0.5]
    assert "warning: Few posts." in capfd.readouterr().err.splitlines()
    assert multiprocessing.active_children() == []


@pytest.mark.parametrize(
    ("how", "error", "message"),
    [
        ("mistaken", HatezooError, "^Mend it.$"),
        ("has a bug", RuntimeError, "KeyError: 'lost'"),
        ("dies", WorkerDied, "status -9"),
    ],
)
def test_a_tasks_failure_reaches_the_caller(task, how, error, message):
    with pytest.raises(error, match=message):
        run_in_new_process(task(how), lambda share: None)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not report peak memory")
def test_a_new_process_does_not_inherit_its_parents_peak_memory():
    held = b"x" * 300_000_000
    code = "from hatezoo.parallel import peak_memory_mb; print(peak_memory_mb())"
    child = int(subprocess.check_output([sys.executable, "-c", code]))
    assert 0 < child < len(held) / 1e6 <= peak_memory_mb()
