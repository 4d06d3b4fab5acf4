"""The one reader of every corpus that is a table. Its `Layout` says what the columns mean."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from hatezoo.data.catalogue import Layout
from hatezoo.errors import HatezooError, UnavailableError
from hatezoo.files import read_text

_Row = dict[str, str]
_BOOLEANS = {"TRUE": "1", "FALSE": "0"}


class Post(NamedTuple):
    """One post, as a reader yields it. An absent annotation is unknown."""

    text: str
    label: str
    split: str = ""
    annotations: Mapping[str, float] = {}
    columns: Mapping[str, str] = {}


def read_tables(paths: Iterable[Path], layouts: Iterable[Layout]) -> Iterator[Post]:
    """The posts of a corpus's files, in order. A group stays in the split of its first post."""
    same: dict[object, list[tuple[Post, Layout]]] = defaultdict(list)
    for path, layout in zip(paths, layouts, strict=True):
        for key, post in _read_table(path, layout):
            same[key or len(same)].append((post, layout))
    split_of: dict[str, str] = {}
    for [(post, layout), *others] in same.values():
        if others:
            votes = [post.annotations, *(other.annotations for other, _ in others)]
            post = post._replace(annotations=mean_votes(votes))
        for label, names in layout.label_from.items():
            if any(post.annotations.get(name, 0) >= layout.at_least for name in names):
                post = post._replace(label=label)
                break
        if group := post.columns.get("group"):
            post = post._replace(split=split_of.setdefault(group, post.split))
        yield post


def mean_votes(votes: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The mean of each annotation, over the votes that have it."""
    names = dict.fromkeys(chain(*votes))
    known = {name: [vote[name] for vote in votes if name in vote] for name in names}
    return {name: sum(values) / len(values) for name, values in known.items()}


def _read_table(path: Path, layout: Layout) -> Iterator[tuple[str, Post]]:
    """Each post of one file, after the key that it is merged by, which is empty if it has none."""
    several = not isinstance(layout.text_column, str)
    names = [layout.text_column] if isinstance(layout.text_column, str) else layout.text_column
    layouts = {name: replace(layout, **layout.for_column.get(name, {})) for name in names}
    shares = {
        name: {"columns": [rule]} if isinstance(rule, str) else rule
        for name, rule in layout.annotations.items()
    }
    needed = [*names, layout.label_column, layout.split_column]
    needed += chain.from_iterable(rule["columns"] for rule in shares.values())
    for number, row in enumerate(_rows(path, layout, *filter(None, needed)), start=1):
        if any(row[name].strip() in values for name, values in layout.skip.items()):
            continue
        values = {name: _share(row, layout.unknown, **rule) for name, rule in shares.items()}
        annotations = {name: value for name, value in values.items() if value is not None}
        columns = {name: row[column].strip() for name, column in layout.columns.items()}
        if layout.group_columns:
            columns["group"] = next(filter(None, (row[name] for name in layout.group_columns)), "")
        elif (several or layout.aligned) and not layout.merge_by:
            columns["group"] = f"{layout.aligned or path.stem}:{number}"
        split = row[layout.split_column] if layout.split_column else layout.split
        for name, own in layouts.items():
            text = row[name].replace(own.line_break, "\n") if own.line_break else row[name]
            if text.strip() or not several:
                key = text.strip() if own.merge_by == "text" else own.merge_by and row[own.merge_by]
                language = {"language": own.language} if own.language else {}
                yield key, Post(text, _label(row, own), split, annotations, columns | language)


def _label(row: _Row, layout: Layout) -> str:
    if not layout.label_column:
        return layout.label
    value = row[layout.label_column]
    if not layout.labels:
        return value
    return layout.labels[value if value in layout.labels or not value else "*"]


def _share(
    row: _Row,
    unknown: Sequence[str],
    columns: Sequence[str],
    out_of: int | str | None = None,
    matches: str | None = None,
) -> float | None:
    if not (cells := [row[name] for name in columns if row[name] not in unknown]):
        return None
    if matches:
        total = float(sum(bool(re.search(matches, cell)) for cell in cells))
    else:
        total = sum(float(_BOOLEANS.get(cell, cell)) for cell in cells)
    share = total / (int(row[out_of]) if isinstance(out_of, str) else out_of or len(cells))
    if not 0 <= share <= 1:
        raise ValueError(f"{share} is not a share.")
    return share


def read_columns(path: Path, *names: str, delimiter: str = ",") -> Iterator[tuple[str, ...]]:
    """The named columns, two or more, of each row of a published table."""
    return map(itemgetter(*names), _rows(path, Layout(delimiter=delimiter), *names))


def _rows(path: Path, layout: Layout, *needed: str) -> Iterator[_Row]:
    """The rows that are not blank. A field that a row lacks is empty."""
    rows = filter(
        any, _parquet_rows(path) if path.suffix == ".parquet" else _csv_rows(path, layout)
    )
    if layout.header:
        header = [name.strip() for name in next(rows, ())]
        if missing := [column for column in needed if column not in header]:
            advice = f"Its header must have: {', '.join(dict.fromkeys(needed))}."
            raise HatezooError(f"{path} has no column {missing[0]!r}. {advice}")
    for row in rows:
        names = header if layout.header else map(str, range(1, len(row) + 1))
        yield defaultdict(str, zip(names, row, strict=False))


def _csv_rows(path: Path, layout: Layout) -> Iterator[list[str]]:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            [member] = [layout.member] if layout.member else archive.namelist()
            text = read_text(zipfile.Path(archive, member), layout.decoding_errors)
    else:
        text = read_text(path, layout.decoding_errors)
    if layout.bare_carriage_returns:
        text = re.sub(r"\r(?!\n)", " ", text)
    return csv.reader(
        io.StringIO(text, newline=""),
        delimiter=layout.delimiter,
        quoting=csv.QUOTE_MINIMAL if layout.quoting else csv.QUOTE_NONE,
    )


def _parquet_rows(path: Path) -> Iterable[list[str]]:
    try:
        from pyarrow import parquet
    except ImportError as error:
        raise UnavailableError(f"{path} needs pyarrow. Run: pip install pyarrow") from error
    table = parquet.read_table(path)
    return [table.column_names, *(list(map(str, row.values())) for row in table.to_pylist())]
