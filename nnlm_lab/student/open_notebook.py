"""The open notebook as it was run: its saved file, with the text of each cell as it ran since.

Its messages give no cell's number, as a kernel is not told of every cell that is added, nor of its place.
"""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from nnlm_lab.answers.answer_file import AnswerFile
from nnlm_lab.answers.code import definitions
from nnlm_lab.answers.combining import combined
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.assignment import QUIZ_PREFIX
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import N_, _
from nnlm_lab.run.failures import OUTSIDE
from nnlm_lab.run.notebook import answer_tried
from nnlm_lab.run.verdicts import is_stopped
from nnlm_lab.student.kernel import Kernel
from nnlm_lab.student.saved_work import OPEN_NOTEBOOK, SavedWork
from nnlm_lab.syntax import arguments_of, as_python, names_made_in

_SAVE_FIRST = N_("Save (Ctrl+S), and check again.")
_OTHER_FILE = N_("{file} counts, and not this file. Work in it, or move it out of {folder}.")
_CHANGED = N_("The cell of {name} was changed after it last ran. Run it, and check again.")
_LOWER_COUNTS = N_("{name} is defined again lower down, in {place}, and that one counts. Keep only one.")
_LOWER_RAN = N_("{name} is defined again lower down, in {place}, and that one ran last. Keep only one.")
_FROM_THE_TOP = N_(
    "Grading runs your cells from the top, without those that you have deleted or changed.\n"
    "Save, and use Kernel > Restart Kernel and Run Up to Selected Cell. Fix what then fails."
)

_slow_statements: dict[str, str] = {}  # So that a slow cell of the student's delays only the first check.


@dataclass(frozen=True)
class OpenNotebook:
    """The notebook in which `name` is being checked. `work` holds this `file` in place of the saved one.

    `unplaced` is the code of the cells whose place is only a guess. It matters for the names in `redefined`,
    which a saved cell sets too.
    """

    name: str
    work: SavedWork
    file: AnswerFile
    kernel: Kernel
    saved_at: float = math.inf
    unplaced: Collection[str] = ()
    redefined: Collection[str] = ()

    @classmethod
    def read(cls, kernel: Kernel, name: str) -> Self | None:
        """None if its folder does not ask for `name`."""
        path = kernel.notebook
        code = "\n".join(run.source for run in kernel.runs)
        answers = (work := SavedWork.read(path.parent if path else Path.cwd(), unsaved=code)).found
        if name not in answers.asked.homes:
            return None
        told = (file for file in answers.all_files if path and file.label == path.name)
        old = next(told, answers.homes.get(name))
        if not (old and old.notebook):
            old = AnswerFile(WorkFile(OPEN_NOTEBOOK, b'{"cells": []}', (0,)), answers.asked)
        elif old.label == OPEN_NOTEBOOK:  # Colab gives it as it is in the browser.
            return cls(name, work, old, kernel)
        assert old.notebook
        saved = [cell.stored | {"source": cell.source, "outputs": []} for cell in old.notebook.cells]
        cells, unplaced, redefined = _as_run(saved, kernel, saved_at := old.file.time[0], name)
        content = json.dumps({"cells": cells, "metadata": old.notebook.metadata}).encode()
        file = AnswerFile(WorkFile(old.label, content, (math.inf,)), answers.asked)
        found = combined(answers, [file, *(each for each in answers.all_files if each is not old)], {})
        return cls(name, replace(work, found=found), file, kernel, saved_at, unplaced, redefined)

    @cached_property
    def graded(self) -> Verdict:
        """What grading will say of the answer, once the notebook is saved."""
        if self.name.startswith(QUIZ_PREFIX):
            return self.work.quiz_verdict(self.name)
        slow = self.work.runner.slow
        slow |= _slow_statements
        verdict = self.work.verdicts_on([self.name])[self.name]
        if verdict.mistake == OUTSIDE and _slow_statements:  # One that it needs may be quick by now.
            slow.clear()
            verdict = self.work.verdicts_on([self.name])[self.name]
        _slow_statements.clear()
        _slow_statements.update({step: why for step, why in slow.items() if not answer_tried(step)})
        return verdict

    def confirmed(self, passed: Verdict, used: set[str]) -> Verdict:
        """A tick stands only if grading will give it too. `used` are the names that the answer reads."""
        graded, answer = self.graded, self.work.answers.functions.get(self.name)
        if {self.name, *used}.intersection(self.redefined):  # Then `graded` rests on a guess.
            cause = _("it is right in this kernel, but a new cell is not saved yet, and its place matters.")
            return Verdict(self.name, "unattempted", cause, advice=_(_SAVE_FIRST))
        if graded.status == "passed":
            return passed
        place = answer.place if answer and answer.file is not self.file else self.file.label
        reason = _("In {place}: {cause}", place=place, cause=graded.cause or _("it is not attempted."))
        advice = graded.advice if graded.mistake == OUTSIDE or is_stopped(graded) else _(_FROM_THE_TOP)
        cause = _("it is right in this kernel, but not as grading will read it.")
        evidence = (reason, *graded.evidence, *self.work.problems)
        return Verdict(self.name, "failed", cause, evidence, "" if self.remarks else advice, "only_in_kernel")

    def defines(self, names: Collection[str]) -> bool:
        return any(name in cell.names for cell in self.file.cells for name in names)

    @cached_property
    def remarks(self) -> list[str]:
        """Why the kernel's function may not be the one that is graded."""
        answer = self.work.answers.functions.get(self.name)
        if answer and answer.file is not self.file:
            return [_(_OTHER_FILE, file=answer.file.label, folder=self.work.folder)]
        last = self.kernel.last_setting(self.name)
        ran, remarks = as_python(last.source).strip() if last else "", []
        if last and last.time < self.saved_at and all(ran != cell.python.strip() for cell in self.file.cells):
            remarks.append(_CHANGED)
        attempts = [each for each in definitions(self.file.cells, self.name) if each.attempted]
        placed = [each for each in attempts if each.cell.python.strip() not in self.unplaced]
        if attempts and attempts[-1] not in placed and attempts[-1].cell.python.strip() != ran:
            remarks.append(_SAVE_FIRST)
        lower = [each for each in placed if each.cell.place != placed[0].cell.place]
        if answer and answer.definition in lower:
            remarks.append(_LOWER_COUNTS)
        elif any(each.cell.python.strip() == ran for each in lower):
            remarks.append(_LOWER_RAN)
        return [_(remark, name=self.name, place=self.file.label) for remark in remarks]


def _as_run(
    saved: list[dict[str, Any]], kernel: Kernel, saved_at: float, name: str
) -> tuple[list[dict[str, Any]], set[str], set[str]]:
    """The cells, `unplaced` and `redefined`. Cells with no known id go above the check, as they ran."""
    runs, ids = kernel.since(saved_at), {cell.get("id") for cell in saved}
    texts = {run.cell: run.source for run in runs if run.cell}
    cells = [cell | {"source": texts.get(cell.get("id", ""), cell["source"])} for cell in saved]
    has_ids, known = any(run.cell in ids for run in kernel.runs), {cell["source"].strip() for cell in cells}
    new = [run for run in runs if run.source.strip() and (not run.cell or run.cell not in ids)]
    while new and new[0].source.strip() in known:
        del new[0]  # It is a saved cell, run as it stands.
    sources = list(dict.fromkeys(run.source for run in new[::-1]))[::-1]  # Each at its last run.
    added = [{"cell_type": "code", "source": source} for source in sources]
    unplaced = {as_python(source).strip() for source in sources}
    code = [as_python(cell["source"]) if cell.get("cell_type") == "code" else "" for cell in cells]
    checks = [number for number, python in enumerate(code) if name in arguments_of("check", python)]
    if not checks or has_ids and kernel.runs[-1] in new:  # The check is itself a new cell.
        return cells + added, unplaced, set()
    redefined = _names(code) & _names(unplaced) if has_ids else set()
    return [*cells[: checks[-1]], *added, *cells[checks[-1] :]], unplaced, redefined


def _names(code: Collection[str]) -> set[str]:
    return {name for python in code for name in names_made_in(python)}
