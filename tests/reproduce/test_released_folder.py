"""`fixtures/results-version-1` is what release 0.1.0 wrote for these requests, less its reports."""

import shutil
from pathlib import Path

import pytest

from hatezoo.experiments.jobs import Outcome, Store
from hatezoo.reports.tables import percent, score
from hatezoo.reproduce.papers import Request, reproduce

pytestmark = pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")

FOLDER = Path(__file__).parents[1] / "fixtures" / "results-version-1"
TINY = {"epochs": 1, "lstm_units": 4}
OPTIONS = {"vectors": "random", "datasets": ("sample",), "quick": True}
RUNS = {
    "bicapshate": (("bicaps", "tfidf"), "heldout_f1", score),
    "deephate": (("tfidf", "semantic", "cnn-gru"), "cv_macro_f1", percent),
    "kapil": (("10", "12"), "cv_macro_f1", percent),
}


def request(paper):
    return Request(models=RUNS[paper][0], settings=TINY, **OPTIONS)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("HATEZOO_DATA", raising=False)
    return shutil.copytree(FOLDER, tmp_path / "results")


@pytest.mark.parametrize("paper", RUNS)
def test_it_resumes_without_training_and_reports_its_scores(paper, folder):
    store, (_, column, show) = Store(folder, paper), RUNS[paper]
    before = store.csv.read_bytes()
    reproduce(paper, request(paper), folder, execute=None)
    assert store.csv.read_bytes() == before
    figures = [show(row[column]) for row in store.rows() if column in row]
    assert len(figures) >= len(RUNS[paper][0])
    assert all(figure in store.report.read_text(encoding="utf-8") for figure in figures)


def test_the_leaderboard_keeps_its_rows_apart_from_those_with_todays_defaults(folder, sections):
    store = Store(folder, "leaderboard")
    [old] = store.rows()
    scores = {name: value for name, value in old.items() if name != "setup"} | {"macro_f1": 0.125}
    reproduce(
        "leaderboard", Request(models=("tfidf",), **OPTIONS), folder, lambda *_: Outcome(scores)
    )
    kept, new = store.rows()
    assert kept == old and store.details(new)["settings"]["config"]["min_posts"] == 2
    found = sections(store.report)
    assert f" {score(old['macro_f1'])} |" in found[f"Demonstration: {old['setup']}"]
    assert " 0.125 |" in found[f"Demonstration: {old['setup']}, min_posts=2"]
