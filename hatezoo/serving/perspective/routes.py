"""Perspective's two methods. Clients match on its errors' types and messages, so they are kept."""

import re
from typing import Any, NamedTuple

from fastapi import APIRouter, Request, Response

from hatezoo.serving import limits
from hatezoo.serving.languages import Languages
from hatezoo.serving.perspective.attributes import PERSPECTIVE_NAMES, Attributes, plain_name
from hatezoo.serving.perspective.messages import (
    ANALYZE_PATH,
    SUGGEST_PATH,
    VERSION,
    AnalyzeCommentRequest,
    AnalyzeCommentResponse,
    CommentRequest,
    SuggestCommentScoreRequest,
    SuggestCommentScoreResponse,
    discovery_document,
    invalid,
)
from hatezoo.serving.replies import RequestError, json_reply, short
from hatezoo.serving.scheduler import Scheduler
from hatezoo.serving.stats import Stats

_SENTENCE_GAP = re.compile(
    r"(?:(?<=[.!?…।؟])|(?<=[.!?…][\"'”’)]))\s+|\n|(?<=[。！？])(?![。！？”」])"
)


class Span(NamedTuple):
    """A piece of a comment. Its offsets count UTF-16 units, as Perspective's do."""

    begin: int
    end: int
    text: str


def routes(scheduler: Scheduler, stats: Stats, *, drop_unsupported: bool) -> APIRouter:
    """The routes, at the paths that Perspective gives them."""
    router, attributes, languages = APIRouter(), Attributes(scheduler.scorer), Languages(scheduler)

    async def attribute_scores(request: AnalyzeCommentRequest, names: list[str]) -> dict[str, Any]:
        text = request.comment.text
        spans = sentences(text) if request.span_annotations else [_whole(text)]
        _check_reply_size(len(spans) * len(names))
        pieces = list(dict.fromkeys([text, *(span.text for span in spans)]))
        scores, reported = await scheduler.score(pieces), {}
        stats.count_posts(1, scores.flagged[0])
        for name in names:
            values = map(short, attributes.values(name, scores).tolist())
            threshold = request.requested_attributes[name].score_threshold
            reported[name] = _scores_as_json(
                dict(zip(pieces, values, strict=True)), text, spans, threshold
            )
        return _without_empty_fields(reported)

    @router.post(f"/{ANALYZE_PATH}", response_model=AnalyzeCommentResponse)
    async def analyze(request: AnalyzeCommentRequest) -> Response:
        """Score a comment, as the Perspective API does."""
        _check_form(request)
        detected = await languages.detect(request.comment.text)
        used = request.languages or await languages.to_score_in(request.comment.text, detected)
        foreign = [code for code in used if not languages.knows(code)]
        unsupported = _unsupported_attributes(request, attributes, foreign)
        names = [name for name in request.requested_attributes if name not in unsupported]
        # A success without any score reads as a harmless comment, so only a caller can ask for one.
        may_drop = request.drop_unsupported_attributes or (drop_unsupported and names)
        for problem in unsupported.values():
            if not may_drop:
                raise problem
            stats.count_dropped(problem.cause)

        response = {
            "attributeScores": await attribute_scores(request, names) if names else {},
            "languages": used,
            "clientToken": request.client_token,
            "detectedLanguages": detected,
        }
        return json_reply(_without_empty_fields(response))

    @router.post(f"/{SUGGEST_PATH}", response_model=SuggestCommentScoreResponse)
    async def suggestscore(request: SuggestCommentScoreRequest) -> Response:
        """Acknowledge a suggested score. Nothing is stored, and the model does not learn."""
        _check_comment(request)
        response = {
            "detectedLanguages": await languages.detect(request.comment.text),
            "requestedLanguages": request.languages,
            "clientToken": request.client_token,
        }
        return json_reply(_without_empty_fields(response))

    @router.get("/$discovery/rest")
    async def discovery(request: Request, version: str = VERSION) -> Response:
        """Describe Perspective's methods to Google's client libraries."""
        if version != VERSION:
            raise RequestError(404, f"There is no such version. Ask for version={VERSION}.")
        return json_reply(discovery_document(str(request.base_url)))

    return router


def _scores_as_json(
    values: dict[str, float], text: str, spans: list[Span], threshold: float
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
    return _without_empty_fields({"spanScores": span_scores, "summaryScore": kept.get(text)})


def _without_empty_fields(fields: dict[str, Any]) -> dict[str, Any]:
    """Google's JSON leaves out a field that is empty."""
    return {name: value for name, value in fields.items() if value}


def _check_comment(request: CommentRequest) -> None:
    """Refuse a comment or a context that neither method takes."""
    if not request.comment.text:
        raise invalid("Comment must be non-empty.", "COMMENT_EMPTY", "empty post")
    if (size := len(request.comment.text.encode("utf-8", "replace"))) > limits.POST_BYTES:
        raise invalid(
            f"Comment text was too many bytes. Value ({size}) exceeded limit "
            f"({limits.POST_BYTES}).",
            "COMMENT_TOO_LONG",
            "post too long",
        )
    if request.comment.type == "HTML":
        raise invalid("Currently, only 'PLAIN_TEXT' comments are supported", cause="HTML comment")
    if request.comment.type not in ("PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"):
        raise invalid("Unknown text type")
    if request.context and request.context.entries and request.context.article_and_parent_comment:
        raise invalid(
            "Context can have either entries or article_and_parent_comment, but both fields were "
            "populated."
        )


def _check_form(request: AnalyzeCommentRequest) -> None:
    """Refuse a request that no model could answer."""
    _check_comment(request)
    if not request.requested_attributes:
        raise invalid("Missing requested_attributes", "NO_REQUESTED_ATTRIBUTES")
    for name, parameters in request.requested_attributes.items():
        if (kind := parameters.score_type) not in ("PROBABILITY", "SCORE_TYPE_UNSPECIFIED"):
            raise invalid(f"Requested score type {kind} is not supported by attribute {name}")


def _check_reply_size(span_scores: int) -> None:
    """Refuse to score thousands of sentences under dozens of spellings of the attributes."""
    if span_scores > limits.SPAN_SCORES:
        message = f"The reply would have over {limits.SPAN_SCORES:,} span scores. Ask for fewer."
        raise invalid(message, cause="too large")


def _unsupported_attributes(
    request: AnalyzeCommentRequest, attributes: Attributes, foreign: list[str]
) -> dict[str, RequestError]:
    """Perspective's error for each attribute that cannot be scored, the unknown ones first."""
    asked = request.requested_attributes
    errors = {name: _unknown(name) for name in asked if plain_name(name) not in attributes.names}
    if foreign:
        source = "requestedLanguages" if request.languages else "detectedLanguages"
        errors |= {name: _foreign(name, foreign, source) for name in asked if name not in errors}
    return errors


def _unknown(name: str) -> RequestError:
    # Only Perspective's own names are logged: any other could be anything, even a post.
    plain = plain_name(name)
    cause = f"unsupported attribute {plain}" if plain in PERSPECTIVE_NAMES else "unknown attribute"
    return invalid(f"Unknown requested attribute: {name}", cause=cause)


def _foreign(name: str, languages: list[str], source: str) -> RequestError:
    return invalid(
        f"Attribute {name} does not support request languages: {', '.join(languages)}",
        "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        "unsupported language",
        languageNotSupportedByAttributeError={source: languages, "attribute": name},
    )


def _whole(text: str) -> Span:
    """The comment as one span."""
    return Span(0, _utf16_length(text), text)


def sentences(text: str) -> list[Span]:
    """The comment's sentences and lines, without the spaces between them."""
    spans, read, end = [], 0, 0
    for sentence in filter(None, map(str.strip, _SENTENCE_GAP.split(text))):
        start = text.index(sentence, read)
        begin = end + _utf16_length(text[read:start])
        read, end = start + len(sentence), begin + _utf16_length(sentence)
        spans.append(Span(begin, end, sentence))
    return spans


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
