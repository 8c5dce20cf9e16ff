"""A function as the page quotes it, and copies of that text with one change. No code runs here."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from nnlm_lab.syntax import bound_by, parse, statements

MAX_LINES = 30
# Each binds as tightly as the other, so the line reads as it runs.
_OTHER_SIGN = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Div: ast.Mult, ast.MatMult: ast.Mult}


@dataclass(frozen=True)
class Change:
    line: int
    old: str
    new: str
    source: str
    is_arithmetic: bool  # It can only change numbers.


@dataclass(frozen=True)
class Quote:
    """`source` ends with the `function`, after the helpers and constants that it uses."""

    source: str
    function: ast.FunctionDef

    @classmethod
    def of(cls, name: str, code: str) -> Self | None:
        """None unless it is a plain function that fits a page. The docstring is left out."""
        nodes, lines = parse(code), code.split("\n")
        if isinstance(nodes, SyntaxError):
            return None
        last = next((node for node in reversed(nodes) if name in bound_by(node)), None)
        if not isinstance(last, ast.FunctionDef):
            return None
        kept: list[ast.stmt] = [last]
        for node in reversed(nodes):
            used = {each.id for top in kept for each in ast.walk(top) if isinstance(each, ast.Name)} - {name}
            kept += [node] if isinstance(node, ast.FunctionDef | ast.Assign) and used & bound_by(node) else []
        hidden = _lines(last.body[0]) if ast.get_docstring(last) and last.body[1:] else range(0)
        shown = [lines[n] for node in reversed(kept) for n in _lines(node) if n not in hidden]
        source = "\n".join(line for line in shown if line.strip())
        if isinstance(nodes := parse(source), SyntaxError) or source.count("\n") >= MAX_LINES:
            return None
        return cls(source, nodes[-1]) if nodes and isinstance(nodes[-1], ast.FunctionDef) else None

    @property
    def parameters(self) -> list[str]:
        return [each.arg for each in (*self.function.args.posonlyargs, *self.function.args.args)]

    def parts(self) -> list[tuple[ast.expr, str]]:
        """The expressions whose shape can be asked for, each with the variable that it is assigned to."""
        nodes = list(ast.walk(self.function))
        assigned = (node for node in nodes if isinstance(node, ast.Assign))
        named = {node.value: node.targets[0].id for node in assigned if isinstance(node.targets[0], ast.Name)}
        kinds = ast.BinOp | ast.Call | ast.Subscript
        read = (
            n for n in nodes if isinstance(n, kinds) and isinstance(getattr(n, "ctx", ast.Load()), ast.Load)
        )
        return [(node, named.get(node, "")) for node in read if node in named or self._is_short(node)]

    def watched(self) -> str:
        """The source, with the calls that `probe.run` looks for. A part's key is its place in `parts`."""
        keys = {ast.dump(node, include_attributes=True): n for n, (node, _name) in enumerate(self.parts())}

        class Watch(ast.NodeTransformer):
            def visit(self, node: ast.AST) -> ast.AST:
                key = (
                    keys.get(ast.dump(node, include_attributes=True)) if isinstance(node, ast.expr) else None
                )
                node = self.generic_visit(node)
                return node if key is None else ast.Name(f"_seen('{key}', {ast.unparse(node)})")

        tree = ast.Module(copy.deepcopy(list(statements(self.source))), [])
        function = Watch().visit(tree.body[-1])
        assert isinstance(function, ast.FunctionDef)
        function.body[:0] = statements(f"_called({', '.join(self.parameters)})")
        return ast.unparse(tree)

    def changes(self) -> Iterator[Change]:
        """A change could make a `while` endless, so a function with one has none."""
        nodes = list(ast.walk(self.function))
        for node in () if any(isinstance(each, ast.While) for each in nodes) else nodes:
            if isinstance(node, ast.expr | ast.AugAssign) and self._is_short(node):
                for new in map(ast.unparse, _slips(node)):
                    lines = self.source.encode().split(b"\n")
                    line = lines[node.lineno - 1]
                    lines[node.lineno - 1] = (
                        line[: node.col_offset] + new.encode() + line[node.end_col_offset :]
                    )
                    is_arithmetic = isinstance(node, ast.BinOp) and not isinstance(node.op, ast.MatMult)
                    yield Change(node.lineno, self.text(node), new, b"\n".join(lines).decode(), is_arithmetic)

    def text(self, node: ast.AST) -> str:
        return ast.get_source_segment(self.source, node) or ""

    def _is_short(self, node: ast.expr | ast.stmt) -> bool:
        """Whether a question can name it: it is on one line, and only once."""
        text, line = self.text(node), self.source.split("\n")[node.lineno - 1]
        return len(text) <= 90 and "`" not in text and line.partition("#")[0].count(text) == 1


def _lines(node: ast.stmt) -> range:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    return range(first - 1, node.end_lineno or first)


def _slips(node: ast.expr | ast.AugAssign) -> Iterator[ast.AST]:
    match node:
        case ast.Attribute(value, "T"):
            yield value
        case ast.AugAssign(target, ast.Add(), value):
            yield ast.Assign([target], value, lineno=0)
        case ast.BinOp(left, op, right) if type(op) in _OTHER_SIGN:
            yield ast.BinOp(left, _OTHER_SIGN[type(op)](), right)
            if isinstance(op, ast.MatMult):
                yield ast.BinOp(right, op, left)
        case ast.Call(function, arguments, keywords):
            if isinstance(function, ast.Name) and arguments[1:] and function.id not in ("zip", "range"):
                yield ast.Call(function, [arguments[1], arguments[0], *arguments[2:]], keywords)
            for place, each in enumerate(keywords):
                changed = copy.deepcopy(node)
                if each.arg == "keepdims":
                    del changed.keywords[place]
                    yield changed
                elif each.arg == "axis":
                    changed.keywords[place].value = ast.Constant(int(ast.unparse(each.value) == "0"))
                    yield changed
