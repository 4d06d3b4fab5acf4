"""The jobs behind the tables: for each corpus its description, the floor, and each network."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from hatezoo.console import note
from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.kapil.cleaning import cleaning_pipeline, read_spellings
from hatezoo.kapil.config import KapilConfig
from hatezoo.kapil.recipe import MODELS
from hatezoo.reproduce import requests
from hatezoo.reproduce.jobs import Job, NotRun, Request, digest
from hatezoo.reproduce.kapil import choices, experiment, published
from hatezoo.reproduce.kapil.description import describe
from hatezoo.reproduce.masking import offensive_words
from hatezoo.reproduce.planning import CorpusPlan
from hatezoo.reproduce.provenance import available_corpora, how_to_supply
from hatezoo.reproduce.training import PATIENCE

_QUICK = {"epochs": 2}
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
    requests.refuse_settings(request, _NOT_SETTABLE)
    pipeline = cleaning_pipeline(read_spellings(KapilConfig.of(request.settings).spellings))
    usual = {published.WORST, published.BEST} if request.quick else set(MODELS)
    numbers = choices.chosen_models(request.models) if request.models else usual
    vectors = choices.requested_vectors(request.vectors)

    corpora, missing = _corpora(request)
    runs = choices.distinct_runs(numbers, vectors, request.strict) if corpora else []
    for run in runs:
        if len(run.numbers) > 1:
            note(f"Models {', '.join(map(str, run.numbers))} are one run, on {run.vectors}.")

    shown = {k: Path(str(v)).name if k == "spellings" else v for k, v in request.settings.items()}
    setup = requests.setup_name(replace(request, settings=shown), vectors)
    entries: list[Job | NotRun] = [
        NotRun(name=name, setup=setup, columns={"corpus": name}, reason=how_to_supply(name))
        for name in missing
    ]
    for corpus in corpora:
        shared = CorpusPlan(
            corpus, pipeline, request, setup, experiment.prepare, experiment.REVISION
        )
        entries += _jobs(shared, runs)
    return entries


def _corpora(request: Request) -> tuple[list[Corpus], list[str]]:
    every = list(published.CORPORA.values())
    return requests.chosen_corpora(
        request,
        published.CORPORA,
        load=partial(available_corpora, strict=request.strict),
        any_is_here=lambda: any(CORPORA[name].is_here() for name in every),
    )


def _jobs(shared: CorpusPlan, runs: list[choices.Run]) -> Iterator[Job]:
    offensive = offensive_words()
    description = shared.job("description", {}, {"masked": digest(offensive)}, cost=1)
    yield replace(description, work=partial(describe, shared.posts, frozenset(offensive)))
    yield shared.floor(_FLOOR_COST)
    yield from (_network_job(shared, run) for run in runs)


def _network_job(shared: CorpusPlan, run: choices.Run) -> Job:
    config = run.config.updated(shared.changes(quick=_QUICK))
    network, seed = choices.network_name(config), shared.request.seed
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
        "patience": PATIENCE,
    }
    name = f"{network} on {run.vectors.split(' (stand-in')[0]}" if run.source else network
    cost = _COSTS[config.word_network] + _CHARACTERS_COST * config.use_characters
    job = shared.job(name, columns, settings, cost)
    vectors = shared.preloaded(run.source) if run.source else None
    work = partial(experiment.run_network, shared.posts, config, vectors, seed, job.key)
    return replace(job, work=work)
