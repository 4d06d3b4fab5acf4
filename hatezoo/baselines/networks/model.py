"""The networks that the papers compare their own with.

Cao, Lee and Hoang (2020, section 5.1) train theirs from scratch. Those of Kamal et al. (2023,
section V-C) read BiCapsHate's word vectors. Posts are padded at the end, convolutions are causal,
and pooling skips the padding. So a post's score does not depend on the width of its batch.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
from keras import layers, ops
from numpy.typing import ArrayLike

from hatezoo.baselines.networks.recipe import BaselineConfig, ComparedConfig
from hatezoo.bicaps.layers import CapsuleLayer
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.gru import PortableGRU
from hatezoo.layers.head import output_head
from hatezoo.layers.lstm import FastLSTM, Tensor
from hatezoo.layers.training import compile_classifier

CNN_WINDOWS = {"word": (1, 2, 3), "char": (3, 4, 5)}
CNN_GRU_WINDOW = CNN_GRU_POOL = 4
ROY_WINDOWS = (2, 3, 4)


def build_model(
    cfg: BaselineConfig | ComparedConfig | Mapping[str, Any] | None = None,
    embeddings: ArrayLike | None = None,
) -> keras.Model:
    """Build and compile a baseline.

    Args:
        cfg: A config, or a dict of changes to DeepHate's CNN on words.
        embeddings: The embedding matrix: a row per token id, 0 for padding. Its shape overrules
            `vocab_size` and `embedding_dim`. By default it is random.

    Returns:
        A model from `tokens`, `characters` or both, padded at the end, to a probability per class.
    """
    if isinstance(cfg, ComparedConfig):
        tokens = keras.Input((cfg.max_length,), dtype="int32", name="tokens")
        shape = (cfg.vocab_size, cfg.embedding_dim)
        table = word_embedding(embeddings, shape, trainable=cfg.train_embeddings, masking=False)
        pooled = _compared(cfg.network, cfg.units, table(tokens), ops.not_equal(tokens, 0))
        inputs, name = tokens, str(cfg.network)
    else:
        cfg = BaselineConfig.of(cfg)
        (inputs, pooled), name = _from_scratch(cfg, embeddings), "baseline"
    output = output_head(FastDropout(cfg.dropout, name="dropout")(pooled), cfg)
    return compile_classifier(keras.Model(inputs, output, name=name), cfg)


def _from_scratch(cfg: BaselineConfig, embeddings: ArrayLike | None) -> tuple[list[Tensor], Tensor]:
    """The inputs of one of DeepHate's baselines, and the vector that it makes of a post."""
    inputs, branches = [], []
    if cfg.use_words:
        inputs.append(tokens := keras.Input((None,), dtype="int32", name="tokens"))
        shape = (cfg.vocab_size, cfg.embedding_dim)
        words = word_embedding(embeddings, shape, trainable=True, masking=False)(tokens)
        words = FastDropout(cfg.embedding_dropout, name="embedding_dropout")(words)
        branches += _branch(cfg, words, ops.not_equal(tokens, 0), "word")
    if cfg.use_characters:
        inputs.append(characters := keras.Input((None,), dtype="int32", name="characters"))
        char_embedding = layers.Embedding(
            cfg.char_vocab_size,
            cfg.char_embedding_dim,
            # With Keras's small default scale, an LSTM learns very slowly at first.
            embeddings_initializer=keras.initializers.RandomUniform(-1, 1),
            name="char_embedding",
        )
        branches += _branch(cfg, char_embedding(characters), ops.not_equal(characters, 0), "char")
    return inputs, ops.concatenate(branches, axis=-1)


def _branch(cfg: BaselineConfig, embedded: Tensor, mask: Tensor, unit: str) -> list[Tensor]:
    """Pooled features of words or of characters. The CNN on both at once is HybridCNN."""
    if cfg.network == "cnn":
        return _conv_max_pool(embedded, mask, cfg.filters, CNN_WINDOWS[unit], unit)
    if cfg.network == "lstm":
        return [_lstm_max_pool(embedded, mask, cfg.recurrent_units, f"{unit}_lstm")]
    # Zhang, Robinson and Tepper (2018): a GRU over the pooled maps of one convolution.
    maps = layers.Conv1D(
        cfg.filters, CNN_GRU_WINDOW, padding="causal", activation="relu", name=f"{unit}_conv"
    )(embedded)
    # After ReLU, zeros never change a maximum. They complete the last pooling window.
    maps = layers.ZeroPadding1D((0, CNN_GRU_POOL - 1))(maps * _float_mask(mask))
    pooled = layers.MaxPooling1D(CNN_GRU_POOL, name=f"{unit}_pool")(maps)
    states = PortableGRU(cfg.recurrent_units, return_sequences=True, name=f"{unit}_gru")(pooled)
    return [_masked_max(states, mask[:, ::CNN_GRU_POOL])]


def _compared(network: str, units: int, words: Tensor, mask: Tensor) -> Tensor:
    """The vector that one of BiCapsHate's baselines makes of a post."""

    def dense(inputs: Tensor, name: str = "hidden") -> Tensor:
        return layers.Dense(units, activation="relu", name=name)(inputs)

    def gru() -> PortableGRU:
        return PortableGRU(units, return_sequences=True, name="gru")

    def bigru(sequence: Tensor, name: str = "bigru") -> Tensor:
        return layers.Bidirectional(gru(), name=name)(sequence, mask=mask)

    match network:
        case "dnn":
            weights = _float_mask(mask)
            mean = ops.sum(words * weights, axis=1) / ops.maximum(ops.sum(weights, axis=1), 1)
            return dense(dense(mean), "hidden_2")
        case "cnn":
            return _conv_max_pool(words, mask, units, [3], "word")[0]
        case "roy":
            return dense(
                ops.concatenate(_conv_max_pool(words, mask, units, ROY_WINDOWS, "word"), -1)
            )
        case "lstm":
            return _lstm_max_pool(words, mask, units, "lstm")
        case "bilstm":
            lstm = FastLSTM(units, return_sequences=True, go_backwards=True, name="lstm_bwd")
            backward = _masked_max(lstm(words, mask=mask), mask[:, ::-1])
            return ops.concatenate([_lstm_max_pool(words, mask, units, "lstm"), backward], axis=-1)
        case "gru":
            return _masked_max(gru()(words), mask)
        case "bigru":
            return _masked_max(bigru(words), mask)
        case "ding":
            states = bigru(bigru(words), "bigru_2")
            return layers.Flatten(name="flatten")(CapsuleLayer(name="capsules")(states, mask=mask))
        case "mossie-wang":
            return _lstm_max_pool(gru()(words), mask, units, "lstm")


def _lstm_max_pool(sequence: Tensor, mask: Tensor, units: int, name: str) -> Tensor:
    return _masked_max(FastLSTM(units, return_sequences=True, name=name)(sequence, mask=mask), mask)


def _conv_max_pool(
    embedded: Tensor, mask: Tensor, filters: int, kernel_sizes: Sequence[int], unit: str
) -> list[Tensor]:
    """For each kernel size: a causal convolution, ReLU and global max pooling."""
    convolutions = [
        layers.Conv1D(filters, size, padding="causal", name=f"{unit}_conv_{size}")
        for size in kernel_sizes
    ]
    # ReLU commutes with the maximum, and is much cheaper after it.
    return [ops.relu(_masked_max(convolve(embedded), mask)) for convolve in convolutions]


def _masked_max(sequence: Tensor, mask: Tensor) -> Tensor:
    """Each feature's maximum over the unmasked steps, or zero for an empty post."""
    weights = _float_mask(mask)
    # Subtraction, because `ops.add` can mistake a batch of one post's mask for a bias vector.
    return ops.max(sequence - (1 - weights) * 1e9, axis=1) * ops.max(weights, axis=1)


def _float_mask(mask: Tensor) -> Tensor:
    """A boolean mask `(batch, steps)` as floats `(batch, steps, 1)`, to multiply a sequence by."""
    return ops.expand_dims(ops.cast(mask, "float32"), -1)
