"""Training the small network on its lessons, and calibrating it."""

import random
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf
from scipy.optimize import minimize
from scipy.special import softmax

from hatezoo.bicaps.tuned.featurizer import TunedFeaturizer
from hatezoo.presets.descent import Schedule, Sequences, Tensor, descend
from hatezoo.presets.examples import CLASSES
from hatezoo.presets.lessons import Lesson
from hatezoo.presets.variations import disguise

_SCHEDULE = Schedule(batch_size=192, rate=5e-3)
_DISGUISED_SHARE = 0.12
_UNPUNCTUATED_SHARE = 0.08
_JOINED_SHARE = 0.22
_HARMLESS, _HARMFUL = 0.8, 0.2
_NEITHER = CLASSES.index("neither")


def teach(
    model: keras.Model,
    featurizer: TunedFeaturizer,
    lessons: Sequence[Lesson],
    epochs: int,
    seed: int,
) -> None:
    """Minimise the cross-entropy from the lessons' probabilities. Each epoch has new noise."""
    posts = [post for lesson in lessons for post in lesson.posts]
    targets = np.concatenate([lesson.targets for lesson in lessons])
    plain = list(map(featurizer.pieces.sequence, posts))
    rng = random.Random(seed)

    def noisy(post: str, ids: list[int]) -> list[int]:
        draw = rng.random()
        if draw < _DISGUISED_SHARE:
            return featurizer.pieces.sequence(featurizer.clean(disguise(post, rng)))
        if draw < _DISGUISED_SHARE + _UNPUNCTUATED_SHARE:
            return featurizer.pieces.sequence(" ".join(filter(str.isalnum, post.split())))
        return ids

    def epoch() -> tuple[Sequences, np.ndarray]:
        long, long_targets = joined(plain, targets, featurizer.length, rng)
        sequences = [ids[: featurizer.length] for ids in map(noisy, posts, plain)]
        return sequences + long, np.concatenate([targets, long_targets])

    def loss(probabilities: Tensor, wanted: Tensor) -> Tensor:
        return -tf.reduce_mean(tf.reduce_sum(wanted * tf.math.log(probabilities + 1e-9), axis=1))

    descend(model, [epoch() for _ in range(epochs)], loss, _SCHEDULE, seed)


def joined(
    sequences: Sequences, targets: np.ndarray, length: int, rng: random.Random
) -> tuple[list[list[int]], np.ndarray]:
    """Posts amid harmless text, which makes them neither better nor worse.

    The text is a sentence or two, or it fills much of a window. Short posts are preferred, since
    they are the ones that get drowned.
    """
    harmless = np.flatnonzero(targets[:, _NEITHER] > _HARMLESS).tolist()
    harmful = np.flatnonzero(targets[:, _NEITHER] < _HARMFUL).tolist()

    def text(size: int, ends_whole: bool) -> list[int]:
        pieces: list[int] = []
        while len(pieces) < size:
            pieces += sequences[rng.choice(harmless)]
        return pieces[len(pieces) - size :] if ends_whole else pieces[:size]

    posts, rows = [], []
    for _ in range(round(_JOINED_SHARE * len(sequences)) if harmless and harmful else 0):
        pool = harmful if rng.random() < 0.6 else harmless
        rows.append(min(rng.choices(pool, k=3), key=lambda row: len(sequences[row])))
        post = list(sequences[rows[-1]][:length])
        longest = length // 4 if rng.random() < 0.6 else 3 * length // 2
        room = min(rng.randint(longest // 6, longest), length - len(post))
        before = rng.choice([0, room, room, rng.randint(0, room), rng.randint(0, room)])
        posts.append(text(before, rng.random() < 0.75) + post + text(room - before, False))
    return posts, targets[rows]


def calibration(probabilities: np.ndarray, allowed: np.ndarray) -> tuple[float, np.ndarray]:
    """The factor and offsets for the logits under which the allowed classes are likeliest."""
    logits = np.log(probabilities + 1e-12)

    def surprise(values: np.ndarray) -> float:
        calibrated = softmax(values[0] * logits + values[1:], axis=1)
        return -np.log((calibrated * allowed).sum(axis=1) + 1e-12).mean()

    best = minimize(surprise, np.array([1.0, *np.zeros(logits.shape[1])])).x
    return float(best[0]), best[1:]
