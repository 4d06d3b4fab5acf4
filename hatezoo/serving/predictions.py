"""The service's own routes: scores for one post or a batch, with explanations on request."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.requests import ClientDisconnect

from hatezoo.evaluation.explanation import Explanation
from hatezoo.serving import limits
from hatezoo.serving.guard import Places
from hatezoo.serving.replies import Refusal, json_reply, short
from hatezoo.serving.scheduler import Scheduler

Label = str | bool | int | float


class _Question(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    explain: bool = Field(default=False, description="Also weigh each word.")


class Post(_Question):
    """One post to score."""

    text: str


class Batch(_Question):
    """Posts to score."""

    texts: list[str] = Field(max_length=limits.BATCH_POSTS)


class Word(BaseModel):
    """A word, its place in code points, and how far the probability falls without it."""

    text: str
    start: int
    end: int
    weight: float


class WordWeights(BaseModel):
    """The words behind a post's probability of its likeliest harmful class."""

    label: Label
    probability: float
    method: str
    words: list[Word]


class Prediction(BaseModel):
    """A post's class, and its probability of each class."""

    prediction: Label
    scores: dict[str, float]
    explanation: WordWeights | None = None


class Predictions(BaseModel):
    """A result for each post, in order."""

    results: list[Prediction]


def routes(scheduler: Scheduler) -> APIRouter:
    """The routes under `/v1`."""
    router, scorer = APIRouter(prefix="/v1"), scheduler.scorer
    names = [str(label) for label in scorer.classes]
    explaining = Places(limits.EXPLANATION_REQUESTS, "requests for explanations")

    async def scored(texts: list[str]) -> list[dict[str, Any]]:
        rows = await scheduler.probabilities(texts)
        return [
            {
                "prediction": scorer.classes[chosen],
                "scores": {name: round(score, 6) for name, score in zip(names, row, strict=True)},
            }
            for chosen, row in zip(scorer.decide(rows), rows.tolist(), strict=True)
        ]

    async def explained(texts: list[str], request: Request) -> list[dict[str, Any]]:
        with explaining.take():
            results = await scored(texts)
            for text, result in zip(texts, results, strict=True):
                if await request.is_disconnected():
                    raise ClientDisconnect
                result["explanation"] = _as_data(await scheduler.explain(text))
        return results

    @router.post("/predict", response_model=Prediction)
    async def predict(post: Post, request: Request) -> Response:
        """Score one post."""
        _check_post(post.text, "text")
        [result] = await (explained([post.text], request) if post.explain else scored([post.text]))
        return json_reply(result)

    @router.post("/predict/batch", response_model=Predictions)
    async def predict_batch(batch: Batch, request: Request) -> Response:
        """Score several posts."""
        if batch.explain and len(batch.texts) > limits.EXPLAINED_POSTS:
            raise Refusal(
                400,
                f"There are {len(batch.texts):,} posts to explain, and the limit is "
                f"{limits.EXPLAINED_POSTS}. Split the batch.",
            )
        for position, text in enumerate(batch.texts):
            _check_post(text, f"texts.{position}")
        results = await (explained(batch.texts, request) if batch.explain else scored(batch.texts))
        return json_reply({"results": results})

    return router


def _check_post(text: str, place: str) -> None:
    if (size := len(text.encode("utf-8", "replace"))) > limits.POST_BYTES:
        raise Refusal(
            400, f"{place} has {size:,} bytes, and the limit is {limits.POST_BYTES:,}. Split it."
        )


def _as_data(explanation: Explanation) -> dict[str, Any]:
    return {
        "label": explanation.label,
        "probability": round(explanation.probability, 6),
        "method": explanation.method,
        "words": [
            {"text": explanation.text[start:end], "start": start, "end": end, "weight": short(w)}
            for start, end, w in explanation.words
        ],
    }
