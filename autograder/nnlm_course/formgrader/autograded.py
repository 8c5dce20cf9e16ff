"""The notebooks that Formgrader shows: the masters' text, with a student's answers and the verdicts on them.

They hold no solution and no hidden case, so that they may be shown to the student.
"""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from nnlm_course.course.folder import Cell, Course, nbgrader_tags
from nnlm_course.grading.pictures import with_pictures
from nnlm_course.grading.results import ItemResult, StudentResult
from nnlm_course.lms.downloads import TIMESTAMP_FILE
from nnlm_course.lms.exchange import SECRET_FILE
from nnlm_lab.files import write_atomically
from nnlm_lab.notebooks.markers import HIDDEN_TESTS, without_blocks

FOR_THE_EXCHANGE = (TIMESTAMP_FILE, SECRET_FILE)  # `nbgrader release_feedback` reads them.
_STARTS_A_TAG = re.compile(r"<(?=[A-Za-z/!?])")


def write_autograded(
    course: Course, assignment: str, masters: dict[str, dict[str, Any]], result: StudentResult
) -> None:
    folder, handed_in = (
        course.autograded(assignment, result.student.id),
        course.submitted(assignment, result.student.id),
    )
    for name in FOR_THE_EXCHANGE:
        (folder / name).unlink(missing_ok=True)
        if (source := handed_in / name).is_file() and not source.is_symlink():
            write_atomically(folder / name, source.read_bytes())
    stems = {each.item.notebook for each in result.items.values()}
    for stale in folder.glob("*.ipynb"):
        if stale.stem not in stems:
            stale.unlink()
    for stem in stems:
        cells = [*_heading(result), *(_shown(cell, result) for cell in masters[stem]["cells"])]
        for cell in cells:
            if cell["cell_type"] == "markdown" and nbgrader_tags(cell).get("solution"):
                cell |= with_pictures(cell["source"], map(Path.read_bytes, result.all_files))
        numbered = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells)]
        metadata = {
            key: value for key, value in masters[stem].get("metadata", {}).items() if key != "widgets"
        }
        notebook = {"cells": numbered, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        write_atomically(folder / f"{stem}.ipynb", json.dumps(notebook))


def _heading(result: StudentResult) -> list[Cell]:
    lines = [f"Needs review, and has no score: {reason}" for reason in result.reasons]
    lines += [f"Not handed in: {stem}.ipynb" for stem in result.missing]
    lines += [*(f"Repaired: {repair}" for repair in result.repairs), *result.notes]
    cell: Cell = {"cell_type": "code", "metadata": {}, "source": "# About this work", "execution_count": None}
    return [cell | {"outputs": [_printed("\n".join(lines))]}] if lines else []


def _shown(cell: Cell, result: StudentResult) -> Cell:
    tags, shown = nbgrader_tags(cell), dict(cell)
    name, is_code = tags.get("grade_id", ""), cell["cell_type"] == "code"
    graded = result.items.get(name) or result.items.get(name.removesuffix("_answer"))
    if tags.get("solution") and tags.get("grade"):  # Code marked by hand is Markdown too, to show its plots.
        shown, is_code = {"cell_type": "markdown", "metadata": cell["metadata"]}, False
    if is_code:
        shown |= {
            "source": without_blocks(cell["source"], HIDDEN_TESTS).rstrip(),
            "execution_count": None,
            "outputs": _outputs(graded) if graded and tags.get("grade") else [],
        }
    if tags.get("solution"):
        shown.pop("attachments", None)
        absent = "No answer was found." if graded else "This is not graded."
        if graded and graded.answer:
            # Formgrader would run a script in a student's Markdown with the marker's rights.
            shown["source"] = graded.answer if is_code else _STARTS_A_TAG.sub("< ", graded.answer)
        else:
            shown["source"] = f"# {absent}" if is_code else f"*{absent}*"
    return shown


def _outputs(graded: ItemResult) -> list[dict[str, Any]]:
    if not graded.verdict:
        return []
    message = f"{replace(graded.verdict, evidence=()).message}\n  {graded.credit_note}".rstrip()
    if graded.verdict.status == "passed":
        return [_printed(message)]
    return [{"output_type": "error", "ename": "CheckFailed", "evalue": "", "traceback": [message]}]


def _printed(text: str) -> dict[str, Any]:
    return {"output_type": "stream", "name": "stdout", "text": text}
