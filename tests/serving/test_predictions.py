import pytest

BATCH = "/v1/predict/batch"


def test_one_post(service):
    assert service.post("/v1/predict", {"text": "Vermin, vermin"}).json() == {
        "prediction": "hate",
        "scores": {"hate": 0.625, "neither": 0.333333, "offensive": 0.041667},  # 15 : 8 : 1
    }


def test_the_largest_batch_keeps_its_order(service):
    results = service.post(BATCH, {"texts": ["hello", "", "fool", "fool vermin"] * 250}).json()
    assert [one["scores"]["offensive"] for one in results["results"]] == [
        *(0.1, 0, 0.25, 0.157895)
    ] * 250
    assert service.post(BATCH, {"texts": []}).json() == {"results": []}


def test_explanations(service):
    reply = service.post(BATCH, {"texts": ["😀 Vermin", ""], "explain": True}).json()
    assert reply["results"][0]["explanation"] == {
        "label": "hate",
        "probability": 0.470588,
        "method": "phrases",
        "words": [
            # Two of its phrases, a third of its weight, hold the other word.
            {"text": "😀", "start": 0, "end": 1, "weight": 0.123529},
            {"text": "Vermin", "start": 2, "end": 8, "weight": 0.370588},  # 8/17 - 1/10
        ],
    }
    assert reply["results"][1]["explanation"]["words"] == []


def test_attributes_are_given_only_on_request(start):
    service = start(attributes=["insult", "threat"])
    assert list(service.post("/v1/predict", {"text": "fool"}).json()) == ["prediction", "scores"]
    reply = service.post(BATCH, {"texts": ["fool", "hurt", " "], "attributes": True}).json()
    assert [one["attributes"] for one in reply["results"]] == [
        {"insult": 0.5, "threat": 0.05},
        {"insult": 0.1, "threat": 0.75},
        {"insult": 0, "threat": 0},
    ]
    assert service.post(BATCH, {"texts": [], "attributes": True}).json() == {"results": []}


def test_an_attribute_or_a_chosen_class_is_explained(start):
    service = start(classes=[7, 8, 9], attributes=["insult", "threat"])

    def explained(label):
        post = {"text": "hurt fool", "explain": True, "label": label}
        one = service.post("/v1/predict", post).json()["explanation"]
        return one["label"], one["probability"], [word["weight"] for word in one["words"]]

    assert explained("threat") == ("threat", 0.75, [0.7, round(0.7 / 3, 6)])
    assert explained(9) == explained("9") == (9, 0.25, [0.05, 0.15])


def test_a_multi_label_model_predicts_a_list(start):
    service = start(classes=["a", "b", "c"], benign=None, label_thresholds=[0.4, 0.9, 0.15])
    posts = {"texts": ["hello", "fool", "vermin fool"], "explain": True}
    results = service.post(BATCH, posts).json()["results"]
    assert [one["prediction"] for one in results] == [[], ["c"], ["a", "c"]]  # Last, 8 : 8 : 3
    assert results[0]["scores"] == {"a": 0.1, "b": 0.8, "c": 0.1}
    assert results[0]["explanation"]["label"] == "b"


def test_a_verdict(start):
    posts = ["hello", "fool fool", " ", "Ich finde diesen Beitrag wirklich schlecht"]
    reply = start(threshold=0.4).post(BATCH, {"texts": posts, "verdict": True}).json()
    plain = {
        "flagged": False,
        "harm": 0.2,
        "threshold": 0.4,
        "blank": False,
        "foreign_language": None,
        "wholly_foreign": False,
    }
    assert [one["verdict"] for one in reply["results"]] == [
        plain,
        plain | {"flagged": True, "harm": 0.428571},  # 1 : 8 : 5
        plain | {"blank": True, "harm": 0},
        plain | {"foreign_language": "de", "wholly_foreign": True},
    ]


def test_a_model_with_no_harmless_class_predicts_and_flags_nothing(start):
    service = start(benign=None, multi_label=False)
    reply = service.post("/v1/predict", {"text": "vermin vermin", "verdict": True}).json()
    assert (reply["prediction"], reply["verdict"]["flagged"]) == ("hate", None)
    assert "hatezoo_flagged_total 0.0" in service.call("GET", "/metrics").text


def test_half_a_character_comes_back_as_it_went(service):
    reply = service.post("/v1/predict", {"text": "fool \ud83d", "explain": True}).json()
    assert reply["explanation"]["words"][1]["text"] == "\ud83d"


@pytest.mark.parametrize(
    ("path", "body", "said"),
    [
        ("/v1/predict", {"txt": "a"}, "Unknown field 'txt'"),
        ("/v1/predict", {"text": 3}, "text: Input should be a valid string"),
        ("/v1/predict", ["a"], "must be a JSON object"),
        ("/v1/predict", {"text": "é" * 10_241}, "text has 20,482 bytes"),
        ("/v1/predict", {"text": "a", "attributes": True}, "has no attributes"),
        ("/v1/predict", {"text": "a", "label": "hate"}, 'Add "explain"'),
        ("/v1/predict", {"text": "a", "explain": True, "label": "b"}, "hate, neither, offensive"),
        (BATCH, {"texts": ["a", "a" * 20_481]}, "texts.1 has 20,481 bytes"),
        (BATCH, {"texts": ["a"] * 1001}, "at most 1000"),
        (BATCH, {"texts": ["a"] * 33, "explain": True}, "the limit is 32"),
    ],
)
def test_a_bad_request_is_told_why(service, path, body, said):
    reply = service.post(path, body)
    assert reply.status_code == reply.json()["error"]["code"] == 400
    assert said in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    "body", [b"", b"{", b'{"text": "\xff"}', b"[" * 5000, b"{a:" * 5000, b"{a: 1} b"]
)
def test_a_body_that_is_not_json(service, body):
    reply = service.call("POST", "/v1/predict", data=body)
    assert (reply.status_code, reply.json()["error"]["status"]) == (400, "INVALID_ARGUMENT")


def test_json_needs_no_content_type(service):
    reply = service.call("POST", "/v1/predict", data=b'{"text": "hello"}')
    assert reply.json()["scores"]["neither"] == 0.8


def test_the_routes_are_these_and_no_more(service):
    assert set(service.call("GET", "/openapi.json").json()["paths"]) == {
        *("/v1/predict", BATCH, "/health", "/stats", "/metrics", "/$discovery/rest", "/batch"),
        *("/v1alpha1/comments:analyze", "/v1alpha1/comments:suggestscore"),
    }
    assert service.call("GET", "/health").json() == {"status": "ok", "model": {"threshold": None}}
    assert service.call("GET", "/docs").json()["error"]["status"] == "NOT_FOUND"
