"""Several files of labelled posts as one, such as each week's."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from hatezoo.data.labels import (
    LabelColumn,
    class_index,
    column_name,
    find_harmless,
    label_key,
    listed_labels,
    read_classes,
    usual_spellings,
)
from hatezoo.data.posts import Corpus
from hatezoo.data.splits import near_key
from hatezoo.errors import HatezooError, warn


def join_corpora(parts: Sequence[Corpus], benign_label: Any = None) -> Corpus:
    """The posts of all the parts. One that a later part repeats has only the later label."""
    name = " + ".join(Path(part.name).name for part in parts)
    texts = [text for part in parts for text in part.texts]
    if parts[0].labels:
        labels, benign = _common_labels(parts, benign_label)
        joined = Corpus(name, texts, labels, benign=benign)
    else:
        columns = zip(*(part.annotations.values() for part in parts), strict=True)
        cells = [_joined(parts, column) for column in columns]
        joined = Corpus(name, texts, [], None, dict(zip(parts[0].annotations, cells, strict=True)))

    keys = list(map(near_key, texts))
    part_of = [at for at, part in enumerate(parts) for _ in part.texts]
    last = {key: row for row, key in enumerate(keys)}
    repeated = {row for row, key in enumerate(keys) if part_of[row] < part_of[last[key]]}
    if repeated:
        changed = sum(
            any(label_key(one[row]) != label_key(one[last[keys[row]]]) for one in _labels(joined))
            for row in repeated
        )
        warn(
            f"Left out {len(repeated):,} of the posts, which a later file repeats. Its label wins, "
            f"and differs for {changed:,} of them."
        )
    return joined.take(row for row in range(len(texts)) if row not in repeated)


def _labels(posts: Corpus) -> list[list[Any]]:
    return [posts.labels] if posts.labels else list(posts.annotations.values())


def _joined(parts: Sequence[Corpus], columns: Sequence[Sequence[Any]]) -> LabelColumn:
    """One column, which still knows each label's row and file."""
    rows = [
        f"{row} of {part.name}"
        for part in parts
        for row in getattr(_labels(part)[0], "rows", range(1, len(part.texts) + 1))
    ]
    return LabelColumn(chain(*columns), column_name(_labels(parts[0])[0]), "", rows)


def _common_labels(parts: Sequence[Corpus], benign_label: Any) -> tuple[LabelColumn, str | None]:
    """The labels in one spelling, and the harmless one.

    Harmless classes of different names become one. Beside named classes, 0 and 1 take their names.
    """
    spelled = [{label_key(label): label for label in part.labels} for part in parts]
    harmless = [_harmless_key(part, benign_label) for part in parts]
    is_coded = [all(key.replace(".", "").isdigit() for key in keys) for keys in spelled]
    named = {k: v for at, keys in enumerate(spelled) if not is_coded[at] for k, v in keys.items()}
    known = [key for key in harmless if key in named or (key and not named)]
    benign = label_key(benign_label) if label_key(benign_label) in known else [*known, None][0]
    harmful = [key for key in named if key not in harmless]

    columns = []
    for part, keys, own, coded in zip(parts, spelled, harmless, is_coded, strict=True):
        new = {own: benign} if own and named and own != benign else {}
        if coded and (named or own not in (None, benign)):
            if not (own and benign and len(harmful) == 1 and set(keys) <= {"0", "1"}):
                raise HatezooError(
                    f"Cannot tell how the labels of {part.name}, {listed_labels([*keys.values()])}"
                    ", match the other files'. Use the same labels, with the same meaning, in "
                    "each, and name the harmless one with --benign-label."
                )
            new = dict.fromkeys(keys, harmful[0]) | new
        names = {key: named[new[key] or key] for key in keys if key in new}
        if names:
            taken = ", ".join(f"{keys[key]!r} as {name!r}" for key, name in names.items())
            warn(f"{part.name}: taking {taken}.")
        columns.append([names.get(label_key(label), label) for label in part.labels])
    labels = _joined(parts, columns)
    labels[:] = map(usual_spellings(labels).get, labels[:])
    return labels, next((label for label in labels if label_key(label) == benign), None)


def _harmless_key(part: Corpus, benign_label: Any) -> str | None:
    classes, _, _ = read_classes(part.labels)
    is_here = benign_label is not None and class_index(benign_label, classes) is not None
    at = find_harmless(classes, benign_label if is_here else part.benign, column_name(part.labels))
    return None if at is None else label_key(classes[at])
