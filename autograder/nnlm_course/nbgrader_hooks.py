"""Letting nbgrader's commands and Formgrader's buttons use the kit's engine. A course's config calls this."""

import fnmatch
import glob
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nnlm_course.confinement import NotConfined
from nnlm_course.course.folder import Course
from nnlm_course.course.lock import locked
from nnlm_course.course.working_folders import folder_language
from nnlm_course.formgrader.export_plugin import ExportWithoutFalseZeros
from nnlm_course.formgrader.gradebook import connect
from nnlm_course.formgrader.late_plugin import remember_rule
from nnlm_course.formgrader.take_over import take_over
from nnlm_course.grading.attempts import Attempt
from nnlm_course.grading.results import ClassResults
from nnlm_course.lms.exchange import SECRET_FILE
from nnlm_course.reports.exchange_feedback import write_exchange_feedback
from nnlm_course.reports.wording import withheld
from nnlm_course.term.adding import Logs
from nnlm_course.term.batch import renewed_results
from nnlm_course.term.grade import Request, grade
from nnlm_course.term.grade_summary import run_summary
from nnlm_course.term.release import release
from nnlm_lab.errors import KitError
from nnlm_lab.language import ENGLISH

__all__ = ["use_engine"]


class _Export(ExportWithoutFalseZeros):
    def results(self, course: Course, assignment: str) -> ClassResults:
        return renewed_results(course, assignment)


def use_engine(config: Any, *, unconfined: bool = False) -> None:
    """Other courses on the same server, and assignments that are not the kit's, are left to nbgrader.

    With `unconfined`, Autograde goes on where students' code cannot be confined.
    """
    config.ExportApp.plugin_class = _Export
    config.NnlmKit.unconfined = unconfined
    take_over(_generate, _autograde, _generate_feedback, _collect, _release_feedback)


def _generate(step: Any, course: Course, assignment: str, stock: Callable[[], None]) -> None:
    language = folder_language(course.released(assignment)) or ENGLISH
    zipped = release(course, assignment, language=language, say=step.log.warning)
    step.log.info("Released %s, also as %s", assignment, zipped)


def _collect(step: Any, course: Course, assignment: str, stock: Callable[[], None]) -> None:
    """nbgrader deletes the attempt that it replaces, and takes only the last of those in the exchange."""
    with locked(course), connect(course):
        (logs := Logs(course, assignment)).add_collected()
        stock()
        logs.add_collected()
        newest = {id: log.in_order[-1] for id, log in logs.store.logs().items()}

        def is_earlier(attempt: Attempt) -> bool:
            return attempt.student.id in newest and newest[attempt.student.id].is_later_than(attempt)

        if step.src_records:
            logs.add_download(Path(step.inbound_path), wanted=is_earlier)


def _autograde(step: Any, course: Course, assignment: str, stock: Callable[[], None]) -> None:
    students = _chosen(step.coursedir, course.collected(assignment), "submitted")
    unconfined = step.config.NnlmKit.get("unconfined", False)
    remember_rule(course, assignment, step.config)
    try:
        outcome = grade(
            course,
            assignment,
            Request(only=students, force=step.force, unconfined=unconfined),
            step.log.warning,
        )
    except NotConfined as refusal:
        raise KitError(
            f"{refusal} For Autograde, write use_engine(c, unconfined=True) in nbgrader_config.py."
        ) from None
    step.log.info("\n".join(run_summary(outcome)))


def _generate_feedback(step: Any, course: Course, assignment: str, stock: Callable[[], None]) -> None:
    with locked(course):
        results = renewed_results(course, assignment)
        for id in _write_feedback(
            step, course, results, _chosen(step.coursedir, list(results.students), "autograded")
        ):
            step.set_permissions(assignment, id)


def _release_feedback(step: Any, course: Course, assignment: str, stock: Callable[[], None]) -> None:
    """What was generated is written again first, as a mark may have changed since."""
    with locked(course):
        results = renewed_results(course, assignment)
        generated = [id for id in results.students if _feedback_folder(step, course, id).is_dir()]
        for id in _write_feedback(step, course, results, _chosen(step.coursedir, generated)):
            # nbgrader would crash at such a student, and send nothing to the rest.
            if not ((folder := _feedback_folder(step, course, id)) / SECRET_FILE).is_file():
                step.log.warning("Not sent, as the work did not come through the exchange: %s", id)
                continue
            step.src_path = glob.escape(str(folder))
            stock()


def _write_feedback(step: Any, course: Course, results: ClassResults, students: list[str]) -> list[str]:
    """Returns whom it was written for. Work that is not graded yet leaves the earlier feedback as it is."""
    written = []
    for id in students:
        if (result := results.students[id]).waits_for == "grading":
            step.log.warning("No new feedback for %s. %s", id, " ".join(result.reasons))
            continue
        write_exchange_feedback(course, results.assignment, result, _feedback_folder(step, course, id))
        written.append(id)
        if reason := withheld(result):
            step.log.warning("The feedback for %s has no final score: %s.", id, reason)
    return written


def _feedback_folder(step: Any, course: Course, id: str) -> Path:
    places = step.coursedir
    return course.root / places.format_path(places.feedback_directory, id, places.assignment_id)


def _chosen(coursedir: Any, among: list[str], needed_in: str = "") -> list[str]:
    wanted, excluded = coursedir.student_id or "*", coursedir.student_id_exclude.split(",")
    students = [wanted] if wanted in among else fnmatch.filter(among, wanted)
    if not (students := [student for student in students if student not in excluded]) and needed_in:
        raise KitError(f"There is no work in {needed_in}/{wanted}/{coursedir.assignment_id}.")
    return students
