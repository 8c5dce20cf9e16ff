"""What a student calls in a notebook: check and hint."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nnlm_lab.answers.code import two_returns
from nnlm_lab.answers.quiz import is_readable, not_plain, quiz_verdict
from nnlm_lab.assignment import QUIZ_PREFIX
from nnlm_lab.checker.custom import names_needed
from nnlm_lab.checker.exam import exam_names, stored_exam
from nnlm_lab.checker.inspecting import callers_names, failed_redefinition, source_of
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe_error
from nnlm_lab.checker.spot import find_spots
from nnlm_lab.checker.syntax_errors import from_syntax_error
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.display import show
from nnlm_lab.errors import KitError
from nnlm_lab.files import data_folder
from nnlm_lab.language import N_, _
from nnlm_lab.run.failures import MISSING_LIBRARY, OUTSIDE
from nnlm_lab.run.guard import OutOfTime, time_limit, working_in
from nnlm_lab.run.here import scratch_folder
from nnlm_lab.run.limits import OWN_LIMITS
from nnlm_lab.run.names import names_used
from nnlm_lab.run.verdicts import is_stopped, with_remark
from nnlm_lab.student.kernel import this_kernel
from nnlm_lab.student.open_notebook import OpenNotebook
from nnlm_lab.student.pieces import Pieces, try_function
from nnlm_lab.student.saved_work import own_worker
from nnlm_lab.student.solutions import next_steps

Function = Callable[..., Any]

_NO_FUNCTION = N_("{name} is not a function now. Run its answer cell, then check it by its name.")

_hints_given: Counter[str] = Counter()
this_kernel()  # From here on, the cells that are run are noted.


class NotPassed(KitError):
    """How a check tells nbgrader that it earns no points."""


def check(function: Function | str) -> None:
    """Try an answer, and say whether it is right and, if it is not, why. A tick means that grading agrees."""
    name, answer = _identify(function, names := callers_names())
    notebook, printed = _open_notebook(name), ""
    if error := failed_redefinition(name, names):
        verdict = _unreadable(name, error)
    elif name.startswith(QUIZ_PREFIX):
        verdict = _try_quiz(name, answer)
    elif notebook and is_stopped(notebook.graded) and not notebook.remarks:
        verdict = notebook.graded  # Only another process can stop every endless answer.
    else:
        verdict, printed = try_function(name, answer)
    if notebook and verdict.status == "passed":
        verdict = notebook.confirmed(verdict, names_used(answer, names))
    elif verdict.status == "failed" and not error and not name.startswith(QUIZ_PREFIX):
        verdict = _explained(verdict, answer, names, notebook)
    if _in_nbgrader() and verdict.status != "passed":
        raise NotPassed(verdict.message)
    remarks = notebook.remarks if notebook and verdict.status != "passed" else []
    show(with_remark(verdict, *remarks, "" if error else two_returns(source_of(answer))).message)
    if notebook:
        own_worker().start()  # Where each job needs a new process, the next one starts meanwhile.
    if printed:
        show(_("On the first case, {name} printed:", name=name) + f"\n{printed.rstrip()}")


def hint(exercise: Function | str) -> None:
    """Give one more hint each time. The last is a tiny example worked by hand."""
    name = exercise if isinstance(exercise, str) else _identify(exercise, callers_names())[0]
    if name.startswith(QUIZ_PREFIX):
        show(
            _("The quiz has no hints, but it is open book: the plot or table by a question holds its answer.")
        )
        return
    hints = stored_exam(name).hints
    _hints_given[name] = given = min(_hints_given[name] + 1, len(hints))
    headline = _("Hint {number} of {count} for {name}.", number=given, count=len(hints), name=name)
    numbered = [f"{number}. {_(text)}" for number, text in enumerate(hints[:given], start=1)]
    if given < len(hints):
        show("\n".join([f"{headline} {_('Run this again for the next.')}", *numbered]))
    else:
        show("\n".join([headline, *numbered, *next_steps(name, is_question=bool(stored_exam(name).key))]))


def _open_notebook(name: str) -> OpenNotebook | None:
    kernel = this_kernel()
    if _in_nbgrader() or not (kernel and kernel.runs):
        return None
    own_worker().start()
    return OpenNotebook.read(kernel, name)


def _explained(
    verdict: Verdict, function: Function, names: dict[str, Any], notebook: OpenNotebook | None
) -> Verdict:
    """A failure, with what is known of its cause: a wrong piece, a cell that did not run, or a spot."""
    exam = stored_exam(verdict.name)
    used = names_used(function, names) | names_needed(exam.run)
    verdict = Pieces(used - {verdict.name}, names).blame(verdict)
    if notebook and verdict.mistake == "undefined_name":
        if notebook.graded.mistake in (MISSING_LIBRARY, OUTSIDE):
            return notebook.graded  # It knows why the name has no value.
        if notebook.graded.mistake != "undefined_name" and notebook.defines(verdict.quoted):
            advice = _("Run the cell that defines it, or use Run > Run All Above Selected Cell.")
            return replace(verdict, advice=advice)
    if not verdict.needs_spot or _in_nbgrader():
        return verdict
    if notebook:
        graded = notebook.graded
        is_same = graded.cause == verdict.cause and set(verdict.evidence) <= set(graded.evidence)
        return notebook.work.runner.with_spot(verdict, exam) if is_same else verdict
    source_of(function)  # The guard would keep its file from being read.
    with scratch_folder({}) as folder, working_in(folder):
        return verdict.with_spots(find_spots(function, exam))


def _unreadable(name: str, error: SyntaxError) -> Verdict:
    if not name.startswith(QUIZ_PREFIX):
        return judge(stored_exam(name), observe_error(error))
    source = (error.text or "").strip()
    line = _("Line {number}: {source}", number=error.lineno, source=source)
    return from_syntax_error(error.msg, source).verdict(name, [line])


def _try_quiz(name: str, function: Function) -> Verdict:
    source = source_of(function)
    try:
        with time_limit(OWN_LIMITS.seconds):
            answer = function()
    except NotImplementedError:
        answer = None
    except OutOfTime:
        return not_plain(name)
    except Exception as error:
        cause = _("it raised {type}: {error}.", type=type(error).__name__, error=error)
        return Verdict(name, "failed", cause, advice=_("Return a number, or text in quotes."))
    if answer is not None and source and not is_readable(source):  # What passes here must score in grading.
        return not_plain(name)
    return quiz_verdict(name, answer, data_folder())


def _identify(function: Function | str, names: dict[str, Any]) -> tuple[str, Function]:
    """An answer and its exercise. A lambda or a library's function is known by the notebook's name for it."""
    name = function if isinstance(function, str) else getattr(function, "__name__", "")
    answer = names.get(name) if isinstance(function, str) else function
    if name not in exam_names() and not name.startswith(QUIZ_PREFIX):
        aliases = (each for each, value in names.items() if value is function)
        name = next((each for each in aliases if each in exam_names() or each.startswith(QUIZ_PREFIX)), name)
    if not callable(answer):
        raise KitError(_(_NO_FUNCTION, name=name or type(function).__name__))
    return name, answer


def _in_nbgrader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ
