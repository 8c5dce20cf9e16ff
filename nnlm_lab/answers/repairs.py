"""Putting right what accidents did to a notebook's cells, before it is run, and saying what was forgiven."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import replace

from nnlm_lab.answers.code import CodeCell, Definition, definitions, last_check
from nnlm_lab.assignment import ANSWER_SUFFIX
from nnlm_lab.notebooks.notices import Notice
from nnlm_lab.syntax import called_name, parses, running, statements

_STOPS = ("input", "exit", "quit", "_exit", "breakpoint")


def repaired(cells: list[CodeCell], answers: Mapping[str, Definition]) -> list[CodeCell]:
    """No blank hides an attempt, and each answer has a check below it."""
    fixed = [[cell] for cell in cells]
    for name, answer in answers.items():
        for blank in definitions(cells, name):
            if answer.attempted and not blank.attempted:
                cell = fixed[blank.number][0]
                python = cell.python.replace(blank.source, "\n" * blank.source.count("\n"), 1)
                fixed[blank.number][0] = replace(cell, python=python)
        if last_check(cells, name) < answer.number:
            fixed[answer.number].append(CodeCell("", f"__import__('nnlm_lab').check({name!r})"))
    return [cell for each in fixed for cell in each]


def answer_notices(cells: list[CodeCell], name: str, answer: Definition) -> list[Notice]:
    """What had to be forgiven to find one answer in a notebook."""
    has_tags, checked_at = any(cell.grade_id for cell in cells), last_check(cells, name)
    is_twice = any(name in cell.names and cell is not answer.cell for cell in cells)
    happened = {
        "retyped": answer.cell.retyped,
        "defined_twice": is_twice,
        "other_cell": not is_twice and has_tags and answer.cell.grade_id != name + ANSWER_SUFFIX,
        "no_check": has_tags and checked_at < 0,
        "below_check": 0 <= checked_at < answer.number,
    }
    return [Notice(code, answer.cell.place, name) for code, did in happened.items() if did]


def file_notices(cells: list[CodeCell], label: str) -> Iterator[Notice]:
    """What would have spoilt a run of the whole notebook."""
    for cell in cells:
        if not parses(cell.python):
            yield Notice("syntax_error", cell.place)
        if cell.retyped and not cell.grade_id.endswith(ANSWER_SUFFIX):
            yield Notice("retyped_helper", cell.place)
        calls = (node for node in running(*statements(cell.python)) if isinstance(node, ast.Call))
        if any(stop in cell.python for stop in _STOPS):
            yield from (
                Notice("stop", cell.place, name) for name in map(called_name, calls) if name in _STOPS
            )
    if any("np." in cell.python for cell in cells) and not any("np" in cell.names for cell in cells):
        yield Notice("no_import", label, "import numpy as np")
    if not any(cell.grade_id for cell in cells):
        yield Notice("no_metadata", label)
