"""The kit's own table in the gradebook: what Formgrader shows, and so what each hand mark was given for.

It is in the same file as the marks, so that both change in one transaction.
"""

import sqlite3
from dataclasses import dataclass, field

from nnlm_course.grading.records import converter
from nnlm_course.grading.score import HandMark, Subject

CREATE_TABLE = """
    CREATE TABLE IF NOT EXISTS nnlm_notes (
        assignment TEXT, student TEXT, notes TEXT NOT NULL, PRIMARY KEY (assignment, student)
    )
"""


@dataclass(frozen=True)
class Notes:
    """On one student. The keys are items."""

    shown: dict[str, Subject] = field(default_factory=dict)
    marks: dict[str, HandMark] = field(default_factory=dict)  # As last seen, also those of dropped cells.
    listed: dict[str, tuple[float | None, float]] | None = None  # The automatic scores and points last told.
    penalty: float | None = None  # The one that the kit entered, as opposed to a person.
    pages: str = ""  # A digest of what the notebooks in autograded/ were made from.
    flagged: bool = False  # Whether the kit has flagged a notebook.


def read_notes(db: sqlite3.Connection, assignment: str) -> dict[str, Notes]:
    rows = db.execute("SELECT student, notes FROM nnlm_notes WHERE assignment = ?", [assignment])
    return {student: converter.loads(notes, Notes) for student, notes in rows}


def write_notes(db: sqlite3.Connection, assignment: str, student: str, notes: Notes) -> None:
    db.execute("REPLACE INTO nnlm_notes VALUES (?, ?, ?)", [assignment, student, converter.dumps(notes)])
