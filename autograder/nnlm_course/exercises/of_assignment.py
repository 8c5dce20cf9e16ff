"""Which exercises an assignment can use: the kit's, and those that the course's masters declare."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from typing import Any

from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_course.exercises.declaration import Function
from nnlm_course.exercises.exams import hidden_exam
from nnlm_course.exercises.master_code import Code, MasterCell, cells_of
from nnlm_course.exercises.own import OwnExercise, declare, declares, hidden_code
from nnlm_course.exercises.pieces import FUTURE, reference_code, reference_source
from nnlm_course.exercises.proving import proven_exam
from nnlm_lab.assignment import ANSWER_SUFFIX, QUIZ_PREFIX, Assignment
from nnlm_lab.checker.exam import Exam


class Catalogue:
    """Reading it runs the masters' own exercises. A fault in one is a KitError that names the cell.

    `masters` are as the instructor wrote them. `others` are the course's other assignments, of which the
    later wins a name, and `taken` are the exercises that the masters get from there.
    """

    def __init__(self, masters: Assignment, others: Iterable[Assignment], taken: Iterable[str]) -> None:
        self._masters = masters
        self._answers = {name: at for each in (*others, masters) for name, at in _answer_cells(each).items()}
        self._names = {*EXERCISES, *self._answers}
        self._order = list(EXERCISES)
        self._loaded: dict[str, tuple[Function, Code]] = {}
        self.own: dict[str, OwnExercise] = {}
        declared = [test.cell.grade_id for test in cells_of(masters) if self._declares_own(test)]
        for name in (name for name in taken if name in self._answers and name not in masters.homes):
            self._load(name)
        for name in declared:
            self._load(name)

    @property
    def sources(self) -> dict[str, str]:
        """Source that defines each of the course's own exercises correctly, with all that it needs."""
        return {name: self._source(name) for name in self.own}

    def hidden_exam(self, name: str, seed: int) -> Exam:
        return proven_exam(self.own[name], seed) if name in self.own else hidden_exam(name, seed)

    @cached_property
    def for_students(self) -> dict[str, Any]:
        """`Assignment.exercises`: inputs, outputs and messages, and no code."""
        own = {
            name: {"notebook": each.answer.stem, "exam": asdict(proven_exam(each, None))}
            for name, each in self.own.items()
        }
        return {name: own.get(name, {}) for name in self._order if own and name in (*own, *EXERCISES)}

    def is_in_masters(self, name: str) -> bool:
        return name in self._answers and self._answers[name].assignment is self._masters

    def code_alone(self, name: str) -> tuple[str, list[str]]:
        """An exercise's solution without the exercises that it calls, and the names of those."""
        if name in EXERCISES and not self.is_in_masters(name):
            return reference_code(name)
        code = self._answers[name].code_of(name, self._names)
        return FUTURE + code.text, code.calls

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

    def _load(self, name: str) -> Function:
        if name in EXERCISES:
            return EXERCISES[name].reference
        if name not in self._loaded:
            answer = self._answers[name]
            code = answer.code_of(name, self._names)
            asked = [each for each in answer.assignment.homes if each not in EXERCISES]
            if later := [each for each in asked[asked.index(name) + 1 :] if each in code.calls]:
                raise answer.fault(f"it calls {later[0]}, which students write later. Move {name} below it.")
            function = self._run(code, answer)[name]
            self._loaded[name] = function, code
            self._order.insert(self._position(name, code.calls), name)
            tests = (each for each in cells_of(answer.assignment) if each.cell.grade_id == name)
            if test := next(filter(self._declares_own, tests), None):
                names = self._run(hidden_code(test, self._names), test)
                self.own[name] = declare(function, answer, test, names)
        return self._loaded[name][0]

    def _run(self, code: Code, cell: MasterCell) -> dict[str, Any]:
        called = {each: self._load(each) for each in code.calls}
        with cell.running():
            return code.run(called)

    def _position(self, name: str, calls: list[str]) -> int:
        """After all that it calls. Apart from that, where students meet it, which may be weeks before."""
        asked, first = list(self._masters.homes), max((self._order.index(c) + 1 for c in calls), default=0)
        if name not in asked:
            return first
        following = (
            self._order.index(each) for each in asked[asked.index(name) + 1 :] if each in self._order
        )
        return max(first, next(following, len(self._order)))

    def _source(self, name: str) -> str:
        if name in EXERCISES:
            return reference_source(name)
        code = self._loaded[name][1]
        # Each has names of its own, as two notebooks may use one name for different helpers.
        called = [
            f"exec({self._source(each)!r}, _names := {{'__name__': __name__}})\n{each} = _names[{each!r}]"
            for each in code.calls
        ]
        return "\n".join([FUTURE, *called, code.text])


def _answer_cells(assignment: Assignment) -> dict[str, MasterCell]:
    """Where each solution is: in its answer cell, or else, for the kit's exercises, in a given cell."""
    cells = [each for each in cells_of(assignment) if each.cell.kind == "code"]
    given = {n: c for c in cells for n in re.findall(r"^def (\w+)", c.cell.source, re.M) if n in EXERCISES}
    return given | {
        each.cell.grade_id.removesuffix(ANSWER_SUFFIX): each
        for each in cells
        if each.cell.is_solution and each.cell.grade_id.endswith(ANSWER_SUFFIX)
    }
