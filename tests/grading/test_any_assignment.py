"""An assignment may have any name, and `nnlm check` reads a folder as grading does."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import notebook_edits as edits
from courses import editing, grade, not_passed, run_in
from student_work import WRONG


def in_folder(folder, code):
    """What code prints when it runs on the folder's own copy of nnlm_lab."""
    command = [sys.executable, "-X", "utf8", "-c", code]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=True).stdout


@pytest.mark.slow
@pytest.mark.parametrize("master", ["classic", "2_forward"])
def test_a_copied_master_goes_from_release_to_export(course, tmp_path, master):
    edits.save(edits.master(master), course / "solutions" / "hw1" / "hw1.ipynb")
    run_in(course, "release", "hw1")
    shutil.unpack_archive(course / "hw1.zip", tmp_path)
    edits.save(edits.solved(master), tmp_path / "hw1" / "hw1.ipynb")
    said = in_folder(
        tmp_path / "hw1", f"from nnlm_lab import *; update({str(course / 'hw1.zip')!r}); hand_in()"
    )
    assert "✓ Hand in hw1-hand-in.zip" in said, said
    assert json.loads(run_in(tmp_path, "check", "hw1", "--json"))["assignment"] == "hw1"
    (tmp_path / "class" / "a").mkdir(parents=True)
    shutil.move(tmp_path / "hw1" / "hw1-hand-in.zip", tmp_path / "class" / "a")
    edits.save(edits.strip_metadata(edits.solved(master)), tmp_path / "class" / "b" / "mine.ipynb")
    students = grade(course, "hw1", tmp_path / "class")["students"]
    assert [not_passed(each) for each in students.values() if each["exercises"]] == [set(), set()]
    assert students["a"]["status"] == "graded" and "grades.csv" in run_in(course, "export", "hw1")


def test_check_and_grading_choose_the_same_copy(course, tmp_path):
    right = edits.save(edits.solved("classic"), tmp_path / "class" / "a" / "classic.ipynb")
    os.utime(right, (1e9, 1e9))
    edits.save(edits.set_answer(edits.solved("classic"), "logistic", WRONG), right.with_stem("classic-Copy1"))
    assert "5 of 5" in run_in(tmp_path, "check", right.parent)
    student = grade(course, "classic", tmp_path / "class")["students"]["a"]
    assert student["score"] == student["max_score"] and "not classic-Copy1.ipynb" in student["notes"][0]


@pytest.mark.slow
def test_marks_stay_final_when_a_question_is_reworded(course, tmp_path):
    from courses import gradebook
    from nnlm_course.course.folder import Course
    from nnlm_course.formgrader.current_scores import load_results

    def standing():
        return load_results(Course(course), "from_scratch").students

    edits.save(edits.strip_metadata(edits.solved("2_forward")), tmp_path / "class" / "a" / "2_forward.ipynb")
    edits.save(edits.solved("2_forward"), tmp_path / "class" / "b" / "2_forward.ipynb")
    blank = edits.solved("2_forward")
    edits.find_cell(blank, "written_forward")["source"] = "YOUR ANSWER HERE"
    edits.save(blank, tmp_path / "class" / "c" / "2_forward.ipynb")
    grade(course, "from_scratch", tmp_path / "class")
    with gradebook(course) as book:
        for student in "ab":
            mark = book.find_grade("written_forward", "2_forward", "from_scratch", student)
            mark.manual_score, mark.needs_manual_grade = 1, False
        book.db.commit()
    for wording in ("Why join the vectors?", "Say what is lost in a sum."):
        with editing(course / "solutions" / "from_scratch" / "2_forward.ipynb") as master:
            master["cells"][edits.index_of(master, "written_forward") - 1]["source"] = wording
        run_in(course, "release", "from_scratch")
        students = grade(course, "from_scratch", "--force")["students"]
        assert not any("written_forward" in each.to_mark for each in standing().values())
        assert [each["written"]["written_forward"]["score"] for each in students.values()] == [1, 1, 0]
