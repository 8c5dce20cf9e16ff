"""Bringing the gradebook's notebooks, cells and points into line with the masters, at any time in a term.

nbgrader refuses to add or drop a cell once there are submissions.
"""

import json
from dataclasses import replace

from nnlm_course.course.folder import Course, nbgrader_tags, read_masters
from nnlm_course.formgrader.gradebook import Gradebook, insert, row_id

COURSE_ID = "nnlm"
# What the gradebook calls a cell with each of nbgrader's tags, and the table of its details.
KINDS = {"grade": "GradeCell", "task": "TaskCell", "solution": "SolutionCell"}
DETAILS = {"GradeCell": "grade_cells", "TaskCell": "task_cells", "SolutionCell": "solution_cells"}
_INDEX = "submitted_notebook_by_assignment_id"
_CELLS = """
    SELECT cell.id, coalesce(grade_cells.max_score, task_cells.max_score), notebook.name, cell.name, cell.type
    FROM base_cell AS cell JOIN notebook ON notebook.id = cell.notebook_id
    LEFT JOIN grade_cells ON grade_cells.id = cell.id LEFT JOIN task_cells ON task_cells.id = cell.id
    WHERE notebook.assignment_id = ?
"""
# An automatic score keeps its share, and a hand mark is due again.
_NEW_POINTS = """
    UPDATE grade SET auto_score = auto_score / ? * ?,
        needs_manual_grade = needs_manual_grade OR manual_score IS NOT NULL
    WHERE cell_id = ?
"""


def follow_masters(book: Gradebook, course: Course) -> None:
    """The marks of a dropped cell stay in the notes, and come back if the cell is added again."""
    db, masters = book.db, read_masters(course.masters(book.assignment))
    wanted = {}  # The points and the type of each cell, by its notebook, name and kind.
    for stem in {item.notebook for item in course.items(book.assignment)}:
        for cell in masters[stem]["cells"]:
            for tag in filter((tags := nbgrader_tags(cell)).get, KINDS):
                points = None if tag == "solution" else tags["points"]
                wanted[stem, tags["grade_id"], KINDS[tag]] = points, cell["cell_type"]
    book.hold()
    # Without this, entering one student would read the rows of the whole class.
    db.execute(f"CREATE INDEX IF NOT EXISTS {_INDEX} ON submitted_notebook (assignment_id)")
    present = {tuple(key): (id, points) for id, points, *key in db.execute(_CELLS, [book.id])}
    if {key: each[0] for key, each in wanted.items()} == {key: each[1] for key, each in present.items()}:
        db.commit()
        return

    for student in (students := list(book.grades)):
        book.note(student, replace(book.notes[student], marks=book.marks(student)))
    book.id = book.id or insert(
        db, "assignment", name=book.assignment, course_id=row_id(db, "course", id=COURSE_ID)
    )
    for (stem, name, kind), (points, cell_type) in wanted.items():
        notebook = row_id(db, "notebook", assignment_id=book.id, name=stem)
        kernel = json.dumps(masters[stem].get("metadata", {}).get("kernelspec", {}))
        db.execute("UPDATE notebook SET kernelspec = ? WHERE id = ?", [kernel, notebook])
        id = row_id(db, "base_cell", notebook_id=notebook, name=name, type=kind)
        insert(
            db,
            DETAILS[kind],
            id=id,
            **({} if points is None else {"max_score": points, "cell_type": cell_type}),
        )
        if (before := present.get((stem, name, kind), (id, points))[1]) != points:
            db.execute(_NEW_POINTS, [before, points, id])
    for id, _ in (each for key, each in present.items() if key not in wanted):
        for table in ("grade", "comment"):
            db.execute(f"DELETE FROM {table} WHERE cell_id = ?", [id])
        for table in (*DETAILS.values(), "base_cell"):
            db.execute(f"DELETE FROM {table} WHERE id = ?", [id])
    empty = "SELECT id FROM notebook WHERE assignment_id = ? EXCEPT SELECT notebook_id FROM base_cell"
    db.execute(f"DELETE FROM submitted_notebook WHERE notebook_id IN ({empty})", [book.id])
    db.execute(f"DELETE FROM notebook WHERE id IN ({empty})", [book.id])
    for student in students if wanted.keys() - present.keys() else ():
        book.complete(student)
    db.commit()
