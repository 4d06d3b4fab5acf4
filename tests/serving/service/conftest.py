"""A real server on loopback, around a model whose scores can be worked out by hand."""

import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
import requests

from hatezoo.recipe import Config, Featurizer
from hatezoo.serving.server import address_of, create_server, listen
from hatezoo.zoo.scorer import Scorer


class Counting(Featurizer):
    """Featurizer and network in one. The odds of its classes are 1 + 7 per 'vermin', to 8, to
    1 + 2 per 'fool'. A call with 'stall' waits for `gate`, and 'crash' and 'nan' break it."""

    fit = from_state = state = None

    def __init__(self):
        self.calls, self.gate, self.stalled = [], threading.Event(), threading.Semaphore(0)
        self.stalls_in = "hatezoo"

    def clean(self, text):
        return text.lower()

    def windows(self, cleaned):
        return [cleaned]

    def encode(self, cleaned):
        return list(cleaned)

    def __call__(self, texts):
        self.calls.append(texts)
        words = " ".join(texts).split()
        if "stall" in words and threading.current_thread().name.startswith(self.stalls_in):
            self.stalled.release()
            assert self.gate.wait(30)
        if "crash" in words:
            raise RuntimeError(f"Cannot read {texts}")
        odds = [[1 + 7 * text.count("vermin"), 8, 1 + 2 * text.count("fool")] for text in texts]
        return np.array(odds) * (np.nan if "nan" in words else 1)


class Service:
    def __init__(self, server, listener):
        self.server, self.url = server, address_of(listener)
        self.address = listener.getsockname()

    def call(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, timeout=60, **options)

    def post(self, path, body, **options):
        return self.call("POST", path, json=body, **options)


def _scorer(model, classes=("hate", "neither", "offensive")):
    return Scorer(
        recipe=None,
        config=Config(),
        featurizer=model,
        network=model,
        classes=list(classes),
        benign=1,
    )


def _wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def _running(scorer, key=None):
    with listen("127.0.0.1", 0) as listener:
        server = create_server(scorer, key)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        service = Service(server, listener)
        thread.start()
        _wait_until(lambda: server.started)
        try:
            yield service
        finally:
            scorer.network.gate.set()
            server.should_exit = True
            thread.join(60)


@pytest.fixture
def wait_until():
    return _wait_until


@pytest.fixture
def model():
    return Counting()


@pytest.fixture
def scorer(model):
    return _scorer(model)


@pytest.fixture
def start(model):
    """Starts a service of the test's own, around `model`."""
    with ExitStack() as services:
        yield lambda key=None, **how: services.enter_context(_running(_scorer(model, **how), key))


@pytest.fixture(scope="module")
def service():
    with _running(_scorer(Counting())) as shared:
        yield shared
