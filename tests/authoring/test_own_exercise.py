"""An exercise in the master alone, from release to feedback."""

import contextlib
import json
import shutil
import subprocess
import sys
import zipfile

import pytest

import notebook_edits as edits
from courses import grade, nbgrader, new_course, run_in
from nnlm_course.course.workspace import kit_assignment
from nnlm_lab.assignment import Assignment
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.files import kit_path
from own_exercises import (
    CASES,
    LEAKY,
    add_documented,
    answer,
    exercise,
    handed_out,
    in_folder,
    run_notebook,
    write_master,
)
from released.test_version_1 import unpack

pytestmark = pytest.mark.slow

BIAS_LAST = "return np.maximum(weights.T @ state, 0) + bias"
SECRETS = ("np.maximum(affine", "layer_state > 0", "lambda w, s, b", "(h >= 0)", "def cases(rng)")


@pytest.fixture(scope="module")
def documented(tmp_path_factory):
    """A course with the worked example of docs/authoring.md and two given exercises, and a solved folder."""
    course = new_course(top := tmp_path_factory.mktemp("documented"))
    add_documented(course)
    (course / "course.toml").write_text('[give]\nfrom_scratch = ["make_batches", "fprop"]', encoding="utf-8")
    return course, handed_out(course, "from_scratch", top, ["1_data", "2_forward"])


@pytest.fixture
def folder(documented, tmp_path):
    return shutil.copytree(documented[1], tmp_path / "from_scratch")


def test_a_release_holds_no_solution_and_no_mistakes_code(documented):
    with zipfile.ZipFile(documented[0] / "from_scratch.zip") as release:
        everything = b"".join(map(release.read, release.namelist()))
    assert b"the bias is added after the ReLU" in everything
    assert not [code for code in SECRETS if code.encode() in everything]
    master = (documented[0] / "solutions" / "from_scratch" / "2_forward.ipynb").read_text("utf-8")
    assert all(code in master for code in SECRETS)


def test_a_given_exercise_comes_with_its_code_and_gives_no_other_away(documented, folder):
    data = (folder / "1_data.ipynb").read_text("utf-8")
    assert "## `make_batches` (given)" in data and "starts = range(0" in data
    assert "check(make_batches)" not in data
    said = run_notebook(folder / "1_data.ipynb")
    assert "✓ one_hot" in said and "This cell waits" not in said and "stored results" not in said
    assert "def affine" not in "".join(Assignment.described_in(folder).given.values())


def test_version_1_takes_in_new_and_given_exercises(documented, tmp_path):
    folder = unpack(tmp_path) / "my-course" / "from_scratch"
    run_in(tmp_path, "update", documented[0] / "from_scratch.zip", folder)
    answer(
        folder / "2_forward.ipynb", relu_layer=BIAS_LAST, relu_derivative="return deriv * (layer_state > 0)"
    )
    said = in_folder(
        folder, "progress(); print(earlier_answers('make_batches')(np.eye(7), np.ones(7), 7)[0][1])"
    )
    assert "✗ relu_layer" in said and "✓ relu_derivative" in said and "[1. 1. 1. 1. 1. 1. 1.]" in said


def test_a_solution_may_use_the_data_that_its_notebook_loads(bare_course, tmp_path):
    loads = edits.new_cell("from nnlm_lab import load_data\nvocab = load_data().vocab")
    write_master(bare_course, [loads, *exercise(solution="return z * slope * len(vocab)", hidden=CASES)])
    assert "1 of 1" in in_folder(handed_out(bare_course, "hw", tmp_path, ["hw"]), "progress()")


def test_a_master_runs_before_it_is_released(bare_course):
    later = edits.new_cell('leaky = earlier_answers("leaky")\nprint(leaky(-4, 0.5))')
    assert run_notebook(write_master(bare_course, [*exercise(), later])).split() == [
        "✓",
        "leaky:",
        "correct.",
        "-2.0",
    ]


def test_the_notebooks_calls_know_it(folder):
    answer(folder / "2_forward.ipynb", relu_layer=BIAS_LAST)
    (folder / "cell.py").write_text(
        f"import numpy as np\ndef relu_layer(weights, state, bias):\n    {BIAS_LAST}\n", encoding="utf-8"
    )
    said = in_folder(
        folder,
        "from cell import relu_layer; check(relu_layer); hint('relu_layer'); progress(); hand_in()\n"
        "args, expected = example('relu_derivative')\n"
        "assert np.allclose(earlier_answers('relu_derivative')(*args), expected)",
    )
    assert "✗ relu_layer: the bias is added after the ReLU." in said
    assert "✗ relu_layer: the bias is added after the ReLU." in kit_path("docs/authoring.md").read_text(
        "utf-8"
    )
    assert "First find each unit's input" in said and "✓ relu_derivative" in said


def test_check_and_pytest_need_only_the_students_folder(folder, nnlm):
    wrong = {"relu_layer": "return np.maximum(affine(weights, state, bias), 0).T"}
    answer(folder / "2_forward.ipynb", **wrong, relu_derivative="return deriv + (layer_state > 0)")
    verdicts = json.loads(nnlm("check", folder / "2_forward.ipynb", "--json").out)["exercises"]
    assert verdicts["relu_layer"]["mistake"] == "transposed"
    assert verdicts["relu_derivative"]["spot"] and verdicts["embed"]["status"] == "passed"
    command = [sys.executable, "-m", "pytest", kit_path("autograder/tests"), "--submission", folder]
    done = subprocess.run([*command, "-k", "relu or softmax"], capture_output=True, encoding="utf-8")
    assert "2 failed, 1 passed" in done.stdout, done.stdout


def test_grading_feedback_and_report(documented, folder, tmp_path):
    course, work = documented[0], tmp_path / "class"
    exam = stored_exam("relu_derivative", Assignment.described_in(folder).exercises)
    visible = {float(exam.arguments(n)["deriv"][0, 0]): c.expected.tolist() for n, c in enumerate(exam.cases)}
    for student, bodies in {
        "right": {},
        "piece": {"affine": "return weights.T @ state"},
        "named": {"relu_layer": BIAS_LAST},
        "replay": {"relu_derivative": f"return {visible}[deriv[0, 0]]"},
    }.items():
        (work / student).mkdir(parents=True)
        answer(shutil.copy(folder / "2_forward.ipynb", work / student / "2_forward.ipynb"), **bodies)
    students = grade(course, "from_scratch", work, "--jobs", 2)["students"]
    lost = {id: students["right"]["score"] - each["score"] for id, each in students.items()}
    assert lost == {"right": 0, "piece": 2, "named": 3, "replay": 2}
    assert students["right"]["exercises"]["relu_layer"]["status"] == "passed"
    assert (
        students["right"]["max_score"]
        == sum(item.points for item in kit_assignment("from_scratch").items) + 5 - 6
    )
    results = course / "results" / "from_scratch"
    assert "The bias is added after the ReLU." in (results / "feedback/named.html").read_text("utf-8")
    assert "relu_layer.the bias is added after the ReLU" in (results / "report.html").read_text("utf-8")
    assert "The case that failed" in run_in(course, "show", "from_scratch", "named", "relu_layer")
    for_student = (course / "autograded/named/from_scratch/2_forward.ipynb").read_text("utf-8")
    assert not [code for code in SECRETS if code in for_student.replace("layer_state > 0", "")]


def test_it_may_call_earlier_ones_and_be_added_after_grading(bare_course, tmp_path, nnlm):
    write_master(
        bare_course, first := [edits.new_cell("ZERO = 0"), *exercise(solution=LEAKY.replace("0", "ZERO"))]
    )
    folder = handed_out(bare_course, "hw", tmp_path / "class", ["hw"])
    shutil.copytree(folder, early := tmp_path / "class" / "early")
    assert grade(bare_course, "hw", tmp_path / "class")["students"]["early"]["score"] == 2

    solution = "return logistic(leaky(z, slope))"
    given = edits.new_cell("def logistic(z):\n    return 1 / (1 + np.exp(-z))")
    write_master(bare_course, [*first, given, *exercise("squashed", solution, CASES)])
    nbgrader(bare_course, "generate_assignment", "hw", "--force")
    in_folder(folder, f"update({str(bare_course / 'hw.zip')!r})")
    answer(folder / "hw.ipynb", leaky="return np.maximum(z, 0)", squashed=solution)
    students = grade(bare_course, "hw", tmp_path / "class")["students"]
    assert {id: (each["score"], each["max_score"]) for id, each in students.items()} == {
        "early": (2, 4),
        "hw": (2, 4),
    }
    assert students["hw"]["exercises"]["leaky"]["mistake"] == "the negative side is flat"
    assert json.loads(nnlm("check", folder, "--json").out)["exercises"]["squashed"]["status"] == "passed"
    with contextlib.chdir(early):  # Outside the course there is no correct piece, so the wrong one is named.
        assert "✗ squashed: it calls leaky" in nnlm("check", folder).out


def test_a_blank_may_come_with_part_of_its_code(bare_course, tmp_path, nnlm):
    cells = exercise()
    cells[0]["source"] = cells[0]["source"].replace(
        "    ### BEGIN", "    if slope == 1:\n        return z\n    ### BEGIN"
    )
    write_master(bare_course, cells)
    folder = handed_out(bare_course, "hw", tmp_path)
    assert nnlm("update", bare_course / "hw.zip", folder).code == 0
    assert "○ leaky" in nnlm("check", folder).out
