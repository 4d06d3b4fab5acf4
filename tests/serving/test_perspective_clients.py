"""Google's own Python client, and requests in the shapes that other clients send."""

import email
import gzip
import json
import random
from contextlib import ExitStack, contextmanager

import httplib2
import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from hatezoo.serving import limits

ANALYZE, SUGGEST = "/v1alpha1/comments:analyze", "/v1alpha1/comments:suggestscore"
ERROR = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
MULTIPART = {"Content-Type": "multipart/mixed; boundary=cut"}


@contextmanager
def googles_client(service, key="sesame"):
    with discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=key,
        discoveryServiceUrl=f"{service.url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
        cache_discovery=False,
        # No proxy and no search for credentials: the test talks to loopback alone.
        http=httplib2.Http(proxy_info=None),
    ) as client:
        yield client


def about(text, **fields):
    return {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}, **fields}


def toxicity(reply):
    return reply["attributeScores"]["TOXICITY"]["summaryScore"]["value"]


def test_googles_client_needs_only_the_address(start):
    service = start(key="sesame")
    both = {"TOXICITY": {}, "IDENTITY_ATTACK": {}}
    body = about("you are a fool", requestedAttributes=both, clientToken="c-1", doNotStore=True)
    scores = {"TOXICITY": 0.333333, "IDENTITY_ATTACK": 0.0833333}  # 1 : 8 : 3
    scores = {name: {"value": value, "type": "PROBABILITY"} for name, value in scores.items()}
    with googles_client(service) as client:
        request = client.comments().analyze(body=body)
        assert request.uri.startswith(f"{service.url}{ANALYZE}?")
        assert request.execute() == {
            "attributeScores": {
                name: {"spanScores": [{"begin": 0, "end": 14, "score": one}], "summaryScore": one}
                for name, one in scores.items()
            },
            "languages": ["en"],
            "clientToken": "c-1",
            "detectedLanguages": ["en"],
        }
        with pytest.raises(HttpError) as refused:
            client.comments().analyze(body=about("")).execute()
    assert refused.value.reason == "Comment must be non-empty."
    assert refused.value.error_details == [{"@type": ERROR, "errorType": "COMMENT_EMPTY"}]


def test_googles_batch_answers_each_call_on_its_own(start):
    service, replies = start(key="sesame"), {}
    long_id = "a post, with an identifier that is folded over two lines / é " * 2
    suggestion = {"comment": {"text": "a"}, "attributeScores": {"SPAM": {}}, "clientToken": "s"}
    with googles_client(service) as client, googles_client(service, "wrong") as stranger:
        batch = client.new_batch_http_request(lambda name, *reply: replies.update({name: reply}))
        batch.add(client.comments().analyze(body=about("fool\r\n\r\n😀")), request_id=long_id)
        batch.add(client.comments().analyze(body=about("")), request_id="empty")
        batch.add(client.comments().analyze(body=about("crash")), request_id="crash")
        batch.add(stranger.comments().analyze(body=about("fool")), request_id="stranger")
        batch.add(client.comments().suggestscore(body=suggestion), request_id="suggestion")
        batch.add(client.comments().analyze(body=about("hello")), request_id="last")
        batch.execute()
    assert (toxicity(replies[long_id][0]), toxicity(replies["last"][0])) == (0.333333, 0.2)
    assert replies["suggestion"] == ({"detectedLanguages": ["en"], "clientToken": "s"}, None)
    assert replies["empty"][1].reason == "Comment must be non-empty."
    assert [replies[name][1].status_code for name in ("crash", "stranger")] == [500, 400]
    assert service.stats()["refused"] == {"empty post": 1, "internal error": 1, "wrong key": 1}


def multipart(*calls):
    parts = (f"--cut\r\nContent-Type: application/http\r\n\r\n{call}\r\n" for call in calls)
    return f"{''.join(parts)}--cut--\r\n".encode()


def test_a_call_in_a_batch_needs_its_own_key_or_the_batchs(start):
    service, body = start(key="sesame"), json.dumps(about("fool é"), ensure_ascii=False)
    calls = multipart(
        f"POST {ANALYZE}\r\n\r\n{body}",
        f"POST {service.url}{ANALYZE} HTTP/1.1\r\nX-Goog-Api-Key: sesame\r\n\r\n{body}",
    )

    def statuses(path, **headers):
        reply = service.call("POST", path, data=calls, headers=MULTIPART | headers)
        parsed = email.message_from_string(
            f"Content-Type: {reply.headers['Content-Type']}\n\n{reply.text}"
        )
        return [part.get_payload().split()[1] for part in parsed.get_payload()]

    assert statuses("/batch") == ["403", "200"]
    assert statuses("/batch?key=sesame") == ["200", "200"]
    assert statuses("/batch", Authorization="Bearer sesame") == ["200", "200"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"{}", "whole multipart/mixed"),
        (multipart(f"POST {ANALYZE}\n\n{{}}")[:-9], "whole multipart/mixed"),
        (multipart("POST /batch\n\n"), "must be a POST to a method"),
        (multipart(f"GET {ANALYZE}\n\n"), "must be a POST to a method"),
        (multipart(*[f"POST {ANALYZE}\n\n"] * 1001), "has 1,001 requests"),
        (multipart(*[f"POST {ANALYZE}\n\n"] * 10), "reply would be over 1,000 bytes"),
    ],
    ids=["json", "cut short", "nested", "get", "too many", "long reply"],
)
def test_a_bad_batch_is_refused_whole(service, monkeypatch, body, said):
    monkeypatch.setattr(limits, "MULTIPART_REPLY_BYTES", 1000)
    reply = service.call("POST", "/batch", data=body, headers=MULTIPART)
    assert said in reply.json()["error"]["message"]


def test_a_damaged_batch_is_never_an_internal_error(start):
    service, rng = start(), random.Random(0)
    whole = multipart(*[f"POST {ANALYZE}?key=a HTTP/1.1\nAuthorization: b\n\n{{}}"] * 2)
    whole = whole.replace(b"http\r\n", b"http\r\nContent-ID: <c>\r\n")
    statuses = set()
    for at in range(0, len(whole), 3):
        body = whole[:at] + rng.choice([b"", b"\xff", b"\n", b"\0", b"%"]) + whole[at + 1 :]
        statuses.add(service.call("POST", "/batch", data=body, headers=MULTIPART).status_code)
    assert statuses == {200, 400} and "internal error" not in service.stats()["refused"]


def test_stalled_uploads_without_a_key_keep_out_nobody_who_has_one(start):
    service = start(key="sesame")
    head = b"POST /batch HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n"
    with ExitStack() as stack:
        stalled = []
        for _ in range(limits.MULTIPART_REQUESTS + 8):
            stalled.append(stack.enter_context(service.connect(head)))
            assert stalled[-1].recv(4096).startswith(b"HTTP/1.1 100")
        for outer, inner in [("?key=sesame", ""), ("", "?key=sesame")]:
            body = multipart(f"POST {ANALYZE}{inner}\n\n{json.dumps(about('fool'))}")
            reply = service.call("POST", f"/batch{outer}", data=body, headers=MULTIPART)
            assert "0.333333" in reply.text
        # The oldest made way, so no more than the limit are ever held in memory.
        assert stalled[0].recv(4096).startswith(b"HTTP/1.1 408")
        assert service.stats()["refused"] == {"slow body": 9}


@pytest.mark.parametrize(
    "body",
    [
        '{comment: {text: "you fool"},\n languages: ["en"],\n requestedAttributes: {TOXICITY:{}} }',
        '{"comment": {"text": "you fool"}, "requestedAttributes": {"TOXICITY": {}},}',
        "{'comment': {'text': 'you fool é'}, 'requestedAttributes': {'TOXICITY': {}}}",
        '{comment: {text: "fool", type: 1}, requestedAttributes: {TOXICITY: {scoreType: 1}}}',
    ],
)
def test_json_as_loose_as_google_takes_it(service, body):
    assert toxicity(service.call("POST", ANALYZE, data=body.encode()).json()) == 0.333333


def test_a_batch_stops_when_its_client_leaves(start, model, wait_until):
    service = start()
    body = multipart(*(f"POST {ANALYZE}\n\n{json.dumps(about(one))}" for one in ("stall", "next")))
    head = f"POST /batch HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    with service.connect(
        f"{head}Content-Type: {MULTIPART['Content-Type']}\r\n\r\n".encode() + body
    ):
        assert model.stalled.acquire(timeout=60)
    wait_until(lambda: service.stats()["abandoned"] == 1)
    model.gate.set()
    assert service.post(ANALYZE, about("later")).ok and model.calls == [["stall"], ["later"]]


@pytest.mark.parametrize(
    "fields",
    [
        pytest.param(
            {
                "doNotStore": True,
                "sessionId": "https://forum.example_7",
                "requestedAttributes": {"SEVERE_TOXICITY": {"scoreType": "PROBABILITY"}},
            },
            id="Discourse",
        ),
        pytest.param(
            {"doNotStore": False, "requestedAttributes": {"TOXICITY": {}}, "languages": ["en"]},
            id="Coral",
        ),
        pytest.param(
            {"requestedAttributes": {"TOXICITY": {}, "SEVERE_TOXICITY": {}}, "doNotStore": True},
            id="perspective-api-client",
        ),
        pytest.param(
            {
                "spanAnnotations": False,
                "requestedAttributes": {"SEVERE_TOXICITY_EXPERIMENTAL": {}, "TOXICITY": None},
                "doNotStore": False,
                "languages": "en",
            },
            id="peRspective",
        ),
    ],
)
def test_what_other_clients_ask(start, fields):
    service = start(key="sesame", attributes=["severe_toxicity"])
    reply = service.post(f"{ANALYZE}?key=sesame", {"comment": {"text": "fool"}, **fields}).json()
    # peRspective takes the reply's first field, and reads the spans, not the summary.
    scores = next(iter(reply.values()))
    assert list(scores) == list(fields["requestedAttributes"])
    for name, one in scores.items():
        assert [span["score"] for span in one["spanScores"]] == [one["summaryScore"]]
        assert one["summaryScore"]["value"] == (0.333333 if name == "TOXICITY" else 0.5)


def test_a_compressed_request(service):
    body = gzip.compress(json.dumps(about("fool")).encode())
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/json; charset=UTF-8"}
    assert toxicity(service.call("POST", ANALYZE, data=body, headers=headers).json()) == 0.333333


def test_corals_feedback_is_acknowledged_and_not_scored(start, model):
    service = start()
    feedback = {
        "comment": {"text": "fool"},
        "context": {"entries": [{"text": json.dumps({"url": "https://news.example/a"})}]},
        "attributeScores": {"TOXICITY": {"summaryScore": {"value": 1}}},
        "languages": ["de"],
        "communityId": "Coral:https://news.example",
        "clientToken": "comment:7",
    }
    assert service.post(SUGGEST, feedback).json() == {
        "detectedLanguages": ["en"],
        "requestedLanguages": ["de"],
        "clientToken": "comment:7",
    }
    assert model.calls == []
    for wrong in ({"comment": {}}, {"attributeScores": {"TOXICITY": {"summaryScore": 1}}}):
        assert service.post(SUGGEST, feedback | wrong).json()["error"]["details"][0]["errorType"]
