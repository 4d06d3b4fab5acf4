"""Work that goes wrong on cue. Workers import this module, so it is not a test file."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.reproduce.jobs import Outcome
from hatezoo.zoo.scorer import Scorer

FATAL = "the post that stops a worker"


def die_once(marker):
    if not marker.exists():
        marker.write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)


class Watched(Scorer):
    """Leaves a file named after each worker that scores. `FATAL` kills the first to meet it."""

    @classmethod
    def like(cls, scorer, folder):
        folder.mkdir()
        watch = {"folder": str(folder), "driver": os.getpid()}
        return cls(**{**vars(scorer), "provenance": watch})

    def probabilities(self, texts):
        if os.getpid() != self.provenance["driver"]:
            folder = Path(self.provenance["folder"])
            (folder / f"{os.getpid()}.worker").touch()
            if FATAL in texts:
                die_once(folder / "killed")
        return super().probabilities(texts)


def work(how, folder, advance):
    advance(0.5)
    if how == "dies once":
        die_once(folder / "killed")
    if how == "mistaken":
        (folder / "mistake").touch()
        raise HatezooError("Mend it.")
    if how == "waits for a row":
        wait_for(folder / "paper.csv")
    if how == "waits for the mistake":
        wait_for(folder / "mistake")
    scores = {"mean": np.random.default_rng(len(how)).random(9).mean(), "pid": os.getpid()}
    return Outcome(scores, {"curve": [0.5]}, {"labels": np.arange(3)})


def wait_for(path):
    deadline = time.monotonic() + 300
    while not path.exists():
        if time.monotonic() > deadline:
            raise TimeoutError(path)
        time.sleep(0.1)
