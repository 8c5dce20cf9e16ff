"""The training loop. It knows nothing of the network: the caller gives it a step function."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from statistics import fmean
from typing import Protocol

import numpy as np

from nnlm_lab.arrays import Array, Batch
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.model.few_prints import FewPrints
from nnlm_lab.model.history import Checkpoint, History
from nnlm_lab.model.slow_steps import WatchedStep
from nnlm_lab.model.threads import blas_on_free_cores
from nnlm_lab.model.training_bar import tell_beside_bar, training_bar

REPORT_EVERY = 100
VALIDATE_EVERY = 1000
_CHUNK_VALUES = 125_000

BatchLoss = Callable[[Array, Array], float]


class Batches(Protocol):
    """One epoch's batches: a list, or anything else that can be gone through again and again."""

    def __iter__(self) -> Iterator[Batch]: ...
    def __len__(self) -> int: ...


def mean_loss(batch_loss: BatchLoss, inputs: Array, targets: Array, vocab_size: int) -> float:
    """The loss over a whole split, taken in chunks so that memory does not grow with the split."""
    chunk = min(max(_CHUNK_VALUES // vocab_size, 64), 500)
    total = 0.0
    for start in range(0, len(targets), chunk):
        cases = slice(start, start + chunk)
        total += float(batch_loss(inputs[:, cases], targets[cases])) * len(targets[cases])
    return total / len(targets)


def train(
    step: BatchLoss,
    batches: Batches,
    validate: Callable[[], float],
    *,
    epochs: int,
    vocab_size: int,
    after_epoch: Callable[[History], None] | None = None,
    resume: Checkpoint | None = None,
    quiet: bool = False,
) -> History:
    """Call `step(input_batch, target_batch)` on every batch, `epochs` times over.

    `step` updates the weights and returns the batch's loss; `validate()` returns the validation loss.
    Progress goes to stderr. An interrupt, or a loss that is not finite, ends the run and keeps its history.
    With `resume`, the next call goes on from just before the interrupt.
    """
    if not (count := len(batches)):
        raise KitError(_("There is not one whole batch to train on. Use a smaller batch size or more data."))
    history, prints = resume.restore() if resume else History(), FewPrints()
    tell = (lambda text: None) if quiet else partial(tell_beside_bar, stream=sys.stderr)
    if start := len(history.epoch_train) * count + len(history.batch_losses):
        tell(
            _(
                "Training goes on from where it was interrupted, at {share:.0%}.",
                share=start / (epochs * count),
            )
        )
    step = step if quiet else WatchedStep(step, epochs * count - start, tell)
    try:
        bar = training_bar(epochs * count, start, quiet=quiet)
        with blas_on_free_cores() as follow_load, bar as show, np.errstate(all="ignore"):
            for epoch in range(len(history.epoch_train), epochs):
                label = _("epoch {number}/{epochs}", number=epoch + 1, epochs=epochs)
                with prints.limit():
                    for done, is_report in _run_epoch(step, batches, validate, history):
                        follow_load()
                        show(epoch * count + done, label, _latest_losses(history))
                        if resume:
                            resume.note(history, due=is_report)
                if _overflowed(history):
                    break
                if after_epoch:
                    after_epoch(history)
                if resume and epoch + 1 < epochs:
                    resume.save()  # The kernel may also be shut down.
    except KeyboardInterrupt:
        history.interrupted = True
    if resume and history.interrupted:
        resume.save()
        tell(_("○ Interrupted. Run this cell again to go on from here, also on another day."))
    elif resume:
        resume.discard()
    elif history.interrupted:
        tell(_("○ Interrupted. The weights keep what was learned so far. A new run starts from zero."))
    if symptom := _divergence(history, vocab_size):
        history.diverged = True
        tell(symptom)
    return history


def _run_epoch(
    step: BatchLoss, batches: Batches, validate: Callable[[], float], history: History
) -> Iterator[tuple[int, bool]]:
    """After each batch of the rest of an epoch: how many are done, and whether the curves have grown."""
    epoch, count, losses = len(history.epoch_train), len(batches), history.batch_losses
    reported = len(losses) // REPORT_EVERY * REPORT_EVERY
    for input_batch, target_batch in islice(batches, len(losses), None):
        started = time.perf_counter()
        losses.append(float(step(input_batch, target_batch)))
        history.train_seconds += time.perf_counter() - started
        done = len(losses)
        last = done == count or not math.isfinite(losses[-1])
        if is_report := last or done % REPORT_EVERY == 0:
            history.train_curve.append((epoch + done / count, fmean(losses[reported:])))
            reported = done
        if last or done % VALIDATE_EVERY == 0:
            history.valid_curve.append((epoch + done / count, float(validate())))
        if last:
            history.epoch_train.append(fmean(losses))
            history.epoch_valid.append(history.valid_curve[-1][1])
            history.batch_losses = []
        yield done, is_report
        if last:
            return


def _latest_losses(history: History) -> str:
    loss = history.train_curve[-1][1] if history.train_curve else history.batch_losses[-1]
    if not history.valid_curve:
        return _("running loss {loss:.3f}", loss=loss)
    return _(
        "running loss {loss:.3f}, validation {validation:.3f}",
        loss=loss,
        validation=history.valid_curve[-1][1],
    )


def _overflowed(history: History) -> bool:
    return not all(map(math.isfinite, history.epoch_train[-1:] + history.epoch_valid[-1:]))


def _divergence(history: History, vocab_size: int) -> str | None:
    """A sentence on what shows that the run diverged, if it did."""
    if _overflowed(history):
        return _("✗ Training diverged: the loss is no longer a finite number. Try a smaller learning rate.")
    guessing = math.log(vocab_size)
    if history.epoch_train and history.epoch_train[-1] > 1.5 * guessing:
        return _(
            "✗ Training diverged: the loss is {loss:.3g}, where blind guessing gives {guessing:.3g}. "
            "Try a smaller learning rate.",
            loss=history.epoch_train[-1],
            guessing=guessing,
        )
    return None
