"""What a training run has done so far, and keeping it so that an interrupted run can go on."""

import io
import json
import time
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nnlm_lab.arrays import Array, Params
from nnlm_lab.files import write_atomically

CHECKPOINTS = Path(".unfinished_runs")
_NOTE_SECONDS = 0.5


@dataclass
class History:
    """The losses of a run. A curve is a list of (epochs done, loss).

    `batch_losses` are those of the epoch that is under way.
    """

    train_curve: list[tuple[float, float]] = field(default_factory=list)
    valid_curve: list[tuple[float, float]] = field(default_factory=list)
    epoch_train: list[float] = field(default_factory=list)
    epoch_valid: list[float] = field(default_factory=list)
    train_seconds: float = 0.0
    interrupted: bool = False
    diverged: bool = False
    batch_losses: list[float] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"History(epoch_train={self.epoch_train}, epoch_valid={self.epoch_valid})"

    def as_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> "History":
        stored = json.loads(text)
        return cls(
            **stored | {name: list(map(tuple, stored[name])) for name in ("train_curve", "valid_curve")}
        )


class Checkpoint:
    """Give this to `train` as `resume`. After an interrupt, a run of the same settings and data goes on.

    `states` are the dicts of all the arrays that a step changes, such as the weights and their momentum.
    """

    def __init__(self, settings: object, training_set: Array, *states: Params) -> None:
        self._states, self._noted, self._noted_at = states, dict[str, Array](), float("-inf")
        shapes = [{name: np.shape(array) for name, array in state.items()} for state in states]
        run = zlib.crc32(np.asarray(training_set).tobytes(), zlib.crc32(repr((settings, shapes)).encode()))
        self._path = CHECKPOINTS / f"{run:08x}.npz"

    def restore(self) -> History:
        """Put the saved arrays into the states. With none saved, the history is empty."""
        try:
            with np.load(self._path) as file:
                history = History.from_json(file["history"].item().decode())
                saved = [
                    {name: file[f"{n} {name}"] for name in state} for n, state in enumerate(self._states)
                ]
        except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile):
            return History()
        for state, arrays in zip(self._states, saved, strict=True):
            state.update(arrays)
        return history

    def note(self, history: History, *, due: bool) -> None:
        """Now and then, copy the run between two batches. An interrupt may leave a step half done."""
        if not due and time.monotonic() - self._noted_at < _NOTE_SECONDS:
            return
        self._noted_at = time.monotonic()
        arrays = {
            f"{n} {name}": np.array(state[name]) for n, state in enumerate(self._states) for name in state
        }
        self._noted = arrays | {"history": np.array(history.as_json().encode())}

    def save(self) -> None:
        if self._noted:
            np.savez(packed := io.BytesIO(), **self._noted)  # type: ignore[arg-type]
            write_atomically(self._path, packed.getvalue())

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)
