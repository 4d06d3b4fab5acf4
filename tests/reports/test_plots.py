import pytest

from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.reports.plots import confusion_figure, is_plot, save_figure


def test_counts_are_drawn_with_true_classes_as_rows():
    [ax] = confusion_figure([[3000, 1000], [0, 0]], ["fine", "hate"]).axes
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "3,000\n75%",
        (1, 0): "1,000\n25%",
        (0, 1): "0\n0%",
        (1, 1): "0\n0%",
    }


def test_labels_are_never_read_as_mathematics(tmp_path):
    save_figure(confusion_figure([[1, 0], [0, 1]], [r"$\nosuch$", "a\x1b"]), tmp_path / "c.PNG")
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [b"\x89PNG"]


def test_missing_letters_give_one_warning(tmp_path):
    with pytest.warns(HatezooWarning, match="font lacks") as caught:
        save_figure(confusion_figure([[1, 0], [0, 1]], ["普通", "攻撃"]), tmp_path / "c.svg")
    assert len(caught) == 1


def test_an_unknown_format_writes_nothing(tmp_path):
    with pytest.raises(HatezooError, match=r"\.png, \.svg, \.pdf"):
        save_figure(confusion_figure([[1]], ["a"]), tmp_path / "c.txt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["png", "svg", "pdf"])
def test_our_plot_is_told_from_another_that_matplotlib_drew(kind, tmp_path):
    from matplotlib.figure import Figure

    save_figure(Figure(), tmp_path / f"ours.{kind}")
    Figure().savefig(tmp_path / f"theirs.{kind}")
    assert is_plot(tmp_path / f"ours.{kind}") and not is_plot(tmp_path / f"theirs.{kind}")
