"""Uncertainty sampling: the posts most worth labelling, as rows that `train` reads.

Posts are drawn at random, with odds that fall with their distance from the threshold. Taking the
nearest alone teaches little where a community's line is far from the model's.
"""

import hashlib
import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.special import logit

from hatezoo.data.splits import near_key
from hatezoo.data.tables import Row
from hatezoo.data.tables.columns import ColumnQuery, free_names
from hatezoo.data.tables.labels import PICKED_FROM
from hatezoo.errors import warn
from hatezoo.scoring.batches import BATCH_SIZE, Batch, Scored
from hatezoo.scoring.scorer import Scorer, Scores

_ROUNDING = 1e-12


def margins(scorer: Scorer, probabilities: np.ndarray) -> np.ndarray:
    """How far each post is, in log-odds, from being decided otherwise."""

    def log_odds(values: object) -> np.ndarray:
        return logit(np.clip(np.asarray(values, np.float64), _ROUNDING, 1 - _ROUNDING))

    if scorer.multi_label:
        cuts = scorer.label_thresholds if scorer.threshold is None else scorer.threshold
        return np.abs(log_odds(probabilities) - log_odds(cuts)).min(axis=1)
    if scorer.threshold is None or scorer.benign is None:
        second, first = np.sort(log_odds(probabilities), axis=1)[:, -2:].T
        return first - second
    return np.abs(log_odds(scorer.harm(probabilities)) - log_odds(scorer.threshold))


def uncertain_posts(
    scorer: Scorer, scored: Iterator[tuple[Batch, Scores]], count: int, columns: list[str]
) -> Scored:
    """A draw of `count` posts, each weighted by exp(-margin), with blank labels.

    Blank posts, near-duplicates and posts that the model trained on are passed over. `columns` are
    those of all the input's files, if it has several.
    """
    first = next(scored)
    kept: dict[str, tuple[float, Row]] = {}
    for batch, scores in chain([first], scored):
        bar = max(rank for rank, _ in kept.values()) if len(kept) == count else np.inf
        for margin, row in zip(margins(scorer, scores.probabilities), batch.rows, strict=True):
            key = near_key(row.text)
            rank = margin - _gumbel(key)  # The lowest are a weighted sample, without replacement.
            if rank < (kept[key][0] if key in kept else bar) and _can_teach(scorer, row.text):
                fields = {PICKED_FROM: ""} | row.fields
                fields[PICKED_FROM] = f"{batch.file}, row {row.number}".removeprefix(", ")
                fields.pop(batch.text_column, None)
                kept[key] = rank, replace(row, fields=fields)
        kept = dict(heapq.nsmallest(count, kept.items(), key=lambda item: item[1][0]))

    picked = [row for _, row in kept.values()]
    if len(picked) < count:
        warn(
            f"Only {len(picked):,} of the {count:,} posts could be picked. Blank posts, repeats "
            "and posts that the model trained on are passed over."
        )
    blank = list(map(str, scorer.classes)) if scorer.multi_label else ["label"]
    others = [name for name in columns or first[0].columns if name != first[0].text_column]
    names = _out_of_the_way(chain([PICKED_FROM], others, *(row.fields for row in picked)), blank)
    layout = Batch(first[0].file, ["text", *blank, *names.values()], "text", [], None)
    yield layout, scorer.score([])  # An input without rows has an output too.
    for start in range(0, len(picked), BATCH_SIZE):
        rows = []
        for row in picked[start : start + BATCH_SIZE]:
            fields = {names[name]: value for name, value in row.fields.items()}
            rows.append(replace(row, fields={"text": row.text} | dict.fromkeys(blank, "") | fields))
        yield replace(layout, rows=rows), scorer.score([row.text for row in rows])


def _gumbel(key: str) -> float:
    """Gumbel noise that a post's key fixes, so that runs agree and repeats gain no chances."""
    digest = hashlib.sha256(key.encode("utf-8", "surrogatepass")).digest()
    return -math.log(-math.log((int.from_bytes(digest[:4]) + 0.5) / 2**32))


def _can_teach(scorer: Scorer, post: str) -> bool:
    is_seen = any(run.matches([post])[0] for run in scorer.seen)
    return not is_seen and any(map(str.strip, scorer.windows(post)))


def _out_of_the_way(columns: Iterable[str], labels: list[str]) -> dict[str, str]:
    """Each column's name, changed to `input_...` if `train` might read it for posts or labels."""
    queries = [ColumnQuery("text"), *(ColumnQuery("label", name) for name in (*labels, "answer"))]
    names = {name: name for name in columns}
    for name in names:
        if any(query.matches(name.rpartition(".")[2]) for query in queries):
            names[name] = next(free_names(f"input_{name.replace('.', '_')}", names.values()))
    return names
