"""Giving BLAS only the cores that are free.

Its threads wait for each other at every product, so one that shares a core with another program slows all.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOOK_SECONDS = 0.25
_NEGLIGIBLE_CORES = 0.4


@contextmanager
def blas_on_free_cores() -> Iterator[Callable[[], None]]:
    """Gives a call to make between batches, which follows the load. A limit that the user has set holds."""
    from threadpoolctl import ThreadpoolController

    blas = ThreadpoolController().select(user_api="blas")
    most = min((library["num_threads"] for library in blas.info()), default=1)
    if most == 1:
        yield lambda: None
        return
    load = _Load()

    def follow() -> None:
        if time.monotonic() - load.since >= _LOOK_SECONDS:
            blas.limit(limits=max(1, min(most, int(load.free_cores() + _NEGLIGIBLE_CORES))))

    with blas.limit(limits=most):
        yield follow


class _Load:
    def __init__(self) -> None:
        import psutil  # It comes with the notebook's kernel.

        self._percents = lambda: psutil.cpu_percent(percpu=True)
        self._percents()
        self.since, self._used = time.monotonic(), time.process_time()

    def free_cores(self) -> float:
        """Of the cores that this process may use, how many no other has used since the last call."""
        percents, now, used = self._percents(), time.monotonic(), time.process_time()
        allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(percents))
        idle = sum(1 - percent / 100 for core, percent in enumerate(percents) if core in allowed)
        own = (used - self._used) / (now - self.since)
        self.since, self._used = now, used
        return idle + own
