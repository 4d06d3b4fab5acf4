"""The design of a comparison: which posts each model trains on, and which it is tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hatezoo.data import splits
from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.data.posts import as_posts, encode_labels, find_benign
from hatezoo.errors import HatezooError, unknown_choice
from hatezoo.experiments.folds import Dataset, Split, count_test_repeats, fold_splits

FOLDS = 5
BINARY = ("benign", "harmful")
_TRAINING, _VALIDATION = {"train", "training"}, {"dev", "val", "valid", "validation"}
_MOST_PARTS = 20


@dataclass(frozen=True)
class SplitOptions:
    """How to compare. `compare` documents each field."""

    folds: int | None = None
    holdout: bool = False
    seeds: int = 1
    train_sizes: Sequence[int] = ()
    max_test_posts: int | None = None
    cross: bool = False
    binary: bool = False
    benign_label: Any = None

    def __post_init__(self) -> None:
        for name in ("folds", "seeds", "max_test_posts", "train_sizes"):
            values = self.train_sizes if name == "train_sizes" else [getattr(self, name)]
            if not all(n is None or (isinstance(n, int | np.integer) and n > 0) for n in values):
                raise HatezooError(f"{name} takes whole numbers above 0, not {values!r}.")
        if self.folds and (self.cross or self.holdout):
            raise HatezooError("--cross and --holdout use one split. Leave out --folds.")


@dataclass(frozen=True)
class DataSource:
    """A corpus or a user's labelled posts, with any given split (`parts`) or `groups`."""

    name: str
    texts: Any
    labels: Any
    parts: Any = None
    groups: Any = None
    benign: Any = None
    is_corpus: bool = False

    @classmethod
    def of(cls, corpus: Corpus) -> "DataSource":
        benign = CORPORA[corpus.name].benign if corpus.name in CORPORA else None
        benign = benign if benign in corpus.labels else None
        return cls(corpus.name, corpus.texts, corpus.labels, corpus.splits, None, benign, True)


@dataclass(frozen=True)
class Design:
    """One corpus with its splits, which all the models share. `protocol` says how it was split."""

    name: str
    data: Dataset
    benign: Any
    protocol: str
    rows: np.ndarray
    """Each post's position in its own corpus, as a dataset across corpora holds several."""

    def sampled(self, size: int | None, seed: int) -> Dataset:
        """The dataset with `size` of each split's training posts, drawn anew for each seed."""

        def sample(split: Split) -> Split:
            drawn = splits.stratified_sample(self.data.labels[split.train], size or 0, seed)
            return replace(split, train=split.train[drawn]) if size else split

        return replace(self.data, splits=[sample(split) for split in self.data.splits])


def make_designs(sources: Sequence[DataSource], protocol: SplitOptions) -> list[Design]:
    """A design for each source. The splits never depend on the seeds or on the models."""
    if len({source.name for source in sources}) < len(sources):
        raise HatezooError("Two of the corpora have the same name. Rename one.")
    if protocol.cross and len(sources) < 2:
        raise HatezooError("--cross needs two corpora or more. Name another.")
    designs = [_design(source, protocol) for source in sources]
    kinds = {(tuple(design.data.classes), design.benign) for design in designs}
    if protocol.binary or (protocol.cross and len(kinds) > 1):
        designs = [_binary(design) for design in designs]
    return _crossed(designs) if protocol.cross else designs


def _design(source: DataSource, protocol: SplitOptions) -> Design:
    texts = as_posts(source.texts)
    classes, labels = encode_labels(source.labels, len(texts))
    names, asked = [str(name) for name in classes], source.benign or protocol.benign_label
    if asked is not None and str(asked) not in names:
        raise unknown_choice(f"benign label of {source.name}", asked, names)
    benign = classes[find_benign(classes, labels) if asked is None else names.index(str(asked))]
    found, how = _split(source, texts, np.array(names)[labels], protocol)
    if most := protocol.max_test_posts:
        how += f"; at most {most:,} posts in a test"
        for at, split in enumerate(found):
            tests = split.tests.items()
            fewer = {k: rows[splits.stratified_sample(labels[rows], most, 0)] for k, rows in tests}
            found[at] = replace(split, tests=fewer)
    repeats = count_test_repeats([splits.near_key(text) for text in texts], found).total()
    if repeats and not protocol.cross:
        tested = sum(len(split.tested) for split in found)
        how += f"; {repeats:,} of {tested:,} test posts nearly repeat a training post"
    data = Dataset(texts, classes, labels, found)
    return Design(source.name, data, benign, how, np.arange(len(texts)))


def _split(
    source: DataSource, texts: list[str], labels: Any, asked: SplitOptions
) -> tuple[list[Split], str]:
    """The splits, and how they were made in words."""
    rows, is_single = np.arange(len(texts)), asked.holdout or asked.cross
    if source.parts is not None:
        if source.groups is not None or (asked.folds and not source.is_corpus):
            raise HatezooError("A given split decides the folds. Leave out the groups and folds.")
        parts = np.char.lower(_column(source.parts, len(texts), "split"))
        names, is_train = set(parts.tolist()), np.isin(parts, list(_TRAINING))
        tests = sorted(names - _TRAINING - _VALIDATION or names - _TRAINING)
        if (
            not 2 <= len(names) <= _MOST_PARTS
            or not tests
            or ("test" in names and not is_train.any())
        ):
            raise HatezooError(
                f"The split of {source.name} must be 'train' and a test such as 'test', or else "
                f"each post's fold, of 2 to {_MOST_PARTS}."
            )
        whose = "official" if source.is_corpus else "given"
        if is_train.any() and not asked.folds:
            held = {test: rows[parts == test] for test in tests}
            return [Split(rows[is_train], held)], f"the {whose} split"
        if not (asked.folds or is_single):
            return fold_splits(parts, rows), f"the {len(names)} {whose} folds"
        rows = rows[is_train] if is_train.any() else rows

    folds, together = asked.folds or FOLDS, "near-repeats" if source.groups is None else "groups"
    if source.groups is None:
        fold_of = splits.assign_folds(labels[rows], splits.group_repeats(texts)[rows], folds, 0)
    else:
        groups = _column(source.groups, len(texts), "group")
        fold_of = splits.assign_group_folds(labels, groups, folds, 0)
    if is_single:
        held = {"test": rows[fold_of == 0]}
        return [
            Split(rows[fold_of != 0], held)
        ], f"a stratified fifth held out, {together} together"
    within = " of the training split" * (len(rows) < len(texts))
    return fold_splits(fold_of, rows), f"{folds} stratified folds{within}, {together} together"


def _column(values: Any, size: int, what: str) -> np.ndarray:
    import pandas as pd

    if np.ndim(values) != 1 or len(values) != size:
        raise HatezooError(f"There are {size:,} posts. Give one {what} for each.")
    cells = ["" if pd.isna(value) else str(value).strip() for value in values]
    if "" in cells:
        raise HatezooError(f"The {what} at position {cells.index('')} is missing. Fill it in.")
    return np.array(cells)


def _binary(design: Design) -> Design:
    is_harmful = design.data.labels != design.data.classes.index(design.benign)
    data = replace(design.data, classes=BINARY, labels=is_harmful.astype(int))
    protocol = f"{design.protocol}; {str(design.benign)!r} against all other classes"
    return replace(design, data=data, benign=BINARY[0], protocol=protocol)


def _crossed(designs: list[Design]) -> list[Design]:
    """Train on each corpus and test on all. Training posts that repeat a test post are dropped."""
    starts = np.cumsum([0, *(len(design.rows) for design in designs[:-1])])
    placed = list(zip(designs, starts, strict=True))
    texts = [text for design in designs for text in design.data.texts]
    labels = np.concatenate([design.data.labels for design in designs])
    rows = np.concatenate([design.rows for design in designs])
    tests = {design.name: design.data.splits[0].tested + start for design, start in placed}
    is_tested = splits.repeats_any(texts, (texts[row] for own in tests.values() for row in own))
    crossed = []
    for design, start in placed:
        train = design.data.splits[0].train + start
        data = Dataset(texts, design.data.classes, labels, [Split(train[~is_tested[train]], tests)])
        protocol = f"{design.protocol}; no training post repeats any corpus's test post"
        crossed.append(replace(design, data=data, protocol=protocol, rows=rows))
    return crossed
