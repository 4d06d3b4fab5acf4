"""What a caller's labels mean: the classes, and which of them is harmless.

Names decide, never frequency. Where they do not settle it, no class is taken for harmless.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from functools import cache
from typing import Any, Protocol

import numpy as np

from hatezoo.errors import HatezooError, unknown_choice

_HARMLESS_WORDS = (
    "ok okay normal neutral benign clean safe fine good harmless acceptable appropriate allow "
    "allowed approve approved keep kept publish published visible civil polite friendly respectful "
    "kind supportive counter counterspeech ham nag inoffensive"
)
_HARMFUL_WORDS = (
    "hate hateful hatespeech hs toxic toxicity offensive offence offense abuse abusive aggressive "
    "aggression harm harmful harassment bullying cyberbullying insult insulting threat obscene "
    "profanity rude racist racism sexist sexism misogyny misogynous spam bad inappropriate "
    "violation flag flagged remove removed delete deleted block blocked ban banned hidden reported"
)
_IS_HARMFUL = dict.fromkeys(_HARMLESS_WORDS.split(), False) | dict.fromkeys(
    _HARMFUL_WORDS.split(), True
)
# A column that is named by these alone has 0 for harmless.
_NEUTRAL = "labels?|class(es)?|category|target|y|column|gold|truth"
_FILLER = re.compile(
    f"{_NEUTRAL}|train|test|binary|score|is|was|has|contains|should|be|speech|language|content"
)
_NEGATIONS = ("no", "non", "not", "un")
_NO_HARM = ("none", "neither", "not")
_UNCLEAR = ("positive", "0", "unsure", "unclear", "unknown", "maybe", "skip", "skipped", "ignore")

# A leading zero marks a code, so "007" is not 7.
_NUMBER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,19})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,2})?")
_BOOLEANS = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}
_LIST_OF_ONE = re.compile(r"""\[\s*(?:"([^"\\]+)"|'([^'\\]+)'|([0-9.]+))\s*\]""")
_LIST_OR_OBJECT = re.compile(r"""(?s)[\[{(]\s*(?:["'\[{0-9].*|.*,.*)?[\]})]""")
_SHOWN = 6


class Classes(Protocol):
    """A trained model's classes, and the index of its harmless one."""

    @property
    def classes(self) -> Sequence[Any]: ...
    @property
    def benign(self) -> int | None: ...


class LabelColumn(list[Any]):
    """A file's labels. Like a pandas Series it has a `name`, which says what 0 and 1 mean.

    If they come from several files, `file` is empty and each of `rows` names its own.
    """

    def __init__(self, labels: Iterable[Any], name: str, file: str, rows: Sequence[Any]) -> None:
        super().__init__(labels)
        self.name, self.file, self.rows = name, file, rows


def column_name(labels: Any) -> Any:
    """The name of a Series, a `LabelColumn`, or a DataFrame's or Hugging Face dataset's column."""
    if hasattr(labels, "columns"):
        return labels.columns[0]
    return getattr(labels, "name", getattr(labels, "column_name", None))


def place(labels: Any, position: int) -> str:
    """Where a label is, for a message: its row of a file, or else its position."""
    if isinstance(labels, LabelColumn) and len(labels.rows) == len(labels):
        if not labels.file:
            return f"at row {labels.rows[position]}"
        return f"in {labels.name!r} at row {labels.rows[position]} of {labels.file}"
    return f"at position {position}"


def listed_labels(labels: Sequence[Any]) -> str:
    """The first few labels, for a message."""
    shown = ", ".join(repr(str(label)[:60]) for label in labels[:_SHOWN])
    return shown + (" and others" if labels[_SHOWN:] else "")


# Spellings


def label_key(label: object) -> str:
    """A label in normal form, for comparing spellings. It is empty for a missing label.

    Case, surrounding spaces and a final full stop do not count, and 1, "1.0", True and "yes" are
    equal.
    """
    key = "" if is_missing(label) else unicodedata.normalize("NFKC", str(label)).casefold()
    key = tidy(" ".join(key.split()))
    key = tidy(key.removesuffix(".")) or key
    return _BOOLEANS.get(key, key)


def tidy(label: str) -> str:
    """A label without spaces around it, a number's trailing zeros, or a list's brackets."""
    label = unicodedata.normalize("NFC", label).strip()
    if alone := _LIST_OF_ONE.fullmatch(label):
        label = "".join(alone.groups(""))
    return f"{Decimal(label).normalize() + 0:f}" if _NUMBER.fullmatch(label) else label


def usual_spellings(labels: Iterable[Any]) -> dict[Any, Any]:
    """Map each spelling to its class's commonest. A tie goes to the case of the other labels."""
    counts = Counter(labels)
    styles: Counter[tuple[bool, bool]] = Counter()
    for label, count in counts.items():
        styles[str(label).islower(), str(label).isupper()] += count

    def rank(label: Any) -> tuple[int, int, int, bool, str]:
        text = str(label)
        in_style = styles[text.islower(), text.isupper()]
        return -counts[label], -in_style, len(text), not text.islower(), text

    best: dict[str, Any] = {}
    return {label: best.setdefault(label_key(label), label) for label in sorted(counts, key=rank)}


def class_index(label: Any, classes: Sequence[Any]) -> int | None:
    """Where `label` is among `classes`, however it is spelled, or None."""
    names = [str(name) for name in classes]
    if str(label) in names:
        return names.index(str(label))
    keys, key = [label_key(name) for name in classes], label_key(label)
    return keys.index(key) if keys.count(key) == 1 else None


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


# The harmless class


def find_harmless(
    classes: Sequence[Any], named: Any = None, column: Any = None, model: Classes | None = None
) -> int | None:
    """The index of the harmless class, or None where nothing settles it.

    Args:
        classes: The distinct labels.
        named: The caller's `benign_label`, which overrules the rest.
        column: The name of the labels' column: 1 is harmless in `approved`, and 0 in `toxic`.
        model: Labels that are all among its classes mean what they mean there.
    """
    if named is not None:
        if (index := class_index(named, classes)) is None:
            raise unknown_choice("benign label", named, classes[:_SHOWN])
        return index
    # PostgreSQL writes booleans as t and f.
    keys = [{"t": "1", "f": "0"}.get(key, key) for key in map(label_key, classes)]
    one_is_harmful = names_harm(column)
    is_yes_or_no = sorted(keys) == ["0", "1"]
    if is_yes_or_no and one_is_harmful is not None:
        return keys.index("0" if one_is_harmful else "1")
    if model and model.benign is not None:
        in_model = [class_index(label, model.classes) for label in classes]
        if None not in in_model:
            return in_model.index(model.benign) if model.benign in in_model else None
    if is_yes_or_no:
        words = _words(column)
        is_neutral = all(map(_FILLER.fullmatch, words)) and re.search(_NEUTRAL, " ".join(words))
        return keys.index("0") if is_neutral or not words else None
    # These may be harmless too. And `none` in a column `approved` is not.
    unclear = (*_UNCLEAR, *(_NO_HARM if one_is_harmful is False else ()))
    found = [at for at, one in enumerate(classes) if sounds_harmless(one) or keys[at] in unclear]
    return found[0] if len(found) == 1 and keys[found[0]] not in unclear else None


def sounds_harmless(label: Any) -> bool:
    """Whether a class is named like `ok`, `neither` or `not hate`. A number never is."""
    return label_key(label) in _NO_HARM or names_harm(label) is False


def names_harm(name: Any) -> bool | None:
    """True for a name like `is_toxic` or `not ok`, False for `approved` or `non-hate`, else None.

    One unknown word leaves it open, since `hate_free` and `abuse_checked` do not name harm.
    """
    words = [word for word in _words(name) if not _FILLER.fullmatch(word)]
    for negation in ("", *_NEGATIONS):
        if words and words[0].startswith(negation):
            rest = filter(None, [words[0].removeprefix(negation), *words[1:]])
            kinds = {_IS_HARMFUL.get(word) for word in rest}
            if kinds in ({True}, {False}):
                return kinds.pop() != bool(negation)
    return None


def _words(name: Any) -> list[str]:
    """The words of a name such as `isToxic` or `label_2`, without its numbers."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", "" if name is None else str(name))
    return re.findall(r"[^\W\d_]+", spaced.casefold())


# One label a post


def read_classes(labels: Any) -> tuple[list[Any], np.ndarray, np.ndarray | None]:
    """The sorted classes of a column, each row's index among them, and any soft labels.

    Fractions from 0 to 1 are soft labels of the classes 0 and 1, which divide at 0.5.
    """
    rows = label_column(labels)
    spelling = usual_spellings(rows)
    keys = {label: label_key(label) for label in spelling}
    if all(map(_NUMBER.fullmatch, keys.values())) and any("." in key for key in keys.values()):
        shares = np.array([float(keys[label]) for label in rows])
        if (is_outside := (shares < 0) | (shares > 1)).any():
            at = int(is_outside.argmax())
            raise HatezooError(
                f"The label {place(labels, at)} is {rows[at]}: these are ratings, not classes. "
                "Scale them to fractions from 0 to 1, or replace them by named classes."
            )
        return [0, 1], (shares >= 0.5).astype(np.int64), np.column_stack([1 - shares, shares])
    known = set(keys.values())
    for label, key in keys.items():
        if problem := _why_no_class(key, known):
            raise HatezooError(
                f"The label {place(labels, rows.index(label))} is {str(label)[:60]!r}, {problem}"
            )
    distinct = set(spelling.values())
    try:
        classes = sorted(distinct)
    except TypeError:
        classes = sorted(distinct, key=repr)
    index_of = {label: index for index, label in enumerate(classes)}
    return classes, np.array([index_of[spelling[label]] for label in rows], dtype=np.int64), None


def _why_no_class(key: str, keys: Set[str]) -> str | None:
    """What is wrong with a label among `keys` that is a list, joined labels or a stray fraction."""
    if re.fullmatch(r"0?[.,][0-9]*[2-9][0-9]*|[0-9.]+ ?%", key):
        return "a fraction. Make every label a number from 0 to 1, written as 0.6."
    # A comma may be within one name, so a part must be a label; with a space or a slash, all must.
    for separators, enough in (("[#|]", bool), ("[;,]", any), ("[ /+&]+", all)):
        parts = [label_key(part) for part in re.split(separators, key) if part]
        is_vector = set(parts) <= {"0", "1"}
        is_joined = parts[1:] and (is_vector or enough([part in keys for part in parts]))
        if is_joined or _LIST_OR_OBJECT.fullmatch(key):
            return (
                "which is a list of labels, not a class. Give each harmful label a column of 0 "
                "and 1, and repeat --label-column for each (in Python, pass those columns)."
            )
    return None


def label_column(labels: Any) -> list[Any]:
    """One label for each post, as plain Python values. None may be missing."""
    rows = as_column(labels, "labels")
    for position, label in enumerate(rows):
        label = rows[position] = plain(label[0] if _is_row(label) and len(label) == 1 else label)
        if isinstance(label, list | tuple | Set | Mapping | np.ndarray):
            raise HatezooError(
                f"The label {place(labels, position)} has several values. Give one, or a table of "
                "0 and 1 with a column for each label, as scikit-learn's MultiLabelBinarizer makes."
            )
        if is_missing(label) or (isinstance(label, str) and not label.strip()):
            raise HatezooError(
                f"The label {place(labels, position)} is missing. Label or drop such rows."
            )
    return rows


# Several labels a post


def read_label_table(labels: Any, posts: int) -> tuple[list[Any], np.ndarray] | None:
    """The names and the cells (0 to 1, or NaN) of a DataFrame, a dict of columns or a matrix.

    Columns without names are numbered from 0. Anything else, such as a matrix of one column, is
    not a table, and gives None.
    """
    columns = _named_columns(labels)
    if columns is None:
        return None
    names = [plain(name) for name, _ in columns]
    if not names or len(set(map(str, names))) < len(names):
        raise HatezooError(f"The label columns are {names}. Give each a name of its own.")
    values = np.empty((posts, len(names)))
    key_of = cache(label_key)
    for at, (name, column) in enumerate(columns):
        cells = as_column(column, f"labels in {name!r}")
        if len(cells) != posts:
            raise HatezooError(
                f"There are {posts:,} posts and {len(cells):,} labels in {name!r}. Give one each."
            )
        for position, cell in enumerate(cells):
            key = "" if is_missing(cell) else key_of(str(cell))
            if key and not (_NUMBER.fullmatch(key) and 0 <= float(key) <= 1):
                which = "" if isinstance(column, LabelColumn) else f"{name!r} "
                raise HatezooError(
                    f"The label {which}{place(column, position)} is {str(cell)[:60]!r}. "
                    "With several label columns, each cell must be from 0 to 1, or missing."
                )
            values[position, at] = float(key or "nan")
    return names, values


def _named_columns(labels: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(labels, Mapping):
        return list(labels.items())
    if isinstance(labels, list | tuple) and labels and all(map(_is_row, labels)):
        is_matrix = len(set(map(len, labels))) == 1 and len(labels[0]) > 1
        return list(enumerate(zip(*labels, strict=True))) if is_matrix else None
    shape: tuple[int, ...] = getattr(labels, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return None
    cells = labels.toarray() if hasattr(labels, "toarray") else np.asarray(labels, dtype=object)
    return list(zip(getattr(labels, "columns", range(shape[1])), cells.T, strict=True))


def _is_row(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)


# Columns and cells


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
