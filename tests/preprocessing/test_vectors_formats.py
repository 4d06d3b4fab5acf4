import gzip
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from hatezoo.errors import HatezooError
from hatezoo.preprocessing import load_vectors


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """Load words from a file with this content, under a name that gives no hint of its format."""
    path = tmp_path_factory.mktemp("vectors") / "given.dat"

    def write_and_load(content, words):
        path.write_bytes(content)
        return load_vectors(path, words, oov="zeros")

    return write_and_load


def binary(rows, newline=b"\n"):
    dimension = len(next(iter(rows.values())))
    body = (
        word.encode() + b" " + struct.pack(f"<{dimension}f", *values) + newline
        for word, values in rows.items()
    )
    return b"%d %d\n" % (len(rows), dimension) + b"".join(body)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def shipped(name):
    return Path(datapath(name)).read_bytes()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("test_glove.txt", {"no_header": True}),
        ("lee_fasttext.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("poincare_vectors.bin", {"binary": True}),
    ],
)
def test_real_files_read_as_gensim_reads_them(name, options):
    expected = KeyedVectors.load_word2vec_format(datapath(name), **options)
    table = load_vectors(datapath(name), expected.index_to_key)
    assert table.dtype == np.float32
    assert_array_equal(table, expected.vectors)


@pytest.mark.parametrize(
    "name",
    [
        "lee_fasttext.bin",
        "lee_fasttext_new.bin",
        "non_ascii_fasttext.bin",
        "crime-and-punishment.bin",
    ],
)
def test_fasttext_models_give_gensims_vectors_for_seen_and_unseen_words(name):
    expected = load_facebook_vectors(datapath(name))
    words = [word for word in expected.index_to_key if word != "</s>"]
    words += ["unheardof", "žluťoučkýx", "хозяйкаа", "😂😂"]
    table = load_vectors(datapath(name), words)
    assert_allclose(table, [expected[word] for word in words], atol=1e-5)


def test_a_fasttext_model_agrees_with_the_vec_file_that_fasttext_wrote():
    expected = KeyedVectors.load_word2vec_format(datapath("crime-and-punishment.vec"))
    table = load_vectors(datapath("crime-and-punishment.bin"), expected.index_to_key)
    assert_allclose(table, expected.vectors, atol=1e-4)


@pytest.mark.parametrize(
    "name", ["test_glove.txt", "euclidean_vectors.bin", "lee_fasttext.bin", "lee_fasttext_new.bin"]
)
def test_gzip_and_zip_hold_any_format(name, load, tmp_path):
    words = ["the", "of", "unheardof"]
    expected = load(shipped(name), words)
    assert expected[:2].all()
    members = {"README.txt": "version 1", "__MACOSX/._v": "x", "in/": "", "in/v": shipped(name)}
    assert_array_equal(load(gzip.compress(shipped(name), 1), words), expected)
    assert_array_equal(load(zipped(tmp_path / "z", members).read_bytes(), words), expected)


def test_an_archive_of_several_files_asks_for_one(tmp_path):
    archive = zipped(tmp_path / "all.zip", {"a.txt": "cat 1 2\n", "b.txt": "cat 3 4\n"})
    with pytest.raises(HatezooError, match=r"holds a\.txt, b\.txt\. Name one"):
        load_vectors(archive, ["cat"])
    assert load_vectors(archive / "b.txt", ["cat"]).tolist() == [[3, 4]]


def test_the_model_is_taken_from_an_archive_that_also_has_its_vec_file(tmp_path):
    members = {name: shipped(name) for name in ("lee_fasttext.vec", "lee_fasttext.bin")}
    assert load_vectors(zipped(tmp_path / "lee.zip", members), ["unheardof"], oov="zeros").all()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            b"the 0.1 0.2\n\xc2\x85 0.3 0.4\ncat 0.5 0.6\n",
            {"the": [0.1, 0.2], "\x85": [0.3, 0.4], "cat": [0.5, 0.6]},
        ),
        (b"the 0.1 0.2\ncat 0.3 0.4\n", {"the": [0.1, 0.2], "cat": [0.3, 0.4]}),
        (b"2 2\nthe 0.1 0.2 \ncat 0.3 0.4 \n", {"the": [0.1, 0.2], "cat": [0.3, 0.4]}),
        (
            b"2 2\nmy name 0.1 0.2\ncat 0.3 0.4\n",
            {"cat": [0.3, 0.4], "my name": [0.1, 0.2], "my": [0, 0]},
        ),
        (b"my name 0.1 0.2\nroute 66 0.3 0.4\n", {"my name": [0.1, 0.2], "route 66": [0.3, 0.4]}),
        (b"caf 0.1 0.2\ncaf\xe9 0.3 0.4\n", {"caf": [0.1, 0.2]}),
        (b"caf\xe9 0.3 0.4\ncaf 0.1 0.2\n", {"caf": [0.1, 0.2], "caf\ufffd": [0, 0]}),
        (b"\xef\xbb\xbfthe 1 2\r\n\r\ncat 3 4", {"the": [1, 2], "cat": [3, 4]}),
        (b"the\t1\t2\ncat  3  4\n  5 6\n", {"the": [1, 2], "cat": [3, 4]}),
        (b"2 1 2\nnan 3 4\n", {"2": [1, 2], "nan": [3, 4]}),
        (b"cat 1 2\ncat 3 4\n", {"cat": [1, 2]}),
        (b"Paris 1 2\nPARIS 3 4\n\xc3\x89cole 5 6\n", {"paris": [1, 2], "école": [5, 6]}),
        (b"Apple 1 2\napple 3 4\n", {"apple": [3, 4], "Apple": [1, 2], "APPLE": [3, 4]}),
        (binary({"Paris": [1, 2], "Cat": [3, 4], "cat": [5, 6]}), {"paris": [1, 2], "cat": [5, 6]}),
    ],
)
def test_awkward_rows(content, expected, load):
    assert_allclose(load(content, list(expected)), list(expected.values()))


MANY_ROWS = b"".join(b"w%d 0.%d 0.5\n" % (row, row**3) for row in range(2000))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"the 0.1 0.2\ncat 0.3 0.4\ndog 0.5", "has 1 values on line 3, where 2"),
        (b"the 0.1 0.2\ndog 0.3 0.4 0.5\n", "has 3 values on line 2, where 2"),
        (b"2 3\nthe 0.1 0.2\ncat 0.3 0.4\n", "has 2 values on line 2, where 3"),
        (b"2 1\nthe 0.1 0.2\ncat 0.3 0.4\n", "has 2 values on line 2, where 1"),
        (b"3 2\nthe 0.1 0.2\ncat 0.3 0.4\n", "is cut short after line 3"),
        (b"the 0.1 0.2\ncat 0.3 nan\n", "does not have 2 finite numbers on line 2"),
        (b"the 0.1 0.2\ncat 0,3 0,4\n", "does not have 2 finite numbers on line 2"),
        (b"", "does not have a word and its numbers on line 1"),
        (b"<html>Not found</html>\n", "does not have a word and its numbers on line 1"),
        (gzip.compress(MANY_ROWS)[:-20], r"is cut short after line 19\d\d"),
        (b"PK\x03\x04 and no more", "is cut short or damaged"),
        (binary({"cat": [1, 2], "dog": [3, 4]})[:-3], "is cut short at word 2 of 2"),
        (binary({"cat": [1, 2, 3]}).replace(b"1 3", b"1 2", 1), "holds more than the 1 words"),
        (binary({"cat": [1, np.inf]}), "has a value that is not a finite number in word 1"),
        (shipped("lee_fasttext_new.bin")[:30], "is cut short in its header"),
        (shipped("lee_fasttext_new.bin")[:1000], r"is cut short at word \d+ of"),
        (shipped("lee_fasttext_new.bin")[:100_000], r"is cut short before row \d+"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_named_with_the_place(content, message, load):
    with pytest.raises(HatezooError, match=rf"^given\.dat {message}"):
        load(content, ["cat"])


@pytest.mark.parametrize("is_binary", [False, True])
def test_memory_follows_the_vocabulary_and_not_the_file(is_binary, tmp_path):
    values = struct.pack("<600f", *[0.5] * 600) if is_binary else b" ".join([b"0.5"] * 600)
    path = tmp_path / "large"
    path.write_bytes(b"10000 600\n" + b"".join(b"w%d %b\n" % (n, values) for n in range(10_000)))
    tracemalloc.start()
    table = load_vectors(path, ["w0", "w5000", "w9999"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (table == 0.5).all()
    assert peak < path.stat().st_size / 4


@given(
    st.dictionaries(
        st.text(st.characters(codec="utf-8", exclude_characters=" \t\n\r\v\f\ufeff"), min_size=1),
        st.lists(st.floats(-9, 9, width=32), min_size=3, max_size=3),
        min_size=1,
    )
)
def test_any_words_survive_every_format(load, rows):
    text = "".join(f"{word} {' '.join(map(repr, row))}\n" for word, row in rows.items()).encode()
    for content in (text, b"%d 3\n" % len(rows) + text, binary(rows), binary(rows, newline=b"")):
        assert load(content, list(rows)).tolist() == list(rows.values())


@given(
    st.sampled_from(
        [
            b"2 2\nthe 0.1 0.2\ncat 0.3 0.4\n",
            binary({"the": [1, 2], "cat": [3, 4]}),
            gzip.compress(b"the 0.1 0.2\ncat 0.3 0.4\n", mtime=0),
            shipped("toy-model.bin"),
        ]
    ),
    st.integers(0, 100),
    st.binary(min_size=1, max_size=4),
)
def test_any_damage_gives_finite_vectors_or_names_the_file(load, content, position, noise):
    position %= len(content)
    try:
        table = load(content[:position] + noise + content[position + len(noise) :], ["cat"])
    except HatezooError as error:
        assert "given.dat" in str(error)
    else:
        assert np.isfinite(table).all()
