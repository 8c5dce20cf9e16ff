"""The limits on students' code, and the verdict on an answer that passes one."""

from dataclasses import dataclass

from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import N_, _


@dataclass(frozen=True)
class Limits:
    """Time is computing or sleeping. Waiting for a busy processor is free, and so is importing a library."""

    seconds: float = 3  # For one answer. A statement of its notebook gets twice that.
    memory_bytes: int = 1 << 30
    threads: int = 64
    file_bytes: int = 16 << 20  # For one file, and for all that a run reports.


LIMITS = Limits()
OWN_LIMITS = Limits(seconds=LIMITS.seconds / 2)  # For one's own work, as the grader's machine may be slower.

STOPS = {
    "time_limit": (
        N_("it was stopped after {seconds:g} s; a right answer needs a tiny part of that."),
        N_("Look for a loop that never ends, or a call that waits."),
    ),
    "memory_limit": (
        N_("it was stopped for needing more than {megabytes} MB of memory."),
        N_("Look for a list that keeps growing, or an array with a very large shape."),
    ),
    "thread_limit": (N_("it was stopped for starting too many threads."), N_("No exercise needs any.")),
    "crash": (
        N_("Python ended or crashed before it returned."),
        N_("Look for a call that ends the program, or an array that is too large."),
    ),
}


def stopped(name: str, reason: str, limits: Limits) -> Verdict:
    """`reason` is one of STOPS."""
    cause, advice = STOPS[reason]
    cause = _(cause, seconds=limits.seconds, megabytes=limits.memory_bytes >> 20)
    return Verdict(name, "failed", cause, advice=_(advice), mistake=reason)
