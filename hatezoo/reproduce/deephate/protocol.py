"""Sections 4 and 5.1: the four corpora, and on each its description and the chosen models."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

from hatezoo.baselines.networks.config import BaselineConfig
from hatezoo.data.corpora import CORPORA
from hatezoo.data.derived import COMBINED_CLASSES, COMBINED_PARTS, combined, without_retweets
from hatezoo.deephate.cleaning import cleaning_pipeline
from hatezoo.deephate.config import DeepHateConfig
from hatezoo.deephate.vectors import PAPER_VECTORS, requested_vectors
from hatezoo.experiments.folds import missing_rows
from hatezoo.experiments.jobs import Job, NotRun, digest
from hatezoo.experiments.resources import find_vectors, load_corpora, name_of
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.registry import get_recipe
from hatezoo.reproduce.deephate import published, tasks
from hatezoo.reproduce.five_folds import PATIENCE, FoldPlanner
from hatezoo.reproduce.reporting import offensive_words
from hatezoo.reproduce.requests import Corpora, Request, choose

COMBINED = "combined"
DEEPHATE, CNN_GRU, TFIDF, TOPICS = "deephate", "cnn-gru", "tfidf", "topics"
NETWORKS = {
    f"{network}-{reads}": f"{network}-{reads[0]}".upper()
    for network in ("cnn", "lstm")
    for reads in ("words", "chars", "bigrams")
} | {"hybrid-cnn": "HybridCNN", CNN_GRU: "CNN-GRU"}
ABLATIONS = {name: name.title() for name in ("semantic", "topic+semantic", "sentiment+semantic")}
MODELS = {
    TFIDF: "TF-IDF, class-weighted",
    DEEPHATE: "DeepHate",
    **NETWORKS,
    **ABLATIONS,
    TOPICS: "topics",
}
"""Every row that `--models` can pick, in the order of running, and what the paper calls it."""

_QUICK = {"epochs": 1, "sentiment_epochs": 1}
_NOT_SETTABLE = {
    **dict.fromkeys(["use_sentiment", "use_topics"], "Choose an ablation with --models"),
    **dict.fromkeys(["network", "reads"], "Choose a baseline with --models"),
    "vectors": "Choose them with --vectors",
    "num_classes": "The corpus decides it",
}


def plan(request: Request) -> list[Job | NotRun]:
    request.check_settings([DeepHateConfig(), BaselineConfig()], _NOT_SETTABLE)
    names = request.models or ((TFIDF, DEEPHATE, CNN_GRU) if request.quick else tuple(MODELS))
    choices = {name: [name] for name in MODELS} | {
        "baselines": [*NETWORKS],
        "ablations": [*ABLATIONS],
    }
    aliases = {title: [name] for name, title in MODELS.items()} | {"floor": [TFIDF]}
    chosen = choose("model", names, choices, aliases)
    vectors = requested_vectors(request.vectors)
    # A quick run takes the first corpus. After one epoch, WZ-LS's first fold shows nothing.
    corpora, missing = request.corpora({"davidson": "DT"} | published.CORPORA, load)
    sources: dict[str, Any] = dict.fromkeys(vectors)
    if corpora and set(chosen) & {DEEPHATE, *ABLATIONS}:
        # A mistyped name should fail before `auto` has spent minutes on a download.
        for table in sorted(vectors, key=lambda table: vectors[table] == "auto"):
            sources[table] = find_vectors(vectors[table], PAPER_VECTORS[table], request.strict)

    entries = missing_rows(missing, setup := request.setup(vectors))
    for name, corpus in corpora.items():
        planner = FoldPlanner(corpus, classes(name), cleaning_pipeline(), request, setup)
        entries.append(planner.job("description", tasks.describe, {}, {}))
        entries += (_job(planner, model, sources) for model in chosen)
    return entries


def load(names: Sequence[str], strict: bool) -> Corpora:
    """The named corpora as the paper uses them."""
    parts = (part for name in names for part in (COMBINED_PARTS if name == COMBINED else [name]))
    corpora, missing = load_corpora(dict.fromkeys(parts), strict)
    if reasons := [missing[part] for part in COMBINED_PARTS if part in missing]:
        missing[COMBINED] = " ".join(["It needs all three of the others.", *reasons])
    elif COMBINED in names:
        corpora[COMBINED] = combined(corpora.values())
    if "founta" in corpora:
        corpora["founta"] = without_retweets(corpora["founta"])
    found = {name: corpora[name] for name in names if name in corpora}
    return found, {name: missing[name] for name in names if name in missing}


def classes(corpus: str) -> Sequence[str]:
    return COMBINED_CLASSES if corpus == COMBINED else CORPORA[corpus].classes


def _job(planner: FoldPlanner, model: str, sources: Mapping[str, VectorSource]) -> Job:
    corpus, seed, title = planner.name, planner.request.seed, MODELS[model]
    columns, sized = {"network": title, "seed": seed}, {"num_classes": len(classes(corpus))}
    if model == TFIDF:
        return planner.baseline(balanced=True)
    if model in NETWORKS:
        network = planner.configured(get_recipe(model).config, _QUICK).updated(sized)
        settings = {**network.to_dict(), "seed": seed, "patience": PATIENCE}
        task = partial(tasks.run_network, model, cast(BaselineConfig, network), seed)
        return planner.job(title, task, columns, settings, cost=15)

    config = DeepHateConfig(num_topics=published.NUM_TOPICS.get(corpus, DeepHateConfig.num_topics))
    config = planner.configured(config, _QUICK).updated(sized)
    if model == TOPICS:
        offensive, columns = offensive_words(), {"num_topics": config.num_topics, "seed": seed}
        settings = {**columns, "branches": tasks.BRANCHES_REVISION, "masked": digest(offensive)}
        task = partial(tasks.study_topics, config.num_topics, seed, frozenset(offensive))
        return planner.job(title, task, columns, settings, cost=3)

    is_whole = model == DEEPHATE
    branches = {"use_sentiment": "sentiment" in model, "use_topics": "topic" in model}
    config = config if is_whole else config.updated(branches)
    replaced: dict[str, list[str]] = {source.name: [] for source in sources.values()}
    for table, source in sources.items():
        replaced[source.name] += [table] * bool(source.stands_in_for)
    names = "; ".join(name_of(name, ", ".join(tables)) for name, tables in replaced.items())
    columns |= {"variant": config.variant, "vectors": names}
    settings = {**config.to_dict(), **columns, "branches": tasks.BRANCHES_REVISION}
    settings["fingerprints"] = {table: source.fingerprint for table, source in sources.items()}
    settings["checked_posts"] = tasks.CHECKED_POSTS * is_whole
    vectors = {table: planner.preloaded(source, config.oov) for table, source in sources.items()}
    benign = 0 if corpus == COMBINED else classes(corpus).index(CORPORA[corpus].benign)
    task = partial(tasks.run_deephate, config, vectors, seed, benign if is_whole else None)
    return planner.job(title, task, columns, settings, cost=200)
