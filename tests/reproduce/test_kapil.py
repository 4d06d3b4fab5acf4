from dataclasses import replace

import numpy as np
import pytest

from hatezoo.data.corpora import Corpus, load_corpus
from hatezoo.errors import HatezooError, StandInWarning, UnavailableError
from hatezoo.evaluation.metrics import weighted_f1
from hatezoo.experiments import resources
from hatezoo.experiments.folds import FoldRunner
from hatezoo.experiments.jobs import Lazy, Store
from hatezoo.experiments.runner import in_this_process
from hatezoo.kapil import KapilConfig
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.vectors import choose_vectors
from hatezoo.reproduce import five_folds, papers
from hatezoo.reproduce.five_folds import masked_lists
from hatezoo.reproduce.kapil import protocol
from hatezoo.reproduce.kapil.protocol import PUBLISHED, frequent_words, run_network
from hatezoo.reproduce.kapil.report import class_rates, fold_sampling_p, worst_errors
from hatezoo.reproduce.papers import Request

TINY = {"epochs": 1, "lstm_units": 3, "char_filters": 2, "word_filters": 2, "max_length": 6}
AS_THEY_ARE = Pipeline([])


def invented_trac():
    """150 posts to fold and two tests of 15, in which the first word gives the class away."""
    labels = ["OAG", "CAG", "NAG"] * 60
    words = {"OAG": "grumble", "CAG": "hmph", "NAG": "hello"}
    texts = [f"{words[label]} there number{at}" for at, label in enumerate(labels)]
    return Corpus("trac", texts, labels, ["train"] * 120 + ["dev"] * 30 + ["fb"] * 15 + ["sm"] * 15)


def prepared():
    return five_folds.prepare(invented_trac(), ("OAG", "CAG", "NAG"), AS_THEY_ARE)


def only_trac(name):
    if name != "trac":
        raise UnavailableError(f"{name} is not here.")
    return invented_trac()


@pytest.fixture(autouse=True)
def no_corpora(monkeypatch):
    monkeypatch.delenv("HATEZOO_DATA", raising=False)


@pytest.fixture
def trac(monkeypatch):
    monkeypatch.setattr(resources, "load_corpus", only_trac)


@pytest.fixture
def vectors(tmp_path):
    (tmp_path / "tiny.vec").write_text("grumble 1 0\nhmph 0 1\nhello -1 -1\n")
    return str(tmp_path / "tiny.vec")


def networks(**request):
    jobs = [job for job in protocol.plan(Request(**request)) if "models" in job.columns]
    return {job.columns["models"]: job for job in jobs}


@pytest.mark.parametrize("place", PUBLISHED["confusions"])
def test_the_corrected_columns_agree_with_the_papers_matrices(place):
    number, matrix = PUBLISHED["confusions"][place].values()
    quoted, matrix = PUBLISHED["scores"][str(number), *place.split()], np.array(matrix)
    assert 100 * matrix.trace() / matrix.sum() == pytest.approx(quoted["accuracy"], abs=0.02)
    assert 100 * weighted_f1(matrix) == pytest.approx(quoted["weighted_f1"], abs=0.1)


def test_rates_rebuild_table_6_from_table_4():
    matrix = PUBLISHED["confusions"]["davidson cv"]["matrix"]
    assert class_rates(np.array(matrix), 0) == pytest.approx((0.2902, 0.4760, 0.7097), abs=1e-4)
    assert class_rates(np.array([[0, 2], [0, 2]]), 0) == (0, None, 1)


def test_the_papers_test_counts_samples_with_another_winner():
    def folds(errors):
        return np.array([[[20 - count, count], [count, 20 - count]] for count in errors])

    # The first is 1 better in four folds and 3 worse in one, which 6 of the 10 samples include.
    assert fold_sampling_p(folds([4, 4, 4, 4, 8]), folds([5] * 5)) == 0.6
    assert fold_sampling_p(folds([4] * 5), folds([5] * 5)) == 0
    assert fold_sampling_p(folds([4]), folds([5])) is None


def test_the_papers_test_is_as_weak_as_the_report_says():
    """Between equal models it gives 0 about a quarter of the time."""
    errors = np.random.default_rng(0).binomial(2000, 0.2, size=(300, 2, 5))
    matrices = np.moveaxis([[2000 - errors, errors], [errors, 2000 - errors]], (0, 1), (-2, -1))
    assert np.mean([fold_sampling_p(*pair) == 0 for pair in matrices]) == pytest.approx(
        0.25, abs=0.06
    )


def test_frequent_words_skip_stop_words_and_offensive_ones_are_masked():
    assert frequent_words(["the dog and the cat", "a dog 123 ox"]) == ["dog", "cat"]
    words = ["darn", "darns", "bum", "album"]
    assert masked_lists([words, ["ox"]], {"darn", "bum"}) == "d**n d***s b** album; ox"


def test_the_worst_errors_come_first_and_are_inert():
    probabilities = np.array([[0.4, 0.6], [0.1, 0.9], [0.8, 0.2]])
    listing = worst_errors(["mild", "a\x1b[2J\nb", "right"], np.zeros(3), probabilities, ("x", "y"))
    assert listing.splitlines()[1:4] == [
        "x taken for y: 2 posts",
        r"  0.900  a\x1b[2J\nb",
        "  0.600  mild",
    ]


def test_official_tests_are_never_trained_on():
    splits = prepared().splits
    assert [list(split.tests) for split in splits] == [["cv"]] * 5 + [["fb", "sm"]]
    assert max(split.all_train.max() for split in splits) == 149
    assert splits[-1].all_train.tolist() == list(range(150))


@pytest.mark.usefixtures("unoptimised_graphs")
def test_a_fold_scores_the_same_whatever_ran_before_it():
    data = prepared()
    data = replace(data, splits=[data.splits[1], data.splits[-1], data.splits[1]])
    config = KapilConfig(**TINY, word_network="cnn", use_characters=False, min_count=1)
    source = Lazy(lambda: choose_vectors("random", default=config.paper_vectors))
    outcome = run_network(config, AS_THEY_ARE, source, 0, FoldRunner(data))
    np.testing.assert_equal(*np.split(outcome.arrays["cv_probabilities"], 2))


def test_models_on_one_source_are_one_run(trac, vectors):
    runs = networks(vectors=vectors)
    assert list(runs) == ["1 4 7", "2 5 8", "3 6 9", "10", "11", "12 13"]
    assert runs["12 13"].columns["vectors"] == "tiny.vec (stand-in for glove, fasttext)"
    assert networks(vectors=vectors, models=("kapil-lstm-glove",))["2 5 8"].key == runs["2 5 8"].key


def test_each_set_may_have_its_own_source(trac, vectors):
    with pytest.warns(StandInWarning):
        assert len(networks(vectors=f"glove={vectors},fasttext=random")) == 13
    with pytest.warns(StandInWarning):
        assert list(networks(models=("1", "4", "7"))) == ["1 7", "4"]


def test_a_changed_setting_or_file_never_reuses_a_row(trac, vectors, tmp_path):
    request = {"vectors": vectors, "models": ("11",)}
    changes = [{}, {"seed": 1}, {"settings": {"dropout": 0.1}}]
    keys = {networks(**request, **change)["11"].key for change in changes}
    (tmp_path / "tiny.vec").write_text("other 1 2\n")
    assert len(keys | {networks(**request)["11"].key}) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": ("14",)}, "Unknown model"),
        ({"datasets": ("D4",)}, "Unknown corpus"),
        ({"vectors": "glov=random"}, "Did you mean 'glove'"),
        ({"settings": {"word_network": "cnn"}}, "--models"),
        ({"strict": True}, "waseem is not here"),
        ({"strict": True, "datasets": ("d3",)}, "stand-in"),
    ],
)
def test_mistakes_are_explained(trac, change, message):
    with pytest.raises(HatezooError, match=message):
        protocol.plan(replace(Request(vectors="random"), **change))


def test_a_run_fills_every_table_and_resumes(
    trac, vectors, tmp_path, sections, eagerly, monkeypatch
):
    monkeypatch.setattr(five_folds, "FOLDS", 4)  # The fewest that Table 7's test can sample.
    request = Request(vectors=vectors, models=("10", "12"), settings=TINY)
    summary = papers.reproduce("kapil", request, tmp_path, eagerly)
    assert "waseem: not run" in summary
    assert "(57.22–58.72)" in summary

    store = Store(tmp_path, "kapil")
    rows = {row["name"]: row for row in store.rows()}
    assert rows["trac: TF-IDF floor"]["fb_confusions"] == "[[[5,0,0],[0,5,0],[0,0,5]]]"
    ours, theirs = rows["trac: BiLSTM + CharCNN on tiny.vec"], rows["trac: CharCNN"]
    gain = ours["cv_weighted_f1"] - theirs["cv_weighted_f1"]
    assert rows["trac: paired bootstrap"]["difference"] == pytest.approx(gain, abs=1e-5)
    tables = sections(store.report)
    assert "not run" not in tables["Table 7: significance"]
    assert "1,601 / 1,285 / 533" in tables["Tables 4 and 5: confusion matrices"]

    (errors,) = store.folder.glob("local/errors-trac-*.txt")
    assert "there number" in errors.read_text()
    committed = store.csv.read_text() + store.report.read_text(encoding="utf-8")
    assert "there number" not in committed
    assert str(tmp_path) not in committed

    before = store.csv.read_bytes()
    assert papers.reproduce("kapil", request, tmp_path, execute=None) == summary
    assert store.csv.read_bytes() == before


@pytest.mark.usefixtures("unoptimised_graphs")
def test_without_any_corpus_it_is_a_demonstration_that_quotes_nothing(tmp_path):
    request = Request(quick=True, models=("charcnn",), settings=TINY)
    plan = protocol.plan(request)
    assert [entry.name for entry in plan if entry.reason] == ["waseem"]
    sizes = {entry.columns["posts"] for entry in plan if not entry.reason}
    assert sizes == {len(load_corpus("sample").texts)}

    summary = papers.reproduce("kapil", request, tmp_path, in_this_process)
    store = Store(tmp_path, "kapil")
    for text in (summary, store.report.read_text(encoding="utf-8")):
        assert "a demonstration, not a reproduction" in text
        assert "paper" not in text
