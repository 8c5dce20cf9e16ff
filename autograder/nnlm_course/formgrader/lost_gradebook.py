"""Noticing that the gradebook, and the hand marks in it, are lost."""

import sqlite3
from contextlib import closing
from datetime import datetime

from nnlm_course.course.folder import Course
from nnlm_course.course.lock import locked
from nnlm_course.grading.records import ENTERED, Records
from nnlm_lab.errors import KitError

_HAS_GRADES = """
    SELECT DISTINCT assignment.name, work.student_id FROM grade
    JOIN submitted_notebook AS notebook ON notebook.id = grade.notebook_id
    JOIN submitted_assignment AS work ON work.id = notebook.assignment_id
    JOIN assignment ON assignment.id = work.assignment_id
"""


def require_gradebook(course: Course) -> None:
    entered = {(name, id) for name in _assignments(course) for id in _entered(Records(course, name))}
    if lost := sorted(entered - (_present(course) or set())):
        assignment, student = lost[0]
        others = f" and {len(lost) - 1} more" if lost[1:] else ""
        raise KitError(
            f"The gradebook {course.gradebook} cannot be used: it is missing, emptied or damaged. "
            f"It lacks the graded work of {student}{others}, with any hand marks and comments. Restore it "
            f"from a backup. To go on without those marks, run: nnlm grade {assignment} --new-gradebook"
        )


def start_gradebook_anew(course: Course) -> None:
    """Go on without what the gradebook has lost. What it still holds is kept, and so is a damaged file."""
    with locked(course):
        if course.gradebook.exists() and _present(course) is None:
            course.gradebook.rename(course.root / "records" / f"gradebook-{datetime.now():%Y%m%d-%H%M%S}.db")
        for name in _assignments(course):
            Records(course, name).save_list(ENTERED, [])


def _assignments(course: Course) -> list[str]:
    return [each.name for each in course.root.glob("solutions/*/") if course.records(each.name).is_dir()]


def _entered(records: Records) -> list[str]:
    """The students who were entered in the gradebook. Earlier versions have a file for each, and no list."""
    if (records.folder / f"{ENTERED}.json").exists():
        return records.read_list(ENTERED)
    return [path.stem for path in records.folder.glob("students/*.json")]


def _present(course: Course) -> set[tuple[str, str]] | None:
    """The assignment and student of each submission in the gradebook, or None if it cannot be read."""
    if not course.gradebook.exists():
        return None
    try:
        with closing(sqlite3.connect(course.gradebook, timeout=30)) as db:
            return set(db.execute(_HAS_GRADES))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return None
        raise KitError(f"The gradebook {course.gradebook} cannot be used: {error}.") from error
