"""The code of a notebook or a .py file, and where each answer stands in it."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import decode_source

from nnlm_lab.assignment import ANSWER_SUFFIX
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.notebooks.ipynb import Notebook
from nnlm_lab.syntax import (
    Function,
    arguments_of,
    as_python,
    bound_by,
    called_name,
    names_set_in,
    parses,
    parts,
    running,
    statements,
    text_of,
)

MAX_CHARACTERS = 500_000

_DEFINITIONS = Function | ast.ClassDef | ast.alias
_FENCE = re.compile(r"\A\s*```\w*|```\s*\Z")
_LOOKS_LIKE_CODE = re.compile(r"^(?:def \w+\(|class \w|import \w|from \S+ import |\w+ *= )", re.M)


@dataclass(frozen=True)
class CodeCell:
    """`place` is what messages call it. A `retyped` one is no longer a code cell in its notebook."""

    place: str
    python: str
    grade_id: str = ""
    retyped: bool = False

    @cached_property
    def names(self) -> frozenset[str]:
        """What it binds. An answer cell may be so broken that only its tag still tells."""
        is_wrecked = self.grade_id.endswith(ANSWER_SUFFIX) and not parses(self.python)
        tagged = {self.grade_id.removesuffix(ANSWER_SUFFIX)} if is_wrecked else set()
        return names_set_in(self.python) | tagged

    @property
    def checked(self) -> tuple[str, ...]:
        return arguments_of("check", self.python)


@dataclass(frozen=True)
class Definition:
    """`number` is its cell's among the code. It has no `node` if it is the cell as a whole."""

    number: int
    cell: CodeCell
    node: ast.stmt | None

    @property
    def source(self) -> str:
        return text_of(self.node, self.cell.python) if self.node else self.cell.python.strip("\n")

    @cached_property
    def attempted(self) -> bool:
        """False for a function that does nothing, or that raises NotImplementedError before a return."""
        if isinstance(self.node, ast.ClassDef):
            return not any(isinstance(each, Function) and _raises_at_once(each) for each in self.node.body)
        if not isinstance(self.node, Function):
            return True
        does_nothing = (
            isinstance(step, ast.Pass) or isinstance(step, ast.Expr) and isinstance(step.value, ast.Constant)
            for step in self.node.body
        )
        return not _raises_at_once(self.node) and not all(does_nothing)


def notebook_code(notebook: Notebook, label: str, skipped: Collection[str] = ()) -> list[CodeCell]:
    """The cells that are run, and text cells with code that they lack. `skipped` are sources to leave out."""
    _refuse_if_long(sum(len(cell.source) for cell in notebook.cells if cell.kind == "code"), label)
    cells, room = [], MAX_CHARACTERS
    for number, cell in enumerate(notebook.cells, 1):
        place = _("{file}, cell {number}", file=label, number=number)
        if cell.kind == "code":
            if not cell.is_skipped and cell.source not in skipped:
                cells += _apart(CodeCell(place, as_python(cell.source), cell.grade_id))
        elif _LOOKS_LIKE_CODE.search(cell.source) and (room := room - len(cell.source)) > 0:
            python = as_python(_FENCE.sub("", cell.source))
            if cell.grade_id.endswith(ANSWER_SUFFIX) or (parses(python) and not cell.is_solution):
                cells.append(CodeCell(place, python, cell.grade_id, retyped=True))
    in_code = [cell for cell in cells if not cell.retyped]
    return [cell for cell in cells if not cell.retyped or not all(_has(in_code, name) for name in cell.names)]


def script_code(content: bytes, label: str) -> list[CodeCell]:
    _refuse_if_long(len(content), label)
    try:
        python = as_python(decode_source(content))
    except (SyntaxError, UnicodeDecodeError, LookupError) as error:
        raise KitError(_("{file} is not Python source in UTF-8. Save it as UTF-8.", file=label)) from error
    return [CodeCell(label, part) for part in ([python] if parses(python) else parts(python))]


def definitions(cells: list[CodeCell], name: str) -> list[Definition]:
    """Where a function is defined. `name = np.zeros(3)` only uses its name again."""
    found = []
    for number, cell in enumerate(cells):
        is_tagged = cell.grade_id == name + ANSWER_SUFFIX
        if is_tagged or name in cell.names:
            nodes = [node for node in statements(cell.python) if _defines(node, name)]
            is_whole = not parses(cell.python) or (is_tagged and not nodes and statements(cell.python))
            found += [Definition(number, cell, node) for node in ([None] if is_whole else nodes)]
    return found


def last_check(cells: list[CodeCell], name: str) -> int:
    return max((number for number, cell in enumerate(cells) if name in cell.checked), default=-1)


def the_definition(cells: list[CodeCell], name: str) -> Definition | None:
    """The last attempt above the last check; or else the one in its answer cell; or else the last one."""
    checked_at, tag = last_check(cells, name), name + ANSWER_SUFFIX

    def rank(each: Definition) -> tuple[bool, ...]:
        is_above = each.number <= checked_at
        return each.attempted, parses(each.cell.python), is_above, not is_above and each.cell.grade_id == tag

    return max(reversed(definitions(cells, name)), key=rank, default=None)


def two_returns(source: str) -> str:
    """A remark for a function in which a `return` is followed by another, as when two options are active."""
    bodies = (node.body for node in statements(source) if isinstance(node, Function))
    count = sum(isinstance(node, ast.Return) for node in next(bodies, []))
    remark = _(
        "{count} `return` lines are active, and only the first runs. Keep one, and put # before the rest.",
        count=count,
    )
    return remark if count > 1 else ""


def _has(cells: list[CodeCell], name: str) -> bool:
    """Whether they bind a name, and not just to a blank."""
    found = the_definition(cells, name)
    return found.attempted if found else any(name in cell.names for cell in cells)


def _apart(cell: CodeCell) -> list[CodeCell]:
    """A syntax error in one of several functions must not spoil the others."""
    has_several = not cell.grade_id and len(re.findall(r"^def ", cell.python, re.M)) > 1
    if has_several and not parses(cell.python):
        return [replace(cell, python=part) for part in parts(cell.python)]
    return [cell]


def _defines(node: ast.stmt, name: str) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return name in bound_by(node) and isinstance(node.value, ast.Lambda | ast.Name | ast.Attribute)
    return any(name in bound_by(each) for each in running(node) if isinstance(each, _DEFINITIONS))


def _raises_at_once(function: Function) -> bool:
    for step in function.body:
        if isinstance(step, ast.Raise) and called_name(step.exc) == "NotImplementedError":
            return True
        if any(isinstance(node, ast.Return) for node in running(step)):
            return False
    return False


def _refuse_if_long(characters: int, label: str) -> None:
    if characters > MAX_CHARACTERS:
        raise KitError(
            _("{file} holds more than {most:,} characters of code.", file=label, most=MAX_CHARACTERS)
        )
