from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hatezoo.scoring.scorer import Scores
from hatezoo.serving import limits
from hatezoo.serving.perspective.attributes import Attributes, class_columns
from hatezoo.serving.perspective.routes import sentences
from hatezoo.storage.saved import load_scorer

ERROR = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
GERMAN = "Ich finde diesen Beitrag wirklich schlecht"


def analyze(service, text="you are a fool", **fields):
    body = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, **fields}
    return service.post("/v1alpha1/comments:analyze", body).json()


def score(value):
    return {"value": value, "type": "PROBABILITY"}


def summaries(reply):
    return {name: one["summaryScore"]["value"] for name, one in reply["attributeScores"].items()}


def asking(*names):
    return {"requestedAttributes": {name: {} for name in names}}


def test_attributes_come_before_classes_and_keep_the_callers_spelling(start):
    service = start(attributes=["toxicity", "threat"])
    expected = {"TOXICITY": 0.5, "TOXICITY@6": 0.5, "IDENTITY_ATTACK_EXPERIMENTAL": 0.0833333}
    expected |= {"THREAT_EXPERIMENTAL": 0.05, "THREAT_EXPERIMENTAL@2": 0.05}
    assert summaries(analyze(service, **asking(*expected))) == expected
    for name in ("threat", "THREAT@", "THREAT@2_EXPERIMENTAL", "INSULT@2"):
        assert analyze(service, **asking(name))["error"]["message"].endswith(f"attribute: {name}")


def test_a_stored_mapping_applies_to_this_route_alone(start):
    scale = {"perspective_scale": {"insult": [[0, 0], [0.2, 0.6], [1, 1]]}}
    service = start(attributes=["insult", "threat"], provenance=scale)
    assert summaries(analyze(service, **asking("INSULT", "THREAT"))) == {
        "INSULT": 0.75,  # 0.5 is three eighths of the way from 0.2 to 1.
        "THREAT": 0.05,
    }
    above = {"INSULT": {"scoreThreshold": 0.7}}
    assert summaries(analyze(service, requestedAttributes=above)) == {"INSULT": 0.75}
    own = service.post("/v1/predict", {"text": "fool", "attributes": True}).json()
    assert own["attributes"]["insult"] == 0.5


def test_the_labels_of_a_multi_label_model_are_not_added_up(start):
    service = start(classes=["hate", "Obscene", "toxic"], benign=None, threshold=0.5)
    expected = {"IDENTITY_ATTACK": 0.0833333, "PROFANITY": 0.666667, "TOXICITY": 0.25}
    assert summaries(analyze(service, **asking(*expected))) == expected


def test_all_seven_attributes_are_served(scorer):
    seven = "toxicity severe_toxicity identity_attack insult profanity threat sexually_explicit"
    scorer.attributes = seven.split()
    assert Attributes(scorer).names == seven.upper().split()


def test_the_service_may_drop_attributes_but_never_all_of_them(start):
    service = start(drop_unsupported=True)
    reply = analyze(service, **asking("SPAM@1", "TOXICITY", "A_PRIVATE_WORD"))
    assert summaries(reply) == {"TOXICITY": 0.333333}
    assert analyze(service, **asking("SPAM"))["error"]["code"] == 400
    assert analyze(service, GERMAN)["error"]["code"] == 400
    assert service.stats() == {
        "refused": {"unsupported attribute SPAM": 1, "unsupported language": 1},
        "dropped": {"unsupported attribute SPAM": 1, "unknown attribute": 1},
        "abandoned": 0,
    }


def test_a_reply_of_too_many_spans_is_refused(service, monkeypatch):
    monkeypatch.setattr(limits, "SPAN_SCORES", 3)
    fields = {"spanAnnotations": True, **asking("TOXICITY", "TOXICITY@6")}
    assert "over 3 span scores" in analyze(service, "One. Two.", **fields)["error"]["message"]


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
    assert [span.text for span in sentences("好。真的！？是 हाँ। ना")] == [
        "好。",
        "真的！？",
        "是 हाँ।",
        "ना",
    ]
    assert sentences(' "Go." See 3.5 now\n\n go!  ') == [
        *((1, 6, '"Go."'), (7, 18, "See 3.5 now"), (21, 24, "go!"))
    ]


def test_googles_loose_json_is_accepted(service):
    reply = analyze(service, languages="en-GB", client_token="t", doNotStore="true", context=None)
    assert (reply["languages"], reply["clientToken"]) == (["en-GB"], "t")
    # 1 : 8 : 3, so the comment was read past its raw line break.
    body = '{"comment": {"text": "you\nfool", "type": "plain_text"}, "requestedAttributes": %s}'
    data = body % '{"TOXICITY": {"scoreType": "1"}}'
    reply = service.call("POST", "/v1alpha1/comments:analyze", data=data).json()
    assert summaries(reply) == {"TOXICITY": 0.333333}


def test_an_identifier_may_be_a_number(service):
    reply = analyze(service, clientToken=7, sessionId=8, communityId=9)
    assert reply["clientToken"] == "7" and summaries(reply) == summaries(analyze(service))


@pytest.mark.parametrize("code", ["", "auto", "und"])
def test_a_language_that_is_not_set_is_detected(service, code):
    assert analyze(service, languages=[code])["languages"] == ["en"]
    assert analyze(service, GERMAN, languages=[code])["error"]["message"].endswith("languages: de")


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


@pytest.mark.parametrize(
    "text", ["lol", "no u", "123 😀", "a\x00\ud83d\ufffe", "𝐲𝐨𝐮 𝐟𝐨𝐨𝐥", "EZ EZ EZ", "ez ez gg wp"]
)
def test_doubt_counts_for_english(service, text):
    reply = analyze(service, text)
    assert reply["detectedLanguages"] == ["en"] and "attributeScores" in reply


@pytest.mark.parametrize(
    ("text", "detected"),
    [
        ("уоu аrе а соmрlеtе fооl", ["en"]),
        ("Мне кажется, что эта статья совсем не интересная", ["ru"]),
        (f"Ja. {GERMAN}. Das will ich so nicht haben.", ["de"]),
        (f"{GERMAN}. " * 30 + "And you are a fool.", ["de", "en"]),
        (f"{GERMAN}. {GERMAN}, kill yourself", ["de", "en"]),
        ("Мне кажется, что эта статья совсем не интересная, idiot", ["ru", "en"]),
    ],
)
def test_english_is_scored_in_disguise_or_after_another_language(service, text, detected):
    reply = analyze(service, text, dropUnsupportedAttributes=True)
    assert reply["detectedLanguages"] == detected
    assert ("attributeScores" in reply) == ("en" in detected)


def test_a_foreign_comment_that_the_model_flags_is_scored(service):
    reply = analyze(service, f"vermin {GERMAN}, du vermin")
    assert (reply["detectedLanguages"], reply["languages"]) == (["de"], ["en"])
    assert summaries(reply) == {"TOXICITY": 0.666667}  # 15 : 8 : 1


def test_the_languages_are_the_models(start, monkeypatch):
    unnamed = start(provenance={"data": {"english": False}})
    assert analyze(unnamed, GERMAN)["languages"] == ["de"] and summaries(analyze(unnamed, GERMAN))

    monkeypatch.setattr("hatezoo.scoring.scorer.Scorer.languages", ["de"])
    german = start()
    assert [analyze(german, text)["languages"] for text in (GERMAN, "EZ EZ EZ")] == [["de"]] * 2
    assert analyze(german, languages=["en"])["error"]["message"].endswith("languages: en")


@pytest.fixture
def adapted():
    return load_scorer(Path(__file__).parents[1] / "fixtures" / "version-2-adapted.hatezoo")


def test_a_model_adapted_to_another_language_keeps_english(adapted):
    for language, known in {"de": ["de", "en"], "en": ["en"], "mul": []}.items():
        adapted.config = replace(adapted.config, language=language)
        assert adapted.languages == known


def toxicity(scorer, rows):
    return Attributes(scorer).values("TOXICITY", Scores(np.array(rows), {})).tolist()


def test_an_adapted_models_toxicity_is_its_own_with_each_labels_threshold_at_0_7(adapted):
    adapted.label_thresholds = [0.2, 0.8]
    rows = [[0, 0], [0.1, 0.2], [0.2, 0.4], [0.1, 0.9], [1, 0]]
    assert toxicity(adapted, rows) == pytest.approx([0, 0.35, 0.7, 0.85, 1])
    scores = adapted.score("The Vorlaks are locusts")
    assert Attributes(adapted).values("THREAT", scores) == scores.attributes["threat"]


@pytest.mark.parametrize("threshold", [None, 0, 0.02, 0.5, 0.93, 1])
def test_an_adapted_models_toxicity_reaches_0_7_just_when_it_flags(adapted, threshold):
    adapted.config = replace(adapted.config, multi_label=False, num_classes=3)
    adapted.classes, adapted.benign, adapted.threshold = ["a", "fine", "b"], 1, threshold
    rows = [[0, 1, 0], [1, 0, 0], *np.random.default_rng(0).dirichlet([1, 1, 1], 500)]
    values = np.array(toxicity(adapted, rows))
    assert (
        (values >= 0.7) == adapted.flagged(rows)
    ).all() and 0 <= values.min() <= values.max() <= 1


@pytest.mark.parametrize(
    ("fields", "kind", "said"),
    [
        ({"text": "é" * 10_241}, "COMMENT_TOO_LONG", "Value (20482) exceeded limit (20480)"),
        ({"requestedAttributes": {}}, "NO_REQUESTED_ATTRIBUTES", "Missing requested_attributes"),
        ({"requestedAttributes": {"THREAT": {}}}, "INVALID_REQUEST", "attribute: THREAT"),
        ({"requestedAttributes": {"TOXICITY": {"scoreType": "RAW"}}}, "INVALID_REQUEST", "RAW"),
        ({"comment": {"text": "a", "type": "HTML"}}, "INVALID_REQUEST", "only 'PLAIN_TEXT'"),
        ({"comment": {"text": "a", "type": 2}}, "INVALID_REQUEST", "only 'PLAIN_TEXT'"),
        ({"comment": {"text": "a", "type": 3}}, "INVALID_REQUEST", "comment.type"),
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
    assert class_columns(classes, 0) == expected
