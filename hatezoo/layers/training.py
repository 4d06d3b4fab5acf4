"""The optimiser and loss that the papers share."""

import keras

from hatezoo.layers.head import (
    ClassAccuracy,
    ClassAndAttributeLoss,
    ClassCrossentropy,
    MaskedBinaryCrossentropy,
)
from hatezoo.recipe import Config

# Keras 2's defaults, which the papers ran with. Keras 3 lowered Adadelta's a thousandfold.
DEFAULT_LEARNING_RATES = {"adam": 0.001, "adamax": 0.002, "adadelta": 1.0, "sgd": 0.01}


def compile_classifier(
    model: keras.Model,
    config: Config,
    averaging: float = 0.0,
    *,
    optimizer: keras.Optimizer | None = None,
    class_loss: keras.Loss | None = None,
) -> keras.Model:
    """Compile a network that ends in `output_head`, with the loss that suits its outputs.

    Args:
        model: The network.
        config: Its settings.
        averaging: If above 0, the momentum of a running average of the weights.
        optimizer: Replaces the one that `config` and `averaging` describe.
        class_loss: Replaces the cross-entropy, when there are only classes.
    """
    optimizer = optimizer or _optimizer(config, averaging)
    if config.multi_label:
        loss, metrics = MaskedBinaryCrossentropy(), None
    elif config.num_attributes:
        loss, metrics = ClassAndAttributeLoss(config.num_classes), None
    else:
        loss, metrics = class_loss or ClassCrossentropy(), [ClassAccuracy(name="accuracy")]
    # With a GPU, TensorFlow would use XLA, which cannot compile shapes that depend on the data.
    jit_compile = False if keras.backend.backend() == "tensorflow" else "auto"
    model.compile(optimizer, loss, metrics=metrics, jit_compile=jit_compile)
    return model


def _optimizer(config: Config, averaging: float) -> keras.Optimizer:
    rate = (
        DEFAULT_LEARNING_RATES[config.optimizer]
        if config.learning_rate is None
        else config.learning_rate
    )
    average = {"use_ema": True, "ema_momentum": averaging} if averaging else {}
    return type(keras.optimizers.get(config.optimizer))(learning_rate=rate, **average)
