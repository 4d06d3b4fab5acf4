import pytest
from sklearn.metrics import f1_score

from hatezoo import HateClassifier
from hatezoo.data import Corpus, load_corpus
from hatezoo.errors import HatezooError
from hatezoo.experiments.jobs import Store
from hatezoo.experiments.runner import in_this_process
from hatezoo.reproduce import leaderboard, papers
from hatezoo.reproduce.papers import Request

pytestmark = pytest.mark.filterwarnings("ignore::hatezoo.errors.StandInWarning")

WORDS = ["apple", "pear", "plum", "lime", "fig", "kiwi", "melon", "grape", "peach", "mango"]


@pytest.fixture(autouse=True)
def no_data(monkeypatch):
    monkeypatch.delenv("HATEZOO_DATA", raising=False)


def sides_of(corpus):
    [split] = leaderboard.prepare(corpus).splits
    return split.train, split.tested


def plan(**options):
    return {entry.name: entry for entry in leaderboard.plan(Request(vectors="random", **options))}


def test_a_post_and_its_retweet_stay_on_one_side():
    texts = [*(f"a ripe {word}" for word in WORDS), *(f"RT @x: A ripe {word}!" for word in WORDS)]
    train, test = sides_of(Corpus("made-up", texts, ["hate", "normal"] * 10))
    assert sorted([*train, *test]) == list(range(20))
    assert len(test) == 4 and (test[2:] - test[:2]).tolist() == [10, 10]


def test_an_official_test_stays_whole_and_its_repeats_leave_training():
    texts = ["ripe fig", "sour lime", "Ripe fig!", "sweet pear"]
    sides = sides_of(Corpus("made-up", texts, ["hate"] * 4, ["train", "val", "test", "test"]))
    assert [rows.tolist() for rows in sides] == [[1], [2, 3]]


def test_a_setting_goes_to_the_models_that_have_it():
    usual, changed = plan(), plan(settings={"lstm_units": 7})
    jobs = [name for name, entry in changed.items() if not entry.reason]
    differing = [name for name in jobs if changed[name].settings != usual[name].settings]
    assert differing == [
        "sample: kapil-bilstm-glove-charcnn",
        "sample: bicaps",
        "sample: deephate",
    ]
    assert usual["sample: bicaps"].settings["config"]["masking"] is True
    with pytest.raises(HatezooError, match="Did you mean 'lstm_units'"):
        plan(settings={"lstm_unit": 7})
    with pytest.raises(HatezooError, match="Unknown model"):
        plan(models=("bart",))


def test_a_row_is_reused_only_by_the_code_that_made_it(monkeypatch):
    def key():
        return plan(models=("tfidf",))["sample: tfidf"].key

    usual = key()
    assert key() == usual
    monkeypatch.setattr(leaderboard, "library_digest", lambda name: "another release")
    assert key() != usual


def test_a_row_holds_what_a_user_would_measure(tmp_path):
    request = Request(vectors="random", models=("naive-bayes", "minilm"))
    printed = papers.reproduce("leaderboard", request, tmp_path, in_this_process)
    store = Store(tmp_path, "leaderboard")
    [row] = [row for row in store.rows() if row["status"] == "done"]

    sample = load_corpus("sample")
    (texts, labels), (test_texts, truth) = (
        ([sample.texts[at] for at in rows], [sample.labels[at] for at in rows])
        for rows in sides_of(sample)
    )
    predicted = HateClassifier("naive-bayes", seed=42).fit(texts, labels).predict(test_texts)
    macro, [hate] = (
        f1_score(truth, predicted, **how)
        for how in ({"average": "macro"}, {"labels": ["hate"], "average": None})
    )
    assert (row["macro_f1"], row["hate_f1"]) == pytest.approx((macro, hate), abs=1e-6)
    assert row["macro_f1_low"] < macro < row["macro_f1_high"]

    [picture] = tmp_path.glob("leaderboard/*.png")
    assert f"](leaderboard/{picture.name})" in store.report.read_text()
    for text in (printed, store.report.read_text()):
        assert f"{macro:.3f}" in text and "not a reproduction" in text
        assert "random (stand-in for glove-twitter-100)" in text
        assert "- sample: minilm: not run" in text and "- davidson: not run" in text
