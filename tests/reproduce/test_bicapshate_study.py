"""The compared systems, ablations and sweeps of BiCapsHate's paper."""

import numpy as np
import pytest

from hatezoo.baselines.classical.recipe import tfidf_probabilities
from hatezoo.data import Corpus, load_corpus
from hatezoo.errors import HatezooError, UnavailableError
from hatezoo.experiments import resources
from hatezoo.experiments.jobs import Outcome, Store
from hatezoo.experiments.runner import in_this_process
from hatezoo.registry import get_recipe
from hatezoo.reproduce import papers
from hatezoo.reproduce.bicapshate import protocol
from hatezoo.reproduce.bicapshate.protocol import prepare
from hatezoo.reproduce.papers import Request

pytestmark = pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")


@pytest.fixture(autouse=True)
def corpora(monkeypatch):
    """A made-up DS-1 and DS-3."""
    monkeypatch.delenv("HATEZOO_DATA", raising=False)
    here = {
        name: Corpus(name, ["river stone"] * 12, ["hate", benign] * 6)
        for name, benign in [("davidson", "neither"), ("fox-news", "normal")]
    }
    monkeypatch.setattr(resources, "load_corpus", lambda name: here.get(name) or load_corpus(name))


def request(*models, data="DS-1:balanced", **options):
    return Request(vectors="random", models=models, datasets=(data,), **options)


def plan(*models, **options):
    entries = protocol.plan(request(*models, **options))
    return {entry.name.partition(": ")[2] or "bicaps": entry for entry in entries}


def pretend(job, advance):
    """Held-out F is 0.6, 0.7 and 0.8 over the seeds, and 0.1 less without capsules."""
    config = job.settings["config"]
    f1 = 0.5 + 0.1 * (job.settings["seed"] - 42) + 0.1 * config.get("use_capsules", True)
    scores = {
        f"{side}_{name}": value
        for side, value in [("heldout", f1), ("train_mean", config.get("routings", 9) / 10)]
        for name in ("precision", "recall", "f1")
    }
    scores |= {
        "floor_accuracy": 0.5,
        "validation_mean_accuracy": f1 / 2,
        "hardware": "abacus",
        "versions": "none",
    }
    curves = {name: [0.5] for name in ("accuracy", "val_accuracy", "loss", "val_loss")}
    return Outcome(scores, {"classes": ["a", "b"], "confusion": [[2, 1], [0, 3]], "curves": curves})


def cells(table, *start):
    lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    [found] = [line[len(start) :] for line in lines if tuple(line[: len(start)]) == start]
    return found


def test_groups_hold_the_papers_rows_and_share_the_plain_run():
    sizes = {group: len(plan(group)) for group in ("compared", "ablations", "sweeps", "all")}
    assert sizes == {"compared": 18, "ablations": 15, "sweeps": 18, "all": 49}
    assert plan("all")["bicaps"].key == plan()["bicaps"].key

    usual = plan()["bicaps"].settings["config"].items()
    jobs = plan("ablations", "sweeps")
    changed = {name: dict(job.settings["config"].items() - usual) for name, job in jobs.items()}
    assert changed["no-bilstm, seed 44"] == {"use_bilstm": False}
    assert changed["capsule_dim=32"] == {"capsule_dim": 32}
    assert [name for name in jobs if not changed[name]] == [
        "bicaps",
        "bicaps, seed 43",
        "bicaps, seed 44",
    ]
    assert jobs["no-bilstm, seed 44"].settings["seed"] == 44


def test_a_setting_goes_to_the_systems_that_have_it(tiny_bert):
    settings = {"units": 7, "batch_size": 4, "checkpoint": str(tiny_bert)}
    jobs = plan("bicaps", "gru", "fbert", data="DS-3", settings=settings, quick=True)
    bicaps, gru, fbert = (jobs[name].settings["config"] for name in ("bicaps", "gru", "fbert"))
    assert (gru["units"], "units" in bicaps) == (7, False)
    assert [(one["batch_size"], one["max_length"], one["epochs"]) for one in (gru, fbert)] == [
        (4, 65, 5),
        (4, 126, 1),
    ]
    assert "checkpoint=tiny-bert" in jobs["fbert"].setup
    assert "private-folder" not in repr([(j.setup, j.columns, j.settings) for j in jobs.values()])


def test_a_setup_names_what_is_a_change_for_any_chosen_system():
    assert "epochs=50" in plan("bert", settings={"epochs": 50})["bert"].setup
    assert plan("gru", settings={"units": 128})["gru"].setup == plan()["bicaps"].setup


@pytest.mark.parametrize(
    ("models", "settings", "message"),
    [
        (["sweep"], {}, "Did you mean 'sweeps'"),
        (["sweeps"], {"routings": 2}, "routings cannot be set"),
        (["gru"], {"network": "cnn"}, "Choose with --models"),
        (["bert"], {"num_layers": 2}, "Fitting decides it"),
        (["gru"], {"trees": 2}, "Unknown setting"),
        (["transformers"], {"checkpoint": "minilm"}, "one transformer"),
    ],
)
def test_mistakes_are_found_before_any_training(models, settings, message):
    with pytest.raises(HatezooError, match=message):
        plan(*models, settings=settings)


def test_a_checkpoint_that_cannot_be_had_is_not_run(tmp_path):
    missing = plan("hatebert")["hatebert"]
    assert "--set checkpoint=FOLDER" in missing.reason
    with pytest.raises(UnavailableError):
        resources.Resources(strict=True).identify(get_recipe("hatebert").config)
    with pytest.raises(UnavailableError, match=r"no config\.json"):
        plan("hatebert", settings={"checkpoint": str(tmp_path)})


def test_the_tables_put_each_row_in_its_place(tmp_path, sections):
    printed = papers.reproduce("bicaps", request("all"), tmp_path, pretend)
    tables = sections(tmp_path / "bicapshate.md")
    ablations, sweeps = tables["Ablations (Table VIII)"], tables["Sweeps (Figures 3 to 8)"]
    assert cells(ablations, "bicaps") == ["0.700 ± 0.100 (0.942)"]
    assert cells(ablations, "no-capsules") == ["0.600 ± 0.100 (0.931)"]
    compared = tables["Compared systems: DS-1 balanced"]
    assert cells(compared, "bicaps", "0.942")[1] == "0.600 / 0.600 / 0.600"
    assert cells(compared, "fbert", "0.886")[1] == "not run"
    assert cells(sweeps, "routing iterations", "5") == ["0.500 / 0.600"]
    assert cells(sweeps, "routing iterations", "3 (the paper's best)") == ["0.300 / 0.600"]
    spread = ["0.600 / 0.700 / 0.800", "0.700 ± 0.100", "-", "0.350 ± 0.050", "0.905"]
    assert cells(tables["BiCapsHate over several seeds"], "DS-1 balanced") == spread
    assert "0.700 ± 0.100" in cells(tables["Full run: original, seed 42"], "DS-1 balanced")

    report = (tmp_path / "bicapshate.md").read_text()
    [picture] = tmp_path.glob("bicapshate/sweeps-*.png")
    assert f"](bicapshate/{picture.name})" in report
    for text in (printed, report):
        assert cells(text, "ding")[0] == "0.492"
        assert "- fbert: diptanu/fBERT" in text


@pytest.mark.usefixtures("unoptimised_graphs")
@pytest.mark.filterwarnings("ignore:tiny-bert cannot read")
def test_each_kind_of_system_trains_without_bicapshates_own_row(tiny_bert, tmp_path, eagerly):
    def execute(job, advance):
        return (eagerly if job.name.endswith("bert") else in_this_process)(job, advance)

    settings = {"epochs": 1, "units": 4, "batch_size": 128, "checkpoint": str(tiny_bert)}
    settings["max_length"] = 8
    asked = request("tfidf", "dnn", "bert", data="sample:imbalanced", settings=settings)
    printed = papers.reproduce("bicaps", asked, tmp_path, execute)
    store = Store(tmp_path, "bicapshate")
    assert "not a reproduction" in printed and "not a reproduction" in store.report.read_text()
    assert "| tfidf " in store.report.read_text()
    rows = {row["system"]: row for row in store.rows()}
    assert {name: row["epochs"] for name, row in rows.items()} == {"tfidf": 0, "dnn": 1, "bert": 1}
    for row in rows.values():
        arrays = store.arrays(row)
        accuracy = np.mean(arrays["probabilities"].argmax(axis=1) == arrays["labels"])
        assert row["validation_mean_accuracy"] == pytest.approx(accuracy, abs=2e-6)

    data = prepare(load_corpus("sample"), ("neither", "hate"), "imbalanced")
    train, test = data.splits[0].train, data.splits[0].tested
    baseline = tfidf_probabilities(data.texts_at(train), data.labels[train], data.texts_at(test), 2)
    np.testing.assert_allclose(store.arrays(rows["tfidf"])["probabilities"], baseline, atol=1e-4)


def test_the_tuned_variant_stands_beside_the_original_over_three_seeds(tmp_path):
    assert plan("tuned")["tuned"].reason  # MiniLM is not in the tests' cache.
    asked = request("variants", settings={"subwords": "characters"})
    jobs = {job.name.partition(": ")[2]: job for job in protocol.plan(asked)}
    assert jobs["tuned, seed 44"].settings["config"]["max_length"] == 128
    assert len(jobs) == 6

    def run(job, advance):
        outcome = pretend(job, advance)
        outcome.scores["heldout_f1"] += 0.05 * ("tuned" in job.name)
        return Outcome(outcome.scores | {"floor_f1": 0.25}, outcome.details)

    printed = papers.reproduce("bicapshate", asked, tmp_path, run)
    assert cells(printed.split("The tuned variant")[1].split("\n\n")[1], "DS-1 balanced") == [
        "0.750 ± 0.100",
        "0.700 ± 0.100",
        "0.250",
    ]
