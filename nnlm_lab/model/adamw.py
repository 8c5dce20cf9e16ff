"""The modern training recipe: shuffled batches, AdamW at a falling rate, and the best epoch by validation."""

import math
from collections.abc import Iterator

import numpy as np

from nnlm_lab.arrays import Array, Batch, Params
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.model.settings import ModernSettings
from nnlm_lab.model.training import History

_SQUARES_KEPT = 0.999
_EPSILON = 1e-8


class ShuffledBatches:
    """Batches of inputs (C, N) and targets (N,), in a new order every epoch. The last may be short."""

    def __init__(self, inputs: Array, targets: Array, settings: ModernSettings) -> None:
        self._inputs, self._targets = inputs, targets
        self._cuts = range(settings.batch_size, len(targets), settings.batch_size)
        self._rng = np.random.default_rng(settings.seed)

    def __len__(self) -> int:
        return len(self._cuts) + 1

    def __iter__(self) -> Iterator[Batch]:
        for cases in np.split(self._rng.permutation(len(self._targets)), self._cuts):
            yield self._inputs[:, cases], self._targets[cases]


class _FadingMean:
    """A weighted mean of all the arrays so far. Each weighs `kept` times as much as the one after it."""

    def __init__(self, like: Array, kept: float) -> None:
        self._mean, self._kept, self._total_weight = np.zeros_like(like), kept, 0.0

    def add(self, values: Array) -> Array:
        self._total_weight = self._kept * self._total_weight + 1
        self._mean += (values - self._mean) / self._total_weight
        return self._mean


class AdamW:
    """Loshchilov and Hutter's update. Biases are not decayed, and the rate falls evenly to 0 over the run.

    Students get this file, and write `adamw_step`. So this keeps another state than the published formulas.
    """

    def __init__(self, params: Params, settings: ModernSettings, batches_per_epoch: int) -> None:
        if settings.momentum >= 1:
            raise KitError(_("AdamW needs a momentum below 1."))
        self._params, self._settings = params, settings
        self._means = {name: _FadingMean(weights, settings.momentum) for name, weights in params.items()}
        self._squares = {name: _FadingMean(weights, _SQUARES_KEPT) for name, weights in params.items()}
        self._steps, self._done = settings.epochs * batches_per_epoch, 0

    def update(self, gradients: Params) -> None:
        """Change `params` in place. The gradients may be sums or means: their scale cancels."""
        rate = self._settings.learning_rate * max(1 - self._done / self._steps, 0)
        self._done += 1
        for name, weights in self._params.items():
            usual_size = np.sqrt(self._squares[name].add(gradients[name] ** 2)) + _EPSILON
            if not name.endswith("bias"):
                weights *= 1 - rate * self._settings.weight_decay
            weights -= rate * self._means[name].add(gradients[name]) / usual_size


class BestEpoch:
    """Give this to `train` as `after_epoch`. Its `params` are then those of the lowest validation loss."""

    def __init__(self, params: Params) -> None:
        self.params = self._changing = params
        self.epoch: int | None = None
        self._loss = math.inf

    def __call__(self, history: History) -> None:
        if history.epoch_valid[-1] < self._loss:
            self.epoch, self._loss = len(history.epoch_valid), history.epoch_valid[-1]
            self.params = {name: weights.copy() for name, weights in self._changing.items()}
