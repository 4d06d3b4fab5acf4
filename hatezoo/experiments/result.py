"""What a comparison found: its scores, tests and predictions, as tables, plots and a report."""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from hatezoo.console import printable
from hatezoo.errors import HatezooError, explain_missing_library, unknown_choice
from hatezoo.evaluation import significance
from hatezoo.evaluation.metrics import classification_metrics
from hatezoo.evaluation.ranking import decision_rates
from hatezoo.experiments.designs import Design
from hatezoo.experiments.folds import COSTS, CV, LOSSES
from hatezoo.experiments.jobs import Record, Store
from hatezoo.experiments.runner import time_and_machine
from hatezoo.files import (
    PathLike,
    check_output,
    check_unedited,
    starts_with,
    user_path,
    write_report,
)
from hatezoo.reports import tables
from hatezoo.reports.plots import add_legend, draw_curves, embed_figure, panel_grid
from hatezoo.reports.templates import fill, load_prose

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Designs = Mapping[str, Design]
"""By the name of the corpus."""
METRICS = {"macro_f1": "macro F1", "weighted_f1": "weighted F1", "accuracy": "accuracy"}
METRICS |= {"auc": "AUC", "recall": "recall", "false_alarms": "false alarms"}
_COMPARED = ("macro_f1", "auc")
_TEST_ID = ["corpus", "test", "train_size"]
_RUN_ID = [*_TEST_ID, "model", "seed"]
_TEST_COLUMNS = ["metric", "a", "b", "difference", "low", "high", "p", "p_holm", "method"]
_TEST_COLUMNS += ["untested"]
_ONE_SEED = "one seed says nothing of the variation between training runs, so add --seeds 3"
_CAPTIONS = load_prose(__package__, "result.toml")
_SAID_OF_MODELS = ("class_weight", "setup", "language", "stand_ins", "pretrained_on")
_TABLES = {"scores": "Scores", "slices": "Slices", "tests": "Significance"}
_TABLES["costs"] = "Time and size"
_PLOTS = ("scores", "losses")
_FRAMES = ("scores", "slices", "tests", "predictions", "runs")


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of `hatezoo.compare`. It holds no post's text.

    Attributes:
        scores: A row for each model on each test: the mean and standard deviation (`_sd`) of
            each score over folds and seeds, and the time and size of one trained model. Recall
            and false alarms are for two classes, of which one is known as harmless.
        slices: With a `slice_column`, each model's scores on the posts with each of its values.
        tests: For each pair of models, the difference in macro F1 and in AUC, its 95% interval,
            and its p before and after Holm's correction over the pairs. Where the data cannot
            carry a test, those are NaN and `untested` says why.
        predictions: For each model and seed, each test post's position (`row`), fold, label,
            prediction, and score for each class.
        runs: The scores of each model on each fold with each seed, and a network's `loss` and
            `val_loss` after each epoch.
        bibtex: The references of the models.
        jobs: How, where and for how long each model and seed ran, or why it did not.
    """

    scores: pd.DataFrame
    slices: pd.DataFrame
    tests: pd.DataFrame
    predictions: pd.DataFrame
    runs: pd.DataFrame
    bibtex: str
    jobs: list[Record]

    @classmethod
    def collect(
        cls, designs: Designs, jobs: list[Record], store: Store, bibtex: str, random: Set[str]
    ) -> Self:
        """Compute the scores and tests from the stored predictions of `jobs`.

        `random` names the models whose result depends on the seed.
        """
        done = (job for job in jobs if "model" in job)
        found = [run for job in done for run in _runs(designs[job["corpus"]], job, store)]
        runs = pd.DataFrame([run for run, _ in found])
        posts = pd.concat([own for _, own in found], ignore_index=True)
        summaries = {"": "mean", "_sd": "std"}
        columns = {name + end: (name, how) for name in METRICS for end, how in summaries.items()}
        columns |= {"runs": ("seed", "size")} | {name: (name, "mean") for name in COSTS}
        frames = (
            _by(runs, *_TEST_ID, "model", "class_weight").agg(**columns).reset_index(),
            _slices(designs, posts),
            pd.DataFrame(_tests(designs, runs, posts, random), columns=[*_TEST_ID, *_TEST_COLUMNS]),
            posts.drop(columns=["group", "truth", "decided"]),
            runs,
        )
        scores, slices, tests, posts, runs = (one.astype({"train_size": "Int64"}) for one in frames)
        return cls(scores, slices, tests, posts, runs, bibtex, jobs)

    def to_markdown(self, table: str = "scores") -> str:
        """The table `"scores"`, `"slices"`, `"tests"` or `"costs"`, with its caption."""
        frame, labels, caption = self._table(table)
        return f"{tables.markdown_table(frame, labels=labels)}\n\n{tables.markdown_text(caption)}"

    def to_latex(self, table: str = "scores") -> str:
        """The same in LaTeX, which needs the booktabs package."""
        frame, labels, caption = self._table(table)
        return tables.latex_table(frame, labels=labels, caption=caption)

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
        check_folder(folder)
        folder, parts = user_path(folder), ["# Comparison"]
        absent = ["slices"] if self.slices.empty else []
        files = {f"{name}.csv": tables.csv_table(getattr(self, name)) for name in _FRAMES}
        for table, title in _TABLES.items():
            if table not in absent:
                files[f"{table}.md"] = self.to_markdown(table) + "\n"
                files[f"{table}.tex"] = self.to_latex(table)
                parts += [f"## {title}", self.to_markdown(table)]
        setup = "The protocol, settings and stand-ins are in the caption of the scores."
        parts.insert(3, embed_figure(self.plot(), folder, "scores", "Macro F1 and AUC", setup))
        if any(self.runs["loss"]):
            title = "Loss after each epoch, with a line for each fold and seed"
            parts += ["## Loss", embed_figure(self.plot_losses(), folder, "losses", title, setup)]
        parts += ["## References", f"```bibtex\n{self.bibtex}\n```"] if self.bibtex else []
        files |= {
            "references.bib": self.bibtex + "\n",
            "report.md": tables.paragraphs(*parts) + "\n",
        }
        for name, text in files.items():
            write_report(folder / name, text)
        for table, suffix in product(absent, ("csv", "md", "tex")):  # An earlier run's.
            (folder / f"{table}.{suffix}").unlink(missing_ok=True)
        return folder / "report.md"

    def __repr__(self) -> str:
        return self.to_markdown()

    def _table(self, name: str) -> tuple[pd.DataFrame, int, str]:
        """A table as it is shown, its number of text columns, and its caption."""
        if name not in _TABLES:
            raise unknown_choice("table", name, _TABLES)
        if name == "slices" and self.slices.empty:
            raise HatezooError("There are no slices. Compare with a slice_column.")
        frame = self.scores if name == "costs" else getattr(self, name)
        shown_metrics = {key: METRICS[key] for key in METRICS if self.scores[key].notna().any()}
        text = {key: frame[key] for key in _TEST_ID if self.scores[key].nunique() > 1}
        if name == "tests":
            text |= {"score": frame["metric"].map(METRICS), "A": frame["a"], "B": frame["b"]}
            figures = {"A - B": frame["difference"], "from": frame["low"], "to": frame["high"]}
            figures |= {"p": frame["p"].map(_p), "p, Holm": frame["p_holm"].map(_p)}
        elif name == "slices":
            text |= {"slice": frame["slice"], "model": frame["model"]}
            figures = {"posts": frame["posts"]}
            figures |= {title: frame[key] for key, title in shown_metrics.items()}
        elif name == "costs":
            text["model"] = frame["model"]
            figures = {COSTS[key]: frame[key].map("{:,.1f}".format, "ignore") for key in COSTS}
        else:
            text["model"] = frame["model"]
            figures = {
                title: list(map(tables.score, frame[key], frame[f"{key}_sd"]))
                for key, title in shown_metrics.items()
            }
        shown = pd.DataFrame(text | figures).rename(columns={"train_size": "training posts"})
        return shown, len(text), fill(_CAPTIONS[name], **self._facts()).replace("\n", " ")

    def _facts(self) -> Record:
        """What the captions say of the protocol, the models and the tests."""

        def by_model(column: str) -> str:
            models: dict[str, dict[str, None]] = {}
            for job in self.jobs:
                if "model" in job and job.get(column, "") not in ("", "-"):
                    models.setdefault(job[column], {})[job["model"]] = None
            return "; ".join(f"{value} ({', '.join(own)})" for value, own in models.items())

        protocols = ((job, job.get("protocol") or f"not run. {job['reason']}") for job in self.jobs)
        said = [f"{job['corpus']}: {how.rstrip('.')}." for job, how in protocols]
        seeds = self.runs["seed"].nunique()
        over = ["the folds"] * (CV in set(self.runs["test"])) + [f"{seeds} seeds"] * (seeds > 1)
        scores = self.predictions.filter(regex="^score_").fillna(0)
        is_hard = scores.isin([0, 1]).all(axis=1).groupby(self.predictions["model"]).all()
        methods = " ".join(_CAPTIONS["methods"][one] for one in self.tests["method"].unique())
        reasons = filter(None, self.tests["untested"].unique())
        return {name: by_model(name) for name in _SAID_OF_MODELS} | {
            "protocols": " ".join(dict.fromkeys(said)),
            "spread_over": " and ".join(over),
            "one_seed": not over,
            "hard_labels": ", ".join(is_hard.index[is_hard]),
            "time": time_and_machine(self.jobs, "cpu_seconds", "CPU-minutes"),
            "methods": methods.format(rare_share=significance.RARE_SHARE),
            "untested": " ".join(f"Where p is missing, there is no test: {r}." for r in reasons),
        }


def check_folder(folder: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a folder in which a comparison would replace a file that none wrote."""
    first = ["report.md", "jobs.csv", "references.bib"]
    report, jobs, references = (user_path(folder) / name for name in first)

    def is_ours(path: Path, _: Path) -> bool:
        """For files without a checksum: the plots, the jobs, and all that 0.1.0 wrote."""
        if path == report:
            return starts_with(path, rb"# Comparison\r?\n\r?\n## Scores\r?\n\r?\n\| ")
        if path == jobs:
            return starts_with(path, b'"name","status","setup",')
        if path.suffix in (".md", ".bib"):  # The report holds each, so an edited one is not ours.
            return path.read_text("utf-8").strip() in report.read_text("utf-8")
        if path.suffix == ".csv":
            return starts_with(path, b"corpus,test,train_size,")
        if path.suffix == ".tex":
            return starts_with(path, rb"\\begin{table}\s+\\centering\\small")
        return report.exists() or jobs.exists() or references.exists()  # A plot. They are checked.

    names = [*first, *(f"{name}.csv" for name in _FRAMES)]
    names += map(".".join, [*product(_TABLES, ("md", "tex")), *product(_PLOTS, ("png", "pdf"))])
    for name in names:
        path = user_path(folder) / name
        recognise = Path.exists if check_unedited(path) else partial(is_ours, path)
        check_output(folder, "a comparison", recognise, holds=[name], inputs=inputs)


def _by(frame: pd.DataFrame, *columns: str) -> Any:
    """Groups in the order of the plan. A missing `train_size` is a value like any other."""
    return frame.groupby(list(columns), sort=False, dropna=False)


def _runs(design: Design, job: Record, store: Store) -> Iterator[tuple[Record, pd.DataFrame]]:
    """A job's scores and posts on each fold or test. `truth` and `decided` are class indices."""
    data, stored, start = design.data, store.arrays(job) or {}, 0
    names, details = np.array(data.classes, dtype=object), store.details(job) or {}
    for fold, split in enumerate(data.splits):
        for test, rows in split.tests.items():
            own = slice(start, start := start + len(rows))
            truth, decided = data.labels[rows], stored["predictions"][own]
            place = {name: job.get(name) for name in _RUN_ID} | {"test": test, "fold": fold}
            columns = {name: values[rows] for name, values in design.posts.items()}
            columns |= {"label": names[truth], "prediction": names[decided]}
            columns |= {f"score_{name}": stored["scores"][own, at] for at, name in enumerate(names)}
            posts = pd.DataFrame(place | columns | {"truth": truth, "decided": decided})
            run = place | _metrics(design, posts)
            run["training_posts"] = job.get("train_size") or len(split.train)
            run["test_posts"] = len(rows)
            run |= {name: job.get(name, np.nan) for name in ("class_weight", *COSTS)}
            run |= {name: details[name][fold] if name in details else [] for name in LOSSES}
            yield run, posts.infer_objects()


def _outputs(design: Design, posts: pd.DataFrame) -> list[np.ndarray]:
    """Their labels, scores and predictions."""
    scores = [f"score_{name}" for name in design.data.classes]
    return [posts[columns].to_numpy() for columns in ("truth", scores, "decided")]


def _metrics(design: Design, posts: pd.DataFrame) -> Record:
    (labels, scores, predicted), classes = _outputs(design, posts), design.data.classes
    found = classification_metrics(labels, scores, classes, predicted)
    values = [found.macro.f1, found.weighted.f1, found.accuracy, found.macro.auc, None, None]
    if len(classes) == 2 and design.benign is not None:
        benign = classes.index(design.benign)
        rates = decision_rates(labels != benign, predicted != benign)
        values[-2:] = rates["recall"], rates["false_alarms"]
    return dict(zip(METRICS, np.array(values, float), strict=True))


def _slices(designs: Designs, posts: pd.DataFrame) -> pd.DataFrame:
    """Each model's scores on each slice: pooled over the folds, then averaged over the seeds."""
    keys, lines = [*_TEST_ID, "slice", "model"], []
    for (*key, _), own in _by(posts, *keys, "seed") if "slice" in posts else ():
        lines.append([*key, len(own), *_metrics(designs[key[0]], own).values()])
    frame = pd.DataFrame(lines, columns=[*keys, "posts", *METRICS])
    frame.loc[frame["auc"].isna(), ["macro_f1", "weighted_f1"]] = np.nan  # It has one class.
    means = _by(frame, *keys, "posts").mean().reset_index()
    return means.sort_values([*_TEST_ID, "slice"], kind="stable", ignore_index=True)


def _tests(
    designs: Designs, runs: pd.DataFrame, posts: pd.DataFrame, random: Set[str]
) -> Iterator[list[Any]]:
    """Every pair of models on each test."""
    for (place, group), (_, own) in zip(_by(runs, *_TEST_ID), _by(posts, *_TEST_ID), strict=True):
        models = dict(iter(group.groupby("model", sort=False)))
        has_folds, has_seeds = (group[name].nunique() > 1 for name in ("fold", "seed"))
        method = "corrected t" if has_folds else "posts and seeds" if has_seeds else "posts"
        # On one split, repeats and the posts of a group count once.
        counts = own.groupby("truth")["row" if has_folds else "group"].nunique()
        rarest = int(counts.min()) if len(counts) > 1 else 0
        ratio = (group["test_posts"] / group["training_posts"]).mean()
        by_model = () if has_folds else own.groupby("model")
        falls = {model: _jackknife(designs[place[0]], tested) for model, tested in by_model}
        for metric in _COMPARED:
            tests = {}
            for a, b in combinations(models, 2):
                if has_folds:
                    first, second = (models[one].groupby("fold")[metric].mean() for one in (a, b))
                    share = counts.min() / counts.sum() if metric == "macro_f1" else 1
                    test = significance.corrected_t_test(first - second, ratio, rarest, share)
                else:
                    by_seed = models[a][metric], models[b][metric]
                    influences = (falls[a][metric] - falls[b][metric]).to_numpy()
                    test = significance.posts_and_seeds_test(*by_seed, influences, rarest)
                    if not (has_seeds or test.untested) and random & {a, b}:
                        test = significance.PairedTest(test.difference, untested=_ONE_SEED)
                tests[a, b] = test
            adjusted = significance.holm([test.p for test in tests.values()])
            for (pair, test), p_holm in zip(tests.items(), adjusted, strict=True):
                figures = test.difference, *test.interval, test.p, p_holm
                yield [*place, metric, *pair, *figures, method, test.untested]


def _jackknife(design: Design, posts: pd.DataFrame) -> pd.DataFrame:
    """How much a model's scores fall without each group of posts, as a mean over its seeds."""
    falls = [
        pd.DataFrame(significance.jackknife(*_outputs(design, own)), index=own["group"])
        for _, own in posts.groupby("seed")
    ]
    return pd.concat(falls).groupby("group").sum() / len(falls)


def _p(value: float) -> str:
    return "below 0.001" if value < 0.001 else tables.cell(value)
