from pathlib import Path

import pytest

from hatezoo.cli.commands import datasets
from hatezoo.data.corpora import CORPORA
from hatezoo.errors import HatezooError

LISTED = [name for name, info in CORPORA.items() if not info.part_of]


def test_every_corpus_is_listed_within_80_columns(folders, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    datasets()
    *entries, searched = capsys.readouterr().out.split("\n\n")
    assert [entry.split(":")[0] for entry in entries] == LISTED
    assert max(len(line) for entry in entries for line in entry.splitlines()) <= 80
    assert ["here   yes" in entry for entry in entries] == [name == "sample" for name in LISTED]
    assert all(str(folder) in searched for folder in folders)


def test_one_corpus_can_be_named(capsys):
    datasets(["davidson"])
    shown = capsys.readouterr().out
    assert "24,783 posts" in shown
    assert "kaggle:" not in shown
    with pytest.raises(HatezooError, match="Choose from"):
        datasets(["nope"])


@pytest.mark.parametrize("name", LISTED)
def test_each_corpus_has_a_card_that_agrees(name):
    card = (Path(__file__).parents[2] / "datasets" / f"{name}.md").read_text(encoding="utf-8")
    assert f"{CORPORA[name].size:,}" in card
    assert CORPORA[name].terms in card
