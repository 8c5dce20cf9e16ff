"""Bringing the gradebook's notebooks, cells and points into line with the masters, at any time in a term.

nbgrader refuses to add or drop a cell once there are submissions.
"""

import json
import sqlite3
from dataclasses import replace

from nnlm_course.course.folder import Course, nbgrader_tags, read_masters
from nnlm_course.formgrader.gradebook import Gradebook, insert, row_id

COURSE_ID = "nnlm"
# For each of nbgrader's tags: what the gradebook calls such a cell, and the table of its details.
KINDS = {
    "grade": ("GradeCell", "grade_cells"),
    "task": ("TaskCell", "task_cells"),
    "solution": ("SolutionCell", "solution_cells"),
}
# An automatic score keeps its share, and a hand mark is due again.
_NEW_POINTS = """
    UPDATE grade SET auto_score = auto_score / ? * ?,
        needs_manual_grade = needs_manual_grade OR manual_score IS NOT NULL
    WHERE cell_id = ?
"""


def follow_masters(book: Gradebook, course: Course) -> None:
    """The marks of a dropped cell stay in the notes, and come back if the cell is added again."""
    db = book.db
    book.hold()
    # Without this, entering one student would read the rows of the whole class.
    db.execute(
        "CREATE INDEX IF NOT EXISTS submitted_notebook_by_assignment_id ON submitted_notebook (assignment_id)"
    )
    students = list(book.grades)
    for student in students:
        book.note(student, replace(book.notes[student], marks=book.marks(student)))
    assignment = book.id or insert(
        db, "assignment", name=book.assignment, course_id=row_id(db, "course", id=COURSE_ID)
    )
    query = "SELECT c.id FROM base_cell c JOIN notebook ON notebook.id = notebook_id AND assignment_id = ?"
    before = {id for (id,) in db.execute(query, [assignment])}
    cells = _add_masters(db, course, book.assignment, assignment)
    for id in before - cells:
        for table in ("grade", "comment"):
            db.execute(f"DELETE FROM {table} WHERE cell_id = ?", [id])
        for table in (*(details for _, details in KINDS.values()), "base_cell"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", [id])
    empty = (
        "SELECT id FROM notebook WHERE assignment_id = ? AND id NOT IN (SELECT notebook_id FROM base_cell)"
    )
    for (id,) in db.execute(empty, [assignment]).fetchall():
        db.execute("DELETE FROM submitted_notebook WHERE notebook_id = ?", [id])
        db.execute("DELETE FROM notebook WHERE id = ?", [id])
    for student in students if cells - before else ():
        book.complete(student)
    db.commit()


def _add_masters(db: sqlite3.Connection, course: Course, name: str, assignment: str) -> set[str]:
    """Add what is new and set the points. Returns the ids of the cells that are wanted."""
    masters, cells = read_masters(course.masters(name)), set()
    for stem in {item.notebook for item in course.items(name)}:
        notebook = row_id(db, "notebook", assignment_id=assignment, name=stem)
        kernel = json.dumps(masters[stem].get("metadata", {}).get("kernelspec", {}))
        db.execute("UPDATE notebook SET kernelspec = ? WHERE id = ?", [kernel, notebook])
        for cell in masters[stem]["cells"]:
            tags = nbgrader_tags(cell)
            for tag in filter(tags.get, KINDS):
                kind, details = KINDS[tag]
                cells.add(
                    id := row_id(db, "base_cell", notebook_id=notebook, name=tags["grade_id"], type=kind)
                )
                if tag == "solution":
                    insert(db, details, id=id)
                    continue
                before = db.execute(f"SELECT max_score FROM {details} WHERE id = ?", [id]).fetchone()
                if before and before[0] != tags["points"]:
                    db.execute(_NEW_POINTS, [before[0], tags["points"], id])
                insert(db, details, id=id, max_score=tags["points"], cell_type=cell["cell_type"])
    return cells
