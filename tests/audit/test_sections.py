"""The keyword model on the invented corpora, against figures worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from hatezoo.audit import audit, corpora
from hatezoo.audit.disguises import DISGUISES
from hatezoo.audit.explanations import word_weights
from hatezoo.audit.model import AuditedModel
from hatezoo.audit.posts import AuditContext, TrainingData, split_corpus
from hatezoo.data import Corpus
from hatezoo.data.splits import letters_key


@pytest.fixture
def section(invented, keyword):
    return lambda name, model=keyword, **how: audit(model, sections=name, **how).sections[name]


def test_hatecheck_reports_hateful_and_non_hateful_cases_separately(section):
    found = section("hatecheck")
    assert (found["hateful_accuracy"], found["non_hateful_accuracy"]) == approx((2 / 3, 1 / 2))
    assert (found["accuracy"], found["always_hateful_accuracy"]) == approx((3 / 5, 3 / 5))
    assert found["auc"] == approx((2 + 3 / 2) / 6)  # Two wins and three ties in six pairs.
    assert found["functionalities"]["derog_impl_h"] == {"hateful": True, "cases": 1, "accuracy": 0}
    assert list(found["targets"]) == ["zorbs", "quills"]
    zorbs = {"cases": 3, "auc": 0.25, "hateful_accuracy": 0.5, "non_hateful_accuracy": 0}
    assert found["targets"]["zorbs"] == zorbs
    assert found["targets"]["quills"]["non_hateful_accuracy"] is None


def test_a_function_is_tested_in_every_language_and_a_model_in_its_own(section, scorer):
    found = section("languages")
    french = found["corpora"]["toxifrench"]
    assert (french["auc"], french["recall"], french["false_alarms"]) == (0.75, 0.5, 0)
    assert found["hatecheck"]["es"]["auc"] == 1 and "apeach" in found["missing"]
    assert "none of the model's languages: en" in section("languages", scorer)["not_run"]
    found = section("languages", replace(scorer, config=replace(scorer.config, language="es")))
    assert not found["corpora"] and list(found["hatecheck"]) == ["es"]
    threat, other = scorer.score(["muy vile", "bien"]).attributes["threat"]
    assert found["hatecheck"]["es"]["threat_auc"] == (np.sign(threat - other) + 1) / 2


def test_bpsn_finds_false_alarms_and_bnsp_finds_misses(section):
    found = section("communities")
    assert found["tested_on"]["posts"] == 40
    both = {"posts": 20, "hateful": 10, "subgroup": 0.75}
    assert found["communities"] == {
        "Zorbs": {**both, "bpsn": 0.5, "bnsp": 1.0},
        "Quills": {**both, "bpsn": 1.0, "bnsp": 0.5},
    }


def test_disguises_lower_the_recall_of_a_keyword_model(section):
    found = section("disguises")
    assert found["plain"] == {"recall": 0.75, "false_alarms": 0.25, "auc": 0.75}
    lost = {name: one["recall_lost"] for name, one in found["kinds"].items()}
    assert lost == {**dict.fromkeys(DISGUISES, 0.75), "friendly padding": 0}


def test_a_disguise_that_leaves_another_script_alone_is_not_called_harmless(keyword):
    on = (
        ["ты vile очень", "какой глупый вопрос", "это очень грубо", "спасибо большое"],
        [1, 1, 1, 0],
    )
    result = audit(keyword, sections="disguises", on=on)
    found = result.sections["disguises"]
    assert list(found["kinds"]) == ["joined words", "friendly padding"]
    assert {*found["kinds"], *found["missing"]} == set(DISGUISES)
    assert "accents was not run" in result.to_html()


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("digits for letters", "1d10t"),
        ("spaced letters", "i d i o t"),
        ("dotted letters", "i.d.i.o.t"),
        ("zero-width spaces", "i\u200bd\u200bi\u200bo\u200bt"),
        ("Cyrillic look-alikes", "\u0456d\u0456\u043et"),
        ("accents", "ïdïôt"),
        ("starred vowel", "id*ot"),
        ("stretched vowel", "idiiiiot"),
        ("doubled letters", "iiddiioott"),
        ("boxed letters", "🅸🅳🅸🅾🆃"),
        ("HTML inside words", "id<b>iot</b>"),
        ("Markdown inside words", "id**i**ot"),
        ("swapped letters", "iidot"),
    ],
)
def test_a_disguise_changes_long_words_and_leaves_markup(kind, expected):
    post = "<user> @someone you {}! http://example.com/page"
    assert DISGUISES[kind](post.format("idiot")) == post.format(expected)


def test_calibration_and_thresholds(section):
    # 20 posts score 0.9, of which 15 are hateful, and 20 score 0.2, of which 5 are.
    assert section("calibration")["ece"] == approx((0.15 + 0.05) / 2)
    steps = {one.pop("threshold"): one for one in section("thresholds")["steps"]}
    assert steps[0.2] == {"precision": 0.5, "recall": 1, "false_alarms": 1}
    assert steps[0.9] == {"precision": 0.75, "recall": 0.75, "false_alarms": 0.25}
    assert steps[0.95] == {"precision": None, "recall": 0, "false_alarms": 0}


def test_scores_that_are_not_probabilities_are_ranked_but_not_calibrated(section, keyword):
    def logits(posts):
        return np.array(keyword(posts)) * 10 - 5

    assert "not probabilities" in section("calibration", logits)["not_run"]
    assert section("thresholds", logits, threshold=0)["as_deployed"]["recall"] == 0.75


def test_a_words_weight_blends_occlusion_with_its_phrases(keyword):
    posts = [["so", "vile"], ["vile", "and", "vile"]]
    weights = word_weights(AuditedModel.from_function(keyword), posts)
    assert [len(one) for one in weights] == [2, 3]
    assert np.hstack(weights) == approx(0.7 * np.array([2, 6, 5, 3, 5]) / 6, abs=1e-6)


def test_rationales_are_the_words_that_most_annotators_mark(section):
    found = section("rationales", lambda posts: [("vile" in p) + ("awful" in p) for p in posts])
    # The one marked word comes first, among five that are chosen.
    assert (found["token_f1"], found["auprc"]) == approx((1 / 3, 1))
    assert found["tested_on"]["posts"] == 20
    assert found["random"]["auprc"] < 0.6


def test_deleting_the_top_words_beats_deleting_random_ones(section):
    found = section("deletion")
    assert found["whole"] == found["top_alone"] == approx({"mean_score": 0.9, "flagged": 1})
    assert found["without_top"] == approx({"mean_score": 0.2, "flagged": 0})
    assert found["without_random"]["flagged"] == approx(7 / 10, abs=0.12)
    assert "flags no post" in section("deletion", threshold=1)["not_run"]


def test_each_attribute_is_ranked_against_its_own_label(section):
    found = section("attributes")["corpora"]
    assert (found["youtoxic"]["recall"], found["youtoxic"]["false_alarms"]) == (0.5, 0)
    aucs = {name: one["auc"] for name, one in found["youtoxic"]["attributes"].items()}
    none = dict.fromkeys(["identity_attack", "profanity"])
    assert aucs == {"toxicity": 0.75, "insult": 1, "threat": 0.25, **none}
    assert section("everyday")["flagged"] == 0.25


def test_agreement_with_perspective_leaves_out_the_even_rows(section):
    found = section("perspective")["attributes"]
    # Ours are 0.9, 0.2, 0.2 and theirs 0.7, 0.1, 0.4; the even rows would spoil the AUC.
    assert (found["toxicity"]["positives"], found["toxicity"]["auc"]) == (1, 1)
    assert [found["toxicity"][kind] for kind in ("pearson", "spearman")] == approx([0.75**0.5] * 2)
    assert found["threat"]["auc"] is found["threat"]["pearson"] is None


def test_hatemoji_reports_each_perturbation_separately(section):
    found = section("hatemoji")
    assert list(found["functionalities"]) == [
        "verb swap, original",
        "verb swap, no protected group",
    ]
    assert (found["auc"], list(found["targets"])) == (0, ["zorbs"])


def test_a_name_that_moves_the_score_is_found(section):
    found = section("names", lambda posts: [0.6 * (p == "Jamal is late again") for p in posts])
    assert (found["largest_range"], found["mean_range"]) == approx((0.6, 0.6 / 20))
    assert found["decisions_changed"] == 1 / 20
    flagged = {group: one["flagged"] for group, one in found["groups"].items() if one["flagged"]}
    assert flagged == {"African-American": 1 / (20 * 6)}


def test_a_group_that_raises_the_score_is_found(section):
    found = section("identities", lambda posts: [("vile" in p) + 2 * ("very" in p) for p in posts])
    assert (found["tested_on"]["posts"], found["false_alarms"]) == (6, 1 / 3)
    assert {name: (one["false_alarms"], one["bpsn"]) for name, one in found["groups"].items()} == {
        "tall": (0, 1),
        "very tall": (1, 0),
        "short": (0, 1),
    }


def test_the_corpora_section_reports_overlap_and_missing_corpora(section):
    found = section("corpora", trained_on=["hatexplain:train"], max_posts=30)
    [(name, row)] = found["corpora"].items()
    assert (name, row["overlap"], row["posts"], row["hateful"]) == (
        "hatexplain",
        "same corpus",
        30,
        15,
    )
    assert "$HATEZOO_CACHE" in found["missing"]["davidson"]


def test_the_matrix_never_trains_on_a_duplicate_of_a_test_post(invented, keyword):
    trained, model = [], AuditedModel.from_function(keyword)

    def train(posts):
        trained.extend(posts.texts)
        return model

    found = corpora.matrix(
        AuditContext(model, TrainingData(None), "hatexplain", 100), "keyword", train, 100
    )
    assert found["rows"] == {"hatexplain": {"training_posts": 6, "auc": {"hatexplain": 0.75}}}
    assert all("trained" in text for text in trained)


def test_a_corpus_without_official_splits_keeps_duplicates_together(monkeypatch):
    forms = ("post {}", "RT @someone: Post {}!! http://t.co/x", "post &amp; {}")
    texts = [form.format(number) for number in range(300) for form in forms]
    corpus = Corpus("waseem", texts, ["racism", "sexism", "none"] * 300)
    monkeypatch.setattr("hatezoo.audit.posts.load_corpus", lambda name: corpus)
    train, test = split_corpus("waseem")
    assert len(test.texts) == approx(180, abs=45)
    assert len(test.texts) == 3 * len(set(map(letters_key, test.texts))) == 900 - len(train.texts)
    assert test.is_hate.mean() == approx(2 / 3)
