"""One round through the exchange, with Formgrader's buttons and the student's Assignments tab."""

import getpass

import pytest

import notebook_edits as edits
from lab_server import serving

pytestmark = pytest.mark.slow


def press(page, address, button):
    page.goto(address)
    page.locator("tr", has_text="from_scratch" if "assignments" in address else getpass.getuser()).locator(
        f".{button} a"
    ).click()
    page.locator("#success-modal, #error-modal").wait_for()
    assert page.locator("#success-modal").count(), page.locator("#error-modal").inner_text()


def test_a_round_from_release_to_feedback(course, tmp_path, page):
    places = {name: tmp_path / name for name in ("root", "cache", "assignment_dir")}
    for folder in places.values():
        folder.mkdir()
    settings = [f"c.Exchange.{name} = {str(folder)!r}" for name, folder in places.items()]
    (tmp_path / "nbgrader_config.py").write_text("\n".join(settings), encoding="utf-8")
    with serving(tmp_path, "lab", course) as address:
        student = page.context.browser.new_page()
        student.set_default_timeout(90_000)
        page.request.get(address.replace("?", "lab?"))  # Logs in.
        formgrader = address.replace("?token=test", "formgrader")
        assignments = f"{formgrader}/manage_assignments"
        press(page, assignments, "assign")
        press(page, assignments, "release")

        student.goto(address)
        student.get_by_role("menuitem", name="Nbgrader").click()
        student.locator(".lm-Menu-itemLabel").get_by_text("Assignment List").click()
        student.get_by_role("button", name="Fetch", exact=True).click()
        (submit := student.get_by_role("button", name="Submit")).wait_for()
        edits.save(edits.solved("2_forward"), places["assignment_dir"] / "from_scratch/2_forward.ipynb")
        submit.click()
        student.locator("#submitted_assignments_list").get_by_text("from_scratch").wait_for()

        press(page, assignments, "collect")
        press(page, f"{formgrader}/manage_submissions/from_scratch", "autograde")
        page.goto(f"{formgrader}/gradebook/from_scratch/2_forward")
        page.get_by_text("Submission #1").click()
        page.locator("textarea#written_forward-comment[placeholder]").wait_for()
        for field, text in {"input#written_forward": "1", "#written_forward-comment": "**Good**"}.items():
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(field).fill(text)
                page.locator(field).blur()
        press(page, assignments, "generate-feedback")
        press(page, assignments, "release-feedback")

        student.locator("#refresh_assignments_list").click()
        student.get_by_text("feedback available to fetch").wait_for()
        student.get_by_role("button", name="Fetch Feedback").click()
        student.get_by_text("view feedback").wait_for()
    (fetched,) = places["assignment_dir"].glob("from_scratch/feedback/*/2_forward.html")
    feedback = fetched.read_text(encoding="utf-8")
    assert "<strong>Good</strong>" in feedback
    assert "not finished" in feedback  # The blank answers wait, as the student wrote other text.
