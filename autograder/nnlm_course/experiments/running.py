"""Training with many settings at once, one per core, and saving each result as soon as it is ready."""

import io
import time
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import nnlm_ref.tuned  # noqa: F401  # SciPy's BLAS must be loaded before its threads can be limited.
from nnlm_lab.arrays import Array
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.model.data import Dataset
from nnlm_lab.model.settings import Settings
from nnlm_ref import evaluate, train_model

Result = dict[str, Array]


def read_result(path: Path) -> Result | None:
    """A finished run's losses, embedding table and time, or None if the file is missing or damaged."""
    try:
        with np.load(io.BytesIO(path.read_bytes())) as arrays:
            return dict(arrays)
    except (FileNotFoundError, BadZipFile, EOFError, ValueError):
        return None


def run_all(runs: dict[Path, Settings], data: Dataset, workers: int) -> None:
    """Train each setting whose result is not yet at its path, and leave the result there."""
    cost = {path: settings.epochs * _epoch_cost(settings, data) for path, settings in runs.items()}
    # Longest first, so that no core is left alone with a long run at the end.
    waiting = sorted((path for path in runs if read_result(path) is None), key=lambda path: -cost[path])
    if not waiting:
        return
    kept, kept_cost = len(runs) - len(waiting), sum(cost.values()) - sum(cost[path] for path in waiting)
    bar = tqdm(
        desc=f"Resuming after {kept} finished runs" if kept else "Training",
        total=sum(cost.values()),
        initial=kept_cost,
        smoothing=0,
        bar_format="{desc} {percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}{postfix}",
    )
    pool = Parallel(min(workers, len(waiting)), return_as="generator_unordered", max_nbytes=None)
    with bar:
        try:
            finished = pool(delayed(_run)(runs[path], data, path) for path in waiting)
            for done, path in enumerate(finished, start=kept + 1):
                bar.update(cost[path])
                bar.set_postfix_str(f"{done} of {len(runs)} runs done")
        except BrokenProcessPool:
            raise KitError(
                "a training process was killed, perhaps for lack of memory. Finished runs are kept: "
                "run the command again with --jobs 1."
            ) from None


def _epoch_cost(settings: Settings, data: Dataset) -> int:
    """An estimate of the multiplications per case. The softmax costs about as much as 40 per word."""
    inputs = data.context_size * settings.embedding_size
    return inputs * settings.hidden_size + (settings.hidden_size + 40) * len(data.vocab)


def _run(settings: Settings, data: Dataset, path: Path) -> Path:
    started = time.process_time()
    with threadpool_limits(1, "blas"):  # So that the results do not depend on --jobs.
        run = train_model(data, settings, quiet=True)
    if run.history.interrupted:
        raise KeyboardInterrupt
    history, buffer = run.history, io.BytesIO()
    np.savez(
        buffer,
        train=history.epoch_train or [evaluate(run.model, data.train)],
        valid=history.epoch_valid or [evaluate(run.model, data.valid)],
        train_curve=np.reshape(history.train_curve, (-1, 2)),
        valid_curve=np.reshape(history.valid_curve, (-1, 2)),
        table=run.model.params["word_embedding_weights"],
        cpu_seconds=time.process_time() - started,
    )
    write_atomically(path, buffer.getvalue())
    return path
