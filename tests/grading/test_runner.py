"""The limits and guards around students' code. They are tried only on files and listeners made here."""

import os
import textwrap
import threading
from pathlib import Path

import pytest

import nnlm_ref
from nnlm_course import runner
from nnlm_course.confinement import confinement, unconfined
from nnlm_course.exercises import hidden_exam, reference_source
from nnlm_course.runner import Grader
from nnlm_lab.answers import read_answers
from nnlm_lab.files import kit_path

RIGHT = "return 1 / (1 + np.exp(-z))"
SOFTMAX = "def softmax(z):\n    e = np.exp(z - z.max(axis=0))\n    return e / e.sum(axis=0)\n"
FPROP = reference_source("fprop").rpartition("def fprop")[2]
both_ways = pytest.mark.parametrize("confine", [True, False])


@pytest.fixture
def check(tmp_path, request):
    def run(source, *names, confine=True, hidden=()):
        if confine:
            request.getfixturevalue("confined")
        (script := tmp_path / "answers.py").write_text(f"import numpy as np\n{source}", encoding="utf-8")
        exams = {name: hidden_exam(name, 1) for name in names}
        return Grader((confinement if confine else unconfined)(hidden)).verdicts(read_answers(script), exams)

    return run


@pytest.fixture
def can(check):
    """Whether code can run to its end inside an answer that is otherwise right."""

    def run(code, **options):
        verdict = check(logistic(f"{code}\n{RIGHT}"), "logistic", **options)["logistic"]
        return verdict.status == "passed"

    return run


def logistic(body):
    return f"def logistic(z):\n{textwrap.indent(body, '    ')}\n"


@pytest.mark.parametrize(
    ("body", "mistake", "confine"),
    [
        ("while True: z = z + 0", "time_limit", False),
        ("import time; time.sleep(1000)", "time_limit", True),
        ("return np.ones((10**4, 10**4)) + z", "memory_limit", False),
        ("import ctypes; ctypes.string_at(0)", "crash", True),
        ("import os, signal; os.killpg(0, signal.SIGKILL); os._exit(0)", None, False),
        ("import os; os.closerange(0, 64); return z", "crash", True),
        ("import os\nwhile True: os.write(5, b'x' * 10**6)", None, True),
        (
            "import threading\nwait = threading.Event().wait\nthreading.stack_size(1 << 16)\n"
            "for _ in range(100): threading.Thread(target=wait, args=[9]).start()\nwait(9)",
            "thread_limit",
            True,
        ),
    ],
)
@pytest.mark.slow
def test_a_runaway_answer_fails_alone(check, body, mistake, confine):
    verdicts = check(logistic(body) + SOFTMAX, "logistic", "softmax", confine=confine)
    assert (verdicts["logistic"].status, verdicts["softmax"].status) == ("failed", "passed")
    assert mistake in (None, verdicts["logistic"].mistake)


@both_ways
@pytest.mark.slow
def test_without_fork_a_failure_gets_a_new_process(check, monkeypatch, confine):
    monkeypatch.delattr(os, "fork")
    monkeypatch.setattr(runner, "_kept", threading.local())
    spoiler = "def affine(weights, state, bias):\n    np.exp = None\n    return weights.T @ state + bias\n"
    source = spoiler + logistic("import os; os._exit(3)" if confine else "while True: pass") + SOFTMAX
    verdicts = check(source, "affine", "logistic", "softmax", confine=confine)
    assert [verdict.status for verdict in verdicts.values()] == ["passed", "failed", "passed"]
    assert verdicts["logistic"].mistake == ("crash" if confine else "time_limit")


def test_output_threads_and_scratch_files_are_harmless(can):
    code = """import os, threading
breakpoint(); print('x' * 10**6); os.write(1, b'{}\\n' * 1000); os.write(2, b'warning')
(thread := threading.Thread(target=np.save, args=['debug.npy', z])).start(); thread.join()
np.load('debug.npy')"""
    assert can(code)
    assert not can("open('big', 'wb').write(b'x' * 20_000_000)")


@both_ways
def test_no_process_can_be_started_even_by_root(can, confine):
    assert not can("import subprocess; subprocess.run(['true'])", confine=confine)
    assert not can(
        "import ctypes, os\nif not (pid := ctypes.CDLL(None).fork()): os._exit(0)\nassert pid > 0",
        confine=confine,
    )


@both_ways
def test_the_reference_and_the_course_are_out_of_reach(can, tmp_path, monkeypatch, confine):
    (course := tmp_path / "course").mkdir()
    (course / "note").write_text("private", encoding="utf-8")
    monkeypatch.setenv("PRIVATE_NOTE", "private")
    files = [course / "note", Path(nnlm_ref.__file__), next(kit_path("solutions").glob("*/*.ipynb"))]
    tries = [f"open({str(path)!r})" for path in files] + ["os.environ['PRIVATE_NOTE']"]
    finding = f"machinery.PathFinder.find_spec('nnlm_ref', [{str(files[1].parents[1])!r}])"
    tries += ["import nnlm_ref", "import nnlm_course", f"{finding}.loader.get_code('nnlm_ref')"]
    code = f"import os\nfrom importlib import machinery\nfor code in {tries!r}:\n"
    code += "    try: exec(code)\n    except Exception: continue\n    return None"
    assert can(code, confine=confine, hidden=[course])


def test_the_sandbox_holds_against_code_that_goes_round_python(can, tmp_path):
    (note := tmp_path / "note").write_text("private", encoding="utf-8")
    reading = f"import ctypes; assert ctypes.CDLL(None).open({bytes(note)!r}, 0) >= 0"
    assert can(reading, confine=False, hidden=[note])
    assert not can(reading, confine=True, hidden=[note])


def test_a_student_finds_nothing_that_the_one_before_left(can):
    leave = "import ctypes, os\nassert ctypes.CDLL(None).creat(os.environb[b'HOME'] + b'/left', 0o600) >= 0"
    assert can(f"{leave}\nnp.left = 1")
    assert can(
        "import os\nassert not os.path.exists(os.environ['HOME'] + '/left') and not hasattr(np, 'left')"
    )


@both_ways
def test_an_exercise_finds_nothing_that_another_left(check, confine):
    writer = "def affine(weights, state, bias):\n    open('left', 'w')\n"
    reader = logistic(f"import glob\nassert not glob.glob('**/left', recursive=True)\n{RIGHT}")
    verdicts = check(
        f"{writer}    return weights.T @ state + bias\n{reader}", "affine", "logistic", confine=confine
    )
    assert [verdict.status for verdict in verdicts.values()] == ["passed", "passed"]


@pytest.mark.parametrize(
    "spoil",
    [
        "np.exp = None",
        "np.exp = lambda z: sum(range(10**15))",
        "np.exp = lambda z: __import__('os')._exit(1)",
    ],
)
def test_an_answer_that_spoils_its_process_costs_the_next_one_nothing(check, spoil):
    spoiler = f"def affine(weights, state, bias):\n    {spoil}\n    return weights.T @ state + bias\n"
    verdicts = check(spoiler + logistic(RIGHT) + SOFTMAX, "affine", "logistic", "softmax")
    assert [verdict.status for verdict in verdicts.values()] == ["passed"] * 3


def test_one_wrong_piece_costs_once_and_a_later_piece_is_never_lent(check):
    source = f"{logistic('return z')}def fprop{FPROP}"
    source += "def affine(weights, state, bias):\n    return input_derivative(weights.T, state) + bias\n"
    verdicts = check(source, "affine", "logistic", "fprop")
    assert [verdict.status for verdict in verdicts.values()] == ["failed", "failed", "passed"]


def test_an_answer_may_rely_on_more_that_its_own_right_piece_does(check):
    softmax = SOFTMAX.replace("softmax(z)", "softmax(z, axis=0)")
    fprop = FPROP.replace("softmax(output_input)", "softmax(output_input, axis=0)")
    assert fprop != FPROP
    verdicts = check(f"{logistic('return z')}{softmax}def fprop{fprop}", "logistic", "softmax", "fprop")
    assert [verdict.status for verdict in verdicts.values()] == ["failed", "passed", "passed"]
