"""Which exercises an assignment can use: the kit's, and those that the course's masters declare."""

import re
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from nnlm_course.exercises.catalogue import EXERCISES, NOTEBOOKS
from nnlm_course.exercises.exams import hidden_exam
from nnlm_course.exercises.master_code import MasterCell, cells_of
from nnlm_course.exercises.own import OwnExercise, declare, declares, hidden_names
from nnlm_course.exercises.pieces import reference_code, reference_source
from nnlm_course.exercises.proving import proven_exam
from nnlm_course.exercises.skipping import refuse_skipped_needs
from nnlm_lab.assignment import ANSWER_SUFFIX, QUIZ_PREFIX, Assignment
from nnlm_lab.checker.custom import names_needed
from nnlm_lab.checker.exam import Exam
from nnlm_lab.checker.inspecting import home_of
from nnlm_lab.run.names import names_used


class Catalogue:
    """Reading it runs the masters' own exercises. A fault in one is a KitError that names the cell.

    `masters` are as the instructor wrote them. `others` are the course's other assignments, of which the
    later wins a name, and `taken` are the exercises that the masters get from there.
    """

    def __init__(
        self, masters: Assignment, others: Iterable[Assignment], taken: Iterable[str], data: Path
    ) -> None:
        self._masters, self._data = masters, data
        self._answers = {name: at for each in (*others, masters) for name, at in _answer_cells(each).items()}
        own = {name: at for name, at in self._answers.items() if not name.startswith(QUIZ_PREFIX)}
        for name in filter(self.is_in_masters, own):
            refuse_skipped_needs(name, own[name], _test_or_answer(own[name]))
        self._solutions = {
            name: _test_or_answer(at).source() for name, at in own.items() if name not in EXERCISES
        }
        self._solutions |= {name: reference_source(name) for name in EXERCISES}
        self._order = list(EXERCISES)
        self._calls: dict[str, list[str]] = {}
        self.own: dict[str, OwnExercise] = {}
        declared = [test.cell.grade_id for test in cells_of(masters) if self._declares_own(test)]
        for name in (name for name in taken if name in self._answers and name not in masters.homes):
            self._load(name)
        for name in declared:
            self._load(name)

    @property
    def sources(self) -> dict[str, str]:
        """The source of each of the course's own solutions, and of each exercise that these call."""
        called = (each for name in self.own for each in self._calls[name])
        return {name: self._solutions[name] for name in (*self.own, *called)}

    @property
    def notebooks(self) -> dict[str, str]:
        """The notebook in which each exercise is taught."""
        kits = {exercise.name: stem for stem, exercises in NOTEBOOKS.items() for exercise in exercises}
        return {name: each.answer.stem for name, each in self.own.items()} | kits

    def hidden_exam(self, name: str, seed: int) -> Exam:
        return proven_exam(name, self.own, seed) if name in self.own else hidden_exam(name, seed)

    @cached_property
    def for_students(self) -> dict[str, Any]:
        """`Assignment.exercises`: inputs, outputs and messages, and no code."""
        own = {
            name: {"notebook": each.answer.stem, "exam": asdict(proven_exam(name, self.own, None))}
            for name, each in self.own.items()
        }
        return {name: own.get(name, {}) for name in self._order if own and name in (*own, *EXERCISES)}

    def is_in_masters(self, name: str) -> bool:
        return name in self._answers and self._answers[name].assignment is self._masters

    def code_alone(self, name: str) -> tuple[str, list[str]]:
        """An exercise's solution without the exercises that it calls, and the names of those."""
        if name in EXERCISES and not self.is_in_masters(name):
            return reference_code(name)
        answer = self._answers[name]
        return answer.source(keep=[answer]), self._calls.get(name, [])

    def _declares_own(self, test: MasterCell) -> bool:
        name = test.cell.grade_id
        is_practice = name and f"check({name})" in test.cell.source  # Read-only, and so without points.
        if (
            not (test.cell.tags.get("grade") or is_practice)
            or test.cell.is_solution
            or test.cell.tags.get("task")
        ):
            return False
        is_declared = test.cell.kind == "code" and declares(test)
        if name in EXERCISES or name.startswith(QUIZ_PREFIX):
            if is_declared:
                raise test.fault(f"the name {name} belongs to the kit. Give your exercise another one.")
            return False
        if not is_declared:
            raise test.fault(
                f"{name!r} is no exercise of the kit, and this test cell has no `cases` in a hidden block. "
                'Give the cell its id back, add the cases, or make it a "Manually graded answer".'
            )
        answer = self._answers.get(name)
        if not answer or answer.assignment is not test.assignment or answer.stem != test.stem:
            raise test.fault(
                f"its id must be the function's name, and the solution must be above it in an "
                f'"Autograded answer" cell with the id {name}{ANSWER_SUFFIX}.'
            )
        if answer.number > test.number:
            raise test.fault(f"move it below the cell {name}{ANSWER_SUFFIX}.")
        return True

    def _load(self, name: str) -> None:
        if name in EXERCISES or name in self._calls:
            return
        answer, self._calls[name] = self._answers[name], []
        test = _test_or_answer(answer)
        is_declared = test is not answer and self._declares_own(test)
        in_block = names_needed(test.python) if is_declared else frozenset()
        answer.python  # noqa: B018  # It refuses a syntax error.
        functions = test.functions(
            [name, *(in_block & self._solutions.keys()) - {name}], self._solutions, self._data
        )
        home = home_of(function := functions[name])
        if is_declared:
            self.own[name] = own = declare(function, answer, test, hidden_names(test, functions | home))
        used = names_used(function, home) | (names_needed(own.exercise.run) if is_declared else set())
        self._calls[name] = calls = [each for each in self._solutions if each in used and each != name]
        asked = [each for each in answer.assignment.homes if each not in EXERCISES]
        if later := [each for each in asked[asked.index(name) + 1 :] if each in calls]:
            raise answer.fault(f"it calls {later[0]}, which students write later. Move {name} below it.")
        for each in calls:
            self._load(each)
        self._order.insert(self._position(name, calls), name)

    def _position(self, name: str, calls: list[str]) -> int:
        """After all that it calls. Apart from that, where students meet it, which may be weeks before."""
        asked, first = list(self._masters.homes), max((self._order.index(c) + 1 for c in calls), default=0)
        if name not in asked:
            return first
        following = (
            self._order.index(each) for each in asked[asked.index(name) + 1 :] if each in self._order
        )
        return max(first, next(following, len(self._order)))


def _test_or_answer(answer: MasterCell) -> MasterCell:
    """The cell at which a solution is read: its test cell, if it has one below it."""
    name, cells = (
        answer.cell.grade_id.removesuffix(ANSWER_SUFFIX),
        answer.assignment.notebooks[answer.stem].cells,
    )
    below = (number for number in range(answer.number + 1, len(cells)) if cells[number].grade_id == name)
    return next((replace(answer, number=number) for number in below), answer)


def _answer_cells(assignment: Assignment) -> dict[str, MasterCell]:
    """Where each solution is: in its answer cell, or else, for the kit's exercises, in a given cell."""
    cells = [each for each in cells_of(assignment) if each.cell.kind == "code"]
    given = {n: c for c in cells for n in re.findall(r"^def (\w+)", c.cell.source, re.M) if n in EXERCISES}
    return given | {
        each.cell.grade_id.removesuffix(ANSWER_SUFFIX): each
        for each in cells
        if each.cell.is_solution and each.cell.grade_id.endswith(ANSWER_SUFFIX)
    }
