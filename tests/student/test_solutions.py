"""solution() and borrow(), and the file of answers behind them."""

import zipfile

import numpy as np
import pytest

from courses import grade, new_course, run_in
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab import borrow, earlier_answers, example, hint, progress, solution, update
from nnlm_lab.checker.comparing import same
from nnlm_lab.errors import KitError
from notebook_edits import TOTAL, find_cell, new_cell, release, save, set_answer, solved
from own_exercises import CASES, exercise, in_folder, write_master
from student_work import BLANK, run_cells, save_solved

IMPORTS = "import numpy as np\nfrom nnlm_lab import borrow, check, ready"
BORROWING = [
    "logistic = borrow('logistic')",
    "lent = borrow('logistic')\ndef logistic(z):\n    return lent(z) + 0",
]


@pytest.fixture
def alone(tmp_path, monkeypatch):
    """The folder of someone who studies alone."""
    run_in(tmp_path, "start", "--no-lab", "--assignment", "from_scratch")
    monkeypatch.chdir(folder := tmp_path / "my-course" / "from_scratch")
    return folder


def test_every_exercise_has_a_solution_that_says_why_and_works(alone, capsys):
    for name in EXERCISES:
        solution(name)
        said = capsys.readouterr().out
        assert f"def {name}(" in said and "# Why: " in said and "SOLUTION" not in said
        arguments, expected = example(name)
        assert same(expected, borrow(name)(*arguments))
    assert not any(b"# Why: " in path.read_bytes() for path in (alone / "nnlm_lab").rglob("*.*"))
    with pytest.raises(KitError, match="softmax"):
        solution("softmx")


def test_only_the_last_hint_leads_to_them(alone, capsys):
    from nnlm_lab.student.check import _hints_given

    _hints_given.clear()
    hint("embed")
    assert "borrow" not in capsys.readouterr().out
    for _ in range(5):
        hint("embed")
    assert 'solution("embed")' in (said := capsys.readouterr().out) and 'borrow("embed")' in said


@pytest.mark.parametrize("source", BORROWING)
def test_a_borrowed_function_is_usable_but_gets_no_tick(alone, capsys, source):
    run_cells(IMPORTS, source, "check(logistic)\nprint(ready(logistic), logistic(np.zeros(1)))")
    said = capsys.readouterr().out
    assert "○ logistic: it is borrowed" in said and "✓" not in said and "True [0.5]" in said


@pytest.mark.slow
def test_later_notebooks_use_it_until_ones_own_passes(alone, capsys):
    save_solved(alone)
    save(set_answer(solved("2_forward"), "logistic", BLANK), alone / "2_forward.ipynb")
    borrow("logistic")
    arguments, expected = example("fprop")
    assert same(expected, earlier_answers("fprop")(*arguments))
    progress()
    said = capsys.readouterr().out
    assert "○ logistic (borrowed)" in said and "✓ fprop" in said and f"{TOTAL - 1} of {TOTAL}" in said
    save_solved(alone)
    progress()
    assert "borrowed" not in (said := capsys.readouterr().out) and f"{TOTAL} of {TOTAL}" in said


def test_a_model_answer_comes_after_an_attempt(alone, capsys):
    solution("written_forward")
    assert "Model answer" not in capsys.readouterr().out
    find_cell(notebook := release("2_forward"), "written_forward")["source"] = "The order is lost."
    save(notebook, alone / "2_forward.ipynb")
    solution("written_forward")
    assert "Model answer" in (said := capsys.readouterr().out) and "1 point" not in said


@pytest.mark.parametrize("content", [b"", b"[]", b'{"functions": 3}'])
def test_a_damaged_file_of_answers_is_named(alone, content):
    (alone / "solutions.json").write_bytes(content)
    with pytest.raises(KitError, match="solutions.json is damaged"):
        solution("embed")
    hint("embed")


@pytest.mark.slow
def test_a_class_gets_the_answers_only_when_they_are_released(tmp_path, monkeypatch, capfd):
    course = new_course(tmp_path)
    run_in(course, "release", "classic")
    zipfile.ZipFile(course / "classic.zip").extractall(tmp_path / "home")
    run_in(tmp_path, "start", "home", "--no-lab")
    monkeypatch.chdir(folder := tmp_path / "home" / "classic")
    assert not any(b"# Why: " in path.read_bytes() for path in folder.rglob("*") if path.is_file())
    solution("logistic")
    for _ in range(5):
        hint("logistic")
    assert "no solution" in (said := capfd.readouterr().out) and "borrow" not in said
    with pytest.raises(KitError, match="no solution"):
        borrow("logistic")

    run_in(course, "release", "classic", "--solutions")
    update(course / "classic.zip")
    solution("logistic")
    assert "np.exp(-z)" in capfd.readouterr().out and borrow("logistic")(np.zeros(1)) == 0.5

    for number, source in enumerate(BORROWING):
        work = tmp_path / "class" / f"student{number}"
        save(set_answer(solved("classic"), "logistic", source), work / "classic.ipynb")
        (work / "solutions.json").write_bytes((folder / "solutions.json").read_bytes())
    for student in grade(course, "classic", tmp_path / "class")["students"].values():
        failed = [name for name, each in student["exercises"].items() if each["status"] != "passed"]
        assert failed == ["logistic"]


@pytest.mark.slow
def test_an_instructors_own_exercise_has_a_solution_too(tmp_path):
    course = new_course(tmp_path)
    helper = new_cell("from scipy.special import expit\ndef gate(z):\n    return expit(z)")
    write_master(course, [helper, *exercise(solution="return z * gate(slope * z)", hidden=CASES)])
    run_in(course, "release", "hw", "--solutions")
    code = "solution('leaky')\nleaky = borrow('leaky')\nprint(leaky(np.array([2.0]), 0))\ncheck(leaky)"
    said = in_folder(course / "assignments" / "hw", code)
    assert "return z * gate(slope * z)" in said and "[1.]" in said and "○ leaky: it is borrowed" in said
