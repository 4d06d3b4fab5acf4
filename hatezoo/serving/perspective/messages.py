"""Perspective's requests, responses and errors, and the discovery document that describes them."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

from hatezoo.serving.replies import RequestError
from hatezoo.version import __version__

VERSION = "v1alpha1"
ANALYZE_PATH = f"{VERSION}/comments:analyze"
SUGGEST_PATH = f"{VERSION}/comments:suggestscore"
BATCH_PATH = "batch"

_ERROR = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"


def invalid(
    message: str, kind: str = "INVALID_REQUEST", cause: str | None = None, **particulars: Any
) -> RequestError:
    """Perspective's error of the type `kind`."""
    return RequestError(
        400, message, {"@type": _ERROR, "errorType": kind, **particulars}, cause=cause
    )


def _enum(*names: str) -> BeforeValidator:
    """In Google's JSON, a value of an enumeration is its name, in any case, or its number."""
    spelled = {key: name for number, name in enumerate(names) for key in (name, str(number))}
    return BeforeValidator(lambda value: spelled.get(str(value).upper(), value))


_TextType = Annotated[str, _enum("TEXT_TYPE_UNSPECIFIED", "PLAIN_TEXT", "HTML")]
_ScoreType = Annotated[
    str, _enum("SCORE_TYPE_UNSPECIFIED", "PROBABILITY", "STD_DEV_SCORE", "PERCENTILE", "RAW")
]
# A client that sent its row numbers here, and fails open, would let every comment through.
_Identifier = Annotated[str, Field(coerce_numbers_to_str=True)]


class _Message(BaseModel):
    """Parsed as Google parses JSON: either spelling of a name, null for unset, no unknown names."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        if data is None:
            return {}
        if isinstance(data, dict):
            return {name: value for name, value in data.items() if value is not None}
        return data


class TextEntry(_Message):
    """A piece of text. Only the type PLAIN_TEXT is scored."""

    text: str = ""
    type: _TextType = "PLAIN_TEXT"


class ArticleAndParentComment(_Message):
    """What a comment answers."""

    article: TextEntry = TextEntry()
    parent_comment: TextEntry = TextEntry()


class Context(_Message):
    """What surrounds a comment. It does not affect the scores."""

    entries: list[TextEntry] = Field(default=[], fail_fast=True)
    article_and_parent_comment: ArticleAndParentComment | None = None


class AttributeParameters(_Message):
    """How to report an attribute. Scores below the threshold are left out."""

    score_type: _ScoreType = "PROBABILITY"
    score_threshold: float = Field(default=0, allow_inf_nan=False)


class CommentRequest(_Message):
    """What the requests of both methods have."""

    comment: TextEntry = TextEntry()
    context: Context | None = None
    languages: list[str] = Field(default=[], fail_fast=True)
    client_token: _Identifier = ""
    session_id: _Identifier = ""
    community_id: _Identifier = ""

    @field_validator("languages", mode="before")
    @classmethod
    def _as_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("languages")
    @classmethod
    def _named(cls, codes: list[str]) -> list[str]:
        """A client whose language is not set sends one of these. They ask for detection."""
        return [code for code in codes if code.strip().lower() not in ("", "auto", "und")]


class AnalyzeCommentRequest(CommentRequest):
    """A comment and the attributes to score. Nothing is stored, whatever doNotStore says."""

    requested_attributes: dict[str, AttributeParameters] = Field(default={}, max_length=100)
    span_annotations: bool = False
    drop_unsupported_attributes: bool = False
    do_not_store: bool = False


class Score(_Message):
    """A probability."""

    value: float = 0
    type: _ScoreType = "PROBABILITY"


class SpanScore(_Message):
    """The score of a part of the comment. Offsets count UTF-16 units, and the end is exclusive."""

    begin: int = 0
    end: int = 0
    score: Score = Score()


class AttributeScores(_Message):
    """One attribute's scores for the comment's parts, and for the whole."""

    span_scores: list[SpanScore] = Field(default=[], fail_fast=True)
    summary_score: Score | None = None


class AnalyzeCommentResponse(_Message):
    """The scores that reach their thresholds. A field that would be empty is left out."""

    attribute_scores: dict[str, AttributeScores] = {}
    languages: list[str] = []
    client_token: str = ""
    detected_languages: list[str] = []


class SuggestCommentScoreRequest(CommentRequest):
    """The scores that a comment should have had. They are checked for their form and discarded."""

    attribute_scores: dict[str, AttributeScores] = Field(default={}, max_length=100)


class SuggestCommentScoreResponse(_Message):
    """An acknowledgement. A field that would be empty is left out."""

    detected_languages: list[str] = []
    requested_languages: list[str] = []
    client_token: str = ""


_METHODS: dict[str, tuple[str, type[BaseModel], type[BaseModel]]] = {
    "analyze": (ANALYZE_PATH, AnalyzeCommentRequest, AnalyzeCommentResponse),
    "suggestscore": (
        SUGGEST_PATH,
        SuggestCommentScoreRequest,
        SuggestCommentScoreResponse,
    ),
}


def _schemas() -> dict[str, Any]:
    found: dict[str, Any] = {}
    for _, request, response in _METHODS.values():
        for message in (request, response):
            schema = message.model_json_schema(ref_template="{model}")
            found |= {**schema.pop("$defs", {}), message.__name__: schema}
    return {name: {"id": name, **_plain(schema)} for name, schema in found.items()}


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """The part of a JSON Schema that the discovery format has too. It has no unions with null."""
    schema = schema.get("anyOf", [schema])[0]
    plain = {word: schema[word] for word in ("$ref", "type", "description") if word in schema}
    for word in ("items", "additionalProperties"):
        if schema.get(word):
            plain[word] = _plain(schema[word])
    if "properties" in schema:
        plain["properties"] = {name: _plain(one) for name, one in schema["properties"].items()}
    return plain


_SCHEMAS = _schemas()


def discovery_document(root: str) -> dict[str, Any]:
    """The description of a service at the address `root`, which ends with a slash."""
    methods: dict[str, Any] = {
        name: {
            "id": f"commentanalyzer.comments.{name}",
            "description": request.__doc__,
            "httpMethod": "POST",
            "path": path,
            "flatPath": path,
            "parameters": {},
            "parameterOrder": [],
            "request": {"$ref": request.__name__},
            "response": {"$ref": response.__name__},
        }
        for name, (path, request, response) in _METHODS.items()
    }
    parameters = {
        "key": {"type": "string", "location": "query"},
        "alt": {"type": "string", "location": "query", "default": "json", "enum": ["json"]},
        "prettyPrint": {"type": "boolean", "location": "query"},
        "quotaUser": {"type": "string", "location": "query"},
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": f"commentanalyzer:{VERSION}",
        "name": "commentanalyzer",
        "version": VERSION,
        "revision": __version__,
        "title": "hatezoo",
        "description": "A local model that answers requests for the Perspective API.",
        "protocol": "rest",
        "rootUrl": root,
        "baseUrl": root,
        "servicePath": "",
        "basePath": "",
        "batchPath": BATCH_PATH,
        "parameters": parameters,
        "schemas": _SCHEMAS,
        "resources": {"comments": {"methods": methods}},
    }
