"""A cell's text as Python, in whatever state it is. Nothing here runs it."""

import ast
import re
import threading
import warnings
from collections.abc import Iterator
from functools import lru_cache

Function = ast.FunctionDef | ast.AsyncFunctionDef

_MAX_MAGIC_CHARACTERS = 20_000  # The time that IPython takes grows with the square of a cell.
_RUNS_ITS_BODY = re.compile(r"\A(\s*)%%(?:time|capture|prun)\b.*")
_STARTS_STATEMENT = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_PARSING = threading.Lock()  # Python's parser and its warning filters are not safe in threads.


@lru_cache(maxsize=1024)  # Most cells are the same for a whole class.
def parse(python: str) -> tuple[ast.stmt, ...] | SyntaxError:
    """The top-level statements, or why Python refuses them."""
    with _PARSING, warnings.catch_warnings(action="ignore"):
        try:
            compile(python, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            return tuple(ast.parse(python).body)
        except SyntaxError as error:
            return error.with_traceback(None)
        except (ValueError, RecursionError, MemoryError):
            return SyntaxError("invalid syntax")


def parses(python: str) -> bool:
    return not isinstance(parse(python), SyntaxError)


def statements(python: str) -> tuple[ast.stmt, ...]:
    """None at all, if it does not parse."""
    return () if isinstance(found := parse(python), SyntaxError) else found


@lru_cache(maxsize=1024)
def as_python(cell: str) -> str:
    """A cell with its magics and shell commands as calls of `get_ipython()`."""
    if parses(cell := _RUNS_ITS_BODY.sub(r"\1", cell)) or len(cell) > _MAX_MAGIC_CHARACTERS:
        return cell
    try:
        from IPython.core.inputtransformer2 import TransformerManager  # A browser lacks it.

        python = TransformerManager().transform_cell(cell)
    except Exception:  # Its tokenizer fails in many ways, and Python then says what is wrong.
        return cell
    return "\n" * (_blank_lines(cell) - _blank_lines(python)) + python


def parts(python: str) -> Iterator[str]:
    """Cut at each line that looks like the start of a statement. Each part keeps its line numbers."""
    lines, start, in_string = python.split("\n"), 0, False
    for number, line in enumerate(lines):
        starts = line.startswith("def ") or (not in_string and _STARTS_STATEMENT.match(line))
        if starts and number and not lines[number - 1].startswith("@") and lines[number - 1][-1:] != "\\":
            yield "\n" * start + "\n".join(lines[start:number])
            start, in_string = number, False
        in_string ^= line.count('"""') % 2 == 1
    yield "\n" * start + "\n".join(lines[start:])


def running(*nodes: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, but not into functions, classes and comprehensions, which have names of their own."""
    waiting = list(nodes)
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, Function | ast.ClassDef | ast.Lambda | ast.comprehension):
            waiting += ast.iter_child_nodes(node)


def bound_by(*nodes: ast.AST) -> set[str]:
    """The names that these statements assign, define or import."""
    names = set()
    for node in running(*nodes):
        if isinstance(node, Function | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


@lru_cache(maxsize=1024)
def names_set_in(python: str) -> frozenset[str]:
    """The names that a cell binds or, if it does not parse, that it was meant to."""
    if parses(python):
        return frozenset(bound_by(*statements(python)))
    return frozenset(map("".join, re.findall(r"^[ \t]*(?:def|class) +(\w+)|^(\w+) *=", python, re.M)))


def names_made_in(python: str) -> list[str]:
    """The names that a cell assigns or defines, in order. An import makes none."""
    work = (each for each in statements(python) if not isinstance(each, ast.Import | ast.ImportFrom))
    return [name for each in work for name in sorted(bound_by(each))]


def called_name(node: ast.AST | None) -> str:
    """The name `check`, for `check(f)`, `nnlm_lab.check(f)` and a bare `check`."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


@lru_cache(maxsize=1024)
def arguments_of(function: str, python: str) -> tuple[str, ...]:
    """The names and strings that a cell passes to a function: ("embed",) for `check(embed)`."""
    nodes = (node for each in statements(python) for node in ast.walk(each)) if function in python else ()
    calls = (node for node in nodes if isinstance(node, ast.Call) and called_name(node) == function)
    given = (argument for call in calls for argument in call.args)
    return tuple(str(each.value) if isinstance(each, ast.Constant) else called_name(each) for each in given)


@lru_cache(maxsize=1024)
def modules_imported(python: str) -> frozenset[str]:
    """Every module that a cell imports, inside its functions too."""
    nodes = [node for each in statements(python) for node in ast.walk(each)] if "import" in python else []
    plain = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return frozenset(
        plain | {node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module}
    )


def text_of(node: ast.stmt, python: str) -> str:
    """A statement's lines, with its decorators."""
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    return "\n".join(python.split("\n")[first - 1 : node.end_lineno])


def _blank_lines(text: str) -> int:
    return text[: len(text) - len(text.lstrip())].count("\n")
