"""Facts about a function object: its text, the names that it reads, the arguments that it ignores."""

import ast
import dis
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import CodeType
from typing import Any

import numpy as np

from nnlm_lab.checker.source import called_name, definition

_NO_WORK = re.compile(r"""raise NotImplementedError|['"]|(pass|\.\.\.|return( None)?)$""")


def callers_names() -> dict[str, Any]:
    """The globals of the notebook that called the function that calls this."""
    frame: Any = inspect.currentframe()
    return frame.f_back.f_back.f_globals


def bodies(answer: Any) -> list[Any]:
    """The functions that an answer is made of: itself or, for a class, its methods."""
    if not inspect.isclass(answer):
        return [answer]
    members = (getattr(each, "fget", getattr(each, "__func__", each)) for each in vars(answer).values())
    return [each for each in members if inspect.isfunction(each) and each.__module__ == answer.__module__]


def home_of(answer: Any) -> dict[str, Any]:
    """The names that an answer's code sees. A wrapper around one names them in `__home__`."""
    homes = (
        getattr(inspect.unwrap(body), "__globals__", {}) for body in bodies(getattr(answer, "func", answer))
    )
    return getattr(answer, "__home__", None) or next(homes, {})


def source_of(function: Callable[..., Any]) -> str:
    """A function's text as it was typed, or "" where that cannot be had."""
    try:
        source = textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        return ""
    return "" if "get_ipython()" in source else source  # IPython has rewritten a magic in it.


def failed_redefinition(name: str, names: dict[str, Any]) -> SyntaxError | None:
    """The error of the last cell that tried to define `name`, which leaves Python with the def before it."""
    history = names.get("_ih", []) if getattr(names.get(name), "__name__", None) == name else []
    cell = next((cell for cell in reversed(history) if re.search(rf"^(def|class) {name}\b", cell, re.M)), "")
    try:
        ast.parse(cell)
    except SyntaxError as error:
        return error
    return None


def outside_names(function: Callable[..., Any]) -> dict[str, Any]:
    """The notebook's variables and functions that a function reads, itself or through its helpers."""
    found: dict[str, Any] = {}
    home, waiting = home_of(function), bodies(function)
    while waiting:
        for step in _instructions(waiting.pop()):
            if step.opname == "LOAD_GLOBAL" and step.argval in home and step.argval not in found:
                found[step.argval] = value = home[step.argval]
                if getattr(value, "__globals__", None) is home:
                    waiting.append(value)
    return found


def outside_data(function: Callable[..., Any]) -> dict[str, str]:
    """The outside names that hold data, each as "array", "size" or "number"."""
    kinds, names = {}, outside_names(function)
    functions = [*bodies(function), *filter(inspect.isfunction, names.values())]
    steps = (step for body in functions for step in _instructions(body))
    written = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
    for name, value in names.items():
        if name in written:
            continue
        if (
            isinstance(value, dict | list)
            or _is_record(value)
            or isinstance(value, np.ndarray)
            and value.size > 1
        ):
            kinds[name] = "array"
        elif isinstance(value, int | float | np.number):
            kinds[name] = "size" if isinstance(value, int | np.integer) and value > 2 else "number"
    return kinds


def unused_arguments(function: Callable[..., Any], count: int) -> list[str]:
    """Those of the first `count` parameters that the body never reads."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or "locals" in code.co_names:
        return []
    read = set(code.co_cellvars)
    for step in _instructions(function):
        if "LOAD_FAST" in step.opname:  # From Python 3.13 on, one instruction may name two variables.
            read.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    return [name for name in code.co_varnames[: min(count, code.co_argcount)] if name not in read]


def returned_calls(function: Callable[..., Any]) -> list[str]:
    """For each `return` with a value: the name of the call that made the value, or else ""."""
    nodes = _nodes(function)
    assigned = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    values = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
    return [called_name(assigned.get(ast.unparse(value), value)) for value in values]


def statement_count(function: Callable[..., Any]) -> int:
    """How many statements a function has, leaving out those that stand for work not done, and docstrings."""
    return sum(count_work(_nodes(body)[1:]) for body in bodies(function))


def count_work(nodes: Iterable[ast.AST]) -> int:
    statements = [ast.unparse(node) for node in nodes if isinstance(node, ast.stmt)]
    return sum(not _NO_WORK.match(text) for text in statements)


def whole_numbers(function: Callable[..., Any]) -> list[int]:
    """The integers that are written in a function's body."""
    constants = [step.argval for step in _instructions(function) if step.opname.startswith("LOAD_")]
    flat = [item for value in constants for item in (value if isinstance(value, tuple) else [value])]
    return sorted({item for item in flat if type(item) is int and abs(item) < 10**6})


def loop_names(function: Callable[..., Any]) -> list[str]:
    targets = [node.target for node in _nodes(function) if isinstance(node, ast.For | ast.comprehension)]
    return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]


def uses_caret(function: Callable[..., Any]) -> bool:
    return any(isinstance(node, ast.BitXor) for node in _nodes(function))


def _nodes(function: Callable[..., Any]) -> list[ast.AST]:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return list(ast.walk(tree)) if isinstance(code, CodeType) and (tree := definition(code)) else []


def _is_record(value: Any) -> bool:
    """Whether it is an object that holds arrays, such as the course's data."""
    fields = () if callable(value) or inspect.ismodule(value) else getattr(value, "__dict__", {}).values()
    return any(isinstance(field, np.ndarray) for field in fields)


def _instructions(function: Callable[..., Any]) -> list[dis.Instruction]:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return _disassembled(code) if isinstance(code, CodeType) else []


@lru_cache(maxsize=64)
def _disassembled(code: CodeType) -> list[dis.Instruction]:
    inner = (step for each in code.co_consts if isinstance(each, CodeType) for step in _disassembled(each))
    return [*dis.get_instructions(code), *inner]
