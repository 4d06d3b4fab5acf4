"""A check of explanations: deleting the words that they rank first must matter more than chance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.evaluation.alignment import passages
from hatezoo.evaluation.explanation import Explanation, Method
from hatezoo.zoo.explaining import explain
from hatezoo.zoo.inputs import as_posts
from hatezoo.zoo.scorer import Scorer

_RANDOM_DRAWS = 10


@dataclass(frozen=True)
class DeletionCheck:
    """How far the explained class's probability falls, on average over `posts` posts.

    Attributes:
        top: The fall without each post's heaviest words.
        random: The fall without as many words, drawn by chance.
    """

    posts: int
    top: float
    random: float


def deletion_check(
    scorer: Scorer,
    texts: Iterable[str],
    *,
    method: Method = "occlusion",
    words: int = 1,
    seed: int = 0,
) -> DeletionCheck:
    """Delete `words` words from each original post, and score it again.

    Only words that survive cleaning are deleted, or chance would be too easy to beat. A post with
    no more of those than `words` is skipped. Give flagged posts: the others have no score to lose.
    """
    rng = np.random.default_rng(seed)
    falls = []
    for text in as_posts(texts):
        read = sorted({word for piece in passages(scorer.featurizer, text) for word in piece.words})
        if len(read) <= words:
            continue
        explanation = explain(scorer, text, method=method)
        weights = np.array([explanation.words[word].weight for word in read])
        top = np.array(read)[np.argsort(-weights, kind="stable")[:words]]
        drawn = [rng.choice(read, words, replace=False) for _ in range(_RANDOM_DRAWS)]
        shorter = [_without(explanation, chosen.tolist()) for chosen in (top, *drawn)]
        after = scorer.probabilities(shorter)[:, scorer.classes.index(explanation.label)]
        falls.append(explanation.probability - np.array([after[0], after[1:].mean()]))
    if not falls:
        raise HatezooError(f"No post has more than {words} words after cleaning. Give longer ones.")
    return DeletionCheck(len(falls), *np.mean(falls, axis=0).tolist())


def _without(explanation: Explanation, deleted: Sequence[int]) -> str:
    kept = (word for at, word in enumerate(explanation.words) if at not in deleted)
    return " ".join(explanation.text[start:end] for start, end, _ in kept)
