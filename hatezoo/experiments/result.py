"""What a comparison found: its scores, tests and predictions, as tables, plots and a report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hatezoo.console import printable
from hatezoo.errors import HatezooError, explain_missing_library, unknown_choice
from hatezoo.evaluation import significance
from hatezoo.evaluation.metrics import classification_metrics
from hatezoo.experiments.designs import Design
from hatezoo.experiments.folds import COSTS, CV, LOSSES
from hatezoo.experiments.jobs import Record, Store
from hatezoo.experiments.runner import time_and_machine
from hatezoo.files import PathLike, user_path, write_text
from hatezoo.reports import tables
from hatezoo.reports.plots import add_legend, draw_curves, embed_figure, panel_grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METRICS = {"macro_f1": "macro F1", "weighted_f1": "weighted F1"}
METRICS |= {"accuracy": "accuracy", "auc": "AUC"}
_COMPARED = ("macro_f1", "auc")
_TEST_ID = ["corpus", "test", "train_size"]
_TEST_COLUMNS = ["metric", "a", "b", "difference", "low", "high", "p", "p_holm", "method"]
_ABOUT_TESTS = {
    "corrected t": "Over folds, the test is Nadeau and Bengio's corrected t-test on each fold's "
    "mean over the seeds, which allows for the training posts that folds share.",
    "posts and seeds": "On one split, the t-test adds the variance over test posts, from a paired "
    "bootstrap, to each model's variance over seeds.",
    "posts": "On one split with one seed, the paired bootstrap covers the choice of test posts, "
    "but not the variation between training runs.",
}
_TABLES = {"scores": "Scores", "tests": "Significance", "costs": "Time and size"}


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `hatezoo.compare`. It holds no post's text.

    Attributes:
        scores: A row for each model on each test: the mean and standard deviation (`_sd`) of
            each score over folds and seeds, and the time and size of one trained model.
        tests: For each pair of models, the difference in macro F1 and in AUC, its 95% interval,
            and its p before and after Holm's correction over the pairs.
        predictions: For each model and seed, each test post's position (`row`), fold, label,
            prediction, and score for each class.
        runs: The scores of each model on each fold with each seed, and a network's `loss` and
            `val_loss` after each epoch.
        bibtex: The references of the models.
        jobs: How, where and for how long each model and seed ran, or why it did not.
    """

    scores: pd.DataFrame
    tests: pd.DataFrame
    predictions: pd.DataFrame
    runs: pd.DataFrame
    bibtex: str
    jobs: list[Record]

    @classmethod
    def collect(
        cls, designs: Sequence[Design], jobs: list[Record], store: Store, bibtex: str
    ) -> "Comparison":
        """Compute the scores and tests from the stored predictions of `jobs`."""
        by_name = {design.name: design for design in designs}
        done = (job for job in jobs if "model" in job)
        found = [run for job in done for run in _runs(by_name[job["corpus"]], job, store)]
        runs = pd.DataFrame([run.key | run.scores for run in found])
        summaries = {"": "mean", "_sd": "std"}
        columns = {name + end: (name, how) for name in METRICS for end, how in summaries.items()}
        columns |= {"runs": ("seed", "size")} | {name: (name, "mean") for name in COSTS}
        grouped = runs.groupby([*_TEST_ID, "model", "class_weight"], sort=False, dropna=False)
        tests = pd.DataFrame(_tests(runs, found), columns=[*_TEST_ID, *_TEST_COLUMNS])
        posts = pd.concat([run.posts for run in found], ignore_index=True)
        frames = grouped.agg(**columns).reset_index(), tests, posts, runs
        scores, tests, posts, runs = (frame.astype({"train_size": "Int64"}) for frame in frames)
        return cls(scores, tests, posts, runs, bibtex, jobs)

    def to_markdown(self, table: str = "scores") -> str:
        """The table `"scores"`, `"tests"` or `"costs"`, with its caption."""
        header, lines, text_columns, caption = self._table(table)
        content = tables.markdown_table(header, lines, text_columns)
        return f"{content}\n\n{tables.markdown_text(caption)}"

    def to_latex(self, table: str = "scores") -> str:
        """The same in LaTeX, which needs the booktabs package."""
        return tables.latex_table(*self._table(table))

    @explain_missing_library()
    def plot(self) -> "Figure":
        """Macro F1 and AUC on each test, with their spread; learning curves, given sizes."""
        groups = list(self.scores.groupby(["corpus", "test"], sort=False))
        titles = [printable(f"{corpus}: {test}") for (corpus, test), _ in groups for _ in _COMPARED]
        figure = panel_grid(titles, columns=2)
        models = list(dict.fromkeys(self.scores["model"]))
        is_curve = self.scores["train_size"].notna().all()
        drawn = ((scores, metric) for _, scores in groups for metric in _COMPARED)
        for ax, (scores, metric) in zip(figure.axes, drawn, strict=True):
            for at, model in enumerate(models):
                own = scores[scores["model"] == model]
                x, spread = own["train_size"] if is_curve else [at], own[f"{metric}_sd"].fillna(0)
                ax.errorbar(x, own[metric], spread, fmt="o-", capsize=3, label=printable(model))
            ax.set(ylabel=f"{METRICS[metric]} ± s.d.", xscale="log" if is_curve else "linear")
            sizes = sorted(set(scores["train_size"])) if is_curve else []
            ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
            ax.set_xlabel("training posts" if is_curve else "")
            ax.minorticks_off()
            ax.grid(axis="y", alpha=0.3)
        return add_legend(figure)

    @explain_missing_library()
    def plot_losses(self) -> "Figure":
        """Each network's training and validation loss, with a line for each fold and seed."""
        trained = self.runs[self.runs["loss"].map(len) > 0]
        if trained.empty:
            raise HatezooError("None of these models trains in epochs, so there is no loss curve.")
        groups = list(trained.groupby(["corpus", "model"], sort=False))
        figure = panel_grid([printable(": ".join(names)) for names, _ in groups])
        for ax, (_, runs) in zip(figure.axes, groups, strict=True):
            for history in runs.to_dict("records"):
                draw_curves(ax, "loss", history)
        return add_legend(figure)

    def save(self, folder: PathLike) -> Path:
        """Write the report, plots and tables (CSV, Markdown and LaTeX), and return its path."""
        folder, parts = user_path(folder), ["# Comparison"]
        for name in ("scores", "tests", "predictions", "runs"):
            frame = getattr(self, name)
            write_text(folder / f"{name}.csv", tables.csv_table(list(frame), _lines(frame)))
        for table, title in _TABLES.items():
            write_text(folder / f"{table}.md", self.to_markdown(table) + "\n")
            write_text(folder / f"{table}.tex", self.to_latex(table))
            parts += [f"## {title}", self.to_markdown(table)]
        setup = "The protocol, settings and stand-ins are in the caption of the scores."
        parts.insert(3, embed_figure(self.plot(), folder, "scores", "Macro F1 and AUC", setup))
        if any(self.runs["loss"]):
            title = "Loss after each epoch, with a line for each fold and seed"
            parts += ["## Loss", embed_figure(self.plot_losses(), folder, "losses", title, setup)]
        write_text(folder / "references.bib", self.bibtex + "\n")
        parts += ["## References", f"```bibtex\n{self.bibtex}\n```"] if self.bibtex else []
        write_text(folder / "report.md", tables.paragraphs(*parts) + "\n")
        return folder / "report.md"

    def __repr__(self) -> str:
        return self.to_markdown()

    def _table(self, name: str) -> tuple[list[str], list[list[Any]], int, str]:
        """A table's header, lines, number of text columns and caption."""
        if name not in _TABLES:
            raise unknown_choice("table", name, _TABLES)
        frame = self.tests if name == "tests" else self.scores
        text = {key: frame[key] for key in _TEST_ID if self.scores[key].nunique() > 1}
        if name == "tests":
            text |= {"score": frame["metric"].map(METRICS), "A": frame["a"], "B": frame["b"]}
            figures = {"A - B": frame["difference"], "from": frame["low"], "to": frame["high"]}
            figures |= {"p": frame["p"].map(_p), "p, Holm": frame["p_holm"].map(_p)}
            caption = "Each difference has its 95% interval. "
            caption += " ".join(_ABOUT_TESTS[method] for method in frame["method"].unique())
            caption += " Holm's correction is over the pairs of models, for each score and test."
        elif name == "costs":
            text["model"] = frame["model"]
            figures = {COSTS[key]: frame[key].map("{:,.1f}".format, "ignore") for key in COSTS}
            caption = "Means for one trained model. Its size is that of its pickle. All the jobs "
            caption += f"took {time_and_machine(self.jobs, 'cpu_seconds', 'CPU-minutes')}."
        else:
            text["model"] = frame["model"]
            figures = {
                title: list(map(tables.score, frame[key], frame[f"{key}_sd"]))
                for key, title in METRICS.items()
            }
            caption = self._caption()
        shown = pd.DataFrame(text | figures).rename(columns={"train_size": "training posts"})
        return list(shown), _lines(shown), len(text), caption

    def _caption(self) -> str:
        """The protocol, class weights, settings and stand-ins behind the scores."""

        def by_model(column: str) -> str:
            models: dict[str, dict[str, None]] = {}
            for job in self.jobs:
                if "model" in job and job.get(column, "-") != "-":
                    models.setdefault(job[column], {})[job["model"]] = None
            return "; ".join(f"{value} ({', '.join(own)})" for value, own in models.items())

        protocols = ((job, job.get("protocol") or f"not run. {job['reason']}") for job in self.jobs)
        said = [f"{job['corpus']}: {how.rstrip('.')}." for job, how in protocols]
        seeds = self.runs["seed"].nunique()
        over = ["the folds"] * (CV in set(self.runs["test"])) + [f"{seeds} seeds"] * (seeds > 1)
        said += [f"Mean ± standard deviation over {' and '.join(over)}." if over else "One seed."]
        said += [f"Class weights: {by_model('class_weight')}.", f"Settings: {by_model('setup')}."]
        if stand_ins := by_model("stand_ins"):
            said.append(f"Stand-ins for the papers' vectors and lexicons: {stand_ins}.")
        if seen := by_model("pretrained_on"):
            said.append(f"Pretrained on the same corpus, which may flatter the scores: {seen}.")
        return " ".join(dict.fromkeys(said))


class _Run(NamedTuple):
    """One model with one seed, on one fold or test."""

    key: Record
    scores: Record
    posts: pd.DataFrame
    arrays: tuple[np.ndarray, np.ndarray, np.ndarray]
    """Labels, scores and predictions."""


def _runs(design: Design, job: Record, store: Store) -> Iterator[_Run]:
    data, stored, start = design.data, store.arrays(job) or {}, 0
    names, details = np.array(data.classes, dtype=object), store.details(job) or {}
    for fold, split in enumerate(data.splits):
        for test, rows in split.tests.items():
            own, labels = slice(start, start + len(rows)), data.labels[rows]
            start = own.stop
            scores, predicted = stored["scores"][own], stored["predictions"][own]
            place = {name: job.get(name) for name in (*_TEST_ID, "model", "seed")}
            place |= {"test": test, "fold": fold}
            found = classification_metrics(labels, scores, data.classes, predicted)
            values = [found.macro.f1, found.weighted.f1, found.accuracy, found.macro.auc]
            figures = dict(zip(METRICS, np.array(values, float), strict=True))
            figures |= {name: job.get(name, np.nan) for name in ("class_weight", *COSTS)}
            figures |= {name: details[name][fold] for name in LOSSES}
            posts = {"row": design.rows[rows], "label": names[labels]}
            posts["prediction"] = names[predicted]
            posts |= {f"score_{name}": scores[:, at] for at, name in enumerate(names)}
            frame = pd.DataFrame(place | posts).infer_objects()
            yield _Run(place, figures, frame, (labels, scores, predicted))


def _tests(runs: pd.DataFrame, found: list[_Run]) -> Iterator[list[Any]]:
    """Every pair of models on each test. `runs` has a row for each of `found`."""
    for place, group in runs.groupby(_TEST_ID, sort=False, dropna=False):
        models, resampled = dict(iter(group.groupby("model", sort=False))), {}
        method = "posts and seeds" if group["seed"].nunique() > 1 else "posts"
        method = "corrected t" if group["fold"].nunique() > 1 else method
        for model, own in models.items() if method != "corrected t" else ():
            labels, scores, predicted = zip(*(found[at].arrays for at in own.index), strict=True)
            resampled[model] = significance.bootstrap_scores(labels[0], scores, predicted)
        for metric in _COMPARED:
            tests = {}
            for a, b in combinations(models, 2):
                if resampled:
                    by_seed = models[a][metric], models[b][metric]
                    differences = resampled[a][metric] - resampled[b][metric]
                    tests[a, b] = significance.posts_and_seeds_test(*by_seed, differences)
                else:
                    first, second = (models[one].groupby("fold")[metric].mean() for one in (a, b))
                    tests[a, b] = significance.corrected_t_test((first - second).dropna())
            adjusted = significance.holm([test.p for test in tests.values()])
            for (pair, test), p_holm in zip(tests.items(), adjusted, strict=True):
                figures = test.difference, *test.interval, test.p, p_holm
                yield [*place, metric, *pair, *figures, method]


def _lines(frame: pd.DataFrame) -> list[list[Any]]:
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def _p(value: float) -> str:
    return "below 0.001" if value < 0.001 else tables.cell(value)
