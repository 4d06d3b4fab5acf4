import pytest

from hatezoo.kapil.cleaning import cleaning_pipeline


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("RT @ann: U can’t beleive it!!! :( http://t.co/x", "you can not believe it sad"),
        ("#marriageequality &amp; #RainyDay :D", "marriage equality rainy day happy"),
        ("Sooooo late &#128545;🚌 &gt;:(", "soo late anger anger"),
        ("The U.S. has 1000 cafés", "the us has 1000 cafés"),
        ("नमस्ते, friend", "नमस्ते friend"),
    ],
)
def test_whole_post(post, expected):
    assert cleaning_pipeline()(post) == expected


def test_extra_spellings_join_the_dictionary():
    clean = cleaning_pipeline({"NYC": "New  York", "zzzz": "asleep"})
    assert clean("thx nyc! zzzz") == "thanks new york asleep"
