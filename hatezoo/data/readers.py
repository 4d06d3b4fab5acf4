"""One reader for each corpus's published form. Each takes that corpus's files, in order."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hatezoo.data.catalogue import WZ_LS
from hatezoo.data.records import read_columns, read_rows, read_text
from hatezoo.errors import HatezooError

FOUNTA_CLASSES = ("hateful", "abusive", "normal", "spam")
WZ_LS_CLASSES = ("racism", "sexism", "neither", "both")
_HATE_OR_NORMAL = {"1": "hate", "0": "normal"}
_UTF8_AS_LATIN1 = re.compile(r"[\xc2-\xf4][\x80-\xbf]+")


class Post(NamedTuple):
    text: str
    label: str
    split: str = ""


def davidson(path: Path) -> Iterator[Post]:
    labels = {"0": "hate", "1": "offensive", "2": "neither"}
    for text, code in read_columns(path, "tweet", "class"):
        yield Post(text, labels[code])


def founta(path: Path) -> Iterator[Post]:
    # Not read as CSV: a tweet that opens a quotation mark would swallow the rows after it.
    pending: list[str] = []
    for number, line in enumerate(read_text(path).rstrip().split("\n"), start=1):
        fields = line.removesuffix("\r").rsplit("\t", 2)
        if len(fields) == 3 and fields[1] in FOUNTA_CLASSES:
            yield Post("\n".join([*pending, fields[0]]), fields[1])
            pending = []
        elif len(fields) > 1:
            raise _not_founta(path, number)
        elif pending or fields[0]:
            pending.append(fields[0])
    if pending:
        raise _not_founta(path, number - len(pending) + 1)


def _not_founta(path: Path, line: int) -> HatezooError:
    return HatezooError(
        f"{path}, line {line}: expected a tweet's text, its label ({', '.join(FOUNTA_CLASSES)}) "
        "and its votes, separated by tabs. Use the authors' file with texts, without a header."
    )


def fox_news(path: Path) -> Iterator[Post]:
    for line in filter(str.strip, read_text(path).split("\n")):
        comment = json.loads(line)
        yield Post(comment["text"], _HATE_OR_NORMAL[str(comment["label"])])


def kaggle(path: Path) -> Iterator[Post]:
    for text, code in read_columns(path, "tweet", "label"):
        yield Post(text, _HATE_OR_NORMAL[code])


def hatexplain(posts: Path, divisions: Path) -> Iterator[Post]:
    split_of = {
        key: name for name, keys in json.loads(read_text(divisions)).items() for key in keys
    }
    # By id, so that the authors' file and a rebuilt copy give the same rows in the same order.
    for key, post in sorted(json.loads(read_text(posts)).items()):
        [(label, votes)] = Counter(vote["label"] for vote in post["annotators"]).most_common(1)
        if 2 * votes > len(post["annotators"]):
            label = "hate" if label == "hatespeech" else label
            yield Post(" ".join(post["post_tokens"]), label, split_of[key])


def waseem(path: Path) -> Iterator[Post]:
    for text, label in read_columns(path, "Text", "Annotation"):
        if label:  # One tweet is broken over three rows, none with a label in this column.
            yield Post(text, label)


def wz_ls(path: Path) -> Iterator[Post]:
    from hatezoo.data.pinned_pickle import read_pinned_pickle

    for fold, posts in sorted(read_pinned_pickle(path, WZ_LS).items()):
        for post in posts:
            # A character at a time, because a text may mix sound characters with garbled ones.
            text = _UTF8_AS_LATIN1.sub(_decoded_again, post["sent"])
            yield Post(text, WZ_LS_CLASSES[post["label"]], f"fold-{int(fold) + 1}")


def _decoded_again(garbled: re.Match[str]) -> str:
    try:
        return garbled[0].encode("latin-1").decode("utf-8")
    except UnicodeDecodeError:
        return garbled[0]


def trac(*paths: Path) -> Iterator[Post]:
    for split, path in zip(("train", "dev", "fb", "sm"), paths, strict=True):
        for key, text, label in read_rows(path):
            if key != "(Save Kashmir).":  # A junk row, with this for an id.
                yield Post(text, label, split)


def roettger(*paths: Path) -> Iterator[Post]:
    """Röttger et al.'s samples of other corpora. A `split` column, if any, is the original's."""
    for split, path in zip(("train", "dev", "test"), paths, strict=True):
        # A bare carriage return is part of a post, even outside quotes.
        lines = re.sub(r"\r(?!\n)", " ", read_text(path))
        for row in csv.DictReader(io.StringIO(lines, newline="")):
            yield Post(row["text"], _HATE_OR_NORMAL[row["label"]], split)


def sample(path: Path) -> Iterator[Post]:
    for text, label in read_columns(path, "text", "label"):
        yield Post(text, label)
