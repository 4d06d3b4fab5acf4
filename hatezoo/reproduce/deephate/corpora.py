"""The four corpora of section 4, and their folds."""

from collections.abc import Sequence

import numpy as np

from hatezoo.data.corpora import CORPORA, Corpus
from hatezoo.data.derived import COMBINED_CLASSES, COMBINED_PARTS, combined, without_retweets
from hatezoo.preprocessing import Pipeline
from hatezoo.reproduce.deephate import published
from hatezoo.reproduce.folds import CV, FOLDS, SPLIT_SEED, Split, fold_splits
from hatezoo.reproduce.posts import Posts
from hatezoo.reproduce.provenance import available_corpora, how_to_supply
from hatezoo.reproduce.requests import SAMPLE

COMBINED = "combined"
TITLES = {**{name: title for title, name in published.CORPORA.items()}, SAMPLE: SAMPLE}


def load(names: Sequence[str], *, strict: bool = False) -> dict[str, Corpus]:
    """Those of the named corpora that can be had, as the paper uses them."""
    needed = dict.fromkeys(part for name in names for part in _parts(name))
    found = available_corpora(needed, strict=strict)
    corpora = {}
    for name in names:
        if not found.keys() >= set(_parts(name)):
            continue
        if name == COMBINED:
            corpora[name] = combined(found.values())
        else:
            corpora[name] = without_retweets(found[name]) if name == "founta" else found[name]
    return corpora


def any_is_here() -> bool:
    return any(CORPORA[name].is_here() for name in COMBINED_PARTS)


def why_missing(name: str) -> str:
    """The reason to record for a corpus that `load` left out."""
    if name != COMBINED:
        return how_to_supply(name)
    absent = [part for part in COMBINED_PARTS if not CORPORA[part].is_here()] or COMBINED_PARTS
    return " ".join(["It needs all three of the others.", *map(how_to_supply, absent)])


def classes(name: str) -> Sequence[str]:
    return COMBINED_CLASSES if name == COMBINED else CORPORA[name].classes


def benign(name: str) -> int:
    """The index of the harmless class."""
    return 0 if name == COMBINED else classes(name).index(CORPORA[name].benign)


def protocol(corpus: Corpus) -> str:
    return f"the authors' {FOLDS} folds" if corpus.splits else f"stratified {FOLDS}-fold"


def prepare(corpus: Corpus, pipeline: Pipeline, folds_run: int = FOLDS) -> Posts:
    """A corpus in the authors' folds where they released them, and else in stratified ones."""

    def split(labels: np.ndarray) -> list[Split]:
        if corpus.splits is None:
            return fold_splits(np.arange(len(labels)), labels, FOLDS, SPLIT_SEED)[:folds_run]
        held_out = [np.array(corpus.splits) == fold for fold in sorted(set(corpus.splits))]
        return [
            Split.of(np.flatnonzero(~held), {CV: np.flatnonzero(held)}, labels, SPLIT_SEED)
            for held in held_out[:folds_run]
        ]

    return Posts.of(corpus, classes(corpus.name), pipeline, split)


def _parts(name: str) -> Sequence[str]:
    return COMBINED_PARTS if name == COMBINED else [name]
