"""Adding and removing students, and slips in naming them."""

import shutil

import pytest

import notebook_edits as edits
from courses import editing, grade, mark, run_in
from synthetic_class import KINDS, hand_in

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "name", ["classic.ipynb", "Classic (1).ipynb", "2_forward-Copy1.ipynb", "classic-hand-in.zip"]
)
def test_a_lone_file_of_the_course_names_no_student(course, nnlm, name):
    folder = hand_in(course / "late", "classic")
    if name.endswith(".zip"):
        shutil.move(shutil.make_archive(course / "packed", "zip", folder), folder / name)
    else:
        (folder / "classic.ipynb").rename(folder / name)
    done = nnlm("grade", "classic", folder / name)
    assert done.code == 1 and "--student" in done.err and not (course / "submitted").exists()


def test_a_student_is_added_removed_and_brought_back_with_their_marks(course, nnlm):
    work = hand_in(course / "class" / "ann", "classic", KINDS["wrong_sign"].edit)
    (work / "helpers").mkdir()
    (work / "helpers" / "__init__.py").write_text("ONE = 1", encoding="utf-8")
    with editing(work / "classic.ipynb") as notebook:
        tick = {"output_type": "display_data", "data": {"text/plain": ["✓ logistic: correct."]}}
        edits.find_cell(notebook, "logistic")["outputs"] = [tick]
    ann = grade(course, "classic", "class", "--jobs", 1)["students"]["ann"]
    assert ann["ticked_but_failed"] == ["logistic"] and ann["exercises"]["logistic"]["score"] == 0
    assert "Ticked in the notebook" in (course / "results/classic/report.html").read_text(encoding="utf-8")
    mark(course, "ann", "logistic", 0.5, "Nearly.")

    assert "--add" in nnlm("grade", "classic", work, "--student", "李 Bo").err
    assert "already" in nnlm("grade", "classic", work, "--student", "Ann", "--add").err
    assert grade(course, "classic", work, "--student", "李 Bo", "--add")["graded"] == ["李 Bo"]

    assert list(grade(course, "classic", "--student", "ann", "--remove")["students"]) == ["李 Bo"]
    assert (course / "records/classic/attempts/ann/1/__init__.py").is_file()
    assert not list(course.glob("results/classic/feedback/ann.*")) and "ann" not in run_in(
        course, "export", "classic"
    )
    assert [path.parent.name for path in course.glob("*ed/*/classic")] == ["李 Bo"] * 2
    again = grade(course, "classic", "class", "--jobs", 1)
    assert again["removed"] == ["ann"] and "ann" not in again["students"]

    back = grade(course, "classic", "--student", "ann", "--add")["students"]["ann"]
    assert back["score"] == ann["score"] + 0.5 and not back["marking_due"]
    assert "Nearly." in run_in(course, "show", "classic", "ann")
