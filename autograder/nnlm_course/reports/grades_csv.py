"""The plain table of grades."""

import csv
import io

from nnlm_course.grading.results import ClassResults
from nnlm_course.lms.sheet import as_text
from nnlm_course.reports.wording import points, withheld

_COLUMNS = ["id", "name", "lms_id", "status", "score", "max_score", "score_so_far", "late", "time", "remarks"]


def grades_csv(results: ClassResults) -> str:
    """A row per student. `score` is empty until it is final, so no formula or import can take it for 0."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        [
            *_COLUMNS,
            *(as_text(item.name) for item in results.items),
            "hours_late",
            "late_penalty",
            "team",
            "time_zone",
        ]
    )
    for result in results.students.values():
        student = result.student
        remarks = [*result.reasons, *result.repairs, *result.notes]
        remarks += [f"{stem}.ipynb is missing." for stem in result.missing]
        remarks += [f"Hand marking is due: {', '.join(result.to_mark)}."] if result.to_mark else []
        scores = [None if result.reasons else result.items[item.name].score for item in results.items]
        writer.writerow(
            [
                *map(as_text, (student.id, student.name, student.lms_id)),
                result.status,
                _cell(None if withheld(result) else result.score),
                points(results.max_score),
                _cell(result.score),
                "yes" if result.late else "",
                f"{result.time:%Y-%m-%d %H:%M:%S}" if result.time else "",
                as_text(" ".join(remarks)),
                *map(_cell, [*scores, result.hours_late or None, result.penalty or None]),
                as_text(result.team),
                as_text(f"{result.time:%Z}") if result.time else "",
            ]
        )
    return "\ufeff" + text.getvalue()  # Without the mark, Excel reads UTF-8 as a legacy code page.


def _cell(score: float | None) -> str:
    return "" if score is None else points(score)
