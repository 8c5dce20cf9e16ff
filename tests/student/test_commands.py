"""`nnlm start`, `nnlm check` and `pytest autograder/tests`."""

import json
import os
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

import nnlm_lab
from lab_server import wait_until_listening
from nnlm_lab.answers import read_answers
from nnlm_lab.notebooks.package_copy import files_under
from nnlm_lab.run import limits
from notebook_edits import TOTAL, exercise_count, load, master, save, set_answer, solved
from student_work import WRONG, run_cells, save_solved

ROOT = Path(__file__).resolve().parents[2]
ASCII_LOCALE = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_start_again_keeps_all_and_renews_the_checker(tmp_path, nnlm):
    start = ("start", tmp_path, "--assignment", "from_scratch", "--no-lab")
    assert nnlm(*start).code == 0
    folder = tmp_path / "from_scratch"
    fresh = files_under(folder)
    save_solved(folder, ["1_data", "2_forward"])
    (folder / "2_forward.ipynb").rename(folder / "mine.ipynb")
    (folder / "3_backward.ipynb").write_bytes(b"damaged")
    (folder / "data" / "data.mat").write_bytes(b"switched")
    (folder / "data" / "model.mat").unlink()
    expected = files_under(folder)
    (folder / "4_training.ipynb").unlink()
    (folder / "nnlm_lab" / "errors.py").write_bytes(b"stale")
    (folder / "nnlm_lab" / "dropped.py").touch()
    assert "Added 4_training.ipynb." in nnlm(*start).out
    assert files_under(folder) == expected != fresh


@pytest.mark.parametrize("place", [".", "from_scratch", "from_scratch/data"])
def test_start_inside_a_learners_folder_resumes(folder, nnlm, monkeypatch, place):
    before = files_under(folder.parent)
    (folder / "1_data.ipynb").unlink()
    monkeypatch.chdir(folder.parent / place)
    assert f"Your work is kept in {folder}" in nnlm("start", "--no-lab").out
    assert f"Your work is kept in {folder}" in nnlm("start", folder, "--no-lab").out
    assert files_under(folder.parent) == before
    nnlm("start", "--no-lab", "--assignment", "classic")
    assert (folder.parent / "classic" / "classic.ipynb").exists()


def test_start_inside_an_instructors_release_changes_nothing(folder, nnlm):
    (folder / "README.md").touch()
    (folder / "6_bengio.ipynb").unlink()
    before = files_under(folder.parent)
    assert f"Your work is kept in {folder}" in nnlm("start", "--no-lab").out
    assert files_under(folder.parent) == before


def test_solutions_are_a_separate_copy(tmp_path, nnlm):
    nnlm("start", tmp_path, "--no-lab")
    nnlm("start", tmp_path, "--no-lab", "--solutions")
    assert load(tmp_path / "solutions" / "classic" / "classic.ipynb") == master("classic")
    assert not any(answer.attempted for answer in read_answers(tmp_path).functions.values())


@pytest.mark.slow
def test_start_opens_the_first_notebook_with_this_python(tmp_path):
    stray = tmp_path / "jupyter" / "kernels" / "python3"
    stray.mkdir(parents=True)
    (stray / "kernel.json").write_text(
        '{"argv": ["other"], "display_name": "", "language": ""}', encoding="utf-8"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"JUPYTER_PORT": str(port), "JUPYTER_TOKEN": "test", "JUPYTER_PATH": str(stray.parents[1])}
    settings |= {"HOME": str(tmp_path), "PATH": os.defpath, "BROWSER": "true"}
    command = [sys.executable, "-m", "nnlm_course", "start", "我的 课程"]
    lab = subprocess.Popen(
        command, cwd=tmp_path, env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(page):
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/{page}", headers={"Authorization": "token test"}
        )
        return browser.open(request, timeout=60)

    try:
        wait_until_listening(lab, port)
        assert "/lab/tree/classic.ipynb" in get("").url
        assert json.load(get("api/contents/classic.ipynb?content=0"))["type"] == "notebook"
        assert (
            json.load(get("api/kernelspecs"))["kernelspecs"]["python3"]["spec"]["argv"][0] == sys.executable
        )
    finally:
        lab.terminate()
        lab.wait()


def test_a_wrong_piece_is_blamed_once_in_the_notebooks_words(tmp_path, nnlm, capfd):
    run_cells("import numpy as np", WRONG, "check(logistic)", names={"check": nnlm_lab.check})
    in_notebook = capfd.readouterr().out.strip()
    save(set_answer(solved("2_forward"), "logistic", WRONG), save_solved(tmp_path) / "2_forward.ipynb")
    done = nnlm("check", tmp_path, "--json")
    exercises = json.loads(done.out)["exercises"]
    assert done.code == 1 and len(exercises) == TOTAL
    assert [name for name, result in exercises.items() if result["status"] != "passed"] == ["logistic"]
    assert exercises["logistic"]["message"] == in_notebook and exercises["logistic"]["mistake"]


def test_a_crash_costs_one_exercise(tmp_path, nnlm):
    notebook = set_answer(solved("2_forward"), "logistic", "import os\ndef logistic(z):\n    os._exit(1)")
    done = nnlm("check", save(notebook, tmp_path / "work.ipynb"))
    assert done.code == 1 and "✗ logistic" in done.out and "5 of 6 exercises pass" in done.out


@pytest.mark.slow
def test_an_endless_loop_costs_one_exercise(tmp_path, nnlm, monkeypatch):
    monkeypatch.setattr(limits, "LIMITS", limits.Limits(seconds=1))
    notebook = set_answer(
        solved("2_forward"), "logistic", "def logistic(z):\n    while True:\n        z = -z"
    )
    done = nnlm("check", save(notebook, tmp_path / "work.ipynb"))
    count = exercise_count("2_forward")
    assert "✗ logistic: it was stopped" in done.out and f"{count - 1} of {count} exercises pass" in done.out


def test_starting_among_notebooks_from_elsewhere_drops_no_exercise(tmp_path, nnlm):
    save_solved(tmp_path / "from_scratch", ["1_data"])
    nnlm("start", tmp_path, "--assignment", "from_scratch", "--no-lab")
    assert f"{exercise_count('1_data')} of {TOTAL} exercises pass" in nnlm("check", tmp_path).out


def test_bad_paths_get_a_message(tmp_path, nnlm):
    (tmp_path / "empty.ipynb").touch()
    for arguments in (
        ["check", "empty.ipynb"],
        ["check", "gone"],
        ["start", "empty.ipynb"],
        ["update", "gone"],
    ):
        done = nnlm(arguments[0], tmp_path / arguments[1])
        assert (done.code, done.out) == (1, "") and arguments[1] in done.err


@pytest.mark.slow
def test_a_chinese_path_in_an_ascii_locale(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "nnlm_course", *arguments]
        return subprocess.run(command, cwd=tmp_path, env=ASCII_LOCALE, capture_output=True)

    assert run("start", "我的 课程", "--no-lab").returncode == 0
    folder = tmp_path / "我的 课程" / "classic"
    (folder / "classic.ipynb").unlink()
    save(set_answer(solved("classic"), "logistic", f"# 逻辑\n{WRONG}"), folder / "我的 作业.ipynb")
    done = run("check", "我的 课程")
    assert b"4 of 5 exercises pass" in done.stdout, done.stderr[-2000:]
    assert b" nbgrader" not in done.stderr and b" matplotlib" not in done.stderr


@pytest.mark.slow
def test_pytest_checks_a_submission_anywhere(tmp_path):
    work = tmp_path / "我的 作业"
    save(set_answer(solved("2_forward"), "logistic", WRONG), save_solved(work) / "2_forward.ipynb")
    (work / "conftest.py").write_text(
        "raise RuntimeError('a submission is no folder of tests')", encoding="utf-8"
    )
    command = [
        sys.executable,
        "-m",
        "pytest",
        "autograder/tests",
        "--submission",
        work,
        "-p",
        "no:cacheprovider",
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 1 and f"1 failed, {TOTAL - 1} passed" in done.stdout, done.stdout + done.stderr
    assert "✗ logistic" in done.stdout
