"""The main commands and the runner's limits, in a form that runs on Windows and macOS too."""

import csv
import errno
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import notebook_edits as edits
from courses import editing, new_course, run_in
from nnlm_course import runner
from nnlm_course.confinement import unconfined
from nnlm_course.exercises import hidden_exam
from nnlm_course.runner import Grader
from nnlm_lab.answers import read_answers
from nnlm_lab.run import limits

pytestmark = pytest.mark.slow

RIGHT = "return 1 / (1 + np.exp(-z))"
SOFTMAX = "def softmax(z):\n    e = np.exp(z - z.max(axis=0))\n    return e / e.sum(axis=0)\n"


@pytest.fixture
def command(tmp_path):
    """Run `nnlm` as a program, through pipes that have Windows' legacy encoding. It must clean up."""
    (temporary := tmp_path / "temporary").mkdir()
    settings = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)) | {"PYTHONIOENCODING": "cp1252"}

    def run(folder, *args, code=0):
        words = [sys.executable, "-P", "-m", "nnlm_course", "--debug", *args]
        done = subprocess.run(words, cwd=folder, env=os.environ | settings, input=b"", capture_output=True)
        assert done.returncode == code, (done.stdout + done.stderr).decode(errors="replace")
        assert not list(temporary.iterdir())
        return done.stdout.decode("utf-8")

    return run


def test_a_learners_commands(command, tmp_path):
    assert "我的 course" in command(tmp_path, "start", "我的 course", "--no-lab")
    folder = tmp_path / "我的 course" / "classic"
    notebook = edits.load(folder / "classic.ipynb")
    edits.save(
        edits.set_answer(notebook, "logistic", f"def logistic(z):\n    {RIGHT}"), folder / "classic.ipynb"
    )
    said = command(folder, "check", ".", code=1)
    assert "✓ logistic" in said and "○ affine" in said
    trained = json.loads(command(folder, "train", "--hidden-size", "20", "--out", "mine.mat", "--json"))
    assert trained["valid_ce"] < 5
    assert len(command(folder, "nearest", "could", "--model", "mine.mat", "-k", "3").splitlines()) == 3


def test_an_answer_that_needs_its_notebook_run_passes_in_the_notebook_and_outside(nnlm, tmp_path):
    nnlm("start", tmp_path, "--no-lab")
    folder = tmp_path / "classic"
    with editing(folder / "classic.ipynb") as notebook:
        edits.set_answer(
            notebook, "logistic", "from mine import squash\ndef logistic(z):\n    return squash(z)"
        )
        module = f"%%writefile mine.py\nimport numpy as np\ndef squash(z):\n    {RIGHT}"
        edits.insert_above(notebook, "logistic_answer", module)
    assert "✓ logistic" in nnlm("check", folder).out
    words = [sys.executable, "-X", "utf8", "-c", "import nnlm_lab; nnlm_lab.progress()"]
    assert "1 of 5 exercises" in subprocess.check_output(words, cwd=folder, encoding="utf-8")


def test_an_instructors_commands(command, tmp_path):
    command(tmp_path, "init", "my 课程")
    course = tmp_path / "my 课程"
    command(course, "release", "classic")
    wrong = edits.set_answer(edits.solved("classic"), "logistic", "def logistic(z):\n    return z")
    edits.save(edits.solved("classic"), tmp_path / "class" / "right" / "classic.ipynb")
    edits.save(wrong, tmp_path / "class" / "wrong" / "classic.ipynb")
    grade = ["grade", "classic", tmp_path / "class", "--json"]
    if sys.platform == "win32":
        command(course, *grade, code=1)
        grade.append("--unconfined")
    students = json.loads(command(course, *grade))["students"]
    assert students["right"]["score"] == students["right"]["max_score"] > students["wrong"]["score"] > 0
    command(course, "export", "classic", "--out", "grades.csv")
    rows = csv.reader((course / "grades.csv").read_text(encoding="utf-8-sig").splitlines())
    exported = {row[0]: row for row in rows}
    assert all(f"{student['score']:g}" in exported[id] for id, student in students.items())
    assert [path.name for path in course.rglob(".*") if path.is_dir()] == []


def test_a_release_copes_with_an_open_file(nnlm, tmp_path, monkeypatch):
    monkeypatch.chdir(course := new_course(tmp_path))
    run_in(course, "release", "classic")
    folder, first = course / "assignments" / "classic", (course / "classic.zip").read_bytes()
    notebook, rename = folder / "classic.ipynb", Path.rename
    with editing(course / "solutions" / "classic" / "classic.ipynb") as master:
        master["cells"][0]["source"] = edits.source_of(master["cells"][0]) + "\n\nA new remark."

    def as_on_windows(path, target):
        if path == folder:
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        return rename(path, target)

    with notebook.open("rb"), monkeypatch.context() as patch:
        patch.setattr(Path, "rename", as_on_windows)  # Unlike Windows, Wine would move the folder.
        refused = nnlm("release", "classic")
    assert refused.code == 1 and "is open in another program" in refused.err
    assert (course / "classic.zip").read_bytes() == first and b"A new remark." not in notebook.read_bytes()

    assert nnlm("release", "classic").code == 0 and b"A new remark." in notebook.read_bytes()
    assert list(folder.parent.iterdir()) == [folder]


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    """The status and mistake of a `logistic` that runs some code first. `softmax` must pass after it."""
    monkeypatch.setattr(limits, "LIMITS", limits.Limits(seconds=1, memory_bytes=20 << 20))
    monkeypatch.setattr(runner, "_kept", threading.local())  # A worker of this test's system.

    def run(code):
        source = f"import os, time\nimport numpy as np\ndef logistic(z):\n    {code}\n    {RIGHT}\n{SOFTMAX}"
        (tmp_path / "answers.py").write_text(source, encoding="utf-8")
        exams = {name: hidden_exam(name, 1) for name in ("logistic", "softmax")}
        verdicts = Grader(unconfined()).verdicts(read_answers(tmp_path / "answers.py"), exams)
        assert verdicts["softmax"].status == "passed"
        return verdicts["logistic"].status, verdicts["logistic"].mistake

    return run


@pytest.fixture
def always_running(monkeypatch):
    """What psutil reports on Windows and macOS."""
    status, ended = psutil.Process.status, psutil.STATUS_ZOMBIE
    monkeypatch.setattr(
        psutil.Process, "status", lambda p: ended if status(p) == ended else psutil.STATUS_RUNNING
    )
    if sys.platform == "linux":
        monkeypatch.setattr(sys, "platform", "darwin")


@pytest.mark.parametrize(
    ("code", "mistake"),
    [
        ("while True: pass", "time_limit"),
        ("time.sleep(5)", "time_limit"),  # Only the limit of 1 s can fail it, not the two-minute clock.
        ("for _ in range(25): time.sleep(0.2)", "time_limit"),
        ("kept = np.ones(25_000_000); time.sleep(9)", "memory_limit"),
        ("os._exit(3)", "crash"),
    ],
)
def test_a_runaway_answer_is_stopped(outcome, always_running, code, mistake):
    assert outcome(code) == ("failed", mistake)


def test_a_short_pause_is_allowed_and_another_program_is_not(outcome, always_running):
    assert outcome("time.sleep(0.05)") == ("passed", None)
    assert outcome("os.system('echo')")[0] == "failed"


def test_on_macos_an_answer_does_not_run_in_a_fork(outcome, monkeypatch):
    """A fork's parent would be the worker, and not this process."""
    monkeypatch.setattr(sys, "platform", "darwin")
    assert outcome(f"assert not hasattr(os, 'fork') or os.getppid() == {os.getpid()}") == ("passed", None)
