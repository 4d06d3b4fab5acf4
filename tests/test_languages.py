"""Every model trains on posts in any language, with no option."""

import csv
import gzip
import json
import threading
from functools import cache, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from hatezoo import HateClassifier, HatezooError, compare, load, words
from hatezoo.cli import main
from hatezoo.data.splits import near_key
from hatezoo.errors import StandInWarning
from hatezoo.preprocessing import load_vectors
from hatezoo.preprocessing.language import WORDS_ONLY, corpus_language, other_languages
from hatezoo.preprocessing.vectors import catalogue, choose_vectors, sources, stand_ins
from hatezoo.registry import all_recipes, get_recipe

CASES = Path(__file__).parent / "fixtures/cases/languages"
OFFLINE = {"vectors": "random", "subwords": "characters", "hate_lexicon": "none"}
OFFLINE |= {"affect_lexicon": "none"}
ENGLISH = [f"Thanks for the video about the {number} gardens" for number in range(100)]
HINGLISH = ["yeh video bahut accha hai bhai", "tum kya bakwas kar rahe ho", "nice video bhai"]
SPANISH = ["No me gusta nada este vídeo, es muy aburrido", "Gracias por la receta de tu abuela"]


@cache
def case(name):
    with (CASES / f"{name}.csv").open(encoding="utf-8") as file:
        return tuple(map(list, zip(*list(csv.reader(file))[1:], strict=True)))


def fit(name, posts, **settings):
    recipe = get_recipe(name)
    return recipe.fit_featurizer(posts, {**recipe.practical, **recipe.known(OFFLINE | settings)})


@pytest.mark.parametrize(
    ("posts", "language"),
    [
        (case("russian")[0], "ru"),
        (case("hindi")[0], "hi"),
        (case("chinese")[0], "zh"),
        (SPANISH, "es"),
        (["qué tonto", "muy bien", "gracias amigo", "eres idiota", "hola", "qué bonito"], "es"),
        (["du bist so dumm", "das war sehr gut", "was für ein Mist", "ich will das auch"], "de"),
        (["tu es un idiot", "c'est très bien", "quel beau chat", "il est nul"], "fr"),
        (["stfu noob", "gg wp", "lol", "ez clap", "kekw", "pog", "nice shot", "git gud"], "en"),
        ([*ENGLISH[:20], "ಠ_ಠ", "¯\\_(ツ)_/¯", "ಥ_ಥ"], "en"),
        ([ENGLISH[0], "ты очень умный человек"] * 750, "mul"),
        (case("not-english")[0], "mul"),
        (HINGLISH, "mul"),
        (ENGLISH + case("russian")[0][:10], "mul"),
        (ENGLISH + case("russian")[0][:2] + SPANISH, "en"),
        (["lol wtf bro", "stupid ugly moron", "уоu аrе аn іdіоt", "😂", ""], "en"),
    ],
)
def test_the_language_is_decided_from_the_posts(posts, language):
    assert corpus_language(posts) == language


@pytest.mark.parametrize(
    ("post", "cleaned"),
    [
        ("Feliz an\u0303o nuevo!", "feliz año nuevo"),
        ("Wir sind im #Garten, @anna", "wir sind im garten"),
        ("यह दिल है।", "यह दिल है"),
        ("اسكت يا غبـــي", "اسكت يا غبي"),
        ("看https://t.co/x很棒ＯＫ👍", "看 很 棒 ok 👍"),
        ("ดีมาก", "ดี ม า ก"),
        ("İYİ günler", "iyi günler"),
    ],
)
def test_cleaning_keeps_every_script_and_applies_no_english_rule(post, cleaned):
    assert WORDS_ONLY(post) == cleaned


@pytest.mark.parametrize("name", ["tfidf", "kapil-charcnn"])
@pytest.mark.parametrize(
    ("language", "typed", "cleaned"),
    [
        ("tr", "IŞIK İYİ I\u0307yi", "ışık iyi iyi"),
        ("de", "IST", "ist"),
        ("fa", "\u0643تاب \u064aک", "\u06a9تاب \u06ccک"),
        ("he", "שָׁלוֹם", "שלום"),
    ],
)
def test_a_languages_two_ways_to_type_a_word_are_one(name, language, typed, cleaned):
    fitted = fit(name, [cleaned], language=language, min_posts=1)
    state = json.loads(json.dumps(fitted.featurizer.state()))
    assert type(fitted.featurizer).from_state(fitted.config, state).clean(typed) == cleaned


def test_a_vector_file_with_decomposed_accents_serves_composed_words(tmp_path):
    (tmp_path / "es.vec").write_text("an\u0303o 1 2\nano 3 4\n", encoding="utf-8")
    assert load_vectors(tmp_path / "es.vec", ["año", "ano"]).tolist() == [[1, 2], [3, 4]]


def test_a_mistyped_slice_column_is_not_blamed_on_the_labels(capsys):
    with pytest.raises(SystemExit, match=r"^2$"):
        main(["compare", str(CASES / "hindi.csv"), "--models", "tfidf", "--slice-column", "grp"])
    assert "'grp'. Its columns are: text, label. Name one of them." in capsys.readouterr().err


@given(st.text("a1 ,你ーดीि\u0301😂\ud800"))
def test_separating_changes_only_spaces(text):
    separated = words.separate(text)
    assert "".join(separated.split()) == text.replace(" ", "")
    assert words.WORD.findall(separated) == words.WORD.findall(text)


def test_duplicates_are_told_apart_by_their_marks_and_not_by_their_encoding():
    assert near_key("यह दिल है") != near_key("यह दाल है")
    assert near_key("@bob很棒") != near_key("@bob很蠢") != near_key("https://t.co/x很棒")
    assert near_key("an\u0303o") == near_key("Año ❤\ufe0f")


@pytest.mark.parametrize(
    "name", [name for name, one in all_recipes().items() if not hasattr(one.config, "checkpoint")]
)
@pytest.mark.parametrize("language", ["chinese", "hindi"])
def test_every_model_tells_the_posts_apart_and_again_once_saved(name, language):
    posts = case(language)[0]
    fitted = fit(name, posts)
    state = json.loads(json.dumps(fitted.featurizer.state()))
    restored = get_recipe(name).featurizer.from_state(fitted.config, state)
    inputs, again = fitted.transform(posts[:4]), restored.transform(posts[:4])
    assert fitted.config.language == {"chinese": "zh", "hindi": "hi"}[language]
    for role in inputs.keys() - {"topics"}:
        assert len(np.unique(inputs[role], axis=0)) > 1
        np.testing.assert_array_equal(inputs[role], again[role])


def test_an_unknown_form_is_read_as_the_known_word_inside_it():
    featurizer = fit("bicaps", ["ты глуп", "он глуп", "ты умён"], language="ru").featurizer
    restored = type(featurizer).from_state(None, featurizer.state())
    tokens = restored.transform(["преглупый", "глуп", "тыква"])["tokens"][:, -1]
    assert tokens.tolist() == [1, 1, 0]


def test_kapils_27_columns_go_to_the_commonest_letters():
    fitted = fit("kapil-charcnn", ["да да", "да нет", "нет а"], language="ru")
    assert fitted.featurizer.alphabet == "адент"
    assert "".join(map(chr, fitted.transform(["да, нет"])["characters"][0, :6])) == "ba dce"


@pytest.mark.parametrize(
    ("name", "setting", "named"),
    [("bicaps", "use_features", "26 features"), ("deephate", "use_sentiment", "sentiment")],
)
def test_inputs_for_english_are_switched_off_and_named(name, setting, named):
    fitted = fit(name, case("not-english")[0])
    assert not getattr(fitted.config, setting)
    assert named in fitted.resources["switched_off"]
    assert fitted.featurizer.clean("Wir sind im Garten, चुप रहो") == "wir sind im garten चुप रहो"


def test_the_papers_settings_read_any_post_as_english():
    fitted = fit("bicaps", case("not-english")[0], language=None, min_posts=None)
    assert fitted.featurizer.clean("im año") == "i am ano"
    assert "language" not in fitted.config.to_dict()


@pytest.mark.parametrize(
    ("posts", "language", "message"),
    [
        (ENGLISH + case("hindi")[0][:10], "en", "10 of the 110 .* language=auto"),
        (ENGLISH[:2] + ["https://t.co/x"] * 3, "auto", "3 of the 5 .* right column"),
        (ENGLISH, "Spanish", "ISO 639-1"),
    ],
)
def test_no_model_trains_on_blanks_or_an_unknown_language(posts, language, message):
    with pytest.raises(HatezooError, match=message):
        fit("bicaps", posts, language=language)


def test_the_preset_learns_russian_through_its_tfidf(tmp_path):
    posts, labels = case("russian")
    model = HateClassifier(pretrained="default", benign_label="ok").fit(posts[:30], labels[:30])
    harm = model.predict_proba(posts[30:])[:, 1]
    assert roc_auc_score(labels[30:], harm) == 1
    model.save(tmp_path / "m.hatezoo")
    np.testing.assert_allclose(load(tmp_path / "m.hatezoo").predict_proba(posts[30:])[:, 1], harm)


def test_tfidf_keeps_hindis_vowel_signs_in_their_words():
    assert "घटिया" in fit("tfidf", case("hindi")[0]).featurizer.blocks[0]


def test_a_chinese_model_names_its_language_explains_by_character_and_expects_chinese(
    tmp_path, capsys
):
    def run(*arguments):
        with pytest.raises(SystemExit, match=r"^0$"):
            main(list(map(str, arguments)))
        return capsys.readouterr()

    path = tmp_path / "m.hatezoo"
    summary = run("train", CASES / "chinese.csv", "--model", "tfidf", "--out", path).out
    assert ["language", "zh"] in map(str.split, summary.splitlines())
    post = "你的回答真的很蠢"
    weighed = load(path).explain(post).words
    assert [post[word.start : word.end] for word in weighed] == list(post)
    assert max(weighed, key=lambda word: word.weight).start == post.index("蠢")
    assert post in run("explain", "--model", path, post).out.split()

    assert "not in" not in run("predict", "--model", path, post).err
    assert "hold only for: zh." in run("predict", "--model", path, ENGLISH[0]).err


def test_a_caption_names_the_language_and_what_it_switched_off(tmp_path, tiny):
    model = HateClassifier(**tiny | {"use_features": True, "epochs": 1})
    result = compare([model], *case("russian"), folds=2, out=tmp_path)
    named = "Language: ru, without the 26 features of English (bicaps); ru (tfidf)."
    assert named in result.to_markdown()


def test_short_posts_get_no_language_warning():
    assert not other_languages([*SPANISH, "ok", "lol", "jaja"], ["es"])
    assert "hi" in other_languages(case("hindi")[0], ["es"])


def test_fasttexts_vectors_are_fetched_by_language_code(tmp_path, monkeypatch):
    (tmp_path / "vectors-crawl").mkdir()
    content = gzip.compress("2 2\nघटिया 1 2 \nअच्छा 3 4 \n".encode())
    (tmp_path / "vectors-crawl" / "cc.hi.300.vec.gz").write_bytes(content)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(catalogue, "_FASTTEXT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HATEZOO_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HATEZOO_OFFLINE")
        fitted = fit("bicaps", case("hindi")[0], vectors="auto")
        server.shutdown()
    assert fitted.resources["vectors"]["name"] == "fasttext-hi-300"
    [[token]] = fitted.transform(["घटिया"])["tokens"][:, -1:]
    assert fitted.tables["embeddings"][token].tolist() == [1, 2]


def test_the_multilingual_minilm_is_the_named_stand_in(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("weights")
    asked = set()
    monkeypatch.setattr(sources, "_failed", set())
    monkeypatch.setattr(
        stand_ins, "hub_file", lambda name, *_: asked.add(name) or tmp_path / "file"
    )
    with pytest.warns(StandInWarning, match="multilingual-minilm"):
        source = choose_vectors("auto", default="glove-twitter-100", language="ar")
    assert (source.name, source.stands_in_for) == ("multilingual-minilm", "fasttext-ar-300")
    assert asked == {"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
    assert choose_vectors("auto", default="glove-6b-300", language="mul").stands_in_for is None
