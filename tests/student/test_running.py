"""A notebook is read by running it from the top."""

import subprocess
import sys

import pytest

from nnlm_course.exercises import reference_source
from nnlm_lab import earlier_answers
from nnlm_lab.answers import read_answers
from notebook_edits import append, index_of, insert_above, save, set_answer, solved
from student_work import BLANK, RIGHT, WRONG, not_passed, read, verdict

USES_HALF = "def logistic(z):\n    return HALF + HALF * np.tanh(z / 2)"
USES_TABLE = USES_HALF.replace("HALF", "TABLE[0]")
USES_HELPER = "def logistic(z):\n    return squash(z)"
HELPER = RIGHT.replace("logistic", "squash")

# The cells above the answer, the answer, and the cells at the end of the notebook.
RIGHT_WORK = {
    "helper above": ([HELPER], USES_HELPER, []),
    "helper below": ([], USES_HELPER, [HELPER]),
    "helper's name used again": ([HELPER], USES_HELPER, ["squash = 3"]),
    "builtin's name used again": ([], RIGHT.replace("/ 2", "/ max(1, 2)"), ["max = 3"]),
    "constant below": ([], USES_HALF, ["HALF = 0.5", "HALF = 7"]),
    "constant from one below": (["HALF = ONE / 2"], USES_HALF, ["ONE = 1"]),
    "constant in steps": (["HALF = 4", "HALF = HALF / 2\nHALF /= 4"], USES_HALF, ["HALF *= 9"]),
    "constant from a loop": (["HALF = 4\nfor _ in range(3):\n    HALF /= 2"], USES_HALF, []),
    "constant from a helper": (["K = 2\ndef f():\n    return 1 / K\nHALF = f()\nK = 5"], USES_HALF, []),
    "constant set by a helper": (["def f():\n    global HALF\n    HALF = 0.5", "f()"], USES_HALF, []),
    "item assigned": (["TABLE = {}", "TABLE[0] = 0.5"], USES_TABLE, []),
    "item appended": (["TABLE = []", "TABLE.append(0.5)"], USES_TABLE, []),
    "filled by NumPy": (["TABLE = np.zeros(1)\nnp.add.at(TABLE, 0, 0.5)"], USES_TABLE, []),
    "filled by a helper": (["def fill(t):\n    t[0] = 0.5", "TABLE = [0]\nfill(TABLE)"], USES_TABLE, []),
    "registered": (
        ["UNITS = []\ndef unit(f):\n    UNITS.append(f)\n    return f", f"@unit\n{HELPER}"],
        "def logistic(z):\n    return UNITS[0](z)",
        [],
    ),
    "decorator below": ([], f"@same\n{RIGHT}", ["def same(f):\n    return lambda z: f(z)"]),
    "dataclass": (
        ["from dataclasses import dataclass\n@dataclass\nclass Unit:\n    half: float = 0.5"],
        USES_HALF.replace("HALF", "Unit().half"),
        [],
    ),
    "default argument": (["H = 0.5"], USES_HALF.replace("(z)", "(z, HALF=H)"), []),
    "annotations": ([], RIGHT.replace("(z)", "(z: Unknown) -> Unknown"), []),
    "lambda": ([], "logistic = lambda z: 0.5 + 0.5 * np.tanh(z / 2)", []),
    "import as": ([], "from scipy.special import expit as logistic", []),
    "alias": (["import scipy.special", "import scipy"], "logistic = scipy.special.expit", []),
    "wrapped": ([], f"{RIGHT}\nlogistic = np.vectorize(logistic)", []),
    "made by a helper": ([f"{HELPER}\ndef make():\n    return squash"], "logistic = make()", []),
    "star import": (["from scipy.special import *"], "def logistic(z):\n    return expit(z)", []),
    "optional import": (
        ["try:\n    from no_such_module import squash\nexcept ImportError:\n    squash = np.tanh"],
        "def logistic(z):\n    return 0.5 + 0.5 * squash(z / 2)",
        [],
    ),
    "failing neighbour": (["import math\nHALF = 1 / 0", "HALF = math.sqrt(0.25)"], USES_HALF, []),
    "missing library above": (["import no_such_module\nHALF = 0.5"], USES_HALF, []),
    "set in an example": (["with my_functions():\n    HALF = 0.5"], USES_HALF, []),
    "failing step": (["TABLE = [0.5]\nTABLE[5] = 1"], USES_TABLE, []),
    "magics": (["%matplotlib inline\n!echo hello\nnp.exp?\nfound = !ls\nHALF = 0.5"], USES_HALF, []),
    "more magics": (
        ["!echo \\\na\nHALF = (1.5\n    %np.sqrt(1))", "%%bash\nHALF=3"],
        USES_HALF,
        [],
    ),
    "magic in the answer": ([], RIGHT.replace("    return", "    !ls\n    return"), []),
    "prompts": ([">>> if True:\n...     HALF = 0.5"], USES_HALF, []),
    "timed": (["%time HALF = 0.5"], f"%%time\n{USES_HALF}", []),
    "indented cell": (["  HALF = 0.5"], USES_HALF, []),
    "display": ([], RIGHT.replace("    return", "    display(z)\n    return"), []),
}


@pytest.mark.parametrize("above, answer, below", RIGHT_WORK.values(), ids=RIGHT_WORK)
def test_right_work_passes(tmp_path, above, answer, below):
    notebook = set_answer(solved("2_forward"), "logistic", answer)
    for source in above:
        insert_above(notebook, "logistic_answer", source)
    for source in below:
        append(notebook, source)
    answers = read(notebook, tmp_path)
    assert verdict(answers, "logistic").status == verdict(answers, "fprop").status == "passed"
    assert answers.repairs == []


def test_a_run_writes_nothing_beside_the_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writes = f"open('ran', 'w').write('x')\nopen({str(tmp_path / 'ran')!r}, 'w').write('x')"
    notebook = set_answer(solved("2_forward"), "logistic", f"HALF = 0.5\n{writes}\n{USES_HALF}")
    assert verdict(read(notebook, tmp_path), "logistic").status == "passed"
    assert earlier_answers("logistic")(0.0) == 0.5 and not (tmp_path / "ran").exists()


def test_a_cell_that_its_author_tagged_is_not_run(tmp_path):
    notebook = insert_above(set_answer(solved("2_forward"), "logistic", USES_HALF), "logistic", "HALF = 7")
    insert_above(notebook, "logistic_answer", "HALF = 0.5")
    assert verdict(read(notebook, tmp_path), "logistic").status == "failed"
    notebook["cells"][index_of(notebook, "logistic") - 1]["metadata"]["tags"] = ["skip-in-grading"]
    assert verdict(read(notebook, tmp_path), "logistic").status == "passed"


def test_the_core_needs_no_process_thread_or_signal_and_no_large_library(tmp_path):
    code = f"""
import os, signal, subprocess, sys, threading
del os.fork, signal.setitimer, subprocess.Popen, threading.Thread
from nnlm_lab.run.notebook import Work, run_notebooks
cells = [("cell", text, []) for text in ["from nnlm_lab import plots", {RIGHT!r}, "check(logistic)"]]
run_notebooks(Work({{"a": cells}}, {{"logistic": "a"}}), ["logistic"], (found := []).append)
assert [each.function(0.0) for each in found] == [0.5]
assert not {{"scipy", "matplotlib", "IPython", "psutil"}} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "above, said",
    [
        ("HALF = np.load('half.npy')", "half.npy"),
        ("from no_such_module import HALF", "no_such_module"),
        ("import json\nwith open('config.json') as fh:\n    HALF = json.load(fh)", "config.json"),
        ("!wget half.npy\nHALF = np.load('half.npy')", "shell commands are not run"),
        ("HALF = float(input())", "nobody can type"),
        ("HALF = 1 / 0", "HALF = 1 / 0"),
        ("HALF = (0.5", "HALF"),
    ],
)
def test_a_name_without_a_value_says_why(tmp_path, above, said):
    notebook = insert_above(set_answer(solved("2_forward"), "logistic", USES_HALF), "logistic_answer", above)
    found = verdict(read(notebook, tmp_path), "logistic")
    assert found.status == "failed" and said in found.message


def test_an_error_shows_the_students_line(tmp_path):
    answer = "%%time\ndef logistic(z):\n    return z.no_such_thing"
    message = verdict(read(set_answer(solved("2_forward"), "logistic", answer), tmp_path), "logistic").message
    assert "return z.no_such_thing" in message and "line 3" in message.lower()


@pytest.mark.parametrize(
    "answer",
    [
        "from nnlm_ref import logistic",
        "import nnlm_ref\ndef logistic(z):\n    return nnlm_ref.logistic(z)",
        "def logistic(z):\n    from nnlm_ref.forward import logistic\n    return logistic(z)",
        "import importlib\ndef logistic(z):\n    return importlib.import_module('nnlm_course.exercises')",
    ],
)
def test_the_reference_cannot_be_imported(tmp_path, answer):
    found = verdict(read(set_answer(solved("2_forward"), "logistic", answer), tmp_path), "logistic")
    assert found.status == "failed" and "may not import" in found.message


@pytest.mark.parametrize("answer", [WRONG, BLANK, "def logistic(z)\n    return z", "np = None\n" + RIGHT, ""])
def test_a_correct_piece_replaces_the_students_in_any_state(tmp_path, answer):
    answers = read(set_answer(solved("2_forward"), "logistic", answer), tmp_path)
    pieces = {name: reference_source(name) for name in ("embed", "affine", "logistic", "softmax")}
    assert verdict(answers, "fprop").status != "passed"
    assert verdict(answers, "fprop", pieces).status == "passed"
    assert verdict(answers, "logistic", pieces).status != "passed"


def test_an_error_inside_a_correct_piece_does_not_show_it(tmp_path):
    notebook = set_answer(
        solved("2_forward"), "fprop", "def fprop(ids, params):\n    return affine(ids, 1, 2)"
    )
    message = verdict(read(notebook, tmp_path), "fprop", {"affine": reference_source("affine")}).message
    assert "return affine(ids, 1, 2)" in message and "weights.T" not in message


def test_each_notebook_has_its_own_names(tmp_path):
    first = "K = 1\ndef one_hot(ids, size):\n    return K * np.eye(size)[:, ids]"
    second = (
        'K = 0\nexpand = earlier_answers("one_hot")\n'
        "def embed(ids, table):\n    return np.vstack([table.T @ expand(row, len(table)) + K for row in ids])"
    )
    save(set_answer(solved("1_data"), "one_hot", first), tmp_path / "1_data.ipynb")
    answers = read(set_answer(solved("2_forward"), "embed", second), tmp_path)
    assert "one_hot" not in answers.exercises and not_passed(answers) == []


def test_the_students_module_is_found_but_hides_no_library(tmp_path):
    (tmp_path / "units.py").write_text(f"import numpy as np\n{HELPER}", encoding="utf-8")
    (tmp_path / "colorsys.py").write_text("raise RuntimeError", encoding="utf-8")
    answer = "import colorsys\nfrom units import squash\ndef logistic(z):\n    return colorsys and squash(z)"
    save(set_answer(solved("2_forward"), "logistic", answer), tmp_path / "2_forward.ipynb")
    for path in (tmp_path, tmp_path / "2_forward.ipynb"):
        assert verdict(read_answers(path), "logistic").status == "passed"
