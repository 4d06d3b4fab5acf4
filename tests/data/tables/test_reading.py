import csv
import gzip
import io
import json
import os
import sys
import tracemalloc
import zipfile

import openpyxl
import pyarrow as pa
import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from hatezoo.data.tables import open_table
from hatezoo.data.tables import source as source_module
from hatezoo.errors import HatezooError, HatezooWarning
from hatezoo.recipe import MAX_POST_LENGTH

CLEAN = 'id,text\n007,"Café, ""nice""\nday"\nnull,NA\n3,\n'
RECORDS = [
    {"id": "007", "text": 'Café, "nice"\nday'},
    {"id": "null", "text": "NA"},
    {"id": "3", "text": ""},
]
JSON_LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet_file(records):
    parquet.write_table(pa.Table.from_pylist(records), file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with path.open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            with open_table("-" if name == "-" else path, **options) as table:
                return list(table)

    return read


SAME_POSTS = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": CLEAN.encode("utf-16"),
    "utf32.csv": CLEAN.encode("utf-32"),
    "packed.CSV.gz": gzip.compress(CLEAN[:12].encode()) + gzip.compress(CLEAN[12:].encode()),
    "packed.jsonl.zst": zstd.compress(b'{"id') + zstd.compress(JSON_LINES[4:].encode()),
    "semicolons.csv": 'sep=;\r\nid;text\r\n007;"Café, ""nice""\nday"\r\nnull;NA\r\n3;',
    "tabs.tsv": 'id\ttext\r007\t"Café, ""nice""\nday"\rnull\tNA\r3\t\r',
    "padded.csv": 'id, text\n007, "Café, ""nice""\nday"\nnull, NA\n3, \n',
    "trailing.csv": 'id,text,\n007,"Café, ""nice""\nday",\nnull,NA,\n3,,\n',
    "title.csv": "Comments\nExported,today\n\n" + CLEAN,
    "gaps.csv": CLEAN.replace("null", "\n  \n,\nnull") + ",\n\n",
    "lines.jsonl": JSON_LINES,
    "lines.json": JSON_LINES.replace("}\n", "}\r\n\r\n"),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"count": 3, "comments": RECORDS}),
    "nested.json": json.dumps({"data": {"tags": [{"a": 1}], "comments": RECORDS}}, indent=1),
    "comma.json": json.dumps(RECORDS).replace("}]", "},\n]"),
    "joined.jsonl": JSON_LINES.replace("}\n", "}", 1),
    "commas.jsonl": JSON_LINES.replace("}\n", "},"),
    "bare.json": json.dumps(RECORDS, indent=2)[1:-1],
    "table.dat": CLEAN,
    "table.parquet": parquet_file(RECORDS),
    "table.parquet.gz": gzip.compress(parquet_file(RECORDS)),
}


@pytest.mark.parametrize("name", SAME_POSTS)
def test_every_format_gives_the_same_rows_from_a_file_and_from_stdin(read, name):
    assert [row.fields for row in read(name, SAME_POSTS[name])] == RECORDS
    assert [row.fields for row in read("-", SAME_POSTS[name])] == RECORDS


def test_workbook_with_notes_title_margin_and_a_post_that_looks_like_a_formula(read):
    rows = [["Report"], [], [None, "id", " Text "], [None, "007", "=) hi"], [], [None, 2, 42]]
    found = read("a.xlsx", workbook([["About this export"]], rows))
    assert [(row.number, row.text, row.fields) for row in found] == [
        (4, "=) hi", {"id": "007", " Text ": "=) hi"}),
        (6, "42", {"id": 2, " Text ": 42}),
    ]


def test_rows_are_numbered_as_the_user_sees_them(read):
    assert [row.number for row in read("a.csv", "Title\n\n" + CLEAN)] == [4, 5, 6]
    assert [row.number for row in read("a.json", SAME_POSTS["lines.json"])] == [1, 3, 5]
    assert [row.number for row in read("a.json", SAME_POSTS["bare.json"])] == [2, 6, 10]
    assert [row.number for row in read("a.json", SAME_POSTS["array.json"])] == [1, 2, 3]


@pytest.mark.parametrize("first", ["[deleted]", "{hugs}", "Nice, post", '"Quoted', "comment", ""])
def test_every_plain_line_is_a_post(read, first):
    lines = [first, "", "a, b, c\x85d\u2028e", " NA "]
    assert [row.text for row in read("a.txt", "\n".join(lines) + "\n")] == lines
    assert [row.text for row in read("-", first + "\n")] == [first]


def test_one_column_keeps_commas_quotes_and_empty_posts(read):
    rows = read("a.csv", '# Exported today\ntext\nHello, you\n""\n\n"Hi" he said\n')
    assert [row.text for row in rows] == ["Hello, you", "", '"Hi" he said']


def test_an_unquoted_carriage_return_does_not_split_a_post(read):
    rows = read("a.csv", "text,n\none\r\rpost,1\nb,2\rc,3\n")
    assert [(row.text, row.fields["n"]) for row in rows] == [
        ("one\r\rpost", "1"), ("b", "2"), ("c", "3")
    ]  # fmt: skip


def test_windows_1252_is_recognised_late(read):
    content = "text\n" + "plain\n" * 30_000 + "café “ok”\n"
    with pytest.warns(HatezooWarning, match="reading it as cp1252"):
        assert read("a.csv", content.encode("cp1252"))[-1].text == "café “ok”"


@pytest.mark.filterwarnings("ignore:.*reading it as cp1252")
def test_windows_1252_that_is_valid_utf8_in_places_is_read(read):
    posts = ["„Spaß“", "café…” ¬¬"]
    assert [row.text for row in read("a.txt", "\n".join(posts).encode("cp1252"))] == posts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.txt", "-"])
@pytest.mark.parametrize("damage", [b"\xe9", b"\xe9x", b"\x81", b"\x81x"])
@pytest.mark.parametrize("post", ["café", "it’s", "good 😂", "привет", "你好", "“so” 😍"])
def test_damaged_utf8_is_refused_and_not_read_as_another_encoding(read, name, damage, post):
    with pytest.raises(HatezooError, match=r"row 2: it is not valid utf-8.*--encoding"):
        read(name, b"fine\nbad " + damage + f"\n{post}\n".encode())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("post", ["???", "lol \u200b", "¯\\_(ツ)_/¯", "who is \x1b[0m", "a\0b"])
def test_messy_utf8_is_still_utf8(read, post):
    assert [row.text for row in read("a.txt", f"{post}\n")] == [post]


def test_guesses_can_be_overruled(read):
    assert read("a.txt", "привет".encode("cp1251"), encoding="cp1251")[0].text == "привет"
    assert read("a.csv", "id,text\n", input_format="lines")[0].text == "id,text"
    assert read("-", "Body ,n\nhi,1\n", text_column="body")[0].text == "hi"


def test_blank_and_repeated_headers_lose_nothing(read):
    [row] = read("a.csv", ",n,n,n_2,text,\n1,2,3,4,5,6\n")
    assert row.fields == {
        "column_1": "1", "n": "2", "n_3": "3", "n_2": "4", "text": "5", "column_6": "6"
    }  # fmt: skip


def test_missing_fields_are_reported_once(read):
    with pytest.warns(HatezooWarning, match="row 2: it has 1 of the header's 2"):
        assert read("a.csv", "text,n\nhi\n")[0].fields == {"text": "hi", "n": ""}


def test_half_an_emoji_is_replaced_and_a_null_is_a_blank_post(read):
    content = '{"text": "a\\ud83d"}\n{"text": null}'
    assert [row.text for row in read("a.jsonl", content)] == ["a\ufffd", ""]


@pytest.mark.parametrize(
    ("post", "encoding"),
    [
        ("привет всем", "cp1251"),
        ("dzień dobry", "cp1250"),
        ("très bien, señor", "cp1252"),
        ("καλημέρα", "cp1253"),
        ("teşekkürler", "cp1254"),
        ("こんにちは", "shift_jis"),
        ("你好朋友", "gbk"),
        ("café über", "mac_roman"),
        ("hello", "utf-16-be"),
    ],
)
@pytest.mark.parametrize("before", ["", "plain\n" * 50], ids=["first", "later"])
def test_an_encoding_that_the_bytes_do_not_settle_must_be_named(read, post, encoding, before):
    content = f"{before}{post}\n".encode(encoding)
    with pytest.raises(HatezooError, match="--encoding"):
        read("a.txt", content)
    assert read("a.txt", content, encoding=encoding)[-1].text == post


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(4))
def test_the_sample_may_end_inside_a_character(read, monkeypatch, encoding, shift):
    monkeypatch.setattr(source_module, "_SAMPLE_CHUNKS", 1)
    posts = ["a" * shift, *["😂" * 999] * 20]
    assert [row.text for row in read("a.txt", "\n".join(posts).encode(encoding))] == posts


FAULTS = [
    ("a.csv", "id,said,flagged\n1,hi,0\n", "no column 'text'. Its columns are: id, said, flagged."),
    ("-", "id,said,flagged\n1,hi,0\n", "no column 'text'.*--input-format lines"),
    ("a.csv", "id,said\n1,comment\n2,hi\n", "no column 'text'"),
    ("a.csv", 'id,comments\n1,"1,200"\n2,N/A\n3,1.5K\n', "no column 'text'"),
    ("a.json", '[{"id": 1, "comments": 0}]', "no column 'text'"),
    ("a.csv", "text,text\na,b\n", "several columns .*: text, text_2"),
    ("a.csv", 'id,text\n1,ok\n2,"open\n3,ok\n', "row 3: a quote"),
    ("a.csv", 'id,text\n1,"open\n2,"ok"\n', "row 2: a quote"),
    ("a.csv", 'id,text\n1,"open', "row 2: a quote"),
    ("a.csv", "id,text\n1,ok\n2,a,b\n", "row 3: it has more fields"),
    ("a.csv", "text,note\nok,\nok,\na, b,\n", "row 4: it has more fields"),
    ("a.csv", "id,text\n1,broken\nline\n", "row 3: .* no text"),
    ("a.txt", (b"a" * 99_999 + b"\n") * 50 + b"caf\xe9\n", "row 51: .* utf-8.*--encoding"),
    ("a.csv", "text\nok\nok".encode("utf-16")[:-1], "--encoding"),
    ("a.csv.zst", zstd.compress(b"text\nok\n")[:-1], "compressed data is cut short"),
    ("a.csv.gz", gzip.compress(b"text\nok\n")[:-4], "row 3: the compressed data is cut short"),
    ("a.csv", "", "is empty"),
    ("a.json", "\n", "a.json is empty"),
    ("a.jsonl", '{"text": "a"}\n{"text": oops}\n', "row 2: it is not valid JSON"),
    ("-", '```json\n{"text": "a"}\n```', "row 1: it is not valid JSON"),
    ("a.json", '[{"text": "a"}, {"text": "b"}', "row 3: .*cut short"),
    ("a.json", '{"text": {"0": "a", "1": "b"}}', "row 1: .*several values.*text.0, text.1"),
    ("a.json", '{"text": ["a post", "another"]}', "row 1: .*several values"),
    ("a.jsonl", '{"text": [{"id": 1, "type": "post", "text": "a"}]}', "row 1: .*several values"),
    ("a.json", '{"a": [{"text": "x"}], "b": [{"text": "y"}]}', "several lists: a, b.*--rows"),
    ("a.json", '["a", {"text": "b", "n": %s}]' % ("9" * 5000), "row 2: it is not valid JSON"),
    ("a.jsonl", '{"text": "a"}\n{"text": "b", "n": %s}' % ("[" * 600 + "]" * 600), "row 2: .*deep"),
    ("a.json", '{"a":' * 600 + "1" + "}" * 600, "row 1: it is nested too deeply"),
    ("a.jsonl", '["a post", "ok"]\n["another", "rude"]\n', "more after the array"),
    ("a.json", "[" * 5000, "nested too deeply"),
    ("a.xlsx", workbook([["text"]])[:-40], "damaged"),
    ("a.parquet", parquet_file(RECORDS)[:-9], "damaged"),
    ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Save it as .xlsx"),
]


@pytest.mark.filterwarnings("ignore:.*is not UTF-8")
@pytest.mark.parametrize(("name", "content", "message"), FAULTS, ids=[f[2] for f in FAULTS])
def test_errors_name_their_cause_and_row(read, name, content, message):
    with pytest.raises(HatezooError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.txt", "ok\n%s\n"), ("a.csv", "text\n%s\n"), ("a.json", '["ok", "%s"]')],
)
def test_the_length_limit_is_exact_and_memory_stays_bounded(read, name, form):
    assert len(read(name, form % ("a" * MAX_POST_LENGTH))[-1].text) == MAX_POST_LENGTH
    with pytest.raises(HatezooError, match="row 2: it is too long"):
        read(name, form % ("a" * (MAX_POST_LENGTH + 1)))
    huge = gzip.compress((form % ("a" * 30_000_000)).encode(), compresslevel=1)
    tracemalloc.start()
    try:
        with pytest.raises(HatezooError, match="row 2: it is too long"):
            read(name + ".gz", huge)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("first", "second"),
    [("a\n", "b\n"), ("id,text\n1,a\n", "2,b\n"), ('{"text":"a"}\n', '{"text":"b"}\n')],
)
def test_rows_flow_from_a_pipe_that_is_still_open(monkeypatch, first, second):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(first.encode())
        with open_table("-") as table:
            batches = table.batches(100)
            assert [row.text for row in next(batches)] == ["a"]
            pipe.write(second.encode())
            pipe.close()
            assert [row.text for batch in batches for row in batch] == ["b"]
            assert table.fraction_read() is None


def test_batches_and_progress_of_a_file(tmp_path):
    (path := tmp_path / "a.txt").write_text("post\n" * 50_000)
    with open_table(path) as table:
        assert 0 < table.fraction_read() < 0.5
        assert [len(batch) for batch in table.batches(20_000)] == [20_000, 20_000, 10_000]
        assert table.fraction_read() == 1


def test_what_python_writes_in_a_json_array_is_read(read):
    record = {
        "text": "NaN ,] \\ud83d \ud83d😂",
        "a": float("nan"),
        "b": -1e999,
        "c": 2**70,
        "d": 0.1,
    }
    [row] = read("a.json", json.dumps([record]))
    assert (row.text, repr(row.fields)) == ("NaN ,] \\ud83d \ufffd😂", repr(record))


def test_a_wrapped_list_is_streamed_at_any_size(tmp_path, monkeypatch):
    monkeypatch.setattr("hatezoo.data.tables.source._SAMPLE_CHUNKS", 1)
    messages = [{"id": number, "content": "word " * 1000} for number in range(2000)]
    (path := tmp_path / "a.json").write_text(json.dumps({"guild": {"id": 1}, "messages": messages}))
    tracemalloc.start()
    try:
        with open_table(path) as table:
            assert [row.fields["id"] for row in table] == list(range(2000))
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size * 0.75
    finally:
        tracemalloc.stop()


def test_a_second_list_of_posts_is_noticed_however_late(read):
    content = json.dumps({"posts": [{"text": "word " * 400}] * 1200, "replies": [{"text": "hi"}]})
    with pytest.raises(HatezooError, match="several lists: posts, replies"):
        read("a.json", content)
    assert [row.text for row in read("a.json", content, rows="replies")] == ["hi"]


def test_zstd_with_a_window_of_two_gibibytes(read):
    post = b'{"body": "hello"}\n'
    # A frame's header whose window is 2 ** (10 + 21) bytes, then one last, uncompressed block.
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([21 << 3]) + (len(post) << 3 | 1).to_bytes(3, "little")
    assert [row.text for row in read("RC.zst", frame + post)] == ["hello"]


def test_a_huge_cell_is_refused_without_loading_it(read):
    plain, huge = zipfile.ZipFile(io.BytesIO(workbook([["text"], ["HUGE"]]))), io.BytesIO()
    with zipfile.ZipFile(huge, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in plain.namelist():
            archive.writestr(name, plain.read(name).replace(b"HUGE", b"a" * 30_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(HatezooError, match="has a cell of over"):
            read("a.xlsx", huge.getvalue())
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_a_wide_table_with_trailing_commas(read):
    header = ["text", *(f"c{number}" for number in range(1999))]
    rows = read("a.csv", ",".join(header) + ",\n" + ("hi," + "1," * 1999 + "\n") * 3)
    assert [list(row.fields) for row in rows] == [header] * 3


@pytest.mark.filterwarnings("ignore:.*quotes join")
@given(
    posts=st.lists(st.text(',;\t"\r\n \\{]aé😂', max_size=8), min_size=1, max_size=6),
    form=st.sampled_from([",", ";", "\t", "array", "wrapped", "lines"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    chunk_size=st.sampled_from([1, 3, 7, 4096]),
)
def test_what_the_standard_library_writes_is_read_back(
    tmp_path_factory, posts, form, encoding, chunk_size
):
    records = [{"id": str(n), "text": post} for n, post in enumerate(posts)]
    if form == "array":
        content = json.dumps(records, ensure_ascii=False, indent=1)
    elif form == "wrapped":
        content = json.dumps({"n": -1.25e-20, "ok": False, "data": records, "end": 123456})
    elif form == "lines":
        content = "".join(json.dumps(record) + "\r\n" for record in records)
    else:
        writer = csv.DictWriter(buffer := io.StringIO(), ["id", "text"], delimiter=form)
        writer.writeheader()
        writer.writerows(records)
        content = buffer.getvalue()
    (path := tmp_path_factory.getbasetemp() / "posts").write_bytes(content.encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source_module, "CHUNK_SIZE", chunk_size)
        with open_table(path) as table:
            rows = list(table)
    assert [row.fields for row in rows] == records
    assert [row.number for row in rows] == [n + 1 + (len(form) == 1) for n in range(len(posts))]
