"""Bringing a student's answers from earlier notebooks into the open one."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.display import show
from nnlm_lab.language import _
from nnlm_lab.run.here import run_here
from nnlm_lab.student.earlier_weeks import where_earlier_weeks_go
from nnlm_lab.student.saved_work import SavedWork
from nnlm_lab.student.solutions import never_passing


def earlier_answers(*names: str) -> Any:
    """Your saved answers, as functions: `one_hot, embed = earlier_answers("one_hot", "embed")`.

    One name gives one function. An answer that is missing raises NotImplementedError when it is called.
    """
    for name in names:
        stored_exam(name)  # Refuses a name that is no exercise.
    work = replace(SavedWork.read(Path.cwd()), wanted=names)
    verdicts = work.verdicts_on(names)  # It also finds the cells that are too slow to run in this kernel.
    borrowed = work.still_borrowed()
    found = run_here(replace(work.runner.work(borrowed), parameters={}), names, work.runner.files)
    if lent := [name for name in names if name in borrowed]:
        show("○ " + _("Borrowed, until your own passes: {names}.", names=", ".join(lent)))
    if missing := [name for name in names if verdicts[name].status == "unattempted" and name not in lent]:
        show("\n  ".join(_not_saved_yet(missing, work)))
    functions = tuple(never_passing(name, found[name]) if name in lent else found[name] for name in names)
    return functions[0] if len(functions) == 1 else functions


def _not_saved_yet(missing: list[str], work: SavedWork) -> list[str]:
    asked, advice = work.answers.asked, [*work.problems, *work.absent(missing)]
    if elsewhere := [name for name in missing if name not in (*work.runner.answers.supplied, *asked.homes)]:
        advice.append(where_earlier_weeks_go(elsewhere, asked))
    headline = _(
        "No saved answer yet: {names}. You can go on with all that does not call them.",
        names=", ".join(missing),
    )
    return [f"○ {headline}", *(advice or [_("Write them, save, and run this cell again.")])]
