"""The passages of a notebook, for its catalogue."""

import re

from nnlm_course.translation.passages import in_cell
from nnlm_lab.notebooks.ipynb import Notebook

RETURNS = re.compile(r"^\s*returns:\s*(\S.*)", re.M | re.I)


def notebook_passages(notebook: Notebook) -> dict[str, str]:
    found: dict[str, str] = {}

    def note(text: str, kind: str) -> str:
        found.setdefault(text, kind)
        return text

    declared = {cell.grade_id for cell in notebook.cells if "def cases(" in cell.source}
    for cell in notebook.cells:
        in_cell(cell.kind, cell.source, note)
        if cell.grade_id.removesuffix("_answer") in declared:
            for text in RETURNS.findall(cell.source):
                note(text.removesuffix('"""').rstrip(". "), "It completes 'It should return …'")
    return found
