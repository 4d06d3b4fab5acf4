"""From the corpora to the preset's file."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import keras
import numpy as np

from hatezoo.bicaps.tuned.recipe import RECIPE
from hatezoo.console import note
from hatezoo.data import load_corpus
from hatezoo.data.seen import SeenPosts
from hatezoo.evaluation.metrics import classification_metrics
from hatezoo.files import check_writable
from hatezoo.preprocessing.language import ENGLISH
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.scoring.scorer import Scorer
from hatezoo.storage.saved import as_onnx, save_scorer
from hatezoo.training.fitting import library_versions
from preset.calibration import calibrate, choose_threshold, doubt_unread_posts
from preset.distillation import Distillation
from preset.examples import TESTED_BY_THE_AUDIT, Example, all_comments, harmless_posts
from preset.labels import ATTRIBUTES, CLASSES, LANGUAGES
from preset.perspective_scale import fit_perspective_scale
from preset.plan import Plan
from preset.student import train_student

_DOUBT = 0.95
"""An unread post's probability of harm, as a share of the threshold."""


def build(plan: Plan, path: Path, cache: Path) -> None:
    """Distil, calibrate and save. The teachers' work is kept in `cache`."""
    check_writable(path)
    started = time.perf_counter()
    data = Distillation(plan, cache)
    parts = data.corpus_labels() | data.written_labels()
    vocabulary = data.vocabulary()
    parts["phrases"] = data.phrase_labels(vocabulary.ambiguous)
    featurizer, features = vocabulary.featurizer, vocabulary.features()

    note("Training the student.")
    keras.utils.set_random_seed(plan.seed)
    config = replace(plan.student, vocab_size=len(features))
    model = RECIPE.build_model(config)
    train_student(model, featurizer, features, parts.values(), plan.student_epochs, plan.seed)

    comments = all_comments("validation")
    harmless = harmless_posts(plan.threshold_corpora, plan.threshold_posts)
    examples = data.training + data.validation + data.comments + comments
    scorer = Scorer(
        recipe=RECIPE,
        config=config,
        featurizer=featurizer,
        network=KerasNetwork(model),
        classes=CLASSES,
        benign=CLASSES.index("neither"),
        attributes=ATTRIBUTES,
        seen=[SeenPosts.of([*(one.text for one in examples), *harmless], plan.seed)],
    )
    validation = data.validation + comments
    calibrate(scorer, model, [one for one in validation if one.language == ENGLISH])
    doubt = _DOUBT * min(choose_threshold(scorer, harmless, plan.false_alarms), 0.5)
    doubt_unread_posts(scorer, model, [one.text for one in validation[::4]], doubt)
    scorer.threshold = choose_threshold(scorer, harmless, plan.false_alarms)
    scorer.network = as_onnx(scorer)
    scorer.scores = _class_metrics(scorer, data.validation)
    scorer.provenance = {
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
        "training_rows": len(data.corpora),
        "validation_rows": len(data.validation),
        "soft_label_rows": {name: len(part.examples) for name, part in parts.items()},
        "corpora": [
            {"name": name, "splits": ["train"] if _holds_posts_out(name) else []}
            for name in plan.corpora
        ],
        "plan": asdict(plan),
        "languages": LANGUAGES,
        "settings": plan.student.to_dict(),
        "versions": library_versions(),
    }
    fit_perspective_scale(scorer, comments)
    save_scorer(scorer, path, compress=True)


def _holds_posts_out(corpus: str) -> bool:
    return corpus in TESTED_BY_THE_AUDIT or bool(load_corpus(corpus).splits)


def _class_metrics(scorer: Scorer, validation: Sequence[Example]) -> dict[str, Any]:
    """The usual metrics, on the validation posts whose label leaves them exactly one class."""
    certain = [one for one in validation if sum(one.allowed) == 1]
    truth = np.array([one.allowed.index(True) for one in certain])
    probabilities = scorer.probabilities([one.text for one in certain])
    decisions = scorer.decide(probabilities)
    return classification_metrics(truth, probabilities, CLASSES, decisions).to_dict()
