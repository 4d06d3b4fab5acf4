import re
from dataclasses import replace
from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

from hatezoo.console import printable
from hatezoo.scoring.alignment import word_spans
from hatezoo.scoring.explanation import Explanation, Word, as_text

MARKUP = ["<script>", "</p>", '"', "&lt;", "\x1b[2J", "\u202e", "\ud83d", "\x85", "\n", " ", "a"]
hostile = st.lists(st.sampled_from(MARKUP), max_size=12).map("".join)


def explained(text, weights=None, label="rude"):
    spans = word_spans(text)
    weights = weights or [(-0.5) ** at for at in range(len(spans))]
    words = tuple(Word(*span, weight) for span, weight in zip(spans, weights, strict=True))
    return Explanation(
        text=text, prediction="ok", label=label, probability=0.25, method="occlusion", words=words
    )


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


EXAMPLE = explained("a  kind but\nrotten cook", [0, -0.2, 0, 0.4, 0.00002])


def test_plain_text_gives_direction_and_size():
    assert str(EXAMPLE).splitlines() == [
        "rude 0.250 (the prediction is ok), by occlusion",
        "  a kind but rotten cook",
        "    +0.400  ++++++++++++  rotten",
        "    -0.200  ------        kind",
        "    +2e-05                cook",
    ]


def test_by_default_small_weights_look_small():
    harmless = replace(explained("lovely day", [0.02, 0.0004]), method="phrases")

    assert str(harmless).splitlines()[2:] == [
        "    +0.020  +             lovely",
        "    +0.000                day",
    ]
    assert "<mark" not in harmless.to_html() and "\x1b" not in as_text(harmless, colour=True)


def test_top_words_are_those_for_the_class():
    assert EXAMPLE.top() == [("rotten", 0.4), ("cook", 0.00002)]
    assert EXAMPLE.top(1) == [("rotten", 0.4)]


def test_a_page_gives_direction_and_size_without_colour():
    marks = [mark for tag, mark in Page(EXAMPLE.to_html()).tags if tag == "mark"]
    lines = [re.search(r"border-bottom:(\w+ \w+)", mark["style"])[1] for mark in marks]

    assert lines == ["2px dotted", "4px solid"]
    assert [mark["title"] for mark in marks] == ["-0.200", "+0.400"]
    assert EXAMPLE._repr_html_() in EXAMPLE.to_html()


@given(hostile, hostile)
def test_text_stays_text_in_a_page(post, label):
    page = Page(explained(post, label=label)._repr_html_().encode().decode())

    assert {tag for tag, _ in page.tags} <= {"div", "p", "b", "br", "mark", "bdi"}
    assert all(printable(word) in page.text for word in [*post.split(), label])


@given(hostile, hostile)
def test_text_stays_text_in_a_terminal(post, label):
    explanation = explained(post, label=label)
    coloured = as_text(explanation, colour=True)

    assert re.sub(r"\x1b\[[0-9;]+m", "", coloured) == str(explanation)
    assert all(line.isprintable() for line in str(explanation).split("\n"))
