"""A student's feedback, as the files that `nbgrader release_feedback` sends."""

from pathlib import Path

from nnlm_course.course.folder import Course
from nnlm_course.formgrader.autograded import FOR_THE_EXCHANGE
from nnlm_course.grading.results import StudentResult
from nnlm_course.grading.store import Store
from nnlm_course.reports.pages import feedback_page
from nnlm_lab.files import write_atomically


def write_exchange_feedback(course: Course, assignment: str, result: StudentResult, folder: Path) -> None:
    """A student is offered feedback only if each notebook that they sent has a page, graded or not."""
    log, page = Store(course.records(assignment)).log(result.student.id), feedback_page(assignment, result)
    sent = (file.label for each in log.attempts for file in each.files if "/" not in file.label)
    stems = {name.removesuffix(".ipynb") for name in sent if name.endswith(".ipynb")}
    for stem in stems.union(course.assignment(assignment).notebooks, (p.stem for p in folder.glob("*.html"))):
        write_atomically(folder / f"{stem}.html", page)
    for name in FOR_THE_EXCHANGE:
        (folder / name).unlink(missing_ok=True)
        if (source := course.autograded(assignment, result.student.id) / name).is_file():
            write_atomically(folder / name, source.read_bytes())
