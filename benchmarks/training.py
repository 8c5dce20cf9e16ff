"""Time training against its peers and at scale, and print Markdown tables. Needs Linux and the `bench` group.

    python benchmarks/training.py [--data F] [--threads]

The contenders take turns at short stretches of the same epochs, so a change in the machine's speed hits all.
"""

import argparse
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from nnlm_lab.arrays import Params
from nnlm_lab.model.data import Dataset
from nnlm_lab.model.training import BatchLoss, train
from nnlm_ref import Settings, initial_params, load_data, make_batches, split_ngrams, train_model
from nnlm_ref.trainer import PlainStep
from nnlm_ref.tuned import TunedStep

if TYPE_CHECKING:
    from training_peers import Trainer

TURNS_PER_EPOCH = 5
PAUSE_SECONDS = 0.15  # Idle threads spin for a while, and would slow the next contender.
LOSS_TOLERANCE = 1e-3
QUIZ_CHANGES: list[dict[str, Any]] = [
    {"learning_rate": 0.0001},
    {"learning_rate": 10},
    {"learning_rate": 100},
    {"momentum": 0},
    {"momentum": 0.5},
    {"init_scale": 0},
]


def stepper(
    make_step: Callable[[Params, Settings], BatchLoss], params: Params, settings: Settings
) -> "Trainer":
    step = make_step(params, settings)
    return lambda contexts, targets: list(map(step, contexts.transpose(0, 2, 1), targets))


def start(data: Dataset, settings: Settings) -> tuple[Params, Settings]:
    return initial_params(len(data.vocab), data.context_size, scale=settings.init_scale), settings


def race(trainers: dict[str, "Trainer"], data: Dataset, epochs: int) -> dict[str, tuple[float, list[float]]]:
    """Each trainer's seconds per epoch and its losses, after one untimed turn in which JAX compiles."""
    batches = make_batches(*split_ngrams(data.train.astype(np.int64)), Settings.batch_size)
    timed = len(batches) // TURNS_PER_EPOCH * TURNS_PER_EPOCH
    contexts = np.array([inputs.T for inputs, _ in batches[:timed]], order="C")
    targets = np.array([targets for _, targets in batches[:timed]])
    turns = list(zip(np.split(contexts, TURNS_PER_EPOCH), np.split(targets, TURNS_PER_EPOCH), strict=True))
    losses = {name: trainer(*turns[-1]) for name, trainer in trainers.items()}
    seconds = dict.fromkeys(trainers, 0.0)
    for turn in turns * epochs:
        for name, trainer in trainers.items():
            time.sleep(PAUSE_SECONDS)
            started = time.perf_counter()
            losses[name] += trainer(*turn)
            seconds[name] += time.perf_counter() - started
    return {name: (seconds[name] / epochs * len(batches) / timed, losses[name]) for name in trainers}


def compare_peers(data: Dataset) -> None:
    import training_peers as peers  # Here, so that the processes whose memory is measured do not load them.

    makers: dict[str, Callable[[Params, Settings], Trainer]] = {
        "The six products alone": peers.bare_products,
        "This kit": partial(stepper, TunedStep),
        "The plain functions, float32": partial(stepper, PlainStep),
        "JAX, `jit` and `scan`": peers.jax_scan,
        "PyTorch, autograd and fused SGD": peers.torch_autograd,
        "PyTorch, gradients by hand, in place": peers.torch_by_hand,
    }
    results = race({name: make(*start(data, Settings())) for name, make in makers.items()}, data, epochs=2)
    (bare, _), (ours, our_losses), *_ = results.values()
    print(
        "\n| Trainer | Seconds per epoch | × the products | × this kit | Mean loss |\n|---|--:|--:|--:|--:|"
    )
    for name, (seconds, losses) in results.items():
        if losses and not np.allclose(losses, our_losses, rtol=0, atol=LOSS_TOLERANCE):
            raise SystemExit(f"{name} does not compute the same losses as the kit.")
        loss = f"{fmean(losses):.5f}" if losses else ""
        print(f"| {name} | {seconds:.2f} | {seconds / bare:.2f} | {seconds / ours:.2f} | {loss} |")


def compare_settings(data: Dataset) -> None:
    named = {"defaults": Settings()}
    named |= {"{} = {}".format(*[*change.items()][0]): Settings(**change) for change in QUIZ_CHANGES}
    results = race({name: stepper(TunedStep, *start(data, named[name])) for name in named}, data, epochs=1)
    print("\n| Setting | Seconds per epoch | × the defaults |\n|---|--:|--:|")
    for name, (seconds, _) in results.items():
        print(f"| {name} | {seconds:.2f} | {seconds / results['defaults'][0]:.2f} |")


def epoch_seconds(data: Dataset, step: BatchLoss, threads: int | None) -> float:
    """On a fixed number of threads, or with None as `train` chooses them."""
    batches = make_batches(*split_ngrams(data.train), Settings.batch_size)
    time.sleep(PAUSE_SECONDS)
    with threadpool_limits(threads, "blas"):
        started = time.perf_counter()
        if threads is None:
            train(step, batches, lambda: 0.0, epochs=1, vocab_size=len(data.vocab), quiet=True)
        else:
            for batch in batches:
                step(*batch)
        return time.perf_counter() - started


def compare_threads(data: Dataset) -> None:
    cores = len(os.sched_getaffinity(0))
    print("\n| Step | Busy cores | One thread, s | All threads, s | The kit's choice, s | × the better |")
    print("|---|--:|--:|--:|--:|--:|")
    for busy in (0, cores // 2):
        others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy)]
        try:
            for name, make_step in {"The notebooks'": PlainStep, "`nnlm train`'s": TunedStep}.items():
                turns = [
                    [epoch_seconds(data, make_step(*start(data, Settings())), n) for n in (1, cores, None)]
                    for _ in range(3)
                ]
                one, every, ours = map(median, zip(*turns, strict=True))
                ratio = ours / min(one, every)
                print(f"| {name} | {busy} | {one:.2f} | {every:.2f} | {ours:.2f} | {ratio:.2f} |")
        finally:
            for other in others:
                other.kill()
                other.wait()


def train_scaled(path: Path | None, copies: int, dialects: int) -> tuple[int, int, float, float]:
    """Cases, words, seconds and peak MB of one epoch on data that is repeated, or has its words split up."""
    data, rng = load_data(path), np.random.default_rng(0)
    splits = [np.tile(ngrams, copies) for ngrams in (data.train, data.valid, data.test)]
    for ngrams in splits:
        ngrams += len(data.vocab) * rng.integers(dialects, size=ngrams.shape[1], dtype=np.int32)
    vocab = [f"{word}/{dialect}" for dialect in range(dialects) for word in data.vocab]
    data = replace(data, train=splits[0], valid=splits[1], test=splits[2], vocab=vocab)
    seconds = train_model(data, quiet=True).history.train_seconds
    # Unlike getrusage, VmHWM does not count the parent's memory.
    [peak_kib] = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text(encoding="utf-8"))
    return data.train.shape[1], len(vocab), seconds, int(peak_kib) * 1024 / 1e6


def compare_scales(path: Path | None) -> None:
    scales = {"as given": (1, 1), "ten times the cases": (10, 1), "ten times the vocabulary": (1, 10)}
    print("\n| Data | Cases | Words | Seconds per epoch | Peak memory, MB |\n|---|--:|--:|--:|--:|")
    for name, scale in scales.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            cases, words, seconds, peak = process.submit(train_scaled, path, *scale).result()
        print(f"| {name} | {cases:,} | {words:,} | {seconds:.2f} | {peak:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time training against its peers and at scale.")
    parser.add_argument("--data", type=Path, metavar="F", help="a data.mat (default: the bundled data)")
    parser.add_argument("--threads", action="store_true", help="only the table of threads; needs no peer")
    path = (args := parser.parse_args()).data
    kernels = ", ".join({pool.get("architecture", pool["internal_api"]) for pool in threadpool_info()})
    print(f"Cores: {len(os.sched_getaffinity(0))}. BLAS kernels: {kernels}. Load: {os.getloadavg()[0]:.1f}.")
    data = load_data(path)
    compare_threads(data)
    if not args.threads:
        compare_peers(data)
        compare_settings(data)
        compare_scales(path)


if __name__ == "__main__":
    main()
