"""Third-party detectors ("peers"), each as a function from posts to scores."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from hatezoo.audit.model import ScoringFunction
from hatezoo.console import note
from hatezoo.data.cache import cache_dir
from hatezoo.errors import UnavailableError
from hatezoo.files import write_text

PACKAGES = {"alt-profanity-check": "1.9.1", "hatesonar": "0.1.0"}

_BERT_BATCH = 32


@contextmanager
def packaged_peer(package: str, task: str) -> Iterator[ScoringFunction]:
    """One of `PACKAGES`, in a process of its own. `task` is `hate` or `toxicity`."""
    worker = Path(__file__).with_name("peer_worker.py")
    with piped([str(peers_python()), "-I", str(worker), package, task], package) as score:
        yield score


@contextmanager
def piped(command: Sequence[str], name: str) -> Iterator[ScoringFunction]:
    """A program that answers each line of posts, in JSON, with a line of scores."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
        )
        requests, answers = process.stdin, process.stdout
        assert requests is not None and answers is not None

        def score(posts: list[str]) -> list[float]:
            with suppress(BrokenPipeError):
                print(json.dumps(posts), file=requests, flush=True)
                if answer := answers.readline():
                    return json.loads(answer)
            process.wait()
            log.seek(0)
            raise UnavailableError(f"{name} stopped: {_last_line(log.read())}")

        try:
            score(["A first post, to report a failed start before the audit begins."])
            yield score
        finally:
            process.kill()
            process.communicate()


def peers_python() -> Path:
    """The Python of a separate venv, since alt-profanity-check pins its own scikit-learn."""
    folder = cache_dir() / "peers"
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    pins = [f"{package}=={version}" for package, version in PACKAGES.items()]
    marker = folder / "installed.txt"
    if not (python.exists() and marker.exists() and marker.read_text().split() == pins):
        note(f"Installing {' and '.join(pins)} in {folder}.")
        install = [str(python), "-m", "pip", "install", "--quiet", "--no-compile", *pins]
        for command in ([sys.executable, "-m", "venv", str(folder)], install):
            if (done := subprocess.run(command, capture_output=True, check=False)).returncode:
                note(_last_line(done.stderr))
                raise UnavailableError("It could not be installed. Run again with a network.")
        write_text(marker, "\n".join(pins))
    return python


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]


def bert_head(given: str, label: str) -> ScoringFunction:
    """One label of a multi-label BERT. As in Detoxify, posts are raw and long ones are cut."""
    import keras

    from hatezoo.baselines.transformers.checkpoint import Checkpoint
    from hatezoo.baselines.transformers.model import build_model
    from hatezoo.baselines.transformers.recipe import BertFeaturizer
    from hatezoo.preprocessing import Pipeline
    from hatezoo.scoring.runtimes import KerasNetwork
    from preset.toxic_bert import classifier

    checkpoint = Checkpoint.open(given)
    kernel, bias = (part[..., 0] for part in classifier(checkpoint, [label]))
    length = checkpoint.max_length
    model = build_model({**checkpoint.sizes, "max_length": length}, **checkpoint.weights(length))
    pooled = KerasNetwork(keras.Model(model.input, model.get_layer("encoder").output))
    featurizer = BertFeaturizer(Pipeline([]), checkpoint.tokenizer, length)

    def score(posts: list[str]) -> np.ndarray:
        # Attention pads a batch to its longest post.
        order, logits = np.argsort([len(post) for post in posts]), np.zeros(len(posts))
        for start in range(0, len(posts), _BERT_BATCH):
            batch = order[start : start + _BERT_BATCH]
            logits[batch] = (
                pooled(featurizer.transform([posts[at] for at in batch])) @ kernel + bias
            )
        return (1 + np.tanh(logits / 2)) / 2

    return score
