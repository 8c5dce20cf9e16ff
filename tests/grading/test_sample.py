"""`nnlm init --sample`, and the report that it leads to."""

import pytest

from courses import grade, run_in

pytestmark = pytest.mark.slow


def test_two_commands_give_a_report_with_mistakes_accidents_and_copies(tmp_path):
    assert "made-up" in run_in(tmp_path, "init", "trial", "--sample")
    report = grade(tmp_path / "trial", "from_scratch", "sample.zip")
    students = report["students"].values()
    assert all(student["name"].startswith("Made-up") for student in students)
    assert {student["status"] for student in students} == {"graded", "repaired", "needs_review"}
    failed = [
        each for student in students for each in student["exercises"].values() if each["status"] == "failed"
    ]
    assert len(failed) > 20 and sum(not each["mistake"] for each in failed) == 2
    (group,) = report["similar"]
    assert [id[-2:] for id in group["students"]] == ["08", "12"]
    assert {e["kind"] for e in group["evidence"] if not e["others"]} == {
        "code",
        "comment",
        "outputs",
        "written",
    }

    (copier,) = report["copies"]
    assert all(each["status"] == "passed" for each in report["students"][copier]["exercises"].values())
    results = tmp_path / "trial" / "results" / "from_scratch"
    assert "public solutions" in (results / "report.html").read_text(encoding="utf-8")
    assert "public solutions" not in (results / "feedback" / f"{copier}.html").read_text(encoding="utf-8")
