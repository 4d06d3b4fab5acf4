"""The worst posts of a stream, found in memory that does not grow with the stream."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from hatezoo.data.tables import Row
from hatezoo.scoring.file_inputs import BATCH_SIZE, Scored
from hatezoo.scoring.scorer import Scorer, Scores


def worst_posts(scorer: Scorer, scored: Scored, count: int) -> Scored:
    """The `count` posts that are least likely to be benign, worst first. Ties keep their order."""
    first = next(scored)

    def posts() -> Iterator[tuple[float, Row, list[float]]]:
        for batch, scores in chain([first], scored):
            harm = scorer.harm(scores.probabilities)
            outputs = np.column_stack([scores.probabilities, *scores.attributes.values()])
            for at in np.argsort(-harm, kind="stable")[:count]:
                # Copies, since a row of Parquet or of an array keeps its whole batch alive.
                row = replace(batch.rows[at], fields=batch.rows[at].fields.copy())
                yield float(harm[at]), row, outputs[at].tolist()

    worst = heapq.nlargest(count, posts(), key=itemgetter(0))
    yield replace(first[0], rows=[]), scorer.score([])  # An input without rows has an output too.
    for start in range(0, len(worst), BATCH_SIZE):
        _, rows, outputs = zip(*worst[start : start + BATCH_SIZE], strict=True)
        classes, attributes = np.hsplit(np.array(outputs), [len(scorer.classes)])
        named = dict(zip(scorer.attributes, attributes.T, strict=True))
        yield replace(first[0], rows=list(rows)), Scores(classes, named)
