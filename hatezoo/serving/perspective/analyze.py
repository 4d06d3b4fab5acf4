"""Perspective's two routes: scoring a comment, and the document that describes how."""

from typing import Any

from fastapi import APIRouter, Request, Response

from hatezoo.serving.perspective import checks, comments
from hatezoo.serving.perspective.attributes import attribute_columns
from hatezoo.serving.perspective.discovery import ANALYZE_PATH, VERSION, discovery_document
from hatezoo.serving.perspective.messages import AnalyzeCommentRequest, AnalyzeCommentResponse
from hatezoo.serving.replies import Refusal, json_reply, short
from hatezoo.serving.scheduler import Scheduler


def routes(scheduler: Scheduler) -> APIRouter:
    """The routes, at the paths that Perspective gives them."""
    router = APIRouter()
    columns = attribute_columns(scheduler.scorer.classes, scheduler.scorer.benign)

    @router.post(f"/{ANALYZE_PATH}", response_model=AnalyzeCommentResponse)
    async def analyze(request: AnalyzeCommentRequest) -> Response:
        """Score a comment, as the Perspective API does."""
        checks.check_form(request)
        text = request.comment.text
        detected = comments.detect_languages(text)
        languages = checks.effective_languages(request, detected)

        scores = {}
        if names := checks.scorable_attributes(request, columns, languages):
            spans = comments.sentences(text) if request.span_annotations else [comments.whole(text)]
            pieces = list(dict.fromkeys([text, *(span.text for span in spans)]))
            rows = await scheduler.probabilities(pieces)
            for name in names:
                sums = map(short, rows[:, columns[name]].sum(axis=1).tolist())
                threshold = request.requested_attributes[name].score_threshold
                scores[name] = _reported(
                    dict(zip(pieces, sums, strict=True)), text, spans, threshold
                )

        response = {
            "attributeScores": _filled(scores),
            "languages": languages,
            "clientToken": request.client_token,
            "detectedLanguages": detected,
        }
        return json_reply(_filled(response))

    @router.get("/$discovery/rest")
    async def discovery(request: Request, version: str = VERSION) -> Response:
        """Describe the analyze method to Google's client libraries."""
        if version != VERSION:
            raise Refusal(404, f"There is no such version. Ask for version={VERSION}.")
        return json_reply(discovery_document(str(request.base_url)))

    return router


def _reported(
    values: dict[str, float], text: str, spans: list[comments.Span], threshold: float
) -> dict[str, Any]:
    """One attribute's scores, given its value for the comment's text and for each span's."""
    kept = {
        piece: {"value": value, "type": "PROBABILITY"}
        for piece, value in values.items()
        if value >= threshold
    }
    span_scores = [
        {"begin": span.begin, "end": span.end, "score": kept[span.text]}
        for span in spans
        if span.text in kept
    ]
    return _filled({"spanScores": span_scores, "summaryScore": kept.get(text)})


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    """Google's JSON leaves out a field that is empty."""
    return {name: value for name, value in fields.items() if value}
