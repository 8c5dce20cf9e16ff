"""Trying edits of a student's code on the visible cases."""

import ast
import copy
import io
import warnings
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import decode, encode
from nnlm_lab.checker.exam import Exam
from nnlm_lab.checker.observing import changed_arguments
from nnlm_lab.checker.spot.edit import Edit, Scope, Wrap
from nnlm_lab.checker.spot.hooks import Build, Hooked
from nnlm_lab.checker.spot.student_code import StudentCode, Unit
from nnlm_lab.checker.spot.value_edits import edits
from nnlm_lab.checker.step_limit import StepLimit
from nnlm_lab.checker.trial import Trial

# The search counts lines run, not seconds, so that every machine finds the same spot.
MAX_STEPS = 250_000
_STEPS_TO_START = 40  # What a call costs before its first line.
_STEPS_OF_ONE_CALL = 50_000


@dataclass(frozen=True)
class Fix:
    """An edit with which the code passes every visible case."""

    unit: Unit
    node: ast.expr | ast.stmt
    like_for_like: bool

    def holds(self, other: "Fix") -> bool:
        """Whether the other one changes a part of the expression that this one changes."""
        inside = ast.walk(self.node) if isinstance(self.node, ast.expr) else ()
        return other.node is not self.node and other.node in inside

    def overlaps(self, other: "Fix") -> bool:
        return other.node in ast.walk(self.node) or self.node in ast.walk(other.node)


class _Sink(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


class Search:
    def __init__(self, code: StudentCode, exam: Exam) -> None:
        self._code, self._exam = code, exam
        self._arguments = [decode(case.arguments) for case in exam.cases]
        self._steps = 0

    @property
    def is_complete(self) -> bool:
        return self._steps <= MAX_STEPS

    def fixes(self) -> list[Fix]:
        """All the small edits that pass or, if none does, the larger ones."""
        with (
            warnings.catch_warnings(action="ignore"),
            np.errstate(all="ignore"),
            redirect_stdout(_Sink()),
            redirect_stderr(_Sink()),
        ):
            for case in range(len(self._exam.cases)):
                before = self._steps
                if flaws := self._flaws(self._code.build, case):
                    limit = min(500 + 5 * (self._steps - before), _STEPS_OF_ONE_CALL)
                    return self._fixes(case, limit, misshapen=bool(flaws & {"error", "shape", "length"}))
        return []

    def _fixes(self, case: int, limit: int, *, misshapen: bool) -> list[Fix]:
        """An edit is tried first on the `case` that fails, where nearly all of them fail too."""
        values = [*self._arguments[case], self._exam.cases[case].expected]
        keys = list({key: 0 for value in values if isinstance(value, dict) for key in value})
        functions = [name for name, value in self._code.outside.items() if isinstance(value, FunctionType)]
        scopes = {unit: Scope(keys, functions, misshapen) for unit in self._code.units}
        hooked = Hooked(self._code)
        self._flaws(hooked.recording(scopes), case)

        def passes(build: Build) -> bool:
            cases = range(len(self._exam.cases))
            return not self._flaws(build, case, limit) and not any(self._flaws(build, each) for each in cases)

        def works(unit: Unit, edit: Edit) -> bool:
            if isinstance(edit.new, Wrap):
                return passes(hooked.wrapping(edit))
            with unit.changed(*edit.changes):
                return passes(self._code.build)

        def of_size(size: int) -> Iterator[Fix]:
            for unit, scope in scopes.items():
                for edit in edits(unit.tree, scope, size):
                    if not self.is_complete:
                        return
                    if works(unit, edit):
                        yield Fix(unit, edit.marked, size < 2 and edit.is_like_for_like)

        return [*of_size(0), *of_size(1)] or list(of_size(2))

    def _flaws(self, build: Build, case: int, steps: int = _STEPS_OF_ONE_CALL) -> set[str | None]:
        """What is wrong with one call, as in `Part.flaw`."""
        limit, given = StepLimit(steps), _copied(self._arguments[case])
        try:
            trial = Trial(self._exam, case, {"value": encode(limit.call(build(), *given), keep_arrays=True)})
            if not trial.right:
                return {part.flaw for part in trial.wrong_parts}
            return {"changed"} if changed_arguments(trial.case.arguments, given) else set()
        except KeyboardInterrupt:
            raise
        except BaseException:
            return {"error"}
        finally:
            self._steps += _STEPS_TO_START + limit.steps


def _copied(value: Any) -> Any:
    """Like `copy.deepcopy`, which is too slow here."""
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_copied, value))
    return value.copy("K") if isinstance(value, np.ndarray) else copy.copy(value)
