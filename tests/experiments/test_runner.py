import csv
import multiprocessing
import os
from functools import partial

import numpy as np
import pytest

from hatezoo.errors import HatezooError
from hatezoo.experiments import runner
from hatezoo.experiments.jobs import Job, Outcome, Store
from hatezoo.experiments.runner import in_new_process, in_this_process, run
from hatezoo.parallel import Cluster
from hatezoo.reports.tables import csv_table, markdown_table


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path, "paper")


@pytest.fixture
def calls():
    return []


@pytest.fixture
def job(calls):
    def make(name, size=1, setup="full", fails=None):
        def work(advance):
            if fails:
                raise fails
            calls.append(name)
            advance(0.5)
            scores = {"f1": np.float64(size / 8), "code": "12e45", "auc": np.nan, "flag": True}
            return Outcome(scores, {"curve": np.array([0.25, 0.5])}, {"labels": np.arange(3)})

        return Job(name=name, setup=setup, columns={"seed": 7}, settings={"size": size}, work=work)

    return make


def go(store, *plan):
    return run(plan, store, in_this_process)


def test_a_row_comes_back_as_it_was_measured(store, job):
    [row] = go(store, job("a"))
    assert (row["f1"], row["code"], row["seed"], row["flag"]) == (0.125, "12e45", 7, 1)
    assert "auc" not in row
    assert {"seconds", "peak_memory_mb", "hardware", "versions", "date"} <= row.keys()
    assert store.details(row) == {"settings": {"size": 1}, "curve": [0.25, 0.5]}
    assert store.arrays(row)["labels"].tolist() == [0, 1, 2]
    assert (store.folder / "local" / ".gitignore").read_text() == "*\n"
    with store.csv.open() as file:
        assert [line["f1"] for line in csv.DictReader(file)] == ["0.125"]


def test_an_interrupted_run_resumes_at_the_first_unfinished_row(store, job, calls, capsys):
    with pytest.raises(KeyboardInterrupt):
        go(store, job("a"), job("b", fails=KeyboardInterrupt), job("c"))
    assert "run the command again to resume" in capsys.readouterr().err
    rows = go(store, job("a"), job("b"), job("c"))
    assert calls == [row["name"] for row in rows] == ["a", "b", "c"]


def test_a_changed_setting_is_run_and_changing_back_is_free(store, job, calls):
    scores = [go(store, job("a", size))[0]["f1"] for size in (1, 2, 1)]
    assert scores == [0.125, 0.25, 0.125]
    assert calls == ["a", "a"]
    assert [row["f1"] for row in store.rows()] == [0.125]


def test_a_subset_or_another_setup_destroys_nothing(store, job):
    full = go(store, job("a"), job("b"))
    before = store.csv.read_bytes()
    go(store, job("a"))
    assert store.csv.read_bytes() == before
    go(store, job("a", 2, setup="quick"))
    assert store.rows()[:2] == full


def test_not_run_gives_way_to_a_result_and_never_replaces_one(store, job):
    missing = Job(name="a", setup="full", columns={}, reason="Supply it.")
    assert go(store, missing)[0]["reason"] == "Supply it."
    go(store, job("a"))
    assert go(store, missing)[0]["status"] == "done"
    assert "Supply it." not in store.csv.read_text()


def test_lost_details_are_made_again_but_local_arrays_are_not_needed(store, job, calls):
    [row] = go(store, job("a"))
    store.local(f"{row['key']}.npz").unlink()
    go(store, job("a"))
    assert (calls, store.arrays(row)) == (["a"], None)
    (store.folder / "details" / f"{row['key']}.json").write_text("{")
    go(store, job("a"))
    assert calls == ["a", "a"]
    assert len(store.csv.read_text().splitlines()) == 2


@pytest.mark.parametrize("content", ["my,own\nfile,1\n", '"my","own"\n1,2\n', '"name"\n1,2\n'])
def test_a_foreign_csv_is_left_alone(store, job, content):
    store.csv.write_text(content)
    with pytest.raises(HatezooError, match="not as hatezoo wrote it"):
        go(store, job("a"))
    assert store.csv.read_text() == content


def test_progress_is_plain_lines_without_a_terminal(store, job, capsys, monkeypatch):
    monkeypatch.setattr(runner, "_SECONDS_BETWEEN_LINES", 0)
    go(store, job("a"), job("b"))
    out, err = capsys.readouterr()
    lines = err.splitlines()
    assert (out, lines[:2]) == ("", ["[1/2] a: started", "[1/2] a: 50%"])
    assert lines[2].startswith("[1/2] a: done in") and lines[2].endswith("left in all")


def test_durations():
    assert [runner.duration(s) for s in (4.2, 600, 3599)] == ["4 s", "10 min", "1 h 0 min"]


def test_markdown_table():
    assert markdown_table(["name", "n"], [["a|b", 1200], ["c", 0.5], ["d", None]]).splitlines() == [
        "| name |     n |",
        "| ---- | ----: |",
        r"| a\|b | 1,200 |",
        "| c    | 0.500 |",
        "| d    |     - |",
    ]


CHILD = """
import os
from hatezoo.experiments.jobs import Outcome

def work(how, advance):
    advance(1)
    if how == "death":
        os._exit(9)
    return Outcome({"pid": os.getpid()})
"""


@pytest.fixture
def child_job(tmp_path, monkeypatch):
    (tmp_path / "child_work.py").write_text(CHILD)
    monkeypatch.syspath_prepend(tmp_path)
    from child_work import work

    return lambda how: Job(name="a", setup="", columns={}, settings={}, work=partial(work, how))


def test_a_job_runs_in_its_own_process_and_reports_back(child_job):
    shares = []
    outcome = in_new_process(child_job("fine"), shares.append)
    assert shares == [1.0]
    assert outcome.scores["pid"] != os.getpid()
    assert multiprocessing.active_children() == []


def test_a_dead_child_is_reported_with_how_to_resume(child_job, store):
    with pytest.raises(HatezooError, match=r"status 9.*again to resume"):
        run([child_job("death")], store)


def test_a_cluster_stores_each_row_at_once_and_finally_in_the_plans_order(store, job):
    class Backwards(Cluster):
        def map_unordered(self, tasks, names, on_start):
            for at in reversed(range(len(tasks))):
                assert len(store.rows()) == len(tasks) - 1 - at
                yield at, tasks[at](lambda share: None)

    run([job("a"), job("b"), job("c")], store, Backwards())
    assert [line[:3] for line in store.csv.read_text().splitlines()[1:]] == ['"a"', '"b"', '"c"']


def test_csv_keeps_numbers_and_makes_no_formula():
    assert csv_table(["a", "b"], [["=1+1", -0.1234567], ["x,y", None]]) == (
        'a,b\n\'=1+1,-0.123457\n"x,y",\n'
    )
