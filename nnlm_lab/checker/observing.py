"""Running a student's function on the cases, and writing down what happened. Nothing is judged here."""

import io
import linecache
import warnings
from collections.abc import Callable, Collection
from contextlib import redirect_stderr, redirect_stdout
from contextvars import ContextVar, copy_context
from types import CodeType, TracebackType
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import decode, encode
from nnlm_lab.checker.custom import FILENAME, through
from nnlm_lab.checker.inspecting import (
    loop_names,
    outside_data,
    returned_calls,
    statement_count,
    unused_arguments,
    uses_caret,
    whole_numbers,
)
from nnlm_lab.checker.operands import failing_operation
from nnlm_lab.checker.source import is_students

MAX_TEXT = 1000
UNDER_TEST = ContextVar("the exercise that is being observed", default="")


class Borrowed(Exception):
    """Raised by a borrowed solution while its own exercise is under test, so that it can never pass."""


class _Start(io.StringIO):
    """Keeps the start of what is printed, however much follows."""

    def write(self, text: str) -> int:
        super().write(text[: MAX_TEXT - self.tell()])
        return len(text)


def observe(function: Callable[..., Any], inputs: dict[str, Any]) -> dict[str, Any]:
    """Call the function on a fresh copy of each case's arguments."""
    outcomes: list[dict[str, Any]] = []
    results, printed, call = [], [], through(inputs["run"], function)
    exercises = [inputs["name"], *inputs["others"]]
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        (context := copy_context()).run(UNDER_TEST.set, inputs["name"])
        for arguments in [*inputs["cases"], inputs["cases"][0]]:
            is_first_error = not any("error" in outcome for outcome in outcomes)
            with redirect_stdout(output := _Start()), redirect_stderr(output):
                outcome, result = context.run(run_case, call, arguments, exercises, operands=is_first_error)
            outcomes.append(outcome)
            results.append(result)
            printed.append(output.getvalue())
    repeated = outcomes.pop()
    one_buffer = isinstance(results[0], np.ndarray) and results[0] is results[-1]
    return {
        "outcomes": outcomes,
        "printed": printed[0],
        "remembers": one_buffer or repeated.get("value") != outcomes[0].get("value"),
        "caret": uses_caret(function),
        "loop_names": loop_names(function),
        "numbers": whole_numbers(function),
        "returns": returned_calls(function) if results[0] is None else [],
        "statements": statement_count(function) if results[0] is None else 0,
        "outside": outside_data(function),
        "unused": unused_arguments(function, len(inputs["cases"][0])),
    }


def observe_error(error: BaseException) -> dict[str, Any]:
    """The observation of an answer that could not even be defined."""
    return {"undefined": _describe(error)}


def run_case(
    function: Callable[..., Any],
    arguments: list[Any],
    exercises: Collection[str] = (),
    *,
    operands: bool = False,
) -> tuple[dict[str, Any], Any]:
    """The outcome of one call, and its result. With `operands`, an error says what went into it."""
    given = decode(arguments)
    try:
        result = function(*given)
        return {"value": encode(result), "changed": changed_arguments(arguments, given)}, result
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return {"error": _describe(error, exercises, operands=operands)}, None


def changed_arguments(encoded: list[Any], after: list[Any]) -> list[int]:
    # Nudging an entry for a function argument, and taking the nudge back, leaves a rounding error.
    slack = 1e-12 if any(map(callable, after)) else 0
    return [
        index for index, before in enumerate(decode(encoded)) if not _unchanged(before, after[index], slack)
    ]


def _unchanged(before: Any, after: Any, slack: float = 0) -> bool:
    if type(before) is not type(after):
        return False
    if isinstance(before, np.ndarray):
        return after.shape == before.shape and (
            after.tobytes() == before.tobytes() or bool((abs(after * 1.0 - before) <= slack).all())
        )
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(_unchanged(before[key], after[key]) for key in before)
    if isinstance(before, tuple | list):
        return len(before) == len(after) and all(map(_unchanged, before, after))
    return bool(before == after or before != before)


def _describe(
    error: BaseException, exercises: Collection[str] = (), *, operands: bool = False
) -> dict[str, Any]:
    steps, step = [], error.__traceback__
    while step:
        if step.tb_frame.f_code.co_filename != FILENAME:
            steps.append(step)
        step = step.tb_next
    report = {"type": type(error).__name__, "text": str(error)[:MAX_TEXT], "depth": len(steps) - 1}
    if steps:
        report["raised_in"] = _name(steps[-1].tb_frame.f_code)
    if isinstance(error, SyntaxError):
        line = error.lineno if isinstance(error.lineno, int) else None
        return {**report, "text": str(error.msg), "line": line, "source": str(error.text or "").strip()}
    if step := _students_step(steps, exercises):
        code = step.tb_frame.f_code
        source = linecache.getline(code.co_filename, step.tb_lineno or 0).strip()[:MAX_TEXT]
        report |= {"line": step.tb_lineno, "source": source, "function": _name(code)}
        if operands and isinstance(error, ValueError | TypeError | IndexError | AttributeError):
            report |= failing_operation(step)
    return report


def _name(code: CodeType) -> str:
    """A function's name. That of a method has its class in front."""
    return code.co_qualname.rpartition("<locals>.")[2]


def _students_step(steps: list[TracebackType], exercises: Collection[str]) -> TracebackType | None:
    """The innermost step in the student's code. Inside another exercise, it is the call that is at fault."""
    own = [
        s for s in steps if is_students(s.tb_frame.f_globals.get("__name__"), s.tb_frame.f_code.co_filename)
    ]
    names = [_name(step.tb_frame.f_code).partition(".")[0] for step in own]
    entered = [name for name in dict.fromkeys(names) if name in exercises]
    return own[names.index(entered[1]) - 1] if len(entered) > 1 else own[-1] if own else None
