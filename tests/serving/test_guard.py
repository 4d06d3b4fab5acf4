import gzip
import json
import re
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse

import pytest

from hatezoo.serving import limits

PREDICT, POST = "/v1/predict", {"text": "hello"}
HEAD = b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\n"


def status_after(service, request):
    with service.connect(HEAD + request) as connection:
        return int(connection.recv(4096).split()[1])


def test_the_key(start):
    service = start(key="sesame")
    for way in (
        {"params": {"key": "sesame"}},
        {"headers": {"X-Goog-Api-Key": "sesame"}},
        {"headers": {"Authorization": "Bearer sesame"}},
    ):
        assert service.post(PREDICT, POST, **way).status_code == 200
    for path in (PREDICT, "/v1/predict/batch", "/v1alpha1/comments:analyze"):
        assert service.post(path, POST).json()["error"]["status"] == "PERMISSION_DENIED"
        error = service.post(path, POST, params={"key": "sésame"}).json()["error"]
        assert (error["code"], error["details"][0]["reason"]) == (400, "API_KEY_INVALID")
    assert service.call("GET", "/health").status_code == 200
    assert service.call("GET", "/openapi.json").json()["paths"][PREDICT]["post"]["security"]


def test_a_base64_key_may_be_pasted_into_the_address(start):
    service = start(key="se+sa/me==")
    assert service.post(f"{PREDICT}?key=se+sa/me==", POST).ok
    assert service.post(PREDICT, POST, params={"key": "se+sa/me=="}).ok


def test_a_large_body_is_refused_before_it_ends(service):
    assert status_after(service, b"Content-Length: 1048577\r\n\r\n") == 413
    chunked = b"Transfer-Encoding: chunked\r\n\r\n200000\r\n" + b" " * (2**20 + 1)
    assert status_after(service, chunked) == 413
    assert service.call("POST", PREDICT, data=b'{"text": "a"}'.ljust(2**20)).status_code == 200


def test_a_body_that_never_comes(service, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.01)
    assert status_after(service, b"Content-Length: 10\r\n\r\n{") == 408


def test_half_sent_headers_time_out_even_while_they_trickle(start, monkeypatch):
    monkeypatch.setattr(limits, "HEADER_SECONDS", 0.1)
    service = start()
    with service.connect() as silent, service.connect(HEAD + b"X-Slow: ") as slow:
        for _ in range(1000):
            if select.select([slow], [], [], 0.02)[0]:
                break
            slow.sendall(b"a")
        assert slow.recv(4096, socket.MSG_DONTWAIT).startswith(b"HTTP/1.1 408")
        assert silent.recv(4096) == b""
    assert service.stats()["refused"] == {"slow headers": 1}


def test_the_header_clock_runs_neither_during_a_request_nor_between_two(start, model, monkeypatch):
    monkeypatch.setattr(limits, "HEADER_SECONDS", 0.2)
    request = HEAD + b'Content-Length: 17\r\n\r\n{"text": "stall"}'
    with start().connect(request) as connection:
        assert not select.select([connection], [], [], 0.3)[0]
        model.gate.set()
        reply = HTTPResponse(connection)
        reply.begin()
        assert b"neither" in reply.read() and not select.select([connection], [], [], 0.3)[0]
        connection.sendall(HEAD)
        assert connection.recv(4096).startswith(b"HTTP/1.1 408")


def test_endless_headers_are_refused(start):
    service = start()
    with service.connect(b"GET /health HTTP/1.1\r\nCookie: ".ljust(2**16 + 1, b"a")) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 400")
    assert service.stats()["refused"] == {"too large": 1}


@pytest.mark.parametrize("sent_at_first", [0, 16])
def test_an_offer_of_http_2_is_ignored(service, sent_at_first):
    body = b'{"text": "fool"}'
    head = (
        b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade, HTTP2-Settings\r\n"
        b"Upgrade: h2c\r\nHTTP2-Settings: AAEAAEAA\r\nContent-Length: 16\r\n\r\n"
    )
    with service.connect() as connection:
        for _ in range(2):
            connection.sendall(head + body[:sent_at_first])
            service.stats()  # Time for the service to read that much.
            connection.sendall(body[sent_at_first:])
            reply = HTTPResponse(connection)
            reply.begin()
            assert json.load(reply)["scores"]["offensive"] == 0.25


def test_what_is_not_http_gets_the_usual_error(service):
    with service.connect(b"hello there\r\n\r\n") as connection:
        assert b"not valid HTTP" in connection.recv(4096)


def test_a_batch_whose_client_has_gone_is_dropped(start, model, wait_until):
    service, body = start(), json.dumps({"texts": ["stall " + "a" * 994] * 1000})
    head = f"POST /v1/predict/batch HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    with service.connect(f"{head}\r\n\r\n{body}".encode()):
        assert model.stalled.acquire(timeout=60)
    wait_until(lambda: service.stats()["abandoned"] == 1)
    model.gate.set()
    assert service.post("/v1/predict/batch", {"texts": ["b"] * 1000}).ok
    assert sum(text.startswith("stall") for call in model.calls for text in call) == 16


def test_a_body_may_be_compressed(service):
    def status(body):
        headers = {"Content-Encoding": "gzip"}
        return service.call("POST", PREDICT, data=body, headers=headers).status_code

    plain = b'{"text": "a"}'
    assert status(gzip.compress(plain.ljust(2**20))) == 200
    assert status(gzip.compress(plain.ljust(2**20 + 1))) == 413
    assert status(plain) == status(gzip.compress(plain)[:-4]) == 400


def test_refusals_are_counted_by_cause_and_logged_sparingly(start, capfd):
    service = start(key="sesame")
    for _ in range(12):
        service.post(PREDICT, POST)
    service.post(PREDICT, POST, params={"key": "private"})
    service.post(PREDICT, {"private": 1}, params={"key": "sesame"})
    assert service.call("GET", PREDICT).headers["Allow"] == "POST"
    assert service.stats() == {
        "refused": {"missing key": 12, "wrong key": 1, "malformed request": 1, "wrong method": 1},
        "dropped": {},
        "abandoned": 0,
    }
    log = capfd.readouterr().err
    assert re.findall(r"\(missing key\): (\d+)", log) == ["1", "10"] and "private" not in log


@pytest.mark.parametrize("limit", ["REQUESTS", "EXPLANATION_REQUESTS"])
def test_a_full_queue_refuses_at_once_and_recovers(start, model, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    service, post = start(), {**POST, "explain": True}
    with ThreadPoolExecutor() as pool:
        held = pool.submit(service.post, PREDICT, {**post, "text": "stall"})
        assert model.stalled.acquire(timeout=60)
        refused = service.post(PREDICT, post)
        health = service.call("GET", "/health")
        model.gate.set()
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert health.ok and held.result().ok and service.post(PREDICT, post).ok


def test_a_long_explanation_holds_up_nobody(start, model):
    service, model.stalls_in = start(), "hatezoo-explain"
    with ThreadPoolExecutor() as pool:
        held = pool.submit(service.post, PREDICT, {"text": "stall", "explain": True})
        assert model.stalled.acquire(timeout=60)
        assert service.post(PREDICT, POST).ok
        assert service.post(PREDICT, {**POST, "explain": True}).ok
        assert not held.done()
        model.gate.set()


def test_a_request_in_flight_is_answered_on_shutdown(start, model, wait_until):
    service = start()
    with ThreadPoolExecutor() as pool:
        held = pool.submit(service.post, PREDICT, {"text": "stall fool"})
        assert model.stalled.acquire(timeout=60)
        service.server.should_exit = True
        wait_until(lambda: not service.server.servers[0].is_serving())
        model.gate.set()
    assert held.result().json()["scores"]["offensive"] == 0.25


@pytest.mark.parametrize(("word", "kind"), [("crash", "RuntimeError"), ("nan", "FloatingPoint")])
def test_a_failure_gives_no_number_and_logs_no_post(start, capfd, word, kind):
    reply = start(key="sesame").post(PREDICT, {"text": f"{word} private"}, params={"key": "sesame"})
    assert (reply.status_code, reply.json()["error"]["status"]) == (500, "INTERNAL")
    said = "".join(capfd.readouterr()) + reply.text
    assert kind in said and "private" not in said and "sesame" not in said


def test_metrics_count_requests_latency_flags_and_refusals(start):
    service = start()
    service.post("/v1/predict/batch", {"texts": ["hello", "vermin vermin", "fool " * 9]})
    asked = {"comment": {"text": "vermin vermin"}, "requestedAttributes": {"TOXICITY": {}}}
    service.post("/v1alpha1/comments:analyze", asked)
    service.post(PREDICT, POST)
    service.post(PREDICT, {})
    service.post("/private", POST)
    reply = service.call("GET", "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain") and "private" not in reply.text
    assert set(reply.text.splitlines()) >= {
        'hatezoo_requests_total{route="/v1/predict",status="200"} 1.0',
        'hatezoo_requests_total{route="/v1/predict",status="400"} 1.0',
        'hatezoo_request_duration_seconds_bucket{le="+Inf",route="/v1/predict"} 2.0',
        "hatezoo_posts_total 5.0",
        "hatezoo_flagged_total 3.0",
        'hatezoo_refused_total{cause="unknown route"} 1.0',
    }
