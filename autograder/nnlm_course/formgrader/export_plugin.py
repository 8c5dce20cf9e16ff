"""`nbgrader export`, with the same scores as `nnlm export`."""

import csv
import io
from pathlib import Path
from typing import Any

from nbgrader.plugins import ExportPlugin

from nnlm_course.course.folder import Course
from nnlm_course.formgrader.lost_gradebook import require_gradebook
from nnlm_course.formgrader.take_over import is_the_kits
from nnlm_course.grading.results import ClassResults
from nnlm_course.lms.sheet import as_text
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically

COLUMNS = (
    "assignment duedate timestamp student_id last_name first_name email "
    "raw_score late_submission_penalty score max_score"
)


class ExportWithoutFalseZeros(ExportPlugin):
    """The columns of `nbgrader export`, with no score until it is final."""

    def results(self, course: Course, assignment: str) -> ClassResults:
        raise NotImplementedError

    def export(self, gradebook: Any) -> None:
        course, table = Course(Path(gradebook.engine.url.database).resolve().parent), io.StringIO()
        rows = csv.writer(table)
        rows.writerow(COLUMNS.split())
        students = [each for each in gradebook.students if _is_chosen(each.id, self.student)]
        try:
            require_gradebook(course)
            for assignment in gradebook.assignments:
                if _is_chosen(assignment.name, self.assignment):
                    rows.writerows(self._rows(course, assignment, students))
        except KitError as error:
            raise SystemExit(str(error)) from None
        self.log.info("Exporting grades to %s", out := Path(self.to or "grades.csv"))
        write_atomically(out, table.getvalue())

    def _rows(self, course: Course, assignment: Any, students: list[Any]) -> list[list[object]]:
        name, rows = assignment.name, []
        results = self.results(course, name).students if (is_ours := is_the_kits(course, name)) else {}
        handed_in = {submission.student_id: submission for submission in assignment.submissions}
        for student in students:
            scores: list[float | None] = [None] * 3
            work = handed_in.get(student.id)
            if result := results.get(student.id):
                scores = [result.raw_score, result.penalty, result.score] if result.final else scores
                if result.to_mark:
                    self.log.warning(
                        "No score yet: %s needs marks for %s.", student.id, ", ".join(result.to_mark)
                    )
            elif work and not is_ours:
                penalty = work.late_submission_penalty
                scores = [work.score, penalty, max(0.0, work.score - penalty)]
            who = (
                as_text(it or "") for it in (student.id, student.last_name, student.first_name, student.email)
            )
            rows.append(
                [name, assignment.duedate, work and work.timestamp, *who, *scores, assignment.max_score]
            )
        return rows


def _is_chosen(name: str, chosen: list[object]) -> bool:
    return not chosen or name in map(str, chosen)
