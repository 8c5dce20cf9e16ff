"""A copy of a student's function, with its helpers and constants, that can be changed and run."""

import __future__

import ast
import copy
import inspect
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from nnlm_lab.checker.source import definition, is_students, parse
from nnlm_lab.checker.spot.edit import Slot


@dataclass(eq=False)
class Unit:
    """The statement that defines a function or a constant."""

    name: str
    tree: ast.stmt
    filename: str
    code: CodeType | None = None

    def compiled(self) -> CodeType:
        if self.code is None:
            module = ast.Module([self.tree], [])
            self.code = compile(module, self.filename, "exec", __future__.annotations.compiler_flag, True)
        return self.code

    @contextmanager
    def changed(self, *changes: tuple[Slot, Any]) -> Iterator[None]:
        code, before = self.code, [(slot, slot.get()) for slot, _ in changes]
        for slot, new in changes:
            slot.put(new)
        self.code = None
        try:
            yield
        finally:
            for slot, old in before:
                slot.put(old)
            self.code = code


class StudentCode:
    """`units` has the function first, and is empty if its source cannot be found."""

    def __init__(self, function: Callable[..., Any], name: str, other_exercises: Collection[str]) -> None:
        self.name, self._other_exercises = name, other_exercises
        self.units: list[Unit] = []
        self.outside: dict[str, Any] = {}  # All that it reads from outside, but for the units.
        self.words: set[str] = set()  # Every name and attribute in the code.
        self._home = getattr(inspect.unwrap(function), "__globals__", {})
        self._add(name, function)
        if self.units and self.units[0].name != name:
            self.units = []

    @property
    def can_be_stopped(self) -> bool:
        """A limit on steps ends neither a sleep nor `list(itertools.count())`."""
        endless = self.words & {"count", "cycle", "repeat"}
        libraries = {getattr(value, "__module__", None) for value in self.outside.values()} | self.words
        return "sleep" not in self.words and not (endless and "itertools" in libraries)

    def build(
        self, compiled: dict[Unit, CodeType] | None = None, more: dict[str, Any] | None = None
    ) -> Callable[..., Any]:
        """The function as the units now are, or as `compiled`. It gets copies of the student's variables."""
        names = {"__name__": "__main__", "_np": np, **(more or {})}
        if "__builtins__" in self._home:
            names["__builtins__"] = self._home["__builtins__"]
        for name, value in self.outside.items():
            if isinstance(value, FunctionType) and value.__globals__ is self._home:
                defaults = value.__defaults__ and copy.deepcopy(value.__defaults__)
                names[name] = FunctionType(value.__code__, names, None, defaults, value.__closure__)
                names[name].__kwdefaults__ = value.__kwdefaults__
            else:
                names[name] = (
                    value if isinstance(value, ModuleType) or callable(value) else copy.deepcopy(value)
                )
        for unit in sorted(self.units, key=lambda unit: isinstance(unit.tree, ast.Assign))[::-1]:
            exec(compiled[unit] if compiled else unit.compiled(), names)
        return names[self.name]

    def _add(self, name: str, value: Any) -> None:
        if name in self.outside or any(unit.name == name for unit in self.units):
            return
        inner = inspect.unwrap(value) if callable(value) and not isinstance(value, type) else value
        own = isinstance(inner, FunctionType) and inner.__globals__ is self._home
        # Another exercise has a check of its own.
        unit = (
            _function(name, value)
            if own and (name == self.name or name not in self._other_exercises)
            else None
        )
        if type(value) in (int, float, bool) and self.units:
            unit = _constant(name, value, self.units[0].filename)
        if unit:
            self.units.append(unit)
        else:
            self.outside[name] = value
        if own:
            used = {*_names(inner.__code__)}
            used |= {node.id for node in ast.walk(unit.tree) if isinstance(node, ast.Name)} if unit else set()
            self.words |= used
            used -= {*inner.__code__.co_varnames, *inner.__code__.co_cellvars} - _default_names(unit)
            visible = {**self._home, **inspect.getclosurevars(inner).nonlocals}
            for other in sorted(used & visible.keys()):
                self._add(other, visible[other])


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _default_names(unit: Unit | None) -> set[str]:
    arguments = getattr(unit and unit.tree, "args", ast.Pass())
    return {node.id for node in ast.walk(arguments) if isinstance(node, ast.Name)}


def _function(name: str, value: Any) -> Unit | None:
    inner = inspect.unwrap(value)
    code = inner.__code__
    node = definition(code) if is_students(inner.__globals__.get("__name__"), code.co_filename) else None
    if node is None or inner is not value and not getattr(node, "decorator_list", None):
        return None
    if isinstance(node, ast.Lambda):
        body: list[ast.stmt] = [ast.copy_location(ast.Return(node.body), node.body)]
        node = ast.copy_location(ast.FunctionDef(name, node.args, body, []), node)
    assert isinstance(node, ast.FunctionDef)
    node.name = name
    node.decorator_list *= inner is not value
    for handler in ast.walk(node):  # A bare `except:` must not catch the signal to stop.
        if isinstance(handler, ast.ExceptHandler) and ast.unparse(handler.type or ast.Name("")) in (
            "",
            "BaseException",
        ):
            handler.type = ast.copy_location(ast.Name("Exception", ast.Load()), handler)
    return Unit(name, node, code.co_filename)


def _constant(name: str, value: float, filename: str) -> Unit | None:
    """A line such as `AXIS = 1` in the function's own cell or file."""
    for statement in reversed(parse(filename).body):
        match statement:
            case ast.Assign([ast.Name(target)], written) if target == name:
                is_literal = ast.unparse(written) == repr(value)
                return Unit(name, statement, filename) if is_literal else None
    return None
