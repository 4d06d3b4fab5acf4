"""What Perspective refuses. Clients match on these types and messages, so they are its own."""

from collections.abc import Collection
from typing import Any

from hatezoo.serving import limits
from hatezoo.serving.perspective.comments import is_english
from hatezoo.serving.perspective.messages import AnalyzeCommentRequest
from hatezoo.serving.replies import Refusal

_ERROR = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"


def invalid(message: str, kind: str = "INVALID_REQUEST", **particulars: Any) -> Refusal:
    """Perspective's error of the type `kind`."""
    return Refusal(400, message, {"@type": _ERROR, "errorType": kind, **particulars})


def check_form(request: AnalyzeCommentRequest) -> None:
    """Refuse a request that no model could answer."""
    if not request.comment.text:
        raise invalid("Comment must be non-empty.", "COMMENT_EMPTY")
    if (size := len(request.comment.text.encode("utf-8", "replace"))) > limits.POST_BYTES:
        raise invalid(
            f"Comment text was too many bytes. Value ({size}) exceeded limit "
            f"({limits.POST_BYTES}).",
            "COMMENT_TOO_LONG",
        )
    if request.comment.type == "HTML":
        raise invalid("Currently, only 'PLAIN_TEXT' comments are supported")
    if request.comment.type not in ("PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"):
        raise invalid("Unknown text type")
    if request.context and request.context.entries and request.context.article_and_parent_comment:
        raise invalid(
            "Context can have either entries or article_and_parent_comment, but both fields were "
            "populated."
        )
    if not request.requested_attributes:
        raise invalid("Missing requested_attributes", "NO_REQUESTED_ATTRIBUTES")
    for name, parameters in request.requested_attributes.items():
        if (kind := parameters.score_type) not in ("PROBABILITY", "SCORE_TYPE_UNSPECIFIED"):
            raise invalid(f"Requested score type {kind} is not supported by attribute {name}")


def effective_languages(request: AnalyzeCommentRequest, detected: list[str]) -> list[str]:
    """Those that the request names; else English if the comment has any; else its main one."""
    if not (request.languages or detected):
        raise invalid("Unable to detect language", "LANGUAGE_DETECTION_FAILED")
    return request.languages or list(filter(is_english, detected)) or detected[:1]


def scorable_attributes(
    request: AnalyzeCommentRequest, known: Collection[str], languages: list[str]
) -> list[str]:
    """The attributes to score. Any other is an error, unless the request says to drop it."""
    foreign = [code for code in languages if not is_english(code)]
    if not request.drop_unsupported_attributes:
        for name in request.requested_attributes:
            if name not in known:
                raise invalid(f"Unknown requested attribute: {name}")
        if foreign:
            name = next(iter(request.requested_attributes))
            source = "requestedLanguages" if request.languages else "detectedLanguages"
            raise invalid(
                f"Attribute {name} does not support request languages: {', '.join(foreign)}",
                "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
                languageNotSupportedByAttributeError={source: foreign, "attribute": name},
            )
    return [] if foreign else [name for name in request.requested_attributes if name in known]
