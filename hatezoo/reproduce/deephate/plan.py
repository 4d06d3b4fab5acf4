"""The jobs behind the tables: for each corpus its description, and then each chosen row."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

from hatezoo.baselines.config import BaselineConfig
from hatezoo.deephate.cleaning import cleaning_pipeline
from hatezoo.deephate.config import DeepHateConfig
from hatezoo.deephate.vectors import PAPER_VECTORS, requested_vectors
from hatezoo.errors import unknown_choice
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.recipe import Config
from hatezoo.reproduce import requests
from hatezoo.reproduce.deephate import branches, corpora, experiment, models, published, saliency
from hatezoo.reproduce.deephate.description import describe, study_topics
from hatezoo.reproduce.jobs import Job, NotRun, Request, digest
from hatezoo.reproduce.masking import offensive_words
from hatezoo.reproduce.planning import CorpusPlan
from hatezoo.reproduce.provenance import labelled, settle_vectors
from hatezoo.reproduce.training import PATIENCE
from hatezoo.zoo.registry import get_recipe

C = TypeVar("C", bound=Config)

_QUICK = {"epochs": 1, "sentiment_epochs": 1}
# A quick run takes the first corpus. After one epoch, WZ-LS's first fold shows nothing.
_CORPORA = {"DT": "davidson", **published.CORPORA}
_QUICK_MODELS = (models.TFIDF, models.DEEPHATE, models.CNN_GRU)
_NOT_SETTABLE = {
    "use_sentiment": "Choose an ablation with --models",
    "use_topics": "Choose an ablation with --models",
    "network": "Choose a baseline with --models",
    "reads": "Choose a baseline with --models",
    "vectors": "Choose them with --vectors",
    "num_classes": "The corpus decides it",
}
# Relative times for a post.
_DEEPHATE_COST, _BASELINE_COST, _FLOOR_COST, _DESCRIPTION_COST = 200, 15, 3, 1


def plan(request: Request) -> list[Job | NotRun]:
    """The rows that `request` needs. With no corpus at all, a demonstration on the sample."""
    _check_settings(request)
    usual = _QUICK_MODELS if request.quick else models.TITLES
    chosen = models.chosen_models(request.models or usual)
    vectors = requested_vectors(request.vectors)
    found, missing = requests.chosen_corpora(
        request,
        _CORPORA,
        load=partial(corpora.load, strict=request.strict),
        any_is_here=corpora.any_is_here,
    )
    needs_vectors = found and not models.BRANCHES.keys().isdisjoint(chosen)
    sources = _sources(vectors, request.strict) if needs_vectors else {}

    setup = requests.setup_name(request, vectors)
    entries: list[Job | NotRun] = [
        NotRun(name=name, setup=setup, columns={"corpus": name}, reason=corpora.why_missing(name))
        for name in missing
    ]
    for corpus in found:
        shared = CorpusPlan(
            corpus,
            cleaning_pipeline(),
            request,
            setup,
            corpora.prepare,
            experiment.REVISION,
            corpora.protocol(corpus),
        )
        description = shared.job("description", {}, {}, _DESCRIPTION_COST)
        entries.append(replace(description, work=partial(describe, shared.posts)))
        entries += (_job(shared, model, sources) for model in chosen)
    return entries


def _check_settings(request: Request) -> None:
    requests.refuse_settings(request, _NOT_SETTABLE)
    known = {**DeepHateConfig().to_dict(), **BaselineConfig().to_dict()}
    for name in request.settings.keys() - known.keys():
        raise unknown_choice("setting", name, (one for one in known if one not in _NOT_SETTABLE))


def _sources(requested: Mapping[str, str], strict: bool) -> dict[str, VectorSource]:
    # A mistyped name should fail before `auto` has spent minutes on a download.
    sources = {
        table: settle_vectors(requested[table], default=PAPER_VECTORS[table], strict=strict)[0]
        for table in sorted(requested, key=lambda table: requested[table] == "auto")
    }
    return {table: sources[table] for table in requested}


def _job(shared: CorpusPlan, model: str, sources: Mapping[str, VectorSource]) -> Job:
    if model == models.TFIDF:
        return shared.floor(_FLOOR_COST, balanced=True)
    if model == models.TOPICS:
        return _topics_job(shared)
    if model in models.BASELINES:
        return _baseline_job(shared, model)
    return _deephate_job(shared, model, sources)


def _deephate_job(shared: CorpusPlan, model: str, sources: Mapping[str, VectorSource]) -> Job:
    config, seed = _deephate_config(shared).updated(models.BRANCHES[model]), shared.request.seed
    is_explained = model == models.DEEPHATE
    columns = {
        "network": models.TITLES[model],
        "variant": config.variant,
        "vectors": _vectors_name(sources),
        "seed": seed,
    }
    settings = {
        **config.to_dict(),
        **columns,
        "fingerprints": {table: source.fingerprint for table, source in sources.items()},
        "branches": branches.REVISION,
        "checked_posts": saliency.CHECKED_POSTS * is_explained,
    }
    job = shared.job(models.TITLES[model], columns, settings, _DEEPHATE_COST)
    vectors = {table: shared.preloaded(source, config.oov) for table, source in sources.items()}
    benign = corpora.benign(shared.corpus.name) if is_explained else None
    work = partial(experiment.run_deephate, shared.posts, config, vectors, seed, benign, job.key)
    return replace(job, work=work)


def _baseline_job(shared: CorpusPlan, model: str) -> Job:
    config = _configured(cast(BaselineConfig, get_recipe(model).config), shared)
    seed = shared.request.seed
    columns = {"network": models.TITLES[model], "seed": seed}
    settings = {**config.to_dict(), "seed": seed, "patience": PATIENCE}
    job = shared.job(models.TITLES[model], columns, settings, _BASELINE_COST)
    return replace(job, work=partial(experiment.run_baseline, shared.posts, config, seed, job.key))


def _topics_job(shared: CorpusPlan) -> Job:
    count, seed = _deephate_config(shared).num_topics, shared.request.seed
    offensive = offensive_words()
    columns = {"num_topics": count, "seed": seed}
    settings = {**columns, "branches": branches.REVISION, "masked": digest(offensive)}
    job = shared.job(models.TOPICS, columns, settings, _FLOOR_COST)
    return replace(job, work=partial(study_topics, shared.posts, count, seed, frozenset(offensive)))


def _deephate_config(shared: CorpusPlan) -> DeepHateConfig:
    count = published.NUM_TOPICS.get(shared.corpus.name, DeepHateConfig.num_topics)
    return _configured(DeepHateConfig(num_topics=count), shared)


def _configured(config: C, shared: CorpusPlan) -> C:
    """`config` for a corpus, with those of the run's changes that it has a field for."""
    changes: dict[str, Any] = shared.changes(quick=_QUICK)
    changes["num_classes"] = len(corpora.classes(shared.corpus.name))
    return config.updated({name: changes[name] for name in changes.keys() & config.to_dict()})


def _vectors_name(sources: Mapping[str, VectorSource]) -> str:
    """Each distinct source, and the tables for which it is a stand-in."""
    replaced: dict[str, list[str]] = {source.name: [] for source in sources.values()}
    for table, source in sources.items():
        replaced[source.name] += [table] * bool(source.stands_in_for)
    return "; ".join(labelled(name, ", ".join(tables)) for name, tables in replaced.items())
