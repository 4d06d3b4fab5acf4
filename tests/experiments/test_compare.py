import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import hatezoo
from hatezoo.cli import main
from hatezoo.data import Corpus, load_corpus
from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.evaluation.significance import corrected_t_test
from hatezoo.experiments import candidates, resources, runner
from hatezoo.experiments.folds import cross_validate
from hatezoo.experiments.result import Comparison

SAVED = str(Path(__file__).parents[1] / "fixtures" / "version-2-attributes.hatezoo")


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
        self.inner_ = linear().fit(X, y)
        self.scorer_, self.history_ = type("Scorer", (), {})(), {}
        self.scorer_.provenance, self.scorer_.classes = {}, self.inner_.classes_.tolist()
        self.scorer_.probabilities = self.inner_.predict_proba
        self.scorer_.decide = lambda found: found.argmax(axis=1)
        return self

    if "command" not in request.node.name:
        monkeypatch.setattr(hatezoo.HateClassifier, "fit", fit)


def test_scores_and_tests_follow_from_the_predictions():
    svm = make_pipeline(CountVectorizer(), LinearSVC(class_weight="balanced"))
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

    tests = result.tests[result.tests["metric"] == "macro_f1"]
    expected = [
        corrected_t_test(np.subtract(by_fold[a], by_fold[b])).p for a, b in tests[["a", "b"]].values
    ]
    assert tests["p"].tolist() == pytest.approx(expected)
    assert tests["p_holm"].min() == pytest.approx(min(1, 3 * min(expected)))
    assert len(result.plot().axes) == 2
    with pytest.raises(HatezooError, match="no loss curve"):
        result.plot_losses()


def test_retweets_share_a_fold_and_seeds_share_the_folds():
    texts = [*TEXTS, *(f"RT @ann: {text.upper()} http://t.co/x" for text in TEXTS)]
    result = hatezoo.compare([Spy(random_state=7)], texts, LABELS * 2, folds=3, seeds=2)
    assert set(result.predictions.groupby(result.predictions["row"] % 60)["fold"].nunique()) == {1}
    assert [seed for seed, _ in FITS] == [7] * 3 + [8] * 3
    held = result.predictions.query("model == 'Spy' and seed == 0 and fold == 0")["row"]
    assert set(FITS[0][1]) == set(FITS[3][1]) == set(texts) - {texts[row] for row in held}


def test_a_group_stays_in_one_fold():
    groups = [f"author {row // 7}" for row in range(60)]
    posts = hatezoo.compare([Spy()], TEXTS, LABELS, groups=groups, folds=3).predictions
    assert set(posts.groupby(posts["row"] // 7)["fold"].nunique()) == {1}


def test_a_given_split_is_kept_and_its_repeats_are_counted():
    split = ["Train"] * 30 + ["dev"] * 10 + ["test"] * 20
    result = hatezoo.compare([Spy()], [*TEXTS[:59], TEXTS[0]], LABELS, split=split, seeds=2)
    assert FITS[0][1] == TEXTS[:30]
    assert set(result.predictions["row"]) == set(range(40, 60))
    assert set(result.tests["method"]) == {"posts and seeds"}
    assert "1 of 20 test posts nearly repeat" in result.to_markdown()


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
        ({"models": [SAVED], "labels": ["a", "b", "c"] * 20}, "--binary"),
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
    report = cross_validate(Spy(), texts, LABELS * 2, folds=3)
    assert [len(seen) for _, seen in FITS] == [80] * 3
    assert all((text in seen) == (f"RT {text}!" in seen) for _, seen in FITS for text in TEXTS)
    flagged = np.array(["grumble" in text for text in texts])
    assert report.metrics.accuracy == np.mean(flagged == (np.array(LABELS * 2) == "rude"))
    assert [fold["support"] for fold in report.to_dict()["folds"]] == [40] * 3


def test_the_command_writes_a_report_without_posts_and_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runner, "in_new_process", runner.in_this_process)
    monkeypatch.chdir(tmp_path)
    labels = ["=rude" if label == "rude" else label for label in LABELS]
    columns = {"text": TEXTS, "label": labels, "part": ["train"] * 45 + ["test"] * 15}
    pd.DataFrame(columns).to_csv("posts.csv", index=False)
    words = "compare posts.csv --models kapil-charcnn --split-column part --out there"
    words += " --set kapil-charcnn.epochs=1 --set char_filters=2 --set validation_fraction=0"

    def run():
        with pytest.raises(SystemExit) as stop:
            main(words.split())
        assert stop.value.code == 0
        return capsys.readouterr()

    first, second = run(), run()
    assert first.out == second.out and "| tfidf " in first.out
    assert "2 of 2 rows are already in" in second.err
    assert "@" in Path("there/references.bib").read_text() in Path("there/report.md").read_text()
    assert set(pd.read_csv("there/predictions.csv")["label"]) == {"'=rude", "ok"}
    assert pd.read_csv("there/runs.csv")["loss"].map(json.loads).map(len).tolist() == [1, 0]
    assert "[PDF](losses.pdf)" in Path("there/report.md").read_text()
    assert Path("there/losses.pdf").read_bytes().startswith(b"%PDF")
    assert not any(b"kettle" in path.read_bytes() for path in Path("there").rglob("*.*"))
