"""A real server on loopback, around a model whose scores can be worked out by hand."""

import re
import socket
import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
import requests

from hatezoo.recipe import Config, Featurizer
from hatezoo.scoring.scorer import Scorer
from hatezoo.serving.app import create_app
from hatezoo.serving.server import address_of, create_server, listen


class Counting(Featurizer):
    """Featurizer and network in one. The odds of its classes are 1 + 7 per 'vermin', to 8, to
    1 + 2 per 'fool'. Its attributes, if it has any, are 0.1 + 0.4 per 'fool' and 0.05 + 0.7 per
    'hurt'. A call with 'stall' waits for `gate`, and 'crash' and 'nan' break it."""

    fit = from_state = state = None

    def __init__(self):
        self.calls, self.gate, self.stalled = [], threading.Event(), threading.Semaphore(0)
        self.stalls_in, self.config = "hatezoo", None

    def clean(self, text):
        return re.sub(r"http://\S+", "", text.lower())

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
        others = [[0.1 + 0.4 * one.count("fool"), 0.05 + 0.7 * one.count("hurt")] for one in texts]
        classes = np.array(odds) / np.sum(odds, axis=1, keepdims=True)
        outputs = np.hstack([classes, np.array(others)[:, : self.config.num_attributes]])
        return outputs * (np.nan if "nan" in words else 1)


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

    def connect(self, request=b""):
        connection = socket.create_connection(self.address, timeout=60)
        connection.sendall(request)
        return connection

    def stats(self):
        return self.call("GET", "/stats").json()


def _scorer(model, classes=("hate", "neither", "offensive"), benign=1, attributes=(), **more):
    multi_label = more.pop("multi_label", benign is None)
    model.config = Config(num_classes=3, num_attributes=len(attributes), multi_label=multi_label)
    return Scorer(
        recipe=None,
        config=model.config,
        featurizer=model,
        network=model,
        classes=list(classes),
        benign=benign,
        attributes=list(attributes),
        **more,
    )


def _wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def _running(scorer, key=None, drop_unsupported=False):
    with listen("127.0.0.1", 0) as listener:
        server = create_server(create_app(scorer, key, drop_unsupported=drop_unsupported))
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

        def started(key=None, drop_unsupported=False, **how):
            return services.enter_context(_running(_scorer(model, **how), key, drop_unsupported))

        yield started


@pytest.fixture(scope="module")
def service():
    with _running(_scorer(Counting())) as shared:
        yield shared
