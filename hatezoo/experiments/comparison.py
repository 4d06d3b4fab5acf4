"""`hatezoo.compare`: any models on any labelled posts, on the same splits."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from hatezoo.data.corpora import CORPORA
from hatezoo.data.posts import Corpus, as_posts
from hatezoo.errors import HatezooError, explain_missing_library, unknown_choice, warn
from hatezoo.experiments.candidates import Candidate, FrozenModel, candidates
from hatezoo.experiments.designs import Design, SplitOptions, make_designs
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
from hatezoo.experiments.result import Comparison, check_folder
from hatezoo.experiments.runner import Execute, in_this_process, run
from hatezoo.files import PathLike, check_writable
from hatezoo.preprocessing.language import corpus_language
from hatezoo.scoring.scorer import Scorer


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
    columns: Any = None,
    slice_column: str | None = None,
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
            unchanged; one of those after `"from:"`, to adapt it; a `.py` file with a `RECIPE`; or
            `"column:NAME"`, for labels or probabilities of harm that were made elsewhere.
        texts: The posts. Without `labels`: a `Corpus` or a corpus's name, or a list of them.
        folds: The default is 5, or a corpus's official split. Near-repeats stay in one fold.
        seeds: How often to train each model on each split. The splits stay the same.
        split: Each post's part, such as "train" or "test", or else each post's fold.
        groups: Each post's author or thread, say. A group stays in one fold.
        columns: A dict, DataFrame or Hugging Face dataset with the columns that
            `"column:NAME"` and `slice_column` use. A `Corpus` has its own as well.
        slice_column: Also score each model on the posts with each value of this column.
        holdout: Test on one fifth of the posts, in place of folds.
        cross: Train on each corpus, and test on all of them.
        train_sizes: For learning curves: train on this many posts, drawn anew for each seed.
        max_test_posts: Test on a stratified sample of any larger test.
        binary: Make two classes: the benign one, and all the others.
        benign_label: The harmless class. None finds it by name. If that fails, nothing is done
            that needs one.
        out: A folder for the report. Results that it already holds are reused.
        **settings: Each goes to the named models that have it, such as `epochs=5` or
            `class_weight=None`. The key `"bicaps.epochs"` is for that model alone.
    """
    options = SplitOptions(
        folds, holdout, seeds, train_sizes, max_test_posts, cross, binary, benign_label
    )
    options = replace(options, split_column="split=", slice_column=slice_column)
    options = replace(options, group_column=None if groups is None else "groups=")
    names = () if columns is None else getattr(columns, "column_names", columns)
    named = {"split=": split, "groups=": groups} | {name: columns[name] for name in names}
    named = {name: values for name, values in named.items() if values is not None}
    if labels is not None:
        data: list[Any] = [Corpus("posts", as_posts(texts), labels, columns=named)]
    elif split is not None or groups is not None:
        raise HatezooError("A split or groups are for your own posts. Give their labels too.")
    else:
        data = [texts] if isinstance(texts, str | Corpus) else list(texts)
    if out is not None:
        check_folder(out)
    if named and labels is None:
        data = [replace(one, columns={**one.columns, **named}) for one in _corpora(data)[0]]
    with tempfile.TemporaryDirectory(prefix="hatezoo-compare-") as scratch:
        result = run_comparison(models, settings, data, options, out or scratch, in_this_process)
    if out is not None:
        result.save(out)
    return result


def run_comparison(
    models: Any,
    settings: Mapping[str, Any],
    data: Sequence[Corpus | str],
    options: SplitOptions,
    out: PathLike,
    execute: Execute,
) -> Comparison:
    """Run the jobs that `out` lacks: one for each corpus, training size, model and seed."""
    compared = candidates(models, settings)
    saved = {one.name: scorer for one in compared if (scorer := one.saved_model())}

    def trained_on(texts: Sequence[str]) -> np.ndarray:
        masks = [scorer.trained_on(texts) for scorer in saved.values()]
        return np.any([np.zeros(len(texts), bool), *masks], axis=0)

    corpora, missing = _corpora(data)
    given = [one.column for one in compared if one.column is not None]
    designs = make_designs(corpora, options, trained_on, given)
    languages = {design.name: corpus_language(design.data.texts) for design in designs}
    identities = {
        (one.name, code): one.identity(code) for one in compared for code in {*languages.values()}
    }
    store = Store(out, "jobs", needs_arrays=True)
    check_writable(store.csv)

    plan = missing_rows(missing, "all")
    for design in designs:
        names = [one.name for one in designs] if options.cross else [design.name]
        for one in compared:
            if isinstance(one.estimator, FrozenModel):  # Other classes fail before any training.
                one.seeded(0, design.benign).fit(None, design.data.classes)
        for size, seed in product(_sizes(design, options), range(options.seeds)):
            planner = _planner(design, size, seed)
            for one in compared:
                task = partial(_fit_splits, one, seed, design.benign)
                identity = identities[one.name, languages[design.name]]
                if one.column is not None:
                    task = partial(_from_column, design.given[one.column], design.benign)
                    identity = identity | {"column": digest(design.given[one.column].tolist())}
                weights = (one.class_weight or "none") if one.is_trained else "-"
                columns = {"model": one.name, "class_weight": str(weights)}
                columns["pretrained_on"] = ", ".join(_pretrained_on(saved.get(one.name), names))
                planner.setup = one.setup
                plan.append(planner.job(one.name, task, columns, identity))
    if len(plan) == len(missing):
        raise HatezooError("No corpus has that many training posts. Use smaller --train-sizes.")
    rows = run(plan, store, execute)
    citations = dict.fromkeys(one.recipe.citation for one in compared if one.recipe)
    is_sampled = bool(options.train_sizes)
    random = {one.name for one in compared if one.is_trained and (one.seeds or is_sampled)}
    # A stored row has the caption of the run that made it.
    rows = [row | entry.columns for row, entry in zip(rows, plan, strict=True)]
    bibtex = "\n\n".join(filter(None, citations))
    return Comparison.collect({one.name: one for one in designs}, rows, store, bibtex, random)


def _pretrained_on(scorer: Scorer | None, corpora: list[str]) -> list[str]:
    """The `corpora` that a saved model names as its sources, without a record of which posts."""
    record = scorer.provenance if scorer else {}
    sources = list(record.get("corpora", ()))
    if scorer and not scorer.seen:
        sources.append(record.get("data", {}))
    return [name for name in corpora if any(source.get("name") == name for source in sources)]


def _corpora(data: Sequence[Corpus | str]) -> tuple[list[Corpus], dict[str, str]]:
    """Of several corpora, one that cannot be read is left out, with the reason."""
    names = [one for one in data if not isinstance(one, Corpus)]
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
    return [one for one in found if one], missing


def _sizes(design: Design, options: SplitOptions) -> Iterator[int | None]:
    available = min(len(split.train) for split in design.data.splits)
    if not options.train_sizes:
        yield None
    for size in sorted(set(options.train_sizes)):
        if size > available:
            warn(f"{design.name} has {available:,} training posts, so {size:,} is not run.")
        else:
            yield int(size)


def _planner(design: Design, size: int | None, seed: int) -> Planner:
    data = design.sampled(size, seed)
    sides = [[one.train, *one.tests.values()] for one in data.splits]
    rows = [[side.tolist() for side in split] for split in sides]
    content = [data.texts, [*map(repr, [*data.classes, design.benign])], data.labels.tolist(), rows]
    content.append([] if data.shares is None else data.shares.tolist())
    columns = {"corpus": design.name, "train_size": size, "seed": seed}
    return Planner(
        name=design.name + (f", {size:,} posts" if size else "") + f", seed {seed}",
        data=Lazy(lambda: data),
        size=sum(len(split.train) for split in data.splits),
        setup="",
        columns=columns | {"protocol": design.protocol},
        settings={"data": digest(content)},
    )


def _from_column(scores: np.ndarray, benign: Any, runner: FoldRunner) -> Outcome:
    scores = scores[np.concatenate([split.tested for split in runner.data.splits])]
    is_benign = np.array([label == benign for label in runner.data.classes])
    predictions = (scores - 1e-12 * is_benign).argmax(axis=1)  # A score of 0.5 is flagged.
    return Outcome({}, arrays={"scores": scores, "predictions": predictions})


def _fit_splits(candidate: Candidate, seed: int, benign: Any, runner: FoldRunner) -> Outcome:
    if candidate.file:  # A worker's process has not run it.
        candidate.file.register()
    results = runner.each_split(partial(fit_and_score, candidate.seeded(seed, benign), runner.data))
    each = {name: [one[name] for one in results] for name in results[0]}
    scores: Record = {name: np.mean(each.get(name, 0)) for name in (*COSTS, "epochs_run")}
    scores |= {name: str(results[0].get(name, "")) for name in ("stand_ins", "language")}
    details = {name: each[name] for name in LOSSES if name in each}
    arrays = {name: np.concatenate(each[name]) for name in ("scores", "predictions")}
    return Outcome(scores, details, arrays)
