import pytest

from hatezoo.bicaps.cleaning import cleaning_pipeline

POST = "RT @ann: I don’t LOVE Mondays &amp; 2 coooold cafÃ©s :D #RainyDay http://t.co/x &#128514;"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "love mondays coold cafes"),
        ({"keep_stop_words": True}, "i do not love mondays coold cafes"),
        ({"keep_hashtags": True}, "love mondays coold cafes rainy day"),
    ],
)
def test_whole_post(options, expected):
    assert cleaning_pipeline(**options)(POST) == expected


def test_im_and_rt_are_rewritten_only_as_whole_words():
    clean = cleaning_pipeline(keep_stop_words=True)
    assert clean("rt im a SMART swimmer, Tim") == "i am a smart swimmer tim"


def test_hatexplain_tokens():
    assert cleaning_pipeline()("<user> y ’ all ate <number> pies <happy>") == "ate pies"


def test_post_can_end_up_empty():
    assert cleaning_pipeline()("@user http://x.co") == ""
