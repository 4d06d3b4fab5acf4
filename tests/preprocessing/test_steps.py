import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

from hatezoo.errors import HatezooError
from hatezoo.preprocessing import steps


def words(text):
    return " ".join(text.split())


EXAMPLES = [
    (
        steps.fix_mojibake,
        {
            "cafÃ©": "café",
            "nice \xf0\x9f\x98\x80": "nice 😀",
            "it’s a café": "it’s a café",
        },
    ),
    (
        steps.unescape_html,
        {
            "a &amp; b &amp;amp;lt; c": "a & b < c",
            "&#128514; &#x41;": "😂 A",
            "this&nothing; R&D": "this&nothing; R&D",
            "&#" + "9" * 5000 + ";": "&#" + "9" * 5000 + ";",
        },
    ),
    (
        steps.fold_to_ascii,
        {
            "naïve cafe\u0301 Straße": "naive cafe Strasse",
            "𝐛𝐨𝐥𝐝 ｗｉｄｅ": "bold wide",
            "hid\u200bden": "hidden",
            "one😂two—three Brand™": "one two three Brand",
            "it’s": "it's",
        },
    ),
    (steps.lowercase, {"ÉCOLE Day": "école day"}),
    (steps.drop_digits, {"n00dle 2016": "ndle"}),
    (
        steps.drop_punctuation,
        {
            "well,no...yes-ish “ok”": "well no yes ish ok",
            "o'clock st*pid d**n U.S.A. *sigh* 'so'": "oclock stpid dn USA sigh so",
            "end.I left": "end I left",
            "नमस्ते। 😂": "नमस्ते 😂",
        },
    ),
    (steps.delete_punctuation, {"don't, yes/no “ok”… $5 😂": "dont yesno ok 5 😂"}),
    (steps.drop_single_letters, {"I saw a é 4 😂 ox": "saw 4 😂 ox"}),
    (steps.drop_symbols, {"a😂b ❤\ufe0f c\x00d\ud800e f\u200bg नमस्ते!": "a b c d e fg नमस्ते!"}),
    (
        steps.squeeze_elongations,
        {
            "cooool sooo!!!! good": "cool soo!! good",
            "1000000 www AAA zzzz": "1000000 www AAA zz",
        },
    ),
    (
        steps.drop_urls,
        {
            "see HTTPS://example.com/a?b=c#d and www.example.org": "see and",
            "lookhttp://t.co/x😂 pic.twitter.com/x": "look 😂",
            "cut http:/… htt… ht…": "cut …",
            "awww.so right…": "awww.so right…",
        },
    ),
    (steps.drop_mentions, {".@a_1: @b's dog @c@d": ". : dog", "me@example.com": "me@example.com"}),
    (steps.drop_retweet_marks, {"RT: rt art sta*rt rte": ": art sta*rt rte"}),
    (steps.drop_placeholders, {"<user> has <number> <cats>": "has <cats>"}),
    (steps.drop_hashtags, {"#one#two a #Can'tWait #café d#rn # &#39;": "a d#rn # &#39;"}),
    (
        steps.split_hashtags,
        {
            "#marriageequality #Feminism": "marriage equality feminism",
            "#atblackface": "at blackface",
            "#PenIsland #NASALaunch": "pen island nasa launch",
            "#top10films #4th #good_day#sun": "top 10 films 4th good day sun",
            "Oh #café #भारत": "Oh café भारत",
        },
    ),
    (
        steps.NameEmotions(),
        {
            "yes:) :-D :DDD <3 xD": "yes happy happy happy happy happy",
            ":( :'( </3 >:( :/": "sad sad sad anger disgust",
            "ok😂😢🤮😡🚌": "ok happy sad disgust anger 🚌",
            "Note:Dogs <30 boxD why:(a)": "Note:Dogs <30 boxD why:(a)",
        },
    ),
    (steps.NameEmotions({"🚌": "bus"}), {"🚌 :)": "bus :)"}),
    (steps.DropEmoticons(), {"fun :D :-P xD Note:Dogs": "fun Note:Dogs"}),
    (
        steps.ExpandContractions(),
        {
            "I'm sure They’re": "I am sure They are",
            "don`t can't WON'T ain't": "do not can not will not is not",
            "don ’ t and i ' m": "do not and i am",
            "shouldn't've": "should not have",
            "it's Ann's": "it is Ann",
            "im in time, dont swim": "i am in time, do not swim",
            "well, we were 'ill' at o'clock": "well, we were 'ill' at o'clock",
        },
    ),
    (steps.CorrectSpellings(), {"THX u, gr8 ugh u're": "thanks you, great ugh u're"}),
    (steps.DropStopWords(), {"This is not a Drill": "Drill"}),
    (steps.DropStopWords(["Drill"]), {"a drill": "a"}),
]


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        pytest.param(step, text, expected, id=ascii(text[:30]))
        for step, examples in EXAMPLES
        for text, expected in examples.items()
    ],
)
def test_example(step, text, expected):
    assert words(step(text)) == expected


def test_collapse_whitespace():
    assert steps.collapse_whitespace(" a\t\r\n b\xa0c ") == "a b c"


def test_long_text_is_repaired_throughout_and_loses_nothing():
    assert steps.fix_mojibake("cafÃ© au lait\n" * 300) == "café au lait\n" * 300
    for length in (999, 1000, 1001, 2500):
        assert steps.fix_mojibake("語" * length) == "語" * length


def test_overlong_hashtag_stays_whole_but_camel_case_still_divides():
    assert steps.split_hashtags("#" + "ab" * 3000) == "ab" * 3000
    assert steps.split_hashtags("#" + "GoodDay" * 100).split() == ["good", "day"] * 100


def test_segmentation_stops_after_300_letters_of_each_post():
    post = "#goodcoffee " * 31
    for _ in range(2):
        assert steps.split_hashtags(post).split() == ["good", "coffee"] * 30 + ["goodcoffee"]


def test_plain_text_loads_no_heavy_library():
    script = (
        "import sys; from hatezoo.preprocessing import steps;"
        "steps.split_hashtags(steps.fix_mojibake('plain'));"
        "print({'ftfy', 'wordsegment', 'nltk', 'gensim', 'tensorflow'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_stop_list_has_nltks_179_words():
    assert len(steps.DropStopWords().words) == 179


def test_extra_spellings_win_and_leave_the_original_alone():
    default = steps.CorrectSpellings()
    assert default.extended({"U": "uranium", "brb": "back soon"})("u brb thx") == (
        "uranium back soon thanks"
    )
    assert default("u brb") == "you brb"


def test_spellings_are_never_guessed():
    assert steps.CorrectSpellings()("peopel beleeve") == "peopel beleeve"


def test_no_listed_profanity_is_corrected_into_a_harmless_word():
    path = Path(os.environ.get("HATEZOO_DATA", "")) / "lexicons" / "profanity_en.csv"
    if not path.is_file():
        pytest.skip("needs the profanity lexicon in HATEZOO_DATA")
    with path.open(encoding="utf-8", newline="") as file:
        profanity = {row["text"].lower() for row in csv.DictReader(file)}
    corrections = {**steps.CorrectSpellings().spellings, **steps.ExpandContractions().contractions}
    corrected = profanity & corrections.keys()
    assert corrected
    assert [word for word in corrected if profanity.isdisjoint(corrections[word].split())] == []


@pytest.mark.parametrize(
    ("step", "word_list", "message"),
    [
        (steps.DropStopWords, "the", "list of strings, not str"),
        (steps.DropEmoticons, [""], "non-empty"),
        (steps.NameEmotions, [":)"], "dict of strings, not list"),
        (steps.ExpandContractions, {"im": None}, "Remove 'im'"),
        (steps.CorrectSpellings, {"b/c": "because"}, "could never match"),
    ],
)
def test_bad_word_list_is_explained(step, word_list, message):
    with pytest.raises(HatezooError, match=message):
        step(word_list)
