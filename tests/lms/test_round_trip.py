"""From Canvas's zip to its sheet and feedback, through the real engine and gradebook."""

import zipfile

import pytest

from courses import gradebook, new_course, run_in
from lms_samples import STEMS, brightspace_index, notebook, zipped
from nnlm_course.course.folder import Course
from nnlm_course.formgrader.current_scores import load_results

SHEET = "Student,ID,Section,Lab (7)\nPoints Possible,,,50\nOne,101,A,{}\nTwo,102,A,\n"


def test_a_download_comes_back_as_grades_and_feedback(nnlm, tmp_path, monkeypatch):
    course = tmp_path / "课程 2026"
    assert nnlm("init", course).code == 0
    monkeypatch.chdir(course)
    files = {"张伟_LATE_101_501_classic-1.ipynb": notebook(solved=False), "two_102_502_classic.html": b"<p>"}
    (course / "submissions.zip").write_bytes(zipped(files))
    (course / "Grades.csv").write_bytes(SHEET.format("").encode())
    assert "Nobody has been graded" in nnlm("export", "classic").err

    nnlm("grade", "classic", "submissions.zip")
    done = nnlm("export", "classic", "--sheet", "Grades.csv")

    results = course / "results" / "classic"
    assert (results / "Grades-filled.csv").read_bytes().decode() == SHEET.format("0")
    assert "needs review: 1\n  Two (102)" in done.out and "late: 1\n  One (101)" in done.out
    with zipfile.ZipFile(results / "feedback.zip") as archive:
        assert set(archive.namelist()) == {"张伟_101_501_feedback.ipynb", "two_102_502_feedback.html"}
        assert b"only classic.html" in archive.read("two_102_502_feedback.html")


@pytest.fixture
def graded(tmp_path):
    """Grade a download of from_scratch, and give each student's result."""
    course = new_course(tmp_path)

    def grade(files):
        (tmp_path / "download.zip").write_bytes(zipped(files))
        run_in(course, "grade", "from_scratch", tmp_path / "download.zip")
        return load_results(Course(course), "from_scratch").students

    grade.course = course
    return grade


@pytest.mark.slow
def test_marks_follow_from_the_anonymous_download_to_the_named_one(graded):
    def download(owner):
        work = zipped({f"{stem}.ipynb": notebook(stem, solved=False) for stem in STEMS})
        return {f"{owner}_501_work.zip": work, f"{owner}_502_answers.pdf": b"%PDF"}

    graded(download("anon_aB3"))
    with gradebook(graded.course) as book:
        book.find_grade("written_forward", "2_forward", "from_scratch", "anon_aB3").manual_score = 1.5
        book.db.commit()
    [result] = graded(download("ann_101")).values()
    assert (result.student.lms_id, result.items["written_forward"].score) == ("101", 1.5)
    with zipfile.ZipFile(graded.course / "results" / "from_scratch" / "feedback.zip") as archive:
        assert archive.namelist() == ["ann_101_501_feedback.zip"]


@pytest.mark.slow
def test_a_blank_waits_if_blackboard_s_comment_box_has_text(graded):
    files = {}
    for user, comment in {"ann": "Order is lost.", "bo": "There are no student comments."}.items():
        start = f"Lab_{user}_attempt_2026-03-01-10-00-00"
        files[f"{start}.txt"] = f"Name: One ({user})\n\nComments:\n{comment}\n"
        files |= {f"{start}_{stem}.ipynb": notebook(stem, solved=False) for stem in STEMS}
    ann, bo = graded(files).values()
    assert "Order is lost." in ann.items["written_forward"].answer and not ann.final
    assert bo.final and bo.score == 0


@pytest.mark.slow
def test_a_blank_waits_if_brightspace_s_comment_box_has_text(graded):
    files = {"index.html": brightspace_index(("Lee, Ann", {1: "Order is lost."}), ("Kim, Bo", {1: ""}))}
    for who in ("31-77 - Ann Lee", "32-77 - Bo Kim"):
        start = f"{who} - Mar 1, 2026 905 PM"
        files |= {f"{start} - {stem}.ipynb": notebook(stem, solved=False) for stem in STEMS}
    ann, bo = graded(files).values()
    assert "Order is lost." in ann.items["written_forward"].answer and not ann.final
    assert bo.final and bo.score == 0
