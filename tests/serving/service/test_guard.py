import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from hatezoo.serving import limits

PREDICT, POST = "/v1/predict", {"text": "hello"}


def status_after(service, request):
    with socket.create_connection(service.address, timeout=60) as connection:
        connection.sendall(b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\n" + request)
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
