"""The report, and the tables that the docs take, from stored rows alone."""

from collections.abc import Iterator

from hatezoo.evaluation.plots import save_figure
from hatezoo.reproduce.bicapshate import plots, study, tables
from hatezoo.reproduce.bicapshate.plan import DEMONSTRATION, FULL, QUICK
from hatezoo.reproduce.bicapshate.protocol import BALANCED, IMBALANCED, MULTI_CLASS, SPLIT_SEED
from hatezoo.reproduce.bicapshate.systems import COMPARED
from hatezoo.reproduce.jobs import Row, digest
from hatezoo.reproduce.store import Store

_TITLES = {FULL: "Full run", QUICK: "Quick check", DEMONSTRATION: "Demonstration"}
_TASK_TABLES = {BALANCED: "IV", IMBALANCED: "V", MULTI_CLASS: "VII"}

_ABOUT_COUNTS = """\
Cleaning drops repeats and posts of three words or fewer. A balanced task then samples the larger
class down to the smaller."""

_ABOUT_SEEDS = "A ± is the standard deviation over the seeds, which share one split."

_LEGEND = """\
## Reading the columns

- **training** P, R and F are each training batch's, averaged over all epochs, as the authors' code
  prints them. They measure fit to posts that the model has seen.
- **held-out** figures are those of the last epoch on the unseen 20%: the hate class's in a binary
  task, the macro average otherwise. These are the ones to expect on new posts.
- **TA** and **VA** are training and validation accuracy, averaged over all epochs. A model without
  epochs shows its one fit, here and under "training".
- **floor** is TF-IDF with class-weighted logistic regression on the same split, held out. It reads
  the posts as published; on "cleaned posts" it reads only the words that the authors keep."""

_ABOUT_THE_PAPER = """\
- **paper** figures are quoted from Kamal, Anwar, Sejwal and Fazil (2023). Its P, R and F track its
  training accuracy, so we infer that they are training means, and set ours beside them."""


def report(store: Store) -> str:
    """A section for each setup in the store, the one nearest to the paper's first."""
    setups = _setups(store.rows())
    parts = ["# BiCapsHate"]
    for rows in setups:
        parts += [_heading(rows), *_section(_own(rows), store), *_study_section(rows, store)]
    has_paper = any(rows[0]["protocol"] != DEMONSTRATION for rows in setups)
    parts.append(f"{_LEGEND}\n{_ABOUT_THE_PAPER}" if has_paper else _LEGEND)
    return "\n\n".join(parts) + "\n"


def named_tables(rows: list[Row]) -> dict[str, str]:
    """The tables of the setup nearest to the paper's, and the headline of every other."""
    fullest, *rest = _setups(rows)
    main, others, found = _own(fullest), [_own(setup) for setup in rest], study.Study(fullest)
    captioned = {
        "balanced": tables.scores(main, BALANCED),
        "imbalanced": tables.scores(main, IMBALANCED),
        "multiclass": tables.scores(main, MULTI_CLASS),
        "accuracy": tables.accuracy(main),
    }
    named = {
        "headline": tables.headline(tables.finished(main)),
        **{name: f"{table}\n\n{tables.caption(fullest)}" for name, table in captioned.items()},
        "counts": tables.counts(main),
        "cost": tables.cost(main),
        "not-run": "\n\n".join(tables.not_run(main)),
        "other-setups": tables.variations(fullest, others),
        **{f"compared-{task}": study.overview(found, task) for task in _TASK_TABLES},
        "compared-not-run": study.not_run(fullest),
        "ablations": study.ablations(found),
        "variants": study.variants(found),
        "sweeps": study.sweeps(found),
    }
    return {f"bicapshate-{name}": text.strip() for name, text in named.items()}


def _own(rows: list[Row]) -> list[Row]:
    """BiCapsHate's own rows, without those that it is compared with."""
    return [row for row in rows if "system" not in row]


def _setups(rows: list[Row]) -> list[list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row["setup"], []).append(row)

    def distance(group: list[Row]) -> tuple[int, ...]:
        first, done = group[0], len(tables.finished(_own(group)))
        changed = "changes" in first or first["variant"] != "original"
        kind = list(_TITLES).index(first["protocol"])
        return not done, kind, changed, -done, first["seed"] != SPLIT_SEED

    return sorted(groups.values(), key=distance)


def _heading(rows: list[Row]) -> str:
    first = min(rows, key=lambda row: len(row["name"]))  # A further seed lengthens the name.
    choices = [first["variant"], first.get("changes"), f"seed {first['seed']}"]
    heading = f"## {_TITLES[first['protocol']]}: {', '.join(filter(None, choices))}"
    if first["protocol"] == QUICK:
        heading += "\n\nA few epochs show that the pipeline works. They do not test the paper."
    return heading


def _section(rows: list[Row], store: Store) -> Iterator[str]:
    if not rows:
        return
    done, is_demonstration = tables.finished(rows), rows[0]["protocol"] == DEMONSTRATION
    yield tables.headline(rows)
    if not done:
        return

    def heading(title: str, source: str) -> str:
        return f"### {title}" if is_demonstration else f"### {title} ({source})"

    shown = done if is_demonstration else rows
    for task, number in _TASK_TABLES.items():
        if any(row["task"] == task for row in shown):
            yield heading(task.capitalize(), f"Table {number}")
            yield tables.scores(shown, task)
    yield heading("Accuracy", "Tables VI and VII")
    yield tables.accuracy(shown)
    yield heading("Hateful / harmless posts", "Table II")
    yield tables.counts(shown)
    yield _ABOUT_COUNTS
    yield from _plots(done, store)
    yield "### Time and memory"
    yield tables.cost(rows)


def _study_section(rows: list[Row], store: Store) -> Iterator[str]:
    found = study.Study(rows)
    if len(_own(rows)) < len(rows) and not tables.finished(_own(rows)):
        yield tables.caption(rows)
    for data in found.data_with(COMPARED):
        yield f"### Compared systems: {data}\n\n{study.comparison(found, data)}"
    if missing := study.not_run(rows):
        yield f"### Systems that were not run\n\n{missing}"
    if table := study.ablations(found):
        yield f"### Ablations (Table VIII)\n\n{table}\n\n{_ABOUT_SEEDS}"
    if table := study.variants(found):
        yield f"### The tuned variant\n\n{table}\n\n{_ABOUT_SEEDS}"
    if table := study.sweeps(found):
        name = f"sweeps-{digest(rows[0]['setup'])[:6]}.png"
        save_figure(plots.sweeps(found, rows[0]["setup"]), store.folder / name)
        yield f"### Sweeps (Figures 3 to 8)\n\n![Sweeps]({store.folder.name}/{name})\n\n{table}"


def _plots(rows: list[Row], store: Store) -> Iterator[str]:
    results = [(row, details) for row in rows if (details := store.details(row))]
    drawings = {
        "curves": ("Learning curves", plots.learning_curves),
        "confusion": ("Held-out confusion matrices", plots.confusion_matrices),
    }
    for stem, (title, draw) in drawings.items() if results else ():
        name = f"{stem}-{digest(rows[0]['setup'])[:6]}.png"
        save_figure(draw(results), store.folder / name)
        yield f"### {title}\n\n![{title}]({store.folder.name}/{name})"
