"""`fixtures/results-version-1` is what release 0.1.0 wrote for these requests, less its reports."""

import shutil
from pathlib import Path

import pytest

from hatezoo.experiments.jobs import Store
from hatezoo.reports.tables import percent, score
from hatezoo.reproduce.papers import reproduce
from hatezoo.reproduce.requests import Request

pytestmark = pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")

FOLDER = Path(__file__).parents[1] / "fixtures" / "results-version-1"
TINY = {"epochs": 1, "lstm_units": 4}
RUNS = {
    "bicapshate": (("bicaps", "tfidf"), "heldout_f1", score),
    "deephate": (("floor", "semantic", "cnn-gru"), "cv_macro_f1", percent),
    "kapil": (("10", "12"), "cv_macro_f1", percent),
    "leaderboard": (("tfidf",), "macro_f1", score),
}


def request(paper):
    settings = {} if paper == "leaderboard" else TINY
    options = {"vectors": "random", "datasets": ("sample",), "quick": True}
    return Request(models=RUNS[paper][0], settings=settings, **options)


@pytest.mark.parametrize("paper", RUNS)
def test_it_resumes_without_training_and_reports_its_scores(paper, tmp_path, monkeypatch):
    monkeypatch.delenv("HATEZOO_DATA", raising=False)
    folder = shutil.copytree(FOLDER, tmp_path / "results")
    store, (_, column, show) = Store(folder, paper), RUNS[paper]
    before = store.csv.read_bytes()
    reproduce(paper, request(paper), folder, execute=None)
    assert store.csv.read_bytes() == before
    figures = [show(row[column]) for row in store.rows() if column in row]
    assert len(figures) >= len(RUNS[paper][0])
    assert all(figure in store.report.read_text(encoding="utf-8") for figure in figures)
