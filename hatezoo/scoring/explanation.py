"""The weight of each word of a post in one of its scores, as data, terminal text and HTML.

Text and HTML both escape the post, and read without colour.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from hatezoo.console import printable
from hatezoo.reports.tables import html_text
from hatezoo.reports.templates import PAGE_END, page_start

Method = Literal["phrases", "occlusion", "gradient"]

PAGE_START = page_start(
    "The words behind the scores",
    "body { font-family: system-ui, sans-serif; max-width: 50em; margin: 2em auto;"
    " padding: 0 1em }",
)

_LEVELS = 4
_LEAST_FULL_WEIGHT = 0.25
_LISTED_WORDS = 5
_LISTED_LENGTH = 40
_BAR_LENGTH = 12
# Reds for the class and blues against it, faintest first. Black text is legible on them all.
_TERMINAL_SHADES = {True: (224, 217, 210, 203), False: (195, 153, 117, 75)}
_PAGE_SHADES = {
    True: ("#ffe5dc", "#ffc4b0", "#ff9f85", "#ff7a5c"),
    False: ("#e0efff", "#bcdcff", "#94c6ff", "#6bafff"),
}
_LEGEND = (
    "A solid line marks a word that raises the score, and a dotted line one that lowers it. "
    "Thicker is stronger."
)
_GRADIENT_LEGEND = "The thicker its line, the more sensitive the score is to a word."


class Word(NamedTuple):
    """The characters `text[start:end]` of a post, and their weight."""

    start: int
    end: int
    weight: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Why a post has the probability that it has of one class or attribute.

    Attributes:
        text: The post, as it was given.
        prediction: The class that the model gives the post; from a multi-label model, a list of
            its labels.
        label: The class or attribute that is explained.
        probability: The post's probability of `label`.
        method: With `occlusion`, a weight is how far the probability falls without the word, and
            is negative if it rises. `phrases` averages that with how the word scores alone and with
            its neighbours. With `gradient`, it is how sensitive the probability is to the word, and
            has no sign.
        words: Every run of characters between spaces, in order.
    """

    text: str
    prediction: Any
    label: Any
    probability: float
    method: Method
    words: tuple[Word, ...]

    @property
    def heading(self) -> str:
        """The label, its probability, the prediction and the method, on one line."""
        predicted = self.prediction if isinstance(self.prediction, list) else [self.prediction]
        listed = ", ".join(map(str, predicted)) or "no label"
        verdict = "predicted" if self.label in predicted else f"the prediction is {listed}"
        return f"{self.label} {self.probability:.3f} ({verdict}), by {self.method}"

    def top(self, count: int = 5) -> list[tuple[str, float]]:
        """Up to `count` words with a weight above 0, and those weights, heaviest first."""
        ranked = sorted((word for word in self.words if word.weight > 0), key=lambda w: -w.weight)
        return [(self.text[start:end], weight) for start, end, weight in ranked[: max(count, 0)]]

    def to_html(self) -> str:
        """A web page that needs no other file."""
        return PAGE_START + as_html(self) + PAGE_END

    def show(self) -> None:
        """Print the post and its heaviest words, in colour on a terminal."""
        print(as_text(self, colour=stdout_takes_colour()))

    def __str__(self) -> str:
        return as_text(self, colour=False)

    def _repr_html_(self) -> str:
        return as_html(self)


def stdout_takes_colour() -> bool:
    """Whether standard output is a terminal, and its user has not turned colour off."""
    is_off = bool(os.environ.get("NO_COLOR")) or os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and not is_off


def as_text(explanation: Explanation, *, colour: bool) -> str:
    """A heading, the post on one line, and a bar for each of the heaviest words."""

    def mark(word: str, weight: float, level: int) -> str:
        if not (colour and level):
            return printable(word)
        shade = _TERMINAL_SHADES[weight > 0][level - 1]
        return f"\x1b[38;5;16;48;5;{shade}m{printable(word)}\x1b[0m"

    lines = [printable(explanation.heading)]
    if explanation.words:
        lines.append(f"  {_marked(explanation, mark, lambda _: ' ')}")
    heaviest = _top_words(explanation)
    for word, weight in heaviest:
        length = round(_BAR_LENGTH * abs(weight) / _full_weight(explanation))
        bar = ("+" if weight > 0 else "-") * length
        lines.append(f"  {_number(explanation, weight):>8}  {bar:<{_BAR_LENGTH}}  {word}")
    if not heaviest:
        lines.append(f"  ({_why_no_words(explanation)})")
    return "\n".join(line.rstrip(" ") for line in lines)


def as_html(explanation: Explanation, *, prefix: str = "") -> str:
    """One element with its styles inline, which suits a notebook as well as a page."""

    def mark(word: str, weight: float, level: int) -> str:
        if not level:
            return html_text(word)
        style = (
            f"color:#000;background:{_PAGE_SHADES[weight > 0][level - 1]};"
            f"border-bottom:{level}px {'solid' if weight > 0 else 'dotted'} #000"
        )
        title = _number(explanation, weight)
        return f'<mark style="{style}" title="{title}">{html_text(word)}</mark>'

    post = _marked(explanation, mark, lambda gap: "<br>" * min(gap.count("\n"), 2) or " ")
    listed = ", ".join(
        f"<bdi>{html_text(word)}</bdi>&nbsp;{_number(explanation, weight)}"
        for word, weight in _top_words(explanation)
    )
    legend = _GRADIENT_LEGEND if explanation.method == "gradient" else _LEGEND
    notes = f"{listed}<br>{legend}" if listed else _why_no_words(explanation)
    return (
        # The classes stop a notebook from typesetting what lies between two dollar signs.
        '<div class="tex2jax_ignore mathjax_ignore" style="color:#000;background:#fff;'
        'border:1px solid #bbb;margin:1em 0;padding:0 1em;overflow-wrap:anywhere">\n'
        f"<p><b>{html_text(prefix + explanation.heading)}</b></p>\n"
        f'<p dir="auto" style="font-size:1.15em;line-height:2">{post}</p>\n'
        f'<p style="font-size:0.85em;color:#444">{notes}</p>\n'
        "</div>\n"
    )


def _marked(
    explanation: Explanation, mark: Callable[[str, float, int], str], space: Callable[[str], str]
) -> str:
    """The post, with each word passed to `mark` with its weight and its level of shading."""
    text, pieces, done = explanation.text, [], 0
    peak = _full_weight(explanation)
    for start, end, weight in explanation.words:
        if 0 < done < start:  # Chinese and Thai have no gap between their words.
            pieces.append(space(text[done:start]))
        level = round(_LEVELS * abs(weight) / peak) if peak else 0
        pieces.append(mark(text[start:end], weight, level))
        done = end
    return "".join(pieces)


def _full_weight(explanation: Explanation) -> float:
    """The weight that gets the deepest shade and the longest bar. A harmless post has none such.

    The other methods' weights are tiny when a model is sure, and count only beside each other.
    """
    least = _LEAST_FULL_WEIGHT if explanation.method == "phrases" else 0
    return max([least, *(abs(weight) for _, _, weight in explanation.words)])


def _top_words(explanation: Explanation) -> list[tuple[str, float]]:
    """The words that matter most in either direction, shortened and escaped."""
    words = sorted(explanation.words, key=lambda word: -abs(word[2]))
    return [
        (printable(_shortened(explanation.text[start:end])), weight)
        for start, end, weight in words[:_LISTED_WORDS]
        if weight
    ]


def _shortened(word: str) -> str:
    return word if len(word) <= _LISTED_LENGTH else f"{word[: _LISTED_LENGTH - 1]}…"


def _number(explanation: Explanation, weight: float) -> str:
    sign = "" if explanation.method == "gradient" else "+"
    is_plain = explanation.method == "phrases" or abs(weight) >= 0.001
    return f"{weight:{sign}{'.3f' if is_plain else '.0e'}}"


def _why_no_words(explanation: Explanation) -> str:
    return "No single word moves the score." if explanation.words else "The post is empty."
