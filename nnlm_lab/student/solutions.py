"""The answers, for a learner who is stuck. They are a file in the learner's folder, never in this package."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

from nnlm_lab.assignment import QUIZ_PREFIX
from nnlm_lab.checker.inspecting import callers_names, home_of
from nnlm_lab.checker.observing import UNDER_TEST, Borrowed
from nnlm_lab.display import show
from nnlm_lab.errors import KitError
from nnlm_lab.files import data_folder
from nnlm_lab.language import N_, _
from nnlm_lab.run.here import run_here
from nnlm_lab.run.notebook import Work
from nnlm_lab.run.verdicts import data_files
from nnlm_lab.student.pieces import verdict_on
from nnlm_lab.student.saved_work import SavedWork
from nnlm_lab.student.solutions_file import borrowed_names, note_borrowed, stored_solutions

Function = Callable[..., Any]

_NONE = N_("There is no solution in this folder. Your instructor may release them after the deadline.")


def solution(name: Function | str) -> None:
    """Show an exercise's solved function, or the model answer to a written question that you have tried."""
    name, stored = getattr(name, "__name__", str(name)), stored_solutions()
    if not stored:
        show(f"○ {_(_NONE)}")
    elif name.startswith(QUIZ_PREFIX):
        show(_("The quiz has no solutions: the plot or table by a question holds its answer."))
    elif name not in stored["written"]:
        code = _find(name, stored, "functions")
        show(_("A solution of {name}. Read it, then write your own from memory.", name=name))
        show(code, markdown="```python\n{}\n```")
    elif SavedWork.read(Path.cwd()).answers.written.get(name):
        show(stored["written"][name], markdown="{}")
    else:
        show("○ " + _("Write your own answer first, and save the notebook (Ctrl+S). Then run this again."))


def borrow(name: Function | str) -> Function:
    """The solved function, to go on with: `embed = borrow("embed")`. It never passes, and earns no points.

    Once your own passes, you get that.
    """
    name, stored = getattr(name, "__name__", str(name)), stored_solutions()
    if not stored:
        raise KitError(_(_NONE))
    _find(name, stored, "sources")
    if callable(own := callers_names().get(name)) and verdict_on(name, own).status == "passed":
        show("✓ " + _("Your own {name} passes, so nothing is borrowed. You can delete this line.", name=name))
        return own
    solved = run_here(Work({}, {}, stored["sources"], [name]), [name], data_files(data_folder()))[name]
    note_borrowed(Path(), {name, *borrowed_names(Path())})
    lines = [
        "○ " + _("{name} is borrowed, and earns no points.", name=name),
        _('To use it here, write `{name} = borrow("{name}")` below its check.', name=name),
        _("Later notebooks get it from their earlier_answers cell, until your own passes and is saved."),
    ]
    show("\n  ".join(lines))
    return never_passing(name, solved)


def never_passing(name: str, solved: Function) -> Function:
    """A solution that works, but not while its own exercise is checked."""
    if isinstance(solved, type):
        init: Function = solved.__init__  # type: ignore[misc]
        solved.__init__ = never_passing(name, init)  # type: ignore[misc]
        return solved

    @wraps(solved)
    def borrowed(*args: Any, **kwargs: Any) -> Any:
        if UNDER_TEST.get() == name:
            raise Borrowed
        return solved(*args, **kwargs)

    del borrowed.__wrapped__  # The checker must not take the solution for the learner's code.
    vars(borrowed)["__home__"] = home_of(solved)
    return borrowed


def next_steps(name: str, *, is_question: bool) -> list[str]:
    """What is left after the last hint."""
    steps = (
        [] if is_question else [_('example("{name}") returns a small case and its right result.', name=name)]
    )
    with suppress(KitError):
        if name in stored_solutions().get("functions", {}):
            steps.append(
                _('solution("{name}") shows the answer.', name=name)
                if is_question
                else _('solution("{name}") shows the answer, and borrow("{name}") lets you go on.', name=name)
            )
    return steps


def _find(name: str, stored: dict[str, Any], kind: str) -> str:
    if name not in stored[kind]:
        known = ", ".join([*stored[kind], *stored["written"]])
        raise KitError(
            _(
                "There is no solved function called {name!r}. This folder has answers to: {known}.",
                name=name,
                known=known,
            )
        )
    return stored[kind][name]
