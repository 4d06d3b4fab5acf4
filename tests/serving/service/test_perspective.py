import httplib2
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from hatezoo.serving.perspective.attributes import attribute_columns
from hatezoo.serving.perspective.comments import detect_languages, sentences

ERROR = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
GERMAN = "Ich finde diesen Beitrag wirklich schlecht"


def analyze(service, text="you are a fool", **fields):
    body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, **fields}
    return service.post("/v1alpha1/comments:analyze", body).json()


def score(value):
    return {"value": value, "type": "PROBABILITY"}


def test_googles_client_needs_only_the_address(start):
    service = start(key="sesame")
    with discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey="sesame",
        discoveryServiceUrl=f"{service.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        cache_discovery=False,
        # No proxy and no search for credentials: the test talks to loopback alone.
        http=httplib2.Http(proxy_info=None),
    ) as client:
        body = {
            "comment": {"text": "you are a fool"},
            "requestedAttributes": {"TOXICITY": {}, "IDENTITY_ATTACK": {}},
            "clientToken": "c-1",
            "doNotStore": True,
        }
        request = client.comments().analyze(body=body)
        assert request.uri.startswith(f"{service.url}/v1alpha1/comments:analyze?")
        assert request.execute() == {
            "attributeScores": {
                name: {
                    "spanScores": [{"begin": 0, "end": 14, "score": score(value)}],
                    "summaryScore": score(value),
                }
                for name, value in [("TOXICITY", 0.333333), ("IDENTITY_ATTACK", 0.0833333)]
            },  # 1 : 8 : 3
            "languages": ["en"],
            "clientToken": "c-1",
            "detectedLanguages": ["en"],
        }
        with pytest.raises(HttpError) as refused:
            client.comments().analyze(body={**body, "comment": {"text": ""}}).execute()
    assert refused.value.reason == "Comment must be non-empty."
    assert refused.value.error_details == [{"@type": ERROR, "errorType": "COMMENT_EMPTY"}]


def test_thresholds_leave_out_spans_then_the_summary_then_the_attribute(service):
    def above(threshold):
        asked = {"TOXICITY": {"scoreThreshold": threshold}}
        reply = analyze(
            service, "Nice 😀. You fool!", requestedAttributes=asked, spanAnnotations=True
        )
        return reply.get("attributeScores")

    nice = {"begin": 0, "end": 8, "score": score(0.2)}
    fool = {"begin": 9, "end": 18, "score": score(0.333333)}
    assert above(0.2)["TOXICITY"] == {"spanScores": [nice, fool], "summaryScore": score(0.333333)}
    assert above(0.3)["TOXICITY"]["spanScores"] == [fool]
    assert above(0.4) is None


def test_sentences():
    assert sentences(' "Go." See 3.5 now\n\n go!  ') == [
        *((1, 6, '"Go."'), (7, 18, "See 3.5 now"), (21, 24, "go!"))
    ]


def test_googles_loose_json_is_accepted(service):
    reply = analyze(service, languages="en-GB", client_token="t", doNotStore="true", context=None)
    assert (reply["languages"], reply["clientToken"]) == (["en-GB"], "t")


@pytest.mark.parametrize(
    ("fields", "source"),
    [({"languages": ["en", "de"]}, "requestedLanguages"), ({"text": GERMAN}, "detectedLanguages")],
)
def test_another_language_is_refused(service, fields, source):
    detail = {
        "@type": ERROR,
        "errorType": "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        "languageNotSupportedByAttributeError": {source: ["de"], "attribute": "TOXICITY"},
    }
    assert analyze(service, **fields)["error"] == {
        "code": 400,
        "message": "Attribute TOXICITY does not support request languages: de",
        "status": "INVALID_ARGUMENT",
        "details": [detail],
    }


def test_a_stated_language_overrules_detection(service):
    reply = analyze(service, GERMAN, languages=["en"])
    assert reply["attributeScores"]["TOXICITY"]["summaryScore"] == score(0.2)
    assert reply["detectedLanguages"] == ["de"]


@pytest.mark.parametrize("text", ["lol", "no u", "123 😀", "a\x00\ud83d\ufffe", "𝐲𝐨𝐮 𝐟𝐨𝐨𝐥"])
def test_doubt_counts_for_english(text):
    assert detect_languages(text) == ["en"]


@pytest.mark.parametrize(
    ("fields", "kind", "said"),
    [
        ({"text": "é" * 10_241}, "COMMENT_TOO_LONG", "Value (20482) exceeded limit (20480)"),
        ({"text": "ᚠᚢᚦ ᚨᚱᚲ"}, "LANGUAGE_DETECTION_FAILED", "Unable to detect language"),
        ({"requestedAttributes": {}}, "NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes"),
        ({"requestedAttributes": {"THREAT": {}}}, "INVALID_REQUEST", "attribute: THREAT"),
        ({"requestedAttributes": {"TOXICITY": {"scoreType": "RAW"}}}, "INVALID_REQUEST", "RAW"),
        ({"comment": {"text": "a", "type": "HTML"}}, "INVALID_REQUEST", "only 'PLAIN_TEXT'"),
        ({"context": {"entries": [{}], "articleAndParentComment": {}}}, "INVALID_REQUEST", "both"),
        ({"langauges": ["en"]}, "INVALID_REQUEST", "Unknown field 'langauges'"),
    ],
)
def test_errors(service, fields, kind, said):
    error = analyze(service, **fields)["error"]
    assert (error["code"], error["details"]) == (400, [{"@type": ERROR, "errorType": kind}])
    assert said in error["message"]


def test_a_model_of_hate_alone_has_no_toxicity(start):
    service = start(classes=["hate", "normal", "spam"])
    assert analyze(service)["error"]["message"] == "Unknown requested attribute: TOXICITY"
    both = {"TOXICITY": {}, "IDENTITY_ATTACK": {}}
    dropping = {"requestedAttributes": both, "dropUnsupportedAttributes": True}
    assert list(analyze(service, **dropping)["attributeScores"]) == ["IDENTITY_ATTACK"]
    assert analyze(service, GERMAN, **dropping) == {
        "languages": ["de"],
        "detectedLanguages": ["de"],
    }


@pytest.mark.parametrize(
    ("classes", "expected"),
    [
        (["normal", "abusive", "hateful", "spam"], {"TOXICITY": [2, 1], "IDENTITY_ATTACK": [2]}),
        (["neither", "both", "racism", "sexism"], {"IDENTITY_ATTACK": [1, 2, 3]}),
        (["not hate", "Hate speech"], {"IDENTITY_ATTACK": [1]}),
        (["fine", "toxic"], {"TOXICITY": [1]}),
        ([0, 1], {}),
    ],
)
def test_attributes_follow_the_names_of_the_classes(classes, expected):
    assert attribute_columns(classes, 0) == expected
