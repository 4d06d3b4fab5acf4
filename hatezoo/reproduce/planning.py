"""What the cross-validated jobs on one corpus share: its posts, vectors, columns and settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from hatezoo.data.corpora import Corpus
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.reproduce.floor import FLOOR, run_floor
from hatezoo.reproduce.folds import FOLDS, SPLIT_SEED
from hatezoo.reproduce.jobs import Job, Request, Row, digest
from hatezoo.reproduce.posts import Posts
from hatezoo.reproduce.provenance import corpus_digest
from hatezoo.reproduce.requests import SAMPLE
from hatezoo.reproduce.sharing import Shared, preload

_DEMONSTRATION = {"batch_size": 16}


@dataclass
class CorpusPlan:
    """Makes the jobs on one corpus. A quick run has only the first fold."""

    corpus: Corpus
    pipeline: Pipeline
    request: Request
    setup: str
    prepare: Callable[[Corpus, Pipeline, int], Posts]
    """Cleans the corpus, and gives it that many of its folds."""
    revision: int
    protocol: str = f"stratified {FOLDS}-fold"

    def __post_init__(self) -> None:
        folds_run = 1 if self.request.quick else FOLDS
        self.posts = Shared(partial(self.prepare, self.corpus, self.pipeline, folds_run))
        self._vectors: dict[str, Shared[VectorSource]] = {}

    def job(self, name: str, columns: Row, settings: Mapping[str, Any], cost: float) -> Job:
        """A job that lacks only its work, which may need the job's key. `cost` is for one post."""
        size = len(self.corpus.texts)
        protocol = "first fold of " * self.request.quick + self.protocol
        return Job(
            name=f"{self.corpus.name}: {name}",
            setup=self.setup,
            columns={"corpus": self.corpus.name, "posts": size, **columns, "protocol": protocol},
            settings={**settings, **self._common_settings},
            work=NotImplemented,
            cost=cost * size,
        )

    def floor(self, cost: float, *, balanced: bool = False) -> Job:
        """The TF-IDF floor on the same folds. A `balanced` one has class weights."""
        settings = {"class_weight": "balanced"} if balanced else {}
        job = self.job(FLOOR, {"network": FLOOR}, settings, cost)
        return replace(job, work=partial(run_floor, self.posts, balanced, job.key))

    def changes(self, *, quick: Mapping[str, Any]) -> dict[str, Any]:
        """What this run changes in a model's config. The user's settings win."""
        return {
            **(quick if self.request.quick else {}),
            **(_DEMONSTRATION if self.corpus.name == SAMPLE else {}),
            **self.request.settings,
        }

    def preloaded(self, source: VectorSource, oov: str = "uniform") -> Shared[VectorSource]:
        """`source`, to be read once for all the jobs."""
        shared = Shared(lambda: preload(source, self.posts.value.cleaned, self.request.seed, oov))
        return self._vectors.setdefault(source.fingerprint, shared)

    @cached_property
    def _common_settings(self) -> dict[str, Any]:
        return {
            "corpus": corpus_digest(self.corpus),
            "cleaning": digest(self.pipeline.to_config()),
            "split_seed": SPLIT_SEED,
            "revision": self.revision,
        }
