"""The service's own routes: scores for one post or a batch, with explanations on request."""

import asyncio
from typing import Any

import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from hatezoo.scoring.explanation import Explanation
from hatezoo.scoring.scorer import Scorer
from hatezoo.serving import limits
from hatezoo.serving.languages import Languages
from hatezoo.serving.replies import RequestError, json_reply, short
from hatezoo.serving.scheduler import Scheduler
from hatezoo.serving.stats import Stats

Label = str | bool | int | float


class _Options(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    attributes: bool = Field(default=False, description="Also give the attributes, such as threat.")
    verdict: bool = Field(default=False, description="Also say whether it is flagged, and why.")
    explain: bool = Field(default=False, description="Also weigh each word.")
    label: Label | None = Field(
        default=None,
        description="The class or attribute to explain; by default, the likeliest harmful class.",
    )


class Post(_Options):
    """One post to score."""

    text: str


class Batch(_Options):
    """Posts to score."""

    texts: list[str] = Field(max_length=limits.BATCH_POSTS)


class Word(BaseModel):
    """A word, its place in code points, and how far the probability falls without it."""

    text: str
    start: int
    end: int
    weight: float


class WordWeights(BaseModel):
    """The words behind a post's probability of one class or attribute."""

    label: Label
    probability: float
    method: str
    words: list[Word]


class Verdict(BaseModel):
    """Whether a post is flagged. That means little if it is blank, or in a foreign language."""

    flagged: bool | None
    harm: float | None
    threshold: float | dict[str, float] | None
    blank: bool
    foreign_language: str | None
    wholly_foreign: bool


class Prediction(BaseModel):
    """A post's class, or the labels from a multi-label model, and the probability of each."""

    prediction: Label | list[Label]
    scores: dict[str, float]
    attributes: dict[str, float] | None = None
    verdict: Verdict | None = None
    explanation: WordWeights | None = None


class Predictions(BaseModel):
    """A result for each post, in order."""

    results: list[Prediction]


def routes(scheduler: Scheduler, stats: Stats) -> APIRouter:
    """The routes under `/v1`."""
    router, scorer = APIRouter(prefix="/v1"), scheduler.scorer
    languages = Languages(scheduler)
    explanations = limits.ConcurrencyLimit(limits.EXPLANATION_REQUESTS, "requests for explanations")

    async def scored(texts: list[str], options: _Options) -> list[dict[str, Any]]:
        scores = await scheduler.score(texts)
        stats.count_posts(len(texts), sum(scores.flagged))
        results = [
            {"prediction": prediction, "scores": _by_name(scorer.classes, row)}
            for prediction, row in zip(
                scores.predictions, scores.probabilities.tolist(), strict=True
            )
        ]
        if options.attributes:
            rows = np.column_stack([*scores.attributes.values()]).tolist()
            for result, row in zip(results, rows, strict=True):
                result["attributes"] = _by_name(scorer.attributes, row)
        if options.verdict:
            harms = scorer.harm(scores.probabilities) if scorer.can_flag else [None] * len(texts)
            for at, (text, result) in enumerate(zip(texts, results, strict=True)):
                result["verdict"] = await verdict(text, scores.flagged[at], harms[at])
        return results

    async def verdict(text: str, flagged: bool, harm: float | None) -> dict[str, Any]:
        detected = await languages.detect(text)
        scored_in = await languages.to_score_in(text, detected)
        return {
            "flagged": flagged if scorer.can_flag else None,
            "harm": harm and round(harm, 6),
            "threshold": threshold_of(scorer),
            "blank": not any(map(str.strip, await asyncio.to_thread(scorer.windows, text))),
            "foreign_language": None if languages.knows(detected[0]) else detected[0],
            "wholly_foreign": not languages.knows(scored_in[0]),
        }

    async def answered(texts: list[str], options: _Options) -> list[dict[str, Any]]:
        if options.attributes and not scorer.attributes:
            raise RequestError(
                400, "This model has no attributes. Leave out the field 'attributes'."
            )
        label = _label_to_explain(scorer, options)
        if not options.explain:
            return await scored(texts, options)
        with explanations.take():
            results = await scored(texts, options)
            for text, result in zip(texts, results, strict=True):
                result["explanation"] = _explanation_as_json(await scheduler.explain(text, label))
        return results

    @router.post("/predict", response_model=Prediction)
    async def predict(request: Post) -> Response:
        """Score one post."""
        _check_post(request.text, "text")
        [result] = await answered([request.text], request)
        return json_reply(result)

    @router.post("/predict/batch", response_model=Predictions)
    async def predict_batch(request: Batch) -> Response:
        """Score several posts."""
        if request.explain and len(request.texts) > limits.EXPLAINED_POSTS:
            raise RequestError(
                400,
                f"There are {len(request.texts):,} posts to explain, and the limit is "
                f"{limits.EXPLAINED_POSTS}. Split the batch.",
            )
        for position, text in enumerate(request.texts):
            _check_post(text, f"texts.{position}")
        return json_reply({"results": await answered(request.texts, request)})

    return router


def threshold_of(scorer: Scorer) -> float | dict[str, float] | None:
    """The model's threshold, or each label's. With None, the likeliest class wins."""
    if scorer.multi_label and scorer.threshold is None:
        return dict(zip(map(str, scorer.classes), scorer.label_thresholds, strict=True))
    return scorer.threshold


def _check_post(text: str, place: str) -> None:
    if (size := len(text.encode("utf-8", "replace"))) > limits.POST_BYTES:
        message = f"{place} has {size:,} bytes, and the limit is {limits.POST_BYTES:,}. Split it."
        raise RequestError(400, message, cause="post too long")


def _label_to_explain(scorer: Scorer, options: _Options) -> Any:
    """The label that is asked for, either as it is in `prediction` or as a key of `scores`."""
    if options.label is None:
        return None
    if not options.explain:
        raise RequestError(400, 'A label chooses what to explain. Add "explain": true.')
    labels = {str(label): label for label in (*scorer.classes, *scorer.attributes)}
    if str(options.label) not in labels:
        raise RequestError(400, f"Unknown label. Choose from: {', '.join(labels)}.")
    return labels[str(options.label)]


def _by_name(names: list[Any], row: list[float]) -> dict[str, float]:
    return {str(name): round(score, 6) for name, score in zip(names, row, strict=True)}


def _explanation_as_json(explanation: Explanation) -> dict[str, Any]:
    return {
        "label": explanation.label,
        "probability": round(explanation.probability, 6),
        "method": explanation.method,
        "words": [
            {"text": explanation.text[start:end], "start": start, "end": end, "weight": short(w)}
            for start, end, w in explanation.words
        ],
    }
