"""The preset from raw text to scores, beside alt-profanity-check."""

import random
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from math import ceil
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.peers import peers_python, piped
from benchmarks.timing import median_ratio, take_turns, tweets
from hatezoo.audit.model import ScoringFunction
from hatezoo.console import note
from hatezoo.data import load_corpus
from hatezoo.errors import UnavailableError
from hatezoo.reports.tables import markdown_table

PEER = "alt-profanity-check"
_LONG = 500  # Characters.
# Posts for each second of a pass.
_TWEETS, _LONG_COMMENTS = 8000, 600


def measure(seconds: float, passes: int) -> dict[str, Any]:
    """Each detector's posts a second in each pass, on tweets and on long comments."""
    comments = [text for text in load_corpus("wikipedia-toxic").texts if len(text) > _LONG]
    random.Random(0).shuffle(comments)
    samples = {
        "tweets": tweets()[: ceil(_TWEETS * seconds)],
        "long comments": comments[: ceil(_LONG_COMMENTS * seconds)],
    }
    worker = str(Path(__file__).with_name("preset_worker.py"))
    with ExitStack() as stack:
        commands = {"preset": [sys.executable, "-P", worker, str(Path(__file__).parents[1])]}
        try:
            commands[PEER] = [str(peers_python()), "-I", worker, PEER]
        except UnavailableError as error:
            note(f"{PEER} is not run. {error}")
        timers = {name: stack.enter_context(piped(one, name)) for name, one in commands.items()}
        rows = []
        for kind, posts in samples.items():
            note(f"Scoring {len(posts):,} {kind}")
            sides = {name: partial(_rate, timer, posts) for name, timer in timers.items()}
            rows.append({"kind": kind, "posts": len(posts), "rates": take_turns(sides, passes)})
    return {"rows": rows}


def _rate(timer: ScoringFunction, posts: list[str]) -> float:
    [seconds] = timer(posts)
    return round(len(posts) / seconds, 1)


def tables(result: Mapping[str, Any]) -> dict[str, str]:
    header = ["Posts", "In a pass", "Posts/s", f"Against {PEER}"]
    rows = [
        [
            row["kind"],
            row["posts"],
            round(median(rates["preset"])),
            f"{median_ratio(rates['preset'], rates[PEER]):.2f}×" if PEER in rates else "not run",
        ]
        for row in result["rows"]
        for rates in [row["rates"]]
    ]
    method = (
        "From raw text to every class and attribute, in one call on a freshly loaded model. The "
        f"tweets are Davidson et al.'s, and the comments are Wikipedia's of over {_LONG} "
        f"characters. Medians of {result['passes']} passes, taken in turns on {result['hardware']}."
    )
    return {"benchmark-preset": f"{markdown_table(header, rows)}\n\n{method}"}
