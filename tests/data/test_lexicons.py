import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hatezoo.data import lexicons
from hatezoo.data.cache import find_local
from hatezoo.data.lexicons import Lexicon, load_affect_lexicon, load_hate_lexicon
from hatezoo.errors import HatezooError, StandInWarning, UnavailableError

pytestmark = pytest.mark.filterwarnings("error::hatezoo.errors.HatezooWarning")

TARGETS = "nationality ethnicity religion gender sexual_orientation disability class"
ANEW = "Description,Word No.,Valence Mean,Arousal Mean,Dominance Mean\n"


def term(text, about="", language="eng", unambiguous=False, offensiveness=None):
    return {
        "term": text,
        "language": language,
        "is_unambiguous": unambiguous,
        "average_offensiveness": offensiveness,
        **{f"is_about_{target}": target == about for target in TARGETS.split()},
    }


def as_csv(terms):
    rows = [terms[0], *(item.values() for item in terms)]
    return "\n".join(",".join("" if v is None else str(v) for v in row) for row in rows)


@pytest.mark.parametrize(
    ("name", "form"), [("hatebase.json", json.dumps), ("Hatebase.csv", as_csv)]
)
def test_the_users_hatebase_is_preferred(folders, put, name, form):
    terms = [
        term("Mud  Vorlak", "ethnicity", unambiguous=True, offensiveness=80),
        term("mud vorlak", "class", offensiveness=60),
        term("null", "religion"),
        term("vorlaque", language="fra"),
    ]
    path = put(folders[0] / "lexicons" / name, form(terms))
    entries = {
        "mud vorlak": (1, 1, 80, 0, 1, 0, 0, 0, 0, 1),
        "null": (1, 0, 0, 0, 0, 1, 0, 0, 0, 0),
    }
    for source in ("auto", "hatebase", path, str(path)):
        assert load_hate_lexicon(source) == Lexicon("hatebase", entries, stand_in=False)


def test_the_users_anew_is_preferred(folders, put):
    put(folders[1] / "lexicons/ANEW1999.csv", "\ufeff" + ANEW + "FALSE,1,2.5,4,6\n")
    assert load_affect_lexicon() == Lexicon("anew", {"false": (2.5, 4, 6)}, stand_in=False)


def test_how_the_stand_ins_fill_the_columns(folders, put, monkeypatch):
    monkeypatch.setattr(lexicons, "fetch", lambda remote: folders[0] / remote.name)
    put(
        folders[0] / "lexicons/profanity_en.csv",
        "text,category_1,category_2,category_3,severity_rating,severity_description\n"
        "blorp,other / general insult,sexual orientation / gender,,2,Strong\n"
        "Zib,religious offense,,,3,Severe\n",
    )
    put(
        folders[0] / "lexicons/hurtlex_EN.tsv",
        "category\tlemma\tlevel\nis\tblorp\tconservative\nis\tblorp\tinclusive\n"
        "rci\tfar wug\tinclusive\nor\tturnip\tinclusive\n",
    )
    entries = {
        "blorp": (1, 1, 50.5, 0, 0, 0, 1, 1, 0, 1),
        "zib": (1, 1, 100, 0, 0, 1, 0, 0, 0, 0),
        "far wug": (1, 0, 0, 1, 0, 0, 0, 0, 0, 0),
    }
    assert load_hate_lexicon() == Lexicon("surge+hurtlex", entries, stand_in=True)
    assert load_hate_lexicon("surge").entries["blorp"] == (1, 0, 50.5, 0, 0, 0, 1, 1, 0, 0)


@pytest.mark.skipif(not find_local("lexicons/hurtlex_EN.tsv"), reason="needs HATEZOO_DATA")
def test_the_real_stand_ins():
    hate = load_hate_lexicon("surge+hurtlex").entries
    assert [max(column) for column in zip(*hate.values(), strict=True)] == [1, 1, 100, *[1] * 7]
    affect = load_affect_lexicon("warriner").entries
    assert {"null", "true", "false"} <= affect.keys()
    assert all(1 <= value <= 9 for values in affect.values() for value in values)
    assert affect["happy"][0] > 7 > 3 > affect["sad"][0]


@pytest.mark.parametrize("load", [load_hate_lexicon, load_affect_lexicon])
def test_auto_warns_when_no_lexicon_is_available(folders, load):
    with pytest.warns(StandInWarning, match="features are 0"):
        lexicon = load()
    assert lexicon == load("none") == Lexicon("none", {}, stand_in=True)


@pytest.mark.parametrize("name", ["hatebase", "surge+hurtlex", "anew", "warriner"])
def test_a_named_source_is_never_swapped(folders, name):
    load = load_affect_lexicon if name in ("anew", "warriner") else load_hate_lexicon
    with pytest.raises(UnavailableError, match="Save "):
        load(name)


@pytest.mark.parametrize(
    ("load", "content", "message"),
    [
        (load_hate_lexicon, "[{", "row 1: it is not valid JSON"),
        (load_hate_lexicon, '{"result": []}', "no column 'term'"),
        (load_hate_lexicon, '[{"term": "zib"}]', "row 1: it has no 'language'"),
        (load_hate_lexicon, "[]", "no English terms"),
        (load_hate_lexicon, json.dumps([term("zib", offensiveness="high")]), "'high' for a number"),
        (load_affect_lexicon, "word,valence\n", "no column 'Description'"),
        (load_affect_lexicon, ANEW + "calm,1,7,,\n", "three ratings"),
        (load_affect_lexicon, ANEW + "calm,1,7,inf,5\n", "'inf' for a number"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, put, load, content, message):
    with pytest.raises(HatezooError, match=message):
        load(put(tmp_path / "own.txt", content))


@pytest.mark.parametrize(
    ("source", "message"), [("hatebse", "Did you mean 'hatebase'"), ("gone.json", "Cannot read")]
)
def test_an_unknown_source_is_explained(source, message):
    with pytest.raises(HatezooError, match=message):
        load_hate_lexicon(source)


@given(st.dictionaries(st.text(), st.tuples(st.floats(1, 9)), min_size=1))
def test_the_digest_depends_only_on_the_entries(entries):
    digest = Lexicon("a", entries).digest
    assert Lexicon("b", dict(reversed(entries.items()))).digest == digest
    assert Lexicon("a", entries | {next(iter(entries)): (0.0,)}).digest != digest
