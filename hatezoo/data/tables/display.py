"""Scored rows laid out for reading, in columns whose widths are known before the first row."""

import unicodedata
from collections.abc import Sequence

from hatezoo.console import printable
from hatezoo.data.tables.reading import Row

_GAP = "  "
_NUMBER_WIDTH = 7
_SCORE_WIDTH = len("0.000")
_MAX_LABEL_WIDTH = 20
_MIN_TEXT_WIDTH = 30


class TableLayout:
    """One line a post. It shows every class's score if they fit, and else the predicted one's."""

    def __init__(self, classes: Sequence[str], text_column: str, width: int) -> None:
        self._classes = list(classes)
        self._text_column = text_column
        label_widths = [min(_width(printable(name)), _MAX_LABEL_WIDTH) for name in classes]
        lead = [_NUMBER_WIDTH, max(len("prediction"), *label_widths)]
        every_score = [max(_SCORE_WIDTH, label_width) for label_width in label_widths]
        self._shows_every_score = _room_left(width, lead + every_score) >= _MIN_TEXT_WIDTH
        self._widths = lead + (every_score if self._shows_every_score else [_SCORE_WIDTH])
        self._text_width = max(_room_left(width, self._widths), 10)

    def header(self) -> str:
        scores = self._classes if self._shows_every_score else ["score"]
        return self._line(["row", "prediction", *scores], self._text_column)

    def row(self, row: Row, prediction: object, scores: Sequence[float]) -> str:
        if not self._shows_every_score:
            scores = [scores[self._classes.index(str(prediction))]]
        number = str(row.number) if row.number < 10**_NUMBER_WIDTH else f"{row.number // 1000}k"
        return self._line([number, str(prediction), *(f"{s:.3f}" for s in scores)], row.text)

    def _line(self, cells: Sequence[str], text: str) -> str:
        fitted = [_fit(cell, width) for cell, width in zip(cells, self._widths, strict=True)]
        return _GAP.join([*fitted, _fit(" ".join(text.split()), self._text_width)]).rstrip() + "\n"


def _room_left(width: int, columns: Sequence[int]) -> int:
    return width - sum(columns) - len(_GAP) * len(columns)


def _fit(text: str, width: int) -> str:
    """`text` made inert, then padded or shortened to exactly `width` terminal cells."""
    shown = printable(text[: 4 * width])
    if len(text) > 4 * width or _width(shown) > width:
        used = 0
        for end, character in enumerate(shown):
            used += _width(character)
            if used >= width:
                shown = shown[:end]
                break
        shown += "…"
    return shown + " " * (width - _width(shown))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if not unicodedata.combining(character)
    )
