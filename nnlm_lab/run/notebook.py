"""Running notebooks from the top. It needs no process, thread or signal: limits and confinement wrap it."""

import __future__

import ast
import builtins
import contextlib
import inspect
import linecache
import sys
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

from nnlm_lab.language import _
from nnlm_lab.run.names import names_used
from nnlm_lab.run.stand_ins import NotRun, as_declared, borrowed, replaced, stand_ins, starting_names
from nnlm_lab.syntax import arguments_of, bound_by, called_name, names_set_in, parse

Function = Callable[..., Any]
CELL_BREAK = "\n# %%\n"  # Between the cells of a solution's source.

_SOLUTION = "nnlm_lab.solution"  # The checker shows no line of a module that has the kit's name.
_MAY_WORK_AT_HOME = (ImportError, OSError, EOFError, MemoryError, NotRun)


@dataclass(frozen=True)
class Work:
    """All that is run, as plain JSON.

    `cells` holds, by file, each cell's place, its Python and the names that it binds, and `homes` the file of
    each function. `solutions` are sources of correct functions, and those in `lent` replace the student's.
    `skip` are steps that were stopped in an earlier run. An error ends its cell, unless `past_errors` is set.
    """

    cells: dict[str, list[tuple[str, str, list[str]]]]
    homes: dict[str, str]
    solutions: dict[str, str] = field(default_factory=dict)
    lent: list[str] = field(default_factory=list)
    skip: list[str] = field(default_factory=list)
    past_errors: bool = False
    parameters: dict[str, list[str]] = field(default_factory=dict)  # Of the functions that are not asked for.


class Failure(NamedTuple):
    """A statement that failed here, but may work on the student's machine."""

    file: str
    line: str
    error: str


@dataclass(frozen=True)
class Found:
    """An answer at its check. It has a `function`, or else any `error` that kept it from being defined.

    `uses` are the notebook's names that it reads, and `step` is what to call the time spent on it.
    """

    name: str
    step: str
    function: Function | None
    error: BaseException | None
    uses: set[str]
    failures: list[Failure]


def run_notebooks(
    work: Work,
    names: Collection[str],
    judge: Callable[[Found], object] = lambda found: None,
    step: Callable[[str], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext,
) -> dict[str, Function]:
    """Run the notebooks of these functions in the current folder, and return each as it was last checked.

    `judge` is called at each check, and the last call counts. `step` is entered around each statement.
    """
    notebooks = _Notebooks(work, names, judge, step)
    with stand_ins(notebooks.check, notebooks.earlier_answers, notebooks.borrow):
        for label in dict.fromkeys(work.homes[name] for name in names if name in work.homes):
            notebooks.run(label)
        functions = {name: notebooks.function(name) for name in names}
    notebooks.is_over = True
    return functions


def answer_tried(step: str) -> str:
    """The answer that a step tries, or "" if it runs a statement."""
    return step.rpartition(" at ")[0]


def unusable(name: str, error: BaseException) -> Function:
    """A function that raises an error when it is called, so that all which does not call it still works."""

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        raise error.with_traceback(None)

    # Under the exercise's name, the checker takes it for that exercise, and not for code of the student's.
    stand_in.__name__, stand_in.__code__ = name, stand_in.__code__.replace(co_name=name)
    vars(stand_in)["unusable"] = error
    return stand_in


class _Notebooks:
    """The files of one `Work`. Each is run once, when it is first needed."""

    def __init__(self, work: Work, wanted: Collection[str], judge: Function, step: Function) -> None:
        self.work, self.wanted, self.judge, self.step = work, wanted, judge, step
        self.running: list[_Notebook] = []
        self.is_over = False  # A function that is called after the run must not start another, unguarded.
        self._files: dict[str, _Notebook] = {}
        self._solutions: dict[str, Function] = {}

    def run(self, label: str) -> "_Notebook":
        if label not in self._files:
            own = [name for name, home in self.work.homes.items() if home == label]
            self._files[label] = notebook = _Notebook(self, label, own)
            notebook.run(self.work.cells[label])
        return self._files[label]

    def function(self, name: str) -> Function:
        if name in self.work.lent:
            return self.solution(name)
        missing = NotImplementedError(_("{name} is not written yet", name=name))
        if name not in self.work.homes or self.is_over and self.work.homes[name] not in self._files:
            return unusable(name, missing)
        notebook = self.run(self.work.homes[name])
        function = notebook.checked.get(name) or unusable(name, notebook.errors.get(name, missing))
        is_limited = name in self.work.parameters and not inspect.isclass(function)
        return as_declared(name, function, self.work.parameters[name]) if is_limited else function

    def solution(self, name: str) -> Function:
        if name not in self._solutions and name in self.work.solutions and not self.is_over:
            notebook, cells = _Notebook(self, _SOLUTION, [name]), self.work.solutions[name].split(CELL_BREAK)
            notebook.run([(f"<{name}>", python, list(names_set_in(python))) for python in cells])
            self._solutions |= notebook.checked
        return self._solutions.get(name) or unusable(name, NotImplementedError(name))

    def check(self, function: Any = None) -> None:
        if self.running:
            self.running[-1].check(function)

    def earlier_answers(self, *names: str) -> Any:
        functions = tuple(map(self.running[-1].from_elsewhere if self.running else self.function, names))
        return functions[0] if len(functions) == 1 else functions

    def borrow(self, name: Any) -> Function:
        """No solution, but the student's own answer from its check above."""
        name = getattr(name, "__name__", name)
        own = self.running[-1].checked.get(name) if self.running else None
        return own or borrowed(name)


class _Statement(NamedTuple):
    place: str
    step: str
    line: str
    node: ast.stmt


class _Builtins(dict[str, Any]):
    """Python looks here last for a name."""

    def __init__(self, lookup: Callable[[str], Any]) -> None:
        super().__init__(vars(builtins))
        self._lookup = lookup

    def __missing__(self, name: str) -> Any:
        return self._lookup(name)


class _Notebook:
    """One run of one file, which answers the functions in `own`."""

    def __init__(self, notebooks: _Notebooks, label: str, own: list[str]) -> None:
        self._all, self._work, self._label, self._own = notebooks, notebooks.work, label, own
        # If an answer of another notebook is wanted, that one may take any of these.
        self._needed = list(notebooks.wanted) if set(notebooks.wanted) <= set(own) else own
        self._is_solution, module = label == _SOLUTION, "__script__" if label.endswith(".py") else "__main__"
        self._module = ModuleType(_SOLUTION if self._is_solution else module)
        self._names, self._builtins = vars(self._module), _Builtins(self._missing)
        self._builtins.update(starting_names(self._module, self._failed))
        self._names["__builtins__"] = self._builtins
        self._now = _Statement("", "", "", ast.Pass())
        self._failures: list[Failure] = []
        self._checked_with: dict[str, object] = {}  # The `_support` of each answer at its check.
        self.checked: dict[str, Function] = {}
        self.errors: dict[str, BaseException] = {}  # Why a name has no value.

    def run(self, cells: list[tuple[str, str, list[str]]]) -> None:
        end = self._after_last_check([python for _place, python, _names in cells])
        self._all.running.append(self)
        try:
            with replaced(sys.modules, {self._module.__name__: self._module}), contextlib.chdir("."):
                left = [each for cell in cells[:end] for each in self._run_cell(*cell)]
                self._supply(left, cells[end:])
                for name in self._own:
                    if self._checked_with.get(name) != self._support(name):
                        self._found(name, self.checked.get(name, self._names.get(name)))
        finally:
            self._all.running.pop()

    def check(self, function: Any) -> None:
        called = function if isinstance(function, str) else getattr(function, "__name__", None)
        aliases = (name for name in self._own if name in self._names and self._names[name] is function)
        if name := called if called in self._own else next(aliases, None):
            function = self._names.get(name) if isinstance(function, str) else function
            if callable(function) and not hasattr(function, "unusable"):
                self._found(name, function)

    def from_elsewhere(self, name: str) -> Function:
        return self._all.solution(name) if self._is_solution else self._all.function(name)

    def _after_last_check(self, cells: list[str]) -> int:
        """A check of another exercise does not count, but one of a variable may be of any."""
        others = self._work.homes.keys() - set(self._own if self._work.past_errors else self._needed)
        checks = [
            [each for each in arguments_of("check", python) if each not in others and "quiz_" not in each]
            for python in cells
        ]
        if not set(self._needed) <= {name for found in checks for name in found}:
            return len(cells)
        return max((number for number, found in enumerate(checks, 1) if found), default=0)

    def _run_cell(self, place: str, python: str, names: list[str]) -> list[_Statement]:
        """Returns the statements that did not run: the examples, and all from an error on."""
        for name in arguments_of("earlier_answers", python):  # Also if a function calls it only later.
            if self._is_elsewhere(name):
                self.from_elsewhere(name)
        left = []
        statements = self._statements(place, python, names)
        for number, statement in enumerate(statements):
            if _is_example(statement.node):
                left.append(statement)
            elif error := self._execute(statement):
                if self._work.past_errors or self._is_solution or statement.step in self._work.skip:
                    left.append(statement)
                    continue
                rest = statements[number:]
                self.errors = dict.fromkeys(bound_by(*(each.node for each in rest)), error) | self.errors
                return left + rest
        return left

    def _statements(self, place: str, python: str, names: list[str]) -> list[_Statement]:
        lines = python.split("\n")
        if isinstance(nodes := parse(python), SyntaxError):
            line = lines[min(nodes.lineno or 1, len(lines)) - 1]
            error = type(nodes)(nodes.msg, (place, nodes.lineno, nodes.offset, line))
            self.errors |= dict.fromkeys(names, error)
            return []
        if not self._is_solution:
            known = linecache.getlines(place)  # The parts of one cell share a place.
            merged = [f"{line}\n" if line or n >= len(known) else known[n] for n, line in enumerate(lines)]
            linecache.cache[place] = (len(python), None, merged, place)
        key = zlib.crc32(python.encode())
        return [_Statement(place, f"{key}:{n}", lines[node.lineno - 1], node) for n, node in enumerate(nodes)]

    def _execute(self, statement: _Statement) -> BaseException | None:
        self._now = statement
        try:
            if statement.step in self._work.skip:
                raise NotRun(_("it was stopped, as it took too long or ended Python"))
            with self._all.step(statement.step):
                _evaluate(statement, self._names)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if isinstance(error, _MAY_WORK_AT_HOME) and error not in self.errors.values():
                self._failed(error)
            self.errors |= dict.fromkeys(bound_by(statement.node), error)
            return error
        finally:
            for name in self._own if not self._is_solution else ():
                if name in self._work.lent and name in self._names:
                    self._names[name] = self._all.solution(name)
        return None

    def _supply(self, left: list[_Statement], below: list[tuple[str, str, list[str]]]) -> None:
        """Run more of the notebook, while that may give an answer a name that it lacked at its check."""
        if lacking := self._lacking():
            queue = [*left, *(each for cell in below for each in self._statements(*cell)), *left]
            last_bound = {name: n for n, each in enumerate(queue) for name in bound_by(each.node)}
            for number, statement in enumerate(queue):
                if all(last_bound.get(name, -1) < number for name in lacking):
                    return
                self._execute(statement)
                lacking = self._lacking()

    def _lacking(self) -> set[str]:
        return set().union(*map(self._lacks, self._needed))

    def _lacks(self, name: str) -> set[str]:
        function = self.checked.get(name, self._names.get(name))
        used = names_used(function, self._names) if callable(function) else {name}
        return {each for each in used if each not in self._names and each not in self._builtins}

    def _support(self, name: str) -> object:
        """What it lacks, and the answers that it calls. If these change lower down, it is judged again."""
        used = names_used(self.checked.get(name), self._names) - {name}
        return self._lacks(name), [self.checked.get(each) for each in self._own if each in used]

    def _found(self, name: str, function: Any) -> None:
        step, function = f"{name} at {self._now.step}", function if callable(function) else None
        if function:
            self.checked[name] = function
        uses = names_used(function, self._names)
        for each in filter(self._is_elsewhere, uses - self._names.keys()):
            self._builtins[each] = self.from_elsewhere(each)
        self._checked_with[name] = self._support(name)
        if name in self._all.wanted and not self._is_solution:
            error = None if function else self.errors.get(name)
            self._all.judge(Found(name, step, function, error, uses, self._failures[:]))
        if step in self._work.skip:  # All that calls it would be stopped as well.
            self._names[name] = self.checked[name] = unusable(name, TimeoutError(name))

    def _missing(self, name: str) -> Any:
        """An exercise is taken from where it is answered. Any other name says why it has no value."""
        if self._is_elsewhere(name):
            return self.from_elsewhere(name)
        raise self.errors.get(name) or KeyError(name)

    def _is_elsewhere(self, name: str) -> bool:
        if self._is_solution:
            return name in self._work.solutions and name not in self._own
        return name in self._work.lent or name in self._work.homes and name not in self._own

    def _failed(self, error: BaseException) -> None:
        failure = Failure(self._label, self._now.line.strip(), str(error))
        if failure not in self._failures:
            self._failures.append(failure)


def _is_example(node: ast.stmt) -> bool:
    return isinstance(node, ast.With) and called_name(node.items[0].context_expr) == "my_functions"


def _evaluate(statement: _Statement, names: dict[str, Any], flags: int = 0) -> None:
    node, mode = statement.node, "eval" if isinstance(statement.node, ast.Expr) else "exec"
    tree = ast.Expression(node.value) if isinstance(node, ast.Expr) else ast.Module([node], [])
    code = compile(tree, statement.place, mode, flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    try:
        result = eval(code, names)
    except Exception:
        if flags or not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.AnnAssign):
            raise
        # Annotations are not evaluated from Python 3.14 on, or after an import from __future__.
        return _evaluate(statement, names, __future__.annotations.compiler_flag)
    if code.co_flags & inspect.CO_COROUTINE:
        import asyncio

        result = asyncio.run(result)
    if result is not None:
        names["__builtins__"]["_"] = result  # As in Jupyter.
