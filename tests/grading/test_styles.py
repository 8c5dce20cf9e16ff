"""An answer that is right when its notebook runs from the top earns its points."""

import shutil
import sys

import pytest

import courses
from nnlm_course import confinement, runner
from nnlm_course.exercises import hidden_exam
from nnlm_course.runner import Grader
from nnlm_lab.answers import read_answers
from nnlm_lab.files import kit_path
from nnlm_lab.run import limits
from notebook_edits import find_cell, insert_above, save, set_answer, solved
from student_work import RIGHT, WRONG, save_solved
from styles import STYLES, in_style

NEEDS_VOCAB = "def logistic(z, size=len(vocab)):\n    return 1 / (1 + np.exp(-z))"


@pytest.fixture(scope="module")
def short_limits():
    """Not here: a notebook's libraries and data need the real ones."""


@pytest.fixture
def grade(tmp_path, confined):
    def run(notebook, *names, confine=True, data=None):
        save(notebook, tmp_path / f"{notebook['metadata']['nnlm']['notebook']}.ipynb")
        exams = {name: hidden_exam(name, 1) for name in names}
        verdicts = Grader(confined if confine else confinement.unconfined(), data=data).verdicts(
            read_answers(tmp_path), exams
        )
        return verdicts[names[-1]]

    return run


def with_logistic(answer, *above):
    notebook = set_answer(solved("2_forward"), "logistic", answer)
    for source in above:
        insert_above(notebook, "logistic_answer", source)
    return notebook


@pytest.mark.slow
@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_right_answer_passes_in_any_style(grade, tmp_path, style):
    save_solved(tmp_path, ["1_data", "2_forward"])
    verdict = grade(in_style(solved(style["notebook"]), style, tmp_path), style["exercise"])
    assert verdict.status == "passed", verdict.message


def test_a_wrong_answer_in_such_a_style_is_told_its_own_mistake(grade):
    verdict = grade(with_logistic(NEEDS_VOCAB.replace("-z", "z")), "logistic")
    assert verdict.status == "failed" and "sign in the exponent" in verdict.cause


@pytest.mark.slow
def test_cells_that_loop_wait_or_end_python_do_not_stop_the_run(grade, monkeypatch):
    monkeypatch.setattr(limits, "LIMITS", limits.Limits(seconds=1))
    above = ["while True: pass", "import time\ntime.sleep(999)", "input()", "exit()", "!sleep 999", "1 / 0"]
    answer = f"import subprocess\nsubprocess.run(['true'])\n{NEEDS_VOCAB}"
    assert grade(with_logistic(answer, *above), "logistic").status == "passed"


@pytest.mark.slow
@pytest.mark.parametrize(
    "answer",
    [
        "from nnlm_ref import *",
        "import time\n" + NEEDS_VOCAB.replace("    return", "    time.sleep(99)\n    return"),
        f"{WRONG}\ncheck = lambda function: print('✓ logistic: correct.')",
        "from nnlm_lab import borrow\nlogistic = borrow('logistic')",
    ],
)
def test_running_it_opens_no_shortcut(grade, answer):
    assert grade(with_logistic(answer), "logistic", confine=False).status != "passed"


@pytest.mark.slow
def test_a_run_changes_neither_the_data_nor_the_students_files(grade, tmp_path):
    data = shutil.copytree(kit_path("data"), tmp_path / "data")
    above = [f"open({str(path)!r}, 'w')" for path in ("data/model.mat", data / "model.mat", tmp_path / "new")]
    assert grade(with_logistic(NEEDS_VOCAB, *above), "logistic", confine=False, data=data).status == "passed"
    assert (data / "model.mat").stat().st_size and not (tmp_path / "new").exists()


@pytest.mark.slow
def test_one_wrong_piece_costs_once_in_such_a_style_too(grade, tmp_path):
    notebook = in_style(with_logistic(WRONG), STYLES["params_default"], tmp_path)
    assert grade(notebook, "logistic", "fprop").status == "passed"


@pytest.mark.slow
def test_importing_a_library_is_not_the_answers_time(grade, tmp_path, monkeypatch):
    (library := tmp_path / ".venv" / "site-packages").mkdir(parents=True)
    (library / "heavy.py").write_text("import time\ntime.sleep(1.5)", encoding="utf-8")
    folders = [*runner.library_folders(), library]
    monkeypatch.setattr(runner, "library_folders", lambda: folders)
    monkeypatch.setattr(limits, "LIMITS", limits.Limits(seconds=1))
    answer = RIGHT.replace("    return", "    import heavy\n    return")
    assert grade(with_logistic(answer), "logistic", confine=False).status == "passed"


@pytest.mark.parametrize(
    "line, version",
    [
        ("type Real = float", (3, 12)),
        ('print(f"{"z"}")', (3, 12)),
        ("from itertools import batched", (3, 12)),
        ("import math; math.fma(1, 1, 1)", (3, 13)),
    ],
)
def test_code_for_a_newer_python_is_not_called_wrong(grade, line, version):
    verdict = grade(with_logistic(RIGHT.replace("    return", f"    {line}\n    return")), "logistic")
    assert verdict.mistake == ("newer_python" if sys.version_info < version else None)


def test_a_syntax_error_is_for_a_newer_python_only_if_its_cell_ran_there(grade):
    notebook = with_logistic(RIGHT.replace("z / 2", "z <=> 2"))
    notebook["metadata"]["language_info"]["version"] = "3.99.0"
    assert grade(notebook, "logistic").mistake != "newer_python"
    find_cell(notebook, "logistic_answer")["execution_count"] = 7
    assert grade(notebook, "logistic").mistake == "newer_python"


@pytest.mark.slow
def test_a_submission_for_a_newer_python_needs_review(course, tmp_path):
    notebook = set_answer(solved("classic"), "logistic", RIGHT.replace("z / 2", "z <=> 2"))
    notebook["metadata"]["language_info"]["version"] = "3.99.0"
    find_cell(notebook, "logistic_answer")["execution_count"] = 7
    save(notebook, tmp_path / "class" / "ada" / "classic.ipynb")
    student = courses.grade(course, "classic", tmp_path / "class")["students"]["ada"]
    assert (student["status"], student["score"]) == ("needs_review", None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("above", "answer", "status"),
    [
        ("import absent", "def logistic(z):\n    return absent.sigmoid(z)", "needs_review"),
        ("", "def logistic(z):\n    import absent\n    return absent.sigmoid(z)", "needs_review"),
        ("from absent import *", "def logistic(z):\n    return sigmoid(z)", "needs_review"),
        ("import absent", WRONG, "graded"),
        ("", f"import absent\n{RIGHT}", "graded"),
        ("import nnlm_ref", "def logistic(z):\n    return nnlm_ref.logistic(z)", "graded"),
        ("", "from nnlm_course.exercises import logistic", "graded"),
    ],
)
def test_only_an_answer_that_needs_a_missing_library_needs_review(course, tmp_path, above, answer, status):
    notebook = insert_above(set_answer(solved("classic"), "logistic", answer), "logistic_answer", above)
    save(notebook, tmp_path / "class" / "ada" / "classic.ipynb")
    student = courses.grade(course, "classic", tmp_path / "class")["students"]["ada"]
    assert student["status"] == status
    if status == "graded":
        assert (student["exercises"]["logistic"]["status"] == "passed") == (RIGHT in answer)
    assert ("`absent`" in " ".join(student["reasons"])) == (status == "needs_review")


def test_the_cause_names_a_missing_file_but_nothing_that_running_code_made_up(grade):
    reads = "with open('config.json') as file:\n    SIZE = len(file.read())"
    assert (
        "`config.json`"
        in grade(with_logistic(NEEDS_VOCAB.replace("len(vocab)", "SIZE"), reads), "logistic").cause
    )
    for spelt in ("open(f'case{z.size}.txt')", "__import__(f'case{z.size}')"):
        assert "case" not in grade(with_logistic(f"def logistic(z):\n    {spelt}"), "logistic").cause
