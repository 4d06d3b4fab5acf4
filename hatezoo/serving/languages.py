"""Whether a model can judge a post's language. Doubt counts for yes: a refusal lets a post pass."""

import asyncio

from hatezoo.preprocessing.language import (
    ENGLISH,
    detect_languages,
    is_latin,
    may_be_foreign,
)
from hatezoo.serving.scheduler import Scheduler

# A post up to this long is seen to be English too quickly to be worth a thread.
_SHORT_POST = 500


class Languages:
    """A model's languages, beside those of posts and requests."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._known = scheduler.scorer.languages

    def knows(self, code: str) -> bool:
        """Whether the model scores the language of an ISO 639 or BCP 47 code, such as `en-GB`."""
        return not self._known or code.lower().replace("_", "-").partition("-")[0] in self._known

    async def detect(self, text: str) -> list[str]:
        """A post's main language, and then one of the model's if it may have some of that too."""
        known = self._known or [ENGLISH]
        if len(text) <= _SHORT_POST and not may_be_foreign(text):
            return known[:1]
        familiar = self._scheduler.scorer.featurizer.common_words
        return await asyncio.to_thread(detect_languages, text, known, familiar)

    async def to_score_in(self, text: str, detected: list[str]) -> list[str]:
        """The model's languages among those `detected`; or else the foreign one, if certain."""
        if known := list(filter(self.knows, detected)):
            return known
        # Detection misses one borrowed insult, but the model may not. In another alphabet, what
        # it flags is mostly noise.
        if is_latin(text) and (await self._scheduler.score([text])).flagged[0]:
            return self._known[:1]
        return detected
