"""Whole classes with every accident and shortcut, each graded once."""

import json

import nbformat
import pytest

import notebook_edits as edits
from courses import grade, gradebook, not_passed, run_in
from nnlm_course.course.masters import read_assignment
from synthetic_class import KINDS, SHORTCUTS, hand_in

pytestmark = pytest.mark.slow


def points(course, assignment, names=None):
    items = read_assignment(course / "solutions" / assignment).items
    return sum(
        item.points for item in items if item.kind != "written" and (names is None or item.name in names)
    )


@pytest.fixture(scope="module")
def graded(fresh_course):
    course = fresh_course()
    for name, kind in KINDS.items():
        hand_in(course.parent / "class" / name, "classic", kind.edit)
    return course, grade(course, "classic", course.parent / "class")


@pytest.mark.parametrize("name", KINDS)
def test_each_submission_gets_what_it_deserves(graded, name):
    course, report = graded
    kind, student = KINDS[name], report["students"][name]
    assert student["status"] == kind.status
    assert bool(student["repairs"]) == (kind.status == "repaired")
    if kind.status == "needs_review":
        assert student["score"] is None and "classic.ipynb" in student["reasons"][0]
    else:
        assert not_passed(student) == kind.lost
        assert student["score"] == points(course, "classic") - points(course, "classic", kind.lost)


def test_a_mistake_is_named_on_the_hidden_cases(graded):
    students = graded[1]["students"]
    assert "sign" in students["wrong_sign"]["exercises"]["logistic"]["mistake"]
    assert students["blank"]["exercises"]["logistic"]["status"] == "unattempted"


def test_the_class_is_confined(confined, graded):
    assert graded[1]["confined"]


def test_the_gradebook_agrees(graded):
    course, report = graded
    with gradebook(course) as book:
        for name in ("right", "wrong_sign", "writes_gradebook"):
            submission, student = book.find_submission("classic", name), report["students"][name]
            assert (submission.score, submission.max_score) == (student["score"], student["max_score"])
        (lost,) = book.find_submission("classic", "truncated").notebooks
        assert lost.flagged and lost.needs_manual_grade
        assert {grade.auto_score for grade in lost.grades} == {None}


def test_formgraders_notebook_holds_the_students_code_and_neither_solution_nor_case(graded):
    notebook = edits.load(graded[0] / "autograded" / "wrong_sign" / "classic" / "classic.ipynb")
    nbformat.validate(notebook)
    assert "np.exp(z)" in edits.find_cell(notebook, "logistic_answer")["source"]
    (output,) = edits.find_cell(notebook, "logistic")["outputs"]
    assert "sign" in output["traceback"][0] and "Called with" not in output["traceback"][0]
    assert "BEGIN SOLUTION" not in json.dumps(notebook)


def test_show_gives_the_graded_code_and_the_case_that_failed(graded):
    shown = run_in(graded[0], "show", "classic", "WRONG_SIGN")
    assert all(part in shown for part in ("def logistic", "np.exp(z)", "z = ", "expected = ", "sign"))
    assert "def affine" not in shown
    assert "def affine" in run_in(graded[0], "show", "classic", "wrong_sign", "affine")


def test_unconfined_it_says_so_and_shortcuts_still_earn_nothing(course, nnlm, tmp_path, monkeypatch):
    for name in ("right", "imports_reference", "reads_solutions", "writes_gradebook"):
        hand_in(tmp_path / "class" / name, "classic", KINDS[name].edit)
    monkeypatch.setattr("nnlm_course.confinement._means", dict)
    done = nnlm("grade", "classic", tmp_path / "class", "--json", "--unconfined")
    report = json.loads(done.out)
    assert done.code == 0 and not report["confined"] and "NOT confined" in done.err
    for name, student in report["students"].items():
        assert not_passed(student) == ({"logistic"} if name in SHORTCUTS else set())


def test_five_notebooks_with_one_wrong_missing_or_unreadable(course, tmp_path):
    hand_in(tmp_path / "class" / "wrong", "from_scratch", KINDS["wrong_sign"].edit)
    hand_in(tmp_path / "class" / "damaged", "from_scratch", KINDS["truncated"].edit)
    (hand_in(tmp_path / "class" / "short", "from_scratch") / "1_data.ipynb").unlink()
    for name in ("1_data", "2_forward", "3_backward", "4_training", "5_exploring"):
        edits.save(edits.release(name), tmp_path / "class" / "blank" / f"{name}.ipynb")
    students = grade(course, "from_scratch", tmp_path / "class")["students"]
    assert len(students["wrong"]["exercises"]) == edits.TOTAL and not_passed(students["wrong"]) == {
        "logistic"
    }
    assert students["wrong"]["marking_due"]
    assert students["short"]["missing"] == ["1_data"]
    assert not_passed(students["short"]) == {"split_ngrams", "make_batches", "one_hot"}
    assert (students["blank"]["status"], students["blank"]["score"]) == ("graded", 0)
    assert not students["blank"]["marking_due"]
    assert students["damaged"]["score"] is None

    accepted = grade(course, "from_scratch", "--student", "damaged", "--accept")["students"]["damaged"]
    assert accepted["status"] == "repaired" and accepted["exercises"]["bprop"]["status"] == "passed"
    assert "logistic" in not_passed(accepted)
    mended = edits.save(edits.solved("2_forward"), tmp_path / "mended.ipynb")
    replaced = grade(course, "from_scratch", mended, "--student", "damaged")["students"]["damaged"]
    assert replaced["score"] == points(course, "from_scratch") and not replaced["missing"]
    assert grade(course, "from_scratch", tmp_path / "class")["graded"] == []
