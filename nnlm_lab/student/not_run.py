"""Naming the cell to run, in place of a NameError, as after a restart of the kernel."""

import ast
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any

from nnlm_lab.assignment import Assignment, kit_assignments
from nnlm_lab.display import show
from nnlm_lab.errors import KitError
from nnlm_lab.language import N_, _
from nnlm_lab.notebooks.ipynb import Notebook
from nnlm_lab.syntax import bound_by, running, statements

GET_BACK = N_("To get back what was deleted, save and run: from nnlm_lab import update; update()")
_UNDER = N_('○ This cell needs `{name}`. First run the cell under "{heading}" that has this line:')
_AT_THE_TOP = N_("○ This cell needs `{name}`. First run the cell at the top that has this line:")
_DEFINES = re.compile("(def|class|from|import) ")
_HEADING = re.compile(r"^##+ ([^(\n]+)", re.M)


def on_name_error(
    shell: Any, kind: type, error: NameError, trace: TracebackType, tb_offset: Any = None
) -> None:
    """For IPython's `set_custom_exc`. The cell still counts as failed."""
    while trace.tb_next:
        trace = trace.tb_next
    frame = trace.tb_frame
    used = {*frame.f_code.co_names, *shell.user_ns} - shell.user_ns_hidden.keys()
    in_function = frame.f_code.co_name != "<module>"
    if frame.f_globals is shell.user_ns and (advice := cell_to_run(str(error.name), used, in_function)):
        show(advice)
    else:
        shell.showtraceback(tb_offset=tb_offset, running_compiled_code=True)


def cell_to_run(name: str, used: Collection[str], in_function: bool = False) -> str:
    """Advice that names the given cell that sets `name`, or "" if there is none.

    The notebook is known by the other names that are `used`. In a function, only an import or a definition
    is sought: any other name is more likely a slip that happens to be a variable of some example.
    """

    def shared_names(notebook: Notebook) -> int:
        return len({word for cell in notebook.cells for word in re.findall(r"\w+", cell.source)} & {*used})

    heading = ""
    for cell in max(_notebooks(), key=shared_names, default=Notebook([], {}, [])).cells:
        if cell.kind == "markdown":
            heading = [heading, *_HEADING.findall(cell.source)][-1].replace("`", "").strip()
        elif (line := _line_setting(name, cell.source)) and (_DEFINES.match(line) or not in_function):
            first = _(_UNDER if heading else _AT_THE_TOP, name=name, heading=heading)
            return "\n  ".join([first, line, _("Or use Run > Run All Above Selected Cell."), _(GET_BACK)])
    return ""


def _notebooks() -> list[Notebook]:
    with suppress(KitError):
        own = Assignment.described_in(Path.cwd()) or Assignment.described_in(Path(__file__).parents[2])
        assignments = [own] if own else kit_assignments()
        return [notebook for each in assignments for notebook in each.notebooks.values()]
    return []


def _line_setting(name: str, python: str) -> str:
    """The first line of the first statement that sets it, and not of a block around that."""
    nodes = [node for node in running(*statements(python)) if isinstance(node, ast.stmt)]
    setting = [node for node in nodes if name in bound_by(node)]
    first = min(setting, key=lambda node: (node.end_lineno, -node.lineno), default=None)
    return python.split("\n")[first.lineno - 1].strip() if first else ""
