"""Training the small network on its soft labels."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence

import keras
import numpy as np

from hatezoo.bicaps.tuned.recipe import TunedFeaturizer
from hatezoo.preprocessing.language import ENGLISH
from preset import augmentation
from preset.distillation import SoftLabels
from preset.embedding import ComposedEmbedding, SparseAdam
from preset.labels import CLASSES
from preset.training import train

_BATCH_SIZE, _LEARNING_RATE = 384, 4e-3
_JOINED_SHARE = 0.12
_MIXED_SHARE = 0.15
# Outside English the posts are mostly from corpora, or comments, of which half are abusive. Without
# this on the logits, one threshold would raise twice the false alarms there.
_FOREIGN_OFFSET = 1.0
_HARMLESS, _HARMFUL = 0.85, 0.3
_NEITHER = CLASSES.index("neither")

# Multiples of this compress to about a fifth.
_EMBEDDING_STEP = 1 / 8


def train_student(
    model: keras.Model,
    featurizer: TunedFeaturizer,
    features: np.ndarray,
    parts: Collection[SoftLabels],
    epochs: int,
    seed: int,
) -> None:
    """Minimise the cross-entropy from the soft labels. Each epoch is augmented anew.

    Args:
        features: What `ComposedEmbedding` is told of each piece.
    """

    def encode(post: str) -> np.ndarray:
        return np.array(featurizer.pieces.sequence(post)[: featurizer.length], np.int32)

    posts = [featurizer.clean(one.text) for part in parts for one in part.examples]
    languages = [one.language for part in parts for one in part.examples]
    repeats = np.concatenate([np.full(len(part.examples), part.repeats) for part in parts])
    soft_labels = np.concatenate([part.targets for part in parts])
    soft_labels["offset"] = _FOREIGN_OFFSET * (np.array(languages) != ENGLISH)
    unchanged, rng = list(map(encode, posts)), random.Random(seed)

    sequences, targets, sizes = [], [], []
    for _ in range(epochs):
        rows = [row for row, share in enumerate(repeats) for _ in range(int(share + rng.random()))]
        plain = []
        for row in rows:
            changed = _augmented(posts[row], languages[row], rng)
            is_same = changed == posts[row]
            plain.append(unchanged[row] if is_same else encode(featurizer.clean(changed)))
        own = soft_labels[rows]
        long, long_targets = joined(
            plain, [languages[at] for at in rows], own, featurizer.length, rng
        )
        sequences += plain + long
        targets += [own, long_targets]
        sizes.append(len(plain) + len(long))

    stored = model.get_layer("embedding")
    composed = ComposedEmbedding(featurizer.pieces.pieces, features, stored.output_dim)
    train(
        keras.models.clone_model(model, clone_function=lambda it: composed if it is stored else it),
        sequences,
        np.concatenate(targets),
        batch_size=_BATCH_SIZE,
        learning_rate=_LEARNING_RATE,
        seed=seed,
        epoch_sizes=sizes,
        optimizer=SparseAdam,
    )
    stored.set_weights([np.round(composed.table() / _EMBEDDING_STEP) * _EMBEDDING_STEP + 0.0])


def _augmented(post: str, language: str, rng: random.Random) -> str:
    changed, draw = augmentation.swap_names(post, rng), rng.random()
    if draw < 0.08:
        return augmentation.disguise(changed, rng)
    if draw < 0.2 and language == ENGLISH:
        return augmentation.to_dialect(changed, rng)
    if draw < 0.2:
        return augmentation.drop_accents(changed)
    if draw < 0.28:
        return augmentation.add_name(changed, rng)
    if draw < 0.3:
        return augmentation.add_chat_prefix(changed, rng)
    return augmentation.drop_punctuation(changed) if draw < 0.4 else changed


def joined(
    sequences: Sequence[np.ndarray],
    languages: Sequence[str],
    targets: np.ndarray,
    length: int,
    rng: random.Random,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Posts amid harmless text, which makes them neither better nor worse.

    The text is a sentence or two, or it fills much of a window, and is sometimes English around
    another language. Short posts are preferred, since they are the ones that get drowned.
    """
    allowed = targets["labels"][:, : len(CLASSES)]
    by_label = allowed[:, _NEITHER] / allowed.sum(axis=1)
    trust = np.where((by_label > 0) & (by_label < 1) & (targets["trust"] < 1), 0, targets["trust"])
    neither = trust * by_label + (1 - trust) * targets["teacher"][:, _NEITHER]
    harmless = [row for row in np.flatnonzero(neither > _HARMLESS).tolist() if len(sequences[row])]
    harmful = np.flatnonzero(neither < _HARMFUL).tolist()
    by_language = defaultdict(list)
    for row in harmless:
        by_language[languages[row]].append(row)

    def text(language: str, size: int, ends_whole: bool) -> list[int]:
        pieces: list[int] = []
        while len(pieces) < size:
            pieces += sequences[rng.choice(by_language[language] or harmless)].tolist()
        return pieces[len(pieces) - size :] if ends_whole else pieces[:size]

    posts, rows = [], []
    for _ in range(round(_JOINED_SHARE * len(sequences)) if harmless and harmful else 0):
        pool = harmful if rng.random() < 0.6 else harmless
        rows.append(min(rng.choices(pool, k=2), key=lambda row: len(sequences[row])))
        post = sequences[rows[-1]][:length].tolist()
        language = ENGLISH if rng.random() < _MIXED_SHARE else languages[rows[-1]]
        longest = length // 3 if rng.random() < 0.75 else length
        room = min(rng.randint(longest // 6, longest), length - len(post))
        before = rng.choice([0, room, *(rng.randint(0, room) for _ in range(3))])
        after = text(language, room - before, False)
        posts.append(np.array(text(language, before, rng.random() < 0.75) + post + after, np.int32))
    return posts, targets[rows]
