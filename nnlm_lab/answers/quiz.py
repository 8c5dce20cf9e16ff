"""The value that a quiz answer returns, read without running it."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nnlm_lab.answers.code import CodeCell, Definition
from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.syntax import called_name, statements

_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


def _round(number: float, digits: float = 0) -> float:
    return round(number, int(digits))


_FUNCTIONS: dict[str, Callable[..., float]] = {
    "log": math.log,
    "exp": math.exp,
    "sqrt": math.sqrt,
    "float": float,
    "round": _round,
}


@dataclass(frozen=True)
class NotLiteral:
    """An answer whose value only running it would give."""

    source: str

    def __repr__(self) -> str:
        return self.source


def returned_value(cells: list[CodeCell], answer: Definition) -> object:
    """None if it is unattempted. Beyond literals, `answer = 3` then `return answer` and `np.log(250)` do."""
    if not answer.attempted:
        return None
    try:
        if not isinstance(answer.node, ast.FunctionDef):
            raise ValueError
        above = [node for cell in cells[: answer.number + 1] for node in statements(cell.python)]
        return _first_return([*above, *answer.node.body])
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        return NotLiteral(" ".join(answer.source.split("\n")[-1].split()).removeprefix("return "))


def is_readable(source: str) -> bool:
    """Whether the value that a def returns can be read from the def alone."""
    try:
        match ast.parse(source).body:
            case [ast.FunctionDef(body=body)]:
                _first_return(body)
                return True
    except (ValueError, TypeError, ArithmeticError, RecursionError, SyntaxError):
        pass
    return False


def not_plain(name: str) -> Verdict:
    advice = _("Quiz answers are read, not run. Return the number itself, or text in quotes.")
    return Verdict(name, "failed", _("it does not return a plain value."), advice=advice)


def quiz_verdict(name: str, answer: object, data: Path) -> Verdict:
    """By the experiments that are recorded in the folder `data`."""
    from nnlm_lab.quiz import judge_answer  # It needs SciPy, which a check of an exercise must not wait for.

    if isinstance(answer, NotLiteral):
        return not_plain(name)
    try:
        return judge_answer(name, answer, data)
    except KitError as error:
        return Verdict(name, "unattempted", _("it cannot be checked yet."), advice=str(error))


def _first_return(steps: list[ast.stmt]) -> object:
    known: dict[str, Any] = {}
    for statement in steps:
        match statement:
            case ast.Return(value):
                return _value(value, known) if value else None
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), value=ast.expr() as value
            ):
                try:
                    known[name] = _value(value, known)
                except (ValueError, TypeError, ArithmeticError):
                    known.pop(name, None)
            case ast.AugAssign(ast.Name(name)):
                known.pop(name, None)
    raise ValueError


def _value(node: ast.expr, known: dict[str, Any]) -> Any:
    """Arithmetic is done in floats, so no answer can take long or fill the memory."""
    match node:
        case ast.Name(name) if name in known:
            return known[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, known)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](float(_value(left, known)), float(_value(right, known)))
        case ast.Call(function, args, []) if (name := called_name(function)) in _FUNCTIONS:
            return _FUNCTIONS[name](*(float(_value(argument, known)) for argument in args))
    return ast.literal_eval(node)
