import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from types import SimpleNamespace

import pytest

from hatezoo.cli import main
from hatezoo.data import Corpus
from hatezoo.storage.saved import load_scorer


@pytest.fixture
def hatezoo(capsys, tmp_path, monkeypatch):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def model_path():
    return Path(__file__).parents[1] / "fixtures" / "version-1.hatezoo"


@pytest.fixture
def scorer(model_path):
    return load_scorer(model_path)


@pytest.fixture(scope="session")
def attributes_model(model_path):
    """Hate, neither and offensive, with the attributes insult and threat."""
    return model_path.with_name("version-2-attributes.hatezoo")


@pytest.fixture
def spawn(tmp_path):
    """Start a command as a process of its own, in an empty folder and an ASCII locale."""
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for name in ("TF_CPP_MIN_LOG_LEVEL", "PYTHONUNBUFFERED"):
        environment.pop(name, None)

    with ExitStack() as processes:
        # A shell's background job ignores Ctrl-C, and so would its children.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        processes.callback(signal.signal, signal.SIGINT, previous)
        # The same goes for SIGHUP under nohup.
        previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)
        processes.callback(signal.signal, signal.SIGHUP, previous)

        def start(*arguments, stdout=PIPE):
            command = [sys.executable, "-m", "hatezoo", *map(str, arguments)]
            process = Popen(
                command, stdin=PIPE, stdout=stdout, stderr=PIPE, cwd=tmp_path, env=environment
            )
            processes.enter_context(process)
            processes.callback(process.kill)
            return process

        yield start


@pytest.fixture
def fits(monkeypatch, model_path):
    """What training was asked to do. Instead of doing it, each call gives the saved model."""
    calls = []

    def record(recipe, config, options, data):
        asked = {"recipe": recipe, "config": config, "options": options, "data": data}
        calls.append(SimpleNamespace(**asked, texts=list(data.posts)))
        return load_scorer(model_path), {}

    monkeypatch.setattr("hatezoo.classifier.fit_scorer", record)
    return calls


@pytest.fixture
def split_corpus(monkeypatch, scorer):
    """Stands in for TRAC: each post names its split, and has one of the saved model's classes."""
    rows = [
        (f"{split} post {label} {number}", str(label), split)
        for split, size in {"train": 4, "dev": 3, "fb": 2, "sm": 1}.items()
        for label in scorer.classes
        for number in range(size)
    ]
    corpus = Corpus("trac", *map(list, zip(*rows, strict=True)), benign=scorer.benign_label)
    monkeypatch.setattr("hatezoo.data.corpora.load_corpus", lambda name: corpus)
    return corpus.name
