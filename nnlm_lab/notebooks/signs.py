"""What the author wrote in a notebook, as digests. They tell notebooks apart, and give none of it away."""

import re
from collections.abc import Mapping
from functools import lru_cache

from nnlm_lab.language import N_, in_each_language
from nnlm_lab.notebooks.ipynb import Cell, Notebook
from nnlm_lab.notebooks.manifest import digest
from nnlm_lab.notebooks.markers import HIDDEN_TESTS, MARK_SCHEME, SOLUTION, blocks, without_blocks

CODE_STUB, TEXT_STUB = N_("YOUR CODE HERE"), N_("YOUR ANSWER HERE")
_STUBS = "|".join(map(re.escape, [*in_each_language(CODE_STUB), *in_each_language(TEXT_STUB)]))
STUB = re.compile(rf"(?:# *)?(?:{_STUBS})|raise NotImplementedError\(\)")
_DEFINITION = re.compile(r"^[ \t]{0,8}def +(\w+)", re.M)
_CHECK = re.compile(r"^check\((\w+)\)", re.M)
_SHORTEST_SIGN = 12


def given_text(cell: Cell) -> str:
    """What students get of a master's cell, or of a released one, without the stubs."""
    if cell.is_solution and not blocks(cell.source, SOLUTION) and not STUB.search(cell.source):
        return ""
    return STUB.sub("", without_blocks(cell.source, SOLUTION, HIDDEN_TESTS, MARK_SCHEME))


@lru_cache(maxsize=4096)  # Most lines are the same for a whole class.
def line_key(line: str) -> str:
    return digest(" ".join(line.split()).encode())


def cell_key(stem: str, number: int, cell: Cell) -> str:
    """What a cell is called from one release to the next."""
    return f"{stem}/{cell.grade_id or cell.stored.get('id', number)}"


def given_lines(notebooks: Mapping[str, Notebook]) -> dict[str, str]:
    """The `cell_key` for the `line_key` of each given line, or "" for a line that is in several cells."""
    lines: dict[str, str] = {}
    for stem, notebook in notebooks.items():
        for number, cell in enumerate(notebook.cells):
            for key in {line_key(line) for line in given_text(cell).split("\n")}:
                lines[key] = "" if key in lines else cell_key(stem, number, cell)
    return lines


def signs(notebook: Notebook) -> frozenset[str]:
    """Its prose, comments, tags and checks. Not its code: one assignment gives what another asks for."""
    found = {f"id {cell.grade_id}" for cell in notebook.cells if cell.grade_id}
    for cell in notebook.cells:
        lines = (line.strip() for line in given_text(cell).split("\n"))
        prose = (line for line in lines if cell.kind != "code" or line.startswith("# "))
        found.update(line for line in prose if len(line) >= _SHORTEST_SIGN)
    code = "\n".join(cell.source for cell in notebook.cells if cell.kind == "code")
    if checked := set(_CHECK.findall(code)):
        found.update(f"check {name}" for name in checked)
        found.update(f"given {name}" for name in set(_DEFINITION.findall(code)) - checked)
    return frozenset(map(line_key, found))
