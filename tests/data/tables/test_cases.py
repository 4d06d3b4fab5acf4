"""No post is missed, and no row, line or sheet is dropped without a word."""

import io
import json
import os
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

from hatezoo.data.tables import columns, open_table, read_labelled
from hatezoo.errors import HatezooError, HatezooWarning

CASES = Path(__file__).parents[2] / "fixtures" / "cases" / "reading"
LOVELY, IDIOT = "What a lovely morning", "Shut up you idiot"
START = "Thanks for the long reply, and"

pytestmark = pytest.mark.filterwarnings("error")


def posts(path, **options):
    with open_table(path, **options) as table:
        return [row.text for row in table]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        is_rows = isinstance(content, list)
        (tmp_path / name).write_text("\n".join(map(json.dumps, content)) if is_rows else content)
        return tmp_path / name

    return save


@pytest.fixture
def pipe(monkeypatch):
    return lambda content: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize("options", [{}, {"text_column": "text"}])
def test_a_row_without_the_text_key_is_refused(options):
    with pytest.raises(HatezooError, match=r"row 2: it has no 'text' among its keys \(body\)"):
        posts(CASES / "mixed-keys.jsonl", **options)


def test_a_column_of_links_is_passed_over():
    assert posts(CASES / "post-is-url.csv") == [LOVELY, IDIOT]


def test_cut_text_is_refused_naming_both_columns():
    with pytest.raises(HatezooError, match="row 1: 'text' is cut short, and 'full_text' is not"):
        posts(CASES / "truncated-text.jsonl")
    assert posts(CASES / "truncated-text.jsonl", text_column="full_text")[0].endswith("idiot")
    assert posts(CASES / "truncated-text.jsonl", text_column="text")[0].endswith("say…")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", f"post,body\nt3_abc,{IDIOT}\n", "several columns .*: post, body"),
        ("a.csv", f"text,body\n{LOVELY},\n,{IDIOT}\n", "row 3: 'text' is empty, and 'body'"),
        ("a.csv", f"text,content\nShut up...,{IDIOT}\n", "row 2: 'text' is cut short"),
        ("a.jsonl", [{"text": "hi"}] * 9000 + [{"text": None, "body": IDIOT}], "row 9001: .*body"),
        (
            "a.jsonl",
            [
                {
                    "text": f"RT @ann: {START}… https://t.co/x",
                    "extended": {"full_text": f"{START} {IDIOT}"},
                }
            ],
            "'extended.full_text' is not",
        ),
        ("a.json", [{"text": LOVELY, "replies": [{"text": IDIOT}]}], "--rows replies"),
    ],
    ids=range(6),
)
@pytest.mark.filterwarnings("ignore:.*also has text")
def test_posts_in_another_column_are_never_missed(saved, name, content, message):
    with pytest.raises(HatezooError, match=message):
        posts(saved(name, content))


def test_a_second_column_that_continues_no_post_is_only_named(saved):
    rows = [
        {"text": f"{START}…", "full_text": f"{START}…", "quoted": {"text": IDIOT}},
        {"text": "...", "full_text": "... well"},
        {"text": LOVELY, "full_text": f"{LOVELY} https://t.co/x"},
        {"text": "", "full_text": None},
    ]
    with pytest.warns(HatezooWarning, match="also has text in 'full_text'") as caught:
        assert posts(saved("a.jsonl", rows)) == [row["text"] for row in rows]
    assert len(caught) == 1


def test_lines_that_gave_no_row_are_named():
    with pytest.warns(HatezooWarning, match="lines 2, 3: an object has no list 'data'"):
        found = posts(CASES / "lines-without-rows.jsonl", rows="data")
    assert found == [LOVELY, "Thanks for the recipe"]


@pytest.mark.parametrize("name", ["stray-quotes-commas.csv", "stray-quotes-one-column.csv"])
def test_the_row_where_lines_were_joined_is_named(name):
    with pytest.warns(HatezooWarning, match="row 2: quotes join several lines"):
        assert len(posts(CASES / name)) == 2


def test_every_row_that_joins_lines_is_named(saved):
    content = 'id,text\n1,"a\n\n2,b"\n3,"two\nlines"\n4,"c\n5,d"\n'
    with pytest.warns(HatezooWarning, match="rows 2, 4: quotes join"):
        posts(saved("a.csv", content))


@pytest.mark.parametrize(
    ("name", "column"), [("pandas-index.csv", "utterance"), ("pandas-index-series.csv", "0")]
)
@pytest.mark.parametrize("is_piped", [False, True])
def test_pandas_first_row_is_the_header(pipe, name, column, is_piped):
    source = "-" if is_piped else CASES / name
    pipe((CASES / name).read_bytes())
    with pytest.raises(HatezooError, match=f"Its columns are: column_1, {column}\\."):
        posts(source)
    pipe((CASES / name).read_bytes())
    assert posts(source, text_column=column) == [LOVELY, IDIOT]


def test_rows_above_the_header_are_named(saved):
    with pytest.warns(HatezooWarning, match="skipping rows 1, 2, above the header"):
        assert posts(saved("a.csv", f"Comments\nMay\n\nid,text\n1,{LOVELY}\n")) == [LOVELY]


def test_every_filled_sheet_that_is_not_read_is_named(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    sheets = {"May": "text", "June": "said", "Old": "text", "Blank": None}
    for title, header in sheets.items():
        sheet = book.create_sheet(title)
        sheet["A1"], sheet["A2"] = header, header and LOVELY
    book["About"]["A300"], book["Old"].sheet_state = "A note", "hidden"
    book.save(tmp_path / "a.xlsx")
    named = r"only the sheet 'May' is read, and not 'About', 'June', 'Old' \(hidden\)\."
    with pytest.warns(HatezooWarning, match=named):
        assert posts(tmp_path / "a.xlsx") == [LOVELY]


def test_a_post_that_excel_took_for_a_formula_keeps_its_words(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "text", "=-idiot"
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as before, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as after:
        for name in before.namelist():
            part = before.read(name).replace(b'<c r="A2"', b'<c r="A2" t="e"')
            after.writestr(name, part.replace(b"</f>", b"</f><v>#NAME?</v>"))
    assert openpyxl.load_workbook(tmp_path / "a.xlsx", data_only=True).active["A2"].value
    assert posts(tmp_path / "a.xlsx") == ["=-idiot"]


def test_each_repeated_header_costs_one_try(monkeypatch):
    class Counted(set):
        def __contains__(self, name):
            tries.append(name)
            return super().__contains__(name)

    tries = []
    monkeypatch.setattr(columns, "set", Counted, raising=False)
    assert columns.unique_names(["n"] * 8000) == ["n", *(f"n_{i}" for i in range(2, 8001))]
    assert len(tries) == 8000


def test_a_pipe_that_says_it_is_seekable_is_still_a_pipe(monkeypatch):
    class WindowsPipe(io.FileIO):
        def seekable(self):
            return True

    reading, writing = os.pipe()
    os.write(writing, b"hello\n")
    with WindowsPipe(reading) as raw, os.fdopen(writing):
        monkeypatch.setattr(sys, "stdin", type("Stdin", (), {"buffer": raw}))
        with open_table("-") as table:
            assert [row.text for row in next(table.batches(10))] == ["hello"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    ['id,text\n1,"Hello, all\nYes, I liked it"\n', 'text\r\n"Hello all\nI liked it"\r\n'],
    ids=["commas of prose", "Excel's line ends"],
)
def test_an_ordinary_post_of_several_lines_draws_no_warning(tmp_path, content):
    (path := tmp_path / "a.csv").write_bytes(content.encode())
    assert len(posts(path)) == 1


def test_an_empty_text_column_beside_words_must_be_named(saved):
    path = saved("a.csv", "id,text,utterance\n1,,hello there\n2,,you fool\n")
    with pytest.raises(HatezooError, match="no posts in 'text', and text in 'utterance'"):
        posts(path)
    assert posts(path, text_column="text") == posts(saved("b.csv", "id,text\nx1,\nx2,\n"))


def test_labelled_rows_without_text_are_named(saved):
    with pytest.warns(HatezooWarning, match="no text in row 3"):
        assert read_labelled(saved("a.csv", "text,label\nhi,ok\n,ok\n")).texts == ["hi", ""]
