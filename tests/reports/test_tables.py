import numpy as np
import pandas as pd
import pytest

from hatezoo.reports.tables import csv_table, html_table, latex_table, markdown_table, text_table


def test_text_is_aligned_by_its_width_on_a_terminal_and_cannot_act_on_one():
    rows = [["仇恨", np.int64(1200)], ["a\x1b", np.float32(0.5)], ["b", None]]
    assert text_table(["name", "n"], rows).splitlines() == [
        "name       n",
        "仇恨   1,200",
        r"a\x1b  0.500",
        "b          -",
    ]


@pytest.mark.parametrize("render", [text_table, markdown_table, latex_table, html_table, csv_table])
def test_a_dataframe_is_rendered_as_its_header_and_rows(render):
    counts = pd.array([1200, None], dtype="Int64")
    frame = pd.DataFrame({"name": ["a", None], "n": counts, "F1": [np.nan, 0.25]}, index=[7, 9])
    assert render(frame) == render(["name", "n", "F1"], [["a", 1200, None], [None, None, 0.25]])


def test_html_cells_stay_text():
    assert html_table(["<b>"], [["a&b"]], caption='"').splitlines() == [
        "<table><caption>&quot;</caption>",
        "<tr><th>&lt;b&gt;</th></tr>",
        "<tr><td>a&amp;b</td></tr>",
        "</table>",
    ]
