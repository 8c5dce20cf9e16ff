"""A course that version 2 stored opens whole. `make_version_2.py` says what it holds."""

import hashlib
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from courses import grade, run_in
from nnlm_course.course.folder import Course
from nnlm_course.formgrader import migration
from nnlm_course.formgrader.current_scores import load_results
from nnlm_lab.files import kit_path
from small_course import rows

pytestmark = pytest.mark.slow

A = "from_scratch"
COLUMNS = ("name", "status", "score", "score_so_far", "late", "time", "hours_late", "late_penalty")


@pytest.fixture
def top(tmp_path):
    with tarfile.open(Path(__file__).with_name("version_2.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.copytree(kit_path("data"), tmp_path / "course/data")
    return tmp_path


def differing(top, assignment):
    """The students whose row of the export is not what version 2 wrote."""
    run_in(top / "course", "export", assignment)
    before, now = (
        {row["id"]: [row[column] for column in COLUMNS] for row in rows(path)}
        for path in (top / f"expected/{assignment}.csv", top / f"course/results/{assignment}/grades.csv")
    )
    return {id for id in before | now if before.get(id) != now.get(id)}


def hand_marks(course):
    with closing(sqlite3.connect(course / "gradebook.db")) as db:
        query = "SELECT id, manual_score FROM grade UNION SELECT id, manual_comment FROM comment"
        return {row for row in db.execute(query) if row[1] is not None}


def notebooks(*folders):
    return {hashlib.sha256(path.read_bytes()).digest() for each in folders for path in each.rglob("*.ipynb")}


def test_only_the_score_that_an_earlier_attempt_completes_changes(top):
    course = top / "course"
    marks, files = hand_marks(course), notebooks(course / "submitted", course / "records")
    assert differing(top, A) == {"split_5"}
    report = grade(course, A, top / "downloads/first.zip")
    (change,) = report["changes"]
    assert change["student"] == "split_5" and change["after"] > change["before"] + 40
    assert report["students"]["rewritten_3"]["to_mark"] == ["written_forward"]
    assert report["removed"] == ["removed_4"] and differing(top, A) == {"split_5"}
    assert hand_marks(course) == marks and files <= notebooks(*course.glob("records/*/attempts"))
    assert "1 from kim" in run_in(course, "marks", A, "--history")

    assert grade(course, A, "--student", "removed_4", "--add")["students"]["removed_4"]["final"]
    assert "On written_forward of removed_4, café" in run_in(course, "show", A, "removed_4")


def test_penalties_and_extensions_stand(top):
    assert [row["late_penalty"] for row in rows(top / "expected/classic.csv")] == ["", "", "8"]
    assert not differing(top, "classic")


def test_a_migration_that_is_stopped_begins_again(top, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(migration, "hide_from_git", lambda course: 1 / 0)
        load_results(Course(top / "course"), "classic")
    assert not differing(top, "classic")
    assert run_in(top / "course", "show", "classic", "late").count("Attempt ") == 1
