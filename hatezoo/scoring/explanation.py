"""The weight of each word of a post in one of its scores."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from hatezoo.reports.templates import PAGE_END
from hatezoo.scoring import highlighting

Method = Literal["occlusion", "gradient"]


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
            is negative if it rises. With `gradient`, it is how sensitive the probability is to the
            word, and has no sign.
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
        return highlighting.PAGE_START + highlighting.as_html(self) + PAGE_END

    def show(self) -> None:
        """Print the post and its heaviest words, in colour on a terminal."""
        print(highlighting.as_text(self, colour=highlighting.stdout_takes_colour()))

    def __str__(self) -> str:
        return highlighting.as_text(self, colour=False)

    def _repr_html_(self) -> str:
        return highlighting.as_html(self)
