"""Whether a model can judge a post's language. Doubt counts for yes: a refusal lets a post pass."""

import asyncio

from hatezoo.adapted.recipe import AdaptedConfig
from hatezoo.preprocessing.language import (
    ENGLISH,
    MIXED,
    detect_languages,
    is_latin,
    may_be_foreign,
)
from hatezoo.scoring.scorer import Scorer
from hatezoo.serving.scheduler import Scheduler

# A post up to this long is seen to be English too quickly to be worth a thread.
_SHORT_POST = 500


def model_languages(scorer: Scorer) -> list[str]:
    """The ISO 639 codes of the languages that a model knows; none if it does not say which."""
    if (language := scorer.config.language) not in (None, "auto"):
        # A model that was adapted to another language still holds the preset.
        kept = [ENGLISH] if isinstance(scorer.config, AdaptedConfig) and language != ENGLISH else []
        return [] if language == MIXED else [str(language), *kept]
    return [ENGLISH] if scorer.provenance.get("data", {}).get("english", True) else []


class Languages:
    """A model's languages, beside those of posts and requests."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._known = model_languages(scheduler.scorer)

    def knows(self, code: str) -> bool:
        """Whether the model scores the language of an ISO 639 or BCP 47 code, such as `en-GB`."""
        return not self._known or code.lower().replace("_", "-").partition("-")[0] in self._known

    async def detect(self, text: str) -> list[str]:
        """A post's main language, and then one of the model's if it may have some of that too."""
        known = self._known or [ENGLISH]
        if len(text) <= _SHORT_POST and not may_be_foreign(text):
            return known[:1]
        return await asyncio.to_thread(detect_languages, text, known)

    async def to_score_in(self, text: str, detected: list[str]) -> list[str]:
        """The model's languages among those `detected`; or else the foreign one, if certain."""
        if known := list(filter(self.knows, detected)):
            return known
        # Detection misses one borrowed insult, but the model may not. In another alphabet, what
        # it flags is mostly noise.
        if is_latin(text) and (await self._scheduler.score([text])).flagged[0]:
            return self._known[:1]
        return detected
