"""The open notebook as it was run: its saved file, with the text of each cell as it ran since."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nnlm_lab.answers.answer_file import AnswerFile
from nnlm_lab.answers.code import definitions
from nnlm_lab.answers.combining import combined
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.language import N_, _
from nnlm_lab.student.kernel import Kernel
from nnlm_lab.student.saved_work import OPEN_NOTEBOOK, SavedWork
from nnlm_lab.syntax import arguments_of, as_python, names_made_in

SAVE_FIRST = N_("Save (Ctrl+S), and check again.")


@dataclass(frozen=True)
class OpenNotebook:
    """`work` holds this `file` in place of the saved one.

    `redefined` are the names that a cell which is not saved yet sets a second time. Its place then matters.
    `unplaced` is the code of the cells whose place is only a guess.
    """

    work: SavedWork
    file: AnswerFile
    kernel: Kernel
    saved_at: float = 0
    redefined: Collection[str] = ()
    unplaced: Collection[str] = ()

    @classmethod
    def read(cls, kernel: Kernel, name: str) -> "OpenNotebook | None":
        """The notebook in which `name` is being checked, if that is something which its folder asks for."""
        folder = kernel.notebook.parent if kernel.notebook else Path.cwd()
        saved = SavedWork.read(folder, unsaved="\n".join(run.source for run in kernel.runs))
        answers, told = saved.found, kernel.notebook and kernel.notebook.name
        if name not in answers.asked.homes:
            return None
        usual = answers.functions[name].file if name in answers.functions else None
        usual = usual or next(iter(answers.copies.get(answers.asked.homes[name], [])), None)
        old = next((file for file in answers.all_files if file.label == told), usual)
        if old and old.label == OPEN_NOTEBOOK:  # Colab gives it as it is in the browser.
            return cls(saved, old, kernel, math.inf)
        old = old if old and old.notebook else None
        saved_at = old.file.time[0] if old else 0
        stored = (
            [cell.stored | {"source": cell.source} for cell in old.notebook.cells]
            if old and old.notebook
            else []
        )
        cells, redefined = _as_run(stored, kernel, saved_at, name)
        unplaced = {as_python(cell["source"]).strip() for cell in cells if cell.get("unplaced")}
        metadata = old.notebook.metadata if old and old.notebook else {}
        content = json.dumps({"cells": [cell | {"outputs": []} for cell in cells], "metadata": metadata})
        file = AnswerFile(
            WorkFile(old.label if old else OPEN_NOTEBOOK, content.encode(), (math.inf,)), answers.asked
        )
        files = [file, *(each for each in answers.all_files if each is not old)]
        work = replace(saved, found=combined(answers, files, {}))
        return cls(work, file, kernel, saved_at, redefined, unplaced)

    def defines(self, names: Collection[str]) -> bool:
        return any(name in cell.names for cell in self.file.cells for name in names)

    def remarks(self, name: str) -> list[str]:
        """Why the function that was tried may not be the one that the student has in mind."""
        answer, remarks = self.work.answers.functions.get(name), []
        if answer and answer.file is not self.file:
            return [
                _(
                    "{file} counts, and not this file. Work in it, or move it out of {folder}.",
                    file=answer.file.label,
                    folder=self.work.folder,
                )
            ]
        last = next((run for run in reversed(self.kernel.runs) if name in run.binds), None)
        ran, texts = (
            as_python(last.source).strip() if last else "",
            {c.python.strip() for c in self.file.cells},
        )
        if last and last.time < self.saved_at and ran not in texts:
            remarks.append(
                _("The cell of {name} was changed after it last ran. Run it, and check again.", name=name)
            )
        attempts = [each for each in definitions(self.file.cells, name) if each.attempted]
        if attempts and (code := attempts[-1].cell.python.strip()) in self.unplaced and code != ran:
            remarks.append(_(SAVE_FIRST))
        attempts = [each for each in attempts if each.cell.python.strip() not in self.unplaced]
        lower = [each for each in attempts if each.cell.place != attempts[0].cell.place]
        if answer and answer.definition in lower:
            remarks.append(
                _(
                    "{name} is defined again lower down, in {place}, and that one counts. Keep only one.",
                    name=name,
                    place=answer.place,
                )
            )
        elif places := [each.cell.place for each in lower if each.cell.python.strip() == ran]:
            remarks.append(
                _(
                    "{name} is defined again lower down, in {place}, and that one ran last. Keep only one.",
                    name=name,
                    place=places[0],
                )
            )
        return remarks


def _as_run(
    saved: list[dict[str, Any]], kernel: Kernel, saved_at: float, name: str
) -> tuple[list[dict[str, Any]], set[str]]:
    """Cells that cannot be placed by their id stand in the order that they ran, and end with the check."""
    runs, ids = kernel.since(saved_at), {cell.get("id") for cell in saved}
    texts = {run.cell: run.source for run in runs if run.cell}
    cells = [cell | {"source": texts.get(cell.get("id", ""), cell["source"])} for cell in saved]
    has_ids, known = any(run.cell in ids for run in kernel.runs), {cell["source"].strip() for cell in cells}
    new = [run for run in runs if run.source.strip() and (not run.cell or run.cell not in ids)]
    while new and new[0].source.strip() in known:
        del new[0]  # It is a saved cell, run as it stands.
    added = [
        {"cell_type": "code", "source": text, "unplaced": True}
        for text in reversed(dict.fromkeys(run.source for run in new[::-1]))
    ]
    checks = [number for number, cell in enumerate(cells) if _checks(cell, name)]
    if not checks or has_ids and kernel.runs[-1] in new:
        return cells + added, set()
    in_both = _names(cells) & _names(added) if has_ids else set()
    return [*cells[: checks[-1]], *added, *cells[checks[-1] :]], in_both


def _checks(cell: dict[str, Any], name: str) -> bool:
    return cell.get("cell_type") == "code" and name in arguments_of("check", as_python(cell["source"]))


def _names(cells: list[dict[str, Any]]) -> set[str]:
    code = (as_python(cell["source"]) for cell in cells if cell.get("cell_type") == "code")
    return {name for python in code for name in names_made_in(python)}
