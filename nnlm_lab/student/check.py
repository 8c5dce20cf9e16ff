"""What a student calls in a notebook: check and hint."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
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
from nnlm_lab.language import _
from nnlm_lab.run.failures import MISSING_LIBRARY, OUTSIDE
from nnlm_lab.run.guard import OutOfTime, time_limit, working_in
from nnlm_lab.run.limits import OWN_LIMITS
from nnlm_lab.run.names import names_used
from nnlm_lab.run.verdicts import is_stopped, with_remark
from nnlm_lab.student.kernel import this_kernel
from nnlm_lab.student.open_notebook import SAVE_FIRST, OpenNotebook
from nnlm_lab.student.pieces import Pieces, try_function
from nnlm_lab.student.saved_work import own_worker
from nnlm_lab.student.solutions import next_steps

Function = Callable[..., Any]

_hints_given: Counter[str] = Counter()
_slow_steps: dict[str, str] = {}  # So that a slow cell of the student's delays only the first check.
this_kernel()  # From here on, the cells that are run are noted.


class NotPassed(KitError):
    """How a check tells nbgrader that it earns no points."""


def check(function: Function | str) -> None:
    """Try an answer, and say whether it is right and, if it is not, why. A tick means that grading agrees."""
    name, answer = _identify(function, names := callers_names())
    kernel = None if _in_nbgrader() else this_kernel()
    if kernel and kernel.runs:
        own_worker().start()
    notebook = OpenNotebook.read(kernel, name) if kernel and kernel.runs else None
    error, printed = failed_redefinition(name, names), ""
    if name.startswith(QUIZ_PREFIX):
        verdict = _try_quiz(name, answer, error)
        if notebook and verdict.status == "passed":
            verdict = _if_graded_alike(verdict, notebook.work.quiz_verdict(name), notebook, {name})
    elif error:
        verdict = judge(stored_exam(name), observe_error(error))
    else:
        verdict, printed = _try(name, answer, names, notebook)
    if _in_nbgrader() and verdict.status != "passed":
        raise NotPassed(verdict.message)
    remarks = notebook.remarks(name) if notebook and verdict.status != "passed" else []
    if not error:
        remarks.append(two_returns(source_of(answer)))
    show(with_remark(verdict, *(each for each in remarks if each not in verdict.advice)).message)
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


def _try(
    name: str, function: Function, names: dict[str, Any], notebook: OpenNotebook | None
) -> tuple[Verdict, str]:
    """The notebook is run first, as only another process can stop every endless answer."""
    graded = notebook and _as_graded(name, notebook)
    if graded and is_stopped(graded) and notebook and not notebook.remarks(name):
        verdict, printed = graded, ""
    else:
        verdict, printed = try_function(name, function)
    if verdict.status == "failed":
        verdict = Pieces(
            (names_used(function, names) | names_needed(stored_exam(name).run)) - {name}, names
        ).blame(verdict)
    if not (graded and notebook):
        return _with_spot_from_here(verdict, function), printed
    if verdict.status == "passed":
        return _if_graded_alike(verdict, graded, notebook, {name, *names_used(function, names)}), printed
    if graded.mistake in (MISSING_LIBRARY, OUTSIDE) and verdict.mistake == "undefined_name":
        return graded, printed  # It knows why the name has no value.
    if verdict.mistake == "undefined_name" != graded.mistake and notebook.defines(verdict.quoted):
        advice = _("Run the cell that defines it, or use Run > Run All Above Selected Cell.")
        return replace(verdict, advice=advice), printed
    if verdict.needs_spot and (verdict.cause, verdict.evidence) == (
        graded.cause,
        graded.evidence[: len(verdict.evidence)],
    ):
        return notebook.work.runner.with_spot(verdict, stored_exam(name)), printed
    return verdict, printed


def _as_graded(name: str, notebook: OpenNotebook) -> Verdict:
    runner = notebook.work.runner
    runner.slow |= _slow_steps
    verdict = notebook.work.verdicts_on([name])[name]
    if verdict.mistake == OUTSIDE and _slow_steps:  # A step that it needs may be quick by now.
        runner.slow.clear()
        verdict = notebook.work.verdicts_on([name])[name]
    _slow_steps.clear()
    _slow_steps.update({step: why for step, why in runner.slow.items() if " " not in step})
    return verdict


def _if_graded_alike(verdict: Verdict, graded: Verdict, notebook: OpenNotebook, used: set[str]) -> Verdict:
    """The verdict on a right answer stands only if grading will give it too."""
    name, answer = verdict.name, notebook.work.answers.functions.get(verdict.name)
    if used.intersection(notebook.redefined):  # Then `graded` rests on a guess, whether it passed or not.
        cause = _("it is right in this kernel, but a new cell is not saved yet, and its place matters.")
        return Verdict(name, "unattempted", cause, advice=_(SAVE_FIRST))
    if graded.status == "passed":
        return verdict
    cause = graded.cause or _("it is not attempted.")
    place = answer.place if answer else notebook.file.label
    evidence = (_("In {place}: {cause}", place=place, cause=cause), *graded.evidence, *notebook.work.problems)
    advice = (
        graded.advice
        if graded.mistake == OUTSIDE or is_stopped(graded)
        else _(
            "Grading runs your cells from the top, without those that you have deleted or changed.\n"
            "Save, and use Kernel > Restart Kernel and Run Up to Selected Cell. Fix what then fails."
        )
    )
    advice = "" if notebook.remarks(name) else advice
    cause = _("it is right in this kernel, but not as grading will read it.")
    return Verdict(name, "failed", cause, evidence, advice, mistake="only_in_kernel")


def _with_spot_from_here(verdict: Verdict, function: Function) -> Verdict:
    """Where there is no notebook to run, the search changes copies of the code in this process."""
    if not verdict.needs_spot or _in_nbgrader():
        return verdict
    exam = stored_exam(verdict.name)
    source_of(function)  # The guard would keep its file from being read.
    with tempfile.TemporaryDirectory(prefix="nnlm-") as folder, working_in(Path(folder)):
        return verdict.with_spots(find_spots(function, exam))


def _try_quiz(name: str, function: Function, syntax_error: SyntaxError | None) -> Verdict:
    if syntax_error:
        source = (syntax_error.text or "").strip()
        line = _("Line {number}: {source}", number=syntax_error.lineno, source=source)
        return from_syntax_error(syntax_error.msg, source).verdict(name, [line])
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
        raise KitError(
            _(
                "{name} is not a function now. Run its answer cell, then check it by its name.",
                name=name or type(function).__name__,
            )
        )
    return name, answer


def _in_nbgrader() -> bool:
    return "NBGRADER_EXECUTION" in os.environ
