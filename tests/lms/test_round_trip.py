"""From Canvas's zip to its sheet and feedback, through the real engine and gradebook."""

import zipfile

from lms_samples import notebook, zipped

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
