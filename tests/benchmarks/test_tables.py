"""The tables that the docs quote, from figures worked by hand."""

from benchmarks.models import _figure
from benchmarks.tables import tables


def test_a_cell_has_the_median_ratio_and_each_sides_median():
    seconds = [(1.0, 2.0), (2.0, 10.0), (4.0, 12.0)]
    figures = [
        {"model": "cnn-gru", **_figure("training", 3000, seconds)},
        {"model": "cnn-gru", **_figure("one_post", 1, [(0.002, 0.003)])},
    ]
    run = {"hardware": "a laptop", "versions": "keras", "corpus": "sample", "rounds": 3}
    named = tables(run | {"models": figures})

    def last_row(name):
        return [cell.strip() for cell in named[name].splitlines()[-1].split("|")[1:-1]]

    assert last_row("benchmark-throughput")[:3] == ["`cnn-gru`", "3,000", "**3.0×** 1,500 / 300"]
    assert last_row("benchmark-one-post")[2:] == ["**1.5×** 2.00 / 3.00", "not run", "not run"]
    assert "benchmark-features" not in named
