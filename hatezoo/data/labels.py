"""Reading a caller's labels, and lining them up with a model's classes."""

import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from hatezoo.errors import HatezooError, HatezooWarning, unknown_choice

_BENIGN_NAMES = {
    *("0", "00", "false", "no", "n", "ok", "okay", "none", "neither", "normal", "neutral", "nag"),
    *("benign", "clean", "safe", "fine", "harmless", "acceptable", "allowed", "approved", "ham"),
    *("not", "inoffensive", "keep", "kept"),
}
_HARM_NAMES = ("hate", "hateful", "hatespeech", "toxic", "offensive", "abusive", "aggressive")
_BENIGN_NAMES |= {
    negation + harm for negation in ("no", "non", "not", "un") for harm in (*_HARM_NAMES, "flagged")
}
_LABELS_SHOWN = 6


@dataclass(frozen=True)
class LabelTable:
    """Several labels a post: a column of `values` for each of `names`, holding 0, 1 or NaN."""

    names: list[Any]
    values: np.ndarray


def as_label_table(labels: Any, posts: int) -> LabelTable | None:
    """The table in a DataFrame, a dict of columns, a matrix or a list of rows; else None.

    Columns without names are numbered from 0. A matrix of one column is not a table.
    """
    columns = _named_columns(labels)
    if columns is None:
        return None
    names = [plain(name) for name, _ in columns]
    if not names or len(set(map(str, names))) < len(names):
        raise HatezooError(f"The label columns are {names}. Give each a name of its own.")
    values = np.empty((posts, len(names)))
    for at, (name, column) in enumerate(columns):
        cells = as_column(column, f"labels in {name!r}")
        if len(cells) != posts:
            raise HatezooError(
                f"There are {posts:,} posts and {len(cells):,} labels in {name!r}. Give one each."
            )
        values[:, at] = _zeros_and_ones(cells, name)
    return LabelTable(names, values)


def match_labels(labels: Sequence[Any], classes: Sequence[Any]) -> np.ndarray:
    """Each label's index among `classes`: of the same spelling, or else the same `label_key`."""
    index_of = {label: class_index(label, classes) for label in dict.fromkeys(labels)}
    for label, index in index_of.items():
        if index is None:
            raise HatezooError(
                f"The label {str(label)[:60]!r} is not one of the model's classes: "
                f"{', '.join(map(str, classes))}. Rename it, or train a model on these labels."
            )
    return np.array([index_of[label] for label in labels], dtype=np.int64)


def class_index(label: Any, classes: Sequence[Any]) -> int | None:
    """Where `label` is among `classes`, however it is spelled, or None."""
    from hatezoo.data.tables import label_key

    names = [str(name) for name in classes]
    if str(label) in names:
        return names.index(str(label))
    keys, key = [label_key(name) for name in classes], label_key(label)
    return keys.index(key) if keys.count(key) == 1 else None


def harmful_rows(
    labels: Iterable[Any],
    classes: Sequence[Any] = (),
    benign: int | None = None,
    *,
    benign_label: Any = None,
) -> np.ndarray:
    """Whether each label marks a post that a model should flag.

    Args:
        labels: A label for each post, such as `ok` or `removed`.
        classes: The model's classes. Labels that are all among them mean what they mean there.
        benign: The index of the model's harmless class.
        benign_label: The label of the harmless posts; every other label is harmful. Without it,
            one of two labels is taken for harmless if its name says so, with a warning.
    """
    from hatezoo.data.tables import label_key

    rows = label_column(labels)
    spellings = {label: label_key(label) for label in dict.fromkeys(rows)}
    distinct = list({key: label for label, key in spellings.items()}.values())
    if benign_label is not None:
        if label_key(benign_label) not in spellings.values():
            raise unknown_choice("benign label", benign_label, distinct[:_LABELS_SHOWN])
    elif benign is not None and all(class_index(one, classes) is not None for one in spellings):
        return match_labels(rows, classes) != benign
    else:
        benign_label = _benign_by_name(distinct, classes, benign)
    benign_key = label_key(benign_label)
    return np.array([spellings[label] != benign_key for label in rows], dtype=bool)


def label_column(labels: Any) -> list[Any]:
    """One label for each post, as plain Python values. None may be missing."""
    rows = [plain(label) for label in as_column(labels, "labels")]
    for position, label in enumerate(rows):
        if isinstance(label, list | tuple | Set | Mapping | np.ndarray):
            raise HatezooError(f"The label at position {position} has several values. Give one.")
        if is_missing(label) or (isinstance(label, str) and not label.strip()):
            raise HatezooError(
                f"The label at position {position} is missing. Label or drop such rows."
            )
    return rows


def sounds_benign(label: Any) -> bool:
    """Whether a label is named like a harmless class, as `ok`, `0` and `not hate` are."""
    return "".join(filter(str.isalnum, str(label).casefold())) in _BENIGN_NAMES


def as_column(values: Any, what: str) -> list[Any]:
    """A list from a list, a Series, an array or a table of one column. `what` names them."""
    dimensions = getattr(values, "ndim", 1)
    if dimensions == 2 and values.shape[1] == 1:
        return list(np.asarray(values, dtype=object)[:, 0])
    if dimensions != 1:
        raise HatezooError(f"The {what} have the shape {values.shape}. Give one column of them.")
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping | Set):
        raise HatezooError(f"The {what} must be a list or a Series, not {type(values).__name__}.")
    return list(values)


def plain(value: Any) -> Any:
    """A NumPy scalar as its Python value."""
    return value.item() if isinstance(value, np.generic) else value


def is_missing(value: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    if isinstance(value, float | np.floating):
        return not np.isfinite(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _benign_by_name(labels: list[Any], classes: Sequence[Any], benign: int | None) -> Any:
    def is_benign(label: Any) -> bool:
        index = class_index(label, classes)
        return sounds_benign(label) if index is None else index == benign

    found = list(filter(is_benign, labels))
    if len(labels) != 2 or len(found) != 1:
        shown = ", ".join(repr(str(label)[:60]) for label in labels[:_LABELS_SHOWN])
        more = " and others" if len(labels) > _LABELS_SHOWN else ""
        known = f" The model's classes are {', '.join(map(str, classes))}." if classes else ""
        raise HatezooError(
            f"Cannot tell which label marks the harmless posts: {shown}{more}.{known} "
            "Name it with --benign-label, or benign_label in Python."
        )
    (harmful,) = (label for label in labels if label is not found[0])
    message = (
        f"Taking the label {str(found[0])!r} as harmless, and {str(harmful)[:60]!r} as a post to "
        "flag. To say so, or the reverse, use --benign-label, or benign_label in Python."
    )
    warnings.warn(message, HatezooWarning, stacklevel=4)
    return found[0]


def _named_columns(labels: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(labels, Mapping):
        return list(labels.items())
    if isinstance(labels, list | tuple) and labels and all(map(_is_row, labels)):
        if len(set(map(len, labels))) > 1:
            raise HatezooError(
                "The posts have different numbers of labels. Give a table of 0 and 1 with a column "
                "for each label, as scikit-learn's MultiLabelBinarizer makes."
            )
        return list(enumerate(zip(*labels, strict=True))) if len(labels[0]) > 1 else None
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return None
    cells = labels.toarray() if hasattr(labels, "toarray") else np.asarray(labels, dtype=object)
    return list(zip(getattr(labels, "columns", range(shape[1])), cells.T, strict=True))


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _zeros_and_ones(cells: list[Any], name: Any) -> list[float]:
    from hatezoo.data.tables import label_key

    key_of, meanings = cache(label_key), {"0": 0.0, "1": 1.0, "": np.nan}
    keys = ["" if is_missing(cell) else key_of(str(cell)) for cell in cells]
    for position, key in enumerate(keys):
        if key not in meanings:
            raise HatezooError(
                f"The label {name!r} at position {position} is {str(cells[position])[:60]!r}. "
                "With several label columns, each cell must be 0, 1 or missing."
            )
    return [meanings[key] for key in keys]
