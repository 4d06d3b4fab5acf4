import json
import re
from copy import deepcopy

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hatezoo.bicaps.cleaning import cleaning_pipeline as bicaps_pipeline
from hatezoo.errors import HatezooError
from hatezoo.kapil.cleaning import cleaning_pipeline as kapil_pipeline
from hatezoo.preprocessing import Pipeline, steps

DEFINITIONS = [getattr(steps, name) for name in steps.__all__]
EVERY_STEP = [step() if isinstance(step, type) else step for step in DEFINITIONS]
BICAPS = [bicaps_pipeline(), bicaps_pipeline(keep_stop_words=True, keep_hashtags=True)]
KAPIL = kapil_pipeline()

# Random characters seldom look like markup, so mix in pieces that the steps react to.
PIECES = [*"#@&;'’*. \n\x00\x85\ud800\udc00İ😂", "&#", "55296;", "http://", "n't", ":D", "Ã©", "aB"]
posts = st.lists(
    st.sampled_from(PIECES) | st.text(st.characters(exclude_categories=()), max_size=5), max_size=25
).map("".join)


def through_json(pipeline):
    return Pipeline.from_config(json.loads(json.dumps(pipeline.to_config())))


@given(posts)
@example("")
@example("Ã©\ud800")
def test_every_step_takes_any_text(text):
    assert all(isinstance(step(text), str) for step in EVERY_STEP)


@given(posts)
def test_bicaps_leaves_only_ascii_words(text):
    for clean in BICAPS:
        assert re.fullmatch("([a-z]+( [a-z]+)*)?", clean(text))


@given(posts)
def test_kapil_leaves_only_printable_words(text):
    cleaned = KAPIL(text)
    assert cleaned == " ".join(cleaned.split())
    assert cleaned.isprintable()


@pytest.mark.parametrize("unit", ["a", "^", "a'", "'s", "&amp;", "#ab", "a*", "\u0301\u0316"])
def test_huge_repetitive_post_passes(unit):
    post = unit * (100_000 // len(unit)) + " closing words"
    assert BICAPS[0](post).endswith("closing words")
    assert KAPIL(post).endswith("closing words")


@given(st.lists(st.sampled_from(EVERY_STEP), max_size=6), posts)
def test_config_round_trip(chosen, text):
    pipeline = Pipeline(chosen)
    restored = through_json(pipeline)
    assert restored.to_config() == pipeline.to_config()
    assert restored(text) == pipeline(text)


def test_steps_run_in_order_and_need_not_be_ours():
    assert Pipeline([str.upper, steps.lowercase])("aB") == "ab"
    assert Pipeline([steps.lowercase, str.upper])("aB") == "AB"


def test_config_is_plain_data():
    assert Pipeline([steps.lowercase, steps.DropStopWords({"b", "a"})]).to_config() == {
        "steps": [{"name": "lowercase"}, {"name": "DropStopWords", "words": ["a", "b"]}]
    }


def test_saved_pipeline_ignores_later_changes_to_the_default_lists(monkeypatch):
    config = KAPIL.to_config()
    monkeypatch.setitem(steps.SPELLINGS, "cat", "dog")
    assert kapil_pipeline()("cat") == "dog"
    assert Pipeline.from_config(config)("cat") == "cat"


def test_copy_works_alike():
    assert deepcopy(KAPIL)("thx :)") == "thanks happy"


def test_repr_names_steps_without_their_lists():
    pipeline = Pipeline([steps.lowercase, steps.DropStopWords()])
    assert repr(pipeline) == "Pipeline([lowercase, DropStopWords()])"


def test_foreign_step_cannot_be_saved_even_under_a_known_name():
    def lowercase(text):
        return text

    with pytest.raises(HatezooError, match="'lowercase' cannot be saved"):
        Pipeline([lowercase]).to_config()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "no list of steps"),
        ({"steps": ["lowercase"]}, "no name"),
        ({"steps": [{"name": "lowercas"}]}, "Did you mean 'lowercase'"),
        ({"steps": [{"name": "words"}]}, "Unknown cleaning step"),
        ({"steps": [{"name": "lowercase", "words": []}]}, "takes the settings"),
        ({"steps": [{"name": "DropStopWords"}]}, "takes the settings"),
        ({"steps": [{"name": "DropStopWords", "words": 3}]}, "list of strings"),
    ],
)
def test_bad_config_is_explained(config, message):
    with pytest.raises(HatezooError, match=message):
        Pipeline.from_config(config)


def test_misuse_is_explained():
    with pytest.raises(HatezooError, match=r"Write DropStopWords\(\)"):
        Pipeline([steps.DropStopWords])
    with pytest.raises(HatezooError, match="must be a function"):
        Pipeline(["lowercase"])
    with pytest.raises(HatezooError, match="one string, not a list"):
        KAPIL(["a post"])
