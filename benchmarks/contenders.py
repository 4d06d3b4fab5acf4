"""The sides that `benchmarks.papers` compares. Each lives in a process of its own."""

import logging
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.timing import posts_in_a_pass, timed
from hatezoo.parallel import peak_memory_mb
from hatezoo.recipe import Inputs
from hatezoo.registry import RECIPES
from hatezoo.storage.saved import load_scorer, save_scorer

BATCH_SIZES = {"scoring": 512, "training": 128}

_SINGLE_POSTS = 50
_UNTRAINED = {"vectors": "random", "sentiment_epochs": 1}


class Saved:
    """A saved model as `hatezoo predict` runs it, through ONNX Runtime."""

    def load(self, path: Path) -> None:
        self.scorer = load_scorer(path)

    def score(self, texts: list[str]) -> object:
        return self.scorer.probabilities(texts)

    def peak_memory_mb(self) -> int | None:
        return peak_memory_mb()

    def use_posts(self, texts: list[str]) -> None:
        """Choose the posts for all that follows. Featurizing them fills the caches of words."""
        self.texts = texts
        self.inputs = self.scorer.featurizer.transform(texts)

    def prepare(self, task: str, seconds: float) -> None:
        """Warm up for a task, and find how many posts make a pass of it."""
        self.work = getattr(self, task)
        self.count = posts_in_a_pass(self.work, seconds, BATCH_SIZES[task])

    def posts_per_second(self) -> float:
        return self.count / timed(self.work, self.count)

    def seconds_for_one_post(self) -> float:
        return median(timed(self.score, [text]) for text in self.texts[:_SINGLE_POSTS])

    def scoring(self, count: int) -> None:
        self.score(list(islice(cycle(self.texts), count)))


class Stock(Saved):
    """Stock Keras layers, fed by the same featurizer as ours.

    It goes batch by batch: `fit` and `predict` spend tens of milliseconds setting up, which would
    flatter us.
    """

    def load(self, path: Path) -> None:
        from benchmarks import stock

        super().load(path)
        self.model = stock.build(self.scorer.config)
        # TensorFlow takes each new shape for a mistaken retracing.
        logging.getLogger("tensorflow").setLevel(logging.ERROR)

    def score(self, texts: list[str]) -> object:
        size, transform = BATCH_SIZES["scoring"], self.scorer.featurizer.transform
        batches = (transform(texts[at : at + size]) for at in range(0, len(texts), size))
        return [self.model.predict_on_batch(inputs) for inputs in batches]

    def training(self, count: int) -> None:
        rows = np.arange(count).reshape(-1, BATCH_SIZES["training"])
        for batch in rows:
            self.model.train_on_batch(*self._examples(batch))

    def _examples(self, rows: np.ndarray) -> tuple[Inputs, np.ndarray]:
        inputs = {name: values[rows % len(values)] for name, values in self.inputs.items()}
        return inputs, rows % len(self.scorer.classes)


class OurKeras(Stock):
    """`build_model`'s network. If it takes any width, a batch holds posts of similar length."""

    def build_and_save(self, name: str, texts: list[str], path: Path) -> None:
        """Speed does not depend on the weights, so the network is saved untrained."""
        from hatezoo.scoring.runtimes import KerasNetwork
        from hatezoo.scoring.scorer import Scorer
        from hatezoo.trainer import Trainer
        from hatezoo.training.fitting import assemble

        recipe = RECIPES[name]
        fitted, self.model = assemble(
            recipe, recipe.config.updated(recipe.known(_UNTRAINED)), texts, seed=0
        )
        self.scorer = Scorer(
            recipe=recipe,
            config=fitted.config,
            featurizer=fitted.featurizer,
            network=KerasNetwork(self.model),
            classes=list(range(fitted.config.num_classes)),
            benign=0,
        )
        save_scorer(self.scorer, path)
        takes_any_width = any(item.shape[1] is None for item in self.model.inputs)
        self.trainer = Trainer(self.model) if takes_any_width else None

    def training(self, count: int) -> None:
        if self.trainer is None:
            super().training(count)
        else:
            examples, rng = self._examples(np.arange(count)), np.random.default_rng(0)
            self.trainer.train_epoch(*examples, BATCH_SIZES["training"], rng)
