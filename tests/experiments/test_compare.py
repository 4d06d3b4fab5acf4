import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import hatezoo
from hatezoo.cli import main
from hatezoo.data import Corpus, load_corpus
from hatezoo.data.posts import encode_posts
from hatezoo.data.seen import SeenPosts
from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.experiments import candidates, fingerprint, resources, runner
from hatezoo.experiments.folds import cross_validate
from hatezoo.experiments.result import Comparison
from hatezoo.registry import get_recipe
from hatezoo.reports import plots

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = str(FIXTURES / "version-2-attributes.hatezoo")


class Log(list):
    """What it holds is no part of the fingerprint of an estimator that writes to it."""

    def __reduce__(self):
        return list, ()


FITS = Log()


def invented(size=60, rude="rude", seed=0):
    """The cue word gives the class away in four posts of five."""
    random = np.random.default_rng(seed)
    labels = [rude if row % 3 == 0 else "ok" for row in range(size)]
    cues = ["grumble" if (one == rude) == (random.random() < 0.8) else "hello" for one in labels]
    return [f"{cue} kettle n{seed}x{row}" for row, cue in enumerate(cues)], labels


TEXTS, LABELS = invented()


def linear(**params):
    return make_pipeline(CountVectorizer(), LogisticRegression(class_weight="balanced", **params))


class Spy(BaseEstimator):
    """Calls a post rude if it has the cue, and records what it is given."""

    def __init__(self, cue="grumble", random_state=None, class_weight="balanced"):
        self.cue, self.random_state, self.class_weight = cue, random_state, class_weight

    def fit(self, X, y):
        FITS.append((self.random_state, X))
        self.classes_ = np.array(sorted(set(y), key=lambda label: label not in ("ok", "benign")))
        return self

    def predict(self, X):
        return self.classes_[[int(self.cue in text) for text in X]]


@pytest.fixture(autouse=True)
def quick_baseline(monkeypatch, request):
    """The baseline's own training is tested with the command. Here it would only be slow."""
    FITS.clear()

    def fit(self, X, y):
        inner = make_pipeline(CountVectorizer(), MultinomialNB(fit_prior=False)).fit(X, list(y))
        self.history_ = {}
        self.scorer_ = SimpleNamespace(
            provenance={}, stand_ins=[], config=get_recipe("tfidf").config
        )
        self.scorer_.classes = inner.classes_.tolist()
        self.scorer_.probabilities = inner.predict_proba
        self.scorer_.decide = lambda found: found.argmax(axis=1)
        return self

    if "command" not in request.node.name:
        monkeypatch.setattr(hatezoo.HateClassifier, "fit", fit)


def corrected_p(differences, test_to_train):
    """Nadeau and Bengio's formula."""
    folds = len(differences)
    t = np.mean(differences) / np.sqrt((1 / folds + test_to_train) * np.var(differences, ddof=1))
    return 2 * stats.t.sf(abs(t), folds - 1)


def command(words, capsys, status=0):
    with pytest.raises(SystemExit) as stop:
        main(["compare", *words.split()])
    printed = capsys.readouterr()
    assert stop.value.code == status, printed.err
    return printed


def test_scores_and_tests_follow_from_the_predictions():
    svm = make_pipeline(CountVectorizer(analyzer="char"), LinearSVC(class_weight="balanced"))
    result = hatezoo.compare(
        [linear(C=0.01), svm], pd.Series(TEXTS, index=range(60, 0, -1)), LABELS
    )
    assert result.scores["model"].tolist() == ["LogisticRegression", "LinearSVC", "tfidf"]

    posts, by_fold = result.predictions, {}
    assert posts["label"].tolist() == [LABELS[row] for row in posts["row"]]
    assert posts.groupby("row")["fold"].agg(["nunique", "size"]).values.tolist() == [[1, 3]] * 60
    for line in result.scores.itertuples():
        folds = [own for _, own in posts[posts["model"] == line.model].groupby("fold")]
        f1 = by_fold[line.model] = [f1_score(f.label, f.prediction, average="macro") for f in folds]
        auc = [roc_auc_score(one.label == "rude", one.score_rude) for one in folds]
        expected = np.mean(f1), np.std(f1, ddof=1), np.mean(auc)
        assert (line.macro_f1, line.macro_f1_sd, line.auc) == pytest.approx(expected, abs=0.01)
        passed, caught = np.mean(
            [recall_score(f.label, f.prediction, average=None) for f in folds], 0
        )
        assert (line.recall, line.false_alarms) == pytest.approx((caught, 1 - passed))

    tests = result.tests[result.tests["metric"] == "macro_f1"]
    differences = [np.subtract(by_fold[a], by_fold[b]) for a, b in tests[["a", "b"]].values]
    expected = np.array([corrected_p(one, 1 / 4) if one.any() else np.nan for one in differences])
    assert tests["p"].tolist() == pytest.approx(expected, nan_ok=True)
    given = expected[~np.isnan(expected)]
    assert tests["p_holm"].min() == pytest.approx(min(1, len(given) * given.min()))
    assert len(result.plot().axes) == 2
    with pytest.raises(HatezooError, match="no loss curve"):
        result.plot_losses()


@pytest.mark.parametrize(
    ("design", "test_to_train"),
    [
        ({"train_sizes": [10]}, 12 / 10),
        ({"split": [1] * 30 + [2] * 15 + [3] * 15}, (30 / 30 + 15 / 45 + 15 / 45) / 3),
    ],
)
def test_the_correction_has_the_real_sizes(design, test_to_train):
    result = hatezoo.compare([Spy(cue="x1")], TEXTS, LABELS, **design)
    scores = result.runs.pivot(index="fold", columns="model", values="macro_f1")
    expected = corrected_p(scores["Spy"] - scores["tfidf"], test_to_train)
    assert result.tests["p"][0] == pytest.approx(expected)


def test_the_table_says_why_there_is_no_test():
    texts, labels = invented(150)
    split, columns = ["train"] * 60 + ["test"] * 90, {"all": ["rude"] * 150}
    columns["cue"] = [0.9 if "grumble" in text else 0.1 for text in texts]

    def tests(texts=texts, **design):
        result = hatezoo.compare(
            ["column:cue", "column:all"], texts, labels, columns=columns, **design
        )
        return result.tests["p"].notna().tolist()[:3], result.to_markdown("tests")

    given, table = tests(split=split)  # Only the baseline is trained, and it has a seed.
    assert given == [True, False, False] and "add --seeds 3" in table
    assert tests(split=split, seeds=2)[0] == [True, False, True]
    given, table = tests(folds=2)
    assert not any(given) and "it takes 3 folds" in table
    given, table = tests([*texts[:60], *texts[60:75] * 6], split=split, seeds=2)  # Five rude posts.
    assert not any(given) and "it takes 20 test posts of each class" in table


def test_retweets_share_a_fold_and_seeds_share_the_folds():
    texts = [*TEXTS, *(f"RT @ann: {text.upper()} http://t.co/x" for text in TEXTS)]
    result = hatezoo.compare([Spy(random_state=7)], texts, LABELS * 2, folds=3, seeds=2)
    assert set(result.predictions.groupby(result.predictions["row"] % 60)["fold"].nunique()) == {1}
    assert [seed for seed, _ in FITS] == [7] * 3 + [8] * 3
    held = result.predictions.query("model == 'Spy' and seed == 0 and fold == 0")["row"]
    assert set(FITS[0][1]) == set(FITS[3][1]) == set(texts) - {texts[row] for row in held}


def test_a_group_stays_in_one_fold():
    groups = [f"author {row // 7}" for row in range(60)]
    texts = [*TEXTS[:30], *(f"RT {text}" for text in TEXTS[:30])]
    posts = hatezoo.compare([Spy()], texts, LABELS, groups=groups, folds=3).predictions
    for fold, (_, trained_on) in enumerate(FITS):
        tested = {TEXTS[row % 30] for row in posts["row"][posts["fold"] == fold]}
        assert not tested & {text.removeprefix("RT ") for text in trained_on}
    assert set(posts.groupby(posts["row"] // 7)["fold"].nunique()) == {1}


def test_a_given_split_is_kept_and_its_repeats_are_counted():
    split = ["Train"] * 30 + ["dev"] * 10 + ["test"] * 20
    result = hatezoo.compare([Spy()], [*TEXTS[:59], TEXTS[0]], LABELS, split=split, seeds=2)
    assert FITS[0][1] == TEXTS[:30]
    assert set(result.predictions["row"]) == set(range(40, 60))
    assert set(result.tests["method"]) == {"posts and seeds"}
    assert (
        "without its 10 validation posts; 1 of 20 test posts nearly repeat" in result.to_markdown()
    )


def test_each_kind_of_class_weights_has_its_baseline():
    def weights(*models, **settings):
        return {one.name: one.class_weight for one in candidates.candidates(models, settings)}

    assert weights("bicaps", class_weight=None) == {"bicaps": None, "tfidf": None}
    assert weights("tfidf", Spy(class_weight=None), Spy()) == {
        **{"tfidf": "balanced", "Spy": None, "Spy 2": "balanced", "tfidf, unweighted": None}
    }


def test_a_setting_goes_to_one_model_or_to_all_that_have_it():
    settings = {"kapil_charcnn.epochs": 2, "epochs": 5, "num_capsules": 3}
    bicaps, kapil, _ = candidates.candidates(["bicaps", "kapil-charcnn"], settings)
    assert (bicaps.params["epochs"], bicaps.params["num_capsules"], kapil.params["epochs"]) == (
        5,
        3,
        2,
    )


def test_a_caption_has_only_the_settings_that_a_model_used():
    settings = {"epochs": 4, "lstm_units": 8, "min_count": 3}
    found = candidates.candidates(["kapil-bilstm-glove", "kapil-charcnn"], settings)
    assert [one.setup for one in found] == [
        *("epochs=4 lstm_units=8 min_count=3", "epochs=4 min_count=3", "min_count=3")
    ]


def test_with_no_harmless_class_nothing_depends_on_one():
    labels = pd.Series([int(label == "ok") for label in LABELS], name="verdict")
    with pytest.warns(HatezooWarning, match="Cannot tell which label in the column 'verdict'"):
        result = hatezoo.compare([linear()], TEXTS, labels, folds=2)
    assert "no class is known as harmless" in str(result) and "recall" not in str(result)
    approved = hatezoo.compare([linear()], TEXTS, labels.rename("approved"), folds=2, binary=True)
    harmful = approved.predictions.query("label == 'harmful'")["row"]
    assert {LABELS[row] for row in harmful} == {"rude"}
    assert "labels from the column 'approved'" in str(approved)


class HubColumn:
    """What `datasets.Dataset[name]` gives: no list, with a name and perhaps names for classes."""

    def __init__(self, values, column_name, names=None):
        self.values, self.column_name = values, column_name
        self.features = SimpleNamespace(names=names)

    def __iter__(self):
        return iter(self.values)


def test_a_hugging_face_column_is_a_list_whose_class_names_count():
    numbers = [int(label == "ok") for label in LABELS]
    labels, groups = HubColumn(numbers, "label", ["hate", "not hate"]), HubColumn(range(60), "id")
    result = hatezoo.compare([linear()], HubColumn(TEXTS, "text"), labels, groups=groups, folds=2)
    assert "'1' is harmless" in str(result)
    assert encode_posts(TEXTS, HubColumn(numbers, "approved")).benign_label == 1
    assert encode_posts(TEXTS, HubColumn(numbers, "label", ["left", "right"])).benign is None


def test_slices_are_scored_apart():
    guesses = ["rude" if row % 2 else "ok" for row in range(60)]
    place = ["north" if row < 30 else "" if LABELS[row] == "ok" else "south" for row in range(60)]
    columns = pd.DataFrame({"odd": guesses, "place": place})
    result = hatezoo.compare(["column:odd"], TEXTS, LABELS, columns=columns, slice_column="place")
    found = result.slices.query("model == 'column:odd'").set_index("slice")
    assert found["posts"].to_dict() == {"(blank)": 20, "north": 30, "south": 10}
    assert found["macro_f1"]["north"] == f1_score(LABELS[:30], guesses[:30], average="macro")
    assert found["recall"].tolist() == pytest.approx([np.nan, 0.5, 0.5], nan_ok=True)
    assert found["false_alarms"].tolist() == pytest.approx([0.5, 0.5, np.nan], nan_ok=True)
    assert "| north " in result.to_markdown("slices")
    assert "not from scores, which understates it: column:odd." in str(result)


@pytest.mark.parametrize("harmful", ["rude", "abuse"])  # After "ok" in order, and before it.
def test_a_column_of_scores_is_the_probability_of_harm_and_only_tests_need_one(harmful):
    labels, scores = invented(rude=harmful)[1], [None] * 30 + [0.5, 0.2, "0.7"] * 10
    options = {"split": ["train"] * 30 + ["test"] * 30, "columns": {"gpt": scores}}
    posts = hatezoo.compare(["column:gpt"], TEXTS, labels, **options).predictions[:30]
    assert posts[f"score_{harmful}"].tolist() == [0.5, 0.2, 0.7] * 10
    assert posts["prediction"].tolist() == [harmful, "ok", harmful] * 10


@pytest.mark.parametrize(
    ("name", "values", "change", "message"),
    [
        ("gpt", ["ok", None], {}, "'' at position 1. Every test post needs"),
        ("gpt", ["ok", "rude", "refused"], {}, "'refused' at position 2"),
        ("gpt", [0.5, 73], {}, "'73' at position 1. .* from 0 to 1"),
        ("gpt", [0.1, 0.9], {"labels": ["ok", "b", "c"] * 20}, "Add --binary"),
        ("gpt", [0.1, 0.9], {"labels": ["a", "b"] * 30}, "--benign-label"),
        ("gpt", [0.1, 0.9], {"labels": [0, 1] * 30, "benign_label": 1}, "'1' or of harm"),
        ("p_ok", [0.1, 0.9], {}, "'ok' or of harm"),
        ("gpt", [0, 1], {"labels": [0, 1, 2] * 20, "benign_label": 2, "binary": True}, "or a flag"),
        ("gpt", [0], {"columns": {"gtp": LABELS}}, "Did you mean 'gtp'"),
    ],
)
@pytest.mark.filterwarnings("ignore:Cannot tell")
def test_an_unclear_column_is_refused(name, values, change, message):
    options = {"labels": LABELS, "columns": {name: (values * 60)[:60]}, **change}
    with pytest.raises(HatezooError, match=message):
        hatezoo.compare([f"column:{name}"], TEXTS, **options)


def test_across_corpora_no_training_post_repeats_any_test():
    texts, labels = invented(rude="spiteful", seed=1)
    other = Corpus("other", [*texts[:30], *TEXTS[:30]], labels, ["train"] * 30 + ["test"] * 30)
    result = hatezoo.compare([Spy()], [Corpus("own", TEXTS, LABELS), other], cross=True)
    assert len(result.scores) == 8
    assert set(result.predictions["label"]) == {"benign", "harmful"}
    assert set(FITS[0][1]) < set(TEXTS[30:]) and FITS[1][1] == texts[:30]
    tested = result.predictions.query("corpus == 'own' and test == 'other' and model == 'Spy'")
    assert tested["row"].tolist() == list(range(30, 60))
    assert (tested["prediction"] == "harmful").tolist() == ["grumble" in one for one in TEXTS[:30]]


def test_learning_curves_draw_anew_for_each_seed_and_keep_the_test():
    with pytest.warns(HatezooWarning, match="48 training posts, so 500 is not run"):
        result = hatezoo.compare(
            [Spy(), SAVED],
            TEXTS,
            LABELS,
            holdout=True,
            seeds=2,
            train_sizes=[12, 24, 500],
            max_test_posts=9,
        )
    assert [len(texts) for _, texts in FITS] == [12, 12, 24, 24]
    assert set(FITS[1][1]) != set(FITS[0][1]) < set(FITS[2][1])
    assert result.predictions["row"].nunique() == 9
    assert result.plot().axes[1].get_xticks().tolist() == [12, 24]

    saved, posts = hatezoo.load(SAVED), result.predictions.query("model.str.startswith('version')")
    texts = [TEXTS[row] for row in posts["row"]]
    np.testing.assert_allclose(posts["score_ok"], saved.predict_proba(texts)[:, 1], atol=1e-6)
    assert (posts["prediction"] == "ok").tolist() == (saved.predict(texts) == "neither").tolist()


@pytest.fixture
def no_report(monkeypatch):
    """Drawing the plots takes most of a small comparison's time."""
    monkeypatch.setattr(Comparison, "save", lambda self, folder: None)


def test_results_are_reused_only_for_the_same_data_and_estimator(tmp_path, no_report):
    def fits(model, texts=TEXTS, labels=LABELS):
        FITS.clear()
        hatezoo.compare([model], texts, labels, holdout=True, out=tmp_path)
        return len(FITS)

    assert [fits(Spy()), fits(Spy())] == [1, 0]
    assert fits(Spy(cue="hello")) == fits(Spy(), texts=["new", *TEXTS[1:]]) == 1
    assert fits(Spy(), labels=["ok", *LABELS[1:]]) == 1
    for path in tmp_path.glob("jobs/local/*.npz"):
        path.write_bytes(path.read_bytes()[:50])
    assert fits(Spy()) == 1


def test_a_change_in_hatezoo_trains_the_built_in_models_again(monkeypatch):
    [baseline] = candidates.candidates([], {})
    before = baseline.identity()
    assert candidates.candidates([], {"epochs": 3})[0].identity() == before
    digest = fingerprint._sources_digest
    changed = lambda folder: "new" if folder.name == "hatezoo" else digest(folder)  # noqa: E731
    monkeypatch.setattr(fingerprint, "_sources_digest", changed)
    assert baseline.identity() != before


def test_a_folder_of_the_first_release_is_ours_and_keeps_its_rows(tmp_path):
    zipfile.ZipFile(FIXTURES / "compare-0.1.zip").extractall(tmp_path)
    posts = pd.read_csv(tmp_path / "posts.csv")
    before = pd.read_csv(tmp_path / "jobs.csv").dropna(axis=1)
    stored = {path: path.read_bytes() for path in tmp_path.glob("jobs/*/*")}
    corpus = Corpus("posts.csv", posts["text"].tolist(), posts["label"].tolist())
    result = hatezoo.compare(["tfidf"], corpus, folds=2, out=tmp_path)
    after = pd.read_csv(tmp_path / "jobs.csv")
    assert after[before.columns].loc[0].tolist() == before.loc[0].tolist()
    assert after["key"].tolist() == [before["key"][0], result.jobs[0]["key"]]
    assert len(stored) == 3 and all(path.read_bytes() == stored[path] for path in stored)

    with (tmp_path / "references.bib").open("a") as file:
        file.write("@book{mine}")
    (tmp_path / ".hatezoo-checksums").unlink()  # As 0.1.0 left a folder.
    with pytest.raises(HatezooError, match=r"holds references\.bib"):
        result.save(tmp_path)


@pytest.mark.parametrize("name", ["references.bib", "report.md", "scores.csv", "scores.png"])
def test_a_folder_with_the_users_files_is_refused_before_training(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(HatezooError, match=f"holds {name}"):
        hatezoo.compare([Spy()], TEXTS, LABELS, out=tmp_path)
    assert not FITS and [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_an_edited_file_is_kept_and_once_renamed_the_run_resumes(tmp_path):
    hatezoo.compare([Spy()], TEXTS, LABELS, folds=2, out=tmp_path)
    for path in (tmp_path / "report.md", tmp_path / "scores.tex", tmp_path / "scores.csv"):
        path.write_bytes(path.read_bytes().replace(b"Spy", b"Ours"))
        with pytest.raises(HatezooError, match=f"{path.name} has been edited"):
            hatezoo.compare([Spy()], TEXTS, LABELS, folds=2, out=tmp_path)
        assert b"Ours" in path.rename(path.with_stem("mine")).read_bytes()
    hatezoo.compare([Spy()], TEXTS, LABELS, folds=2, out=tmp_path)
    assert len(FITS) == 2 and b"Spy" in (tmp_path / "report.md").read_bytes()


def test_one_models_setting_leaves_the_others_results_alone(tmp_path, no_report):
    for count in (1, 2):
        settings = {"tfidf.min_count": count}
        result = hatezoo.compare([Spy(), "tfidf"], TEXTS, LABELS, folds=2, out=tmp_path, **settings)
    assert len(FITS) == 2
    assert "Settings: as given (Spy); min_count=2 (tfidf)." in result.to_markdown()


def test_an_unreadable_corpus_is_not_run_and_the_others_are(monkeypatch):
    def load(name):
        if name == "kaggle":
            raise HatezooError("/home/ann/kaggle.csv has a row that cannot be read.")
        return load_corpus(name)

    monkeypatch.setattr(resources, "load_corpus", load)
    with pytest.warns(HatezooWarning, match="kaggle is not run"):
        shown = hatezoo.compare([linear()], ["kaggle", "sample"], holdout=True).to_markdown()
    assert "kaggle: not run. The kaggle corpus could not be read" in shown
    assert "| LogisticRegression |" in shown and "/home/ann" not in shown


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"models": ["bicap"]}, "Did you mean 'bicaps'"),
        ({"models": [Spy]}, "not a model's name"),
        ({"models": ["tfidf"], "min_cont": 2}, "Did you mean 'min_count'"),
        ({"models": [SAVED], "labels": ["ok", "b", "c"] * 20}, "--binary"),
        ({"models": [SAVED], "labels": ["a", "b"] * 30}, "--benign-label"),
        ({"labels": ["a", "b", "c"] * 20, "binary": True}, "--benign-label"),
        ({"models": ["absent.py"]}, "not a file"),
        ({"labels": LABELS[1:]}, "Give one each"),
        ({"folds": 1}, "at least 2 folds"),
        ({"seeds": 0}, "seeds takes"),
        ({"split": ["train"] * 60}, "must be 'train' and a test"),
        ({"split": ["train", None] * 30}, "position 1 is missing"),
        ({"split": ["train", "test"] * 30, "folds": 3}, "Leave out"),
        ({"groups": [1, 2]}, "one group for each"),
        ({"cross": True}, "two corpora"),
        ({"benign_label": "fine"}, "Unknown benign label"),
    ],
)
@pytest.mark.filterwarnings("ignore:Cannot tell")
def test_mistakes_are_explained(change, message):
    with pytest.raises(HatezooError, match=message):
        hatezoo.compare(**{"models": [Spy()], "texts": TEXTS, "labels": LABELS, **change})


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX with booktabs")
def test_the_latex_compiles_whatever_the_names(tmp_path):
    names = ["my_model 50% R&D", r"[a] #1 $x^2$ {~} \end <b> |", "*é"]
    hatezoo.compare(dict.fromkeys(names, Spy()), TEXTS, LABELS, folds=2, out=tmp_path)
    assert r"my\_model 50\% R\&D & " in (tmp_path / "scores.tex").read_text()
    tables = "".join(rf"\input{{{name}}}" for name in ("scores", "tests", "costs"))
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + tables
    page += r"\end{document}"
    (tmp_path / "paper.tex").write_text(page)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-800:]
    assert "<b>" not in (tmp_path / "report.md").read_text()


def test_cross_validation_scores_no_post_with_a_model_that_saw_it():
    texts = [*TEXTS, *(f"RT {text}!" for text in TEXTS)]
    report = cross_validate(Spy(), encode_posts(texts, LABELS * 2), folds=3)
    assert [len(seen) for _, seen in FITS] == [80] * 3
    assert all((text in seen) == (f"RT {text}!" in seen) for _, seen in FITS for text in TEXTS)
    flagged = np.array(["grumble" in text for text in texts])
    assert report.metrics.accuracy == np.mean(flagged == (np.array(LABELS * 2) == "rude"))
    assert [fold["support"] for fold in report.to_dict()["folds"]] == [40] * 3


@pytest.mark.usefixtures("unoptimised_graphs")
def test_the_command_writes_a_report_without_posts_and_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runner, "in_new_process", runner.in_this_process)
    monkeypatch.chdir(tmp_path)
    labels = ["=rude" if label == "rude" else label for label in LABELS]
    columns = {"text": TEXTS, "label": labels, "part": ["train"] * 45 + ["test"] * 15}
    pd.DataFrame(columns).to_csv("posts.csv", index=False)
    words = "posts.csv --models kapil-charcnn --split-column part --out there"
    words += " --set kapil-charcnn.epochs=1 --set char_filters=2 --set validation_fraction=0"
    first = command(words, capsys)
    monkeypatch.setattr(plots, "save_figure", lambda *_: None)  # They would be the same.
    second = command(words, capsys)
    assert first.out == second.out and "| tfidf " in first.out
    assert "2 of 2 rows are already in" in second.err
    assert "@" in Path("there/references.bib").read_text() in Path("there/report.md").read_text()
    assert set(pd.read_csv("there/predictions.csv")["label"]) == {"'=rude", "ok"}
    assert pd.read_csv("there/runs.csv")["loss"].map(json.loads).map(len).tolist() == [1, 0]
    assert "[PDF](losses.pdf)" in Path("there/report.md").read_text()
    assert Path("there/losses.pdf").read_bytes().startswith(b"%PDF")
    assert not any(b"kettle" in path.read_bytes() for path in Path("there").rglob("*.*"))


RECIPE_FILE = """
from dataclasses import replace
from hatezoo.registry import get_recipe
from own_helper import BROKEN

STOCK = get_recipe("naive-bayes")

def build_model(cfg=None, **tables):
    if BROKEN:
        raise SystemError("the edited code ran")
    return STOCK.build_model(cfg, **tables)

RECIPE = replace(STOCK, name="mine", model_module="__main__")
"""


def test_the_command_runs_a_recipe_file_in_a_worker_and_again_after_an_edit(
    tmp_path, monkeypatch, capsys, no_report
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(hatezoo.registry, "RECIPES", dict(hatezoo.registry.RECIPES))
    monkeypatch.setattr(fingerprint, "RECIPES", hatezoo.registry.RECIPES)
    in_new_process = runner.in_new_process

    def execute(job, advance):
        return (in_new_process if "mine" in job.name else runner.in_this_process)(job, advance)

    monkeypatch.setattr(runner, "in_new_process", execute)
    Path("own_model.py").write_text(RECIPE_FILE)
    Path("own_helper.py").write_text("BROKEN = False")
    columns = {"text": TEXTS, "label": LABELS, "gpt": LABELS, "place": ["a", "b"] * 30}
    pd.DataFrame(columns).to_csv("posts.csv", index=False)
    words = "posts.csv --models own_model.py,column:gpt --holdout --slice-column place"
    first, second = command(words, capsys), command(words, capsys)
    assert "| mine " in first.out and re.search(r"\| b +\| column:gpt \| +\d+ \| +1.000", first.out)
    assert "3 of 3 rows are already in" in second.err

    monkeypatch.setattr(runner, "in_new_process", runner.in_this_process)
    sys.modules["own_helper"].BROKEN = True
    with pytest.raises(SystemError, match="the edited code ran"):
        main(["compare", *words.split()])
    del sys.modules["own_helper"], sys.modules["own_model"]


@pytest.mark.parametrize("design", [{"folds": 2}, {"split": [1, 2] * 30}])
@pytest.mark.parametrize("start", ["", "from:"])
def test_no_model_is_tested_on_a_saved_models_training_posts(tmp_path, start, design):
    saved, models = hatezoo.load(SAVED), [f"{start}{tmp_path / 'ours.hatezoo'}"]
    saved.scorer_.seen = [SeenPosts.of(TEXTS[:36], seed=0)]
    saved.save(tmp_path / "ours.hatezoo")
    with pytest.warns(HatezooWarning, match="trained on 36 posts"):
        result = hatezoo.compare(models, TEXTS, LABELS, **design)
    assert "trained on 36 posts, which are in no model's test" in str(result)
    tested = result.predictions.groupby("model")["row"].agg(sorted)
    assert tested.tolist() == [list(range(36, 60))] * 2
    with pytest.raises(HatezooError, match="too few to test on"):
        hatezoo.compare(models, TEXTS[:36], LABELS[:36])
