"""The thirteen networks of section 3.3: a word branch, a character branch, or both.

Kapil, Ekbal and Das (2019). Research in Computing Science 148(12).
"""

from collections.abc import Mapping
from typing import Any

import keras
from keras import layers, ops
from numpy.typing import ArrayLike

from hatezoo.kapil.layers import CharOneHot27, Tensor, TrimmedConv1D, TrimmedMaxPooling1D
from hatezoo.kapil.recipe import MAX_CHARACTERS, KapilConfig
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.head import output_head
from hatezoo.layers.lstm import FastLSTM
from hatezoo.layers.training import compile_classifier
from hatezoo.preprocessing.vectors.catalogue import PUBLISHED

WORD_WINDOWS = (3, 4, 5)


def build_model(
    cfg: KapilConfig | Mapping[str, Any] | None = None, embeddings: ArrayLike | None = None
) -> keras.Model:
    """Build and compile one of the thirteen models.

    Args:
        cfg: A config, or a dict of changes to the paper's best model, BiLSTM(GloVe) + CharCNN.
        embeddings: The embedding matrix, a row per token id, row 0 for padding. Its shape overrules
            `vocab_size` and `embedding_dim`. The default is random embeddings.

    Returns:
        A model from `tokens` `(batch, any length)`, padded at the end, and `characters`
        `(batch, 256)` to a probability per class. It has only the inputs that its branches read,
        and trains on integer or soft labels.
    """
    cfg = KapilConfig.of(cfg)
    inputs, branches = [], []
    if cfg.use_words:
        inputs.append(keras.Input((None,), dtype="int32", name="tokens"))
        branches.append(_word_branch(cfg, inputs[-1], embeddings))
    if cfg.use_characters:
        inputs.append(keras.Input((MAX_CHARACTERS,), dtype="int32", name="characters"))
        branches.append(_char_cnn(cfg, inputs[-1]))
    summary = _joined(branches, "branches")
    output = output_head(summary, cfg)
    return compile_classifier(keras.Model(inputs, output, name="kapil"), cfg)


def _word_branch(cfg: KapilConfig, tokens: Tensor, embeddings: ArrayLike | None) -> Tensor:
    is_cnn = cfg.word_network == "cnn"
    shape = (cfg.vocab_size, cfg.embedding_dim or PUBLISHED[cfg.paper_vectors].dimension)
    embedding = word_embedding(
        embeddings, shape, trainable=cfg.train_embeddings, masking=not is_cnn
    )
    words = FastDropout(cfg.dropout, name="dropout")(embedding(tokens))
    return _word_cnn(cfg, words, tokens) if is_cnn else _lstm_stack(cfg, words)


def _word_cnn(cfg: KapilConfig, words: Tensor, tokens: Tensor) -> Tensor:
    """Kim's (2014) CNN, over the windows that end on a word, so that padding changes nothing."""
    is_padding = ops.expand_dims(ops.equal(tokens, 0), -1)
    # Subtracted, because `ops.add` can take a lone post's column for a bias over the filters.
    penalty = ops.cast(is_padding, "float32") * 1e9
    pooled = []
    for size in WORD_WINDOWS:
        maps = layers.Conv1D(cfg.word_filters, size, padding="causal", name=f"conv_{size}")(words)
        pooled.append(layers.GlobalMaxPooling1D(name=f"peak_{size}")(maps - penalty))
    # ReLU commutes with the maximum, and has far less to do after it.
    return layers.Activation("relu", name="word_summary")(_joined(pooled, "peaks"))


def _lstm_stack(cfg: KapilConfig, words: Tensor) -> Tensor:
    """Each layer reads the embeddings beside the states of all the layers below it."""
    below = [words]
    for level in range(1, cfg.lstm_layers + 1):
        lstm = FastLSTM(
            cfg.lstm_units, return_sequences=level < cfg.lstm_layers, name=f"lstm_{level}"
        )
        if cfg.word_network == "bilstm":
            lstm = layers.Bidirectional(lstm, name=f"bilstm_{level}")
        below.append(lstm(_joined(below, f"below_{level}")))
    return below[-1]


def _char_cnn(cfg: KapilConfig, characters: Tensor) -> Tensor:
    """Two rounds of convolution and pooling: 256 characters become 64, 21, 9 and 3 positions."""
    maps = CharOneHot27(name="one_hot")(characters)
    for level, stride in enumerate((4, 2), start=1):
        maps = TrimmedConv1D(
            cfg.char_filters, 4, strides=stride, activation="relu", name=f"char_conv_{level}"
        )(maps, characters=characters)
        maps = TrimmedMaxPooling1D(3, name=f"char_pool_{level}")(maps)
    flat = layers.Flatten(name="char_flatten")(maps)
    return layers.Dense(64, activation="relu", name="char_summary")(flat)


def _joined(parts: list[Tensor], name: str) -> Tensor:
    return layers.Concatenate(name=name)(list(parts)) if len(parts) > 1 else parts[0]
