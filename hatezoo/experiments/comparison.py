"""`hatezoo.compare`: any models on any labelled posts, on the same splits."""

import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.errors import HatezooError, HatezooWarning, explain_missing_library, unknown_choice
from hatezoo.experiments.candidates import Candidate, FrozenModel, candidates
from hatezoo.experiments.designs import DataSource, Design, SplitOptions, make_designs
from hatezoo.experiments.folds import (
    COSTS,
    LOSSES,
    FoldRunner,
    Planner,
    fit_and_score,
    missing_rows,
)
from hatezoo.experiments.jobs import Lazy, Outcome, Record, Store, digest
from hatezoo.experiments.resources import load_corpora
from hatezoo.experiments.result import Comparison
from hatezoo.experiments.runner import Execute, in_this_process, run
from hatezoo.files import PathLike, check_writable


@explain_missing_library()
def compare(
    models: Any,
    texts: Any,
    labels: Any = None,
    *,
    folds: int | None = None,
    seeds: int = 1,
    split: Any = None,
    groups: Any = None,
    holdout: bool = False,
    cross: bool = False,
    train_sizes: Sequence[int] = (),
    max_test_posts: int | None = None,
    binary: bool = False,
    benign_label: Any = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Comparison:
    """Train and test several models on the same splits, beside the TF-IDF baseline.

    Args:
        models: A list, or a dict by the names to show. Each is a registered model's name; a
            scikit-learn estimator over raw text; `"default"` or a saved model's path, to test it
            unchanged; or one of those after `"from:"`, to adapt it.
        texts: The posts. Without `labels`: a `Corpus` or a corpus's name, or a list of them.
        folds: The default is 5, or a corpus's official split. Near-repeats stay in one fold.
        seeds: How often to train each model on each split. The splits stay the same.
        split: Each post's part, such as "train" or "test", or else each post's fold.
        groups: Each post's author or thread, say. A group stays in one fold.
        holdout: Test on one fifth of the posts, in place of folds.
        cross: Train on each corpus, and test on all of them.
        train_sizes: For learning curves: train on this many posts, drawn anew for each seed.
        max_test_posts: Test on a stratified sample of any larger test.
        binary: Make two classes: the benign one, and all the others.
        benign_label: The harmless class. None finds it by name, or else takes the most frequent.
        out: A folder for the report. Results that it already holds are reused.
        **settings: Each goes to the named models that have it, such as `epochs=5` or
            `class_weight=None`. The key `"bicaps.epochs"` is for that model alone.
    """
    options = SplitOptions(
        folds, holdout, seeds, train_sizes, max_test_posts, cross, binary, benign_label
    )
    data: list[Any] = [DataSource("posts", texts, labels, split, groups)]
    if labels is None:
        data = [texts] if isinstance(texts, str | Corpus) else list(texts)
        if split is not None or groups is not None:
            raise HatezooError("A split or groups are for your own posts. Give their labels too.")
    with tempfile.TemporaryDirectory(prefix="hatezoo-compare-") as scratch:
        result = run_comparison(models, settings, data, options, out or scratch, in_this_process)
    if out is not None:
        result.save(out)
    return result


def run_comparison(
    models: Any,
    settings: Mapping[str, Any],
    data: Sequence[DataSource | Corpus | str],
    options: SplitOptions,
    out: PathLike,
    execute: Execute,
) -> Comparison:
    """Run the jobs that `out` lacks: one for each corpus, training size, model and seed."""
    compared = candidates(models, settings)
    sources, missing = _sources(data)
    designs, store = make_designs(sources, options), Store(out, "jobs", needs_arrays=True)
    identities = {one.name: one.identity() for one in compared}
    check_writable(store.csv)

    plan = missing_rows(missing, "all")
    for design in designs:
        corpora = [one.name for one in designs] if options.cross else [design.name]
        seen = {one.name: ", ".join(filter(one.was_pretrained_on, corpora)) for one in compared}
        for size, seed in product(_sizes(design, options), range(options.seeds)):
            planner = _planner(design, size, seed)
            for one in compared:
                task = partial(_fit_splits, one, seed, design.benign)
                weights = "-" if isinstance(one.estimator, FrozenModel) else one.class_weight
                columns = {"model": one.name, "class_weight": str(weights or "none")}
                columns["pretrained_on"] = seen[one.name]
                planner.setup = one.setup
                plan.append(planner.job(one.name, task, columns, identities[one.name]))
    if len(plan) == len(missing):
        raise HatezooError("No corpus has that many training posts. Use smaller --train-sizes.")
    rows = run(plan, store, execute)
    citations = dict.fromkeys(one.recipe.citation for one in compared if one.recipe)
    return Comparison.collect(designs, rows, store, "\n\n".join(filter(None, citations)))


def _sources(data: Sequence[DataSource | Corpus | str]) -> tuple[list[DataSource], dict[str, str]]:
    """Of several corpora, one that cannot be read is left out, with the reason."""
    names = [one for one in data if not isinstance(one, DataSource | Corpus)]
    for name in names:
        if not isinstance(name, str) or name not in CORPORA:
            problem = unknown_choice("corpus", str(name)[:40], CORPORA)
            raise HatezooError(f"{problem} Or give posts and their labels.")
        if CORPORA[name].audit_only:
            raise HatezooError(f"{name} is reserved for the audit. Compare on another corpus.")
    loaded, missing = load_corpora(names, strict=len(data) == 1)
    found = [loaded.get(one) if isinstance(one, str) else one for one in data]
    if not any(found):
        raise HatezooError(" ".join(missing.values()) or "There are no posts. Give some.")
    return [DataSource.of(one) if isinstance(one, Corpus) else one for one in found if one], missing


def _sizes(design: Design, options: SplitOptions) -> Iterator[int | None]:
    available = min(len(split.train) for split in design.data.splits)
    if not options.train_sizes:
        yield None
    for size in sorted(set(options.train_sizes)):
        if size > available:
            message = f"{design.name} has {available:,} training posts, so {size:,} is not run."
            warnings.warn(message, HatezooWarning, stacklevel=2)
        else:
            yield int(size)


def _planner(design: Design, size: int | None, seed: int) -> Planner:
    data = design.sampled(size, seed)
    sides = [[one.train, *one.tests.values()] for one in data.splits]
    rows = [[side.tolist() for side in split] for split in sides]
    content = [data.texts, [*map(repr, [*data.classes, design.benign])], data.labels.tolist(), rows]
    columns = {"corpus": design.name, "train_size": size, "seed": seed}
    return Planner(
        name=design.name + (f", {size:,} posts" if size else "") + f", seed {seed}",
        data=Lazy(lambda: data),
        size=sum(len(split.train) for split in data.splits),
        setup="",
        columns=columns | {"protocol": design.protocol},
        settings={"data": digest(content)},
    )


def _fit_splits(candidate: Candidate, seed: int, benign: Any, runner: FoldRunner) -> Outcome:
    results = runner.each_split(partial(fit_and_score, candidate.seeded(seed, benign), runner.data))
    scores: Record = {
        name: np.mean([one[name] for one in results]) for name in (*COSTS, "epochs_run")
    }
    scores["stand_ins"] = str(results[0]["stand_ins"])
    per_post = {key: [one[key] for one in results] for key in ("scores", "predictions")}
    details = {name: [one[name] for one in results] for name in LOSSES}
    return Outcome(scores, details, {key: np.concatenate(parts) for key, parts in per_post.items()})
