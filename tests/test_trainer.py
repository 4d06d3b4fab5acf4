import keras
import numpy as np
import pytest

from hatezoo.errors import HatezooError
from hatezoo.kapil import build_model
from hatezoo.scoring.runtimes import KerasNetwork
from hatezoo.trainer import Trainer, length_batches, train

TINY = {
    "word_network": "cnn",
    "use_characters": False,
    "num_classes": 2,
    "vocab_size": 6,
    "embedding_dim": 4,
    "word_filters": 3,
    "learning_rate": 0.05,
}
RNG = np.random.default_rng(0)
TOKENS = (RNG.integers(1, 6, (64, 12)) * (np.arange(12) < RNG.integers(0, 9, (64, 1)))).astype("i4")
INPUTS, LABELS = {"tokens": TOKENS}, (TOKENS == 5).any(axis=1).astype(int)


def seeded_model():
    keras.utils.set_random_seed(1)
    return build_model(TINY)


def linear_model(inputs, learning_rate):
    keras.utils.set_random_seed(1)
    model = keras.Sequential([keras.Input((inputs,)), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(learning_rate), "mse")
    return model


def fit(trainer, validation_labels=LABELS, epochs=4):
    return trainer.fit(
        (INPUTS, LABELS),
        (INPUTS, validation_labels),
        epochs=epochs,
        batch_size=8,
        patience=2,
        seed=3,
    )


@pytest.fixture(scope="module")
def first_run():
    trainer = Trainer(seeded_model())
    fit(trainer)
    return trainer, trainer.predict(INPUTS)


@pytest.fixture
def trainer(first_run):
    first_run[0].restart(seeded_model())
    return first_run[0]


def test_one_batch_of_weighted_arrays_trains_as_in_keras_fit():
    inputs, weights = np.random.default_rng(0).normal(size=(64, 3)), np.linspace(0.5, 2, 64)
    options = {"batch_size": 64, "epochs": 3, "validation_batch_size": 7}
    options["validation_data"] = inputs[:30], LABELS[:30], weights[:30]
    stock = linear_model(3, 0.1).fit(inputs, LABELS, sample_weight=weights, verbose=0, **options)
    ours, _ = train(linear_model(3, 0.1), inputs, LABELS, weights, **options)
    assert ours == {name: pytest.approx(found, 1e-5) for name, found in stock.history.items()}


def test_arrays_are_shuffled_anew_for_each_epoch_and_the_seed_repeats_that():
    def running_losses():
        losses, numbers = [], np.arange(64.0)[:, None]
        watch = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda _, logs: losses.append(logs["loss"])
        )
        train(linear_model(1, 0.0), numbers, numbers, batch_size=32, epochs=3, callbacks=[watch])
        return losses

    losses = running_losses()
    assert len(set(losses[::2])) == 3
    assert losses[1::2] == pytest.approx([losses[1]] * 3)  # Each epoch has all the rows.
    assert running_losses() == losses


def test_an_epoch_has_every_post_once_in_tight_batches_that_change():
    lengths = np.random.default_rng(0).integers(1, 100, 1001)
    rng = np.random.default_rng(1)
    first, second = length_batches(lengths, 10, rng), length_batches(lengths, 10, rng)
    assert sorted(np.concatenate(first)) == list(range(1001))
    assert sum(len(rows) * lengths[rows].max() for rows in first) < 1.15 * lengths.sum()
    assert not {frozenset(rows) for rows in first} & {frozenset(rows) for rows in second}


def test_it_learns_and_cutting_the_padding_changes_no_score(trainer):
    fit(trainer)
    probabilities = trainer.predict(INPUTS)
    assert (probabilities.argmax(axis=1) == LABELS).mean() > 0.9
    np.testing.assert_allclose(probabilities, trainer.model(INPUTS), atol=1e-6)
    empty = {"tokens": np.zeros((2, 12), "int32")}
    np.testing.assert_allclose(trainer.predict(empty), trainer.model(empty), atol=1e-6)


def test_a_restarted_network_repeats_a_new_one_exactly(first_run, trainer):
    fit(trainer)
    np.testing.assert_array_equal(trainer.predict(INPUTS), first_run[1])


def test_it_stops_early_and_keeps_the_best_epoch(trainer):
    history = fit(trainer, validation_labels=1 - LABELS, epochs=9)
    assert (len(history), np.argmax(history)) == (3, 0)
    kept = trainer.predict(INPUTS)
    trainer.restart(seeded_model())
    fit(trainer, epochs=1)
    np.testing.assert_array_equal(kept, trainer.predict(INPUTS))


def test_another_backend_is_refused_before_any_training(monkeypatch):
    model = seeded_model()
    monkeypatch.setattr(keras.backend, "backend", lambda: "jax")
    for needs_tensorflow in (Trainer, KerasNetwork):
        with pytest.raises(HatezooError, match=r"not jax\. Set KERAS_BACKEND=tensorflow"):
            needs_tensorflow(model)


def test_divergence_is_explained(trainer):
    trainer.model.set_weights([weight * np.nan for weight in trainer.model.get_weights()])
    with pytest.raises(HatezooError, match="learning_rate"):
        fit(trainer)
