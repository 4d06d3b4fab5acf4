"""The corpora in other languages: the one reader on invented files, and the published counts."""

import zipfile
from collections import Counter, defaultdict

import pytest

from hatezoo.data import load_corpus
from hatezoo.data.corpora import CORPORA
from hatezoo.errors import HatezooError

# Distinct posts, and rows that are not harmless, as counted from the files without our reader.
COUNTS = {
    "offendes": (30_399, 4_413 + 427),
    "told-br": (20_813, 9_255),
    "mlma-fr": (4_006, 3_193),
    "mlma-ar": (3_352, 2_438),
    "ftr": (2_847, 927),
    "germeval2018": (8_541, 2_890),
    "gahd": (10_994, 4_666),
    "pejorativity": (1_195, 400),
    "imsypp-nl": (2_839, 1_017 + 43),
    "l-hsab": (5_748, 1_728 + 468),
    "macd-hi": (33_637, 17_487),
    "thar": (11_549, 5_454),
    "cold": (37_325, 18_041),
    "swsr": (8_963, 3_093),
    "beep": (8_367, 2_033 + 2_688),
    "k-mhas": (30_637, 14_009),
    "ru-2ch-pikabu": (14_155, 4_826),
    "offenseval-tr": (31_747, 6_131),
    "gold-toxicity-es": (2_000 - 193, 1_045),
    "uli-hi": (7_714, 3_908),
    "ru-paradetox": (19_690, 7_748),
    "xed-zh": (1_396, 0),
    "tatoeba-ja": (1_000, 0),
    "open2ch": (41_745, 0),
    "jigsaw-multilingual-tr": (3_000, 320),
    "multilingual-hatecheck": (36_482, 25_511),
    "apeach": (3_770, 1_922),
    "ru-distorted": (2_844, 561),
    "toxifrench": (1_388, 694),
    "ja-toxic": (437, 29),
}


@pytest.mark.parametrize("name", COUNTS)
def test_published_counts(name):
    info = CORPORA[name]
    if not info.is_here():
        pytest.skip(f"{name} is not under HATEZOO_DATA")
    corpus = load_corpus(name)
    harmful = sum(label != info.benign for label in corpus.labels)
    assert (len({text.strip() for text in corpus.texts}), harmful) == COUNTS[name]
    assert len(corpus.texts) == info.size
    if len(info.languages) > 1:
        sizes = {code: CORPORA[f"{name}-{code}"].size for code in info.languages}
        assert Counter(corpus.columns["language"]) == sizes
    splits_of = defaultdict(set)
    for group, split in zip(corpus.columns.get("group", ()), corpus.splits or (), strict=False):
        splits_of[group].add(split)
    assert all(len(splits) == 1 for splits in splits_of.values())


def test_every_label_of_the_catalogue_is_one_of_its_classes():
    for info in CORPORA.values():
        for layout in info.layouts:
            assert {info.benign, *layout.labels.values(), *layout.label_from} <= set(info.classes)


def test_official_splits_leave_something_to_train_and_to_test_on():
    for name, info in CORPORA.items():
        splits = {layout.split for layout in info.layouts} - {""}
        assert not splits or ("train" in splits and splits - {"train", "dev", "val"}), name


def test_one_language_is_picked_by_its_code(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "own.zip", "w") as archive:
        header = "tweet,sentiment,target\n"
        archive.writestr("hate_speech_mlma/fr_dataset.csv", f"{header}salut,normal,other\n")
        archive.writestr("hate_speech_mlma/ar_dataset.csv", f"{header}كفى,fearful_normal,origin\n")
    both, arabic = load_corpus("mlma", path), load_corpus("mlma-ar", path)
    assert both.labels == ["normal", "abusive"]
    assert both.columns == {"target": ["other", "origin"], "language": ["fr", "ar"]}
    assert (arabic.name, arabic.texts, arabic.labels) == ("mlma-ar", ["كفى"], ["abusive"])


def test_a_quotation_mark_is_text_where_quoting_is_off(supplied):
    corpus = supplied("germeval2018", '"Na|LBR|so\tOTHER\tOTHER\nDepp"\tOFFENSE\tINSULT\n', "")
    assert (corpus.texts, corpus.labels) == (['"Na\nso', 'Depp"'], ["normal", "offensive"])


def test_an_unnamed_column_and_a_byte_order_mark_change_nothing(supplied):
    files = [f"\ufeff,split,label,TEXT\n7,train,{code},你好\n" for code in "010"]
    corpus = supplied("cold", *files)
    assert corpus.labels == ["normal", "offensive", "normal"]
    assert corpus.splits == ["train", "dev", "test"]


def test_a_contrastive_pair_stays_in_one_split(supplied):
    rows = "a,eins,1,train,\nb,zwei,0,test,a\nc,drei,0,test,\nd, ,0,test,\n"
    corpus = supplied("gahd", f"gahd_id,text,label,split,contrastive_gahd_id\n{rows}")
    assert (corpus.splits, corpus.columns) == (["train", "train", "test"], {"group": list("aac")})


def test_a_row_of_rewrites_is_a_group(supplied):
    header = "toxic_comment\tneutral_comment1\tneutral_comment2\tneutral_comment3\n"
    corpus = supplied("ru-paradetox", f"{header}a\tb\tc\t\nd\te\n", f"{header}f\tg\t\t\n")
    assert corpus.texts == list("abcdefg")
    assert "".join(label[0] for label in corpus.labels) == "tnntntn"
    assert Counter(corpus.columns["group"]) == {"train:1": 3, "train:2": 2, "dev:1": 2}


def test_translations_are_grouped_by_line(supplied):
    corpus = supplied("tatoeba", "हाँ\nनहीं\n", "yes\nno\n", "はい\n", "yes\n")
    assert corpus.columns["language"] == ["hi", "hi", "en", "en", "ja", "en"]
    assert corpus.columns["group"] == ["hi:1", "hi:2", "hi:1", "hi:2", "ja:1", "ja:1"]


def test_votes_are_joined_by_text_and_a_tie_is_no_majority(supplied):
    header = "text,hi_a1,hi_a2,hi_a3,hi_a4,hi_a5\n"
    gendered = f"{header}a\rb,1.0,0.0,NL,,\nc,0.0,,,,\n"
    explicit = f"{header}c,1.0,1.0,1.0,0.0,\na\rb,NL,,,,\n"
    corpus = supplied("uli-hi", gendered, header, explicit, header)
    assert (corpus.texts, corpus.labels) == (["a b", "c"], ["normal", "abusive"])
    assert corpus.annotations == {"gendered": [0.5, 0], "explicit": [None, 0.75]}


def test_counts_of_votes_become_shares(supplied):
    corpus = supplied("ja-toxic", "text,Toxic,Very Toxic,annotation_num\na,1,2,4\nb,1,0,2\n")
    assert (corpus.labels, corpus.annotations) == (["toxic", "normal"], {"toxicity": [0.75, 0.5]})


def test_only_a_corpus_known_to_be_damaged_may_have_invalid_bytes(supplied):
    assert supplied("ftr", b"tweet,label\ncaf\xe9,0\n").texts == ["caf\ufffd"]
    with pytest.raises(HatezooError, match="not UTF-8"):
        supplied("toxifrench", b"content,label\ncaf\xe9,0\n")


def test_a_missing_label_is_not_any_other_label(supplied):
    with pytest.raises(HatezooError, match="cannot be read"):
        supplied("k-mhas", "document\tlabel\na\t0,3\n", "document\tlabel\nb\n")
