"""Finding the spot: the place in a student's own code where one small change passes every visible case.

Only the place is ever reported, never the change.
"""

import ast
import copy
import linecache
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from itertools import product
from types import FunctionType
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import decode, encode
from nnlm_lab.checker.comparing import Part, parts, summary_of
from nnlm_lab.checker.edit import Edit, Scope, Wrap
from nnlm_lab.checker.editable import Editable, Unit
from nnlm_lab.checker.edits import edits
from nnlm_lab.checker.exam import Exam
from nnlm_lab.checker.guarding import StepLimit, Stop, no_effects
from nnlm_lab.checker.observing import changed_arguments
from nnlm_lab.checker.trial import Trial
from nnlm_lab.checker.verdict import Spot
from nnlm_lab.checker.watching import Build, Watched

SECONDS = 0.8  # Of processor time, so that a busy machine finds the same spots.
_WALL_SECONDS = 8
_MANY_STEPS = 300_000
# Pairs of a lead's rank and a size of edit, the most promising for their cost first.
_EFFORTS = sorted(product(range(100), (0, 1, 2)), key=lambda pair: (pair[0] + 1) * (1, 2.5, 6)[pair[1]])

Change = tuple[Unit, Edit]


def find_spots(function: Callable[..., Any], exam: Exam) -> list[Spot]:
    """One place that is at fault alone, or else two that are together, or else none.

    The function itself is never called: the search runs a copy that is made from its source in `linecache`.
    """
    if not exam.is_plain:
        return []
    with no_effects():
        search = _Search(function, exam)
        changes = search.run() if search.code.units and search.code.can_be_stopped else []
    spots = {_spot(unit, edit.marked, exam.name) for unit, edit in changes}
    return sorted(spots, key=lambda spot: (spot.helper, spot.line, spot.column))


def spots_as_json(function: Callable[..., Any], exam: dict[str, Any]) -> dict[str, Any]:
    """`find_spots` for another process. Read its reply with `valid_spots`."""
    return {"spots": [astuple(spot) for spot in find_spots(function, Exam.from_json(exam))]}


@dataclass(frozen=True)
class _Run:
    """What one version of the code did. `progress` is higher the nearer it came to passing."""

    case: int
    passed: bool
    progress: float
    outcome: Hashable
    misshapen: bool = True


class _Search:
    def __init__(self, function: Callable[..., Any], exam: Exam) -> None:
        self._start = time.thread_time(), time.monotonic()
        self.code, self._exam = Editable(function, exam.name), exam
        self._arguments = [decode(case.arguments) for case in exam.cases]
        self._right = [(index, summary_of(case.expected)) for index, case in enumerate(exam.cases)]
        self._probe, self._steps, self._used = 0, _MANY_STEPS, 0
        self._known: set[Hashable] = set()
        self._promise: dict[ast.AST, float] = {}
        self._followed: set[Hashable] = set()
        self._runs: dict[Hashable, _Run] = {}

    def run(self) -> list[Change]:
        runs = (self._try(self.code.build, case, _MANY_STEPS) for case in range(len(self._exam.cases)))
        failing = next((case for case, run in enumerate(runs) if not run.passed), None)
        if failing is None:
            return []
        # A change is tried on this one case first, and nearly all fail there.
        self._probe, self._steps = failing, min(1000 + 10 * self._used, _MANY_STEPS)
        self._known = {
            (failing, summary_of(m.values[failing])) for m in self._exam.mistakes if failing in m.values
        }
        self._runs.clear()
        start = self._try_all(self.code.build)
        leads: dict[Hashable, tuple[_Run, Change]] = {}
        pair: list[Change] = []
        for size in (0, 1, 2):
            # Larger edits are many, so the best lead gets a quick try before them. One place still beats two.
            better = [lead for lead in leads.values() if lead[0].progress > start.progress + 0.1]
            pair = pair or self._second_change(better, _EFFORTS[:size])
            for change, run in self._try_edits(
                start, size, share=0.6 if better and size == 2 and not pair else 0.9
            ):
                if run.passed:
                    return [change]
                leads.setdefault(run.outcome, (run, change))
        return pair or self._second_change(leads.values(), _EFFORTS)

    def _second_change(
        self, leads: Iterable[tuple[_Run, Change]], efforts: list[tuple[int, int]]
    ) -> list[Change]:
        """Go on from the edits that came nearest."""
        ranked = sorted(leads, key=lambda lead: -lead[0].progress)
        for rank, size in efforts:
            if rank < len(ranked) and (key := (ranked[rank][0].outcome, size)) not in self._followed:
                self._followed.add(key)
                lead, (unit, edit) = ranked[rank]
                with unit.changed(*edit.changes):
                    for change, run in self._try_edits(lead, size):
                        if run.passed:
                            return [(unit, edit), change]
        return []

    def _try_edits(self, start: _Run, size: int, share: float = 1) -> Iterator[tuple[Change, _Run]]:
        """Run the code once with every expression watched, and then with each edit that could make sense."""
        if self._time_is_up(share):
            return
        values = [*self._arguments[self._probe], self._exam.cases[self._probe].expected]
        keys = list({key: 0 for value in values if isinstance(value, dict) for key in value})
        functions = [name for name, value in self.code.outside.items() if isinstance(value, FunctionType)]
        scopes = {unit: Scope(keys, functions, self._promise, start.misshapen) for unit in self.code.units}
        watched = Watched(self.code)
        self._try(watched.recording(scopes), start.case, _MANY_STEPS)
        for unit, scope in scopes.items():
            for edit in edits(unit.tree, scope, size):
                if self._time_is_up(share):
                    return
                if isinstance(edit.new, Wrap):
                    run = self._try_all(watched.wrapping(edit))
                else:
                    with unit.changed(*edit.changes):
                        run = self._try_all(self.code.build)
                if run.passed or run.outcome != start.outcome:
                    self._promise[edit.marked] = max(self._promise.get(edit.marked, -1), run.progress)
                    yield (unit, edit), run

    def _time_is_up(self, share: float) -> bool:
        waited = time.monotonic() - self._start[1]  # This clock is quicker to read.
        return waited > _WALL_SECONDS or waited > SECONDS * share < time.thread_time() - self._start[0]

    def _try_all(self, build: Build) -> _Run:
        run = self._try(build, self._probe, self._steps)
        for case in range(len(self._exam.cases)) if run.passed else ():
            if not (other := self._try(build, case, _MANY_STEPS)).passed:
                return replace(other, progress=2 + case / 100)
        return run

    def _try(self, build: Build, case: int, steps: int) -> _Run:
        limit, given = StepLimit(steps), _copied(self._arguments[case])
        try:
            result = limit.call(build(), *given)
            if (summary := (case, summary_of(result))) in self._runs:  # Most edits give nothing new.
                return self._runs[summary]
            trial = Trial(self._exam, case, {"value": encode(result, keep_arrays=True)})
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            further = 0 if isinstance(error, Stop) else limit.steps / (limit.steps + 10)
            return _Run(case, False, further - 1, (case, limit.steps, repr(error)[:200]))
        finally:
            self._used = limit.steps
        if trial.right:
            changed = changed_arguments(self._exam.cases[case].arguments, given)
            return _Run(case, not changed, 1, summary, misshapen=False)
        progress = sum(map(_nearness, trial.parts)) / max(len(trial.parts), 1)
        # An edit that leaves just a known mistake has probably fixed another. That guides, and is never told.
        progress += 0.5 * (progress > 0 and summary in self._known)
        misshapen = any(part.flaw in ("shape", "length", "keys") for part in trial.wrong_parts)
        run = _Run(case, False, progress, summary, misshapen)
        # A summary does not show types, so a result that is wrong only in these must not stand for others.
        return self._runs.setdefault(summary, run) if summary != self._right[case] else run


def _copied(value: Any) -> Any:
    """Like `copy.deepcopy`, which is too slow here."""
    if isinstance(value, dict):
        return {key: _copied(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_copied, value))
    return value.copy("K") if isinstance(value, np.ndarray) else copy.copy(value)


def _nearness(part: Part) -> float:
    """1 for a right part. Less for one that is right but for a factor, and less again for the shape alone."""
    if part.flaw == "length" and part.expected and part.actual:
        first = list(parts(part.expected[0], part.actual[0]))
        return 0.5 * sum(map(_nearness, first)) / max(len(first), 1)
    if part.flaw != "values" or not part.numeric:
        return {None: 1.0, "values": 0.2, "finite": 0.1, "shape": 0.05}.get(part.flaw, 0.0)
    expected, actual = part.expected.ravel() * 1.0, part.actual.ravel() * 1.0
    both, squares = expected @ actual, (expected @ expected, actual @ actual)
    closeness = 0.5 * (both * both / (squares[0] * squares[1])) ** 8 + 0.2 * abs(both) / max(squares)
    return 0.2 + (float(closeness) if 0 < closeness < 1 else 0)


def _spot(unit: Unit, node: ast.expr | ast.stmt, exercise: str) -> Spot:
    line = linecache.getline(unit.filename, node.lineno).rstrip().encode()  # Columns count bytes.
    end = node.end_col_offset if node.end_lineno == node.lineno else len(line)
    before, text = (
        part.decode(errors="replace") for part in (line[: node.col_offset], line[node.col_offset : end])
    )
    helper = unit.name if unit.name != exercise and isinstance(unit.tree, ast.FunctionDef) else ""
    return Spot(node.lineno, text, line.decode().strip(), len(before.lstrip()), helper)
