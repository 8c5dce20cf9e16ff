"""Checking answers on the visible cases, for `nnlm check` and pytest."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from nnlm_course.confinement import Confinement, best_confinement
from nnlm_course.course.catalogue import read_catalogue
from nnlm_course.course.folder import Course, course_around
from nnlm_course.course.masters import uses_the_kit
from nnlm_course.runner import Grader
from nnlm_lab.answers.combining import Answers
from nnlm_lab.answers.reading import read_answers
from nnlm_lab.assignment import assignments_in
from nnlm_lab.checker.exam import exam_names, stored_exam
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.errors import KitError
from nnlm_lab.files import data_folder, kit_path
from nnlm_lab.student.solutions_file import as_borrowed, borrowed_names


def read_submission(path: Path) -> Answers:
    """In a course folder, or from one, work is read as an assignment of that course."""
    course = _course(path)
    found = filter(uses_the_kit, assignments_in(course.root / "solutions")) if course else []
    answers = read_answers(path, known=[course.assignment(each.name) for each in found] if course else [])
    answers, grader = _with_grader(answers, path)
    return grader.best_copies(answers) if path.is_dir() else answers


def visible_verdicts(answers: Answers, names: Iterable[str], path: Path = Path()) -> dict[str, Verdict]:
    """As in grading, correct pieces stand in for those that an answer calls, so a mistake is blamed once."""
    answers, grader = _with_grader(answers, path)
    verdicts = grader.verdicts(answers, {name: stored_exam(name, answers.asked.exercises) for name in names})
    borrowed = borrowed_names(path if path.is_dir() else path.parent)
    return {name: as_borrowed(each) if name in borrowed else each for name, each in verdicts.items()}


def _with_grader(answers: Answers, path: Path) -> tuple[Answers, Grader]:
    """The masters give the exams and the solutions of the exercises that they declare.

    They are the course's or else the kit's, unless the answers' folder describes other exams than those.
    """
    course, sources = _course(path), {}
    masters = (course.root / "solutions" if course else kit_path("solutions")) / answers.assignment
    if (course or not set(answers.exercises) <= exam_names({})) and masters.is_dir():
        catalogue, described = read_catalogue(masters), answers.asked.exercises
        has_all = catalogue.own.keys() >= {name for name, own in described.items() if own}
        if has_all and (course or described in ({}, catalogue.for_students)):
            answers = replace(answers, asked=replace(answers.asked, exercises=catalogue.for_students))
            sources = catalogue.sources
    return answers, Grader(_confinement(course and course.root), sources, data_folder(path))


@cache
def _confinement(course: Path | None) -> Confinement:
    return best_confinement([course] if course else [])


def exercises_in_masters(folder: Path, wanted: str) -> dict[str, Any]:
    """`Assignment.exercises` of the saved masters in `folder`, for an instructor who runs them."""
    if not course_around(folder) and folder.resolve().parent != kit_path("solutions"):
        return {}
    if wanted not in (exercises := read_catalogue(folder).for_students):
        raise KitError(f"The saved masters have no exercise {wanted}. Give its cells their ids, and save.")
    return exercises


def _course(path: Path) -> Course | None:
    return course_around(Path.cwd()) or course_around(path)
