"""nbgrader's gradebook: the scores that Formgrader shows, and the marks that are entered there.

nbgrader's own methods commit row by row and compute every total at each step, so this works on its tables.
"""

import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from nnlm_course.course.folder import Course
from nnlm_course.formgrader.lost_gradebook import require_gradebook
from nnlm_course.formgrader.migration import migrate
from nnlm_course.formgrader.notes import CREATE_TABLE, Notes, read_notes, write_notes
from nnlm_course.grading.results import Mark, StudentResult
from nnlm_course.grading.score import HandMark, Subject
from nnlm_lab.assignment import ANSWER_SUFFIX
from nnlm_lab.errors import KitError

_OF_THE_ASSIGNMENT = """
    JOIN base_cell AS cell ON cell.id = own.cell_id
    JOIN submitted_notebook AS sheet ON sheet.id = own.notebook_id
    JOIN submitted_assignment AS work ON work.id = sheet.assignment_id
    WHERE work.assignment_id = ?
"""


class Grade(NamedTuple):
    id: str
    automatic: float | None
    score: float | None
    extra_credit: float | None
    is_due: bool
    points: float


class Submission(NamedTuple):
    due: datetime | None  # With any extension.
    penalty: float  # Unless the kit itself entered it.
    name: str  # As it stands in Formgrader.


@contextmanager
def connect(course: Course) -> Iterator[sqlite3.Connection]:
    """A connection to the course's gradebook, made if there is none, and refused if it has lost work."""
    require_gradebook(course)
    try:
        with closing(sqlite3.connect(course.gradebook, timeout=30)) as db:
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
                _create_tables(course, db)
            db.execute(CREATE_TABLE)
            migrate(course, db)
            yield db
    except sqlite3.DatabaseError as error:
        raise KitError(f"The gradebook {course.gradebook} cannot be used: {error}.") from error


def _create_tables(course: Course, db: sqlite3.Connection) -> None:
    from alembic.script import ScriptDirectory
    from nbgrader import api
    from nbgrader.dbutil import ALEMBIC_DIR
    from sqlalchemy import URL, create_engine

    api.Base.metadata.create_all(
        engine := create_engine(URL.create("sqlite", database=str(course.gradebook)))
    )
    engine.dispose()
    # nbgrader asks an `alembic` program for this, which is on the PATH only in an active venv.
    head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
    db.execute("CREATE TABLE alembic_version AS SELECT ? AS version_num", [head])


def row_id(db: sqlite3.Connection, table: str, **key: Any) -> str:
    """The id of the row with these values, which is added if there is none."""
    where = " AND ".join(f"{column} = :{column}" for column in key)
    found = db.execute(f"SELECT id FROM {table} WHERE {where}", key).fetchone()
    return found[0] if found else insert(db, table, **key)


def insert(db: sqlite3.Connection, table: str, **values: Any) -> str:
    row = {"id": uuid.uuid4().hex} | values
    db.execute(f"REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join(f':{c}' for c in row)})", row)
    return row["id"]


class Gradebook:
    """One assignment's part of the gradebook. What it has read stays as it was until `hold`."""

    def __init__(self, db: sqlite3.Connection, assignment: str) -> None:
        self.db, self.assignment = db, assignment

    def hold(self) -> None:
        """Keep Formgrader from writing until the next commit."""
        if not self.db.in_transaction:
            self.db.execute("BEGIN IMMEDIATE")
        for name in ("id", "notes", "grades", "comments"):
            vars(self).pop(name, None)

    @cached_property
    def id(self) -> str | None:
        found = self.db.execute("SELECT id FROM assignment WHERE name = ?", [self.assignment]).fetchone()
        return found and found[0]

    @cached_property
    def notes(self) -> dict[str, Notes]:
        return defaultdict(Notes, read_notes(self.db, self.assignment))

    @cached_property
    def grades(self) -> dict[str, dict[str, Grade]]:
        """By student and item."""
        query = f"""
            SELECT work.student_id, cell.name, own.id, auto_score, manual_score, extra_credit,
                needs_manual_grade, coalesce(grade_cells.max_score, task_cells.max_score)
            FROM grade AS own LEFT JOIN grade_cells ON grade_cells.id = own.cell_id
            LEFT JOIN task_cells ON task_cells.id = own.cell_id {_OF_THE_ASSIGNMENT}"""
        grades: dict[str, dict[str, Grade]] = defaultdict(dict)
        for student, name, *row in self.db.execute(query, [self.id]):
            grades[student][name] = Grade(*row)
        return grades

    @cached_property
    def comments(self) -> dict[str, dict[str, tuple[str, str]]]:
        """The row's id and its text, by student and item. An exercise has its comment on the answer cell."""
        query = (
            f"SELECT student_id, cell.name, own.id, manual_comment FROM comment AS own {_OF_THE_ASSIGNMENT}"
        )
        comments: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
        for student, name, id, text in self.db.execute(query, [self.id]):
            item = name if name in self.grades[student] else name.removesuffix(ANSWER_SUFFIX)
            comments[student][item] = id, text or ""
        return comments

    def marks(self, student: str) -> dict[str, HandMark]:
        """What was entered since it was last seen was entered for what Formgrader shows now."""
        notes, grades, comments = self.notes[student], self.grades[student], self.comments[student]
        entered = [name for name, row in grades.items() if row.score is not None or row.extra_credit]
        marks = {}
        for name in {*notes.marks, *entered, *(name for name, (_, text) in comments.items() if text)}:
            mark, shown = notes.marks.get(name, HandMark()), notes.shown.get(name, Subject())
            if (row := grades.get(name)) and not (row.is_due and row.score == mark.score):
                mark = replace(mark, score=row.score, given_for=replace(shown, points=row.points))
            mark = replace(mark, extra_credit=row.extra_credit or 0.0) if row else mark
            if name in comments and comments[name][1] != mark.comment:
                mark = replace(mark, comment=comments[name][1], comment_on=shown)
            if mark.score is not None or mark.extra_credit or mark.comment:
                marks[name] = mark
        return marks

    def note(self, student: str, notes: Notes) -> None:
        if notes != self.notes[student]:
            write_notes(self.db, self.assignment, student, notes)
            self.notes[student] = notes

    @property
    def due(self) -> datetime | None:
        found = self.db.execute("SELECT duedate FROM assignment WHERE id = ?", [self.id]).fetchone()
        return datetime.fromisoformat(found[0]).replace(tzinfo=UTC) if found and found[0] else None

    def submissions(self) -> dict[str, Submission]:
        """For everyone whom the gradebook knows. nbgrader records a penalty for each notebook."""
        query = """
            SELECT student.id, extension, total(late_submission_penalty), json_extract(notes, '$.penalty'),
                first_name, last_name
            FROM student LEFT JOIN nnlm_notes ON nnlm_notes.student = student.id AND nnlm_notes.assignment = ?
            LEFT JOIN submitted_assignment AS work ON work.student_id = student.id AND work.assignment_id = ?
            LEFT JOIN submitted_notebook AS sheet ON sheet.assignment_id = work.id GROUP BY student.id"""
        due, found = self.due, {}
        for id, extension, penalty, ours, *names in self.db.execute(query, [self.assignment, self.id]):
            # SQLAlchemy stores a length of time as a date, counted from 1970.
            more = datetime.fromisoformat(extension) - datetime(1970, 1, 1) if extension else timedelta()
            found[id] = Submission(
                due and due + more, 0.0 if penalty == ours else penalty, " ".join(filter(None, names))
            )
        return found

    def give(self, marks: Mapping[tuple[str, str], Mark]) -> None:
        """Set hand marks and their comments, by student and item, as Formgrader does. The caller commits."""
        for (student, item), mark in marks.items():
            self._set(
                "grade", self.grades[student][item].id, manual_score=mark.score, needs_manual_grade=False
            )
            if comment := self.comments[student].get(item):
                self._set("comment", comment[0], manual_comment=mark.comment or None)

    def complete(self, student: str) -> None:
        """Give a student a row for each notebook, grade and comment. Those of dropped cells come back."""
        db, marks = self.db, self.notes[student].marks
        work = row_id(
            db, "submitted_assignment", assignment_id=self.id, student_id=row_id(db, "student", id=student)
        )
        for (notebook,) in db.execute(
            "SELECT id FROM notebook WHERE assignment_id = ?", [self.id]
        ).fetchall():
            sheet = row_id(db, "submitted_notebook", assignment_id=work, notebook_id=notebook)
            db.execute("UPDATE submitted_notebook SET flagged = 0 WHERE id = ? AND flagged IS NULL", [sheet])
            for table, other_kind in (("grade", "SolutionCell"), ("comment", "GradeCell")):
                query = f"""
                    SELECT id, name FROM base_cell AS cell WHERE notebook_id = ? AND type != ? AND NOT EXISTS
                    (SELECT 1 FROM {table} WHERE cell_id = cell.id AND notebook_id = ?)"""
                for cell, name in db.execute(query, [notebook, other_kind, sheet]).fetchall():
                    mark = marks.get(name) or marks.get(name.removesuffix(ANSWER_SUFFIX), HandMark())
                    score = {"manual_score": mark.score, "extra_credit": mark.extra_credit or None}
                    values = score | {"needs_manual_grade": True}
                    entered = values if table == "grade" else {"manual_comment": mark.comment or None}
                    insert(db, table, cell_id=cell, notebook_id=sheet, **entered)

    def enter(self, result: StudentResult) -> None:
        """Show the automatic scores, and what is to be marked. Hand marks and comments are kept."""
        for name, row in self.grades[result.student.id].items():
            item = None if result.reasons else result.items.get(name)
            automatic, is_due = (item.automatic_score, item.marking_due) if item else (None, True)
            # Formgrader clears this sign when a mark is entered, so it is set on all that are outdated.
            is_due = is_due or bool(item and item.mark.outdated)
            if (automatic, is_due) != (row.automatic, row.is_due):
                self._set("grade", row.id, auto_score=automatic, needs_manual_grade=is_due)

    def describe(self, result: StudentResult, time: datetime | None, *, unflag: bool) -> None:
        """Enter who handed in and when, and flag the notebooks that need a look.

        Formgrader takes work for autograded only if `time` is the one in submitted/.
        """
        student = result.student
        self.db.execute(
            "UPDATE student SET first_name = '', last_name = ?, lms_user_id = coalesce(lms_user_id, ?)"
            " WHERE id = ? AND first_name IS NULL AND last_name IS NULL",
            [student.name, student.lms_id or None, student.id],
        )
        stamp = time and f"{time.astimezone(UTC) if time.tzinfo else time:%Y-%m-%d %H:%M:%S.%f}"
        work = row_id(self.db, "submitted_assignment", assignment_id=self.id, student_id=student.id)
        self._set("submitted_assignment", work, timestamp=stamp)
        for sheet, stem in self._sheets(student.id):
            if (is_flagged := bool(result.reasons or stem in result.missing)) or unflag:
                self._set("submitted_notebook", sheet, flagged=is_flagged)

    def set_penalty(self, student: str, penalty: float | None) -> None:
        for place, (sheet, _) in enumerate(self._sheets(student)):
            self._set("submitted_notebook", sheet, late_submission_penalty=None if place else penalty)

    def _sheets(self, student: str) -> list[tuple[str, str]]:
        query = """
            SELECT sheet.id, notebook.name FROM submitted_assignment AS work
            JOIN submitted_notebook AS sheet ON sheet.assignment_id = work.id
            JOIN notebook ON notebook.id = sheet.notebook_id
            WHERE work.assignment_id = ? AND work.student_id = ? ORDER BY notebook.name"""
        return self.db.execute(query, [self.id, student]).fetchall()

    def _set(self, table: str, id: str, **values: Any) -> None:
        columns = ", ".join(f"{column} = :{column}" for column in values)
        self.db.execute(f"UPDATE {table} SET {columns} WHERE id = :id", values | {"id": id})
