"""Running the notebooks' examples with a learner's functions, whether or not those are ready."""

import inspect
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from nnlm_lab.checker.exam import exam_names, stored_exam
from nnlm_lab.checker.inspecting import callers_names
from nnlm_lab.display import show
from nnlm_lab.files import data_folder
from nnlm_lab.language import N_, _
from nnlm_lab.run.names import globals_read
from nnlm_lab.student.not_run import cell_to_run
from nnlm_lab.student.pieces import Pieces
from nnlm_lab.student.stored_results import stored_result

Function = Callable[..., Any]

_WAITS = N_("○ This cell waits for {names}.")
_STORED = N_("○ This example uses stored results in place of your {names}.")


class _Waiting(Exception):
    """Ends an example that cannot go on."""


def ready(*functions: Function | str) -> bool:
    """Whether all these answers pass, so that a cell can use them. If they do not, say what it waits for."""
    if _grading():
        return False
    notebook = callers_names()
    # An answer may have been corrected since it was put into a list, so go by its name.
    known = {getattr(function, "__name__", function) for function in functions}
    used = [name for name in sorted(exam_names()) if name in known or notebook.get(name) in functions]
    if (pieces := Pieces(used, notebook)).missing:
        show(pieces.explain(_WAITS))
    return not pieces.missing


class my_functions:
    """`with my_functions():` runs an example on your answers, with stored results for any that is not ready.

    With `stored=False` it waits for them instead. Either way their results come in one form, such as
    an array where a right answer returned a list.
    """

    def __init__(self, *, stored: bool = True) -> None:
        self._may_use_stored, self._used_stored = stored, False

    def __enter__(self) -> None:
        frame: Any = inspect.currentframe()
        self._notebook, self._used = frame.f_back.f_globals, sorted(globals_read(frame.f_back.f_code))
        self._pieces = None if _grading() else Pieces(self._used, self._notebook)
        names = list(self._pieces.functions if self._pieces else sorted(exam_names()))
        self._before = {name: self._notebook[name] for name in names if name in self._notebook}
        self._stand_ins = {name: self._stand_in(name) for name in names}
        self._notebook.update(self._stand_ins)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        for name in self._stand_ins:
            del self._notebook[name]
        self._notebook.update(self._before)
        if not self._pieces:
            return isinstance(error, _Waiting | NameError)
        if isinstance(error, NameError) and (advice := cell_to_run(str(error.name), self._used)):
            show(advice)
            return True
        if isinstance(error, _Waiting):
            show(self._pieces.explain(_WAITS))
        elif self._used_stored:
            show(self._pieces.explain(_STORED))
        if self._pieces.borrowed and error is None:
            show(
                "○ "
                + _("This example uses what you borrowed: {names}.", names=", ".join(self._pieces.borrowed))
            )
        return isinstance(error, _Waiting)

    def _stand_in(self, name: str) -> Function:
        if self._pieces and name not in self._pieces.missing and inspect.isclass(self._notebook.get(name)):
            return self._notebook[name]  # No wrapper could stand for it.
        exam = stored_exam(name) if self._pieces else None  # Once, as training makes very many calls.

        def call(*arguments: Any, **keywords: Any) -> Any:
            if not self._pieces or (self._pieces.missing and not self._may_use_stored):
                raise _Waiting
            if name not in self._pieces.missing:
                result = self._pieces.functions[name](*arguments, **keywords)
            elif (result := stored_result(data_folder(), name, arguments)) is None:
                raise _Waiting
            else:
                self._used_stored = True
            return in_form_of(exam.cases[0].expected, result) if exam and exam.is_plain else result

        return call


def in_form_of(model: Any, result: Any) -> Any:
    """A right result, made of the same kinds of thing as the `model`, another result of its exercise."""
    if isinstance(model, np.ndarray):
        array = np.asarray(result)
        is_usual = array.dtype.kind == model.dtype.kind and array.itemsize in (4, 8)
        return array if is_usual else array.astype(model.dtype)
    if isinstance(model, dict):
        return {key: in_form_of(model.get(key), value) for key, value in result.items()}
    if isinstance(model, tuple) and len(model) == len(result):
        return tuple(map(in_form_of, model, result))
    if isinstance(model, list) and model:
        return [in_form_of(model[0], item) for item in result]
    return type(model)(result) if isinstance(model, float | str) else result


def _grading() -> bool:
    """nbgrader needs only the checks, and training would use up its time limit."""
    return "NBGRADER_EXECUTION" in os.environ
