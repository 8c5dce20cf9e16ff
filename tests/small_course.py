"""A quick assignment `hw`: notebooks a and b, with an exercise of 10 points each, and an essay in a."""

import csv
import json
import zipfile
from datetime import datetime, timedelta

import notebook_edits as edits
from courses import gradebook, run_in
from own_exercises import exercise, tagged

FIRST_DAY = datetime(2027, 3, 1, 20)
DEADLINE = '[due.hw]\nat = 2027-03-01T23:59:00\ntime_zone = "Asia/Shanghai"\npenalty_per_day = 0.1\n'
CASES = "def cases(rng):\n    return [(rng.normal(size=(2, 3)),) for _ in range(2)]"


def notebook(stem, adds=1, essay="Because.", *, points=2, is_master=False):
    """Its exercise adds `adds`."""
    answer, test = exercise(f"add_{stem}", f"return z + {adds}", CASES, "z")
    test["metadata"]["nbgrader"]["points"] = 10
    if not is_master:
        answer["source"], test["source"] = f"def add_{stem}(z):\n    return z + {adds}", f"check(add_{stem})"
    cells = [edits.new_cell("import numpy as np\nfrom nnlm_lab import check") | {"id": "top"}, answer, test]
    if stem == "a":
        written = tagged("essay", "The model answer." if is_master else essay, points)
        written["metadata"]["nbgrader"] |= {"solution": True, "locked": False}
        cells.append({key: written[key] for key in ("id", "metadata", "source")} | {"cell_type": "markdown"})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


def write_masters(course, adds=1, points=2):
    for stem in "ab":
        edits.save(notebook(stem, adds, points=points, is_master=True), course / f"solutions/hw/{stem}.ipynb")


def download(path, lms, day, uploads):
    """`uploads` are by student and then by stem. They were handed in `day` days after the first."""
    when = FIRST_DAY + timedelta(days=day)
    with zipfile.ZipFile(path, "w") as archive:
        for number, (name, notebooks) in enumerate(uploads.items()):
            user = 100 + sum(name.encode())
            receipt = f"hw_{name}_attempt_{when:%Y-%m-%d-%H-%M-%S}"
            if lms == "blackboard":
                archive.writestr(f"{receipt}.txt", f"Name: {name} ({name})\r\nAssignment: hw\r\n")
            for place, (stem, content) in enumerate(notebooks.items()):
                attachment = 50000 + 100 * day + 10 * number + place
                start = {
                    "blackboard": f"{receipt}_",
                    "canvas": f"{name}{'_LATE' if day else ''}_{user}_{attachment}_",
                    "moodle": f"{name}_{user}_assignsubmission_file/",
                }
                archive.writestr(f"{start[lms]}{stem}.ipynb", json.dumps(content))
    return path


def mark_essay(course, id, score, comment=None, extra_credit=None):
    """What Formgrader does when a marker enters a score."""
    with gradebook(course) as book:
        grade = book.find_grade("essay", "a", "hw", id)
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade = score, extra_credit, False
        if comment:
            book.find_comment("essay", "a", "hw", id).manual_comment = comment
        book.db.commit()


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def exported(course):
    """The final score of each student by name, or None."""
    run_in(course, "export", "hw")
    found = rows(course / "results/hw/grades.csv")
    return {row["name"]: float(row["score"]) if row["score"] else None for row in found}
