"""The design of a comparison: which posts each model trains on, and which it is tested on."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hatezoo.data import splits
from hatezoo.data.corpora import CORPORA
from hatezoo.data.labels import as_column, class_index, is_missing, label_key, names_harm, place
from hatezoo.data.posts import Corpus, EncodedPosts, encode_posts
from hatezoo.errors import HatezooError, unknown_choice, warn
from hatezoo.experiments.folds import Dataset, Split, count_test_repeats, fold_splits

FOLDS = 5
BINARY = ("benign", "harmful")
_TRAINING, _VALIDATION = {"train", "training"}, {"dev", "val", "valid", "validation"}
_MOST_PARTS, _MOST_SLICES = 20, 100
_NO_BENIGN = (
    "no class is known as harmless, so the trained models take the likeliest class, with no "
    "threshold, and average a long post's windows"
)


@dataclass(frozen=True)
class SplitOptions:
    """How to compare. `compare` documents each field. A column is one of a corpus's `columns`."""

    folds: int | None = None
    holdout: bool = False
    seeds: int = 1
    train_sizes: Sequence[int] = ()
    max_test_posts: int | None = None
    cross: bool = False
    binary: bool = False
    benign_label: Any = None
    split_column: str | None = None
    group_column: str | None = None
    slice_column: str | None = None

    def __post_init__(self) -> None:
        for name in ("folds", "seeds", "max_test_posts", "train_sizes"):
            values = self.train_sizes if name == "train_sizes" else [getattr(self, name)]
            if not all(n is None or (isinstance(n, int | np.integer) and n > 0) for n in values):
                raise HatezooError(f"{name} takes whole numbers above 0, not {values!r}.")
        if self.folds and (self.cross or self.holdout):
            raise HatezooError("--cross and --holdout use one split. Leave out --folds.")


@dataclass(frozen=True)
class Design:
    """One corpus with its splits, which all the models share. `protocol` says how it was split."""

    name: str
    data: Dataset
    benign: Any
    """The harmless class, or None if it is not known."""
    protocol: str
    posts: Mapping[str, np.ndarray]
    """For each post: its `row` in its own corpus, the `group` of posts that it is not independent
    of, and any `slice`."""
    given: Mapping[str, np.ndarray]
    """For each column of predictions that were made elsewhere, each post's class scores."""

    def sampled(self, size: int | None, seed: int) -> Dataset:
        """The dataset with `size` of each split's training posts, drawn anew for each seed."""

        def sample(split: Split) -> Split:
            drawn = splits.stratified_sample(self.data.labels[split.train], size or 0, seed)
            return replace(split, train=split.train[drawn]) if size else split

        return replace(self.data, splits=[sample(split) for split in self.data.splits])


def make_designs(
    corpora: Sequence[Corpus],
    options: SplitOptions,
    trained_on: Callable[[Sequence[str]], np.ndarray],
    given: Sequence[str],
) -> list[Design]:
    """A design for each corpus.

    Args:
        trained_on: Gives a mask of the posts that a saved model has seen, which are never tested.
            The splits depend on the models in no other way, and never on the seeds.
        given: The names of the columns that hold predictions.
    """
    if len({corpus.name for corpus in corpora}) < len(corpora):
        raise HatezooError("Two of the corpora have the same name. Rename one.")
    if options.cross and len(corpora) < 2:
        raise HatezooError("--cross needs two corpora or more. Name another.")
    encoded = [_encode(corpus, options.benign_label, len(corpora) == 1) for corpus in corpora]
    if options.cross and len({(*posts.classes, posts.benign) for posts in encoded}) > 1:
        options = replace(options, binary=True)
    designs = [
        _design(corpus, posts, options, trained_on(posts.posts.tolist()), given)
        for corpus, posts in zip(corpora, encoded, strict=True)
    ]
    return _crossed(designs) if options.cross else designs


def _encode(corpus: Corpus, benign_label: Any, is_alone: bool) -> EncodedPosts:
    """Among several corpora, `benign_label` is for those that do not name their own."""
    has_own = corpus.benign is not None and corpus.benign in corpus.labels
    if has_own and (benign_label is None or not is_alone):
        benign_label = corpus.benign
    posts = encode_posts(corpus.texts, corpus.labels, benign_label).check_learnable(corpus.labels)
    if posts.multi_label:
        raise HatezooError("compare takes one label a post. Compare on each label column in turn.")
    return posts


def _design(
    corpus: Corpus, posts: EncodedPosts, asked: SplitOptions, seen: np.ndarray, given: Sequence[str]
) -> Design:
    texts, repeats = posts.posts.tolist(), splits.group_repeats(posts.posts)
    # A corpus of the catalogue may have pairs of posts that belong together.
    grouped_by = asked.group_column or ("group" if corpus.name in CORPORA else None)
    groups = _filled(corpus, grouped_by, "group") if grouped_by in corpus.columns else None
    found, how = _split(corpus, posts, repeats, groups, seen, asked)
    said = [how]
    if seen.any():
        found = _unseen(corpus.name, found, seen, posts.targets)
        said.append(f"a saved model trained on {seen.sum():,} posts, which are in no model's test")
        warn(f"{corpus.name}: {said[-1]}.")
    if most := asked.max_test_posts:
        said.append(f"at most {most:,} posts in a test")
        found = [
            _with_tests(split, lambda at: at[splits.stratified_sample(posts.targets[at], most, 0)])
            for split in found
        ]
    tested = np.concatenate([split.tested for split in found])
    count = count_test_repeats([splits.near_key(text) for text in texts], found).total()
    if count and not asked.cross:
        said.append(f"{count:,} of {len(tested):,} test posts nearly repeat a training post")

    data, benign = Dataset.of(posts, found), posts.benign_label
    if asked.binary:
        data, benign = Dataset(texts, BINARY, posts.is_harmful.astype(int), found), BINARY[0]
        said.append(f"{str(posts.benign_label)!r} against all other classes")
    elif posts.why_no_benign:
        said.append(_NO_BENIGN)
        warn(f"{posts.why_no_benign} As it is, {_NO_BENIGN}.")
    if posts.benign is not None and not (asked.binary or corpus.name in CORPORA):
        said.append(f"{str(benign)!r} is harmless")
    if posts.column is not None:
        said.append(f"labels from the column {str(posts.column)!r}")
    if posts.shares is not None:
        said.append(f"the labels are {posts.rounding}")

    about = {"row": np.arange(len(texts))}
    about["group"] = repeats if groups is None else splits.group_repeats(groups, splits.exact_key)
    if asked.slice_column is not None:
        about["slice"] = _slices(corpus, asked.slice_column)
    scores = {name: _given_scores(corpus, name, posts, tested, asked.binary) for name in given}
    return Design(corpus.name, data, benign, "; ".join(said), about, scores)


def _split(
    corpus: Corpus,
    posts: EncodedPosts,
    repeats: np.ndarray,
    groups: np.ndarray | None,
    seen: np.ndarray,
    asked: SplitOptions,
) -> tuple[list[Split], str]:
    """The splits, and how they were made in words."""
    rows, is_single = np.arange(len(posts)), asked.holdout or asked.cross
    is_given = asked.split_column in corpus.columns
    if is_given and (groups is not None or asked.folds):
        raise HatezooError("A given split decides the folds. Leave out the groups and folds.")
    if is_given or corpus.splits is not None:
        column = _filled(corpus, asked.split_column, "split") if is_given else corpus.splits
        parts, whose = np.char.lower(np.asarray(column)), "given" if is_given else "official"
        names, is_train = set(parts.tolist()), np.isin(parts, list(_TRAINING))
        tests = sorted(names - _TRAINING - _VALIDATION or names - _TRAINING)
        if (
            not 2 <= len(names) <= _MOST_PARTS
            or not tests
            or ("test" in names and not is_train.any())
        ):
            raise HatezooError(
                f"The split of {corpus.name} must be 'train' and a test such as 'test', or else "
                f"each post's fold, of 2 to {_MOST_PARTS}."
            )
        if is_train.any() and not asked.folds:
            split = Split(rows[is_train], {test: rows[parts == test] for test in tests})
            unused = len(rows) - len(split.train) - len(split.tested)
            without = f", without its {unused:,} validation posts" if unused else ""
            return [split], f"the {whose} split{without}"
        if not (asked.folds or is_single):
            return fold_splits(parts, rows), f"the {len(names)} {whose} folds"
        rows = rows[is_train] if is_train.any() else rows

    folds, labels = asked.folds or FOLDS, np.array([*map(str, posts.classes)])[posts.targets[rows]]
    if groups is None:  # Seen posts make a last fold of their own, which is never tested.
        fresh, fold_of = ~seen[rows], np.full(len(rows), folds)
        _check_unseen(corpus.name, labels[fresh], seen, folds)
        fold_of[fresh] = splits.assign_folds(labels[fresh], repeats[rows][fresh], folds, 0)
        found, together = fold_splits(fold_of, rows), "near-repeats together"
    else:
        found = fold_splits(splits.assign_group_folds(labels, groups[rows], folds, 0), rows)
        together = "groups together, and no training post repeats a test post"
        for at, split in enumerate(found):
            is_repeat = np.isin(repeats[split.train], repeats[split.tested])
            found[at] = replace(split, train=split.train[~is_repeat])
    if is_single:
        split = Split(found[0].train, {"test": found[0].tested})
        return [split], f"a stratified fifth held out, {together}"
    within = " of the training split" * (len(rows) < len(posts))
    return found, f"{folds} stratified folds{within}, {together}"


def _with_tests(split: Split, choose: Callable[[np.ndarray], np.ndarray]) -> Split:
    """The split with the rows that are chosen of each test, and without any test left empty."""
    tests = {name: choose(rows) for name, rows in split.tests.items()}
    return replace(split, tests={name: rows for name, rows in tests.items() if len(rows)})


def _unseen(name: str, found: list[Split], seen: np.ndarray, labels: np.ndarray) -> list[Split]:
    tested = np.concatenate([split.tested for split in found])
    _check_unseen(name, labels[tested[~seen[tested]]], seen, 1)
    found = [_with_tests(split, lambda rows: rows[~seen[rows]]) for split in found]
    return [split for split in found if split.tests]


def _check_unseen(name: str, labels: np.ndarray, seen: np.ndarray, at_least: int) -> None:
    counts = np.unique(labels, return_counts=True)[1]
    if seen.any() and (len(counts) < 2 or counts.min() < at_least):
        raise HatezooError(
            f"A saved model was trained on {seen.sum():,} of the {len(seen):,} posts of {name}, or "
            "on repeats of them, which leaves too few to test on. Add posts that it has not seen."
        )


def _crossed(designs: list[Design]) -> list[Design]:
    """Train on each corpus and test on all. Training posts that repeat a test post are dropped."""

    def joined(parts: Iterable[Mapping[str, np.ndarray]]) -> dict[str, np.ndarray]:
        first, *others = parts
        return {key: np.concatenate([one[key] for one in (first, *others)]) for key in first}

    starts = np.cumsum([0, *(len(design.data.texts) for design in designs[:-1])])
    placed = list(zip(designs, starts, strict=True))
    texts = [text for design in designs for text in design.data.texts]
    labels = np.concatenate([design.data.labels for design in designs])
    posts, given = joined(one.posts for one in designs), joined(one.given for one in designs)
    tests = {design.name: design.data.splits[0].tested + start for design, start in placed}
    is_tested = splits.repeats_any(texts, (texts[row] for own in tests.values() for row in own))
    crossed = []
    for design, start in placed:
        train = design.data.splits[0].train + start
        split = Split(train[~is_tested[train]], tests)
        data = replace(design.data, texts=texts, labels=labels, splits=[split], shares=None)
        protocol = f"{design.protocol}; no training post repeats any corpus's test post"
        crossed.append(Design(design.name, data, design.benign, protocol, posts, given))
    return crossed


def _cells(corpus: Corpus, name: Any, what: str) -> tuple[list[str], Any]:
    """A column's values as text, which is empty where one is missing, and the column itself."""
    columns = {**corpus.annotations, **corpus.columns}
    if name not in columns:
        problem = unknown_choice(f"column of {corpus.name}", name, columns)
        raise HatezooError(f"{problem} In Python, give it as columns={{{name!r}: values}}.")
    values = as_column(columns[name], f"values of {name!r}")
    if len(values) != len(corpus.texts):
        raise HatezooError(f"There are {len(corpus.texts):,} posts. Give one {what} for each.")
    return ["" if is_missing(value) else str(value).strip() for value in values], columns[name]


def _filled(corpus: Corpus, name: Any, what: str) -> np.ndarray:
    cells, column = _cells(corpus, name, what)
    if "" in cells:
        raise HatezooError(f"The {what} {place(column, cells.index(''))} is missing. Fill it in.")
    return np.array(cells)


def _slices(corpus: Corpus, name: str) -> np.ndarray:
    cells, _ = _cells(corpus, name, f"value of {name!r}")
    if (count := len(set(cells))) > _MOST_SLICES:
        raise HatezooError(
            f"The column {name!r} has {count:,} values. Slice by one with at most {_MOST_SLICES}."
        )
    return np.array([cell or "(blank)" for cell in cells], dtype=object)


def _given_scores(
    corpus: Corpus, name: str, posts: EncodedPosts, tested: np.ndarray, binary: bool
) -> np.ndarray:
    """Class scores from a column of labels, or of probabilities of harm. Only tests need one."""
    cells, column = _cells(corpus, name, f"value of {name!r}")
    first = {cells[row]: row for row in sorted(tested.tolist(), reverse=True)}

    def refuse(value: str, problem: str) -> HatezooError:
        where = place(column, first[value])
        return HatezooError(f"column:{name} has {value[:60]!r} {where}{problem}")

    if "" in first:
        raise refuse("", ". Every test post needs a score or a label: fill it in, or drop the row.")
    classes = {value: class_index(value, posts.classes) for value in first}
    numbers = {value: _number(label_key(value)) for value in first}
    if None not in classes.values():
        is_flag = set(numbers.values()) <= {0, 1} and len(posts.classes) > 2
        if binary and is_flag and label_key(posts.benign_label) != "0":
            problem = f", which may be a class or a flag. Write {' or '.join(BINARY)}."
            raise refuse(min(first), problem)
        rows = {value: np.eye(len(posts.classes))[at] for value, at in classes.items()}
        if binary:
            rows = {value: np.eye(2)[int(at != posts.benign)] for value, at in classes.items()}
    elif binary and set(map(label_key, first)) <= set(BINARY):
        rows = {value: np.eye(2)[BINARY.index(label_key(value))] for value in first}
    else:
        if strays := [value for value in first if not 0 <= numbers[value] <= 1]:
            value = min(strays, key=lambda value: (classes[value] is not None, first[value]))
            raise refuse(value, ". Give every post one of the classes, or a score from 0 to 1.")
        if len(posts.classes) > 2 and not binary:
            raise refuse(
                min(first), ", but one score cannot choose among these classes. Add --binary."
            )
        benign = label_key(posts.require_benign().benign_label)
        if benign == "1" or names_harm(name) is False or benign in re.split(r"[\W_]", name.lower()):
            raise HatezooError(
                f"column:{name} may be the probability of {str(posts.benign_label)!r} or of harm. "
                "Give that of harm, with names for the labels and the column that say so."
            )
        order = slice(None, None, 1 if binary or posts.benign == 0 else -1)
        rows = {value: np.array([1 - harm, harm])[order] for value, harm in numbers.items()}
    scores = np.zeros((len(cells), 2 if binary else len(posts.classes)))
    scores[tested] = [rows[cells[row]] for row in tested]
    return scores


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
