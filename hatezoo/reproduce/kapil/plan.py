"""The jobs behind the tables: for each corpus its description, the floor, and each network."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from hatezoo.console import note
from hatezoo.data.corpora import CORPORA, Corpus, load_corpus
from hatezoo.data.lexicons import load_hate_lexicon
from hatezoo.errors import HatezooError, UnavailableError
from hatezoo.kapil.cleaning import cleaning_pipeline, read_spellings
from hatezoo.kapil.config import KapilConfig
from hatezoo.kapil.recipe import MODELS
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.reproduce.jobs import Job, NotRun, Request, Row, digest
from hatezoo.reproduce.kapil import choices, experiment, published
from hatezoo.reproduce.kapil.choices import SAMPLE
from hatezoo.reproduce.kapil.description import describe
from hatezoo.reproduce.provenance import available_corpora, corpus_digest, how_to_supply
from hatezoo.reproduce.sharing import Shared, preload

FLOOR = "TF-IDF floor"
DEMONSTRATION_NOTICE = (
    "This is a demonstration, not a reproduction: it uses a few hundred model-written posts about "
    "invented groups, and its scores say nothing about real posts."
)

_QUICK = {"epochs": 2}
_DEMONSTRATION = {"batch_size": 16}
_NOT_SETTABLE = {
    "word_network": "Choose models with --models",
    "vector_set": "Choose models with --models",
    "use_characters": "Choose models with --models",
    "vectors": "Choose them with --vectors",
    "num_classes": "The corpus decides it",
    "embedding_dim": "The vectors decide it",
}
# Relative times for a post.
_COSTS = {"cnn": 4, "lstm": 3, "bilstm": 6, "none": 0}
_CHARACTERS_COST = _FLOOR_COST = 2


def plan(request: Request) -> list[Job | NotRun]:
    """The rows that `request` needs. With no corpus at all, a demonstration on the sample."""
    for name in request.settings.keys() & _NOT_SETTABLE:
        raise HatezooError(f"{name} cannot be set here. {_NOT_SETTABLE[name]}.")
    pipeline = cleaning_pipeline(read_spellings(KapilConfig.of(request.settings).spellings))
    usual = {published.WORST, published.BEST} if request.quick else set(MODELS)
    numbers = choices.chosen_models(request.models) if request.models else usual
    vectors = choices.requested_vectors(request.vectors)

    corpora, missing = _corpora(request)
    runs = choices.distinct_runs(numbers, vectors, request.strict) if corpora else []
    for run in runs:
        if len(run.numbers) > 1:
            note(f"Models {', '.join(map(str, run.numbers))} are one run, on {run.vectors}.")

    setup = _setup(request, vectors)
    entries: list[Job | NotRun] = [
        NotRun(name=name, setup=setup, columns={"corpus": name}, reason=how_to_supply(name))
        for name in missing
    ]
    for corpus in corpora:
        entries += _CorpusPlan(corpus, pipeline, request, setup).jobs(runs)
    return entries


def _corpora(request: Request) -> tuple[list[Corpus], list[str]]:
    """The corpora to run on, and the names of those that are wanted but missing."""
    wanted = choices.chosen_corpora(request.datasets)
    if SAMPLE in wanted and (request.strict or len(wanted) > 1):
        raise HatezooError("The sample is a demonstration. Run it alone, and without --strict.")
    every = list(published.CORPORA.values())
    names = wanted or (every[:1] if request.quick else every)
    corpora = available_corpora(names, strict=request.strict)
    if not (corpora or wanted or any(CORPORA[name].is_here() for name in every)):
        corpora[SAMPLE] = load_corpus(SAMPLE)
    if SAMPLE in corpora:
        note(DEMONSTRATION_NOTICE)
    return list(corpora.values()), [name for name in names if name not in corpora]


def _setup(request: Request, vectors: dict[str, str]) -> str:
    names = {name: Path(source).name for name, source in vectors.items()}
    each = " ".join(f"{name}={source}" for name, source in names.items())
    parts = [f"vectors {each if len(set(names.values())) > 1 else names['glove']}"]
    parts.append(f"seed {request.seed}")
    for name, value in sorted(request.settings.items()):
        parts.append(f"{name}={Path(str(value)).name if name == 'spellings' else value}")
    return ", ".join(["quick"] * request.quick + parts)


@dataclass
class _CorpusPlan:
    corpus: Corpus
    pipeline: Pipeline
    request: Request
    setup: str

    def __post_init__(self) -> None:
        self.folds_run = 1 if self.request.quick else experiment.FOLDS
        self.posts = Shared(lambda: experiment.Posts.of(self.corpus, self.pipeline, self.folds_run))
        self.vectors: dict[str, Shared[VectorSource]] = {}

    def jobs(self, runs: list[choices.Run]) -> Iterator[Job]:
        offensive = _offensive_words()
        description = self._job("description", {}, {"masked": digest(offensive)}, cost=1)
        yield replace(description, work=partial(describe, self.posts, frozenset(offensive)))
        floor = self._job(FLOOR, {"network": FLOOR}, {}, _FLOOR_COST)
        yield replace(floor, work=partial(experiment.run_floor, self.posts, floor.key))
        yield from map(self._network_job, runs)

    def _network_job(self, run: choices.Run) -> Job:
        config = run.config.updated(
            {
                **(_QUICK if self.request.quick else {}),
                **(_DEMONSTRATION if self.corpus.name == SAMPLE else {}),
                **self.request.settings,
            }
        )
        network, seed = choices.network_name(config), self.request.seed
        columns = {
            "network": network,
            "models": " ".join(map(str, run.numbers)),
            "vectors": run.vectors,
            "seed": seed,
        }
        settings = {
            **config.to_dict(),
            **columns,
            "spellings": None,  # Its entries are in the digest of the cleaning.
            "fingerprint": run.source.fingerprint if run.source else None,
            "patience": experiment.PATIENCE,
        }
        name = f"{network} on {run.vectors.split(' (stand-in')[0]}" if run.source else network
        cost = _COSTS[config.word_network] + _CHARACTERS_COST * config.use_characters
        job = self._job(name, columns, settings, cost)
        vectors = self._preloaded(run.source) if run.source else None
        work = partial(experiment.run_network, self.posts, config, vectors, seed, job.key)
        return replace(job, work=work)

    def _preloaded(self, source: VectorSource) -> Shared[VectorSource]:
        shared = Shared(lambda: preload(source, self.posts.value.cleaned, self.request.seed))
        return self.vectors.setdefault(source.fingerprint, shared)

    def _job(self, name: str, columns: Row, settings: dict[str, Any], cost: float) -> Job:
        """A job that lacks only its work, which may need the job's key."""
        size = len(self.corpus.texts)
        which = "first fold of " if self.request.quick else ""
        protocol = f"{which}stratified {experiment.FOLDS}-fold"
        return Job(
            name=f"{self.corpus.name}: {name}",
            setup=self.setup,
            columns={"corpus": self.corpus.name, "posts": size, **columns, "protocol": protocol},
            settings={**settings, **self._common_settings},
            work=NotImplemented,
            cost=cost * size,
        )

    @cached_property
    def _common_settings(self) -> dict[str, Any]:
        return {
            "corpus": corpus_digest(self.corpus),
            "cleaning": digest(self.pipeline.to_config()),
            "split_seed": experiment.SPLIT_SEED,
            "revision": experiment.REVISION,
        }


def _offensive_words() -> list[str]:
    try:
        return sorted(load_hate_lexicon("surge").entries)
    except UnavailableError:
        return []
