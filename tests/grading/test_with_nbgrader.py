"""The real nbgrader: with our engine in a course folder, and without it in someone's own course."""

import csv
import shutil

import pytest

import notebook_edits as edits
from courses import grade, gradebook, mark, nbgrader, run_in
from nnlm_course.course.folder import Course
from nnlm_course.formgrader.current_scores import load_results
from nnlm_lab.files import kit_path
from synthetic_class import KINDS, hand_in

pytestmark = pytest.mark.slow


def test_nbgrader_autograde_and_export_use_the_engine(course):
    for name in ("renamed_txt", "imports_reference", "truncated"):
        folder = hand_in(course / "submitted" / name / "classic", "classic", KINDS[name].edit)
        (folder / "timestamp.txt").write_text("2030-01-02 03:04:05.678901 UTC", encoding="utf-8")
    nbgrader(course, "autograde", "classic")
    students = load_results(Course(course), "classic").students
    assert {id: result.status for id, result in students.items()} == {id: KINDS[id].status for id in students}
    assert students["imports_reference"].items["logistic"].score == 0
    assert grade(course, "classic", "submitted")["graded"] == []
    nbgrader(course, "export")
    with (course / "grades.csv").open(encoding="utf-8") as table:
        scores = {row["student_id"]: row["score"] for row in csv.DictReader(table)}
    assert scores.pop("truncated") == "" and scores == {id: str(students[id].score) for id in scores}


def test_formgraders_buttons_use_the_engine_and_keep_marks_and_notes(course, tmp_path):
    from nbgrader.apps import NbGraderAPI
    from traitlets.config.loader import PyFileConfigLoader

    folder = hand_in(tmp_path / "class" / "student_1", "classic", KINDS["renamed_copy"].edit)
    (folder / "timestamp.txt").write_text("2030-01-02 03:04:05.678901 UTC", encoding="utf-8")
    (folder / "submission_secret.txt").write_text("abc", encoding="utf-8")
    grade(course, "classic", tmp_path / "class")
    mark(course, "student_1", "affine", 0.5, "See me.")
    before = load_results(Course(course), "classic")
    config = PyFileConfigLoader("nbgrader_config.py", str(course)).load_config()
    config.CourseDirectory.root, config.Exchange.root = str(course), str(tmp_path)
    api = NbGraderAPI(config=config)
    assert api.autograde("classic", "student_1")["success"]
    assert api.generate_assignment("classic")["success"]
    assert (course / "assignments" / "classic" / "nnlm_lab").is_dir()
    assert load_results(Course(course), "classic") == before
    (listed,) = api.get_submissions("classic")
    assert listed["autograded"] and listed["score"] == before.students["student_1"].score
    assert api.generate_feedback("classic", "student_1")["success"]
    assert "See me." in (course / "feedback/student_1/classic/classic.html").read_text(encoding="utf-8")
    assert api.release_feedback("classic", "student_1")["success"]
    assert not api.autograde("classic", "nobody")["success"]


def test_stock_nbgrader_releases_the_warm_up_without_its_hidden_blocks(tmp_path):
    edits.save(edits.master("0_warm_up"), tmp_path / "solutions" / "week0" / "0_warm_up.ipynb")
    shutil.copy(kit_path("nbgrader_config.py"), tmp_path)
    nbgrader(tmp_path, "generate_assignment", "week0")
    released = (tmp_path / "assignments" / "week0" / "0_warm_up.ipynb").read_text(encoding="utf-8")
    assert "check(slope_of_cube)" in released and "mistakes = " not in released


def test_released_notebooks_grade_in_a_stock_course(course, tmp_path):
    run_in(course, "release", "classic")
    released, masters = course / "assignments" / "classic", tmp_path / "solutions" / "classic"
    shutil.copytree(released, masters)
    shutil.copy(course / "solutions" / "classic" / "classic.ipynb", masters)
    shutil.copy(kit_path("nbgrader_config.py"), tmp_path)
    nbgrader(tmp_path, "generate_assignment", "classic")
    hand_in(tmp_path / "submitted" / "solved" / "classic", "classic")
    hand_in(tmp_path / "submitted" / "wrong" / "classic", "classic", KINDS["wrong_sign"].edit)
    edits.save(edits.load(released / "classic.ipynb"), tmp_path / "submitted/blank/classic/classic.ipynb")
    nbgrader(tmp_path, "autograde", "classic")
    with gradebook(tmp_path) as book:
        automatic = {
            student.id: {
                grade.name: grade.auto_score / grade.max_score
                for grade in book.find_submission_notebook("classic", "classic", student.id).grades
                if grade.cell_type == "code"
            }
            for student in book.students
        }
    assert set(automatic["solved"].values()) == {1} and set(automatic["blank"].values()) == {0}
    assert automatic["wrong"] == automatic["solved"] | {"logistic": 0}
