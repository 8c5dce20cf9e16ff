"""Make version_2.tar.xz: a course in the middle of a term, as commit b213196 of the kit stored it.

Run it with that version on the PYTHONPATH. The archive is a record, so never make it with a later version.
It leaves out data/, the releases and what grading makes again (autograded/ and results/).
"""

import csv
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from make_version_1 import (
    WRITTEN,
    WRONG_SIGN,
    all_five,
    canvas_zip,
    make_course,
    mark,
    nnlm,
    pack,
    python,
    write,
)
from make_version_1 import answered as notebook
from nbgrader.api import Gradebook

A = "from_scratch"
HALF = """
from nbgrader.plugins import LateSubmissionPlugin

class Half(LateSubmissionPlugin):
    def late_submission_penalty(self, student_id, score, total_seconds_late):
        return score / 2

c.AssignLatePenalties.plugin_class = Half
"""


def mark_all(course, student, score):
    for item, stem in WRITTEN.items():
        mark(course, A, student, stem, item, score, f"On {item} of {student}, café")


def on_canvas(course, downloads):
    names = ["marked_1", "replaced_2", "rewritten_3", "removed_4", "split_5", "sheet_6", "damaged_7"]
    uploads = {name: all_five(course, name) for name in names}
    uploads["replaced_2"] = all_five(course, "replaced_2", logistic_answer=WRONG_SIGN)
    uploads["damaged_7"]["3_backward.ipynb"] = b'{"cells": ['
    fifth = {"5_exploring.ipynb": uploads["split_5"].pop("5_exploring.ipynb")}
    canvas_zip(downloads / "first.zip", uploads, 1000)
    nnlm(course, "grade", A, downloads / "first.zip")
    for student in names[:4]:
        mark_all(course, student, 1.5)
    mark(course, A, "marked_1", "2_forward", "logistic", 0.5, "By hand.")

    write(downloads, {"2_forward.ipynb": notebook(course, "2_forward", "replaced_2")})
    nnlm(course, "grade", A, downloads / "2_forward.ipynb", "--student", "replaced_2")
    rewritten = all_five(course, "rewritten_3", written_forward="A new answer after the mark.")
    canvas_zip(downloads / "later.zip", {"rewritten_3": rewritten, "split_5": fifth}, 2000)
    nnlm(course, "grade", A, downloads / "later.zip")
    nnlm(course, "grade", A, "--student", "removed_4", "--remove")

    nnlm(course, "marks", A, "--markers", "kim", "--format", "csv", "--out", downloads)
    with (downloads / "kim.csv").open(encoding="utf-8-sig", newline="") as sheet:
        rows = [row | {"Mark": "1"} for row in csv.DictReader(sheet) if "sheet" in row["Students"]]
    with (downloads / "kim.csv").open("w", encoding="utf-8-sig", newline="") as sheet:
        (writer := csv.DictWriter(sheet, rows[0])).writeheader()
        writer.writerows(rows)
    nnlm(course / "records", "marks", A, "--read", "../../downloads/kim.csv")


def through_nbgrader(course):
    """One is late and pays for it, and one has an extension. A third penalty is entered by hand."""
    for student in ("in_time", "late", "extended"):
        time = "2026-10-01 12:00:00" if student == "in_time" else "2026-10-03 12:00:00"
        files = {
            "classic.ipynb": notebook(course, "classic", student),
            "timestamp.txt": f"{time} UTC".encode(),
        }
        write(course / "submitted" / student / "classic", files)
    nnlm(course, "grade", "classic")
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}", "nnlm") as book:
        book.update_or_create_assignment("classic", duedate=datetime(2026, 10, 2))
        book.grant_extension("classic", "extended", days=2)
        book.find_submission_notebook("1_data", A, "marked_1").late_submission_penalty = 3
        book.db.commit()
    with (course / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write(HALF)
    python(course, "-m", "nbgrader", "autograde", "classic")


def main():
    import nnlm_course.grading.job_process  # noqa: F401  # Only that version has it.

    top = Path(tempfile.mkdtemp()).resolve()
    course = make_course(top)
    (downloads := top / "downloads").mkdir()
    on_canvas(course, downloads)
    through_nbgrader(course)
    for assignment in ("classic", A):
        nnlm(course, "export", assignment)
        write(
            top / "expected",
            {f"{assignment}.csv": (course / "results" / assignment / "grades.csv").read_bytes()},
        )
    for folder in ("data", "assignments", "autograded", "results"):
        shutil.rmtree(course / folder)
    (downloads / "later.zip").unlink()
    pack(top, Path(__file__).with_name("version_2.tar.xz"))
    shutil.rmtree(top)


if __name__ == "__main__":
    main()
