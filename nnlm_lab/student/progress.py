"""How far a student has come, across their notebooks."""

import os
from collections import defaultdict
from pathlib import Path

from nnlm_lab.checker.inspecting import callers_names
from nnlm_lab.checker.verdict import MARKS
from nnlm_lab.display import show
from nnlm_lab.language import _
from nnlm_lab.student.saved_work import SavedWork
from nnlm_lab.student.unsaved import unsaved_warnings

_WIDTH = 52  # Characters that fit a narrow window, beside JupyterLab's file browser.


def progress() -> None:
    """Try every saved answer as grading will, and warn of any that was run but not saved."""
    if "NBGRADER_EXECUTION" in os.environ:  # An endless loop in one answer would hold up the grader again.
        return
    work = SavedWork.read(Path.cwd())
    verdicts, borrowed, rows = work.verdicts, work.still_borrowed(), defaultdict(list)
    for name, verdict in verdicts.items():
        label = _("{name} (borrowed)", name=name) if name in borrowed else name
        rows[work.answers.asked.homes[name]].append(f"{MARKS[verdict.status]} {label}")
    lines = [line for notebook, marks in rows.items() for line in (notebook, *_wrapped(marks))]
    if quiz := [work.quiz_verdict(name) for name in work.answers.questions]:
        right = sum(each.status == "passed" for each in quiz)
        lines.append(_("quiz: {right} of {count} right", right=right, count=len(quiz)))
        lines += _wrapped([f"✗ {each.name}" for each in quiz if each.status == "failed"])
    passed = sum(verdict.status == "passed" for verdict in verdicts.values())
    mark = "✓ " if passed == len(verdicts) and all(each.status != "failed" for each in quiz) else ""
    headline = _("{passed} of {count} exercises pass, as saved.", passed=passed, count=len(verdicts))
    show("\n  ".join([mark + headline, *lines, *work.gaps(), *map(str, work.answers.copy_notices)]))
    for warning in unsaved_warnings(work, callers_names(), verdicts):
        show(f"✗ {warning}")


def _wrapped(marks: list[str]) -> list[str]:
    lines: list[str] = []
    for mark in marks:
        if not lines or len(lines[-1]) + len(mark) > _WIDTH:
            lines.append("")
        lines[-1] += f"  {mark}"
    return lines
