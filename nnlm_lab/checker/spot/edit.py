"""What an edit of a student's code is, and what one run of that code tells about which edits make sense."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from nnlm_lab.checker.source import called_name

_KINDS: dict[str, Any] = {
    "array": np.ndarray,
    "int": int | np.integer,
    "float": float | np.floating,
    "list": list | tuple | range | Iterator,
    "str": str,
    "module": ModuleType | np.ufunc,
}


@dataclass(frozen=True)
class Slot:
    """A place in a tree: a node's field, or one item of a field that is a list."""

    parent: ast.AST
    name: str
    index: int | None = None

    def get(self) -> Any:
        value = getattr(self.parent, self.name)
        return value if self.index is None else value[self.index]

    def put(self, value: Any) -> None:
        if self.index is None:
            setattr(self.parent, self.name, value)
        else:
            getattr(self.parent, self.name)[self.index] = value


@dataclass(frozen=True)
class Wrap:
    """A change to the value of an expression: a template, and the text of the variable v in it."""

    template: str
    variable: str = ""

    @property
    def variable_code(self) -> CodeType:
        return _compiled(self.variable)

    def apply(self, value: Any, variable: Any) -> Any:
        return eval(_compiled(self.template), {"_": value, "v": variable, "_np": np})

    def around(self, node: ast.AST) -> ast.expr:
        return fill(self.template, _=node, v=fill(self.variable or "0"))


@dataclass(frozen=True)
class Edit:
    """Put `new` in the slot. `marked` is the part of the student's code that is at fault if that helps."""

    slot: Slot
    new: ast.AST | list[ast.stmt] | Wrap
    marked: ast.expr | ast.stmt
    twin: tuple[Slot, Wrap] | None = None  # One slip can show in two places, as when two names are swapped.

    @property
    def pairs(self) -> list[tuple[Slot, Any]]:
        return [(self.slot, self.new), *filter(None, [self.twin])]

    @property
    def changes(self) -> list[tuple[Slot, Any]]:
        return [(slot, new.around(slot.get()) if isinstance(new, Wrap) else new) for slot, new in self.pairs]

    @property
    def is_like_for_like(self) -> bool:
        """Whether it puts a number for a number, a name for a name, an operator for one, or swaps two."""
        old, new = self.slot.get(), self.new
        if isinstance(new, Wrap):
            is_name = new.template == "v" and new.variable.isidentifier()
            return (
                is_name if isinstance(old, ast.Name) else isinstance(old, ast.Constant) and not new.variable
            )
        return isinstance(new, ast.AST) and type(new) is type(old) and _size(new) == _size(old)


@dataclass
class Scope:
    """What one run showed: each expression's first value, and the variables at each line."""

    keys: list[str]  # Of the dicts that the exercise takes or returns.
    functions: list[str]  # Those of the student's that the code calls.
    misshapen: bool = False  # Whether the run failed by an error or a shape, which other numbers cannot fix.
    values: dict[ast.AST, Any] = field(default_factory=dict)
    repeated: set[ast.AST] = field(default_factory=set)
    lines: dict[int, dict[str, Any]] = field(default_factory=dict)
    slices: list[str] = field(default_factory=list)  # Those that the code has, such as "i:i + n".

    def kind(self, node: ast.AST) -> str | None:
        return kind_of(self.values[node]) if node in self.values else None

    def variables(self, node: ast.expr, kind: str | None) -> list[str]:
        found = self.lines.get(node.lineno, {}).items()
        return [name for name, value in found if kind in (None, kind_of(value))]

    def entries(self, node: ast.Name) -> Iterator[str]:
        """The entries of matrices of ids that this index and another one pick."""
        for name, value in self.lines[node.lineno].items():
            if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind == "i":
                for other in self.variables(node, "int"):
                    yield from (f"{name}[{node.id}, {other}]", f"{name}[{other}, {node.id}]")

    def at_hand(self, node: ast.expr) -> dict[str, Any]:
        """The variables, the members of those that hold arrays, and the sizes, each value once."""
        found = dict(self.lines[node.lineno])
        for name, value in list(found.items()):
            if isinstance(value, dict | tuple) and len(value) <= 8:
                members = value.items() if isinstance(value, dict) else enumerate(value)
                found |= {f"{name}[{key!r}]": each for key, each in members if type(key) in (int, str)}
        sizes: dict[str, int] = {}
        for name, value in found.items():
            if isinstance(value, np.ndarray):
                sizes |= {f"{name}.shape[{axis}]": size for axis, size in enumerate(value.shape)}
            elif isinstance(value, list):
                sizes[f"len({name})"] = len(value)
        # Two loop counters may be one and the same 0, so a whole number keeps each of its own names.
        once = {
            name if kind_of(each) == "int" else id(each): (name, each)
            for name, each in reversed(found.items())
        }
        taken = {each for each in found.values() if type(each) is int and each > 1}
        new = {size: (name, size) for name, size in reversed(sizes.items()) if size not in taken}
        return dict([*once.values(), *new.values()])


def _size(node: ast.AST) -> int:
    return sum(isinstance(each, ast.expr) for each in ast.walk(node))


def kind_of(value: Any) -> str:
    return next((name for name, types in _KINDS.items() if isinstance(value, types)), "other")


def expression_slots(node: ast.AST) -> Iterator[Slot]:
    """Where values are computed, inner ones first."""
    if isinstance(node, ast.JoinedStr | ast.arguments | ast.pattern) or called_name(node) == "print":
        return
    for name, value in ast.iter_fields(node):
        for index, child in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(child, ast.AST) and name not in ("returns", "annotation", "decorator_list"):
                yield from expression_slots(child)
                if (
                    isinstance(child, ast.expr)
                    and not isinstance(node, ast.Expr)
                    or isinstance(child, ast.Call)
                ):
                    yield Slot(node, name, index)


def is_value(node: ast.AST) -> bool:
    """Whether it can stand by itself, unlike the target of an assignment or `1:` in an index."""
    members = node.elts if isinstance(node, ast.Tuple) else [node]
    stands_alone = not isinstance(node, ast.Starred) and not any(
        isinstance(each, ast.Slice) for each in members
    )
    return stands_alone and isinstance(getattr(node, "ctx", ast.Load()), ast.Load)


def fill(template: str, **parts: ast.AST) -> Any:
    """The expression `template`, with these nodes in place of its names."""

    def build(node: Any) -> Any:
        if isinstance(node, list):
            return [build(item) for item in node]
        if not isinstance(node, ast.AST) or isinstance(node, ast.Name) and node.id in parts:
            return parts[node.id] if isinstance(node, ast.Name) else node
        fields = {name: build(value) for name, value in ast.iter_fields(node)}
        return type(node)(**fields, **dict.fromkeys(node._attributes, 0))

    return build(_parsed(template))


@cache
def _parsed(template: str) -> ast.expr:
    return ast.parse(template, mode="eval").body


@cache
def _compiled(template: str) -> CodeType:
    return compile(template, "<edit>", "eval")
