"""Work that goes wrong on cue. Workers import this module, so it is not a test file."""

import os
import signal
import time
from pathlib import Path

from hatezoo.errors import HatezooError, warn
from hatezoo.scoring.scorer import Scorer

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

    def score(self, texts):
        if os.getpid() != self.provenance["driver"]:
            folder = Path(self.provenance["folder"])
            (folder / f"{os.getpid()}.worker").touch()
            if FATAL in texts:
                die_once(folder / "killed")
        return super().score(texts)


def task(how, folder, advance):
    advance(0.5)
    if how == "dies once":
        die_once(folder / "killed")
    if how == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    if how == "warns":
        warn("Few posts.")
    if how == "has a bug":
        raise KeyError("lost")
    if how == "mistaken":
        (folder / "mistake").touch()
        raise HatezooError("Mend it.")
    if how.startswith("waits for "):
        wait_for(folder / how.removeprefix("waits for "))
    return float(os.getpid())


def timed_nap(seconds):
    started = time.time()
    time.sleep(seconds)
    return started, time.time()


def wait_for(path):
    deadline = time.monotonic() + 300
    while not path.exists():
        if time.monotonic() > deadline:
            raise TimeoutError(path)
        time.sleep(0.1)
