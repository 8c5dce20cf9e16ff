"""Drawing a student's questions from the pools of exercises and of kinds."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnlm_course.confinement import Confinement
from nnlm_course.grading.engine import Scheme
from nnlm_course.grading.records import digest
from nnlm_course.grading.results import StudentResult
from nnlm_course.oral.questions import KINDS, Question, Subject
from nnlm_course.oral.quoting import Quote
from nnlm_course.runner import Grader
from nnlm_lab.answers.combining import Answers, read_files
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.checker.exam import exam_names, stored_exam
from nnlm_lab.notebooks.signs import given_text

FEWEST, QUESTIONS = 3, 4
PAGE_LINES = 62
_AT_ONCE = 6  # Exercises in one run.


@dataclass(frozen=True)
class Pools:
    scheme: Scheme
    confined: Confinement
    seed: int

    @property
    def grader(self) -> Grader:
        """A new one each time, as a grader keeps its reports."""
        return Grader(self.confined, self.scheme.sources, self.scheme.data)

    def draw(self, result: StudentResult, answers: Answers) -> list[Question]:
        """About the code that passed, and then about what was given. The same on every call."""
        rng = np.random.default_rng(int(digest(self.seed, answers.assignment, result.student.id), 16))
        items = {name: each for name, each in result.items.items() if name in self.scheme.exams}
        passed = {
            n: each.answer for n, each in items.items() if each.verdict and each.verdict.status == "passed"
        }
        own, sheet = self._pool(answers, passed, {}, rng), list[Question]()
        _fill(sheet, own, 2, rng)
        if len(sheet) < FEWEST:
            used = {question.exercise for question in sheet}
            code = {name: each.source for name, each in self._masters.functions.items()}
            given = self._pool(self._masters, code, self._blanks(result.language), rng)
            _fill(sheet, [replace(each, own=False) for each in given if each.exercise not in used], 2, rng)
            _fill(sheet, own, len(KINDS), rng)
        return sheet

    @cached_property
    def _masters(self) -> Answers:
        files = [WorkFile(f"{stem}.ipynb", json.dumps(n).encode()) for stem, n in self.scheme.masters.items()]
        return read_files(files, self.scheme.assignment)

    def _blanks(self, language: str) -> dict[str, str]:
        """What students got of each function that they write. No page shows a solution."""
        asked, functions = self.scheme.assignment.in_language(language), self._masters.functions
        cells = [cell for each in asked.notebooks.values() for cell in each.cells if cell.is_solution]
        texts = {cell.grade_id: given_text(cell).strip() for cell in cells}
        return {name: texts.get(f"{name}_answer", "") for name in functions if name in asked.homes}

    def _pool(
        self, answers: Answers, code: Mapping[str, str], blanks: Mapping[str, str], rng: np.random.Generator
    ) -> list[Question]:
        subjects, pool = list(self._subjects(code, blanks, rng)), list[Question]()
        while subjects and len({question.exercise for question in pool}) < QUESTIONS:
            some, subjects = dict(subjects[:_AT_ONCE]), subjects[_AT_ONCE:]
            outcomes = self.grader.outcomes(answers, {name: each.exam for name, each in some.items()}, code)
            pool += [question for name in outcomes for question in some[name].questions(outcomes[name])]
        return pool

    def _subjects(
        self, code: Mapping[str, str], blanks: Mapping[str, str], rng: np.random.Generator
    ) -> Iterator[tuple[str, Subject]]:
        """In random order, but a blank comes after code that is given in full."""
        asked = self.scheme.assignment
        known = exam_names(asked.exercises) - (asked.homes.keys() - self.scheme.exams.keys())
        for name in sorted(map(str, rng.permutation(sorted(known & code.keys()))), key=blanks.__contains__):
            exam = self.scheme.exams.get(name) or stored_exam(name, asked.exercises)
            quote = Quote.of(name, code[name])
            if quote and quote.parameters and not exam.key and blanks.get(name) != "":
                with suppress(RecursionError):  # An expression may be nested too deeply to be copied.
                    yield name, Subject(exam, quote, rng, blanks.get(name, ""))


def _fill(sheet: list[Question], pool: list[Question], most: int, rng: np.random.Generator) -> None:
    """Take the exercise, and then the kind, that the sheet has least of. `most` is for one exercise."""
    pool = [pool[place] for place in rng.permutation(len(pool))]
    order = list(dict.fromkeys(map(str, rng.permutation([*{each.exercise: 0 for each in pool}]))))
    kinds = list(rng.permutation(KINDS))
    while len(sheet) < QUESTIONS:
        taken = {(each.exercise, each.kind) for each in sheet}
        counts = Counter(name for pair in taken for name in pair)
        left = [q for q in pool if (q.exercise, q.kind) not in taken and counts[q.exercise] < most]
        room = PAGE_LINES - sum(each.height for each in sheet) - 10 * max(0, FEWEST - 1 - len(sheet))
        left = [each for each in left if each.height <= room] or (left if len(sheet) < FEWEST else [])
        if not left:
            return
        ranks = [
            (counts[q.exercise], counts[q.kind], kinds.index(q.kind), order.index(q.exercise)) for q in left
        ]
        sheet.append(left[ranks.index(min(ranks))])
