"""The paper's corpora and systems, the rows that a request needs, and how each is measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hatezoo import trainer
from hatezoo.baselines.classical.recipe import tfidf_probabilities
from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.bicaps.recipe import BiCapsConfig
from hatezoo.classifier import HateClassifier
from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.data.splits import Rows, balance, first_occurrences, holdout
from hatezoo.errors import HatezooError
from hatezoo.evaluation.metrics import classification_metrics, confusion_matrix
from hatezoo.experiments.folds import Dataset, FoldRunner, Planner, Split
from hatezoo.experiments.jobs import Arrays, Job, Lazy, Outcome, Record
from hatezoo.experiments.resources import LEXICONS, Resources, corpus_digest, find_resources
from hatezoo.recipe import AS_PUBLISHED, Config, Recipe, class_probabilities
from hatezoo.registry import RECIPES
from hatezoo.reproduce.papers import QUICK, SAMPLE, Request, choose, published
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.storage.saved import without_folders
from hatezoo.training.fitting import assemble

PUBLISHED = published(__package__)
FULL, DEMONSTRATION = "full", "demonstration"
BALANCED, IMBALANCED, MULTI_CLASS = TASKS = ("balanced", "imbalanced", "multi-class")
SPLIT_SEED, TEST_SHARE = 42, 0.2
# The paper does not mention it, but the authors' crawler drops shorter posts, and Table II's
# counts come out only with it.
FEWEST_WORDS = 4
# Accuracy does not depend on the batches, so several training batches are scored at once.
_SCORING_BATCHES = 4
_TRAINING_SCORES = ("precision", "recall", "f1", "accuracy")
_CURVES = ("loss", *_TRAINING_SCORES, "val_loss", "val_accuracy")


class PaperCorpus(NamedTuple):
    """A corpus as the paper uses it."""

    name: str
    corpus: str
    hate: str = "hate"
    max_length: int = 20

    @property
    def tasks(self) -> tuple[str, ...]:
        return TASKS if len(CORPORA[self.corpus].classes) > 2 else (BALANCED, IMBALANCED)

    def classes(self, task: str) -> tuple[str, ...]:
        """A binary task is the harmless class against hate, and leaves any others out."""
        info = CORPORA[self.corpus]
        return info.classes if task == MULTI_CLASS else (info.benign, self.hate)


DATASETS = (
    PaperCorpus("DS-1", "davidson"),
    PaperCorpus("DS-2", "founta", hate="hateful"),
    PaperCorpus("DS-3", "fox-news", max_length=65),
    PaperCorpus("DS-4", "kaggle"),
    PaperCorpus("DS-5", "hatexplain"),
)


@dataclass(frozen=True)
class System:
    """A registered model, with the changes that make it a row of the paper."""

    name: str
    model: str = "bicaps"
    changes: Mapping[str, Any] = field(default_factory=dict, compare=False)
    repeat: int = 0
    """Added to the run's seed."""

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.model]


class Sweep(NamedTuple):
    """One of Figures 3 to 8. The paper finds BiCapsHate's own value the best in each."""

    figure: int
    title: str
    setting: str
    values: tuple[Any, ...]

    def system(self, value: Any) -> System:
        if value == getattr(BiCapsConfig(), self.setting):
            return BICAPS
        return System(f"{self.setting}={value}", changes={self.setting: value})


def _registered(*names: str) -> list[System]:
    return [System(name, name) for name in names]


def _seeded(*systems: System, seeds: int = 3) -> list[System]:
    return [replace(system, repeat=repeat) for repeat in range(seeds) for system in systems]


BICAPS = System("bicaps")
TUNED = System("tuned", "bicaps-tuned")
TFIDF = System("tfidf", "tfidf")
"""Of the paper's systems, it alone has class weights."""
CLASSICAL = [TFIDF, *_registered("naive-bayes", "decision-tree", "random-forest")]
NEURAL = _registered("dnn", "cnn", "lstm", "bilstm", "gru", "bigru", "ding", "mossie-wang", "roy")
TRANSFORMERS = _registered("bert", "toxic-bert", "hatebert", "fbert")
COMPARED = [*CLASSICAL, *NEURAL, *TRANSFORMERS]
ABLATIONS = [
    System(f"no-{part}", changes={f"use_{part}": False})
    for part in ("capsules", "features", "bilstm", "attention")
]
SWEEPS = (
    Sweep(3, "LSTM units", "lstm_units", (64, 128, 256)),
    Sweep(4, "optimiser", "optimizer", ("adadelta", "adam", "sgd")),
    Sweep(5, "output activation", "output_activation", ("sigmoid", "softmax")),
    Sweep(6, "routing iterations", "routings", (1, 2, 3, 4, 5)),
    Sweep(7, "number of capsules", "num_capsules", (3, 4, 5, 6, 7)),
    Sweep(8, "capsule size", "capsule_dim", (2, 4, 8, 16, 32)),
)

_GROUPS = {
    "classical": CLASSICAL,
    "neural": NEURAL,
    "transformers": TRANSFORMERS,
    "compared": [BICAPS, *COMPARED],
    "ablations": _seeded(BICAPS, *ABLATIONS),
    "sweeps": [sweep.system(value) for sweep in SWEEPS for value in sweep.values],
}
CHOICES = {
    **{system.name: [system] for system in (BICAPS, *COMPARED, *ABLATIONS)},
    **_GROUPS,
    "all": [system for group in _GROUPS.values() for system in group],
    # Not in the paper, so not in `all`.
    **dict.fromkeys([TUNED.name, TUNED.model], _seeded(TUNED)),
    "seeds": _seeded(BICAPS, seeds=5),
    "variants": _seeded(BICAPS, TUNED),
}
"""What `--models` can name."""


_DATASETS = {one.corpus: one for one in (*DATASETS, PaperCorpus(SAMPLE, SAMPLE))}
# Fitting overrules these, so a row would be labelled with a value that it never used.
_NOT_SETTABLE = {
    "num_classes": "Each task decides it",
    "embedding_dim": "The vectors decide it",
    "num_features": "There are always 26; use_features=false leaves them out",
    **dict.fromkeys(["network", "learner", "reads"], "Choose with --models"),
}
# Time for a word of a post, relative to BiCapsHate's.
_COSTS = dict.fromkeys(CLASSICAL, 0.05) | dict.fromkeys(NEURAL, 0.5)
_COSTS |= dict.fromkeys(TRANSFORMERS, 10)


def plan(request: Request) -> list[Job]:
    """Every task of every requested corpus, the smallest first. A quick run takes one task."""
    chosen = choose("model", request.models, CHOICES) or [BICAPS]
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
    parts += [f"vectors: {vectors}", f"lexicons: {resources.lexicons}"]
    setup = "; ".join(filter(None, parts))

    entries: list[Job] = []
    for corpus, task in asked or (one for c in [*missing, *corpora] for one in _usual(c, request)):
        dataset = _DATASETS[corpus]
        columns = {"dataset": dataset.name, "corpus": corpus, "task": task, **common}
        columns["epochs"], name = config.epochs, f"{dataset.name} {task}"
        if corpus in missing:
            columns |= {} if kind == DEMONSTRATION else _quoted(dataset.name, task)
            entries.append(Job(name=name, setup=setup, columns=columns, reason=missing[corpus]))
            continue
        planner = _planner(corpora[corpus], name, setup, columns)
        entries += (_entry(planner, system, request, changes, resources) for system in chosen)
    return sorted(entries, key=lambda entry: 0 if entry.reason else entry.cost)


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
    changes = {"vectors": request.vectors} | request.changes(quick={"epochs": 5})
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
    rules = {"task": task, "fewest_words": FEWEST_WORDS}
    rules |= {"test_share": TEST_SHARE, "split_seed": SPLIT_SEED}
    return Planner(
        name=name,
        data=Lazy(partial(prepare, corpus, classes, task)),
        size=(min(counts) * len(counts) if task == BALANCED else sum(counts)) * dataset.max_length,
        setup=setup,
        columns=columns,
        settings={"corpus": corpus_digest(corpus), "classes": classes, "protocol": rules},
    )


def _entry(
    planner: Planner, system: System, request: Request, changes: Record, resources: Resources
) -> Job:
    dataset, task = _DATASETS[planner.columns["corpus"]], planner.columns["task"]
    recipe, classes = system.recipe, dataset.classes(task)
    seed = (request.seed + system.repeat) % 2**32
    settings = {"num_classes": len(classes), **changes, **resources.settings}
    if not recipe.featurizer.pads_to_longest:  # Those count pieces, and stop words.
        settings.setdefault("max_length", dataset.max_length)
    if system in TRANSFORMERS and request.quick:
        settings["epochs"] = 1
    config = recipe.config.updated({**recipe.known(settings), **system.changes})

    name, columns = "", Record(_quoted(dataset.name, task, system.name))
    if system != BICAPS:
        name = system.name + f", seed {seed}" * bool(system.repeat)
        columns |= {"system": system.name, "model": system.model, "seed": seed}
        columns["epochs"] = 0 if recipe.solve else config.epochs
    identity, reason = resources.identify(config)
    benign = classes.index(CORPORA[dataset.corpus].benign)
    work = partial(run_system, system, config, benign, seed)
    job = planner.job(
        name, work, columns, {"config": identity, "seed": seed}, _COSTS.get(system, 1)
    )
    return replace(job, reason=reason)


def _quoted(dataset: str, task: str, system: str = BICAPS.name) -> dict[str, float]:
    """What Tables II and IV to VIII give for a row, in columns that begin with `paper_`."""
    figures = PUBLISHED["scores"].get((dataset, task, system), {})
    if figures and system == BICAPS.name and task != MULTI_CLASS:
        figures = figures | PUBLISHED["counts"][dataset]
    return {f"paper_{name}": value for name, value in figures.items()}


def prepare(corpus: Corpus, classes: tuple[str, ...], task: str) -> Dataset:
    """Drop other classes, short posts and repeats; balance if the task says so; split 80:20.

    The authors' cleaning decides, whatever the model's, so all settings meet the same posts.
    """
    texts, clean = corpus.texts, cleaning_pipeline()
    labels = np.array([classes.index(name) if name in classes else -1 for name in corpus.labels])
    cleaned = [clean(text) if labels[row] >= 0 else "" for row, text in enumerate(texts)]
    rows = _usable_rows(cleaned)
    if (counts := np.bincount(labels[rows], minlength=len(classes))).min() < 5:
        raise HatezooError(
            f"{corpus.name} has {counts.min()} {classes[counts.argmin()]!r} posts after cleaning, "
            "too few to split. Supply the whole corpus."
        )
    if task == BALANCED:
        rows = rows[balance(labels[rows], SPLIT_SEED)]
    train, test = holdout(len(rows), TEST_SHARE, SPLIT_SEED)
    return Dataset(texts, classes, labels, [Split(rows[train], {"heldout": rows[test]})], cleaned)


def _usable_rows(cleaned: Any) -> Rows:
    rows = first_occurrences(cleaned)
    return rows[[len(cleaned[row].split()) >= FEWEST_WORDS for row in rows]]


def post_counts(data: Dataset) -> Record:
    """How many posts each step left, for Table II."""
    train, test = len(data.splits[0].train), len(data.splits[0].tested)
    counts = {"posts": train + test, "train_posts": train, "test_posts": test}
    steps = {"raw": data.labels, "cleaned": data.labels[_usable_rows(data.cleaned)]}
    for step, labels in steps.items() if len(data.classes) == 2 else ():
        counts |= {f"{step}_hate": (labels == 1).sum(), f"{step}_benign": (labels == 0).sum()}
    return counts


def run_system(
    system: System, config: Config, benign: int, seed: int, runner: FoldRunner
) -> Outcome:
    """One system's row. BiCapsHate's also holds the TF-IDF baseline, on raw and cleaned posts."""
    data, [split] = runner.data, runner.data.splits
    train, test, scores = split.train, split.tested, post_counts(data)

    def measure(prefix: str, rows: Rows, probabilities: np.ndarray) -> Record:
        """The hate class's scores in a binary task, else the macro average. Undefined is 0."""
        metrics = classification_metrics(data.labels[rows], probabilities, data.classes)
        main = metrics.per_class[data.classes[1]] if len(data.classes) == 2 else metrics.macro
        found = {name: getattr(main, name) or 0.0 for name in ("precision", "recall", "f1")}
        found |= {"weighted_f1": metrics.weighted.f1, "accuracy": metrics.accuracy}
        return {f"{prefix}_{name}": value for name, value in found.items()}

    curves: Arrays = {}
    if system.model == TUNED.model:  # As for a user: with class weights and early stopping.
        settings: Record = AS_PUBLISHED | config.to_dict()
        tuned = HateClassifier(system.model, seed=seed, benign_label=benign, **settings)
        tuned.fit(data.texts_at(train), data.labels[train])
        predict, scores["kept_epoch"] = tuned.predict_proba, tuned.scorer_.provenance["kept_epoch"]
    else:
        predict, curves, vectors = _train(system, config, seed, runner)
        scores |= {"vector_coverage": vectors["coverage"]} if vectors else {}
    probabilities = predict(data.texts_at(test))
    scores |= measure("heldout", test, probabilities)
    if curves:
        scores |= {f"train_mean_{name}": np.mean(curves[name]) for name in _TRAINING_SCORES}
        scores["validation_mean_accuracy"] = np.mean(curves["val_accuracy"])
    elif system.recipe.solve:  # A model without epochs has only its final fit to show.
        scores |= measure("train_mean", train, predict(data.texts_at(train)))
        del scores["train_mean_weighted_f1"]
        scores["validation_mean_accuracy"] = scores["heldout_accuracy"]
    baselines = {"floor": data.texts_at, "floor_cleaned": data.cleaned_at}
    for prefix, posts in baselines.items() if system == BICAPS else ():
        found = tfidf_probabilities(
            posts(train), data.labels[train], posts(test), len(data.classes)
        )
        scores |= measure(prefix, test, found)
    confusion = confusion_matrix(data.labels[test], probabilities.argmax(axis=1), len(data.classes))
    details = {"classes": data.classes, "confusion": confusion, "curves": curves}
    arrays = {"rows": test, "labels": data.labels[test], "probabilities": probabilities}
    return Outcome(scores, details, arrays)


def _train(
    system: System, config: Config, seed: int, runner: FoldRunner
) -> tuple[Callable, Any, Any]:
    """As in the paper, the test posts are scored after each epoch. They never affect training."""
    import keras

    from hatezoo.reproduce.bicapshate.batch_scores import BatchScores

    data, [split] = runner.data, runner.data.splits
    texts, labels = data.texts_at(split.train), data.labels[split.train]
    balancing = len(labels) / (len(data.classes) * np.bincount(labels)[labels])
    weights = balancing if system == TFIDF else None
    fitted, model = assemble(system.recipe, config, texts, seed, labels, weights)
    scoring_batch, curves = _SCORING_BATCHES * config.batch_size, {}

    def inputs(posts: list[str]) -> Any:
        return KerasNetwork(model).arrange(fitted.featurizer.transform(posts))

    def predict(posts: list[str]) -> np.ndarray:
        return class_probabilities(model.predict(inputs(posts), scoring_batch, verbose=0))

    if not system.recipe.solve:
        model.compile(model.optimizer, model.loss, metrics=["accuracy", BatchScores()])
        progress = keras.callbacks.LambdaCallback(
            on_epoch_end=lambda epoch, logs: runner.advance((epoch + 1) / config.epochs)
        )
        history, _ = trainer.train(
            model,
            inputs(texts),
            labels,
            batch_size=config.batch_size,
            epochs=config.epochs,
            validation_data=(inputs(data.texts_at(split.tested)), data.labels[split.tested]),
            validation_batch_size=scoring_batch,
            callbacks=[*config.training_callbacks(), progress],
        )
        curves = {name: history[name] for name in _CURVES}
    return predict, curves, fitted.resources.get("vectors")
