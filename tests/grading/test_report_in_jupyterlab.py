"""The class report, opened from JupyterLab's file browser."""

import pytest

from lab_server import serving
from lms_samples import class_results, student_result
from nnlm_course.grading.results import Mark
from nnlm_course.reports.pages import write_pages


@pytest.mark.slow
def test_a_name_opens_that_students_feedback(course, tmp_path, page):
    students = (student_result(id, mark=Mark(1, comment=f"A word for {id}.")) for id in ("ann", "王 #1"))
    write_pages(class_results(*students), course / "results" / "classic")
    with serving(tmp_path, "lab", course) as address:
        page.goto(address.replace("?", "lab/tree/results/classic/report.html?"))
        report = page.frame_locator(".jp-HTMLViewer iframe")
        for id, other in (("ann", "王 #1"), ("王 #1", "ann")):
            report.get_by_role("link", name=id).first.click()
            report.get_by_text(f"A word for {id}.").wait_for()
            assert report.get_by_text(f"A word for {other}.").is_hidden()
            report.get_by_role("link", name="Back to the report").click()
        report.get_by_text("A word for 王").wait_for(state="hidden")
