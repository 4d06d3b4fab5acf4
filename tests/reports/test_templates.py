import pytest

from hatezoo.reports.templates import fill, page_start

TEMPLATE = """\
# Title

Always.

## Scores

{count:,} posts.
{quick}A quick run.

{table}

## Plots

They are drawn to one scale.

{plot}
"""


def test_lines_and_sections_with_nothing_to_say_are_left_out():
    filled = fill(TEMPLATE, count=0, quick=False, table="", plot=None)
    assert filled == "# Title\n\nAlways.\n\n## Scores\n\n0 posts."


def test_a_flag_keeps_its_line_and_values_are_not_templates():
    filled = fill(TEMPLATE, count=1200, quick=True, table="{plot}\n\n\n# x", plot="")
    assert filled.endswith("1,200 posts.\nA quick run.\n\n{plot}\n\n\n# x")


def test_text_under_no_heading_keeps_its_plain_lines():
    assert fill("Always.\n{quick}A quick run.", quick=False) == "Always."


def test_a_forgotten_field_is_an_error():
    with pytest.raises(KeyError, match="plot"):
        fill(TEMPLATE, count=1, quick=True, table="")


def test_a_page_title_stays_text():
    assert "<title>&lt;/title&gt;</title>" in page_start("</title>")
