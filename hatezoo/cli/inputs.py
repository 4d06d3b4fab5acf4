"""Turning command-line arguments into posts and models, and checking output paths."""

import hashlib
import json
import os
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from hatezoo.console import note
from hatezoo.errors import HatezooError, HatezooWarning, unknown_choice
from hatezoo.files import check_writable, user_path

if TYPE_CHECKING:
    from hatezoo.data.tables import LabelledPosts, Row
    from hatezoo.scoring.scorer import Scorer

LANGUAGE_SAMPLE = 200
_NOT_FOR_TESTING = ("train", "val", "dev")


@dataclass(frozen=True)
class SelectedPosts:
    """The labelled posts that a command works on. `benign` is known only for a corpus.

    Several label columns are in `label_table`, and leave `labels` empty. `extra_columns` are any
    others that were asked for, such as the authors.
    """

    name: str
    texts: list[str]
    labels: list[str]
    splits: tuple[str, ...] = ()
    benign: str | None = None
    label_table: dict[str, list[int | None]] = field(default_factory=dict)
    extra_columns: Sequence[list[str]] = ()

    def record(self) -> dict[str, Any]:
        """A provenance record that identifies these posts, without their text or folder."""
        digest = hashlib.sha256(json.dumps(self.texts).encode()).hexdigest()
        return {"name": Path(self.name).name, "splits": list(self.splits), "sha256": digest}

    def __str__(self) -> str:
        part = f" ({' + '.join(self.splits)} split)" if self.splits else ""
        positives = [(name, column.count(1)) for name, column in self.label_table.items()]
        counts = [f"{name} {n:,}" for name, n in positives or Counter(self.labels).most_common()]
        listed = ", ".join(counts[:10]) + (", …" if counts[10:] else "")
        return f"{len(self.texts):,} posts of {self.name}{part}: {listed}"


def select_posts(
    source: str, purpose: Literal["train", "test"], split: str | None = None, **file_options: Any
) -> SelectedPosts:
    """Read a file, or else a corpus's official split for `purpose`.

    Besides the options of `open_table`, a file takes further columns as `also`, and a list of
    columns of 0, 1 and blank as its `label_column`.
    """
    from hatezoo.data.corpora import CORPORA, load_corpus

    if not is_corpus(source):
        if source.replace("-", "").isalnum() and not os.path.lexists(source):
            no_corpus = unknown_choice("corpus", source, CORPORA)
            raise HatezooError(f"{source} is not a file. {no_corpus}")
        if split is not None:
            raise HatezooError(f"--split is for a corpus, and {source} is not one. Leave it out.")
        return _read_file(source, purpose, **file_options)

    name = source.lower()
    for option, value in file_options.items():
        if value is not None:
            flag = f"--{option.replace('_', '-')}"
            raise HatezooError(f"{flag} is for a file, and {name} is a corpus. Leave it out.")
    if purpose == "train" and CORPORA[name].audit_only:
        raise HatezooError(f"{name} is reserved for the audit. Train on another corpus.")
    corpus, benign = load_corpus(name), CORPORA[name].benign
    if corpus.splits is None:
        if split is not None:
            raise HatezooError(f"{name} has no official splits. Leave out --split.")
        return SelectedPosts(name, corpus.texts, corpus.labels, benign=benign)

    splits = _choose_splits(sorted(set(corpus.splits)), purpose, split)
    rows = [row for row, part in enumerate(corpus.splits) if part in splits]
    texts, labels = [corpus.texts[row] for row in rows], [corpus.labels[row] for row in rows]
    return SelectedPosts(name, texts, labels, splits, benign)


def is_corpus(source: str) -> bool:
    """Whether `source` names a corpus. A file of the same name wins."""
    from hatezoo.data.corpora import CORPORA

    return source.lower() in CORPORA and not is_file(source)


def one_or_several(columns: list[str] | None) -> str | list[str] | None:
    """The values of `--label-column`, as `select_posts` takes them."""
    return columns[0] if columns and len(columns) == 1 else columns or None


def note_text_column(column: str, reading: Mapping[str, Any]) -> None:
    """Say which column holds the posts, unless the user did."""
    if reading.get("text_column") is None:
        note(f"Reading posts from the column {column!r}. --text-column chooses another.")


def _read_file(
    source: str,
    purpose: str,
    label_column: str | list[str] | None = None,
    also: Sequence[str] = (),
    **reading: Any,
) -> SelectedPosts:
    from hatezoo.data.tables.labels import read_columns, read_labelled

    name = "standard input" if source == "-" else source
    if isinstance(label_column, list):
        table, rows, cells = read_columns(source, label_column, **reading)
        note_text_column(table.text_column, reading)
        flags = {key: _zeros_and_ones(table.name, rows, key, cells[key]) for key in cells}
        return SelectedPosts(name, [row.text for row in rows], [], label_table=flags)
    posts = read_labelled(source, label_column=label_column, also=also, **reading)
    note_text_column(posts.text_column, reading)
    if purpose == "train":
        _refuse_single_row_classes(name, posts)
    return SelectedPosts(name, posts.texts, posts.labels, extra_columns=posts.extra_columns)


def _zeros_and_ones(
    file_name: str, rows: "list[Row]", column: str, cells: list[str]
) -> list[int | None]:
    from hatezoo.data.tables import label_key
    from hatezoo.data.tables.reading import row_error

    meanings = {"0": 0, "1": 1, "no": 0, "yes": 1, "": None}
    keys = {cell: label_key(cell) for cell in set(cells)}
    for row, cell in zip(rows, cells, strict=True):
        if keys[cell] not in meanings:
            problem = f"{column!r} is {cell[:60]!r}. Write 1, 0, or nothing where it is not known."
            raise row_error(file_name, row.number, problem)
    return [meanings[keys[cell]] for cell in cells]


def _refuse_single_row_classes(name: str, posts: "LabelledPosts") -> None:
    """`fit` refuses them too, but names a position in a list, not the row of the file."""
    from hatezoo.data.tables.reading import row_error

    counts = Counter(posts.labels)
    for label, number in zip(posts.labels, posts.row_numbers, strict=True):
        if counts[label] == 1:
            problem = (
                f"no other row has the label {label!r}. Correct it, add more, or drop the row."
            )
            raise row_error(name, number, problem)


def _choose_splits(available: list[str], purpose: str, asked: str | None) -> tuple[str, ...]:
    if asked is not None:
        if asked not in available:
            raise unknown_choice("split", asked, available)
        return (asked,)
    if purpose == "train":
        return ("train",)
    return tuple(split for split in available if split not in _NOT_FOR_TESTING)


def check_one_source(texts: list[str] | None, source: str | None) -> None:
    """Posts come as arguments, from `--input`, or else through a pipe."""
    if texts and source is not None:
        raise HatezooError("There are both posts and --input. Give one or the other.")
    if not texts and source is None and (sys.stdin is None or sys.stdin.isatty()):
        raise HatezooError("There is nothing to score. Give posts in quotes, or --input FILE.")


def typed_rows(arguments: Iterable[str]) -> "list[Row]":
    """The posts that were given as arguments."""
    from hatezoo.data.tables import Row
    from hatezoo.recipe import MAX_POST_LENGTH

    rows = []
    for number, argument in enumerate(arguments, start=1):
        # Python decoded the arguments by the locale, which need not be UTF-8.
        text = os.fsencode(argument).decode("utf-8", "replace")
        if len(text) > MAX_POST_LENGTH:
            raise HatezooError(f"Post {number} is over {MAX_POST_LENGTH:,} characters. Split it.")
        if argument == "-" or is_file(argument):
            message = f"{text!r} is scored as a post. To read posts from it, use --input {text}."
            warnings.warn(message, HatezooWarning, stacklevel=1)
        rows.append(Row(number, text, {"text": text}))
    return rows


def open_model(path: str | None, runtime: Literal["onnx", "keras"] = "onnx") -> "Scorer":
    """The saved model or preset that `--model` names, or else the default preset."""
    from hatezoo.registry import PRESETS
    from hatezoo.storage.saved import load_scorer

    if path is None:
        return load_scorer(PRESETS["default"], runtime)
    if is_model_name(path):
        raise HatezooError(
            f"{path} is not a trained model. Train it with 'hatezoo train FILE --model {path} "
            "--out my.hatezoo', then use --model my.hatezoo."
        )
    return load_scorer(path, runtime)


def warn_if_trained_on(scorer: "Scorer", posts: SelectedPosts, consequence: str) -> None:
    """Warn if the model's provenance shows that it was trained on these posts."""
    record, part = scorer.provenance, {"name": posts.name, "splits": list(posts.splits)}
    is_own = record.get("data", {}).get("sha256") == posts.record()["sha256"]
    if is_own or part in record.get("corpora", ()):
        message = f"The model was trained on these posts, so {consequence}"
        warnings.warn(message, HatezooWarning, stacklevel=1)


def is_model_name(word: str) -> bool:
    """Whether `word` names a model of the zoo, and no file."""
    if is_file(word):
        return False
    from hatezoo.registry import ALIASES, RECIPES

    return word.lower() in {*RECIPES, *ALIASES}


def is_file(word: str) -> bool:
    """Whether `word` is the path of anything but a folder, such as a file or a named pipe."""
    return os.path.lexists(word) and not Path(word).is_dir()


def refuse_to_overwrite(output: str | None, *inputs: str | None) -> None:
    """Raise an error if `output` is the same file as one of `inputs`."""
    for source in inputs:
        if output and source and is_file(source) and _location(output) == _location(source):
            raise HatezooError(f"Writing {output} would destroy an input. Name another file.")


def check_model_output(out: str, *inputs: str | None) -> None:
    """Refuse a bad `--out` before any long work."""
    if out == "-":
        raise HatezooError("A model cannot go to standard output. Name a file with --out.")
    refuse_to_overwrite(out, *inputs)
    check_writable(out)


def _location(path: str) -> str:
    return os.path.realpath(user_path(path))
