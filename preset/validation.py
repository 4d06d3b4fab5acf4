"""The figures to steer a recipe by. None comes from a test split or from the audit's posts."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.metrics import roc_auc_score

from hatezoo.scoring.scorer import Scorer
from preset.examples import Example, all_comments, label_matrix, load_examples
from preset.labels import ATTRIBUTES, CLASSES, HATE, LABEL_MAPS, NEITHER

_FEWEST_OF_A_KIND = 10


def validation_report(scorer: Scorer, trained_on: Sequence[str], seed: int) -> Iterator[str]:
    """A line of AUCs for each corpus: its validation posts, or all of it if it was left out."""
    _, validation = load_examples(trained_on, seed)
    for name in LABEL_MAPS:
        if name in trained_on:
            yield f"{name}: {_summary(scorer, [one for one in validation if one.source == name])}"
        else:
            training, others = load_examples([name], seed)
            yield f"{name}, left out: {_summary(scorer, training + others)}"
    yield f"model-written comments: {_summary(scorer, all_comments('validation'))}"


def _summary(scorer: Scorer, examples: Sequence[Example]) -> str:
    scores, labels = scorer.score([one.text for one in examples]), label_matrix(examples)
    is_hate = [1 if one.allowed == HATE else np.nan if one.allowed[0] else 0 for one in examples]
    is_harm = [0 if one.allowed == NEITHER else np.nan if one.allowed[1] else 1 for one in examples]
    columns = {
        "hate": (np.array(is_hate), scores.probabilities[:, CLASSES.index("hate")]),
        "any harm": (np.array(is_harm), scorer.harm(scores.probabilities)),
    }
    for name, values in scores.attributes.items():
        columns[name] = labels[:, len(CLASSES) + ATTRIBUTES.index(name)], values

    figures = [
        f"{len(examples):,} posts, {scorer.flagged(scores.probabilities).mean():.1%} flagged"
    ]
    for name, (truth, values) in columns.items():
        if min((truth == 0).sum(), (truth == 1).sum()) >= _FEWEST_OF_A_KIND:
            known = np.isin(truth, (0, 1))
            figures.append(f"{name} {roc_auc_score(truth[known], values[known]):.3f}")
    return ", ".join(figures)
