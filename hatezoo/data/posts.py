"""Labelled posts: a `Corpus` as it is read, and `EncodedPosts` ready to train or test on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np

from hatezoo.data.labels import (
    Classes,
    LabelColumn,
    as_column,
    column_name,
    find_harmless,
    is_missing,
    label_key,
    listed_labels,
    place,
    read_classes,
    read_label_table,
    sounds_harmless,
)
from hatezoo.errors import HatezooError
from hatezoo.recipe import MAX_POST_LENGTH

ClassWeight = Literal["balanced"] | Mapping[Any, float] | None
# How R, SQL, pandas, Excel and people write a label that is missing.
_NO_LABEL = ("na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?", "-")


@dataclass(frozen=True)
class Corpus:
    """Posts as they were published or saved: not cleaned, balanced or deduplicated.

    Attributes:
        name: The name that `load_corpus` knows it by, or its file's.
        texts: The posts.
        labels: Each post's class. It is empty where a file has several label columns, which are
            then the `annotations`.
        splits: Each post's official split or fold, or `None` where the authors give none.
        annotations: The corpus's further labels, by name. Each has a value for every post: 0, 1,
            a share of annotators between them, or `None` where it is unknown.
        columns: Further columns of text by name, such as each post's language or author.
        benign: The harmless class, where the corpus's authors say which it is.
        text_column: The column of a file that the posts were read from.
    """

    name: str
    texts: list[str] = field(repr=False)
    labels: list[str] = field(repr=False)
    splits: list[str] | None = field(default=None, repr=False)
    annotations: Mapping[str, list[float | None]] = field(default_factory=dict, repr=False)
    columns: Mapping[str, list[str]] = field(default_factory=dict, repr=False)
    benign: str | None = field(default=None, repr=False)
    text_column: str | None = field(default=None, repr=False)

    def take(self, rows: Iterable[int]) -> Self:
        """The posts with these row indices."""
        kept = list(rows)

        def part(column: Any) -> Any:
            values = [column[row] for row in kept] if column else column
            if isinstance(column, LabelColumn):
                return LabelColumn(values, column.name, column.file, part(column.rows))
            return values

        return replace(
            self,
            texts=part(self.texts),
            labels=part(self.labels),
            splits=part(self.splits),
            annotations={name: part(column) for name, column in self.annotations.items()},
            columns={name: part(column) for name, column in self.columns.items()},
        )

    def encode(self, benign_label: Any = None, model: Classes | None = None) -> "EncodedPosts":
        """The posts as `encode_posts` gives them."""
        if benign_label is None and self.benign in self.labels:
            benign_label = self.benign
        return encode_posts(self.texts, self.labels or self.annotations, benign_label, model)


@dataclass(frozen=True, kw_only=True)
class EncodedPosts:
    """Checked posts with their labels as numbers. A mask or row numbers index a subset.

    Attributes:
        classes: The classes, or the names of the label columns.
        benign: The index of the harmless class. It is None where that is not known, and with
            several labels a post.
        targets: Each post's class index; or a column for each label, of 0, 1 and NaN.
        sample_weights: The caller's weight for each post.
        shares: If the labels were fractions, each post's share of each class or label.
        column: The name of the labels' column, if they had one.
    """

    classes: list[Any]
    benign: int | None
    posts: np.ndarray = field(repr=False)
    targets: np.ndarray = field(repr=False)
    sample_weights: np.ndarray = field(repr=False)
    shares: np.ndarray | None = field(default=None, repr=False)
    column: Any = None
    class_weight: ClassWeight = None

    def __len__(self) -> int:
        return len(self.posts)

    def __getitem__(self, rows: np.ndarray) -> Self:
        columns = {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}
        return replace(self, **{name: column[rows] for name, column in columns.items()})

    @property
    def multi_label(self) -> bool:
        """Whether there is a column for each label."""
        return self.targets.ndim == 2

    @property
    def benign_label(self) -> Any:
        """The harmless class, or None."""
        return None if self.benign is None else self.classes[self.benign]

    @property
    def why_no_benign(self) -> str | None:
        """Why these labels do not say which posts are harmless, and the mend. None if they do."""
        if self.multi_label:
            harmless = list(filter(sounds_harmless, self.classes))
            if not harmless:
                return None
            return (
                f"The column {harmless[0]!r} sounds harmless, but with several label columns a "
                "post is flagged for a 1 in any. Leave it out, or rename it."
            )
        if self.benign is not None:
            return None
        where = "" if self.column is None else f" in the column {self.column!r}"
        other = "" if self.column is None else " --label-column chooses another column."
        return (
            f"Cannot tell which label{where} marks the harmless posts: "
            f"{listed_labels(self.classes)}. Name it with --benign-label, or benign_label in "
            f"Python.{other}"
        )

    def require_benign(self) -> Self:
        """These posts, or an error that names `--benign-label` if no class is known as harmless."""
        if problem := self.why_no_benign:
            raise HatezooError(problem)
        return self

    @property
    def is_harmful(self) -> np.ndarray:
        """Whether each post should be flagged: its class is not harmless, or it has any label."""
        self.require_benign()
        return (self.targets == 1).any(axis=1) if self.multi_label else self.targets != self.benign

    @property
    def meaning(self) -> str:
        """What the labels were taken to mean, in a sentence for the user."""
        soft = "" if self.shares is None else f" The labels are {self.rounding}."
        if self.multi_label:
            return f"Taking a 1 in {listed_labels(self.classes)} as harmful.{soft}"
        where = "" if self.column is None else f" in the column {self.column!r}"
        if self.benign is None:
            return f"No label{where} is known to be harmless.{soft}"
        return f"Taking the label {str(self.benign_label)[:60]!r} as harmless{where}.{soft}"

    @property
    def rounding(self) -> str:
        """How soft labels become the `targets` that metrics count."""
        if self.multi_label or len(self.classes) == 2:
            return "fractions, divided at 0.5"
        return "shares of each class, and the largest counts"

    @property
    def indicators(self) -> np.ndarray:
        """A column of 0 and 1 for each class or label, with NaN where a label is missing."""
        return self.targets if self.multi_label else np.eye(len(self.classes))[self.targets]

    @property
    def counts(self) -> np.ndarray:
        """How many posts have each class or label."""
        if self.multi_label:
            return (self.targets == 1).sum(axis=0)
        return np.bincount(self.targets, minlength=len(self.classes))

    @property
    def strata(self) -> np.ndarray:
        """The key for stratified splits: each post's class, or its rarest label, or -1 for none."""
        if not self.multi_label:
            return self.targets
        has = self.targets == 1
        return np.where(has.any(axis=1), np.where(has, self.counts, np.inf).argmin(axis=1), -1)

    @property
    def is_learnable(self) -> bool:
        """Whether every class has a post, or every label has both a 0 and a 1."""
        if self.shares is not None:
            return self.for_loss()[1].is_learnable
        has_zeros = not self.multi_label or (self.targets == 0).any(axis=0).all()
        return bool(has_zeros and self.counts.all())

    def check_learnable(self, labels: Any = None) -> Self:
        """These posts, or an error unless there are two of each class. `labels` place the row."""
        if not len(self):
            raise HatezooError("There are no posts to learn from. Supply labelled posts.")
        if self.multi_label:
            if len(self.classes) < 2:
                raise HatezooError(
                    "A table of labels needs two columns or more. Give one as a list."
                )
            zeros = (self.targets == 0).sum(axis=0)
            for name, ones, others in zip(self.classes, self.counts, zeros, strict=True):
                if min(ones, others) < 2:
                    raise HatezooError(
                        f"The label {name!r} is 1 on {ones:,} posts and 0 on {others:,}. "
                        "Two of each are needed: add posts, or drop the column."
                    )
        elif np.count_nonzero(self.counts) == 1:
            label = self.classes[self.targets[0]]
            rounded = "" if self.shares is None else f" (they are {self.rounding})"
            raise HatezooError(f"Every post has the label {label!r}{rounded}. Add another class.")
        elif self.shares is None and (is_alone := self.counts[self.targets] == 1).any():
            row = int(is_alone.argmax())
            raise HatezooError(
                f"The class {str(self.classes[self.targets[row]])[:60]!r} has only one row, "
                f"{place(labels, row)}. Correct it, add more, or drop it."
            )
        return self

    def for_loss(self) -> tuple[np.ndarray, Self]:
        """The rows that a loss or a solver reads, after their indices here.

        A post with a soft label is a row of each class, weighted by its share. That is the same
        as a float target under cross-entropy, and needs nothing of the model.
        """
        if self.shares is None:
            return np.arange(len(self)), self
        if self.multi_label:  # A row of zeros and a row of ones, with a weight for each label.
            rows, shares = (
                np.tile(np.arange(len(self)), 2),
                np.vstack([1 - self.shares, self.shares]),
            )
            targets = np.where(shares > 0, np.repeat([0.0, 1.0], len(self))[:, None], np.nan)
            weights = self.sample_weights[rows, None] * np.nan_to_num(shares)
        else:
            rows, targets = np.nonzero(self.shares)
            weights = self.sample_weights[rows] * self.shares[rows, targets]
        return rows, replace(self[rows], targets=targets, sample_weights=weights, shares=None)

    def loss_weights(self) -> np.ndarray:
        """Sample weights times class weights, in the shape of `targets`. A missing label gets 0."""
        if isinstance(self.class_weight, Mapping):
            given = np.array([float(self.class_weight.get(name, 1)) for name in self.classes])
        else:
            given = np.ones(len(self.classes))
        if not self.multi_label:
            return self._weighted(self.targets, self.sample_weights, given)
        weights = np.where(np.isnan(self.targets), 0, self.sample_weights.reshape(len(self), -1))
        for label, column in enumerate(self.targets.T):
            known = ~np.isnan(column)
            weights[known, label] = self._weighted(
                column[known].astype(int), weights[known, label], np.array([1, given[label]])
            )
        return weights

    def _weighted(self, targets: np.ndarray, weights: np.ndarray, given: np.ndarray) -> np.ndarray:
        if self.class_weight == "balanced":
            totals = np.bincount(targets, weights)
            return weights * (weights.sum() / (len(given) * totals[targets]))
        return weights * given[targets]


def encode_posts(
    texts: Any, labels: Any, benign_label: Any = None, model: Classes | None = None
) -> EncodedPosts:
    """Check a caller's posts and labels, and decide the classes and the harmless one.

    Args:
        texts: A list, Series or other column of strings.
        labels: A column of classes or of fractions. Or a table: of fractions whose rows each sum
            to 1, with a column for each class; or else with a column for each label.
        benign_label: The harmless class. None leaves it to `find_harmless`.
        model: The trained model that the labels are to test, if there is one.
    """
    posts = np.array(as_posts(texts), dtype=object)
    benign, shares, column = None, None, None
    if table := read_label_table(labels, len(posts)):
        classes, cells = table
        targets = np.floor(cells + 0.5)
        shares = None if np.array_equal(targets, cells, equal_nan=True) else cells
        # Shares that were rounded to two decimals need not sum to exactly 1.
        is_distribution = shares is not None and np.allclose(cells.sum(axis=1), 1, atol=0.021)
        if is_distribution and not getattr(model, "multi_label", False):
            shares = cells / cells.sum(axis=1, keepdims=True)
            targets = len(classes) - 1 - shares[:, ::-1].argmax(axis=1)  # A tie of 0 and 1 is 1.
            benign = find_harmless(classes, benign_label, None, model)
        elif benign_label is not None:
            raise HatezooError(
                "With several label columns there is no benign label: a harmless post has 0 in "
                "each. Leave it out."
            )
    else:
        (classes, targets, shares), column = read_classes(labels), column_name(labels)
        if len(targets) != len(posts):
            raise HatezooError(
                f"There are {len(posts):,} posts and {len(targets):,} labels. Give one each."
            )
        benign = find_harmless(classes, benign_label, column, model)
        # A Hugging Face ClassLabel gives numbers, and keeps the names that say what they mean.
        names = getattr(getattr(labels, "features", None), "names", None)
        if names and benign_label is None and set(classes) <= set(range(len(names))):
            benign = find_harmless([names[number] for number in classes], None, column, model)
            column = f"{column} ({', '.join(names)})"
        for at, label in enumerate(classes):
            if benign not in (None, at) and label_key(label) in _NO_LABEL and classes[2:]:
                raise HatezooError(
                    f"The label {place(labels, int((targets == at).argmax()))} is {label!r}, which "
                    "would count as harmful. Label or drop such rows."
                )
    return EncodedPosts(
        classes=classes,
        benign=benign,
        posts=posts,
        targets=targets,
        sample_weights=np.ones(len(posts)),
        shares=shares,
        column=column,
    )


def as_posts(texts: Any) -> list[str]:
    """A list of strings from one string, or from a list, Series or other column of them."""
    posts = [texts] if isinstance(texts, str) else as_column(texts, "posts")
    for position, post in enumerate(posts):
        if not isinstance(post, str):
            found = f"missing ({post})" if is_missing(post) else f"of type {type(post).__name__}"
            raise HatezooError(
                f"The post at position {position} is {found}. Give a string, or drop that row."
            )
        if len(post) > MAX_POST_LENGTH:
            raise HatezooError(
                f"The post at position {position} has {len(post):,} characters, and the limit is "
                f"{MAX_POST_LENGTH:,}. Split it or drop it."
            )
    return posts


def label_array(classes: list[Any]) -> np.ndarray:
    """The classes as an array, of dtype object if NumPy would otherwise convert their types."""
    types = set(map(type, classes))
    is_uniform = len(types) == 1 and types <= {str, int, float, bool}
    return np.array(classes, dtype=None if is_uniform else object)
