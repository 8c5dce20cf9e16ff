"""Refusing an answer that needs a cell tagged skip-in-grading. Grading would not run that cell."""

import ast

from nnlm_course.exercises.master_code import MasterCell
from nnlm_lab.checker.custom import names_needed
from nnlm_lab.syntax import as_python, bound_by, names_made_in, names_set_in, statements


def refuse_skipped_needs(name: str, answer: MasterCell, test: MasterCell) -> None:
    cells = answer.assignment.notebooks[answer.stem].cells
    skipped = {n: as_python(c.source) for n, c in enumerate(cells) if c.kind == "code" and c.is_skipped}
    if not skipped:
        return
    run = [node for each in test.down_to_here for node in statements(as_python(each.cell.source))]
    needed = {name}
    while more := _read_by([node for node in run if bound_by(node) & needed]) - needed:
        needed |= more
    for number, python in skipped.items():
        lacking = (names_set_in(python) & needed) - bound_by(*run)
        if number < test.number:  # A name that is also set in a cell that runs would have another value.
            lacking |= names_needed(answer.python).intersection(names_made_in(python))
        if lacking:
            raise answer.fault(
                f"it needs `{min(lacking)}` from cell {number + 1}, which is tagged skip-in-grading. "
                "Remove the tag, move that code to another cell, or pass the value as an argument."
            )


def _read_by(nodes: list[ast.stmt]) -> set[str]:
    return set().union(*(names_needed(ast.unparse(node)) for node in nodes))
