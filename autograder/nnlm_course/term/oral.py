"""`nnlm oral`: a page of questions for each student, and the key."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from joblib import cpu_count

from nnlm_course.confinement import confinement, unconfined
from nnlm_course.course.folder import Course
from nnlm_course.course.lock import locked
from nnlm_course.formgrader.current_scores import class_results, read_facts, read_scheme
from nnlm_course.grading.counting import count
from nnlm_course.grading.results import StudentResult
from nnlm_course.grading.score import score
from nnlm_course.grading.store import Store
from nnlm_course.oral.questions import Question
from nnlm_course.oral.sheets import Pools
from nnlm_course.reports.pages import render, results_folder
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically

Page = tuple[StudentResult, list[Question]]


def write_oral(
    course: Course, assignment: str, *, confined: bool
) -> tuple[dict[str, list[Question]], Path, Path]:
    """Returns the questions by student, and the paths of the sheets and of the key."""
    with locked(course):
        facts = read_facts(course, scheme := read_scheme(course, assignment))
    students = class_results(facts, {id: score(own, scheme) for id, own in facts.students.items()}).students
    if not students or any(each.waits_for == "grading" for each in students.values()):
        raise KitError(f"The questions are about graded work. First run `nnlm grade {assignment}`.")
    pools = Pools(scheme, (confinement if confined else unconfined)(scheme.hidden), course.seed)
    store = Store(course.records(assignment))

    def draw(result: StudentResult) -> list[Question]:
        id = result.handed_in_by or result.student.id
        counted = count(facts.students[id].log.work, partial(store.read, id), scheme.assignment)
        return pools.draw(result, pools.grader.best_copies(counted.answers))

    with ThreadPoolExecutor(cpu_count()) as pool:
        sheets = dict(zip(students, pool.map(draw, students.values()), strict=True))
    if not any(sheets.values()):
        raise KitError(f"No exercise of {assignment} is a function that a question can be asked about.")
    pages, folder = [(students[id], each) for id, each in sheets.items()], results_folder(course, assignment)
    printed, key = folder / "oral_sheets.html", folder / "oral_key.html"
    write_atomically(printed, render(printed.name, assignment=assignment, pages=_each_in_its_language(pages)))
    write_atomically(key, render(key.name, assignment=assignment, pages=pages))
    return sheets, printed, key


def _each_in_its_language(pages: list[Page]) -> Iterator[Page]:
    """The language holds until the template asks for the next page."""
    for result, questions in pages:
        with result.speaking():
            yield result, questions
