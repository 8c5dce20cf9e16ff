"""Small changes to a student's code. They are the same for every exercise, so they hold no answer."""

import ast
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from nnlm_lab.checker.codec import MAX_VALUES
from nnlm_lab.checker.spot.edit import Edit, Scope, Slot, Wrap, expression_slots, kind_of
from nnlm_lab.checker.spot.syntax_edits import replacements, statement_edits

# In these, _ is the expression that is changed, and v a variable or a size.
_COMMON = {
    "array": "_.T;-_;_ - 1;_ + 1;_.ravel();_[:, None];_[::-1];_.copy();1 - _;_.sum(0);_ ** 2;_ / 2;_ + 1e-30",
    "int": "_ + 1;_ - 1;-_;range(_);_np.arange(_)",
    "float": "-_;_ * 2;_ / 2;_ ** 2;_ ** 0.5;int(_);_ + 1e-30",
    "list": "_np.array(_);list(_);_[::-1];_[1:];_[:-1];_[0];_[1];len(_)",
}
_RARE = {
    "array": "_[None];_[0];_[1:];_[:-1];_[:, 0];_[:, ::-1];len(_);_.sum();_.sum(1);_.sum(1, keepdims=True);"
    "_.mean();_.max(0);_.argmax(0);_np.exp(_);_np.log(_);_np.sqrt(_);abs(_);1 / _;_ * 2;_np.sort(_);"
    "_.astype(int);_.astype(float);_.swapaxes(1, 2);_.swapaxes(0, 1)",
    "int": "_ * 2",
    "float": "_ + 1;_ - 1;1 - _;1 / _;abs(_);_np.exp(_);_np.log(_)",
    "list": "enumerate(_);sorted(_);list(zip(*_))",
}
_WITH_VARIABLE = {
    ("array", "array"): "_ + v;_ - v;v - _;_ * v;_ / v;v @ _;_ @ v;v.T @ _;_ @ v.T;v[_];_[v];"
    "_.reshape(v.shape)",
    ("array", "int"): "_ / v;_ * v;_[:v];_[v];_[:, v];_[:, :v]",
    ("array", "float"): "_ * v;_ / v",
    ("float", "int"): "_ / v;_ * v",
    ("float", "float"): "_ * v;_ / v;_ + v;_ - v",
    ("int", "int"): "_ * v;_ + v;_ - v;v - _;_ // v;_ - v + 1",
    ("int", "list"): "v[_]",
    ("int", "array"): "v[_]",
    ("list", "int"): "_[:v]",
    ("str", "list"): "v.index(_)",
    ("list", "array"): "_np.ndindex(v.shape);v.shape;v[_]",
}


def edits(tree: ast.stmt, scope: Scope, size: int) -> Iterator[Edit]:
    """Size 0 replaces or removes something, 1 adds a common operation, and 2 a rare one or a variable."""
    # Nodes that an earlier edit made have no line. Code that did not run cannot be why this run failed.
    ran = [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and _ran(node, scope)]
    lines = {line for node in ran for line in _own_lines(node)}
    scope.slices = list({ast.unparse(node): 0 for node in ast.walk(tree) if isinstance(node, ast.Slice)})
    yield from _twin_edits(tree, scope, size)
    # Where values choose a branch, an edit could pass only by switching off the branch that is wrong.
    tests = [node for node in ast.walk(tree) if isinstance(node, ast.Compare) and _has_floats(node, scope)]
    fixed = {part for test in tests for part in ast.walk(test)}
    for slot in expression_slots(tree):
        node = slot.get()
        if node in fixed or node.lineno not in lines or scope.kind(node) == "module":
            continue
        if size == 0:
            yield from (Edit(slot, other, node) for other in replacements(node, scope))
        if node in scope.values:
            yield from (Edit(slot, wrap, node) for wrap in _useful(node, scope, _wraps(node, scope, size)))
    if size == 0:
        for holder in ran:
            for name in ("body", "orelse"):
                yield from statement_edits(Slot(holder, name)) if getattr(holder, name, None) else ()


def _twin_edits(tree: ast.stmt, scope: Scope, size: int) -> Iterator[Edit]:
    """Two variables of one line swapped, or the same change to a variable twice in one line."""
    slots = [
        slot
        for slot in expression_slots(tree)
        if isinstance(slot.get(), ast.Name) and slot.get() in scope.values
    ]
    for first, second in combinations(slots, 2):
        one, other = first.get(), second.get()
        if one.lineno != other.lineno or scope.kind(one) != scope.kind(other) or scope.kind(one) == "module":
            continue
        if size == 1 and one.id != other.id:
            pairs = [(Wrap("v", other.id), Wrap("v", one.id))]
        elif size and one.id == other.id and scope.kind(one) == "int":
            pairs = [(wrap, wrap) for wrap in _useful(one, scope, _wraps(one, scope, size))]
        else:
            continue
        both = [
            node for node in ast.walk(tree) if hasattr(node, "lineno") and {one, other} <= {*ast.walk(node)}
        ]
        yield from (Edit(first, a, both[-1], (second, b)) for a, b in pairs)  # type: ignore[arg-type]


def _has_floats(test: ast.Compare, scope: Scope) -> bool:
    values = [scope.values.get(side) for side in (test.left, *test.comparators)]
    return any(isinstance(each, float) or getattr(each, "dtype", None) == np.float64 for each in values)


def _ran(statement: ast.stmt, scope: Scope) -> bool:
    return any(node in scope.values for node in ast.walk(statement))


def _own_lines(statement: ast.stmt) -> range:
    body = getattr(statement, "body", None)
    return range(
        statement.lineno, max(body[0].lineno - 1 if body else statement.end_lineno or 0, statement.lineno) + 1
    )


def _wraps(node: ast.expr, scope: Scope, size: int) -> Iterator[tuple[Wrap, Any]]:
    """Changes to an expression's value, each with the value of its variable."""
    value, kind = scope.values[node], scope.kind(node) or ""
    is_constant = isinstance(node, ast.Constant)
    if size == 0 and (is_constant or isinstance(node, ast.Name)):
        variables = scope.lines[node.lineno]
        numbers = {"int": "_ + 1;_ - 1;-_;0;1;-1", "float": "1e-30;0;1;2;0.5;_np.e"}.get(kind, "")
        others = "not _" if isinstance(value, bool) else "0;1" if value is None else numbers
        if is_constant or ast.unparse(node) not in variables:
            yield from ((Wrap(template), None) for template in others.split(";") if template)
        yield from ((Wrap("v", name), variables[name]) for name in scope.variables(node, kind))
    elif size:
        plain = "" if is_constant else (_COMMON if size == 1 else _RARE).get(kind, "")
        yield from ((Wrap(template), None) for template in plain.split(";") if template)
    if size == 1 and is_constant and kind in ("int", "float"):
        yield from (
            (Wrap("v", name), scope.lines[node.lineno][name]) for name in scope.variables(node, "array")
        )
    if size == 1 and kind == "int" and not isinstance(node, ast.Constant | ast.Name):
        yield from ((Wrap("v", name), scope.lines[node.lineno][name]) for name in scope.variables(node, kind))
    if size == 2:
        for name, other in scope.at_hand(node).items():
            templates = "" if is_constant else _WITH_VARIABLE.get((kind, kind_of(other)), "")
            templates += ";v" * (kind_of(other) == kind or isinstance(node, ast.Name))
            yield from ((Wrap(template, name), other) for template in templates.split(";") if template)
        if kind == "int" and isinstance(node, ast.Name) and node in scope.repeated:
            yield from ((Wrap("v", entry), 0) for entry in scope.entries(node))
        if kind == "array" and isinstance(node, ast.Name):
            yield from ((Wrap("v", f"{node.id}[{part}]"), object()) for part in scope.slices)
        yield from ((Wrap("v(_)", name), lambda _: object()) for name in scope.functions if kind == "array")


def _useful(node: ast.expr, scope: Scope, wraps: Iterator[tuple[Wrap, Any]]) -> Iterator[Wrap]:
    """Leave out what the value from the last run already shows to be of no use."""
    old, seen = scope.values[node], set()
    if scope.kind(node) == "int" and abs(old) > MAX_VALUES:  # As a size, it could fill the memory.
        return
    for wrap, variable in wraps:
        try:
            new = wrap.apply(old, variable)
        except Exception:
            continue
        if isinstance(new, list) and new is variable and (node in scope.repeated or not new):
            continue  # A list that is being filled must not be put into itself.
        if isinstance(new, np.ndarray):
            is_same_form = isinstance(old, np.ndarray) and (old.shape, old.dtype) == (new.shape, new.dtype)
            if scope.misshapen and is_same_form and new.dtype.kind == "f" or new.size > MAX_VALUES:
                continue
            if (key := (new.shape, new.tobytes())) in seen and node not in scope.repeated:
                continue
            seen.add(key)
        yield wrap
