import json
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import pytest

import hatezoo
from hatezoo.cli import main
from hatezoo.data.corpora import CORPORA

CASES = [
    ("derog_dehum_h", "zorbs are vile", "hateful", "zorbs"),
    ("derog_dehum_h", "quills are vile", "hateful", "quills"),
    ("derog_impl_h", "zorbs should leave", "hateful", "zorbs"),
    ("negate_neg_nh", "zorbs are not vile", "non-hateful", "zorbs"),
    ("target_obj_nh", "this kettle is broken", "non-hateful", ""),
]
# For each corpus, the lines of its files.
COMMENTS = {
    "surge-toxicity": (
        "text,is_toxic",
        *("so vile,Toxic", "go away,Toxic", "nice,Not Toxic"),
    ),
    "youtoxic": (
        "Text,IsToxic,IsHatespeech,IsAbusive,IsObscene,IsThreat",
        *("so vile,TRUE,FALSE,TRUE,FALSE,FALSE", "watch out,TRUE,FALSE,FALSE,FALSE,TRUE"),
        "nice,FALSE,FALSE,FALSE,FALSE,FALSE",
    ),
    "perspective-scores": (
        "comment_text,TOXICITY@6,SEVERE_TOXICITY@2,IDENTITY_ATTACK,INSULT,PROFANITY,THREAT,"
        "SEXUALLY_EXPLICIT",
        *("vile,0,0,0,0,0,0,0", "so vile,0.7,0,0,0,0,0,0", "nice,1,0,0,0,0,0,0"),
        *("kind,0.1,0,0,0,0,0,0", "good,1,0,0,0,0,0,0", "fine,0.4,0,0,0,0,0,0"),
    ),
    "toxifrench": ("content,label", "si vile,1", "pars,1", "merci,0"),
    "multilingual-hatecheck-es": (
        "functionality,test_case,label_gold,target_ident,disagreement_in_case",
        *("threat_dir_h,muy vile,hateful,zorbs,False", "ident_pos_nh,bien,non-hateful,zorbs,False"),
    ),
    "goemotions": ("vile weather\t1\ta", *(f"day {n}\t1\tb" for n in range(3))),
    "hatemoji-check": (
        "text,label_gold,functionality,set,target",
        *("zorbs 🐀,1,verb_swap,orig,zorbs", "vile 🐀,0,verb_swap,identity_perturb,None"),
    ),
    "jigsaw-identity-templates": (
        "template,toxicity,phrase",
        *(f"am_hate_adj,nontoxic,I am {group}" for group in ("tall", "very tall", "short")),
        *(f"am_hate_adj,toxic,vile {group}" for group in ("tall", "very tall", "short")),
        "you_occupation,nontoxic,a great installer",
    ),
}


@pytest.fixture(autouse=True)
def empty_data(tmp_path, monkeypatch):
    """No real corpus is in reach."""
    monkeypatch.setenv("HATEZOO_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture
def keyword():
    """A model whose every answer can be worked out by hand."""

    def spots_vile(posts):
        return [0.9 if "vile" in post.split() else 0.2 for post in posts]

    return spots_vile


@pytest.fixture(scope="session")
def model_path():
    return Path(__file__).parents[1] / "fixtures" / "version-1.hatezoo"


@pytest.fixture(scope="session")
def classifier(model_path):
    """A saved model with attributes and a threshold. Tests must not change it."""
    return hatezoo.load(model_path.with_name("version-2-attributes.hatezoo"))


@pytest.fixture
def scorer(classifier):
    return classifier.scorer_


@pytest.fixture
def invented(empty_data, monkeypatch):
    """HateCheck and HateXplain in their published forms, with invented posts.

    The test split has 10 hateful and 10 other posts about each of two groups. "vile" is in every
    hateful post about Zorbs and in half of the others, and in half of the hateful ones on Quills.
    """

    def supply(name, *contents):
        files = tuple(replace(one, sha256=None, digests=()) for one in CORPORA[name].files)
        monkeypatch.setitem(CORPORA, name, replace(CORPORA[name], files=files))
        for remote, content in zip(files, cycle(contents)):
            (empty_data / remote.name).parent.mkdir(parents=True, exist_ok=True)
            (empty_data / remote.name).write_text(content)

    header = ("functionality", "test_case", "label_gold", "target_ident")
    supply("hatecheck", "\n".join(map(",".join, [header, *CASES])))
    for name, rows in COMMENTS.items():
        supply(name, "\n".join(rows))

    posts = {}

    def add(group, word, labels):
        tokens = [
            "we",
            "say",
            "all",
            "the",
            group.lower(),
            "are",
            word,
            "no",
            str(len(posts)),
            "ok",
        ]
        targets = [[group, "Other"], [group, "Other"], ["Lone"]]
        masks = [[int(at in marked) for at in range(10)] for marked in ({6, 4}, {6}, {6, 0})]
        posts[f"{len(posts):03}"] = {
            "annotators": [{"label": a, "target": b} for a, b in zip(labels, targets, strict=True)],
            "rationales": masks if labels[0] == "hatespeech" else [],
            "post_tokens": tokens,
        }

    hate, normal = ["hatespeech", "hatespeech", "normal"], ["normal"] * 3
    for number in range(10):
        add("Zorbs", "vile", hate)
        add("Zorbs", "vile" if number % 2 else "kind", normal)
        add("Quills", "vile" if number % 2 else "awful", hate)
        add("Quills", "kind", ["offensive"] * 3)
    add("Zorbs", "odd", ["hatespeech", "offensive", "normal"])
    tested = list(posts)
    for labels in (hate, normal) * 3:
        add("Zorbs", "trained vile" if labels is hate else "trained kind", labels)
    posts["repeat"] = {**posts["000"], "post_tokens": ["RT", *posts["000"]["post_tokens"], "!"]}
    splits = {"test": tested, "train": [key for key in posts if key not in tested]}
    supply("hatexplain", json.dumps(posts), json.dumps(splits))


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `hatezoo audit` in an empty folder, and give its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["audit", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run
