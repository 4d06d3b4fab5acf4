"""The plan and the report. A small network stands in for DeepHate, which takes long to trace."""

import json
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import keras
import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from hatezoo.baselines.classical.recipe import tfidf_probabilities
from hatezoo.data.corpora import Corpus, load_corpus
from hatezoo.deephate import DeepHateConfig
from hatezoo.deephate import model as network
from hatezoo.deephate import recipe as featurizer
from hatezoo.deephate.topics import search_topics
from hatezoo.errors import HatezooError
from hatezoo.evaluation.metrics import confusion_matrix
from hatezoo.experiments import resources
from hatezoo.experiments.folds import FoldRunner
from hatezoo.experiments.jobs import Store
from hatezoo.experiments.runner import in_this_process
from hatezoo.preprocessing import Pipeline
from hatezoo.preprocessing.vectors import choose_vectors
from hatezoo.reproduce import five_folds, papers
from hatezoo.reproduce.deephate import protocol
from hatezoo.reproduce.deephate.protocol import PUBLISHED
from hatezoo.reproduce.deephate.report import disagreements, weighted_scores
from hatezoo.reproduce.papers import Request

AS_THEY_ARE = Pipeline([])
CUES = {"racism": "horrible", "sexism": "grumble", "both": "hmph", "neither": "hello"}
SMALL = {"epochs": 2, "batch_size": 8, "learning_rate": 0.1, "max_length": 6, "num_topics": 2}
SMALL |= {"filters": 4, "recurrent_units": 4}
FOUNTA_FILE = (
    "lovely weather today\tnormal\t5\nbuy cheap pencils\tspam\t4\n"
    "you silly goose\tabusive\t4\nQuellans go away\thateful\t3\nRT @ann: again\tnormal\t5\n"
) * 15


def invented_wz_ls():
    """150 posts in five folds of 30, in which the first word gives the class away."""
    labels = ["racism", "sexism", "both", "neither", "neither", "neither"] * 25
    texts = [f"{CUES[label]} garden kettle <b> number{at}" for at, label in enumerate(labels)]
    return Corpus("wz-ls", texts, labels, [f"fold{at // 30}" for at in range(150)])


def prepared(**changes):
    return five_folds.prepare(replace(invented_wz_ls(), **changes), list(CUES), AS_THEY_ARE)


def invented(name):
    if name == "davidson":
        labels = ["hate", "offensive", "neither"] * 15
        return Corpus(name, [f"{label} post" for label in labels], labels)
    return invented_wz_ls() if name == "wz-ls" else load_corpus(name)


def bag_of_words(config, embeddings, sentiment=None):
    tokens = keras.Input((config.max_length,), dtype="int32", name="tokens")
    topics = keras.Input((config.num_topics,), name="topics")
    words = keras.layers.Embedding(*embeddings.shape[1:], weights=embeddings[0])(tokens)
    joint = keras.ops.concatenate([keras.ops.sum(words, axis=1), topics], axis=1)
    model = keras.Model([tokens, topics], keras.layers.Dense(config.num_classes, "softmax")(joint))
    model.compile(keras.optimizers.Adam(config.learning_rate), "sparse_categorical_crossentropy")
    return model


@pytest.fixture(autouse=True)
def own_folders(monkeypatch, tmp_path):
    monkeypatch.setenv("HATEZOO_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("HATEZOO_CACHE", str(tmp_path / "cache"))
    (tmp_path / "data" / "founta").mkdir(parents=True)


@pytest.fixture
def two_corpora(monkeypatch):
    monkeypatch.setattr(resources, "load_corpus", invented)


@pytest.fixture
def vectors(tmp_path):
    (tmp_path / "tiny.vec").write_text("horrible 1 0 0\ngrumble 0 1 0\nhmph 0 0 1\n")
    return str(tmp_path / "tiny.vec")


@pytest.fixture
def sentiment_fits(monkeypatch):
    """The number of posts in each fit of a sentiment table, which only adds 1 here."""
    sizes = []

    def fit(tokens, labels, start, **_):
        sizes.append(len(tokens))
        return start + 1

    monkeypatch.setattr(featurizer, "fit_sentiment_embeddings", fit)
    return sizes


def jobs(**request):
    return {job.name: job for job in protocol.plan(Request(**request)) if not job.reason}


def line_of(table, start):
    (line,) = (line for line in table.splitlines() if f"| {start} " in line)
    return [cell.strip() for cell in line.split("|")[1:-1]]


def test_always_guessing_neither_gives_the_papers_worst_row_only_if_scores_are_weighted():
    guesses = np.zeros((1, 4, 4))
    guesses[0, :, 2] = [
        PUBLISHED["counts"]["wz-ls"][name] for name in ("racism", "sexism", "neither", "both")
    ]
    ours = [100 * score for score in weighted_scores(guesses)]
    assert ours == pytest.approx([*PUBLISHED["scores"]["wz-ls", "cnn-chars"].values()], abs=0.05)


def test_scores_are_scikit_learns_averaged_over_folds():
    folds = np.random.default_rng(0).integers(3, size=(5, 2, 20))
    expected = [precision_recall_fscore_support(*fold, average="weighted")[:3] for fold in folds]
    matrices = np.array([confusion_matrix(*fold, 3) for fold in folds])
    assert weighted_scores(matrices) == pytest.approx(np.mean(expected, axis=0))


def test_wz_ls_keeps_its_authors_folds():
    splits = prepared().splits
    assert len(splits) == 5
    assert splits[1].tests["cv"].tolist() == list(range(30, 60))
    assert splits[1].all_train.tolist() == [*range(30), *range(60, 150)]


@pytest.mark.parametrize("balanced", [True, False])
def test_the_baseline_is_fitted_on_a_folds_training_rows_with_or_without_weights(balanced):
    data = prepared()
    seen, tested = data.splits[0].all_train, data.splits[0].tested
    sides = data.texts_at(seen), data.labels[seen], data.texts_at(tested)
    found = five_folds.run_baseline(balanced, FoldRunner(data)).arrays["cv_probabilities"]
    np.testing.assert_allclose(
        found[:30], tfidf_probabilities(*sides, 4, balanced=balanced), atol=5e-3
    )


def test_a_folds_branches_are_fitted_once_and_on_its_training_rows(sentiment_fits, monkeypatch):
    texts = ["apple pear plum"] * 30 + ["garden kettle spade"] * 120
    posts = prepared(texts=texts)
    source = choose_vectors("random", default="glove-6b-300")
    sources = dict.fromkeys(["glove", "wiki", "paragram"], source)

    def fit(fold, **changes):
        config = DeepHateConfig(num_topics=2, **changes)
        return protocol.fit_fold(posts, config, sources, 0, posts.splits[fold].all_train)

    first = fit(0)
    assert first.featurizer.topics.words == ["garden", "kettle", "spade"]
    assert "apple" not in first.featurizer.words.vocabulary.words
    assert "apple" in fit(1).featurizer.topics.words

    monkeypatch.setattr(protocol, "fit_topics", None)
    assert fit(0, use_sentiment=False).featurizer.topics.state() == first.featurizer.topics.state()
    kept = fit(0, use_topics=False).tables
    np.testing.assert_equal(kept["sentiment"], kept["embeddings"][0] + 1)
    assert sentiment_fits == [120, 120]
    fit(0, sentiment_rule="compound")
    assert len(sentiment_fits) == 3


@pytest.mark.usefixtures("unoptimised_graphs")
def test_a_fold_of_the_real_network_scores_the_same_whatever_ran_before(
    sentiment_fits, vectors, monkeypatch
):
    """The three semantic encoders are alike and slow to trace, so there is one."""

    def build(config, embeddings, sentiment):
        return network.build_model(config, embeddings[0], sentiment)

    monkeypatch.setattr(network, "SEMANTIC_EMBEDDINGS", ("glove",))
    monkeypatch.setattr(protocol, "RECIPE", SimpleNamespace(build_model=build))
    texts = [f"{text} {'early' * (at < 30)}" for at, text in enumerate(invented_wz_ls().texts)]
    posts = prepared(texts=texts)
    sizes = dict.fromkeys(["filters", "lstm_units", "attention_dim", "gate_dim", "head_dim"], 4)
    config = DeepHateConfig(num_classes=4, epochs=1, max_length=6, num_topics=2, **sizes)
    source = choose_vectors(vectors, default="glove-6b-300")
    sources = dict.fromkeys(["glove", "wiki", "paragram"], SimpleNamespace(value=source))
    # The second fold's vocabulary has one more word.
    posts = replace(posts, splits=[posts.splits[at] for at in (0, 1, 0)])
    outcome = protocol.run_deephate(config, sources, 0, None, FoldRunner(posts))
    first, _, again = np.split(outcome.arrays["cv_probabilities"], 3)
    np.testing.assert_equal(again, first)


def test_the_plan_has_the_papers_rows_and_topic_counts(two_corpora, vectors):
    planned = jobs(vectors=vectors)
    assert len(planned) == 2 * 15
    assert planned["davidson: DeepHate"].settings["num_topics"] == 10
    ablation = planned["wz-ls: Topic+Semantic"]
    wanted = {"num_topics": 15, "use_sentiment": False, "use_topics": True, "epochs": 3}
    assert ablation.settings.items() >= wanted.items()
    assert ablation.columns["vectors"] == "tiny.vec (stand-in for glove, wiki, paragram)"
    alone = jobs(vectors=vectors, datasets=("WZ-LS",), models=("Topic+Semantic",))
    assert alone[ablation.name].key == ablation.key
    assert jobs(vectors=vectors, settings={"variant": "paper"})[ablation.name].key != ablation.key
    assert all(name.startswith("davidson") for name in jobs(vectors=vectors, quick=True))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": ("cnn-gur",)}, "Did you mean 'cnn-gru'"),
        ({"datasets": ("waseem",)}, "Unknown corpus"),
        ({"settings": {"use_topics": False}}, "--models"),
        ({"settings": {"epoch": 1}}, "Did you mean 'epochs'"),
        ({"settings": {"variant": "mine"}}, "Unknown variant"),
        ({"strict": True, "datasets": ("combined",)}, "founta corpus is not here"),
        ({"strict": True, "datasets": ("dt",)}, "stand-in"),
    ],
)
def test_mistakes_are_explained(two_corpora, change, message):
    with pytest.raises(HatezooError, match=message):
        protocol.plan(replace(Request(vectors="random"), **change))


def test_founta_and_combined_are_not_run_until_founta_is_supplied(two_corpora, tmp_path, sections):
    request = Request(datasets=("FOUNTA", "COMBINED"), models=("tfidf",))
    assert [bool(job.reason) for job in protocol.plan(request)] == [True, True]
    assert "combined: not run" in papers.reproduce("deephate", request, tmp_path, execute=None)

    (tmp_path / "data" / "founta" / "texts.csv").write_text(FOUNTA_FILE)
    papers.reproduce("deephate", request, tmp_path, in_this_process)
    store = Store(tmp_path, "deephate")
    assert "combined: not run" not in store.report.read_text(encoding="utf-8")
    rows = store.rows()
    described = (row for row in rows if "class_counts" in row)
    counts = {row["corpus"]: json.loads(row["class_counts"]) for row in described}
    assert counts == {
        "founta": {"hateful": 15, "abusive": 15, "normal": 15, "spam": 15},
        "combined": {"normal": 75 + 15 + 15, "inappropriate": 75 + 30 + 30},
    }
    scores = sections(store.report)["Tables 2 to 5: DeepHate and the baselines"]
    assert line_of(scores, "COMBINED (Table 5)")[6:8] == ["not run", "91.72"]
    assert "Not run: WZ-LS (Table 2), DT (Table 3)." in scores


def test_disagreements_are_grouped_and_inert():
    texts = ["same", "awful\x1b[2J\nhorrible", "a kettle"]
    verdicts = np.array([[0, 0, 0], [1, 1, 0], [0, 1, 0]])
    listing = disagreements(texts, verdicts, ("x", "y"), "compound")
    assert listing.splitlines()[2:] == [
        "true: x; DeepHate: y; CNN-GRU: x; posts: 1",
        "  neutral   a kettle",
        "",
        "true: y; DeepHate: y; CNN-GRU: x; posts: 1",
        r"  negative  awful\x1b[2J\nhorrible",
    ]


@pytest.mark.usefixtures("unoptimised_graphs")
def test_rows_add_up_to_a_report_that_keeps_posts_local(
    two_corpora, sentiment_fits, vectors, tmp_path, monkeypatch, sections
):
    monkeypatch.setattr(protocol, "RECIPE", SimpleNamespace(build_model=bag_of_words))
    monkeypatch.setattr(protocol, "search_topics", partial(search_topics, candidates=(5, 10)))
    store = Store(tmp_path / "out", "deephate")

    def run(*models, execute=in_this_process):
        request = Request(datasets=("wz-ls",), models=models, vectors=vectors, settings=SMALL)
        return papers.reproduce("deephate", request, tmp_path / "out", execute)

    summary = run("deephate")
    assert line_of(summary, "DeepHate") == ["DeepHate", "100.00", "78.19", "100.00"]
    assert "tiny.vec (stand-in for glove, wiki, paragram)" in summary
    scores = sections(store.report)["Tables 2 to 5: DeepHate and the baselines"]
    assert line_of(scores, "CNN-GRU")[6:8] == ["not run", "74.42"]

    run("cnn-gru", "topics")
    tables = sections(store.report)
    assert "Not run." not in tables.values()
    assert line_of(tables["Table 1: the corpora"], "racism")[2:4] == ["25", "82"]
    assert line_of(tables["Figure 2: VADER's labels"], "compound")[2] == "16.67"
    top, by_chance = map(float, line_of(tables["Saliency: the deletion check"], "occlusion")[3:])
    assert top > 2 * by_chance

    (page,) = store.folder.glob("local/saliency-wz-ls-*.html")
    assert page.read_text().count("True class: ") == 9
    assert "&lt;b&gt;" in page.read_text()
    assert len(list(store.folder.glob("local/disagreements-wz-ls-*.txt"))) == 1
    assert len(list(store.folder.glob("*.png"))) == 3
    for path in (store.csv, store.report, *store.folder.glob("details/*")):
        assert "number1" not in path.read_text(encoding="utf-8")
        assert str(tmp_path) not in path.read_text(encoding="utf-8")

    report = store.report.read_bytes()
    store.report.unlink()
    assert run("deephate", execute=None) == summary
    assert store.report.read_bytes() == report


def test_without_any_corpus_it_is_a_demonstration_that_quotes_nothing(tmp_path):
    request = Request(quick=True, models=("tfidf",))
    summary = papers.reproduce("deephate", request, tmp_path, in_this_process)
    store = Store(tmp_path, "deephate")
    for text in (summary, store.report.read_text(encoding="utf-8")):
        assert "a demonstration, not a reproduction" in text
        assert "paper" not in text
