"""`nnlm oral`, from a graded class to its pages."""

import ast
import json
import re

import numpy as np
import pytest

import nnlm_ref
import notebook_edits as edits
import own_exercises as own
from courses import grade, new_course, run_in
from nnlm_course.cli import main
from nnlm_course.confinement import NotConfined
from nnlm_course.term import oral as command

pytestmark = pytest.mark.slow

MARKUP = "<script>alert(1)</script>"


def oral(course, *args):
    return json.loads(run_in(course, "oral", *args, "--json"))["students"]


def page(course, assignment, name="oral_sheets"):
    return (course / "results" / assignment / f"{name}.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Students with right answers to classic, one of them oddly written, and one with none."""
    course, work = new_course(top := tmp_path_factory.mktemp("oral")), top / "work"
    solved = edits.solved("classic")
    own_code = (
        f"def affine(weights, state, bias):\n    mine = weights.T @ state  # {MARKUP}\n    return mine + bias"
    )
    edits.set_answer(solved, "affine", own_code)
    for id in "abcdef":
        edits.save(solved, work / id / "classic.ipynb")
    edits.set_answer(solved, "logistic", "def logistic(z):\n    return 1 / (1 + np.exp(-z))" + " + 0" * 400)
    edits.save(solved, work / "deep" / "classic.ipynb")
    edits.save(edits.release("classic"), work / "blank" / "classic.ipynb")
    grade(course, "classic", work)
    return course


@pytest.fixture(scope="module")
def sheets(course):
    return oral(course, "classic")


def test_each_student_has_other_questions_on_their_own_code(sheets, course):
    for id in [*"abcdef", "deep"]:
        assert len(sheets[id]) in (3, 4) and all(each["own"] for each in sheets[id])
        assert len({each["exercise"] for each in sheets[id]}) == len(sheets[id])
    assert len({str(sheets[id]) for id in "abcdef"}) == 6
    assert {each["kind"] for id in "abcdef" for each in sheets[id]} == {"shape", "value", "change"}
    assert "&lt;script&gt;" in page(course, "classic") and MARKUP not in page(course, "classic")


def test_the_same_command_gives_the_same_sheets_and_changes_no_score(sheets, course):
    before = page(course, "classic"), course.joinpath("gradebook.db").read_bytes()
    assert oral(course, "classic") == sheets
    assert (page(course, "classic"), course.joinpath("gradebook.db").read_bytes()) == before


def test_the_key_is_right_and_not_on_the_sheet(sheets, course):
    by_hand = [each for sheet in sheets.values() for each in sheet if each["kind"] == "value" and each["own"]]
    assert by_hand
    for each in by_hand:
        arguments = [
            np.array(ast.literal_eval(v)) for v in re.findall(r"^\w+ = (.*)", each["question"], re.M)
        ]
        assert np.allclose(getattr(nnlm_ref, each["exercise"])(*arguments), ast.literal_eval(each["answer"]))
        assert each["answer"] in page(course, "classic", "oral_key")
    assert not re.search("An error|No error", page(course, "classic"))


def test_with_no_passing_code_the_questions_are_on_given_code(sheets):
    assert len(sheets["blank"]) in (3, 4) and not any(each["own"] for each in sheets["blank"])


def test_it_refuses_without_confinement_unless_told(sheets, course, monkeypatch, capsys):
    def refuse(hidden):
        raise NotConfined("No sandbox.")

    monkeypatch.setattr(command, "confinement", refuse)
    monkeypatch.chdir(course)
    assert main(["oral", "classic"]) == 1 and "No sandbox." in capsys.readouterr().err
    assert oral(course, "classic", "--unconfined") == sheets and "NOT confined" in capsys.readouterr().err


def test_own_exercises_are_asked_about_and_no_page_shows_their_solutions(tmp_path, monkeypatch, capsys):
    course = new_course(tmp_path)
    run = "def run(answer, z, slope):\n    return answer(z, slope).sum()\n"
    cells = own.exercise() + own.exercise("scaled", "secret = z.T * slope\nreturn secret", own.CASES + run)
    cells += own.exercise("gram", "secret = z @ z.T\nreturn secret * slope", own.CASES)
    own.write_master(course, cells)
    monkeypatch.chdir(course)
    assert main(["oral", "hw"]) == 1 and "nnlm grade hw" in capsys.readouterr().err
    own.handed_out(course, "hw", tmp_path / "work" / "blank")
    folder = own.handed_out(course, "hw", tmp_path / "work" / "ann", solved=["hw"])
    own.answer(folder / "hw.ipynb", scaled="mine = slope * z.T\nreturn mine", gram="return slope * z @ z.T")
    grade(course, "hw", tmp_path / "work")
    sheets = oral(course, "hw")
    assert {each["exercise"] for each in sheets["ann"]} == {"leaky", "scaled", "gram"}
    assert [each["answer"] for each in sheets["ann"] if each["exercise"] == "scaled"] == ["(5, 4)"]
    assert len(sheets["blank"]) >= 3 and "secret" not in page(course, "hw")


def test_a_student_with_an_empty_sheet_is_named(tmp_path):
    course = new_course(tmp_path)
    run = "def run(answer, z, slope):\n    return answer(z, slope).sum()\n"
    own.write_master(course, own.exercise("scaled", "mine = z.T * slope\nreturn mine", own.CASES + run))
    own.handed_out(course, "hw", tmp_path / "work" / "blank")
    own.handed_out(course, "hw", tmp_path / "work" / "ann", solved=["hw"])
    grade(course, "hw", tmp_path / "work")
    assert "the sheet is empty, for: blank\n" in run_in(course, "oral", "hw")
