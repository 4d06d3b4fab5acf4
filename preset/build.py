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
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.scoring.scorer import Scorer
from hatezoo.storage.saved import as_onnx, save_scorer
from hatezoo.training.fitting import library_versions
from preset.calibration import calibrate
from preset.distillation import Distillation
from preset.examples import Example, load_comments
from preset.labels import ATTRIBUTES, CLASSES
from preset.perspective_scale import fit_perspective_scale
from preset.plan import Plan
from preset.student import compress, train_student


def build(plan: Plan, path: Path, cache: Path) -> None:
    """Distil, calibrate and save. The teacher and its labels are kept in `cache`."""
    check_writable(path)
    started = time.perf_counter()
    data = Distillation(plan, cache)
    parts = data.soft_labels()

    note("Training the student.")
    keras.utils.set_random_seed(plan.seed)
    model = RECIPE.build_model(data.config, **data.fitted.tables)
    train_student(model, data.featurizer, parts.values(), plan.student_epochs, plan.seed)
    config = replace(data.config, embedding_dim=plan.embedding_dim)
    model = compress(model, config, data.piece_counts())

    examples = data.corpora + data.validation + data.comments + load_comments("validation")
    scorer = Scorer(
        recipe=RECIPE,
        config=config,
        featurizer=data.featurizer,
        network=KerasNetwork(model),
        classes=CLASSES,
        benign=CLASSES.index("neither"),
        attributes=ATTRIBUTES,
        seen=[SeenPosts.of((one.text for one in examples), plan.seed)],
    )
    calibrate(scorer, model, data.validation + load_comments("validation"), plan.false_alarms)
    scorer.network = as_onnx(scorer)
    scorer.scores = _class_metrics(scorer, data.validation)
    scorer.provenance = {
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
        "training_rows": len(data.corpora),
        "validation_rows": len(data.validation),
        "soft_label_rows": {name: len(part.posts) for name, part in parts.items()},
        "corpora": [
            {"name": name, "splits": ["train"] if load_corpus(name).splits else []}
            for name in plan.corpora
        ],
        "plan": asdict(plan),
        "resources": dict(data.fitted.resources),
        "settings": plan.student.to_dict(),
        "versions": library_versions(),
    }
    fit_perspective_scale(scorer)
    save_scorer(scorer, path, compress=True)


def _class_metrics(scorer: Scorer, validation: Sequence[Example]) -> dict[str, Any]:
    """The usual metrics, on the validation posts whose label leaves them exactly one class."""
    certain = [one for one in validation if sum(one.allowed) == 1]
    truth = np.array([one.allowed.index(True) for one in certain])
    probabilities = scorer.probabilities([one.text for one in certain])
    decisions = scorer.decide(probabilities)
    return classification_metrics(truth, probabilities, CLASSES, decisions).to_dict()
