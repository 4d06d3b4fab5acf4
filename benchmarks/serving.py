"""Load `hatezoo serve` on loopback: at a fixed rate, flat out, and beside large batches."""

import argparse
import asyncio
import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from hatezoo.console import note
from hatezoo.data import load_corpus
from hatezoo.errors import HatezooError, UnavailableError
from hatezoo.experiments.runner import hardware, versions
from hatezoo.files import check_writable, write_text
from hatezoo.reports.tables import markdown_table

RATE = 500
CONNECTIONS = 64
BATCHES = 8
RATE_BESIDE_BATCHES = 50

_HOST = "127.0.0.1"
_TIMEOUT_SECONDS = 30
_MEMORY_SAMPLES = 10
_BATCH_POSTS = 1000
_LONG_POST = 1000  # Characters. A thousand such posts nearly fill the largest body.
_BATCH_TIMEOUT_SECONDS = 300
_PATIENCE_SECONDS = 1
_DRAINING_SECONDS = 1


@dataclass(frozen=True)
class Service:
    """A running `hatezoo serve`."""

    port: int
    process: psutil.Process
    answers_perspective: bool


@contextmanager
def running_service(*options: str) -> Iterator[Service]:
    """The command itself, in a process of its own."""
    command = [sys.executable, "-m", "hatezoo", "serve", "--port", "0", *options]
    environment = {name: value for name, value in os.environ.items() if name != "HATEZOO_API_KEY"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stderr is not None
        log, said = process.stderr, ""
        # A pipe that nobody reads would fill, and stop the service.
        echo = threading.Thread(target=sys.stderr.writelines, args=[log], daemon=True)
        try:
            while not (address := re.search(r"Serving on \S+:(\d+)", said)):
                if not (line := log.readline()):
                    raise HatezooError(said.strip().removeprefix("error: "))
                said += line
            echo.start()
            yield Service(int(address[1]), psutil.Process(process.pid), "TOXICITY" in said)
        finally:
            process.terminate()
            if echo.is_alive():
                echo.join()


def encoded_requests(texts: Sequence[str], *, perspective: bool) -> list[bytes]:
    """A request for each post, ready to send; with `perspective`, every other one in its form."""
    requests = []
    for number, text in enumerate(texts):
        path, fields = "/v1/predict", dict[str, Any](text=text)
        if perspective and number % 2:
            path = "/v1alpha1/comments:analyze"
            fields = {"comment": fields, "requestedAttributes": {"TOXICITY": {}}}
            fields["languages"] = ["en"]
        requests.append(_encoded(path, fields))
    return requests


def encoded_batch(texts: Sequence[str]) -> bytes:
    """A request with the most posts that a batch may have, each made of `texts` end to end."""
    # Without characters that JSON escapes, a post's length is its size in the body.
    joined = re.sub(r'[^ -~]|["\\]', " ", " ".join(texts))
    size = _BATCH_POSTS * _LONG_POST
    joined *= size // len(joined) + 1
    posts = [joined[start : start + _LONG_POST] for start in range(0, size, _LONG_POST)]
    return _encoded("/v1/predict/batch", {"texts": posts})


def _encoded(path: str, fields: Mapping[str, Any]) -> bytes:
    body = json.dumps(fields)
    head = f"POST {path} HTTP/1.1\r\nHost: {_HOST}\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


class Connection:
    """The least HTTP that will do, since the client shares its cores with the service."""

    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def succeeds(self, request: bytes, seconds: float = _TIMEOUT_SECONDS) -> bool:
        """Whether the request gets a whole reply with the status 200 in time. If not, hang up."""
        with suppress(OSError, EOFError):
            async with asyncio.timeout(seconds):
                self._streams = self._streams or await asyncio.open_connection(_HOST, self._port)
                reader, writer = self._streams
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                if length := re.search(rb"content-length: (\d+)", head):
                    await reader.readexactly(int(length[1]))
                    return head.startswith(b"HTTP/1.1 200")
        self.close()
        return False

    def close(self) -> None:
        """Hang up. The next request connects again."""
        if self._streams:
            self._streams[1].close()
        self._streams = None


async def load(
    service: Service, requests: Iterator[bytes], count: int, rate: float | None
) -> dict[str, Any]:
    """Send `count` requests, at `rate` a second or else as fast as they are answered.

    At a fixed rate, latency counts from when a request was due. Otherwise a stall would hold
    back the very requests that would have shown it.
    """
    numbers, latencies, memory = iter(range(count)), np.zeros(count), []
    sampled = {count * step // _MEMORY_SAMPLES - 1 for step in range(1, _MEMORY_SAMPLES + 1)}
    start = time.perf_counter()

    async def client() -> int:
        connection, errors = Connection(service.port), 0
        for number in numbers:
            due = start + number / rate if rate else time.perf_counter()
            await asyncio.sleep(due - time.perf_counter())
            errors += not await connection.succeeds(next(requests))
            latencies[number] = time.perf_counter() - due
            if number in sampled:
                memory.append(round(service.process.memory_info().rss / 2**20, 1))
        connection.close()
        return errors

    errors = sum(await asyncio.gather(*(client() for _ in range(CONNECTIONS))))
    median, p99 = np.percentile(latencies, [50, 99]) * 1000
    return {
        "offered_rate": rate,
        "requests": count,
        "rate": round((count - errors) / (time.perf_counter() - start), 1),
        "median_ms": round(median, 2),
        "p99_ms": round(p99, 2),
        "errors": errors,
        "memory_mb": memory,
    }


async def load_beside_batches(
    service: Service, requests: Iterator[bytes], count: int, batch: bytes, *, abandoned: bool
) -> dict[str, Any]:
    """Single posts at a fixed rate, while other clients send one large batch after another.

    Those clients wait for each reply, or else hang up on it after a second. At the end they all
    hang up, and the CPU time that the service goes on to use is measured.
    """
    patience = _PATIENCE_SECONDS if abandoned else _BATCH_TIMEOUT_SECONDS
    answered: list[bool] = []

    async def client() -> None:
        with closing(Connection(service.port)) as connection:
            while True:
                answered.append(await connection.succeeds(batch, patience))

    clients = [asyncio.create_task(client()) for _ in range(BATCHES)]
    singles = await load(service, requests, count, RATE_BESIDE_BATCHES)
    for one in clients:
        one.cancel()
    await asyncio.wait(clients)
    used = _cpu_seconds(service)
    await asyncio.sleep(_DRAINING_SECONDS)
    return singles | {
        "batches": "abandoned" if abandoned else "awaited",
        "batches_answered": sum(answered),
        "batches_unanswered": answered.count(False),
        "cpu_seconds_after": round(_cpu_seconds(service) - used, 2),
    }


def _cpu_seconds(service: Service) -> float:
    times = service.process.cpu_times()
    return float(times.user + times.system)


def measure(model: str | None, count: int) -> dict[str, Any]:
    """`count` requests at the fixed rate, a fifth as many flat out, and a few beside batches."""
    try:
        corpus = load_corpus("davidson")
    except UnavailableError:
        corpus = load_corpus("sample")
    texts = random.Random(0).sample(corpus.texts, len(corpus.texts))
    with running_service(*(["--model", model] if model else [])) as service:
        requests = cycle(encoded_requests(texts, perspective=service.answers_perspective))
        few, batch = max(count // 50, _MEMORY_SAMPLES), encoded_batch(texts)
        seconds = count / RATE + 2 * few / RATE_BESIDE_BATCHES
        note(f"Sending requests, which takes over {seconds:.0f} seconds")
        loads = [
            asyncio.run(load(service, requests, count, RATE)),
            asyncio.run(load(service, requests, count // 5, None)),
            asyncio.run(load_beside_batches(service, requests, few, batch, abandoned=False)),
            asyncio.run(load_beside_batches(service, requests, few, batch, abandoned=True)),
        ]
    return {
        "hardware": hardware(),
        "versions": versions(),
        "model": Path(model).name if model else None,
        "corpus": corpus.name,
        "connections": CONNECTIONS,
        "perspective": service.answers_perspective,
        "loads": loads,
    }


def table(run: Mapping[str, Any]) -> str:
    """A run as Markdown: its figures, and how they were measured."""
    header = ["Load", "Requests", "Answered/s", "Median, ms", "p99, ms", "Errors"]
    header.append("Memory after 10%, 50%, 100%, MB")
    rows = [
        [
            _title(one),
            one["requests"],
            round(one["rate"]),
            f"{one['median_ms']:.1f}",
            f"{one['p99_ms']:.1f}",
            one["errors"],
            ", ".join(f"{one['memory_mb'][tenth]:.0f}" for tenth in (0, 4, 9)),
        ]
        for one in run["loads"]
    ]
    model = f"`{run['model']}`" if run["model"] else "the default preset"
    routes = "half of them in Perspective's form" if run["perspective"] else "all to `/v1/predict`"
    return (
        f"{markdown_table(header, rows)}\n\n"
        f"Single posts from `{run['corpus']}`, {routes}, over {run['connections']} connections, "
        f"scored by {model}. {_about_batches(run['loads'])}"
        f"The client and the service share {run['hardware']}; {run['versions']}."
    )


def _title(one: Mapping[str, Any]) -> str:
    rate = f"{one['offered_rate']:,} a second" if one["offered_rate"] else "flat out"
    return f"{rate}, beside {BATCHES} {one['batches']} batches" if "batches" in one else rate


def _about_batches(loads: Sequence[Mapping[str, Any]]) -> str:
    if not (after := [one["cpu_seconds_after"] for one in loads if "batches" in one]):
        return ""
    return (
        f"Each batch has {_BATCH_POSTS:,} posts of {_LONG_POST:,} characters, and is sent again as "
        f"soon as it is answered, or abandoned after {_PATIENCE_SECONDS} s. In the "
        f"{_DRAINING_SECONDS} s after the batches' clients had left, the service used at most "
        f"{max(after):.2f} s of CPU. "
    )


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.serving", description=__doc__)
    parser.add_argument("--model", help="a preset or a saved model; by default, the default preset")
    parser.add_argument("--requests", type=int, default=100_000, help="at the fixed rate")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for serving.json")
    options = parser.parse_args(arguments)
    if options.requests < 5 * _MEMORY_SAMPLES:
        parser.error(f"--requests must be at least {5 * _MEMORY_SAMPLES}")
    try:
        destination = check_writable(options.out / "serving.json")
        run = measure(options.model, options.requests)
    except HatezooError as error:
        note(f"error: {error}")
        return 2
    write_text(destination, json.dumps(run, indent=1) + "\n")
    print(table(run))
    return 0


if __name__ == "__main__":
    sys.exit(main())
