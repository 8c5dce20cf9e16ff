"""Grading the masters and the blanks as two students, before anything is handed out."""

import json
import logging
from collections.abc import Callable, Mapping

from nnlm_course.confinement import unconfined
from nnlm_course.exercises.master_code import MasterCell, cells_of
from nnlm_course.grading.engine import Scheme
from nnlm_course.runner import Grader
from nnlm_lab.answers.combining import Answer, read_files
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.assignment import ANSWER_SUFFIX, assignments_in
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.files import kit_path


def prove_release(scheme: Scheme, blanks: Mapping[str, str]) -> None:
    """The solutions that the instructor wrote must pass, and no blank may."""
    masters = {f"{stem}.ipynb": json.dumps(each) for stem, each in scheme.masters.items()}
    kits = (each.cell for found in assignments_in(kit_path("solutions")) for each in cells_of(found))
    unchanged = "".join(cell.source for cell in kits if cell.is_solution)
    for verdict in _verdicts(scheme, masters, lambda answer: answer.source not in unchanged):
        if verdict.status == "passed":
            continue
        cell, cause = _cell(scheme, verdict), f"the solution fails when it is graded.\n{verdict.message}"
        if verdict.name in scheme.sources:
            raise cell.fault(cause)
        advice = "Students are graded by the kit's own. To ask for something else, use another name."
        logging.getLogger(__name__).warning(f"{cell.place}: {cause}\n{advice}")
    for verdict in _verdicts(scheme, blanks, lambda answer: answer.attempted):
        if verdict.status == "passed":
            raise _cell(scheme, verdict).fault(
                "the blank passes, so students would get the solution. Put it between ### BEGIN SOLUTION "
                'and ### END SOLUTION, in an "Autograded answer" cell, and nowhere else.'
            )


def _verdicts(
    scheme: Scheme, notebooks: Mapping[str, str], to_try: Callable[[Answer], bool]
) -> list[Verdict]:
    files = (WorkFile(name, text.encode()) for name, text in notebooks.items())
    answers = read_files(files, scheme.assignment)
    found = answers.functions
    exams = {name: exam for name, exam in scheme.exams.items() if name in found and to_try(found[name])}
    verdicts = Grader(unconfined(scheme.hidden), scheme.sources, scheme.data).verdicts(answers, exams)
    return list(verdicts.values())


def _cell(scheme: Scheme, verdict: Verdict) -> MasterCell:
    ids = (verdict.name, verdict.name + ANSWER_SUFFIX)
    return next(each for each in cells_of(scheme.assignment) if each.cell.grade_id in ids)
