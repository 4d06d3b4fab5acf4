"""Turning command-line arguments into posts and models, and checking output paths."""

import hashlib
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from hatezoo.console import note
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.files import check_output

if TYPE_CHECKING:
    from hatezoo.data.posts import Corpus, EncodedPosts
    from hatezoo.data.tables import Row
    from hatezoo.scoring.scorer import Scorer

_NOT_FOR_TESTING = {"train", "val", "dev"}


def select_posts(
    source: str,
    purpose: Literal["train", "test"],
    split: str | None = None,
    prefer: Sequence[str] = (),
    **file_options: Any,
) -> "Corpus":
    """Read a file, or else a corpus's official split for `purpose`.

    `prefer` and the `file_options` are those of `read_labelled`.
    """
    from hatezoo.data.corpora import CORPORA, load_corpus
    from hatezoo.data.labels import column_name
    from hatezoo.data.tables import read_labelled

    if not is_corpus(source):
        if source.replace("-", "").isalnum() and not os.path.lexists(source):
            no_corpus = unknown_choice("corpus", source, CORPORA)
            raise HatezooError(f"{source} is not a file. {no_corpus}")
        if split is not None:
            raise HatezooError(f"--split is for a corpus, and {source} is not one. Leave it out.")
        posts = read_labelled(source, prefer=prefer, **file_options)
        note_text_column(str(posts.text_column), file_options)
        if posts.labels and file_options.get("label_column") is None:
            column = column_name(posts.labels)
            note(f"Reading labels from the column {column!r}. --label-column chooses another.")
        return posts

    name = source.lower()
    for option, value in file_options.items():
        if value is not None:
            flag = f"--{option.replace('_', '-')}"
            raise HatezooError(f"{flag} is for a file, and {name} is a corpus. Leave it out.")
    if purpose == "train" and CORPORA[name].audit_only:
        raise HatezooError(f"{name} is reserved for the audit. Train on another corpus.")
    corpus = load_corpus(name)
    if corpus.splits is None:
        if split is not None:
            raise HatezooError(f"{name} has no official splits. Leave out --split.")
        return corpus
    available = sorted(set(corpus.splits))
    if split not in (None, *available):
        raise unknown_choice("split", split, available)
    usual = {"train"} if purpose == "train" else set(available) - _NOT_FOR_TESTING
    chosen = usual if split is None else {split}
    return corpus.take(row for row, part in enumerate(corpus.splits) if part in chosen)


def posts_record(posts: "Corpus") -> dict[str, Any]:
    """What a model's provenance says of its posts: no text, and no folder."""
    return {"name": Path(posts.name).name, "splits": sorted(set(posts.splits or ()))}


def posts_digest(posts: "Corpus") -> str:
    """The SHA-256 of the texts."""
    return hashlib.sha256(json.dumps(posts.texts).encode()).hexdigest()


def describe_posts(posts: "Corpus", data: "EncodedPosts") -> str:
    """Such as `300 posts of trac (train split): NAG 200, OAG 100`, for those that are in `data`."""
    splits = " + ".join(posts_record(posts)["splits"])
    counts = list(zip(data.classes, data.counts.tolist(), strict=True))
    if not data.multi_label:
        counts.sort(key=lambda pair: -pair[1])
    listed = ", ".join(f"{name} {n:,}" for name, n in counts[:10]) + (", …" if counts[10:] else "")
    return f"{len(data):,} posts of {posts.name}{f' ({splits} split)' if splits else ''}: {listed}"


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
        if argument == "-" or (is_file(argument) and Path(argument).suffix):
            raise HatezooError(
                f"{text!r} names an input, not a post. To read posts from it, use --input {text}."
            )
        rows.append(Row(number, text, {"text": text}))
    return rows


def open_model(
    path: str | None, runtime: Literal["onnx", "keras"] = "onnx", threshold: float | None = None
) -> "Scorer":
    """The saved model or preset that `--model` names, or else the default preset."""
    from hatezoo.registry import PRESETS
    from hatezoo.storage.saved import load_scorer

    if path is not None and is_model_name(path):
        raise HatezooError(
            f"{path} is not a trained model. Train it with 'hatezoo train FILE --model {path} "
            "--out my.hatezoo', then use --model my.hatezoo."
        )
    scorer = load_scorer(PRESETS["default"] if path is None else path, runtime)
    if threshold is not None:
        scorer.set_threshold(threshold)
    return scorer


def is_model_name(word: str) -> bool:
    """Whether `word` names a model of the zoo, and no file."""
    from hatezoo.registry import RECIPES

    return word.lower() in RECIPES and not is_file(word)


def is_file(word: str) -> bool:
    """Whether `word` is the path of anything but a folder, such as a file or a named pipe."""
    return os.path.lexists(word) and not Path(word).is_dir()


def check_model_output(
    out: str, kind: str, is_ours: Callable[[Path], object], *inputs: str | None
) -> None:
    """Refuse a bad `--out` before any long work, by the rule of `check_output`."""
    if out == "-":
        raise HatezooError("A model cannot go to standard output. Name a file with --out.")
    check_output(out, kind, is_ours, inputs=inputs)
