"""Training with many settings at once, one per core, and saving each result as soon as it is ready."""

import io
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.connection import Connection
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from tqdm import tqdm

from nnlm_lab.arrays import Array
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.model.data import Dataset, load_data
from nnlm_lab.model.settings import Settings
from nnlm_lab.model.training import History
from nnlm_lab.run.process import ONE_THREAD
from nnlm_ref import evaluate, train_model

Result = dict[str, Array]
_progress: "Synchronized[int]"


def read_result(path: Path) -> Result | None:
    """A finished run's losses, embedding table and time, or None if the file is missing or damaged."""
    try:
        with np.load(io.BytesIO(path.read_bytes())) as arrays:
            return dict(arrays)
    except (FileNotFoundError, BadZipFile, EOFError, ValueError):
        return None


def run_all(runs: dict[Path, Settings], data_file: Path, data: Dataset, workers: int) -> None:
    """Train each setting whose result is not yet at its path, and leave the result there."""
    cost = {path: settings.epochs * _epoch_cost(settings, data) for path, settings in runs.items()}
    # Longest first, so that no core is left alone with a long run at the end.
    waiting = sorted((path for path in runs if read_result(path) is None), key=lambda path: -cost[path])
    if not waiting:
        return
    kept, kept_cost = len(runs) - len(waiting), sum(cost.values()) - sum(cost[path] for path in waiting)
    spawn = multiprocessing.get_context("spawn")
    progress = spawn.Value("q", kept_cost)
    parent_pipe, held_end = spawn.Pipe(duplex=False)
    pool = ProcessPoolExecutor(min(workers, len(waiting)), spawn, _start_worker, (progress, parent_pipe))
    bar = tqdm(
        desc=f"Resuming after {kept} finished runs" if kept else "Training",
        total=sum(cost.values()),
        initial=kept_cost,
        smoothing=0,
        bar_format="{desc} {percentage:3.0f}%|{bar:20}| {elapsed}<{remaining}{postfix}",
    )
    with bar, pool, held_end:
        try:
            with _inherited_by_workers():
                pending = {pool.submit(_run, runs[path], data_file, path) for path in waiting}
            while pending:
                finished, pending = wait(pending, timeout=1)
                for future in finished:
                    future.result()
                if finished or progress.value > bar.n:
                    bar.update(progress.value - bar.n)
                    bar.set_postfix_str(f"{len(runs) - len(pending)} of {len(runs)} runs done")
        except BrokenProcessPool:
            raise KitError(
                "a training process was killed, perhaps for lack of memory. Finished runs are kept: "
                "run the command again with --jobs 1."
            ) from None
        pool.shutdown()


def _epoch_cost(settings: Settings, data: Dataset) -> int:
    """An estimate of the multiplications per case. The softmax costs about as much as 40 per word."""
    inputs = data.context_size * settings.embedding_size
    return inputs * settings.hidden_size + (settings.hidden_size + 40) * len(data.vocab)


@contextmanager
def _inherited_by_workers() -> Iterator[None]:
    """Workers started in this block ignore Ctrl-C and use one BLAS thread, which is fastest for them."""
    before = {name: os.environ[name] for name in ONE_THREAD if name in os.environ}
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, on_interrupt)
        for name in ONE_THREAD:
            del os.environ[name]
        os.environ.update(before)


def _start_worker(progress: "Synchronized[int]", parent_pipe: Connection) -> None:
    """Set up a worker. It ignores Ctrl-C, and exits as soon as the parent closes the pipe or dies."""
    global _progress
    _progress = progress
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows it is not inherited.

    def end_with_parent() -> None:
        try:
            parent_pipe.poll(None)
        finally:  # On Windows, a closed pipe raises.
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(settings: Settings, data_file: Path, path: Path) -> None:
    data = load_data(data_file)

    def count_epoch(_: History) -> None:
        with _progress.get_lock():
            _progress.value += _epoch_cost(settings, data)

    started = time.process_time()
    run = train_model(data, settings, after_epoch=count_epoch, quiet=True)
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
