"""What a site is made from: the folder that a visitor downloads, and the results that its pages may show."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nnlm_lab
from nnlm_course.course.folder import Course
from nnlm_course.course.readme import readme
from nnlm_course.course.solutions import write_solutions
from nnlm_course.course.workspace import assemble, kit_assignment, kit_notebooks
from nnlm_course.site.pages import Outputs
from nnlm_course.term.release_folder import released_files
from nnlm_lab.assignment import Assignment, assignments_in
from nnlm_lab.errors import KitError
from nnlm_lab.files import DESCRIPTION, SOLUTIONS_FILE, kit_path
from nnlm_lab.notebooks.package_copy import files_under
from nnlm_lab.student.solutions_file import stored_solutions

_BROWSER = "student/browser.py"


@dataclass(frozen=True)
class Folder:
    """`solutions` is as `stored_solutions` gives it."""

    assignment: Assignment
    files: dict[str, bytes]
    outputs: Outputs
    solutions: dict[str, Any]


def kit_folder(name: str, language: str) -> Folder:
    notebooks = kit_notebooks(name, language=language)
    with tempfile.TemporaryDirectory() as scratch:
        assemble(Path(scratch), kit_assignment(name).in_language(language), notebooks)
        files = files_under(Path(scratch))
    first = kit_assignment(name).first_notebook
    files["README.md"] = readme(language).format(assignment=name, first=first, zip=f"{name}.zip").encode()
    return _folder(files, kit_path("solutions") / name, with_answers=True)


def course_folder(course: Course, name: str, with_answers: bool) -> Folder:
    masters, files = course.masters(name), released_files(course, name)
    if files.get(f"nnlm_lab/{_BROWSER}") != Path(nnlm_lab.__file__).parent.joinpath(_BROWSER).read_bytes():
        raise KitError(
            f"A site is built from a release by this version of the kit. Run `nnlm release {name}`."
        )
    files.pop(SOLUTIONS_FILE, None)
    return _folder(files, masters, with_answers)


def _folder(files: dict[str, bytes], masters: Path, with_answers: bool) -> Folder:
    """Without answers, only the kit's own cells show their results: an instructor's may print anything."""
    assignment, kit = (
        Assignment.described(files[DESCRIPTION], DESCRIPTION),
        assignments_in(kit_path("solutions")),
    )
    ours = {cell.source for each in kit for cell in each.cells}
    outputs = {
        (stem, cell.stored["id"]): cell.stored.get("outputs", [])
        for stem, notebook in Assignment.read(masters).notebooks.items()
        for cell in notebook.cells
        if "id" in cell.stored and (with_answers or cell.source in ours)
    }
    if not with_answers:
        return Folder(assignment, files, outputs, {})
    with tempfile.TemporaryDirectory() as scratch, assignment.speaking():
        write_solutions(Path(scratch), masters)
        return Folder(
            assignment, files | files_under(Path(scratch)), outputs, stored_solutions(Path(scratch))
        )
