"""From a request to the rows that it needs."""

import warnings
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import Any

from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.bicaps.featurizer import PAPER_VECTORS
from hatezoo.console import note
from hatezoo.data.corpora import CORPORA, Corpus, load_corpus
from hatezoo.data.lexicons import load_affect_lexicon, load_hate_lexicon
from hatezoo.errors import HatezooError, StandInWarning, unknown_choice
from hatezoo.reproduce.bicapshate import protocol
from hatezoo.reproduce.bicapshate.experiment import REVISION, run_experiment
from hatezoo.reproduce.bicapshate.protocol import BALANCED, DATASETS, SAMPLE, Dataset
from hatezoo.reproduce.bicapshate.published import quoted
from hatezoo.reproduce.jobs import Entry, Job, NotRun, Request, Row
from hatezoo.reproduce.provenance import (
    available_corpora,
    corpus_digest,
    how_to_supply,
    labelled,
    settle_vectors,
)
from hatezoo.reproduce.requests import DEMONSTRATION_NOTICE, refuse_settings

FULL, QUICK, DEMONSTRATION = "full", "quick", "demonstration"
QUICK_EPOCHS = 5

# Fitting overrules these, so a row would be labelled with a value that it never used.
_NOT_SETTABLE = {
    "num_classes": "Each task decides it",
    "embedding_dim": "The vectors decide it",
    "num_features": "There are always 26; use_features=false leaves them out",
}
_LEXICONS = {
    "hate_lexicon": (load_hate_lexicon, "Hatebase"),
    "affect_lexicon": (load_affect_lexicon, "ANEW"),
}


@dataclass(frozen=True)
class _Resources:
    """The vectors and lexicons of a whole run, chosen once."""

    settings: dict[str, str]
    """Config values that select them. They may be paths."""
    digests: dict[str, str]
    """What takes those values' place in a job's key."""
    vectors: str
    lexicons: str


def plan(request: Request) -> list[Job | NotRun]:
    """Every task of every requested corpus, the smallest first. A quick run takes one task."""
    for model in request.models:
        if model.lower() not in ("bicaps", "bicapshate"):
            raise unknown_choice("model", model, ["bicaps"])
    changes = _changes(request)
    config = BiCapsConfig.of(changes)
    datasets = _datasets(request)
    corpora = available_corpora((one.corpus for one in datasets), strict=request.strict)
    nothing_is_here = not corpora and not any(CORPORA[one.corpus].is_here() for one in DATASETS)
    if nothing_is_here and not request.datasets:
        datasets[SAMPLE] = _usual_tasks(SAMPLE, request)
        corpora = {SAMPLE.corpus: load_corpus(SAMPLE.corpus)}
    if SAMPLE in datasets:
        note(DEMONSTRATION_NOTICE)
    kind = DEMONSTRATION if SAMPLE in datasets else QUICK if request.quick else FULL
    resources = _resources(config, request.strict)
    columns = _columns(config, changes, resources, kind, request.seed)

    missing: list[NotRun] = []
    jobs: list[Job] = []
    for dataset, tasks in datasets.items():
        for task in tasks:
            known = {"dataset": dataset.name, "corpus": dataset.corpus, "task": task, **columns}
            known.update({} if kind == DEMONSTRATION else quoted(dataset.name, task))
            place = Entry(name=f"{dataset.name} {task}", setup=_setup(columns), columns=known)
            if corpus := corpora.get(dataset.corpus):
                jobs.append(_job(place, dataset, task, corpus, changes, resources, request.seed))
            else:
                missing.append(NotRun(**vars(place), reason=how_to_supply(dataset.corpus)))
    return [*missing, *sorted(jobs, key=lambda job: job.cost)]


def _changes(request: Request) -> dict[str, Any]:
    refuse_settings(request, _NOT_SETTABLE)
    epochs = {"epochs": QUICK_EPOCHS} if request.quick else {}
    changes = {"vectors": request.vectors, **epochs, **request.settings}
    # `--set hate_lexicon=none` arrives as None.
    return changes | {role: "none" for role in _LEXICONS if changes.get(role, "") is None}


def _usual_tasks(dataset: Dataset, request: Request) -> list[str]:
    return [BALANCED] if request.quick else list(dataset.tasks)


def _datasets(request: Request) -> dict[Dataset, list[str]]:
    """The requested corpora and their tasks. `DS-4:balanced` asks for one task."""
    if not request.datasets:
        usual = DATASETS[:1] if request.quick else DATASETS
        return {dataset: _usual_tasks(dataset, request) for dataset in usual}
    by_name = {name: one for one in (*DATASETS, SAMPLE) for name in (one.name, one.corpus)}
    folded = {name.lower().replace("-", ""): one for name, one in by_name.items()}
    chosen: dict[Dataset, list[str]] = {}
    for choice in request.datasets:
        name, _, task = choice.partition(":")
        if (dataset := folded.get(name.lower().replace("-", ""))) is None:
            raise unknown_choice("dataset", name, by_name)
        if task and task not in dataset.tasks:
            raise unknown_choice("task", task, dataset.tasks)
        tasks = [task] if task else _usual_tasks(dataset, request)
        chosen[dataset] = list(dict.fromkeys([*chosen.get(dataset, []), *tasks]))
    if SAMPLE in chosen and (request.strict or set(chosen) != {SAMPLE}):
        raise HatezooError("The sample is a demonstration. Run it alone, and without --strict.")
    return chosen


def _resources(config: BiCapsConfig, strict: bool) -> _Resources:
    settings, digests, names = {}, {}, []
    for role, (load, original) in _LEXICONS.items() if config.use_features else ():
        requested = getattr(config, role)
        lexicon = load(requested)
        if lexicon.stand_in and strict:
            raise HatezooError(
                f"{lexicon.name} is a stand-in for {original}. "
                f"Name your own copy with --set {role}=PATH, or drop --strict."
            )
        names.append(labelled(lexicon.name, original if lexicon.stand_in else None))
        if lexicon.stand_in and lexicon.entries and requested == "auto":  # An empty one has warned.
            message = f"Using {names[-1]}. Name your own copy with --set {role}=PATH."
            warnings.warn(message, StandInWarning, stacklevel=2)
        settings[role] = lexicon.name if requested == "auto" else requested
        digests[role] = lexicon.digest
    source, settings["vectors"] = settle_vectors(
        config.vectors, default=PAPER_VECTORS, strict=strict
    )
    digests = {**dict.fromkeys(_LEXICONS, "unused"), **digests, "vectors": source.fingerprint}
    vectors = labelled(source.name, source.stands_in_for)
    return _Resources(settings, digests, vectors, ", ".join(names) or "none")


def _columns(
    config: BiCapsConfig, changes: dict[str, Any], resources: _Resources, kind: str, seed: int
) -> Row:
    """What all the rows of a run have in common."""
    usual, actual = BiCapsConfig().to_dict(), config.to_dict()
    usual["max_length"] = None  # It depends on the corpus, so any value is a change.
    others = sorted(changes.keys() - resources.digests.keys() - {"variant"})
    return {
        "model": "bicaps",
        "variant": config.variant,
        "changes": " ".join(f"{key}={actual[key]}" for key in others if actual[key] != usual[key]),
        "vectors": resources.vectors,
        "lexicons": resources.lexicons,
        "seed": seed,
        "protocol": kind,
        "epochs": config.epochs,
    }


def _setup(columns: Row) -> str:
    parts = [
        f"{columns['protocol']} run",
        f"variant {columns['variant']}",
        columns["changes"],
        f"seed {columns['seed']}",
        f"vectors: {columns['vectors']}",
        f"lexicons: {columns['lexicons']}",
    ]
    return "; ".join(filter(None, parts))


def _job(
    place: Entry,
    dataset: Dataset,
    task: str,
    corpus: Corpus,
    changes: dict[str, Any],
    resources: _Resources,
    seed: int,
) -> Job:
    classes = dataset.classes(task)
    sizes = {"max_length": dataset.max_length, "num_classes": len(classes)}
    config = BiCapsConfig.of({**sizes, **changes, **resources.settings})
    settings = {
        "config": {**config.to_dict(), **resources.digests},
        "corpus": corpus_digest(corpus),
        "classes": classes,
        "protocol": {
            "task": task,
            "fewest_words": protocol.FEWEST_WORDS,
            "test_share": protocol.TEST_SHARE,
            "split_seed": protocol.SPLIT_SEED,
        },
        "seed": seed,
        "revision": REVISION,
    }
    counts = Counter(corpus.labels)
    per_class = [counts[name] for name in classes]
    posts = min(per_class) * len(classes) if task == BALANCED else sum(per_class)
    work = partial(run_experiment, dataset, task, config, seed)
    return Job(**vars(place), settings=settings, work=work, cost=posts * config.max_length)
