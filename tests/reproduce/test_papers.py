"""What `reproduce` may replace in its folder."""

import re
import shutil
from pathlib import Path
from random import Random
from unittest.mock import MagicMock

import pytest

from hatezoo.errors import HatezooError
from hatezoo.experiments.jobs import Store
from hatezoo.reproduce import papers, reporting
from hatezoo.reproduce.papers import PAPERS, Request

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def no_data(monkeypatch):
    monkeypatch.delenv("HATEZOO_DATA", raising=False)


@pytest.mark.parametrize(
    ("paper", "name", "content"),
    [
        ("kapil", "kapil.md", "My notes on the paper.\n"),
        ("kapil", "kapil.md", "# Kapil, Ekbal and Das (2019)\n\n## Summary\n\nMy notes.\n"),
        ("bicapshate", "bicapshate.md", (ROOT / "docs" / "bicapshate.md").read_text("utf-8")),
        ("bicapshate", "bicapshate.csv", "text,label\nhello,neither\n"),
        ("bicapshate", "bicapshate.csv", '"text","label"\n'),
        ("leaderboard", "leaderboard.csv", '"name","points"\n"Ann",3\n'),
        ("deephate", "deephate", "A file where the folder would go.\n"),
        ("deephate", "deephate/local/.gitignore", "secrets.txt\n"),
    ],
    ids=lambda value: value[:24],
)
def test_a_users_file_is_refused_before_any_training(paper, name, content, tmp_path):
    own = tmp_path / name
    own.parent.mkdir(parents=True, exist_ok=True)
    own.write_text(content, encoding="utf-8")
    with pytest.raises(HatezooError, match=paper):
        papers.reproduce(paper, Request(vectors="random", quick=True), tmp_path, execute=None)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [own]
    assert own.read_text(encoding="utf-8") == content


@pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")
@pytest.mark.parametrize("paper", PAPERS)
def test_a_report_is_replaced_even_if_its_rows_were_deleted(paper, tmp_path):
    shutil.copy(ROOT / "results" / f"{paper}.md", tmp_path)
    request = Request(vectors="random", datasets=("davidson",))
    for _ in range(2):  # The second run meets a report that has no result.
        papers.reproduce(paper, request, tmp_path, execute=None)
    report = Store(tmp_path, paper).report.read_text(encoding="utf-8")
    assert "not run" in report and "|" not in report


@pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")
def test_an_edited_report_is_refused(tmp_path):
    request, report = Request(vectors="random", datasets=("davidson",)), tmp_path / "kapil.md"
    papers.reproduce("kapil", request, tmp_path, execute=None)
    report.write_text(report.read_text("utf-8") + "My notes.\n", "utf-8")
    with pytest.raises(HatezooError, match=r"kapil\.md has been edited"):
        papers.reproduce("kapil", request, tmp_path, execute=None)
    assert report.read_text("utf-8").endswith("My notes.\n")


@pytest.mark.parametrize("paper", PAPERS)
def test_any_part_of_a_run_can_be_reported(paper, tmp_path, monkeypatch):
    """A run may be narrowed or interrupted anywhere. No plot is drawn, to save time."""
    report, store = papers._module(paper, "report"), Store(tmp_path, paper)
    for name in ("panel_grid", "confusion_figure", "add_legend", "_sweeps", "_plot"):
        monkeypatch.setattr(report, name, MagicMock(side_effect=_figure), raising=False)
    monkeypatch.setattr(reporting, "embed_figure", lambda *_: "A plot.")
    monkeypatch.setattr(report, "draw_confusion", MagicMock(), raising=False)
    recorded, random = Store(ROOT / "results", paper).rows(), Random(0)
    for size in (1, 2, 8):
        rows = random.sample(recorded, size)
        monkeypatch.setattr(store, "rows", rows.copy)
        text = report.report(store) + report.summary(rows)
        assert not re.search(r"\bnan\b|None|[{}]", text)
        assert all(row["setup"] in text for row in rows if row["status"] == "done")


def _figure(panels=(), *_, **__):
    return MagicMock(axes=[MagicMock() for _ in panels] if isinstance(panels, list) else [])
