"""Training the small network on its soft labels, and narrowing its embeddings afterwards."""

import random
from collections.abc import Iterable, Sequence

import keras
import numpy as np

from hatezoo.bicaps.tuned.model import build_model
from hatezoo.bicaps.tuned.recipe import TunedConfig, TunedFeaturizer
from preset.augmentation import add_name, disguise, swap_names, to_dialect
from preset.distillation import SoftLabels
from preset.labels import CLASSES
from preset.training import Sequences, train

_BATCH_SIZE, _LEARNING_RATE = 256, 5e-3
_JOINED_SHARE = 0.1
_HARMLESS, _HARMFUL = 0.85, 0.2
_NEITHER = CLASSES.index("neither")

_LSTMS = ("lstm_fwd", "lstm_bwd")
# Multiples of this compress to about a third, and move a gate's input by under 0.01.
_EMBEDDING_STEP = 1 / 32


def train_student(
    model: keras.Model,
    featurizer: TunedFeaturizer,
    parts: Iterable[SoftLabels],
    epochs: int,
    seed: int,
) -> None:
    """Minimise the cross-entropy from the soft labels. Each epoch is augmented anew."""
    repeated = [part for part in parts for _ in range(part.repeats)]
    posts = [post for part in repeated for post in part.posts]
    soft_labels = np.concatenate([part.targets for part in repeated])
    rng = random.Random(seed)

    sequences, targets, sizes = [], [], []
    for _ in range(epochs):
        augmented = (_augmented(post, featurizer, rng) for post in posts)
        plain = [featurizer.pieces.sequence(post)[: featurizer.length] for post in augmented]
        long, long_targets = joined(plain, soft_labels, featurizer.length, rng)
        sequences += plain + long
        targets += [soft_labels, long_targets]
        sizes.append(len(plain) + len(long))
    train(
        model,
        sequences,
        np.concatenate(targets),
        batch_size=_BATCH_SIZE,
        learning_rate=_LEARNING_RATE,
        seed=seed,
        epoch_sizes=sizes,
    )


def _augmented(post: str, featurizer: TunedFeaturizer, rng: random.Random) -> str:
    changed, draw = swap_names(post, rng), rng.random()
    if draw < 0.08:
        changed = disguise(changed, rng)
    elif draw < 0.16:
        changed = to_dialect(changed, rng)
    elif draw < 0.26:
        changed = add_name(changed, rng)
    elif draw < 0.34:
        changed = " ".join(filter(str.isalnum, changed.split()))
    return post if changed == post else featurizer.clean(changed)


def joined(
    sequences: Sequences, targets: np.ndarray, length: int, rng: random.Random
) -> tuple[list[list[int]], np.ndarray]:
    """Posts amid harmless text, which makes them neither better nor worse.

    The text is a sentence or two, or it fills much of a window. Short posts are preferred, since
    they are the ones that get drowned.
    """
    allowed = targets["labels"][:, : len(CLASSES)]
    by_label = allowed[:, _NEITHER] / allowed.sum(axis=1)
    is_open = (by_label > 0) & (by_label < 1) & (targets["trust"] < 1)
    neither = np.where(is_open, targets["teacher"][:, _NEITHER], by_label)
    harmless = np.flatnonzero(neither > _HARMLESS).tolist()
    harmful = np.flatnonzero(neither < _HARMFUL).tolist()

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


def compress(model: keras.Model, config: TunedConfig, piece_counts: np.ndarray) -> keras.Model:
    """A copy of `model` whose embeddings have only the `embedding_dim` columns of `config`."""
    embeddings, kernels = low_rank(
        model.get_layer("embedding").get_weights()[0],
        [model.get_layer(name).get_weights()[0] for name in _LSTMS],
        # Frequent pieces matter most, but rare ones must keep their meaning too.
        np.sqrt(piece_counts + 1.0),
        config.embedding_dim,
    )
    rounded = np.round(embeddings / _EMBEDDING_STEP) * _EMBEDDING_STEP + 0.0  # No -0.0.
    replaced = {"embedding": rounded, **dict(zip(_LSTMS, kernels, strict=True))}
    narrow = build_model(config)
    for layer in narrow.layers:
        if layer.weights:
            first, *others = model.get_layer(layer.name).get_weights()
            layer.set_weights([replaced.get(layer.name, first), *others])
    return narrow


def low_rank(
    embeddings: np.ndarray, kernels: Sequence[np.ndarray], weights: np.ndarray, rank: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Embeddings and kernels of width `rank` whose products are closest to the given ones'.

    It is a truncated SVD, in which each embedding's squared error is multiplied by its weight.
    """
    products = embeddings @ np.hstack(kernels)
    _, directions = np.linalg.eigh((products.T * weights) @ products)
    kept = directions[:, -rank:]
    return products @ kept, np.hsplit(kept.T, len(kernels))
