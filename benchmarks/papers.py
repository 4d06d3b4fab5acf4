"""Each paper's main model, with the paper's settings, beside its twin in stock Keras layers."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.contenders import OurKeras, Saved, Stock
from benchmarks.timing import median_ratio, take_turns, timed, tweets
from hatezoo.console import note
from hatezoo.reports.tables import markdown_table

MODELS = {
    "bicaps": "BiCapsHate",
    "deephate": "DeepHate",
    "kapil-bilstm-glove-charcnn": "Kapil et al.'s BiLSTM + CharCNN",
}
POSTS = 5120

Figures = dict[str, dict[str, list[float]]]
"""For each task and side, the figure of each pass."""
Call = Callable[..., Any]

# For each task: its title, how a figure is shown, and whether more is better.
_ROWS: dict[str, tuple[str, Callable[[float], str], bool]] = {
    "scoring": ("Text to score, posts/s", "{:,.0f}".format, True),
    "one_post": ("One warm post, ms", lambda seconds: f"{1000 * seconds:.1f}", False),
    "cold_start": ("One post from a cold start, s", "{:.1f}".format, False),
    "memory": ("Peak memory for one post, MB", "{:,.0f}".format, False),
    "training": ("Training, posts/s", "{:,.0f}".format, True),
}

_contender: Saved


def measure(seconds: float, passes: int) -> dict[str, Any]:
    texts, models = tweets()[:POSTS], {}
    with tempfile.TemporaryDirectory() as folder, _in_new_process(OurKeras) as keras:
        for name in MODELS:
            note(f"Measuring {name}")
            path = Path(folder) / name
            keras("build_and_save", name, texts, path)
            models[name] = _compare(path, keras, texts, seconds, passes)
    return {"posts": len(texts), "models": models}


def _compare(path: Path, keras: Call, texts: list[str], seconds: float, passes: int) -> Figures:
    def in_turns(sides: Mapping[str, Call], method: str, passes: int) -> dict[str, list[float]]:
        return take_turns({name: partial(call, method) for name, call in sides.items()}, passes)

    def throughput(sides: Mapping[str, Call], task: str) -> dict[str, list[float]]:
        for call in sides.values():
            call("use_posts", texts)
            call("prepare", task, seconds)
        return in_turns(sides, "posts_per_second", passes)

    with ExitStack() as processes:
        sides: dict[str, Call] = {}

        def start(name: str, kind: type[Saved]) -> None:
            sides[name] = call = processes.enter_context(_in_new_process(kind))
            call("load", path)
            call("score", ["one post about the weather"])

        kinds = {"ours": Saved, "stock": Stock}
        return {
            "cold_start": {name: [timed(start, name, kind)] for name, kind in kinds.items()},
            "memory": in_turns(sides, "peak_memory_mb", 1),
            "scoring": throughput(sides, "scoring"),
            "one_post": in_turns(sides, "seconds_for_one_post", passes),
            "training": throughput(sides | {"ours": keras}, "training"),
        }


@contextmanager
def _in_new_process(kind: type[Saved]) -> Iterator[Call]:
    """Call a contender's methods, by name, in a process that it has to itself."""
    with ProcessPoolExecutor(1, get_context("spawn"), _create, (kind,)) as pool:
        yield lambda method, *arguments: pool.submit(_call, method, *arguments).result()


def _create(kind: type[Saved]) -> None:
    global _contender
    _contender = kind()


def _call(method: str, *arguments: Any) -> Any:
    return getattr(_contender, method)(*arguments)


def tables(result: Mapping[str, Any]) -> dict[str, str]:
    """The table of docs/benchmarks.md, and the README's sentences."""
    models = {MODELS[name]: figures for name, figures in result["models"].items()}
    rows = []
    for task, (title, shown, more_is_better) in _ROWS.items():
        rows.append([title])
        for figures in models.values():
            ours, stock = figures[task]["ours"], figures[task]["stock"]
            ratio = median_ratio(ours, stock) if more_is_better else median_ratio(stock, ours)
            rows[-1].append(f"**{ratio:.1f}×** {shown(median(ours))} / {shown(median(stock))}")
    setup = (
        f"Measured on {result['hardware']}, with {result['versions']}, on {result['posts']:,} of "
        f"Davidson et al.'s tweets: {result['passes']} passes of about {result['seconds']:g} s."
    )
    speeds = [
        f"{median(one['scoring']['ours']):,.0f} for {title} "
        f"({median_ratio(one['scoring']['ours'], one['scoring']['stock']):.1f}×)"
        for title, one in models.items()
    ]
    return {
        "benchmark-papers": f"{markdown_table(['', *models], rows)}\n\n{setup}",
        "benchmark-headline": (
            "From raw text to a score, a saved model handles this many tweets a second, with its "
            f"ratio to stock Keras layers: {', '.join(speeds)}. Measured on {result['hardware']}."
        ),
    }
