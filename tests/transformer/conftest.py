import ast
import contextlib
import io
from types import SimpleNamespace

import pytest

from nnlm_lab.assignment import Assignment
from nnlm_lab.files import kit_path
from nnlm_lab.notebooks.markers import solved_text

KIT_CALLS = ("check(", "progress(", "plots.", "earlier_answers(", "with my_functions(")


def read_lessons():
    """All that the four masters define, without their checks, examples and figures."""
    names = {"__name__": "__main__"}
    for notebook in Assignment.read(kit_path("solutions") / "transformer").notebooks.values():
        cells = (solved_text(cell.source) for cell in notebook.cells if cell.kind == "code")
        for node in (node for source in cells for node in ast.parse(source).body):
            if not any(call in ast.unparse(node) for call in KIT_CALLS):
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(compile(ast.Module([node], []), "<master>", "exec"), names)
    return SimpleNamespace(**names)


@pytest.fixture(scope="session")
def lessons():
    return read_lessons()
