"""What an instructor should know before an assignment goes out, and proofs too slow for each grading run."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from nnlm_course.course.catalogue import read_catalogue
from nnlm_course.course.folder import Course
from nnlm_course.course.lock import locked
from nnlm_course.exercises.proving import prove_judge
from nnlm_course.formgrader.gradebook import Gradebook, connect
from nnlm_lab.assignment import Assignment
from nnlm_lab.notebooks.ipynb import read_notebook

# The target of a link in Markdown or HTML, if it is a notebook and not an address on the web.
_LINK = re.compile(r"""(?:\]\(\s*<?|^\[[^\]]+\]:\s*<?|href=["'])([^:()<>"'\n#]+\.ipynb)""", re.M)


def check_release(course: Course, assignment: Assignment, notebooks: Mapping[str, str]) -> None:
    """`notebooks` are as students will get them, by file name."""
    for own in read_catalogue(course.masters(assignment.name)).own.values():
        prove_judge(own)
    for warning in (
        *_without_points(assignment),
        *_dead_links(notebooks),
        *_gone_with_marks(course, assignment),
    ):
        logging.getLogger(__name__).warning(warning)


def what_students_can_read(masters: Path) -> list[str]:
    own = read_catalogue(masters).own
    with_code = [name for name, each in own.items() if each.exercise.run or each.exercise.judge]
    if not with_code:
        return []
    return [f"Students can read `run` and `judge` of {', '.join(with_code)}, and the helpers that these use."]


def _without_points(assignment: Assignment) -> Iterator[str]:
    for item in assignment.items:
        if not item.points:
            yield (
                f"{item.name} in {item.notebook}.ipynb is worth 0 points. Set them in the Nbgrader panel, "
                'or make a check that is only for practice "Read-only".'
            )


def _gone_with_marks(course: Course, assignment: Assignment) -> Iterator[str]:
    """Hand marks stay in the gradebook, so one that no longer counts is named at each release."""
    marked = Counter[str]()
    with locked(course), connect(course) as db:
        book = Gradebook(db, assignment.name)
        for student, rows in list(book.grades.items()):
            marked.update({*book.marks(student), *(id for id, row in rows.items() if row.automatic)})
    for id in sorted(marked.keys() - {item.name for item in assignment.items} - assignment.given.keys()):
        students = "1 student" if marked[id] == 1 else f"{marked[id]} students"
        yield (
            f"{id} has marks for {students}, but no cell with points has that id now, so they do not count. "
            "If you renamed it, give the cell its id back."
        )


def _dead_links(notebooks: Mapping[str, str]) -> Iterator[str]:
    for name, text in notebooks.items():
        prose = "\n".join(c.source for c in read_notebook(text.encode(), name).cells if c.kind == "markdown")
        for target in dict.fromkeys(map(unquote, _LINK.findall(prose))):
            if target.removeprefix("./") not in notebooks:
                yield f"{name} links to {target}, which is not in this release."
