"""The passages of notebooks, each with a note for its translator."""

import re
from collections.abc import Iterable

from nnlm_course.translation.passages import hidden_phrases, in_code, in_markdown
from nnlm_lab.assignment import ANSWER_SUFFIX
from nnlm_lab.notebooks.ipynb import Cell, Notebook

RETURNS = re.compile(r"^\s*returns:\s*(\S.*)", re.M | re.I)


def shown_passages(notebooks: Iterable[Notebook]) -> dict[str, str]:
    return {text: note for each in notebooks for cell in each.cells for text, note in _shown(cell).items()}


def master_passages(master: Notebook) -> dict[str, str]:
    """With all that `check` and `hint` may say of its own exercises. No code is run to find that."""
    found: dict[str, str] = {}
    declared = {cell.grade_id for cell in master.cells if "def cases(" in cell.source}
    for cell in master.cells:
        found |= _shown(cell)
        found |= dict.fromkeys(hidden_phrases(cell.source), "A hint, or the cause that follows '✗ name: '")
        if cell.grade_id.removesuffix(ANSWER_SUFFIX) in declared:
            for text in RETURNS.findall(cell.source):
                found[text.removesuffix('"""').rstrip(". ")] = "It completes 'It should return …'"
    return found


def _shown(cell: Cell) -> dict[str, str]:
    found: dict[str, str] = {}

    def note(text: str, kind: str) -> str:
        found.setdefault(text, kind)
        return text

    if cell.kind in ("code", "markdown"):
        (in_code if cell.kind == "code" else in_markdown)(cell.source, note)
    return found
