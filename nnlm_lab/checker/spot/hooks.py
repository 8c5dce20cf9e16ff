"""Passing each expression of a student's code through a hook, to see its value or to change it.

Most edits only change a value, and this way they need no compiling, which is the slow part of trying one.
"""

import ast
import copy
import sys
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

import numpy as np

from nnlm_lab.checker.spot.edit import Edit, Scope, Wrap, expression_slots, fill, is_value
from nnlm_lab.checker.spot.student_code import StudentCode, Unit

Build = Callable[[], Callable[..., Any]]

_UNCHANGED = partial(dict[None, Any]().get, None)  # Returns its argument, and is not Python code to trace.


class Hooked:
    """The code as it is now, with a hook on each expression."""

    def __init__(self, code: StudentCode) -> None:
        self._code, self._compiled = code, {}
        self._hooks: dict[ast.expr, tuple[str, Unit]] = {}
        for unit in code.units:
            slots = [
                slot for slot in expression_slots(unit.tree) if slot.name != "func" and is_value(slot.get())
            ]
            changes = []
            for slot in slots:
                self._hooks[slot.get()] = (name := f"_hook{len(self._hooks)}"), unit
                changes.append((slot, fill(f"{name}(_)", _=slot.get())))
            with unit.changed(*changes):
                self._compiled[unit] = unit.compiled()
        self._idle = {name: _UNCHANGED for name, _ in self._hooks.values()}

    def recording(self, scopes: dict[Unit, Scope]) -> Build:
        """A function that notes in `scopes` what it computes."""
        hooks = {name: partial(_record, scopes[unit], node) for node, (name, unit) in self._hooks.items()}
        return partial(self._code.build, self._compiled, hooks)

    def wrapping(self, edit: Edit) -> Build:
        """A function in which the values of the edit's expressions are changed."""
        hooks = {self._hooks[slot.get()][0]: partial(_apply, wrap) for slot, wrap in edit.pairs}
        return partial(self._code.build, self._compiled, self._idle | hooks)


def _apply(wrap: Wrap, value: Any) -> Any:
    frame = sys._getframe(1)
    return wrap.apply(value, wrap.variable and eval(wrap.variable_code, frame.f_globals, _variables(frame)))


def _record(scope: Scope, node: ast.expr, value: Any) -> Any:
    if node in scope.values:
        scope.repeated.add(node)
    else:
        scope.values[node] = copy.copy(value) if isinstance(value, np.ndarray | list) else value
        known = scope.lines.setdefault(node.lineno, {})
        known.update(_variables(sys._getframe(1)) | known)
    return value


def _variables(frame: FrameType) -> dict[str, Any]:
    """A frame's variables. For a comprehension or a lambda, also those of the function around it."""
    name, outer = frame.f_code.co_name, frame.f_back
    is_inner = name.startswith("<") and outer and outer.f_globals is frame.f_globals
    own = {key: value for key, value in frame.f_locals.items() if key[0] not in "._" and name != "<module>"}
    return _variables(outer) | own if outer and is_inner else own
