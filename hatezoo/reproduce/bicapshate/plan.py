"""From a request to the rows that it needs."""

from functools import partial
from typing import Any

from hatezoo.bicaps.config import BiCapsConfig
from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.errors import HatezooError
from hatezoo.experiments.folds import Planner
from hatezoo.experiments.jobs import Job, Lazy, NotRun, Record
from hatezoo.experiments.resources import LEXICONS, Resources, corpus_digest, find_resources
from hatezoo.registry import ALIASES
from hatezoo.reproduce.bicapshate import protocol, systems
from hatezoo.reproduce.bicapshate.protocol import BALANCED, DATASETS, PaperCorpus
from hatezoo.reproduce.bicapshate.published import quoted
from hatezoo.reproduce.bicapshate.systems import BICAPS, TRANSFORMERS, System
from hatezoo.reproduce.requests import QUICK, SAMPLE, Request, choose
from hatezoo.storage.saved import without_folders

FULL, DEMONSTRATION = "full", "demonstration"
_DATASETS = {one.corpus: one for one in (*DATASETS, PaperCorpus(SAMPLE, SAMPLE))}
# Fitting overrules these, so a row would be labelled with a value that it never used.
_NOT_SETTABLE = {
    "num_classes": "Each task decides it",
    "embedding_dim": "The vectors decide it",
    "num_features": "There are always 26; use_features=false leaves them out",
    **dict.fromkeys(["network", "learner", "reads"], "Choose with --models"),
}
# Time for a word of a post, relative to BiCapsHate's.
_COSTS = dict.fromkeys(systems.CLASSICAL, 0.05) | dict.fromkeys(systems.NEURAL, 0.5)
_COSTS |= dict.fromkeys(TRANSFORMERS, 10)


def plan(request: Request) -> list[Job | NotRun]:
    """Every task of every requested corpus, the smallest first. A quick run takes one task."""
    aliases = {
        alias: systems.CHOICES[name] for alias, name in ALIASES.items() if name in systems.CHOICES
    }
    chosen = choose("model", request.models, systems.CHOICES, aliases) or [BICAPS]
    changes = _changes(request, chosen)
    config = BiCapsConfig.of(BICAPS.recipe.known(changes))
    asked = _chosen_tasks(request)
    titles = {one.corpus: one.name for one in DATASETS}
    corpora, missing = request.corpora(titles, names=[corpus for corpus, _ in asked])
    resources = find_resources(config, request.strict)
    kind = DEMONSTRATION if SAMPLE in corpora else QUICK if request.quick else FULL
    changed, vectors = _changed(chosen, changes), resources.names["vectors"]
    common: dict[str, Any] = {"model": "bicaps", "variant": config.variant, "changes": changed}
    common |= {"vectors": vectors, "lexicons": resources.lexicons}
    common |= {"seed": request.seed, "protocol": kind}
    parts = [f"{kind} run", f"variant {config.variant}", changed, f"seed {request.seed}"]
    setup = "; ".join(
        filter(None, [*parts, f"vectors: {vectors}", f"lexicons: {resources.lexicons}"])
    )

    entries: list[Job | NotRun] = []
    for corpus, task in asked or (one for c in [*missing, *corpora] for one in _usual(c, request)):
        dataset = _DATASETS[corpus]
        columns = {"dataset": dataset.name, "corpus": corpus, "task": task, **common}
        columns["epochs"], name = config.epochs, f"{dataset.name} {task}"
        if corpus in missing:
            columns |= {} if kind == DEMONSTRATION else quoted(dataset.name, task)
            entries.append(NotRun(name=name, setup=setup, columns=columns, reason=missing[corpus]))
            continue
        planner = _planner(corpora[corpus], name, setup, columns)
        entries += (_entry(planner, system, request, changes, resources) for system in chosen)
    return sorted(entries, key=lambda entry: entry.cost if isinstance(entry, Job) else 0)


def _changes(request: Request, chosen: list[System]) -> dict[str, Any]:
    """The user's settings. Each goes to those of the systems that have it."""
    refused = {name: "The chosen models vary it" for system in chosen for name in system.changes}
    refused |= {
        n: "Fitting decides it" for one in chosen for n in one.recipe.config.decided_fields()
    }
    request.check_settings(
        (one.recipe.config for one in (BICAPS, *chosen)), _NOT_SETTABLE | refused
    )
    if "checkpoint" in request.settings and sum(one in TRANSFORMERS for one in chosen) > 1:
        raise HatezooError("A checkpoint is for one transformer. Name that one with --models.")
    changes = {
        "vectors": request.vectors,
        **({"epochs": 5} if request.quick else {}),
        **request.settings,
    }
    # `--set hate_lexicon=none` arrives as None.
    return changes | {role: "none" for role in LEXICONS if changes.get(role, "") is None}


def _changed(chosen: list[System], changes: dict[str, Any]) -> str:
    """In words, the settings that differ from any chosen system's own."""
    changed = {}
    for system in (BICAPS, *chosen):
        usual, own = system.recipe.config, system.recipe.known(changes)
        for name in own.keys() - {"variant", "vectors", *LEXICONS}:
            # The usual length depends on the corpus, so any value is a change.
            if name == "max_length" or own[name] != getattr(usual, name):
                changed[name] = without_folders(usual.updated(own))[name]
    return " ".join(f"{name}={changed[name]}" for name in sorted(changed))


def _usual(corpus: str, request: Request) -> list[tuple[str, str]]:
    return [(corpus, task) for task in ([BALANCED] if request.quick else _DATASETS[corpus].tasks)]


def _chosen_tasks(request: Request) -> list[tuple[str, str]]:
    """Pairs of corpus and task. `DS-4` asks for its usual tasks, and `DS-4:balanced` for one."""
    choices: dict[str, list[tuple[str, str]]] = {}
    aliases: dict[str, list[tuple[str, str]]] = {}
    for corpus, one in _DATASETS.items():
        tasks = {"": _usual(corpus, request)} | {f":{task}": [(corpus, task)] for task in one.tasks}
        choices |= {one.name + suffix: pairs for suffix, pairs in tasks.items()}
        for name in (corpus, corpus.replace("-", ""), one.name.replace("-", "")):
            aliases |= {name + suffix: pairs for suffix, pairs in tasks.items()}
    return choose("dataset", request.datasets, choices, aliases)


def _planner(corpus: Corpus, name: str, setup: str, columns: Record) -> Planner:
    dataset, task = _DATASETS[columns["corpus"]], columns["task"]
    classes = dataset.classes(task)
    counts = [corpus.labels.count(label) for label in classes]
    rules = {"task": task, "fewest_words": protocol.FEWEST_WORDS}
    rules |= {"test_share": protocol.TEST_SHARE, "split_seed": protocol.SPLIT_SEED}
    return Planner(
        name=name,
        data=Lazy(partial(protocol.prepare, corpus, classes, task)),
        size=(min(counts) * len(counts) if task == BALANCED else sum(counts)) * dataset.max_length,
        setup=setup,
        columns=columns,
        settings={"corpus": corpus_digest(corpus), "classes": classes, "protocol": rules},
    )


def _entry(
    planner: Planner, system: System, request: Request, changes: Record, resources: Resources
) -> Job | NotRun:
    dataset, task = _DATASETS[planner.columns["corpus"]], planner.columns["task"]
    recipe, classes, seed = (
        system.recipe,
        dataset.classes(task),
        (request.seed + system.repeat) % 2**32,
    )
    settings = {"num_classes": len(classes), **changes, **resources.settings}
    if not recipe.featurizer.pads_to_longest:  # Those count pieces, and stop words.
        settings.setdefault("max_length", dataset.max_length)
    if system in TRANSFORMERS and request.quick:
        settings["epochs"] = 1
    config = recipe.config.updated({**recipe.known(settings), **system.changes})

    name, columns = "", Record(quoted(dataset.name, task, system.name))
    if system != BICAPS:
        name = system.name + f", seed {seed}" * bool(system.repeat)
        columns |= {"system": system.name, "model": system.model, "seed": seed}
        columns["epochs"] = 0 if recipe.solve else config.epochs
    identity, reason = resources.identify(config)
    benign = classes.index(CORPORA[dataset.corpus].benign)
    work = partial(protocol.run_system, system, config, benign, seed)
    job = planner.job(
        name, work, columns, {"config": identity, "seed": seed}, _COSTS.get(system, 1)
    )
    return job.not_run(reason) if reason else job
