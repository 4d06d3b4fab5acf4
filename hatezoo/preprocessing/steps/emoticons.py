"""Steps that name or drop emoticons and emoji."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from hatezoo.preprocessing.steps.checks import checked_list, checked_table
from hatezoo.preprocessing.steps.wordlists import EMOJI, EMOTICONS


@dataclass
class NameEmotions:
    """Replace emoticons and emoji with `happy`, `sad`, `disgust` or `anger`.

    `emotions` maps each to its word, and any other is left alone. Run this after `drop_urls`,
    and before `lowercase` and `drop_punctuation`.
    """

    emotions: Mapping[str, str] = field(default_factory=lambda: EMOTICONS | EMOJI, repr=False)

    def __post_init__(self) -> None:
        self.emotions = checked_table(self.emotions, "emotions")
        emoji = {key for key in self.emotions if len(key) == 1 and not key.isascii()}
        self._emoji_words = {ord(key): f" {self.emotions[key]} " for key in emoji}
        self._emoticon = _any_emoticon(self.emotions.keys() - emoji)

    def __call__(self, text: str) -> str:
        text = self._emoticon.sub(lambda found: f" {self.emotions[found[1]]} ", text)
        return text if text.isascii() else text.translate(self._emoji_words)


@dataclass
class DropEmoticons:
    """Drop emoticons, so that `:D` and `:-P` leave no letter behind."""

    emoticons: Iterable[str] = field(default_factory=lambda: list(EMOTICONS), repr=False)

    def __post_init__(self) -> None:
        self.emoticons = checked_list(self.emoticons, "emoticons")
        self._emoticon = _any_emoticon(self.emoticons)

    def __call__(self, text: str) -> str:
        return self._emoticon.sub(" ", text)


def _any_emoticon(emoticons: Iterable[str]) -> re.Pattern[str]:
    """Match an emoticon (group 1) and repeats of its last character, unless it runs into a word."""
    patterns = []
    for emoticon in sorted(emoticons, key=lambda emoticon: (-len(emoticon), emoticon)):
        # Looking behind after the first character lets `re` skip ahead to possible starts.
        not_in_word = r"(?<!\w.)" if emoticon[0].isalnum() else ""
        patterns.append(re.escape(emoticon[0]) + not_in_word + re.escape(emoticon[1:]))
    # Unbounded repeats would make a long run of "^" quadratic.
    return re.compile(rf"({'|'.join(patterns) or '(?!)'})(?<=(.))\2{{0,10}}(?![^\W_])")
