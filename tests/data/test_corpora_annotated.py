"""The corpora with further labels: made-up files of each form, and the published counts."""

import json
import zipfile

import pytest

from hatezoo.data import load_corpus
from hatezoo.data.corpora import CORPORA
from hatezoo.errors import HatezooError

WIKIPEDIA = "id,comment_text,toxic,severe_toxic,obscene,threat,insult,identity_hate\n"


@pytest.mark.parametrize(
    ("name", "positives"),
    [
        ("wikipedia-toxic", {"toxicity": 7781, "profanity": 4374, "identity_attack": 981}),
        ("gab-hate-corpus", {"degradation": 2348, "call_for_violence": 155, "vulgar": 1748}),
        ("edos", {"threat": 443}),
        *((name, {}) for name in ("cad", "hatemoji-build", "convabuse", "dynahate-extra")),
        *((name, {}) for name in ("civil-comments", "toxic-spans", "context-toxicity")),
        *((name, {}) for name in ("goemotions", "surge-toxicity", "youtoxic", "hatecheck")),
        *((name, {}) for name in ("perspective-scores", "hatemoji-check")),
        ("jigsaw-identity-templates", {}),
    ],
)
def test_published_counts(name, positives):
    if not CORPORA[name].is_here():
        pytest.skip(f"{name} is not under HATEZOO_DATA")
    corpus = load_corpus(name)
    assert len(corpus.texts) == CORPORA[name].size
    assert {key: corpus.annotations[key].count(1) for key in positives} == positives


def test_kaggles_original_file_can_replace_the_samples(folders, put):
    path = put(folders[0] / "wikipedia-toxic/train.csv", f"{WIKIPEDIA}007,NA,1,0,0,1,0,0\n")
    corpus = load_corpus("wikipedia-toxic")
    assert corpus == load_corpus("wikipedia-toxic", path) == load_corpus(corpus.name, path.parent)
    assert (corpus.texts, corpus.labels) == (["NA"], ["toxic"])
    assert [name for name, [value] in corpus.annotations.items() if value] == ["toxicity", "threat"]
    with zipfile.ZipFile(path.with_suffix(".zip"), "w") as archive:
        archive.write(path, path.name)
    assert load_corpus("wikipedia-toxic", path.with_suffix(".zip")) == corpus
    # Kaggle's test file marks unscored comments with -1.
    with pytest.raises(HatezooError, match="cannot be read"):
        load_corpus("wikipedia-toxic", put(path, f"{WIKIPEDIA}1,hi,-1,-1,-1,-1,-1,-1\n"))


def test_an_attribute_that_no_file_gives_is_unknown(supplied):
    def task(**answers):
        rows = [{"input": f"Comment: {text}", "output": [one]} for text, one in answers.items()]
        return json.dumps({"Instances": rows})

    empty, threats = task(), task(a="Threat", c="Non-threat")
    toxic = task(a="Toxic", b="Non-toxic")
    corpus = supplied("civil-comments", toxic, empty, empty, empty, threats, empty)
    assert corpus.texts == ["a", "b", "c"]
    assert corpus.annotations == {"toxicity": [1, 0, None], "threat": [1, None, 0]}


def test_spans_become_shares_of_annotators(supplied):
    votes = "0,7,False,False\n1,7,False,False\n2,7,True,True\n3,7,True,False\n"
    corpus = supplied(
        "toxic-spans",
        "comment_id,comment_text\n7,so there\n",
        f"annotation,comment_id,all toxic,not toxic\n{votes}",
        "annotation,type\n0,Insult\n0,Insult\n1,Insult\n1,Threat\n",
    )
    shares = {name: value for name, [value] in corpus.annotations.items() if value}
    assert shares == {"toxicity": 0.75, "insult": 0.5, "threat": 0.25}


def test_the_extra_samples_hold_no_post_of_dynahate(supplied):
    files = ["old", "Dev post", "test", "new\nold", "dev  POST", "test\nnew", "newer"]
    contents = ["text,label\n" + "".join(f"{x},1\n" for x in one.split("\n")) for one in files]
    assert supplied("dynahate-extra", *contents).texts == ["new", "newer"]


def test_a_cad_post_takes_its_most_severe_label(supplied):
    labels = ["IdentityDirectedAbuse,PersonDirectedAbuse", "PersonDirectedAbuse", "CounterSpeech"]
    corpus = supplied("cad", *(f"id\ttext\tlabels\n1\tpost\t{one}\n" for one in labels))
    assert corpus.labels == ["hate", "abusive", "normal"]
    assert corpus.annotations["person_directed"] == [1, 1, 0]
    assert corpus.splits == ["train", "dev", "test"]
