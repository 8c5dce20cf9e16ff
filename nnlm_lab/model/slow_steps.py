"""Telling a learner early that training will take very long, and in which function."""

import cProfile
import sysconfig
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType

from nnlm_lab.arrays import Array
from nnlm_lab.language import _

# Only a run that is both long and slow for each batch is worth a word.
_LONG_RUN_SECONDS, _SLOW_BATCH_SECONDS = 300, 0.02
_LEAST_SHARE = 0.2
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_KIT = {"nnlm_lab", "nnlm_ref"}


class WatchedStep:
    """A step that times its first batch. If that is slow, it times and profiles the second too."""

    def __init__(
        self, step: Callable[[Array, Array], float], batches: int, tell: Callable[[str], None]
    ) -> None:
        self._step, self._batches, self._tell = step, batches, tell
        self._slow = max(_SLOW_BATCH_SECONDS, _LONG_RUN_SECONDS / max(batches, 1))
        self._seconds: list[float] = []

    def __call__(self, input_batch: Array, target_batch: Array) -> float:
        if len(self._seconds) == 2 or (self._seconds and self._seconds[0] < self._slow):
            return self._step(input_batch, target_batch)
        profile, started = cProfile.Profile(), time.perf_counter()
        if self._seconds:
            with suppress(ValueError):  # Another profiler is running.
                profile.enable()
        try:
            loss = self._step(input_batch, target_batch)
        finally:
            profile.disable()
        self._seconds.append(time.perf_counter() - started)
        if len(self._seconds) == 2 and min(self._seconds) >= self._slow:
            self._tell(_warning(min(self._seconds) * self._batches, _shares(profile)))
        return loss


def _warning(seconds: float, shares: dict[str, float]) -> str:
    if seconds >= 2 * 3600:
        lines = [_("○ At this speed, training will take about {hours:.0f} hours.", hours=seconds / 3600)]
    else:
        lines = [_("○ At this speed, training will take about {minutes:.0f} minutes.", minutes=seconds / 60)]
    slow = {name: share for name, share in shares.items() if share >= _LEAST_SHARE}
    lines += [_("`{name}` takes {share:.0%} of the time.", name=name, share=slow[name]) for name in slow]
    if slow:
        lines.append(
            _("The usual cause is a Python loop over entries or cases. NumPy is far faster on whole arrays.")
        )
    return "\n  ".join([*lines, _("To stop, interrupt the kernel (the ■ button, or Ctrl+C in a terminal).")])


def _shares(profile: cProfile.Profile) -> dict[str, float]:
    """Each of the learner's functions' share of the time, with what it asks of libraries. Largest first."""
    entries, seconds = profile.getstats(), Counter[str]()
    for entry in entries:
        if isinstance(code := entry.code, CodeType) and _is_named(code) and not _is_kits(code):
            in_libraries = sum(call.totaltime for call in entry.calls or [] if not _is_named(call.code))
            seconds[code.co_name] += entry.inlinetime + in_libraries  # type: ignore[assignment]
    total = sum(entry.inlinetime for entry in entries)
    return {name: each / total for name, each in seconds.most_common()}


def _is_named(code: CodeType | str) -> bool:
    """Whether it is a named function of the learner's, or of the kit's, which may call the learner's."""
    if isinstance(code, str) or code.co_name.startswith("<"):
        return False
    return _is_kits(code) or not code.co_filename.startswith(_LIBRARIES)


def _is_kits(code: CodeType) -> bool:
    return not _KIT.isdisjoint(Path(code.co_filename).parts)
