"""The papers' main models, the baseline and two transformers, as a user would train them."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hatezoo.bicaps.cleaning import cleaning_pipeline
from hatezoo.bicaps.recipe import BiCapsConfig
from hatezoo.classifier import HateClassifier, load
from hatezoo.data.cache import cache_dir
from hatezoo.data.corpora import Corpus
from hatezoo.data.splits import assign_folds, group_repeats
from hatezoo.evaluation.metrics import classification_metrics
from hatezoo.evaluation.significance import bootstrap_intervals
from hatezoo.experiments import resources
from hatezoo.experiments.fingerprint import library_digest
from hatezoo.experiments.folds import (
    COSTS,
    LOSSES,
    Dataset,
    FoldRunner,
    Planner,
    Split,
    fit_and_score,
    missing_rows,
)
from hatezoo.experiments.jobs import Job, Lazy, Outcome, Store
from hatezoo.recipe import FOR_OWN_POSTS
from hatezoo.registry import get_recipe
from hatezoo.reports.plots import add_legend, panel_grid
from hatezoo.reports.tables import paragraphs
from hatezoo.reproduce import reporting
from hatezoo.reproduce.five_folds import FOLDS, SPLIT_SEED
from hatezoo.reproduce.papers import Request
from hatezoo.reproduce.reporting import Results, Template, as_frame

TEMPLATE = Template(__package__, "leaderboard.toml")
TITLES = {"davidson": "Davidson", "hatexplain": "HateXplain"}
MODELS = ["tfidf", "kapil-bilstm-glove-charcnn", "bicaps", "bicaps-tuned", "minilm", "deephate"]
MODELS += ["distilbert"]
_COSTS = {"tfidf": 1, "minilm": 20, "deephate": 25, "distilbert": 75}
_NOT_SETTABLE = {
    "num_classes": "Each corpus decides it",
    "vectors": "Use --vectors",
    "checkpoint": "Choose with --models",
}


def prepare(corpus: Corpus) -> Dataset:
    """The test is the corpus's official one, or else a stratified fifth.

    No training post repeats a test post, whatever its links, mentions, hashtags and punctuation.
    """
    groups = group_repeats(corpus.texts, cleaning_pipeline(keep_stop_words=True))
    if corpus.splits:
        test = np.flatnonzero(np.array(corpus.splits) == "test")
    else:
        test = np.flatnonzero(assign_folds(corpus.labels, groups, FOLDS, SPLIT_SEED) == 0)
    split = Split(np.flatnonzero(~np.isin(groups, groups[test])), {"test": test})
    classes, labels = np.unique(corpus.labels, return_inverse=True)
    return Dataset(corpus.texts, classes.tolist(), labels, [split])


def cached_model_path(corpus: str, model: str) -> Path:
    """Where the latest full run leaves a trained model, to be used or audited."""
    return cache_dir() / "leaderboard" / f"{corpus}-{model}.hatezoo"


def run_model(untrained: HateClassifier, source: Any, keep: bool, runner: FoldRunner) -> Outcome:
    """Train, save, and then test and time the saved file, whose provenance names the `source`."""

    def saved(trained: HateClassifier) -> tuple[HateClassifier, int]:
        trained.scorer_.provenance["data"] = source
        with tempfile.TemporaryDirectory(prefix="hatezoo-leaderboard-") as folder:
            path = (
                cached_model_path(source["name"], trained.model) if keep else Path(folder) / "model"
            )
            trained.save(path)
            return load(path), path.stat().st_size

    data, [split] = runner.data, runner.data.splits
    [result] = runner.each_split(partial(fit_and_score, untrained, data, deploy=saved))
    labels, predictions = data.labels[split.tested], result["predictions"]
    metrics = classification_metrics(labels, result["scores"], data.classes, predictions)
    low, high = bootstrap_intervals(labels, predictions)["macro_f1"]
    scores: dict[str, Any] = {
        "train_posts": len(split.train),
        "test_posts": len(labels),
        "accuracy": metrics.accuracy,
    }
    scores |= {"macro_f1": metrics.macro.f1, "macro_f1_low": low, "macro_f1_high": high}
    scores |= {"hate_f1": metrics.per_class["hate"].f1 or 0.0}
    scores |= {name: result[name] for name in ("epochs_run", "kept_epoch", *COSTS)}
    details = {"classes": metrics.classes, "confusion": metrics.confusion}
    return Outcome(scores, details | {name: result[name] for name in LOSSES})


def plan(request: Request) -> list[Job]:
    """Every model has the same word vectors, and otherwise its defaults for a user's own data."""
    recipes = {recipe.name: recipe for recipe in map(get_recipe, request.models or MODELS)}
    defaults = (recipe.config.updated(recipe.practical) for recipe in recipes.values())
    request.check_settings(defaults, _NOT_SETTABLE)
    corpora, missing = request.corpora(TITLES)
    changes = {"vectors": request.vectors} | request.changes(quick={"epochs": 1})
    bicaps = BiCapsConfig.of(get_recipe("bicaps").known(changes))
    found = resources.find_resources(bicaps, request.strict)
    setup = f"{request.setup({'all': found.names['vectors']})}, lexicons {found.lexicons}"
    # Rows stored by release 0.1.0 kept every word, so they are ranked apart.
    setup += f", min_posts={FOR_OWN_POSTS['min_posts']}" * ("min_posts" not in request.settings)

    entries = missing_rows(missing, setup)
    for name, corpus in corpora.items():
        planner = Planner(
            name=name,
            data=Lazy(partial(prepare, corpus)),
            size=len(corpus.texts),
            setup=setup,
            columns={"corpus": name, "protocol": "one split"},
            # Unlike a paper's protocol, these models' training changes from release to release.
            settings={"corpus": resources.corpus_digest(corpus), "code": library_digest("hatezoo")},
        )
        source = {"name": name, "splits": sorted(set(corpus.splits or ()) - {"test"})}
        for model, recipe in recipes.items():
            settings = recipe.known(changes | found.settings)
            config, reason = found.identify(recipe.config.updated({**recipe.practical, **settings}))
            untrained = HateClassifier(model, seed=request.seed, **settings)
            task = partial(run_model, untrained, source, not (request.quick or request.settings))
            job = planner.job(
                model, task, {"network": model}, {"config": config}, _COSTS.get(model, 3)
            )
            entries.append(replace(job, reason=reason))
    return entries


def report(store: Store) -> str:
    def section(store: Store, rows: Results) -> str:
        title = "Quality against speed"
        plot = reporting.figure_in_report(store, rows, _plot(rows), "quality", title)
        return paragraphs(_ranking(rows), plot)

    return reporting.report_by_setup(store, TEMPLATE, lambda rows: "", section)


def summary(rows: Results) -> str:
    return reporting.summary_by_setup(rows, _ranking)


def _ranking(rows: Results) -> str:
    ranked = as_frame(rows).sort_values(["corpus", "macro_f1"], ascending=[True, False])
    return TEMPLATE.table("scores", ranked.replace({"corpus": TITLES}), setup=rows[0]["setup"])


def _plot(rows: Results) -> Any:
    from matplotlib.ticker import LogLocator, NullFormatter

    corpora, models = (sorted({row[name] for row in rows}) for name in ("corpus", "network"))
    figure = panel_grid([TITLES.get(corpus, corpus) for corpus in corpora])
    for row in rows:
        ax, colour = figure.axes[corpora.index(row["corpus"])], f"C{models.index(row['network'])}"
        ax.vlines(row["posts_per_cpu_second"], row["macro_f1_low"], row["macro_f1_high"], colour)
        ax.plot(row["posts_per_cpu_second"], row["macro_f1"], "o", c=colour, label=row["network"])
    for ax in figure.axes:
        ax.set(xscale="log", xlabel="posts per CPU second", ylabel="macro F1, 95% interval")
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.grid(alpha=0.3)
    return add_legend(figure)
