"""Keeping students' code from the instructor's files and the network. Each means is a command's prefix."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from nnlm_course.confinement import prefixes
from nnlm_course.confinement.self_test import self_test
from nnlm_course.confinement.view import View, view_without
from nnlm_lab.errors import KitError


class NotConfined(KitError):
    """No means of confinement passed the self-test."""


@dataclass(frozen=True)
class Confinement:
    name: str  # Empty if there is none.
    prefix: prefixes.Prefix
    view: View = field(default_factory=dict, hash=False, repr=False)
    network_is_open: bool = True

    def command(self, scratch: Path) -> list[str]:
        """What goes before a command that may write only in `scratch`, which keeps its path."""
        return self.prefix(self.view, scratch.resolve())


def confinement(hidden: Iterable[Path], *, network_may_be_open: bool = False) -> Confinement:
    """The first means that passes the self-test. It shows Python, its libraries and nnlm_lab, and no more."""
    view, reasons = view_without(hidden), []
    for name, prefix in _means().items():
        candidate = Confinement(name, prefix, view)
        problem, network_is_open = self_test(candidate.command)
        if not problem and (network_may_be_open or not network_is_open):
            return replace(candidate, network_is_open=network_is_open)
        reasons.append(f"\n  {name}: {problem or 'it left the network open'}")
    raise NotConfined(
        "Students' code cannot be confined on this computer, so none was run."
        f"{''.join(reasons)}\n"
        "On Windows, grade in WSL. On Linux, install bubblewrap (apt install bubblewrap). "
        "Or give --unconfined to go on without confinement: students' code can then read and change "
        "your files, the grades among them, and use the network."
    )


def unconfined(hidden: Iterable[Path] = ()) -> Confinement:
    return Confinement("", prefixes.nothing, view_without(hidden))


def best_confinement(hidden: Iterable[Path] = ()) -> Confinement:
    """For one's own code, which runs whether it can be confined or not."""
    hidden = list(hidden)
    try:
        return confinement(hidden, network_may_be_open=True)
    except NotConfined:
        return unconfined(hidden)


def _means() -> dict[str, prefixes.Prefix]:
    if sys.platform == "darwin":
        return {"sandbox-exec": prefixes.sandbox_exec}
    if sys.platform != "linux":
        return {}
    if os.environ.get(prefixes.RUN_AS):
        return {"Landlock": prefixes.landlock, "another user": prefixes.another_user}
    return {"bubblewrap": prefixes.bubblewrap, "Landlock": prefixes.landlock}
