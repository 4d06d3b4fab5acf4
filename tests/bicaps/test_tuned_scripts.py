"""What the preset's speller reads. Saved models depend on every case here."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatezoo.bicaps.tuned.pieces import WordPieces
from hatezoo.bicaps.tuned.recipe import FORMATTING, TunedConfig, TunedFeaturizer
from hatezoo.bicaps.tuned.scripts import MultilingualSpeller
from hatezoo.bicaps.tuned.spelling import LONGEST_TOKEN
from hatezoo.scoring.alignment import passages

COMMON = ["you", "are", "a", "silly", "idiot", "dunce", "ass", "дурак", "año", "ano", "sik"]
RARE = [*(f"word{at}" for at in range(3000)), "pes", "cat", "ore"]
VOCABULARY = {*COMMON, *RARE, "白痴", "就是"}
clean = MultilingualSpeller(VOCABULARY, COMMON + RARE, VOCABULARY, {"idiot", "dunce", "ass"})


@pytest.mark.parametrize(
    ("post", "read"),
    [
        ("¿Qué AÑO es?", "qué año es ?"),
        ("an\u0303o ano", "año ano"),
        ("sık İyi Größe", "sık iyi grösse"),
        ("Ёж, привет!", "еж , привет !"),
        ("أنتَ لطيـفة؟", "انت لطيفه ?"),
        ("ज़रा सुनो।", "जरा सुनो ."),
        ("你就是个白痴！", "你 就是 个 白痴 !"),
        ("좋아요~~ 정말", "좋아요 ~ 정말"),
        ("you是白痴", "you 是 白痴"),
    ],
)
def test_each_script_is_read_in_one_spelling(post, read):
    assert clean(post) == read


@pytest.mark.parametrize(
    ("word", "disguises"),
    [
        ("idiot", ["@idiot", "#idiot", "xidiot", "ídíót", "іdіоt", "і d і о t", "ʇoᴉpᴉ", "🅸🅳🅸🅾🆃"]),
        ("idiot", ["1d10t", "ｉｄｉｏｔ", "𝐢𝐝𝐢𝐨𝐭", "id\u200biot", "ɨɗɨøŧ", "idoit"]),
        ("dunce", ["dvnce"]),
        ("ass", ["@ss"]),
        (
            "дурак",
            ["@Дурак", "ДУРАК", "дypaк", "д у р а к", "д*рак", "дуууурак", "дур@к", "ду\u200bрак"],
        ),
        ("白痴", ["白 痴"]),
    ],
)
def test_a_disguise_comes_off(word, disguises):
    assert {clean(f"you {one} !") for one in disguises} == {f"you {word} !"}


def test_other_mentions_are_not_read_and_take_no_chinese_with_them():
    assert clean("@silly @idiot_king @Иван's @राजू you") == "you"
    assert clean("@bob白痴") == "白痴"


def test_only_frequent_words_are_split_apart():
    assert clean("yousilly pescatore") == "you silly pescatore"


def test_a_post_with_no_word_in_a_known_script_is_emptied():
    assert {clean(post) for post in ("สวัสดี 😂 555!", "Καλημέρα σας", "שלום", "こんにちは")} == {""}
    assert clean("สวัสดี idiot") == "idiot"


@given(st.text(st.characters() | st.sampled_from("a я白@#* .ǝ\ud800\0"), max_size=90))
def test_any_text_becomes_short_tokens(text):
    cleaned = clean(text)
    assert cleaned == " ".join(cleaned.split()) and "\0" not in cleaned
    assert all(len(token) <= LONGEST_TOKEN for token in cleaned.split())


def test_it_is_saved_whole_and_a_chinese_word_is_traced_to_its_characters():
    featurizer = TunedFeaturizer(FORMATTING, clean, WordPieces(["[PAD]", *sorted(VOCABULARY)]), 20)
    loaded = TunedFeaturizer.from_state(TunedConfig(), featurizer.state())
    assert loaded.clean("@dunce @silly 就是白痴") == "dunce 就是 白痴"
    [passage] = passages(loaded, "就是白痴", english=False)
    assert (passage.words, passage.without(2)) == ((0, 1, 2, 3), "就是 痴")


def test_each_sentence_of_a_long_post_is_a_window_too():
    pieces = WordPieces(["[PAD]", *sorted(VOCABULARY)])
    made = TunedFeaturizer(FORMATTING, clean, pieces, 128, by_sentence=True)
    featurizer = TunedFeaturizer.from_state(TunedConfig(), made.state())
    sentences = ["you are a " * 7 + "cat .", '" silly cat ! ? "', "a cat ?", "you are"]
    post = " ".join(sentences)
    sentences[:2] = [f'{sentences[0]} "', 'silly cat ! ? "']  # A quote mark stays with its stop.
    assert featurizer.windows(post) == [post, *sentences]
    for short in (post.removesuffix(" you are"), "a . you . cat . are ."):
        assert featurizer.windows(short) == [short]
