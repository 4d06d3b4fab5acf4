"""The optimiser and loss that the papers share."""

import keras

from hatezoo.recipe import Config

# Keras 2's defaults, which the papers ran with. Keras 3 lowered Adadelta's a thousandfold.
USUAL_RATES = {"adam": 0.001, "adamax": 0.002, "adadelta": 1.0, "sgd": 0.01}


def compile_classifier(model: keras.Model, config: Config, averaging: float = 0.0) -> keras.Model:
    """Compile for integer labels, with the cross-entropy that suits the number of outputs.

    With `averaging`, the optimiser keeps a running average of the weights, with that momentum.
    """
    rate = USUAL_RATES[config.optimizer] if config.learning_rate is None else config.learning_rate
    is_binary = model.output_shape[-1] == 1
    average = {"use_ema": True, "ema_momentum": averaging} if averaging else {}
    model.compile(
        optimizer=type(keras.optimizers.get(config.optimizer))(learning_rate=rate, **average),
        loss="binary_crossentropy" if is_binary else "sparse_categorical_crossentropy",
        metrics=["accuracy"],
    )
    return model
