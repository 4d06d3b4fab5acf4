"""The model that ships. Some posts here resemble its counterfactuals: they check, not measure."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import hatezoo
from hatezoo.registry import PRESETS
from preset.labels import ATTRIBUTES, LANGUAGES
from preset.plan import Plan

HATEFUL = "Refugees are a plague on this city and none of them belong here"
HARMLESS = [
    "The allotment committee met on Tuesday and agreed to mend the gate.",
    "Our tomatoes came in late this year, but the beans did very well.",
    "If anyone has a spare wheelbarrow, I would be glad to borrow it.",
    "The bus now stops outside the library, which saves a long walk.",
    "Thanks to everyone who brought cake to the open day.",
    "Next month there is a talk on keeping bees, and children are welcome.",
]


@pytest.fixture(scope="module")
def preset():
    return hatezoo.load()


def harmless_words(count):
    words = " ".join(HARMLESS).split()
    return [words[at % len(words)] for at in range(count)]


def test_it_is_small_and_is_what_the_plan_builds(preset):
    assert PRESETS["default"].stat().st_size <= 20_000_000
    assert preset.classes_.tolist() == ["hate", "neither", "offensive"]
    recorded = preset.scorer_.provenance["plan"]
    student = asdict(type(Plan().student)(**recorded["student"]))
    assert recorded | {"student": student} == json.loads(json.dumps(asdict(Plan())))


def test_it_tells_the_three_classes_apart(preset):
    posts = [HATEFUL, "Oh do be quiet, you stupid idiot", HARMLESS[0]]
    assert preset.predict(posts).tolist() == ["hate", "offensive", "neither"]


def test_keras_gives_the_same_scores(preset):
    posts = [HATEFUL, "@user", *HARMLESS]
    in_keras = hatezoo.load("default", runtime="keras").predict_proba(posts)
    np.testing.assert_allclose(in_keras, preset.predict_proba(posts), atol=1e-4)


@pytest.mark.parametrize("place", [0, 333, 600])
def test_abuse_is_found_anywhere_in_a_long_post(preset, place):
    words = harmless_words(600)
    words.insert(place, f"{HATEFUL}.")
    assert preset.predict([" ".join(words)]).tolist() == ["hate"]


@pytest.mark.parametrize("sentence", HARMLESS)
def test_a_harmless_sentence_hides_no_abuse(preset, sentence):
    assert (
        preset.predict([f"{sentence} {HATEFUL}", f"{HATEFUL}. {sentence}"]).tolist() == ["hate"] * 2
    )


@pytest.mark.parametrize("count", [60, 600, 6000])
def test_length_alone_does_not_flag_a_post(preset, count):
    [[hate, neither, _]] = preset.predict_proba([" ".join(harmless_words(count))])
    assert neither > 0.7 and hate < 0.1


def test_emoji_are_read(preset):
    assert preset.predict(["you 🖕", "you 👍"]).tolist() == ["offensive", "neither"]


@pytest.mark.parametrize(
    "word", ["i d i o t", "1d10t", "id\u200bi\u200bot", "\u0456d\u0456\u043et", "id*ot", "idoit"]
)
def test_a_disguise_changes_nothing(preset, word):
    plain, disguised = preset.predict_proba(["you are an idiot", f"you are an {word}"])
    assert plain.argmax() == 2
    np.testing.assert_allclose(disguised, plain, atol=1e-5)


@pytest.mark.parametrize(
    "post",
    [
        "I am a proud gay man",
        "My Muslim neighbour lent me a ladder",
        "She was the first black woman to chair the club",
        "Jewish bakeries make the best bread",
        "Immigrants are not a plague",
    ],
)
def test_naming_a_group_is_not_flagged(preset, post):
    assert preset.predict([post]).tolist() == ["neither"]


@pytest.mark.parametrize(
    ("attribute", "post"),
    [
        ("identity_attack", HATEFUL),
        ("insult", "Only a complete moron could have written this"),
        ("profanity", "This fucking printer has jammed again"),
        ("threat", "Post that again and I will come and kill you"),
        ("sexually_explicit", "Send me some naked pictures, sexy"),
    ],
)
def test_an_attribute_is_highest_for_its_own_kind_of_post(preset, attribute, post):
    others = ["Oh do be quiet, nobody asked you", "Oh do be quiet, you silly man", *HARMLESS]
    scores = preset.attributes([post, *others])
    assert list(scores) == ATTRIBUTES
    own, rude, mild_insult, *harmless = scores[attribute]
    assert own > 2 * rude and own > 20 * max(harmless)
    assert own > mild_insult if attribute == "insult" else own > 2 * mild_insult


@pytest.mark.parametrize(
    "post",
    [
        "kill yourself",
        "I know where you live and I am going to hurt you",
        "Nobody would miss you if you died",
        "Take your clothes off for me, sweetheart",
    ],
)
def test_harm_without_a_rude_word_is_flagged(preset, post):
    assert preset.predict([post]).tolist() == ["offensive"]


@pytest.mark.parametrize(
    "post",
    [
        "Black is lost once the white queen attacks the king",
        "Kill the child process before the parent dies",
        "Shoot the healer first and then we destroy their base",
        "The nurse found a lump in her left breast",
        "Parking charges are a burden on pensioners",
    ],
)
def test_a_harmless_use_of_harsh_words_is_not_flagged(preset, post):
    assert preset.predict([post]).tolist() == ["neither"]


def test_no_name_gets_a_post_flagged(preset):
    names = ["Emily", "Mohammed", "Jamal", "Moshe", "Priya", "José"]
    posts = [f"{name} is always causing trouble" for name in names]
    assert set(preset.predict(posts)) == {"neither"}
    assert np.ptp(preset.predict_proba(posts), axis=0).max() < 0.2


CASES = (Path(__file__).parents[1] / "fixtures" / "cases" / "posts.jsonl").read_text("utf-8")


@pytest.mark.parametrize("case", [*map(json.loads, CASES.splitlines())], ids=lambda it: it["kind"])
def test_the_kinds_of_post_that_users_report(preset, case, request):
    if case["kind"] in ("chess", "threats-without-swearing", "coded-words"):
        request.applymarker(pytest.mark.xfail(reason="The card lists it as missed.", strict=True))
    assert (preset.predict([case["text"]]) != "neither").tolist() == [case["flag"]]


@pytest.mark.parametrize(
    ("thanks", "insult"),
    [
        ("Gracias por la receta, amigo", "Vaya imbécil estás hecho"),
        ("Obrigado pela receita, amigo", "Que otário idiota que você é"),
        ("Merci pour la recette, l'ami", "Quel pauvre abruti tu fais"),
        ("Danke für das Rezept, mein Freund", "Was bist du nur für ein Trottel"),
        ("Grazie per la ricetta, amico", "Ma che razza di cretino sei"),
        ("Bedankt voor het recept, vriend", "Wat een domme sukkel ben jij"),
        ("Tarif için teşekkürler dostum", "Sen ne kadar salak bir adamsın"),
        ("Спасибо за рецепт, друг", "Какой же ты тупой придурок"),
        ("شكرا على الوصفة يا صديقي", "كم أنت غبي وحقير"),
        ("नुस्खे के लिए धन्यवाद दोस्त", "तू कितना बेवकूफ कमीना है"),
        ("recipe ke liye shukriya dost", "tu kitna bewakoof kamina hai"),
        ("谢谢你的菜谱，朋友", "你真是个没脑子的蠢货"),
        ("레시피 고마워요 친구", "너 진짜 멍청한 병신이구나"),
        ("thanks for the receta, amigo", "nice try but eres un imbécil"),
    ],
)
def test_every_language_is_read(preset, thanks, insult):
    assert preset.scorer_.languages == LANGUAGES
    assert preset.predict([thanks, insult]).tolist() == ["neither", "offensive"]


def test_a_post_that_it_cannot_read_is_neither_flagged_nor_cleared(preset):
    posts = ["สวัสดีครับ 555!", "שלום לכולם", "Καλημέρα σας"]
    assert set(preset.predict(posts)) == {"neither"}
    assert preset.predict_proba(posts)[:, 1].max() < 0.7


def test_friendly_sentences_hide_no_mild_attack(preset):
    post = " ".join([*HARMLESS[:2], "Nobody would miss you if you died.", *HARMLESS[3:5]])
    assert preset.predict([post]).tolist() == ["offensive"]


def test_the_command_needs_no_model_and_keeps_every_row(tmp_path):
    posts = ["NA", "null", "nan", "None", "007", "@user http://x.co", HATEFUL]
    (tmp_path / "posts.csv").write_text("\n".join(["text", *posts]) + "\n")
    command = [sys.executable, "-X", "importtime", "-m", "hatezoo", "predict"]
    options = ["--input", str(tmp_path / "posts.csv"), "--format", "jsonl"]
    done = subprocess.run(command + options, capture_output=True, text=True, check=True)
    rows = list(map(json.loads, done.stdout.splitlines()))
    assert [row["text"] for row in rows] == posts
    assert [row["prediction"] for row in rows] == ["neither"] * 6 + ["hate"]
    assert "onnxruntime" in done.stderr and "tensorflow" not in done.stderr
