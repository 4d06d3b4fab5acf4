import asyncio
import hashlib
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest
import requests

from benchmarks import serving
from hatezoo.cli import main
from hatezoo.serving import server
from hatezoo.serving.server import listen

MODEL = Path(__file__).parents[1] / "fixtures" / "version-1.hatezoo"


def test_a_saved_model_is_served_on_loopback_without_tensorflow_or_an_access_log():
    recorded = json.loads(MODEL.with_suffix(".json").read_bytes())
    code = "import sys; sys.modules['tensorflow'] = None; from hatezoo.cli import main; main()"
    options = ["--drop-unsupported-attributes"]
    asked = {"comment": {"text": "a"}, "requestedAttributes": {"SPAM": {}, "IDENTITY_ATTACK": {}}}
    with subprocess.Popen(
        [sys.executable, "-c", code, "serve", "--model", MODEL, "--port", "0", *options],
        env={**os.environ, "HATEZOO_API_KEY": "sesame"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            greeting = process.stdout.readline() + process.stdout.readline()
            url = re.search(r"Serving on (http://127\.0\.0\.1:\d+)", greeting)[1]
            with requests.Session() as session:
                session.trust_env = False
                batch = {"texts": recorded["posts"], "explain": True}
                refused = session.post(f"{url}/v1/predict/batch?key=wrong", json=batch)
                reply = session.post(f"{url}/v1/predict/batch?key=sesame", json=batch).json()
                assert session.post(f"{url}/v1alpha1/comments:analyze?key=sesame", json=asked).ok
                model = session.get(f"{url}/health").json()["model"]
        finally:
            process.terminate()
        assert process.stdout.read().splitlines() == [
            "warning: Requests refused (wrong key): 1 so far. GET /stats has every count.",
            "warning: Attributes dropped (unsupported attribute SPAM): 1 so far. "
            "GET /stats has every count.",
            "In all, 1 refused (wrong key: 1).",
            "In all, 1 dropped (unsupported attribute SPAM: 1).",
        ]
    assert process.returncode == 128 + signal.SIGTERM
    assert model["name"] == "version-1.hatezoo"
    assert model["sha256"] == hashlib.sha256(MODEL.read_bytes()).hexdigest()
    assert "Perspective attributes: IDENTITY_ATTACK." in greeting and refused.status_code == 400
    assert [one["prediction"] for one in reply["results"]] == recorded["predictions"]
    for result, expected in zip(reply["results"], recorded["probabilities"], strict=True):
        assert list(result["scores"].values()) == pytest.approx(expected, abs=1e-4)


@contextmanager
def stopping(stop, wait_until, workers):
    """The command, told to stop during two requests. It answers one, and awaits the other."""
    # A shell's background jobs, and nohup's, start with these signals ignored.
    code = (
        "from signal import *; signal(SIGINT, default_int_handler); signal(SIGHUP, SIG_DFL); "
        "from hatezoo.cli import main; main()"
    )
    command = [sys.executable, "-c", code, "serve", "--model", MODEL, "--port", "0"]
    with subprocess.Popen(
        [*command, "--workers", workers], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            greeting = process.stderr.readline() + process.stderr.readline()
            address = "127.0.0.1", int(re.search(r"127\.0\.0\.1:(\d+)", greeting)[1])

            def is_closed():
                with socket.socket() as probe:
                    return probe.connect_ex(address) != 0

            with ExitStack() as stack:
                connect = partial(socket.create_connection, address, timeout=60)
                connections = [stack.enter_context(connect()) for _ in range(2)]
                for connection in connections:
                    connection.sendall(
                        b"POST /v1/predict HTTP/1.1\r\nHost: localhost\r\n"
                        b"Content-Length: 13\r\nExpect: 100-continue\r\n\r\n"
                    )
                    assert connection.recv(4096).startswith(b"HTTP/1.1 100")
                process.send_signal(stop)
                wait_until(is_closed)
                connections[0].sendall(b'{"text": "a"}')
                assert connections[0].recv(4096).startswith(b"HTTP/1.1 200")
                yield process, connections[1]
        finally:
            process.kill()


def test_a_closed_terminal_lets_requests_finish(wait_until):
    with stopping(signal.SIGHUP, wait_until, "1") as (process, connection):
        connection.sendall(b'{"text": "a"}')
        assert connection.recv(4096).startswith(b"HTTP/1.1 200")
        assert (process.stderr.read(), process.wait()) == ("", 129)


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_second_ctrl_c_stops_at_once_without_a_traceback(wait_until, workers):
    with stopping(signal.SIGINT, wait_until, workers) as (process, _):
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("", 130)


def test_workers_share_the_counts_are_replaced_and_never_outlive_the_command(tmp_path):
    command = [sys.executable, "-m", "hatezoo", "serve", "--model", MODEL, "--port", "0"]
    with subprocess.Popen(
        [*command, "--workers", "2"],
        stderr=subprocess.PIPE,
        text=True,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as process:
        supervisor = psutil.Process(process.pid)

        def workers():
            return [one for one in supervisor.children() if "spawn_main" in str(one.cmdline())]

        def ask_while(paused):
            """So that the other worker answers."""
            paused.suspend()
            with requests.Session() as session:
                session.trust_env, call = False, partial(session.request, timeout=120)
                reply = call("POST", f"{url}/v1/predict", json={"text": "a"}).json()
                assert call("POST", f"{url}/v1/predict", json={}).status_code == 400
                metrics = call("GET", f"{url}/metrics").text
            paused.resume()
            return reply, metrics

        try:
            url = re.search(
                r"Serving on (\S+)", process.stderr.readline() + process.stderr.readline()
            )[1]
            kept, lost = workers()
            first, _ = ask_while(kept)
            lost.kill()
            warnings = process.stderr.readline() + process.stderr.readline()
            assert f"(process {lost.pid}) has stopped, and is being replaced" in warnings
            second, metrics = ask_while(kept)
            assert first == second and "scores" in first
            assert 'hatezoo_requests_total{route="/v1/predict",status="200"} 2.0' in metrics
            assert 'hatezoo_refused_total{cause="malformed request"} 2.0' in metrics
            last = workers()
        finally:
            for one in supervisor.children():
                one.resume()
            process.kill()
        # The pipe ends once the workers, which hold it too, have gone.
        assert "Traceback" not in process.stderr.read() and len(last) == 2


def test_several_workers_get_the_selector_loop_on_windows(monkeypatch):
    config = server._config(print, factory=True, workers=2, loop="asyncio")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        loop = config.get_loop_factory()
    assert loop is asyncio.SelectorEventLoop


def mistake(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["serve", "--model", str(MODEL), *arguments])
    [line] = capsys.readouterr().err.splitlines()
    assert stop.value.code == 2
    return line


@pytest.mark.parametrize(("options", "kept"), [([], 0.6), (["--threshold", "0"], 0)])
def test_the_threshold_is_the_models_own_unless_one_is_given(monkeypatch, options, kept):
    served = []
    monkeypatch.setattr(server, "run", lambda scorer, *_, **__: served.append(scorer))
    model = str(MODEL.with_name("version-2-attributes.hatezoo"))
    with suppress(SystemExit):
        main(["serve", "--model", model, "--port", "0", *options])
    assert [scorer.threshold for scorer in served] == [kept]


def test_mistakes(capsys, monkeypatch):
    with listen("127.0.0.1", 0) as taken:
        assert "already in use" in mistake(capsys, "--port", str(taken.getsockname()[1]))
    assert "--host is empty" in mistake(capsys, "--host", "")
    assert "--threshold" in mistake(capsys, "--port", "0", "--threshold", "80")
    monkeypatch.setenv("HATEZOO_API_KEY", "")
    assert "HATEZOO_API_KEY must be" in mistake(capsys)
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert mistake(capsys).endswith('run: pip install ".[serve]"')


def test_the_benchmark_counts_requests_and_errors(tmp_path, monkeypatch):
    good, bad = serving.encoded_requests(["hello", "a" * 30_000], perspective=False)
    monkeypatch.setattr(serving, "encoded_requests", lambda *_, **__: [good] * 4 + [bad])
    monkeypatch.setattr(serving, "_DRAINING_SECONDS", 0.01)
    monkeypatch.delenv("HATEZOO_DATA", raising=False)
    assert serving.main(["--model", str(MODEL), "--requests", "50", "--out", str(tmp_path)]) == 0
    run = json.loads((tmp_path / "serving.json").read_bytes())
    assert [(one["requests"], one["errors"]) for one in run["loads"]] == [(50, 10), *[(10, 2)] * 3]
    assert re.search(r"\| 500 a second +\| +50 \|", serving.table(run))
    assert "beside 8 abandoned batches" in serving.table(run)


def test_the_benchmarks_batch_is_one_that_the_service_takes(service):
    body = serving.encoded_batch(['a "quoted" café\n']).partition(b"\r\n\r\n")[2]
    assert list(map(len, json.loads(body)["texts"])) == [1000] * 1000
    assert service.call("POST", "/v1/predict/batch", data=body).ok
