"""The optimiser and loss that the papers share."""

from typing import Any

import keras

from hatezoo.layers.head import (
    ClassAccuracy,
    ClassAndAttributeLoss,
    ClassCrossentropy,
    MaskedBinaryCrossentropy,
)
from hatezoo.recipe import Config

# Keras 2's defaults, which the papers ran with. Keras 3 lowered Adadelta's a thousandfold.
_DEFAULT_LEARNING_RATES = {"adam": 0.001, "adamax": 0.002, "adadelta": 1.0, "sgd": 0.01}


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
    average: dict[str, Any] = {"use_ema": True, "ema_momentum": averaging} if averaging else {}
    optimizer = optimizer or new_optimizer(config.optimizer, config.learning_rate, **average)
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


def new_optimizer(
    name: str, rate: float | None, kind: Any = None, **options: Any
) -> keras.Optimizer:
    """The optimiser `name`, or its subclass `kind`. Without a `rate`, it has the papers'."""
    kind = kind or type(keras.optimizers.get(name))
    return kind(learning_rate=_DEFAULT_LEARNING_RATES[name] if rate is None else rate, **options)
