"""From a request to the rows that it needs."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from hatezoo.baselines.bert.checkpoint import CHECKPOINTS
from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.console import note
from hatezoo.data.corpora import CORPORA, Corpus, load_corpus
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.recipe import Config
from hatezoo.reproduce.bicapshate import protocol
from hatezoo.reproduce.bicapshate.experiment import REVISION, run_experiment, run_tuned
from hatezoo.reproduce.bicapshate.protocol import BALANCED, DATASETS, SAMPLE, Dataset
from hatezoo.reproduce.bicapshate.published import quoted, quoted_system
from hatezoo.reproduce.bicapshate.resources import (
    LEXICONS,
    Resources,
    checkpoint_digest,
    missing_subwords,
    settle_resources,
)
from hatezoo.reproduce.bicapshate.systems import (
    BICAPS,
    CLASSICAL,
    NEURAL,
    TRANSFORMERS,
    TUNED,
    System,
    chosen_systems,
)
from hatezoo.reproduce.jobs import Entry, Job, NotRun, Request, Row
from hatezoo.reproduce.provenance import available_corpora, corpus_digest, how_to_supply
from hatezoo.reproduce.requests import DEMONSTRATION_NOTICE, refuse_settings
from hatezoo.zoo.saved import without_folders

FULL, QUICK, DEMONSTRATION = "full", "quick", "demonstration"
QUICK_EPOCHS = 5

# Fitting overrules these, so a row would be labelled with a value that it never used.
_NOT_SETTABLE = {
    "num_classes": "Each task decides it",
    "embedding_dim": "The vectors decide it",
    "num_features": "There are always 26; use_features=false leaves them out",
    **dict.fromkeys(["network", "learner", "reads"], "Choose with --models"),
}
# Time for a word of a post, relative to BiCapsHate's.
_COSTS = {
    **dict.fromkeys(CLASSICAL, 0.05),
    **dict.fromkeys(NEURAL, 0.5),
    **dict.fromkeys(TRANSFORMERS, 10),
}


def plan(request: Request) -> list[Job | NotRun]:
    """Every task of every requested corpus, the smallest first. A quick run takes one task."""
    systems = chosen_systems(request.models)
    changes = _changes(request, systems)
    config = BiCapsConfig.of(BICAPS.recipe.known(changes))
    datasets = _datasets(request)
    corpora = available_corpora((one.corpus for one in datasets), strict=request.strict)
    nothing_is_here = not corpora and not any(CORPORA[one.corpus].is_here() for one in DATASETS)
    if nothing_is_here and not request.datasets:
        datasets[SAMPLE] = _usual_tasks(SAMPLE, request)
        corpora = {SAMPLE.corpus: load_corpus(SAMPLE.corpus)}
    if SAMPLE in datasets:
        note(DEMONSTRATION_NOTICE)
    kind = DEMONSTRATION if SAMPLE in datasets else QUICK if request.quick else FULL
    resources = settle_resources(config, request.strict)
    columns = _columns(config, systems, changes, resources, kind, request.seed)
    run = _Run(request, changes, resources)

    entries: list[Job | NotRun] = []
    for dataset, tasks in datasets.items():
        for task in tasks:
            known = {"dataset": dataset.name, "corpus": dataset.corpus, "task": task, **columns}
            place = Entry(name=f"{dataset.name} {task}", setup=_setup(columns), columns=known)
            if corpus := corpora.get(dataset.corpus):
                entries += [run.entry(place, system, dataset, corpus) for system in systems]
            else:
                known |= {} if kind == DEMONSTRATION else quoted(dataset.name, task)
                entries.append(NotRun(**vars(place), reason=how_to_supply(dataset.corpus)))
    return sorted(entries, key=lambda entry: entry.cost if isinstance(entry, Job) else 0)


def _changes(request: Request, systems: list[System]) -> dict[str, Any]:
    """The user's settings. Each goes to those of the systems that have it."""
    varied = {name: "The chosen models vary it" for system in systems for name in system.changes}
    decided = (name for system in systems for name in system.recipe.config.decided_fields())
    refuse_settings(request, _NOT_SETTABLE | varied | dict.fromkeys(decided, "Fitting decides it"))
    known = {name: None for one in (BICAPS, *systems) for name in one.recipe.config.to_dict()}
    for name in request.settings.keys() - known:
        raise unknown_choice("setting", name, known)
    if "checkpoint" in request.settings and sum(one in TRANSFORMERS for one in systems) > 1:
        raise HatezooError("A checkpoint is for one transformer. Name that one with --models.")
    epochs = {"epochs": QUICK_EPOCHS} if request.quick else {}
    changes = {"vectors": request.vectors, **epochs, **request.settings}
    # `--set hate_lexicon=none` arrives as None.
    return changes | {role: "none" for role in LEXICONS if changes.get(role, "") is None}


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


def _columns(
    config: BiCapsConfig,
    systems: list[System],
    changes: dict[str, Any],
    resources: Resources,
    kind: str,
    seed: int,
) -> Row:
    """What all the rows of a run have in common."""
    changed = {}
    for system in (BICAPS, *systems):
        usual, own = system.recipe.config, system.recipe.known(changes)
        actual = without_folders(usual.updated(own))
        for name in own.keys() - resources.digests.keys() - {"variant"}:
            # The usual length depends on the corpus, so any value is a change.
            if name == "max_length" or own[name] != getattr(usual, name):
                changed[name] = actual[name]
    return {
        "model": "bicaps",
        "variant": config.variant,
        "changes": " ".join(f"{name}={changed[name]}" for name in sorted(changed)),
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


@dataclass
class _Run:
    """Makes the entries of one request."""

    request: Request
    changes: dict[str, Any]
    resources: Resources
    _checkpoints: dict[str, str | None] = field(default_factory=dict)

    def entry(self, place: Entry, system: System, dataset: Dataset, corpus: Corpus) -> Job | NotRun:
        """The row of `system`, beside the `place` of BiCapsHate's own."""
        task, seed = place.columns["task"], (self.request.seed + system.repeat) % 2**32
        classes, config = dataset.classes(task), self._config(system, dataset, task)
        name, columns = place.name, place.columns | quoted_system(dataset.name, task, system.name)
        if system != BICAPS:
            name += f": {system.name}" + f", seed {seed}" * bool(system.repeat)
            epochs = 0 if system.recipe.solve else config.epochs
            columns |= {"system": system.name, "model": system.model}
            columns |= {"seed": seed, "epochs": epochs}
        place = Entry(name=name, setup=place.setup, columns=columns)

        digests = system.recipe.known(self.resources.digests)
        if checkpoint := getattr(config, "checkpoint", None):
            if checkpoint not in self._checkpoints:
                self._checkpoints[checkpoint] = checkpoint_digest(checkpoint, self.request.strict)
            digests["checkpoint"] = self._checkpoints[checkpoint]
            if digests["checkpoint"] is None:
                reason = (
                    f"{CHECKPOINTS[checkpoint]} could not be downloaded as safetensors. Run again "
                    f"with a network, or with --models {system.name} --set checkpoint=FOLDER."
                )
                return NotRun(**vars(place), reason=reason)
        if missing := missing_subwords(config, self.request.strict):
            return NotRun(**vars(place), reason=missing)
        settings = {
            "config": {**config.to_dict(), **digests},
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
        work = partial(run_experiment, dataset, task, system, config, seed)
        if system.model == TUNED.model:
            work = partial(run_tuned, dataset, task, config, seed)
        cost = posts * dataset.max_length * _COSTS.get(system, 1)
        return Job(**vars(place), settings=settings, work=work, cost=cost)

    def _config(self, system: System, dataset: Dataset, task: str) -> Config:
        settings = {"num_classes": len(dataset.classes(task)), **self.changes}
        if not system.recipe.featurizer.pads_to_longest:  # Those count pieces, and stop words.
            settings.setdefault("max_length", dataset.max_length)
        if system in TRANSFORMERS and self.request.quick:
            settings["epochs"] = 1
        settings = system.recipe.known(settings | self.resources.settings)
        return system.recipe.config.updated({**settings, **system.changes})
