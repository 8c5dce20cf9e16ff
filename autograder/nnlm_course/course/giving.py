"""Giving exercises away: students get their code, and they carry no points."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from nnlm_course.course.headings import with_source
from nnlm_course.course.settings import bad_setting, nearest
from nnlm_course.exercises.catalogue import EXERCISES, NOTEBOOKS
from nnlm_lab.assignment import ANSWER_SUFFIX, GIVEN_PREFIX, QUIZ_PREFIX, Assignment
from nnlm_lab.notebooks.ipynb import Cell, Notebook
from nnlm_lab.notebooks.markers import solved_text
from nnlm_lab.syntax import arguments_of, as_python


def taken_by(masters: Assignment) -> list[str]:
    """The exercises that its notebooks load with `earlier_answers`."""
    cells = (cell for each in masters.notebooks.values() for cell in each.cells if cell.kind == "code")
    return list(
        dict.fromkeys(name for c in cells for name in arguments_of("earlier_answers", as_python(c.source)))
    )


def given_names(
    masters: Assignment, course: Sequence[Assignment], give: Mapping[str, list[str]]
) -> list[str]:
    """Those that course.toml names, those that a master shows, and those that nobody is asked to write.

    An assignment's name stands for all its exercises, but for those that these masters ask for too.
    """
    asked = {each.name: [n for n in each.homes if not n.startswith(QUIZ_PREFIX)] for each in course}
    exercises = set(EXERCISES).union(*asked.values())
    for name in give.keys() - {masters.name, *asked}:
        raise bad_setting(f"[give] names no assignment in {name!r}. The nearest are {nearest(name, asked)}.")
    given = []
    for name in give.get(masters.name, []):
        if name not in exercises and name not in asked:
            valid = nearest(name, [*exercises, *asked])
            raise bad_setting(f"[give] names no exercise or assignment in {name!r}. The nearest are {valid}.")
        given += [name] if name in exercises else [n for n in asked[name] if n not in masters.homes]
    taken = taken_by(masters)
    for name, stem in ((each.name, stem) for stem, found in NOTEBOOKS.items() for each in found):
        showing = [each.declared_name for each in masters.notebooks.values() if _defines(each, name)]
        is_shown = stem in showing or (name in taken and showing)
        is_unasked = name in taken and not any(name in names for names in asked.values())
        given += [name] if name not in masters.homes and (is_shown or is_unasked) else []
    return list(dict.fromkeys(given))


def with_given(notebook: Notebook, given: Collection[str]) -> Notebook:
    """The notebook with these exercises solved, and without their test cells."""
    cells = []
    for cell in notebook.cells:
        is_answer = cell.is_solution and cell.grade_id.removesuffix(ANSWER_SUFFIX) in given
        if is_answer or (cell.kind == "code" and not cell.is_solution and _definitions(cell, given)):
            cells.append(_as_given(cell, given))
        elif cell.grade_id not in given:
            cells.append(cell)
    return replace(notebook, cells=cells)


def _as_given(cell: Cell, given: Collection[str]) -> Cell:
    source, names = solved_text(cell.source).rstrip(), _definitions(cell, given)
    id = GIVEN_PREFIX + (names[0] if names else cell.grade_id)
    tags = {"grade": False, "grade_id": id, "locked": True, "schema_version": 3, "solution": False}
    metadata = cell.metadata | {"nbgrader": tags | {"task": False}}
    # With an id of its own, it is never merged with what a student had written in the blank.
    stored = cell.stored | {"metadata": metadata}
    stored |= {"id": id.encode("ascii", "replace").decode().replace("?", "-")[:64]} if "id" in stored else {}
    return with_source(replace(cell, metadata=metadata, stored=stored), source)


def _definitions(cell: Cell, names: Collection[str]) -> list[str]:
    return [name for name in re.findall(r"^(?:def|class) (\w+)", cell.source, re.M) if name in names]


def _defines(notebook: Notebook, name: str) -> bool:
    return any(c.kind == "code" and not c.is_solution and _definitions(c, [name]) for c in notebook.cells)
