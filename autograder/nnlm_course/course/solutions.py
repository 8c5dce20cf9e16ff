"""Writing the file that `solution()` and `borrow()` read."""

import json
from pathlib import Path

from nnlm_course.course.catalogue import read_catalogue
from nnlm_course.course.editions import with_editions
from nnlm_course.exercises import reference_source
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.assignment import ANSWER_SUFFIX, Assignment
from nnlm_lab.files import SOLUTIONS_FILE, write_atomically
from nnlm_lab.notebooks.ipynb import Cell
from nnlm_lab.notebooks.markers import solved_text


def write_solutions(folder: Path, masters: Path) -> None:
    """Put the answers of solutions/<assignment> into a learner's folder or a release.

    `functions` and `written` are the masters' cells, to read. `sources` define each function alone, to run.
    """
    assignment, catalogue = Assignment.read(masters), read_catalogue(masters)
    stored = _to_read(assignment)
    sources = {name: reference_source(name) for name in stored["functions"] if name in EXERCISES}
    translated = with_editions(assignment, masters.parents[1])
    editions = {language: _to_read(translated.in_language(language)) for language in translated.editions}
    more = {"sources": sources | catalogue.sources, "editions": editions}
    write_atomically(folder / SOLUTIONS_FILE, json.dumps(stored | more, indent=1))


def _to_read(assignment: Assignment) -> dict[str, dict[str, str]]:
    functions, written = {}, {}
    for stem, notebook in assignment.notebooks.items():
        for cell in (cell for cell in notebook.cells if cell.is_solution):
            name, text = cell.grade_id.removesuffix(ANSWER_SUFFIX), solution_text(cell)
            if name in assignment.asked_in(stem, "exercise"):
                functions[name] = text
            elif cell.grade_id in assignment.names("written"):
                written[cell.grade_id] = f"```python\n{text}\n```" if cell.kind == "code" else text
    return {"functions": functions, "written": written}


def solution_text(cell: Cell) -> str:
    """A master's cell without nbgrader's marker lines, its hidden tests and its mark scheme."""
    return solved_text(cell.source).strip()
