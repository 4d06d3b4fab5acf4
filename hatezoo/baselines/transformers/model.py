"""An encoder of BERT's kind, with a new classifier on its pooled output.

Devlin, Chang, Lee and Toutanova (2019). BERT: Pre-training of Deep Bidirectional Transformers for
Language Understanding.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import layers, ops

from hatezoo.baselines.transformers.layers import BertEncoder
from hatezoo.baselines.transformers.recipe import BertConfig
from hatezoo.errors import HatezooError
from hatezoo.layers.dropout import FastDropout
from hatezoo.layers.embedding import word_embedding
from hatezoo.layers.head import output_head
from hatezoo.layers.training import compile_classifier

# A multilingual table is most of its model. With its gradient and Adam's two moments it would not
# fit in 8 GB, so it stays frozen.
_MOST_TRAINED_PIECES = 100_000


def build_model(
    cfg: BertConfig | Mapping[str, Any] | None = None,
    embeddings: np.ndarray | None = None,
    **pretrained: np.ndarray,
) -> keras.Model:
    """A compiled model from `pieces`, padded at the end, to a probability per class.

    The weights are those of `Checkpoint.weights`. Any that are not given start at random.
    """
    cfg = BertConfig.of(cfg)
    pieces = keras.Input((None,), dtype="int32", name="pieces")
    shape = (cfg.vocab_size, cfg.hidden_dim)
    trainable = cfg.vocab_size <= _MOST_TRAINED_PIECES
    embedded = word_embedding(embeddings, shape, trainable=trainable, masking=False)(pieces)
    sizes = cfg.num_layers, cfg.num_heads, cfg.intermediate_dim, cfg.max_length
    encoder = BertEncoder(*sizes, cfg.dropout, cfg.norm_epsilon, name="encoder")
    pooled = FastDropout(cfg.dropout, name="dropout")(encoder([embedded, ops.not_equal(pieces, 0)]))
    start = keras.initializers.RandomNormal(stddev=0.02)
    output = output_head(pooled, cfg, dense=partial(layers.Dense, kernel_initializer=start))
    model = keras.Model(pieces, output, name="bert")

    weights = {weight.name: weight for weight in encoder.weights}
    for name, values in pretrained.items():
        if values.shape != tuple(weights[name].shape):
            raise HatezooError(f"The checkpoint's {name} does not fit its config. Fetch it again.")
        weights[name].assign(values)
    return compile_classifier(model, cfg)
