import stat
from pathlib import Path

import pytest

from hatezoo.errors import HatezooError
from hatezoo.files import atomic_path, check_output, is_edited, with_checksum, write_text


def is_report(path):
    return path.read_text(encoding="utf-8").startswith("Report")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda text: text, False),
        (lambda text: text.replace("\n", "\r\n"), False),
        (str.rstrip, False),
        (lambda text: text.replace("0.91", "0.92"), True),
        (lambda text: text + "A note.\n", True),
    ],
)
def test_a_report_is_edited_only_if_its_words_have_changed(tmp_path, change, expected):
    path = tmp_path / "report.md"
    path.write_bytes(change(with_checksum("# Scores\n\n0.91 ± 0.01\n")).encode())
    assert is_edited(path) is expected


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
