import pytest

from hatezoo.preprocessing import language
from hatezoo.preprocessing.language import detect_language, other_languages

FOREIGN = {
    "es": "No me gusta nada este vídeo, es muy aburrido",
    "fr": "Merci beaucoup pour cette vidéo, je la trouve très utile",
    "de": "Das ist wirklich ein schönes Video, vielen Dank",
    "it": "Non sono d'accordo con quello che hai scritto",
    "pt": "Você não sabe do que está falando, meu amigo",
    "nl": "Dit is echt een heel mooi filmpje, bedankt",
    "tr": "Bu videoyu çok beğendim, teşekkür ederim",
    "pl": "Nie zgadzam się z tym, co napisałeś",
    "ru": "Мне очень понравилось это видео, большое спасибо",
    "el": "Μου άρεσε πολύ αυτό το βίντεο",
    "hi": "मुझे यह वीडियो बहुत पसंद आया",
    "ja": "この動画はとても面白いです",
    "ko": "정말 재미있는 영상이네요",
}
ENGLISH = [
    *("", "😂😂", "12 34", "\ud800 \0", "lol wtf bro", "Hola", "https://example.com/el/la/los"),
    *("уоu аrе аn іdіоt", "ѕtuріd uglу mоrоn", "ЅТОР НАТЕ ЅРЕЕСН", "𝐬𝐭𝐮𝐩𝐢𝐝 𝐮𝐠𝐥𝐲 𝐦𝐨𝐫𝐨𝐧"),
    *("he be trippin fr ion kno wat u talm bout", "That was a real déjà vu, спасибо"),
    *("🅸🅳🅸🅾🆃", "go\u3164away\u3164idiot", "nice one ツ", "\u3164\u3164\u3164"),
]


@pytest.mark.parametrize(("code", "text"), FOREIGN.items())
def test_another_language_is_named(code, text):
    assert detect_language(text) == code


@pytest.mark.parametrize("text", ENGLISH)
def test_doubt_counts_for_english(text):
    assert detect_language(text) == "en"


def test_a_fifth_of_the_posts_are_many(monkeypatch):
    english = ["Thanks for the video"] * 4
    assert other_languages([*english, FOREIGN["es"]], ["en"]) == ["es"]
    monkeypatch.delattr(language, "_identifier")  # Fewer must not even load the model.
    assert not other_languages([*english, *english, FOREIGN["es"]], ["en"])
    assert not other_languages([], ["en"])


def test_with_several_languages_each_post_in_another_is_named():
    known = sorted(FOREIGN.keys() - {"pl", "ja"} | {"en"})
    assert other_languages([*FOREIGN.values(), *ENGLISH], known) == ["pl", "ja"]


def test_a_single_word_is_in_the_expected_language_of_its_script():
    assert [detect_language(one, ["en", "ar", "ko", "zh"]) for one in ("滚", "ㅋㅋㅋ")] == [
        "zh",
        "ko",
    ]


def test_familiar_words_overrule_the_language_model():
    familiar = FOREIGN["pl"].lower().replace(",", "").split()
    assert detect_language(FOREIGN["pl"], ["en"], familiar) == "en"
