"""A faithfulness test of explanations: deleting their top words, against deleting random ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hatezoo.data.posts import as_posts
from hatezoo.errors import HatezooError
from hatezoo.scoring.alignment import passages
from hatezoo.scoring.explaining import explain
from hatezoo.scoring.explanation import Explanation, Method
from hatezoo.scoring.scorer import Scorer

_RANDOM_DRAWS = 10


@dataclass(frozen=True)
class DeletionCheck:
    """How far the explained class's probability drops, on average over `posts` posts.

    Attributes:
        top: The drop when each post's top words are deleted.
        random: The drop when as many random words are deleted.
    """

    posts: int
    top: float
    random: float


def deletion_check(
    scorer: Scorer,
    texts: Iterable[str],
    *,
    method: Method = "phrases",
    words: int = 1,
    seed: int = 0,
) -> DeletionCheck:
    """Delete `words` words from each original post, and score it again.

    Only words that survive cleaning are deleted, or the random baseline would be too weak. A post
    with too few such words is skipped. Pass flagged posts: the others have no score to lose.
    """
    rng = np.random.default_rng(seed)
    drops = []
    for text in as_posts(texts):
        kept_words = sorted(
            {word for piece in passages(scorer.featurizer, text) for word in piece.words}
        )
        if len(kept_words) <= words:
            continue
        explanation = explain(scorer, text, method=method)
        weights = np.array([explanation.words[word].weight for word in kept_words])
        top = np.array(kept_words)[np.argsort(-weights, kind="stable")[:words]]
        drawn = [rng.choice(kept_words, words, replace=False) for _ in range(_RANDOM_DRAWS)]
        shorter = [_without(explanation, chosen.tolist()) for chosen in (top, *drawn)]
        after = scorer.probabilities(shorter)[:, scorer.classes.index(explanation.label)]
        drops.append(explanation.probability - np.array([after[0], after[1:].mean()]))
    if not drops:
        raise HatezooError(f"No post has more than {words} words after cleaning. Give longer ones.")
    return DeletionCheck(len(drops), *np.mean(drops, axis=0).tolist())


def _without(explanation: Explanation, deleted: Sequence[int]) -> str:
    kept = (word for at, word in enumerate(explanation.words) if at not in deleted)
    return " ".join(explanation.text[start:end] for start, end, _ in kept)
