"""One model beside its stock twin.

A shared machine's speed drifts, so the two sides take turns, and a ratio is the median of the
rounds' own ratios.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.contenders import Contender, OurKeras, Stock
from hatezoo.zoo.registry import RECIPES

Figure = dict[str, Any]
Call = Callable[..., Any]

_WARM_UP_POSTS = 640  # One full batch and a part, so that every shape has been traced.
_POST = "one post about the weather"

_contender: Contender


def measure(name: str, texts: list[str], sizes: list[int], rounds: int) -> list[Figure]:
    """Every figure for a registered model, with the paper's settings and a random word table."""
    with tempfile.TemporaryDirectory(prefix="hatezoo-benchmark-") as folder:
        saved = Path(folder) / "model.hatezoo"
        with _new_process() as pool:
            pool.submit(_save_untrained, name, texts, saved).result()
        figures = _cold_start(saved, rounds)
        with (
            _remote(Stock, saved) as stock,
            _remote(OurKeras, saved) as keras,
            _remote(Contender, saved) as onnx,
        ):
            tasks = {"training": keras, "prediction": keras, "scoring": onnx, "one_post": onnx}
            for size in [_WARM_UP_POSTS, *sizes]:
                for side in (stock, keras, onnx):
                    side("prepare", texts[:size])
                for task, ours in tasks.items():
                    if size == _WARM_UP_POSTS:
                        _turns(ours, stock, f"time_{task}", 1)
                    elif task != "one_post" or size == sizes[0]:
                        pairs = _turns(ours, stock, f"time_{task}", rounds)
                        figures.append(_figure(task, 1 if task == "one_post" else size, pairs))
                if size != _WARM_UP_POSTS:
                    pairs = _turns(keras, stock, "peak_memory", 1)
                    figures.append(_figure("training_memory", size, pairs))
    return [{"model": name, **figure} for figure in figures]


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
    fitted, model = assemble(recipe, recipe.config.updated({"vectors": "random"}), texts, seed=0)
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
def _remote(kind: type[Contender], saved: Path) -> Iterator[Call]:
    """Call a contender's methods, by name, in a process that it has to itself."""
    with _new_process(_create, (kind, saved)) as pool:
        yield lambda method, *arguments: pool.submit(_call, method, *arguments).result()


def _create(kind: type[Contender], saved: Path) -> None:
    global _contender
    _contender = kind(saved)


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_contender, method)(*arguments)
