"""One model beside its stock twin.

A shared machine's speed drifts, so the two sides take turns, and a ratio is the median of the
rounds' own ratios.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from benchmarks.contenders import Contender, OurKeras, Stock
from hatezoo.console import note
from hatezoo.zoo.registry import RECIPES

Figure = dict[str, Any]
Call = Callable[..., Any]

LARGER = 10

_POST = "one post about the weather"
_UNTRAINED = {"vectors": "random", "sentiment_epochs": 1}
_USUAL_POSTS = {"deephate": 128}  # Its stock twin would need minutes for ten times the others'.

_contender: Contender


class Sides(NamedTuple):
    """The three contenders' processes."""

    stock: Call
    keras: Call
    onnx: Call


def measure(names: Sequence[str], texts: list[str], usual: int, rounds: int) -> Iterator[Figure]:
    """The figures of registered models, with their papers' settings and random word tables."""
    with (
        tempfile.TemporaryDirectory(prefix="hatezoo-benchmark-") as folder,
        _new_process() as builder,
    ):
        for name in names:
            note(f"Measuring {name}")
            saved = Path(folder) / f"{name}.hatezoo"
            builder.submit(_save_untrained, name, texts, saved).result()
            size = min(usual, _USUAL_POSTS.get(name, usual))
            for figure in _figures(saved, texts, size, rounds):
                yield {"model": name, **figure}


def _figures(saved: Path, texts: list[str], size: int, rounds: int) -> Iterator[Figure]:
    yield from _cold_start(saved, rounds)
    with _sides() as sides:
        for side in sides:
            side("load", saved)
        yield from _throughput(sides, texts[:size], rounds)
        yield _figure("one_post", 1, _turns(sides.onnx, sides.stock, "time_one_post", rounds))
        yield from _throughput(sides, texts[: LARGER * size], 1)


def _throughput(sides: Sides, texts: list[str], rounds: int) -> list[Figure]:
    for side in sides:
        side("prepare", texts)
    tasks = {"training": sides.keras, "prediction": sides.keras, "scoring": sides.onnx}
    figures = [
        _figure(task, len(texts), _turns(ours, sides.stock, f"time_{task}", rounds))
        for task, ours in tasks.items()
    ]
    memory = _turns(sides.keras, sides.stock, "peak_memory", 1)
    return [*figures, _figure("training_memory", len(texts), memory)]


def _turns(ours: Call, stock: Call, method: str, rounds: int) -> list[tuple[float, float]]:
    return [(ours(method), stock(method)) for _ in range(rounds)]


def _figure(task: str, posts: int, pairs: list[tuple[float, float]]) -> Figure:
    """Seconds or megabytes, so a ratio above 1 is in our favour."""
    ours, stock = zip(*pairs, strict=True)
    return {
        "task": task,
        "posts": posts,
        "ours": median(ours),
        "stock": median(stock),
        "ratio": median(theirs / own for own, theirs in pairs),
    }


def _cold_start(saved: Path, rounds: int) -> list[Figure]:
    ours = ["-m", "hatezoo", "predict", _POST, "--model", str(saved)]
    stock = ["-m", "benchmarks.contenders", str(saved), _POST]
    runs = [(_run_python(ours), _run_python(stock)) for _ in range(rounds)]
    return [
        _figure(task, 1, [(own[at], theirs[at]) for own, theirs in runs])
        for at, task in enumerate(["start_up", "scoring_memory"])
    ]


def _run_python(arguments: list[str]) -> tuple[float, float]:
    """A whole process's seconds and peak megabytes."""
    started = time.perf_counter()
    command = [sys.executable, *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * unit / 1e6


def _save_untrained(name: str, texts: list[str], path: Path) -> None:
    """Speed does not depend on the weights, so the network is saved as it was built."""
    from hatezoo.zoo.runtimes import KerasNetwork
    from hatezoo.zoo.saved import save_scorer
    from hatezoo.zoo.scorer import Scorer
    from hatezoo.zoo.training import assemble

    recipe = RECIPES[name]
    settings = {key: value for key, value in _UNTRAINED.items() if hasattr(recipe.config, key)}
    fitted, model = assemble(recipe, recipe.config.updated(settings), texts, seed=0)
    scorer = Scorer(
        recipe=recipe,
        config=fitted.config,
        featurizer=fitted.featurizer,
        network=KerasNetwork(model),
        classes=list(range(fitted.config.num_classes)),
        benign=0,
    )
    save_scorer(scorer, path)


def _new_process(*start: Any) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, get_context("spawn"), *start)


@contextmanager
def _sides() -> Iterator[Sides]:
    with _remote(Stock) as stock, _remote(OurKeras) as keras, _remote(Contender) as onnx:
        yield Sides(stock, keras, onnx)


@contextmanager
def _remote(kind: type[Contender]) -> Iterator[Call]:
    """Call a contender's methods, by name, in a process that it has to itself."""
    with _new_process(_create, (kind,)) as pool:
        yield lambda method, *arguments: pool.submit(_call, method, *arguments).result()


def _create(kind: type[Contender]) -> None:
    global _contender
    _contender = kind()


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_contender, method)(*arguments)
