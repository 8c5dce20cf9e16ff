"""Finding the spot: the place in a student's own code where one change passes every visible case.

Only the place is ever reported, never the change. The changed code runs in the caller's process, with
no limit but one on its steps, so call this where a student's code is meant to run.
"""

import ast
import linecache
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

from nnlm_lab.checker.exam import Exam
from nnlm_lab.checker.spot.search import Fix, Search
from nnlm_lab.checker.spot.student_code import StudentCode
from nnlm_lab.checker.verdict import Spot


def find_spots(function: Callable[..., Any], exam: Exam) -> list[Spot]:
    """The spot, in a list that is empty if there is none.

    The function itself is never called: the search runs a copy that is made from its source in `linecache`.
    """
    if not exam.is_plain:
        return []
    code = StudentCode(function, exam.name, exam.others)
    if not code.units or not code.can_be_stopped:
        return []
    search = Search(code, exam)
    fixes = search.fixes()
    for fix in sorted(fixes, key=lambda fix: len(list(ast.walk(fix.node)))):
        if fix.like_for_like and search.is_complete and all(map(fix.overlaps, fixes)):
            return [_spot(fix, exam.name, whole_line=False)]
    # A right line can make up for a wrong one. So if changes in two lines would do, neither is blamed.
    innermost = [fix for fix in fixes if not any(fix.holds(other) for other in fixes)]
    lines = {_spot(fix, exam.name, whole_line=True) for fix in innermost}
    return list(lines) if len(lines) == 1 else []


def spots_as_json(function: Callable[..., Any], exam: dict[str, Any]) -> dict[str, Any]:
    """`find_spots` for another process. Read its reply with `valid_spots`."""
    return {"spots": [astuple(spot) for spot in find_spots(function, Exam.from_json(exam))]}


def _spot(fix: Fix, exercise: str, *, whole_line: bool) -> Spot:
    node, unit = fix.node, fix.unit
    line = linecache.getline(unit.filename, node.lineno).rstrip()
    source = line.strip()
    helper = unit.name if unit.name != exercise and isinstance(unit.tree, ast.FunctionDef) else ""
    if whole_line or node.end_lineno != node.lineno:
        return Spot(node.lineno, source, source, 0, helper)
    before = line.encode()[: node.col_offset].decode(errors="replace")  # Columns count bytes.
    text = line.encode()[node.col_offset : node.end_col_offset].decode(errors="replace")
    return Spot(node.lineno, text, source, len(before.lstrip()), helper)
