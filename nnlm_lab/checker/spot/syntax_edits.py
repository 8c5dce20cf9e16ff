"""Edits to the syntax: another operator, function, keyword or index, or a line that is moved or dropped."""

import ast
import builtins
import copy
from collections.abc import Iterator
from itertools import combinations, pairwise, permutations
from typing import Any

from nnlm_lab.checker.source import called_name
from nnlm_lab.checker.spot.edit import Edit, Scope, Slot, fill, is_value

_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.MatMult, ast.FloorDiv, ast.Mod)
_COMPARISONS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_ALIKE = [
    family.split()
    for family in (
        "sum mean max min prod cumsum",
        "var std",
        "exp log log2 log10 log1p expm1 sqrt square abs tanh",
        "zeros ones empty",
        "zeros_like ones_like empty_like copy",
        "vstack hstack stack concatenate column_stack array",
        "argsort sort argmax argmin",
        "dot multiply outer inner add subtract divide",
        "maximum minimum",
        "ceil floor round",
        "append extend",
        "tile repeat",
        "shape size ndim",
        "reshape transpose",
        "split vsplit hsplit",
        "int float round",
        "range enumerate",
        "keys values items",
    )
]
_KEYWORDS = {
    "sum mean var std max min amax amin norm logsumexp": "axis=0 axis=1 axis=-1 keepdims=True",
    "argsort sort argmax argmin concatenate stack split softmax take delete append": "axis=0 axis=1",
    "reshape ravel flatten": "order='F'",
    "sorted sort": "reverse=True key=lambda(item):item[1]",
    "zeros_like empty_like array zeros": "dtype=float dtype=int",
}


def _changed(node: Any, **fields: Any) -> Any:
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def _transposed(stack: ast.expr) -> ast.expr:
    return fill("_.swapaxes(-1, -2)", _=stack)


def _swaps(items: list[Any]) -> Iterator[list[Any]]:
    for one, other in combinations(range(len(items)), 2):
        swapped = list(items)
        swapped[one], swapped[other] = items[other], items[one]
        yield swapped


def _without_one(items: list[Any]) -> Iterator[list[Any]]:
    return (items[:index] + items[index + 1 :] for index in range(len(items)))


def _alike(name: str) -> list[str]:
    return [
        other
        for family in _ALIKE
        if name in family
        for other in family
        if other != name and "empty" not in other
    ]


def replacements(node: ast.expr, scope: Scope) -> Iterator[ast.expr]:
    match node:
        case ast.Constant(str(value)):
            yield from (fill(repr(other)) for other in _other_strings(value, scope))
        case ast.Name(name) if node not in scope.values:  # A function, or the target of an assignment.
            others = _alike(name) if is_value(node) else scope.variables(node, None)
            yield from (_changed(node, id=other) for other in others if other != name)
            yield from [fill(f"_np.{name}")] if is_value(node) and name in vars(builtins) else ()
        case ast.Attribute(value, name):
            yield from [value, _transposed(value)] if name == "T" else ()
            yield from (_changed(node, attr=other) for other in _alike(name))
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.BinOp():
            yield from _other_arithmetic(node)
        case ast.BoolOp(op, values):
            yield from (_changed(node, op=ast.Or() if isinstance(op, ast.And) else ast.And()), *values)
        case ast.Compare(_, [op]):
            yield from (_changed(node, ops=[other()]) for other in _COMPARISONS if not isinstance(op, other))
        case ast.IfExp(_, body, orelse):
            yield from (_changed(node, body=orelse, orelse=body), body, orelse)
        case ast.Tuple(members) | ast.List(members):
            yield from (_changed(node, elts=other) for other in [*_swaps(members), *_without_one(members)])
            yield from members if len(members) <= 2 else ()
        case ast.Dict(_, values):
            yield from (_changed(node, values=other) for other in _swaps(values))
        case ast.ListComp(_, [loop]) | ast.GeneratorExp(_, [loop]) if loop.ifs:
            yield _changed(node, generators=[_changed(loop, ifs=[])])
        case ast.Subscript():
            yield from _other_indexing(node)
        case ast.Slice(lower, upper, step):
            for name, bound in (("lower", lower), ("upper", upper), ("step", step)):
                bounds = [None] if bound else list(map(fill, ["1", "-1", *scope.variables(node, "int")]))
                yield from (_changed(node, **{name: other}) for other in bounds)
            yield _changed(node, lower=upper, upper=lower)
            for shift in ("_ + 1", "_ - 1"):
                moved = upper and fill(shift, _=upper)
                yield _changed(node, lower=fill(shift, _=lower or fill("0")), upper=moved)
            yield from filter(None, (lower, upper))
        case ast.Call():
            yield from _other_calls(node, scope)


def _other_strings(value: str, scope: Scope) -> list[str]:
    if "->" not in value:
        return ["C", "F"] if len(value) == 1 else [key for key in scope.keys if key != value]
    places = [place for place, letter in enumerate(value[:20]) if letter.isalpha()]  # It is for np.einsum.
    letters = ["", *sorted({value[place] for place in places})]
    others = [value[:place] + letter + value[place + 1 :] for place in places for letter in letters]
    return others + ["".join(swapped) for swapped in _swaps(list(value))] if len(value) < 16 else others


def _other_arithmetic(node: ast.BinOp) -> Iterator[ast.expr]:
    left, right = node.left, node.right
    yield from (_changed(node, op=other()) for other in _ARITHMETIC if not isinstance(node.op, other))
    yield from (left, right)
    # A power of two variables could be too large to compute.
    if isinstance(right, ast.Constant) and right.value in (2, 0.5):
        yield _changed(node, op=ast.Pow())
    if isinstance(node.op, ast.MatMult):
        yield from (_changed(node, left=_transposed(left)), _changed(node, right=_transposed(right)))
    if not isinstance(node.op, ast.Pow):
        yield _changed(node, left=right, right=left)
    if isinstance(left, ast.BinOp):  # Other brackets.
        yield _changed(left, right=_changed(node, left=left.right))
        yield _changed(left, left=_changed(node, left=left.left))
    if isinstance(right, ast.BinOp):
        yield _changed(right, left=_changed(node, right=right.left))
        yield _changed(right, right=_changed(node, right=right.right))
    match left, right:  # The same step on both sides, where it belongs around the whole.
        case ast.BinOp(one, ast.Pow(), _), ast.BinOp(other, ast.Pow(), _):
            yield _changed(left, left=_changed(node, left=one, right=other))
        case ast.Call(_, [one, *rest]), ast.Call(_, [other, *_]):
            yield _changed(left, args=[_changed(node, left=one, right=other), *rest])
    if isinstance(left, ast.Call) and left.args:
        yield _changed(left, args=[_changed(node, left=left.args[0]), *left.args[1:]])


def _other_indexing(node: ast.Subscript) -> Iterator[ast.expr]:
    yield node.value
    if not isinstance(node.slice, ast.Tuple):
        yield _changed(node, slice=fill("a[:, _]", _=node.slice).slice)
        yield _changed(node, slice=fill("a[_, 0]", _=node.slice).slice)
        yield _changed(node, value=fill("_.flat", _=node.value))


def _other_calls(node: ast.Call, scope: Scope) -> Iterator[ast.expr]:
    arguments, keywords, name = node.args, node.keywords, called_name(node).lstrip(".")
    yield from arguments[:2]
    if isinstance(node.func, ast.Attribute) and scope.kind(node.func.value) != "module":
        yield node.func.value
        if name == "reshape":
            yield fill("_.T", _=node.func.value)
    shorter = _without_one(arguments) if len(arguments) > 1 or isinstance(node.func, ast.Attribute) else ()
    orders = map(list, permutations(arguments)) if len(arguments) == 3 else _swaps(arguments)
    yield from (_changed(node, args=other) for other in [*orders, *shorter] if other != arguments)
    yield from (_changed(node, keywords=other) for other in _without_one(keywords))
    for text in (
        text for names, texts in _KEYWORDS.items() if name in names.split() for text in texts.split()
    ):
        added = fill(f"f({text.replace('(item)', ' item')})").keywords
        yield _changed(node, keywords=[*(each for each in keywords if each.arg != added[0].arg), *added])
    if name in ("range", "arange") and len(arguments) < 3:
        start = [fill("0")] * (2 - len(arguments))
        yield from (
            _changed(node, args=[*start, *arguments, fill(step)]) for step in scope.variables(node, "int")
        )
    if len(arguments) == 2 and name in ("dot", "matmul", "outer", "multiply"):
        yield from (
            fill(template, a=arguments[0], b=arguments[1]) for template in ("a * b", "a @ b", "a @ b.T")
        )
    if arguments and isinstance(inner := arguments[0], ast.BinOp):  # The bracket closes too late.
        yield _changed(inner, left=_changed(node, args=[inner.left, *arguments[1:]]))
    if arguments and isinstance(inner := arguments[0], ast.Call) and inner.args:  # The other way round.
        yield _changed(inner, args=[_changed(node, args=[inner.args[0], *arguments[1:]]), *inner.args[1:]])


def statement_edits(slot: Slot) -> Iterator[Edit]:
    block: list[ast.stmt] = slot.get()

    def edit(index: int, count: int, new: list[ast.stmt], marked: ast.stmt) -> Edit:
        changed = block[:index] + new + block[index + count :]
        return Edit(slot, changed or [ast.copy_location(ast.Pass(), marked)], marked)

    for index, statement in enumerate(block):
        yield from (edit(index, 1, [other], statement) for other in _other_statements(statement))
        if not isinstance(statement, ast.Return) or index + 1 < len(block):
            yield edit(index, 1, [], statement)
        if isinstance(statement, ast.For | ast.While | ast.If) and len(inner := statement.body) > 1:
            yield edit(index, 1, [_changed(statement, body=inner[:-1]), inner[-1]], inner[-1])
            for moved, rest in zip(inner, _without_one(inner), strict=True):
                yield edit(index, 1, [moved, _changed(statement, body=rest)], moved)
        if isinstance(statement, ast.For | ast.While):
            yield from (edit(index, 1, new, marked) for new, marked in _other_loops(statement, block[:index]))
    for index, (first, second) in enumerate(pairwise(block)):
        if not isinstance(second, ast.Return):
            yield from (edit(index, 2, [second, first], either) for either in (first, second))
        if isinstance(first, ast.For | ast.While):
            yield edit(index, 2, [_changed(first, body=[*first.body, second])], second)


def _other_loops(
    loop: ast.For | ast.While, above: list[ast.stmt]
) -> Iterator[tuple[list[ast.stmt], ast.stmt]]:
    """The loop with an earlier line done in every round, or with a value that is added up."""
    for earlier in (each for each in above if isinstance(each, ast.Assign)):
        yield [_changed(loop, body=[earlier, *loop.body])], earlier
    for inner in loop.body:
        if isinstance(inner, ast.Assign) and isinstance(name := inner.targets[0], ast.Name):
            added = ast.copy_location(ast.AugAssign(name, ast.Add(), inner.value), inner)
            body = [added if each is inner else each for each in loop.body]
            yield [_changed(inner, value=fill("0")), _changed(loop, body=body)], inner


def _other_statements(statement: ast.stmt) -> Iterator[ast.stmt]:
    match statement:
        case ast.Break() | ast.Continue():
            yield ast.copy_location(
                ast.Continue() if isinstance(statement, ast.Break) else ast.Break(), statement
            )
        case ast.Expr(ast.Compare(ast.Name() | ast.Subscript() as target, [ast.Eq()], [value])):
            yield ast.copy_location(ast.Assign([_changed(target, ctx=ast.Store())], value), statement)
        case ast.AugAssign(target, op, value):
            yield from (
                _changed(statement, op=other()) for other in _ARITHMETIC[:4] if not isinstance(op, other)
            )
            yield ast.copy_location(ast.Assign([target], value), statement)
            if isinstance(target, ast.Subscript):
                call = fill("_np.add.at(a, i, v)", a=target.value, i=target.slice, v=value)
                yield ast.copy_location(ast.Expr(call), statement)
        case ast.Assign([ast.Name() | ast.Subscript() as target], value):
            yield from (
                ast.copy_location(ast.AugAssign(target, op(), value), statement) for op in _ARITHMETIC[:3]
            )
            yield ast.copy_location(ast.Expr(value), statement)
        case ast.Expr(
            ast.Call(ast.Attribute(ast.Name() as owner), arguments) as value
        ):  # Its result is lost.
            for name in (each for each in [owner, *arguments[:1]] if isinstance(each, ast.Name)):
                yield ast.copy_location(ast.Assign([_changed(name, ctx=ast.Store())], value), statement)
