"""Scoring on a Ray cluster, with Ray Data.

    this machine          any node               this machine
    a task reads posts -> a model a CPU scores -> the driver joins scores to rows, and writes

Only posts' text and the model travel, so workers need none of the user's files. The driver reads
the files too: rows never pass through Arrow, which would guess at their types. Ray Data keeps the
order and repeats the work of a lost worker, and a checksum ties each result to its batch.
"""

import hashlib
import json
import logging
import os
import pickle
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.files import user_path
from hatezoo.reproduce.cluster import Cluster, check_version, explain_failure, missing_extra
from hatezoo.serving.folders import Input, Scored
from hatezoo.serving.parallel import on_one_core
from hatezoo.version import __version__
from hatezoo.zoo.scorer import Scorer

# Generous, because each try at a node that has gone counts until Ray notices.
_RETRIES = 20
_CHANGED = "changed while it was being scored. Run the command again when it is complete."


def score_on(cluster: Cluster, scorer: Scorer, source: Input, workers: int | None = None) -> Scored:
    """Score with at most `workers` copies of the model; by default, one for each CPU."""
    with (
        closing(source.batches()) as batches,
        closing(_results(scorer, source, workers or cluster.cpus())) as results,
    ):
        for batch in batches:
            scores = b""
            if batch.rows:
                checksum, scores = next(results, (None, b""))
                if checksum != _checksum(_pack(batch.texts)):
                    raise HatezooError(f"{batch.file} {_CHANGED}")
            yield batch, np.frombuffer(scores).reshape(len(batch.rows), len(scorer.classes))


class Model:
    """A worker's copy of the scorer. A block's row is a whole batch, which Ray cannot split."""

    def __init__(self, packed: Any, version: str) -> None:
        import ray

        check_version(version)
        self._scorer = on_one_core(ray.get(packed))

    def __call__(self, block: Any) -> Any:
        import pyarrow as pa

        batches = block["posts"].to_pylist()
        scores = [self._scorer.probabilities(json.loads(posts)).tobytes() for posts in batches]
        return pa.table({"checksum": list(map(_checksum, batches)), "scores": scores})


def _results(
    scorer: Scorer, source: Input, workers: int
) -> Generator[tuple[bytes, bytes], None, None]:
    """The checksum and scores of each batch that has rows, in order."""
    try:
        import ray.data
    except ImportError as error:
        raise missing_extra() from error

    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_options.preserve_order = True
    context.target_max_block_size = 1  # A block for each batch.
    free = int(ray.available_resources().get("CPU", 0))
    pool = ray.data.ActorPoolStrategy(
        min_size=1, max_size=workers, initial_size=max(1, min(workers, free))
    )
    # Taking no CPU, the reader can run on a head node that offers none.
    posts = ray.data.read_datasource(_datasource(source), override_num_blocks=1, num_cpus=0)
    # Left alone, Ray repeats for ever a batch that kills every worker. It plans to drop the limit.
    limits: dict[str, Any] = {}
    if {"ray_remote_args", "max_task_retries"} & signature(posts.map_batches).parameters.keys():
        limits["max_task_retries"] = _RETRIES
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*ray_remote_args")
        scored = posts.map_batches(
            Model,
            batch_size=None,
            batch_format="pyarrow",
            compute=pool,
            fn_constructor_args=(ray.put(pickle.dumps(scorer)), __version__),
            num_cpus=1,
            **limits,
        )
    try:
        for block in scored.iter_batches(batch_size=None, batch_format="pyarrow"):
            yield from zip(block["checksum"].to_pylist(), block["scores"].to_pylist(), strict=True)
    except ray.exceptions.RayError as error:
        raise HatezooError(f"Scoring stopped. {explain_failure(error)}") from error


def _datasource(source: Input) -> Any:
    from ray.data import Datasource, ReadTask
    from ray.data.block import BlockMetadata

    # The task has another working folder.
    files = tuple(os.fspath(user_path(file).absolute()) for file in source.files)
    read = partial(_read, replace(source, files=files))
    unknown = BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None, input_files=None)

    class Posts(Datasource):
        @property
        def supports_distributed_reads(self) -> bool:
            return False  # The files are on the driver's machine.

        def estimate_inmemory_data_size(self) -> None:
            return None

        def get_read_tasks(self, *_: Any, **__: Any) -> list[ReadTask]:
            return [ReadTask(read, unknown)]

    return Posts()


def _read(source: Input) -> Iterator[Any]:
    import pyarrow as pa

    with suppress(HatezooError):  # The driver meets the same fault, and reports it.
        for batch in source.batches():
            if batch.rows:
                yield pa.table({"posts": [_pack(batch.texts)]})


def _pack(texts: list[str]) -> bytes:
    return json.dumps(texts, ensure_ascii=False).encode()


def _checksum(posts: bytes) -> bytes:
    return hashlib.sha256(posts).digest()
