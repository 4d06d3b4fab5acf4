"""Section 4.1: on each corpus its description, the TF-IDF baseline, and each network."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial

import numpy as np

from hatezoo.console import note
from hatezoo.data.corpora import CORPORA
from hatezoo.deephate.recipe import requested_vectors
from hatezoo.experiments.folds import FoldRunner, count_test_repeats, missing_rows
from hatezoo.experiments.jobs import Job, Lazy, Outcome, Record, digest
from hatezoo.experiments.resources import find_vectors, name_of
from hatezoo.kapil.cleaning import cleaning_pipeline, read_spellings
from hatezoo.kapil.recipe import (
    MODELS,
    RECIPES,
    VECTOR_SETS,
    KapilConfig,
    KapilFeaturizer,
    fit_vocabulary,
)
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.steps import STOP_WORDS
from hatezoo.preprocessing.vectors import VectorSource, catalogue, choose_vectors
from hatezoo.reproduce.five_folds import (
    PATIENCE,
    FoldPlanner,
    FoldTrainer,
    masked_lists,
    offensive_words,
)
from hatezoo.reproduce.papers import Request, choose, published

PUBLISHED = published(__package__)
_NOT_SETTABLE = {
    **dict.fromkeys(["word_network", "vector_set", "use_characters"], "Choose with --models"),
    "vectors": "Choose them with --vectors",
    "num_classes": "The corpus decides it",
    "embedding_dim": "The vectors decide it",
}
_NETWORKS = {"cnn": ["CNN"], "lstm": ["LSTM"], "bilstm": ["BiLSTM"], "none": []}
_COSTS = {"cnn": 4, "lstm": 3, "bilstm": 6, "none": 0}
_WORDS_SHOWN = 12


def plan(request: Request) -> list[Job]:
    request.check_settings([KapilConfig()], _NOT_SETTABLE)
    clean = cleaning_pipeline(read_spellings(KapilConfig.of(request.settings).spellings))
    vectors = requested_vectors(request.vectors, VECTOR_SETS)
    numbers = _chosen_models(request)
    corpora, missing = request.corpora(PUBLISHED["corpora"])
    runs = list(_distinct_runs(numbers, vectors, request.strict)) if corpora else []
    setup, offensive = request.setup(vectors), offensive_words()

    entries = missing_rows(missing, setup)
    for name, corpus in corpora.items():
        planner = FoldPlanner(corpus, CORPORA[name].classes, clean, request, setup)
        task = partial(describe, frozenset(offensive))
        entries.append(planner.job("description", task, {}, {"masked": digest(offensive)}))
        entries.append(planner.baseline(balanced=False))
        entries += (_network_job(planner, clean, *run) for run in runs)
    return entries


def network_name(config: KapilConfig) -> str:
    """A model without its vectors, such as `BiLSTM + CharCNN`."""
    return " + ".join(_NETWORKS[config.word_network] + ["CharCNN"] * config.use_characters)


def _chosen_models(request: Request) -> list[int]:
    """Rows of Table 3, by their numbers or by registry names with or without `kapil-`."""
    if not request.models:
        return [PUBLISHED["worst"], PUBLISHED["best"]] if request.quick else list(MODELS)
    names = {recipe.name: [at] for at, recipe in enumerate(RECIPES, start=1)}
    names["tfidf"] = []
    aliases = {name.removeprefix("kapil-"): at for name, at in names.items()}
    return choose("model", request.models, names, aliases | {str(at): [at] for at in MODELS})


def _distinct_runs(
    numbers: Collection[int], requested: dict[str, str], strict: bool
) -> Iterator[tuple[list[int], VectorSource | None, str]]:
    """Rows of Table 3 that share a network and vectors are one run. Gives the vectors' name too."""
    needed = {MODELS[number].vector_set for number in numbers if MODELS[number].use_words}
    catalogue.announce_downloads(
        VECTOR_SETS[name] if requested[name] == "auto" else requested[name]
        for name in sorted(needed)
    )
    sources: dict[str, VectorSource] = {}
    for name, default in VECTOR_SETS.items():
        if name in needed:
            sources[name] = find_vectors(requested[name], default, strict)
        elif requested[name] in {requested[other] for other in needed} - {"auto"}:
            sources[name] = choose_vectors(requested[name], default=default)

    groups: dict[tuple[str, str], list[int]] = {}
    for number, config in MODELS.items():
        if not config.use_words:
            groups[network_name(config), ""] = [number]
        elif source := sources.get(config.vector_set):
            groups.setdefault((network_name(config), source.fingerprint), []).append(number)
    for group in (group for group in groups.values() if set(group) & set(numbers)):
        config, sets = MODELS[group[0]], [MODELS[number].vector_set for number in group]
        if not config.use_words:
            yield group, None, ""
            continue
        name = sources[sets[0]].name
        if name in ("minilm", "trained", "random"):
            name += f"-{catalogue.PUBLISHED[config.paper_vectors].dimension}"
        name = name_of(name, ", ".join(one for one in sets if sources[one].stands_in_for))
        if len(group) > 1:
            note(f"Models {', '.join(map(str, group))} are one run, on {name}.")
        yield group, sources[sets[0]], name


def _network_job(
    planner: FoldPlanner,
    clean: Pipeline,
    numbers: list[int],
    source: VectorSource | None,
    vectors: str,
) -> Job:
    config, seed = planner.configured(MODELS[numbers[0]], quick={"epochs": 2}), planner.request.seed
    network, models = network_name(config), " ".join(map(str, numbers))
    columns = {"network": network, "models": models, "vectors": vectors, "seed": seed}
    # The spellings' entries are in the digest of the cleaning.
    settings = {**config.to_dict(), **columns, "spellings": None, "patience": PATIENCE}
    settings["fingerprint"] = source.fingerprint if source else None
    name = f"{network} on {vectors.split(' (stand-in')[0]}" if source else network
    task = partial(run_network, config, clean, planner.preloaded(source) if source else None, seed)
    cost = _COSTS[config.word_network] + 2 * config.use_characters
    return planner.job(name, task, columns, settings, cost)


def run_network(
    config: KapilConfig, clean: Pipeline, vectors: Lazy | None, seed: int, runner: FoldRunner
) -> Outcome:
    data, source = runner.data, vectors.value if vectors else None
    return FoldTrainer(
        data,
        lambda rows: KapilFeaturizer.fit_cleaned(
            config, clean, data.cleaned_at(rows), source, seed
        ),
        lambda cleaned: fit_vocabulary(config, cleaned).size,
        RECIPES[0].build_model,
        seed,
    ).outcome(runner)


def describe(offensive: Collection[str], runner: FoldRunner) -> Outcome:
    """The repeats that cross folds, and with a list of words to mask, Table 1's frequent words."""
    data, scores = runner.data, Record()
    for kind, texts in [("repeats", data.texts), ("cleaned_repeats", data.cleaned)]:
        for test, count in count_test_repeats(texts, data.splits).items():
            scores[f"{test}_{kind}"] = count
            scores[f"{test}_posts"] = sum(len(split.tests.get(test, ())) for split in data.splits)
    if offensive:
        pool = np.concatenate([data.splits[0].all_train, data.splits[0].tested])
        posts = (data.cleaned_at(pool[data.labels[pool] == at]) for at in range(len(data.classes)))
        scores["frequent_words"] = masked_lists(map(frequent_words, posts), offensive)
    return Outcome(scores)


def frequent_words(cleaned: Iterable[str]) -> list[str]:
    """The commonest words of three letters or more, less the stop words."""
    counts = Counter(word for post in cleaned for word in post.split())
    words = [word for word in counts.keys() - STOP_WORDS if len(word) > 2 and word.isalpha()]
    return sorted(words, key=lambda word: (-counts[word], word))[:_WORDS_SHOWN]
