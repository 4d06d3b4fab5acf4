import stat
from pathlib import Path

import pytest

from hatezoo.errors import HatezooError
from hatezoo.files import atomic_path, check_output, check_unedited, write_report, write_text


def is_report(path):
    return path.read_text(encoding="utf-8").startswith("Report")


@pytest.mark.parametrize("resaved", ["F1\n± 0.01\n", "F1\r\n± 0.01\r\n", "\ufeffF1\n± 0.01"])
def test_a_report_that_an_editor_only_saved_again_is_unedited(tmp_path, resaved):
    path = tmp_path / "report.md"
    write_report(path, "F1\n± 0.01\n")
    path.write_bytes(resaved.encode())
    assert check_unedited(path)
    assert not check_unedited(path.rename(tmp_path / "mine.md"))
    assert not check_unedited(path)


def test_an_output_replaces_only_nothing_or_our_own(tmp_path):
    path = tmp_path / "new" / "out.md"
    assert check_output(path, "a report", is_report) == path
    for content in (b"", b"Report 1"):
        path.write_bytes(content)
        assert check_output(path, "a report", is_report) == path
    for content in (b"My notes", b"\xff\xfe"):
        path.write_bytes(content)
        with pytest.raises(HatezooError, match=r"out\.md exists, and is not a report"):
            check_output(path, "a report", is_report)


def test_an_input_is_never_replaced_even_if_it_is_ours(tmp_path):
    (path := tmp_path / "out.md").write_text("Report 1")
    (link := tmp_path / "link.md").hardlink_to(path)
    with pytest.raises(HatezooError, match="would destroy the input"):
        check_output(path, "a report", is_report, inputs=[None, "-", link])
    with pytest.raises(HatezooError, match="would destroy the input"):
        check_output(tmp_path, "a report", lambda _: True, holds=["*.md"], inputs=[path])


def test_a_folder_is_refused_only_for_what_would_be_replaced(tmp_path):
    def check(folder=tmp_path):
        return check_output(folder, "a run", lambda f: is_report(f / "run.txt"), holds=["*.md"])

    (tmp_path / "paper.tex").write_text("Mine")
    assert check() == tmp_path
    (tmp_path / "report.md").write_text("Mine")
    with pytest.raises(HatezooError, match=r"holds report\.md, and is not a run"):
        check()
    (tmp_path / "run.txt").write_text("Report 1")
    assert check() == tmp_path
    with pytest.raises(HatezooError, match="is a file"):
        check(tmp_path / "run.txt")


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_the_partial_file_is_never_more_open_than_its_target(tmp_path, mode):
    (path := tmp_path / "private.csv").touch(mode)
    with atomic_path(path) as partial:
        partial.write_text("new")
        assert stat.S_IMODE(partial.stat().st_mode) == mode
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (mode, "new")


def test_a_finished_file_that_cannot_take_its_place_is_kept_and_named(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Access is denied")

    (path := tmp_path / "scored.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(HatezooError, match="Access is denied") as caught:
        write_text(path, "new")
    (kept,) = tmp_path.glob("*-scored.csv")
    assert str(kept) in str(caught.value)
    assert (path.read_text(), kept.read_text()) == ("old", "new")
