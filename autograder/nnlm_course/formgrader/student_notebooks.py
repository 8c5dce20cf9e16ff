"""Making students' notebooks from the masters, with nbgrader."""

import logging
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import compute_checksum
from traitlets.config import Config

from nnlm_course.course.masters import read_assignment
from nnlm_course.exercises.master_code import cells_of
from nnlm_lab.errors import KitError
from nnlm_lab.notebooks.ipynb import Cell, Notebook, notebook_bytes
from nnlm_lab.notebooks.markers import HIDDEN_TESTS, SOLUTION, marker_counts
from nnlm_lab.notebooks.signs import given_text

# The metadata that is released. Editors keep more there, such as widgets with the solutions' outputs.
_NOTEBOOK_KEYS = {"kernelspec", "language_info", "nnlm"}
_CELL_KEYS = {"nbgrader", "editable", "deletable", "tags", "jupyter", "cellView", "slideshow", "raw_mimetype"}


class _FirstError(logging.Handler):
    """nbgrader gives the reason for a failure only in its log, as the last line of a traceback."""

    reason = ""

    def emit(self, record: logging.LogRecord) -> None:
        if not self.reason and "Traceback" in (text := record.getMessage()):
            self.reason = text.strip().splitlines()[-1]


def student_notebooks(masters: Path) -> dict[str, str]:
    """The text of each notebook of an assignment's folder, as `nbgrader generate_assignment` releases it."""
    log, problem = logging.Logger("release", logging.ERROR), _FirstError()
    log.addHandler(problem)
    with tempfile.TemporaryDirectory() as scratch:
        course = CourseDirectory(root=scratch, assignment_id=masters.name)
        source, release = (Path(scratch, step, masters.name) for step in ("source", "release"))
        source.mkdir(parents=True)
        for stem, notebook in read_assignment(masters).notebooks.items():
            cells = [_for_students(cell) for cell in notebook.cells]
            metadata = {key: value for key, value in notebook.metadata.items() if key in _NOTEBOOK_KEYS}
            (source / f"{stem}.ipynb").write_bytes(notebook_bytes(cells, metadata))
        config = Config({"SaveCells": {"enabled": False}, "GenerateAssignment": {"no_database": True}})
        config.ClearHiddenTests.enforce_metadata = False  # An exercise for practice has a read-only check.
        converter = GenerateAssignment(coursedir=course, config=config, log=log)
        try:
            converter.start()
        except NbGraderException as error:
            places = (each.place for each in cells_of(read_assignment(masters)) if _has_bad_block(each.cell))
            place = next(places, masters)
            raise KitError(f"nbgrader cannot release {place}: {problem.reason or error}") from error
        return {path.name: path.read_text(encoding="utf-8") for path in sorted(release.glob("*.ipynb"))}


def with_checksums(notebook: Notebook) -> Notebook:
    """nbgrader tells by these whether a student has changed a cell, so they must follow a translation."""
    cells = []
    for cell in notebook.cells:
        if "checksum" in cell.tags:
            checksum = compute_checksum(nbformat.from_dict(cell.stored | {"source": cell.source}))
            metadata = cell.metadata | {"nbgrader": cell.tags | {"checksum": checksum}}
            cell = replace(cell, metadata=metadata, stored=cell.stored | {"metadata": metadata})
        cells.append(cell)
    return replace(notebook, cells=cells)


def _for_students(cell: Cell) -> dict[str, Any]:
    """nbgrader takes the solutions out of the text, but would leave the pictures that they show."""
    stored = cell.stored | {"metadata": {k: v for k, v in cell.metadata.items() if k in _CELL_KEYS}}
    if isinstance(pasted := stored.pop("attachments", None), dict):
        shown = unquote(given_text(cell))
        stored["attachments"] = {
            name: picture
            for name, picture in pasted.items()
            if re.search(rf"""(?m)attachment:{re.escape(unquote(name))} *(?:[)"'>]|$)""", shown)
        }
    return stored


def _has_bad_block(cell: Cell) -> bool:
    """Whether a block is left open, or stands in a cell whose type does not allow it."""
    solutions, tests = (marker_counts(cell.source, kind) for kind in (SOLUTION, HIDDEN_TESTS))
    return solutions[0] != solutions[1] or tests[0] != tests[1] or (any(solutions) and not cell.is_solution)
