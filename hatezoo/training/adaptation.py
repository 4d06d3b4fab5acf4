"""Few-shot transfer learning: a new head on a frozen tuned BiCapsHate, without TensorFlow.

The posts are encoded once, and cross-validation chooses among the heads of `head.py`.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from hatezoo.adapted.recipe import RECIPE, AdaptedConfig, AdaptedFeaturizer
from hatezoo.baselines.classical.recipe import ClassicalConfig, TfidfFeaturizer, term_matrix
from hatezoo.data.labels import class_index
from hatezoo.data.posts import EncodedPosts
from hatezoo.data.seen import SeenPosts
from hatezoo.data.splits import assign_group_folds, group_repeats
from hatezoo.errors import HatezooError, warn
from hatezoo.evaluation.ranking import auc
from hatezoo.files import PathLike
from hatezoo.preprocessing.language import PLAIN_TEXT, reads_english, with_language
from hatezoo.scoring.scorer import Scorer, Scores
from hatezoo.training.fitting import Options, training_record, validate
from hatezoo.training.head import CANDIDATES, Features, HeadTrainer
from hatezoo.training.pretrained import Pretrained, with_head

_FOLDS, _FOLDS_FOR_MANY, _MANY_POSTS = 5, 3, 1000
_FEW_POSTS = 5
_INHERITED = ("corpora", "resources", "perspective_scale")


@dataclass(frozen=True)
class _Windows:
    """The features of all windows. Scoring uses all of a post's windows; training, its worst.

    Attributes:
        posts: The post that each window comes from.
        worst: For each post, the window that the pretrained model finds least benign.
        is_read: Whether scoring reads each window. It skips that of a blank post.
    """

    features: Features
    tfidf: TfidfFeaturizer
    posts: np.ndarray
    worst: np.ndarray
    is_read: np.ndarray

    def scores(self, scorer: Scorer, outputs: np.ndarray) -> Scores:
        """The posts' scores, from a network's outputs for each window."""
        rows = self.is_read | (not scorer.can_flag)
        return scorer.combine([(self.posts[rows].tolist(), outputs[rows])], len(self.worst))


def adapt(source: PathLike, options: Options, data: EncodedPosts) -> Scorer:
    """Train new output layers for the preset or saved model `source`. Its attributes are kept."""
    started = time.perf_counter()
    pretrained = Pretrained(source)
    fold_of = _folds(data, int(options.seed))
    windows = _encode(pretrained, data.posts.tolist())
    # This scorer only combines windows' probabilities into posts'. It has no head yet.
    combiner = _new_scorer(pretrained, windows.tfidf, data, attributes=[])

    with threadpool_limits(1):  # On matrices this small, further threads mostly wait.
        *adapted, tfidf = (
            windows.scores(combiner, outputs).probabilities
            for outputs in _cross_validate(pretrained, windows, data, fold_of)
        )
        best = int(np.argmax([_mean_auc(data, probabilities) for probabilities in adapted]))
        head = HeadTrainer(pretrained, windows.features[windows.worst], data).fit(CANDIDATES[best])

    scorer = _new_scorer(pretrained, windows.tfidf, data, pretrained.scorer.attributes)
    kept = {name: w for name, w in pretrained.weights.items() if name.startswith("attributes/")}
    config = replace(
        cast(AdaptedConfig, scorer.config), num_pretrained_logits=head.floor_bias.shape[1]
    )
    scorer.config = config
    scorer.network = with_head(pretrained.encoder, config, head.weights() | kept)
    scorer.seen = [*pretrained.scorer.seen, SeenPosts.of(data.posts, int(options.seed))]

    unchanged = windows.scores(pretrained.scorer, pretrained.outputs(windows.features.dense))
    record = pretrained.scorer.provenance
    scorer.provenance = training_record(data, options, started) | {
        **{name: record[name] for name in _INHERITED if name in record},
        "languages": pretrained.scorer.languages,
        "pretrained": {"name": Path(source).name, "trained_at": record.get("trained_at")},
        "cross_validation": {
            "folds": int(fold_of.max()) + 1,
            "spreads": CANDIDATES[best]._asdict(),
            "auc": _auc_table(scorer, data, adapted[best], tfidf, pretrained.scorer, unchanged),
        },
    }
    validate(scorer, options.threshold, data, adapted[best])
    return scorer


def _folds(data: EncodedPosts, seed: int) -> np.ndarray:
    groups = group_repeats(data.posts)
    distinct = len(np.unique(groups))
    if distinct < _FOLDS:
        raise HatezooError(f"There are only {distinct} different posts. Label at least {_FOLDS}.")
    if (fewest := data.counts.min()) < _FEW_POSTS:
        label = data.classes[data.counts.argmin()]
        warn(f"Only {fewest} posts have the label {label!r}, so its scores are rough.")
    folds = _FOLDS_FOR_MANY if distinct > _MANY_POSTS else _FOLDS
    return assign_group_folds(data.strata, groups, folds, seed)


def _encode(pretrained: Pretrained, posts: Sequence[str]) -> _Windows:
    config = with_language(ClassicalConfig(min_count=2, min_posts=2, language="auto"), posts)
    featurizer = reader = pretrained.scorer.featurizer
    if not reads_english(config):  # As in `AdaptedFeaturizer`.
        reader = TfidfFeaturizer(config, PLAIN_TEXT, len(posts), [])
    read = [
        *map(replace(pretrained.scorer, featurizer=reader, emptied_is_blank=True).windows, posts)
    ]
    by_post = [windows or [""] for windows in read]
    texts = [window for windows in by_post for window in windows]
    pooled = pretrained.pool(texts if reader is featurizer else [*map(featurizer.clean, texts)])
    harm = pretrained.scorer.harm(pretrained.outputs(pooled)[:, : len(pretrained.scorer.classes)])
    spans = pairwise(accumulate(map(len, by_post), initial=0))
    worst = np.array([start + harm[start:stop].argmax() for start, stop in spans])

    fitted = TfidfFeaturizer.fit(config, [texts[at] for at in worst], 0, originals=posts)
    tfidf = cast(TfidfFeaturizer, fitted.featurizer)
    owners = np.repeat(np.arange(len(posts)), list(map(len, by_post)))
    is_read = np.array(list(map(bool, read)))[owners]
    return _Windows(Features(pooled, term_matrix(tfidf, texts)), tfidf, owners, worst, is_read)


def _cross_validate(
    pretrained: Pretrained, windows: _Windows, data: EncodedPosts, fold_of: np.ndarray
) -> np.ndarray:
    """Each window's held-out probabilities: from each of `CANDIDATES`, then from TF-IDF alone."""
    outputs = np.empty((len(CANDIDATES) + 1, len(windows.posts), len(data.classes)))
    for fold in np.unique(fold_of):
        is_training, is_held = fold_of != fold, fold_of[windows.posts] == fold
        rows = windows.worst[is_training]
        features = replace(windows.features, sparse=_refitted_tfidf(windows, rows))
        trainer = HeadTrainer(pretrained, features[rows], data[is_training])
        heads = [*map(trainer.fit, CANDIDATES), trainer.fit_tfidf_alone()]
        outputs[:, is_held] = [head(features[is_held]) for head in heads]
    return outputs


def _refitted_tfidf(windows: _Windows, rows: np.ndarray) -> Any:
    """The TF-IDF that a featurizer fitted on `rows` alone would give, without re-tokenizing."""
    matrix = windows.features.sparse
    idf, own_idf = (TfidfTransformer().fit(matrix[part]).idf_ for part in (windows.worst, rows))
    is_known = matrix[rows].getnnz(axis=0) >= windows.tfidf.config.min_count
    matrix = matrix @ sparse.diags(is_known * own_idf / idf)
    spans = pairwise(accumulate(map(len, windows.tfidf.blocks), initial=0))
    blocks = [normalize(matrix[:, start:stop]) for start, stop in spans if stop > start]
    return sparse.hstack(blocks, format="csr")[:, is_known]


def _new_scorer(
    pretrained: Pretrained, tfidf: TfidfFeaturizer, data: EncodedPosts, attributes: list[str]
) -> Scorer:
    sizes = {
        "num_classes": len(data.classes),
        "multi_label": data.multi_label,
        "num_attributes": len(attributes),
        "num_terms": tfidf.num_terms,
        "language": tfidf.config.language,
    }
    return Scorer(
        recipe=RECIPE,
        config=AdaptedConfig.of(pretrained.scorer.config.to_dict() | sizes),
        featurizer=AdaptedFeaturizer(pretrained.scorer.featurizer, tfidf),
        network=pretrained.encoder,
        classes=data.classes,
        benign=data.benign,
        attributes=attributes,
    )


def _mean_auc(data: EncodedPosts, probabilities: np.ndarray) -> float:
    has_posts = data.counts > 0  # With soft labels, a class may never have the largest share.
    return float(np.mean([*map(_auc, data.indicators.T[has_posts], probabilities.T[has_posts])]))


def _auc(truth: np.ndarray, scores: np.ndarray) -> float:
    return cast(float, auc(scores[truth == 1], scores[truth == 0]))


def _auc_table(
    scorer: Scorer,
    data: EncodedPosts,
    adapted: np.ndarray,
    tfidf: np.ndarray,
    pretrained: Scorer,
    unchanged: Scores,
) -> dict[str, dict[str, float]]:
    """The AUC of the adapted, TF-IDF and unchanged models, for each harmful label and for any.

    The unchanged model's score is its class or attribute with the label's name, or else its
    probability of not being benign. With no harmless class known, no label is known to be harmful,
    and the table is empty.
    """
    if not scorer.can_flag:
        return {}
    harm = pretrained.harm(unchanged.probabilities)
    named = dict(zip(pretrained.classes, unchanged.probabilities.T, strict=True))
    named = unchanged.attributes | named
    named.pop(pretrained.benign_label, None)

    rows = {}
    if data.benign is not None and len(data.classes) > 2:
        truth = 1 - data.indicators[:, data.benign]
        rows[f"not {scorer.benign_label}"] = truth, scorer.harm(adapted), scorer.harm(tfidf), harm
    for at, label in enumerate(data.classes):
        if at != data.benign:
            same_name = class_index(label, list(named))
            own = harm if same_name is None else list(named.values())[same_name]
            rows[str(label)] = data.indicators[:, at], adapted[:, at], tfidf[:, at], own
    models = ("adapted", "tfidf", "pretrained")
    return {
        label: {model: _auc(truth, one) for model, one in zip(models, scores, strict=True)}
        for label, (truth, *scores) in rows.items()
    }
