"""The corpora and lexicons of `catalogue.toml`: what each is, where from, and how it is read."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hatezoo.data.cache import RemoteFile, find_local, find_supplied


@dataclass(frozen=True)
class Layout:
    """How a corpus's table becomes posts. A file's entry may set any of these for that file.

    Attributes:
        member: The table's name inside a zip file that holds several files.
        header: Whether the first row names the columns. If not, they are "1", "2" and so on.
        quoting: Whether a quotation mark encloses a field, or is part of it.
        bare_carriage_returns: Whether one may stand inside an unquoted post. It becomes a space.
        skip: For some columns, the values that mark a row to leave out.
        text_column: With several, each filled one is a post, and a row's posts are a group.
        for_column: For some of those text columns, a `label` or `language` of its own.
        line_break: What the texts have in place of a line break.
        labels: The class for each value of `label_column`; "*" is any other. Without this, the
            value is the class.
        label_from: Where there is no `label_column`, a post is of the first class here for which
            one of the listed annotations is `at_least`, and otherwise of the class `label`.
        annotations: For each, a column of numbers from 0 to 1, or a table with `columns`, whose
            mean is taken. `out_of`, a number or a column, divides their sum instead. With
            `matches`, a cell counts as 1 if it has that pattern, and otherwise as 0.
        unknown: The values that say nothing about an annotation.
        columns: Further columns to keep as text, under the name that `Corpus.columns` gives each.
        group_columns: The first of these that is filled names the post's group.
        aligned: Files with the same value here are translations of each other, line by line.
        merge_by: Rows with the same value in this column are one post, with their mean annotations.
            "text" stands for the post itself.
    """

    member: str = ""
    delimiter: str = ","
    header: bool = True
    quoting: bool = True
    bare_carriage_returns: bool = False
    decoding_errors: str = "strict"
    skip: Mapping[str, Sequence[str]] = field(default_factory=dict)
    text_column: str | Sequence[str] = ""
    for_column: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    line_break: str = ""
    label: str = ""
    label_column: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    label_from: Mapping[str, Sequence[str]] = field(default_factory=dict)
    at_least: float = 0.5
    annotations: Mapping[str, Any] = field(default_factory=dict)
    unknown: Sequence[str] = ()
    split: str = ""
    split_column: str = ""
    language: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    group_columns: Sequence[str] = ()
    aligned: str = ""
    merge_by: str = ""


@dataclass(frozen=True)
class CorpusInfo:
    """A corpus's metadata, and how to find and read it.

    Attributes:
        size: The number of posts that `load_corpus` gives. A user's own copy may differ.
        benign: The harmless class.
        languages: The ISO 639-1 codes of its posts. If there are several, each is also a corpus,
            such as `mlma-fr`, that is `part_of` this one.
        files: What is downloaded for it.
        layouts: How each of those files is read.
        reader: The function in `corpora/irregular.py` that reads it, if it is no plain table.
        single_file: The name of one file that a user may supply instead of all of `files`.
        audit_only: Whether it is reserved for the audit: never for training or model selection.
        audit_splits: The splits that are reserved in the same way.
    """

    name: str
    title: str
    size: int
    classes: tuple[str, ...]
    benign: str
    terms: str
    citation: str
    languages: tuple[str, ...]
    files: tuple[RemoteFile, ...] = field(repr=False)
    layouts: tuple[Layout, ...] = field(repr=False)
    reader: str | None = None
    part_of: str | None = None
    how_to_obtain: str = "It is downloaded on first use."
    single_file: str | None = None
    audit_only: bool = False
    audit_splits: Sequence[str] = ()

    def local_file(self) -> Path | None:
        """The one file that holds it, if that came with the package or from the user."""
        if self.name == "sample":
            return Path(__file__).with_name("sample.csv")
        if self.files:
            return find_local(self.single_file) if self.single_file else None
        # A file of tweet ids may be in the same folder as the file of texts.
        suffixes = (".csv", ".tsv")
        return find_supplied(self.name, "text", suffixes) or find_supplied(self.name, "", suffixes)

    def is_here(self) -> bool:
        """Whether its files are on this machine. They are verified only when they are read."""
        downloads = [find_local(remote.name) for remote in self.files]
        return bool(self.local_file() or (downloads and all(downloads)))


def _take_files(name: str, entry: dict[str, Any]) -> list[tuple[RemoteFile, dict[str, Any]]]:
    """Remove an entry's files from it. Each comes with the keys of `Layout` that it sets."""
    folder, source = entry.pop("folder", name), entry.pop("source", "")
    files = []
    for file in entry.pop("files", ()):
        file_name = file.pop("name")
        path = file.pop("path", f"{source}/{file_name}")
        remote = RemoteFile(
            f"{folder}/{file_name}",
            f"https://raw.githubusercontent.com/{quote(path)}",
            file.pop("sha256"),
            tuple(file.pop("digests", ())),
            member=file_name if file.pop("in_tar", False) else None,
        )
        files.append((remote, file))
    return files


def _corpora(name: str, entry: dict[str, Any]) -> Iterator[CorpusInfo]:
    """The corpus that an entry describes and, if it has several languages, one for each."""
    files = _take_files(name, entry)
    sizes = entry.pop("languages", None) or {entry.pop("language", "en"): entry.pop("size")}
    shared = {key.name: entry.pop(key.name) for key in fields(Layout) if key.name in entry}
    layout = Layout(label=entry["benign"], **shared)
    whole = CorpusInfo(
        name,
        size=sum(sizes.values()),
        classes=tuple(entry.pop("classes")),
        languages=tuple(sizes),
        files=tuple(remote for remote, _ in files),
        layouts=tuple(replace(layout, **own) for _, own in files) or (layout,),
        **entry,
    )
    yield whole
    if len(sizes) > 1:
        for code, size in sizes.items():
            yield replace(whole, name=f"{name}-{code}", size=size, languages=(code,), part_of=name)


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
CORPORA = {info.name: info for item in _TABLES["corpora"].items() for info in _corpora(*item)}
LEXICONS = {name: _take_files(name, entry)[0][0] for name, entry in _TABLES["lexicons"].items()}
