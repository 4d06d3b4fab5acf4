"""Training a compiled network. Every run goes through `train`: a user's, a paper's, the preset's.

`train` adds early stopping, weight averaging and a check for divergence to Keras's `fit`. That pads
every batch to one width, and traces each new model for seconds. So `Trainer` takes the steps in its
place where posts of similar length share a batch: one trace serves every width and every fold.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from hatezoo.errors import HatezooError
from hatezoo.recipe import Inputs, class_probabilities

if TYPE_CHECKING:
    import keras

History = dict[str, list[float]]

# Sorting a whole epoch would give the same batches every time; sorting this many at once does not.
_POOLED_BATCHES = 16
_SCORING_BATCH = 256


def require_tensorflow_backend() -> None:
    """Refuse another Keras backend, before any work: our steps and ONNX graphs are TensorFlow's."""
    import keras

    if (backend := keras.backend.backend()) != "tensorflow":
        raise HatezooError(
            f"This needs Keras's TensorFlow backend, not {backend}. Set KERAS_BACKEND=tensorflow."
        )


def train(
    model: "keras.Model",
    *examples: Any,
    patience: int | None = None,
    monitor: str = "val_loss",
    callbacks: Sequence[Any] = (),
    fit: Callable[..., "keras.callbacks.History"] | None = None,
    **fit_options: Any,
) -> tuple[History, int]:
    """Train a compiled model. Return its history, and the epoch whose weights it holds, from 1.

    Args:
        model: The network.
        examples: Arrays of inputs, targets and any sample weights, or else what `fit` takes.
        patience: Stop after this many epochs without a better `monitor`, and keep the first best
            epoch's weights. None runs every epoch.
        monitor: A key of the history. A loss is better when lower, and anything else when higher.
        callbacks: Keras callbacks. They run before early stopping, so one may log `monitor`.
        fit: Takes the steps, in place of `model.fit`.
        **fit_options: Further arguments of `fit`, such as `epochs` and `validation_data`.
    """
    from keras.callbacks import EarlyStopping, LambdaCallback, SwapEMAWeights, TerminateOnNaN

    callbacks = [*callbacks, TerminateOnNaN()]
    if model.optimizer.use_ema:  # Validate and keep the moving average of the weights.
        callbacks.insert(0, SwapEMAWeights(swap_on_epoch=True))
    stopping = None
    best: list[tuple[keras.Variable, np.ndarray]] = []
    if patience is not None:
        mode = "min" if monitor.endswith("loss") else "max"
        stopping = EarlyStopping(monitor, patience=patience, mode=mode)
        # Keras would also copy the frozen layers, which are most of a multilingual transformer.
        frozen = {id(one) for layer in model.layers if not layer.trainable for one in layer.weights}

        def keep_if_best(epoch: int, _logs: Any) -> None:
            if stopping.best_epoch == epoch:
                best.clear()
                best.extend((one, one.numpy()) for one in model.weights if id(one) not in frozen)

        callbacks += [stopping, LambdaCallback(on_epoch_end=keep_if_best)]
    fit = fit or partial(_fit_arrays, model)
    run = fit(*examples, callbacks=callbacks, **fit_options)
    for weight, values in best:
        weight.assign(values)
    if not all(np.isfinite(weight.numpy()).all() for weight in model.trainable_weights):
        raise HatezooError("Training diverged: the weights overflowed. Lower learning_rate.")
    return run.history, stopping.best_epoch + 1 if stopping else len(run.epoch)


def _fit_arrays(
    model: "keras.Model",
    *examples: Any,
    batch_size: int = 32,
    validation_data: Any = None,
    validation_batch_size: int | None = None,
    **options: Any,
) -> "keras.callbacks.History":
    """`model.fit`, on a dataset of our own in place of the one that Keras makes of arrays.

    Once a seed is set, Keras's gives every epoch the same batches in the same order. And it ends
    each epoch by waiting for tf.data's autotuner, at worst for as long as the epoch took.
    """
    import keras
    import tensorflow as tf

    def batches(arrays: Any, size: int, shuffled: bool) -> tf.data.Dataset:
        tensors = tf.nest.map_structure(
            lambda one: tf.constant(one, "float32" if one.dtype == float else None),
            keras.tree.lists_to_tuples(arrays),
        )
        rows = tf.data.Dataset.range(len(arrays[1]))
        rows = rows.shuffle(len(rows)) if shuffled else rows
        dataset = rows.batch(size).map(
            lambda at: tf.nest.map_structure(lambda one: tf.gather(one, at), tensors)
        )
        settings = tf.data.Options()
        settings.autotune.enabled = False
        return dataset.with_options(settings)

    if validation_data:
        validation_data = batches(validation_data, validation_batch_size or batch_size, False)
    training = batches(examples, batch_size, True)
    return model.fit(training, validation_data=validation_data, shuffle=False, verbose=0, **options)


def length_batches(
    lengths: np.ndarray, batch_size: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """One epoch's batches of row numbers, in random order, each with posts of similar length."""
    batches = []
    for pool in _chunks(rng.permutation(len(lengths)), batch_size * _POOLED_BATCHES):
        batches += _chunks(pool[np.argsort(lengths[pool], kind="stable")], batch_size)
    return [batches[at] for at in rng.permutation(len(batches))]


def _chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


class Trainer:
    """Trains and runs a compiled network, on batches of any width.

    An input of shape `(batch, None)` holds ids that are padded at the end with zeros, and each
    batch is cut to its longest post. The network's output must not depend on that padding. Other
    inputs pass as they are.
    """

    def __init__(self, model: "keras.Model") -> None:
        import tensorflow as tf

        require_tensorflow_backend()
        self.model = model
        model.optimizer.build(model.trainable_variables)
        self._untrained_optimizer = [variable.numpy() for variable in model.optimizer.variables]
        specs = self._specs = {x.name: tf.TensorSpec(x.shape, x.dtype) for x in model.inputs}
        self._ragged = [name for name, spec in specs.items() if spec.shape[1] is None]
        self._run = tf.function(lambda x: model(x), input_signature=[specs], autograph=False)
        self._traced_step: Any = None

    @classmethod
    def seeded(
        cls, build: Callable[[], "keras.Model"], seed: int, reuse: "Trainer | None" = None
    ) -> "Trainer":
        """A trainer for a newly built, seeded network.

        Pass the previous fold's trainer as `reuse` to reset its weights without retracing.
        """
        import keras

        keras.utils.set_random_seed(seed)
        if reuse is None:
            return cls(build())
        reuse.restart(build())
        return reuse

    def restart(self, untrained: "keras.Model") -> None:
        """Take the weights and dropout seeds of a network of the same shape; reset the rest."""
        for own, new in zip(self.model.variables, untrained.variables, strict=True):
            own.assign(new)
        optimizer = self.model.optimizer
        for own, new in zip(optimizer.variables, self._untrained_optimizer, strict=True):
            own.assign(new)

    def fit(
        self,
        training: tuple[Inputs, np.ndarray],
        validation: tuple[Inputs, np.ndarray],
        *,
        epochs: int,
        batch_size: int,
        patience: int,
        seed: int,
    ) -> list[float]:
        """Train until the weighted F1 on `validation` has not risen for `patience` epochs.

        Keeps the first best epoch's weights, and returns each epoch's F1.
        """
        from keras.callbacks import LambdaCallback
        from sklearn.metrics import f1_score

        def validate(_: int, logs: dict[str, float]) -> None:
            predicted = self.predict(validation[0]).argmax(axis=1)
            logs["val_f1"] = f1_score(validation[1], predicted, average="weighted", zero_division=0)

        return self.train_epoch(
            *training,
            batch_size,
            np.random.default_rng(seed),
            epochs,
            patience=patience,
            monitor="val_f1",
            callbacks=[LambdaCallback(on_epoch_end=validate)],
        )["val_f1"]

    def train_epoch(
        self,
        inputs: Inputs,
        labels: np.ndarray,
        batch_size: int,
        rng: np.random.Generator,
        epochs: int = 1,
        **options: Any,
    ) -> History:
        """Pass over the posts, shuffled by `rng` for each epoch. `options` are those of `train`."""
        lengths, labels = self._lengths(inputs), labels.astype(np.int32)
        rows = [one for _ in range(epochs) for one in length_batches(lengths, batch_size, rng)]
        batches = zip(self._trimmed(inputs, lengths, rows), map(labels.take, rows), strict=True)
        return self.train_batches(batches, len(rows) // epochs, epochs=epochs, **options)

    def train_batches(
        self, batches: Iterable[tuple[Inputs, Any]], steps: int, **options: Any
    ) -> History:
        """Train on batches of inputs and targets as they are given, `steps` to an epoch."""
        return train(self.model, iter(batches), steps, fit=self._fit, **options)[0]

    def _fit(
        self, batches: Iterator[tuple[Inputs, Any]], steps: int, callbacks: Any, epochs: int = 1
    ) -> "keras.callbacks.History":
        import keras
        import tensorflow as tf

        events = keras.callbacks.CallbackList(callbacks, add_history=True, model=self.model)
        self.model.stop_training = False
        events.on_train_begin()
        for epoch in range(epochs):
            events.on_epoch_begin(epoch)
            for at, (inputs, targets) in enumerate(islice(batches, steps)):
                if self._traced_step is None:
                    specs = keras.tree.map_structure(
                        lambda array: tf.TensorSpec([None, *array.shape[1:]], array.dtype), targets
                    )
                    self._traced_step = tf.function(
                        self._step, input_signature=[self._specs, specs], autograph=False
                    )
                self._traced_step(inputs, targets)
                events.on_train_batch_end(at)
            events.on_epoch_end(epoch, {})
            if self.model.stop_training:
                break
        events.on_train_end()
        return self.model.history

    def _step(self, inputs: Inputs, targets: Any) -> None:
        """One update. Keras's own step also computes metrics, and takes longer to trace."""
        import tensorflow as tf

        with tf.GradientTape() as tape:
            outputs = self.model(inputs, training=True)
            loss = self.model.compute_loss(inputs, targets, outputs, None)
        weights = self.model.trainable_weights
        self.model.optimizer.apply(tape.gradient(loss, weights), weights)

    def predict(self, inputs: Inputs) -> np.ndarray:
        """A row of class probabilities for each post."""
        lengths = self._lengths(inputs)
        order = np.argsort(lengths, kind="stable")
        batches = self._trimmed(inputs, lengths, _chunks(order, _SCORING_BATCH))
        outputs = np.concatenate([self._run(batch).numpy() for batch in batches])
        return class_probabilities(outputs[np.argsort(order)])

    def _lengths(self, inputs: Inputs) -> np.ndarray:
        """The columns that each post needs: at least one, as no layer takes an empty sequence."""
        lengths = np.ones(len(next(iter(inputs.values()))), dtype=int)
        for name in self._ragged:
            ends = (inputs[name] != 0) * np.arange(1, inputs[name].shape[1] + 1)
            lengths = np.maximum(lengths, ends.max(axis=1))
        return lengths

    def _trimmed(
        self, inputs: Inputs, lengths: np.ndarray, batches: list[np.ndarray]
    ) -> Iterator[Inputs]:
        for rows in batches:
            yield {
                name: values[rows, : lengths[rows].max()] if name in self._ragged else values[rows]
                for name, values in inputs.items()
            }
