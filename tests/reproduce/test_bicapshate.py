import re
import shutil
import warnings
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from hatezoo.cli.reproduce import reproduce as command
from hatezoo.data import Corpus, load_corpus
from hatezoo.errors import HatezooError, HatezooWarning, StandInWarning, UnavailableError
from hatezoo.experiments import resources
from hatezoo.experiments.folds import FoldRunner
from hatezoo.experiments.jobs import Outcome, Store
from hatezoo.recipe import class_probabilities
from hatezoo.reproduce import papers
from hatezoo.reproduce.bicapshate import protocol
from hatezoo.reproduce.bicapshate.protocol import DATASETS, post_counts, prepare, run_system
from hatezoo.reproduce.papers import Request
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.training.fitting import assemble

pytestmark = pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")

BINARY = ("neither", "hate")
FRUIT = ["apple", "pear", "plum", "lime", "fig", "kiwi"]
POSTS = [f"{one} {other} river stone" for one, other in product(FRUIT, FRUIT)]
LABELS = ["hate"] * 6 + ["offensive"] * 10 + ["neither"] * 20


@pytest.fixture
def no_data(monkeypatch):
    monkeypatch.delenv("HATEZOO_DATA", raising=False)


@pytest.fixture
def corpora(no_data, monkeypatch):
    """Made-up DS-1 and DS-3, and no others."""
    here = {
        "davidson": Corpus("davidson", list(POSTS), LABELS),
        "fox-news": Corpus("fox-news", list(POSTS), ["hate"] * 6 + ["normal"] * 30),
    }
    monkeypatch.setattr(resources, "load_corpus", lambda name: here.get(name) or load_corpus(name))
    return here


def plan(**options):
    return protocol.plan(Request(**{"vectors": "random", **options}))


def jobs(**options):
    return {entry.name: entry for entry in plan(**options) if not entry.reason}


def pretend(job, advance):
    scores = {"heldout_f1": 0.625, "floor_accuracy": 0.5, "hardware": "abacus", "versions": "none"}
    curves = {name: [0.5, 0.7] for name in ("accuracy", "val_accuracy", "loss", "val_loss")}
    return Outcome(scores, {"classes": ["a", "b"], "confusion": [[2, 1], [0, 3]], "curves": curves})


def test_short_posts_repeats_and_other_classes_are_dropped():
    extra = ["APPLE apple, the river stone!", "the old river stone #tag", "plum plum plum"]
    corpus = Corpus("davidson", POSTS + extra, LABELS + ["hate"] * 3)
    data = prepare(corpus, BINARY, "imbalanced")
    assert sorted([*data.splits[0].train, *data.splits[0].tested]) == [*range(6), *range(16, 36)]
    assert (data.labels[0], data.labels[16]) == (1, 0)
    assert post_counts(data) == {
        **{"posts": 26, "train_posts": 20, "test_posts": 6},
        **{"raw_hate": 9, "raw_benign": 20, "cleaned_hate": 6, "cleaned_benign": 20},
    }
    [split] = prepare(corpus, BINARY, "balanced").splits
    assert sorted(data.labels[[*split.train, *split.tested]]) == [0] * 6 + [1] * 6
    three = prepare(corpus, DATASETS[0].classes("multi-class"), "multi-class")
    assert post_counts(three)["posts"] == 36


def test_a_corpus_without_a_class_is_refused():
    with pytest.raises(HatezooError, match="0 'hate' posts"):
        prepare(Corpus("davidson", POSTS, ["neither"] * 36), BINARY, "balanced")


def test_real_counts_come_within_a_percent_of_table_two():
    try:
        corpus = load_corpus("davidson")
    except UnavailableError:
        pytest.skip("needs the davidson corpus")
    counts = post_counts(prepare(corpus, BINARY, "imbalanced"))
    assert counts["cleaned_hate"] == pytest.approx(1155, rel=0.01)
    assert counts["cleaned_benign"] == pytest.approx(3475, rel=0.01)


def test_the_plan_has_the_papers_rows_smallest_first(corpora):
    entries = plan()
    assert len(entries) == 13
    missing = {entry.name: entry.reason for entry in entries if entry.reason}
    assert "Zenodo" in missing["DS-2 multi-class"]
    assert "HATEZOO_DATA" in missing["DS-4 balanced"]
    configs = {name: job.settings["config"] for name, job in jobs().items()}
    assert [(name, one["max_length"], one["num_classes"]) for name, one in configs.items()] == [
        ("DS-1 balanced", 20, 2),
        ("DS-1 imbalanced", 20, 2),
        ("DS-1 multi-class", 20, 3),
        ("DS-3 balanced", 65, 2),
        ("DS-3 imbalanced", 65, 2),
    ]
    assert {(one["epochs"], one["batch_size"]) for one in configs.values()} == {(50, 128)}
    assert list(jobs(quick=True)) == ["DS-1 balanced"]
    assert list(jobs(datasets=("ds3", "fox-news"))) == ["DS-3 balanced", "DS-3 imbalanced"]


def test_a_key_follows_settings_and_content_but_not_paths(corpora, tmp_path):
    def key(**options):
        return jobs(**{"vectors": str(vectors), **options})["DS-1 balanced"].key

    vectors, anew = tmp_path / "tiny.txt", tmp_path / "anew.csv"
    vectors.write_text("apple 0.1 0.2\npear 0.3 0.4\n")
    (tmp_path / "moved").mkdir()
    usual = key()
    assert usual == key(datasets=("DS-1",)) == key(settings={"epochs": 50})
    assert usual == key(vectors=shutil.copy(vectors, tmp_path / "moved"))

    keys = [usual, key(seed=1), key(quick=True), key(settings={"variant": "paper"})]
    for valence in (2, 3):
        header = "Description,Valence Mean,Arousal Mean,Dominance Mean"
        anew.write_text(f"{header}\napple,{valence},5,5\n")
        keys.append(key(settings={"affect_lexicon": str(anew)}))
    assert str(tmp_path) not in repr(
        [
            (job.setup, job.columns, job.settings)
            for job in jobs(vectors=str(vectors), settings={"affect_lexicon": str(anew)}).values()
        ]
    )
    vectors.write_text("apple 0.1 0.2\npear 0.3 0.45\n")
    keys.append(key())
    corpora["davidson"].texts[0] = "another post"
    keys.append(key())
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strict": True}, "founta corpus is not here"),
        ({"strict": True, "quick": True}, "stand-in for Hatebase"),
        ({"strict": True, "quick": True, "settings": {"use_features": False}}, "glove-twitter"),
        ({"datasets": ("DS-9",)}, "Unknown dataset"),
        ({"datasets": ("DS-1", "sample")}, "alone"),
        ({"models": ("bart",)}, "Unknown model"),
        ({"settings": {"epoch": 2}}, "Did you mean 'epochs'"),
        ({"settings": {"num_classes": 3}}, "num_classes"),
        ({"settings": {"embedding_dim": 50}}, "embedding_dim cannot be set"),
        ({"settings": {"num_features": 10}}, "num_features cannot be set"),
    ],
)
def test_mistakes_are_found_before_any_training(corpora, options, message):
    with pytest.raises(HatezooError, match=message):
        plan(**options)


def test_a_lexicon_that_cannot_be_had_is_reported_once(corpora):
    with pytest.warns(StandInWarning) as caught:
        plan(quick=True)
    assert ["features are 0" in str(warning.message) for warning in caught] == [True, True]


def test_the_report_keeps_the_full_run_first_and_names_stand_ins(corpora, tmp_path, sections):
    for quick in (True, False):
        request = Request(vectors="random", quick=quick, datasets=("DS-1", "DS-2"))
        summary = papers.reproduce("BiCaps", request, tmp_path, pretend)
    assert "| DS-1 balanced    |   0.942 |      0.625 |    0.905 |" in summary
    assert "DS-2 was not run" in summary
    report = (tmp_path / "bicapshate.md").read_text()
    assert report.index("## Full run") < report.index("## Quick check")
    plots = [f"](bicapshate/{path.name})" for path in tmp_path.glob("bicapshate/*.p[nd][gf]")]
    assert len(plots) == 2 * 3 * 2 and all(plot in report for plot in plots)
    assert re.search(r"Loss after each epoch \(\[PDF.*Setup: full run; .*stand-in", report)

    tables = sections(tmp_path / "bicapshate.md")
    assert "| DS-2 balanced | 0.833 / 0.821 / 0.822 |" in tables["Balanced (Table IV)"]
    assert "random (stand-in for glove-twitter-100)" in tables["Full run: original, seed 42"]


def test_a_demonstration_stops_asking_for_a_corpus_that_has_since_run(corpora, tmp_path):
    request, report = Request(vectors="random", quick=True), tmp_path / "bicapshate.md"
    davidson = corpora.pop("davidson")
    papers.reproduce("bicapshate", request, tmp_path, pretend)
    assert "DS-1 was not run" in report.read_text()
    corpora["davidson"] = davidson
    papers.reproduce("bicapshate", request, tmp_path, pretend)
    assert "Demonstration" in report.read_text() and "was not run" not in report.read_text()


def test_setups_have_titles_of_their_own_and_the_summary_links_to_them(corpora, tmp_path, sections):
    (tmp_path / "tiny.vec").write_text("apple 0.1 0.2\n")
    for vectors, datasets in [("random", "DS-1 DS-3"), (str(tmp_path / "tiny.vec"), "DS-1")]:
        chosen = tuple(f"{name}:balanced" for name in datasets.split())
        request = Request(vectors=vectors, datasets=chosen)
        papers.reproduce("bicapshate", request, tmp_path, pretend)
    found = sections(tmp_path / "bicapshate.md")
    assert list(found)[-2:] == ["Summary", "BiCapsHate"]
    other = "Full run: original, seed 42, vectors tiny.vec (stand-in for glove-twitter-100)"
    assert {"Full run: original, seed 42", other} <= found.keys()
    anchor = "full-run-original-seed-42-vectors-tinyvec-stand-in-for-glove-twitter-100"
    assert f"- [{other}](#{anchor})" in found["Summary"]
    # The paper's F is 0.9423 on DS-1 and 0.8333 on DS-3.
    assert "| balanced | DS-1, DS-3 |   0.888 |      0.625 |" in found["Summary"]


def test_a_dataset_can_be_narrowed_to_a_task(corpora):
    chosen = jobs(datasets=("DS-1:multi-class", "davidson:balanced", "DS-1:balanced"))
    assert sorted(chosen) == ["DS-1 balanced", "DS-1 multi-class"]
    assert chosen["DS-1 balanced"].key == jobs()["DS-1 balanced"].key
    with pytest.raises(HatezooError, match="DS-3:balanced, DS-3:imbalanced, DS-4"):
        plan(datasets=("DS-3:multi-class",))


@pytest.fixture(scope="module")
def demonstration(tmp_path_factory, eagerly):
    """A quick run with no corpus, then its job again with other held-out posts and labels."""
    out, calls, trained = tmp_path_factory.mktemp("demonstration"), [], []
    settings = {"epochs": 2, "use_bilstm": False}
    request = Request(vectors="trained", quick=True, settings=settings)

    def run_and_keep(*arguments):
        calls.append(arguments)
        return run_system(*arguments)

    def assemble_and_keep(*arguments):
        trained.append(assemble(*arguments))
        return trained[-1]

    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore", StandInWarning)
        patch.delenv("HATEZOO_DATA", raising=False)
        patch.setattr(protocol, "run_system", run_and_keep)
        patch.setattr(protocol, "assemble", assemble_and_keep)
        summary = papers.reproduce("bicapshate", request, out, eagerly)
        [(*arguments, runner)] = calls
        data = runner.data
        texts, labels = list(data.texts), data.labels.copy()
        for row in data.splits[0].tested:
            texts[row], labels[row] = "wonderful dreadful zebra " * 9, 1 - labels[row]
        runner = FoldRunner(replace(data, texts=texts, labels=labels))
        other = eagerly(SimpleNamespace(work=lambda _: run_system(*arguments, runner)), None)
    store = Store(out, "bicapshate")
    return SimpleNamespace(store=store, summary=summary, data=data, trained=trained, other=other)


def test_with_no_corpus_it_trains_a_demonstration(demonstration):
    store = demonstration.store
    for text in (demonstration.summary, store.report.read_text()):
        assert "a demonstration, not a reproduction" in text
        assert "paper" not in text
    assert "paper_" not in store.csv.read_text()

    missing, row = store.rows()
    assert (missing["status"], row["name"]) == ("not run", "sample balanced")
    details, arrays = store.details(row), store.arrays(row)
    predicted, truth = arrays["probabilities"][:, 1] > 0.5, arrays["labels"] == 1
    f1 = 2 * (predicted & truth).sum() / (predicted.sum() + truth.sum())
    assert row["heldout_f1"] == pytest.approx(f1, abs=1e-6)
    curves = details["curves"]
    assert row["heldout_accuracy"] == pytest.approx(curves["val_accuracy"][1], abs=2e-6)
    assert row["train_mean_f1"] == pytest.approx(sum(curves["f1"]) / 2, abs=2e-6)


def test_a_seed_repeats_its_scores(demonstration):
    store, (fitted, model) = demonstration.store, demonstration.trained[1]
    arrays = store.arrays(store.rows()[-1])
    inputs = fitted.featurizer.transform(demonstration.data.texts_at(arrays["rows"]))
    again = class_probabilities(np.asarray(model(KerasNetwork(model).arrange(inputs))))
    np.testing.assert_array_equal(again, arrays["probabilities"])


def test_nothing_that_is_fitted_sees_a_held_out_post(demonstration):
    """With other held-out posts and labels, the featurizer and the trained weights are the same."""
    (fitted, model), (other_fitted, other_model) = demonstration.trained
    assert fitted.featurizer.state() == other_fitted.featurizer.state()
    assert fitted.featurizer.features
    assert "zebra" not in str(other_fitted.featurizer.state()["words"])
    np.testing.assert_equal(model.get_weights(), other_model.get_weights())
    first = demonstration.store.details(demonstration.store.rows()[-1])["curves"]
    second = demonstration.other.details["curves"]
    assert first["val_loss"] != pytest.approx(second["val_loss"], abs=1e-5)


def test_an_unreadable_corpus_is_not_run_and_the_others_are(corpora, tmp_path, monkeypatch):
    monkeypatch.setenv("HATEZOO_DATA", str(tmp_path))
    (tmp_path / "founta").mkdir()
    (tmp_path / "founta" / "texts.csv").write_text("not\tthe\tcorpus\n")
    with pytest.warns(HatezooWarning, match="founta is not run"):
        missing, job = plan(datasets=("DS-1:balanced", "DS-2:balanced"))
    assert (job.name, missing.name) == ("DS-1 balanced", "DS-2 balanced")
    assert "could not be read" in missing.reason and str(tmp_path) not in missing.reason


@pytest.mark.parametrize("softmax", [False, True])
def test_batch_scores_are_means_of_batches_weighted_by_size(softmax):
    from hatezoo.reproduce.bicapshate.batch_scores import BatchScores

    metric = BatchScores()
    # P 1/2, R 1, F 2/3 on three posts; then nothing predicted on one.
    for labels, hate in [([1, 0, 0], [0.9, 0.8, 0.1]), ([1], [0.2])]:
        outputs = np.array([[1 - p, p] if softmax else [p] for p in hate], "float32")
        metric.update_state(np.array(labels), outputs)
    scores = {name: float(value) for name, value in metric.result().items()}
    assert scores == pytest.approx({"precision": 3 / 8, "recall": 3 / 4, "f1": 1 / 2}, abs=1e-6)


def test_batch_scores_round_the_outputs_of_several_classes():
    from hatezoo.reproduce.bicapshate.batch_scores import BatchScores

    metric = BatchScores()
    outputs = np.array([[0.8, 0.1, 0.1], [0.3, 0.4, 0.3], [0.1, 0.7, 0.2]], "float32")
    metric.update_state(np.array([0, 1, 2]), outputs)
    scores = {name: float(value) for name, value in metric.result().items()}
    assert scores == pytest.approx({"precision": 1 / 2, "recall": 1 / 3, "f1": 2 / 5}, abs=1e-6)


def test_the_command_passes_its_options_on(monkeypatch):
    calls = []
    monkeypatch.setattr(papers, "reproduce", lambda *given: calls.append(given) or "table")
    app = typer.Typer()
    app.command()(command)
    words = "bicaps --datasets DS-1,DS-3 --datasets DS-4 --seed 3 --set epochs=2 --out there"
    assert CliRunner().invoke(app, words.split()).stdout == "table\n"
    [(paper, request, out, _)] = calls
    assert (paper, out.name) == ("bicaps", "there")
    assert request == Request(datasets=("DS-1", "DS-3", "DS-4"), seed=3, settings={"epochs": 2})
