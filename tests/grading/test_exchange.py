"""A whole round through nbgrader's exchange, with the functions that its commands and buttons call."""

import csv
import re
import shutil
from datetime import datetime, timedelta

import pytest

import notebook_edits as edits
import small_course as small
from courses import grade, gradebook, nbgrader, run_in
from synthetic_class import hand_in

pytestmark = pytest.mark.slow


@pytest.fixture
def formgrader(course, tmp_path):
    from nbgrader.apps import NbGraderAPI
    from traitlets.config.loader import PyFileConfigLoader

    (tmp_path / "exchange").mkdir()
    config = PyFileConfigLoader("nbgrader_config.py", str(course)).load_config()
    config.CourseDirectory.root, config.Exchange.root = str(course), str(tmp_path / "exchange")
    return NbGraderAPI(config=config)


@pytest.fixture
def student(tmp_path):
    """Runs a step of the exchange as a student, as the Assignments tab does."""
    from nbgrader.auth import Authenticator
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import default
    from traitlets.config import Config

    def run(name, step, assignment="from_scratch", **settings):
        (home := tmp_path / name).mkdir(exist_ok=True)
        places = {"root": tmp_path / "exchange", "cache": home / "cache", "assignment_dir": home}
        config = Config({"Exchange": {key: str(path) for key, path in places.items()}})
        config.Exchange.timezone = "CET"
        course = CourseDirectory(course_id="nnlm", assignment_id=assignment, student_id=name)
        kind = getattr(default, f"Exchange{step}")
        return kind(coursedir=course, authenticator=Authenticator(), config=config, **settings).start()

    return run


def succeeds(outcome):
    assert outcome["success"], outcome
    return outcome["log"]


def test_feedback_reaches_every_student(course, formgrader, student, tmp_path):
    succeeds(formgrader.generate_assignment("from_scratch"))
    succeeds(formgrader.release_assignment("from_scratch"))
    for name in ("ann", "bob", "cat"):
        student(name, "FetchAssignment")
    for name in ("ann", "bob"):
        edits.save(edits.solved("2_forward"), tmp_path / name / "from_scratch/2_forward.ipynb")
    edits.save(edits.solved("1_data"), tmp_path / "bob/from_scratch/1_data-Copy1.ipynb")
    (tmp_path / "cat/from_scratch/2_forward.ipynb").write_text('{"cells": [', encoding="utf-8")
    for name in ("ann", "bob", "cat"):
        student(name, "Submit")
    succeeds(formgrader.collect("from_scratch"))
    assert "No final score, needs review: 3" in run_in(course, "export", "from_scratch")
    logs = [succeeds(formgrader.autograde("from_scratch", name)) for name in ("ann", "bob", "cat")]
    assert "written_forward: ann, bob" in logs[-1]

    fixed = edits.save(edits.solved("4_training"), tmp_path / "4_training.ipynb")
    grade(course, "from_scratch", fixed, "--student", "bob")
    grade(course, "from_scratch", fixed, "--student", "by_mail", "--add")
    with gradebook(course) as book:
        book.find_grade("written_forward", "2_forward", "from_scratch", "ann").manual_score = 1
        book.find_comment("written_forward", "2_forward", "from_scratch", "ann").manual_comment = "**Good**"
        book.db.commit()
    assert "bob has no final score" in succeeds(formgrader.generate_feedback("from_scratch"))
    assert "by_mail" in succeeds(formgrader.release_feedback("from_scratch"))

    pages = {}
    for name in ("ann", "bob", "cat"):
        (listed,) = student(name, "List", cached=True)
        assert listed["submissions"][0]["has_exchange_feedback"], name
        student(name, "FetchFeedback")
        (page,) = tmp_path.glob(f"{name}/from_scratch/feedback/*/2_forward.html")
        pages[name] = page.read_text(encoding="utf-8")
    assert "<strong>Good</strong>" in pages["ann"]
    assert "Good" not in pages["bob"] and "not finished" in pages["bob"]
    assert "No score yet" in pages["cat"] and " / " not in pages["cat"].partition("<body>")[2]


def test_both_exports_follow_penalties_and_extensions(course, formgrader):
    due = datetime(2030, 1, 2)
    for name, hours in {"ann": -1, "bob": 2.5, "cat": 30}.items():
        folder = hand_in(course / "submitted" / name / "classic", "classic")
        (folder / "timestamp.txt").write_text(f"{due + timedelta(hours=hours)} UTC", encoding="utf-8")
    full = grade(course, "classic", "--jobs", 1)["students"]["ann"]["max_score"]
    with gradebook(course) as book:
        book.update_or_create_assignment("classic", duedate=due)
        book.find_submission_notebook("classic", "classic", "bob").late_submission_penalty = 3
        book.db.commit()

    def exported():
        said = run_in(course, "export", "classic")
        with gradebook(course) as book:
            formgrader.config.ExportApp.plugin_class(to=str(course / "grades.csv")).export(book)
        ours, theirs = (
            [float(row["score"]) for row in csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())]
            for path in (course / "results/classic/grades.csv", course / "grades.csv")
        )
        assert ours == theirs
        return ours, said

    succeeds(formgrader.autograde("classic", "*", force=False))
    scores, said = exported()
    assert scores == [full, full - 3, full]
    assert "bob: 2.5 hours late, penalty of 3 already taken off" in said and "cat: 30 hours late\n" in said

    with gradebook(course) as book:
        book.grant_extension("classic", "bob", hours=3)
    nbgrader(course, "autograde", "classic", "--LateSubmissionPlugin.penalty_method=zero")
    scores, said = exported()
    assert scores == [full, full, 0] and "bob" not in said


def test_no_attempt_is_lost_and_no_feedback_is_stale(course, formgrader, student, tmp_path):
    def submit(**notebooks):
        shutil.rmtree(folder := tmp_path / "ann/hw", ignore_errors=True)
        for stem, notebook in notebooks.items():
            edits.save(notebook, folder / f"{stem}.ipynb")
        student("ann", "Submit", "hw")

    def sent():
        succeeds(formgrader.release_feedback("hw"))
        pages = (path.read_text(encoding="utf-8") for path in tmp_path.glob("exchange/nnlm/feedback/*"))
        return {re.search('class="big">(.*?)<', page)[1] for page in pages}

    small.write_masters(course)
    succeeds(formgrader.generate_assignment("hw"))
    succeeds(formgrader.release_assignment("hw"))
    submit(a=small.notebook("a"))
    submit(b=small.notebook("b", 2))
    succeeds(formgrader.collect("hw"))
    submit(b=small.notebook("b"))
    succeeds(formgrader.collect("hw"))
    succeeds(formgrader.autograde("hw", "ann"))
    assert run_in(course, "show", "hw", "ann").count("Attempt ") == 3
    assert formgrader.get_autograded_students("hw") == {"ann"}

    small.mark_essay(course, "ann", 1)
    succeeds(formgrader.generate_feedback("hw"))
    small.mark_essay(course, "ann", 2)
    assert sent() == {"22"}
    submit(b=small.notebook("b", 3))
    succeeds(formgrader.collect("hw"))
    assert "No new feedback for ann" in succeeds(formgrader.generate_feedback("hw"))
    assert sent() == {"22"} and small.exported(course) == {"ann": None}


def test_nbgraders_late_rule_follows_marks_and_extensions(course):
    small.write_masters(course)
    folder = edits.save(small.notebook("a"), course / "submitted/ann/hw/a.ipynb").parent
    (folder / "timestamp.txt").write_text("2030-01-02 01:30:00.000000 CET", encoding="utf-8")
    with (course / "nbgrader_config.py").open("a", encoding="utf-8") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    grade(course, "hw")
    small.mark_essay(course, "ann", 2)
    with gradebook(course) as book:
        book.update_or_create_assignment("hw", duedate=datetime(2030, 1, 2))
    assert small.exported(course) == {"ann": 0}
    with gradebook(course) as book:
        book.grant_extension("hw", "ann", hours=1)
    for flag in ("--remove", "--add"):
        grade(course, "hw", "--student", "ann", flag)
    assert small.exported(course) == {"ann": 12}
