"""From the corpora to the preset's file."""

import time
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import keras
import numpy as np

from hatezoo.bicaps.tuned.featurizer import TunedFeaturizer
from hatezoo.bicaps.tuned.recipe import RECIPE
from hatezoo.console import note
from hatezoo.evaluation.metrics import classification_metrics
from hatezoo.files import check_writable
from hatezoo.presets.examples import CLASSES, THREE_CLASS_CORPORA, VALIDATION_SHARES, Example
from hatezoo.presets.lessons import Lessons
from hatezoo.presets.plan import Plan
from hatezoo.presets.student import calibration, teach
from hatezoo.zoo.fitting import library_versions
from hatezoo.zoo.runtimes import KerasNetwork
from hatezoo.zoo.saved import save_scorer
from hatezoo.zoo.scorer import Scorer

# Multiples of this compress to under a third. The error is 2% of the table's spread.
_TABLE_STEP = 1 / 32


def build(plan: Plan, path: Path, work: Path) -> Scorer:
    """Distil, calibrate and save. The teacher and its labels are kept in `work`."""
    check_writable(path)
    started = time.perf_counter()
    course = Lessons(plan, work)
    fitted = course.fitted
    assert isinstance(fitted.featurizer, TunedFeaturizer)
    lessons = [course.from_corpora(), course.from_counterfactuals(), course.from_variations()]

    note("Training the student.")
    keras.utils.set_random_seed(plan.seed)
    model = RECIPE.build_model(fitted.config, **fitted.tables)
    teach(model, fitted.featurizer, lessons, plan.student_epochs, plan.seed)
    table = model.get_layer("embedding").embeddings
    table.assign(np.round(table.numpy() / _TABLE_STEP) * _TABLE_STEP + 0.0)  # No negative zeros.

    scorer = Scorer(
        recipe=RECIPE,
        config=fitted.config,
        featurizer=fitted.featurizer,
        network=KerasNetwork(model),
        classes=CLASSES,
        benign=CLASSES.index("neither"),
    )
    _calibrate(scorer, model.get_layer("probability"), course.validation)
    scorer.provenance = {
        "trained_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(time.perf_counter() - started, 1),
        "training_rows": len(course.training),
        "validation_rows": len(course.validation),
        "lesson_rows": [len(lesson.posts) for lesson in lessons],
        "corpora": [
            {"name": name, "splits": [] if name in VALIDATION_SHARES else ["train"]}
            for name in plan.corpora
        ],
        "plan": asdict(plan),
        "resources": dict(fitted.resources),
        "settings": plan.student.to_dict(),
        "versions": library_versions(),
    }
    save_scorer(scorer, path, compress=True)
    return scorer


def _calibrate(scorer: Scorer, output: keras.layers.Dense, validation: list[Example]) -> None:
    """Fold the calibration into the last layer, and score the posts that have exactly one class."""
    posts, allowed = [one.text for one in validation], np.array([one.allowed for one in validation])
    factor, offsets = calibration(scorer.probabilities(posts), allowed)
    kernel, bias = output.get_weights()
    output.set_weights([factor * kernel, factor * bias + offsets])

    rows = [row for row, one in enumerate(validation) if one.source in THREE_CLASS_CORPORA]
    probabilities = scorer.probabilities([posts[row] for row in rows])
    truth = allowed[rows].argmax(axis=1)
    scorer.scores = classification_metrics(truth, probabilities, CLASSES).to_dict()
