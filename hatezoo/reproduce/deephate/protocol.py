"""Sections 4 and 5.1: the four corpora, and on each its description and the chosen models."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any, cast

import numpy as np

from hatezoo.baselines.networks.recipe import BaselineConfig, BaselineFeaturizer
from hatezoo.data.cache import cache_dir
from hatezoo.data.corpora import CORPORA
from hatezoo.data.derived import COMBINED_CLASSES, COMBINED_PARTS, combined, without_retweets
from hatezoo.data.splits import Rows
from hatezoo.deephate.recipe import (
    PAPER_VECTORS,
    RECIPE,
    DeepHateConfig,
    DeepHateFeaturizer,
    cleaning_pipeline,
    fit_words,
    requested_vectors,
)
from hatezoo.deephate.sentiment import label_sentiments, sentiment_shares
from hatezoo.deephate.topics import TopicModel, fit_topics, search_topics
from hatezoo.errors import HatezooError
from hatezoo.experiments.folds import (
    CV,
    Dataset,
    FoldRunner,
    Split,
    count_test_repeats,
    missing_rows,
    pooled_outcome,
)
from hatezoo.experiments.jobs import (
    Arrays,
    Job,
    Lazy,
    Outcome,
    Record,
    digest,
    load_arrays,
    locked,
    save_arrays,
)
from hatezoo.experiments.resources import find_vectors, load_corpora, name_of
from hatezoo.preprocessing.vectors import VectorSource
from hatezoo.recipe import Fitted
from hatezoo.registry import get_recipe
from hatezoo.reproduce.five_folds import (
    PATIENCE,
    FoldPlanner,
    FoldTrainer,
    masked_lists,
    offensive_words,
)
from hatezoo.reproduce.papers import Corpora, Request, choose, published
from hatezoo.scoring.deletion import deletion_check
from hatezoo.scoring.explaining import explain
from hatezoo.scoring.explanation import Method
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.scoring.scorer import Scorer

PUBLISHED = published(__package__)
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

BRANCHES_REVISION = 1
"""Part of the key of each cached sentiment table and topic model. Raise it when they change."""
RULES = ("largest", "compound")
METHODS: tuple[Method, ...] = ("gradient", "occlusion")
EXAMPLES = "saliency_examples"
CHECKED_POSTS, _EXAMPLES_OF_A_CLASS, _FEWEST_WORDS, _WORDS_SHOWN = 50, 3, 4, 8
_SENTIMENT_SETTINGS = ("max_length", "min_count", "oov", "sentiment_rule", "sentiment_epochs")
_QUICK = {"epochs": 1, "sentiment_epochs": 1}
_NOT_SETTABLE = {
    **dict.fromkeys(["use_sentiment", "use_topics"], "Choose an ablation with --models"),
    **dict.fromkeys(["network", "reads"], "Choose a baseline with --models"),
    "vectors": "Choose them with --vectors",
    "num_classes": "The corpus decides it",
}


def plan(request: Request) -> list[Job]:
    request.check_settings([DeepHateConfig(), BaselineConfig()], _NOT_SETTABLE)
    names = request.models or ((TFIDF, DEEPHATE, CNN_GRU) if request.quick else tuple(MODELS))
    choices = {name: [name] for name in MODELS} | {
        "baselines": [*NETWORKS],
        "ablations": [*ABLATIONS],
    }
    aliases = {title: [name] for name, title in MODELS.items()}
    chosen = choose("model", names, choices, aliases)
    vectors = requested_vectors(request.vectors)
    # A quick run takes the first corpus. After one epoch, WZ-LS's first fold shows nothing.
    corpora, missing = request.corpora({"davidson": "DT"} | PUBLISHED["corpora"], load)
    sources: dict[str, Any] = dict.fromkeys(vectors)
    if corpora and set(chosen) & {DEEPHATE, *ABLATIONS}:
        # A mistyped name should fail before `auto` has spent minutes on a download.
        for table in sorted(vectors, key=lambda table: vectors[table] == "auto"):
            sources[table] = find_vectors(vectors[table], PAPER_VECTORS[table], request.strict)

    entries = missing_rows(missing, setup := request.setup(vectors))
    for name, corpus in corpora.items():
        planner = FoldPlanner(corpus, classes(name), cleaning_pipeline(), request, setup)
        entries.append(planner.job("description", describe, {}, {}))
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
        task = partial(run_network, model, cast(BaselineConfig, network), seed)
        return planner.job(title, task, columns, settings, cost=15)

    config = DeepHateConfig(
        num_topics=PUBLISHED["num_topics"].get(corpus, DeepHateConfig.num_topics)
    )
    config = planner.configured(config, _QUICK).updated(sized)
    if model == TOPICS:
        offensive, columns = offensive_words(), {"num_topics": config.num_topics, "seed": seed}
        settings = {**columns, "branches": BRANCHES_REVISION, "masked": digest(offensive)}
        task = partial(study_topics, config.num_topics, seed, frozenset(offensive))
        return planner.job(title, task, columns, settings, cost=3)

    is_whole = model == DEEPHATE
    branches = {"use_sentiment": "sentiment" in model, "use_topics": "topic" in model}
    config = config if is_whole else config.updated(branches)
    replaced: dict[str, list[str]] = {source.name: [] for source in sources.values()}
    for table, source in sources.items():
        replaced[source.name] += [table] * bool(source.stands_in_for)
    names = "; ".join(name_of(name, ", ".join(tables)) for name, tables in replaced.items())
    columns |= {"variant": config.variant, "vectors": names}
    settings = {**config.to_dict(), **columns, "branches": BRANCHES_REVISION}
    settings["fingerprints"] = {table: source.fingerprint for table, source in sources.items()}
    settings["checked_posts"] = CHECKED_POSTS * is_whole
    vectors = {table: planner.preloaded(source, config.oov) for table, source in sources.items()}
    benign = 0 if corpus == COMBINED else classes(corpus).index(CORPORA[corpus].benign)
    task = partial(run_deephate, config, vectors, seed, benign if is_whole else None)
    return planner.job(title, task, columns, settings, cost=200)


def run_network(model: str, config: BaselineConfig, seed: int, runner: FoldRunner) -> Outcome:
    """One of the paper's baselines, from random embeddings."""
    fit = partial(
        BaselineFeaturizer.fit_cleaned, config, cleaning_pipeline(), source=None, seed=seed
    )
    return FoldTrainer(
        runner.data,
        lambda rows: fit(runner.data.cleaned_at(rows)),
        lambda cleaned: fit(cleaned).config.to_dict()["vocab_size"],
        get_recipe(model).build_model,
        seed,
    ).outcome(runner)


def run_deephate(
    config: DeepHateConfig,
    vectors: Mapping[str, Lazy],
    seed: int,
    benign: int | None,
    runner: FoldRunner,
) -> Outcome:
    """With `benign`, the index of the harmless class, the first fold's model is also explained."""
    data, sources = runner.data, {name: source.value for name, source in vectors.items()}
    networks = FoldTrainer(
        data,
        partial(fit_fold, data, config, sources, seed),
        lambda cleaned: fit_words(config, cleaned).vocabulary.size,
        RECIPE.build_model,
        seed,
        stops_early=False,
    )

    def run(split: Split) -> Arrays:
        result = networks(split)
        if benign is None or split is not data.splits[0]:
            return result
        scorer = Scorer(
            recipe=RECIPE,
            config=networks.config,
            featurizer=networks.fitted.featurizer,
            network=KerasNetwork(networks.trainer.model),
            classes=list(data.classes),
            benign=benign,
        )
        return result | _saliency(scorer, data, split.tested, result[CV], seed)

    results = runner.each_split(run)
    outcome = pooled_outcome(data, results)
    for name, found in results[0].items():
        if name.startswith("deletion_"):
            columns = (f"{name}_{figure}" for figure in ("posts", "top", "random"))
            outcome.scores.update(zip(columns, found, strict=True))
        elif name == EXAMPLES:
            outcome.arrays[name] = found
    return outcome


def _saliency(scorer: Scorer, data: Dataset, rows: Rows, scores: np.ndarray, seed: int) -> Arrays:
    """Section 5.4: examples for Figures 3 to 5, and the deletion check on flagged test `rows`."""
    is_long = np.array([len(post.split()) >= _FEWEST_WORDS for post in data.cleaned_at(rows)])
    rows, scores, examples = rows[is_long], scores[is_long], []
    for label, name in enumerate(data.classes):
        surest_first = rows[np.argsort(-scores[:, label], kind="stable")]
        own = surest_first[data.labels[surest_first] == label][:_EXAMPLES_OF_A_CLASS]
        for text in data.texts_at(own) if label != scorer.benign else ():
            examples.append(asdict(explain(scorer, text, method="gradient", label=name)))
    results = {EXAMPLES: np.array(json.dumps(examples))}
    flagged = rows[scores.argmax(axis=1) != scorer.benign]
    sample = data.texts_at(np.random.default_rng(seed).permutation(flagged)[:CHECKED_POSTS])
    for method in METHODS if sample else ():
        check = deletion_check(scorer, sample, method=method, seed=seed)
        results[f"deletion_{method}"] = np.array([check.posts, check.top, check.random])
    return results


def fit_fold(
    data: Dataset, config: DeepHateConfig, sources: Mapping, seed: int, rows: Rows
) -> Fitted:
    """`DeepHateFeaturizer.fit`, with the sentiment table and topics cached for the ablations."""
    texts, cleaned = data.texts_at(rows), data.cleaned_at(rows)
    topics = _topics(cleaned, config.num_topics, seed) if config.use_topics else None
    arguments = config, cleaning_pipeline(), cleaned, sources, seed
    fit = partial(DeepHateFeaturizer.fit_cleaned, *arguments, topics=topics)
    if not config.use_sentiment:
        return fit()
    settings = {name: getattr(config, name) for name in _SENTIMENT_SETTINGS}
    vectors = {name: source.fingerprint for name, source in sources.items()}
    table = _cached(
        ["sentiment", texts, cleaned, settings, vectors, seed],
        lambda: fit(sentiments=label_sentiments(texts, config.sentiment_rule)).tables["sentiment"],
    )
    return fit(sentiment_table=table)


def _topics(cleaned: list[str], count: int, seed: int) -> TopicModel:
    key = ["topics", cleaned, count, seed]
    state = _cached(key, lambda: np.array(json.dumps(fit_topics(cleaned, count, seed).state())))
    return TopicModel.from_state(json.loads(state.item()))


def _cached(key: Any, make: Callable[[], np.ndarray]) -> np.ndarray:
    """A second process that needs the same array waits for the first."""
    path = cache_dir() / "branches" / digest([key, BRANCHES_REVISION]) / "array.npz"
    with locked(path.parent):
        if not (stored := load_arrays(path)):
            save_arrays(path, stored := {"array": make()})
    return stored["array"]


def describe(runner: FoldRunner) -> Outcome:
    """Table 1's classes, Figure 2's sentiments by each rule, and the repeats that cross folds."""
    data = runner.data
    counts = np.bincount(data.labels, minlength=len(data.classes)).tolist()
    scores: Record = {"class_counts": json.dumps(dict(zip(data.classes, counts, strict=True)))}
    scores["cv_posts"] = sum(len(split.tested) for split in data.splits)
    scores["cv_cleaned_repeats"] = count_test_repeats(data.cleaned, data.splits)[CV]
    for rule in RULES:
        shares = sentiment_shares(label_sentiments(data.texts, rule))
        scores |= {f"{rule}_{sentiment}": share for sentiment, share in shares.items()}
    return Outcome(scores)


def study_topics(count: int, seed: int, offensive: Collection[str], runner: FoldRunner) -> Outcome:
    """Section 3.3 on the first fold. Without a list of words to mask, no words are recorded."""
    data, split = runner.data, runner.data.splits[0]
    topics = _topics(training := data.cleaned_at(split.all_train), count, seed)
    unseen = topics.transform(data.cleaned_at(split.tested))
    raised = (unseen > unseen.min(axis=1, keepdims=True)).sum(axis=1)
    scores: Record = {"no_topic": (raised == 0).mean(), "one_topic": (raised == 1).mean()}
    with suppress(HatezooError):  # A tiny corpus has no post to measure a likelihood on.
        likelihoods = search_topics(training, seed)
        scores["likelihoods"] = json.dumps({k: round(value, 4) for k, value in likelihoods.items()})
    if offensive:
        scores["topic_words"] = masked_lists(topics.top_words(_WORDS_SHOWN), offensive)
    return Outcome(scores)
