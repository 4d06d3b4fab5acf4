import json

import pytest

from hatezoo.data.tables import read_labelled
from hatezoo.errors import HatezooError


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["ok", " Rude ", "rude", "ok."], ["ok", "rude", "rude", "ok"]),
        (["Fine", "rude", "Rude", "Fine"], ["Fine", "Rude", "Rude", "Fine"]),
        (["OFF", "OFF", "off", "not"], ["OFF", "OFF", "OFF", "not"]),
        ([1, "1", 1.0, "1.0", 0.0, "10"], ["1", "1", "1", "1", "0", "10"]),
        ([True, "TRUE", False, True], ["True", "True", "False", "True"]),
        (["007", "7", "NA", "null"], ["007", "7", "NA", "null"]),
    ],
)
def test_spellings_of_a_label_are_one_class_in_any_order(tmp_path, written, expected):
    path = tmp_path / "a.json"
    for step in (1, -1):
        path.write_text(json.dumps([{"Text": "hi", " Class": x} for x in written[::step]]))
        posts = read_labelled(path)
        assert posts.labels == expected[::step]
        assert posts.texts == ["hi"] * len(written)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\na,1\nb,\nc, \n", "no label in column 'label' in rows 3, 4\\."),
        ("text,label\n" + "a,\n" * 12, "rows 2, 3, 4, 5, 6, 7, 8, 9, 10, 11 and 2 more"),
        (
            "text,flagged\na,1\n",
            "no column 'label'. Its columns are: text, flagged.*--label-column",
        ),
        ("text,class,target\na,1,b\n", "several columns .*: class, target"),
        ("text,label\na,1\nb,1\n,2\n", "row 4: no row with the label '2' has any text"),
        ("text,label\n", "no rows"),
    ],
)
def test_bad_labelled_files_are_refused(tmp_path, content, message):
    (path := tmp_path / "a.csv").write_text(content)
    with pytest.raises(HatezooError, match=message):
        read_labelled(path)
