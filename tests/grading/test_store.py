"""The store never loses a mark and never keeps a stale score."""

import errno
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

import nnlm_course
import nnlm_lab
from courses import grade, mark, run_in
from nnlm_course.commands import teach
from nnlm_course.course.folder import Course
from nnlm_course.course.lock import locked
from nnlm_course.formgrader.current_scores import load_results
from nnlm_course.grading import engine, store
from nnlm_course.grading.kit_digest import kit_digest
from nnlm_course.term import batch
from nnlm_lab.checker import judging
from synthetic_class import KINDS, hand_in

pytestmark = pytest.mark.slow

NNLM = [sys.executable, "-m", "nnlm_course"]


@pytest.fixture(scope="module")
def graded(fresh_course):
    course = fresh_course()
    hand_in(course / "class" / "ann", "classic")
    hand_in(course / "class" / "bob", "classic", KINDS["wrong_sign"].edit)
    grade(course, "classic", "class", "--jobs", 1)
    mark(course, "bob", "logistic", 0.5, "Nearly.")
    return course


@pytest.fixture
def term(graded, tmp_path, monkeypatch):
    monkeypatch.chdir(course := shutil.copytree(graded, tmp_path / "course"))
    monkeypatch.setattr(batch, "cpu_count", lambda: 1)
    return course


def scores(course):
    return {id: result.score for id, result in load_results(Course(course), "classic").students.items()}


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def delete_rows(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("DELETE FROM grade")


@pytest.mark.parametrize(
    "lose",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        delete_rows,
    ],
    ids=["deleted", "empty", "cut", "no rows"],
)
def test_a_lost_gradebook_stops_everything_until_it_is_started_anew(term, nnlm, lose):
    before = scores(term)
    lose(term / "gradebook.db")
    for command in ("grade classic class", "grade from_scratch", "export classic", "show classic bob"):
        done = nnlm(*command.split())
        assert done.code == 1 and "hand marks" in done.err and "--new-gradebook" in done.err
    run_in(term, "export", "classic", "--new-gradebook")
    assert scores(term) == before | {"bob": before["bob"] - 0.5}


def test_starting_anew_keeps_the_marks_that_are_there(term):
    before = scores(term)
    assert grade(term, "classic", "--new-gradebook")["changes"] == [] and scores(term) == before


@pytest.mark.parametrize("damage", ["", "[1]", '{"format": 1}', '{"format": 1, "attempts": 3, "by_work": 3}'])
@pytest.mark.parametrize("name", ["log.json", "log-copy.json", "verdicts.json"])
def test_a_damaged_record_stops_nobody(term, damage, name):
    before = scores(term)
    (term / "records/classic/attempts/bob" / name).write_text(damage, encoding="utf-8")
    assert scores(term) == before | ({"bob": None} if name == "verdicts.json" else {})
    if not damage:
        grade(term, "classic")
        assert scores(term) == before


def test_a_download_does_not_undo_a_replacement_whose_log_is_lost(term):
    grade(term, "classic", "class/ann/classic.ipynb", "--student", "bob")
    for path in term.glob("records/classic/attempts/bob/*.json"):
        path.write_bytes(b"\0" * 100)
    assert grade(term, "classic", "class")["students"]["bob"]["status"] == "needs_review"
    accepted = grade(term, "classic", "--student", "bob", "--accept")["students"]["bob"]
    assert accepted["exercises"]["logistic"]["status"] == "passed"


@pytest.mark.parametrize("args", [("class/ann/classic.ipynb", "--student", "bob"), ("newer",)])
def test_the_earlier_attempt_stands_when_the_disk_is_full(term, nnlm, monkeypatch, args):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    shutil.copytree(term / "class/ann", term / "newer/bob")
    before, stored = scores(term), files(term / "submitted")
    with monkeypatch.context() as patch:
        patch.setattr(store, "write_atomically", full)
        done = nnlm("grade", "classic", *args)
    assert "No space left" in done.out + done.err and files(term / "submitted") == stored
    assert scores(term) == (before if "--student" in args else before | {"bob": None})
    assert grade(term, "classic", *args)["students"]["bob"]["exercises"]["logistic"]["status"] == "passed"


def test_another_version_of_the_kit_grades_again_and_leaves_hand_marks_final(term, monkeypatch):
    before, exercise = scores(term), engine._exercise
    monkeypatch.setattr(engine, "kit_digest", lambda: "newer")
    monkeypatch.setattr(engine, "_exercise", lambda *args: replace(exercise(*args), answer="read otherwise"))
    assert scores(term) == {"ann": None, "bob": None}
    assert "final scores for 2 of 2" in run_in(term, "export", "classic") and scores(term) == before


@pytest.mark.parametrize(
    ("package", "file"), [(nnlm_lab, "answers/combining.py"), (nnlm_course, "exercises/layers.py")]
)
def test_the_kits_digest_follows_the_reader_and_the_cases(package, file, tmp_path, monkeypatch):
    before = kit_digest()
    copy = shutil.copytree(package.__path__[0], tmp_path / "copy", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(package, "__path__", [str(copy)])
    assert kit_digest.__wrapped__() == before
    (copy / file).write_bytes((copy / file).read_bytes() + b"CHANGED = 1")
    assert kit_digest.__wrapped__() != before


@pytest.mark.parametrize(
    ("module", "part", "args"),
    [
        (judging, "Trial", ["--student", "ann"]),
        (engine, "count", ["class", "--force"]),
    ],
)
def test_a_fault_in_the_kit_needs_review(term, monkeypatch, module, part, args):
    before = scores(term)
    with monkeypatch.context() as patch:
        patch.setattr(module, part, lambda *_, **__: {}["bug"])
        student = grade(term, "classic", *args)["students"]["ann"]
    assert (student["status"], student["score"]) == ("needs_review", None)
    assert "no fault of this work" in student["reasons"][0]
    grade(term, "classic", *args)
    assert scores(term) == before


def test_an_unexpected_error_is_short_unless_debugging(nnlm, monkeypatch):
    monkeypatch.setattr(teach, "find_course", lambda: 1 / 0)
    short, long = nnlm("show", "a", "b"), nnlm("--debug", "show", "a", "b")
    assert short.code == long.code == 1 and "--debug" in short.err
    assert "Traceback" in long.err and "Traceback" not in short.err
    assert nnlm("--version").out.startswith("nnlm 0.")


def test_a_second_command_waits_for_the_first(term):
    with locked(Course(term)):
        second = subprocess.Popen([*NNLM, "export", "classic"], stderr=subprocess.PIPE, text=True)
        assert "Waiting" in second.stderr.readline() and not (term / "results/classic/grades.csv").exists()
    second.communicate()
    assert second.returncode == 0 and (term / "results/classic/grades.csv").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_process_and_no_lock(term, stop):
    for name in ("cat", "dan"):
        hand_in(term / "more" / name, "classic", KINDS["endless_loop"].edit)
    run = psutil.Popen([*NNLM, "grade", "classic", "more", "--jobs", "2"], stderr=subprocess.PIPE, text=True)
    while len(family := run.children(recursive=True)) < 5:
        assert run.poll() is None
        time.sleep(0.05)
    run.send_signal(getattr(signal, stop))
    assert "Traceback" not in run.communicate()[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(family, timeout=5)[1])
    assert scores(term)["cat"] is None and "cat" in run_in(term, "export", "classic")
