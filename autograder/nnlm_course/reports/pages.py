"""A feedback page for each student, a zip of them for the LMS, and the class report."""

import functools
import re
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from nnlm_course.course.folder import Course
from nnlm_course.grading.results import ClassResults, StudentResult
from nnlm_course.lms.identity import Identity
from nnlm_course.reports import wording
from nnlm_course.reports.class_statistics import summarise
from nnlm_course.reports.feedback_zip import feedback_zip
from nnlm_course.reports.markdown import markdown
from nnlm_course.similarity.groups import Similar, remembered
from nnlm_lab.files import write_atomically
from nnlm_lab.language import ENGLISH, _, spoken


@dataclass(frozen=True)
class Reports:
    report: Path
    feedback: Path
    feedback_zip: Path
    left_out: list[Identity]  # Not in the zip, as Canvas would send them a file that does not open.
    similar: Similar


def results_folder(course: Course, assignment: str) -> Path:
    return course.root / "results" / assignment


def write_pages(results: ClassResults, folder: Path) -> Reports:
    pages = [(each.student, feedback_page(results.assignment, each)) for each in results.students.values()]
    packed, left_out = feedback_zip(pages)
    similar = remembered(results, folder / ".similar.json")
    reports = Reports(folder / "report.html", folder / "feedback", folder / "feedback.zip", left_out, similar)
    for student, page in pages:
        write_atomically(reports.feedback / f"{student.id}.html", page)
    for stale in reports.feedback.glob("*.html"):
        if stale.stem not in results.students:
            stale.unlink()
    write_atomically(reports.feedback_zip, packed)
    feedback = {student.id: _main_part(page) for student, page in pages}
    for id, result in results.students.items():
        if result.language != ENGLISH:  # The report is the instructor's.
            feedback[id] = _main_part(
                feedback_page(results.assignment, replace(result, language=ENGLISH, sentences={}))
            )
    summary, deadline = summarise(results), wording.deadline_remarks(results)
    report = render(
        "report.html", results=results, summary=summary, deadline=deadline, feedback=feedback, similar=similar
    )
    write_atomically(reports.report, report)
    return reports


def feedback_page(assignment: str, result: StudentResult) -> bytes:
    with result.speaking():
        return render("feedback.html", assignment=assignment, result=result)


def _main_part(page: bytes) -> Markup:
    """Rendering each student's feedback again would double the time of an export."""
    return Markup(page.decode().partition("<main>")[2].rpartition("</main>")[0])


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("nnlm_course.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters.update(
        points=wording.points,
        diagnosis=wording.diagnosis,
        lateness=wording.lateness,
        handing_in=wording.handing_in,
        with_code=_with_code,
        markdown=markdown,
    )
    templates.globals.update(_=_, spoken=spoken)
    return templates


def render(name: str, **values: object) -> bytes:
    return _templates().get_template(name).render(values).encode(errors="replace")


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
