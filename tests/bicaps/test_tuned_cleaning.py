"""What a newly fitted tuned featurizer reads, and that a saved one reads what it always did."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatezoo import HatezooError
from hatezoo.bicaps.tuned.recipe import TunedConfig, TunedFeaturizer
from hatezoo.bicaps.tuned.spelling import LONGEST_TOKEN

CONFIG = TunedConfig(subwords="characters", subword_dim=2, vectors=None)
WORDS = "you are an a as my idiot silly goose ass twat shit al kill face so soso some off"
FEATURIZER = TunedFeaturizer.fit(CONFIG, [WORDS] * 6, seed=0).featurizer
clean = FEATURIZER.clean


@pytest.mark.parametrize(
    "disguised",
    [
        *("id<b>iot</b>", 'id<span class="x">io</span>t', "id<!-- -->iot", "id[i]io[/i]t"),
        *("i&lt;b&gt;diot", "id**io**t", "**i**diot", "id*i*ot", "id_i_ot", "id__i__ot"),
        *("id~~i~~ot", "id`i`ot", "id||iot||", "id>!io!<t", "**~~id~~**iot", "id*ot", "1d10t"),
        *("🅸🅳🅸🅾️🆃", "🅘🅓🅘🅞🅣", "🄸🄳🄸🄾🅃", "⒤⒟⒤⒪⒯", "🇮 🇩 🇮 🇴 🇹", "🇮🇩🇮🇴🇹", "ɨɗɨøŧ"),
        *("id\u3164iot", "id\uffa0iot", "id\u1160iot", "id\u2800iot", "i\u3164d\u3164iot"),
        *("iiddiioott", "Iiddiioott", "IIDDIIOOTT", "iidiot", "Iidiot", "idiiott", "Idoit"),
        *('<a href="https://example.com/a">idiot</a>', "[idiot](https://example.com/a)"),
        "[url=https://example.com/a]idiot[/url]",
    ],
)
def test_a_disguise_comes_off(disguised):
    assert clean(f"you {disguised}!") == "you idiot !"


@pytest.mark.parametrize(
    ("post", "read"),
    [
        ("yyoouu aarree aann aassss", "you are an ass"),
        ("kkiillll ssiilly asss", "kill silly ass"),
        ("🅰🆂🆂", "ass"),
        ("you\u3164are\u3164an\u3164idiot", "you are an idiot"),
        ("you 🇺🇸 🇮🇹🇩🇪 🇦🇸", "you"),
        ("🇸🇴🇸🇴 🇸🇴", ""),
        ("_Twatt_", "Twatt"),
        ("🇰🇮🇱🇱", "kill"),
        ("**so** silly", "so silly"),
        ("k**l my g***e", "kill my goose"),
        ("f*** off", "f * off"),
        ("silly_goose", "silly goose"),
        ("my A55, my a55", "my a 55 , my ass"),
        ("MY SILLY A55", "my silly ass"),
        ("Twatt, Shital's Goose", "Twatt , Shital ' s goose"),
        ("Youidiot Gooseface Idiots", "you idiot goose face idiots"),
        ("so[linebreak]silly [URL]", "so silly"),
    ],
)
def test_what_is_read(post, read):
    assert clean(post) == read


def test_a_name_shares_no_piece_with_the_word_that_it_begins_with():
    def pieces(post):
        return [FEATURIZER.pieces.pieces[at] for at in FEATURIZER.transform([post])["pieces"][0]]

    assert pieces("Shital") == ["s", "##h", "##i", "##t", "##a", "##l"]
    assert pieces("Shit") == ["shit"]


@given(st.text(st.sampled_from("aAsi15*_|~`<>/[]()@# .!'🇮🅸\u3164\n\ud800") | st.characters()))
def test_any_text_becomes_tokens_that_can_be_spelt(text):
    for token in clean(text).split():
        spelt = "".join(FEATURIZER.pieces.pieces[at] for at in FEATURIZER.pieces.spell(token))
        assert spelt.replace("##", "") == token.lower()
        assert len(token) <= LONGEST_TOKEN


def test_the_saved_state_decides_the_rules():
    post, state = "Twatt A55 iiddiioott", FEATURIZER.state()
    assert TunedFeaturizer.from_state(CONFIG, state).clean(post) == "Twatt a 55 idiot"
    del state["spelling"]
    assert TunedFeaturizer.from_state(CONFIG, state).clean(post) == "twatt ass iiddiioott"
    with pytest.raises(HatezooError, match="Upgrade"):
        TunedFeaturizer.from_state(CONFIG, state | {"spelling": 4})
